"""The Finish panel: relief and its light, bloom, tone and colour."""

import math
from functools import partial

import dearpygui.dearpygui as dpg

from playground.core.language.schema import FINISH_CONTROLS
from playground.engine import commands
from playground.ui import icons, theme
from playground.ui.feature import Feature, WindowContext
from playground.ui.features.bars import SPACING
from playground.ui.features.parameters import BindableSlider
from playground.ui.geometry import Point
from playground.ui.panes import Drag, Pane, PlacedPane, Tool
from playground.ui.theme import Item
from playground.ui.widgets import PANEL_WIDTH, ROW, disc, redrawn
from playground.workspace.actions import Action
from playground.workspace.modes import Mode

_SECTIONS = {
    "Bloom": ("bloom", "threshold", "spread", "star", "blades"),
    "Tone and colour": ("exposure", "tone", "saturation", "hue", "vignette", "dither"),
}
_DOME = 4 * ROW + 3 * SPACING  # as tall as the sliders beside it
_RINGS = 24
_FIRST_RELIEF = 0.5  # for one who moves the light while there is nothing for it to fall on


class Finish(Feature):
    mode = Mode.FINISH

    def __init__(self, context: WindowContext) -> None:
        super().__init__(context)
        self._dome: Item = 0

    def actions(self) -> list[Action]:
        return [Action("finish", "Finish…", self.toggle, "F", "View", on=self.is_open, divides=True)]

    def tools(self) -> list[Tool]:
        return [Tool(self._is_lit, self._drag, self._hover)]

    def _is_lit(self, pane: Pane) -> bool:
        return self.is_open() and self._value("relief") != 0 and pane.name in self.preset.views

    def _drag(self, drag: Drag) -> None:
        box, (x, y) = drag.placed.box, drag.placed.point_of(drag.end)
        self._aim((2 * (x - box.left) / box.width - 1, 2 * (y - box.top) / box.height - 1))

    def _hover(self, placed: PlacedPane, cell: Point) -> None:
        box, (x, y) = placed.box, self._light()
        centre = (box.left + (1 + x) / 2 * box.width, box.top + (1 + y) / 2 * box.height)
        dpg.draw_circle(centre, self.ui.px(7), color=theme.PANEL, fill=theme.TEXT, thickness=self.ui.px(2))

    def _value(self, name: str) -> float:
        return self.snapshot.followed.get(f"finish.{name}", self.settings.finish[name])

    def _set(self, name: str, value: float | str) -> None:
        self.client.adjust(commands.SetFinish({name: FINISH_CONTROLS[name].checked(value)}))

    def _light(self) -> Point:
        return _within_circle((self._value("light_x"), self._value("light_y")))

    def _aim(self, at: Point) -> None:
        x, y = (round(each, 2) for each in _within_circle(at))
        values = {"light_x": x, "light_y": y, "relief": self.settings.finish["relief"] or _FIRST_RELIEF}
        if not values.items() <= self.settings.finish.items():
            self.client.adjust(commands.SetFinish(values))

    def tick(self, seconds: float) -> None:
        if self.is_open() and dpg.does_item_exist(self._dome) and dpg.is_item_active(self._dome):
            (left, top), (x, y) = dpg.get_item_rect_min(self._dome), dpg.get_mouse_pos(local=False)
            radius = self.ui.px(_DOME) / 2
            self._aim(((x - left) / radius - 1, (y - top) / radius - 1))

    def panel(self) -> None:
        self.ui.rebuilt(lambda: self.preset.finish, self._controls)

    def _controls(self) -> None:
        ui = self.ui
        self.context.panel_title("Finish", self.mode)
        ui.heading("Relief")
        with dpg.group(horizontal=True, horizontal_spacing=ui.px(10)):
            with dpg.group():
                for name in ("relief", "gloss", "light_x", "light_y"):
                    self._control(name, PANEL_WIDTH - _DOME - 10)
            self._dome = dpg.add_drawlist(ui.px(_DOME), ui.px(_DOME), user_data="light")
        ui.watch(self._dome, self._light, self._draw_dome)
        for title, names in _SECTIONS.items():
            ui.heading(title)
            for name in names:
                self._control(name)
        dpg.add_spacer(height=ui.px(4))
        half = ui.px((PANEL_WIDTH - SPACING) / 2)
        with dpg.group(horizontal=True):
            for label, controls in (
                (f"{icons.ROTATE_CCW}  Preset's own", self.preset.finish),
                ("No finish", FINISH_CONTROLS),
            ):
                reset = commands.SetFinish({name: each.value for name, each in controls.items()})
                ui.button(label, partial(self.client.send, reset), width=half)

    def _control(self, name: str, width: float = PANEL_WIDTH) -> None:
        each, label = self.preset.finish[name], name.replace("_", " ")
        read, write, known_as = partial(self._value, name), partial(self._set, name), f"finish.{name}"
        if options := each.options:
            self.ui.choice(
                label, lambda: options, lambda: options[int(read())], write, name=known_as, hint=each.help
            )
        else:
            BindableSlider(self.context, self.preset.sliders[known_as], width=width)

    def _draw_dome(self, light: Point) -> None:
        """Draw a ball under the light: ever smaller and brighter discs, which close in on it."""
        radius, knob = self.ui.px(_DOME) / 2, self.ui.px(6)
        spot = [radius + (radius - knob - 2) * each for each in light]
        with redrawn(self._dome):
            for share in (ring / _RINGS for ring in range(_RINGS)):
                x, y = (radius + share * (each - radius) for each in spot)
                disc(
                    (x, y), (radius - 1) * (1 - share), theme.mixed(theme.FILLED, theme.TEXT, 0.62 * share**2)
                )
            dpg.draw_circle(spot, knob, color=theme.PANEL, fill=theme.ACCENT)


def _within_circle(point: Point) -> Point:
    length = max(1, math.hypot(*point))
    return point[0] / length, point[1] / length
