"""The pointer on a picture: the brush that paints into a field, or the mouse signals that a preset reads."""

from collections.abc import Callable
from functools import partial

import dearpygui.dearpygui as dpg

from playground.core.ir.params import Colour, Param
from playground.core.ir.system import Field
from playground.core.language.views import DEFAULT_RANGE
from playground.core.transforms import plots
from playground.engine import commands
from playground.ui import theme
from playground.ui.feature import Feature, Slider, WindowContext
from playground.ui.geometry import Point
from playground.ui.panes import Drag, Pane, PlacedPane, Tool
from playground.ui.pickers import add_colour
from playground.ui.widgets import PANEL_WIDTH, attribute

_SLIDERS = {  # by the attributes that hold them
    "_size": Param("radius", 4, 0.5, 25, 0.5, "In hundredths of the picture"),
    "_level": Param("level", 1, 0, 1, 0.01, "Within the field's range. The right button paints level 0."),
}
_UNDER_POINTER = "the pane's own"
_PEN = 0.25  # on a line, of the brush's radius
_COLOUR = (1.0, 0.6, 0.2)
_SIGNALS = frozenset({"mouse_x", "mouse_y", "mouse_down"})


class BrushTool(Feature):
    def __init__(self, context: WindowContext) -> None:
        super().__init__(context)
        self._field = _UNDER_POINTER
        self._size = 4.0  # the radius, in hundredths of the picture's shorter side
        self._level = 1.0  # from the low end of the field's range to the high end
        self._colour: Colour = _COLOUR
        self._last: Point = (0, 0)  # the end of the last line sent

    def tools(self) -> list[Tool]:
        return [Tool(self._accepts, self._paint, self._cursor)]

    def _accepts(self, pane: Pane) -> bool:
        return pane.space == "field" and pane.name in (*self.preset.views, *self.preset.fields)

    def _target(self, pane: Pane) -> Field:
        fields, key = self.layer.fields, self.settings.is_line and self.settings.plot(pane.view).key
        own = self.preset.fields.get(pane.name) or (fields.get(key.quantity) if key else None)
        return fields.get(self._field) or own or next(iter(fields.values()))

    def _radius(self, placed: PlacedPane) -> float:
        """The radius in cells. It keeps its size on the screen, so zooming in makes it finer."""
        side = _PEN * placed.shape[1] if placed.is_line else min(placed.shape)
        return max(0.75, self._size / 100 * side / placed.pan_zoom.zoom)

    def _value(self, field: Field, level: float) -> tuple[float, ...]:
        """The value to paint in each channel. Three or more are shown as a colour, from 0 to 1."""
        count = len(field.channels)
        low, high = sorted(field.range or ((0, 1) if count >= 3 else DEFAULT_RANGE))
        return tuple(
            low + level * part * (high - low) for part in (self._colour if field.is_colour else [1] * count)
        )

    def _paints_colour(self) -> bool:
        fields = self.layer.fields
        reached = [fields[self._field]] if self._field in fields else fields.values()
        return any(field.is_colour for field in reached)

    def _paint(self, drag: Drag) -> None:
        if drag.placed.is_line and self._field not in self.layer.fields:
            plot = self.settings.plot(drag.placed.pane.view)
            if shown := plots.derived_quantity(plot, self.preset.fields):
                if drag.began:
                    self.notices.toast(
                        f"{shown} is not a field, so it cannot be drawn. Choose one under Brush"
                    )
                return
        field = self._target(drag.placed.pane)
        values = self._value(field, 0 if drag.erasing else self._level)
        value = values if len(values) > 1 else values[0]
        if drag.began:
            self._last, self.workspace.switcher.painted = drag.start, True
        elif not drag.ended and self.client.is_waiting_for(commands.Brush):
            return
        is_held = not (drag.ended or self.client.paused)
        start, end = self._last, drag.end
        if drag.placed.is_line:
            is_held &= field.name in self.preset.changing
            start, end, value = self._on_curve(drag, field, start), self._on_curve(drag, field, end), 0
        if drag.began or self._last != drag.end or is_held:
            self.client.send(commands.Brush(field.name, start, end, self._radius(drag.placed), value))
            self._last = drag.end

    def _on_curve(self, drag: Drag, field: Field, cell: Point) -> Point:
        """The column and the value that a point of a line's plot stands for. The right button draws zero."""
        top, bottom, share = plots.pen_scale(self.settings.plot(drag.placed.pane.view), field)
        down = min(max((cell[1] + 0.5) / share, 0), 1)
        return cell[0], 0 if drag.erasing else top + down * (bottom - top)

    def _cursor(self, placed: PlacedPane, cell: Point) -> None:
        radius = self.ui.px(4) if placed.is_line else self._radius(placed) * placed.cell_size
        for color, thickness in (((*theme.BLACK, 110), 3), ((*theme.TEXT, 220), 1)):
            dpg.draw_circle(placed.point_of(cell), radius, color=color, thickness=self.ui.px(thickness))

    def sliders(self) -> list[Slider]:
        return [
            Slider(
                each.name, "Brush", each, *self._setting(name, each), partial(self._add_slider, name, each)
            )
            for name, each in _SLIDERS.items()
        ]

    def _setting(self, name: str, param: Param) -> tuple[Callable[[], float], Callable[[float], None]]:
        read, write = attribute(self, name)
        return read, lambda value: write(min(max(value, param.min), param.max))

    def _add_slider(self, name: str, param: Param, width: float = PANEL_WIDTH) -> None:
        self.ui.slider(
            param.name, *attribute(self, name), param.min, param.max, step=param.step,
            default=param.value, width=width, hint=param.help,
        )  # fmt: skip

    def panel(self) -> None:
        ui = self.ui
        ui.heading("Brush")
        ui.choice(
            "field", lambda: [_UNDER_POINTER, *self.layer.fields],
            lambda: self._field if self._field in self.layer.fields else _UNDER_POINTER,
            lambda name: setattr(self, "_field", name), hint="Drag on a picture to paint into this field",
        )  # fmt: skip
        with dpg.group(horizontal=True):
            for name, param in _SLIDERS.items():
                self._add_slider(name, param, 130)
        ui.made_when(
            self._paints_colour,
            lambda: add_colour(
                ui, "colour", *attribute(self, "_colour"),
                name="brush colour", default=_COLOUR, hint="For a field of three channels",
            ),
        )  # fmt: skip


