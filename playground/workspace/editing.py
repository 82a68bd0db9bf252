"""The editor's drafts, in memory and, a moment later, on disk."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from playground.core.language.outline import read_outline
from playground.core.language.preset import Preset
from playground.core.language.reader import read_preset
from playground.engine import commands, overrides
from playground.engine.settings import Settings
from playground.errors import InputError, PlaygroundError
from playground.formats import drafts, inputs, presets
from playground.formats.drafts import EditorDraft
from playground.formats.state import State
from playground.live.cameras import LiveFrame
from playground.workspace.client import EngineClient, Failed
from playground.workspace.feeding import Originals
from playground.workspace.jobs import JobQueues
from playground.workspace.switcher import PresetSwitcher


class DraftStore:
    def __init__(self, workers: JobQueues) -> None:
        self._writer = workers.writer
        self._drafts: dict[Path, EditorDraft] = {}
        workers.loader.run(drafts.load_all, self._drafts.update)

    def __getitem__(self, path: Path) -> EditorDraft:
        return self._drafts[path]

    def newest_first(self, file: str | None = None) -> list[Path]:
        """Those of one preset, or of all."""
        name = file and drafts.stored_name(file)
        paths = [path for path, draft in self._drafts.items() if name in (None, draft.file)]
        return sorted(paths, key=lambda path: self._drafts[path].written)[::-1]

    def put(self, path: Path, draft: EditorDraft) -> None:
        self._drafts[path] = draft
        self._writer.run(partial(self._write, path, draft))

    def remove(self, path: Path) -> None:
        del self._drafts[path]
        self._writer.run(partial(self._write, path, None))

    def _write(self, path: Path, draft: EditorDraft | None) -> None:
        if self._drafts.get(path) is draft:  # or more has been typed since
            drafts.write(path, draft)


class FileWatch:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._read = self._seen = self._stamp()

    @classmethod
    def find(cls, settings: Settings, source: Path | None) -> "FileWatch | None":
        path = presets.origin(settings.preset.text, settings.file, source)
        if not path:
            return None
        watch = cls(path)  # and it is looked at again, as it may have changed before the watch began
        return watch if presets.origin(settings.preset.text, settings.file, path) else None

    def new_text(self) -> str | None:
        """The file's text, once a change to it has settled between two calls."""
        before, self._seen = self._seen, self._stamp()
        if self._seen in (None, self._read) or self._seen != before:
            return None
        self._read = self._seen
        return presets.read(self.path)

    def _stamp(self) -> tuple[int, int] | None:
        """None while the file is away, as it is for a moment when some editors save."""
        try:
            status = self.path.stat()
        except OSError:
            return None
        return status.st_mtime_ns, status.st_size


class Editing:
    """Call `follow` in each frame, and `poll` a few times a second."""

    def __init__(self, client: EngineClient, workers: JobQueues, switcher: PresetSwitcher) -> None:
        self._client, self._workers, self._switcher = client, workers, switcher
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
            self.drafts.put(self._draft, drafts.EditorDraft.now(self._file, self._base, text, self.path))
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

    def edit(self, text: str, then: Callable[[], object] = bool, *, reread: bool = False) -> None:
        """Good text takes over, with the fields and the moved sliders kept. Bad text only sets `problem`.

        `then` is called when it is known which. A file is read if its name is new, or to `reread`.
        """
        self.type(text)
        file, now, switcher = self._file, self._client.settings, self._switcher
        settled = frozenset(switcher.replaced if reread else now.preset.inputs)

        def judged(problem: PlaygroundError | None = None) -> None:
            if (self.text, self._file) == (text, file):
                self.problem = problem
                then()

        def load(found: tuple[Preset, Mapping[str, np.ndarray]]) -> None:
            new, files = found
            if (self.text, self._client.settings.file) != (text, file):
                return
            if new.text == self._client.settings.preset.text == self._running and not files:
                judged()
            else:
                self._load(new, file, files, judged, judged)

        def read() -> tuple[Preset, Mapping[str, np.ndarray]]:
            path = watched or presets.origin(base, file, switcher.source)  # the watch may not have begun
            return _read(State(text, file, now.shape), path, now, settled, switcher.originals)

        watched, base = self.path, self._base
        self._workers.loader.run(read, load, judged)

    def revert(self) -> None:
        self._draft = None
        self.edit(self._original)

    def save_as(self, title: str, then: Callable[[Path], object]) -> None:
        """Adds the draft and the settings to the user's presets, and carries on from that file."""

        def save() -> None:
            if self.problem:
                raise self.problem
            self._workers.loader.run(
                partial(_saved, self._client.settings, title, self._switcher.originals), carry_on
            )

        def carry_on(saved: tuple[Path, Preset]) -> None:
            path, preset = saved
            if self.text == text:
                self._drop_draft()
            self._load(preset, path.name, self._client.settings.inputs, self._adopt)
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
                self.edit(text, reloaded, reread=True)

        if (watch := self._watch) and not self._workers.watcher.busy:
            self._workers.watcher.run(watch.new_text, reload)

    def _load(
        self,
        new: Preset,
        file: str,
        files: Mapping[str, np.ndarray],
        then: Callable[[], object],
        failed: Failed = None,
    ) -> None:
        old = self._client.settings

        def running() -> None:
            self._running = new.text
            self._base = new.text if new.text == self._original else self._base
            then()

        command = commands.LoadPreset(
            new.text, file, keep_fields=True, params=overrides.params_for(new, old), inputs=files,
            finish=overrides.finish_for(new, old), bindings=overrides.bindings_for(new, old),
        )  # fmt: skip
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

        self._workers.watcher.run(partial(FileWatch.find, settings, self._switcher.source), found)


def _read(
    edit: State, path: Path | None, running: Settings, settled: Collection[str], originals: Originals
) -> tuple[Preset, Mapping[str, np.ndarray]]:
    """The preset, and the files that had to be read for it: those of `settled` inputs only if renamed."""
    text, file = edit.preset_text, edit.preset_file
    outline = read_outline(text, file)
    alike = running.alike_inputs(outline.inputs)
    skip = alike.intersection(settled)
    for name, each in outline.inputs.items():
        if each.file and name not in skip and not path:
            with outline.at("inputs", name):
                raise InputError(
                    f"this preset has no folder to find {each.file!r} in; save it as yours first"
                )
    files = originals.fit_state(replace(edit, inputs=inputs.load(text, path, skip))).inputs if path else {}
    kept = {name: values for name, values in running.inputs.items() if name in alike}
    return read_preset(text, file, {**kept, **files}), files


def _saved(settings: Settings, title: str, originals: Originals) -> tuple[Path, Preset]:
    files = {
        name: presets.save_input(settings.preset.inputs[name], originals.of(values))
        for name, values in settings.inputs.items()
        if not isinstance(values, LiveFrame)  # a preset cannot name a camera
    }
    entry = presets.save(title, overrides.as_preset(settings, title, files))
    return entry.path, read_preset(entry.text, entry.path.name, settings.inputs)
