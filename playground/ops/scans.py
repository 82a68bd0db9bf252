"""Running sums, the running maximum and the linear recurrence, along any axis."""

import math
from dataclasses import replace
from functools import partial
from types import ModuleType
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index
from numpy.typing import DTypeLike

from playground.ops.dispatch import run
from playground.ops.operands import Array, as_dtype, check_dtype, float_dtype


def cumsum(
    a: Any, axis: int | None = None, dtype: DTypeLike | None = None, out: Any = None, *, reverse: bool = False
) -> Any:
    """As `numpy.cumsum`: with no axis, over the flattened array. Integers are summed exactly, in 64 bits."""

    def compute(arrays: ModuleType, a: Array, target: Array = None) -> Array:
        if dtype is None and target is None:
            return _scan(arrays, a, axis, "sum", reverse=reverse)
        summed_as = np.result_type(a.dtype, target.dtype) if dtype is None else np.dtype(dtype)
        check_dtype(summed_as)
        sums = _scan(arrays, as_dtype(arrays, a, summed_as), axis, "sum", reverse=reverse)
        return as_dtype(arrays, sums, summed_as)

    return run(compute, a) if out is None else run(compute, a, out, out=out, casting="unsafe")


def inclusive_scan(a: Any, axis: int | None = -1, *, reverse: bool = False) -> Any:
    """y[i] = a[0] + ... + a[i]."""
    return _scanned(a, axis, "sum", reverse=reverse)


def exclusive_scan(a: Any, axis: int | None = -1, *, reverse: bool = False) -> Any:
    """y[i] = a[0] + ... + a[i-1], from y[0] = 0."""
    return _scanned(a, axis, "sum", reverse=reverse, exclusive=True)


def cummax(a: Any, axis: int | None = -1, *, reverse: bool = False) -> Any:
    """The running maximum, as `numpy.maximum.accumulate`."""
    return _scanned(a, axis, "max", reverse=reverse)


def smear(a: Any, k: float, axis: int | None = -1, *, reverse: bool = False) -> Any:
    """The recurrence y[i] = k y[i-1] + (1-k) a[i], from y[-1] = 0."""
    return _scanned(a, axis, "smear", reverse=reverse, k=float(k))


def _scanned(given: Any, axis: int | None, kind: str, **options: Any) -> Any:
    return run(partial(_scan, axis=axis, kind=kind, **options), given)


def _scan(arrays: ModuleType, a: Array, axis: int | None, kind: str, **options: Any) -> Array:
    if kind == "max" and a.dtype.kind == "c":
        raise TypeError("complex values have no order; take their magnitude or real part first")
    exact = kind != "smear" and a.dtype.kind in "biu"
    wide = np.dtype(np.uint64 if a.dtype.kind == "u" else np.int64) if exact else float_dtype(a.dtype)
    lines = _flattened(arrays, a, wide) if axis is None or not a.shape else as_dtype(arrays, a, wide)
    along = normalize_axis_index(0 if axis is None else axis, len(lines.shape))
    result = arrays.converted(lines, wide) if 0 in a.shape else arrays.scan(lines, along, kind, **options)
    return as_dtype(arrays, result, a.dtype) if kind == "max" and exact else result


def _flattened(arrays: ModuleType, a: Array, dtype: np.dtype[Any]) -> Array:
    if isinstance(a, np.ndarray):
        return a.astype(dtype, copy=False).ravel()
    return replace(arrays.converted(a, dtype), shape=(math.prod(a.shape),), strides=None)
