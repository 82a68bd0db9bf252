"""The arrays that plans run on."""

import math
import weakref
from typing import Any

import numpy as np

from playground.backends.webgpu import chores
from playground.backends.webgpu.device import Copy, Device, Memory
from playground.backends.webgpu.launches import run_once
from playground.core.ir.types import Dtype, Shape
from playground.core.schedule.plan import Buffer


class DeviceArray:
    memory: Memory
    offset = 0

    def __init__(self, device: Device, buffer: Buffer) -> None:
        self.device, self.nbytes = device, buffer.nbytes
        self.shape: tuple[int, ...] = buffer.storage.shape
        self.dtype = np.dtype(buffer.storage.dtype.value)
        self.memory = device.take(self.nbytes)
        # Not `__del__`: in a cycle, the collector would release the buffer as well, on its way to the pool.
        weakref.finalize(self, device.give, self.memory)

    @classmethod
    def holding(cls, device: Device, content: bytes) -> "DeviceArray":
        array = cls(device, Buffer((1, len(content) // 4)))
        device.upload(array.memory.buffer, 0, np.frombuffer(content, np.uint8))
        return array

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray[Any, Any]:
        return np.asarray(self.read(np.empty(self.shape, self.dtype)), dtype)

    def read(self, out: np.ndarray) -> np.ndarray:
        return self.device.download(self.memory.buffer, self.offset, out)

    def excerpt(self, cells: tuple[int, int, int, int], shape: Shape) -> np.ndarray:
        """Of a picture: these cells (left, top, right, bottom), averaged down to `shape`, on the host."""
        (rows, cols), result = self.shape, DeviceArray(self.device, Buffer(shape, Dtype.UINT32))
        wanted = DeviceArray.holding(self.device, np.array([*cells, *shape[::-1], 0, 0], np.uint32).tobytes())
        code = chores.excerpt((rows, cols), self.device.limits)
        with self.device.active():  # one submission
            run_once(self.device, code, self.memory, result.memory, wanted.memory)
            return np.asarray(result)

    def copy_to(self, target: "DeviceArray") -> Copy:
        return Copy(self.memory.buffer, self.offset, target.memory.buffer, target.offset, target.nbytes)


class DeviceView(DeviceArray):
    """A part of another array, which it keeps alive."""

    def __init__(self, whole: DeviceArray, offset: int, buffer: Buffer) -> None:
        self._whole, self.device, self.memory, self.offset = (
            whole,
            whole.device,
            whole.memory,
            whole.offset + offset,
        )
        self.shape, self.dtype = buffer.shape, np.dtype(buffer.dtype.value)
        self.nbytes = math.prod(self.shape) * self.dtype.itemsize
