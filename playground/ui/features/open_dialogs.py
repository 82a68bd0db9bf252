"""A list over the stage with a search box above it: type, then Up, Down and Enter, or click."""

import os
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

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
from playground.live.cameras import LiveFrame
from playground.live.pictures import is_user_video
from playground.live.sound import FileSource, Sound
from playground.media import movies, sounds
from playground.media.movies import MovieFrame
from playground.timeline.take_media import sound_of
from playground.timeline.takes import Player
from playground.ui import icons, theme
from playground.ui.feature import Feature, WindowContext
from playground.ui.keyboard import ENTER
from playground.ui.theme import Item
from playground.ui.widgets import INSET, PANEL_WIDTH, inside, legible
from playground.workspace import feeding
from playground.workspace.actions import Action
from playground.workspace.client import Failed
from playground.workspace.feeding import Originals
from playground.workspace.modes import Mode

_MOST_ROWS = 1000
_LIST_WIDTH = 640
_ICONS = {".toml": icons.CODE, ".take": icons.FILM, **dict.fromkeys(patterns.SUFFIXES, icons.SPARKLES)}
_ICONS |= {sets.SUFFIX: icons.PRESENTATION} | dict.fromkeys(inputs.ARRAY_SUFFIXES, icons.LAYOUT_GRID)
_ICONS |= dict.fromkeys(movies.SUFFIXES, icons.VIDEO)
_ICONS |= dict.fromkeys(sounds.SUFFIXES, icons.PLAY)
_AUTOMATIC = "what suits it"

Contents = str | list[Pattern] | tuple[Take, State] | State | sets.SetList | feeding.Feed | FileSource
Removal = commands.SetInput | commands.SetPicture


class Row(NamedTuple):
    label: str
    choose: Callable[[], object]


class ListDialog:
    """`rows` gives the list for what is typed, on another thread. `extras` adds controls under the box."""

    def __init__(
        self,
        context: WindowContext,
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
            width = int(min(ui.px(_LIST_WIDTH), room - ui.px(48)))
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
    def __init__(self, context: WindowContext) -> None:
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


class Photos(Feature):
    def actions(self) -> list[Action]:
        return [
            Action(
                "remove_photo", "Take the picture away", self._remove_all, "Shift+O", "File",
                enabled=lambda: bool(self._removals()),
            )
        ]  # fmt: skip

    def _removals(self) -> dict[str, Removal]:
        """By what each picture is called. Those that the preset's own files give are a part of it."""
        declared, replaced = self.preset.inputs, self.context.switcher.replaced
        fed: dict[str, Removal] = {
            f"input {name}": commands.SetInput(name, None)
            for name, given in self.settings.inputs.items()
            if declared[name].kind == "picture"
            and (name in replaced or not declared[name].file or is_user_video(given))
        }
        return fed | {f"start of {name}": commands.SetPicture(name, None) for name in self.settings.pictures}

    def _remove(self, *names: str) -> None:
        removals, before = self._removals(), self.settings
        for command in (removals[name] for name in names if name in removals):
            self.workers.loader.run(partial(before.after, command), partial(self._send, command))
        self.notices.toast(f"The picture is gone. {self.key('open')} opens another")

    def _send(self, command: Removal, _: object) -> None:
        self.client.send(command)

    def _remove_all(self) -> None:
        self._remove(*self._removals())

    def panel(self) -> None:
        self.ui.made_when(lambda: bool(self._removals()), self._section)

    def _section(self) -> None:
        self.ui.heading("Input")
        self.ui.rebuilt(self._labels, self._rows)

    def _labels(self) -> dict[str, str]:
        return {name: self._label(name) for name in self._removals()}

    def _label(self, name: str) -> str:
        match self.settings.inputs.get(name.removeprefix("input ")):
            case MovieFrame(movie=movie):
                return f"{icons.VIDEO}  {legible(movie.name)}"
            case LiveFrame(kind=kind, is_live=True):
                return f"{icons.CAMERA}  {kind}"
        return f"{icons.IMAGE}  {name}"

    def _rows(self) -> None:
        ui, px = self.ui, self.ui.px
        for name, label in self._labels().items():
            with dpg.group(horizontal=True, xoffset=px(PANEL_WIDTH - 30)):
                ui.text(ui.fitted(label, px(PANEL_WIDTH - 50)), theme.DIM, indent=px(INSET))
                ui.button(
                    icons.X, partial(self._remove, name), name=f"remove {name}", flat=True, width=px(30),
                    hint=self.context.actions.hint("Take it away", "remove_photo"),
                )  # fmt: skip
