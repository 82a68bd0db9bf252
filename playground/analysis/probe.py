"""A private copy of a loop's step, which can be tried on made-up fields from any thread."""

import threading
from collections.abc import Mapping, Sequence
from concurrent.futures import CancelledError
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from playground import backends
from playground.backends.backend import Backend
from playground.core.ir.graph import Node, broadcast, dependents, lift, rewrite, walk
from playground.core.ir.meanings import Bindings
from playground.core.ir.ops import Op
from playground.core.ir.types import Shape
from playground.core.language.library import reductions
from playground.engine.engine import Engine
from playground.engine.session import HostArrays, host_arrays
from playground.media.frames import Frame

_NO_NOISE = 0.5 + 0.25j  # the pair of random numbers from which noise() makes 0, and uniform() 0.5


@dataclass(frozen=True, eq=False)
class Probe:
    """The step with its masks, and with the noise off.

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
        """Quick, and the only part that touches the engine."""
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
            Bindings(arrays, self.params, self.seed, self.step)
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
                broadcast(lift(_NO_NOISE), node.type) if node.op is Op.RANDOM and node.attr.moving else None
            )

        return rewrite(list(self.updates.values()), quiet)

    @cached_property
    def _backend(self) -> Backend:
        return backends.create("cpu", self.shape)


def _moving_pictures(engine: Engine) -> HostArrays:
    """As they are now. Only the back end has them at the grid's size."""
    declared, given = engine.preset.inputs, engine.settings.inputs
    nodes = [node for name in given if isinstance(given[name], Frame) for node in declared[name].colours]
    planes = engine.evaluate(nodes) if nodes else []
    return {node: (plane, plane.view) for node, plane in zip(nodes, planes, strict=True)}


def _parts(field: Node, cells: np.ndarray) -> list[np.ndarray]:
    return [cells.real, cells.imag] if field.type.complex else [cells]
