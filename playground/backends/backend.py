"""A runtime, and the programs that have been built for it."""

import math
import threading
from collections.abc import Mapping, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from cachetools import LRUCache

from playground.backends.executor import Program
from playground.backends.runtime import Array, BatchStepper, Runtime, Stepper
from playground.backends.sampler import Sampler
from playground.core.ir.graph import Node
from playground.core.schedule.pipeline import make_plan
from playground.core.schedule.plan import BatchAxis

KEPT_PROGRAMS = 16  # views, brushes and readouts that stay built; the window uses fewer at once
KEPT_LOOP_CELLS = 1 << 23  # over all their fields; past this, a step outweighs building its loop again
KEPT_LOOPS = 8


class _ProgramKey(NamedTuple):
    roots: tuple[Node, ...]
    guarded: bool
    members: BatchAxis | None = None
    moving: frozenset[Node] | None = None


class Backend:
    """Compiles lowered graphs for a runtime, and caches them. Any thread may build; one may run."""

    def __init__(self, runtime: Runtime) -> None:
        self.runtime, self.name, self.grid = runtime, runtime.name, runtime.grid
        self._programs: LRUCache[_ProgramKey, Program] = LRUCache(KEPT_PROGRAMS)
        self._loops: LRUCache[object, Stepper] = LRUCache(KEPT_LOOPS)
        self._lock = threading.Lock()

    def array(self, node: Node, values: Array) -> Array:
        """Copy values, from the host or from any back end, into an array that can stand for `node`."""
        buffer, dtype = self.runtime.buffer(node), node.dtype_at(self.runtime.precision)
        if (values.shape, values.dtype) != (buffer.shape, dtype):
            values = np.broadcast_to(np.asarray(values, dtype), buffer.shape)
        array = self.runtime.allocate(buffer)
        self.runtime.write(array, values)
        return array

    def loop(self, updates: Mapping[Node, Node]) -> Stepper:
        """Compile a step that gives each field its next value. Small ones are kept, for a switch back."""
        values, fields = key = tuple(updates.values()), tuple(updates)
        with self._lock:
            loop = self._loops.get(key)
        # The planner must not refer to `self`: a cycle would hold every buffer until the collector ran.
        loop = loop or self.runtime.loop(partial(make_plan, values, self.grid, fields=fields))
        if math.prod(self.grid) * len(fields) * KEPT_LOOPS <= KEPT_LOOP_CELLS:
            with self._lock:
                self._loops[key] = loop
        return loop

    def program(
        self,
        roots: tuple[Node, ...],
        *,
        guarded: bool = False,
        members: BatchAxis | None = None,
        moving: frozenset[Node] | None = None,
    ) -> Program:
        """Compile graphs, or find them compiled. The options are those of `make_plan`."""
        key = _ProgramKey(roots, guarded, members, moving)
        with self._lock:
            program = self._programs.get(key)
        return program or self._keep(key, self._build(key))

    def has_program(self, roots: tuple[Node, ...], *, guarded: bool = False) -> bool:
        with self._lock:
            return _ProgramKey(roots, guarded) in self._programs

    def prepare(self, roots: tuple[Node, ...], *, guarded: bool = False) -> None:
        """Make a program ready to run with no wait. No other thread sees it until then."""
        if not self.has_program(roots, guarded=guarded):
            program = self._build(key := _ProgramKey(roots, guarded))
            program.warm_up()
            self._keep(key, program)

    def _build(self, key: _ProgramKey) -> Program:
        roots, guarded, members, moving = key
        plan = make_plan(
            roots, self.grid, self.runtime.target, guarded=guarded, members=members, moving=moving
        )
        return Program(self.runtime, plan)

    def _keep(self, key: _ProgramKey, program: Program) -> Program:
        with self._lock:
            self._programs[key] = program
        return program

    def sampler(self, roots: tuple[Node, ...], every: int, members: BatchAxis | None = None) -> Sampler:
        plan = make_plan(roots, self.grid, self.runtime.target, members=members)
        sampler = Sampler(self.runtime, plan, every)
        sampler.warm_up()
        return sampler

    def batch_loop(self, updates: Mapping[Node, Node], members: BatchAxis) -> BatchStepper:
        """Compile the step of a batch. A back end can run only one, as its runtime keeps the replays."""
        values, target = tuple(updates.values()), self.runtime.target
        return self.runtime.batch_loop(make_plan(values, self.grid, target, tuple(updates), members=members))

    def single_use(self, roots: Sequence[Node], members: BatchAxis | None = None) -> Program:
        """Compile a guarded program that is not kept, and so hoists nothing."""
        target = self.runtime.target
        plan = make_plan(tuple(roots), self.grid, target, guarded=True, hoist=False, members=members)
        return Program(self.runtime, plan)
