"""The types of values, and how they combine."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import IntEnum

Shape = tuple[int, int]


def blocks_for(count: int, each: int) -> int:
    return -(-count // each)


class MisuseError(Exception):
    """A value was used where it does not fit; the checker adds the place."""


class Domain(IntEnum):
    """What a value is laid over. Where two meet, the later one wins."""

    SCALAR = 0
    FREQUENCY = 1  # made from fx and fy alone: it takes the layout of the spectrum that it meets
    FIELD = 2  # a field or a full spectrum
    HALF = 3  # a half spectrum, as rfft2 gives


@dataclass(frozen=True)
class Type:
    """`rows` and `cols` are false along an axis that a reduction has shrunk to one cell."""

    domain: Domain
    complex: bool = False
    rows: bool = True
    cols: bool = True
    extent: Shape | None = None  # of a table that is not laid over the grid, such as a matrix of weights

    def __str__(self) -> str:
        if self.extent:
            return f"table of {self.extent[0]} by {self.extent[1]}"
        line = {(True, False): " column", (False, True): " row"}.get((self.rows, self.cols), "")
        return f"{'complex ' * self.complex}{self.domain.name.lower()}{line}"

    def shape(self, grid: Shape) -> Shape:
        if self.extent:
            return self.extent
        cols = grid[1] // 2 + 1 if self.domain is Domain.HALF else grid[1]
        return (grid[0] if self.rows else 1, cols if self.cols else 1)

    def with_complex(self, complex: bool) -> "Type":
        return Type(self.domain, complex, self.rows, self.cols)

    def reduced(self, axis: int | None) -> "Type":
        rows, cols = self.rows and axis == 1, self.cols and axis == 0
        return Type(self.domain if rows or cols else Domain.SCALAR, self.complex, rows, cols)


SCALAR = Type(Domain.SCALAR, rows=False, cols=False)
FREQUENCY = Type(Domain.FREQUENCY)
FIELD = Type(Domain.FIELD)
HALF = Type(Domain.HALF)


def table_type(extent: Shape) -> Type:
    return Type(Domain.FIELD, extent=extent)


def join(types: Iterable[Type]) -> Type:
    """The type of a cell-by-cell combination of values."""
    domains, complex, rows, cols = set(), False, False, False
    for each in types:
        domains.add(each.domain)
        complex, rows, cols = complex or each.complex, rows or each.rows, cols or each.cols
    if Domain.FIELD in domains and Domain.HALF in domains:
        raise MisuseError(
            "a half spectrum (from rfft2) cannot be mixed with a field or a full spectrum; "
            "transform both with rfft2, or go back with irfft2 first"
        )
    return Type(max(domains), complex, rows, cols)
