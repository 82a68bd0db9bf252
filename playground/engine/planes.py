"""A vector field is stored as one array for each channel, and is (rows, cols, channels) on the host."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from playground.backends.runtime import Array
from playground.core.ir.system import Field
from playground.core.ir.vectors import Vector


@dataclass(frozen=True)
class Planes:
    arrays: Sequence[Array]

    @property
    def nbytes(self) -> int:
        return sum(array.nbytes for array in self.arrays)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return np.stack([np.asarray(array, dtype) for array in self.arrays], axis=-1)


def joined(field: Field, arrays: Sequence[Array]) -> Any:
    return Planes(arrays) if isinstance(field.value, Vector) else arrays[0]


def split(field: Field, values: Any) -> Sequence[Any]:
    """Values with no axis of channels serve for each."""
    if isinstance(values, Planes):
        return values.arrays
    if len(values.shape) in (1, 3):
        return [values[..., index] for index in range(len(field.channels))]
    return [values] * len(field.channels)
