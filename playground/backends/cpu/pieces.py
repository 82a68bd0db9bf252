"""Cuts the grid into pieces for the threads, and orders them. How it is cut changes no bit."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from playground import worker
from playground.core.ir.types import Shape, blocks_for

BAND_CELLS = 1 << 16  # a handful of these fit a core's cache
LEAST_CELLS = 1 << 13  # that are worth claiming
_STRIP_COLUMNS = 64
_MULTIPLE = 16  # pieces are whole cache lines, and whole vectors of transforms
_ITEM_CELLS = 1 << 12  # of a temporal block's work item: enough to outweigh the call

# Routes: the arrays that a temporal block's step reads and writes. The old fields are never written, so a
# block that fails is not taken.
OLD_TO_SPARE, SPARE_TO_NEW, NEW_TO_SPARE = range(3)

Piece = tuple[slice, slice]


class WorkItem(NamedTuple):
    piece: Piece
    route: int = 0  # only a temporal block has more than one

    def words(self) -> tuple[int, ...]:
        """The item as `phases.py` reads it: its top, rows, left, columns and route."""
        rows, cols = self.piece
        return rows.start, rows.stop - rows.start, cols.start, cols.stop - cols.start, self.route


Share = list[WorkItem]  # what one thread claims, and does in order


def _cut(length: int, parts: int) -> list[slice]:
    edges = {round(length * part / parts / _MULTIPLE) * _MULTIPLE for part in range(parts)}
    inner = {edge for edge in edges if edge <= length - _MULTIPLE}  # so that the last is no narrower
    return [slice(*pair) for pair in pairwise(sorted(inner | {0, length}))]


def row_bands(shape: Sequence[int], thinner: int = 1) -> list[slice]:
    """Cut the rows into bands that fit the cache, some for each core."""
    cells = shape[0] * shape[1]
    fitting = thinner * blocks_for(cells, BAND_CELLS)
    return _cut(shape[0], max(fitting, min(4 * worker.CORES, cells // (2 * LEAST_CELLS))))


def column_shares(shape: Sequence[int]) -> list[slice]:
    """Cut the columns into one share for each core that is worth waking."""
    parts = min(worker.CORES, max(1, shape[0] * shape[1] // BAND_CELLS))
    return _cut(shape[1], parts)


def column_strips(shape: Sequence[int]) -> list[slice]:
    """Cut the columns into strips, some for each core, that fit the cache if memory can stream them."""
    cells = shape[0] * shape[1]
    fitting = min(cells // (4 * BAND_CELLS), shape[1] // _STRIP_COLUMNS)
    return _cut(shape[1], max(1, fitting, min(2 * worker.CORES, cells // LEAST_CELLS)))


def blocks_pay(grid: Shape, members: int) -> bool:
    """Whether temporal blocks gain anything. A member that fits the cache already stays there."""
    return grid[0] * grid[1] >= (2 * BAND_CELLS if members else LEAST_CELLS)


def blocked_phases(grid: Shape, steps: int, reach: int, most_rows: int) -> list[list[Share]]:
    """Order the rows of a temporal block, so that each is still in the cache for its next step.

    A band takes all its steps by itself, and each falls short of the one before at both ends. Then the seams
    between the bands catch up. No cell is worked out twice, so the bits are those of single steps.
    `steps` is even. A step reads `reach` rows up and down, and an item takes at most `most_rows`.
    """
    rows, cols = grid
    stride = min(most_rows, blocks_for(_ITEM_CELLS, cols))

    def items(step: int, top: int, bottom: int) -> Share:
        route = OLD_TO_SPARE if step == 0 else SPARE_TO_NEW if step % 2 else NEW_TO_SPARE
        return [
            WorkItem((slice(row, min(row + stride, bottom)), slice(0, cols)), route)
            for row in range(top, bottom, stride)
        ]

    def band(top: int, bottom: int) -> Share:
        """A band's work: a front goes down it, and each step trails the one before by the reach."""
        return [
            item
            for front in range(top, bottom, stride)
            for step, lag in enumerate(lags)
            for item in items(step, max(front - lag, top + lag), min(front + stride, bottom) - lag)
        ]

    def seam(row: int) -> Share:
        above = row or rows  # the first lies across the grid's edge
        return [
            item
            for step, lag in enumerate(lags)
            for item in (*items(step, above - lag, above), *items(step, row, row + lag))
        ]

    lags, seam_rows = [step * reach for step in range(steps)], 2 * steps * reach
    if rows < seam_rows:
        return [[[item for step in range(steps) for item in items(step, 0, rows)]]]
    count = max(1, min(2 * worker.CORES, rows // max(1, seam_rows), rows * cols // LEAST_CELLS))
    edges = [rows * index // count for index in range(count + 1)]
    bands = [band(top, bottom) for top, bottom in pairwise(edges) if top < bottom]
    return [bands, [seam(row) for row in edges[:-1]]] if reach else [bands]
