"""Opening a file from its dialog or by a drop, finding a pattern, and the list of the opened pictures."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import dearpygui.dearpygui as dpg

from playground.display.routes import DropTarget
from playground.formats import patterns
from playground.media import movies
from playground.ui import icons, theme
from playground.ui.feature import Feature, WindowContext
from playground.ui.file_dialog import FileDialog
from playground.ui.keyboard import ENTER
from playground.ui.theme import Item
from playground.ui.widgets import INSET, PANEL_WIDTH, inside, legible, redrawn
from playground.workspace.actions import Action
from playground.workspace.modes import Mode

_MOST_ROWS = 1000
_LIST_WIDTH = 640
_PICTURE_ICONS = {"photo": icons.IMAGE, "video": icons.VIDEO, "live": icons.CAMERA}


class DialogRow(NamedTuple):
    label: str
    choose: Callable[[], object]


class ListDialog:
    """A list over the stage, with a search box above it.

    `rows` gives the list for what is typed, on another thread. `extras` adds controls under the box.
    """

    def __init__(
        self,
        context: WindowContext,
        mode: Mode,
        title: str,
        hint: str,
        rows: Callable[[str], Sequence[DialogRow]],
        extras: Callable[[], object],
    ) -> None:
        self._modes, self._mode = context.workspace.modes, mode
        self._context, self._loader, self._find = context, context.workspace.jobs.loader, rows
        self._rows: Sequence[DialogRow] = ()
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
            width = int(min(ui.px(_LIST_WIDTH), room - ui.px(48)))
            dpg.configure_item(column, indent=int(room - ui.px(48) - width) // 2)
            dpg.configure_item(header, xoffset=width - ui.px(30))
            for item in (self._box, self._list):
                dpg.configure_item(item, width=width)

        ui.watch(column, lambda: context.layout.stage_box.width, centre)

    def show(self) -> None:
        """Open it, or start it afresh, with nothing typed."""
        self._search("")
        dpg.set_value(self._box, "")
        self.show_again()

    def show_again(self) -> None:
        """Open it as it was left."""
        dpg.focus_item(self._box)
        self._modes.open(self._mode)

    def tick(self) -> None:
        """See to the list's keys. The box has the keyboard, so the table of actions hears none of them."""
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

    def _found(self, typed: str) -> Sequence[DialogRow] | None:
        return self._find(typed) if typed == self._typed else None  # more has been typed since

    def _fill(self, found: Sequence[DialogRow] | None) -> None:
        if found is None:
            return
        self._rows = found[:_MOST_ROWS]
        with redrawn(self._list):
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


class OpenDialogs(Feature):
    def __init__(self, context: WindowContext) -> None:
        super().__init__(context)
        self._opener, self._drops = self.workspace.opener, DropTarget()

    def build(self) -> None:
        self._patterns = ListDialog(
            self.context,
            Mode.PATTERNS,
            "Patterns",
            "Search by name, code or #index",
            self._pattern_rows,
            self._pattern_extras,
        )
        self._files = FileDialog(self.context, self._patterns.show)
        self._opener.asked = self._files.show

    def actions(self) -> list[Action]:
        return [
            Action("open", "Open…", self._opener.ask, "O", "File"),
            Action(
                "find_pattern", "Find a pattern…", lambda: self._patterns.show(), "Ctrl+F", "File",
                enabled=lambda: bool(self._opener.catalogue),
            ),
            # An open list has the arrows, even after a click has taken the keyboard from its box.
            Action("list.move", "Move in the list", bool, "Up", other_keys=("Down",), enabled=self._listing),
        ]  # fmt: skip

    def _listing(self) -> bool:
        return self.modes.overlay in (Mode.FILES, Mode.PATTERNS)

    def tick(self, seconds: float) -> None:
        self._patterns.tick()  # first, or it would hear the Enter with which a file opened it
        self._files.tick()
        if dropped := self._drops.take():
            self.jobs.loader.run(dropped[0].is_dir, partial(self._open_dropped, dropped))

    def _open_dropped(self, dropped: Sequence[Path], is_folder: bool) -> None:
        first, *others = dropped
        if Mode.FILES not in self.modes:
            self._opener.request = None
        if is_folder:
            self._files.enter(first)
        elif others:
            self._files.enter(first.parent)
            self.notices.announce(f"{len(dropped)} files were dropped. Choose one to open")
        else:
            self._opener.open(first, listed=self._patterns.show)

    def close(self) -> None:
        self._drops.close()

    def _pattern_extras(self) -> None:
        self.ui.text(
            lambda: legible(self._opener.catalogue[0].path.name) if self._opener.catalogue else "", theme.DIM
        )

    def _pattern_rows(self, typed: str) -> list[DialogRow]:
        return [
            DialogRow(str(each), partial(self._opener.open_pattern, each, self._patterns.show_again))
            for each in patterns.search(self._opener.catalogue, typed)
        ]


class Photos(Feature):
    def actions(self) -> list[Action]:
        return [
            Action(
                "remove_photo", "Take the picture away", self.workspace.opener.remove, "Shift+O", "File",
                enabled=lambda: bool(self.workspace.opener.removals()),
            )
        ]  # fmt: skip

    def foot(self) -> None:
        self.ui.made_when(lambda: bool(self.workspace.opener.removals()), self._section)

    def _section(self) -> None:
        self.ui.rebuilt(self._labels, self._rows)

    def _labels(self) -> dict[str, str]:
        return {name: self._label(name) for name in self.workspace.opener.removals()}

    def _label(self, name: str) -> str:
        given = self.settings.inputs.get(name.removeprefix("input "))
        icon = _PICTURE_ICONS[movies.picture_kind(given)]
        return f"{icon}  {legible(self.workspace.opener.title_of(name))}"

    def _rows(self) -> None:
        ui, px = self.ui, self.ui.px
        for name, label in self._labels().items():
            with dpg.group(horizontal=True, xoffset=px(PANEL_WIDTH - 30)):
                ui.text(ui.fitted(label, px(PANEL_WIDTH - 50)), theme.DIM, indent=px(INSET))
                ui.button(
                    icons.X, partial(self.workspace.opener.remove, name), name=f"remove {name}", flat=True,
                    width=px(30), hint=self.workspace.actions.hint("Take it away", "remove_photo"),
                )  # fmt: skip
