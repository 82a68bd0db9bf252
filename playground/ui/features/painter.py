"""Painting on a field's spectrum with a brush, a ring or a wedge."""

import cmath
import math
from collections.abc import Callable, Mapping
from functools import partial
from itertools import pairwise
from typing import Literal

import dearpygui.dearpygui as dpg

from playground.analysis import inspection
from playground.analysis.analyser import Analyser, Frequency
from playground.engine import commands
from playground.formats.state import Stroke
from playground.ui import icons, theme
from playground.ui.feature import WindowContext
from playground.ui.geometry import Point
from playground.ui.panes import Drag, PlacedPane
from playground.ui.widgets import PANEL_WIDTH, attribute

ToolName = Literal["brush", "ring", "wedge"]
_TOOLS: dict[ToolName, str] = {"brush": icons.BRUSH, "ring": icons.CIRCLE_DASHED, "wedge": icons.CHART_PIE}
_EFFECTS = {"boost": inspection.BOOST, "cut": inspection.CUT, "erase": theme.TEXT}
_GAIN_LIMITS = {"boost": (1.01, 8), "cut": (0, 0.99)}
_WEDGE = 6  # radians for each unit of size
_CURSOR_POINTS = 64


class Painter:
    def __init__(self, context: WindowContext, analyser: Callable[[], Analyser]) -> None:
        self._client, self._ui, self._analyser = context.workspace.client, context.ui, analyser
        self._key = context.workspace.actions.key
        self.tool: ToolName = "brush"
        self.effect = "cut"
        self.gains = {"boost": 1.1, "cut": 0.0, "erase": 1.0}
        self.size = 2.5  # the radius, in hundredths of the pane, so that zooming in makes it finer
        self._gesture = 0
        self._last: Frequency = (0, 0)

    def paint(self, field: str, drag: Drag) -> None:
        end, radius = self._frequency(drag.placed, drag.end), self._radius(drag.placed)
        if drag.began:
            self._gesture, self._last = self._next_gesture(), self._frequency(drag.placed, drag.start)
        elif not drag.ended and self._client.is_waiting_for(commands.PaintMask):
            return
        elif self._travel(end) <= (0 if drag.ended else radius / 3):
            return  # undo and reset paint every stroke again, so a slow drag must not leave hundreds
        crossed_edge = not self._analyser().centred and math.dist(self._last, end) > 0.5
        start, self._last = end if crossed_edge else self._last, end
        gain = 1 if drag.erasing else self.gains[self.effect]
        self._apply(Stroke(field, self.tool, start, end, radius, gain, self._gesture))

    def _travel(self, to: Frequency) -> float:
        """The distance from the last stroke, in the units of the tool's radius."""
        start, end = complex(*self._last), complex(*to)
        if self.tool == "wedge":
            return abs(cmath.phase(end * start.conjugate()))
        return abs(end - start if self.tool == "brush" else abs(end) - abs(start))

    def clear(self, field: str) -> None:
        """Erase everything with one ring, so that this too can be undone."""
        if field in self._client.snapshot.masked or self._client.is_waiting_for(commands.PaintMask):
            self._apply(Stroke(field, "ring", (0, 0), (1, 0), 0.1, 1, self._next_gesture()))

    def undo(self) -> None:
        if self._client.settings.strokes:
            self._client.send(commands.UndoMask())

    def _apply(self, stroke: Stroke) -> None:
        self._client.send(commands.PaintMask(stroke))

    def _next_gesture(self) -> int:
        return 1 + max((stroke.gesture for stroke in self._client.settings.strokes), default=0)

    def _frequency(self, placed: PlacedPane, cell: Point) -> Frequency:
        col, row = (
            min(max(place, 0), count - 1) for place, count in zip(cell, placed.shape[::-1], strict=True)
        )
        return self._analyser().frequency_at((col, row), placed.shape)

    def _radius(self, placed: PlacedPane) -> float:
        if self.tool == "wedge":
            return _WEDGE * self.size / 100
        bins = placed.shape[1] if placed.is_line else min(placed.shape)
        return max(self.size / 100 / placed.pan_zoom.zoom, 1.1 / bins)  # never between the bins

    def draw_cursor(self, placed: PlacedPane, cell: Point) -> None:
        """Outline what a click would cover, and its mirror image."""
        analyser, color = self._analyser(), (*_EFFECTS[self.effect], 220)
        if placed.is_line:
            left, right = (
                placed.point_of((cell[0] + side * self._radius(placed) * placed.shape[1], 0))[0]
                for side in (-1, 1)
            )
            left, right = max(left, placed.box.left), min(right, placed.box.end[0])
            dpg.draw_rectangle((left, placed.box.top), (right, placed.box.end[1]), color=color)
            return
        for outline in self._outlines(complex(*self._frequency(placed, cell)), self._radius(placed)):
            points = [placed.point_of(analyser.cell_of((z.real, z.imag), placed.shape)) for z in outline]
            for start, end in pairwise(points):
                # The pane may be zoomed in, or laid out from its corners, where an outline jumps across it.
                if (
                    placed.box.holds(start)
                    and placed.box.holds(end)
                    and math.dist(start, end) < placed.box.height / 3
                ):
                    dpg.draw_line(start, end, color=color, thickness=self._ui.px(1))

    def _outlines(self, at: complex, radius: float) -> list[list[complex]]:
        shares = [index / _CURSOR_POINTS for index in range(_CURSOR_POINTS + 1)]
        circle = [cmath.rect(1, 2 * math.pi * share) for share in shares]
        if self.tool == "brush":
            return [[side * at + radius * z for z in circle] for side in (1, -1)]
        if self.tool == "ring":
            return [[max(abs(at) + side * radius, 0) * z for z in circle] for side in (1, -1)]
        lengths = [(2 * share - 1) * abs(2 * share - 1) * 0.7 for share in shares]
        return [
            [cmath.rect(length, cmath.phase(at) + side * radius) for length in lengths] for side in (1, -1)
        ]

    def panel(self, field: Callable[[], str]) -> None:
        ui = self._ui
        self._row("tool", {name: f"{icon} {name}" for name, icon in _TOOLS.items()})
        self._row("effect", {name: name for name in _EFFECTS}, "The right button always erases")
        with dpg.group(horizontal=True):
            ui.slider(
                "size", *attribute(self, "size"), 0.5, 15, step=0.5, default=2.5,
                width=130, hint="In hundredths of the pane: zoom in with the wheel for fine work",
            )  # fmt: skip
            with dpg.group():
                ui.rebuilt(lambda: self.effect, self._gain_slider)
        with dpg.group(horizontal=True):
            ui.button(
                f"{icons.UNDO_2} undo",
                self.undo,
                hint=f"The last stroke. {self._key('undo')} undoes any change",
                width=ui.px(130),
            )
            ui.button(f"{icons.TRASH_2} clear", lambda: self.clear(field()), width=ui.px(130))

    def _row(self, setting: str, labels: Mapping[str, str], hint: str = "") -> None:
        with dpg.group(horizontal=True):
            for name, label in labels.items():
                self._ui.button(
                    label, partial(setattr, self, setting, name), on=partial(self._is, setting, name),
                    hint=hint, width=self._ui.px((PANEL_WIDTH - 8) / 3),
                )  # fmt: skip

    def _is(self, setting: str, name: str) -> bool:
        return getattr(self, setting) == name

    def _gain_slider(self) -> None:
        effect = self.effect
        if effect in _GAIN_LIMITS:
            self._ui.slider(
                "gain", lambda: self.gains[effect], partial(self.gains.__setitem__, effect),
                *_GAIN_LIMITS[effect], step=0.01, log=effect == "boost", width=130,
                hint="What the painted waves are multiplied by, at every step",
            )  # fmt: skip
