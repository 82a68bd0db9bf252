"""The arrays that plans run on. Their memory is pooled, since the driver is slow to give and take it back."""

import math
from collections import deque
from functools import cache, partial
from typing import Any

import numpy as np
import pycuda.driver as cuda
from cuda.bindings import driver

from playground.backends.cuda import checked
from playground.backends.cuda.device import Device, Resource

POOLED_BYTES = 384 << 20  # enough for the pictures that are on their way to a 4K window
_REUSED_BYTES = 32 << 20  # the largest block of the host's that malloc keeps for the next call


class _Pool:
    """Freed blocks, which only the one stream reuses, so none needs a wait. Use it inside `active`."""

    def __init__(self, device: Device) -> None:
        self._device = device
        self._free: deque[tuple[int, int]] = deque()  # sizes and pointers, the oldest first
        self.nbytes = 0

    def take(self, size: int) -> int:
        for block in reversed(self._free):
            if block[0] == size:
                self._free.remove(block)
                self.nbytes -= size
                return block[1]
        result = driver.cuMemAlloc(size)
        if result[0] == driver.CUresult.CUDA_ERROR_OUT_OF_MEMORY:
            self.trim(0)
            result = driver.cuMemAlloc(size)
        if result[0] == driver.CUresult.CUDA_ERROR_OUT_OF_MEMORY:
            raise self._device.out_of_memory(size)
        return int(checked(result))

    def give(self, size: int, pointer: int) -> None:
        self._free.append((size, pointer))
        self.nbytes += size
        self.trim(POOLED_BYTES)

    def trim(self, limit: int) -> None:
        while self.nbytes > limit:
            size, pointer = self._free.popleft()
            self.nbytes -= size
            self._device.stream.synchronize()  # work that is still queued may be using it
            checked(driver.cuMemFree(pointer))


pool = cache(_Pool)


class DeviceArray(Resource):
    def __init__(self, device: Device, shape: tuple[int, ...], dtype: np.dtype[Any], nbytes: int = 0) -> None:
        self.shape, self.dtype, self.nbytes = shape, dtype, nbytes or math.prod(shape) * dtype.itemsize
        with device.active():
            self.pointer = pool(device).take(self.nbytes)
            super().__init__(device, self.pointer, partial(pool(device).give, self.nbytes), waits=False)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray[Any, Any]:
        # NumPy would ask for fresh huge pages, which can take longer to touch than the download does.
        size = math.prod(self.shape) * self.dtype.itemsize
        out = np.ndarray(self.shape, self.dtype, bytearray(size) if size <= _REUSED_BYTES else None)
        return np.asarray(self.device.download(self.pointer, out), dtype)


class DeviceView(DeviceArray):
    """A part of another array, which it keeps alive."""

    def __init__(self, whole: DeviceArray, offset: int, shape: tuple[int, ...], dtype: np.dtype[Any]) -> None:
        self._whole, self.device, self.pointer = whole, whole.device, whole.pointer + offset
        self.shape, self.dtype, self.nbytes = shape, dtype, math.prod(shape) * dtype.itemsize


class LentMemory(Resource):
    """Pooled memory that another library may be given. Its streams must be done before that is reused."""

    def __init__(self, device: Device, size: int, *, lazy: bool = False) -> None:
        """Take `size` bytes from the pool. If `lazy` or few, they go back only in the device's next call."""
        size = max(size, 1)
        with device.active():
            self.pointer = pool(device).take(size)
            release = partial(_give_back, device, size)
            urgent = size > POOLED_BYTES // 8 and not lazy
            super().__init__(device, self.pointer, release, waits=False, urgent=urgent)


def _give_back(device: Device, size: int, pointer: int) -> None:
    cuda.Context.synchronize()
    pool(device).give(size, pointer)
