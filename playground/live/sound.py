"""Gives a loop the user's sound. A file follows the steps, and the steps follow a device."""

import math
import os
import threading
import time
import weakref
from collections.abc import Mapping
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import NamedTuple

import numpy as np

from playground.engine import commands
from playground.engine.engine import Engine
from playground.engine.settings import SOUND_FILE
from playground.engine.soundtrack import Passage, Soundtrack
from playground.errors import InputError, PlaygroundError
from playground.files import PathLike, as_path
from playground.formats.songs import StoredSong
from playground.live import listening
from playground.live.controllers import Tempo
from playground.live.listening import HOP, HOPS_A_SECOND, LEVELS, SPECTRUM_WINDOW, Listener
from playground.live.sound_devices import MICROPHONE, SYSTEM, Capture, SoundError
from playground.media import sounds
from playground.media.sounds import RATE, SoundFile, silence

# Signals that no preset reads, but that a rewind brings back: which sound is on, and for a file, the step at
# which this turn began and the seconds that it covers.
WHICH, _STEP, _FROM, _TO = SOUND_FILE, "sound_step", "sound_from", "sound_to"
_TURNS_A_SECOND = 60  # a faster loop gets new values only every few steps
_BLOCK = 30  # hops of a file that are measured at a time; always the same, so that the values are
_LATE = 0.004  # seconds that steps are put after their sound, so that a video errs as often early as late
_SLACK = 0.01  # seconds by which the steps' time may stray from a device's, before it slips by whole turns
_PAUSE = 0.5  # seconds of idleness that are a pause, and not a slow machine


class Heard(NamedTuple):
    values: Mapping[str, float]
    spectrum: bytes


class SoundPosition(NamedTuple):
    """A place in a sound file, as plain data."""

    origin: Path | StoredSong
    position: Fraction
    turn: tuple[float, int]

    def reopened(self) -> "FileSource":
        source = FileSource(self.origin)
        source._position, (source._speed, source._steps_left) = self.position, self.turn
        return source


