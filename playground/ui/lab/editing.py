"""Editing the running preset: a draft that takes over when it is good, and the file that it came from."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from playground.engine import commands
from playground.engine.client import EngineClient, Failed
from playground.engine.settings import Settings
from playground.errors import PlaygroundError
from playground.files import drafts, presets
from playground.language.preset import Preset
from playground.language.reader import read_preset
from playground.ui import overrides
from playground.ui.lab.draft_store import DraftStore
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
        self._base = ""  # the last original that was good
        self.drafts = DraftStore(workers)
        self._draft: Path | None = None  # the one that typing goes into; with none, it begins another
        self.follow()

    @property
    def path(self) -> Path | None:
        """The file that is watched."""
        return self._watch.path if self._watch else None

    @property
    def edited(self) -> bool:
        return self.text != self._original

    @property
    def earlier_draft(self) -> Path | None:
        """This preset's next older draft than the one in the box, or else its newest."""
        paths = self.drafts.newest_first(self._file)
        after = paths.index(self._draft) + 1 if self._draft in paths else 0
        others = (*paths[after:], *paths[:after])
        return next(
            (path for path in others if self.drafts[path].text not in (self.text, self._original)), None
        )

    def type(self, text: str) -> None:
        """Keeps the text, on disk too, without trying it."""
        if text == self.text:
            return
        self.text = text
        if self.edited:
            self._draft = self._draft or drafts.new_path()
            self.drafts.put(self._draft, drafts.EditorDraft.now(self._file, self._base, text))
        else:
            self._drop_draft()

    def take_up(self, path: Path) -> None:
        self.follow()
        self._draft, self.text = path, self.drafts[path].text
        self.edit(self.text)

    def discard(self) -> None:
        self._drop_draft()
        self.revert()

    def _drop_draft(self) -> None:
        if self._draft:
            self.drafts.remove(self._draft)
        self._draft = None

    def edit(self, text: str, then: Callable[[], object] = bool) -> None:
        """Good text takes over, with the fields and the moved sliders kept. Bad text only sets `problem`.

        `then` is called when it is known which.
        """
        self.type(text)
        file = self._file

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
        self._draft = None
        self.edit(self._original)

    def save_as(self, title: str, then: Callable[[Path], object]) -> None:
        """Adds the draft and the settings to the user's presets, and carries on from that file."""

        def save() -> None:
            if self.problem:
                raise self.problem
            self._workers.loader.run(partial(_saved, self._client.settings, title), carry_on)

        def carry_on(saved: tuple[Path, Preset]) -> None:
            path, preset = saved
            if self.text == text:
                self._drop_draft()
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
                self._draft, self._original = None, text
                self.edit(text, reloaded)

        if (watch := self._watch) and not self._workers.watcher.busy:
            self._workers.watcher.run(watch.new_text, reload)

    def _load(self, new: Preset, file: str, then: Callable[[], object], failed: Failed = None) -> None:
        old = self._client.settings

        def running() -> None:
            self._running = new.text
            self._base = new.text if new.text == self._original else self._base
            then()

        command = commands.LoadPreset(new.text, file, keep_fields=True, params=overrides.params_for(new, old))
        self._client.send(command, running, failed)
        for view, colors in overrides.colors_for(new, old).items():
            self._client.send(commands.SetColors(view, colors))

    def _adopt(self) -> None:
        self._draft, settings = None, self._client.snapshot.settings
        file, text = settings.file, settings.preset.text
        if file != self._file:  # otherwise this may be an earlier edit of the same file, come back
            self._watch, self._original, self._base = None, text, text
        self._file, self._running, self.text, self.problem = file, text, text, None

        def found(watch: FileWatch | None) -> None:
            if watch and file == self._file:
                self._watch, self._original, self._base = watch, text, text

        self._workers.watcher.run(partial(FileWatch.find, settings, self._source()), found)


def _saved(settings: Settings, title: str) -> tuple[Path, Preset]:
    entry = presets.save(title, overrides.as_preset(settings, title))
    return entry.path, read_preset(entry.text, entry.path.name)
