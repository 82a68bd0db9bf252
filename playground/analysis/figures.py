"""Lays out a figure: pictures on a page, each with its title, notes, axes and colour bar around it.

Lengths are first worked out in ems, which are heights of the type. So a figure has the same proportions
at any size, until its type would be too small to read.
"""

import math
import textwrap
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from playground.analysis import factors, marks
from playground.analysis.grid_axes import cell_scale
from playground.analysis.marks import FilledBox, Label, Mark, Tick
from playground.core.ir.palettes import LEVELS, Colors
from playground.core.ir.params import MAX_SIDE
from playground.core.ir.types import Shape
from playground.core.language.legends import ColourBar, Legend, Scale
from playground.media import typesetting

PAPER, INK, FAINT_INK = (255, 255, 255), (24, 26, 32), (84, 88, 100)
STYLES = {"text": ("text", 1, INK), "note": ("text", 0.95, FAINT_INK), "title": ("strong", 1.15, INK)}
STYLES["heading"] = "strong", 1.5, INK
_LEAST_TYPE = 9  # pixels
_GOOD_TYPE, _GOOD_PICTURE = 16, 512  # the least of each, where the figure's size is not given
_MOST_ASPECT = 16  # a thinner grid is stretched
# In ems:
_SIDE_ALONE, _SIDE_AMONG_OTHERS, _LEAST_SIDE = 26, 21, 7  # of a square with a picture's area
_MARGIN, _GUTTER = 0.9, 1.5  # round the page, and between two panels
_LINE, _TITLE_LINE, _GAP = 1.3, 1.55, 0.35
_DASH, _STROKE, _BAR_WIDTH, _BAR_GAP = 0.3, 1 / 16, 0.8, 0.7
_BETWEEN_TICKS, _HEADING_LINE = 3, 2.1


class Panel(NamedTuple):
    """What is written round one picture. Its legend has axes."""

    title: str
    legend: Legend
    colors: Colors  # of its colour bar


class PanelBox(NamedTuple):
    """A picture's place on the page, in whole pixels."""

    left: int
    top: int
    width: int
    height: int


class _Margins(NamedTuple):
    """The room that a panel needs on each side of its picture, in ems."""

    left: float
    top: float
    right: float
    bottom: float


class _Frame(NamedTuple):
    """A panel's ticks and margins, for a picture of this width and height in ems."""

    panel: Panel
    width: float
    xs: tuple[Tick, ...]
    ys: tuple[Tick, ...]  # from the top
    levels: tuple[Tick, ...]  # of the colour bar, from the bottom
    note_lines: int

    @property
    def margins(self) -> _Margins:
        legend = self.panel.legend
        assert legend.axes
        overhang = _widest(self.xs) / 2
        left = _beside(self.ys, legend.axes.y_name)
        right = _BAR_GAP + _BAR_WIDTH + _beside(self.levels, legend.bar.unit) if legend.bar else 0
        bottom = _DASH + _GAP + _LINE * (1 + bool(legend.axes.unit)) if self.xs else 0
        top = _TITLE_LINE + self.note_lines * _LINE + _GAP
        return _Margins(max(left, overhang), top, max(right, overhang), bottom)


class _Arrangement(NamedTuple):
    """Panels in rows on a page, in ems."""

    frames: tuple[_Frame, ...]
    corners: tuple[tuple[float, float], ...]  # the top left of each picture
    note_lines: tuple[int, ...]  # over each picture: as many as any in its row needs
    picture: tuple[float, float]  # width and height
    page: tuple[float, float]
    heading: tuple[str, ...]  # over all the panels: a title, and then plain lines

    def em_to_fit(self, shape: Shape) -> float:
        return min(shape[1] / self.page[0], shape[0] / self.page[1])


class Figure(NamedTuple):
    """A page's layout. It does not depend on the numbers in its notes, so a video holds still."""

    shape: Shape
    em: float  # in pixels
    boxes: tuple[PanelBox, ...]
    arrangement: _Arrangement

    def marks(self, notes: Sequence[Sequence[str]]) -> list[Mark]:
        """All that is drawn round the pictures, given the lines of each one's notes."""
        parts = zip(self.arrangement.frames, self.boxes, self.arrangement.note_lines, notes, strict=True)
        found = [
            mark
            for frame, box, count, lines in parts
            for mark in (*_heading(frame, box, self.em, count, lines), *_scales(frame, box, self.em))
        ]
        top = self.boxes[0].top - (self.arrangement.corners[0][1] - _MARGIN) * self.em
        for index, line in enumerate(self.arrangement.heading):
            at = self.boxes[0].left, top + _heading_height(index) * self.em
            found.append(Label(line, at, (0, 0), "text" if index else "heading"))
        return found


