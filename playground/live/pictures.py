"""Gives picture inputs their next frames: a video's by simulation time, and a camera's as they come."""

import os
import time
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from weakref import WeakSet

from playground.core.ir.inputs import Input
from playground.core.ir.types import Shape
from playground.engine import commands
from playground.engine.engine import Engine
from playground.engine.observer import CommandSource
from playground.errors import InputError, UnknownNameError
from playground.files import as_path
from playground.formats import inputs as input_files
from playground.live.cameras import Camera, LiveFrame, is_device
from playground.media import images
from playground.media.movies import MovieFrame

_LOOKS = 60  # at a camera, in a second of simulation time


@dataclass(frozen=True)
class CameraStatus:
    on: frozenset[str]  # "camera", "screen", or both
    sources: Mapping[str, str]  # such as "camera:1", by input


def is_user_video(given: object) -> bool:
    """Whether an input's value is a frame of a camera, or of a video that the user and not a preset gave."""
    return isinstance(given, LiveFrame) or (isinstance(given, MovieFrame) and not given.own)


def is_running_user_video(given: object) -> bool:
    """Whether it is the user's video or a camera that is still on, which follows from preset to preset."""
    return given.is_live if isinstance(given, LiveFrame) else is_user_video(given)


class MovingPictures(CommandSource):
    """Gives the engine the frames of its videos and cameras. A video's place is kept in its frame, not here.

    A camera feeds the input that it was given to, or in a preset with no such input the first picture.
    """

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._cameras: dict[str, Camera] = {}
        self._reported: WeakSet[object] = WeakSet()
        self._due = 0.0  # when the next step is, by the wall's clock
        self.missed = ""  # why a camera that was asked for at the start is not on
        engine.attach(self)

    @classmethod
    def of(cls, engine: Engine) -> "MovingPictures":
        return engine.observer(cls) or cls(engine)

    def watch(self, name: str, camera: Camera) -> None:
        self._let_go(name)
        self._cameras[name] = camera

    def turn_off(self, kind: str | None = None) -> None:
        """Turn off the cameras, the screens or both. Their last pictures stay."""
        self._close([camera for camera in self._cameras.values() if kind in (None, camera.kind)])

    def close(self) -> None:
        self.turn_off()

    def status(self) -> CameraStatus:
        sources = {name: camera.source for name, camera in self._cameras.items()}
        return CameraStatus(frozenset(camera.kind for camera in self._cameras.values()), sources)

    def before_steps(self) -> int | None:
        engine = self._engine
        if engine.is_replaying:
            return None
        self._check_cameras()
        fed, turns = self._fed(), []
        for name, camera in fed.items():
            turns.append(max(1, int(engine.settings.speed / _LOOKS)))
            if not engine.driver:  # which keeps the pace itself
                time.sleep(max(0, self._due - time.monotonic()))
            if (latest := camera.latest) and latest is not engine.settings.inputs.get(name):
                self._show(name, camera, latest)
        for name, shown in engine.settings.inputs.items():
            if isinstance(shown, MovieFrame) and name not in fed:
                turns.append(self._play(name, shown))
        return min(turns, default=None)

    def after_steps(self, count: int) -> None:
        self._due = max(self._due + count / self._engine.settings.speed, time.monotonic())

    def after_command(self, command: commands.Command) -> None:
        if isinstance(command, commands.SetInput):
            self._let_go(command.name)

    def tick(self, seconds: float) -> None:
        self._check_cameras()

    def _play(self, name: str, shown: MovieFrame) -> int:
        engine, movie = self._engine, shown.movie
        if (frame := shown.at(engine.step, engine.settings.speed)) is not shown:
            engine.offer(commands.SetFrame(name, frame))
        if movie.damaged:
            self._report_once(movie, f"{movie.name} is damaged; what can be read of it plays on")
        return frame.steps_left(engine.step)

    def _show(self, name: str, camera: Camera, frame: LiveFrame) -> None:
        try:
            self._engine.offer(commands.SetFrame(name, frame))
        except InputError as error:  # the preset cannot do with a picture, and would say so at every step
            self._close([camera])
            self._engine.report(error)

    def _fed(self) -> dict[str, Camera]:
        """The cameras, by the inputs that they feed in the running preset."""
        preset = self._engine.preset
        pictures = [name for name, each in preset.inputs.items() if each.kind == "picture"]
        fed = {name: camera for name, camera in self._cameras.items() if name in pictures}
        strays = [camera for name, camera in self._cameras.items() if name not in pictures]
        return dict(zip((name for name in pictures if name not in fed), strays, strict=False)) | fed

    def _let_go(self, name: str) -> None:
        self._close([each for each in (self._fed().get(name), self._cameras.get(name)) if each])

    def _close(self, cameras: list[Camera]) -> None:
        for camera in cameras:
            camera.close()
        self._cameras = {name: camera for name, camera in self._cameras.items() if camera not in cameras}

    def _check_cameras(self) -> None:
        for camera in list(self._cameras.values()):
            if camera.refusal:
                self._close([camera])
                self._report_once(camera, camera.refusal)
            elif camera.is_stalled:
                self._report_once(
                    camera, f"the {camera.kind} is sending no pictures; it carries on when they come"
                )

    def _report_once(self, source: object, message: str) -> None:
        if source not in self._reported:
            self._reported.add(source)
            self._engine.report(InputError(message))


