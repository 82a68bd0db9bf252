"""The CPU's runtime, whose arrays are NumPy's and whose kernels run on every core, and its loop."""

import itertools
import math
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np

from playground.backends.cpu import elementary, loops, operations, pieces, renderer, thread_pool, vectors
from playground.backends.cpu.launcher import PAGE, STAGGER, KernelLauncher, LaunchQueue, Scratch
from playground.backends.cpu.thread_pool import PoolJob, ThreadCountTuner
from playground.backends.runtime import (
    Array,
    Launcher,
    OuterSum,
    PixelFormat,
    Planner,
    Runtime,
    Stepper,
    fetched_shape,
)
from playground.backends.sampler import Sampler
from playground.backends.stepping import BatchLoop, Loop, StepPlan
from playground.core.ir.graph import Node
from playground.core.ir.meanings import Environment
from playground.core.ir.ops import Op
from playground.core.ir.specs import ELEMENTWISE, SPECS, OpKind
from playground.core.ir.types import Precision, Shape, blocks_for
from playground.core.schedule import rewrites
from playground.core.schedule.grouping import CHAIN_LIMIT
from playground.core.schedule.pipeline import KEPT_PLANS
from playground.core.schedule.plan import Buffer, Dispatch, Plan, Stage, Target
from playground.errors import OutOfMemoryError
from playground.worker import CORES

CORE_WORK = 1 << 30  # cells that a core steps in about a second
CORE_BYTES = (
    1 << 24
)  # of the members that a core has in a batch, so that it can give each many steps at a time
_LARGE_BYTES = 1 << 26  # from this size on, an allocation first asks how much memory is free

_starts = itertools.count(step=STAGGER)  # where each new array begins in its page
_Launch = Callable[[list[Any], int], None]  # binds the arrays of the even rounds, or of the odd

TARGET = Target(
    rewrites=(rewrites.split_transforms, rewrites.split_complex, operations.match_types, rewrites.narrow),
    host_ops=ELEMENTWISE - set(elementary.OPS),  # so that exp(k) has the bits that a field of k would give
    hoist_above=-1,
    line_cost=2 * CHAIN_LIMIT,
    scan_cost=2 * CHAIN_LIMIT,
    halo_cost=None,
    fuses_reductions=False,
    in_place=False,
    mixes_work=True,
    blocked_steps=8,
    # These loops take whole rows.
    row_only=frozenset({*elementary.OPS, *(op for op, spec in SPECS.items() if spec.kind is OpKind.GATHER)})
    - {*vectors.SAMPLERS, Op.RANDOM, Op.COPY},
)


