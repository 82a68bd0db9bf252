"""A private copy of a loop's step, to try on uniform fields with a faint ripple."""

import threading
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import CancelledError
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from playground import backends
from playground.backends.backend import Backend
from playground.backends.runtime import Array
from playground.core.ir.graph import (
    Node,
    apply,
    as_field,
    as_node,
    broadcast,
    dependents,
    leaves,
    param,
    reads_step,
    rewrite,
    stored,
    substitute,
    walk,
)
from playground.core.ir.meanings import Environment
from playground.core.ir.ops import Op
from playground.core.ir.types import Shape
from playground.core.language.library import reductions
from playground.core.transforms.lowering import lower
from playground.engine.arrays import HostArrays, host_arrays
from playground.engine.engine import Engine

_NO_NOISE = 0.5 + 0.25j  # the pair of random numbers from which noise() makes 0, and uniform() 0.5
_MOVED = 0.02  # of a field's mean, or of 1 if that is more: a drift that is worth another look
_RIPPLE = stored("the probe's ripple")


@dataclass(frozen=True, eq=False)
class Probe:
    """A private copy of a loop's step, with the noise off, which any thread can try on made-up fields.

    It works on *parts*: each field that the step changes, a complex one counting as two real ones.
    A field that the step leaves alone is held at its mean.
    """

    backend: str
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
            engine.backend,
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

    def fields_from(self, parts: Iterable[Any]) -> dict[Node, Any]:
        rest = iter(parts)
        return {
            node: next(rest) + 1j * next(rest) if node.type.complex else next(rest) for node in self.updates
        }

    def is_like(self, earlier: "Probe", *, has_gain: bool) -> bool:
        """Whether this would find what an earlier one did. Where that was no gain, time brings none."""
        used = leaves(self._roots)
        numbers = [node.attr for node in used if node.op is Op.PARAM]
        if (self.shape, self.updates) != (earlier.shape, earlier.updates):
            return False
        if any(self.params.get(name) != earlier.params.get(name) for name in numbers):
            return False
        sources = ((self.others[node][0], earlier.others[node][0]) for node in used if node in self.others)
        if any(ours is not theirs for ours, theirs in sources):
            return False
        drifts = (abs(now - earlier.means[node]) / max(1, abs(now)) for node, now in self.means.items())
        is_later = self.step != earlier.step and any(map(reads_step, walk(self._roots)))
        return not has_gain or not (is_later or max(drifts) > _MOVED)

    def upload(self, ripple: np.ndarray) -> Array:
        return self._backend.array(_RIPPLE, ripple)

    def advance(self, levels: np.ndarray, ripple: Array | None = None, sizes: Any = 0) -> "ProbedStep":
        """One step from uniform parts at these levels, with so much of the ripple added to each."""
        if self.cancelled.is_set():
            raise CancelledError
        params = {f"probe.level{index}": float(each) for index, each in enumerate(levels)}
        params |= {f"probe.size{index}": float(each) for index, each in enumerate(sizes + 0 * levels)}
        arrays = self._arrays if ripple is None else self._arrays | {_RIPPLE: ripple}
        env = Environment(arrays, {**self.params, **params}, self.seed, self.step)
        results = self._backend.program(self._rippled_step).run(env)
        return ProbedStep(
            results[: len(levels)], np.array([np.asarray(each).item() for each in results[len(levels) :]])
        )

    @cached_property
    def _rippled_step(self) -> tuple[Node, ...]:
        """The parts after a step, and then their means. The fields before it are made on the back end."""
        count = len(self.mean_parts)
        before = [
            param(f"probe.level{index}") + param(f"probe.size{index}") * _RIPPLE for index in range(count)
        ]
        after = substitute(self._roots, self.fields_from(before).get)
        parts = [
            as_field(part)
            for field, node in zip(self.updates, after, strict=True)
            for part in ([apply(Op.REAL, node), apply(Op.IMAG, node)] if field.type.complex else [node])
        ]
        return *parts, *lower([reductions.mean(part) for part in parts], self.shape, {})

    @cached_property
    def _arrays(self) -> dict[Node, Array]:
        used = leaves(self._rippled_step)
        given = {
            _RIPPLE: 0,
            **self.means,
            **{node: each[1]() for node, each in self.others.items() if node in used},
        }
        return {node: self._backend.array(node, np.asarray(given[node])) for node in used if node in given}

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
        return backends.create(self.backend, self.shape)


class ProbedStep(NamedTuple):
    """The parts after a step, which stay on the back end, and their means."""

    parts: Sequence[Array]
    means: np.ndarray


def _moving_pictures(engine: Engine) -> HostArrays:
    """The present frame of each video or camera. Only the back end has them at the grid's size."""
    declared, moving = engine.preset.inputs, engine.settings.moving_pictures
    frames = {node: frame for name, frame in moving.items() for node in declared[name].colours}
    planes = engine.evaluate(list(frames)) if frames else []
    return {node: (frames[node], plane.view) for node, plane in zip(frames, planes, strict=True)}


def _parts(field: Node, cells: np.ndarray) -> list[np.ndarray]:
    return [cells.real, cells.imag] if field.type.complex else [cells]
