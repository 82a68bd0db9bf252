"""Finds the quickest launch shapes and layout for a loop, a little at a time while it runs."""

import json
import logging
import time
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import asdict, replace
from typing import Any

import numpy as np

from playground import cache
from playground.backends.cuda import compiler
from playground.backends.cuda.device import Device
from playground.backends.cuda.memory import DeviceArray
from playground.backends.runtime import Planner, Runtime
from playground.backends.sampler import Sampler
from playground.backends.stepping import Loop
from playground.core.codegen.cuda import renderer
from playground.core.codegen.cuda.target import Launch, Tuning, target
from playground.core.ir.graph import Node
from playground.core.ir.meanings import Environment
from playground.core.schedule.plan import Plan
from playground.errors import OutOfMemoryError
from playground.worker import Worker

CHECKSUM = Launch("checksum", '#include "checksum.cu"\n', "PqP", 256, 256)
PATIENCE_SECONDS, PATIENCE_STEPS = 3, 120  # a loop is worth tuning once it has outlasted both
MOST_BLOCKED_STEPS = 16
MARGIN = 0.98  # a smaller gain than this is noise

# Each round tries these changes to the best so far, and keeps the quickest.
Round = tuple[dict[str, Any], ...]
TRANSFORM_ROUNDS: tuple[Round, ...] = (
    tuple({"line_cost": cost} for cost in (160, 400)),
    tuple(
        {"strip": strip, "row_lines": rows, "col_lines": cols}
        for strip, rows, cols in ((1, 4, 1), (2, 2, 2), (4, 2, 4), (4, 1, 4), (8, 1, 4))
    ),
    tuple({"row_registers": count} for count in (64, 80, 96, 128)),
    tuple({"col_registers": count} for count in (64, 80, 96, 128)),
)
FUSION_ROUND: Round = (
    *(
        {"memory_cost": cost, "blocked_steps": steps}
        for cost, steps in ((0, 8), (15, 8), (35, 16), (100, 16))
    ),
    {"reduction_cost": 400},
    {"halo_cost": 30},
    {"hoist_above": 20},
    {"side_by_side": False},
)
TILE_ROUNDS: tuple[Round, ...] = (
    tuple({"tile_items": count} for count in (2, 4, 8)),
    ({"tile_resident": 4}, {"tile_resident": 6}),
)
PATCH_ROUNDS: tuple[Round, ...] = (
    tuple(
        {"patch_rows": rows, "patch_threads": threads} for rows in (8, 4, 2, 1) for threads in (256, 384, 512)
    ),
)


