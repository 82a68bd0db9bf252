"""The types of values, and how they combine."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import Enum, IntEnum
from typing import Literal

Shape = tuple[int, int]
Precision = Literal["float32", "float64"]  # of a loop's real numbers


def blocks_for(count: int, each: int) -> int:
    """The number of blocks of `each` items that hold `count`: a division, rounded up."""
    return -(-count // each)


class MisuseError(Exception):
    """A value used where it does not fit. The checker adds its place in the preset."""


class Domain(IntEnum):
    """The kind of grid that a value is laid over. Where two meet, the later one wins."""

    SCALAR = 0
    FREQUENCY = 1  # made from fx and fy alone: it takes the layout of the spectrum that it meets
    FIELD = 2  # a field or a full spectrum
    HALF = 3  # a half spectrum, as rfft2 gives


class Dtype(Enum):
    """The type of one cell. A preset's own values are float32 or complex64, until `at` widens them."""

    FLOAT32 = "float32"
    COMPLEX64 = "complex64"
    FLOAT64 = "float64"  # time, and long running sums. WebGPU holds one as the sum of two float32
    COMPLEX128 = "complex128"
    INT64 = "int64"  # sums in fixed point
    UINT32 = "uint32"  # four bytes: an RGBA pixel, or a part of a picture's row

    __hash__ = object.__hash__  # Enum's own is written in Python, and every node is hashed

    @property
    def words(self) -> int:
        """The size of a cell, in 32-bit words."""
        return 1 if self in (Dtype.FLOAT32, Dtype.UINT32) else 4 if self is Dtype.COMPLEX128 else 2

    def at(self, precision: Precision) -> "Dtype":
        """The type that stands for this one in a loop of some precision."""
        wider = {Dtype.FLOAT32: Dtype.FLOAT64, Dtype.COMPLEX64: Dtype.COMPLEX128}
        return wider.get(self, self) if precision == "float64" else self


@dataclass(frozen=True)
class Type:
    """The type of a value. `rows` and `cols` are false along an axis that has been reduced to one cell."""

    domain: Domain
    dtype: Dtype = Dtype.FLOAT32
    rows: bool = True
    cols: bool = True
    extent: Shape | None = None  # of a table that is not laid over the grid, such as a matrix of weights

    @property
    def complex(self) -> bool:
        return self.dtype is Dtype.COMPLEX64 or self.dtype is Dtype.COMPLEX128

    def __str__(self) -> str:
        if self.extent:
            return f"table of {self.extent[0]} by {self.extent[1]}"
        line = {(True, False): " column", (False, True): " row"}.get((self.rows, self.cols), "")
        cell = {Dtype.FLOAT32: "", Dtype.COMPLEX64: "complex "}.get(self.dtype, f"{self.dtype.value} ")
        return f"{cell}{self.domain.name.lower()}{line}"

    def shape(self, grid: Shape) -> Shape:
        if self.extent:
            return self.extent
        cols = grid[1] // 2 + 1 if self.domain is Domain.HALF else grid[1]
        return (grid[0] if self.rows else 1, cols if self.cols else 1)

    def with_dtype(self, dtype: Dtype) -> "Type":
        return Type(self.domain, dtype, self.rows, self.cols)

    def with_complex(self, complex: bool) -> "Type":
        return self.with_dtype(Dtype.COMPLEX64 if complex else Dtype.FLOAT32)

    def reduced(self, axis: int | None) -> "Type":
        """The type after a reduction along an axis, or along both for None."""
        rows, cols = self.rows and axis == 1, self.cols and axis == 0
        return Type(self.domain if rows or cols else Domain.SCALAR, self.dtype, rows, cols)


SCALAR = Type(Domain.SCALAR, rows=False, cols=False)
FREQUENCY = Type(Domain.FREQUENCY)
FIELD = Type(Domain.FIELD)
HALF = Type(Domain.HALF)


def table_type(extent: Shape, dtype: Dtype = Dtype.FLOAT32) -> Type:
    """The type of an array with a shape of its own, whatever the grid's is."""
    return Type(Domain.FIELD, dtype, extent=extent)


def join(types: Iterable[Type]) -> Type:
    """The type of a cell-by-cell combination of values."""
    domains, dtype, rows, cols = set(), Dtype.FLOAT32, False, False
    for each in types:
        domains.add(each.domain)
        dtype = dtype if each.dtype is Dtype.FLOAT32 else each.dtype
        rows, cols = rows or each.rows, cols or each.cols
    if Domain.FIELD in domains and Domain.HALF in domains:
        raise MisuseError(
            "a half spectrum (from rfft2) cannot be mixed with a field or a full spectrum; "
            "transform both with rfft2, or go back with irfft2 first"
        )
    return Type(max(domains), dtype, rows, cols)
