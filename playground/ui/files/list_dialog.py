"""A list over the stage with a search box above it: type, then Up, Down and Enter, or click."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import dearpygui.dearpygui as dpg

from playground.ui import theme
from playground.ui.feature import Context
from playground.ui.keyboard import ENTER
from playground.ui.modes import Mode
from playground.ui.theme import Item
from playground.ui.widgets import inside, legible

_MOST_ROWS = 1000
_WIDTH = 640


class Row(NamedTuple):
    label: str
    choose: Callable[[], object]


class ListDialog:
    """`rows` gives the list for what is typed, on another thread. `extras` adds controls under the box."""

    def __init__(
        self,
        context: Context,
        mode: Mode,
        title: str,
        hint: str,
        rows: Callable[[str], Sequence[Row]],
        extras: Callable[[], object],
    ) -> None:
        self._modes, self._mode = context.modes, mode
        self._context, self._loader, self._find = context, context.workers.loader, rows
        self._rows: Sequence[Row] = ()
        self._items: list[Item] = []
        self._at, self._typed = 0, ""
        ui = context.ui
        with inside(context.layout.overlay(mode, no_scrollbar=True)), dpg.group() as column:
            with dpg.group(horizontal=True) as header:
                ui.text(title, font=ui.theme.title)
                context.close_button(mode)
            self._box = dpg.add_input_text(hint=hint, user_data="search")
            extras()
            self._list = dpg.add_child_window(border=False, height=-1)
        dpg.bind_item_theme(self._list, ui.theme.style({"ItemSpacing": (0, 8)}, ChildBg=theme.CLEAR))

        def centre(room: float) -> None:
            width = int(min(ui.px(_WIDTH), room - ui.px(48)))
            dpg.configure_item(column, indent=int(room - ui.px(48) - width) // 2)
            dpg.configure_item(header, xoffset=width - ui.px(30))
            for item in (self._box, self._list):
                dpg.configure_item(item, width=width)

        ui.watch(column, lambda: context.layout.stage_box.width, centre)

    def show(self) -> None:
        """Opens it, or starts it afresh, with nothing typed."""
        self._search("")
        dpg.set_value(self._box, "")
        self.show_again()

    def show_again(self) -> None:
        """Opens it as it was left."""
        dpg.focus_item(self._box)
        self._modes.open(self._mode)

    def tick(self) -> None:
        """The box has the keyboard, so the table of actions hears none of these keys."""
        if self._mode not in self._modes:
            return
        if dpg.is_key_pressed(dpg.mvKey_Escape):
            self._modes.close(self._mode)
        elif (typed := dpg.get_value(self._box)) != self._typed:
            self._search(typed)
        if any(map(dpg.is_key_pressed, ENTER)):
            self._loader.after(lambda: self._choose(self._at))
        elif move := dpg.is_key_pressed(dpg.mvKey_Down) - dpg.is_key_pressed(dpg.mvKey_Up):
            self._loader.after(lambda: self._mark(self._at + move))

    def _search(self, typed: str) -> None:
        self._typed = typed
        self._loader.run(partial(self._found, typed), self._fill)

    def _found(self, typed: str) -> Sequence[Row] | None:
        return self._find(typed) if typed == self._typed else None  # more has been typed since

    def _fill(self, found: Sequence[Row] | None) -> None:
        if found is None:
            return
        dpg.delete_item(self._list, children_only=True)
        self._rows = found[:_MOST_ROWS]
        with inside(self._list):
            self._items = [
                dpg.add_selectable(
                    label=f"  {legible(row.label)}",
                    user_data=index,
                    callback=lambda _, __, at: self._choose(at),
                )
                for index, row in enumerate(self._rows)
            ]
            if len(found) > _MOST_ROWS or not found:
                self._context.ui.text(
                    "Type to narrow the list down" if found else "Nothing matches", theme.FAINT
                )
        self._mark(0)

    def _mark(self, index: int) -> None:
        self._at = max(0, min(index, len(self._items) - 1))
        for at, item in enumerate(self._items):
            dpg.set_value(item, at == self._at)
        pitch = self._context.ui.px(theme.TEXT_SIZE) + self._context.ui.px(8)
        dpg.set_y_scroll(self._list, max(0, pitch * (self._at - 8)))

    def _choose(self, index: int) -> None:
        try:
            if self._rows:
                self._rows[index].choose()
        finally:
            if self._mode in self._modes:
                dpg.focus_item(self._box)
