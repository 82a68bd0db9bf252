"""Decodes any frame of a video file, to the same bytes however it is reached."""

import weakref
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain
from typing import Any

import av

from playground.media.movies import indexing, planes
from playground.media.movies.indexing import Index, Key, Opener

Timed = tuple[int, av.VideoFrame]

MAX_PIXELS = 8192 * 8192
_WITH_ALPHA = {"vp8": "libvpx", "vp9": "libvpx-vp9"}  # FFmpeg's own decoders pass over WebM's alpha
_WORTH_SEEKING = 8  # frames


class Decoder:
    """Decodes frames by their numbers, for one thread. They are quickest in order."""

    def __init__(self, opener: Opener, index: Index, damaged: Callable[[], object]) -> None:
        self._keys, self._times = index.keys, list(index.frames.values())
        self._new_reader = partial(_Reader, opener, index, damaged)
        self._reader: _Reader | None = None
        self._frames: Iterator[Timed] = iter(())
        self._before: av.VideoFrame | None = None
        self._shown: av.VideoFrame | None = None
        self._coming: Timed | None = None
        self._place: int | None = None

    def frame(self, number: int) -> av.VideoFrame | None:
        """That frame, deinterlaced. For a damaged one, the last good one since its key frame, or the next."""
        time, keys = self._times[number], self._keys
        key = max(0, bisect_right(keys, time, key=lambda each: each.pts) - 1)
        place, self._place = self._place, None  # so that after a fault it starts afresh
        if (
            place is None
            or number < place
            or keys[key].pts > self._times[min(place + _WORTH_SEEKING, number)]
        ):
            self._start(keys[key])
        shown = self._advance(time)
        if shown and shown.interlaced_frame and not self._before and key:  # which deinterlacing needs
            self._start(keys[key - 1])
            shown = self._advance(time)
        self._place = number
        if shown and shown.interlaced_frame:
            return planes.deinterlaced(self._before, shown, self._coming[1] if self._coming else None)
        return shown

    def _advance(self, time: int) -> av.VideoFrame | None:
        while self._coming and (self._coming[0] <= time or not self._shown):
            self._before, self._shown, self._coming = self._shown, self._coming[1], next(self._frames, None)
        return self._shown

    def _start(self, key: Key) -> None:
        self._frames = self._from(key)
        self._before, self._shown, self._coming = None, None, next(self._frames, None)

    def _from(self, key: Key) -> Iterator[Timed]:
        if key != self._keys[0]:
            self._reader = self._reader or self._new_reader()
            if frames := self._reader.seek(key):
                return frames
        self._reader = self._new_reader()
        return self._reader.skip_to(key) or iter(())


class _Reader:
    """The open file, which is closed as soon as this is dropped: FFmpeg's objects refer to one another."""

    def __init__(self, opener: Opener, index: Index, damaged: Callable[[], object]) -> None:
        self._joined, self._damaged = bool(index.joins), damaged
        self._times = list(index.frames.values())
        self._trimmed = index.trimmed
        self._container, self._stream = indexing.open_video(opener)
        weakref.finalize(self, self._container.close)
        self._codec = _codec_for(self._stream)

    def seek(self, key: Key) -> Iterator[Timed] | None:
        """The frames from this key on. Some formats seek only roughly, and give None if they overshoot."""
        if self._container.format.name == "mpeg":  # most of its times are counted on from the frames before
            return None
        try:
            if not self._joined:
                self._container.seek(key.dts, stream=self._stream)
            elif key.position is not None:  # as the same time may come in each recording
                self._container.seek(key.position, unsupported_byte_offset=True)
            else:
                return None
        except av.FFmpegError:
            return None
        self._codec.flush_buffers()
        return self.skip_to(key, key.shift)

    def skip_to(self, key: Key, shift: int = 0) -> Iterator[Timed] | None:
        packets = self._packets(shift)
        for packet in packets:
            if packet.pts == key.pts:
                return self._decoded(chain([packet], packets), key)
            if packet.is_keyframe and packet.pts is not None and packet.pts > key.pts:
                break
        return None

    def _packets(self, shift: int) -> Iterator[av.Packet]:
        try:
            yield from (each.packet for each in indexing.packets(self._container, self._stream, shift))
        except av.FFmpegError:
            self._damaged()

    def _decoded(self, packets: Iterator[av.Packet], key: Key) -> Iterator[Timed]:
        # AVI has no times of showing: its frames just follow one another as the decoder gives them.
        in_turn = iter(self._times[bisect_left(self._times, key.pts) :])
        for packet in chain(packets, [None]):
            try:
                frames = self._codec.decode(packet)
            except av.FFmpegError:
                self._damaged()
                continue
            for frame in frames:
                time = next(in_turn, None) if self._container.format.name == "avi" else frame.pts
                # One that is earlier than the key leans on the key frame before.
                if time is not None and time >= key.pts and time not in self._trimmed:
                    if frame.is_corrupt:
                        self._damaged()
                    yield time, frame


def _codec_for(stream: av.VideoStream) -> Any:
    codec: Any = stream.codec_context
    if codec.name in _WITH_ALPHA and indexing.tag(stream.metadata, "alpha_mode") == "1":
        codec = av.CodecContext.create(_WITH_ALPHA[codec.name], "r")
        codec.color_primaries, codec.color_trc = stream.color_primaries, stream.color_trc
    codec.options, codec.thread_type = {"max_pixels": str(MAX_PIXELS)}, "AUTO"
    return codec
