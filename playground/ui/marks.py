"""Lays a legend out over its picture, as words and patches that any canvas can draw."""

import math
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from playground.core.ir import palettes
from playground.core.ir.types import Shape
from playground.core.language.legends import Axes, ColourBar, Legend, Scale
from playground.display.interfaces import Region
from playground.ui.geometry import Point, Rect

INK, SHADE = (204, 207, 216), (9, 10, 13, 185)  # of the words, and behind them
_SWATCHES = 24
_MOST_TICKS = 40
# In heights of the type:
_BETWEEN_TICKS, _TICK, _LINE, _INSET = 4, 0.35, 1.25, 0.6
_FOR_AXES, _FOR_A_BAR = 8, 15  # the least side of a picture that has room for them
_LETTER = 0.5  # wide, about


class Words(NamedTuple):
    text: str
    at: Point
    anchor: Point  # their own point, in shares, that lies at `at`


class Patch(NamedTuple):
    box: Rect
    color: tuple[int, ...] = INK


Mark = Words | Patch


def figure(value: float) -> str:
    return f"{value + 0:.6g}".replace("-", "−")


def ticks(scale: Scale, first: float, last: float, room: float) -> list[float]:
    """Round values between two shares of a scale, about `room` of them at most."""
    low, high = sorted((scale.value(first), scale.value(last)))
    room = min(max(room, 1), _MOST_TICKS)
    if not high - low > 1e-30:
        return []
    if scale.log and high > 10 * low:
        powers = range(math.floor(math.log10(low)), math.floor(math.log10(high)) + 1)
        digits = (1, 2, 5) if 3 * math.log10(high / low) <= room else (1,)
        found = [digit * 10.0**power for power in powers for digit in digits]
        return [value for value in found if low <= value <= high][:: math.ceil(math.log10(high / low) / room)]
    least = (high - low) / room
    decade = 10.0 ** math.floor(math.log10(least))
    step = next(digit * decade for digit in (1, 2, 2.5, 5, 10, 20) if digit * decade >= least)
    return [index * step for index in range(math.ceil(low / step), math.floor(high / step) + 1)]


@lru_cache(maxsize=32)
def marks(
    legend: Legend,
    lines: tuple[str, ...],
    colors: palettes.Colors,
    box: Rect,
    region: Region,
    shape: Shape,
    size: float,
    top: float,
) -> tuple[Mark, ...]:
    """`box` shows `region` of the picture, `size` is the type's, and the title takes up `top` pixels."""
    below = box.top + top
    found: list[Mark] = [
        Words(line, (box.left + _INSET * size, below + index * _LINE * size), (0, 0))
        for index, line in enumerate(lines)
    ]
    below += len(lines) * _LINE * size
    if legend.axes and min(box[2:]) >= _FOR_AXES * size:
        found += _axes(legend.axes, box, region, shape, size, below)
    if legend.bar and min(box[2:]) >= _FOR_A_BAR * size:
        letters = max(map(len, lines), default=0) + len(legend.bar.unit) + 3
        beside_the_notes = letters * _LETTER * size < box.width
        found += _bar(legend.bar, colors, box, size, box.top + top if beside_the_notes else below)
    return tuple(found)


def _places(scale: Scale, first: float, last: float, cells: int, room: float) -> list[tuple[str, float]]:
    """Each tick's words, and its share of the pane."""
    offset = (cells // 2 + 0.5) / cells - 0.5
    first, last = first - offset, last - offset
    values = ticks(scale, first, last, room)
    return [(figure(value), (scale.share(value) - first) / (last - first)) for value in values]


def _axes(axes: Axes, box: Rect, region: Region, shape: Shape, size: float, below: float) -> Iterator[Mark]:
    (right, bottom), tick = box.end, _TICK * size
    dot = round(size / 5)  # a dash would read as a minus sign
    if axes.x:
        for words, share in _places(axes.x, *region[::2], shape[1], box.width / size / _BETWEEN_TICKS):
            across = box.left + share * box.width
            if box.left + size < across < right - size:
                yield Patch(Rect(across - dot / 2, bottom - dot, dot, dot))
                yield Words(words, (across, bottom - tick), (0.5, 1))
    if axes.y:
        for words, share in _places(axes.y, *region[1::2], shape[0], box.height / size / _BETWEEN_TICKS):
            down = box.top + share * box.height
            if below + size / 2 < down < bottom - 2 * size:
                yield Patch(Rect(box.left, down - dot / 2, dot, dot))
                yield Words(words, (box.left + _INSET * size, down), (0, 0.5))
    if axes.unit:
        yield Words(axes.unit, (right - _INSET * size, bottom - tick - _LINE * size), (1, 1))


def _bar(bar: ColourBar, colors: palettes.Colors, box: Rect, size: float, below: float) -> Iterator[Mark]:
    right, width = box.end[0] - _INSET * size, 0.5 * size
    yield Words(bar.unit, (right, below), (1, 0))
    top = below + 1.4 * _LINE * size
    strip = Rect(right - width, top, width, max(3 * size, min(box.height / 5, 10 * size)))
    yield Patch(strip.rounded().inset(-1), (*INK, 110))
    for index, color in enumerate(palettes.palette(colors, _SWATCHES)[::-1]):
        swatch = Rect(strip.left, top + index * strip.height / _SWATCHES, width, strip.height / _SWATCHES)
        yield Patch(swatch.rounded(), tuple(round(255 * part) for part in color.tolist()))
    for share, value in bar.marks:
        yield Words(figure(value), (strip.left - _TICK * size, strip.end[1] - share * strip.height), (1, 0.5))
