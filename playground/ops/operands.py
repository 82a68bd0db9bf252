"""Checks on the arguments of the array functions, and the precision that they are computed in."""

from collections.abc import Callable
from functools import cache
from types import ModuleType
from typing import Any, Literal

import numpy as np

from playground.errors import InputError

Array = Any  # a NumPy array, or a `StridedArray` on the GPU; both have `shape` and `dtype`
Computation = Callable[..., Array]  # takes the module of array functions, and then the arrays
Casting = Literal["same_kind", "unsafe"]

_CUDA_DEVICES = (2, 13)  # kDLCUDA and kDLCUDAManaged


def is_gpu_dlpack(given: Any) -> bool:
    """Whether the array lies on a GPU and can be borrowed through DLPack."""
    return hasattr(given, "__dlpack_device__") and given.__dlpack_device__()[0] in _CUDA_DEVICES


def on_gpu(given: object) -> bool:
    return is_gpu_dlpack(given) or hasattr(given, "__cuda_array_interface__")


def check_out(result: Array, out: Array, casting: Casting) -> None:
    """Refuse an `out` whose shape or dtype does not suit the result."""
    if out.shape != result.shape:
        raise InputError(f"output array has wrong shape: {out.shape}, where the result has {result.shape}")
    if not np.can_cast(result.dtype, out.dtype, casting):
        raise TypeError(f"Cannot cast the result from {result.dtype} to the output array's {out.dtype}")


def check_dtype(dtype: np.dtype[Any]) -> None:
    if dtype.kind not in "biufc" or dtype.itemsize > (16 if dtype.kind == "c" else 8):
        raise TypeError(
            f"{dtype} is not supported; use booleans, integers, or floats of up to double precision"
        )


@cache
def float_dtype(dtype: np.dtype[Any], *, complex: bool = False) -> np.dtype[Any]:
    """The dtype to compute in. As in `numpy.fft`, integers go to double and halves to single."""
    return np.result_type(
        dtype if dtype.kind in "fc" else np.float64, np.complex64 if complex else np.float32
    )


def as_dtype(arrays: ModuleType, a: Array, dtype: np.dtype[Any]) -> Array:
    if a.dtype == dtype:
        return a
    if dtype == np.float16 and not isinstance(a, np.ndarray):
        raise TypeError("on the GPU, float16 is supported only as input")
    return arrays.converted(a, dtype)
