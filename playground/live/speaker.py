"""Plays a sound file or a take's sound through the loudspeaker, in step with the loop."""

from typing import NamedTuple

import numpy as np

from playground.engine.engine import Engine
from playground.engine.observer import Observer
from playground.engine.soundtrack import has_sound, passage_of
from playground.live.sound_devices import OutputStream, SoundError
from playground.media.sounds import RATE, SoundFile, silence

# In seconds.
_OVERRUN = 0.15  # played past the loop's place, which rides out a late frame; then it has paused
_LEAP = 0.2  # a difference that is a rewind
_DRIFT = 0.03  # a lasting difference that is put right


class _Cue(NamedTuple):
    file: SoundFile
    start: int
    stop: int


class Playhead:
    """Plays at the sound card's own pace and pitch, and splices wherever it has strayed from the loop."""

    def __init__(self) -> None:
        self._cue: _Cue | None = None
        self._followed: _Cue | None = None
        self._file: SoundFile | None = None  # while it is playing
        self._place, self._drift = 0, 0.0

    def cue(self, file: SoundFile, start: float, seconds: float) -> None:
        """Note the stretch that the loop has just played. One thread may cue while another pulls."""
        self._cue = _Cue(file, round(start * RATE), round((start + seconds) * RATE))

    def pull(self, count: int) -> np.ndarray:
        before = (self._file, self._place)
        if cue := self._cue:
            self._follow(cue)
        samples = _read(self._file, self._place, count)
        if (self._file, self._place) != before:
            fade = np.linspace(0, 1, count)[:, None]
            samples = (fade * samples + (1 - fade) * _read(*before, count)).astype(np.int16)
        self._place += count
        return samples

    def _follow(self, cue: _Cue) -> None:
        lead = (self._place - cue.start) / RATE
        if cue is self._followed:
            if self._place > cue.stop + _OVERRUN * RATE:
                self._file = None
        elif cue.file is not self._file or abs(lead) > _LEAP:
            self._file, self._place, self._drift = cue.file, cue.start, 0.0
        else:
            self._drift += 0.05 * (lead - self._drift)
            if abs(self._drift) > _DRIFT:
                self._place, self._drift = self._place - round(self._drift * RATE), 0.0
        self._followed = cue


def _read(file: SoundFile | None, start: int, count: int) -> np.ndarray:
    return file.read(start, start + count) if file else silence(count)


class Speaker(Observer):
    """Plays the loop's sound, and holds the device only meanwhile. Live sound would howl, so is left out."""

    def __init__(self, engine: Engine) -> None:
        self._engine, self._playhead = engine, Playhead()
        self._output: OutputStream | None = None
        self._failed_on: SoundFile | None = None  # another file gets another try
        self._file: SoundFile | None = None
        engine.attach(self)

    def after_steps(self, count: int) -> None:
        passage = passage_of(self._engine, count)
        if passage and passage.place:
            self._file, start = passage.place
            self._playhead.cue(self._file, start, passage.seconds)
            if not self._output and self._file is not self._failed_on:
                self._output = OutputStream(self._playhead.pull)

    def tick(self, seconds: float) -> None:
        if not self._output:
            return
        if self._output.error or self._output.stalled:
            reason = self._output.error or "the loudspeaker has stopped"
            self._engine.report(SoundError(f"The sound drives the picture, but cannot be heard: {reason}"))
            failed_on = self._file
            self.close()
            self._failed_on = failed_on
        elif not has_sound(self._engine):
            self.close()

    def close(self) -> None:
        if self._output:
            self._output.close()
        self._playhead, self._output, self._file = Playhead(), None, None
