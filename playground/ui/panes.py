"""Panes, which are the pictures on the stage, and the pointer: it zooms, pans, or drives a tool in one."""

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

import dearpygui.dearpygui as dpg

from playground.backends.runtime import Array
from playground.core.ir.system import View
from playground.core.ir.types import Shape
from playground.core.language.legends import Legend
from playground.core.transforms import plots
from playground.display.interfaces import Region
from playground.ui.geometry import PanZoom, Point, Rect

_BUTTONS = (dpg.mvMouseButton_Left, dpg.mvMouseButton_Right, dpg.mvMouseButton_Middle)
_ZOOM_A_NOTCH = 1.25
_RESTS_AFTER = 1.5  # seconds


@dataclass(frozen=True)
class Pane:
    name: str  # how tools and features know it
    title: str
    view: View
    controls: Mapping[str, float] = field(default_factory=dict)  # the view's own sliders
    space: str = "field"  # panes of one space zoom and pan together; "spectrum" is the other usual one
    legend: Legend | None = None
    bar_colors: str | tuple[str, ...] | None = None  # if the view's own have been tinted
    # A picture of any size that is shown in place of the view, if it is the only pane.
    pixels: Array | None = field(default=None, compare=False)


@dataclass(frozen=True)
class PlacedPane:
    """A pane where it is drawn. Points are the stage's pixels; cells are (col, row), whole at centres."""

    pane: Pane
    box: Rect
    pan_zoom: PanZoom
    shape: Shape

    @property
    def is_line(self) -> bool:
        return plots.is_line(self.shape)

    @property
    def region(self) -> Region:
        """The part of the picture that shows. A line is zoomed only along its length."""
        left, top, right, bottom = self.pan_zoom.region
        return (left, 0, right, 1) if self.is_line else (left, top, right, bottom)

    @property
    def cell_size(self) -> float:
        """A cell's width in pixels."""
        return self.box.width * self.pan_zoom.zoom / self.shape[1]

    def cell_at(self, point: Point) -> Point:
        (rows, cols), box, (left, top, right, bottom) = self.shape, self.box, self.region
        return (
            (left + (point[0] - box.left) / box.width * (right - left)) * cols - 0.5,
            (top + (point[1] - box.top) / box.height * (bottom - top)) * rows - 0.5,
        )

    def point_of(self, cell: Point) -> Point:
        (rows, cols), box, (left, top, right, bottom) = self.shape, self.box, self.region
        return (
            box.left + ((cell[0] + 0.5) / cols - left) / (right - left) * box.width,
            box.top + ((cell[1] + 0.5) / rows - top) / (bottom - top) * box.height,
        )


@dataclass(frozen=True)
class Drag:
    """One frame of a drag, in cells."""

    placed: PlacedPane
    start: Point  # where the pointer was a frame ago
    end: Point
    erasing: bool  # the right button, not the left
    began: bool
    ended: bool  # the button is up again, and this is the last


@dataclass(frozen=True)
class Tool:
    """What the pointer does in a pane. Of the tools that accept a pane, the last one listed has it."""

    accepts: Callable[[Pane], bool]
    drag: Callable[[Drag], object]
    # Called with the cell under the pointer while the stage is drawn, so `dpg.draw_*` shows a cursor.
    hover: Callable[[PlacedPane, Point], object] | None = None
    wheel: Callable[[int], object] | None = None  # takes the wheel's notches, which otherwise zoom


@dataclass
class _Capture:
    button: int
    placed: PlacedPane
    tool: Tool | None  # None pans
    last: Point


class Pointer:
    def __init__(self) -> None:
        self.tools: list[Tool] = []
        self.point: Point = (0, 0)
        self.over: PlacedPane | None = None  # the pane under it, or the one where its drag began
        self._capture: _Capture | None = None
        self._down: set[int] = set()
        self._notches = 0
        self._used = 0.0
        with dpg.handler_registry():
            dpg.add_mouse_wheel_handler(callback=self._wheel)

    def _wheel(self, _: object, notches: int) -> None:
        self._notches += notches

    @property
    def resting(self) -> bool:
        return time.monotonic() - self._used > _RESTS_AFTER

    @property
    def tool(self) -> Tool | None:
        accepting = (tool for tool in reversed(self.tools) if self.over and tool.accepts(self.over.pane))
        return next(accepting, None)

    def move(self, point: Point, panes: Sequence[PlacedPane]) -> None:
        """Follow the mouse. `panes` are those that it can reach: none while something covers the stage."""
        down = set(filter(dpg.is_mouse_button_down, _BUTTONS))
        pressed, self._down = down - self._down, down
        notches, self._notches = self._notches, 0
        if point != self.point or down:
            self.point, self._used = point, time.monotonic()
        if self._capture:
            self._drag(self._capture, began=False)
            return
        self.over = next((placed for placed in panes if placed.box.holds(point)), None)
        if notches and (tool := self.tool) and tool.wheel:
            tool.wheel(notches)
        elif self.over and notches:
            box = self.over.box
            about = (point[0] - box.left) / box.width, (point[1] - box.top) / box.height
            self.over.pan_zoom.magnify(_ZOOM_A_NOTCH**notches, about)
        if self.over and pressed:
            button = min(pressed)
            pans = button == dpg.mvMouseButton_Middle or dpg.is_key_down(dpg.mvKey_ModShift)
            self._capture = _Capture(button, self.over, None if pans else self.tool, point)
            self._drag(self._capture, began=True)

    def release(self) -> None:
        """End a drag, as its pane is gone."""
        self._capture = self.over = None

    def _drag(self, capture: _Capture, *, began: bool) -> None:
        placed, last, capture.last = capture.placed, capture.last, self.point
        if ended := capture.button not in self._down:
            self._capture = None
        if capture.tool is None:
            placed.pan_zoom.pan(
                (self.point[0] - last[0]) / placed.box.width, (self.point[1] - last[1]) / placed.box.height
            )
        elif capture.tool.accepts(placed.pane):
            start, end = placed.cell_at(last), placed.cell_at(self.point)
            erasing = capture.button == dpg.mvMouseButton_Right
            capture.tool.drag(Drag(placed, start, end, erasing, began, ended))
