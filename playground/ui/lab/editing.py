"""Editing the running preset: a draft that takes over when it is good, and the file that it came from."""

import unicodedata
from collections.abc import Callable
from functools import partial
from pathlib import Path

import tomlkit

from playground.engine import commands
from playground.engine.client import EngineClient, Failed
from playground.engine.settings import Settings
from playground.errors import PlaygroundError
from playground.files import presets
from playground.language.preset import Preset
from playground.language.reader import read_preset
from playground.ui.lab.file_watch import FileWatch
from playground.ui.workers import Workers


class Editing:
    """Call `follow` in each frame, and `poll` a few times a second. `source` gives the file last opened."""

    def __init__(self, client: EngineClient, workers: Workers, source: Callable[[], Path | None]) -> None:
        self._client, self._workers, self._source = client, workers, source
        self.text = ""  # the draft, good or bad
        self.problem: PlaygroundError | None = None
        self._watch: FileWatch | None = None
        self._file = self._running = self._original = ""
        self._set_aside: dict[str, str] = {}  # by file, the drafts that something else replaced
        self.follow()

    @property
    def path(self) -> Path | None:
        """The file that is watched."""
        return self._watch.path if self._watch else None

    @property
    def edited(self) -> bool:
        return self.text != self._original

    @property
    def earlier_draft(self) -> str | None:
        draft = self._set_aside.get(self._file)
        return None if draft == self.text else draft

    def edit(self, text: str, then: Callable[[], object] = bool) -> None:
        """Good text takes over, with the fields and the moved sliders kept. Bad text only sets `problem`.

        `then` is called when it is known which.
        """
        self.text, file = text, self._file

        def judged(problem: PlaygroundError | None = None) -> None:
            if (self.text, self._file) == (text, file):
                self.problem = problem
                then()

        def load(new: Preset) -> None:
            if (self.text, self._client.settings.file) != (text, file):
                return
            if new.text == self._client.settings.preset.text == self._running:
                judged()
            else:
                self._load(new, file, judged, judged)

        self._workers.loader.run(partial(read_preset, text, file), load, judged)

    def revert(self) -> None:
        self._keep_draft()
        self.edit(self._original)

    def save_as(self, title: str, then: Callable[[Path], object]) -> None:
        """Adds the draft to the user's presets, sliders as they stand, and carries on from that file."""

        def save() -> None:
            if self.problem:
                raise self.problem
            self._workers.loader.run(partial(_saved, self._client.settings, title), carry_on)

        def carry_on(saved: tuple[Path, Preset]) -> None:
            path, preset = saved
            if self.text == text:
                self._original = text
            self._load(preset, path.name, self._adopt)
            then(path)

        self.edit(text := self.text, save)

    def follow(self) -> None:
        """Takes up the running preset, if something else has changed it."""
        settings = self._client.snapshot.settings
        if (settings.file, settings.preset.text) != (self._file, self._running):
            self._adopt()

    def poll(self, reloaded: Callable[[], object]) -> None:
        """Takes up the watched file once a change to it has settled."""

        def reload(text: str | None) -> None:
            if text is not None and watch is self._watch:
                self._keep_draft()
                self._original = text
                self.edit(text, reloaded)

        if (watch := self._watch) and not self._workers.watcher.busy:
            self._workers.watcher.run(watch.new_text, reload)

    def _load(self, new: Preset, file: str, then: Callable[[], object], failed: Failed = None) -> None:
        old = self._client.settings.preset.params
        kept = {
            name: value
            for name, value in _moved(self._client.settings).items()
            if (each := new.params.get(name))
            and (each.value, each.options) == (old[name].value, old[name].options)
        }

        def running() -> None:
            self._running = new.text
            then()

        self._client.send(commands.LoadPreset(new.text, file, keep_fields=True, params=kept), running, failed)

    def _keep_draft(self) -> None:
        if self.edited:
            self._set_aside[self._file] = self.text

    def _adopt(self) -> None:
        self._keep_draft()
        settings = self._client.snapshot.settings
        file, text = settings.file, settings.preset.text
        if file != self._file:  # otherwise this may be an earlier edit of the same file, come back
            self._watch, self._original = None, text
        self._file, self._running, self.text, self.problem = file, text, text, None

        def found(watch: FileWatch | None) -> None:
            if watch and file == self._file:
                self._watch, self._original = watch, text

        self._workers.watcher.run(partial(FileWatch.find, settings, self._source()), found)


def _moved(settings: Settings) -> dict[str, float]:
    own = settings.preset.params
    return {name: value for name, value in settings.params.items() if value != own[name].value}


def _saved(settings: Settings, title: str) -> tuple[Path, Preset]:
    document = tomlkit.parse(settings.preset.text)
    document["title"] = title
    for name, value in _moved(settings).items():
        options, table = settings.preset.params[name].options, document["params"]
        key = next(key for key in table if unicodedata.normalize("NFKC", key) == name)
        holder, key = (table[key], "value") if isinstance(table[key], dict) else (table, key)
        holder[key] = options[int(value)] if options else value
    entry = presets.save(title, tomlkit.dumps(document))
    return entry.path, read_preset(entry.text, entry.path.name)
