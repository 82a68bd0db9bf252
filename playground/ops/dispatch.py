"""Runs a computation where its array is: on the host or on the GPU.

A computation is written once, against a module of array functions: `host`, or `backends.cuda.arrays`.
"""

from functools import cache
from types import ModuleType
from typing import Any

import numpy as np

from playground import backends
from playground.ops.operands import Casting, Computation, check_dtype, check_out, on_gpu


def run(
    compute: Computation, a: object, *others: object, out: Any = None, casting: Casting = "same_kind"
) -> Any:
    """Compute where `a` is, and return the result or cast it into `out`. `others` are not moved."""
    there = on_gpu(a)
    if out is not None and not (on_gpu(out) if there else isinstance(out, np.ndarray)):
        raise TypeError(f"out must be of ArrayType, and on the {'GPU' if there else 'host'} as the input is")
    taken = [a if there else _numbers(a), *(each if on_gpu(each) else _numbers(each) for each in others)]
    if there:
        return _gpu().run(compute, *taken, out=out, casting=casting)
    if any(map(on_gpu, others)):
        raise TypeError("the array is on the host, so the kernel must be too")
    from playground.ops import host

    result = compute(host, *taken)
    if out is None:
        return result
    check_out(result, out, casting)
    np.copyto(out, result, casting)
    return out


@cache
def _gpu() -> ModuleType:
    backends.describe_cuda()  # says why, if there is none
    from playground.ops import gpu

    return gpu


def _numbers(given: object) -> np.ndarray:
    array = np.asarray(given)
    check_dtype(array.dtype)
    return array
