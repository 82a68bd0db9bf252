"""The WebGPU runtime: arrays on the adapter, and passes that go to it many steps at a time."""

import math
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from typing import Any

import numpy as np
from cachetools import LRUCache

from playground.backends.loop import Loop
from playground.backends.runtime import Array, Launcher, PixelFormat, Planner, Runtime, Stepper, fetched_shape
from playground.backends.webgpu import chores
from playground.backends.webgpu import device as devices
from playground.backends.webgpu.device import Copy, Device, Launch
from playground.backends.webgpu.launches import LoadedPass, run_once
from playground.backends.webgpu.memory import DeviceArray, DeviceView
from playground.core.codegen.wgsl.renderer import render
from playground.core.codegen.wgsl.target import ComputePass, target
from playground.core.ir.types import Shape, blocks_for
from playground.core.schedule.plan import Buffer, Dispatch, Plan

BATCH_STEPS = 4096  # at most, between checkpoints; fewer on large grids, so that Ctrl-C is heard
BATCH_CELLS = 1 << 31
SUBMITTED_CELLS = 1 << 26  # over a submission's passes: a system resets a GPU that is busy for two seconds
SUBMITTED_PASSES = 64  # the card works on these while the host encodes the next
KEPT_REPLAYS = 24


class _Launcher:
    def __init__(
        self,
        device: Device,
        dispatch: Dispatch,
        passes: Sequence[ComputePass],
        shared: Mapping[tuple[str, int], DeviceArray],
    ) -> None:
        self._device, self._dispatch, self._shared = device, dispatch, shared
        self._passes = [LoadedPass(device, each) for each in passes]
        self._stand_ins: dict[int, DeviceArray] = {}

    def __call__(self, uniforms: DeviceArray, ahead: int, *buffers: DeviceArray) -> None:
        arrays, after = {**self._shared, ("uniforms", 0): uniforms}, []
        for index, (place, array) in enumerate(zip(self._dispatch.buffers, buffers, strict=True)):
            if isinstance(
                array, DeviceView
            ):  # a binding cannot start at any word, nor share a written buffer
                if place not in self._stand_ins:
                    self._stand_ins[place] = DeviceArray(self._device, Buffer((1, array.nbytes // 4)))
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

    def __init__(self, grid: Shape, device: Device | None = None) -> None:
        super().__init__(grid)
        self.device = device or devices.current()
        self.target = target(self.device.limits)
        self._replays: LRUCache[object, list[Launch | Copy]] = LRUCache(KEPT_REPLAYS)

    def allocate(self, buffer: Buffer) -> DeviceArray:
        return DeviceArray(self.device, buffer)

    def view(self, whole: DeviceArray, offset: int, buffer: Buffer) -> DeviceArray:
        return DeviceView(whole, offset, buffer)

    def steps_at_once(self, members: int = 1) -> int:
        return max(1, min(BATCH_STEPS, BATCH_CELLS // (members * math.prod(self.grid))))

    def batch_members(self, nbytes: int, work: int) -> int:
        """A stack must fit one binding, and so must all of a kernel's if they have to be packed."""
        limits = self.device.limits
        most = min(limits.binding_bytes // (16 * math.prod(self.grid)), 4 * limits.binding_bytes // nbytes)
        return max(1, min(super().batch_members(nbytes, work), most, limits.workgroups))

    def write(self, target: DeviceArray, values: Array) -> None:
        if (
            isinstance(values, DeviceArray)
            and values.device is self.device
            and values.memory != target.memory
        ):
            with self.device.active():
                self.device.pending.append(values.copy_to(target))
        else:
            self.device.upload(target.memory.buffer, target.offset, np.asarray(values))

    def set_word(self, target: DeviceArray, index: int, word: int) -> None:
        (rows, cols), words = target.shape, np.array([word], np.uint32)
        if rows == 1:
            self.device.upload(target.memory.buffer, target.offset + 4 * index, words)
        else:
            given = DeviceArray.holding(self.device, words.tobytes())
            run_once(
                self.device, chores.column(rows, cols, index, self.device.limits), given.memory, target.memory
            )

    def fetch(self, pixels: DeviceArray, format: PixelFormat) -> np.ndarray:
        out, (rows, cols) = np.empty(fetched_shape(pixels, format), np.uint8), pixels.shape
        words = blocks_for(out.nbytes, 4)
        converted, code = (
            self.allocate(Buffer((1, words))),
            chores.converted(format, (rows, cols), words, self.device.limits),
        )
        run_once(self.device, code, pixels.memory, converted.memory)
        return converted.read(out)

    def wait(self) -> None:
        self.device.wait()

    def active(self) -> AbstractContextManager[object]:
        return self.device.active()

    def load(self, plan: Plan) -> Mapping[Dispatch, Launcher]:
        code = render(plan, self.device.limits)
        shared = {
            ("table", place): DeviceArray.holding(self.device, table.data)
            for place, table in enumerate(code.tables)
        }
        shared |= {
            ("scratch", place): self.allocate(Buffer((1, size // 4)))
            for place, size in enumerate(code.scratch)
        }
        return {each: _Launcher(self.device, each, passes, shared) for each, passes in code.passes.items()}

    def replay(self, key: object, buffers: list[Any], enqueue: Callable[[], None]) -> None:
        """WebGPU cannot submit the same commands twice, but the list of them can be kept."""
        device, key = (
            self.device,
            (key, *(buffer and (buffer.memory.serial, buffer.offset) for buffer in buffers)),
        )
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
