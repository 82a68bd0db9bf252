"""Starts an engine from a SOURCE, with what the user asks to differ from it."""

from collections import ChainMap
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

import numpy as np

from playground.core.ir.params import checked_dtype, checked_shape
from playground.core.ir.types import Precision, Shape
from playground.core.language.outline import read_outline
from playground.engine import stacking
from playground.engine.arrays import field_values
from playground.engine.engine import Engine
from playground.engine.settings import Settings
from playground.errors import InputError, UnknownNameError, warn_once
from playground.files import PathLike, as_path, protect_inputs
from playground.formats import archive, periodic, presets, sets, sources
from playground.formats import inputs as input_files
from playground.formats.state import State
from playground.formats.takes import Take
from playground.live import pictures as moving
from playground.live.cameras import is_device
from playground.live.scenes import SetPlayer
from playground.live.sound import FileSource, Sound
from playground.media import images
from playground.media.movies import MovieFrame, VideoClock
from playground.timeline.takes import Player


@dataclass(frozen=True)
class Overrides:
    """What the user asks to differ from a source. It is all in place before any field starts."""

    shape: Shape | None = None
    seed: int | None = None
    params: Mapping[str, Any] = field(default_factory=dict)
    inputs: Mapping[str, Any] = field(default_factory=dict)  # each a file, an array, a camera or the screen
    bindings: Mapping[str, str] = field(default_factory=dict)
    finish: Mapping[str, Any] = field(default_factory=dict)
    pictures: Mapping[str, PathLike] = field(default_factory=dict)  # the files that fields start from
    layers: Sequence[PathLike] = ()  # sources that go on top, in order
    dtype: Precision | None = None
    keeps_line: bool = False  # whether `shape` was given as one number, which for a line is its length

    @classmethod
    def of(cls, shape: Shape | None = None, seed: int | None = None, **named: Any) -> Self:
        """Make one from a caller's arguments, of which any may be None."""
        shape = None if shape is None else checked_shape(shape)
        if named.get("dtype") is not None:
            named["dtype"] = checked_dtype(named["dtype"])
        return cls(shape, seed, **{kind: given for kind, given in named.items() if given})

    def shape_for(self, state: State) -> Shape | None:
        """The grid that a state is to have, if it or the user says."""
        if self.shape and self.keeps_line:
            own = state.shape or replace(state, inputs={**state.inputs, **self.inputs}).preset.shape
            return (1, self.shape[1]) if own[0] == 1 else self.shape
        return self.shape or state.shape


# The overrides that go by name, each with the part of a preset that has those names.
_NAMED = {
    "params": "params",
    "inputs": "inputs",
    "bindings": "sliders",
    "finish": "finish",
    "pictures": "fields",
}


def start(source: PathLike, backend: str = "auto", pattern: str | None = None, **given: Any) -> Engine:
    """Start an engine from any source. The keywords are the fields of `Overrides`."""
    path = sources.locate(source)
    kind = sources.kind_of(path) if pattern is None else None  # with one, all but patterns are refused
    overrides = Overrides.of(**given)
    if kind == "take":
        return _start_take(Take(path), overrides, backend)
    if kind == "set":
        return _start_set(path, overrides, backend)
    state = sources.open_source(path, pattern, replaced=overrides.inputs)
    files = _files_read(state, overrides, path)
    state, overrides = _layered(state, overrides)
    engine = _start_states([state], overrides, backend, path)[0]
    engine.files = {**files, **engine.files}
    return engine


def _layered(state: State, overrides: Overrides) -> tuple[State, Overrides]:
    """Put the layers on top. A name with no layer in it then means the bottom one, which is the source."""
    if overrides.layers and not read_outline(state.preset_text, state.preset_file).layers:
        bottom = stacking.layer_name(state)

        def moved(kind: str) -> dict[str, Any]:
            given = getattr(overrides, kind).items()
            return {name if "." in name else f"{bottom}.{name}": value for name, value in given}

        named: Any = {kind: moved(kind) for kind in _NAMED if kind != "finish"}
        overrides = replace(overrides, **named)
    for source in overrides.layers:
        state = stacking.with_layer(state, sources.open_source(source))
    return state, overrides


