"""What is written on a view's picture: its axes, its colour bar and its notes."""

import math
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from playground.core.ir import builders, vectors
from playground.core.ir.graph import Node
from playground.core.ir.params import FLOAT32_MAX, Param
from playground.core.ir.types import Domain
from playground.core.ir.vectors import Operand
from playground.core.language.outline import is_number, is_range
from playground.errors import InputError

MAX_NOTES, MAX_LETTERS = 4, 200
FREQUENCY_UNIT = "cycles a cell"
_NYQUIST = 0.5


class Scale(NamedTuple):
    """The values at the two ends of an axis or a colour bar."""

    start: float
    end: float
    log: bool = False

    def share(self, value: float) -> float:
        """How far along the scale a value lies, from 0 to 1."""
        if self.log:
            return math.log(value / self.start) / math.log(self.end / self.start)
        return (value - self.start) / (self.end - self.start)

    def value(self, share: float) -> float:
        """The value that lies this far along the scale."""
        if self.log:
            return float(self.start * (self.end / self.start) ** share)
        return self.start + share * (self.end - self.start)


class Axes(NamedTuple):
    """A view's two scales. The middle of each lies on the centre cell, and `y` starts at the top."""

    x: Scale | None
    y: Scale | None
    unit: str
    y_unit: str | None = None  # if it is another

    @property
    def y_name(self) -> str:
        """What is written along the `y` axis of a figure."""
        return self.unit if self.y_unit is None else self.y_unit

    @classmethod
    def of_spectrum(cls, zoom: float = 1) -> "Axes":
        scale = Scale(-_NYQUIST / zoom, _NYQUIST / zoom)
        return cls(scale, scale, FREQUENCY_UNIT)


class AxisNames(NamedTuple):
    """What a view calls the grid's own axes and the time. An empty name stands for the usual one."""

    x: str = ""
    y: str = ""
    t: str = ""


class ColourBar(NamedTuple):
    marks: tuple[tuple[float, float], ...]  # each a share of the colour map, and the value there
    unit: str

    @classmethod
    def even(cls, low: float, high: float, unit: str) -> "ColourBar":
        return cls(((0, low), (0.5, (low + high) / 2), (1, high)), unit)

    @property
    def scale(self) -> Scale | None:
        """The bar's scale, if its values are evenly spaced."""
        low, high = self.marks[0][1], self.marks[-1][1]
        return Scale(low, high) if self == self.even(low, high, self.unit) else None


class NoteValue(NamedTuple):
    """A number in a note, which is read from the running loop. A choice is shown by its option's name."""

    node: Node
    options: tuple[str, ...] = ()

    def words(self, value: float) -> str:
        if self.options:
            return self.options[int(value)]
        return f"{value:,.0f}" if abs(value) >= 100 else f"{value + 0:.3g}"


@dataclass(frozen=True)
class Note:
    """A line of text with live numbers in it. If it has a `when`, it shows only while that is not zero."""

    parts: tuple[str | NoteValue, ...]
    when: Node | None = None

    @property
    def nodes(self) -> tuple[Node, ...]:
        numbers = tuple(part.node for part in self.parts if isinstance(part, NoteValue))
        return numbers if self.when is None else (*numbers, self.when)

    @property
    def longest_words(self) -> str:
        return "".join(
            part if isinstance(part, str) else max(part.options or ("0.00000",), key=len)
            for part in self.parts
        )

    def words(self, values: Mapping[Node, float]) -> str:
        """The note's text. It is empty while the note does not apply, or a value is still to come."""
        known = all(node in values for node in self.nodes)
        if not known or (self.when is not None and not values[self.when]):
            return ""
        return "".join(
            part if isinstance(part, str) else part.words(values[part.node]) for part in self.parts
        )


@dataclass(frozen=True)
class Legend:
    axes: Axes | None = None
    bar: ColourBar | None = None
    notes: tuple[Note, ...] = ()
    zoom: float | None = None  # of a spectrum that its view has enlarged
    names: AxisNames = AxisNames()  # noqa: RUF009

    @property
    def nodes(self) -> tuple[Node, ...]:
        return tuple(node for note in self.notes for node in note.nodes)

    def lines(self, values: Mapping[Node, float]) -> tuple[str, ...]:
        """The notes that apply, with the zoom at the head of the first."""
        return self._with_zoom([words for note in self.notes if (words := note.words(values))])

    @property
    def longest_lines(self) -> tuple[str, ...]:
        """The `lines` if every note applied and had long numbers, for keeping room for them."""
        return self._with_zoom([words for note in self.notes if (words := note.longest_words)])

    def _with_zoom(self, lines: list[str]) -> tuple[str, ...]:
        if self.zoom:
            lines[:1] = [" · ".join([f"zoom {self.zoom:g}×", *lines[:1]])]
        return tuple(lines)


