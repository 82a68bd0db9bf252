"""Decodes any frame of a video file, to the same bytes however it is reached."""

import weakref
from bisect import bisect_right
from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain
from typing import Any

import av
import numpy as np
from PIL import Image

from playground.media.movies import indexing, planes
from playground.media.movies.indexing import Index, Opener, SeekPoint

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
        self._first_time = 0  # of the first frame that came after the last start

    def frame(self, number: int) -> av.VideoFrame | None:
        """Decode and deinterlace a frame. A damaged one gives the last good one, or else the first."""
        time, keys = self._times[number], self._keys
        key = max(0, bisect_right(keys, time, key=lambda each: each.pts) - 1)
        place, self._place = self._place, None  # so that after a fault it starts afresh
        skips_far = place is not None and keys[key].pts > self._times[min(place + _WORTH_SEEKING, number)]
        if place is None or number < place or skips_far:
            self._start(keys[key])
        shown, back = self._advance(time), 1
        while key and self._needs_earlier_frames(time):
            key, back = max(0, key - back), 2 * back
            self._start(keys[key])
            shown = self._advance(time)
        self._place = number
        if shown and shown.interlaced_frame:
            return planes.deinterlaced(self._before, shown, self._coming[1] if self._coming else None)
        return shown

    def _needs_earlier_frames(self, time: int) -> bool:
        """Whether decoding began too late: after that frame, or with none before it to deinterlace it by."""
        shown = self._shown
        return not shown or (not self._before and (self._first_time > time or shown.interlaced_frame))

    def _advance(self, time: int) -> av.VideoFrame | None:
        while self._coming and (self._coming[0] <= time or not self._shown):
            self._before, self._shown, self._coming = self._shown, self._coming[1], next(self._frames, None)
        return self._shown

    def _start(self, key: SeekPoint) -> None:
        self._frames = self._from(key)
        self._before, self._shown, self._coming = None, None, next(self._frames, None)
        self._first_time = self._coming[0] if self._coming else 0

    def _from(self, key: SeekPoint) -> Iterator[Timed]:
        if key != self._keys[0]:
            self._reader = self._reader or self._new_reader()
            if frames := self._reader.seek(key):
                return frames
        self._reader = self._new_reader()
        return self._reader.skip_to(key) or iter(())


class WebPDecoder:
    """A `Decoder` through Pillow, since FFmpeg reads no animated WebP."""

    def __init__(self, opener: Opener, index: Index, damaged: Callable[[], object]) -> None:
        with opener() as file:
            self._image = Image.open(file, formats=["WEBP"])
        if self._image.width * self._image.height > MAX_PIXELS:
            raise ValueError(f"its frames have more than {MAX_PIXELS:,} pixels")

    def frame(self, number: int) -> av.VideoFrame:
        self._image.seek(number)
        mode = self._image.mode
        return av.VideoFrame.from_ndarray(np.asarray(self._image), "rgba" if mode == "RGBA" else "rgb24")


class _Reader:
    """An open video file. It is closed when this is dropped, as FFmpeg's own objects form cycles."""

    def __init__(self, opener: Opener, index: Index, damaged: Callable[[], object]) -> None:
        self._joined, self._damaged = bool(index.joins), damaged
        self._stamps, self._trimmed = index.stamps, index.trimmed
        self._container, self._stream = indexing.open_video(opener)
        weakref.finalize(self, self._container.close)
        self._codec = _codec_for(self._stream)
        # AVI has no times of showing, and Xvid may pack two frames into a packet that has the time of one.
        # There a frame's number is that of the packet on which it comes out, less the decoder's delay.
        self._numbers_frames = self._container.format.name == "avi" or self._codec.name == "mpeg4"
        self._in_order = sorted(index.stamps)

    def seek(self, key: SeekPoint) -> Iterator[Timed] | None:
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

    def skip_to(self, key: SeekPoint, shift: int = 0) -> Iterator[Timed] | None:
        packets = self._packets(shift)
        for packet in packets:
            if packet.pts == key.pts:
                if key.palette is not None:
                    packet.set_sidedata(key.palette)
                return self._decoded(chain([packet], packets), key)
            if packet.is_keyframe and packet.pts is not None and packet.pts > key.pts:
                break
        return None

    def _packets(self, shift: int) -> Iterator[av.Packet]:
        try:
            yield from (each.packet for each in indexing.packets(self._container, self._stream, shift))
        except av.FFmpegError:
            self._damaged()

    def _decoded(self, packets: Iterator[av.Packet], key: SeekPoint) -> Iterator[Timed]:
        for position, packet in enumerate(chain(packets, [None]), self._stamps.index(key.pts)):
            if packet is not None and self._numbers_frames:
                packet.dts = position  # which the frame that comes out is given
            try:
                frames = self._codec.decode(packet)
            except av.FFmpegError:
                self._damaged()
                continue
            for back, frame in enumerate(frames, -len(frames)):
                time = frame.pts
                if self._numbers_frames:  # those with no dts are flushed out at the end of the file
                    number = position + back if frame.dts is None else frame.dts - self._codec.reorder_depth
                    time = self._in_order[number] if 0 <= number < len(self._in_order) else None
                # One that is earlier than the key leans on the key frame before.
                if time is not None and time >= key.pts and time not in self._trimmed:
                    if frame.is_corrupt:
                        self._damaged()
                    yield time, frame


def _codec_for(stream: av.VideoStream) -> Any:
    codec: Any = stream.codec_context
    if codec.name in _WITH_ALPHA and indexing.tag(stream.metadata, "alpha_mode") == "1":
        plain, codec = codec, av.CodecContext.create(_WITH_ALPHA[codec.name], "r")
        codec.color_primaries, codec.color_trc = plain.color_primaries, plain.color_trc
    codec.options, codec.thread_type = {"max_pixels": str(MAX_PIXELS)}, "AUTO"
    return codec