class TunedLoop:
    """A loop that tunes itself. Another thread compiles, and each `advance` tries at most one candidate."""

    def __init__(
        self, device: Device, planner: Planner, usual: Tuning, runtime: Callable[[Tuning], Runtime]
    ) -> None:
        self._device, self._planner, self._runtime = device, planner, runtime
        self.best, self._precision = usual, runtime(usual).precision
        self._candidates: list[Tuning] = []
        self._compiling: Future[list[Tuning]] | None = None
        self._started, self._steps = time.monotonic(), 0
        plan = self._plan(usual)
        transforms = any(each.kernel.fft for each in plan.main.dispatches)
        self._rounds = [FUSION_ROUND, *TRANSFORM_ROUNDS * transforms, *PATCH_ROUNDS, *TILE_ROUNDS]
        self._may_block = not transforms  # several steps into one pass
        self.done = not plan.main.dispatches
        if not self.done:
            identity = repr((compiler.toolchain(), device.properties, usual, self._sources(usual)))
            self._path = cache.entry("tuning", identity)
            if saved := cache.recall(self._path):
                self.best, self.done = Tuning(**json.loads(saved)), True
        self.loop = self._build(self.best)

    def warm_up(self) -> None:
        self.loop.warm_up()

    def advance(self, env: Environment, count: int, sampler: Sampler | None = None) -> Node | None:
        if not self.done:
            if self._steps > PATIENCE_STEPS and time.monotonic() - self._started > PATIENCE_SECONDS:
                self._tune(env)
            self._steps += count
        return self.loop.advance(env, count, sampler)

    def finish(self, env: Environment) -> None:
        """Tune to the end now, and not a little at each `advance`."""
        while not self.done:
            self._tune(env, urgent=True)
            if self._compiling:
                self._compiling.result()

    def _plan(self, tuning: Tuning) -> Plan:
        return self._planner(target(self._device.properties, tuning, self._precision))

    def _build(self, tuning: Tuning) -> Loop:
        runtime = self._runtime(tuning)
        return Loop(runtime, self._planner(runtime.target))

    def _sources(self, tuning: Tuning) -> tuple[str, ...]:
        launches = renderer.render(self._plan(tuning), self._device.properties, tuning)
        return tuple(each.source for each in launches.values())

    def _tune(self, env: Environment, *, urgent: bool = False) -> None:
        """Do the next piece of tuning: try a candidate, start compiling a round, or store the best."""
        if self._compiling and not self._compiling.done():
            return
        if self._compiling:
            self._candidates, self._compiling = self._compiling.result(), None
        if self._candidates:
            try:
                self._compare(self._candidates.pop(), env)
            except OutOfMemoryError:
                self.done = True  # a trial needs a second set of buffers; the loop is as right without one
        elif self._rounds:
            thread = Worker("tuner")
            self._compiling = thread.submit(self._compile, self.best, self._rounds.pop(0), urgent)
            thread.close(wait=False)  # it ends after this one job
        else:
            cache.remember(self._path, json.dumps(asdict(self.best)).encode())
            self.done = True

    def _compile(self, best: Tuning, changes: Round, urgent: bool) -> list[Tuning]:
        """Compile a round's candidates, and return those that differ from the best and each other."""
        distinct = {self._form(tuning): tuning for tuning in (replace(best, **change) for change in changes)}
        distinct.pop(self._form(best), None)
        texts = list({text for texts, _ in distinct for text in texts})
        compiler.cubins(texts, self._device.properties.architecture, urgent=urgent)
        return list(distinct.values())

    def _form(self, tuning: Tuning) -> tuple[tuple[str, ...], bool]:
        """What a tuning runs: its kernels, and whether any could run side by side."""
        plan = self._plan(tuning)
        return self._sources(tuning), tuning.side_by_side and len(plan.main.dispatches) > 1

    def _compare(self, candidate: Tuning, env: Environment) -> None:
        # Both run now, from the same state: the fields have moved on since the last comparison.
        record, expected = self.trial(self.best, env)
        seconds, checksum = self.trial(candidate, env)
        if checksum != expected:
            logging.getLogger("playground").warning(
                "The autotuner refused %s: it changes the result", candidate
            )
        elif seconds < MARGIN * record:
            self.best, self.loop = candidate, self._build(candidate)

    def trial(self, tuning: Tuning, env: Environment) -> tuple[float, int]:
        """Run a tuning on a copy of the fields. Returns a step's time, and a checksum of the result."""
        device, loop = self._device, self._build(tuning)
        steps = 2 ** max(1, min(5, 25 - (loop.plan.grid[0] * loop.plan.grid[1]).bit_length()))
        steps = max(steps, MOST_BLOCKED_STEPS) if self._may_block else steps
        (checksum,), total = device.load([CHECKSUM]), device.holding(np.zeros(1, np.uint64))
        copy = replace(env, arrays=dict(env.arrays))
        with device.active():
            for field in loop.plan.fields:
                original = env.arrays[field]
                copy.arrays[field] = DeviceArray(device, original.shape, original.dtype)
                loop.runtime.write(copy.arrays[field], original)
            seconds = min(device.timed(lambda: loop.enqueue(copy, steps)) for _ in range(3))
            for field in loop.plan.fields:
                checksum(copy.arrays[field].pointer, copy.arrays[field].nbytes // 4, total.pointer)
            return seconds / steps, int(device.download(total.pointer, np.empty(1, np.uint64))[0])
