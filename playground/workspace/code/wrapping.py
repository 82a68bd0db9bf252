"""Lays a text out in rows of equal cells, and breaks the lines that are too long for one."""

from bisect import bisect_right
from functools import lru_cache
from typing import NamedTuple

_HANG = 4  # cells by which the rest of a long line is indented


class Row(NamedTuple):
    start: int
    end: int
    indent: int  # empty cells before it
    line: int  # its line's number in the file, or 0 if it carries the row above on


class Rows:
    """The rows of the text from `start` to `end`. Every letter takes one cell."""

    def __init__(self, text: str, start: int, end: int, columns: int) -> None:
        self.rows: list[Row] = []
        for number, line in enumerate(text[start:end].split("\n"), text.count("\n", 0, start) + 1):
            for first, last, indent in _broken(line, columns):
                self.rows.append(Row(start + first, start + last, indent, 0 if first else number))
            start += len(line) + 1

    def cell(self, offset: int) -> tuple[int, int]:
        """The row and the column of a letter, or of the caret before it."""
        index = max(0, bisect_right(self.rows, offset, key=lambda row: row.start) - 1)
        return index, self.rows[index].indent + offset - self.rows[index].start

    def offset(self, index: int, column: int) -> int:
        """The place for a caret that is nearest to a cell."""
        if not 0 <= index < len(self.rows):
            return self.rows[0].start if index < 0 else self.rows[-1].end
        row = self.rows[index]
        carries_on = index + 1 < len(self.rows) and not self.rows[index + 1].line
        return min(row.start + max(0, column - row.indent), row.end - carries_on)


@lru_cache(maxsize=4096)
def _broken(line: str, columns: int) -> list[tuple[int, int, int]]:
    """The start, end and indent of each row of a line. It breaks after a comma or a space if it can."""
    hang = min(len(line) - len(line.lstrip()) + _HANG, columns // 2)
    rows, start, indent = [], 0, 0
    while len(line) - start > (room := columns - indent):
        comma = line.rfind(", ", start + 3 * room // 4, start + room) + 1
        end = (comma or line.rfind(" ", start + room // 2, start + room)) + 1 or start + room
        rows.append((start, end, indent))
        start, indent = end, hang
    return [*rows, (start, len(line), indent)]
