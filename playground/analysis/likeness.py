"""How alike two patterns are, wherever their spots and stripes lie."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from playground.core.ir.types import Shape
from playground.engine.batch import Batch
from playground.errors import InputError
from playground.media import fitting

_BANDS, _LEVELS = 24, 32
_FLAT = 1 / 512  # a standard deviation of light, below which there is no pattern


class Signature(NamedTuple):
    """What is compared of a pattern."""

    spectrum: np.ndarray  # the share of its power at wavelengths longer than each of some bands'
    coverage: np.ndarray  # the level below which each share of it lies, in standard deviations from the mean
    contrast: float

    @classmethod
    def of(cls, picture: np.ndarray) -> "Signature":
        """The signature of a grey or colour picture, in 0..1."""
        light = fitting.grey(np.asarray(picture, np.float32))
        contrast = max(float(light.std()), _FLAT)
        level = (light - light.mean()) / contrast
        bands, window = _bands(light.shape)
        power = np.bincount(bands.ravel(), np.abs(np.fft.rfft2(level * window)).ravel() ** 2, _BANDS)
        levels = np.quantile(level, (np.arange(_LEVELS) + 0.5) / _LEVELS)
        return cls(np.cumsum(power) / (power.sum() or 1), levels, contrast)

    def distance(self, other: "Signature") -> float:
        """0 for the same pattern. An octave of scale counts about 1, as do spots in place of stripes."""
        scale = 6 * np.abs(self.spectrum - other.spectrum).mean()
        coverage = 3 * np.abs(self.coverage - other.coverage).mean()
        return float(scale + coverage + abs(np.log(self.contrast / other.contrast)))


@lru_cache(maxsize=4)
def _bands(shape: Shape) -> tuple[np.ndarray, np.ndarray]:
    """The band of each frequency, and a window that hides a photograph's edges but for a narrow rim."""
    frequency = np.hypot(np.fft.fftfreq(shape[0])[:, None], np.fft.rfftfreq(shape[1]))
    down, across = (np.minimum(np.hanning(side + 2)[1:-1] * 4, 1) for side in shape)
    return np.digitize(frequency, np.geomspace(1 / 128, 1 / 2, _BANDS - 1)), np.outer(down, across)


def wanted_signature(picture: np.ndarray, shape: Shape) -> Signature:
    """The signature of a user's picture, as it would be fitted to a grid."""
    found = Signature.of(fitting.fit(picture, shape))
    if found.contrast <= _FLAT:
        raise InputError("the picture is blank, so there is no pattern to look for")
    return found


def distances(batch: Batch, wanted: Signature) -> list[float]:
    """How far each member's main picture is from the wanted pattern."""
    pictures = zip(batch.frames(batch.settings.view()), batch.diverged, strict=True)
    return [np.inf if diverged else wanted.distance(Signature.of(each / 255)) for each, diverged in pictures]
