"""Blocks of constants that a graph carries with it."""

from dataclasses import dataclass

import numpy as np

from playground.core.ir.types import Shape
from playground.errors import InputError


@dataclass(frozen=True, repr=False)
class Table:
    """Numbers about the origin cell of a field that is zero elsewhere."""

    data: bytes
    shape: Shape
    wraps: bool  # a kernel larger than the field folds onto it; a pattern would be ruined

    @classmethod
    def of(cls, values: np.ndarray, *, wraps: bool) -> "Table":
        return cls(values.astype(np.float64).tobytes(), (values.shape[0], values.shape[1]), wraps)

    def __repr__(self) -> str:
        return f"{self.shape[1]}x{self.shape[0]} cells"

    def check_fits(self, grid: Shape) -> None:
        if not self.wraps and (self.shape[0] > grid[0] or self.shape[1] > grid[1]):
            raise InputError(
                f"the pattern is {self.shape[1]}x{self.shape[0]} cells, larger than the "
                f"{grid[1]}x{grid[0]} field; choose a larger size"
            )

    def array(self, grid: Shape, dtype: type = np.float32) -> np.ndarray:
        rows, cols = (
            (np.arange(n) - n // 2 + side // 2) % side for n, side in zip(self.shape, grid, strict=True)
        )
        field: np.ndarray = np.zeros(grid, dtype)
        np.add.at(field, np.ix_(rows, cols), np.frombuffer(self.data).reshape(self.shape))
        return field


@dataclass(frozen=True, repr=False)
class Palette:
    """One row of a colour map: RGBA8 pixels, or the levels of one channel."""

    data: bytes
    dtype: type = np.uint32

    @property
    def shape(self) -> Shape:
        return 1, len(self.data) // 4

    def __repr__(self) -> str:
        return f"{self.shape[1]} colours"

    def array(self, grid: Shape) -> np.ndarray:
        return np.frombuffer(self.data, self.dtype).reshape(self.shape)
