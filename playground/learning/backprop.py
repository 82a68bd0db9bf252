"""The gradient of a loss through many steps: the loop runs forwards, and then the step's adjoint backwards.

Only every so many states are kept. Those between are worked out again on the way back, so memory grows as
the root of the steps.
"""

import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from playground.backends.executor import Program
from playground.backends.runtime import Array
from playground.core.ir.graph import Node, as_node, broadcast, make, stored
from playground.core.ir.meanings import Environment
from playground.core.ir.ops import Op
from playground.core.ir.types import Domain, table_type
from playground.core.transforms import gradients
from playground.core.transforms.lowering import lower
from playground.engine.session import Session
from playground.errors import OutOfMemoryError

_KEPT_BYTES = 256 << 20  # states that fit in this are all kept, and none is worked out twice


class LossAndGradients(NamedTuple):
    loss: float
    gradients: dict[Node, Array]  # by leaf: a field's is on the back end, and a number's is (1, 1)


def flowing_leaves(loss: Node, updates: Mapping[Node, Node], steps: int) -> set[Node]:
    """The parameters and arrays, as they are before the steps, that a gradient flows back to."""
    history = [_leaves_reached([loss])]
    while len(history) <= steps:
        found = _leaves_reached([updates.get(leaf, leaf) for leaf in history[-1]])
        if found in history:  # it goes round from here on
            cycle = history[history.index(found) :]
            return cycle[(steps - len(history)) % len(cycle)]
        history.append(found)
    return history[-1]


def _leaves_reached(roots: Sequence[Node]) -> set[Node]:
    return {node for node in gradients.reached(roots) if node.op in (Op.PARAM, Op.INPUT)}


class Backprop:
    """The programs that give a lowered loss after so many steps, and its gradients by the `wanted` leaves."""

    def __init__(self, session: Session, loss: Node, wanted: Collection[Node], steps: int) -> None:
        self._backend, self._steps, self._wanted = session.backend, steps, wanted
        self._updates = updates = session.settings.updates(session.masks) if steps else {}
        self._every = self._spacing()
        self._tables = [leaf for leaf in wanted if leaf.type.extent]
        # These have a gradient that is carried from step to step.
        carried = [
            leaf for leaf in dict.fromkeys([*_moved(updates, wanted), *wanted]) if not leaf.type.extent
        ]
        self._carriers = {leaf: _carrier(leaf) for leaf in carried}
        self._forward = self._backend.program(tuple(updates.values())) if updates else None
        self._last = self._reversed([(loss, as_node(1))], {}, loss)
        seeds = [(updates[leaf], _read(self._carriers[leaf])) for leaf in carried if leaf in updates]
        sums = {leaf: _read(self._carriers[leaf]) for leaf in carried if leaf not in updates}
        self._back = self._reversed(seeds, sums) if steps else None

    def _spacing(self) -> int:
        """The steps from one kept state to the next. Raises if that many cannot fit in memory."""
        grid, steps = self._backend.grid, self._steps
        state = sum(math.prod(grid) * leaf.dtype.itemsize for leaf in self._updates)
        every = max(1, steps if state * steps <= _KEPT_BYTES else math.isqrt(steps - 1) + 1)
        needed, free = state * (every + steps // every + 4), self._backend.runtime.free_memory()
        if needed > max(free, _KEPT_BYTES):
            raise OutOfMemoryError(
                f"a gradient through {steps:,} steps needs {needed / 2**30:.1f} GB, and "
                f"{free / 2**30:.1f} GB is free; take fewer steps, or choose a smaller size"
            )
        return every

    def _reversed(
        self, seeds: Sequence[tuple[Node, Node]], sums: Mapping[Node, Node], *more: Node
    ) -> "_ReverseProgram":
        grid = self._backend.grid
        found = gradients.backward(
            seeds, [*self._carriers, *self._tables], grid, partial(lower, grid=grid, choices={})
        )
        carried = {
            carrier: broadcast(sums.get(leaf, 0) + found.of.get(leaf, as_node(0)), leaf.type)
            for leaf, carrier in self._carriers.items()
        }
        sides = [side for products in found.of_tables.values() for each in products for side in each]
        roots = tuple(
            dict.fromkeys([*carried.values(), *(node for each in sides for node in each.values()), *more])
        )
        program = self._backend.program(roots)
        return _ReverseProgram(program, roots, carried, found.of_tables, more)

    def run(self, env: Environment) -> LossAndGradients:
        """Run from this state, which stays as it is."""
        states = self._states_backwards(env)
        tables = {leaf: np.zeros(leaf.type.extent or ()) for leaf in self._tables}
        carried, (loss,) = self._last.run(next(states), {}, tables)
        for state in states:
            assert self._back
            carried, _ = self._back.run(state, carried, tables)
        found = {leaf: carried[self._carriers[leaf]] for leaf in self._wanted if leaf not in tables}
        return LossAndGradients(np.asarray(loss).item(), found | tables)

    def _states_backwards(self, first: Environment) -> Iterator[Environment]:
        """Every state from the last to the first."""
        kept, stretch = [], [first]
        for _ in range(self._steps):
            if len(stretch) > self._every:
                kept.append(stretch[0])
                stretch = stretch[-1:]
            stretch.append(self._after(stretch[-1]))
        while stretch:
            yield stretch.pop()
            if kept and not stretch:
                stretch = [kept.pop()]
                while len(stretch) < self._every:
                    stretch.append(self._after(stretch[-1]))

    def _after(self, env: Environment) -> Environment:
        arrays = dict(zip(self._updates, self._forward.run(env), strict=True)) if self._forward else {}
        return replace(env, arrays=env.arrays | arrays, step=env.step + 1)


class _ReverseProgram(NamedTuple):
    program: Program
    roots: Sequence[Node]
    carried: Mapping[Node, Node]  # the root that gives each carrier its next value
    products: Mapping[Node, Sequence[gradients.OuterProduct]]
    more: Sequence[Node]

    def run(
        self, env: Environment, carried: Mapping[Node, Array], tables: Mapping[Node, np.ndarray]
    ) -> tuple[dict[Node, Array], list[Array]]:
        """Give the gradients to carry on with, and any other results. Those of `tables` are added to."""
        results = self.program.run(replace(env, arrays={**env.arrays, **carried}))
        values = dict(zip(self.roots, results, strict=True))
        for table, products in self.products.items():
            for product in products:
                left, right = (
                    np.array([np.ravel(values[node]) for node in side.values()]) for side in product
                )
                tables[table][np.ix_(list(product.rows), list(product.cols))] += left @ right.T
        return {leaf: values[root] for leaf, root in self.carried.items()}, [
            values[root] for root in self.more
        ]


def _moved(updates: Mapping[Node, Node], wanted: Collection[Node]) -> list[Node]:
    """The channels that come to depend on the wanted leaves."""
    sources, moved = {leaf: _leaves_reached([root]) for leaf, root in updates.items()}, set(wanted)
    while more := {leaf for leaf in updates if leaf not in moved and not moved.isdisjoint(sources[leaf])}:
        moved |= more
    return [leaf for leaf in updates if leaf in moved]


def _carrier(leaf: Node) -> Node:
    """The array that holds a leaf's gradient between two steps."""
    return stored(
        f"gradient of {leaf.attr}", table_type((1, 1)) if leaf.type.domain is Domain.SCALAR else leaf.type
    )


def _read(carrier: Node) -> Node:
    return make(Op.ELEMENT, carrier, attr=(0, 0)) if carrier.type.extent else carrier
