"""Draws a view with more pixels than its grid has cells, for prints, large video and the window's zoom."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from playground.backends.executor import Program
from playground.backends.runtime import Array
from playground.core.ir.graph import Node
from playground.core.ir.meanings import Environment
from playground.core.ir.system import View
from playground.core.ir.types import Shape, blocks_for
from playground.core.transforms import enlargement, finish
from playground.engine.engine import Controls, Engine

# The largest tiles. A CPU keeps several arrays of a tile's size.
TILES = {"cpu": (256, 2048), "cuda": (2304, 4096), "webgpu": (1152, 4096)}
_DETAIL_PIXELS = {"cpu": 600_000, "cuda": 10_000_000, "webgpu": 2_500_000}  # of a zoomed pane, in a frame
_DETAIL_STEP, _PLOT_STEP = 64, 32

Region = tuple[float, float, float, float]  # left, top, right, bottom, as shares of a picture


class Placement(NamedTuple):
    """The place of a picture on the grid, in cells: its top left corner, and the size of a pixel."""

    left: float
    top: float
    across: float
    down: float

    @classmethod
    def covering(cls, grid: Shape, shape: Shape) -> "Placement":
        """The grid scaled to cover a picture of this shape, and cropped about its centre."""
        pitch = min(grid[0] / shape[0], grid[1] / shape[1])
        return cls((grid[1] - pitch * shape[1]) / 2, (grid[0] - pitch * shape[0]) / 2, pitch, pitch)

    @classmethod
    def stretched(cls, grid: Shape, shape: Shape) -> "Placement":
        """The whole grid, stretched to a picture of this shape."""
        return cls(0, 0, grid[1] / shape[1], grid[0] / shape[0])

    def params(self, top: int, left: int) -> dict[str, float]:
        """The parameters of the tile that starts at this pixel. Positions are of centres."""
        col, row = self.left + self.across / 2 - 0.5, self.top + self.down / 2 - 0.5
        return enlargement.params(col, row, self.across, self.down, left, top)


@dataclass(frozen=True, eq=False)
class ScalableView:
    """One moment of a view: all that is needed to draw any part of it, at any size."""

    view: View  # its channels are over a canvas, and not over the grid
    env: Environment

    @classmethod
    def of(cls, engine: Engine, view: View, controls: Controls | None = None) -> "ScalableView":
        cut = enlargement.enlargement(engine.settings.lowered(view.channels), engine.shape)
        arrays = engine.run(cut.sources, controls) if cut.sources else []
        tables = dict(zip(cut.tables, arrays, strict=True))
        params = {**engine.settings.numbers, **(controls or {})}
        return cls(replace(view, channels=cut.results), Environment(tables, params, engine.seed, engine.step))

    def on_host(self) -> "ScalableView":
        arrays = {node: np.asarray(array) for node, array in self.env.arrays.items()}
        return replace(self, env=replace(self.env, arrays=arrays))

    @property
    def pixels(self) -> tuple[Node]:
        return (_pixels(self.view),)

    def draw(self, program: Program, placement: Placement, top: int = 0, left: int = 0) -> list[Array]:
        params: Mapping[str, float] = {**self.env.params, **placement.params(top, left)}
        return program.run(replace(self.env, params=params))

    def tiles(self, program: Program, placement: Placement, shape: Shape) -> Iterator[list[list[Array]]]:
        """The program's results over a picture of this shape, from the top, a row of tiles at a time."""
        rows, cols = program.plan.grid
        for top in range(0, shape[0], rows):
            yield [self.draw(program, placement, top, left) for left in range(0, shape[1], cols)]


class Zoom(NamedTuple):
    """A region of a view, and how many pixels are to show it."""

    region: Region
    shape: Shape  # the pixels that it fills


class Detail(NamedTuple):
    """The pixels that were drawn for a zoom."""

    pixels: Array
    region: Region  # it starts where the zoom does, and may reach further

    def part(self, region: Region) -> Region | None:
        """Find a region of the picture in these pixels. Return None if it is not there."""
        left, top, right, bottom = self.region
        across, down = right - left, bottom - top
        shares = (np.subtract(region, (left, top, left, top)) / (across, down, across, down)).round(9)
        return tuple(shares.tolist()) if shares.min() >= 0 and shares.max() <= 1 else None


def detail(engine: Engine, view: View, controls: Controls, zoom: Zoom) -> Detail:
    """Draw a zoomed region. Panning and zooming compile nothing, and nor does a small change of size."""
    (left, top, right, bottom), (rows, cols) = zoom.region, engine.shape
    share = min(1, math.sqrt(_DETAIL_PIXELS[engine.backend] / math.prod(zoom.shape)))
    height, width = (max(1, round(side * share)) for side in zoom.shape)
    across, down = (right - left) / width, (bottom - top) / height
    height, width = (_DETAIL_STEP * blocks_for(side, _DETAIL_STEP) for side in (height, width))
    scalable = ScalableView.of(engine, view, controls)
    program = engine.program(engine.canvas((height, width)), scalable.pixels)
    (pixels,) = scalable.draw(program, Placement(left * cols, top * rows, across * cols, down * rows))
    return Detail(pixels, (left, top, left + across * width, top + down * height))


def plot_shape(pane: Shape, backend: str) -> Shape:
    """The size to plot a line at for a pane. A small change of the pane's leaves it as it is."""
    share = min(1, math.sqrt(_DETAIL_PIXELS[backend] / max(1, math.prod(pane))))
    rows, cols = (_PLOT_STEP * max(1, int(side * share / _PLOT_STEP)) for side in pane)
    return rows, cols


@lru_cache(maxsize=16)
def _pixels(view: View) -> Node:
    if isinstance(view, finish.DitheredView):
        return finish.dithered(view.channels, enlargement.pixel_col, enlargement.pixel_row)
    return view.pixels


def tile_shape(shape: Shape, backend: str) -> Shape:
    """The shape of the equal tiles that cover a picture with the least overhang."""
    rows, cols = (
        max(8, blocks_for(side, blocks_for(side, most)))
        for side, most in zip(shape, TILES[backend], strict=True)
    )
    return rows, cols
