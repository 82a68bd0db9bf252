"""Measures and draws single lines of text in our own fonts, for figures."""

import io
import math
from functools import lru_cache

from PIL import Image, ImageDraw, ImageFont

from playground.resources import FONTS

_SMOOTH_SIZE = (
    64  # pixels; smaller type is drawn larger and reduced, so that hinting does not space it unevenly
)


@lru_cache(maxsize=16)
def _font(face: str, size: float) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(io.BytesIO((FONTS / f"{face}.ttf").read_bytes()), size)


@lru_cache(maxsize=1024)
def width(text: str, face: str) -> float:
    """The width of a line, in ems."""
    return _font(face, _SMOOTH_SIZE).getlength(text) / _SMOOTH_SIZE


def line(text: str, face: str, size: float, color: tuple[int, ...]) -> Image.Image:
    """A line of text on a clear ground, in type whose em is `size` pixels."""
    factor = math.ceil(_SMOOTH_SIZE / size)
    font = _font(face, factor * size)
    cover = Image.new("L", (math.ceil(font.getlength(text)) + 1, sum(font.getmetrics())))
    ImageDraw.Draw(cover).text((0, 0), text, 255, font)
    cover = cover.reduce(factor)
    picture = Image.new("RGBA", cover.size, color)
    picture.putalpha(cover)
    return picture
