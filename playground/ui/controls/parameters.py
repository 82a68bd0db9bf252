"""A preset's parameters: their sliders, the keys that act on some by name, and the terminal's status line."""

import math
from functools import partial

import dearpygui.dearpygui as dpg

from playground.core.language.params import Param, Setting, colour_text
from playground.engine import commands
from playground.engine.settings import Settings
from playground.ui.actions import Action
from playground.ui.controls.bindings import add_slider
from playground.ui.feature import Context, Feature
from playground.ui.pickers import add_colour, add_switch
from playground.ui.widgets import number

FILTERS = ("none", "Gaussian", "Sobel", "Laplacian", "emboss")
_REPORTED = ("filter", "coupling", "rotation", "noise")
_A_TAP, _A_SECOND = 0.01, 0.3  # how far a key moves a parameter, as shares of its slider
_BETWEEN_LINES = 0.25  # seconds, so that a held key does not flood the terminal


def add_parameter_controls(context: Context, columns: int = 1) -> None:
    """A control for each parameter, for any panel. They follow a change of preset."""
    ui, client = context.ui, context.client

    def add(param: Param) -> None:
        label, name = param.name.replace("_", " "), f"param.{param.name}"

        def write(value: Setting) -> None:
            client.adjust(commands.SetParams({param.name: value}))

        def read() -> Setting:
            return client.settings.params[param.name]

        if param.kind == "choice":
            ui.choice(
                label,
                lambda: param.options,
                lambda: param.options[int(read())],
                write,
                name=name,
                hint=param.help,
            )
        elif param.kind == "switch":
            add_switch(ui, label, read, write, name=name, default=param.value, hint=param.help)
        elif param.kind == "colour":
            add_colour(ui, label, read, write, name=name, default=param.value, hint=param.help)
        else:
            add_slider(context, param)

    def add_all() -> None:
        params = list(client.settings.preset.params.values())
        if columns > 1:
            with dpg.table(header_row=False, policy=dpg.mvTable_SizingStretchSame):
                for _ in range(columns):
                    dpg.add_table_column()
                for first in range(0, len(params), columns):
                    with dpg.table_row():
                        for param in params[first : first + columns]:
                            with dpg.group():
                                add(param)
        elif params:
            ui.heading("Parameters")
            for param in params:
                add(param)

    ui.rebuilt(lambda: client.settings.preset.params, add_all)


def _value_text(settings: Settings, name: str) -> str:
    if name not in settings.params:
        return ""
    param, value = settings.preset.params[name], settings.params[name]
    match param.kind:
        case "choice":
            return param.options[int(value)]
        case "switch":
            return "on" if value else "off"
        case "colour":
            return colour_text(value)
    return "off" if name == "noise" and not value else number(value)


class Parameters(Feature):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._noise: dict[str, float] = {}  # each preset's level before it was switched off
        self._printed: tuple[object, str] = (None, "")
        self._since_printed = 0.0

    def actions(self) -> list[Action]:
        filters = [
            Action(
                f"filter.{name.lower()}", f"Filter: {name}", partial(self._set, "filter", name), f"F{key}",
                "Loop", divides=key == 1,
                on=partial(self._filter_is, name), enabled=partial(self._has, "filter"),
            )
            for key, name in enumerate(FILTERS, 1)
        ]  # fmt: skip
        return [
            *filters,
            self._nudge("More coupling", "W", "coupling", 1),
            self._nudge("Less coupling", "S", "coupling", -1),
            self._nudge("More rotation", "D", "rotation", 1),
            self._nudge("Less rotation", "A", "rotation", -1),
            Action(
                "noise", "Noise", self._toggle_noise, "N", "Loop",
                on=lambda: bool(self.settings.params.get("noise")),
                value=partial(self._shown, "noise"), enabled=partial(self._has, "noise"),
            ),
        ]  # fmt: skip

    def _nudge(self, label: str, key: str, name: str, sign: int) -> Action:
        def move(share: float) -> None:
            each, value = self.preset.params[name], self.settings.params[name]
            moved = value + sign * max(share * (each.max - each.min), each.step)
            # A value that was typed past the slider's end is not snapped back.
            moved = min(max(moved, min(each.min, value)), max(each.max, value))
            self.client.adjust(commands.SetParams({name: moved}))

        return Action(
            f"{name}.{'up' if sign > 0 else 'down'}", label, partial(move, _A_TAP), key, "Loop",
            held=lambda seconds: move(seconds * _A_SECOND),
            value=partial(self._shown, name), enabled=partial(self._has, name), divides=key == "W",
        )  # fmt: skip

    def _has(self, name: str) -> bool:
        return name in self.preset.params and self.preset.params[name].kind != "colour"

    def _filter_is(self, name: str) -> bool:
        return self._shown("filter").casefold() == name.casefold()

    def _shown(self, name: str) -> str:
        return _value_text(self.settings, name)

    def _set(self, name: str, value: float | str) -> None:
        self.client.send(commands.SetParams({name: value}))

    def _toggle_noise(self) -> None:
        preset, level = self.preset, self.settings.params["noise"]
        each = preset.params["noise"]
        audible = math.ceil(each.max / 4) if each.kind != "number" else each.max / 4
        self._set("noise", 0 if level else self._noise.get(preset.text) or each.value or audible)
        self._noise[preset.text] = level

    def panel(self) -> None:
        add_parameter_controls(self.context)

    def status(self) -> str:
        return f"filter {self._shown('filter')}" if self._has("filter") else ""

    def build(self) -> None:
        self._report(now=True)

    def tick(self, seconds: float) -> None:
        self._since_printed += seconds
        self._report(now=self._since_printed >= _BETWEEN_LINES)

    def close(self) -> None:
        self._report(now=True)

    def _report(self, *, now: bool) -> None:
        """Of what has taken effect, not of what is foreseen."""
        settings = self.snapshot.settings
        mode, shown = settings.preset.name, {name: _value_text(settings, name) for name in _REPORTED}
        switches = (mode, shown["filter"], shown["noise"] == "off")
        line = " | ".join([f"mode {mode}", *(f"{name} {words}" for name, words in shown.items() if words)])
        if line != self._printed[1] and (now or switches != self._printed[0]):
            self.notices.log(line)
            self._printed, self._since_printed = (switches, line), 0
