"""The picture of any value's spectrum, as a graph, so that it is made where the fields live."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache

from playground.core.ir.builders import roll
from playground.core.ir.graph import Node, as_field, as_node, make, param
from playground.core.ir.ops import Op
from playground.core.ir.palettes import Colors
from playground.core.ir.system import View
from playground.core.ir.types import Domain, Shape
from playground.core.language import views
from playground.core.language.legends import FREQUENCY_UNIT, Axes, ColourBar, Legend, Note, Scale
from playground.core.language.library import generators, maths, reductions, spectral, values

WINDOWS: dict[str, Callable[[], Node]] = {
    "Hann": spectral.hann,
    "Hamming": spectral.hamming,
    "Blackman": spectral.blackman,
    "none": lambda: as_node(1),
}
SHOWN = ("magnitude", "phase", "phase as hue")
TONES = ("log", "gamma")
_VISIBLE = 0.12  # of the colour map
GENERATORS: dict[str, Callable[[], Node]] = {
    "Ripples": generators.ripples,
    "Gabor patch": generators.gabor,
    "Orbiting Gaussians": generators.orbits,
    "Spiral": lambda: generators.spiral(3, 6, 3 * values.t),
    "Lissajous grid": generators.lissajous,
    "Square wave": generators.square_wave,
}

_KAPPA, _GAMMA = param("analyser kappa"), param("analyser gamma")
_ROUNDING = 1e-5  # what is this far below the mean is left dark, not stretched to full scale

Frequency = tuple[float, float]  # (fx, fy), in cycles a cell


@dataclass(frozen=True)
class Analyser:
    """How a spectrum is shown. Draw one with `engine.pixels(analyser.view(node), analyser.controls)`."""

    remove_mean: bool = True
    window: str = "Hann"
    centred: bool = True
    shown: str = "magnitude"
    tone: str = "log"
    kappa: float = 60
    gamma: float = 2.2
    colors: Colors = "inferno"

    @property
    def controls(self) -> dict[str, float]:
        return {_KAPPA.attr: self.kappa, _GAMMA.attr: self.gamma}

    @property
    def plain(self) -> "Analyser":
        """A copy with only the settings that change the transform, as a key for cached graphs."""
        return Analyser(self.remove_mean, self.window)

    @property
    def for_brightness(self) -> "Analyser":
        """A copy that shows the centred magnitude, with the default sliders."""
        return Analyser(self.remove_mean, self.window, tone=self.tone)

    @property
    def legend(self) -> Legend:
        from_corner = Axes(Scale(0, 1), Scale(0, 1), FREQUENCY_UNIT)
        window = Note((f"{'no' if self.window == 'none' else self.window} window",))
        return Legend(Axes.of_spectrum() if self.centred else from_corner, self._bar(), (window,))

    def _bar(self) -> ColourBar | None:
        if self.shown != "magnitude":
            return ColourBar.even(-180, 180, "degrees") if self.shown == "phase" else None
        halfway = 0.5**self.gamma if self.tone == "gamma" else (math.sqrt(1 + self.kappa) - 1) / self.kappa
        value = float(f"{halfway:.1g}")
        logged = math.log1p(self.kappa * value) / math.log1p(self.kappa)
        share = value ** (1 / self.gamma) if self.tone == "gamma" else logged
        return ColourBar(((0, 0), (share, value), (1, 1)), "of the peak")

    def view(self, value: Node) -> View:
        return _view(replace(self, kappa=0, gamma=0), value)

    def spectrum(self, value: Node) -> Node:
        """The half spectrum of a real value, or the full one of a complex value."""
        field = as_signal(value)
        prepared = (field - reductions.mean(field) if self.remove_mean else field) * WINDOWS[self.window]()
        return spectral.fft2(prepared) if field.type.complex else spectral.rfft2(prepared)

    def frequency_at(self, cell: tuple[float, float], shape: Shape) -> Frequency:
        """The frequency that the view shows at (col, row), where whole numbers are the cells' centres."""
        fx, fy = (
            (place - count // 2) / count if self.centred else (place / count + 0.5) % 1 - 0.5
            for place, count in zip(cell, shape[::-1], strict=True)
        )
        return fx, fy if shape[0] > 1 else 0

    def cell_of(self, frequency: Frequency, shape: Shape) -> tuple[float, float]:
        """The (col, row) at which the view shows a frequency."""
        col, row = (
            part * count + count // 2 if self.centred else part % 1 * count
            for part, count in zip(frequency, shape[::-1], strict=True)
        )
        return col, row


def as_signal(value: Node) -> Node:
    """A value as a field. A half spectrum stands for the field that it is the spectrum of."""
    return spectral.irfft2(value) if value.type.domain is Domain.HALF else as_field(value)


def power(spectrum: Node) -> Node:
    real, imag = maths.real(spectrum), maths.imag(spectrum)
    return real * real + imag * imag


def at_bins(bins: Node, across: Node, down: Node, *, odd: bool = False) -> Node:
    """Read a real function of a spectrum at signed bin numbers, bilinearly.

    The half that a real transform leaves out is the other's mirror image, negated if the function is `odd`.
    """
    if bins.type.domain is not Domain.HALF:
        return make(Op.SAMPLE, bins, across, down, attr="wrap")
    side = 1 - 2 * (across < 0)
    found = make(Op.SAMPLE, bins, across * side, down * side, attr="wrap")
    return found * side if odd else found


def laid_out(bins: Node, *, centred: bool = True, odd: bool = False) -> Node:
    """Lay a real function of a spectrum out over the whole plane of frequencies."""
    if bins.type.domain is not Domain.HALF:
        return spectral.fftshift(bins) if centred else bins
    across, down = (
        index - centre if centred else index - count * (index >= count / 2)
        for index, centre, count in (
            (values.col, values.centre_col, values.width),
            (values.row, values.centre_row, values.height),
        )
    )
    return at_bins(bins, across, down, odd=odd)


@lru_cache(maxsize=16)
def _view(analyser: Analyser, value: Node) -> View:
    spectrum = analyser.spectrum(value)
    brightness = laid_out(_toned(analyser, value, spectrum), centred=analyser.centred)
    if analyser.shown == "magnitude":
        return View("spectrum", (brightness,), analyser.colors)
    # Measured from the corner, the phase of anything near the centre is a checkerboard.
    to_centre = maths.exp(2j * math.pi * (values.fx * values.centre_col + values.fy * values.centre_row))
    phase = laid_out(maths.angle(spectrum * to_centre), centred=analyser.centred, odd=True)
    if analyser.shown == "phase":
        return View("spectrum", (views.scaled(phase, -math.pi, math.pi),), "twilight")
    wheel = (0.5 + 0.5 * maths.cos(phase - third * 2 * math.pi / 3) for third in range(3))
    return View("spectrum", tuple(channel * brightness for channel in wheel))


def _toned(analyser: Analyser, value: Node, spectrum: Node) -> Node:
    """The magnitude, in 0..1."""
    magnitude = maths.abs_(spectrum)
    rounding = (
        _ROUNDING * maths.abs_(reductions.sum_(as_signal(value))) if analyser.remove_mean else as_node(0)
    )
    scale = 1 / maths.maximum(reductions.max_(magnitude), rounding + 1e-30)
    if analyser.tone == "gamma":
        return maths.power(magnitude * scale, 1 / _GAMMA)
    return maths.log(1 + magnitude * (scale * _KAPPA)) * (1 / maths.log(1 + _KAPPA))


@lru_cache(maxsize=8)
def profiles(analyser: Analyser, value: Node) -> tuple[Node, ...]:
    """The visible light in each column and row of the spectrum, and the jump into each row and column."""
    light = maths.maximum(analyser.view(value).channels[0] - _VISIBLE, 0)
    field = as_signal(value)
    jumps = [maths.abs_(field - roll(field, as_node(down), as_node(1 - down))) for down in (1, 0)]
    return (
        *(reductions.sum_(light, (axis,)) for axis in (0, 1)),
        *(reductions.mean(jump * jump, (axis,)) for jump, axis in zip(jumps, (1, 0), strict=True)),
    )
