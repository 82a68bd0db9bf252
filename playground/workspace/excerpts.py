"""Brings to the host no more of a picture than its pane shows, where the back end can cut it down first."""

import math
from typing import Protocol, runtime_checkable

import numpy as np

from playground.analysis.prints import Detail, Zoom
from playground.backends.runtime import Array
from playground.core.ir.types import Shape

_MARGIN = 0.1  # of the part that shows, on every side, so that a pan does not outrun it
_BACKDROP = 512  # pixels along the whole picture, which is seen only when a pan does


@runtime_checkable
class Excerptable(Protocol):
    def excerpt(self, cells: tuple[int, int, int, int], shape: Shape) -> np.ndarray:
        """These cells (left, top, right, bottom), averaged down to `shape`, on the host."""


def on_host(pixels: Array, shown: Zoom | None) -> tuple[np.ndarray, Detail | None]:
    """The whole picture, perhaps smaller. If only a little of it shows, that part too, and sharper."""
    if not shown or not isinstance(pixels, Excerptable):
        return np.asarray(pixels), None
    (rows, cols), (left, top, right, bottom) = pixels.shape, shown.region
    scale = min(1, max(shown.shape[1] / ((right - left) * cols), shown.shape[0] / ((bottom - top) * rows)))

    def excerpt(cells: tuple[int, int, int, int], scale: float) -> np.ndarray:
        height, width = (max(1, round(scale * side)) for side in (cells[3] - cells[1], cells[2] - cells[0]))
        return pixels.excerpt(cells, (height, width))

    (x0, x1), (y0, y1), whole = _span(left, right, cols), _span(top, bottom, rows), (0, 0, cols, rows)
    backdrop = _BACKDROP / max(rows, cols)
    if (x1 - x0) * (y1 - y0) * scale**2 + rows * cols * backdrop**2 >= rows * cols * scale**2:
        return np.asarray(pixels) if scale == 1 else excerpt(whole, scale), None
    region = x0 / cols, y0 / rows, x1 / cols, y1 / rows
    return excerpt(whole, backdrop), Detail(excerpt((x0, y0, x1, y1), scale), region)


def _span(start: float, end: float, count: int) -> tuple[int, int]:
    margin = _MARGIN * (end - start)
    return max(0, math.floor((start - margin) * count) - 1), min(count, math.ceil((end + margin) * count) + 1)
