"""Draws a view of a line, which is a grid of one row: as a curve, or as its history in space and time.

A plot is a graph over a canvas of pixels, which reads the line from tables. So it is the same on every
back end and in a page.
"""

import dataclasses
import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache, reduce
from typing import Literal, NamedTuple

from playground.core.ir.builders import col, gather, height, roll, row, width
from playground.core.ir.graph import Node, NodeLike, as_field, as_node, make, param, stored
from playground.core.ir.ops import Op
from playground.core.ir.system import Field, View
from playground.core.ir.types import Shape, table_type
from playground.core.language import views
from playground.core.language.library.maths import abs_, clip, floor, hypot, maximum, minimum, mix, where
from playground.core.transforms import finish
from playground.core.transforms.lowering import lower

SHAPE = (576, 1024)  # of a line's picture, where no size is asked for
HISTORY_ROWS = 360
HISTORY_SPAN = HISTORY_ROWS - 2  # the rows that show; one more is the present, and one is scrolling out
MARGIN = 0.08  # of a view's range: a curve has so much room above and below it
_ROWS_A_SECOND = 30
_CURVE_SHARE = 0.36  # of the height of a picture that has the history too
_WIDTH_TO_A_PEN = 900  # pixels; in a wider picture the pen grows

# The part of the line that shows, as shares of it
LEFT, ACROSS = param("plot left"), param("plot across")
SPAN = param("plot span")
# The history's table is a ring: the row that holds the present, how long ago the row before it was (in rows,
# above 0 and at most 1), and the count of rows before it that are filled.
HEAD, LAG, FILLED = param("plot head"), param("plot lag"), param("plot filled")

Part = Literal["curve", "history", "both"]
Colour = Sequence[NodeLike]


class _Inks(NamedTuple):
    ground: Colour
    rule: Colour
    pen: Colour
    fill: float  # how opaque it is


_DARK = _Inks((0.055, 0.06, 0.078), (0.2, 0.21, 0.25), (0.96, 0.95, 0.92), 0.7)
_PAPER = _Inks((1, 1, 1), (0.78, 0.79, 0.82), (0.09, 0.1, 0.125), 0.3)
_PAPER_FILL = (0.3, 0.55, 0.85)
_PRIMARIES = ((0.95, 0.33, 0.3), (0.25, 0.75, 0.4), (0.3, 0.55, 1))


@dataclass(frozen=True)
class Plot(View):
    """A view of a line, and how it is drawn. Its channels have no finish: that is done to the picture."""

    part: Part = "curve"
    baseline: float = 0  # the level, from 0 to 1, that the curve is filled down or up to
    is_phase: bool = False  # whether its three channels are a phase's hue, as bright as the magnitude
    stages: frozenset[str] = frozenset()  # of the finish
    on_paper: bool = False
    span: float = dataclasses.field(default=HISTORY_SPAN, compare=False)  # the rows of the history that show
    whole_stride: int = dataclasses.field(default=0, compare=False)  # its steps a row, if it is the whole run

    @property
    def baseline_share(self) -> float:
        """How far down the picture of its curve the baseline lies."""
        return (1 + MARGIN - self.baseline) / (1 + 2 * MARGIN)

    @classmethod
    def of(cls, view: View) -> "Plot":
        """The view as a curve."""
        key = view.key
        is_phase = bool(key and key.colors) and len(view.channels) == 3
        zero = key.low / (key.low - key.high) if key and not key.colors else 0
        return cls(view.name, view.channels, view.colors, key, "curve", min(max(zero, 0), 1), is_phase)


def is_line(grid: Shape) -> bool:
    return grid[0] == 1


def picture_shape(grid: Shape) -> Shape:
    """The usual size of a grid's picture: a pixel to a cell, unless it is a line."""
    return SHAPE if is_line(grid) else grid


def history_stride(speed: float) -> int:
    """The steps from one row of the history to the next, for a preset of this speed."""
    return max(1, round(speed / _ROWS_A_SECOND))


def derived_quantity(plot: Plot, fields: Iterable[str]) -> str:
    """What a curve shows, if that is only worked out from the fields, so that no pen can draw it; or ""."""
    quantity = "A magnitude" if plot.is_phase else plot.key.quantity if plot.key else ""
    return "" if any(quantity in (name, name.rpartition(".")[2]) for name in fields) else quantity


