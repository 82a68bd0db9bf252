"""A preset's formula and its one thing to try, for any panel."""

from collections.abc import Callable

import dearpygui.dearpygui as dpg

from playground.core.language.preset import Preset
from playground.ui import theme
from playground.ui.widgets import Widgets

FORMULA = (150, 200, 255)


def add_formula_and_experiment(
    ui: Widgets, preset: Callable[[], Preset], font: theme.Item, wrap: int
) -> None:
    """Each takes room only where the preset has it."""

    def add(words: Callable[[], str], color: theme.Color) -> None:
        with dpg.group() as group:
            dpg.add_spacer(height=ui.px(2))
            ui.text(words, color, font, wrap=wrap)
        ui.shown_when(group, lambda: bool(words()))

    add(lambda: preset().formula, FORMULA)
    add(lambda: preset().experiment and f"Try: {preset().experiment}", theme.ACCENT)
