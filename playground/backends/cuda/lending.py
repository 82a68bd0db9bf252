"""Lends a field to other libraries, such as PyTorch, JAX and CuPy, with no copy through the host."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from cuda.bindings import driver

from playground.backends import dlpack
from playground.backends.cuda import arrays, checked
from playground.backends.cuda.arrays import StridedArray
from playground.backends.cuda.device import Device
from playground.backends.cuda.memory import DeviceArray, LentMemory


class LentArray:
    """An array on the GPU that other libraries can use in place, by DLPack or `__cuda_array_interface__`.

    It is a copy, as a loop steps in its own buffers. It is complete when made, so any stream may read it.
    """

    def __init__(self, device: Device, source: int, shape: tuple[int, ...], dtype: np.dtype[Any]) -> None:
        self.shape, self.dtype, self._device = shape, dtype, device
        size = math.prod(shape) * dtype.itemsize
        with device.active():
            # A borrower may let go where no CUDA call is allowed, as while it captures a graph.
            self._memory = LentMemory(device, size, lazy=True)
            self._ordinal = int(checked(driver.cuCtxGetDevice()))
            device.copy(self._memory.pointer, source, size)
            device.synchronize()

    def __dlpack_device__(self) -> tuple[int, int]:
        return dlpack.CUDA, self._ordinal

    def __dlpack__(
        self,
        *,
        stream: object = None,
        max_version: object = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> Any:
        if dl_device is not None and tuple(dl_device) != self.__dlpack_device__():
            raise BufferError(f"the array is on GPU {self._ordinal}; numpy.asarray brings it to the host")
        lent = LentArray(self._device, self._memory.pointer, self.shape, self.dtype) if copy else self
        return dlpack.capsule(lent._memory.pointer, self.shape, self.dtype, self.__dlpack_device__(), lent)

    @property
    def __cuda_array_interface__(self) -> dict[str, Any]:
        data = self._memory.pointer, False
        return {"version": 3, "data": data, "shape": self.shape, "typestr": self.dtype.str, "strides": None}

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return np.asarray(
            self._device.download(self._memory.pointer, np.empty(self.shape, self.dtype)), dtype
        )

    def __repr__(self) -> str:
        return f"<LentArray {self.shape} {self.dtype} on GPU {self._ordinal}>"


def lend(channels: Sequence[Any], shape: tuple[int, ...]) -> LentArray:
    """Copy a field's channels, on their GPU, into one array of this shape, which has the channels last."""
    first: DeviceArray = channels[0]
    device, dtype = first.device, first.dtype
    if len(channels) == 1:
        return LentArray(device, first.pointer, shape, dtype)
    with device.active():
        planes, size = arrays.empty(shape, dtype), math.prod(first.shape) * dtype.itemsize
        for index, channel in enumerate(channels):
            device.copy(planes.pointer + index * size, channel.pointer, size)
        strides = shape[1] * dtype.itemsize, dtype.itemsize, size
        interleaved = arrays.converted(StridedArray(planes.pointer, shape, dtype, strides, planes), dtype)
        return LentArray(device, interleaved.pointer, shape, dtype)
