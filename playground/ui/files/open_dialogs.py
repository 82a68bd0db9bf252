"""The dialogs that open a picture, a saved frame, a take, a preset or a pattern, and search a catalogue.

The file list is our own, because Dear PyGui's dialog cannot open non-ASCII paths on Windows.
"""

import os
from functools import partial
from pathlib import Path

import dearpygui.dearpygui as dpg

from playground.engine import commands
from playground.files import images, patterns, presets, sources, stills
from playground.files.patterns.pattern import Pattern
from playground.files.reading import as_path
from playground.files.takes import Take
from playground.timeline.takes import Player
from playground.ui import icons, theme
from playground.ui.actions import Action
from playground.ui.feature import Context, Feature
from playground.ui.files.list_dialog import ListDialog, Row
from playground.ui.modes import Mode
from playground.ui.widgets import legible

_ICONS = {".toml": icons.CODE, ".take": icons.FILM, **dict.fromkeys(patterns.SUFFIXES, icons.SPARKLES)}


class OpenDialogs(Feature):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._folder = (context.export.folder if context.export.folder.is_dir() else Path()).resolve()
        self._field = "a"
        self._catalogue: list[Pattern] = []

    def build(self) -> None:
        context, source = self.context, self.engine.source
        if source and sources.kind_of(source) == "patterns" and len(found := patterns.read(source)) > 1:
            self._catalogue = found
            self.notices.toast(
                f"{source.name} has {len(found)} patterns. {self.key('find_pattern')} lists them", 8
            )
        self._files = ListDialog(
            context, Mode.FILES, "Open", "Type a name or a path", self._file_rows, self._file_extras
        )
        self._patterns = ListDialog(
            context,
            Mode.PATTERNS,
            "Patterns",
            "Search by name, code or #index",
            self._pattern_rows,
            self._pattern_extras,
        )

    def actions(self) -> list[Action]:
        return [
            Action("open", "Open…", lambda: self._files.show(), "O", "File", icons.FOLDER_OPEN, divides=True),
            Action(
                "find_pattern", "Find a pattern…", lambda: self._patterns.show(), "Ctrl+F", "File",
                enabled=lambda: bool(self._catalogue),
            ),
            # An open list has the arrows, even after a click has taken the keyboard from its box.
            Action("list.move", "Move in the list", bool, "Up", other_keys=("Down",), enabled=self._listing),
        ]  # fmt: skip

    def _listing(self) -> bool:
        return self.modes.overlay in (Mode.FILES, Mode.PATTERNS)

    def tick(self, seconds: float) -> None:
        (self._files if Mode.FILES in self.modes else self._patterns).tick()

    def _file_extras(self) -> None:
        ui = self.ui
        with dpg.group(horizontal=True, horizontal_spacing=ui.px(12)):
            with dpg.group():
                ui.choice(
                    "a picture starts field", lambda: list(self.engine.preset.fields), self._picture_field,
                    partial(setattr, self, "_field"), width=230, hint="A saved frame opens whole instead",
                )  # fmt: skip
            ui.text(lambda: ui.fitted(str(self._folder), ui.px(390), keep_end=True), theme.DIM)

    def _pattern_extras(self) -> None:
        self.ui.text(lambda: legible(self._catalogue[0].path.name) if self._catalogue else "", theme.DIM)

    def _picture_field(self) -> str:
        fields = self.engine.preset.fields
        return self._field if self._field in fields else next(iter(fields))

    def _file_rows(self, typed: str) -> list[Row]:
        """What is typed may be a part of a name, or a path that ends in one."""
        head, word = os.path.split(typed.strip().strip("\"'"))  # Explorer copies a path with quotes around it
        folder = self._folder / as_path(head)
        try:
            with os.scandir(folder) as entries:
                found = [(not entry.is_dir(), entry.name) for entry in entries]
        except OSError:
            return [Row(f"{icons.TRIANGLE_ALERT}  {folder} cannot be listed", lambda: None)]
        listed = [
            (name != word, is_file, name.casefold(), name)
            for is_file, name in [(False, ".."), *found]
            if name in (word, ".." * (not word)) or _matches(name, word, is_file=is_file)
        ]
        return [
            Row(
                f"{_ICONS.get(Path(name).suffix.lower(), icons.IMAGE)}  {name}",
                partial(self.open, folder / name),
            )
            if is_file
            else Row(f"{icons.FOLDER_OPEN}  {name}", partial(self._enter, folder / name))
            for _, is_file, _, name in sorted(listed)
        ]

    def _enter(self, folder: Path) -> None:
        self._folder = folder.resolve()
        self._files.show()

    def _pattern_rows(self, typed: str) -> list[Row]:
        return [
            Row(str(each), partial(self._open_pattern, each))
            for each in patterns.search(self._catalogue, typed)
        ]

    def open(self, path: Path) -> None:
        """A file that cannot be opened changes nothing, and leaves the list up."""
        kind, message = sources.kind_of(path), f"Opened {path.name}"
        if kind == "patterns":
            found = patterns.read(path)
            if len(found) == 1:
                self._open_pattern(found[0])
            else:
                self._catalogue = found
                self._patterns.show()
            return
        if kind == "preset":
            self.engine.source = path
            self.context.switcher.open(presets.Entry(path.stem, path, "", path.stem))
        elif kind == "take":
            take = Take(path).verified()
            self.engine.apply(commands.Restore(take.keyframe(0)))
            Player(self.engine, take)
            self.clock.paused = False
        elif state := stills.read_state(path):
            self.engine.apply(commands.Restore(state))
        else:
            self.engine.apply(commands.SetPicture(self._picture_field(), images.read_image(path)))
            message += f" as the starting image of field {self._picture_field()}"
            message += f". {self.key('reset')} starts from it again"
        self._folder = path.parent.resolve()
        self._opened(message)

    def _open_pattern(self, pattern: Pattern) -> None:
        self.engine.apply(commands.Restore(pattern.state()))
        self._opened(f"Opened {pattern.name}")

    def _opened(self, message: str) -> None:
        self.modes.close(self.modes.overlay)
        self.notices.announce(message)


def _matches(name: str, word: str, *, is_file: bool) -> bool:
    hidden = name.startswith(".") and not word.startswith(".")
    known = not is_file or Path(name).suffix.lower() in sources.SUFFIXES
    return known and not hidden and word.casefold() in name.casefold()