def read_legend(
    table: Mapping[str, Any],
    limits: tuple[float, float] | None,
    params: Mapping[str, Param],
    read: Callable[[str], Operand],
) -> Legend:
    """Read a view's legend. `limits` are its colour map's, if it has one, and `read` checks an expression."""
    if "unit" in table and limits is None:
        raise InputError("unit names a colour bar, and this view has no colour map")
    bar = ColourBar.even(*limits, _checked_text(table["unit"])) if limits and "unit" in table else None
    given = table.get("note", [])
    entries = [given] if isinstance(given, str) else given
    if len(entries) > MAX_NOTES:
        raise InputError(f"a view may have at most {MAX_NOTES} notes")
    notes = tuple(_note(entry, params, read) for entry in entries)
    if "axes" not in table:
        return Legend(None, bar, notes)
    axes = table["axes"]
    if axes and all(key in AxisNames._fields and isinstance(name, str) for key, name in axes.items()):
        return Legend(None, bar, notes, names=AxisNames(**{key: _checked_text(axes[key]) for key in axes}))
    return Legend(_axes(axes), bar, notes, axes.get("zoom"))


def _axes(table: Mapping[str, Any]) -> Axes:
    if table.keys() == {"zoom"} and is_number(table["zoom"]) and table["zoom"] >= 1 / FLOAT32_MAX:
        return Axes.of_spectrum(table["zoom"])
    log = table.get("log", False)
    unknown = table.keys() - {"x", "y", "unit", "y_unit", "log"}
    if not table.keys() & {"x", "y"} or unknown or type(log) is not bool:
        raise InputError(
            "axes is { zoom = 2 } for a centred spectrum, with a zoom above 0, "
            'or only names, such as { x = "x (m)", y = "y (m)", t = "t (s)" }, '
            'or else such as { x = [0, 1], y = [0, 1], unit = "metres", log = false }'
        )
    x = _scale(table["x"], log=log) if "x" in table else None
    y = _scale(table["y"], log=False) if "y" in table else None
    y_unit = _checked_text(table["y_unit"]) if "y_unit" in table else None
    return Axes(x, y, _checked_text(table.get("unit", "")), y_unit)


def _scale(ends: object, *, log: bool) -> Scale:
    if not is_range(ends):
        raise InputError("an axis is two different numbers, such as [0, 1], unless all of axes is names")
    if log and min(ends) < 1 / FLOAT32_MAX:
        raise InputError("a log axis needs numbers above 0")
    return Scale(float(ends[0]), float(ends[1]), log)


def _note(entry: object, params: Mapping[str, Param], read: Callable[[str], Operand]) -> Note:
    table = entry if isinstance(entry, dict) else {"text": entry}
    if "text" not in table or table.keys() - {"text", "when"}:
        raise InputError('a note is text, or such as { text = "too hot", when = "max(a) > 1" }')

    def number(text: str) -> Node:
        value = vectors.each(builders.as_scalar, read(text.strip()))
        if not isinstance(value, Node) or value.type.domain is not Domain.SCALAR or value.type.complex:
            raise InputError(f"a note needs one real number, as mean(a) is, and {text!r} is not")
        return value

    def note_value(text: str) -> NoteValue:
        node = number(text)
        return NoteValue(node, next((each.options for each in params.values() if each.operand is node), ()))

    pieces = re.split(r"\{([^{}]*)\}", _checked_text(table["text"]))
    parts = tuple(note_value(piece) if index % 2 else piece for index, piece in enumerate(pieces))
    return Note(parts, number(_checked_text(table["when"])) if "when" in table else None)


def _checked_text(text: object) -> str:
    if not isinstance(text, str) or len(text) > MAX_LETTERS:
        raise InputError(f"a note or a unit is text in quotes, of at most {MAX_LETTERS} characters")
    return " ".join(text.split())
