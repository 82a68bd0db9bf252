"""Writes a take's journal from background threads, and turns it into the take at the end or after a crash."""

import io
import logging
import os
import secrets
import threading
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from functools import partial
from pathlib import Path
from typing import BinaryIO

from filelock import FileLock, Timeout

from playground import resources
from playground.errors import DeviceLostError, PlaygroundError
from playground.files import WriteError, claim, reported
from playground.formats import journal, takes
from playground.formats.archive import EmbeddedVideoWriter
from playground.formats.journal import EmptyJournalError, Event, Journal, JournalWriter, TakeScene
from playground.formats.state import State
from playground.worker import Worker

_INTERVAL = 0.25  # seconds between writes
_KEYFRAMES = 3  # that may wait for the disk before the loop does, which bounds the memory
_MEDIA = 64  # likewise

Media = bytes | Callable[[], bytes]


class TakeWriter:
    def __init__(self, path: Path, release: str, backend: str) -> None:
        self.error: Exception | None = None  # what stopped the writing
        self._left_out: PlaygroundError | None = None  # why a video could not be stored
        place, self._pending = claim(path.with_suffix(journal.SUFFIX)), PendingTake()
        try:
            self._journal = JournalWriter(place, release, backend)
        except WriteError:
            place.unlink()
            raise
        self._events: deque[Event] = deque()
        self._scenes, self._keyframes = 0, Worker("keyframes", _KEYFRAMES)
        self._media = Worker("media", _MEDIA)
        self.videos = EmbeddedVideoWriter(partial(self._media.submit, self._write_video))
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._run, name="playground-journal", daemon=True)
        self._thread.start()

    def add(self, event: Event) -> None:
        if not self.error:
            self._events.append(event)

    def begin(self, scene: TakeScene, keyframe: State | None) -> None:
        """Begin a scene. A bare one has no keyframe."""
        if not self.error:
            self._events.append(scene)
            if keyframe:
                needed = scene.cut or not self._scenes
                self._keyframes.submit(self._write_keyframe, self._scenes, keyframe, needed)
            self._scenes += 1

    def add_media(self, name: str, media: Media) -> None:
        """Store a file in the take: its bytes, or a function that makes them on the writer's thread.

        Any thread may add one, until `finish`. After a crash the take has each either whole or not at all.
        """
        self._media.submit(self._write_media, name, media)

    @contextmanager
    def catching_errors(self) -> Iterator[None]:
        """Keep the first failure as `error`, which stops the writing and is raised by `finish`."""
        try:
            yield
        except Exception as error:
            self.error = self.error or error

    def finish(self) -> Path:
        """Make the take, and give its path. If anything is missing from it, raise an error that says so."""
        self._keyframes.close()
        self._media.close()
        self._closing.set()
        self._thread.join()
        try:
            path = self._pending.finish(self._journal.path)
        except EmptyJournalError as empty:
            raise self.error or empty from None
        if self.error:
            kind = WriteError if isinstance(self.error, OSError) else PlaygroundError
            raise kind(f"{self.error}; the take up to then is in {path}") from self.error
        if self._left_out:
            raise PlaygroundError(f"{self._left_out}; the take is in {path}, without that video")
        return path

    def _write_video(self, name: str, open_video: Callable[[], BinaryIO]) -> None:
        """Store a video, or an empty file if it cannot be read: the take would end at a missing one."""
        with self.catching_errors():
            try:
                file = open_video()
            except PlaygroundError as error:
                self._left_out, file = self._left_out or error, io.BytesIO()
            self._write_file(name, file)

    def _write_media(self, name: str, media: Media) -> None:
        with self.catching_errors():
            self._write_file(name, io.BytesIO(media() if callable(media) else media))

    def _write_file(self, name: str, file: BinaryIO) -> None:
        with file:
            if not self.error:
                self._journal.add_media(name, file)

    def _write_keyframe(self, scene: int, keyframe: State, needed: bool) -> None:
        # The engine reports a lost GPU and carries on with a cut, which the commands alone lead up to.
        with self.catching_errors(), nullcontext() if needed else suppress(DeviceLostError):
            self._journal.add_keyframe(scene, keyframe, self.videos)

    def _run(self) -> None:
        with self.catching_errors():
            self._pending.point_to(self._journal.path)
            self._write_events()
            synced, closing = 0, False
            while not closing:
                closing = self._closing.wait(_INTERVAL)
                self._write_events()
                if (size := self._journal.path.stat().st_size) != synced:
                    sync(self._journal.path)
                    synced = size

    def _write_events(self) -> None:
        if events := [self._events.popleft() for _ in range(len(self._events))]:
            *earlier, last = events  # the latest count of steps stands for the earlier ones
            self._journal.add_events([*(each for each in earlier if not isinstance(each, int)), last])


def folder() -> Path:
    return resources.data_folder() / "recording"


class PendingTake:
    """A file in the data folder that points to a journal, so that the next start can finish it after a crash.

    It is locked while the journal is in use. The system lets go of that lock however the process ends.
    """

    def __init__(self, path: Path | None = None) -> None:
        self._path = path or folder() / f"{secrets.token_hex(8)}.path"
        self._lock = FileLock(self._path.with_suffix(".lock"), timeout=0, thread_local=False)

    def point_to(self, journal: Path) -> None:
        try:
            folder().mkdir(parents=True, exist_ok=True)
            self._lock.acquire()
            self._path.write_bytes(os.fsencode(journal.absolute()))
            sync(self._path)
        except OSError as error:
            logging.getLogger("playground").warning(
                "After a crash, %s will have to be opened by hand, as %s cannot be written: %s",
                journal, folder(), error.strerror,
            )  # fmt: skip

    def finish(self, journal: Path) -> Path:
        """Replace the journal with a take. If that cannot be written, the journal and this pointer stay."""
        try:
            take = takes.write(Journal(journal))
            sync(take)
        except EmptyJournalError:
            self.discard(journal)
            raise
        except WriteError as error:
            raise WriteError(f"{error}; the recording is kept in {journal}, which opens as a take") from None
        else:
            self.discard(journal)
            return take
        finally:
            self._lock.release()

    def recover(self, spared: Path | None = None) -> Path | None:
        """Finish the take and give its path, unless its journal is in use, is `spared`, or has gone."""
        try:
            with self._lock:
                journal = Path(os.fsdecode(self._path.read_bytes()))
                if journal.is_file():
                    return None if spared and spared.resolve() == journal.resolve() else self.finish(journal)
                if journal.parent.is_dir():  # otherwise its disk may only be unplugged
                    self._remove()
        except (Timeout, FileNotFoundError, EmptyJournalError):
            pass  # another window has it, or has seen to it, or nothing was recorded
        return None

    def discard(self, journal: Path) -> None:
        with reported(journal):
            journal.unlink(missing_ok=True)
        self._remove()

    def _remove(self) -> None:
        with suppress(OSError):  # one that stays points to nothing, and goes at the next start
            self._path.unlink()
        self._lock.release()
        with suppress(OSError):
            Path(self._lock.lock_file).unlink()


def pending_takes() -> list[PendingTake]:
    return [PendingTake(path) for path in sorted(folder().glob("*.path"))]


def sync(path: Path) -> None:
    """Wait until a file, and its name, would survive a power cut."""
    with reported(path), path.open("r+b") as file:
        os.fsync(file.fileno())
    with suppress(OSError):  # Windows and some network disks cannot do this for a folder
        descriptor = os.open(path.parent, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
