"""The WebGPU runtime: arrays on the adapter, and passes that go to it many steps at a time."""

import math
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from typing import Any

import numpy as np
from cachetools import LRUCache

from playground.backends.runtime import Array, Launcher, PixelFormat, Planner, Runtime, Stepper
from playground.backends.stepping import BatchLoop, Loop
from playground.backends.webgpu import device as devices
from playground.backends.webgpu.device import CopyCommand, DispatchCommand, LoadedPass, WebGpuDevice
from playground.backends.webgpu.memory import WebGpuArray, WebGpuView
from playground.backends.webgpu.outer_sums import WebGpuOuterSum
from playground.core.codegen.wgsl.renderer import render
from playground.core.codegen.wgsl.target import ComputePass, target
from playground.core.ir.types import Shape
from playground.core.schedule.plan import Buffer, Dispatch, Plan

SUBMITTED_CELLS = 1 << 26  # over a submission's passes: a system resets a GPU that is busy for two seconds
SUBMITTED_PASSES = 64  # the card works on these while the host encodes the next
KEPT_REPLAYS = 24


class _Launcher:
    def __init__(
        self,
        device: WebGpuDevice,
        dispatch: Dispatch,
        passes: Sequence[ComputePass],
        shared: Mapping[tuple[str, int], WebGpuArray],
    ) -> None:
        self._device, self._dispatch, self._shared = device, dispatch, shared
        self._passes = [LoadedPass(device, each) for each in passes]
        self._stand_ins: dict[int, WebGpuArray] = {}

    def __call__(self, uniforms: WebGpuArray, ahead: int, *buffers: WebGpuArray) -> None:
        arrays, after = {**self._shared, ("uniforms", 0): uniforms}, []
        for index, (place, array) in enumerate(zip(self._dispatch.buffers, buffers, strict=True)):
            # A view goes through a copy, as a binding cannot start at any word, nor share a written buffer.
            if isinstance(array, WebGpuView):
                if place not in self._stand_ins:
                    self._stand_ins[place] = WebGpuArray(self._device, Buffer((1, array.nbytes // 4)))
                if index < len(self._dispatch.kernel.reads):
                    self._device.pending.append(array.copy_to(self._stand_ins[place]))
                else:
                    after.append(self._stand_ins[place].copy_to(array))
                array = self._stand_ins[place]
            arrays["buffer", place] = array
        bound = {name: array.memory for name, array in arrays.items()}
        for each in self._passes:
            each.launch(bound, ahead)
        self._device.pending += after


class WebGpuRuntime(Runtime):
    name = "webgpu"
    cells_at_once = 1 << 31

    def __init__(self, grid: Shape, device: WebGpuDevice | None = None) -> None:
        super().__init__(grid)
        self.device = device or devices.current()
        self.target = target(self.device.limits)
        self._replays: LRUCache[object, list[DispatchCommand | CopyCommand]] = LRUCache(KEPT_REPLAYS)

    def allocate(self, buffer: Buffer) -> WebGpuArray:
        return WebGpuArray(self.device, buffer)

    def view(self, whole: WebGpuArray, offset: int, buffer: Buffer) -> WebGpuArray:
        return WebGpuView(whole, offset, buffer)

    def batch_members(self, nbytes: int, work: int) -> int:
        """Limit a batch so that a stack fits one binding, as must a kernel's if they have to be packed."""
        limits = self.device.limits
        most = min(limits.binding_bytes // (16 * math.prod(self.grid)), 4 * limits.binding_bytes // nbytes)
        return max(1, min(super().batch_members(nbytes, work), most, limits.workgroups))

    def write(self, target: WebGpuArray, values: Array) -> None:
        if (
            isinstance(values, WebGpuArray)
            and values.device is self.device
            and values.memory != target.memory
        ):
            with self.device.active():
                self.device.pending.append(values.copy_to(target))
        else:
            self.device.upload(target.memory.buffer, target.offset, np.asarray(values))

    def set_word(self, target: WebGpuArray, index: int, word: int) -> None:
        target.set_word(index, word)

    def fetch(self, pixels: WebGpuArray, format: PixelFormat) -> np.ndarray:
        return pixels.fetch(format)

    def wait(self) -> None:
        self.device.wait()

    def active(self) -> AbstractContextManager[object]:
        return self.device.active()

    def load(self, plan: Plan) -> Mapping[Dispatch, Launcher]:
        code = render(plan, self.device.limits)
        shared = {
            ("table", place): WebGpuArray.holding(self.device, table.data)
            for place, table in enumerate(code.tables)
        }
        shared |= {
            ("scratch", place): self.allocate(Buffer((1, size // 4)))
            for place, size in enumerate(code.scratch)
        }
        return {each: _Launcher(self.device, each, passes, shared) for each, passes in code.passes.items()}

    def outer_sum(self, lines: WebGpuArray, rows: Sequence[int], cols: Sequence[int]) -> WebGpuOuterSum:
        return WebGpuOuterSum(lines, rows, cols)

    def replay(self, key: object, buffers: list[Any], enqueue: Callable[[], None]) -> None:
        """Submit a kept list of commands again. WebGPU cannot reuse them once encoded."""
        device = self.device
        key = key, *(buffer and (buffer.memory.serial, buffer.offset) for buffer in buffers)
        if key not in self._replays:
            self._replays[key] = device.recorded(enqueue)
        commands = self._replays[key]
        most = max(1, min(SUBMITTED_PASSES, SUBMITTED_CELLS // math.prod(self.grid)))
        for first in range(0, len(commands), most):
            if first:
                device.submit()
            device.pending += commands[first : first + most]

    def loop(self, planner: Planner) -> Stepper:
        # Each loop has a runtime of its own, so that its replays go when its kernels do.
        return Loop(WebGpuRuntime(self.grid, self.device), planner(self.target))

    def batch_loop(self, plan: Plan) -> BatchLoop:
        return BatchLoop(self, plan)
