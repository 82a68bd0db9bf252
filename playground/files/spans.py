"""Stretches of a file, read as one seekable file: a video inside a take, without unpacking it."""

import io
import tempfile
import threading
import weakref
from bisect import bisect_right
from collections.abc import Callable, Sequence
from functools import partial
from itertools import accumulate
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

from playground.files.reading import open_file
from playground.resources import cache_folder


class Span(NamedTuple):
    start: int
    length: int


def open_spans(path: Path, spans: Sequence[Span]) -> BinaryIO:
    file = open_file(path)
    return io.BufferedReader(_Joined(partial(_read, file), spans, file.close))


def scratch_file() -> BinaryIO:
    """A nameless file for a copy of a video. It is in the cache folder, as /tmp often lies in memory."""
    cache_folder().mkdir(parents=True, exist_ok=True)
    return tempfile.TemporaryFile(dir=cache_folder())


class SharedFile:
    """A file in which any number of readers, on any threads, each have a place. It closes with the last."""

    def __init__(self, file: BinaryIO) -> None:
        self.close = weakref.finalize(self, file.close)
        self._file, self._lock, self._whole = file, threading.Lock(), Span(0, file.seek(0, io.SEEK_END))

    def open(self) -> BinaryIO:
        return io.BufferedReader(_Joined(self._read, [self._whole]))

    def _read(self, span: Span) -> bytes:
        with self._lock:
            return _read(self._file, span)


def _read(file: BinaryIO, span: Span) -> bytes:
    file.seek(span.start)
    return file.read(span.length)


class _Joined(io.RawIOBase):
    def __init__(
        self, read: Callable[[Span], bytes], spans: Sequence[Span], close: Callable[[], object] = bool
    ) -> None:
        self._read, self._spans, self._close, self._place = read, spans, close, 0
        self._starts = list(accumulate((span.length for span in spans), initial=0))

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        origin = {io.SEEK_SET: 0, io.SEEK_CUR: self._place, io.SEEK_END: self._starts[-1]}[whence]
        self._place = max(origin + offset, 0)
        return self._place

    def readinto(self, buffer: Any) -> int:
        if self._place >= self._starts[-1]:
            return 0
        index = bisect_right(self._starts, self._place) - 1
        span, within = self._spans[index], self._place - self._starts[index]
        data = self._read(Span(span.start + within, min(len(buffer), span.length - within)))
        buffer[: len(data)] = data
        self._place += len(data)
        return len(data)

    def close(self) -> None:
        self._close()
        super().close()
