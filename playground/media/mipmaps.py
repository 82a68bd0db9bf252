"""Makes the table that a layer's picture or video is drawn from, as `core/ir/sprites.py` lays it out."""

from functools import lru_cache
from typing import Any

import numpy as np
from PIL import Image, ImageFilter

from playground.core.ir import sprites
from playground.core.ir.types import Shape
from playground.media import srgb
from playground.media.frames import Frame, Layout
from playground.media.movies import MovieFrame

_LATTICE = 65  # colours along each side of a lookup table; Pillow takes no more


def shape_of(picture: Any) -> Shape:
    """The size at which a picture of bytes, or a video's frame, is held."""
    return sprites.within_limits(
        picture.layout.upright_shape if isinstance(picture, Frame) else picture.shape[:2]
    )


def table(picture: Any) -> np.ndarray:
    """The table of a picture of bytes, or of a frame."""
    return (
        picture.movie.converted(picture.number, _table)
        if isinstance(picture, MovieFrame)
        else _table(picture)
    )


def still_of(frame: Frame) -> np.ndarray:
    """A frame as a picture of bytes, whose colours are not multiplied by its alpha."""
    pixels = np.asarray(_premultiplied(frame))
    alpha = pixels[..., 3:]
    colours = np.minimum(np.rint(pixels[..., :3] * (255 / np.maximum(alpha, 1))), 255)
    return np.dstack([colours.astype(np.uint8), alpha])


def _table(picture: np.ndarray | Frame) -> np.ndarray:
    image = _premultiplied(picture)
    (height, width), top = shape_of(picture), 0
    rows, cols = sprites.padded((height, width))
    cells = np.zeros((rows, cols + cols // 2), np.uint32)
    whole = np.pad(_words(image), ((0, rows - height), (0, cols - width)), "edge")
    cells[:, :cols] = whole
    level = Image.frombytes("RGBa", (cols, rows), whole.data)
    for _ in range(sprites.halvings((height, width))):
        level = level.reduce(2)
        cells[top : top + level.height, cols : cols + level.width] = _words(level)
        top += level.height
    return cells


def _words(image: Image.Image) -> np.ndarray:
    return np.asarray(image).view(np.uint32)[..., 0]


def _premultiplied(picture: np.ndarray | Frame) -> Image.Image:
    """A picture in sRGB, with its colours multiplied by its alpha."""
    if not isinstance(picture, Frame):
        return Image.fromarray(picture).convert("RGBa")
    from playground.media.movies import planes

    rows, cols = shape = shape_of(picture)
    image = Image.frombytes("RGBa", (cols, rows), np.ascontiguousarray(planes.as_rgba(picture, shape)).data)
    if picture.layout.is_srgb:
        return image
    return image.convert("RGBA").filter(_to_srgb(picture.layout)).convert("RGBa")


@lru_cache(maxsize=4)
def _to_srgb(layout: Layout) -> ImageFilter.Color3DLUT:
    return ImageFilter.Color3DLUT(_LATTICE, srgb.lookup_table(layout, _LATTICE).astype(np.float32))
