"""Editing the running preset: a draft that takes over when it is good, and the file that it came from."""

import time
from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from playground.core.language.outline import read_outline
from playground.core.language.preset import Preset
from playground.core.reading import read_preset
from playground.engine import commands
from playground.engine.settings import Settings
from playground.engine.stacking import STACK_SUFFIX
from playground.errors import InputError, PlaygroundError
from playground.formats import drafts, inputs, presets, stacks
from playground.formats.state import State
from playground.formats.tunings import PresetTuning
from playground.workspace.draft_store import DraftStore
from playground.workspace.feeding import Originals
from playground.workspace.jobs import Failed
from playground.workspace.modes import Mode
from playground.workspace.part import ModelPart, Services
from playground.workspace.preset_memory import load_over_fields, with_overrides
from playground.workspace.switcher import PresetSwitcher

_PAUSE = 0.5  # seconds after the last key, so that a half-typed word is not reported
_BETWEEN_POLLS = 0.15  # seconds
_RECENT = 24 * 3600  # seconds for which a draft is offered whatever preset the window opens on


class FileWatch:
    """Notices when a preset's file changes. Its methods touch the disk."""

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
        """The file's time and size, or None while it is away, as it is when some editors save."""
        try:
            status = self.path.stat()
        except OSError:
            return None
        return status.st_mtime_ns, status.st_size


