"""Finding files and presets, opening a file of any kind into the running loop, and taking pictures away."""

import unicodedata
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from playground import resources
from playground.engine import commands
from playground.engine.engine import Engine
from playground.engine.settings import Settings
from playground.errors import PlaygroundError, warn_once
from playground.formats import patterns, presets, recents, sets, sources, stills
from playground.formats.patterns.pattern import Pattern
from playground.formats.state import State
from playground.formats.takes import Take
from playground.live.cameras import LiveFrame
from playground.live.pictures import is_user_video
from playground.live.sound import FileSource
from playground.media.movies import MovieFrame
from playground.timeline.take_media import sound_of
from playground.timeline.takes import Player
from playground.workspace import autosave, feeding
from playground.workspace.devices import SoundDeck
from playground.workspace.feeding import Originals
from playground.workspace.jobs import Failed
from playground.workspace.part import ModelPart, Services
from playground.workspace.show import Show
from playground.workspace.switcher import Callback, PresetSwitcher

Contents = str | list[Pattern] | tuple[Take, State] | State | sets.SetList | feeding.Feed | FileSource
Removal = commands.SetInput | commands.SetPicture


class FileQuestion(NamedTuple):
    """A use for a file, other than opening it."""

    title: str
    suffixes: Sequence[str]
    use: Callable[[Path, Callback], object]  # also takes what to call if the file is refused


class FileOpener(ModelPart):
    """Opens files in the background. If one is refused, `refused` is called before the error is shown."""

    def __init__(
        self, services: Services, switcher: PresetSwitcher, show: Show, sound: SoundDeck, folder: Path
    ) -> None:
        super().__init__(services)
        self._switcher, self._show, self._sound = switcher, show, sound
        self.folder = (folder if folder.is_dir() else Path()).resolve()  # the one that is listed
        self.target = ""  # one of `feeding.targets`, if the user has chosen where pictures and arrays go
        self.catalogue: list[Pattern] = []  # of the last file that held several patterns
        self.request: FileQuestion | None = None  # what the list of files is showing for
        self.asked: Callback = bool  # shows that list

    def ask(self, request: FileQuestion | None = None) -> None:
        """Have the user choose a file: for some use, or else to open."""
        self.request = request
        self.asked()

    def start(self) -> None:
        if source := self._switcher.source:
            self.jobs.loader.run(
                lambda: patterns.read(source) if sources.kind_of(source) == "patterns" else [],
                self._offer_catalogue,
            )
            if not any(
                map(source.resolve().is_relative_to, (resources.PRESETS, autosave.folder().resolve()))
            ):
                self._remember(source)

    def _remember(self, path: Path) -> None:
        """Add a file to the recent ones."""
        add = partial(recents.add, recents.place(), path)
        self.jobs.watcher.run(add, failed=lambda error: warn_once(f"Recent files are not kept: {error}"))

    def _offer_catalogue(self, found: list[Pattern]) -> None:
        if len(found) > 1:
            self.catalogue = found
            name, key = found[0].path.name, self.key("find_pattern")
            self.notices.offer(f"{name} has {len(found)} patterns. {key} lists them")

    def open(self, path: Path, refused: Callback = bool, listed: Callback = bool) -> None:
        """Open a file. If it holds several patterns, they become the `catalogue`, and `listed` is called."""
        if self.request:
            self.folder = path.parent.resolve()
            self.modes.close(self.modes.overlay)
            self.request.use(path, refused)
            self._remember(path)
            return
        target = feeding.targets(self.preset).get(self.target)
        read = partial(_read, path, self.settings, target, self.layer.picture_input, self._switcher.originals)
        self._load(read, partial(self._take_up, path, refused, listed), refused)

    def open_pattern(self, pattern: Pattern, refused: Callback = bool) -> None:
        def start(state: State) -> None:
            opened = partial(self.notices.announce, f"Opened {pattern.name}")
            self.client.send(commands.Restore(state), opened, partial(_refuse, refused))

        self._load(partial(_start_of, pattern), start, refused)

    def _load(self, read: Callable[[], Contents], then: Callable[[Any], object], refused: Callback) -> None:
        self.modes.close(self.modes.overlay)  # a list makes way for the running loop
        self.jobs.loader.run(read, then, partial(_refuse, refused))

    def _take_up(self, path: Path, refused: Callback, listed: Callback, contents: Contents) -> None:
        self.folder, message = path.parent.resolve(), f"Opened {path.name}"
        self._remember(path)
        opened, failed = partial(self.notices.announce, message), partial(_refuse, refused)
        match contents:
            case list([pattern]):
                self.open_pattern(pattern, refused)
            case list():
                self.catalogue = contents
                listed()
            case str(text):
                self._switcher.source = path
                self._switcher.load(lambda: text, path.name, path, then=opened, failed=failed)
            case tuple((Take() as take, start)):
                self.client.send(commands.Restore(start), opened, failed)
                self.client.call(partial(_play, take, start))
                self.client.pause(False)
            case sets.SetList():
                opened()
                self._show.open(contents, path)
            case State():
                self.client.send(commands.Restore(contents), opened, failed)
            case FileSource():
                self._sound.play(contents)
                self.client.pause(False)
            case feeding.Feed():
                self._feed(contents, f"{message} {contents.where}", failed)

    def _feed(self, feed: feeding.Feed, message: str, failed: Failed) -> None:
        switcher, (*first, last) = self._switcher, feed.commands
        if isinstance(last, commands.SetPicture):
            message += f". {self.key('reset')} starts from it again"
        elif isinstance(last, commands.SetInput) and self.preset.inputs[last.name].kind == "picture":
            message += f". {self.key('remove_photo')} takes it away"
        message = "\n".join([message, *feed.remarks])
        for command in first:
            self.client.send(command, failed=failed)
        self.client.send(last, partial(self.notices.announce, message), failed)
        switcher.replaced.update(feed.inputs)
        switcher.painted |= isinstance(last, commands.SetField)

    def removals(self) -> dict[str, Removal]:
        """The commands that take away the user's pictures, by what each is called."""
        declared, replaced = self.preset.inputs, self._switcher.replaced
        fed: dict[str, Removal] = {
            f"input {name}": commands.SetInput(name, None)
            for name, given in self.settings.inputs.items()
            if declared[name].kind == "picture"
            and (name in replaced or not declared[name].file or is_user_video(given))
        }
        return fed | {f"start of {name}": commands.SetPicture(name, None) for name in self.settings.pictures}

    def title_of(self, use: str) -> str:
        """What the user knows one of the `removals` by: its file's name, where there is one."""
        match picture := feeding.pictures_of(self.settings)[use]:
            case MovieFrame(movie=movie):
                return movie.name
            case LiveFrame(kind=kind, is_live=True):
                return kind
        title = self._switcher.originals.file_of(picture) or "a saved picture"
        return title if use == f"input {self.preset.picture_input}" else f"{title} ({use})"

    def remove(self, *names: str) -> None:
        """Take away some of the `removals`, or all."""
        removals, before = self.removals(), self.settings
        for command in (each for name, each in removals.items() if not names or name in names):
            # Working out the settings reads the preset anew, which is then cached.
            self.jobs.loader.run(partial(before.after, command), partial(self._send, command))
        self.notices.toast(f"The picture is gone. {self.key('open')} opens another")

    def _send(self, command: Removal, _: object) -> None:
        self.client.send(command)


