"""Colour maps, by name or from a list of stops."""

import logging
import warnings
from functools import lru_cache

import cmap
import numpy as np

from playground.core.ir.ops import Palette
from playground.errors import InputError, suggestion

LEVELS = 1024  # enough that slow gradients show no bands beyond the screen's own
Colors = str | tuple[str, ...]

# Where two collections share a name, cmap takes the usual one, and would say so on every run.
logging.getLogger("cmap").addFilter(lambda record: "is an alias for" not in record.getMessage())

# What the window offers, in order: perceptually uniform, then diverging, then cyclic.
OFFERED = (
    "magma", "viridis", "inferno", "cividis", "cmocean:ice", "cmocean:thermal", "crameri:batlow",
    "crameri:lajolla", "gray", "crameri:berlin", "crameri:vik", "cmocean:curl", "twilight",
)  # fmt: skip


@lru_cache(maxsize=64)
def palette(colors: Colors, levels: int = LEVELS) -> np.ndarray:
    """A (levels, 3) float32 table of red, green and blue in 0..1."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # about names that two collections share
            stops = colors.strip().lower() if isinstance(colors, str) else list(colors)
            table = cmap.Colormap(stops).lut(levels)[:, :3].astype(np.float32)
    except (ValueError, TypeError):
        if isinstance(colors, str):
            hint = suggestion(colors, cmap.Catalog()) or f"; try one of {', '.join(OFFERED[:4])}"
            raise InputError(f"unknown colour map {colors!r}{hint}") from None
        raise InputError('colour stops are written like ["#001020", "teal", "#ffe0a0"]') from None
    table.flags.writeable = False
    return table


@lru_cache(maxsize=64)
def pixels(colors: Colors) -> Palette:
    """The palette as opaque RGBA8 pixels."""
    rgba = np.full((LEVELS, 4), 255, np.uint8)
    rgba[:, :3] = np.rint(palette(colors) * 255)
    return Palette(rgba.tobytes())
