"""Which members a sweep's pictures show, and where. However many there are, a picture's size is bounded."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from playground.core.ir.types import Shape
from playground.core.transforms import plots

MAX_TILES = 32  # along a side of a contact sheet
MAX_PANELS = 16
_SHEET_PIXELS = 3072  # of tiles, along a side
_TILE_PIXELS = 96, 256  # along a tile's longer side: a smaller grid is enlarged


@dataclass(frozen=True)
class PanelLayout:
    """The members that a picture shows: one axis across, one up, and a panel for each of the rest."""

    across: np.ndarray  # which of the first axis's values are shown
    up: np.ndarray  # likewise; [0] where there is no second axis
    panels: np.ndarray  # which combinations of the rest
    rows: np.ndarray  # of the table, by panel, up and across

    @property
    def panels_across(self) -> int:
        return _side(len(self.panels))


def lay_out(lengths: Sequence[int], most: int) -> PanelLayout:
    """Lay out axes of these lengths, evenly thinned to `most` members along each side of the picture."""
    across, up, *others = *lengths, 1
    rest = math.prod(others)
    panels = evenly(rest, MAX_PANELS)
    share = most // _side(len(panels))
    xs, ys = evenly(across, most * most if len(lengths) == 1 else share), evenly(up, share)
    return PanelLayout(xs, ys, panels, (xs * up + ys[:, None]) * rest + panels[:, None, None])


def evenly(count: int, most: int) -> np.ndarray:
    """Pick at most `most` evenly spaced indices, from the first to the last."""
    return np.linspace(0, count - 1, min(count, most)).round().astype(np.int64)


def strip_across(count: int) -> int:
    """How many tiles make a line of a sheet that has one axis."""
    return count if count <= 6 else min(MAX_TILES, _side(2 * count))


def tile_shape(layout: PanelLayout, grid: Shape, axes: int) -> Shape:
    side = max(layout.rows.shape[1:]) * layout.panels_across if axes > 1 else strip_across(layout.rows.size)
    (least, most), grid = _TILE_PIXELS, plots.picture_shape(grid)
    scale = min(max(*grid, least), most, _SHEET_PIXELS // side) / max(grid)
    return max(1, round(grid[0] * scale)), max(1, round(grid[1] * scale))


def _side(count: int) -> int:
    return math.isqrt(count - 1) + 1
