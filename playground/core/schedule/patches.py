"""Fuses stencil kernels, and steps, into passes over patches. It changes no bit.

A patch works its rim out again, where separate kernels would store their results and load them. An estimate
of the time chooses between the two, and chooses the patch's shape.
"""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from playground.core.ir.graph import Node
from playground.core.ir.ops import Op
from playground.core.ir.specs import SPECS
from playground.core.ir.types import Shape, blocks_for
from playground.core.schedule.grouping import cost
from playground.core.schedule.plan import Kernel, KernelKind, Patch, PatchShape, PatchStage, Target
from playground.core.schedule.stages import PatchGraph, Reach, near_read

# Times are in instructions, summed over the threads of one of the card's processors.
_LAUNCH = 350_000
_HIDDEN = 0.6  # the share of the arithmetic or the traffic, whichever is less, that the other can hide
_RELOAD = 4  # from the cache
_LONGEST_CODE = 5000  # a thread's instructions, which compile in about a second
_FEW_ARRAYS = 5  # with more in registers, an array is loaded again by each stage that reads it
_MOST_KERNELS = 24  # that are tried together
_LEAST_SIDE = 8  # of the grid, so that no read passes an edge by more than the grid's length
_STEP_COUNTS = (2, 4, 8, 16)  # a replay's length is a power of two


class _Choice(NamedTuple):
    time: float  # for one step
    kernel: Kernel


def fuse_stages(
    kernels: Sequence[Kernel], roots: Collection[Node], grid: Shape, target: Target, members: int
) -> list[Kernel]:
    """Merge runs of kernels wherever that is quicker. Other kernels may first move out of a run's way."""
    model = _Model(grid, target, members)
    gathered: list[Kernel] = []
    for kernel in kernels:
        place = len(gathered)
        while place and not model.can_join(kernel) and model.can_join(gathered[place - 1]):
            if not set(kernel.reads).isdisjoint(gathered[place - 1].writes):
                place = len(gathered)  # it would only cut the run elsewhere
                break
            place -= 1
        gathered.insert(place, kernel)
    orders = [kernels] if gathered == list(kernels) else [kernels, gathered]
    return min((_best_cuts(each, roots, model) for each in orders), key=lambda best: round(best[0]))[1]


def _best_cuts(
    kernels: Sequence[Kernel], roots: Collection[Node], model: "_Model"
) -> tuple[float, list[Kernel]]:
    """The least time for kernels in this order, and how they are then merged, by dynamic programming."""
    last_read = {node: index for index, kernel in enumerate(kernels) for node in kernel.reads}
    best: list[tuple[float, list[Kernel]]] = [(0, [])]
    for end, kernel in enumerate(kernels, 1):
        options = [(best[-1][0] + model.plain_time(kernel), [*best[-1][1], kernel])]
        for start in reversed(range(max(0, end - _MOST_KERNELS), end - 1)):
            run = kernels[start:end]
            written = [node for each in run for node in each.stores]
            stores = [node for node in written if node in roots or last_read.get(node, -1) >= end]
            if not (choice := model.best_patch(run, stores)):
                break
            options.append((best[start][0] + choice.time, [*best[start][1], choice.kernel]))
        best.append(min(options, key=lambda option: option[0]))
    return best[-1]


def fuse_steps(
    kernel: Kernel, updates: Mapping[Node, Node], grid: Shape, target: Target, members: int
) -> Kernel | None:
    """A form of a step's only kernel that takes several steps, if there is a quicker one."""
    if set(kernel.stores) != set(updates.values()) or not _gathered([kernel]).isdisjoint(updates):
        return None
    model = _Model(grid, target, members)
    counts = [steps for steps in _STEP_COUNTS if steps <= target.blocked_steps]
    choices = [model.best_patch([kernel], kernel.stores, steps, updates) for steps in counts]
    best = min(filter(None, choices), key=lambda choice: choice.time, default=None)
    single = model.best_patch([kernel], kernel.stores) if kernel.patch else None
    if not best or best.time >= (single.time if single else model.plain_time(kernel)):
        return None
    return replace(best.kernel, kind=KernelKind.TEMPORAL_BLOCK)


def _gathered(kernels: Sequence[Kernel]) -> set[Node]:
    """The values that these kernels need in memory, as they may read any of their cells."""
    far = (node for each in kernels for node in (*each.incoming, *each.work) if not near_read(node))
    return {arg for node in far for arg in node.args[: SPECS[node.op].stored_args]}


def _words(nodes: Collection[Node]) -> int:
    return sum(node.type.dtype.words for node in nodes if node.type.rows and node.type.cols)


