"""The sound that goes with a loop's steps, as videos, takes and the speaker get it."""

from dataclasses import dataclass

import numpy as np

from playground.engine.engine import Engine
from playground.engine.observer import CommandSource
from playground.media.sounds import RATE, SoundFile, silence

_ROUNDING = 2  # samples by which two passages may miss each other, and still be one after the other


@dataclass(frozen=True, eq=False)
class Passage:
    """The sound of some steps. Live sound keeps its own time, so `seconds` may differ from the steps' own."""

    seconds: float
    samples: np.ndarray
    offset: float = 0.0  # seconds from its start to its first sample: live sound comes in packets
    place: tuple[SoundFile, float] | None = None  # where it starts, if it is from a file

    @classmethod
    def of(cls, file: SoundFile, start: float, seconds: float) -> "Passage":
        samples = file.read(round(start * RATE), round((start + seconds) * RATE))
        return cls(seconds, samples, place=(file, start))


class Soundtrack(CommandSource):
    """A source of sound. As sources nest around recorders, it moves on only after they have heard it."""

    @property
    def on(self) -> bool:
        """Whether it has sound to give."""
        raise NotImplementedError

    def passage(self, count: int) -> Passage | None:
        """The sound of the steps that were just taken. Call it from an observer's `after_steps`."""
        raise NotImplementedError


def has_sound(engine: Engine) -> bool:
    return any(isinstance(each, Soundtrack) and each.on for each in engine.observers)


def passage_of(engine: Engine, count: int) -> Passage | None:
    """The sound of the `count` steps that an engine has just taken, from its first source that has any."""
    tracks = (each for each in engine.observers if isinstance(each, Soundtrack))
    return next(filter(None, (track.passage(count) for track in tracks)), None)


class Splicer:
    """Joins passages into one unbroken stream that keeps time, with silence where there is no sound."""

    def __init__(self) -> None:
        self.seconds, self._count = 0.0, 0

    def add(self, passage: Passage | None, seconds: float) -> np.ndarray:
        """The samples that come next. `seconds` is how long the steps took, if they had no passage."""
        passage = passage or Passage(seconds, silence(0), seconds)
        samples, gap = passage.samples, round((self.seconds + passage.offset) * RATE) - self._count
        if abs(gap) > _ROUNDING:
            samples = np.concatenate([silence(gap), samples]) if gap > 0 else samples[-gap:]
        self.seconds, self._count = self.seconds + passage.seconds, self._count + len(samples)
        return samples


def stretched(samples: np.ndarray, count: int) -> np.ndarray:
    """Resample to `count` samples, as a tape that is played faster or slower."""
    if not len(samples) or not count:
        return silence(count)
    places = np.linspace(0, len(samples), count, endpoint=False)
    channels = [np.interp(places, np.arange(len(samples)), channel) for channel in samples.T]
    return np.column_stack(channels).round().astype(np.int16)
