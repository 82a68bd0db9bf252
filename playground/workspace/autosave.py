"""Keeps the latest state on disk, as an ordinary saved PNG, and brings it back at the next start."""

import time
from bisect import bisect_right
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Any

import msgspec
from filelock import BaseFileLock, FileLock, Timeout

from playground import resources, supervisor
from playground.core.ir.params import MIN_SIDE
from playground.engine import commands
from playground.engine.commands import Command
from playground.engine.engine import Engine
from playground.engine.observer import Observer
from playground.errors import InputError, PlaygroundError
from playground.export import saving
from playground.files import DRAFT_PATTERN
from playground.formats import bookmarks, sources
from playground.formats.bookmarks import Bookmarks, VideoBookmark
from playground.formats.state import State
from playground.media.movies import MovieFrame, first_frame
from playground.worker import Worker
from playground.workspace.part import ModelPart, Services
from playground.workspace.show import Show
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
        self._bookmarks = Bookmarks()
        engine.attach(self)

    def set_bookmarks(self, marks: Bookmarks) -> None:
        self._bookmarks, self._changed = marks, True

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
        self._writing = self._worker.submit(self._written, write, self._bookmarks)

    def _written(self, write: Callable[[], saving.Saved], marks: Bookmarks) -> Path:
        path = write().path
        if not self._lock:
            self._lock = _lock_of(path)
            self._lock.acquire(timeout=1)  # another window may be looking
        bookmarks.write(path, marks)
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
            old.with_suffix(bookmarks.SUFFIX).unlink(missing_ok=True)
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

    def __init__(self, services: Services, engine: Engine, switcher: PresetSwitcher, show: Show) -> None:
        super().__init__(services)
        self._autosave = Autosave(engine)
        self.previous = self._autosave.previous
        self._switcher, self._show = switcher, show
        self._notes, self._wait = supervisor.read_notes(), 0.0
        self._bookmarks = Bookmarks()  # as the autosave has them

    def start(self) -> None:
        if crash := self._notes.get("crash"):
            self.notices.error(f"{crash}, so it has started again on {self.snapshot.backend}")
            self.previous = self._notes["autosave"] and Path(self._notes["autosave"])
            for part in self.services.parts:
                if note := self._notes["parts"].get(type(part).__name__):
                    with self.notices.guard():
                        part.recall(note)
        elif self.previous:
            when = datetime.fromtimestamp(self.previous.stat().st_mtime)
            offer = f"{self.key('resume')} resumes your last session, autosaved on {when:%d %b at %H:%M}"
            self.notices.log(f"{offer}: {self.previous}")
            self.notices.offer(offer)

    def note(self) -> dict[str, Any]:
        return msgspec.to_builtins(self._bookmarks)

    def recall(self, note: dict[str, Any]) -> None:
        self._resume(msgspec.convert(note, Bookmarks))

    def resume(self) -> None:
        """Go back to the last session, with its videos and its set list. No device or port is turned on."""
        if self.previous:
            read = partial(bookmarks.read, self.previous)
            self.jobs.loader.run(read, self._resume, partial(self._resume, Bookmarks()))

    def _resume(self, marks: Bookmarks, *faults: PlaygroundError) -> None:
        """Read the set list, its videos and any others, and the autosave. A lost file costs only itself."""
        loader, lost = self.jobs.loader, list(faults)
        videos: dict[str, MovieFrame] = {}

        def read_rest() -> None:
            for name, mark in marks.videos.items():
                read = partial(_video_at, mark, self._open_video(name, mark))
                loader.run(read, partial(videos.__setitem__, name), lost.append)
            loader.run(lambda: sources.open_source(self.previous) if self.previous else None, restore)

        def restore(state: State | None) -> None:
            losses = [f"Not brought back: {error}" for error in lost]
            if state:  # or the crash came before the first autosave
                message = "\n".join([f"Resumed at step {state.step:,}", *losses])
                self.client.send(commands.Restore(state), partial(self.notices.announce, message))
                self._switcher.load_tunings()
            elif losses:
                self.notices.error("\n".join(losses))
            self._play(videos)

        if marks.set_list:
            self._show.reopen(marks.set_list, lost.append, go=not self.previous)
        loader.after(read_rest)

    def _open_video(self, name: str, mark: VideoBookmark) -> MovieFrame | None:
        """A bookmark's video, if the set list has a copy of it, or the command line has given it again."""
        playing = self.settings.inputs.get(name)
        if isinstance(playing, MovieFrame) and playing.movie.name != mark.name:
            playing = None
        found = self._stored_videos().get(mark.scene, playing) if mark.scene else playing
        return found if isinstance(found, MovieFrame) else None

    def _stored_videos(self) -> dict[tuple[int, str], MovieFrame]:
        return {
            (place, name): each
            for place, scene in enumerate(self._show.scenes)
            for name, each in scene.state.inputs.items()
            if isinstance(each, MovieFrame)
        }

    def _play(self, videos: dict[str, MovieFrame]) -> None:
        """Give the inputs their videos. After a crash, the autosave may be of an earlier preset."""
        pictures = {
            name: each for name, each in self.preset.inputs.items() if each.kind in ("picture", "sprite")
        }
        for wanted, frame in videos.items():
            name = wanted if wanted in pictures else self.preset.picture_input
            if name and (pictures[name].file or not frame.own):
                self.client.send(commands.SetInput(name, frame))
                self._switcher.replaced.update([] if frame.own else [name])

    def _update_bookmarks(self) -> None:
        scenes, videos = {each.movie: key for key, each in self._stored_videos().items()}, {}
        for name, each in self.snapshot.settings.inputs.items():
            if isinstance(each, MovieFrame):
                movie = each.movie
                path = str(movie.path) if movie.path else None
                videos[name] = VideoBookmark(movie.name, path, scenes.get(movie), int(each.seconds), each.own)
        if (marks := Bookmarks(self._show.bookmark(), videos)) != self._bookmarks:
            self._bookmarks = marks
            self.client.call(lambda _: self._autosave.set_bookmarks(marks))

    def close(self) -> None:
        self._update_bookmarks()

    def tick(self, seconds: float) -> None:
        self._wait -= seconds
        if self._wait <= 0:
            self._wait = _BETWEEN_NOTES
            self.write_notes(is_open=True)

    def write_notes(self, *, is_open: bool) -> None:
        self._update_bookmarks()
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


def _video_at(mark: VideoBookmark, opened: MovieFrame | None) -> MovieFrame:
    """The frame at a bookmark. Its file is read unless the video is `opened` already."""
    if not opened:
        if not mark.path:
            raise InputError(f"{mark.name}, of which one frame is left")
        opened = first_frame(Path(mark.path))
    return MovieFrame(opened.movie, max(0, bisect_right(opened.movie.times, mark.seconds) - 1), own=mark.own)
