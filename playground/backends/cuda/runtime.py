"""The CUDA runtime: arrays in GPU memory, and kernels launched by PyCUDA and replayed as CUDA graphs."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from functools import partial
from typing import Any

import numpy as np
from cachetools import LRUCache

from playground.backends.cuda import cufft
from playground.backends.cuda.device import Graph, current
from playground.backends.cuda.graphs import Access
from playground.backends.cuda.memory import DeviceArray, DeviceView
from playground.backends.cuda.outer_sums import CudaOuterSum
from playground.backends.cuda.tuner import TunedLoop
from playground.backends.runtime import Array, Launcher, PixelFormat, Planner, Runtime, Stepper, fetched_shape
from playground.backends.stepping import BatchLoop
from playground.core.codegen.cuda import renderer
from playground.core.codegen.cuda.target import Launch, Tuning, target
from playground.core.ir.types import Dtype, Precision, Shape, blocks_for
from playground.core.schedule.fft import Pass
from playground.core.schedule.plan import Buffer, Dispatch, Kernel, KernelKind, Plan

KEPT_GRAPHS = 24


class CudaRuntime(Runtime):
    name = "cuda"
    compiles_on_threads = True
    cells_at_once = 1 << 33

    def __init__(self, grid: Shape, tuning: Tuning | None = None, precision: Precision = "float32") -> None:
        super().__init__(grid, precision)
        self.device, self.tuning = current(), tuning or Tuning.usual(grid)
        self.target = target(self.device.properties, self.tuning, precision)
        self._graphs: LRUCache[object, Graph] = LRUCache(KEPT_GRAPHS)
        self._met_once: LRUCache[object, bool] = LRUCache(KEPT_GRAPHS)

    def allocate(self, buffer: Buffer) -> DeviceArray:
        return DeviceArray(
            self.device, buffer.storage.shape, np.dtype(buffer.storage.dtype.value), buffer.nbytes
        )

    def view(self, whole: DeviceArray, offset: int, buffer: Buffer) -> DeviceArray:
        return DeviceView(whole, offset, buffer.shape, np.dtype(buffer.dtype.value))

    def free_memory(self) -> int:
        return self.device.free_memory()

    def write(self, target: DeviceArray, values: Array) -> None:
        if isinstance(values, DeviceArray) and values.device is self.device:
            self.device.copy(target.pointer, values.pointer, target.nbytes)
        else:
            self.device.upload(target.pointer, np.asarray(values))

    def set_word(self, target: DeviceArray, index: int, word: int) -> None:
        if (rows := target.shape[0]) == 1:
            self.device.fill(target.pointer + 4 * index, word)
        else:
            self.device.fill_column(target.pointer + 4 * index, word, rows, 4 * target.shape[1])

    def fetch(self, pixels: DeviceArray, format: PixelFormat) -> np.ndarray:
        out, (rows, cols) = np.empty(fetched_shape(pixels, format), np.uint8), pixels.shape
        threads = blocks_for(rows, 2) * blocks_for(cols, 2)
        (convert,) = self.device.load(
            [Launch(format, f'#include "pixels.cu"  // {format}\n', "PPii", blocks_for(threads, 256), 256)]
        )
        with self.device.active():
            converted = DeviceArray(self.device, (12 * threads,), out.dtype)
            convert(pixels.pointer, converted.pointer, rows, cols)
            return self.device.download(converted.pointer, out)

    def wait(self) -> None:
        self.device.synchronize()

    def active(self) -> AbstractContextManager[object]:
        return self.device.active()

    def load(self, plan: Plan) -> Mapping[Dispatch, Launcher]:
        launches = renderer.render(plan, self.device.properties, self.tuning)
        functions = dict(zip(launches, self.device.load(list(launches.values())), strict=True))
        return {
            each: self._launcher(functions[each], each.kernel, plan.members_of(each))
            if each in functions
            else self._cufft(each.kernel, *(plan.buffers[place] for place in each.buffers))
            for each in plan.dispatches
        }

    def _launcher(self, function: Callable[..., None], kernel: Kernel, members: int) -> Launcher:
        workspace = None
        if kernel.fft:
            workspace = self.device.twiddles(kernel.fft.radices, self.precision)
        elif kernel.kind is KernelKind.REDUCE:
            words = renderer.reduction_words(kernel)
            workspace = self.device.holding(np.zeros((members or 1, words), np.float32))
        tables, count = workspace.pointer if workspace else 0, len(kernel.reads)

        def launch(uniforms: DeviceArray, ahead: int, *buffers: DeviceArray) -> None:
            pointers = [buffer.pointer for buffer in buffers]
            accesses = self.device.accesses
            if kernel.kind is KernelKind.SCATTER:
                self.device.fill(pointers[-1], 0, buffers[-1].nbytes // 4)
                if accesses is not None:
                    accesses.append(Access((), pointers[-1:]))
            function(uniforms.pointer, ahead, workspace.pointer if workspace else 0, *pointers)
            if accesses is not None:
                partials = [tables] * (kernel.kind is KernelKind.REDUCE)
                accesses.append(Access(pointers[:count], pointers[count:] + partials))

        return launch

    def _cufft(self, kernel: Kernel, read: Buffer, written: Buffer) -> Launcher:
        plan = cufft.CufftPlan(
            self.device,
            Pass.of(kernel.outgoing[0], self.grid),
            np.dtype(Dtype.COMPLEX64.at(self.precision).value),
        )

        def launch(uniforms: DeviceArray, ahead: int, source: DeviceArray, target: DeviceArray) -> None:
            for member in range(written.members or 1):  # one plan for them all could round differently
                plan(source.pointer + member * read.pitch, target.pointer + member * written.pitch)

        return launch

    def outer_sum(self, lines: DeviceArray, rows: Sequence[int], cols: Sequence[int]) -> CudaOuterSum:
        return CudaOuterSum(lines, rows, cols)

    def replay(self, key: object, buffers: list[Any], enqueue: Callable[[], None]) -> None:
        key = key, *(buffer and buffer.pointer for buffer in buffers)
        if key not in self._graphs:
            # With a video or sound the buffers are seldom the same twice, and recording would not pay.
            if len(self._graphs) == KEPT_GRAPHS and not self._met_once.pop(key, False):
                self._met_once[key] = True
                enqueue()
                return
            self._graphs[key] = self.device.capture(enqueue, side_by_side=self.tuning.side_by_side)
        self._graphs[key].launch()

    def loop(self, planner: Planner) -> Stepper:
        # Each loop has a runtime of its own, so that its graphs go when its kernels do.
        return TunedLoop(
            self.device, planner, self.tuning, partial(CudaRuntime, self.grid, precision=self.precision)
        )

    def batch_loop(self, plan: Plan) -> BatchLoop:
        return BatchLoop(self, plan)
