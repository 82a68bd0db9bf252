"""Keeps the latest state on disk, as an ordinary saved PNG, for the next start to offer."""

import time
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout

from playground import resources
from playground.core.ir.types import MIN_SIDE
from playground.engine.commands import Command
from playground.engine.engine import Engine
from playground.engine.observer import Observer
from playground.export import saving
from playground.files import DRAFT_PATTERN
from playground.worker import Worker

KEPT = 3  # earlier runs, so that one careless start does not push out a good one
_FIRST, _INTERVAL = 5.0, 15.0  # seconds
_BYTES_A_SECOND = 1 << 20  # large fields are saved less often, to spare the disk
_PREVIEW = 256
_ABANDONED = 3600  # seconds after which a half-written file is nobody's


def folder() -> Path:
    return resources.data_folder() / "autosave"


@dataclass(frozen=True)
class AutosaveStatus:
    path: Path | None  # None until the first save


class Autosave(Observer):
    """Saves the engine's state now and then, to a file of this run's own, which it locks against pruning."""

    def __init__(self, engine: Engine) -> None:
        self._engine, self._worker = engine, Worker("autosave", 2)
        self.previous = _tidied()  # the newest from an earlier run
        self._path: Path | None = None
        self._writing: Future[Path] | None = None
        self._lock: BaseFileLock | None = None
        self._changed, self._wait = False, _FIRST
        engine.attach(self)

    def status(self) -> AutosaveStatus:
        return AutosaveStatus(self._path)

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
            if self._lock:
                _release(self._lock)

    def _save(self) -> None:
        rows, cols = self._engine.shape
        self._changed = False
        self._wait = max(_INTERVAL, 4 * rows * cols * len(self._engine.preset.fields) / _BYTES_A_SECOND)
        shrink = max(1, max(rows, cols) // _PREVIEW)
        preview = saving.Framing(shape=(max(MIN_SIDE, rows // shrink), max(MIN_SIDE, cols // shrink)))
        path = self._path or folder() / time.strftime("%Y%m%d-%H%M%S.png")
        write = saving.prepare(self._engine, path, preview, fresh=not self._path)
        self._writing = self._worker.submit(self._written, write)

    def _written(self, write: Callable[[], saving.Saved]) -> Path:
        path = write().path
        if not self._lock:
            self._lock = _lock_of(path)
            self._lock.acquire(timeout=1)  # another window may be looking
        return path

    def _collect(self) -> None:
        writing, self._writing = self._writing, None
        if writing:
            self._changed = self._changed or writing.exception() is not None
            self._path = writing.result()


def _tidied() -> Path | None:
    """Delete all but the newest few of the runs that have ended, and return the newest."""
    with suppress(OSError):  # another window may be tidying too
        for draft in folder().glob(DRAFT_PATTERN):
            if time.time() - draft.stat().st_mtime > _ABANDONED:
                draft.unlink()
        saves = sorted(folder().glob("[0-9]*-[0-9]*.png"), key=lambda path: path.stat().st_mtime_ns)
        saves = [path for path in saves if not _is_in_use(path)]
        for old in saves[:-KEPT]:
            old.unlink()
        return saves[-1] if saves else None
    return None


def _lock_of(save: Path) -> BaseFileLock:
    """The system lets go of it however the process ends."""
    return FileLock(save.with_name(f".{save.stem}.lock"), timeout=0, thread_local=False)


def _is_in_use(save: Path) -> bool:
    try:
        (lock := _lock_of(save)).acquire()
    except Timeout:
        return True
    _release(lock)
    return False


def _release(lock: BaseFileLock) -> None:
    lock.release()
    with suppress(OSError):
        Path(lock.lock_file).unlink()
