"""The language's functions and values, as a list that can be searched."""

import re

import dearpygui.dearpygui as dpg

from playground.core.language.library import FUNCTIONS, VALUES
from playground.ui import theme
from playground.ui.widgets import ROW, Widgets

_USAGE_WIDTH, _HELP_WIDTH = 300, 500
_SYNTAX = {
    "def name(a, width=4): return ...": "A function of your own, for the step, the starts and the views.",
    "for k in [1, 2, 4]: ...": "A loop over a range, a list or a vector's channels. It is unrolled.",
    "[f(k) for k in range(3)]": "A list comprehension, which makes a vector.",
    "range(start, stop, step)": "Whole numbers for a loop. They are constants, not parameters.",
    "len(c)": "How many channels a vector has.",
    "enumerate(c)": "Each channel with its index, for a loop.",
    "zip(c, d)": "The channels of several vectors side by side, for a loop.",
    "if ...: ... else: ...": "Branches on a constant. For a test that differs from cell to cell, use where.",
    "has(photo)": "Whether an input has been given a picture or an array.",
    "[r, g, b]": "A vector of channels, such as a colour. Every function acts on each.",
    "c[0], c[1:3]": "One channel of a vector, or a slice of them. p, q = c unpacks it.",
    "W @ c": "A matrix (a nested list, or an array input) times a vector.",
}


def entries(query: str) -> dict[str, list[tuple[str, str]]]:
    """By group, how each match is written and what it does."""
    rows = [(each.group, each.usage, each.help) for each in FUNCTIONS.values()]
    rows += [("Values", name, each.help) for name, each in VALUES.items()]
    rows += [("Syntax", usage, help) for usage, help in _SYNTAX.items()]
    groups: dict[str, list[tuple[str, str]]] = {}
    for group, usage, help in rows:
        if all(word in f"{group} {usage} {help}".casefold() for word in query.casefold().split()):
            groups.setdefault(group, []).append((usage, help))

    # A word such as "for" is in half the descriptions, so what is named by it comes first.
    def named(row: tuple[str, str]) -> bool:
        return re.split(r"\W", row[0])[0].casefold() == query.strip().casefold() != ""

    ranked = {group: sorted(rows, key=named, reverse=True) for group, rows in groups.items()}
    return dict(sorted(ranked.items(), key=lambda group: named(group[1][0]), reverse=True))


def add_reference(ui: Widgets, height: int) -> None:
    search = dpg.add_input_text(hint="Search the functions and values", width=-1, user_data="function search")

    def fill() -> None:
        found = entries(dpg.get_value(search))
        for group, rows in found.items():
            ui.heading(group)
            for usage, help in rows:
                with dpg.group(horizontal=True, xoffset=ui.px(_USAGE_WIDTH)):
                    ui.text(usage, theme.ACCENT, ui.theme.code, wrap=ui.px(_USAGE_WIDTH - 16))
                    ui.text(help.replace("`", ""), theme.DIM, wrap=ui.px(_HELP_WIDTH))
        if not found:
            ui.text("Nothing matches.", theme.DIM)

    with dpg.child_window(height=height - ui.px(ROW + 6), border=False):
        ui.rebuilt(lambda: dpg.get_value(search), fill)