class CpuRuntime(Runtime):
    name = "cpu"

    def __init__(self, grid: Shape, precision: Precision = "float32") -> None:
        super().__init__(grid, precision)
        self.target, self._queue = replace(TARGET, precision=precision), LaunchQueue()

    def allocate(self, buffer: Buffer) -> Array:
        shape, dtype = buffer.storage.shape, np.dtype(buffer.storage.dtype.value)
        self.check_room(size := math.prod(shape) * dtype.itemsize)
        try:
            # Large arrays are filled, or the system would go on counting their pages as free.
            padded = size + PAGE
            block = np.full(padded, 0, np.uint8) if size >= _LARGE_BYTES else np.empty(padded, np.uint8)
        except MemoryError:
            raise OutOfMemoryError(
                f"not enough memory for {size / 2**30:.1f} GB more; choose a smaller size"
            ) from None
        return np.ndarray(shape, dtype, block, (next(_starts) - block.ctypes.data) % PAGE)

    def view(self, whole: np.ndarray, offset: int, buffer: Buffer) -> Array:
        return np.ndarray(buffer.shape, buffer.dtype.value, whole, offset)

    def write(self, target: np.ndarray, values: Array) -> None:
        target[...] = np.asarray(values)

    def set_word(self, target: np.ndarray, index: int, word: int) -> None:
        target.view(np.uint32)[:, index] = word

    def batch_members(self, nbytes: int, work: int) -> int:
        return CORES * max(1, min(CORE_BYTES // nbytes, max(2, CORE_WORK // work)))

    def fetch(self, pixels: np.ndarray, format: PixelFormat) -> np.ndarray:
        out = np.empty(fetched_shape(pixels, format), np.uint8)
        (loops.rgb24 if format == "rgb24" else loops.yuv420p)(pixels.view(np.uint32), out.ravel())
        return out

    def check_room(self, nbytes: int) -> None:
        """Refuse what the system would grant, and then kill the process for."""
        if nbytes >= _LARGE_BYTES and nbytes > (free := self.free_memory()):
            raise OutOfMemoryError(
                f"not enough memory: this needs {nbytes / 2**30:.1f} GB more and {free / 2**30:.1f} GB is "
                "free; choose a smaller size"
            )

    def load(self, plan: Plan) -> Mapping[Dispatch, Launcher]:
        rendered = renderer.render(plan)
        scratch = Scratch(list(rendered.values()), plan.members or 1)
        main, launchers = ThreadCountTuner(scratch.threads), {}
        for dispatch, code in rendered.items():
            # The main kernels are timed together, as one round.
            tuner = main if dispatch in plan.main.dispatches else ThreadCountTuner(scratch.threads)
            launchers[dispatch] = KernelLauncher(plan, dispatch, code, scratch, tuner, self._queue)
        return launchers

    def outer_sum(self, lines: np.ndarray, rows: Sequence[int], cols: Sequence[int]) -> OuterSum:
        return _OuterSum(lines, rows, cols)

    def replay(self, key: object, buffers: list[Any], enqueue: Callable[[], None]) -> None:
        self._queue.together(enqueue)

    def loop(self, planner: Planner) -> Stepper:
        return CpuLoop(self, planner(self.target), self._queue)

    def batch_loop(self, plan: Plan) -> BatchLoop:
        return CpuBatchLoop(self, _spread_out(plan), self._queue)

    def warm_up(self, launchers: Mapping[Dispatch, Any]) -> None:
        thread_pool.run(PoolJob(0), 1)  # Numba compiles the threads' own code when it is first called


class _OuterSum:
    def __init__(self, lines: np.ndarray, rows: Sequence[int], cols: Sequence[int]) -> None:
        self._lines, self._sum = lines, np.zeros((len(rows), len(cols)))
        # A slice spares NumPy a copy.
        self._rows, self._cols = (
            slice(each[0], each[-1] + 1) if (np.diff(each) == 1).all() else list(each)
            for each in (rows, cols)
        )

    def add(self) -> None:
        with np.errstate(all="ignore"):
            self._sum += self._lines[self._rows] @ self._lines[self._cols].T

    def take(self) -> np.ndarray:
        found, self._sum = self._sum, np.zeros_like(self._sum)
        return found


@lru_cache(maxsize=KEPT_PLANS)
def _spread_out(plan: Plan) -> Plan:
    """Pad the numbers that pass between a batch's kernels, so that threads write no cache line in common."""
    buffers = [
        replace(buffer, shape=(1, 2)) if buffer.shape == (1, 1) and place in plan.main.scratch else buffer
        for place, buffer in enumerate(plan.buffers)
    ]
    return replace(plan, buffers=tuple(buffers))


class _BurstLoop(StepPlan):
    """Takes steps in bursts, each of which is one call of machine code."""

    burst_seconds: float

    def __init__(self, runtime: Runtime, plan: Plan, queue: LaunchQueue) -> None:
        super().__init__(runtime, plan)
        self._queue, self._length = queue, 1
        blocked = plan.temporal_block and plan.temporal_block.dispatch in self._launchers
        self._spares = [runtime.allocate(plan.buffers[old]) for old, _ in plan.swaps if blocked]
        self.nbytes += sum(array.nbytes for array in self._spares)

    def _job(self, rounds: int) -> PoolJob:
        raise NotImplementedError

    def _take(self, env: Environment, count: int) -> int:
        """Take up to `count` steps, in temporal blocks and then singly. Returns how many are left."""
        if self.plan.temporal_block and self._spares:
            count -= self._bursts(env, count, self.plan.temporal_block.steps, self._launch_block)
        if self.plan.main.dispatches:
            count -= self._bursts(env, count, 1, self._launch_step)
        return count

    def _bursts(self, env: Environment, count: int, stride: int, launch: _Launch) -> int:
        """Take up to `count` steps, `stride` in each round, and return how many were taken."""
        first = env.step
        while wanted := min((first + count - env.step) // stride, blocks_for(self._length, stride)):
            if not (wanted := self._steps_in_epoch(env.step, wanted * stride) // stride):
                break
            began = time.perf_counter()
            if self._burst(env, wanted, stride, launch) < wanted:
                break
            fitting = int(wanted * stride * self.burst_seconds / (time.perf_counter() - began))
            self._length = max(1, min(4 * self._length, fitting))
        return env.step - first

    def _burst(self, env: Environment, count: int, stride: int, launch: _Launch) -> int:
        even, step = self._bind(env), env.step
        buffers, job = (even, self._swapped(even)), self._job(count)

        def launches() -> None:
            for parity in range(min(2, count)):
                launch(buffers[parity], parity)

        def stop(*, whole: bool) -> None:
            self._store_fields(env, buffers[job.done % 2], step + stride * job.done)
            if not whole:  # the step after it was begun
                self._numbers.forget()  # which clears the flag
                self._stages[self.plan.prologue].forget()

        try:
            self._queue.together(launches, job)
            stop(whole=job.done == count)
        except BaseException:  # Ctrl-C too
            stop(whole=False)
            raise
        return job.done

    def _launch_step(self, buffers: list[Any], parity: int) -> None:
        self._launch(self.plan.main, buffers, parity)

    def _launch_block(self, buffers: list[Any], parity: int) -> None:
        assert self.plan.temporal_block
        writing_spare = list(buffers)
        reading_spare = list(buffers)
        for (old, new), spare in zip(self.plan.swaps, self._spares, strict=True):
            writing_spare[new] = reading_spare[old] = spare
        routes = {
            pieces.OLD_TO_SPARE: writing_spare,
            pieces.SPARE_TO_NEW: reading_spare,
            pieces.NEW_TO_SPARE: self._swapped(reading_spare),
        }
        for route, arrays in routes.items():
            self._launch(Stage((self.plan.temporal_block.dispatch,)), arrays, 2 * route + parity)


class CpuLoop(_BurstLoop, Loop):
    """Steps one loop on the CPU, in bursts of several steps.

    A burst stops at the first step that is not finite. It needs no checkpoint, as no step overwrites its
    own fields.
    """

    burst_seconds = 0.004  # long enough to hide Python's share of a step

    def advance(self, env: Environment, count: int, sampler: Sampler | None = None) -> Node | None:
        end = env.step + count
        while sampler and (steps := sampler.steps_to_sample(env.step)) <= end - env.step:
            if failed := self._advance(env, steps):
                return failed
            sampler.sample_now(env)
        return self._advance(env, end - env.step)

    def _advance(self, env: Environment, count: int) -> Node | None:
        """Take bursts, and then single steps, which meet a fault again and name it."""
        return super().advance(env, self._take(env, count) if count > 1 else count)

    def _job(self, rounds: int) -> PoolJob:
        return PoolJob(rounds, self._uniforms)


class CpuBatchLoop(_BurstLoop, BatchLoop):
    """A thread takes one member through a whole burst, while it is in that thread's cache."""

    burst_seconds = 0.05  # short enough for Ctrl-C

    def advance(self, env: Environment, count: int, sampler: Sampler | None = None) -> np.ndarray:
        end, failed = env.step + count, np.zeros(self.plan.members, bool)
        while env.step < end:  # a new epoch's uniforms would clear the flags
            due = env.step + sampler.steps_to_sample(env.step) if sampler else end
            idle = self._take(env, self._steps_in_epoch(env.step, min(due, end) - env.step))
            env.step += idle  # of a step that changes no field
            if self.plan.main.dispatches:  # or else nothing has cleared the flags
                failed |= self.failures() > 0
            if sampler and env.step == due:
                sampler.sample_now(env)
        return failed

    def _job(self, rounds: int) -> PoolJob:
        # Threads share each phase instead if a round is too slow to wait for, or large members are too few.
        members = self.plan.members
        are_enough = (
            members >= 4 * CORES or members % CORES == 0 or len(pieces.row_bands(self.plan.grid)) == 1
        )
        uniforms = self._uniforms if self._reads_step else None
        return PoolJob(rounds, uniforms, members=members, by_member=rounds > 1 and are_enough)
