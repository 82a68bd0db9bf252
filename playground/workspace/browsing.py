"""What the open dialog lists: places, the files in a folder, the recent ones, and their thumbnails."""

import os
import time
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote_to_bytes

import platformdirs
from cachetools import LRUCache
from PIL import Image, ImageOps

from playground.formats import presets, recents, sets, sources
from playground.media import images, movies, previews
from playground.media.previews import Size
from playground.workspace import thumbnails
from playground.workspace.jobs import JobQueue
from playground.workspace.part import ModelPart, Services

_KEPT_THUMBNAILS = 400
_AT_A_TIME = 0.1  # seconds of thumbnails, after which the grid may have scrolled on


class FileEntry(NamedTuple):
    path: Path
    is_file: bool


class FolderListing(NamedTuple):
    folder: Path | None  # None for the recent files
    entries: Sequence[FileEntry] = ()
    problem: str = ""


def places(exports: Path) -> dict[str, Path]:
    """The usual folders that exist, by name. One that has two names keeps the first."""
    usual = {
        "Home": Path.home(),
        "Pictures": platformdirs.user_pictures_path(),
        "Videos": platformdirs.user_videos_path(),
        "Music": platformdirs.user_music_path(),
        "Downloads": platformdirs.user_downloads_path(),
        "Exports": exports,
        "Your presets": presets.user_folder(),
    }
    names: dict[Path, str] = {}
    for name, folder in usual.items():
        if _is_folder(folder):
            names.setdefault(folder.resolve(), name)
    return {name: folder for folder, name in names.items()}


def listing(folder: Path, typed: str, suffixes: Sequence[str], *, recent: bool = False) -> FolderListing:
    """List a folder, or the `recent` files. What is `typed` is a part of a name, or a path ending in one."""
    head, word = os.path.split(_as_typed_path(typed))
    if recent and not head:
        files = (each for each in recents.read(recents.place()) if _matches(each.name, word, suffixes))
        return FolderListing(None, [FileEntry(each, True) for each in files if os.path.isfile(each)])  # noqa: PTH113
    try:
        folder = (folder / head).resolve()
        return FolderListing(folder, folder_entries(folder, word, suffixes))
    except (OSError, ValueError, RuntimeError) as error:  # also a null byte, and a loop of links
        return FolderListing(folder, problem=f"It cannot be listed: {getattr(error, 'strerror', error)}")


def _as_typed_path(typed: str) -> str:
    """The path in what was typed or pasted. File managers copy one in quotes, or as an address."""
    typed = typed.strip().strip("\"'")
    if typed.startswith("file:///"):
        typed = os.fsdecode(
            unquote_to_bytes(typed.removeprefix("file:///" if os.name == "nt" else "file://"))
        )
    return os.path.expanduser("~/" if typed == "~" else typed)  # noqa: PTH111 - a Path drops a last slash


def folder_entries(folder: Path, word: str, suffixes: Sequence[str] = sources.SUFFIXES) -> list[FileEntry]:
    """The entries whose names hold a word: an exact match first, whatever its kind, and then folders."""
    with os.scandir(folder) as entries:
        found = [("..", False)] * (word == "..") + [(each.name, not _is_folder(each)) for each in entries]
    listed = sorted(
        (name != word, is_file, name.casefold(), name)
        for name, is_file in found
        if name == word or _matches(name, word, suffixes if is_file else None)
    )
    return [FileEntry(folder / name, is_file) for _, is_file, _, name in listed]


def _is_folder(entry: os.DirEntry[str] | Path) -> bool:
    try:
        return entry.is_dir()
    except OSError:  # a link in a loop, or into a locked folder
        return False


def _matches(name: str, word: str, suffixes: Sequence[str] | None) -> bool:
    hidden = name.startswith(".") and not word.startswith(".")
    known = suffixes is None or Path(name).suffix.lower() in suffixes
    return known and not hidden and word.casefold() in name.casefold()


def thumbnail(path: Path, size: Size) -> Image.Image | None:
    """An RGBA picture of a file that just fits `size`. None if it has none, or is damaged or very large."""
    try:
        picture = _picture(path, size)
        return picture and ImageOps.contain(picture, size).convert("RGBA")
    except Exception:  # each decoder fails in ways of its own, and opening the file will say how
        return None


def _picture(path: Path, size: Size) -> Image.Image | None:
    suffix = path.suffix.lower()
    if suffix in images.SUFFIXES:
        return previews.of_picture(path, size)
    if suffix in movies.SUFFIXES:
        return previews.of_video(path)
    if suffix == sets.SUFFIX:
        return Image.frombytes("RGB", sets.THUMBNAIL, sets.first_thumbnail(path))
    if suffix == ".toml":  # only if the library has drawn it: browsing runs no preset
        return thumbnails.load(thumbnails.place(presets.read(path)))
    return None


def _first_thumbnails(paths: Sequence[Path], size: Size) -> dict[Path, Image.Image | None]:
    made, deadline = {}, time.monotonic() + _AT_A_TIME
    for path in paths:
        made[path] = thumbnail(path, size)
        if time.monotonic() > deadline:
            break
    return made


class FileThumbnails(ModelPart):
    """Makes the thumbnails of the files on show, on a thread of its own. None is stored."""

    def __init__(self, services: Services) -> None:
        super().__init__(services)
        self._queue = JobQueue("previews")
        self.made: LRUCache[Path, Image.Image | None] = LRUCache(_KEPT_THUMBNAILS)

    def ask_for(self, wanted: Sequence[Path], size: Size) -> None:
        """Start on those that are not `made`. Call it in each frame: it queues only a moment's work."""
        if not self._queue.busy and (missing := [each for each in wanted if each not in self.made]):
            self._queue.run(partial(_first_thumbnails, missing, size), self.made.update)

    def tick(self, seconds: float) -> None:
        self._queue.deliver()

    def close(self) -> None:
        self._queue.close()
