"""A slider that can follow an expression, and the menu that writes one for it."""

import math
import re
from collections.abc import Callable
from functools import partial
from typing import Any

import dearpygui.dearpygui as dpg

from playground.core.language.params import Param
from playground.engine import commands
from playground.errors import PlaygroundError
from playground.ui import theme
from playground.ui.feature import Context
from playground.ui.show import Learning
from playground.ui.theme import Item
from playground.ui.widgets import PANEL_WIDTH, number

_FINISH = "finish."
_POPUP = "binding menu"  # the alias of the only one
_WIDTH, _HEIGHT = 250, 330
_SOUNDS = {"bass": "Bass", "treble": "Treble", "beat": "Beat", "level": "Level"}
_REACH = 0.35  # of the slider: how far a signal at its height moves it


def offers(param: Param, value: float) -> dict[str, str]:
    """Expressions that move a slider about from this value, and not past its ends."""
    own, above, below = param.name.removeprefix(_FINISH), param.max - value, value - param.min
    reach = _REACH * (param.max - param.min)
    push = (
        f"{own} + {_rough(min(reach, above))}" if above >= min(reach, below) else f"{own} - {_rough(reach)}"
    )
    swings = min(above, below) >= reach / 2
    wave = f"{own} + {_rough(reach / 2)} * sin(t)" if swings else f"{push} * sin(t / 2)**2"
    return {**{name: f"{push} * {name}" for name in _SOUNDS}, "lfo": wave}


def knob(param: Param, control: int) -> str:
    """The control's travel is the slider's."""
    turned = f"{param.max - param.min:.6g} * cc({control})"
    if param.step:
        turned = f"{param.step:.6g} * floor({(param.max - param.min) / param.step:.6g} * cc({control}) + 0.5)"
    return f"{param.min:.6g} + {turned}" if param.min else turned


def _rough(amount: float) -> str:
    return f"{amount:.2g}"


def add_slider(context: Context, param: Param, *, width: float = PANEL_WIDTH) -> None:
    """For one of `Preset.sliders`: a parameter, or a control of the finish such as "finish.bloom"."""
    slider = _Slider(context, param)
    context.ui.slider(
        slider.label, slider.read, slider.write, param.min, param.max,
        name=param.name if slider.of_finish else f"param.{param.name}", step=param.step, width=width,
        hint="\n".join(filter(None, (param.help, "Right click: follow sound, a wave or a knob"))),
        menu=slider.open_menu, followed=slider.followed,
    )  # fmt: skip


class _Slider:
    def __init__(self, context: Context, param: Param) -> None:
        self._context, self._client, self._param = context, context.client, param
        self._own = param.name.removeprefix(_FINISH)
        self.of_finish, self.label = self._own != param.name, self._own.replace("_", " ")

    def read(self) -> float:
        settings = self._client.settings
        return (settings.finish if self.of_finish else settings.params)[self._own]

    def followed(self) -> Any:
        """None too for a preset's own binding that is only waiting for sound or a knob."""
        name, settings = self._param.name, self._client.settings
        value = self._client.snapshot.followed.get(name)
        own = settings.bindings.get(name) == settings.preset.bindings.get(name)
        waits = own and bool(settings.reads) and not any(map(settings.signals.get, _SOUNDS))
        return (
            None if waits and value is not None and math.isclose(value, self.read(), rel_tol=1e-6) else value
        )

    def write(self, value: float) -> None:
        self._client.adjust(
            (commands.SetFinish if self.of_finish else commands.SetParams)({self._own: value})
        )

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
            self._context.notices.toast(f"{self.label} follows control {control}")

        self._context.show.learning = Learning("control_change", self.label, learnt)

    def open_menu(self, grip: Item) -> None:
        ui, px = self._context.ui, self._context.ui.px
        bound = self._client.settings.bindings.get(self._param.name, "")
        if dpg.does_alias_exist(_POPUP):
            dpg.delete_item(_POPUP)
        left, top = dpg.get_item_rect_max(grip)[0] + px(8), dpg.get_item_rect_min(grip)[1] - px(8)
        place = (
            min(left, dpg.get_viewport_client_width() - px(_WIDTH + 28)),
            max(0, min(top, dpg.get_viewport_client_height() - px(_HEIGHT))),
        )
        entry, offered = partial(self._entry, grip), offers(self._param, self.read())
        with dpg.window(tag=_POPUP, popup=True, pos=place):
            own = self._client.settings.preset.sliders[self._param.name].value
            entry("reset", f"Back to the preset's {number(own)}", self._reset)
            ui.heading("Follow")
            for name, words in {**_SOUNDS, "lfo": "A slow wave (LFO)"}.items():
                entry(name, words, partial(self._bind, offered[name]), on=_kind(bound) == name)
            entry("knob", "Learn a MIDI control", self._learn, on=_kind(bound) == "knob")
            entry("none", "None", partial(self._bind, None), on=not bound)
            self._expression_box(grip, bound)
        dpg.bind_item_theme(_POPUP, ui.theme.style({"ItemSpacing": (6, 8)}, FrameBg=theme.PANEL))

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
            dpg.delete_item(_POPUP)

        box = dpg.add_input_text(
            default_value=bound, hint=f"Or type: {self._own} + 0.1 * mid", width=self._context.ui.px(_WIDTH),
            on_enter=True, callback=typed, user_data="bind.expression",
        )  # fmt: skip


def _kind(expression: str) -> str:
    """Which entry of the menu an expression is like."""
    words = set(re.findall(r"\w+", expression))
    kinds = {**{name: name for name in _SOUNDS}, "cc": "knob", "sin": "lfo"}
    return next((kind for word, kind in kinds.items() if word in words), "")
