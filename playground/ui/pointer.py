"""The mouse on the stage: the wheel zooms, the middle button or Shift pans, and the rest goes to a tool."""

import time
from collections.abc import Sequence
from dataclasses import dataclass

import dearpygui.dearpygui as dpg

from playground.ui.geometry import Point
from playground.ui.panes import Drag, PlacedPane, Tool

_BUTTONS = (dpg.mvMouseButton_Left, dpg.mvMouseButton_Right, dpg.mvMouseButton_Middle)
_ZOOM_A_NOTCH = 1.25
_RESTS_AFTER = 1.5  # seconds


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
        """`panes` are those that the pointer can reach: none while something covers the stage."""
        down = set(filter(dpg.is_mouse_button_down, _BUTTONS))
        pressed, self._down = down - self._down, down
        notches, self._notches = self._notches, 0
        if point != self.point or down:
            self.point, self._used = point, time.monotonic()
        if self._capture:
            self._drag(self._capture, began=False)
            return
        self.over = next((placed for placed in panes if placed.box.holds(point)), None)
        if self.over and notches:
            box = self.over.box
            about = (point[0] - box.left) / box.width, (point[1] - box.top) / box.height
            self.over.pan_zoom.magnify(_ZOOM_A_NOTCH**notches, about)
        if self.over and pressed:
            button = min(pressed)
            pans = button == dpg.mvMouseButton_Middle or dpg.is_key_down(dpg.mvKey_ModShift)
            self._capture = _Capture(button, self.over, None if pans else self.tool, point)
            self._drag(self._capture, began=True)

    def release(self) -> None:
        """Ends a drag, as its pane is gone."""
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
