"""The dialogs that open a file of any kind, and that search a catalogue of patterns.

The file list is our own, because Dear PyGui's dialog cannot open non-ASCII paths on Windows.
"""

import os
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import dearpygui.dearpygui as dpg

from playground.engine import commands
from playground.engine.engine import Engine
from playground.engine.settings import Settings
from playground.errors import PlaygroundError
from playground.files import as_path
from playground.formats import inputs, patterns, presets, sets, sources, stills
from playground.formats.patterns.pattern import Pattern
from playground.formats.state import State
from playground.formats.takes import Take
from playground.live.sound import Sound
from playground.live.sound_sources import FileSource
from playground.media import movies, sounds
from playground.timeline.soundtrack import sound_of
from playground.timeline.takes import Player
from playground.ui import icons, theme
from playground.ui.actions import Action
from playground.ui.feature import Context, Feature
from playground.ui.files import feeding
from playground.ui.files.list_dialog import ListDialog, Row
from playground.ui.modes import Mode
from playground.ui.originals import Originals
from playground.ui.widgets import legible
from playground.workspace.client import Failed

_ICONS = {".toml": icons.CODE, ".take": icons.FILM, **dict.fromkeys(patterns.SUFFIXES, icons.SPARKLES)}
_ICONS |= {sets.SUFFIX: icons.PRESENTATION} | dict.fromkeys(inputs.ARRAY_SUFFIXES, icons.LAYOUT_GRID)
_ICONS |= dict.fromkeys(movies.SUFFIXES, icons.VIDEO)
_ICONS |= dict.fromkeys(sounds.SUFFIXES, icons.PLAY)
_AUTOMATIC = "what suits it"

Contents = str | list[Pattern] | tuple[Take, State] | State | sets.SetList | feeding.Feed | FileSource


def _read(path: Path, settings: Settings, target: str | None, originals: Originals) -> Contents:
    """All that is slow about opening a file."""
    match sources.kind_of(path):
        case "patterns":
            return patterns.read(path)
        case "preset":
            return presets.read(path)
        case "set":
            return sets.read(path)
        case "take":
            take = Take(path).verified()
            sound_of(take)  # which is then cached
            return take, take.keyframe(0)
        case "video":
            return feeding.video(path, settings, target, originals)
        case "sound":
            return FileSource(path)
        case "arrays":
            return feeding.arrays(path, settings, target, originals)
    return stills.read_state(path) or feeding.picture(path, settings, target, originals)


def _start_of(pattern: Pattern) -> State:
    Settings.of(state := pattern.state())  # reads its preset, which is then cached
    return state


def _play(take: Take, start: State, engine: Engine) -> None:
    if (engine.preset.text, engine.shape, engine.step) == (start.preset_text, start.shape, start.step):
        Player(engine, take)  # otherwise its start was refused


class OpenDialogs(Feature):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._folder = (context.export.folder if context.export.folder.is_dir() else Path()).resolve()
        self._target = _AUTOMATIC
        self._catalogue: list[Pattern] = []

    def build(self) -> None:
        context = self.context
        if source := context.switcher.source:
            self.workers.loader.run(
                lambda: patterns.read(source) if sources.kind_of(source) == "patterns" else [],
                self._offer_catalogue,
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

    def _offer_catalogue(self, found: list[Pattern]) -> None:
        if len(found) > 1:
            self._catalogue = found
            name, key = found[0].path.name, self.key("find_pattern")
            self.notices.offer(f"{name} has {len(found)} patterns. {key} lists them")

    def actions(self) -> list[Action]:
        return [
            Action("open", "Open…", lambda: self._files.show(), "O", "File", icons.FOLDER_OPEN),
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
                    "open into", lambda: [_AUTOMATIC, *feeding.targets(self.preset)], self._chosen,
                    partial(setattr, self, "_target"), width=230,
                    hint="For a picture or an array. An input feeds the loop; a field only starts from it",
                )  # fmt: skip
            ui.text(lambda: ui.fitted(str(self._folder), ui.px(390), keep_end=True), theme.DIM)

    def _pattern_extras(self) -> None:
        self.ui.text(lambda: legible(self._catalogue[0].path.name) if self._catalogue else "", theme.DIM)

    def _chosen(self) -> str:
        return self._target if self._target in feeding.targets(self.preset) else _AUTOMATIC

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
            Row(str(each), partial(self._open_pattern, each, self._patterns))
            for each in patterns.search(self._catalogue, typed)
        ]

    def open(self, path: Path) -> None:
        """The list makes way for the running loop. A file that cannot be opened brings it back."""
        target, originals = feeding.targets(self.preset).get(self._target), self.context.switcher.originals
        self._load(
            partial(_read, path, self.settings, target, originals), partial(self._take_up, path), self._files
        )

    def _load(self, read: Callable[[], Contents], then: Callable[[Any], object], dialog: ListDialog) -> None:
        self.modes.close(self.modes.overlay)
        self.workers.loader.run(read, then, partial(self._refuse, dialog))

    def _refuse(self, dialog: ListDialog, error: PlaygroundError) -> None:
        dialog.show_again()
        raise error

    def _take_up(self, path: Path, contents: Contents) -> None:
        self._folder, message = path.parent.resolve(), f"Opened {path.name}"
        opened, refused = partial(self.notices.announce, message), partial(self._refuse, self._files)
        match contents:
            case list([pattern]):
                self._open_pattern(pattern, self._files)
            case list():
                self._catalogue = contents
                self._patterns.show()
            case str(text):
                self.context.switcher.source = path
                self.context.switcher.load(lambda: text, path.name, path, then=opened, failed=refused)
            case tuple((Take() as take, start)):
                self.client.send(commands.Restore(start), opened, refused)
                self.client.call(partial(_play, take, start))
                self.client.pause(False)
            case sets.SetList():
                opened()
                self.context.show.open(contents, path)
            case State():
                self.client.send(commands.Restore(contents), opened, refused)
            case FileSource():
                self.client.call(lambda engine: Sound.of(engine).play(contents))
                self.client.pause(False)
            case feeding.Feed():
                self._feed(contents, f"{message} {contents.where}", refused)

    def _feed(self, feed: feeding.Feed, message: str, refused: Failed) -> None:
        switcher, (*first, last) = self.context.switcher, feed.commands
        if isinstance(last, commands.SetPicture):
            message += f". {self.key('reset')} starts from it again"
        elif isinstance(last, commands.SetInput):
            message += f". {self.key('remove_photo')} takes it away"
        message = "\n".join([message, *feed.remarks])
        for command in first:
            self.client.send(command, failed=refused)
        self.client.send(last, partial(self.notices.announce, message), refused)
        switcher.replaced.update(feed.inputs)
        switcher.painted |= isinstance(last, commands.SetField)

    def _open_pattern(self, pattern: Pattern, dialog: ListDialog) -> None:
        def start(state: State) -> None:
            opened = partial(self.notices.announce, f"Opened {pattern.name}")
            self.client.send(commands.Restore(state), opened, partial(self._refuse, dialog))

        self._load(partial(_start_of, pattern), start, dialog)


def _matches(name: str, word: str, *, is_file: bool) -> bool:
    hidden = name.startswith(".") and not word.startswith(".")
    known = not is_file or Path(name).suffix.lower() in sources.SUFFIXES
    return known and not hidden and word.casefold() in name.casefold()
