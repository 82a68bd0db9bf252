"""From SOURCE and the options that go with it to a running engine."""

from collections import ChainMap
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from playground.core.ir.types import Shape
from playground.core.language.outline import read_outline
from playground.core.language.sizes import checked_shape
from playground.engine.engine import Engine
from playground.engine.session import field_values
from playground.engine.settings import Settings
from playground.errors import InputError, UnknownNameError, warn_once
from playground.files import PathLike, as_path
from playground.formats import archive, periodic, sets, sources
from playground.formats import inputs as input_files
from playground.formats.state import State
from playground.formats.takes import Take
from playground.live.cameras import Camera, is_device
from playground.live.pictures import (
    MovingPictures,
    read_input,
    start_moving_inputs,
    tell_of_fitting,
    wait_for_cameras,
)
from playground.live.scenes import SetPlayer
from playground.live.sound import Sound
from playground.media import images
from playground.media.movies import MovieFrame, VideoClock
from playground.timeline.takes import Player

# The options that go by name, each with the part of a preset that has those names.
_NAMED = {"params": "params", "inputs": "inputs", "bindings": "sliders", "finish": "finish"}


def start(
    source: PathLike,
    backend: str = "auto",
    *,
    shape: Shape | None = None,
    seed: int | None = None,
    pattern: str | None = None,
    params: Mapping[str, Any] | None = None,
    pictures: Mapping[str, PathLike] | None = None,
    inputs: Mapping[str, Any] | None = None,
    bindings: Mapping[str, str] | None = None,
    finish: Mapping[str, Any] | None = None,
) -> Engine:
    """Parameters, pictures and inputs are in place before any start is worked out.

    An input is a file, an array, a camera or the screen. A picture is a file; an .npy or .npz gives its field
    its values, unscaled.
    """
    path = sources.locate(source)
    kind = sources.kind_of(path) if pattern is None else None  # with one, all but patterns are refused
    asked = asking(shape, seed, params, inputs, bindings, finish)
    if kind == "take":
        return _start_take(Take(path), asked, pictures or {}, backend)
    if kind == "set":
        return _start_set(path, asked, pictures or {}, backend)
    state = sources.open_source(path, pattern, replaced=inputs or ())
    return _started(state, asked, pictures or {}, backend, path)


def asking(
    shape: Shape | None,
    seed: int | None,
    params: Mapping[str, Any] | None,
    inputs: Mapping[str, Any] | None,
    bindings: Mapping[str, str] | None,
    finish: Mapping[str, Any] | None,
) -> State:
    """What is to differ from a source, as a state with no preset."""
    shape = None if shape is None else checked_shape(shape)
    return State(
        "", "", shape, seed, params=params or {}, inputs=inputs or {}, bindings=bindings or {},
        finish=finish or {},
    )  # fmt: skip


