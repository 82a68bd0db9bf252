"""The gradient of a loss through many steps: the loop runs forwards, and then the step's adjoint backwards.

Only every so many states are kept. Those between are worked out again on the way back, so memory grows as
the root of the steps.
"""

import math
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache, partial
from typing import Any, NamedTuple

import numpy as np

from playground.backends.backend import Backend
from playground.backends.runtime import Array
from playground.core.ir.graph import Node, as_node, reads_step, replaced, walk
from playground.core.ir.meanings import EPOCH_STEPS, Environment
from playground.core.ir.ops import Op
from playground.core.ir.specs import ELEMENTWISE
from playground.core.ir.types import Precision
from playground.core.schedule.plan import BatchAxis
from playground.core.schedule.stages import near_read
from playground.core.transforms import gradients
from playground.errors import OutOfMemoryError
from playground.learning.reverse import Reverse, carried_gradient, carrier, following

_KEPT_BYTES = 256 << 20  # states that fit in this are all kept, and none is worked out twice
_CARD_BYTES = 768 << 20  # the same, on a card where it is a small part of the memory
_REPLAYED_STEPS = 256
_STRIDES = (4, 2)  # steps of a stencil loop that may go in one pass over memory
_LIGHT_STEP = 60  # the most nodes that such a step has

Arrays = dict[Node, Array]


@dataclass(frozen=True)
class Outcome:
    """The results of a run, which a card may still be working out. Its arrays last until the next."""

    gradients: Arrays  # of the mean loss, by leaf: a field's is on the back end, and a number's is (1, 1)
    _losses: Array
    _precision: Precision

    @cached_property
    def losses(self) -> np.ndarray:
        """The loss of each member, or of the one loop. This waits for the run, so read it last."""
        return np.array(self._losses).view(self._precision)[:, 0]

    @property
    def loss(self) -> float:
        return float(self.losses.mean(dtype=float))


class Problem(NamedTuple):
    """What is differentiated: a lowered loss after some steps, by some leaves."""

    backend: Backend
    updates: tuple[tuple[Node, Node], ...]
    loss: Node
    wanted: tuple[Node, ...]
    steps: int
    members: int = 0  # of a batch, each with its own seed and changing fields


def flowing_leaves(loss: Node, updates: Mapping[Node, Node], steps: int) -> frozenset[Node]:
    """The parameters and arrays, as they are before the steps, that a gradient flows back to."""
    history = [_leaves_reached(loss)]
    while len(history) <= steps:
        found = _leaves_reached(*(updates.get(leaf, leaf) for leaf in history[-1]))
        if found in history:  # it goes round from here on
            cycle = history[history.index(found) :]
            return cycle[(steps - len(history)) % len(cycle)]
        history.append(found)
    return history[-1]


@lru_cache(maxsize=16)  # every call of `grad` asks again
def _leaves_reached(*roots: Node) -> frozenset[Node]:
    return frozenset(node for node in gradients.reached(roots) if node.op in (Op.PARAM, Op.INPUT))


