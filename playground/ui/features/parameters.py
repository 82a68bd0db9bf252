"""A preset's parameters: their controls, the menu that binds one, their keys, and the terminal's line."""

import math
import re
from collections.abc import Callable
from functools import partial
from typing import Any

import dearpygui.dearpygui as dpg

from playground.core.ir.params import Param, Setting, colour_text
from playground.engine import commands
from playground.engine.settings import Settings
from playground.errors import PlaygroundError
from playground.ui import theme
from playground.ui.feature import Feature, Slider, WindowContext, nudged
from playground.ui.key_menu import add_key_entries, height_of_key_entries
from playground.ui.pickers import add_colour, add_switch
from playground.ui.theme import Item
from playground.ui.widgets import INSET, PANEL_WIDTH, close_popup, number, stacked
from playground.workspace.actions import Action
from playground.workspace.controllers import Learning
from playground.workspace.selection import LookLayer

_FINISH = "finish."
_WIDTH, _HEIGHT = 250, 330
_DIMMED, _FIGURE = 0.4, 48  # the opacity of an unused control, and the room for its value
_SOUNDS = {"bass": "Bass", "treble": "Treble", "beat": "Beat", "level": "Level"}
_REACH = 0.35  # of the slider: how far a signal at its height moves it
FILTERS = ("none", "Gaussian", "Sobel", "Laplacian", "emboss")
_REPORTED = ("filter", "coupling", "rotation", "noise")
_A_TAP, _A_SECOND = 0.01, 0.3  # how far a key moves a parameter, as shares of its slider
_BETWEEN_LINES = 0.25  # seconds, so that a held key does not flood the terminal


def offers(param: Param, value: float) -> dict[str, str]:
    """Expressions that move a slider about from this value, and not past its ends."""
    own, above, below = param.name.rpartition(".")[2], param.max - value, value - param.min
    reach = _REACH * (param.max - param.min)
    push = (
        f"{own} + {_rough(min(reach, above))}" if above >= min(reach, below) else f"{own} - {_rough(reach)}"
    )
    swings = min(above, below) >= reach / 2
    wave = f"{own} + {_rough(reach / 2)} * sin(t)" if swings else f"{push} * sin(t / 2)**2"
    return {**{name: f"{push} * {name}" for name in _SOUNDS}, "lfo": wave}


def knob(param: Param, control: int) -> str:
    """An expression in which a MIDI control's travel is the slider's."""
    turned = f"{param.max - param.min:.6g} * cc({control})"
    if param.step:
        turned = f"{param.step:.6g} * floor({(param.max - param.min) / param.step:.6g} * cc({control}) + 0.5)"
    return f"{param.min:.6g} + {turned}" if param.min else turned


def _rough(amount: float) -> str:
    return f"{amount:.2g}"