def pen_scale(plot: Plot, field: Field) -> tuple[float, float, float]:
    """The values that a pen draws at the top and bottom of a curve, and its share of the height."""
    low, high = field.range or ((0, 1) if len(field.channels) >= 3 else views.DEFAULT_RANGE)
    if plot.key and plot.key.quantity == field.name:
        low, high = plot.key.low, plot.key.high
    margin = MARGIN * (high - low)
    return high + margin, low - margin, _CURVE_SHARE if plot.part == "both" else 1


def curve_table(plot: Plot, channel: int, cells: int) -> Node:
    return stored(f"curve {channel} of {plot.name}", table_type((1, cells)))


def history_table(plot: Plot, channel: int, cells: int) -> Node:
    return stored(f"history {channel} of {plot.name}", table_type((HISTORY_ROWS, cells)))


def pen_for(pixels: int) -> float:
    """Half the width of the curve, in a picture that is so many pixels wide."""
    return 0.8 * max(1, pixels / _WIDTH_TO_A_PEN)


def cells_to_a_point(cells: float, pixels: int) -> int:
    """How many of the `cells` that lie across these pixels make one point of the curve: a power of two."""
    return 1 << max(0, math.ceil(math.log2(0.75 * pen_for(pixels) * cells / pixels)))


@lru_cache(maxsize=32)
def points(plot: Plot, skip: int) -> tuple[Node, ...]:
    """The values for a plot's curve tables, of which every `skip`-th is drawn.

    Each stands for the cells around it, and takes any peak or trough among them, so that no spike is lost.
    """

    def shifted(values: Node, cells: int) -> Node:
        return roll(values, as_node(0), as_node(cells))

    def extreme(fold: Callable[[Node, Node], Node], values: Node) -> Node:
        for power in range(skip.bit_length() - 1):
            values = fold(values, shifted(values, 1 << power))
        return shifted(values, -skip // 2)

    def thinned(values: Node) -> Node:
        most, least = extreme(maximum, values), extreme(minimum, values)
        sides = shifted(values, skip), shifted(values, -skip)
        above, below = most - maximum(*sides), minimum(*sides) - least
        return where(maximum(above, below) > 0, where(above > below, most, least), values)

    return plot.channels if skip == 1 else tuple(map(thinned, plot.channels))


@lru_cache(maxsize=32)
def picture(plot: Plot, cells: int, shape: Shape, skip: int) -> View:
    """A plot's picture, as a view that is lowered for a canvas of this shape."""
    place = (LEFT + ACROSS * (col + 0.5) / width) * cells - 0.5
    top = {"curve": shape[0], "history": 0, "both": round(_CURVE_SHARE * shape[0])}[plot.part]

    def read(channel: int, cell: Node) -> Node:
        return gather(curve_table(plot, channel, cells), cell, as_field(as_node(0)), "clamp")

    parts = []
    if plot.part != "history":
        pitch = width / (ACROSS * cells)
        parts.append(_curve(plot, read, place, row + 0.5, pitch, top, pen_for(shape[1]), skip))
    if plot.part != "curve":
        parts.append(_history(plot, cells, place, (row + 0.5 - top) / (height - top)))
    colour = [where(row < top, each[0], each[-1]) for each in zip(*parts, strict=True)]
    view = finish.finished(View(plot.name, tuple(map(as_field, colour))), plot.stages)
    return replace(view, channels=tuple(lower(view.channels, shape, {})))


def tiled_curves(plot: Plot, tables: Sequence[Node], cells: int, tile: Shape, across: int) -> Node:
    """The pixels of many lines' curves, with `across` tiles to a row. A table has a row for each line.

    The tables hold the `points` for `cells_to_a_point` in a tile's width.
    """
    rows, cols = tile
    down, right = floor((row + 0.5) / rows), floor((col + 0.5) / cols)
    place, skip = (col + 0.5 - right * cols) * (cells / cols) - 0.5, cells_to_a_point(cells, cols)

    def read(channel: int, cell: Node) -> Node:
        return gather(tables[channel], clip(cell, 0, cells - 1), down * across + right, "clamp")

    colour = _curve(plot, read, place, row + 0.5 - down * rows, cols / cells, rows, pen_for(cols), skip)
    return View(plot.name, tuple(colour)).pixels


def _curve(
    plot: Plot,
    read: Callable[[int, Node], Node],
    place: Node,
    down: Node,
    pitch: NodeLike,
    rows: int,
    pen: float,
    skip: int,
) -> list[Node]:
    """The colour of a pixel that lies at `place`, in cells, and `down` from the top of `rows` pixels.

    `read` gives a channel's `points` at a cell, and `pitch` is a cell's width in pixels.
    """
    inks = _PAPER if plot.on_paper else _DARK
    first = floor(place / skip)
    past = place / skip - first
    near = [
        [_limited(read(channel, (first + ahead) * skip)) for ahead in range(-1, 3)]
        for channel in range(len(plot.channels))
    ]

    def below(level: NodeLike) -> Node:
        """How many pixels below a level this one is."""
        return down - rows * (1 + MARGIN - level) / (1 + 2 * MARGIN)

    def cover(levels: Sequence[Node]) -> Node:
        ends = [((past - ahead) * (skip * pitch), below(each)) for ahead, each in enumerate(levels, -1)]
        gap = reduce(minimum, map(_distance, ends, ends[1:]))
        return clip(pen + 0.5 - gap, 0, 1)

    here = [mix(levels[1], levels[2], past) for levels in near]
    colour = _mixed(inks.ground, inks.rule, clip(pen / 2 + 0.5 - abs_(below(plot.baseline)), 0, 1))
    if len(near) == 3 and not plot.is_phase:
        for levels, ink in zip(near, _PRIMARIES, strict=True):
            colour = _mixed(colour, ink, cover(levels))
        return colour
    if plot.is_phase:  # the three channels of a hue add up to one and a half times its brightness
        levels = [(red + green + blue) / 1.5 for red, green, blue in zip(*near, strict=True)]
        level = mix(levels[1], levels[2], past)
        tint: Colour = [each / maximum(level, 1e-6) for each in here]
    else:
        levels, level = near[0], here[0]
        own_level = 1 + MARGIN - down * ((1 + 2 * MARGIN) / rows)  # so the fill is a key to the colour map
        tint = _PAPER_FILL if plot.on_paper else _coloured(plot, [own_level])
    filled = abs_(clip(below(level), -0.5, 0.5) - clip(below(plot.baseline), -0.5, 0.5)) * inks.fill
    return _mixed(_mixed(colour, tint, filled), inks.pen, cover(levels))


def _history(plot: Plot, cells: int, place: Node, down: Node) -> list[Node]:
    """The colour at `place`, in cells, and a share `down` of the way from the present into the past."""
    age = maximum(down, 0) * SPAN
    back = where(age < LAG, age / LAG, 1 + age - LAG)
    places = as_field(clip(place, 0, cells - 1)), as_field(HEAD - minimum(back, FILLED))
    tables = (history_table(plot, channel, cells) for channel in range(len(plot.channels)))
    levels = [make(Op.SAMPLE, table, *places, attr="wrap") for table in tables]
    return _mixed(
        (_PAPER if plot.on_paper else _DARK).ground, _coloured(plot, levels), clip(1 + FILLED - back, 0, 1)
    )


def _coloured(plot: Plot, levels: Sequence[Node]) -> Colour:
    return finish.as_rgb(View(plot.name, tuple(levels), plot.colors))


def _limited(level: Node) -> Node:
    """Keep a level near the picture, with NaN as far below it."""
    return where(level > -8, minimum(level, 9), -8)


def _distance(start: tuple[Node, Node], end: tuple[Node, Node]) -> Node:
    """How far a pixel is from a straight stroke, given its offsets from the two ends."""
    across, down = start[0] - end[0], start[1] - end[1]
    along = clip((start[0] * across + start[1] * down) / (across * across + down * down), 0, 1)
    return hypot(start[0] - along * across, start[1] - along * down)


def _mixed(under: Colour, over: Colour, share: Node) -> list[Node]:
    return [mix(as_node(old), as_node(new), share) for old, new in zip(under, over, strict=True)]
