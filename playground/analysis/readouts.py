"""Numbers read from a spectrum. Each is a reduction on the back end, so no field crosses to the host."""

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from playground.analysis.analyser import WINDOWS, Analyser, Frequency, at_bins, laid_out, power
from playground.core.ir.graph import Node, as_field, param
from playground.core.ir.types import Domain
from playground.core.language.library import maths, reductions, values
from playground.engine.engine import Engine

_ACROSS, _DOWN = param("readout across"), param("readout down")
_REACH = 3  # bins to either side: every window's main lobe fits
_ONE_WAVE = 1.3  # the most that the power of a single wave is spread out, as a variance in bins


@dataclass(frozen=True)
class Wave:
    fx: float
    fy: float
    amplitude: float

    @property
    def frequency(self) -> float:
        return math.hypot(self.fx, self.fy)

    @property
    def wavelength(self) -> float:
        """In cells."""
        return 1 / self.frequency if self.frequency else math.inf

    @property
    def angle(self) -> float:
        """The direction across its crests, in degrees clockwise from the x axis, as `theta` is; 0 to 180."""
        return math.degrees(math.atan2(self.fy, self.fx)) % 180


@dataclass(frozen=True, eq=False)
class Profile:
    """The mean power on each circle of frequencies, scaled so that unit white noise gives 1."""

    frequencies: np.ndarray
    power: np.ndarray


def numbers(engine: Engine, nodes: tuple[Node, ...]) -> dict[Node, float] | None:
    if not engine.can_compute(nodes):
        return None
    return {node: float(value.item()) for node, value in zip(nodes, engine.evaluate(nodes), strict=True)}


def wave_at(engine: Engine, analyser: Analyser, value: Node, frequency: Frequency) -> Wave:
    """The nearest bin; or, where one wave stands out close by, that wave, found between the bins."""
    rows, cols = engine.shape
    across, down = (
        min(max(round(part * count), -(count // 2)), (count - 1) // 2)
        for part, count in zip(frequency, (cols, rows), strict=True)
    )
    found = engine.evaluate(_moments(analyser.plain, value), {_ACROSS.attr: across, _DOWN.attr: down})
    own, total, right, lower, square, window_sum, window_power = (float(each.item()) for each in found)
    has_twin = not value.type.complex or value.type.domain is Domain.HALF
    # A real wave shares its amplitude with its mirror image, unless it is its own.
    share = 2 if has_twin and (2 * across % cols or 2 * down % rows) else 1
    if total > 0 and square / total - (right / total) ** 2 - (lower / total) ** 2 < _ONE_WAVE:
        amplitude = share * math.sqrt(total / (window_power * rows * cols))
        if max(abs(across), abs(down)) > _REACH:  # nearer the centre, the mirror image is in reach too
            return Wave((across + right / total) / cols, (down + lower / total) / rows, amplitude)
    return Wave(across / cols, down / rows, share * math.sqrt(own) / window_sum)


@lru_cache(maxsize=4)
def _moments(analyser: Analyser, value: Node) -> tuple[Node, ...]:
    bins = laid_out(power(analyser.spectrum(value)))
    right, lower = values.col - values.centre_col - _ACROSS, values.row - values.centre_row - _DOWN
    near = bins * (maths.abs_(right) <= _REACH) * (maths.abs_(lower) <= _REACH)
    square, window = right * right + lower * lower, as_field(WINDOWS[analyser.window]())
    parts = (near * (square < 0.5), near, near * right, near * lower, near * square, window, window * window)
    return tuple(map(reductions.sum_, parts))


def radial_power(engine: Engine, analyser: Analyser, value: Node) -> Profile:
    cols = engine.shape[1]
    (circles,) = engine.evaluate([_circles(analyser.plain, value)])
    frequencies = np.arange(1, cols + 1) / (2 * cols)
    return Profile(frequencies[1:], circles.ravel()[1:])  # the first lies between the mean and the first bin


@lru_cache(maxsize=4)
def _circles(analyser: Analyser, value: Node) -> Node:
    """Each column of the field is sent round one circle, and then averaged."""
    spectrum, window = analyser.spectrum(value), as_field(WINDOWS[analyser.window]())
    sweep = math.pi if spectrum.type.domain is Domain.HALF else 2 * math.pi
    angle = sweep * (values.row + 0.5) / values.height - math.pi / 2
    radius = (values.col + 1) / (2 * values.width)
    across, down = radius * values.width * maths.cos(angle), radius * values.height * maths.sin(angle)
    last = maths.floor(values.width / 2)  # past it, an odd width's half spectrum would wrap to frequency 0
    across = maths.minimum(across, last)
    return reductions.mean(at_bins(power(spectrum), across, down), (0,)) / reductions.sum_(window * window)
