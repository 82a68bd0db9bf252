"""The small-signal gain of a loop: by how much one step multiplies a faint wave on a uniform state.

A faint ripple that holds every frequency is added to each field in turn. The step's answers give one
matrix for each frequency, and the gain is the size of its leading eigenvalue.
"""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from playground.analysis.probe import Probe
from playground.backends.runtime import Array
from playground.core.ir.ops import Op
from playground.core.ir.types import Shape
from playground.errors import PlaygroundError
from playground.worker import CORES

MAX_CELLS = 4096 * 2160
MAX_PARTS = 8
NEUTRAL = 5e-4  # gains closer than this cannot be told apart in float32
_RIPPLES = (3e-3, 1e-4)  # the second is for steps that bend too sharply for the first
_STEADY = 1e-5
_NEWTON_STEPS = 12
_RADII, _DIRECTIONS = 400, 72
_CELLS_CHECKED = 1 << 18  # for smoothness, in evenly spaced rows
_WARPED = "the step turns, zooms or warps the field, which makes each wave into others"

Bins = tuple[np.ndarray, np.ndarray]  # signed rows, and columns, of a half spectrum


class NoGainError(PlaygroundError):
    """The step has no gain for each frequency; the message says why."""


@dataclass(frozen=True, eq=False)
class Gain:
    """The gain at each frequency."""

    frequencies: np.ndarray  # rising, in cycles a cell
    gains: np.ndarray  # in the direction where each is greatest
    about: dict[str, complex]  # the uniform state
    steady: bool  # if not, no smooth steady state was found, and `about` holds the fields' means

    @property
    def peak(self) -> float:
        return float(self.gains.max())

    @property
    def wavelength(self) -> float | None:
        """The fastest-growing wavelength, in cells. None if none grows, or the longest grow as fast."""
        if self.peak < max(1, self.gains[0]) + NEUTRAL:
            return None
        return float(1 / self.frequencies[self.gains.argmax()])


def small_signal_gain(probe: Probe) -> Gain:
    """Measure the gain. This takes dozens of steps, so the window calls it on another thread."""
    if not probe.fed_back:
        raise NoGainError("nothing is fed back from one step to the next")
    if math.prod(probe.shape) > MAX_CELLS or len(probe.mean_parts) > MAX_PARTS:
        raise NoGainError(f"the probe takes at most {MAX_PARTS} changing channels, of up to 4096x2160 cells")
    bins = _polar_bins(probe.shape)
    ripples = [_Ripple(probe, bins, seed) for seed in (1, 2)]
    with np.errstate(all="ignore"):
        if _is_plainly_warped(probe, ripples):
            raise NoGainError(_WARPED)
        if (steady := _steady_state(probe)) is not None:
            with suppress(NoGainError):  # it may lie on the corner of a clip, where the means do not
                return _gain_about(probe, steady, ripples, steady=True)
        return _gain_about(probe, probe.mean_parts, ripples, steady=False)


