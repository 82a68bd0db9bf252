"""How alike two patterns are, wherever their spots and stripes lie."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from playground.backends.backend import Backend
from playground.core.ir.graph import stored
from playground.core.ir.meanings import Environment
from playground.core.ir.types import Shape
from playground.core.language.library.statistics import radial_spectrum
from playground.core.transforms.lowering import lower
from playground.engine.batch import Batch
from playground.errors import InputError
from playground.media import fitting

_LEVELS = 32
_BAND_ENDS = np.append(np.geomspace(1 / 128, 1 / 2, 23), 1)  # in cycles a cell
_PATTERN = stored("pattern")
_FLAT = 1 / 512  # a standard deviation of light, below which there is no pattern


class PatternStatistics(NamedTuple):
    """What is compared of a pattern."""

    spectrum: np.ndarray  # the share of its power at wavelengths longer than each of some bands'
    coverage: np.ndarray  # the level below which each share of it lies, in standard deviations from the mean
    contrast: float

    @classmethod
    def of(cls, picture: np.ndarray, backend: Backend) -> "PatternStatistics":
        """The statistics of a grey or colour picture, in 0..1 and at the back end's size."""
        light = fitting.grey(np.asarray(picture, np.float32))
        contrast = max(float(light.std()), _FLAT)
        level = (light - light.mean()) / contrast
        levels = np.quantile(level, (np.arange(_LEVELS) + 0.5) / _LEVELS)
        return cls(_power_below_bands(level * _window(light.shape), backend), levels, contrast)

    def distance(self, other: "PatternStatistics") -> float:
        """0 for the same pattern. An octave of scale counts about 1, as do spots in place of stripes."""
        scale = 6 * np.abs(self.spectrum - other.spectrum).mean()
        coverage = 3 * np.abs(self.coverage - other.coverage).mean()
        return float(scale + coverage + abs(np.log(self.contrast / other.contrast)))


def _power_below_bands(pattern: np.ndarray, backend: Backend) -> np.ndarray:
    program = backend.program(tuple(lower([radial_spectrum(_PATTERN)], backend.grid, {})))
    (rings,) = np.asarray(program.run(Environment({_PATTERN: backend.array(_PATTERN, pattern)}))[0])
    ring_ends = (np.arange(len(rings)) + 0.5) / backend.grid[1]
    return np.interp(_BAND_ENDS, ring_ends, np.cumsum(rings) / (pattern.var() or 1), right=1)


@lru_cache(maxsize=4)
def _window(shape: Shape) -> np.ndarray:
    """A window that hides a photograph's edges but for a narrow rim."""
    down, across = (np.minimum(np.hanning(side + 2)[1:-1] * 4, 1) for side in shape)
    return np.outer(down, across)


def wanted_statistics(picture: np.ndarray, backend: Backend) -> PatternStatistics:
    """The statistics of a user's picture, as it would be fitted to a back end's grid."""
    found = PatternStatistics.of(fitting.fit(picture, backend.grid), backend)
    if found.contrast <= _FLAT:
        raise InputError("the picture is blank, so there is no pattern to look for")
    return found


def distances(batch: Batch, wanted: PatternStatistics) -> list[float]:
    """How far each member's main picture is from the wanted pattern."""
    pictures = zip(batch.frames(batch.settings.view()), batch.diverged, strict=True)
    return [
        np.inf if diverged else wanted.distance(PatternStatistics.of(each / 255, batch.backend))
        for each, diverged in pictures
    ]
