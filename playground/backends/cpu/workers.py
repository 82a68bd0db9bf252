"""Cuts work into pieces, which changes no bit, and runs Python tasks on every core."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from playground.worker import CORES

BAND_CELLS = 1 << 16  # a handful of these fit a core's cache, and each outlasts a call into NumPy
LEAST_CELLS = 1 << 13  # that are worth claiming, for machine code
_STRIP_COLUMNS = 64

Piece = tuple[slice, slice]


class Move(NamedTuple):
    piece: Piece
    turn: int = 0  # which arrays it works on, where a temporal block has several sets


Share = list[Move]  # what one thread claims, and does in order


def _cut(length: int, parts: int, multiple: int) -> list[slice]:
    edges = {round(length * part / parts / multiple) * multiple for part in range(parts)}
    inner = {edge for edge in edges if edge <= length - multiple}  # no piece is narrower than the multiple
    return [slice(*pair) for pair in pairwise(sorted(inner | {0, length}))]


def row_bands(shape: Sequence[int], thinner: int = 1) -> list[slice]:
    """Of whole vectors of transforms, and some for each core."""
    cells = shape[0] * shape[1]
    return _cut(
        shape[0], max(thinner * -(-cells // BAND_CELLS), min(4 * CORES, cells // (2 * LEAST_CELLS))), 16
    )


def column_shares(shape: Sequence[int], each: int = 1) -> list[slice]:
    """For every core that is worth waking, this many."""
    parts = min(CORES, max(1, shape[0] * shape[1] // BAND_CELLS))
    return _cut(shape[1], parts * each, 16)  # whole cache lines, and whole vectors of transforms


def column_strips(shape: Sequence[int]) -> list[slice]:
    """Some for each core, and narrow enough to fit the cache, as far as memory can still stream them."""
    cells = shape[0] * shape[1]
    fitting = min(cells // (4 * BAND_CELLS), shape[1] // _STRIP_COLUMNS)
    return _cut(shape[1], max(1, fitting, min(2 * CORES, cells // LEAST_CELLS)), 16)