class FileSource:
    """A sound file that plays by simulation time, and is silent after its end."""

    def __init__(self, origin: Path | StoredSong) -> None:
        if isinstance(origin, Path):
            self.file, self.title, origin = SoundFile.open(origin), origin.stem, origin.absolute()
        else:
            self.file, self.title = origin.open(), origin.title
        self.origin, self.name = origin, self.file.name
        self._listener, self._measuring = Listener(), threading.Lock()
        self._number = 1 + self.file.checksum % 1_000_000
        self._blocks: list[np.ndarray] = []
        self._position = Fraction(0)  # exact, so that it does not depend on how the steps were batched
        self._speed, self._steps_left = 0.0, 0  # of this turn

    @property
    def seconds(self) -> float:
        return float(self._position)

    @property
    def over(self) -> bool:
        return self.file.length is not None and self._position * RATE >= self.file.length

    @property
    def fault(self) -> PlaygroundError | None:
        return InputError(self.file.fault) if self.file.fault else None

    def bookmark(self) -> SoundPosition:
        return SoundPosition(self.origin, self._position, (self._speed, self._steps_left))

    def go_to(self, seconds: float) -> None:
        self._position, self._steps_left = Fraction(seconds), 0

    def resume(self, signals: Mapping[str, float], step: int) -> None:
        """Go back to a state's place, if the state heard this very file and that part has been played."""
        seconds = signals.get(_FROM if signals.get(_STEP) == step else _TO, -1)
        played = len(self._blocks) * _BLOCK / HOPS_A_SECOND
        if signals.get(WHICH) == self._number and 0 <= seconds <= played + 1:
            self.go_to(seconds)

    def turn(self, speed: float, step: int) -> tuple[Heard | None, int | None]:
        """Begin a turn: give what the coming steps hear, if that is new, and how many they are."""
        if self._steps_left and speed == self._speed:
            return None, self._steps_left
        self._speed, self._steps_left = speed, max(1, int(speed / _TURNS_A_SECOND))
        end = self._position + self._steps_left / Fraction(speed)
        first, last = (max(0, round((each - _LATE) * HOPS_A_SECOND)) for each in (self._position, end))
        rows = self._rows(first, last := max(last, first + 1))
        samples = self.file.read(last * HOP - SPECTRUM_WINDOW, last * HOP)
        place = {WHICH: self._number, _STEP: step, _FROM: round(self.seconds, 6), _TO: round(float(end), 6)}
        values = listening.signals(rows) | place | {"song": place[_FROM]}
        return Heard(values, listening.spectrum(samples, rows["peak"][-1])), self._steps_left

    def passage(self, count: int) -> Passage:
        return Passage.of(self.file, self.seconds, count / self._speed)

    def advance(self, count: int) -> None:
        self._position += count / Fraction(self._speed)
        self._steps_left -= count

    def close(self) -> None:
        pass

    def measure_to(self, seconds: float) -> None:
        """Measure the levels this far, on any thread. Each moment's depend on all that came before it."""
        while (count := len(self._blocks)) * _BLOCK < round(seconds * HOPS_A_SECOND):
            with self._measuring:
                if count == len(self._blocks):
                    samples = self.file.read(count * _BLOCK * HOP, (count + 1) * _BLOCK * HOP)
                    self._blocks.append(self._listener.feed(samples))

    def _rows(self, first: int, last: int) -> np.ndarray:
        self.measure_to(last / HOPS_A_SECOND)
        rows = np.concatenate(self._blocks[first // _BLOCK : math.ceil(last / _BLOCK)])
        return rows[first % _BLOCK :][: last - first]


class DeviceSource:
    """A sound device, whose latest sound each step hears. With `paces`, a step waits for its share of it."""

    def __init__(self, source: str, *, paces: bool) -> None:
        self._capture, self._paces = Capture(source), paces
        self.name = self._capture.source
        weakref.finalize(self, self._capture.stop)  # a Simulation is dropped, not closed
        self._listener = Listener()
        self._recent = silence(SPECTRUM_WINDOW)
        self._fresh = silence(0)  # what this turn's steps hear
        self._behind = 0.0  # seconds from the steps' time to the first of those
        self._speed, self._idle_since = 0.0, -math.inf

    @property
    def opened(self) -> bool:
        return self._capture.opened

    @property
    def error(self) -> PlaygroundError | None:
        """The error that has ended it, if any."""
        capture = self._capture
        if not capture.error and capture.stalled:
            return SoundError(f"{capture.label} {'has stopped' if capture.opened else 'does not answer'}")
        return capture.error

    @property
    def fault(self) -> PlaygroundError | None:
        if not self._capture.not_numbers:
            return None
        return SoundError(f"{self._capture.label} gives samples that are not numbers; they are silenced")

    def close(self) -> None:
        self._capture.close()

    def wait_until_open(self) -> None:
        while not self.opened:
            if error := self.error:
                self.close()
                raise error
            time.sleep(0.005)

    def turn(self, speed: float, step: int) -> tuple[Heard | None, int | None]:
        steps = max(1, int(speed / _TURNS_A_SECOND))
        self._speed, self._fresh = speed, self._capture.collect()
        if time.perf_counter() - self._idle_since > 1 / speed + _PAUSE:
            self._fresh, self._behind = self._fresh[-math.ceil(steps / speed * RATE) :], 0.0
        while self._paces and self._available() < steps / speed - _LATE and not self.error:
            time.sleep(0.002)
            self._fresh = np.concatenate([self._fresh, self._capture.collect()])
        self._recent = np.concatenate([self._recent, self._fresh])[-SPECTRUM_WINDOW:]
        rows, heard = self._listener.feed(self._fresh), None
        if len(rows):
            spectrum = listening.spectrum(self._recent, rows["peak"][-1])
            heard = Heard(listening.signals(rows) | {WHICH: -1, "song": 0}, spectrum)
        return heard, steps if self._paces else None

    def passage(self, count: int) -> Passage | None:
        """The sound of these steps. Slow ones count for as long as they took, so a recording has it all."""
        if not self.opened:
            return None
        seconds = count / self._speed
        if abs(slip := self._available() + _LATE - seconds) > _SLACK:
            seconds = max(0, seconds + round(slip * _TURNS_A_SECOND) / _TURNS_A_SECOND)
        return Passage(seconds, self._fresh, self._behind)

    def advance(self, count: int) -> None:
        if passage := self.passage(count):
            self._behind, self._idle_since = self._available() - passage.seconds, time.perf_counter()

    def _available(self) -> float:
        return self._behind + len(self._fresh) / RATE


SoundInput = FileSource | DeviceSource
_FILE_SUFFIXES = (*sounds.SUFFIXES, ".mp4", ".m4v", ".mov", ".mkv", ".webm", ".avi")
_SILENCE = Heard(dict.fromkeys((*LEVELS, "beat", "tempo", "beats", "song", WHICH), 0.0), b"")


@dataclass(frozen=True)
class SoundStatus:
    name: str  # a file's path, `system`, `mic` or a device's name
    opened: bool = True
    seconds: float | None = None  # the place in a file
    over: bool = False
    file: FileSource | None = None


def attach(engine: Engine, given: PathLike, *, paces: bool = True) -> SoundInput:
    """Play a sound file or a device. One that `paces` holds the steps to real time, and is waited for."""
    if engine.is_replaying:
        raise InputError("a take plays with the sound that it was recorded with, and no other")
    source = _source_for(given, paces)
    Sound.of(engine).begin(source)
    if isinstance(source, FileSource):
        engine.files["sound"] = as_path(given).absolute()
    return source


def _source_for(given: PathLike, paces: bool) -> SoundInput:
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
    """Gives the engine a sound's signals. With none on, it silences those that a rewind or a take leaves."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self.source: SoundInput | None = None
        self._playing: SoundInput | None = None  # the source, during steps that hear it
        self._complained = False
        engine.attach(self)

    @classmethod
    def of(cls, engine: Engine) -> "Sound":
        return engine.observer(cls) or cls(engine)

    @property
    def on(self) -> bool:
        return self.source is not None

    def play(self, source: SoundInput | None) -> None:
        """Play this source in place of the last. None switches the sound off."""
        if self.source and self.source is not source:
            self.source.close()
        self.source, self._complained = source, False

    def close(self) -> None:
        self.play(None)

    def begin(self, source: SoundInput, seconds: float = 0) -> None:
        """Play a source, and if it is a file, from this place."""
        self.play(source)
        self.seek(seconds)

    def restart(self) -> None:
        self.seek(0)

    def seek(self, seconds: float) -> None:
        """Go to a place in a file. The signals follow at once, for a paused picture and for a rewind."""
        engine, source = self._engine, self.source
        if isinstance(source, FileSource):
            source.go_to(seconds)
            heard, _ = source.turn(engine.settings.speed, engine.step)
            source.go_to(seconds)  # the next step begins that turn again
            if heard and not engine.is_replaying:
                self._give(heard)

    def status(self) -> SoundStatus | None:
        match self.source:
            case FileSource() as source:
                return SoundStatus(source.name, True, source.seconds, source.over, source)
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
        state = command.state if isinstance(command, commands.Restore) else None
        if state and state.live and isinstance(self.source, FileSource):
            self.source.resume(state.live.signals, state.step)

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
