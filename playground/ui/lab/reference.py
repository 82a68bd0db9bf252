"""The language's functions and values, as a list that can be searched."""

import dearpygui.dearpygui as dpg

from playground.language.library import FUNCTIONS, VALUES
from playground.ui import theme
from playground.ui.widgets import ROW, Widgets

_USAGE_WIDTH, _HELP_WIDTH = 300, 500


def entries(query: str) -> dict[str, list[tuple[str, str]]]:
    """By group, how each match is written and what it does."""
    rows = [(each.group, each.usage, each.help) for each in FUNCTIONS.values()]
    rows += [("Values", name, each.help) for name, each in VALUES.items()]
    groups: dict[str, list[tuple[str, str]]] = {}
    for group, usage, help in rows:
        if all(word in f"{group} {usage} {help}".casefold() for word in query.casefold().split()):
            groups.setdefault(group, []).append((usage, help))
    return groups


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
