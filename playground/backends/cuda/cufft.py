"""cuFFT, for the lengths and precisions that our own kernels leave to it."""

import ctypes
from functools import cache
from typing import Any

import numpy as np
from cuda import pathfinder

from playground.backends.cuda.device import Device, Resource
from playground.core.schedule.fft import Pass
from playground.errors import BackendError, OutOfMemoryError

_TYPES = {"R2C": 0x2A, "C2R": 0x2C, "C2C": 0x29, "D2Z": 0x6A, "Z2D": 0x6C, "Z2Z": 0x69}
_ALLOCATION_FAILED = 2


@cache
def _library() -> ctypes.CDLL:
    try:
        return ctypes.CDLL(pathfinder.load_nvidia_dynamic_lib("cufft").abs_path)
    except (RuntimeError, OSError) as error:
        raise BackendError(
            f"this size needs cuFFT, which cannot be loaded: {str(error).splitlines()[0]}"
        ) from None


def _call(name: str, *arguments: Any) -> None:
    status = getattr(_library(), name)(*arguments)
    if status == _ALLOCATION_FAILED:
        raise OutOfMemoryError("not enough GPU memory for this transform; choose a smaller size")
    if status:
        raise BackendError(f"{name} failed with status {status}")


class CufftPlan(Resource):
    """Unnormalised transforms along the rows or the columns of a C-order grid.

    An inverse real one may overwrite its input, which must be real at zero frequency and at Nyquist.
    """

    def __init__(self, device: Device, work: Pass, dtype: np.dtype[Any]) -> None:
        length, count, real, inverse = work.length, work.outer * work.inner, work.real, work.inverse
        both, plain = ("C", "R") if dtype == np.complex64 else ("Z", "D")
        self._kind = f"{plain if real and not inverse else both}2{plain if real and inverse else both}"
        self._direction = () if real else (1 if inverse else -1,)
        wide = ctypes.c_longlong
        size = (wide * 1)(length)
        # Null sizes ask for cuFFT's plain layout: whole rows, one after another.
        layout = (size, wide(count), wide(1)) if work.inner > 1 else (None, wide(1), wide(length))
        handle, scratch = ctypes.c_int(), ctypes.c_size_t()
        with device.active():
            _call("cufftCreate", ctypes.byref(handle))
            super().__init__(device, handle, _library().cufftDestroy)
            described = 1, size, *layout, *layout, _TYPES[self._kind], wide(count)
            _call("cufftMakePlanMany64", handle, *described, ctypes.byref(scratch))
            _call("cufftSetStream", handle, ctypes.c_void_p(device.stream.handle))

    def __call__(self, source: int, target: int) -> None:
        self.device.library_calls += 1
        pointers = ctypes.c_void_p(source), ctypes.c_void_p(target)
        _call(f"cufftExec{self._kind}", self.item, *pointers, *self._direction)
