"""The videos and the set list that a window had open, and its place in each.

These name the user's files, so they are kept beside the autosave, and never in a file that may be shared.
"""

import json
from pathlib import Path
from typing import Annotated

import msgspec

from playground.errors import InputError
from playground.files import Draft, read_text
from playground.formats import archive

FORMAT = 1
SUFFIX = ".json"


class SetBookmark(msgspec.Struct, frozen=True):
    path: str
    place: archive.Count | None  # the index of the scene that was gone to last
    running: bool


class VideoBookmark(msgspec.Struct, frozen=True):
    name: str
    path: str | None  # None for a video out of a set list or a take
    scene: tuple[archive.Count, str] | None  # the index and input of a scene that has a copy of it
    seconds: Annotated[int, msgspec.Meta(ge=0)]
    own: bool  # whether the preset names it


class Bookmarks(msgspec.Struct, frozen=True):
    set_list: SetBookmark | None = None
    videos: dict[str, VideoBookmark] = {}  # by input


def write(autosave: Path, bookmarks: Bookmarks) -> None:
    """Write an autosave's bookmarks. With none, it has no such file."""
    if bookmarks == Bookmarks():
        autosave.with_suffix(SUFFIX).unlink(missing_ok=True)
        return
    with Draft(autosave.with_suffix(SUFFIX)) as draft:  # unlike msgspec, json takes a path that is not text
        draft.file.write(json.dumps({"format": FORMAT, **msgspec.to_builtins(bookmarks)}).encode())


def read(autosave: Path) -> Bookmarks:
    if not (path := autosave.with_suffix(SUFFIX)).exists():
        return Bookmarks()
    text = read_text(path, "list of bookmarks", archive.MAX_JSON_BYTES)
    with archive.damage_reported(path):
        if (saved := json.loads(text))["format"] > FORMAT:
            raise InputError("it is from a newer release")
        return msgspec.convert(saved, Bookmarks)
