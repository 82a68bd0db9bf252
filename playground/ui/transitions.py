"""The two things that hold a picture back on its way to the screen: cross-fades, and the flash limiter."""

from collections import defaultdict

import numpy as np

from playground.display.texture import Samples
from playground.ui.modes import Mode, Modes

_LONGEST_FRAME = 0.1  # seconds: a stall is no licence for a jump

# WCAG's thresholds: a flash is a swing of a tenth of full light and back, over about 1/36 of the screen,
# and there may be three in a second. Squares stand in for light, and the swing has a margin for that.
_REGIONS = 6  # each way
_SWING = 0.085
_SWINGS_A_SECOND = 6
_HELD_FOR = 1.0  # seconds after the flashing has stopped
_SHARES = np.geomspace(1e-3, 1, 64)[:, None]


class Transitions:
    def __init__(self, modes: Modes) -> None:
        self._modes = modes
        self._fade_left = 0.0
        self._now = self._seconds = 0.0
        self._limiters: defaultdict[int, FlashLimiter] = defaultdict(FlashLimiter)

    @property
    def active(self) -> bool:
        """All through demo mode, as a cross-fade needs the picture before."""
        return self._modes.flash_limiter or Mode.DEMO in self._modes

    def cross_fade(self, seconds: float) -> None:
        self._fade_left = seconds

    def tick(self, seconds: float) -> None:
        self._seconds = min(seconds, _LONGEST_FRAME)
        self._now += self._seconds
        self._fade_left -= self._seconds

    def share(self, pane: int, samples: Samples) -> float:
        """How far a pane goes towards its new picture in this frame."""
        fading = self._seconds / (self._seconds + self._fade_left) if self._fade_left > 0 else 1
        if not self._modes.flash_limiter:
            return fading
        return min(fading, self._limiters[pane].share(*samples(), self._now, self._seconds))


def _by_region(values: np.ndarray) -> np.ndarray:
    """The mean of each of red, green and blue in each region."""
    strips = values.reshape(_REGIONS, -1, values.shape[1] * 3).mean(axis=1)
    return strips.reshape(_REGIONS, _REGIONS, -1, 3).mean(axis=2).ravel()


class FlashLimiter:
    """Watches one pane. Motion and single cuts pass untouched; repeated swings are slowed down."""

    def __init__(self) -> None:
        self._low = np.ones(3 * _REGIONS**2)  # the extremes since each region's last swing
        self._high = np.zeros_like(self._low)
        self._heading = np.zeros_like(self._low)
        self._swings: list[tuple[float, np.ndarray]] = []
        self._until = 0.0

    def share(self, shown: np.ndarray, new: np.ndarray, now: float, seconds: float) -> float:
        """How far to go from `shown` to `new` in a frame that ends `now`."""
        self._swings = [each for each in self._swings if each[0] > now - 1]
        self._swings.append((now, self._swung(_by_region(new * new))))
        if np.sum([swung for _, swung in self._swings], axis=0).max() >= _SWINGS_A_SECOND:
            self._until = now + _HELD_FOR
        if now >= self._until:
            return 1
        step = new - shown
        change = 2 * _SHARES * _by_region(shown * step) + _SHARES**2 * _by_region(step * step)
        return float(
            _SHARES[np.abs(change).max(axis=1) <= _SWING * _SWINGS_A_SECOND * seconds].max(initial=0)
        )

    def _swung(self, light: np.ndarray) -> np.ndarray:
        rose = (light - self._low >= _SWING) & (self._heading <= 0)
        fell = (self._high - light >= _SWING) & (self._heading >= 0)
        swung = rose | fell
        self._heading = np.where(swung, np.where(rose, 1, -1), self._heading)
        self._low = np.where(swung, light, np.minimum(self._low, light))
        self._high = np.where(swung, light, np.maximum(self._high, light))
        return swung
