"""Feeds pictures, videos and arrays to the running preset, fitted to its grid. All of it is slow."""

import weakref
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from cachetools import LRUCache

from playground.core.ir.params import checked_shape
from playground.core.ir.types import Shape
from playground.core.language.outline import read_outline
from playground.core.language.preset import Preset
from playground.engine import commands
from playground.engine.arrays import field_values
from playground.engine.settings import Settings
from playground.errors import InputError
from playground.formats import inputs, stills
from playground.formats.state import State
from playground.media import images
from playground.media.frames import Frame
from playground.workspace.preset_memory import load_over_fields

KEPT_BYTES = 1 << 30


class Originals:
    """Fits pictures to a grid, on the loader's thread, and keeps their originals for another size.

    A picture is known by its identity, which lasts through settings, rewinds and the memory of presets.
    """

    def __init__(self, pairs: Iterable[tuple[np.ndarray, np.ndarray]] = ()) -> None:
        """Start with these pairs of a fitted picture and its original."""
        self._pairs: LRUCache[int, tuple[np.ndarray, np.ndarray]] = LRUCache(
            KEPT_BYTES, lambda pair: min(pair[0].nbytes + pair[1].nbytes, KEPT_BYTES)
        )
        self._pairs.update((id(pair[0]), pair) for pair in pairs)
        self._files: dict[int, str] = {}

    def set_file(self, picture: Any, name: str) -> None:
        """Remember the name of a picture's file, for as long as the picture lives."""
        self._files[id(picture)] = name
        weakref.finalize(picture, self._files.pop, id(picture), None)

    def file_of(self, picture: Any) -> str:
        """The name of a picture's file, or "" if that is not known. Any thread may ask."""
        return self._files.get(id(picture), "")

    def of(self, picture: Any) -> Any:
        return self._pairs.get(id(picture), (picture, picture))[1]

    def fit(self, picture: Any, shape: Shape) -> Any:
        """A picture at this size, made from its original. A video's frame suits any size."""
        if isinstance(picture, Frame) or (picture.shape[:2] == shape and not picture.flags.writeable):
            return picture
        original = self.of(picture)
        fitted = np.ascontiguousarray(images.fit(original, shape))
        fitted.flags.writeable = False  # or the settings would take a copy
        self._pairs[id(fitted)] = fitted, original
        self.set_file(fitted, self.file_of(picture))
        return fitted

    def fit_state(self, state: State) -> State:
        """The state, with its starting pictures and its picture inputs at its own size."""
        assert state.shape
        declared = read_outline(state.preset_text, state.preset_file).inputs
        return replace(
            state,
            pictures={name: self.fit(each, state.shape) for name, each in state.pictures.items()},
            inputs={
                name: self.fit(each, state.shape) if declared[name].kind == "picture" else each
                for name, each in state.inputs.items()
            },
        )


@dataclass(frozen=True)
class Feed:
    """The commands that put a file's contents into the running preset."""

    commands: list[commands.Command]
    where: str  # completes "Opened cat.jpg ..."
    inputs: tuple[str, ...] = ()  # those that it replaces
    remarks: tuple[str, ...] = ()  # on what the picture has lost


def pictures_of(settings: Settings) -> dict[str, Any]:
    """What the inputs hold and the fields start from, by use, as in `Engine.files`."""
    starts = {f"start of {name}": each for name, each in settings.pictures.items()}
    return {f"input {name}": each for name, each in settings.inputs.items()} | starts


def targets(preset: Preset) -> dict[str, str]:
    """The names of the inputs and the fields, by what a list calls them."""
    return {f"input {name}": name for name, each in preset.inputs.items() if each.kind != "font"} | {
        f"field {name}": name for name in preset.fields
    }


