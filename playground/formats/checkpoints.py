"""A sweep's checkpoint: a record log of the members that are finished."""

import os
import struct
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

import numpy as np

from playground.errors import InputError
from playground.files import make_room, reported
from playground.formats.records import RecordLog

FORMAT = 1
SUFFIX = ".checkpoint"
MAGIC = b"\x89tpS\r\n\x1a\n"
_HEADER = struct.Struct("<8sI32s")  # the magic, the format and the sweep's identity
_LOG = RecordLog(struct.Struct("<III"), seed=int)  # a record's tag is its number of members


class MemberResults(NamedTuple):
    """The results of some members of a sweep."""

    members: np.ndarray  # int64: their rows in the table
    diverged: np.ndarray  # bool
    values: np.ndarray  # in the sweep's precision: (members, measures)
    tiles: np.ndarray  # uint8, flat: the pictures of those that a contact sheet shows


class Checkpoint:
    """An open checkpoint, locked against other processes. Another sweep's file is refused and left alone."""

    def __init__(
        self, path: Path, identity: bytes, like: np.ndarray, take: Callable[[MemberResults], None]
    ) -> None:
        """Open it, and pass each earlier result to `take`, which may refuse it with a `ValueError`.

        Rows of values have the length and type of those of `like`.
        """
        from filelock import FileLock, Timeout  # here, as it is slow to load

        self.path, self._measures, self._dtype = path, like.shape[1], like.dtype.newbyteorder("<")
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
        parts = (
            rows.members.astype("<i8"),
            rows.diverged.astype("u1"),
            rows.values.astype(self._dtype),
            rows.tiles,
        )
        with reported(self.path):
            self._append(_LOG.pack(len(rows.members), b"".join(part.tobytes() for part in parts)))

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
        for count, data, _ in _LOG.read(file):
            try:
                take(self._rows(count, data))
            except ValueError as error:
                raise InputError(f"{self.path} is damaged ({error}); delete it to start again") from None
            whole = file.tell()
        file.truncate(whole)  # nothing after a broken record would be read

    def _rows(self, count: int, data: bytes) -> MemberResults:
        values = np.frombuffer(data, self._dtype, count * self._measures, 9 * count)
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
