"""Draws prints, which are pictures larger than the grid, as bands of RGB rows.

Several views lie side by side.
"""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from playground import backends
from playground.analysis.prints import Placement, ScalableView, tile_shape
from playground.backends.executor import Program
from playground.backends.runtime import Array
from playground.core.ir import palettes
from playground.core.ir.graph import Node
from playground.core.ir.params import MIN_SIDE
from playground.core.ir.system import View
from playground.core.ir.types import Shape
from playground.engine import plotting
from playground.engine.engine import Controls, Engine
from playground.engine.fading import Surface
from playground.formats import stills

_MOST_AT_ONCE = 40_000_000  # pixels; a larger frame is never held whole as floats
_MOST_PLOTTED = 7680 * 4320

Tiles = Iterable[list[list[Array]]]  # each row of them, and each tile's results


class _Pane(NamedTuple):
    """One view's part of a print."""

    scalable: ScalableView
    placement: Placement
    shape: Shape

    def roots(self, depth: int) -> tuple[Node, ...]:
        return self.scalable.pixels if depth == 8 else self.scalable.view.channels

    def tiles(self, program: Program) -> Tiles:
        return self.scalable.tiles(program, self.placement, self.shape)

    def bands(self, tiles: Tiles, depth: int) -> Iterator[np.ndarray]:
        rows, cols = self.shape
        for line in tiles:
            parts = [to_rgb8(tile[0]) if depth == 8 else to_rgb16(self.scalable.view, tile) for tile in line]
            band = np.hstack(parts)[:rows, :cols]
            rows -= len(band)
            yield band


def is_print(engine: Engine, views: Sequence[View], shape: Shape) -> bool:
    """Whether a picture is drawn anew at this size. A cross-fade or a blackout can only be resampled."""
    rows, cols = engine.shape
    is_larger = shape[0] > rows or shape[1] > cols * len(views)
    return (is_larger or engine.settings.is_line) and not any(map(engine.is_faded_or_black, views))


def capture_at_grid_size(
    engine: Engine, views: Sequence[View], controls: Controls, depth: int, screen: Surface | None = None
) -> Callable[[], np.ndarray]:
    """Copy the views from the engine. The function returned gives their RGB, side by side, on any thread."""
    if depth == 16 and not (engine.settings.is_line or any(map(engine.is_faded_or_black, views))):
        channels = [engine.evaluate(view.channels, controls) for view in views]
        return lambda: np.hstack(list(map(to_rgb16, views, channels)))
    packed = [np.array(engine.pixels(view, controls, screen)) for view in views]

    def render() -> np.ndarray:
        pixels = np.hstack(list(map(to_rgb8, packed)))
        return pixels if depth == 8 else pixels * np.uint16(257)

    return render


def draw_now(
    engine: Engine,
    views: Sequence[View],
    controls: Controls,
    shape: Shape,
    depth: int,
    *,
    whole: bool = False,
) -> Iterator[np.ndarray]:
    """Draw a film's frame now, on the engine's back end. The thread that takes the bands fetches them.

    The views are cropped to the shape, or if `whole`, stretched to it.
    """
    if engine.settings.is_line or math.prod(shape) > _MOST_AT_ONCE:
        return draw_later(engine, views, controls, shape, depth, whole=whole)
    columns = []
    for pane in _panes(engine, views, controls, shape, whole):
        program = engine.program(engine.canvas(tile_shape(pane.shape, engine.backend)), pane.roots(depth))
        columns.append(pane.bands(list(pane.tiles(program)), depth))
    return _joined(columns)


def draw_later(
    engine: Engine,
    views: Sequence[View],
    controls: Controls,
    shape: Shape,
    depth: int,
    *,
    whole: bool = False,
) -> Iterator[np.ndarray]:
    """Draw a still on the CPU, in the thread that takes the bands, so that the loop runs on."""
    if engine.settings.is_line:
        edges = (index * shape[1] // len(views) for index in range(len(views) + 1))
        widths = (end - start for start, end in pairwise(edges))
        parts = zip(views, widths, strict=True)
        return _joined(
            [_plotted(engine, view, controls, (shape[0], cols), depth) for view, cols in parts if cols]
        )

    precision = engine.settings.dtype

    def bands(pane: _Pane) -> Iterator[np.ndarray]:
        program = backends.create("cpu", tile_shape(pane.shape, "cpu"), precision).program(pane.roots(depth))
        yield from pane.bands(pane._replace(scalable=pane.scalable.on_host()).tiles(program), depth)

    return _joined([bands(pane) for pane in _panes(engine, views, controls, shape, whole)])


def _plotted(
    engine: Engine, view: View, controls: Controls, shape: Shape, depth: int
) -> Iterator[np.ndarray]:
    """Draw a line's plot now, as one band. A vast one is drawn smaller, and enlarged."""
    share = min(1, math.sqrt(_MOST_PLOTTED / math.prod(shape)))
    rows, cols = (max(MIN_SIDE, round(side * share)) for side in shape)
    drawn = plotting.draw(engine, engine.session, view, (rows, cols), controls, packed=depth == 8)
    pixels = to_rgb8(drawn[0]) if depth == 8 else to_rgb16(view, drawn)
    return (stills.resampled(each, shape) for each in [pixels])


def _panes(
    engine: Engine, views: Sequence[View], controls: Controls, shape: Shape, stretched: bool
) -> Iterator[_Pane]:
    rows, cols = engine.shape
    whole = (Placement.stretched if stretched else Placement.covering)((rows, cols * len(views)), shape)
    edges = (round((index * cols - whole.left) / whole.across) for index in range(len(views) + 1))
    for index, (start, end) in enumerate(pairwise(min(max(edge, 0), shape[1]) for edge in edges)):
        if end > start:
            placement = whole._replace(left=whole.left + start * whole.across - index * cols)
            yield _Pane(ScalableView.of(engine, views[index], controls), placement, (shape[0], end - start))


def _joined(columns: Sequence[Iterable[np.ndarray]]) -> Iterator[np.ndarray]:
    return (np.hstack(parts) if len(parts) > 1 else parts[0] for parts in zip(*columns, strict=True))


def to_rgb8(pixels: Array) -> np.ndarray:
    """RGBA8 as (rows, cols, 3) uint8."""
    return np.asarray(pixels).view(np.uint8).reshape(*pixels.shape, 4)[..., :3]


def to_rgb16(view: View, channels: Sequence[Array]) -> np.ndarray:
    """A view's channels as (rows, cols, 3) uint16."""
    levels = [np.rint(np.clip(np.nan_to_num(each), 0, 1) * 65535).astype(np.uint16) for each in channels]
    return np.dstack(levels) if len(levels) == 3 else _palette16(view.colors)[levels[0]]


@lru_cache(maxsize=4)
def _palette16(colors: palettes.Colors) -> np.ndarray:
    table = palettes.palette(colors)
    fine = [np.interp(np.linspace(0, 1, 65536), np.linspace(0, 1, len(table)), part) for part in table.T]
    return np.rint(np.transpose(fine) * 65535).astype(np.uint16)
