"""The controls for a colour and for what is on or off, in the style of the sliders."""

from collections.abc import Callable, Sequence
from typing import TypeVar

import dearpygui.dearpygui as dpg
import numpy as np

from playground.core.ir.params import Colour, Param, colour_text
from playground.ui import theme
from playground.ui.theme import Item
from playground.ui.widgets import INSET, PANEL_WIDTH, ROW, Widgets, disc, redrawn, stacked

T = TypeVar("T")

_MARK = 30  # the width of a swatch, and of a switch's track
_PICKER = 200
_ANY_COLOUR = Param("colour", (0, 0, 0), kind="colour")


def add_switch(
    ui: Widgets,
    label: str,
    read: Callable[[], bool],
    write: Callable[[bool], object],
    *,
    name: str = "",
    default: bool | None = None,
    hint: str = "",
) -> None:
    def show(on: bool) -> None:
        px = ui.px
        track, knob = (theme.ACCENT, theme.PANEL) if on else (theme.FILLED, theme.DIM)
        with redrawn(mark):
            _draw_mark(ui, outline=theme.CLEAR, fill=track, rounding=8)
            disc((px(_MARK - 8 if on else 8), px(ROW / 2)), px(6), knob)

    bar, mark = _bar(ui, label, lambda: write(not read()), name, hint)
    ui.watch(bar, _resetting(bar, read, write, default), show)


def add_colour(
    ui: Widgets,
    label: str,
    read: Callable[[], Colour],
    write: Callable[[Colour], object],
    *,
    name: str = "",
    default: Colour | None = None,
    hint: str = "",
) -> None:
    """A bar with a swatch, which opens a picker. A right click restores `default`."""

    def show(colour: Colour) -> None:
        with redrawn(mark):
            _draw_mark(ui, outline=theme.FAINT, fill=_levels(colour), rounding=4)

    bar, mark = _bar(ui, label, lambda: _open_picker(ui, bar, read, write), name, hint)
    ui.watch(bar, _resetting(bar, read, write, default), show)


def _draw_mark(ui: Widgets, *, outline: Sequence[int], fill: Sequence[int], rounding: int) -> None:
    px = ui.px
    dpg.draw_rectangle((0, px(5)), (px(_MARK), px(ROW - 5)), color=outline, fill=fill, rounding=px(rounding))


def _bar(ui: Widgets, label: str, run: Callable[[], object], name: str, hint: str) -> tuple[Item, Item]:
    """A button with its name at the left, and a place to draw at the right."""
    px = ui.px
    with stacked():
        bar = dpg.add_button(width=px(PANEL_WIDTH), user_data=name or label, callback=lambda: run())
        caption = ui.text(ui.fitted(label, px(PANEL_WIDTH - _MARK - 3 * INSET)), indent=px(INSET))
        with dpg.group(indent=px(PANEL_WIDTH - _MARK - INSET)):
            mark = dpg.add_drawlist(px(_MARK) + 1, px(ROW))
    ui.hint(caption, hint)
    return bar, mark


def _resetting(
    bar: Item, read: Callable[[], T], write: Callable[[T], object], default: T | None
) -> Callable[[], T]:
    def value() -> T:
        if default is not None and dpg.is_item_right_clicked(bar):
            write(default)
        return read()

    return value


def _open_picker(
    ui: Widgets, bar: Item, read: Callable[[], Colour], write: Callable[[Colour], object]
) -> None:
    def put(colour: Colour) -> None:
        if dpg.does_item_exist(bar):  # or the preset has changed under the picker
            write(colour)
            dpg.set_value(box, colour_text(colour))

    def picked() -> None:
        red, green, blue = (round(level) / 255 for level in dpg.get_value(picker)[:3])
        put((red, green, blue))

    def typed(_: Item, text: str) -> None:
        colour = _ANY_COLOUR.checked(text)
        dpg.set_value(picker, _levels(colour))
        put(colour)

    px, (left, top) = ui.px, dpg.get_item_rect_min(bar)
    with ui.popup((left + px(PANEL_WIDTH + 8), top), _PICKER, _PICKER + 70):
        picker = dpg.add_color_picker(
            _levels(read()), width=px(_PICKER), no_alpha=True, no_inputs=True, no_label=True,
            no_side_preview=True, no_small_preview=True, callback=picked, user_data="picker",
        )  # fmt: skip
        box = dpg.add_input_text(
            default_value=colour_text(read()), width=px(_PICKER), on_enter=True, auto_select_all=True,
            callback=typed, user_data="typed colour",
        )  # fmt: skip
    dpg.bind_item_theme(box, ui.theme.style(FrameBg=theme.PANEL))


def _levels(colour: Colour) -> list[int]:
    return [*np.rint(255 * np.clip(colour, 0, 1)).astype(int).tolist(), 255]