class BindableSlider:
    """Adds a slider that can be bound, for a parameter or a finish control such as "finish.bloom"."""

    def __init__(
        self, context: WindowContext, param: Param, *, label: str = "", width: float = PANEL_WIDTH
    ) -> None:
        self._context, self._client, self._param = context, context.workspace.client, param
        self._own = param.name.removeprefix(_FINISH)
        self.of_finish, self.label = self._own != param.name, (label or self._own).replace("_", " ")
        context.ui.slider(
            self.label, self.read, self._dragged, param.min, param.max,
            name=param.name if self.of_finish else f"param.{param.name}", step=param.step, width=width,
            hint="\n".join(filter(None, (param.help, "Right click: follow sound, a wave or a knob"))),
            menu=self.open_menu, followed=self.followed,
        )  # fmt: skip

    def read(self) -> float:
        settings = self._client.settings
        return (settings.finish if self.of_finish else settings.params)[self._own]

    def followed(self) -> Any:
        """The bound value. It is None too for a preset's own binding that waits for sound or a knob."""
        name, settings = self._param.name, self._client.settings
        value = self._client.snapshot.followed.get(name)
        own = settings.bindings.get(name) == settings.preset.bindings.get(name)
        waits = own and bool(settings.used_signals) and not any(map(settings.signals.get, _SOUNDS))
        return (
            None if waits and value is not None and math.isclose(value, self.read(), rel_tol=1e-6) else value
        )

    def write(self, value: float) -> None:
        self._client.adjust(
            (commands.SetFinish if self.of_finish else commands.SetParams)({self._own: value})
        )

    def _dragged(self, value: float) -> None:
        self._context.workspace.song_keys.hold(self._param.name)
        self.write(value)

    def _bind(self, expression: str | None) -> None:
        self._client.send(commands.Bind(self._param.name, expression))

    def _reset(self) -> None:
        name, settings = self._param.name, self._client.settings
        self.write(settings.preset.sliders[name].value)
        if settings.bindings.get(name) != settings.preset.bindings.get(name):
            self._bind(settings.preset.bindings.get(name))

    def _learn(self) -> None:
        def learnt(control: int) -> None:
            self._bind(knob(self._param, control))
            self._context.workspace.notices.toast(f"{self.label} follows control {control}")

        self._context.workspace.controllers.learning = Learning("control_change", self.label, learnt)

    def open_menu(self, grip: Item) -> None:
        ui, px = self._context.ui, self._context.ui.px
        bound = self._client.settings.bindings.get(self._param.name, "")
        corner = dpg.get_item_rect_max(grip)[0] + px(8), dpg.get_item_rect_min(grip)[1] - px(8)
        entry, offered = partial(self._entry, grip), offers(self._param, self.read())
        with ui.popup(
            corner, _WIDTH, _HEIGHT + height_of_key_entries(self._context, self._param.name)
        ) as menu:
            own = self._client.settings.preset.sliders[self._param.name].value
            entry("reset", f"Back to the preset's {number(own)}", self._reset)
            add_key_entries(self._context, self._param.name, entry)
            ui.heading("Follow")
            for name, words in {**_SOUNDS, "lfo": "A slow wave (LFO)"}.items():
                entry(name, words, partial(self._bind, offered[name]), on=_kind(bound) == name)
            entry("knob", "Learn a MIDI control", self._learn, on=_kind(bound) == "knob")
            entry("none", "None", partial(self._bind, None), on=not bound)
            self._expression_box(grip, bound)
        dpg.bind_item_theme(menu, ui.theme.style({"ItemSpacing": (6, 8)}, FrameBg=theme.PANEL))

    def _entry(
        self, grip: Item, name: str, words: str, run: Callable[[], object], *, on: bool = False
    ) -> None:
        dpg.add_selectable(
            label=words, default_value=on, user_data=f"bind.{name}",
            callback=lambda: dpg.does_item_exist(grip) and run(),  # or the preset has changed under the menu
        )  # fmt: skip

    def _expression_box(self, grip: Item, bound: str) -> None:
        def typed(_: Item, text: str) -> None:
            try:
                if dpg.does_item_exist(grip):
                    self._bind(text)
            except PlaygroundError:
                dpg.focus_item(box)  # the menu stays, with what was typed
                raise
            close_popup()

        own = self._own.rpartition(".")[2]
        box = dpg.add_input_text(
            default_value=bound, hint=f"Or type: {own} + 0.1 * mid", width=self._context.ui.px(_WIDTH),
            on_enter=True, callback=typed, user_data="bind.expression",
        )  # fmt: skip


def _kind(expression: str) -> str:
    """Which entry of the menu an expression is like."""
    words = set(re.findall(r"\w+", expression))
    kinds = {**{name: name for name in _SOUNDS}, "cc": "knob", "sin": "lfo"}
    return next((kind for word, kind in kinds.items() if word in words), "")


def add_control(context: WindowContext, param: Param, label: str, width: float = PANEL_WIDTH) -> None:
    """Add a parameter's control, which is dimmed and says why while nothing reads the parameter."""
    ui, unused = context.ui, context.workspace.unused

    def show(need: str | None) -> None:
        dpg.bind_item_theme(control, 0 if need is None else ui.theme.style({"Alpha": _DIMMED}))
        words = "" if need is None else f"needs {need}" if need else "unused"
        dpg.set_value(reason, ui.fitted(words, ui.px(width - _FIGURE) - indent, ui.theme.small))
        for item in (reason, tip):  # a hidden item's tooltip would pass to the control before it
            dpg.configure_item(item, show=need is not None)
        dpg.set_value(whole, f"Nothing reads this{f' now: it needs {need}' if need else ''}.")

    with stacked():
        with dpg.group() as control:
            _add_bare_control(context, param, label, width)
        indent = int(ui.width_of(label) + ui.px(2 * INSET))
        with dpg.group(indent=indent) as remark:
            reason = ui.text("", theme.DIM, ui.theme.small, user_data=f"unused.{param.name}")
            with dpg.tooltip(reason, delay=0.5) as tip:
                whole = ui.text("")
    dpg.bind_item_theme(remark, ui.theme.style({"FramePadding": (0, 6)}))
    ui.watch(reason, partial(unused.need_of, param.name), show)


def _add_bare_control(context: WindowContext, param: Param, label: str, width: float) -> None:
    """Add the control that suits a parameter. Only a slider or a choice can be narrower than the panel."""
    ui, client = context.ui, context.workspace.client
    label, name = label.replace("_", " "), f"param.{param.name}"

    def write(value: Setting) -> None:
        client.adjust(commands.SetParams({param.name: value}))

    def read() -> Setting:
        return client.settings.params[param.name]

    if options := param.options:
        ui.choice(
            label,
            lambda: options,
            lambda: options[int(read())],
            write,
            name=name,
            hint=param.help,
            width=width,
        )
    elif param.kind == "switch":
        add_switch(ui, label, read, write, name=name, default=param.value, hint=param.help)
    elif param.kind == "colour":
        add_colour(ui, label, read, write, name=name, default=param.value, hint=param.help)
    else:
        BindableSlider(context, param, label=label, width=width)