def picture(path: Path, settings: Settings, chosen: str | None, originals: Originals) -> Feed:
    """Feed a picture to what was `chosen`, or else the first picture input, or else the main field."""
    preset = settings.preset
    name = chosen or preset.picture_input or _main_field(preset)
    remarks: list[str] = []
    if name in preset.inputs:
        fitted = inputs.read(preset.inputs[name], path, tell=remarks.append)
        if preset.inputs[name].kind == "picture":  # a layer's own picture stays whole
            fitted = originals.fit(fitted, settings.shape)
            images.tell_of_fitting(path, settings.shape, remarks.append)
        originals.set_file(fitted, path.name)
        settings.after(command := commands.SetInput(name, fitted))  # reads the preset, which is then cached
        return Feed([command], f"as the input {name}", (name,), tuple(remarks))
    if (values := inputs.read_measurement(preset.fields[name], path, remarks.append)) is not None:
        return replace(_fed({name: values}, path.name, settings, originals), remarks=tuple(remarks))
    read = images.read_colour if preset.fields[name].is_colour else images.read_image
    start = commands.SetPicture(name, originals.fit(read(path, remarks.append), settings.shape))
    originals.set_file(start.picture, path.name)
    images.tell_of_fitting(path, settings.shape, remarks.append)
    return Feed([start], f"as the starting image of field {name}", remarks=tuple(remarks))


def video(path: Path, settings: Settings, chosen: str | None, originals: Originals) -> Feed:
    """Feed a video to a picture input."""
    preset = settings.preset
    if chosen and chosen not in preset.inputs:
        raise InputError(f"a video feeds a picture input, and {chosen} is a field")
    if not (chosen or preset.picture_input):
        raise InputError(f"{preset.name} has no picture input for a video to feed; the six modes do")
    return picture(path, settings, chosen, originals)


def arrays(path: Path, settings: Settings, chosen: str | None, originals: Originals) -> Feed | State:
    """Feed arrays to the inputs and fields of their names. A state saved from another preset opens whole."""
    preset = settings.preset
    keys = inputs.array_names(path) if path.suffix.lower() == ".npz" else [path.stem]
    places = {name: name for name in preset.fields} | {
        name: each.key if each.key in keys else name for name, each in preset.inputs.items()
    }
    found = {name: key for name, key in places.items() if key in keys}
    if chosen:
        found = {chosen: keys[0] if len(keys) == 1 else places[chosen]}
    elif not set(keys) <= set(found.values()) and (state := stills.read_npz_state(path)):
        return state
    elif not found and len(keys) == 1:
        tables = [name for name, each in preset.inputs.items() if each.kind == "array"]
        found = {tables[0] if tables else _main_field(preset): keys[0]}
    if not found:
        raise InputError(
            f"{path.name} holds {', '.join(keys[:8]) or 'no arrays'}, and {preset.name} has no field "
            f"or input of such a name: it has {', '.join(places)}"
        )
    read = {name: inputs.read_array(path, key) for name, key in found.items()}
    return _fed(read, path.name, settings, originals)


def _fed(arrays: dict[str, np.ndarray], file: str, settings: Settings, originals: Originals) -> Feed:
    """The commands that set these arrays. Fields bring their size with them, and keep their values."""
    declared = settings.preset.inputs
    given = {
        name: inputs.from_array(declared[name], each) for name, each in arrays.items() if name in declared
    }
    for each in given.values():
        originals.set_file(each, file)
    grids = [each.shape[:2] for name, each in arrays.items() if name not in declared and each.ndim > 1]
    shape = checked_shape(grids[0]) if grids else settings.shape
    state = originals.fit_state(replace(settings.state(), shape=shape, inputs={**settings.inputs, **given}))
    fields = {
        name: field_values(state.preset.fields[name], each, shape, settings.dtype)
        for name, each in arrays.items()
        if name not in declared
    }
    changes: list[commands.Command] = []
    if shape != settings.shape:
        changes.append(commands.Restore(state))
    elif given:  # all at once, as the shape of one may have to suit another's
        changes += load_over_fields(state)
    Settings.of(state)  # reads the preset, which is then cached
    changes += [commands.SetField(name, values) for name, values in fields.items()]
    return Feed(changes, f"into {', '.join(arrays)}", tuple(given))


def _main_field(preset: Preset) -> str:
    return "a" if "a" in preset.fields else next(iter(preset.fields))
