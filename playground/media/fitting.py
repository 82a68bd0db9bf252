"""Fits a picture to a grid, or makes it grey. Only a change of size needs Pillow, which a browser lacks."""

import numpy as np

from playground.core.ir.types import Shape
from playground.core.ir.vectors import LUMA

_LUMA = np.array(LUMA)


def fit(values: np.ndarray, shape: Shape) -> np.ndarray:
    """Scale a picture to cover `shape` and crop it about the centre. No value leaves the original range."""
    if np.iscomplexobj(values):
        return fit(values.real, shape) + 1j * fit(values.imag, shape)
    picture = np.asarray(values, np.float32)
    if picture.shape[:2] == shape:
        return picture
    if picture.ndim == 3:
        return np.dstack([fit(plane, shape) for plane in np.moveaxis(picture, 2, 0)])
    from PIL import Image, ImageOps

    fitted = np.asarray(ImageOps.fit(Image.fromarray(picture), shape[::-1]))
    return np.clip(fitted, picture.min(), picture.max())


def grey(picture: np.ndarray) -> np.ndarray:
    """A grey or RGB picture's luminance."""
    return picture if picture.ndim == 2 else luminance(picture)[..., 0]


def luminance(colours: np.ndarray) -> np.ndarray:
    return colours if colours.shape[2] == 1 else (colours @ _LUMA.astype(colours.dtype))[..., None]
