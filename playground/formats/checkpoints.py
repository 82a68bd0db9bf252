"""A sweep's finished work: a file that only grows, and that makes sense wherever it breaks off."""

import io
import os
import struct
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import BinaryIO, NamedTuple

import numpy as np

from playground.errors import InputError
from playground.files import make_room, reported

FORMAT = 1
SUFFIX = ".checkpoint"
MAGIC = b"\x89tpS\r\n\x1a\n"
_HEADER = struct.Struct("<8sI32s")  # the magic, the format and the sweep's identity
_HEAD = struct.Struct("<III")  # a record's number of members, its data's length, and their checksum


class MemberResults(NamedTuple):
    """What came of some members."""

    members: np.ndarray  # int64: their rows in the table
    diverged: np.ndarray  # bool
    values: np.ndarray  # float32: (members, measures)
    tiles: np.ndarray  # uint8, flat: the pictures of those that a contact sheet shows


class Checkpoint:
    """One process at a time may have it open. A file that is not this very sweep's is left as it is."""

    def __init__(
        self, path: Path, identity: bytes, measures: int, take: Callable[[MemberResults], None]
    ) -> None:
        """Gives `take` all that was finished before. That may refuse some with a `ValueError`."""
        from filelock import FileLock, Timeout  # here, as it is slow to load

        self.path, self._measures = path, measures
        make_room(path)
        lock = path.with_name(f".{path.name}.lock")
        with ExitStack() as stack, reported(path):
            try:
                held = FileLock(lock).acquire(blocking=False)
            except Timeout:
                raise InputError(f"{path} is in use: the same sweep is running already") from None
            stack.callback(lock.unlink, missing_ok=True)
            stack.enter_context(held)
            self._file = stack.enter_context(path.open("a+b"))
            self._resume(_HEADER.pack(MAGIC, FORMAT, identity), take)
            self._stack = stack.pop_all()

    def add(self, rows: MemberResults) -> None:
        parts = rows.members.astype("<i8"), rows.diverged.astype("u1"), rows.values.astype("<f4"), rows.tiles
        count, data = len(rows.members), b"".join(part.tobytes() for part in parts)
        with reported(self.path):
            self._append(_HEAD.pack(count, len(data), zlib.crc32(data, count)) + data)

    def close(self) -> None:
        with reported(self.path):
            self._stack.close()

    def _append(self, data: bytes) -> None:
        self._file.write(data)
        self._file.flush()
        os.fsync(self._file.fileno())

    def _resume(self, header: bytes, take: Callable[[MemberResults], None]) -> None:
        file = self._file
        file.seek(0)
        found = file.read(len(header))
        if len(found) < len(header) and header.startswith(found):  # new, or torn before it held anything
            file.truncate(0)
            self._append(header)
            return
        if found != header:
            raise InputError(f"{self.path} {_difference(found)}; delete it, or name another checkpoint")
        whole = len(header)
        for count, data in _records(file):
            try:
                take(self._rows(count, data))
            except ValueError as error:
                raise InputError(f"{self.path} is damaged ({error}); delete it to start again") from None
            whole = file.tell()
        file.truncate(whole)  # nothing after a broken record would be read

    def _rows(self, count: int, data: bytes) -> MemberResults:
        values = np.frombuffer(data, "<f4", count * self._measures, 9 * count)
        return MemberResults(
            np.frombuffer(data, "<i8", count),
            np.frombuffer(data, "u1", count, 8 * count) > 0,
            values.reshape(count, self._measures),
            np.frombuffer(data, "u1")[9 * count + values.nbytes :],
        )


def _difference(header: bytes) -> str:
    if len(header) < _HEADER.size or not header.startswith(MAGIC):
        return "is not a sweep's checkpoint"
    if (version := _HEADER.unpack(header)[1]) > FORMAT:
        return f"has format {version}, from a newer release; this one reads format {FORMAT}"
    return "belongs to another sweep: its source, values, steps, measures, pictures or back end differ"


def _records(file: BinaryIO) -> Iterator[tuple[int, bytes]]:
    """As far as they are whole. The zeros that a power cut can leave are no record."""
    start, end = file.tell(), file.seek(0, io.SEEK_END)
    file.seek(start)
    while len(head := file.read(_HEAD.size)) == _HEAD.size:
        count, length, checksum = _HEAD.unpack(head)
        if (
            not count
            or length > end - file.tell()
            or zlib.crc32(data := file.read(length), count) != checksum
        ):
            return
        yield count, data
