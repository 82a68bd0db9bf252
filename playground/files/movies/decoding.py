"""Finds the frames of a video file, and decodes any of them to the same bytes however it is reached."""

import math
import weakref
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from functools import partial
from itertools import chain
from typing import BinaryIO, NamedTuple

import av
from av.container import InputContainer

from playground.files.containers import contained

Opener = Callable[[], BinaryIO]
Timed = tuple[int, av.VideoFrame]

_FORMATS = "mov,matroska,avi,gif,mpegts,mpeg,ogg,flv,asf"
_LIMITS = {"max_pixels": str(8192 * 8192)}
_USUAL_RATE = 25  # frames a second, for a file that does not say
_WORTH_SEEKING = 8  # frames


class Key(NamedTuple):
    """A frame that decodes alone."""

    pts: int
    dts: int


@dataclass(frozen=True)
class Index:
    """Times are in the file's own ticks."""

    times: list[int]  # at which each frame begins, in order
    end: int
    tick: Fraction  # seconds
    keys: list[Key]
    aspect: float
    whole: bool  # false if the file breaks off


def _open(opener: Opener) -> tuple[InputContainer, av.VideoStream]:
    container = contained(opener(), _FORMATS)
    for stream in container.streams.video:
        if stream.codec_context and not stream.disposition & av.stream.Disposition.attached_pic:
            stream.codec_context.options = dict(_LIMITS)
            stream.codec_context.thread_type = "AUTO"
            return container, stream
    container.close()
    raise ValueError("it has no pictures that can be decoded")


def _packets(container: InputContainer, stream: av.VideoStream) -> Iterator[av.Packet]:
    for packet in container.demux(stream):
        if packet.pts is None:
            packet.pts = packet.dts
        if packet.size and packet.pts is not None:
            yield packet


def index_of(opener: Opener) -> Index:
    """Reads the file through, decoding nothing."""
    container, stream = _open(opener)
    durations: dict[int, int | None] = {}
    keys: list[Key] = []
    with container:
        listed = stream.index_entries  # a cut between two packets spoils neither
        whole = not len(listed) or listed[-1].pos < (container.size or math.inf)
        try:
            for packet in _packets(container, stream):
                assert packet.pts is not None
                whole &= not packet.is_corrupt
                if packet.is_keyframe or not keys:
                    keys.append(Key(packet.pts, packet.pts if packet.dts is None else packet.dts))
                if not packet.is_discard:  # trimmed off by an editor
                    durations[packet.pts] = packet.duration
        except av.FFmpegError:
            whole = False
        if not durations or not stream.time_base:
            raise ValueError("it has no frames")
        times, tick = sorted(durations), Fraction(stream.time_base)
        last = durations[times[-1]] or round(1 / (tick * (stream.guessed_rate or _USUAL_RATE)))
        aspect = float(stream.sample_aspect_ratio or 1)
        return Index(times, times[-1] + max(last, 1), tick, sorted(keys), aspect, whole)


class Decoder:
    """For one thread. Frames are quickest in order."""

    def __init__(self, opener: Opener, index: Index, damaged: Callable[[], object]) -> None:
        self._index, self._new_reader = index, partial(_Reader, opener, index, damaged)
        self._reader: _Reader | None = None
        self._frames: Iterator[Timed] = iter(())
        self._shown: av.VideoFrame | None = None
        self._coming: Timed | None = None
        self._place: int | None = None

    def frame(self, number: int) -> av.VideoFrame | None:
        """In place of a damaged one, the last good one since its key frame, or else the next, if any."""
        times = self._index.times
        key = self._index.keys[
            max(0, bisect_right(self._index.keys, times[number], key=lambda each: each.pts) - 1)
        ]
        place, self._place = self._place, None  # so that after a fault it starts afresh
        if place is None or number < place or key.pts > times[min(place + _WORTH_SEEKING, number)]:
            self._frames = self._from(key)
            self._shown, self._coming = None, next(self._frames, None)
        while self._coming and (self._coming[0] <= times[number] or not self._shown):
            self._shown, self._coming = self._coming[1], next(self._frames, None)
        self._place = number
        return self._shown

    def _from(self, key: Key) -> Iterator[Timed]:
        if key != self._index.keys[0]:
            self._reader = self._reader or self._new_reader()
            if frames := self._reader.seek(key):
                return frames
        self._reader = self._new_reader()
        return self._reader.skip_to(key) or iter(())


class _Reader:
    """The open file, which is closed as soon as this is dropped: FFmpeg's objects refer to one another."""

    def __init__(self, opener: Opener, index: Index, damaged: Callable[[], object]) -> None:
        self._index, self._damaged = index, damaged
        self._container, self._stream = _open(opener)
        weakref.finalize(self, self._container.close)

    def seek(self, key: Key) -> Iterator[Timed] | None:
        """Some formats seek only roughly, and give None if they overshoot."""
        if self._container.format.name == "mpeg":  # most of its times are counted on from the frames before
            return None
        try:
            self._container.seek(key.dts, stream=self._stream)
        except av.FFmpegError:
            return None
        return self.skip_to(key)

    def skip_to(self, key: Key) -> Iterator[Timed] | None:
        packets = self._packets()
        for packet in packets:
            if packet.pts == key.pts:
                return self._decoded(chain([packet], packets), key)
            if packet.is_keyframe and packet.pts is not None and packet.pts > key.pts:
                break
        return None

    def _packets(self) -> Iterator[av.Packet]:
        try:
            yield from _packets(self._container, self._stream)
        except av.FFmpegError:
            self._damaged()

    def _decoded(self, packets: Iterator[av.Packet], key: Key) -> Iterator[Timed]:
        # AVI has no times of showing: its frames just follow one another as the decoder gives them.
        in_turn = iter(self._index.times[bisect_left(self._index.times, key.pts) :])
        for packet in chain(packets, [None]):
            try:
                frames = self._stream.decode(packet)
            except av.FFmpegError:
                self._damaged()
                continue
            for frame in frames:
                time = next(in_turn, None) if self._container.format.name == "avi" else frame.pts
                if time is not None and time >= key.pts:  # an earlier one leans on the key frame before
                    if frame.is_corrupt:
                        self._damaged()
                    yield time, frame