def _label(layer: LookLayer | None, own: str) -> str:
    """A parameter's own name, but for a text's `color`, which is spelt as the rest of the window is."""
    return "colour" if layer and layer.kind == "text" and own == "color" else own


def add_parameter_controls(context: WindowContext, columns: int = 1, *, headed: bool = True) -> None:
    """Add a control for each of the selected layer's parameters, to any panel. They follow any change."""
    ui, layers = context.ui, context.workspace.layers

    def add_all() -> None:
        params = list(layers.layer.params.items())
        if columns > 1:
            with dpg.table(header_row=False, policy=dpg.mvTable_SizingStretchSame):
                for _ in range(columns):
                    dpg.add_table_column()
                for first in range(0, len(params), columns):
                    with dpg.table_row():
                        for own, param in params[first : first + columns]:
                            with dpg.group():
                                add_control(context, param, _label(layers.layer, own))
        elif params:
            if headed:
                ui.heading("Parameters")
            for own, param in params:
                add_control(context, param, _label(layers.layer, own))

    ui.rebuilt(lambda: layers.layer.params, add_all)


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
    return "off" if name.rpartition(".")[2] == "noise" and not value else number(value)


class Parameters(Feature):
    def __init__(self, context: WindowContext) -> None:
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
                on=lambda: bool(self.settings.params.get(self.layer.named("noise"))),
                value=partial(self._shown, "noise"), enabled=partial(self._has, "noise"),
            ),
        ]  # fmt: skip

    def sliders(self) -> list[Slider]:
        selected = {each.name for each in self.layer.params.values()}
        found = sorted(self.preset.sliders.values(), key=lambda each: each.name not in selected)
        return [self._slider(each) for each in found]

    def _slider(self, param: Param) -> Slider:
        place, _, label = param.name.replace("_", " ").rpartition(".")
        label = _label(self.workspace.layers.all.get(param.name.rpartition(".")[0]), label)
        own = param.name.removeprefix(_FINISH)
        command = commands.SetParams if own == param.name else commands.SetFinish

        def read() -> Setting:
            return (self.settings.params if own == param.name else self.settings.finish)[own]

        def write(value: Setting) -> None:
            self.client.adjust(command({own: param.checked(value)}))

        add = partial(add_control, self.context, param, label)
        if own != param.name and (options := param.options):
            add = partial(self.ui.choice, label, lambda: options, lambda: options[int(read())], write)
        return Slider(label, place.replace(".", " ").capitalize() or "Parameters", param, read, write, add)

    def _nudge(self, label: str, key: str, name: str, sign: int) -> Action:
        def move(share: float) -> None:
            each = self.layer.params[name]
            moved = nudged(each, self.settings.params[each.name], sign * share)
            self.client.adjust(commands.SetParams({each.name: moved}))

        return Action(
            f"{name}.{'up' if sign > 0 else 'down'}", label, partial(move, _A_TAP), key, "Loop",
            held=lambda seconds: move(seconds * _A_SECOND),
            value=partial(self._shown, name), enabled=partial(self._has, name), divides=key == "W",
        )  # fmt: skip

    def _has(self, name: str) -> bool:
        return name in self.layer.params and self.layer.params[name].kind != "colour"

    def _filter_is(self, name: str) -> bool:
        return self._shown("filter").casefold() == name.casefold()

    def _shown(self, name: str) -> str:
        return _value_text(self.settings, self.layer.named(name))

    def _set(self, name: str, value: float | str) -> None:
        self.client.send(commands.SetParams({self.layer.named(name): value}))

    def _toggle_noise(self) -> None:
        preset, each = self.layer.preset, self.layer.params["noise"]
        level = self.settings.params[each.name]
        audible = math.ceil(each.max / 4) if each.kind != "number" else each.max / 4
        self._set("noise", 0 if level else self._noise.get(preset.text) or each.value or audible)
        self._noise[preset.text] = level

    def panel(self) -> None:
        add_parameter_controls(self.context, headed=False)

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
        """Print the status line, of what has taken effect and not of what is foreseen."""
        settings = self.snapshot.settings
        mode, shown = settings.preset.name, {name: _value_text(settings, name) for name in _REPORTED}
        switches = (mode, shown["filter"], shown["noise"] == "off")
        line = " | ".join([f"mode {mode}", *(f"{name} {words}" for name, words in shown.items() if words)])
        if line != self._printed[1] and (now or switches != self._printed[0]):
            self.notices.log(line)
            self._printed, self._since_printed = (switches, line), 0
