"""Columns of numbers and names, as a CSV that a spreadsheet can open safely."""

import csv
import io
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import BinaryIO

import numpy as np

SUFFIX = ".csv"
_FORMULA_STARTS = ("=", "+", "-", "@")
_BLOCK_ROWS = 4096


def write_header(file: BinaryIO, names: Iterable[str]) -> None:
    _write(file, [list(map(as_text, names))])


def write_rows(file: BinaryIO, table: Mapping[str, np.ndarray]) -> None:
    """Write a table's rows. A number gets the fewest digits that read back as itself, in its precision."""
    for first in range(0, len(next(iter(table.values()))), _BLOCK_ROWS):
        block = [_cells(column[first : first + _BLOCK_ROWS]) for column in table.values()]
        _write(file, zip(*block, strict=True))


def as_text(name: str) -> str:
    """Put an apostrophe before what a spreadsheet would take for a formula, in full-width signs too."""
    is_formula = unicodedata.normalize("NFKC", name).lstrip().startswith(_FORMULA_STARTS)
    return f"'{name}" if is_formula or name.startswith(("\t", "\r", "\n")) else name


def _cells(column: np.ndarray) -> Iterator[str]:
    cells = map(str, column)
    return cells if column.dtype.kind in "iuf" else map(as_text, cells)


def _write(file: BinaryIO, rows: Iterable[Sequence[str]]) -> None:
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    file.write(text.getvalue().encode(errors="replace"))
