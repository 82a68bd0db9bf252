"""Opening and writing files: with clear messages, whole or not at all, and overwriting nothing by chance."""

import io
import itertools
import os
import re
import secrets
import stat
import tempfile
import threading
import weakref
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from itertools import accumulate
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

from playground.errors import InputError, PlaygroundError
from playground.resources import cache_folder

PathLike = str | os.PathLike[str]


def as_path(path: PathLike) -> Path:
    """Make a `Path` with `~` expanded: a shell leaves it alone in `a=~/photo.jpg`, as a text box does."""
    return Path(os.path.expanduser(path))  # noqa: PTH111 - Path.expanduser raises on a name such as ~notes.png


def open_file(path: Path) -> BinaryIO:
    """Open an ordinary file for reading. A folder, a device or a pipe is refused."""
    try:
        if not stat.S_ISREG(path.stat().st_mode):
            raise InputError(f"{path} is {'a folder, ' if path.is_dir() else ''}not a file")
        return path.open("rb")
    except FileNotFoundError:
        raise InputError(f"{path}: no such file") from None
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None


def read_text(path: Path, kind: str, limit: int) -> str:
    """Read a UTF-8 file of at most `limit` bytes. `kind` names it in messages."""
    with open_file(path) as file:
        data = file.read(limit + 1)
    if len(data) > limit:
        size = f"{limit >> 20} MB" if limit >> 20 else f"{limit >> 10} KB"
        raise InputError(f"{path}: a {kind} may be at most {size}")
    try:
        return data.decode("utf-8-sig").replace("\r\n", "\n").replace("\r", "\n")
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text; if it is a {kind}, save it again as UTF-8") from None


DRAFT_PATTERN = ".playground-*.part"


class WriteError(PlaygroundError, OSError):
    """A file could not be written: a full disk, say, or a read-only folder."""


@contextmanager
def reported(path: Path) -> Iterator[None]:
    """Turn a failure of the file system into a `WriteError` about `path`."""
    try:
        yield
    except WriteError:
        raise
    except OSError as error:
        raise WriteError(f"cannot write {path}: {error.strerror or error}") from None


def make_room(path: Path) -> None:
    """Make the folder that `path` goes in, and refuse a place where no file can go."""
    with reported(path):
        if path.exists() and not path.is_file():
            raise WriteError(f"cannot write {path}: it is {'a folder' if path.is_dir() else 'not a file'}")
        if path.parent.is_file():
            raise WriteError(f"cannot write {path}: {path.parent} is a file, not a folder")
        path.parent.mkdir(parents=True, exist_ok=True)
        if not os.access(path.parent, os.W_OK):
            raise WriteError(f"cannot write {path}: the folder is read-only")


def protect_inputs(outputs: Iterable[Path], inputs: Mapping[str, Path]) -> None:
    """Refuse an output that is one of the files that were read, under any name. Their keys say what for."""
    for output, (use, path) in itertools.product(outputs, inputs.items()):
        with suppress(OSError):  # one of them is not there
            if output.samefile(path):
                raise InputError(f"cannot write {output}: that would replace the {use}; choose another name")


def safe_stem(name: str) -> str:
    """Turn any text into a file name that suits every system."""
    return re.sub(r"[\W_]+", "-", name.lower())[:48].strip("-") or "untitled"


def numbered(path: Path) -> Iterator[Path]:
    """`path`, and then the same with -2, -3 and so on."""
    yield path
    for number in itertools.count(2):
        yield path.with_stem(f"{path.stem}-{number}")


def claim(path: Path) -> Path:
    """Create an empty file under the first free name, which no other writer can then take."""
    make_room(path)
    with reported(path):
        for candidate in numbered(path):
            with suppress(FileExistsError):
                candidate.touch(exist_ok=False)
                break
    return candidate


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
        """Choose where to write: `path` itself, or a numbered name if a file would be lost there."""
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
        """Remove the new files, and reword `error` with the names that were asked for."""
        for path, place in self._places.items():
            place.unlink(missing_ok=True)
            if isinstance(error, WriteError):
                error = WriteError(str(error).replace(str(place), str(path)))
        return error


class PartWriter(io.RawIOBase):
    """A file that hands what is written to it to `emit`, in parts of at most `size` bytes."""

    def __init__(self, emit: Callable[[bytes], object], size: int) -> None:
        self._emit, self._size, self.count = emit, size, 0

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        self._emit(part := bytes(data[: self._size]))
        self.count += 1
        return len(part)


class Span(NamedTuple):
    start: int
    length: int


def open_spans(path: Path, spans: Sequence[Span]) -> BinaryIO:
    """Open some stretches of a file as one seekable file."""
    file = open_file(path)
    return io.BufferedReader(_Joined(partial(_read, file), spans, file.close))


def scratch_file() -> BinaryIO:
    """A nameless file for a copy of a video. It is in the cache folder, as /tmp often lies in memory."""
    cache_folder().mkdir(parents=True, exist_ok=True)
    return tempfile.TemporaryFile(dir=cache_folder())


class SharedFile:
    """A file that many readers share, on any threads, each at its own place. It closes with the last."""

    def __init__(self, file: BinaryIO) -> None:
        self.close = weakref.finalize(self, file.close)
        self._file, self._lock, self._whole = file, threading.Lock(), Span(0, file.seek(0, io.SEEK_END))

    def open(self) -> BinaryIO:
        return io.BufferedReader(_Joined(self._read, [self._whole]))

    def _read(self, span: Span) -> bytes:
        with self._lock:
            return _read(self._file, span)


def _read(file: BinaryIO, span: Span) -> bytes:
    file.seek(span.start)
    return file.read(span.length)


class _Joined(io.RawIOBase):
    def __init__(
        self, read: Callable[[Span], bytes], spans: Sequence[Span], close: Callable[[], object] = bool
    ) -> None:
        self._read, self._spans, self._close, self._place = read, spans, close, 0
        self._starts = list(accumulate((span.length for span in spans), initial=0))

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        origin = {io.SEEK_SET: 0, io.SEEK_CUR: self._place, io.SEEK_END: self._starts[-1]}[whence]
        self._place = max(origin + offset, 0)
        return self._place

    def readinto(self, buffer: Any) -> int:
        if self._place >= self._starts[-1]:
            return 0
        index = bisect_right(self._starts, self._place) - 1
        span, within = self._spans[index], self._place - self._starts[index]
        data = self._read(Span(span.start + within, min(len(buffer), span.length - within)))
        buffer[: len(data)] = data
        self._place += len(data)
        return len(data)

    def close(self) -> None:
        self._close()
        super().close()
