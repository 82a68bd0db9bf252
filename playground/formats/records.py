"""The checksummed record log, which a take's journal and a sweep's checkpoint both are.

A log only grows. Wherever a crash breaks it off, the records before that place can still be read.
"""

import io
import math
import struct
import zlib
from collections.abc import Callable, Iterator
from typing import BinaryIO, NamedTuple

from playground.files import Span


class RecordLog(NamedTuple):
    """One format of log. A record is a head (its tag, its data's length and a CRC-32), and then its data."""

    head: struct.Struct
    seed: Callable[[int], int]  # the CRC's starting value for a tag, so that the tag is checked too
    longest: float = math.inf  # bytes of data

    def pack(self, tag: int, data: bytes) -> bytes:
        """A record's bytes. The tag is above 0, so the zeros that a power cut can leave are no record."""
        return self.head.pack(tag, len(data), zlib.crc32(data, self.seed(tag))) + data

    def read(self, file: BinaryIO) -> Iterator[tuple[int, bytes, Span]]:
        """The tag, the data and the data's place of each record from here, up to the first damaged one."""
        start, end = file.tell(), file.seek(0, io.SEEK_END)
        file.seek(start)
        while len(head := file.read(self.head.size)) == self.head.size:
            (tag, length, checksum), start = self.head.unpack(head), file.tell()
            fits = tag and length <= min(end - start, self.longest)
            if not fits or zlib.crc32(data := file.read(length), self.seed(tag)) != checksum:
                return
            yield tag, data, Span(start, length)