def _refuse(refused: Callback, error: PlaygroundError) -> None:
    refused()
    raise error


def _read(
    path: Path, settings: Settings, target: str | None, of_layer: str | None, originals: Originals
) -> Contents:
    """Do all that is slow about opening a file. With no `target`, a picture goes to the input `of_layer`."""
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
            return feeding.video(path, settings, target or of_layer, originals)
        case "sound":
            return FileSource(path)
        case "arrays":
            return feeding.arrays(path, settings, target, originals)
    return stills.read_state(path) or feeding.picture(path, settings, target or of_layer, originals)


def _start_of(pattern: Pattern) -> State:
    Settings.of(state := pattern.state())  # reads its preset, which is then cached
    return state


def _play(take: Take, start: State, engine: Engine) -> None:
    if (engine.preset.text, engine.shape, engine.step) == (start.preset_text, start.shape, start.step):
        Player(engine, take)  # otherwise its start was refused


def matching_presets(entries: Sequence[presets.Entry], typed: str) -> list[presets.Entry]:
    """The presets that hold every word, whatever its case and accents. Names count before descriptions."""
    words = _plain(typed).split()

    def holding(*parts: str) -> bool:
        return all(word in _plain(" ".join(parts)) for word in words)

    named = [each for each in entries if holding(each.name, each.title, each.category)]
    named.sort(key=lambda each: _plain(each.name) != _plain(typed).strip())  # its very name comes first
    return named + [each for each in entries if each not in named and holding(each.title, each.about)]


def _plain(text: str) -> str:
    return "".join(c for c in unicodedata.normalize("NFKD", text.casefold()) if not unicodedata.combining(c))
