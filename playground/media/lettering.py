"""Sets a layer's text in a font, as the table of distances that `core/ir/sprites.py` describes."""

import sys
from functools import lru_cache

import numpy as np

from playground.core.ir.sprites import TEXT_MARGIN, TEXT_TABLE
from playground.resources import FONTS

MAX_FONT_BYTES = 32 << 20
_DISTANCE_STEPS = 16  # to a pixel: coarser numbers pack smaller in a page


@lru_cache(maxsize=20)  # more than a stack has layers, as each command asks for all of theirs
def table(text: str, font: bytes | None = None) -> np.ndarray:
    """The table for some lines of text, centred one above another. With no font, it is our own."""
    coverage = _coverage(text, font)
    rows, cols = coverage.shape
    coverage = np.pad(coverage, TEXT_MARGIN)
    inside = coverage >= 0.5
    distance = np.full(coverage.shape, -float(TEXT_MARGIN))
    if inside.any():
        distance = np.where(
            inside,
            _distance_to(~inside) - 0.5,
            0.5 - _distance_to(inside),
        )
        distance = np.where((coverage > 0) & (coverage < 1), coverage - 0.5, distance)
    found = np.full(TEXT_TABLE, -TEXT_MARGIN, np.float32)
    held = np.clip(distance, -TEXT_MARGIN, TEXT_MARGIN)
    found[: len(held), : held.shape[1]] = np.rint(held * _DISTANCE_STEPS) / _DISTANCE_STEPS
    found[-1, :2] = cols, rows
    found.flags.writeable = False
    return found


def _coverage(text: str, font: bytes | None) -> np.ndarray:
    """How much of each pixel the letters cover, as large as the table has room for, and cropped to them."""
    room = TEXT_TABLE[1] - 2 * TEXT_MARGIN, TEXT_TABLE[0] - 2 * TEXT_MARGIN - 1
    if sys.platform == "emscripten":  # the studio has no Pillow, so its browser draws them, in our font
        from studio import drawText

        drawn = drawText(text, *room)
        return np.frombuffer(drawn.levels.to_bytes(), np.uint8).reshape(-1, drawn.width) / 255
    from playground.media import fonts

    return fonts.coverage(text, font or (FONTS / "strong.ttf").read_bytes(), room)


def _distance_to(marked: np.ndarray) -> np.ndarray:
    """Each pixel's distance from the nearest marked one. It is exact as far as the table holds it."""
    far, rows = TEXT_MARGIN + 1, np.arange(len(marked), dtype=np.int16)[:, None]
    above, below = (
        rows - np.maximum.accumulate(np.where(each, rows, -far)) for each in (marked, marked[::-1])
    )
    down = np.minimum(np.minimum(above, below[::-1]), far) ** 2
    square = down.copy()
    for across in range(1, far):
        np.minimum(square[:, across:], down[:, :-across] + across**2, out=square[:, across:])
        np.minimum(square[:, :-across], down[:, across:] + across**2, out=square[:, :-across])
    return np.sqrt(square, dtype=float)
