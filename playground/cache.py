"""Keeps compiled code, tuning results and thumbnails from one run to the next, within a size limit."""

import hashlib
import os
import re
import secrets
import shutil
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Literal, get_args

from playground.errors import warn_once
from playground.resources import cache_folder

Kind = Literal["kernels", "numba", "tuning", "adapters", "thumbnails"]

LIMIT_BYTES = 256 * 2**20
_TRIMS_PER_LIMIT = 16
_DIGEST_BYTES = 32

# The folder may be one that the user also keeps things in, so only names like these are ever deleted.
_OUR_NAMES = re.compile(r"[0-9a-f]{64}(\.[0-9a-f]+\.part)?|[0-9a-f]{24}\.png")

_bytes_until_trim: dict[Path, int] = {}


def entry(kind: Kind, key: str) -> Path:
    """The path of an entry. `key` holds all that its content depends on."""
    return cache_folder() / kind / hashlib.sha256(key.encode(errors="surrogatepass")).hexdigest()


def recall_or_build(path: Path, build: Callable[[], bytes]) -> bytes:
    """Read an entry, or build and store it if that fails."""
    content = recall(path)
    if content is None:
        content = build()
        remember(path, content)
    return content


def recall(path: Path) -> bytes | None:
    """Read an entry. Returns None if it is missing or damaged."""
    try:
        stored = path.read_bytes()
    except OSError:
        return None
    content, digest = stored[:-_DIGEST_BYTES], stored[-_DIGEST_BYTES:]
    if digest != _digest(path, content):
        return None
    with suppress(OSError):  # a read-only cache still serves
        os.utime(path)
    return content


def remember(path: Path, content: bytes) -> None:
    """Store an entry, whole or not at all. A cache that cannot be written only gives a warning."""
    draft = path.with_suffix(f".{secrets.token_hex(4)}.part")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        draft.write_bytes(content + _digest(path, content))
        if path.is_dir():
            shutil.rmtree(path)
        draft.replace(path)
    except OSError as error:
        warn_once(f"The cache in {cache_folder()} cannot be written ({error.strerror}), so starts are slower")
        with suppress(OSError):
            draft.unlink()
    _trim_if_due(path.parents[1], len(content))


def _digest(path: Path, content: bytes) -> bytes:
    return hashlib.sha256(path.name.encode() + content).digest()


def _trim_if_due(folder: Path, written: int) -> None:
    """Trim the cache at a run's first write, and now and then after it. Reading never lists the folder."""
    left = _bytes_until_trim.get(folder, 0) - written
    if left < 0:
        left = LIMIT_BYTES // _TRIMS_PER_LIMIT
        _trim(folder, LIMIT_BYTES - left)
    _bytes_until_trim[folder] = left


def _trim(folder: Path, room: int) -> None:
    """Delete all but the most recently used entries that fit in `room` bytes."""
    for _, size, path in sorted(_stored(folder), reverse=True):
        room -= size
        if room < 0:
            with suppress(OSError):  # another run has deleted it, or has it open
                Path(path).unlink()


def _stored(folder: Path) -> Iterator[tuple[int, int, str]]:
    """Each entry's time of last use, size and path."""
    for kind in get_args(Kind):
        with suppress(OSError), os.scandir(folder / kind) as files:
            for file in files:
                if _OUR_NAMES.fullmatch(file.name):
                    with suppress(FileNotFoundError):
                        status = file.stat()
                        yield status.st_mtime_ns, status.st_size, file.path
