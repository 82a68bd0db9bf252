"""Keeps the latest state on disk, as an ordinary saved PNG, and brings it back at the next start."""

import time
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial
from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout

from playground import resources, supervisor
from playground.core.ir.params import MIN_SIDE
from playground.engine import commands
from playground.engine.commands import Command
from playground.engine.engine import Engine
from playground.engine.observer import Observer
from playground.export import saving
from playground.files import DRAFT_PATTERN
from playground.formats import sources
from playground.formats.state import State
from playground.media.movies import MovieFrame
from playground.worker import Worker
from playground.workspace.part import ModelPart, Services
from playground.workspace.switcher import PresetSwitcher

KEPT = 3  # earlier runs, so that one careless start does not push out a good one
_FIRST, _INTERVAL = 5.0, 15.0  # seconds
_BYTES_A_SECOND = 1 << 20  # large fields are saved less often, to spare the disk
_PREVIEW = 256
_BETWEEN_NOTES = 0.25  # seconds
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
        self.previous = _prune()  # the newest from an earlier run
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
        """Save in the background when that is due. A failure is raised from a later call."""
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


def _prune() -> Path | None:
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
    """An autosave's lock. The system lets go of it however the process ends."""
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


class Resumer(ModelPart):
    """Autosaves as the window runs, offers what the last run left, and carries on after a crash."""

    def __init__(self, services: Services, engine: Engine, switcher: PresetSwitcher) -> None:
        super().__init__(services)
        self.previous = Autosave(engine).previous
        self._switcher, self._notes, self._wait = switcher, supervisor.read_notes(), 0.0

    def start(self) -> None:
        if crash := self._notes.get("crash"):
            self.notices.error(f"{crash}, so it has started again on {self.snapshot.backend}")
            for part in self.services.parts:
                if note := self._notes["parts"].get(type(part).__name__):
                    with self.notices.guard():
                        part.recall(note)
            self.previous = self._notes["autosave"] and Path(self._notes["autosave"])
            self.resume()
        elif self.previous:
            when = datetime.fromtimestamp(self.previous.stat().st_mtime)
            offer = f"{self.key('resume')} resumes your last session, autosaved on {when:%d %b at %H:%M}"
            self.notices.log(f"{offer}: {self.previous}")
            self.notices.offer(offer)

    def resume(self) -> None:
        if self.previous:
            self.jobs.loader.run(partial(sources.open_source, self.previous), self._restore)

    def _restore(self, state: State) -> None:
        """Go to an autosave's state. It has one frame of a video, so one that is playing now plays on."""
        now = self.settings
        if state.preset_text == now.preset.text:
            videos = {name: each for name, each in now.inputs.items() if isinstance(each, MovieFrame)}
            state = replace(
                state, inputs={**state.inputs, **{k: videos[k] for k in videos.keys() & state.inputs}}
            )
        resumed = f"Resumed at step {state.step:,}"
        self.client.send(commands.Restore(state), partial(self.notices.announce, resumed))
        self._switcher.load_tunings()

    def tick(self, seconds: float) -> None:
        self._wait -= seconds
        if self._wait <= 0:
            self._wait = _BETWEEN_NOTES
            self.write_notes(is_open=True)

    def write_notes(self, *, is_open: bool) -> None:
        status = self.snapshot.status(AutosaveStatus)
        notes = {
            "open": is_open,
            "backend": self.snapshot.backend,
            "autosave": str(status.path) if status and status.path else self._notes.get("autosave"),
            "parts": {type(each).__name__: note for each in self.services.parts if (note := each.note())},
        }
        if notes != self._notes:
            self._notes = notes
            with suppress(OSError):  # a full disk has been reported by the autosave
                supervisor.write_notes(notes)
