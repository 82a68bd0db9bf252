"""The dialog that opens a file: places at the left, and a search box over a grid of thumbnails.

It is our own, because Dear PyGui's cannot open non-ASCII paths on Windows.
"""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import dearpygui.dearpygui as dpg

from playground.display.routes import DropTarget
from playground.formats import sources
from playground.ui import icons, keyboard, theme
from playground.ui.feature import WindowContext
from playground.ui.file_grid import FileGrid
from playground.ui.geometry import Rect
from playground.ui.widgets import ROW, inside
from playground.workspace import browsing, feeding
from playground.workspace.browsing import FolderListing
from playground.workspace.modes import Mode

_AUTOMATIC, _RECENT = "what suits it", "Recent"
_HINT = f"{icons.SEARCH}  Type a name, or type or paste a path"
_WIDEST, _PLACES, _GUTTER, _TARGET = 1400, 132, 16, 230
_MARGINS, _AROUND_GRID = 48, 168  # the overlay's padding across; all that is above and below the grid


class FileDialog:
    """`listed` is called when the file that was chosen holds several patterns."""

    def __init__(self, context: WindowContext, listed: Callable[[], object]) -> None:
        self._context, self._listed, self._workspace = context, listed, context.workspace
        self._opener, self._loader = context.workspace.opener, context.workspace.jobs.loader
        self._places: dict[str, Path] = {}
        self._listing = FolderListing(self._opener.folder)
        self._typed, self._recent, self._width = "", False, 0
        self._was_clicked = self._erasing = False
        ui, px = context.ui, context.ui.px
        overlay = context.layout.overlay(Mode.FILES, no_scrollbar=True, no_scroll_with_mouse=True)
        with inside(overlay), dpg.group() as whole:
            with dpg.group(horizontal=True) as header:
                ui.text(self._title, font=ui.theme.title)
                context.close_button(Mode.FILES)
            with dpg.group(horizontal=True, xoffset=px(_PLACES + _GUTTER)):
                ui.rebuilt(lambda: self._places, self._place_buttons)
                with dpg.group():
                    self._main_column()

        def lay_out(state: tuple[Rect, bool]) -> None:
            room, has_target = state
            width = int(min(px(_WIDEST), room.width - px(_MARGINS)))
            indent, self._width = int(room.width - px(_MARGINS) - width) // 2, width - px(_PLACES + _GUTTER)
            dpg.configure_item(whole, indent=indent)
            dpg.configure_item(header, xoffset=width - px(30))
            dpg.configure_item(self._target, show=has_target)
            dpg.configure_item(self._box, width=max(px(60), self._width - has_target * px(_TARGET + 6)))
            self._grid.resize(self._width, max(px(60), room.height - px(_AROUND_GRID)))

        ui.watch(whole, lambda: (context.layout.stage_box, not self._opener.request), lay_out)

    def _title(self) -> str:
        return self._opener.request.title if self._opener.request else "Open"

    def _main_column(self) -> None:
        ui, workspace = self._context.ui, self._workspace
        with dpg.group(horizontal=True):
            self._box = dpg.add_input_text(hint=_HINT, user_data="search")
            with dpg.group() as self._target:
                ui.choice(
                    "open into", self._targets,
                    lambda: self._opener.target if self._opener.target in self._targets() else _AUTOMATIC,
                    partial(setattr, self._opener, "target"), width=_TARGET,
                    hint="For a picture or an array. An input feeds the loop; a field only starts from it",
                )  # fmt: skip
        with dpg.group(horizontal=True):
            up = ui.button(
                icons.ARROW_UP, self._go_up, name="folder above", width=ui.px(30),
                hint="The folder above  (Backspace)",
            )  # fmt: skip
            ui.text(lambda: ui.fitted(self._whereabouts(), self._width - ui.px(40), keep_end=True), theme.DIM)
        ui.watch(up, lambda: bool(self._listing.folder), lambda on: dpg.configure_item(up, enabled=on))
        self._grid = FileGrid(ui, workspace.file_thumbnails, self._choose)
        tips = ["Arrows and Enter choose", "Tab goes to the next place"]
        tips += ["You can also drop a file on the window"] * DropTarget.works
        small = ui.theme.small
        ui.text(lambda: ui.fitted("  ·  ".join(tips), self._width, small), theme.FAINT, small)

    def _targets(self) -> list[str]:
        return [_AUTOMATIC, *feeding.targets(self._workspace.client.settings.preset)]

    def _whereabouts(self) -> str:
        return str(self._listing.folder or "The files that you opened last")

    def _place_buttons(self) -> None:
        ui = self._context.ui
        with dpg.group() as buttons:
            for name in (_RECENT, *self._places):
                ui.button(
                    f"   {name}", partial(self._go_to, name), name=f"place {name}", flat=True,
                    on=partial(lambda name: self._place() == name, name), width=ui.px(_PLACES),
                    height=ui.px(ROW),
                )  # fmt: skip
        dpg.bind_item_theme(buttons, ui.theme.style({"ButtonTextAlign": (0, 0.5)}))

    def _place(self) -> str | None:
        """The name of the place that is listed, if it is one."""
        folder = self._listing.folder
        return (
            next((name for name, each in self._places.items() if each == folder), None) if folder else _RECENT
        )

    def show(self) -> None:
        """Open it on the last folder, with nothing typed."""
        self.enter(self._opener.folder)

    def enter(self, folder: Path, *, recent: bool = False) -> None:
        """Open it on a folder, or on the `recent` files."""
        if Mode.FILES not in self._workspace.modes:
            self._workspace.file_thumbnails.made.clear()  # the files may have changed
            find = partial(browsing.places, self._workspace.exporter.folder)
            self._loader.run(find, partial(setattr, self, "_places"))
        self._opener.folder, self._recent = folder, recent
        self._search("")
        self._empty_box()
        self._show_again()

    def _empty_box(self) -> None:
        old = self._box
        if dpg.get_value(old):  # a box that has the keyboard cannot be given a value, so it is replaced
            width = dpg.get_item_width(old)
            self._box = dpg.add_input_text(hint=_HINT, user_data="search", width=width, before=old)
            dpg.delete_item(old)

    def _show_again(self) -> None:
        dpg.focus_item(self._box)
        self._workspace.modes.open(Mode.FILES)

    def _go_to(self, place: str) -> None:
        self.enter(self._places.get(place, self._opener.folder), recent=place == _RECENT)

    def _go_up(self) -> None:
        if folder := self._listing.folder:
            self.enter(folder.parent)

    def _next_place(self, by: int) -> None:
        names, place = [_RECENT, *self._places], self._place()
        self._go_to(names[(names.index(place) + by) % len(names)] if place else _RECENT)

    def tick(self) -> None:
        """See to the dialog's keys. The box has the keyboard, so the table of actions hears none of them."""
        self._grid.count_frame()
        if Mode.FILES not in self._workspace.modes:
            return
        pressed, grid, after = dpg.is_key_pressed, self._grid, self._loader.after
        goes_up = pressed(dpg.mvKey_Back) and not self._typed and not self._erasing  # not as the key repeats
        self._erasing = dpg.is_key_down(dpg.mvKey_Back)
        if pressed(dpg.mvKey_Escape):
            self._workspace.modes.close(Mode.FILES)
        elif (typed := dpg.get_value(self._box)) != self._typed:
            self._search(typed)
        move = grid.columns * (pressed(dpg.mvKey_Down) - pressed(dpg.mvKey_Up))
        if dpg.is_item_active(self._box):
            move += pressed(dpg.mvKey_Right) - pressed(dpg.mvKey_Left)
            if pressed(dpg.mvKey_Tab):
                after(partial(self._next_place, -1 if dpg.is_key_down(dpg.mvKey_ModShift) else 1))
            elif goes_up:
                after(self._go_up)
        if any(map(pressed, keyboard.ENTER)):
            after(self._choose)
        elif move:
            after(lambda: grid.mark(grid.marked + move))
        grid.tick()
        self._keep_focus()

    def _keep_focus(self) -> None:
        """Give the keyboard back to the box after a click elsewhere in the dialog."""
        if dpg.is_mouse_button_clicked(dpg.mvMouseButton_Left):
            x, y = dpg.get_mouse_pos(local=False)
            is_control = dpg.is_item_hovered(self._box) or dpg.is_item_hovered(self._target)
            self._was_clicked = self._context.layout.stage_box.holds((x, y)) and not is_control
        elif self._was_clicked and not dpg.is_mouse_button_down(dpg.mvMouseButton_Left):
            self._was_clicked = False
            if Mode.FILES in self._workspace.modes:
                dpg.focus_item(self._box)

    def _search(self, typed: str) -> None:
        def find() -> FolderListing | None:
            if typed != self._typed:  # more has been typed since
                return None
            return browsing.listing(folder, typed, suffixes, recent=recent)

        self._typed, folder, recent = typed, self._opener.folder, self._recent
        suffixes = self._opener.request.suffixes if self._opener.request else sources.SUFFIXES
        self._loader.run(find, self._fill)

    def _fill(self, found: FolderListing | None) -> None:
        if found:
            self._listing = found
            empty = "Nothing here can be opened" if found.folder else "The files that you open will be here"
            self._grid.show(found.entries, found.problem or ("Nothing matches" if self._typed else empty))

    def _choose(self) -> None:
        if not self._grid.entries:
            self._show_again()
            return
        path, is_file = self._grid.entries[self._grid.marked]
        if is_file:
            self._opener.open(path, self._show_again, self._listed)
        else:
            self.enter(path.resolve())
