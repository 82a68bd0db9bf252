"""Ticks, labels and colour bars as plain data, which the window, charts and pictures all draw.

Positions are in pixels, from the top left.
"""

import math
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

from PIL import Image, ImageDraw

from playground.core.ir import palettes
from playground.core.ir.types import Shape
from playground.core.language.legends import Axes, ColourBar, Legend, Scale

Point = tuple[float, float]
Rectangle = tuple[float, float, float, float]
Tick = tuple[float, str]  # a share of an axis's length, and the text there

INK, SHADE = (204, 207, 216), (9, 10, 13, 185)  # of a legend's text, and behind it
LEFT, RIGHT, UP, DOWN = (-1, 0), (1, 0), (0, -1), (0, 1)
_SWATCHES = 24
_MOST_TICKS = 40
# In heights of the type:
_BETWEEN_TICKS, _GAP, _LINE, _INSET = 4, 0.35, 1.25, 0.6
_FOR_AXES, _FOR_A_BAR = 8, 15  # the least side of a picture that has room for them
_LETTER = 0.5  # wide, about


class Label(NamedTuple):
    text: str
    at: Point
    anchor: Point  # the point of the text that lies at `at`, in shares of its width and height
    style: str = "text"  # in a figure, one of its `STYLES`
    turned: bool = False  # to read upwards; the window draws none such


class FilledBox(NamedTuple):
    """A filled rectangle, between two corners."""

    start: Point
    end: Point
    color: tuple[int, ...] = INK


Mark = Label | FilledBox


def number_text(value: float, digits: int = 6) -> str:
    return f"{value + 0:.{digits}g}".replace("-", "−")


def ticks(scale: Scale, first: float, last: float, room: float) -> list[float]:
    """Round values between two shares of a scale, about `room` of them at most."""
    low, high = sorted((scale.value(first), scale.value(last)))
    room = min(max(room, 1), _MOST_TICKS)
    if not high - low > 1e-300:
        return []
    if scale.log and high > 10 * low:
        powers = range(math.floor(math.log10(low)), math.floor(math.log10(high)) + 1)
        digits = (1, 2, 5) if 3 * math.log10(high / low) <= room else (1,)
        found = [digit * 10.0**power for power in powers for digit in digits]
        return [value for value in found if low <= value <= high][:: math.ceil(math.log10(high / low) / room)]
    least = (high - low) / room
    decade = 10.0 ** math.floor(math.log10(least))
    steps = (digit * decade for digit in (1, 2, 2.5, 5, 10, 20))
    step = next(each for each in steps if each >= least and each != 2.5)  # the axis may count whole things
    return [index * step for index in range(math.ceil(low / step), math.floor(high / step) + 1)]


def labelled_ticks(scale: Scale, first: float, last: float, room: float, digits: int = 6) -> list[Tick]:
    """The `ticks`, each as a share of the way from `first` to `last`, and as text."""
    values = ticks(scale, first, last, room)
    return [((scale.share(value) - first) / (last - first), number_text(value, digits)) for value in values]