class Backprop:
    """The programs that solve a `Problem`, and their arrays, which stay in place so that runs are replays.

    The steps are cut into stretches. Every state of one stretch is held, and the first state of each other.
    """

    def __init__(self, problem: Problem) -> None:
        self.problem, self._runtime, self._key = problem, problem.backend.runtime, object()
        backend, _, loss, wanted, steps, members = problem
        updates, self._stride = _fused(problem)
        self._count = steps // self._stride  # of passes, each of which is a step from here on
        self._every = self._spacing(updates)
        leaves = list(dict.fromkeys([*_moved(updates, wanted), *wanted]))
        carried = [leaf for leaf in leaves if not leaf.type.extent]
        carriers = [carrier(leaf) for leaf in carried]
        # The gradients go back and forth between two sets of arrays.
        self._carried = [self._arrays(carriers, members) for _ in range(2)]
        self._states = [self._arrays(updates, members) for _ in range(self._every + 1)]
        self._kept: list[Arrays] = []
        self._given = self._arrays([each for each in wanted if each.op is Op.INPUT and each not in updates])
        (self._loss,) = self._arrays([loss], members).values()

        self._following = [following(leaf) for leaf in updates]
        own = frozenset([*updates, *carriers, *self._following])
        axis, moving = BatchAxis(members, own) if members else None, own.union(self._given)
        self._last = Reverse(backend, [(loss, as_node(1))], leaves, {}, [loss], {}, axis, moving)
        self._reverses = [self._last]
        if steps:
            self._forward = backend.program(tuple(updates.values()), members=axis, moving=moving)
            seeds = [(updates[leaf], carried_gradient(leaf)) for leaf in carried if leaf in updates]
            sums = {leaf: carried_gradient(leaf) for leaf in carried if leaf not in updates}
            known = {new: following(old) for old, new in updates.items() if new.args}
            self._reverses.append(Reverse(backend, seeds, leaves, sums, [], known, axis, moving))
        self._is_interrupted = False

    def _arrays(self, nodes: Collection[Node], members: int = 0) -> Arrays:
        return {node: self._runtime.allocate(self._runtime.buffer(node, members)) for node in nodes}

    def _spacing(self, updates: Mapping[Node, Node]) -> int:
        """The steps of a stretch. Raises if the states that must then be held cannot fit in memory."""
        steps, members = self._count, self.problem.members
        state = sum(self._runtime.buffer(leaf, members).nbytes for leaf in updates)
        free = self._runtime.free_memory()
        room = max(_KEPT_BYTES, min(free // 16, _CARD_BYTES) if self._runtime.name == "cuda" else 0)
        fits = state * steps <= room and steps <= _REPLAYED_STEPS
        every = max(1, steps if fits else math.isqrt(max(0, steps - 1)) + 1)
        self.nbytes = state * (every + steps // every + steps // EPOCH_STEPS + 4)
        if self.nbytes > max(free, _KEPT_BYTES):
            raise OutOfMemoryError(
                f"a gradient through {self.problem.steps:,} steps needs {self.nbytes / 2**30:.1f} GB, and "
                f"{free / 2**30:.1f} GB is free; take fewer steps, or choose a smaller size"
            )
        return every

    def run(self, env: Environment, at_the_end: Callable[[Arrays], object] = id) -> Outcome:
        """Run from this state, which stays as it is. `at_the_end` is shown the last state."""
        tables = {leaf: np.zeros(leaf.type.extent) for leaf in self.problem.wanted if leaf.type.extent}
        with self._runtime.active():
            for each in self._reverses if self._is_interrupted else ():
                each.take_sums({leaf: np.zeros_like(table) for leaf, table in tables.items()})
            self._is_interrupted = True
            self._copy(env.arrays, self._states[0] | self._given)
            arrays = env.arrays | self._states[0] | self._given | self._carried[0] | self._next(0)
            self._there_and_back(replace(env, arrays=arrays), at_the_end)
            for each in self._reverses:
                each.take_sums(tables)
            self._is_interrupted = False
        count = self.problem.members or 1
        found: Arrays = {leaf: table / count for leaf, table in tables.items()}
        found |= {leaf: self._gradient(leaf) for leaf in self.problem.wanted if leaf not in tables}
        return Outcome(found, self._loss, self._runtime.precision)

    def _next(self, at: int) -> Arrays:
        """The state after one, as the adjoint of the step between them reads it."""
        return dict(zip(self._following, self._states[at + 1].values(), strict=True))

    def _there_and_back(self, env: Environment, at_the_end: Callable[[Arrays], object]) -> None:
        states, stretches = self._states, list(self._stretches(env.step))
        while len(self._kept) < len(stretches) - 1:
            self._kept.append(self._arrays(states[0], self.problem.members))
        kept = self._kept[: max(0, len(stretches) - 1)]
        count = 0
        for index, (step, count) in enumerate(stretches):
            self._forwards(replace(env, step=step), count)
            if index < len(kept):
                self._copy(states[0], kept[index])
                self._copy(states[count], states[0])
        self._last.bind(replace(env, step=env.step + self.problem.steps))
        self._last.launch(states[count], [*self._carried[count % 2].values(), self._loss])
        at_the_end(states[count])
        for index, (step, count) in reversed(list(enumerate(stretches))):
            if index < len(kept):
                self._copy(kept[index], states[0])
                self._forwards(replace(env, step=step), count)
                if count % 2:
                    self._copy(self._carried[0], self._carried[1])
            self._backwards(replace(env, step=step), count)

    def _stretches(self, step: int) -> Iterator[tuple[int, int]]:
        """Each stretch's first step, and its count of steps, which lie in one epoch."""
        end = step + self._count
        while count := min(self._every, end - step, EPOCH_STEPS - step % EPOCH_STEPS):
            yield step, count
            step += count

    def _replays(self, count: int) -> list[range]:
        most = min(_REPLAYED_STEPS, self._runtime.steps_at_once(self.problem.members or 1))
        return [range(first, min(first + most, count)) for first in range(0, count, most)]

    def _replay(self, way: str, steps: range, bound: list[Any], launches: Callable[[range], None]) -> None:
        if len(steps) == 1:
            launches(steps)
        else:
            self._runtime.replay((self._key, way, steps), bound, partial(launches, steps))

    def _forwards(self, env: Environment, count: int) -> None:
        """Fill the states of a stretch, from its first."""

        def launches(steps: range) -> None:
            for ahead, at in enumerate(steps):
                self._forward.launch(bound, self._states[at], list(self._states[at + 1].values()), ahead)

        for steps in self._replays(count):
            bound = self._forward.bind(replace(env, step=env.step + steps.start))
            self._replay("forwards", steps, bound, launches)

    def _backwards(self, env: Environment, count: int) -> None:
        back = self._reverses[1]

        def launches(steps: range) -> None:
            for at in reversed(steps):
                given = self._states[at] | self._next(at) | self._carried[1 - at % 2]
                back.launch(given, list(self._carried[at % 2].values()), at - steps.start)

        for steps in reversed(self._replays(count)):
            back.bind(replace(env, step=env.step + steps.start))
            self._replay("backwards", steps, back.bound, launches)

    def _copy(self, sources: Mapping[Node, Array], targets: Arrays) -> None:
        for node, target in targets.items():
            self._runtime.write(target, sources[node])

    def _gradient(self, leaf: Node) -> Array:
        node = carrier(leaf)
        if not self.problem.members:
            return self._carried[0][node]
        rows, cols = node.shape(self._runtime.grid)
        mean = (
            np.asarray(self._carried[0][node])
            .view(node.dtype_at(self._runtime.precision))[:, : rows * cols]
            .mean(0)
        )
        return self.problem.backend.array(node, mean.reshape(rows, cols))


def _fused(problem: Problem) -> tuple[dict[Node, Node], int]:
    """Some steps as one, and how many. A GPU takes those of a light stencil loop in one pass, either way."""
    updates, runtime = dict(problem.updates), problem.backend.runtime
    step = walk(updates.values())
    is_light = len(step) <= _LIGHT_STEP and all(
        node.op in ELEMENTWISE or near_read(node) or not (node.args or reads_step(node)) for node in step
    )
    strides = _STRIDES if is_light and runtime.target.patch_shapes else ()
    stride, fused = next((each for each in strides if problem.steps % each == 0), 1), updates
    for _ in range(stride - 1):
        fused = dict(zip(updates, replaced(list(updates.values()), fused), strict=True))
    return fused, stride


def _moved(updates: Mapping[Node, Node], wanted: Collection[Node]) -> list[Node]:
    """The channels that come to depend on the wanted leaves."""
    sources, moved = {leaf: _leaves_reached(root) for leaf, root in updates.items()}, set(wanted)
    while more := {leaf for leaf in updates if leaf not in moved and not moved.isdisjoint(sources[leaf])}:
        moved |= more
    return [leaf for leaf in updates if leaf in moved]
