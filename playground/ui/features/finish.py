"""The Finish panel: relief and its light, bloom, tone and colour."""

import math
from collections.abc import Mapping
from functools import partial

import dearpygui.dearpygui as dpg

from playground.core.ir.params import Param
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
_WHOLE = "the whole picture"
_FIRST_RELIEF = 0.5  # for one who moves the light while there is nothing for it to fall on


class Finish(Feature):
    mode = Mode.FINISH

    def __init__(self, context: WindowContext) -> None:
        super().__init__(context)
        self._dome: Item = 0
        self._whole = False  # whether a stack's own finish is shown, and not its selected layer's
        # A layer's controls that are not yet in use are compiled in, so they wait for the end of a drag.
        self._dragged: dict[str, float] = {}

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
        return self.snapshot.followed.get(self._slider(name), self._unbound(name))

    @property
    def _is_of_layer(self) -> bool:
        return self.workspace.layers.are_several and self.layer.kind == "preset" and not self._whole

    def _slider(self, name: str) -> str:
        return self.layer.named(f"finish.{name}") if self._is_of_layer else f"finish.{name}"

    def _unbound(self, name: str) -> float:
        if not self._is_of_layer:
            return self.settings.finish[name]
        return self._dragged[name] if name in self._dragged else self.workspace.layers.finish(name)

    def _set(self, name: str, value: float | str) -> None:
        self._set_all({name: FINISH_CONTROLS[name].checked(value)})

    def _set_all(self, values: dict[str, float]) -> None:
        if not self._is_of_layer:
            self.client.adjust(commands.SetFinish(values))
        elif _is_dragging() and any(self._slider(name) not in self.preset.params for name in values):
            self._dragged |= values
        else:
            self.workspace.layers.set_finish(values)

    def _light(self) -> Point:
        return _within_circle((self._value("light_x"), self._value("light_y")))

    def _aim(self, at: Point) -> None:
        x, y = (round(each, 2) for each in _within_circle(at))
        values = {"light_x": x, "light_y": y, "relief": self._unbound("relief") or _FIRST_RELIEF}
        if any(value != self._unbound(name) for name, value in values.items()):
            self._set_all(values)

    def tick(self, seconds: float) -> None:
        if self._dragged and not _is_dragging():
            dragged, self._dragged = self._dragged, {}
            self._set_all(dragged)
        if self.is_open() and dpg.does_item_exist(self._dome) and dpg.is_item_active(self._dome):
            (left, top), (x, y) = dpg.get_item_rect_min(self._dome), dpg.get_mouse_pos(local=False)
            radius = self.ui.px(_DOME) / 2
            self._aim(((x - left) / radius - 1, (y - top) / radius - 1))

    def panel(self) -> None:
        self.ui.rebuilt(lambda: (self.preset.finish, self._is_of_layer, self.layer), self._controls)

    def _target_choice(self) -> None:
        layers = self.workspace.layers
        names = [name for name, each in layers.all.items() if each.kind == "preset"]

        def choose(name: str) -> None:
            self._whole = name == _WHOLE
            layers.select(self.layer.name if self._whole else name)

        self.ui.choice(
            "of", lambda: [_WHOLE, *names[::-1]], lambda: self.layer.name if self._is_of_layer else _WHOLE,
            choose, name="finished layer", hint="Each layer has a finish, and so has the whole picture",
        )  # fmt: skip

    def _controls(self) -> None:
        ui = self.ui
        self.context.panel_title("Finish", self.mode)
        if self.workspace.layers.are_several:
            self._target_choice()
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
                (f"{icons.ROTATE_CCW}  Preset's own", self._own_finish()),
                ("No finish", FINISH_CONTROLS),
            ):
                values = {name: each.value for name, each in controls.items()}
                ui.button(label, partial(self._set_all, values), width=half)

    def _own_finish(self) -> Mapping[str, Param]:
        return (self.layer.preset if self._is_of_layer else self.preset).finish

    def _control(self, name: str, width: float = PANEL_WIDTH) -> None:
        each, label = self._own_finish()[name], name.replace("_", " ")
        read, write, known_as = partial(self._value, name), partial(self._set, name), f"finish.{name}"
        if options := each.options:
            self.ui.choice(
                label, lambda: options, lambda: options[int(read())], write, name=known_as, hint=each.help
            )
        elif slider := self.preset.sliders.get(self._slider(name)):
            BindableSlider(self.context, slider, label=label, width=width)
        else:
            self.ui.slider(
                label,
                read,
                write,
                each.min,
                each.max,
                name=known_as,
                step=each.step,
                width=width,
                hint=each.help,
            )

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


def _is_dragging() -> bool:
    return dpg.is_mouse_button_down(dpg.mvMouseButton_Left)


def _within_circle(point: Point) -> Point:
    length = max(1, math.hypot(*point))
    return point[0] / length, point[1] / length
