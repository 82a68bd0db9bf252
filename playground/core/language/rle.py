"""Run-length patterns, as Life and Lenia write them."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import NamedTuple

import numpy as np

from playground.errors import InputError

MAX_SIDE = 16_384
MAX_CELLS = 1 << 24
_RUN = re.compile(r"([0-9]{0,9})([p-y][A-X]|[A-Xbo.$])")
_decoded: ContextVar[list[int]] = ContextVar("decoded")  # the sizes of the patterns that share the limit


class Run(NamedTuple):
    """Neighbouring cells of one row that have the same level."""

    row: int
    first: int
    end: int
    level: int  # from 0 to 255


@contextmanager
def shared_cell_limit() -> Iterator[None]:
    """Apply `MAX_CELLS` to all the patterns decoded inside this: a few letters can mean millions."""
    token = _decoded.set([])
    try:
        yield
    finally:
        _decoded.reset(token)


def decode(text: str) -> np.ndarray:
    """The cells, in 0..1, of a pattern such as `bo$2bo$3o!`."""
    runs = read_runs(text)
    rows, cols = extent(runs)
    sizes = _decoded.get([])
    sizes.append(rows * cols)
    if sum(sizes) > MAX_CELLS:
        raise InputError(f"a preset's patterns may have at most {MAX_CELLS:,} cells between them")
    cells = np.zeros((rows, cols))
    for row, first, end, level in runs:
        cells[row, first:end] = level / 255
    return cells


def read_runs(text: str) -> list[Run]:
    body = "".join(text.partition("!")[0].split())
    runs: list[Run] = []
    position = row = col = 0
    while position < len(body):
        match = _RUN.match(body, position)
        if not match or (match[2] != "$" and _level(match[2]) > 255):
            raise InputError(f"the pattern cannot be read at {body[position : position + 12]!r}")
        position, count = match.end(), int(match[1] or 1)
        if match[2] == "$":
            row, col = row + count, 0
        else:
            runs.append(Run(row, col, col + count, _level(match[2])))
            col += count
    return runs


def extent(runs: list[Run]) -> tuple[int, int]:
    """The rows and columns that the runs cover. Raises `InputError` beyond the limits."""
    if not runs:
        raise InputError("the pattern has no cells")
    rows, cols = runs[-1].row + 1, max(run.end for run in runs)
    if max(rows, cols) > MAX_SIDE or rows * cols > MAX_CELLS:
        raise InputError(
            f"the pattern is {cols}x{rows} cells; the limits are {MAX_SIDE:,} a side and {MAX_CELLS:,} in all"
        )
    return rows, cols


def _level(token: str) -> int:
    if token in ("b", ".", "o"):
        return 255 if token == "o" else 0
    prefix = 24 * (ord(token[0]) - ord("p") + 1) if len(token) == 2 else 0
    return prefix + ord(token[-1]) - ord("A") + 1
