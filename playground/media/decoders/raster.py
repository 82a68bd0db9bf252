"""What every decoder gives: a picture's samples as stored, and what they mean."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from playground.errors import InputError

MAX_PIXELS = 120_000_000
Model = Literal["gray", "rgb", "cmyk", "lab"]  # as Little CMS names them


@dataclass(frozen=True)
class Raster:
    colours: np.ndarray  # (rows, cols, the model's channels)
    model: Model
    alpha: np.ndarray | None = None  # (rows, cols)
    profile: bytes | None = None  # ICC
    orientation: object = 1  # EXIF's, as found
    bits: int | None = None  # where the samples do not fill their type
    white_is_zero: bool = False
    premultiplied: bool = False
    pages: int = 1  # the pictures in its file, of which this is one
    unread_channels: int = 0

    @classmethod
    def of(cls, samples: np.ndarray, **meaning: Any) -> "Raster":
        """A raster from grey or RGB samples, either of which may be followed by alpha."""
        samples = np.atleast_3d(samples)
        channels = 3 if samples.shape[2] >= 3 else 1
        alpha = samples[..., channels] if samples.shape[2] > channels else None
        return cls(samples[..., :channels], "rgb" if channels == 3 else "gray", alpha, **meaning)


def check_size(rows: int, cols: int) -> None:
    if rows * cols > MAX_PIXELS:
        raise InputError(f"the picture is too large: {cols}x{rows}, and the limit is {MAX_PIXELS:,} pixels")


def check_array(shape: tuple[int, ...], dtype: np.dtype[Any], channels: int = 4) -> None:
    if dtype.kind not in "biuf":
        raise InputError(f"a picture holds real numbers, not {dtype}")
    if 0 in shape or not (len(shape) == 2 or (len(shape) == 3 and shape[2] <= channels)):
        raise InputError(f"a picture has the shape (rows, cols) or (rows, cols, 3), not {shape}")
    check_size(*shape[:2])
