"""Renaming and deleting the user's own presets. Both are steps of undo."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from playground.formats import presets
from playground.workspace import thumbnails
from playground.workspace.part import ModelPart, Services
from playground.workspace.saving import PresetSaver
from playground.workspace.undo_stack import UndoStep

Done = Callable[[str], object]


class _FileStep(UndoStep):
    """A change to a file. Its `change` does the work, and then puts the opposite change in its place."""

    def __init__(self, label: str, change: Callable[["_FileStep", Done], object]) -> None:
        self.label, self.change = label, change

    def swap(self, done: Done) -> bool:
        self.change(self, done)
        return True


class UserPresets(ModelPart):
    def __init__(self, services: Services, saver: PresetSaver) -> None:
        super().__init__(services)
        self._saver = saver
        self.changed: Callable[[], object] = bool  # called once a file has come, gone or been renamed

    def rename(self, entry: presets.Entry, title: str) -> None:
        if (title := " ".join(title.split())) != entry.title:
            step = _FileStep(f"renaming {entry.title}", partial(self._rename, entry, title))
            self._do(step, f"{entry.title} is now {title}")

    def delete(self, entry: presets.Entry) -> None:
        step = _FileStep(f"deleting {entry.title}", partial(self._discard, entry.path))
        self._do(step, f"Deleted {entry.title}. {self.key('undo')} brings it back")

    def _do(self, step: _FileStep, message: str) -> None:
        def done(_: str) -> None:
            self.services.undo.add(step)
            self.notices.toast(message, 5)

        step.swap(done)

    def _rename(self, entry: presets.Entry, title: str, step: _FileStep, done: Done) -> None:
        def work() -> tuple[presets.Entry, str]:
            picture = thumbnails.load(thumbnails.place(entry.text))
            new = presets.rename(entry.path, title)
            if picture:
                thumbnails.store(new.text, picture)
            return new, new.text

        def renamed(result: tuple[presets.Entry, str]) -> None:
            self._saver.follow_rename(entry.path, *result)
            self._finish(step, partial(self._rename, result[0], entry.title), done)

        self.jobs.loader.run(work, renamed)

    def _discard(self, path: Path, step: _FileStep, done: Done) -> None:
        def discarded(binned: Path) -> None:
            self._saver.deleted.add(path)
            self.notices.log(f"Moved {path.name} to {binned}")
            self._finish(step, partial(self._put_back, binned, path), done)

        self.jobs.loader.run(partial(presets.discard, path), discarded)

    def _put_back(self, binned: Path, path: Path, step: _FileStep, done: Done) -> None:
        def returned(back: Path) -> None:
            self._saver.deleted.discard(back)
            self._finish(step, partial(self._discard, back), done)

        self.jobs.loader.run(partial(presets.put_back, binned, path), returned)

    def _finish(self, step: _FileStep, opposite: Callable[[_FileStep, Done], object], done: Done) -> None:
        step.change = opposite
        done("")
        self.changed()
