"""Numbers read from a spectrum: a wave, the radial power, and how far to zoom in.

Each is a reduction on the back end, so no field crosses to the host.
"""

import math
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from playground.analysis.analyser import WINDOWS, Analyser, Frequency, at_bins, laid_out, power, profiles
from playground.core.ir.edges import has_rows
from playground.core.ir.graph import Node, as_field, param
from playground.core.ir.types import Domain
from playground.core.language.library import maths, reductions, values
from playground.engine.engine import Engine

_ACROSS, _DOWN = param("readout across"), param("readout down")
_REACH = 3  # bins to either side: every window's main lobe fits
_ONE_WAVE = 1.3  # the most that the power of a single wave is spread out, as a variance in bins
ZOOMS = (1, 1.5, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 96, 128)
SEAM_SHOWS, SEAM_GONE = 3, 1.5  # apart, so that a field near one of them keeps its window or its lack of one
_HELD = 0.96  # of the visible light, along each axis
_MARGIN = 1.25
_FEWEST_BINS = 32  # across the pane's shorter side
_TOO_FAR, _TOO_NEAR = 0.8, 1.9  # the best zoom over the present one, beyond which it is worth moving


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
        """The wavelength in cells."""
        return 1 / self.frequency if self.frequency else math.inf

    @property
    def angle(self) -> float:
        """The direction across its crests, in degrees clockwise from the x axis, as `theta` is; 0 to 180."""
        return math.degrees(math.atan2(self.fy, self.fx)) % 180

    def words(self, dx: float | None, *, on_line: bool) -> str:
        """Describe it in the units of its spectrum's axes: a domain's, if a cell is `dx` wide."""
        length = f"{self.wavelength:.3g} cells"
        length = f"wavelength {self.wavelength * dx:.3g} ({length})" if dx else length
        kind = length if on_line else f"{length} at {round(self.angle) % 180}°"
        rate = f"k {math.tau * self.frequency / dx:.4g}" if dx else f"f {self.frequency:.4f}"
        return f"{kind if self.frequency else 'the mean'}  ·  {rate}  ·  amplitude {self.amplitude:.2g}"


@dataclass(frozen=True, eq=False)
class Profile:
    """The mean power on each circle of frequencies, scaled so that unit white noise gives 1."""

    frequencies: np.ndarray
    power: np.ndarray


def numbers(engine: Engine, nodes: tuple[Node, ...]) -> dict[Node, float] | None:
    """The values of scalar nodes. None if they read a mask or a picture that has gone."""
    if not engine.can_compute(nodes):
        return None
    return {node: float(value.item()) for node, value in zip(nodes, engine.evaluate(nodes), strict=True)}


def wave_at(engine: Engine, analyser: Analyser, value: Node, frequency: Frequency) -> Wave:
    """The wave in the nearest bin; or one that stands out close by, found between the bins."""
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
    """The mean power on circles of frequency, one circle for each column of the field."""
    spectrum, window = analyser.spectrum(value), as_field(WINDOWS[analyser.window]())
    sweep = math.pi if spectrum.type.domain is Domain.HALF else 2 * math.pi
    angle = sweep * (values.row + 0.5) / values.height - math.pi / 2
    radius = (values.col + 1) / (2 * values.width)
    across, down = radius * values.width * maths.cos(angle), radius * values.height * maths.sin(angle)
    last = maths.floor(values.width / 2)  # past it, an odd width's half spectrum would wrap to frequency 0
    across = maths.minimum(across, last)
    on_circles = at_bins(power(spectrum), across, down)
    ends = (
        at_bins(power(spectrum), side * maths.minimum(radius * values.width, last), down) for side in (1, -1)
    )
    found = maths.where(
        has_rows, on_circles, 0.5 * (next(ends) + next(ends))
    )  # on a line, a circle is two points
    return reductions.mean(found, (0,)) / reductions.sum_(window * window)


class SpectrumExtent(NamedTuple):
    """How much of a spectrum is lit, and whether its field needs a window."""

    zoom: float  # at which what can be seen fills the pane, with a margin
    seam: float  # the mean square jump across the field's edge, over that of the sharpest line inside it

    def zoom_after(self, present: float | None) -> float:
        """Choose one of `ZOOMS`, keeping the present one for as long as it serves."""
        if present and _TOO_FAR <= self.zoom / present <= _TOO_NEAR:
            return present
        return max(each for each in ZOOMS if each <= self.zoom)

    def window_after(self, present: str) -> str:
        """Choose a window. Only a field that wraps round has clean peaks without one."""
        return "Hann" if self.seam > (SEAM_SHOWS if present == "none" else SEAM_GONE) else "none"


def spectrum_extent(engine: Engine, analyser: Analyser, value: Node) -> SpectrumExtent | None:
    """Measure a value's centred spectrum. None if it is dark all over."""
    if not engine.can_compute([value]):
        return None
    *light, down, across = (
        np.nan_to_num(each.ravel().astype(float))
        for each in engine.evaluate(profiles(analyser.for_brightness, value), analyser.controls)
    )
    if not light[0].any():
        return None
    axes = 1 if engine.settings.is_line else 2
    zoom = 0.5 / (_MARGIN * max(map(_reach, light[:axes])))
    return SpectrumExtent(
        max(1, min(zoom, min(engine.shape[-axes:]) / _FEWEST_BINS)), max(_seam(down), _seam(across))
    )


def _reach(light: np.ndarray) -> float:
    """The frequency within which nearly all of the light lies."""
    count = len(light)
    within = np.bincount(np.abs(np.arange(count) - count // 2), light).cumsum()
    return float(np.searchsorted(within, _HELD * within[-1]) + 1) / count


def _seam(jumps: np.ndarray) -> float:
    return float(jumps[0] / (jumps[1:].max(initial=0) + 1e-30))