class Mouse(Feature):
    """Gives the pointer to a preset that reads it. Its tool is listed after the brush, and so wins."""

    def __init__(self, context: WindowContext) -> None:
        super().__init__(context)
        self._tool = Tool(self._accepts, self._drag)
        self._down = False

    def tools(self) -> list[Tool]:
        return [self._tool]

    def _accepts(self, pane: Pane) -> bool:
        return pane.space == "field" and not _SIGNALS.isdisjoint(self.settings.used_signals)

    def _drag(self, drag: Drag) -> None:
        self._down = not drag.ended

    def tick(self, seconds: float) -> None:
        pointer, post = self.stage.pointer, self.workspace.controllers.post_signals
        if pointer.over and pointer.tool is self._tool:
            x, y = position(pointer.over, pointer.point)
            post({"mouse_x": x, "mouse_y": y, "mouse_down": float(self._down)})
        else:
            self._down = False
            post({"mouse_down": 0.0})


def position(placed: PlacedPane, point: Point) -> Point:
    """A point in the units of `x` and `y`. One outside the picture is moved to its edge."""
    (rows, cols), (col, row) = placed.shape, placed.cell_at(point)
    if placed.is_line:  # y runs from -1 at the top of the plot to 1 at the bottom
        return (min(max(col, 0), cols - 1) - cols // 2) / (cols / 2), min(max(2 * row, -1), 1)
    unit = min(rows, cols) / 2
    return (min(max(col, 0), cols - 1) - cols // 2) / unit, (min(max(row, 0), rows - 1) - rows // 2) / unit