class _Model:
    """Estimates the times of kernels on a target."""

    def __init__(self, grid: Shape, target: Target, members: int) -> None:
        self._grid, self._target, self._members = grid, target, members or 1
        self._cells = math.prod(grid) * self._members / target.processors  # for each processor

    def plain_time(self, kernel: Kernel) -> float:
        """For a kernel of tiles, whose arithmetic mostly overlaps its traffic."""
        taps = sum(3 + len(node.args) for node in kernel.incoming)
        parts = (
            taps + sum(map(cost, kernel.work)),
            self._target.memory_cost * _words((*kernel.reads, *kernel.writes)),
        )
        return _LAUNCH + self._cells * (sum(parts) - min(parts) * _HIDDEN)

    def best_patch(
        self, run: Sequence[Kernel], stores: Sequence[Node], steps: int = 1, fields: Collection[Node] = ()
    ) -> _Choice | None:
        """The quickest way to do some kernels as one that goes by patches. None if there is no way."""
        written = {node for each in run for node in each.stores}
        if not (all(map(self.can_join, run)) and stores and _gathered(run).isdisjoint(written)):
            return None
        reads = tuple(dict.fromkeys(node for each in run for node in each.reads if node not in written))
        if len(run) > 1 and not self._target.can_bind((*reads, *stores), self._grid, self._members):
            return None
        nodes = dict.fromkeys(node for each in run for node in each.work if not near_read(node))
        if sum(SPECS[node.op].cost for node in nodes) > _LONGEST_CODE:
            return None
        graph, reloaded = PatchGraph(stores, set(reads)), set[Node]()
        if _arrays(stages := graph.stages(), graph, steps, reloaded) > _FEW_ARRAYS:
            reloaded = set(graph.loaded).difference(fields)
            stages = graph.stages(reloaded)
        rim, arrays = graph.rim(), _arrays(stages, graph, steps, reloaded)
        work = sum(map(cost, graph.work)) + _RELOAD * sum(
            len(reloaded.intersection(each.loads)) for each in stages
        )
        work += sum(len(read.offsets) for read in map(near_read, graph.near) if read)
        reaches = [Reach.of(readers) for stage in stages for _, readers in stage.exchanged]
        traffic = _words(reads), _words(stores)
        patches = [
            Patch(shape, shape.rounded_rim(steps * rim[0], steps * rim[1]), steps, frozenset(reloaded))
            for shape in self._target.patch_shapes
            if arrays <= shape.arrays
            and shape.thread_rows <= self._grid[0]
            and work * shape.thread_cells <= _LONGEST_CODE
            and all(_can_exchange(shape, [reach]) for reach in reaches)
        ]
        times = {each: self._time(each, work, reaches, *traffic) for each in patches if min(each.kept) > 0}
        if not times:
            return None
        patch = min(times, key=times.__getitem__)
        stages = graph.stages(reloaded, partial(_can_exchange, patch.shape))
        kernel = Kernel(
            KernelKind.PATCHES, self._grid, None, None, tuple(graph.near), tuple(nodes), tuple(stores), (),
            reads, frozenset(reads), replace(patch, stages=stages),
        )  # fmt: skip
        return _Choice(times[patch], kernel)

    def can_join(self, kernel: Kernel) -> bool:
        return (
            kernel.kind in (KernelKind.TILES, KernelKind.PATCHES)
            and kernel.shape == self._grid
            and min(self._grid) >= _LEAST_SIDE
            and all(map(near_read, kernel.incoming))
            and all(node.op is not Op.MATMUL for node in kernel.work)
        )

    def _time(self, patch: Patch, work: int, reaches: Sequence[Reach], loaded: int, stored: int) -> float:
        shape, memory = patch.shape, self._target.memory_cost
        for up, down, left, right, _ in reaches:
            work += 1 + left + right + 6 * (up + down) // shape.thread_rows
        turns = blocks_for(patch.count(self._grid) * self._members, self._target.processors)
        cells = turns * shape.rows * shape.cols
        parts = cells * patch.steps * work, memory * (cells * loaded + self._cells * stored)
        # While one patch waits for memory, another on the same processor can compute.
        hidden = min(parts) * _HIDDEN * (1 - 1 / turns) if shape.resident > 1 else 0
        return (_LAUNCH + sum(parts) - hidden) / patch.steps


def _arrays(stages: Sequence[PatchStage], graph: PatchGraph, steps: int, reloaded: Collection[Node]) -> int:
    """The most words that a cell has in registers. What a temporal block loads once, it holds throughout."""
    once = _words([node for node in graph.loaded if node not in reloaded]) if steps > 1 else 0
    return max(once, *(stage.words for stage in stages))


def _can_exchange(shape: PatchShape, reaches: list[Reach]) -> bool:
    if shape.shuffles and any(max(reach.up, reach.down) > shape.thread_rows for reach in reaches):
        return False
    return sum(shape.shared_words(reach.up + reach.down) for reach in reaches) <= shape.most_shared_words
