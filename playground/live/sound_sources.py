"""The two ways in which sound meets a loop: a file follows the steps, and the steps follow a device."""

import math
import time
import weakref
from collections.abc import Mapping
from fractions import Fraction
from pathlib import Path
from typing import NamedTuple

import numpy as np

from playground.engine.soundtrack import Passage
from playground.errors import InputError, PlaygroundError
from playground.live import listening
from playground.live.listening import HOP, HOPS_A_SECOND, SPECTRUM_WINDOW, Listener
from playground.live.sound_devices import Capture, SoundError
from playground.media.sounds import RATE, SoundFile, silence

# Signals that no preset reads, but that a rewind brings back: which sound is on, and for a file, the step at
# which this turn began and the seconds that it covers.
WHICH, _STEP, _FROM, _TO = "sound", "sound_step", "sound_from", "sound_to"
_TURNS_A_SECOND = 60  # a faster loop gets new values only every few steps
_BLOCK = 30  # hops of a file that are measured at a time; always the same, so that the values are
_LATE = 0.004  # seconds that steps are put after their sound, so that a video errs as often early as late
_SLACK = 0.01  # seconds by which the steps' time may stray from a device's, before it slips by whole turns
_PAUSE = 0.5  # seconds of idleness that are a pause, and not a slow machine


class Heard(NamedTuple):
    values: Mapping[str, float]
    spectrum: bytes


class Bookmark(NamedTuple):
    """A place in a sound file, as plain data."""

    path: Path
    position: Fraction
    turn: tuple[float, int]

    def reopened(self) -> "FileSource":
        source = FileSource(self.path)
        source._position, (source._speed, source._steps_left) = self.position, self.turn
        return source


class FileSource:
    """Plays by simulation time, which is steps over steps a second, and is silent after its end."""

    def __init__(self, path: Path) -> None:
        self.file, self.name, self._path = SoundFile.open(path), str(path), path.absolute()
        self._listener = Listener()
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

    def bookmark(self) -> Bookmark:
        return Bookmark(self._path, self._position, (self._speed, self._steps_left))

    def go_to(self, seconds: float) -> None:
        self._position, self._steps_left = Fraction(seconds), 0

    def resume(self, signals: Mapping[str, float], step: int) -> None:
        """Goes back to where a state was, if that was made to this very file, and it has been played."""
        seconds = signals.get(_FROM if signals.get(_STEP) == step else _TO, -1)
        if (
            signals.get(WHICH) == self._number
            and 0 <= seconds <= len(self._blocks) * _BLOCK / HOPS_A_SECOND + 1
        ):
            self.go_to(seconds)

    def turn(self, speed: float, step: int) -> tuple[Heard | None, int | None]:
        """What the coming steps hear, if that is new, and how many they are."""
        if self._steps_left and speed == self._speed:
            return None, self._steps_left
        self._speed, self._steps_left = speed, max(1, int(speed / _TURNS_A_SECOND))
        end = self._position + self._steps_left / Fraction(speed)
        first, last = (max(0, round((each - _LATE) * HOPS_A_SECOND)) for each in (self._position, end))
        rows = self._rows(first, last := max(last, first + 1))
        samples = self.file.read(last * HOP - SPECTRUM_WINDOW, last * HOP)
        place = {WHICH: self._number, _STEP: step, _FROM: round(self.seconds, 6), _TO: round(float(end), 6)}
        values = listening.signals(rows) | place
        return Heard(values, listening.spectrum(samples, rows["peak"][-1])), self._steps_left

    def passage(self, count: int) -> Passage:
        return Passage.of(self.file, self.seconds, count / self._speed)

    def advance(self, count: int) -> None:
        self._position += count / Fraction(self._speed)
        self._steps_left -= count

    def close(self) -> None:
        pass

    def _rows(self, first: int, last: int) -> np.ndarray:
        while (done := len(self._blocks) * _BLOCK) < last:
            self._blocks.append(self._listener.feed(self.file.read(done * HOP, (done + _BLOCK) * HOP)))
        rows = np.concatenate(self._blocks[first // _BLOCK : math.ceil(last / _BLOCK)])
        return rows[first % _BLOCK :][: last - first]


class DeviceSource:
    """Each step hears the very latest. With `paces`, it first waits until its share of the sound has come."""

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
        """What has ended it."""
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
            heard = Heard(listening.signals(rows) | {WHICH: -1}, spectrum)
        return heard, steps if self._paces else None

    def passage(self, count: int) -> Passage | None:
        """Steps that fall behind count for as long as they took, so that a recording has all of the sound."""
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