def natural_shape(panels: tuple[Panel, ...], grid: Shape, heading: tuple[str, ...] = ()) -> Shape:
    """The size of a figure in which each cell is one pixel, or for a small grid a whole number of them."""
    across = len(panels) if len(panels) <= 3 else math.ceil(math.sqrt(len(panels)))
    found = _arranged(panels, grid, 1 if grid[1] > 2 * grid[0] else across, _usual_side(panels), heading)
    pitch = math.ceil(max(_GOOD_PICTURE, _GOOD_TYPE * max(found.picture)) / max(grid))
    em = pitch * max(grid) / max(found.picture)
    em = min(em, found.em_to_fit((MAX_SIDE - 2, MAX_SIDE - 2)))
    width, height = (2 * math.ceil(em * length / 2) for length in found.page)  # video needs even sides
    return height, width


@lru_cache(maxsize=8)
def lay_out(panels: tuple[Panel, ...], grid: Shape, shape: Shape, heading: tuple[str, ...] = ()) -> Figure:
    """Fit the panels on a page of this shape, in the rows that make their pictures largest."""
    for side in range(_usual_side(panels), _LEAST_SIDE - 1, -1):
        options = (_arranged(panels, grid, across + 1, side, heading) for across in range(len(panels)))
        best = max(options, key=lambda each: each.em_to_fit(shape))
        if (em := best.em_to_fit(shape)) >= _LEAST_TYPE:
            break
    pitch = em * max(best.picture) / max(grid)
    if pitch % 1 < 0.01 * pitch:  # a whole number of pixels to each cell is sharpest
        em *= math.floor(pitch) / pitch
    width, height = (max(1, round(em * length)) for length in best.picture)
    left, top = (shape[1] - em * best.page[0]) / 2, (shape[0] - em * best.page[1]) / 2
    boxes = (PanelBox(int(left + em * x), int(top + em * y), width, height) for x, y in best.corners)
    return Figure(shape, em, tuple(boxes), best)


def _usual_side(panels: Sequence[Panel]) -> int:
    return _SIDE_ALONE if len(panels) == 1 else _SIDE_AMONG_OTHERS


def _arranged(
    panels: Sequence[Panel], grid: Shape, across: int, side: float, heading: tuple[str, ...]
) -> _Arrangement:
    stretch = math.sqrt(min(max(grid[1] / grid[0], 1 / _MOST_ASPECT), _MOST_ASPECT))
    width, height = side * stretch, side / stretch
    frames = [_framed(panel, grid, width, height) for panel in panels]
    rows = [frames[start : start + across] for start in range(0, len(frames), across)]
    lefts, x = [], _MARGIN
    for column in (frames[start::across] for start in range(across)):
        lefts.append(x := x + max(each.margins.left for each in column))
        x += width + max(each.margins.right for each in column) + _GUTTER
    for index, line in enumerate(heading):
        x = max(x, lefts[0] + text_width(line, "text" if index else "heading") + _GUTTER)
    corners, lines, y = [], [], _MARGIN + (_heading_height(len(heading)) + _LINE if heading else 0)
    for row in rows:
        y += max(each.margins.top for each in row)
        corners += [(left, y) for left in lefts[: len(row)]]
        lines += [max(each.note_lines for each in row)] * len(row)
        y += height + max(each.margins.bottom for each in row) + _GUTTER
    page = x - _GUTTER + _MARGIN, y - _GUTTER + _MARGIN
    return _Arrangement(tuple(frames), tuple(corners), tuple(lines), (width, height), page, heading)


def _heading_height(lines: int) -> float:
    return _HEADING_LINE + (lines - 1) * _LINE if lines else 0


def _framed(panel: Panel, grid: Shape, width: float, height: float) -> _Frame:
    legend = factors.factored(
        panel.legend, lambda name, upright: text_width(name) <= (width, height)[upright]
    )
    panel = panel._replace(legend=legend)
    assert legend.axes
    xs = _ticks(legend.axes.x, grid[1], width, along_text=True)
    ys = _ticks(legend.axes.y, grid[0], height, along_text=legend.axes.y == legend.axes.x)  # then alike
    lines = sum(len(_wrapped(line, width)) for line in legend.longest_lines)
    return _Frame(panel, width, xs, ys, bar_ticks(legend.bar, height) if legend.bar else (), lines)


def _ticks(scale: Scale | None, cells: int, length: float, *, along_text: bool) -> tuple[Tick, ...]:
    """Choose the ticks of an axis that is `length` ems long: as many as stand clear of each other."""
    if scale is None:
        return ()
    # A scale's far end lies half a cell outside the picture. It gets its tick, unless it is no cell's number.
    offset = marks.centre_offset(cells)
    slack = min(offset, 0.1 / length) * (scale != cell_scale(cells)) + 1e-9
    first, last, room = -offset, 1 - offset + slack, length / _BETWEEN_TICKS
    while True:
        found = marks.labelled_ticks(scale, first, last, min(room, 10))
        needed = _widest(found) + 1 if along_text else _LINE
        gaps = [abs(one[0] - other[0]) * length for one, other in pairwise(found)]
        if room <= 1 or min(gaps, default=needed) >= needed:
            return tuple((min(1, share * (1 + slack)), text) for share, text in found)
        room *= 0.8