def centre_offset(cells: int) -> float:
    """How far past the middle of a picture the middle of its scale lies, as a share: on the centre cell."""
    return (cells // 2 + 0.5) / cells - 0.5


def ruler(
    labels: Iterable[Tick],
    start: Point,
    end: Point,
    side: Point,
    gap: float,
    dash: tuple[float, float] | None = None,
    color: tuple[int, ...] = INK,
) -> Iterator[Mark]:
    """Labels along a line, `gap` away on one `side` of it. `dash` is the length and width of each tick."""
    across, down = side
    for share, text in labels:
        x, y = (first + share * (last - first) for first, last in zip(start, end, strict=True))
        if dash:
            length, width = dash
            xs = sorted((x - down * width / 2, x + down * width / 2 + across * length))
            ys = sorted((y - across * width / 2, y + across * width / 2 + down * length))
            yield FilledBox((xs[0], ys[0]), (xs[1], ys[1]), color)
        yield Label(text, (x + across * gap, y + down * gap), ((1 - across) / 2, (1 - down) / 2))


def colour_strip(colors: palettes.Colors, start: Point, end: Point, count: int) -> Iterator[FilledBox]:
    """A colour map as `count` boxes between two corners, with its first colour at the bottom."""
    (left, top), (right, bottom) = start, end
    edges = [round(top + index * (bottom - top) / count) for index in range(count + 1)]
    for index, color in enumerate(palettes.palette(colors, count)[::-1].tolist()):
        corners = (round(left), edges[index]), (round(right), max(edges[index + 1], edges[index] + 1))
        yield FilledBox(*corners, tuple(round(255 * part) for part in color))


@lru_cache(maxsize=32)
def legend_marks(
    legend: Legend,
    lines: tuple[str, ...],
    colors: palettes.Colors,
    box: Rectangle,
    region: Rectangle,
    shape: Shape,
    size: float,
    title_height: float,
    baseline: float = 1,
) -> tuple[Mark, ...]:
    """Lay a view's notes, axes and colour bar out over its picture, in type that is `size` high.

    `box` is where the picture lies: left, top, width and height. `region` is the part of it that shows: left,
    top, right and bottom, as shares. `shape` is its grid's. Labels keep clear of a curve's `baseline`,
    which lies that share of the way down.
    """
    left, top, width, height = box
    top += title_height
    found: list[Mark] = [
        Label(line, (left + _INSET * size, top + index * _LINE * size), (0, 0))
        for index, line in enumerate(lines)
    ]
    below_notes = top + len(lines) * _LINE * size
    if legend.axes and min(width, height) >= _FOR_AXES * size:
        found += _axes(legend.axes, box, region, shape, size, below_notes, baseline)
    if legend.bar and min(width, height) >= _FOR_A_BAR * size:
        letters = max(map(len, lines), default=0) + len(legend.bar.unit) + 3
        corner = left + width - _INSET * size, top if letters * _LETTER * size < width else below_notes
        found += _bar(legend.bar, colors, corner, max(3 * size, min(height / 5, 10 * size)), size)
    return tuple(found)


def _axes(
    axes: Axes, box: Rectangle, region: Rectangle, shape: Shape, size: float, below: float, baseline: float
) -> Iterator[Mark]:
    left, top, width, height = box
    right, bottom = left + width, top + height
    if (1 - baseline) * height < (_GAP + _LINE) * size:
        bottom = top + baseline * height
    dot = round(size / 5), round(size / 5)  # a dash would read as a minus sign

    def labels(scale: Scale, axis: int, least: float, most: float) -> list[Tick]:
        offset, length = centre_offset(shape[1 - axis]), box[2 + axis]
        first, last = region[axis] - offset, region[2 + axis] - offset
        found = labelled_ticks(scale, first, last, length / size / _BETWEEN_TICKS)
        return [tick for tick in found if least < box[axis] + tick[0] * length < most]

    if axes.x:
        xs = labels(axes.x, 0, left + size, right - size)
        yield from ruler(xs, (left, bottom), (right, bottom), UP, _GAP * size, dot)
    if axes.y:
        ys = labels(axes.y, 1, below + size / 2, bottom - 2 * size)
        yield from ruler(ys, (left, top), (left, top + height), RIGHT, _INSET * size, dot)
    if axes.unit:
        yield Label(axes.unit, (right - _INSET * size, bottom - (_GAP + _LINE) * size), (1, 1))


def _bar(
    bar: ColourBar, colors: palettes.Colors, corner: Point, height: float, size: float
) -> Iterator[Mark]:
    """A colour bar under its unit, whose top right is at `corner`."""
    right, top = corner[0], corner[1] + 1.4 * _LINE * size
    left, bottom = right - size / 2, top + height
    yield Label(bar.unit, corner, (1, 0))
    yield FilledBox((round(left) - 1, round(top) - 1), (round(right) + 1, round(bottom) + 1), (*INK, 110))
    yield from colour_strip(colors, (left, top), (right, bottom), _SWATCHES)
    labels = [(share, number_text(value)) for share, value in bar.marks]
    yield from ruler(labels, (left, bottom), (left, top), LEFT, _GAP * size)


def draw(
    image: Image.Image, marks: Iterable[Mark], lettering: Callable[[Label], Image.Image], first_row: int = 0
) -> None:
    """Draw marks on an RGB picture, or on the band of one that starts at `first_row`.

    `lettering` gives a label's text as a picture, which may have alpha.
    """
    pen = ImageDraw.Draw(image, "RGBA")
    for mark in marks:
        if isinstance(mark, FilledBox):
            left, top, right, bottom = (math.floor(each + 0.5) for each in (*mark.start, *mark.end))
            rows = top - first_row, max(top, bottom - 1) - first_row
            pen.rectangle((left, rows[0], max(left, right - 1), rows[1]), mark.color)
        else:
            text, (x, y), (across, down) = lettering(mark).convert("RGBA"), mark.at, mark.anchor
            text = text.transpose(Image.Transpose.ROTATE_90) if mark.turned else text
            corner = round(x - across * text.width), round(y - down * text.height) - first_row
            image.paste(text, corner, text)
