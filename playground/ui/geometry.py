"""Rectangles, how panes share the stage, and the part of a picture that a zoomed pane shows."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from playground.display.interfaces import Region

Point = tuple[float, float]
MAX_ZOOM = 256
_LINE_WIDTH, _CURVE_HEIGHT = 0.7, 0.36  # shares of the room


class Rect(NamedTuple):
    left: float
    top: float
    width: float
    height: float

    @property
    def start(self) -> Point:
        return self.left, self.top

    @property
    def end(self) -> Point:
        return self.left + self.width, self.top + self.height

    def holds(self, point: Point) -> bool:
        return self.left <= point[0] < self.end[0] and self.top <= point[1] < self.end[1]

    def overlaps(self, other: "Rect") -> bool:
        return all(self[axis] < other.end[axis] and other[axis] < self.end[axis] for axis in (0, 1))

    def inset(self, margin: float) -> "Rect":
        width, height = (max(1, side - 2 * margin) for side in self[2:])
        return Rect(self.left + margin, self.top + margin, width, height)

    def centred(self, width: float, height: float) -> "Rect":
        return Rect(
            self.left + (self.width - width) / 2, self.top + (self.height - height) / 2, width, height
        )

    def rounded(self) -> "Rect":
        left, top, right, bottom = map(round, (*self.start, *self.end))
        return Rect(left, top, max(1, right - left), max(1, bottom - top))


def lifted(box: Rect, others: Iterable[Rect], gap: float) -> Rect:
    """The rectangle, raised until it covers none of the others, unless that takes it off the top."""
    clear = box
    for other in sorted(others, key=lambda each: -each.end[1]):
        if clear.overlaps(other):
            clear = clear._replace(top=other.top - gap - box.height)
    return clear if clear.top >= 0 else box


def grid(room: Rect, count: int, aspect: float, gap: float) -> list[Rect]:
    """Equal panes, `aspect` times as wide as high, in the rows and columns that make them largest."""

    def width_with(columns: int) -> float:
        rows = math.ceil(count / columns)
        across, down = (room.width - gap * (columns - 1)) / columns, (room.height - gap * (rows - 1)) / rows
        return max(1, min(across, down * aspect))

    largest = max(map(width_with, range(1, count + 1)))
    # A row reads best, so it may cost a tenth of the size.
    columns = max(each for each in range(1, count + 1) if width_with(each) > 0.9 * largest)
    width, rows = width_with(columns), math.ceil(count / columns)
    height = width / aspect
    block = room.centred(columns * (width + gap) - gap, rows * (height + gap) - gap)
    places = (divmod(index, columns) for index in range(count))
    return [
        Rect(block.left + col * (width + gap), block.top + row * (height + gap), width, height).rounded()
        for row, col in places
    ]


def grid_filling(room: Rect) -> tuple[int, int]:
    """The rows and columns of the largest grid that fits, of sides whose Fourier transforms are quick."""

    def side(pixels: float) -> int:
        # A side divides this power just when it has no prime factor over 13.
        return next(each for each in range(max(8, int(pixels) // 2 * 2), 0, -2) if 30030**14 % each == 0)

    return side(room.height), side(room.width)


def featured(room: Rect, count: int, aspect: float, gap: float) -> list[Rect]:
    """The first pane large, with the others along its right side or under it."""
    if count < 2:
        return grid(room, count, aspect, gap)
    beside = _beside(room, count - 1, aspect, gap)
    under = [_flipped(box) for box in _beside(_flipped(room), count - 1, 1 / aspect, gap)]
    return [box.rounded() for box in max(beside, under, key=lambda boxes: boxes[0].width)]


def stacked(room: Rect, count: int, aspect: float, gap: float) -> list[Rect]:
    """Panes of the room's whole width, one over another. A line's plots have no aspect to keep."""
    height = max(1, (room.height - gap * (count - 1)) / count)
    return [
        Rect(room.left, room.top + index * (height + gap), room.width, height).rounded()
        for index in range(count)
    ]


def over_history(room: Rect, count: int, aspect: float, gap: float) -> list[Rect]:
    """A line's curve over its history, with any other panes along their right side."""
    width, height = room.width * (_LINE_WIDTH if count > 2 else 1), room.height * _CURVE_HEIGHT
    curve = Rect(room.left, room.top, width, height)
    history = Rect(room.left, room.top + height + gap, width, max(1, room.height - height - gap))
    side = Rect(room.left + width + gap / 2, room.top, max(1, room.width - width - gap / 2), room.height)
    return [
        curve.rounded(),
        history.rounded(),
        *(stacked(side, count - 2, aspect, gap) if count > 2 else ()),
    ][:count]


def _beside(room: Rect, others: int, aspect: float, gap: float) -> list[Rect]:
    places = max(others, 2)
    gaps = gap * (places - 1)
    fitting = ((room.width - gap) / aspect + gaps / places) / (1 + 1 / places)
    large = max(min(room.height, fitting), 1)
    small = max((large - gaps) / places, 1)
    block = room.centred((large + small) * aspect + gap, large)
    left = block.left + large * aspect + gap
    column = (Rect(left, block.top + index * (small + gap), small * aspect, small) for index in range(others))
    return [Rect(block.left, block.top, large * aspect, large), *column]


def _flipped(box: Rect) -> Rect:
    return Rect(box.top, box.left, box.height, box.width)


@dataclass
class PanZoom:
    """The part of a picture that a pane shows, in shares of the picture. It never passes the edge."""

    zoom: float = 1
    left: float = 0
    top: float = 0
    by_hand: bool = field(default=False, compare=False)  # the user has zoomed or panned it

    @property
    def region(self) -> Region:
        return self.left, self.top, min(1, self.left + 1 / self.zoom), min(1, self.top + 1 / self.zoom)

    def magnify(self, factor: float, about: Point = (0.5, 0.5)) -> None:
        """Zoom, so that what lies at `about`, a share of the pane, stays there."""
        before, self.zoom = self.zoom, min(max(self.zoom * factor, 1), MAX_ZOOM)
        self.pan(about[0] * (1 - self.zoom / before), about[1] * (1 - self.zoom / before))

    def pan(self, across: float, down: float) -> None:
        """Drag the picture by shares of the pane."""
        self.by_hand = True
        self._move_to(self.left - across / self.zoom, self.top - down / self.zoom)

    def look_at(self, centre: Point, zoom: float) -> None:
        """Centre on a point. This is the program's own move, so it does not count as `by_hand`."""
        self.zoom = zoom
        self._move_to(centre[0] - 0.5 / zoom, centre[1] - 0.5 / zoom)

    def _move_to(self, left: float, top: float) -> None:
        limit = 1 - 1 / self.zoom
        self.left, self.top = min(max(left, 0), limit), min(max(top, 0), limit)
