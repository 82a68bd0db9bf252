"""The small-signal gain of a loop: by how much one step multiplies a faint wave on a uniform state.

A faint ripple that holds every frequency is added to each field in turn. The step's answers give one
matrix for each frequency, and the gain is the size of its leading eigenvalue.
"""

import math
import threading
from collections.abc import Mapping, Sequence
from concurrent.futures import CancelledError
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from playground import backends
from playground.backends.backend import Backend
from playground.core.ir.graph import Node, as_node, broadcast, dependents, rewrite, walk
from playground.core.ir.meanings import Environment
from playground.core.ir.ops import Op
from playground.core.ir.types import Shape
from playground.core.language.library import reductions
from playground.engine.arrays import HostArrays, host_arrays
from playground.engine.engine import Engine
from playground.errors import PlaygroundError

_NO_NOISE = 0.5 + 0.25j  # the pair of random numbers from which noise() makes 0, and uniform() 0.5
MAX_CELLS = 4096 * 2160
MAX_PARTS = 8
NEUTRAL = 5e-4  # gains closer than this cannot be told apart in float32
_RIPPLES = (3e-3, 1e-4)  # the second is for steps that bend too sharply for the first
_STEADY = 1e-5
_NEWTON_STEPS = 12
_RADII, _DIRECTIONS = 400, 72

Bins = tuple[np.ndarray, np.ndarray]  # signed rows, and columns, of a half spectrum


@dataclass(frozen=True, eq=False)
class Probe:
    """A private copy of a loop's step, with the noise off, which any thread can try on made-up fields.

    It works on *parts*: each field that the step changes, a complex one counting as two real ones.
    A field that the step leaves alone is held at its mean.
    """

    shape: Shape
    updates: Mapping[Node, Node]
    means: Mapping[Node, complex]
    others: HostArrays  # masks and inputs
    params: Mapping[str, float]
    seed: int
    step: int
    cancelled: threading.Event = field(default_factory=threading.Event)

    @classmethod
    def of(cls, engine: Engine) -> "Probe":
        """Copy an engine's step. This is quick, and is the only part that touches the engine."""
        nodes = [channel for field in engine.preset.fields.values() for channel in field.channels]
        means = engine.evaluate([reductions.mean(node) for node in nodes])
        return cls(
            engine.shape,
            engine.settings.updates(engine.masks),
            {node: mean.item() for node, mean in zip(nodes, means, strict=True)},
            host_arrays(engine.settings, engine.masks) | _moving_pictures(engine),
            engine.settings.numbers,
            engine.seed,
            engine.step,
        )

    @property
    def mean_parts(self) -> np.ndarray:
        return np.array(
            [part for node in self.updates for part in _parts(node, np.asarray(self.means[node]))]
        )

    @cached_property
    def fed_back(self) -> set[Node]:
        """The nodes of the step that are made from a field that it changes."""
        return dependents(walk(self._roots), self.updates.__contains__)

    def fields_from(self, parts: Sequence[np.ndarray] | np.ndarray) -> dict[Node, np.ndarray]:
        rest = iter(parts)
        return {
            node: next(rest) + 1j * next(rest) if node.type.complex else next(rest) for node in self.updates
        }

    def advance(self, parts: Sequence[np.ndarray] | np.ndarray) -> list[np.ndarray]:
        """The parts after one step. A number stands for a uniform part."""
        if self.cancelled.is_set():
            raise CancelledError
        given = {
            **self.means,
            **{node: cells() for node, (_, cells) in self.others.items()},
            **self.fields_from(parts),
        }
        arrays = {node: self._backend.array(node, np.asarray(values)) for node, values in given.items()}
        results = self._backend.program(tuple(self._roots)).run(
            Environment(arrays, self.params, self.seed, self.step)
        )
        return [
            part
            for node, values in zip(self.updates, results, strict=True)
            for part in _parts(node, np.asarray(values))
        ]

    @cached_property
    def _roots(self) -> list[Node]:
        def quiet(node: Node) -> Node | None:
            return (
                broadcast(as_node(_NO_NOISE), node.type)
                if node.op is Op.RANDOM and node.attr.moving
                else None
            )

        return rewrite(list(self.updates.values()), quiet)

    @cached_property
    def _backend(self) -> Backend:
        return backends.create("cpu", self.shape)


