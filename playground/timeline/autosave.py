"""Keeps the latest state on disk, as an ordinary saved PNG, for the next start to offer."""

import time
from concurrent.futures import Future
from contextlib import suppress
from pathlib import Path

from playground import resources
from playground.engine.commands import Command
from playground.engine.engine import Engine
from playground.engine.observer import Observer
from playground.export import saving
from playground.files.writing import DRAFT_PATTERN
from playground.language.sizes import MIN_SIDE
from playground.worker import Worker

KEPT = 3  # earlier runs, so that one careless start does not push out a good one
_FIRST, _INTERVAL = 5.0, 15.0  # seconds
_BYTES_A_SECOND = 1 << 20  # large fields are saved less often, to spare the disk
_PREVIEW = 256
_ABANDONED = 3600  # seconds after which a half-written file is nobody's


def folder() -> Path:
    return resources.data_folder() / "autosave"


class Autosave(Observer):
    """Each run has a file of its own, so two windows never write the same one."""

    def __init__(self, engine: Engine) -> None:
        self._engine, self._worker = engine, Worker("autosave", 2)
        self.previous = _tidied()  # the newest from an earlier run
        self._path: Path | None = None
        self._writing: Future[Path] | None = None
        self._changed, self._wait = False, _FIRST
        engine.observers.append(self)

    def after_command(self, command: Command) -> None:
        self._changed = True

    def after_steps(self, count: int) -> None:
        self._changed = True

    def tick(self, seconds: float) -> None:
        """Saves in the background when that is due. A failure is raised from a later call."""
        self._wait -= seconds
        if self._writing and self._writing.done():
            self._collect()
        if self._changed and self._wait <= 0 and not self._writing:
            self._save()

    def close(self) -> None:
        try:
            with suppress(OSError):  # the last save is about to fail in the same way, or to mend it
                self._collect()
            if self._changed:
                self._save()
                self._collect()
        finally:
            self._worker.close()

    def _save(self) -> None:
        rows, cols = self._engine.shape
        self._changed = False
        self._wait = max(_INTERVAL, 4 * rows * cols * len(self._engine.preset.fields) / _BYTES_A_SECOND)
        shrink = max(1, max(rows, cols) // _PREVIEW)
        preview = saving.Framing(shape=(max(MIN_SIDE, rows // shrink), max(MIN_SIDE, cols // shrink)))
        path = self._path or folder() / time.strftime("%Y%m%d-%H%M%S.png")
        self._writing = self._worker.submit(saving.prepare(self._engine, path, preview, fresh=not self._path))

    def _collect(self) -> None:
        writing, self._writing = self._writing, None
        if writing:
            self._changed = self._changed or writing.exception() is not None
            self._path = writing.result()


def _tidied() -> Path | None:
    """Deletes all but the newest few, and gives the newest."""
    with suppress(OSError):  # another window may be tidying too
        for draft in folder().glob(DRAFT_PATTERN):
            if time.time() - draft.stat().st_mtime > _ABANDONED:
                draft.unlink()
        saves = sorted(folder().glob("[0-9]*-[0-9]*.png"), key=lambda path: path.stat().st_mtime_ns)
        for old in saves[:-KEPT]:
            old.unlink()
        return saves[-1] if saves else None
    return None
