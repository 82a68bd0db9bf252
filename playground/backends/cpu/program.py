"""The tuned path: hoisted values, buffers made once, and sweeps shared among the cores."""

import math
from collections.abc import Callable, Collection, Hashable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from playground.backends import passes
from playground.backends.base import Backend, dtype_of
from playground.backends.cpu import forms, loops, memory, reference, schedule, vectors, workers
from playground.backends.cpu.buffers import Buffers, Workspace
from playground.backends.cpu.schedule import Cut, Sweep, Task
from playground.ir.graph import Node, walk

Action = Callable[[], object]
Part = tuple[int, Any]  # a buffer's place, and which of its cells


class Program:
    """Computes its roots repeatedly. Only the arrays in `moving` (None for all) are expected to change."""

    def __init__(
        self, roots: Sequence[Node], backend: Backend, moving: Collection[Node] | None = None
    ) -> None:
        roots, self._extents = forms.with_extents(passes.split_transforms(roots), backend.shape)
        changing = passes.changing(walk(roots), moving)
        self._roots = [
            root
            if root in changing and root.op != "input" and roots.count(root) == 1
            else self._copy(root, index)
            for index, root in enumerate(roots)
        ]
        changing.update(self._roots)
        everything = walk(self._roots)
        order = [node for node in everything if node in changing and node.op != "input"]
        self._inputs = [node for node in everything if node.op == "input"]
        steady = {arg for node in order for arg in node.args if arg not in changing and arg.op != "input"}
        self._hoisted = {node: passes.settings([node]) for node in everything if node in steady}
        self._settings = passes.settings(self._hoisted)
        self._stamps: dict[Node | None, Hashable] = {}
        self._checked = set(self._roots if moving is not None else ())
        self._failed: set[Node] = set()
        self._bands = workers.row_bands(backend.shape)
        plan = schedule.sweeps(order, self._roots, self._extents)
        slots = schedule.slots(plan, self._roots, self._extents)
        shared = {slot: node for node, slot in slots.items() if not slot.local}
        needed = (*shared.values(), *self._hoisted, *(moving or ()))
        memory.require(
            sum(math.prod(self._extents.get(node, ())) * dtype_of(node).itemsize for node in needed)
        )
        self._buffers = Buffers(
            slots,
            [*self._inputs, *self._hoisted],
            backend.shape,
            threads=min(workers.CORES, len(self._bands)),
            band_rows=max(band.stop - band.start for band in self._bands),
        )
        self._compile([task for sweep in plan for task in sweep.tasks if task.fused])
        self._sweeps = [
            self._bind(sweep, backend) for sweep in schedule.join_columns(plan, self._roots, self._extents)
        ]

    def _copy(self, root: Node, index: int) -> Node:
        copy = Node("whole", (root,), root.type, index)
        self._extents[copy] = self._extents[root]
        return copy

    def _compile(self, tasks: Sequence[Task]) -> None:
        writers = [
            vectors.LoopWriter(self._extents[task.nodes[0]][1], self._extents, self._buffers.places)
            for task in tasks
        ]
        names = [f"loop{index}" for index in range(len(tasks))]
        texts = [
            writer.function(name, task.nodes, task.outputs)
            for name, writer, task in zip(names, writers, tasks, strict=True)
        ]
        declarations = sorted({line for writer in writers for line in writer.declarations})
        self._loops = dict(
            zip(tasks, vectors.compiled("\n".join([*declarations, *texts]), names), strict=True)
        )

    def _bind(self, sweep: Sweep, backend: Backend) -> Action:
        """Deals the sweep's pieces out among the threads."""
        pieces: list[tuple[slice, ...]] = [()]
        if sweep.cut is Cut.ROWS:
            pieces = [(band,) for band in self._bands]
        elif sweep.cut is Cut.COLUMNS:
            extent = self._extents[sweep.tasks[0].nodes[0]]
            pieces = [(slice(0, extent[0]), share) for share in workers.column_shares(extent)]
        workspaces = self._buffers.workspaces[: len(pieces)]
        shares: list[list[Action]] = [[] for _ in workspaces]
        for index, piece in enumerate(pieces):
            thread = index * len(shares) // len(pieces)
            for task in sweep.tasks:
                shares[thread] += self._actions(task, piece, workspaces[thread], backend)
        return workers.Crew([partial(workers.in_turn, share) for share in shares])

    def _actions(
        self, task: Task, piece: tuple[slice, ...], space: Workspace, backend: Backend
    ) -> list[Action]:
        first, count = (piece[0].start, piece[0].stop - piece[0].start) if piece else (0, 0)

        def part(node: Node, whole: bool = False) -> Part:
            place, local = self._buffers.places[node]
            cut = piece and not whole and (self._extents[node][:1] > (1,) or len(piece) == 2)
            return place, slice(count) if local else piece if cut else ...

        if task.fused:
            cols = piece[1] if len(piece) == 2 else slice(0, self._extents[task.nodes[0]][1])
            table = space.addresses.ctypes.data
            action: Action = partial(self._loops[task], table, first, count, cols.start, cols.stop)
        else:
            (node,) = task.nodes
            args = [part(arg, index < schedule.whole_args(node)) for index, arg in enumerate(node.args)]
            action = partial(
                _fill, forms.bind(node, backend, first, space.lines), space.arrays, args, part(node)
            )
        checked = [node for node in task.outputs if node in self._checked]
        return [action, *(partial(_check, node, space.arrays, part(node), self._failed) for node in checked)]

    def run(self, arrays: Mapping[Node, np.ndarray], backend: Backend) -> list[np.ndarray]:
        """The roots' values, in buffers that the next run overwrites."""
        for node in self._inputs:
            self._buffers[node] = arrays[node]
        self._refresh(arrays, backend)
        self._failed.clear()
        workers.in_turn(self._sweeps)
        return [self._buffers[root] for root in self._roots]

    def first_failure(self) -> int | None:
        """The first root that the last run left not finite. Only a program with `moving` checks."""
        return next((index for index, root in enumerate(self._roots) if root in self._failed), None)

    def replace(self, index: int, array: np.ndarray) -> None:
        """Gives a root another buffer of the same shape and type, so that the caller can keep its last."""
        self._buffers[self._roots[index]] = array

    def _refresh(self, arrays: Mapping[Node, np.ndarray], backend: Backend) -> None:
        overall = backend.stamp(self._settings)
        if self._stamps.get(None) == overall:
            return
        stamps = {node: backend.stamp(leaves) for node, leaves in self._hoisted.items()}
        stale = [node for node, stamp in stamps.items() if self._stamps.get(node) != stamp]
        known = {node: self._buffers[node] for node in self._hoisted.keys() - set(stale)}
        values = reference.evaluate(stale, self._extents, {**arrays, **known}, backend)
        for node, value in zip(stale, values, strict=True):
            self._buffers[node] = value
            self._stamps[node] = stamps[node]
        self._stamps[None] = overall


def is_finite(array: np.ndarray) -> bool:
    return loops.all_finite(array.view(np.uint32).ravel())


def _fill(form: Callable[..., None], arrays: list[np.ndarray], args: list[Part], out: Part) -> None:
    form(*[arrays[place][cells] for place, cells in args], out=arrays[out[0]][out[1]])


def _check(root: Node, arrays: list[np.ndarray], part: Part, failed: set[Node]) -> None:
    if not is_finite(arrays[part[0]][part[1]]):
        failed.add(root)
