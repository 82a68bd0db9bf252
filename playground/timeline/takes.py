"""Recorded performances: keyframes and commands, written as they happen and played back from the file."""

import logging
import math
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import nullcontext, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from playground.engine import commands
from playground.engine.engine import Engine
from playground.engine.lookahead import Lookahead
from playground.engine.observer import Rank
from playground.engine.settings import Settings
from playground.engine.soundtrack import Passage, Soundtrack
from playground.errors import DeviceLostError
from playground.formats import archive
from playground.formats.journal import Cue, TakeScene
from playground.formats.state import State
from playground.formats.take_writer import TakeWriter
from playground.formats.takes import CLIPS, Take
from playground.media.frames import Frame
from playground.media.movies import MovieFrame, PictureKind
from playground.timeline.log import Log, LogEntry, Moment, Replay
from playground.timeline.take_media import (
    ClipCue,
    FadeCue,
    FootageReader,
    FootageWriter,
    LookReader,
    LookWriter,
    SoundRecorder,
    VideoCue,
    sound_of,
)
from playground.version import __version__

SCENE_SECONDS = 10
_SCENE_CUES = 20_000
# Large states get a keyframe only in some scenes, which keeps the file compact. Live pictures need more of
# them, as they do not play back exactly, and are themselves of that order.
KEYFRAME_BYTES_A_SECOND, LIVE_KEYFRAME_BYTES_A_SECOND = 50_000, 500_000
_LAST_KEYFRAME_BYTES = 4 << 20  # a larger one at the end is not worth its room
_SETTLED = 0.5  # seconds after a cut, in a pause, at which it gets its keyframe: scrubbing is over by then

# These names are part of the file format. Any other command carries whole arrays, so it makes a cut: a
# keyframe stands for it, and for whatever else is done before that is taken.
_CUES: dict[str, type] = {
    "SetParams": commands.SetParams, "Speed": commands.SetSpeed, "Brush": commands.Brush,
    "PaintMask": commands.PaintMask, "UndoMask": commands.UndoMask, "ClearMask": commands.ClearMask,
    "SetView": commands.SetView, "SetColors": commands.SetColors, "Reset": commands.Reset,
    "Resize": commands.Resize, "LoadPreset": commands.LoadPreset, "Signals": commands.SetSignals,
    "Bind": commands.Bind, "SetFinish": commands.SetFinish, "SetBlackout": commands.SetBlackout,
    "SetMaster": commands.SetMaster, "StartCue": commands.StartCue, "FadeToCue": commands.FadeToCue,
    "VideoFrame": VideoCue, "ClipFrame": ClipCue, "CrossFade": FadeCue,
}  # fmt: skip
_NAMES = {kind: name for name, kind in _CUES.items()}
_CUED = {*_NAMES, commands.SetFrame, commands.CrossFade}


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
    """Records a take from now until `stop`, under a fresh name: a log that goes to a file as it grows."""

    def __init__(self, engine: Engine, path: Path) -> None:
        super().__init__(engine)
        self._cut, self._since_cut = False, 0.0
        self._drifts = False  # whether live pictures have come since the last keyframe
        self.picture_kinds: set[PictureKind] = set()  # that have gone into it
        first = engine.state(live=True)
        self._writer = TakeWriter(path, __version__, engine.backend)
        self._footage, self._looks = FootageWriter(self._writer), LookWriter(engine, self._writer)
        self._sound = SoundRecorder(engine, self._writer.add_media)
        self._begin_scene(first)
        engine.attach(self)

    def status(self) -> TakeStatus:
        return TakeStatus(self.end_seconds, self._writer.error is not None)

    def before_steps(self) -> None:
        if self._cut or self.end_seconds >= self._due or self.end.commands > self._most_commands:
            self._begin_scene(self._engine.state(live=True) if self._cut or self._can_afford() else None)

    def after_steps(self, count: int) -> None:
        super().after_steps(count)
        self._sound.after_steps(count)
        self._writer.add(self.end.steps)

    def after_command(self, command: commands.Command) -> None:
        if type(command) not in _CUED or getattr(command, "inputs", None):
            self._cut, self._since_cut = True, 0.0
        elif not self._cut:
            self._add_cue(command)

    def tick(self, seconds: float) -> None:
        self._footage.tick(seconds)
        self._since_cut += seconds
        if self._cut and self._since_cut >= _SETTLED:
            self._begin_scene(self._engine.state(live=True))

    def stop(self) -> Callable[[], Path]:
        """Stop recording. The function returned finishes the file, on any thread, and gives its path."""
        self._engine.detach(self)
        self._sound.finish()
        # Without a cut, the commands say it all, so a lost GPU costs the take nothing.
        with self._writer.catching_errors(), nullcontext() if self._cut else suppress(DeviceLostError):
            if self._cut or self._drifts or self._state_bytes() <= _LAST_KEYFRAME_BYTES:
                self._begin_scene(self._engine.state(live=True))
        return self._finish

    def _finish(self) -> Path:
        self._footage.close()
        return self._writer.finish()

    def _add_cue(self, command: commands.Command) -> None:
        cued: object = command
        if isinstance(command, commands.SetFrame):
            cued = self._footage.cue(command, self._engine.shape)
        elif isinstance(command, commands.CrossFade):
            cued = self._looks.cue(command)
        self._drifts |= isinstance(cued, ClipCue)
        self._note_pictures(self._engine.settings)
        arguments = msgspec.to_builtins(cued, enc_hook=archive.plain)
        self._writer.add(Cue(self.end.steps, _NAMES[type(cued)], arguments))
        self.end = Moment(self.end.steps, self.end.commands + 1)

    def _state_bytes(self) -> int:
        """A keyframe's size in the file, with its videos' frames. A loop that fades out doubles it."""
        settings = self._engine.settings
        unheld = [each for each in settings.inputs.values() if isinstance(each, Frame) and not each.nbytes]
        planes = [shape for each in unheld for shape in each.layout.fitted(settings.shape).plane_shapes()]
        return (1 + self._engine.fading) * (self._keyframe_bytes() + sum(map(math.prod, planes)))

    def _note_pictures(self, settings: Settings) -> None:
        self.picture_kinds |= settings.picture_kinds(settings.inputs)

    def _can_afford(self) -> bool:
        rate = LIVE_KEYFRAME_BYTES_A_SECOND if self._drifts else KEYFRAME_BYTES_A_SECOND
        return self._state_bytes() <= rate * (self.end_seconds - self._keyframe_seconds)

    def _begin_scene(self, keyframe: State | None) -> None:
        self._writer.begin(TakeScene(self.end.steps, self._cut, bare=keyframe is None), keyframe)
        self._cut, self._most_commands = False, self.end.commands + _SCENE_CUES
        self._due = self.end_seconds + SCENE_SECONDS
        if keyframe:
            self._keyframe_seconds, self._drifts = self.end_seconds, False
            self._note_pictures(self._engine.settings)
            layer = keyframe
            while layer.live and layer.live.outgoing:
                self._note_pictures(Settings.of(layer := layer.live.outgoing.state))
            for name, given in keyframe.inputs.items():
                if isinstance(given, MovieFrame):  # so that a journal ends here if its video is lost
                    self._add_cue(commands.SetFrame(name, given))


