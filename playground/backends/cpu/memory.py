"""Allocation that refuses, with a message, what the system would grant and then kill the process for."""

import itertools
import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import psutil

from playground.errors import OutOfMemoryError

_WORTH_ASKING = 1 << 26

# A loop's arrays would compete for one set of the cache if they began at the same place in their pages.
PAGE, STAGGER = 4096, 5 * 64
_starts = itertools.count(step=STAGGER)


def require(size: int) -> None:
    if size >= _WORTH_ASKING and size > (free := psutil.virtual_memory().available):
        raise OutOfMemoryError(
            f"not enough memory: this needs {size / 2**30:.1f} GB more and {free / 2**30:.1f} GB is free; "
            "choose a smaller size"
        )


def allocate(shape: Sequence[int], dtype: np.dtype[Any]) -> np.ndarray:
    size = math.prod(shape) * dtype.itemsize
    require(size)
    try:
        # Large arrays are filled, or the system would go on counting their pages as free.
        block = (
            np.full(size + PAGE, 0, np.uint8) if size >= _WORTH_ASKING else np.empty(size + PAGE, np.uint8)
        )
        return np.ndarray(tuple(shape), dtype, block, (next(_starts) - block.ctypes.data) % PAGE)
    except MemoryError:
        raise OutOfMemoryError(
            f"not enough memory for {size / 2**30:.1f} GB more; choose a smaller size"
        ) from None