def start_text(text: str, overrides: Overrides, backend: str = "auto") -> Engine:
    """Start an engine from a preset's text. Text lies in no folder, so no file that it names is read."""
    state = State(text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n"), "preset.toml")
    state = replace(state, preset_text=presets.packed(state.preset_text, state.preset_file))
    for name, each in read_outline(state.preset_text, state.preset_file).inputs.items():
        if each.file is not None and name not in overrides.inputs:
            raise InputError(
                f"a preset from text reads no files, and input {name!r} names {each.file!r}; "
                f"give it with inputs={{{name!r}: ...}}"
            )
    return _start_states([state], overrides, backend)[0]


def state_to_sweep(
    source: PathLike | State, overrides: Overrides, pattern: str | None, outputs: Sequence[Path]
) -> State:
    """The state that `start` would begin with. A sweep takes no commands, so nothing in it may move."""
    if isinstance(source, State):
        path, state = None, source
    else:
        if (kind := sources.kind_of(path := sources.locate(source))) in ("take", "set"):
            raise InputError(f"{path} is a {kind}, which cannot be swept; save a frame of it, and name that")
        state = sources.open_source(path, pattern, replaced=overrides.inputs)
    protect_inputs(outputs, _files_read(state, overrides, path) | ({"source": path} if path else {}))
    state, overrides = _layered(state, overrides)
    if any(map(is_device, overrides.inputs.values())):
        raise InputError("a sweep's inputs are pictures and arrays, and not a camera or the screen")
    state = _overridden(state, replace(overrides, inputs=_read_inputs([state], overrides.inputs)), path)
    for name, each in state.inputs.items():
        if isinstance(each, MovieFrame):
            raise InputError(f"input {name!r} is a video, which a sweep cannot play; give it a picture")
    for warning in Settings.of(state).warnings:
        warn_once(warning)
    return state


def is_take(source: PathLike) -> bool:
    return sources.kind_of(sources.locate(source)) == "take"


def _start_states(
    saved: Sequence[State], overrides: Overrides, backend: str, path: Path | None = None
) -> tuple[Engine, list[State]]:
    """Give each state the overrides that suit it, and start an engine on the first."""
    inputs, cameras = moving.wait_for_cameras(_read_inputs(saved, overrides.inputs))
    states = [
        _overridden(each, _suiting(replace(overrides, inputs=inputs), each, saved), path) for each in saved
    ]
    engine, first = Engine(states[0], backend), states[0]
    moving.start_moving_inputs(engine, cameras)
    engine.source, engine.replaced = path, frozenset(inputs)
    engine.files = _files_read(first, overrides, path)
    for fitted, whole in ((engine.settings.inputs, first.inputs), (engine.settings.pictures, first.pictures)):
        engine.originals += [
            (fitted[name], each)
            for name, each in whole.items()
            if isinstance(each, np.ndarray) and fitted[name].shape != each.shape
        ]
    for warning in engine.settings.warnings:
        warn_once(warning)
    moving.tell_of_fitting([*overrides.pictures.values(), *overrides.inputs.values()], engine.shape)
    return engine, states


def _files_read(state: State, overrides: Overrides, path: Path | None) -> dict[str, Path]:
    """The files that the inputs and the starts of fields come from, by use."""
    inputs = overrides.inputs
    if path and sources.kind_of(path) == "preset":  # anything else has copies of them
        inputs = {**input_files.files_named(state.preset_text, path, skip=inputs), **inputs}
    starts = {f"start of {name}": as_path(file).absolute() for name, file in overrides.pictures.items()}
    layers = {
        f"layer {index}": sources.locate(each).absolute() for index, each in enumerate(overrides.layers, 2)
    }
    return moving.files_among({f"input {name}": each for name, each in inputs.items()}) | starts | layers


def _start_take(take: Take, overrides: Overrides, backend: str) -> Engine:
    state = take.keyframe(0)
    same = overrides.shape_for(state) == state.shape and overrides.seed in (None, state.seed)
    same &= overrides.dtype in (None, state.precision)
    if any(getattr(overrides, kind) for kind in (*_NAMED, "layers")) or not same:
        raise InputError(
            f"{take.path} is a take, which plays with the size, seed, parameters and pictures that it was "
            "recorded with; --output-size resamples its picture"
        )
    take.verified()
    engine = Engine(state, backend)
    if any(name.startswith(archive.VIDEOS) for name in take.media):
        moving.MovingPictures(engine)  # for when the take is over
    if Player(engine, take).on:
        Sound.of(engine)  # for silence after its end
    return engine


def _start_set(path: Path, overrides: Overrides, backend: str) -> Engine:
    """Start playing a set. One that has overrides is never saved over its file."""
    if overrides.layers:
        raise InputError(
            f"{path} is a set, whose scenes cannot take a layer; save a frame of one, and name that"
        )
    set_list = sets.read(path)
    engine, states = _start_states([scene.state for scene in set_list.scenes], overrides, backend, path)
    with archive.damage_reported(path):
        for state in states:
            Settings.of(state)  # a fault is found now, and not in the middle of the show
    scenes = tuple(replace(scene, state=state) for scene, state in zip(set_list.scenes, states, strict=True))
    SetPlayer(engine, replace(set_list, scenes=scenes), path if overrides == Overrides() else None).begin(
        states[0]
    )
    if set_list.song:
        Sound.of(engine).begin(FileSource(set_list.song))
    return engine


def _read_inputs(states: Sequence[State], inputs: Mapping[str, Any]) -> dict[str, Any]:
    declared = ChainMap(*(dict(read_outline(each.preset_text, each.preset_file).inputs) for each in states))
    return {name: moving.read_input(declared, name, each) for name, each in inputs.items()}


def _suiting(overrides: Overrides, state: State, scenes: Sequence[State]) -> Overrides:
    """The overrides, less the names that only other scenes have. One that none has stays, to be refused."""
    if len(scenes) == 1:  # its preset may not be readable until it has its inputs
        return overrides

    def kept(kind: str, part: str) -> dict[str, Any]:
        theirs = {name for each in scenes for name in getattr(each.preset, part)}
        foreign = theirs - getattr(state.preset, part).keys()
        return {name: each for name, each in getattr(overrides, kind).items() if name not in foreign}

    named: Any = {kind: kept(kind, part) for kind, part in _NAMED.items()}
    return replace(overrides, **named)


def _overridden(state: State, overrides: Overrides, path: Path | None) -> State:
    """A state with the overrides in place. Their inputs have been read."""
    shape = overrides.shape_for(state)
    fields = {name: values for name, values in state.fields.items() if name not in overrides.pictures}
    if fields and shape and shape != state.shape:
        origin = f"{path} was saved at" if path else "The simulation has"
        warn_once(f"{origin} another size: its fields are resampled to {shape[1]}x{shape[0]}")
        fields = periodic.resample_all(fields, shape)
    state = replace(
        state,
        shape=shape,
        seed=state.seed if overrides.seed is None else overrides.seed,
        fields=fields,
        dtype=overrides.dtype or state.dtype,
        params={**state.params, **overrides.params},
        inputs={**state.inputs, **overrides.inputs},
        bindings={**state.bindings, **overrides.bindings},
        finish={**state.finish, **overrides.finish},
    )
    for name, file in overrides.pictures.items():
        state = _started_from(state, name, as_path(file))
    return _videos_placed(state, overrides.inputs)


def _videos_placed(state: State, given: Mapping[str, Any]) -> State:
    """Move each given video on to the state's step, as if it had been playing since step 0."""
    videos = {name: each for name, each in given.items() if isinstance(each, MovieFrame) and state.step}
    speed = state.speed or state.preset.speed
    placed = {
        name: MovieFrame(each.movie, 0, VideoClock(0, 0, speed)).at(state.step, speed)
        for name, each in videos.items()
    }
    return replace(state, inputs={**state.inputs, **placed})


def _started_from(state: State, name: str, path: Path) -> State:
    """Start a field from a picture, or from the unscaled values of an .npy, an .npz or a TIFF."""
    if name not in state.preset.fields:
        raise UnknownNameError("field", name, state.preset.fields)
    field = state.preset.fields[name]
    if path.suffix.lower() in input_files.ARRAY_SUFFIXES:
        values = input_files.read_array(path, name=name)
    elif (measured := input_files.read_measurement(field, path)) is not None:
        values = measured
        if state.shape and state.shape != measured.shape[:2]:
            values = images.fit(
                field_values(field, measured, (len(measured), measured.shape[1]), state.precision),
                state.shape,
            )
    else:
        picture = images.read_colour(path) if field.is_colour else images.read_image(path)
        return replace(state, pictures={**state.pictures, name: picture})
    shape = state.shape or (checked_shape(values.shape[:2]) if values.ndim > 1 else state.preset.shape)
    return replace(
        state, shape=shape, fields={**state.fields, name: field_values(field, values, shape, state.precision)}
    )
