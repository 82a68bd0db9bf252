"""Makes the table that a layer's picture or video is drawn from, as `core/ir/sprites.py` lays it out."""

from functools import lru_cache
from typing import TYPE_CHECKING, Any

import numpy as np

from playground.core.ir import sprites
from playground.core.ir.types import Shape
from playground.media.frames import Frame, Layout
from playground.media.movies import MovieFrame

if TYPE_CHECKING:  # only a video needs Pillow, which the studio lacks
    from PIL import Image, ImageFilter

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
    is_video = isinstance(picture, Frame)
    pixels = np.asarray(_premultiplied(picture)) if isinstance(picture, Frame) else _times_alpha(picture)
    (height, width), top = shape_of(picture), 0
    rows, cols = sprites.padded((height, width))
    cells = np.zeros((rows, cols + cols // 2), np.uint32)
    cells[:, :cols] = level = np.pad(_words(pixels), ((0, rows - height), (0, cols - width)), "edge")
    for _ in range(sprites.halvings((height, width))):
        level = (_halved_quickly if is_video else _halved)(level)
        cells[top : top + len(level), cols : cols + level.shape[1]] = level
        top += len(level)
    return cells


def _words(pixels: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(pixels).view(np.uint32)[..., 0]


def _times_alpha(picture: np.ndarray) -> np.ndarray:
    alpha = picture[..., 3:]
    return np.dstack([((picture[..., :3] * alpha.astype(np.uint16) + 127) // 255).astype(np.uint8), alpha])


def _halved(words: np.ndarray) -> np.ndarray:
    pixels = words[..., None].view(np.uint8).astype(np.uint16)
    pairs = pixels[::2] + pixels[1::2]
    return _words(((pairs[:, ::2] + pairs[:, 1::2] + 2) // 4).astype(np.uint8))


def _halved_quickly(words: np.ndarray) -> np.ndarray:
    from PIL import Image

    return _words(np.asarray(Image.frombytes("RGBa", (words.shape[1], len(words)), words.data).reduce(2)))


def _premultiplied(picture: Frame) -> "Image.Image":
    """A frame in sRGB, with its colours multiplied by its alpha."""
    from PIL import Image

    from playground.media.movies import planes

    rows, cols = shape = shape_of(picture)
    image = Image.frombytes("RGBa", (cols, rows), np.ascontiguousarray(planes.as_rgba(picture, shape)).data)
    if picture.layout.is_srgb:
        return image
    return image.convert("RGBA").filter(_to_srgb(picture.layout)).convert("RGBa")


@lru_cache(maxsize=4)
def _to_srgb(layout: Layout) -> "ImageFilter.Color3DLUT":
    from PIL import ImageFilter

    from playground.media import srgb

    return ImageFilter.Color3DLUT(_LATTICE, srgb.lookup_table(layout, _LATTICE).astype(np.float32))