class Player(Replay, Soundtrack):
    """Plays a take on an engine that is at its start.

    It lets go at the take's end, or as soon as anyone else changes more than the speed.
    """

    rank = Rank.TAKE

    def __init__(self, engine: Engine, take: Take) -> None:
        self.take, self.playing, self.remark = take, True, ""
        self._sound = sound_of(take)
        self._scene, self._own = 0, False
        self._footage, self._looks = FootageReader(take), LookReader(take)
        super().__init__(engine, self._read(0))
        self.lookahead = Lookahead(engine.settings, self._commands(), engine.backend)
        made = take.contents
        if take.lost:
            self._say(take.lost)
        elif (made.backend, made.release) != (engine.backend, __version__):
            self._say(
                f"was recorded on {made.backend} with release {made.release}, and is playing on "
                f"{engine.backend} with release {__version__}: rounding differs"
            )
        elif any(name.startswith(CLIPS) for name in take.media):
            self._say("holds live pictures: they are stored compressed")
        engine.attach(self)
        self.after_steps(0)

    @property
    def on(self) -> bool:
        return self._sound is not None

    def passage(self, count: int) -> Passage | None:
        return self._sound.passage(self.steps, self.steps + count) if self._sound else None

    def status(self) -> PlayerStatus:
        return PlayerStatus(self.steps, self.take.steps, self.remark)

    def tick(self, seconds: float) -> None:
        self.lookahead.tick()

    def before_steps(self) -> int | None:
        until_command = super().before_steps()
        if not self.playing:
            return None
        until_scene = self._scene_end() - self.steps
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
            self._engine.detach(self)
            self.lookahead.close()

    def close(self) -> None:
        self.lookahead.close()

    def catch_up(self) -> None:
        scenes = self.take.contents.scenes
        self._own = True
        try:
            super().catch_up()
            while self.playing and self._scene_end() <= self.steps:
                self._scene += 1
                if self._scene == len(scenes):
                    self.stop()
                else:
                    if not scenes[self._scene].bare:
                        self._meet(self.take.keyframe(self._scene), scenes[self._scene])
                    self._entries = deque(self._read(self._scene))
                    super().catch_up()
        except BaseException:
            self.stop()
            raise
        finally:
            self._own = False

    def _scene_end(self) -> int:
        scenes, following = self.take.contents.scenes, self._scene + 1
        return scenes[following].tick if following < len(scenes) else self.take.steps

    def _meet(self, keyframe: State, scene: TakeScene) -> None:
        if not scene.cut:
            if all(np.array_equal(self._engine.field(name), kept) for name, kept in keyframe.fields.items()):
                return
            self._say("does not play here to the bits that were recorded: rounding differs")
        self._engine.apply(commands.Restore(keyframe))

    def _say(self, difference: str) -> None:
        if not self.remark:
            self.remark = f"{self.take.path} {difference}, so it is resynchronised from its keyframes"
            logging.getLogger("playground").warning("%s", self.remark)

    def _commands(self) -> Iterator[commands.Command]:
        """All of the take's commands, with a `Restore` for each cut."""
        for index, scene in enumerate(self.take.contents.scenes):
            if scene.cut:
                yield commands.Restore(self.take.keyframe(index))
            yield from (entry.command for entry in self._read(index))

    def _read(self, scene: int) -> list[LogEntry]:
        cues = self.take.cues(scene)
        with archive.damage_reported(self.take.path):
            return [LogEntry(Moment(cue.tick, index), self._command(cue)) for index, cue in enumerate(cues)]

    def _command(self, cue: Cue) -> commands.Command:
        cued: Any = msgspec.convert(cue.arguments, _CUES[cue.name])
        if isinstance(cued, FadeCue):
            return self._looks.command(cued)
        return self._footage.command(cued) if isinstance(cued, VideoCue | ClipCue) else cued
