"""The CPU's runtime: NumPy arrays, and kernels that every core works on."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from playground.backends.cpu import elementary, loops, memory, renderer
from playground.backends.cpu.launcher import KernelLauncher, Queue, Scratch
from playground.backends.cpu.loop import BurstLoop
from playground.backends.cpu.team import Threading
from playground.backends.cpu.workers import CORES
from playground.backends.runtime import Array, Launcher, PixelFormat, Planner, Runtime, Stepper, fetched_shape
from playground.core.ir.specs import ELEMENTWISE, SPECS, OpKind
from playground.core.ir.types import Shape
from playground.core.schedule import rewrites
from playground.core.schedule.grouping import CHAIN_LIMIT
from playground.core.schedule.plan import Buffer, Dispatch, Plan, Target

CACHE_BYTES = 4 << 20  # about a core's share of the last level
CORE_WORK = 1 << 26  # cells that a core steps in about a second

TARGET = Target(
    rewrites=(rewrites.split_transforms, rewrites.split_complex, rewrites.narrow),
    host_ops=ELEMENTWISE - set(elementary.OPS),  # so that exp(k) has the bits that a field of k would give
    hoist_above=-1,
    line_cost=2 * CHAIN_LIMIT,
    scan_cost=2 * CHAIN_LIMIT,
    halo_cost=None,
    fuses_reductions=False,
    in_place=False,
    mixes_work=True,
    blocked_steps=8,
    blocks_keep_time=False,
    # These loops take whole rows.
    row_only=frozenset({*elementary.OPS, *(op for op, spec in SPECS.items() if spec.kind is OpKind.GATHER)})
    - renderer.VECTOR_GATHERS,
)


class CpuRuntime(Runtime):
    name = "cpu"
    target = TARGET

    def __init__(self, grid: Shape) -> None:
        super().__init__(grid)
        self._queue = Queue()

    def allocate(self, buffer: Buffer) -> Array:
        return memory.allocate(buffer.storage.shape, np.dtype(buffer.storage.dtype.value))

    def view(self, whole: np.ndarray, offset: int, buffer: Buffer) -> Array:
        return np.ndarray(buffer.shape, buffer.dtype.value, whole, offset)

    def write(self, target: np.ndarray, values: Array) -> None:
        target[...] = np.asarray(values)

    def set_word(self, target: np.ndarray, index: int, word: int) -> None:
        target.view(np.uint32)[:, index] = word

    def batch_members(self, nbytes: int, work: int) -> int:
        """Every member is stepped once before any is stepped again, so together they should fit the cache."""
        cached = CACHE_BYTES // nbytes
        return CORES * max(1, min(cached, max(2, CORE_WORK // work)))

    def fetch(self, pixels: np.ndarray, format: PixelFormat) -> np.ndarray:
        out = np.empty(fetched_shape(pixels, format), np.uint8)
        (loops.rgb24 if format == "rgb24" else loops.yuv420p)(pixels.view(np.uint32), out.ravel())
        return out

    def check_room(self, nbytes: int) -> None:
        memory.require(nbytes)

    def load(self, plan: Plan) -> Mapping[Dispatch, Launcher]:
        rendered = renderer.render(plan)
        codes = list(rendered.values())
        scratch = Scratch(plan.grid, codes, plan.members or 1)
        main = Threading(scratch.threads)  # the others are no part of its rounds
        return {
            dispatch: KernelLauncher(
                plan,
                dispatch,
                code,
                scratch,
                main if dispatch in plan.main.dispatches else Threading(scratch.threads),
                self._queue.submit,
            )
            for dispatch, code in rendered.items()
        }

    def replay(self, key: object, buffers: list[Any], enqueue: Callable[[], None]) -> None:
        self._queue.together(enqueue)

    def loop(self, planner: Planner) -> Stepper:
        return BurstLoop(self, planner(self.target), self._queue)

    def warm_up(self, launchers: Mapping[Dispatch, Any]) -> None:
        for launcher in launchers.values():
            launcher.warm_up()
