"""Animated GIF, PNG and WebP, which play as videos but keep a picture's colour profile and EXIF rotation."""

import zlib
from collections.abc import Callable
from fractions import Fraction

import av
import numpy as np
from PIL import Image

from playground.media import srgb
from playground.media.frames import Layout
from playground.media.movies import decoding, indexing, metadata
from playground.media.movies.indexing import Index, Opener, Timing

BARE = {"GIF": metadata.bare_gif, "PNG": metadata.bare_png, "WebP": metadata.bare_webp}
_MAX_PROFILE = 16 << 20  # bytes
# For each of EXIF's orientations: the quarter turns clockwise, and whether it is then mirrored.
_TURNS = {
    1: (0, False), 2: (0, True), 3: (2, False), 4: (2, True), 5: (1, True), 6: (1, False), 7: (3, True),
    8: (3, False),
}  # fmt: skip


class Tags:
    """What an animated PNG or WebP says about its pictures. With no file, they stay as they are."""

    def __init__(self, data: bytes = b"") -> None:
        found = {kind: contents for kind, contents, _ in metadata.chunks(data)}
        self._exif, profile = found.get(b"eXIf") or found.get(b"EXIF"), found.get(b"ICCP")
        if packed := found.get(b"iCCP"):  # after a name and a byte for the method
            profile = zlib.decompressobj().decompress(packed.partition(b"\0")[2][1:], _MAX_PROFILE)
        self._convert = srgb.conversion("rgb", profile)

    def upright(self, layout: Layout) -> Layout:
        if not self._exif:
            return layout
        turns, mirrored = _TURNS[metadata.orientation(self._exif)]
        return layout._replace(turns=turns, mirrored=mirrored)

    def in_srgb(self, frame: av.VideoFrame) -> av.VideoFrame:
        if self._convert is np.asarray:
            return frame
        pixels = frame.to_ndarray(format="rgba").astype(np.uint8)
        pixels[..., :3] = np.rint(255 * self._convert(pixels[..., :3] / np.float32(255)))
        return av.VideoFrame.from_ndarray(pixels, "rgba")


def webp_index(data: bytes) -> Index:
    frames = [contents for kind, contents, _ in metadata.chunks(data) if kind == b"ANMF"]
    delays = [Fraction(int.from_bytes(each[12:15], "little"), 1000) for each in frames]
    if not delays:
        raise ValueError("it has no frames")
    *starts, duration = map(float, indexing.as_browsers_play(delays))
    return Index(Timing([*starts], duration, 1), list(range(len(starts))), [], True)


class WebPDecoder:
    """A `Decoder` through Pillow, since FFmpeg reads no animated WebP."""

    def __init__(self, opener: Opener, index: Index, damaged: Callable[[], object]) -> None:
        with opener() as file:
            self._image = Image.open(file, formats=["WEBP"])
        if self._image.width * self._image.height > decoding.MAX_PIXELS:
            raise ValueError(f"its frames have more than {decoding.MAX_PIXELS:,} pixels")

    def frame(self, number: int) -> av.VideoFrame:
        self._image.seek(number)
        mode = self._image.mode
        return av.VideoFrame.from_ndarray(np.asarray(self._image), "rgba" if mode == "RGBA" else "rgb24")
