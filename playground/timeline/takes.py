"""Recorded performances: the commands that were given, and when, with a keyframe now and then."""

import logging
from collections import deque
from functools import partial
from pathlib import Path
from typing import Annotated, get_args

import msgspec
import numpy as np

import playground
from playground.engine import commands
from playground.engine.engine import Engine
from playground.engine.watching import Speed
from playground.files import archive
from playground.files.background import Worker
from playground.files.state import State
from playground.files.takes import Cue, Scene, Take, TakeWriter

SCENE_SECONDS = 10
KEYFRAME_BYTES_A_SECOND = 500_000  # large fields get longer scenes, which keeps the file compact
_SCENE_CUES = 20_000

# These carry whole arrays, so a keyframe stands for them and for whatever else is done before the next step.
_CUTS = (commands.Restore, commands.SetField, commands.SetPicture)
_COMMANDS = {kind.__name__: kind for kind in get_args(commands.Command) if kind not in _CUTS}
_SPEED = "Speed"  # a cue that changes no state, only the pace of a video

_log = logging.getLogger("playground")


class _Pace(msgspec.Struct):
    steps_a_second: Annotated[float, msgspec.Meta(ge=1e-3, le=1e9)]


class Recorder:
    """Records a take from now until `finish`, under a fresh name."""

    def __init__(self, engine: Engine, path: Path, speed: Speed) -> None:
        self.seconds = 0.0
        self.error: Exception | None = None  # what stopped the writing; `finish` raises it
        self._engine, self._speed = engine, speed
        self._tick, self._pace, self._cut = 0, 0.0, False
        self._begin()
        self._writer = TakeWriter(path, playground.__version__, engine.backend)
        self._worker = Worker(2)
        engine.listeners.append(self._note)
        engine.watchers.append(self)

    def before_steps(self) -> None:
        if self._cut or self.seconds >= self._due or len(self._cues) > _SCENE_CUES:
            self._end()
            self._begin()
        if (pace := float(self._speed())) != self._pace:
            self._cues.append(Cue(self._tick, _SPEED, {"steps_a_second": pace}))
            self._pace = pace

    def after_steps(self, count: int) -> None:
        self._tick += count
        self.seconds += count / self._speed()

    def finish(self) -> Path:
        self._engine.listeners.remove(self._note)
        self._engine.watchers.remove(self)
        try:
            self._end()
            self._begin()
            self._end()
            self._worker.close()
            if self.error:
                raise self.error
            return self._writer.finish()
        finally:
            self._worker.close()
            self._writer.discard()

    def _note(self, command: commands.Command) -> None:
        self._cut = self._cut or isinstance(command, _CUTS)
        if not self._cut:
            arguments = msgspec.to_builtins(command, enc_hook=archive.plain)
            self._cues.append(Cue(self._tick, type(command).__name__, arguments))

    def _begin(self) -> None:
        self._keyframe = self._engine.state()
        self._scene, self._cut = Scene(self._tick, self._cut), False
        self._cues: list[Cue] = []
        self._due = self.seconds + max(SCENE_SECONDS, self._keyframe.nbytes / KEYFRAME_BYTES_A_SECOND)

    def _end(self) -> None:
        self._worker.submit(partial(self._write, self._scene, self._keyframe, self._cues))

    def _write(self, scene: Scene, keyframe: State, cues: list[Cue]) -> None:
        try:
            if not self.error:
                self._writer.add(scene, keyframe, cues)
        except Exception as error:
            self.error = error


class Player:
    """Gives a take's commands to an engine that is at its start, as that engine steps.

    It lets go at the take's end, or as soon as anyone else gives a command.
    """

    def __init__(self, engine: Engine, take: Take) -> None:
        self.take, self.tick, self.playing = take, 0, True
        self.speed = engine.preset.speed
        self.remark = ""  # why it may not be exact, if so
        self._engine, self._own = engine, False
        self._scene, self._cues = 0, self._read(0)
        made = take.contents
        if (made.backend, made.release) != (engine.backend, playground.__version__):
            self._say(
                f"was recorded on {made.backend} with release {made.release}, and is playing on "
                f"{engine.backend} with release {playground.__version__}"
            )
        engine.listeners.append(self._interrupted)
        engine.watchers.insert(0, self)  # outermost, so that to the others its commands come between batches
        self.after_steps(0)

    def before_steps(self) -> int | None:
        # Commands wait until a step needs them: a live video takes its frame before they are given, too.
        self._catch_up()
        if not self.playing:
            return None
        following = self.take.contents.scenes[self._scene + 1].tick
        return min(self._cues[0][0] if self._cues else following, following) - self.tick

    def after_steps(self, count: int) -> None:
        self.tick += count
        if self.tick == self.take.steps:
            self._catch_up()

    def stop(self) -> None:
        if self.playing:
            self.playing = False
            self._engine.listeners.remove(self._interrupted)
            self._engine.watchers.remove(self)

    def _interrupted(self, command: commands.Command) -> None:
        if not self._own:
            self.stop()

    def _catch_up(self) -> None:
        scenes = self.take.contents.scenes
        self._own = True
        try:
            while self._scene + 1 < len(scenes):
                while self._cues and self._cues[0][0] <= self.tick:
                    self._give(self._cues.popleft()[1])
                if scenes[self._scene + 1].tick > self.tick:
                    return
                self._scene += 1
                self._meet(self.take.keyframe(self._scene), scenes[self._scene])
                self._cues = self._read(self._scene)
            self.stop()
        except BaseException:
            self.stop()
            raise
        finally:
            self._own = False

    def _give(self, cue: commands.Command | _Pace) -> None:
        if isinstance(cue, _Pace):
            self.speed = cue.steps_a_second
        else:
            self._engine.apply(cue)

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
            _log.warning("%s", self.remark)

    def _read(self, scene: int) -> deque[tuple[int, commands.Command | _Pace]]:
        cues, kinds = self.take.cues(scene), {**_COMMANDS, _SPEED: _Pace}
        with archive.checked(self.take.path):
            return deque((cue.tick, msgspec.convert(cue.arguments, kinds[cue.name])) for cue in cues)
