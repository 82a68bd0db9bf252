"""Gives a loop the sound that the user has chosen."""

import os
from dataclasses import dataclass

from playground.engine import commands
from playground.engine.engine import Engine
from playground.engine.soundtrack import Passage, Soundtrack
from playground.errors import InputError
from playground.files import PathLike, as_path
from playground.live.listening import LEVELS
from playground.live.sound_devices import MICROPHONE, SYSTEM
from playground.live.sound_sources import WHICH, DeviceSource, FileSource, Heard
from playground.live.tempo import Tempo
from playground.media import sounds

Source = FileSource | DeviceSource
_FILE_SUFFIXES = (*sounds.SUFFIXES, ".mp4", ".m4v", ".mov", ".mkv", ".webm", ".avi")
_SILENCE = Heard(dict.fromkeys((*LEVELS, "beat", "tempo", "beats", WHICH), 0.0), b"")


@dataclass(frozen=True)
class SoundStatus:
    name: str  # a file's path, `system`, `mic` or a device's name
    opened: bool = True
    seconds: float | None = None  # the place in a file
    length: float = 0.0  # of a file, if it says
    over: bool = False


def attach(engine: Engine, given: PathLike, *, paces: bool = True) -> Source:
    """A device holds the steps to real time if it `paces` them. Otherwise it opens in the background."""
    if engine.is_replaying:
        raise InputError("a take plays with the sound that it was recorded with, and no other")
    source = _source_for(given, paces)
    Sound.of(engine).play(source)
    return source


def _source_for(given: PathLike, paces: bool) -> Source:
    name, path = os.fspath(given), as_path(given)
    if not name.strip():
        raise InputError(f"name a sound: a file, {SYSTEM}, {MICROPHONE} or a device")
    looks_like_file = os.path.exists(path) or path.suffix.lower() in _FILE_SUFFIXES  # noqa: PTH110 - never raises
    if not isinstance(given, str) or (looks_like_file and name.casefold() not in (SYSTEM, MICROPHONE)):
        return FileSource(path)
    source = DeviceSource(name, paces=paces)
    if paces:
        source.wait_until_open()
    return source


class Sound(Soundtrack):
    """It stays when the sound is off, to silence the values that a rewind or a take leaves behind."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self.source: Source | None = None
        self._playing: Source | None = None  # the source, during steps that hear it
        self._complained = False
        engine.attach(self)

    @classmethod
    def of(cls, engine: Engine) -> "Sound":
        return engine.observer(cls) or cls(engine)

    @property
    def on(self) -> bool:
        return self.source is not None

    def play(self, source: Source | None) -> None:
        """In place of the one before. None switches the sound off."""
        if self.source and self.source is not source:
            self.source.close()
        self.source, self._complained = source, False

    def close(self) -> None:
        self.play(None)

    def restart(self) -> None:
        if isinstance(self.source, FileSource):
            self.source.go_to(0)

    def status(self) -> SoundStatus | None:
        match self.source:
            case FileSource() as source:
                return SoundStatus(source.name, True, source.seconds, source.file.seconds, source.over)
            case DeviceSource() as source:
                return SoundStatus(source.name, source.opened)
        return None

    def tick(self, seconds: float) -> None:
        self._check()

    def before_steps(self) -> int | None:
        self._check()
        engine, self._playing = self._engine, None
        if engine.is_replaying:
            return None
        heard, steps = None, None
        if self.source:
            heard, steps = self.source.turn(engine.settings.speed, engine.step)
        elif engine.settings.signals.get(WHICH):
            heard = _SILENCE
        if heard:
            self._give(heard)
        self._playing = self.source
        return steps

    def passage(self, count: int) -> Passage | None:
        return self._playing.passage(count) if self._playing else None

    def after_steps(self, count: int) -> None:
        if self._playing:
            self._playing.advance(count)
            self._playing = None
            self._check()

    def after_command(self, command: commands.Command) -> None:
        if (
            isinstance(command, commands.Restore)
            and command.state.live
            and isinstance(self.source, FileSource)
        ):
            self.source.resume(command.state.live.signals, command.state.step)

    def _give(self, heard: Heard) -> None:
        tempo = self._engine.observer(Tempo)
        overruled = ("tempo", "beats") if tempo and tempo.leading else ()
        values = {name: value for name, value in heard.values.items() if name not in overruled}
        self._engine.offer(commands.SetSignals(values, heard.spectrum))

    def _check(self) -> None:
        source = self.source
        if isinstance(source, DeviceSource) and (error := source.error):
            self.play(None)
            self._engine.report(type(error)(f"The sound is off: {error}"))
        elif source and not self._complained and (fault := source.fault):
            self._complained = True
            self._engine.report(fault)