def start_text(text: str, asked: State, backend: str = "auto") -> Engine:
    """Text lies in no folder, so no file that it names is read."""
    state = State(text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n"), "preset.toml")
    for name, each in read_outline(state.preset_text, state.preset_file).inputs.items():
        if each.file is not None and name not in asked.inputs:
            raise InputError(
                f"a preset from text reads no files, and input {name!r} names {each.file!r}; "
                f"give it with inputs={{{name!r}: ...}}"
            )
    return _started(state, asked, {}, backend)


def still_state(
    source: PathLike, asked: State, pattern: str | None = None, pictures: Mapping[str, PathLike] | None = None
) -> State:
    """What `start` would start from, for a batch, to which nothing can give commands as it runs."""
    path = sources.locate(source)
    if (kind := sources.kind_of(path)) in ("take", "set"):
        raise InputError(f"{path} is a {kind}, which cannot be swept; save a frame of it, and name that")
    return held_still(sources.open_source(path, pattern, replaced=asked.inputs), asked, pictures, path)


def held_still(
    state: State, asked: State, pictures: Mapping[str, PathLike] | None = None, path: Path | None = None
) -> State:
    if any(map(is_device, asked.inputs.values())):
        raise InputError("a sweep's inputs are pictures and arrays, and not a camera or the screen")
    state = _altered(state, replace(asked, inputs=_given([state], asked.inputs)), pictures or {}, path)
    for name, each in state.inputs.items():
        if isinstance(each, MovieFrame):
            raise InputError(f"input {name!r} is a video, which a sweep cannot play; give it a picture")
    for warning in state.preset.warnings:
        warn_once(warning)
    return state


def _given(states: Sequence[State], inputs: Mapping[str, Any]) -> dict[str, Any]:
    declared = ChainMap(*(dict(read_outline(each.preset_text, each.preset_file).inputs) for each in states))
    return {name: read_input(declared, name, each) for name, each in inputs.items()}


def _switched_on(states: Sequence[State], asked: State) -> tuple[State, dict[str, Camera]]:
    """With its inputs read, and a camera's first picture in place of the camera."""
    given, cameras = wait_for_cameras(_given(states, asked.inputs))
    return replace(asked, inputs=given), cameras


def _altered(state: State, asked: State, pictures: Mapping[str, PathLike], path: Path | None) -> State:
    shape = asked.shape or state.shape
    fields = {name: values for name, values in state.fields.items() if name not in pictures}
    if fields and shape and shape != state.shape:
        origin = f"{path} was saved at" if path else "The simulation has"
        warn_once(f"{origin} another size: its fields are resampled to {shape[1]}x{shape[0]}")
        fields = periodic.resample_all(fields, shape)
    state = replace(
        state,
        shape=shape,
        seed=state.seed if asked.seed is None else asked.seed,
        fields=fields,
        params={**state.params, **asked.params},
        inputs={**state.inputs, **asked.inputs},
        bindings={**state.bindings, **asked.bindings},
        finish={**state.finish, **asked.finish},
    )
    for name, file in pictures.items():
        state = _started_from(state, name, as_path(file))
    return _videos_placed(state, asked.inputs)


def _started(
    state: State, asked: State, pictures: Mapping[str, PathLike], backend: str, path: Path | None = None
) -> Engine:
    files = [*pictures.values(), *asked.inputs.values()]
    asked, cameras = _switched_on([state], asked)
    engine = _engine(_altered(state, asked, pictures, path), backend, path, asked.inputs, cameras)
    tell_of_fitting(files, engine.shape)
    return engine


def _engine(
    state: State, backend: str, path: Path | None, replaced: Collection[str], cameras: Mapping[str, Camera]
) -> Engine:
    engine = Engine(state, backend)
    start_moving_inputs(engine, cameras)
    engine.source, engine.replaced = path, frozenset(replaced)
    for fitted, whole in ((engine.settings.inputs, state.inputs), (engine.settings.pictures, state.pictures)):
        engine.originals += [
            (fitted[name], each)
            for name, each in whole.items()
            if isinstance(each, np.ndarray) and fitted[name].shape != each.shape
        ]
    for warning in engine.preset.warnings:
        warn_once(warning)
    return engine


def _start_take(take: Take, asked: State, pictures: Mapping[str, PathLike], backend: str) -> Engine:
    state = take.keyframe(0)
    same = asked.shape in (None, state.shape) and asked.seed in (None, state.seed)
    if pictures or any(getattr(asked, kind) for kind in _NAMED) or not same:
        raise InputError(
            f"{take.path} is a take, which plays with the size, seed, parameters and pictures that it was "
            "recorded with; --output-size resamples its picture"
        )
    take.verified()
    engine = Engine(state, backend)
    if any(name.startswith(archive.VIDEOS) for name in take.media):
        MovingPictures(engine)  # for when the take is over
    if Player(engine, take).on:
        Sound.of(engine)  # for silence after its end
    return engine


def _start_set(path: Path, asked: State, pictures: Mapping[str, PathLike], backend: str) -> Engine:
    """What was asked for goes to every scene that it suits. Such a set is never saved over its file."""
    set_list = sets.read(path)
    saved = [scene.state for scene in set_list.scenes]
    files = [*pictures.values(), *asked.inputs.values()]
    asked, cameras = _switched_on(saved, asked)

    def suiting(given: Mapping[str, Any], state: State, kind: str) -> dict[str, Any]:
        """A name that no scene has is left in, to be refused."""
        known = {name for each in saved for name in getattr(each.preset, kind)}
        others = known - getattr(state.preset, kind).keys()
        return {name: each for name, each in given.items() if name not in others}

    def altered(state: State) -> State:
        named: Any = {kind: suiting(getattr(asked, kind), state, names) for kind, names in _NAMED.items()}
        return _altered(state, replace(asked, **named), suiting(pictures, state, "fields"), path)

    states = list(map(altered, saved))
    engine = _engine(states[0], backend, path, asked.inputs, cameras)
    tell_of_fitting(files, engine.shape)
    with archive.damage_reported(path):
        for state in states:
            Settings.of(state)  # a fault is found now, and not in the middle of the show
    scenes = tuple(replace(scene, state=state) for scene, state in zip(set_list.scenes, states, strict=True))
    changes = (asked.shape, asked.seed is not None, pictures, *(getattr(asked, kind) for kind in _NAMED))
    SetPlayer(engine, replace(set_list, scenes=scenes), None if any(changes) else path).begin(states[0])
    return engine


def _videos_placed(state: State, given: Mapping[str, Any]) -> State:
    """A saved frame carries on as if they had been playing since step 0."""
    videos = {name: each for name, each in given.items() if isinstance(each, MovieFrame) and state.step}
    speed = state.speed or state.preset.speed
    placed = {
        name: MovieFrame(each.movie, 0, VideoClock(0, 0, speed)).at(state.step, speed)
        for name, each in videos.items()
    }
    return replace(state, inputs={**state.inputs, **placed})


def _started_from(state: State, name: str, path: Path) -> State:
    if name not in state.preset.fields:
        raise UnknownNameError("field", name, state.preset.fields)
    field = state.preset.fields[name]
    if path.suffix.lower() not in input_files.ARRAY_SUFFIXES:
        picture = images.read_colour(path) if field.is_colour else images.read_image(path)
        return replace(state, pictures={**state.pictures, name: picture})
    values = input_files.read_array(path, name=name)
    shape = state.shape or (checked_shape(values.shape[:2]) if values.ndim > 1 else state.preset.shape)
    return replace(state, shape=shape, fields={**state.fields, name: field_values(field, values, shape)})


def is_take(source: PathLike) -> bool:
    return sources.kind_of(sources.locate(source)) == "take"
