"""What a checked preset holds."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

from playground.errors import InputError, suggestion
from playground.ir.graph import Node, make
from playground.ir.ops import Op
from playground.ir.types import FIELD, Shape
from playground.language import palettes
from playground.language.checker import Checker
from playground.language.source import Source

FLOAT32_MAX = 3.4028234663852886e38

# Each part of a preset numbers its random calls from a base of its own, so that editing one part
# leaves the noise of the others as it was.
STEP_STREAMS, START_STREAMS, VIEW_STREAMS = 0, 1 << 16, 2 << 16


@dataclass(frozen=True)
class Param:
    """`min`, `max` and `step` describe the slider; any finite value may be set."""

    name: str
    value: float
    min: float
    max: float
    step: float = 0
    help: str = ""
    options: tuple[str, ...] = ()  # a choice has these, and its value is an index into them

    def checked(self, given: object) -> float:
        """A number, an option's name, or either as text, as this parameter's value."""
        names = [option.casefold() for option in self.options]
        if isinstance(given, str) and given.strip().casefold() in names:
            return names.index(given.strip().casefold())
        try:
            number = float(given)  # type: ignore[arg-type]
        except (TypeError, ValueError, OverflowError):
            number = math.nan
        if self.options:
            if number in range(len(names)):
                return int(number)
            raise InputError(
                f"{self.name} must be one of {', '.join(self.options)} (or 0 to {len(names) - 1}), "
                f"not {given!r}{suggestion(str(given), self.options)}"
            )
        if not abs(number) <= FLOAT32_MAX:
            raise InputError(f"{self.name} must be a finite number, such as 0.5, not {given!r}")
        return number


@dataclass(frozen=True)
class Field:
    name: str
    node: Node  # the field as the step finds it
    start: Node
    range: tuple[float, float] | None = None  # where a picture's black and white land, if not 0 and 1


@dataclass(frozen=True)
class View:
    """A picture: one channel through a colour map, or three as red, green and blue."""

    name: str
    channels: tuple[Node, ...]  # real fields, scaled so that 0..1 is what shows
    colors: str | tuple[str, ...] = "gray"  # a colour map's name, or its stops

    @property
    def pixels(self) -> Node:
        """The picture as RGBA8, four bytes a cell."""
        if len(self.channels) == 3:
            return make(Op.PACK_RGB, *self.channels)
        return make(Op.LOOKUP, Node(Op.PALETTE, (), FIELD, palettes.pixels(self.colors)), *self.channels)


@dataclass(frozen=True, eq=False)
class Preset:
    name: str
    text: str
    title: str
    about: str
    category: str
    credit: str
    order: float  # its place in its category
    shape: Shape
    seed: int
    speed: float  # steps a second, in the window and in video
    params: Mapping[str, Param]
    fields: Mapping[str, Field]
    updates: Mapping[str, Node]  # the next value of each field that the step assigns
    temporaries: Mapping[str, Node]  # as the coming step will leave them
    views: Mapping[str, View]  # the first is the main one
    scope: Mapping[str, Node]  # what a view can name: parameters, fields and temporaries

    def expression(self, text: str, name: str = "expression") -> Node:
        """Any expression over this preset's values, as a view would read it."""
        choices = {each.name: each.options for each in self.params.values() if each.options}
        return Checker(choices, VIEW_STREAMS).expression(Source.alone(text, name), self.scope)
