"""The record log that journals and checkpoints share."""

import io
import struct

import pytest

from playground.formats.records import RecordLog

LOG = RecordLog(struct.Struct("<III"), seed=int)
RECORDS = [(1, b"first"), (7, b""), (2, b"third")]
PACKED = [LOG.pack(*each) for each in RECORDS]


def read(data):
    return [(tag, found) for tag, found, _ in LOG.read(io.BytesIO(data))]


@pytest.mark.parametrize("rest", [b"", bytes(64), b"\xff" * 64], ids=["cut", "zeros", "garbage"])
def test_a_log_that_breaks_off_anywhere_gives_its_whole_records(rest):
    data = b"".join(PACKED)
    for size in range(len(data) + 1):
        left = data[:size] + rest
        whole = sum(left.startswith(b"".join(PACKED[: count + 1])) for count in range(len(PACKED)))
        assert read(left) == RECORDS[:whole]


def test_a_change_to_any_byte_of_a_record_ends_the_log_there():
    for place in range(len(PACKED[0])):
        data = bytearray(b"".join(PACKED))
        data[place] ^= 2
        assert read(data) == []
