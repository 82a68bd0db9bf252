"""One pattern of another tool's, and the parts of a preset that every importer writes."""

import textwrap
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from playground.core.ir.params import MAX_SIDE, checked_shape
from playground.core.ir.types import Shape
from playground.core.language import rle
from playground.core.language.outline import MAX_BYTES
from playground.errors import InputError
from playground.files import safe_stem
from playground.formats.state import State

_MAX_CELL_TEXT = MAX_BYTES - 8 * 1024  # leaves room for the rule, and for line breaks
_MAX_SQUARED = 1024


@dataclass(frozen=True)
class Pattern:
    path: Path
    index: int  # its place in the file's list, from 0, headings included
    name: str
    code: str
    preset_text: Callable[[], str]

    def state(self) -> State:
        try:
            return State(self.preset_text(), f"{safe_stem(self.name)}.toml")
        except InputError as error:
            raise InputError(f"{self.path}: {self.name}: {error}") from None

    def __str__(self) -> str:
        return f"#{self.index}  {self.name}" + (f" ({self.code})" if self.code else "")


def quoted(text: str) -> str:
    """Quote any text as a one-line TOML string."""
    import tomlkit  # slow to load, and most runs import nothing

    return tomlkit.string(" ".join(text.encode(errors="replace").decode().split())[:300]).as_string()


def roomy_shape(extent: Shape, smallest: int) -> Shape:
    """A grid with room around a pattern. It is square, unless that would be large and mostly empty."""
    rows, cols = (
        min(MAX_SIDE, 1 << (max(smallest, side + min(2 * side, 256)) - 1).bit_length()) for side in extent
    )
    longer = max(rows, cols)
    return (longer, longer) if longer <= _MAX_SQUARED else (rows, cols)


def size_text(shape: Shape) -> str:
    return "{1}x{0}".format(*checked_shape(shape))


def compact(cells: str) -> str:
    """Strip run-length text of its spaces and ending. Text that no preset could hold is refused."""
    body = "".join(cells.partition("!")[0].split())
    if len(body) >= _MAX_CELL_TEXT:
        raise InputError(
            f"the pattern is too large for a preset: its cells may take {_MAX_CELL_TEXT >> 10} KB"
        )
    return body


def pattern_call(cells: str) -> str:
    """The expression that centres a pattern in the field."""
    rle.extent(rle.read_runs(cells))  # which proves that the text is only cells
    lines = "\n".join(textwrap.wrap(compact(cells) + "!", 100))
    return f'pattern("""\n{lines}\n""")'


def fields_table(start: str) -> str:
    return f"[fields.a]\nrange = [0, 1]\nstart = '''{start}'''"
