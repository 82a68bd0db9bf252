"""Sums a matrix's gradient on the card."""

from collections.abc import Sequence

import numpy as np

from playground.backends.cuda.graphs import Access
from playground.backends.cuda.memory import DeviceArray
from playground.core.codegen.cuda.outer_sums import launches


class CudaOuterSum:
    def __init__(self, lines: DeviceArray, rows: Sequence[int], cols: Sequence[int]) -> None:
        self._lines, self._device, shape = lines, lines.device, (len(rows), len(cols))
        *kernels, parts = launches("float" if lines.dtype == np.float32 else "double", *shape, lines.shape[1])
        self._add, self._take = self._device.load(kernels)
        self._picks = self._device.holding(np.array([*rows, *cols], np.int32))
        self._parts = self._device.holding(np.zeros((parts, *shape), lines.dtype))
        self._sum = DeviceArray(self._device, shape, lines.dtype)
        line_bytes = lines.nbytes // lines.shape[0]
        self._access = Access(
            [lines.pointer + each * line_bytes for each in (*rows, *cols)], [self._parts.pointer]
        )

    def add(self) -> None:
        self._add(self._lines.pointer, self._picks.pointer, self._parts.pointer)
        if self._device.accesses is not None:
            self._device.accesses.append(self._access)

    def take(self) -> np.ndarray:
        with self._device.active():
            self._take(self._parts.pointer, self._sum.pointer)
        return np.asarray(self._sum)