def read_input(declared: Mapping[str, Input], name: str, given: Any) -> Any:
    """Turn what was given for an input into an array, a video's first frame, or a `Camera` that is on."""
    if name not in declared:
        raise UnknownNameError("input", name, declared)
    if is_device(given):
        if declared[name].kind != "picture":
            raise InputError(
                f"input {name!r} is {declared[name].described}, and cannot take a live moving picture"
            )
        return Camera(given)
    convert = input_files.read if isinstance(given, str | os.PathLike) else input_files.from_array
    return convert(declared[name], given)


def wait_for_cameras(inputs: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, Camera]]:
    """Return the inputs with each camera's first picture, if any, in its place; and the cameras."""
    cameras = {name: each for name, each in inputs.items() if isinstance(each, Camera)}
    others = {name: each for name, each in inputs.items() if name not in cameras}
    return others | {name: frame for name, camera in cameras.items() if (frame := camera.wait())}, cameras


def start_moving_inputs(engine: Engine, cameras: Mapping[str, Camera]) -> None:
    """Start playing the engine's video inputs, and attach these cameras."""
    if any(isinstance(each, MovieFrame) for each in engine.settings.inputs.values()):
        MovingPictures.of(engine)
    for name, camera in cameras.items():
        if camera.refusal:
            MovingPictures.of(engine).missed = camera.refusal
            engine.report(InputError(camera.refusal))
        else:
            MovingPictures.of(engine).watch(name, camera)


def set_input(engine: Engine, name: str, given: Any) -> None:
    """Give an input anything that `read_input` takes, or None for its default."""
    values = None if given is None else read_input(engine.preset.inputs, name, given)
    inputs, cameras = wait_for_cameras({name: values})
    if inputs:
        engine.apply(commands.SetInput(name, inputs[name]))
    engine.files.pop(f"input {name}", None)
    engine.files |= files_among({f"input {name}": given})
    tell_of_fitting([given], engine.shape)
    start_moving_inputs(engine, cameras)


def files_among(given: Mapping[str, Any]) -> dict[str, Path]:
    """Keep the values that name files, and make their paths absolute."""
    return {key: as_path(each).absolute() for key, each in given.items() if _is_file(each)}


def _is_file(given: object) -> bool:
    return isinstance(given, str | os.PathLike) and not is_device(given)


def tell_of_fitting(given: Iterable[Any], grid: Shape) -> None:
    """Warn of each TIFF file among these that is cropped or resampled to fit the grid."""
    for each in filter(_is_file, given):
        images.tell_of_fitting(each, grid)