class _Ripple:
    """A wave of every frequency, each as strong as the others, at random phases."""

    def __init__(self, probe: Probe, bins: Bins, seed: int) -> None:
        self._probe, self.bins, self._seed = probe, bins, seed

    @cached_property
    def _spectrum(self) -> np.ndarray:
        (rows, cols), random = self._probe.shape, np.random.default_rng(self._seed)
        circle = np.exp(2j * np.pi * np.arange(256) / 256).astype(np.complex64)
        phases = circle[random.integers(0, 256, (rows, cols // 2 + 1), np.uint8)]
        for col in {0, cols / 2} & {0, cols // 2}:  # which are their own mirror images
            line = np.fft.fft(random.standard_normal(rows))
            phases[:, int(col)] = line / np.abs(line)
        return phases

    @cached_property
    def cells(self) -> Array:
        import scipy.fft  # here, as it is slow to load

        return self._probe.upload(
            scipy.fft.irfft2(self._spectrum, self._probe.shape, norm="ortho", workers=CORES)
        )

    def share_in(self, cells: np.ndarray) -> np.ndarray:
        """How many times each of the ripple's waves in `bins` is in these cells."""
        import scipy.fft

        columns, places = np.unique(self.bins[1], return_inverse=True)
        along_rows = scipy.fft.rfft(cells, norm="ortho", workers=CORES).take(columns, 1)
        spectrum = scipy.fft.fft(along_rows, axis=0, norm="ortho", workers=CORES)
        return spectrum[self.bins[0], places] / self._spectrum[self.bins]


def _is_plainly_warped(probe: Probe, ripples: Sequence[_Ripple]) -> bool:
    """Whether a step that resamples its fields answers two ripples quite differently. It takes four steps."""
    if not any(node.op is Op.SAMPLE for node in probe.fed_back):
        return False
    state = probe.mean_parts
    sizes = _RIPPLES[0] * max(1, abs(state[0])) * np.eye(len(state))[0]

    def response(ripple: _Ripple) -> np.ndarray:
        above, below = (probe.advance(state, ripple.cells, sign * sizes).parts for sign in (1, -1))
        odd = (np.asarray(high) - np.asarray(low) for high, low in zip(above, below, strict=True))
        return np.array([ripple.share_in(each) for each in odd]) / (2 * sizes[0])

    first, second = map(response, ripples)
    return _rms(first - second) > 0.02 * _rms(first) + NEUTRAL


def _gain_about(probe: Probe, state: np.ndarray, ripples: Sequence[_Ripple], *, steady: bool) -> Gain:
    bins = ripples[0].bins
    gains = np.abs(np.linalg.eigvals(_matrices(probe, state, ripples))).max(axis=1)
    frequencies = np.hypot(bins[0] / probe.shape[0], bins[1] / probe.shape[1])
    circles = np.rint(frequencies * min(*(side for side in probe.shape if side > 1), 1024))
    order = np.lexsort((-gains, circles))
    best = order[np.unique(circles[order], return_index=True)[1]]
    about = {node.attr: value.item() for node, value in probe.fields_from(state).items()}
    return Gain(frequencies[best], gains[best], about, steady)


def _polar_bins(shape: Shape) -> Bins:
    """Bins in every direction and out to the corners, closer together at the long wavelengths."""
    radii = np.geomspace(1 / max(shape), math.sqrt(0.5), _RADII)[:, None]
    points = (radii * np.exp(1j * np.linspace(-math.pi / 2, math.pi / 2, _DIRECTIONS + 1))).ravel()
    down, across = np.unique(np.rint([points.imag * shape[0], points.real * shape[1]]).astype(int), axis=1)
    kept = (2 * abs(down) <= shape[0]) & (2 * across <= shape[1]) & ((down != 0) | (across != 0))
    return down[kept], across[kept]


def _steady_state(probe: Probe) -> np.ndarray | None:
    """A uniform state that the step keeps, by Newton's method from the fields' means."""

    def drift(state: np.ndarray) -> np.ndarray:
        return probe.advance(state).means - state

    state = probe.mean_parts
    for _ in range(_NEWTON_STEPS):
        scale, now = max(1, np.abs(state).max()), drift(state)
        if np.abs(now).max() < _STEADY * scale:
            return state
        nudge = 1e-3 * scale
        slopes = np.transpose([(drift(state + nudge * axis) - now) / nudge for axis in np.eye(len(state))])
        if not np.isfinite(slopes).all() or np.abs(slopes).max() < NEUTRAL:
            break
        state = state - np.linalg.lstsq(slopes, now, rcond=1e-3)[0]
    return None


def _matrices(probe: Probe, state: np.ndarray, ripples: Sequence[_Ripple]) -> np.ndarray:
    """The response at each bin, as (bins, parts, parts), checked against a ripple half as strong."""
    resting = [_some_rows(np.asarray(part)) for part in probe.advance(state).parts]
    for strength in _RIPPLES:
        first = _response(probe, state, resting, ripples[0], strength)
        second = None if first is None else _response(probe, state, resting, ripples[1], strength / 2)
        if first is not None and second is not None and _rms(first - second) < 3e-3 * _rms(first) + NEUTRAL:
            return first
    if second is None:
        raise NoGainError("the step is not smooth at the uniform state: it clips, jumps or rescales there")
    if any(node.op is Op.SAMPLE for node in probe.fed_back):
        raise NoGainError(_WARPED)
    raise NoGainError("the step turns a wave into others: it differs from place to place, or is not linear")


def _response(
    probe: Probe, state: np.ndarray, resting: Sequence[np.ndarray], ripple: _Ripple, strength: float
) -> np.ndarray | None:
    """The response to one ripple. None if its negative does not give the opposite, as in a smooth step."""
    matrices = np.empty((len(ripple.bins[0]), len(state), len(state)), complex)
    for source, level in enumerate(state):
        size = float(strength * max(1, abs(level)))
        sizes = size * np.eye(len(state))[source]
        above, below = (probe.advance(state, ripple.cells, sign * sizes).parts for sign in (1, -1))
        for target, rest in enumerate(resting):
            high, low = np.asarray(above[target]), np.asarray(below[target])
            odd, even = _some_rows(high) - _some_rows(low), _some_rows(high) + _some_rows(low) - 2 * rest
            if not _rms(even) / (2 * size) < 0.05 * (1 + _rms(odd) / (2 * size)) < 0.05 / strength:
                return None
            matrices[:, target, source] = ripple.share_in(high - low) / (2 * size)
    return matrices


def _some_rows(cells: np.ndarray) -> np.ndarray:
    return cells[:: max(1, cells.size // _CELLS_CHECKED)]


def _rms(cells: np.ndarray) -> float:
    return float(np.sqrt(np.mean(np.abs(cells) ** 2)))