def _moving_pictures(engine: Engine) -> HostArrays:
    """The present frame of each video or camera. Only the back end has them at the grid's size."""
    nodes = [node for name in engine.settings.moving_pictures for node in engine.preset.inputs[name].colours]
    planes = engine.evaluate(nodes) if nodes else []
    return {node: (plane, plane.view) for node, plane in zip(nodes, planes, strict=True)}


def _parts(field: Node, cells: np.ndarray) -> list[np.ndarray]:
    return [cells.real, cells.imag] if field.type.complex else [cells]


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
    """Measure the gain. This takes dozens of steps on the CPU, so the window calls it on another thread."""
    if not probe.fed_back:
        raise NoGainError("nothing is fed back from one step to the next")
    if math.prod(probe.shape) > MAX_CELLS or len(probe.mean_parts) > MAX_PARTS:
        raise NoGainError(f"the probe takes at most {MAX_PARTS} changing channels, of up to 4096x2160 cells")
    with np.errstate(all="ignore"):
        if (steady := _steady_state(probe)) is not None:
            with suppress(NoGainError):  # it may lie on the corner of a clip, where the means do not
                return _gain_about(probe, steady, steady=True)
        return _gain_about(probe, probe.mean_parts, steady=False)


def _gain_about(probe: Probe, state: np.ndarray, *, steady: bool) -> Gain:
    bins = _polar_bins(probe.shape)
    gains = np.abs(np.linalg.eigvals(_matrices(probe, state, bins))).max(axis=1)
    frequencies = np.hypot(bins[0] / probe.shape[0], bins[1] / probe.shape[1])
    circles = np.rint(frequencies * min(*probe.shape, 1024))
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
        return np.array([part.mean(dtype=np.float64) for part in probe.advance(state)]) - state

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


def _matrices(probe: Probe, state: np.ndarray, bins: Bins) -> np.ndarray:
    """The response at each bin, as (bins, parts, parts), checked against a ripple half as strong."""
    for ripple in _RIPPLES:
        first, second = (_response(probe, state, bins, ripple / trial, seed=trial) for trial in (1, 2))
        if first is not None and second is not None and _rms(first - second) < 3e-3 * _rms(first) + NEUTRAL:
            return first
    if first is None or second is None:
        raise NoGainError("the step is not smooth at the uniform state: it clips, jumps or rescales there")
    if any(node.op is Op.SAMPLE for node in probe.fed_back):
        raise NoGainError("the step turns, zooms or warps the field, which makes each wave into others")
    raise NoGainError("the step turns a wave into others: it differs from place to place, or is not linear")


def _response(probe: Probe, state: np.ndarray, bins: Bins, strength: float, seed: int) -> np.ndarray | None:
    """The response to one ripple. None if its negative does not give the opposite, as in a smooth step."""
    phases = np.fft.rfft2(np.random.default_rng(seed).standard_normal(probe.shape, np.float32))
    phases /= np.maximum(np.abs(phases), 1e-30)
    ripple = np.fft.irfft2(phases, probe.shape, norm="ortho")
    resting = probe.advance(state)
    matrices = np.empty((len(bins[0]), len(state), len(state)), complex)
    for source, level in enumerate(state):
        size = float(strength * max(1, abs(level)))
        above, below = (
            probe.advance([*state[:source], level + sign * size * ripple, *state[source + 1 :]])
            for sign in (1, -1)
        )
        for target, (high, low, rest) in enumerate(zip(above, below, resting, strict=True)):
            odd, even = (high - low) / (2 * size), (high + low - 2 * rest) / (2 * size)
            if not _rms(even) < 0.05 * (1 + _rms(odd)) < 0.05 / strength:
                return None
            matrices[:, target, source] = np.fft.rfft2(odd, norm="ortho")[bins] / phases[bins]
    return matrices


def _rms(cells: np.ndarray) -> float:
    return float(np.sqrt(np.mean(np.abs(cells) ** 2)))
