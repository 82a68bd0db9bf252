"""The library: every preset as a thumbnail, by category, with search."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import Literal

import dearpygui.dearpygui as dpg
import numpy as np
from PIL import Image

from playground.errors import PlaygroundError
from playground.formats import presets
from playground.ui import icons, theme
from playground.ui.feature import Feature, WindowContext
from playground.ui.keyboard import ending_key
from playground.ui.name_prompt import ask_name
from playground.ui.theme import Item
from playground.ui.widgets import close_popup, inside
from playground.workspace import thumbnails
from playground.workspace.actions import Action
from playground.workspace.modes import Mode
from playground.workspace.opening import matching_presets

_CARD, _GAP = 140, 12  # a card's least width
_STARTER_COLUMNS, _WIDEST = 4, 520
_MENU = 130
_PLUS = 24  # the width of the button that adds a layer
_LOOK_EVERY = 0.25  # seconds between looks for new thumbnails


def _catalogue() -> tuple[list[presets.Entry], dict[presets.Entry, Path]]:
    entries, files = presets.listing() + presets.starters(), {}
    for entry in entries:
        with suppress(PlaygroundError):  # a card with no picture; opening it says why
            files[entry] = thumbnails.place(entry.text)
    return entries, files


def _loaded(files: set[Path]) -> dict[Path, Image.Image]:
    return {file: picture.convert("RGBA") for file in files if (picture := thumbnails.load(file))}


class Library(Feature):
    mode = Mode.LIBRARY

    def __init__(self, context: WindowContext) -> None:
        super().__init__(context)
        self._entries: list[presets.Entry] = []
        self._files: dict[presets.Entry, Path] = {}  # where each thumbnail is, or will be
        self._textures: dict[Path, Item] = {}
        self._maker: thumbnails.ThumbnailMaker | None = None
        self._since_look = 0.0
        self._entering = False  # Enter has been pressed, perhaps before the list is there
        self._purpose: Literal["open", "add", "new"] = "open"  # of what is chosen
        self.workspace.user_presets.changed = self._read

    def actions(self) -> list[Action]:
        return [
            Action("library", "Browse…", self.toggle, "B", "Presets", on=self.is_open),
            Action("layer.add", "Add a layer…", partial(self._open_to, "add"), "Shift+L", "Layers"),
            Action("new", "New…", partial(self._open_to, "new"), "Ctrl+N", "File"),
        ]

    def build(self) -> None:
        ui = self.ui
        self._blank = ui.texture(np.asarray(Image.new("RGBA", thumbnails.SIZE, theme.RAISED)))
        with inside(self.layout.overlay(self.mode, no_scrollbar=True)):
            with dpg.group(horizontal=True, horizontal_spacing=ui.px(14)):
                self._search = dpg.add_input_text(
                    hint=f"{icons.SEARCH}  Search the presets", width=ui.px(320), user_data="search"
                )
                ui.text(self._summary, theme.FAINT)
            with dpg.child_window(border=False):
                ui.rebuilt(self._shown, self._fill)

    def _open_to(self, purpose: Literal["add", "new"]) -> None:
        self.modes.close(self.mode)
        self.toggle()
        self._purpose = purpose

    def toggle(self) -> None:
        super().toggle()
        if self.is_open():
            self._entering, self._purpose = False, "open"
            self._read()
            dpg.set_value(self._search, "")
            dpg.focus_item(self._search)

    def _read(self) -> None:
        self.jobs.loader.run(_catalogue, self._load_thumbnails)

    def _load_thumbnails(self, catalogue: tuple[list[presets.Entry], dict[presets.Entry, Path]]) -> None:
        """Load the thumbnails, and only then show the cards, as one with no thumbnail has it drawn."""

        def show(pictures: dict[Path, Image.Image]) -> None:
            self._entries, self._files = catalogue
            self._collect(pictures)

        self.jobs.loader.run(partial(_loaded, catalogue[1].values() - self._textures.keys()), show)

    def close(self) -> None:
        if self._maker:
            self._maker.close()

    def tick(self, seconds: float) -> None:
        if not self.is_open():
            return
        if (key := ending_key(self._search)) == "Esc":
            self.modes.close(self.mode)
        self._entering |= key == "Enter"
        if self._entering and not self.jobs.loader.busy:
            self._entering = False
            if found := self._found():
                self._choose(found[0])
        self._since_look += seconds
        if self._since_look >= _LOOK_EVERY and not self.jobs.watcher.busy:
            self._since_look = 0
            missing = self._files.values() - self._textures.keys()
            self.jobs.watcher.run(partial(_loaded, missing), self._collect)

    def _order(self, first: Sequence[presets.Entry]) -> None:
        """Ask for the thumbnails that are missing, with those on show ahead of the rest."""
        missing = [entry.path for entry in (*first, *self._entries) if self._picture(entry) == self._blank]
        if self._maker and self._maker.busy:
            self._maker.wanted = missing
        elif missing:
            self._maker = thumbnails.ThumbnailMaker(missing)

    def _collect(self, pictures: dict[Path, Image.Image]) -> None:
        for file in pictures.keys() - self._textures.keys():
            self._textures[file] = self.ui.texture(np.asarray(pictures[file]))

    @property
    def _is_new(self) -> bool:
        return self._purpose == "new"

    def _found(self) -> list[presets.Entry]:
        first = "effects" if self._purpose == "add" else presets.USER_CATEGORY
        entries = [each for each in self._entries if (each.category == presets.STARTERS) == self._is_new]
        entries.sort(key=lambda each: (each.category != first, each.category != presets.USER_CATEGORY))
        return matching_presets(entries, dpg.get_value(self._search))

    def _summary(self) -> str:
        if self.is_open() and self._maker and self._maker.busy:
            done = sum(file in self._textures for file in self._files.values())
            return f"Drawing thumbnails: {done} of {len(self._files)}"
        if self._is_new:
            return (
                "Each is a few lines long, and opens in the editor. Enter takes the first, and Esc goes back"
            )
        if self._purpose == "add":
            return "Choose a layer to put on top. Enter takes the first, and Esc goes back"
        return f"Enter opens the first, {icons.PLUS} adds one as a layer, and Esc goes back"

    def _shown(self) -> object:
        return self.is_open() and (
            dpg.get_value(self._search),
            self.layout.stage_box.width,
            self._entries,
            self._purpose,
        )

    def _fill(self) -> None:
        if not self.is_open() or not self._entries:
            return
        px, found = self.ui.px, self._found()
        self._order(found)
        room = self.layout.stage_box.width - px(60) + px(_GAP)
        columns = max(1, int(room // px(_CARD + _GAP)))
        columns = min(columns, _STARTER_COLUMNS) if self._is_new else columns
        width = min(int(room // columns) - px(_GAP), px(_WIDEST))
        searching = dpg.get_value(self._search).strip()
        for heading, group in groupby(
            found, lambda entry: f"{len(found)} found" if searching else entry.category
        ):
            self.ui.heading("Start a new loop" if self._is_new else heading)
            entries = list(group)
            for first in range(0, len(entries), columns):
                with dpg.group(horizontal=True, horizontal_spacing=px(_GAP)):
                    for entry in entries[first : first + columns]:
                        self._card(entry, width)
        if not found:
            self.ui.text("No preset has those words in its name or description.", theme.DIM)

    def _card(self, entry: presets.Entry, width: int) -> None:
        ui, edge = self.ui, self.ui.px(2)
        current = entry.name == self.preset.name
        height, crop = width * thumbnails.SIZE[1] // thumbnails.SIZE[0], 0.125 * self._is_new
        with dpg.group() as card:
            button = dpg.add_image_button(
                self._blank, width=width - 2 * edge, height=round(height * (1 - 2 * crop)),
                uv_min=(0, crop), uv_max=(1, 1 - crop),
                callback=lambda: self._choose(entry), user_data=f"thumbnail.{entry.name}",
            )  # fmt: skip
            if self._is_new:
                ui.text(entry.title, font=ui.theme.strong, indent=edge)
                ui.text(entry.about, theme.DIM, ui.theme.small, indent=edge, wrap=width - 2 * edge)
                dpg.add_spacer(height=ui.px(6))
            else:
                ui.hint(button, entry.problem or entry.about)
                self._caption(entry, width, theme.ACCENT if current else theme.TEXT)
        style = ui.theme.style(
            {"FramePadding": (2, 2), "ItemSpacing": (0, 3), "FrameRounding": 6},
            Button=theme.ACCENT if current else theme.CLEAR, ButtonHovered=theme.TEXT,
            ButtonActive=theme.ACCENT,
        )  # fmt: skip
        dpg.bind_item_theme(card, style)
        ui.watch(
            button, partial(self._picture, entry), lambda tag: dpg.configure_item(button, texture_tag=tag)
        )

    def _caption(self, entry: presets.Entry, width: int, color: theme.Color) -> None:
        ui, is_own = self.ui, entry.category == presets.USER_CATEGORY
        room = width - ui.px(_PLUS) * (1 + is_own)
        with dpg.group(horizontal=True, xoffset=room):
            ui.text(
                ui.fitted(entry.title, room - ui.px(2), ui.theme.small),
                color,
                ui.theme.small,
                indent=ui.px(2),
            )
            with dpg.group(horizontal=True, horizontal_spacing=0):
                if is_own:
                    self._small_button(
                        "···", f"more.{entry.name}", partial(self._menu, entry), "Rename or delete"
                    )
                hint = self.workspace.actions.hint("Add it as a layer", "layer.add")
                self._small_button(icons.PLUS, f"add.{entry.name}", partial(self._add, entry), hint)

    def _small_button(self, label: str, name: str, run: Callable[[], object], hint: str) -> None:
        ui = self.ui
        button = dpg.add_button(label=label, width=ui.px(_PLUS), callback=lambda: run(), user_data=name)
        style = ui.theme.style(
            {"FramePadding": (0, 2)}, Text=theme.DIM, Button=theme.CLEAR, ButtonHovered=theme.HOVERED
        )
        dpg.bind_item_theme(button, style)
        ui.hint(button, hint)

    def _menu(self, entry: presets.Entry) -> None:
        own = self.workspace.user_presets

        def rename() -> None:
            remark = "Its file is renamed to match."
            ask_name(
                self.context, "Rename this preset", entry.title, "Rename", partial(own.rename, entry), remark
            )

        def delete() -> None:
            close_popup()
            own.delete(entry)

        left, top = dpg.get_mouse_pos(local=False)
        with self.ui.popup((left, top), _MENU, 2 * _PLUS) as menu:
            dpg.configure_item(menu, min_size=(1, 1))
            for label, run in (("Rename…", rename), ("Delete", delete)):
                name = f"preset.{run.__name__}"
                dpg.add_selectable(label=label, width=self.ui.px(_MENU), callback=run, user_data=name)

    def _picture(self, entry: presets.Entry) -> Item:
        return self._textures.get(self._files.get(entry, Path()), self._blank)

    def _choose(self, entry: presets.Entry) -> None:
        if self._purpose == "add":
            self._add(entry)
        elif self._is_new:
            self.workspace.switcher.start_new(entry, sent=self._edit)
        else:
            self.workspace.switcher.open(entry, sent=partial(self.modes.close, self.mode))

    def _edit(self) -> None:
        self.workspace.code.start_typing()
        self.client.pause(False)

    def _add(self, entry: presets.Entry) -> None:
        self.modes.close(self.mode)  # it makes way for the running loop
        self.workspace.layers.add_file(entry.path)