def bar_ticks(bar: ColourBar, height: float) -> tuple[Tick, ...]:
    """The labels of a colour bar that is `height` ems high, from the bottom."""
    if bar.scale:
        found = marks.labelled_ticks(bar.scale, -1e-9, 1 + 1e-9, min(8, height / _BETWEEN_TICKS))
        if len(found) >= 3:
            return tuple(found)
    shown = bar.marks if height > 1.5 * _LINE * len(bar.marks) else (bar.marks[0], bar.marks[-1])
    return tuple((share, marks.number_text(value, 4)) for share, value in shown)


def text_width(text: str, style: str = "text") -> float:
    """The width of a label, in ems."""
    face, size, _ = STYLES[style]
    return size * typesetting.width(text, face)


def _widest(ticks: Sequence[Tick]) -> float:
    return max((text_width(text) for _, text in ticks), default=0)


def _beside(ticks: Sequence[Tick], name: str) -> float:
    """The width of an upright scale's dashes, labels and name."""
    return _DASH + _GAP + _widest(ticks) + (_GAP + _LINE) * bool(name) if ticks else 0


def _shortened(text: str, room: float, style: str = "text") -> str:
    while len(text) > 1 and text_width(text, style) > room:
        text = f"{text[:-2].rstrip()}…"
    return text


def _wrapped(line: str, room: float) -> list[str]:
    for letters in range(len(line), 0, -1):
        lines = textwrap.wrap(line, letters)
        if all(text_width(each, "note") <= room for each in lines):
            return lines
    return [line]


def _heading(frame: _Frame, box: PanelBox, em: float, count: int, notes: Sequence[str]) -> Iterator[Mark]:
    top = box.top - (_TITLE_LINE + count * _LINE + _GAP) * em
    title = _shortened(frame.panel.title, frame.width + frame.margins.right, "title")
    yield Label(title, (box.left, top), (0, 0), "title")
    lines = [part for line in notes for part in _wrapped(line, frame.width)]
    if len(lines) > count:
        lines[count - 1 :] = [_shortened(" ".join(lines[count - 1 :]), frame.width, "note")]
    for index, line in enumerate(lines):
        yield Label(line, (box.left, top + (_TITLE_LINE + index * _LINE) * em), (0, 0), "note")


@lru_cache(maxsize=16)
def _scales(frame: _Frame, box: PanelBox, em: float) -> tuple[Mark, ...]:
    """A picture's outline, axes and colour bar."""
    legend, stroke = frame.panel.legend, max(1, round(_STROKE * em))
    assert legend.axes
    left, top, right, bottom = box.left, box.top, box.left + box.width, box.top + box.height
    dash, gap, room = (stroke + round(_DASH * em), stroke), (_DASH + _GAP) * em, box.height / em + 2 * _GAP

    def on_outline(ticks: Sequence[Tick], length: int) -> Iterator[Tick]:
        """The ticks, with any at an end moved out to carry on the outline."""
        half = stroke / 2 / length
        return ((-half if at < half else 1 + half if at > 1 - half else at, text) for at, text in ticks)

    def upright(ticks: Sequence[Tick], name: str, x: float, side: marks.Point) -> Iterator[Mark]:
        yield from marks.ruler(on_outline(ticks, box.height), (x, top), (x, bottom), side, gap, dash, INK)
        if ticks and name:
            at = x + side[0] * (_beside(ticks, name) - _LINE / 2) * em, (top + bottom) / 2
            yield Label(_shortened(name, room), at, (0.5, 0.5), turned=len(name) > 1)

    found: list[Mark] = [*_outline(box, stroke), *upright(frame.ys, legend.axes.y_name, left, marks.LEFT)]
    found += marks.ruler(
        on_outline(frame.xs, box.width),
        (left, bottom),
        (right, bottom),
        marks.DOWN,
        gap - _GAP * em / 2,
        dash,
        INK,
    )
    if frame.xs and legend.axes.unit:
        name = _shortened(legend.axes.unit, frame.width + 2 * _LINE)
        found.append(Label(name, ((left + right) / 2, bottom + gap + _LINE * em), (0.5, 0)))
    if legend.bar:
        bar = box._replace(left=right + round(_BAR_GAP * em), width=max(1, round(_BAR_WIDTH * em)))
        end = bar.left + bar.width
        found += marks.colour_strip(
            frame.panel.colors, bar[:2], (end, bottom), min(max(2, bar.height), LEVELS)
        )
        found += _outline(bar, stroke)
        found += upright(
            [(1 - share, text) for share, text in frame.levels], legend.bar.unit, end, marks.RIGHT
        )
    return tuple(found)


def _outline(box: PanelBox, stroke: int) -> Iterator[FilledBox]:
    """A line just outside a box."""
    left, top, right, bottom = box.left - stroke, box.top - stroke, box.left + box.width, box.top + box.height
    for x in left, right:
        yield FilledBox((x, top), (x + stroke, bottom + stroke), INK)
    for y in top, bottom:
        yield FilledBox((left, y), (right + stroke, y + stroke), INK)


def plot_grid(cells: int) -> Shape:
    """The grid to lay a line's plots out by. With an odd count of rows, an upright scale fits exactly."""
    return cells * 2 // 5 | 1, cells
