"""Writing files whole or not at all, and under names that overwrite nothing."""

import itertools
import os
import re
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from playground.errors import PlaygroundError

DRAFT_PATTERN = ".playground-*.part"


class WriteError(PlaygroundError, OSError):
    """A file could not be written: a full disk, say, or a read-only folder."""


@contextmanager
def reported(path: Path) -> Iterator[None]:
    """Turns a failure of the file system into a message about `path`."""
    try:
        yield
    except WriteError:
        raise
    except OSError as error:
        raise WriteError(f"cannot write {path}: {error.strerror or error}") from None


def make_room(path: Path) -> None:
    """Makes the folder that `path` goes in, and refuses a place where no file can go."""
    with reported(path):
        if path.exists() and not path.is_file():
            raise WriteError(f"cannot write {path}: it is {'a folder' if path.is_dir() else 'not a file'}")
        if path.parent.is_file():
            raise WriteError(f"cannot write {path}: {path.parent} is a file, not a folder")
        path.parent.mkdir(parents=True, exist_ok=True)
        if not os.access(path.parent, os.W_OK):
            raise WriteError(f"cannot write {path}: the folder is read-only")


def safe_stem(name: str) -> str:
    """Any text as a file's name on any system."""
    return re.sub(r"[\W_]+", "-", name.lower())[:48].strip("-") or "untitled"


def numbered(path: Path) -> Iterator[Path]:
    """`path`, and then the same with -2, -3 and so on."""
    yield path
    for number in itertools.count(2):
        yield path.with_stem(f"{path.stem}-{number}")


def claim(path: Path) -> Path:
    """Creates an empty file under the first free name, which no other writer can then take."""
    make_room(path)
    with reported(path):
        return next(candidate for candidate in numbered(path) if _created(candidate))


def _created(path: Path) -> bool:
    try:
        path.touch(exist_ok=False)
    except FileExistsError:
        return False
    return True


class Draft:
    """A hidden file that takes its real name only once it is complete, as on leaving a `with` block.

    With `fresh`, a name that is taken gets a number, and `path` then says which.
    """

    def __init__(self, path: Path, *, fresh: bool = False) -> None:
        self.path, self.fresh = path, fresh
        self.hidden = path.parent / DRAFT_PATTERN.replace("*", secrets.token_hex(6))
        make_room(self.hidden if fresh and path.is_dir() else path)
        with reported(path):
            self.file = self.hidden.open("xb")

    def publish(self) -> Path:
        try:
            with reported(self.path):
                self.file.flush()
                os.fsync(self.file.fileno())
                self.file.close()
                if self.fresh:
                    self.path = claim(self.path)
                self.hidden.replace(self.path)
        finally:
            self.discard()
        return self.path

    def discard(self) -> None:
        with suppress(OSError):  # closing flushes, which fails again on a full disk
            self.file.close()
        self.hidden.unlink(missing_ok=True)

    def __enter__(self) -> "Draft":
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if error is None:
            self.publish()
            return
        self.discard()
        with reported(self.path):
            raise error


class Replacements:
    """Files that grow for a long time, kept beside the ones that they replace until all are complete.

    Unlike a draft, each has a name that shows, since what a kill leaves of it is worth having.
    """

    def __init__(self) -> None:
        self._places: dict[Path, Path] = {}

    def place_for(self, path: Path) -> Path:
        """Where to write: `path` itself, unless something would be lost there."""
        with reported(path):
            if not path.is_file() or not path.stat().st_size:
                return path
        self._places[path] = claim(path)
        return self._places[path]

    def publish(self) -> None:
        for path, place in self._places.items():
            with reported(path), place.open("r+b") as file:
                os.fsync(file.fileno())
        for path, place in self._places.items():
            with reported(path):
                place.replace(path)

    def abandon(self, error: Exception) -> Exception:
        """Removes the new files, and words `error` in the names that were asked for."""
        for path, place in self._places.items():
            place.unlink(missing_ok=True)
            if isinstance(error, WriteError):
                error = WriteError(str(error).replace(str(place), str(path)))
        return error