class Editing(ModelPart):
    def __init__(self, services: Services, switcher: PresetSwitcher) -> None:
        super().__init__(services)
        self._switcher = switcher
        self.reloaded: Callable[[], object] = bool  # called once a change to the file has been tried
        self.leaving: Callable[[], object] = bool  # called before another text is taken up from outside
        self.left_over: Path | None = None  # an earlier run's recent draft, until the look changes
        self.text = ""  # the draft, good or bad
        self.problem: PlaygroundError | None = None
        self._watch: FileWatch | None = None
        self._file = self._running = self.original = ""
        self._base = ""  # the last original that was good
        # The watch, original and base of each edited look that was left, by its file and text.
        self._left: dict[tuple[str, str], tuple[FileWatch | None, str, str]] = {}
        self.drafts = DraftStore(self.jobs)
        self._draft: Path | None = None  # the one that typing goes into; with none, it begins another
        self._due: float | None = None  # seconds until what was typed is tried
        self._since_poll = 0.0
        self._offered = self.settings.file  # whose drafts have been offered
        self.follow()

    def start(self) -> None:
        self.jobs.loader.after(self._offer_left_over)

    def _offer_left_over(self) -> None:
        self._offer_draft(of_any=True)
        for path in self.drafts.newest_first()[:1]:
            if time.time() - self.drafts[path].written < _RECENT and self.drafts[path].text != self.text:
                self.left_over = path

    def tick(self, seconds: float) -> None:
        self.follow()
        if self._offered != self._file:
            self._offered = self._file
            self._offer_draft(of_any=False)
        if self._due is not None:
            self._due -= seconds
            if self._due <= 0:
                self._due = None
                self.edit(self.text)
        self._since_poll += seconds
        if self._since_poll >= _BETWEEN_POLLS:
            self._since_poll = 0
            self.poll(self._report_reload)

    def _report_reload(self) -> None:
        self.reloaded()
        if self.problem:
            self.notices.error(self.problem)
        else:
            self.notices.toast(f"Reloaded {self.snapshot.settings.file}")

    @property
    def file(self) -> str:
        """The name of the preset that `text` belongs to."""
        return self._file

    @property
    def path(self) -> Path | None:
        """The file that is watched."""
        return self._watch.path if self._watch else None

    @property
    def edited(self) -> bool:
        return self.text != self.original

    @property
    def earlier_draft(self) -> Path | None:
        """The draft of this preset that comes before the one in the box, or else its newest."""
        paths = self.drafts.newest_first(self._file)
        after = paths.index(self._draft) + 1 if self._draft in paths else 0
        others = (*paths[after:], *paths[:after])
        return next(
            (path for path in others if self.drafts[path].text not in (self.text, self.original)), None
        )

    def best_draft(self) -> Path | None:
        """The draft to restore: this preset's, or else, unless it is being edited, another's newest."""
        if self.earlier_draft or self.edited:
            return self.earlier_draft
        own = self.drafts.newest_first(self.settings.file)
        return next((path for path in self.drafts.newest_first() if path not in own), None)

    def restore_draft(self) -> None:
        if path := self.best_draft():
            self._restore(path)

    def restore_left_over(self) -> None:
        if self.left_over:
            self._restore(self.left_over)

    def _restore(self, path: Path) -> None:
        draft, switcher = self.drafts[path], self._switcher
        is_here = path in self.drafts.newest_first(self._file)
        self.left_over = None
        if draft.text != draft.base:  # or only its layers were changed
            self.modes.open(Mode.EDITOR)

        def open_base(tuning: PresetTuning | None) -> None:
            source = Path(draft.path) if draft.path else None
            if is_here or (tuning and not source):
                return self._retune(path, tuning)
            switcher.source = source or switcher.source
            switcher.load(lambda: draft.base, draft.file, source, then=partial(self._retune, path, tuning))

        def damaged(error: PlaygroundError) -> None:
            open_base(None)
            raise InputError(f"Only the draft's text is restored: {error}")

        self.jobs.writer.run(partial(drafts.read_tuning, path), open_base, damaged)

    def _retune(self, path: Path, tuning: PresetTuning | None) -> None:
        """Take up a draft, with any settings that were kept with it."""

        def running() -> None:
            self._switcher.replaced.update(tuning.replaced if tuning else ())
            self.take_up(path)

        def refused(error: PlaygroundError) -> None:
            if self.settings.file == self.drafts[path].file:
                self.take_up(path)
            raise error

        self.follow()
        if not tuning:
            return running()
        self._switcher.leave_for(tuning.state.preset)
        self.client.send(commands.Restore(tuning.state), running, refused)

    @property
    def has_unsaved_text(self) -> bool:
        """Whether the look has text or layers that are in no file."""
        return self.edited or (self._file.endswith(STACK_SUFFIX) and not self._watch)

    def keep_draft(self, tuning: PresetTuning) -> None:
        """Make sure that the text is in a draft, and keep these settings with it."""
        path = self._draft or next(iter(self.drafts.holding(self._file, self.text)), None)
        if not path:
            path = drafts.new_path()
            self.drafts.put(path, drafts.EditorDraft.now(self._file, self._base, self.text, self.path))
        self.jobs.writer.run(partial(drafts.write_tuning, path, tuning))

    def _offer_draft(self, *, of_any: bool) -> None:
        if (path := self.best_draft()) and not (Mode.DEMO in self.modes or Mode.TOUR in self.modes):
            draft = self.drafts[path]
            if path == self.earlier_draft or (of_any and time.time() - draft.written < _RECENT):
                offer = f"{self.key('restore_draft')} restores your unsaved draft of {draft.file}"
                self.notices.offer(offer, log=True)

    def type(self, text: str) -> None:
        """Keep the text, and try it after a pause in the typing."""
        self._keep(text)
        self._due = _PAUSE

    def _keep(self, text: str) -> None:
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
        self.left_over = None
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
        """Try a text. A good one takes over, with the fields and sliders kept; a bad one sets `problem`.

        `then` is called when it is known which. A file is read if its name is new, or to `reread`.
        """
        self._keep(text)
        file = self._file

        def judged(problem: PlaygroundError | None = None) -> None:
            if (self.text, self._file) == (text, file):
                self.problem = problem
                then()

        def load(found: tuple[Preset, Mapping[str, np.ndarray]]) -> None:
            new, files = found
            if (self.text, self.settings.file) != (text, file):
                return
            if new.text == self.preset.text == self._running and not files:
                judged()
            else:
                self._load(new, file, files, judged, judged)

        self.jobs.loader.run(self._reader(text, reread=reread), load, judged)

    def check(self, text: str, good: Callable[[], object], bad: Failed) -> None:
        """Find out whether a text would be good, and change nothing."""
        self.jobs.loader.run(self._reader(text), lambda _: good(), bad)

    def _reader(
        self, text: str, *, reread: bool = False
    ) -> Callable[[], tuple[Preset, Mapping[str, np.ndarray]]]:
        """A job for the loader, which reads a text as the preset that is being edited."""
        file, now, switcher = self._file, self.settings, self._switcher
        settled = frozenset(switcher.replaced if reread else now.preset.inputs)

        def read() -> tuple[Preset, Mapping[str, np.ndarray]]:
            path = watched or presets.origin(base, file, switcher.source)  # the watch may not have begun
            return _read(State(text, file, now.shape), path, now, settled, switcher.originals)

        watched, base = self.path, self._base
        return read

    def revert(self, text: str | None = None) -> None:
        """Go back to the original, or to a text with some of it. The draft is kept."""
        self._draft = None
        self.edit(self.original if text is None else text)

    @property
    def running(self) -> str:
        """The last text that was good."""
        return self._running

    def apply(self, then: Callable[[], object]) -> None:
        """Try the draft now, without waiting for a pause in the typing."""
        self._due = None
        self.edit(self.text, then)

    def carry_on_from(self, saved: Preset, file: str, typed: str | None, then: Callable[[], object]) -> None:
        """Go on in the file in which the `typed` text has been saved, or that has only a new name."""

        def running() -> None:
            self._adopt()
            then()

        if self.text == typed:
            self._drop_draft()
            for path in self.drafts.holding(self._file, self.text):
                self.drafts.remove(path)
        self._left = {key: each for key, each in self._left.items() if key[0] not in (file, self._file)}
        self._watch = None  # or it would take the saving for a change from outside
        self._load(saved, file, self.settings.inputs, running)

    def follow(self) -> None:
        """Take up the running preset, if something else has changed it."""
        settings = self.snapshot.settings
        if (settings.file, settings.preset.text) != (self._file, self._running):
            self._adopt()

    def poll(self, reloaded: Callable[[], object]) -> None:
        """Take up the watched file once a change to it has settled."""

        def reload(text: str | None) -> None:
            if text is not None and watch is self._watch:
                self._draft, self.original = None, text
                self.edit(text, reloaded, reread=True)

        if (watch := self._watch) and not self.jobs.watcher.busy:
            self.jobs.watcher.run(watch.new_text, reload)

    def _load(
        self,
        new: Preset,
        file: str,
        files: Mapping[str, np.ndarray],
        then: Callable[[], object],
        failed: Failed = None,
    ) -> None:
        def running() -> None:
            self._running = new.text
            self._base = new.text if new.text == self.original else self._base
            then()

        load, *colors = load_over_fields(
            with_overrides(State(new.text, file, inputs=files), new, self.settings)
        )
        self.client.send(load, running, failed)
        for command in colors:
            self.client.send(command)

    def _adopt(self) -> None:
        self.leaving()
        self._draft, self.left_over, settings = None, None, self.snapshot.settings
        file, text = settings.file, settings.preset.text
        # Otherwise this may be an earlier edit of the same file, come back.
        if file != self._file or (file.endswith(STACK_SUFFIX) and not self._watch):
            if self._watch and self._running != self.original:
                self._left[self._file, self._running] = self._watch, self.original, self._base
            self._watch, self.original, self._base = self._left.get((file, text), (None, text, text))
        self._file, self._running, self.text, self.problem = file, text, text, None

        def found(watch: FileWatch | None) -> None:
            if watch and file == self._file:
                self._watch, self.original, self._base = watch, text, text

        self.jobs.watcher.run(partial(FileWatch.find, settings, self._switcher.source), found)


def _read(
    edit: State, path: Path | None, running: Settings, settled: Collection[str], originals: Originals
) -> tuple[Preset, Mapping[str, np.ndarray]]:
    """The preset, and the files that had to be read for it: those of `settled` inputs only if renamed."""
    text, file = stacks.packed(edit.preset_text, edit.preset_file, path), edit.preset_file
    outline = read_outline(text, file)
    alike = running.alike_inputs(outline.inputs)
    skip = alike.intersection(settled)
    for name, each in outline.inputs.items():
        if each.file and name not in skip and not path:
            with outline.at(*outline.place_of_input(name)):
                raise InputError(
                    f"this preset has no folder to find {each.file!r} in; save it as yours first"
                )
    files = (
        originals.fit_state(replace(edit, preset_text=text, inputs=inputs.load(text, path, skip))).inputs
        if path
        else {}
    )
    kept = {name: values for name, values in running.inputs.items() if name in alike}
    return read_preset(text, file, {**kept, **files}), files
