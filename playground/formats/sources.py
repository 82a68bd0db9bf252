"""Turns what a user names as SOURCE into a state to start from."""

import os
from collections.abc import Collection
from pathlib import Path
from typing import Literal

from playground.errors import InputError
from playground.files import PathLike, as_path, open_file
from playground.formats import inputs, patterns, presets, sets, stills, takes
from playground.formats.state import State
from playground.media import decoders, images, movies, sounds

Kind = Literal["preset", "picture", "video", "take", "set", "patterns", "arrays", "sound"]
SUFFIXES = (
    ".toml",
    sets.SUFFIX,
    *takes.SUFFIXES,
    *patterns.SUFFIXES,
    *images.SUFFIXES,
    *movies.SUFFIXES,
    *inputs.ARRAY_SUFFIXES,
    *sounds.SUFFIXES,
)


class PlainPictureError(InputError):
    """The source is a picture or a video, with no state in it. A front may feed it to a preset."""

    def __init__(self, path: Path, *, moving: bool = False) -> None:
        super().__init__(
            f"{path} is a video, which holds no state; to feed a loop with it, name a preset too: "
            f"playground {presets.DEFAULT} --input photo={path}"
            if moving
            else f"{path} is a picture with no saved state; to use it as a starting image, name a preset "
            f"too: playground {presets.DEFAULT} --image a={path}"
        )
        self.path = path


def locate(source: PathLike) -> Path:
    """The file that SOURCE means: a path if there is such a file, and otherwise a preset's name."""
    path, name = as_path(source), os.fspath(source)
    if os.path.isfile(path) or path.name != name or path.suffix.lower() in SUFFIXES:  # noqa: PTH113 - never raises
        return path
    return presets.find(name).path


def kind_of(path: Path) -> Kind:
    """Tell what kind of source a file is. Takes and pictures are known by their first bytes, not by name."""
    with open_file(path) as file:
        start = file.read(decoders.START_BYTES)
    suffix = path.suffix.lower()
    if suffix in inputs.ARRAY_SUFFIXES:  # an .npz is a ZIP, as the oldest takes are
        return "arrays"
    if suffix == sets.SUFFIX:  # likewise
        return "set"
    if start.startswith(takes.MAGICS) or suffix in takes.SUFFIXES:
        return "take"
    if suffix in sounds.SUFFIXES:
        return "sound"
    if not decoders.format_of(start) and movies.is_movie(path):
        return "video"
    if decoders.format_of(start) or suffix in images.SUFFIXES:
        return "picture"
    return "patterns" if suffix in patterns.SUFFIXES else "preset"


def open_source(source: PathLike, pattern: str | None = None, replaced: Collection[str] = ()) -> State:
    """Read the state that a source starts from. The files of `replaced` inputs are not read."""
    path = locate(source)
    kind = kind_of(path)
    if kind == "patterns":
        return patterns.choose(patterns.read(path), pattern).state()
    if pattern is not None:
        raise InputError(
            f"a pattern is chosen from a .json, .rle or .mcl pattern file, and {path.name} is not one"
        )
    if kind == "sound":
        raise InputError(
            f"{path} is a sound; name a preset to go with it: playground {presets.DEFAULT} --audio {path}"
        )
    if kind == "take":
        return takes.Take(path).keyframe(0)
    if kind == "set":
        return sets.read(path).scenes[0].state
    if kind == "preset":
        text = presets.read(path)
        return State(text, path.name, inputs=inputs.load(text, path, replaced))
    if kind == "arrays":
        if state := stills.read_npz_state(path):
            return state
        raise InputError(
            f"{path} holds arrays, but no preset to run them in; name one too: playground PRESET "
            f"--image FIELD={path} for a field, or --input NAME={path} for an input"
        )
    if kind == "video":
        raise PlainPictureError(path, moving=True)
    if state := stills.read_state(path):
        return state
    images.read_image(path, tell=bool)  # a damaged picture is refused, not offered
    raise PlainPictureError(path)
