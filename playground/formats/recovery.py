"""Turns journals into takes: at the end of a recording, or at the next start if it never came to one.

A journal lies where its take will. A bookmark in the data folder points to it, and is locked for as long as
the journal is in use. The system lets go of that lock however the process ends.
"""

import logging
import os
import secrets
from contextlib import suppress
from pathlib import Path

from filelock import FileLock, Timeout

from playground import resources
from playground.files import WriteError, reported
from playground.formats import takes
from playground.formats.journal import EmptyJournalError, Journal


def folder() -> Path:
    return resources.data_folder() / "recording"


class Bookmark:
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
        """Replaces the journal with a take. If that cannot be written, both journal and bookmark stay."""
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
        """The take, unless its journal is in use, is `spared`, or has gone."""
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


def bookmarks() -> list[Bookmark]:
    return [Bookmark(path) for path in sorted(folder().glob("*.path"))]


def sync(path: Path) -> None:
    """Returns when a file, and its name, would survive a power cut."""
    with reported(path), path.open("r+b") as file:
        os.fsync(file.fileno())
    with suppress(OSError):  # Windows and some network disks cannot do this for a folder
        descriptor = os.open(path.parent, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
