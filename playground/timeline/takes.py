"""Recorded performances: a log that is written to a file scene by scene, and played back from there."""

import logging
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import msgspec
import numpy as np

from playground.engine import commands
from playground.engine.engine import Engine
from playground.files import archive
from playground.files.background import Worker
from playground.files.state import State
from playground.files.takes import Cue, Scene, Take, TakeWriter
from playground.timeline.log import Entry, Log, Moment, Replay
from playground.version import __version__

SCENE_SECONDS = 10
KEYFRAME_BYTES_A_SECOND = 500_000  # large fields get longer scenes, which keeps the file compact
_SCENE_CUES = 20_000

# These names are part of the file format. Any other command carries whole arrays, so it makes a cut: a
# keyframe stands for it, and for whatever else is done before the next step.
_CUES: dict[str, type[commands.Command]] = {
    "SetParams": commands.SetParams, "Speed": commands.SetSpeed, "Brush": commands.Brush,
    "PaintMask": commands.PaintMask, "UndoMask": commands.UndoMask, "ClearMask": commands.ClearMask,
    "SetView": commands.SetView, "SetColors": commands.SetColors, "Reset": commands.Reset,
    "Resize": commands.Resize, "LoadPreset": commands.LoadPreset,
}  # fmt: skip
_NAMES = {kind: name for name, kind in _CUES.items()}


@dataclass(frozen=True)
class TakeStatus:
    seconds: float
    failed: bool


@dataclass(frozen=True)
class PlayerStatus:
    steps: int
    length: int
    remark: str  # why it may not be exact, if so


class TakeRecorder(Log):
    """Records a take from now until `stop`, under a fresh name. Its log holds only the present scene."""

    def __init__(self, engine: Engine, path: Path) -> None:
        super().__init__(engine)
        self.error: Exception | None = None  # what stopped the writing; finishing raises it
        self._cut = False
        self._begin_scene()
        self._writer = TakeWriter(path, __version__, engine.backend)
        self._worker = Worker(2)
        engine.observers.append(self)

    def status(self) -> TakeStatus:
        return TakeStatus(self.end_seconds, self.error is not None)

    def before_steps(self) -> None:
        if self._cut or self.end_seconds >= self._due or len(self.entries) > _SCENE_CUES:
            self._end_scene()
            self._begin_scene()

    def after_command(self, command: commands.Command) -> None:
        self._cut = self._cut or type(command) not in _NAMES
        if not self._cut:
            super().after_command(command)

    def stop(self) -> Callable[[], Path]:
        """Lets go of the engine. The function returned finishes the file, on any thread, and says where."""
        self._engine.observers.remove(self)
        try:
            self._end_scene()
            self._begin_scene()
            self._end_scene()
        except Exception as error:
            self.error = self.error or error
        return self._finish

    def _finish(self) -> Path:
        try:
            self._worker.close()
            if self.error:
                raise self.error
            return self._writer.finish()
        finally:
            self._writer.discard()

    def _begin_scene(self) -> None:
        self.keyframes, self.entries = [], []
        self.add_keyframe()
        self._scene, self._cut = Scene(self.end.steps, self._cut), False
        self._due = self.end_seconds + max(
            SCENE_SECONDS, self.keyframes[0].state.nbytes / KEYFRAME_BYTES_A_SECOND
        )

    def _end_scene(self) -> None:
        self._worker.submit(partial(self._write, self._scene, self.keyframes[0].state, self.entries))

    def _write(self, scene: Scene, keyframe: State, entries: list[Entry]) -> None:
        try:
            if not self.error:
                self._writer.add(scene, keyframe, list(map(_cue, entries)))
        except Exception as error:
            self.error = error


def _cue(entry: Entry) -> Cue:
    arguments = msgspec.to_builtins(entry.command, enc_hook=archive.plain)
    return Cue(entry.moment.steps, _NAMES[type(entry.command)], arguments)


class Player(Replay):
    """Plays a take on an engine that is at its start.

    It lets go at the take's end, or as soon as anyone else changes more than the speed.
    """

    def __init__(self, engine: Engine, take: Take) -> None:
        self.take, self.playing, self.remark = take, True, ""
        self._scene, self._own = 0, False
        super().__init__(engine, self._read(0))
        made = take.contents
        if (made.backend, made.release) != (engine.backend, __version__):
            self._say(
                f"was recorded on {made.backend} with release {made.release}, and is playing on "
                f"{engine.backend} with release {__version__}"
            )
        engine.observers.insert(0, self)  # outermost, so that to the others its commands come between batches
        self.after_steps(0)

    def status(self) -> PlayerStatus:
        return PlayerStatus(self.steps, self.take.steps, self.remark)

    def before_steps(self) -> int | None:
        until_command = super().before_steps()
        if not self.playing:
            return None
        until_scene = self.take.contents.scenes[self._scene + 1].tick - self.steps
        return min(until_command or until_scene, until_scene)

    def after_steps(self, count: int) -> None:
        super().after_steps(count)
        if self.steps == self.take.steps:
            self.catch_up()

    def after_command(self, command: commands.Command) -> None:
        if not self._own and not isinstance(command, commands.SetSpeed):
            self.stop()

    def stop(self) -> None:
        if self.playing:
            self.playing = False
            self._engine.observers.remove(self)

    def catch_up(self) -> None:
        scenes = self.take.contents.scenes
        self._own = True
        try:
            while self._scene + 1 < len(scenes):
                super().catch_up()
                if scenes[self._scene + 1].tick > self.steps:
                    return
                self._scene += 1
                self._meet(self.take.keyframe(self._scene), scenes[self._scene])
                self._entries = deque(self._read(self._scene))
            self.stop()
        except BaseException:
            self.stop()
            raise
        finally:
            self._own = False

    def _meet(self, keyframe: State, scene: Scene) -> None:
        if not scene.cut:
            if all(np.array_equal(self._engine.field(name), kept) for name, kept in keyframe.fields.items()):
                return
            self._say("does not play here to the bits that were recorded")
        self._engine.apply(commands.Restore(keyframe))

    def _say(self, difference: str) -> None:
        if not self.remark:
            self.remark = (
                f"{self.take.path} {difference}: rounding differs, so it is resynchronised from its keyframes"
            )
            logging.getLogger("playground").warning("%s", self.remark)

    def _read(self, scene: int) -> list[Entry]:
        cues = self.take.cues(scene)
        with archive.checked(self.take.path):
            return [
                Entry(Moment(cue.tick, index), msgspec.convert(cue.arguments, _CUES[cue.name]))
                for index, cue in enumerate(cues)
            ]
