"""A video whose frames are decoded on other threads, ahead of need."""

import io
import math
import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from typing import Any, BinaryIO

import av

from playground.errors import InputError
from playground.files.frames import Frame, Layout
from playground.files.movies import decoding, planes
from playground.files.spans import SharedFile

_AHEAD, _BEHIND = 5, 5  # decoded frames that are kept
_NEAR = 120  # frames that a cursor will go forward before another is thought better placed


class Movie:
    """It keeps its file open for as long as it lives, so renaming that does no harm."""

    def __init__(self, file: BinaryIO, name: str) -> None:
        self.name = name
        self.open = SharedFile(file).open
        self._damaged = threading.Event()
        try:
            index = decoding.index_of(self.open)
            decoder = decoding.Decoder(self.open, index, self._damaged.set)
            if not (first := decoder.frame(0)):
                raise ValueError("none of its frames can be decoded")
            self.layout = planes.layout_of(first, index.aspect)
            self._first = planes.from_ffmpeg(first, self.layout)
        except (av.FFmpegError, ValueError, OSError) as error:
            known = isinstance(error, av.error.ArgumentError | av.InvalidDataError | av.EOFError)
            reason = (
                "it is damaged, or is not a video" if known else getattr(error, "strerror", None) or error
            )
            raise InputError(f"cannot play {name}: {reason}") from None
        if not index.whole:
            self._damaged.set()
        self.times = [float((time - index.times[0]) * index.tick) for time in index.times]  # seconds
        self.duration = float((index.end - index.times[0]) * index.tick)
        # The second cursor serves a rewind, a cross-fade or a keyframe; the first keeps its place.
        decoders = decoder, decoding.Decoder(self.open, index, self._damaged.set)
        self._cursors = [
            _Cursor(partial(_decoded, each, self.layout, self._first, self._damaged), len(self.times))
            for each in decoders
        ]
        self._lock = threading.Lock()

    def __reduce__(self) -> tuple[Any, ...]:
        """A pickle holds the whole file."""
        with self.open() as file:
            return Movie, (io.BytesIO(file.read()), self.name)

    @property
    def damaged(self) -> bool:
        """As far as has been seen."""
        return self._damaged.is_set()

    def frame(self, number: int) -> Frame:
        """For any thread. It waits only if the frame was not foreseen, or the decoder is behind."""
        with self._lock:
            coming = self._coming(number)
        return coming.result() if number else self._first

    def _coming(self, number: int) -> Future[Frame]:
        """Two loops may play a few frames apart, and neither must pull the other's cursor back."""
        nearest = min(self._cursors, key=lambda each: each.distance(number))
        passed = [each.frames[number] for each in self._cursors if number in each.frames]
        if passed and nearest.distance(number) > _AHEAD:
            return passed[0]
        cursor = nearest if nearest.distance(number) <= _NEAR else self._cursors[-1]
        self._cursors.sort(key=lambda each: each is not cursor)
        return cursor.move_to(number)


def _decoded(
    decoder: decoding.Decoder, layout: Layout, first: Frame, damaged: threading.Event, number: int
) -> Frame:
    try:
        if frame := decoder.frame(number):
            return planes.from_ffmpeg(frame, layout)
    except (av.FFmpegError, ValueError, OSError):
        pass
    damaged.set()
    return first


class _Cursor:
    """A place in a video, with the frames around it. It wraps around at the end."""

    def __init__(self, decode: Callable[[int], Frame], count: int) -> None:
        self._decode, self._count, self._place = decode, count, 0
        self.frames: dict[int, Future[Frame]] = {}
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="playground-decoder")

    def distance(self, number: int) -> float:
        """The frames that it would have to pass, without going back."""
        ahead = (number - self._place) % self._count
        return ahead if number >= self._place or ahead <= _AHEAD else math.inf

    def move_to(self, number: int) -> Future[Frame]:
        self._place = number
        for each in self._around(0, _AHEAD):
            if each not in self.frames:
                self.frames[each] = self._thread.submit(self._decode, each)
        self.frames = {
            each: self.frames[each] for each in self.frames.keys() & self._around(-_BEHIND, _AHEAD)
        }
        return self.frames[number]

    def _around(self, first: int, last: int) -> list[int]:
        return [(self._place + offset) % self._count for offset in range(first, last + 1)]
