"""What a checked preset holds."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from playground.core.ir import builders
from playground.core.ir.graph import Node, leaves, make
from playground.core.ir.ops import Op
from playground.core.ir.types import Domain, Dtype, Shape, table_type
from playground.core.language import bindings, palettes, vectors
from playground.core.language.checker import Checker
from playground.core.language.inputs import Input
from playground.core.language.legends import Legend
from playground.core.language.params import Param
from playground.core.language.source import Source
from playground.core.language.vectors import Operand, Vector
from playground.errors import InputError, UnknownNameError, warn_once

# Each part of a preset numbers its random calls from a base of its own, so that editing one part
# leaves the noise of the others as it was.
STEP_STREAMS, START_STREAMS, VIEW_STREAMS, INPUT_STREAMS = 0, 1 << 16, 2 << 16, 3 << 16


@dataclass(frozen=True)
class Field:
    name: str
    value: Operand  # the field as the step finds it
    starts: tuple[Node, ...]  # one for each channel
    range: tuple[float, float] | None = None  # where a picture's black and white land, if not 0 and 1

    @property
    def channels(self) -> tuple[Node, ...]:
        """The stored arrays that it is."""
        return vectors.channels(self.value)

    @cached_property
    def signal(self) -> Node:
        """Itself, or the brightness of its channels: what has one spectrum."""
        return vectors.signal(self.value)

    @property
    def dtype(self) -> np.dtype[Any]:
        return self.channels[0].dtype

    @property
    def is_colour(self) -> bool:
        return len(self.channels) == 3 and not self.value.type.complex

    def shape(self, grid: Shape) -> tuple[int, ...]:
        """In Python and in files."""
        return (*grid, len(self.value)) if isinstance(self.value, Vector) else grid

    def nbytes(self, grid: Shape) -> int:
        return grid[0] * grid[1] * len(self.channels) * self.dtype.itemsize


@dataclass(frozen=True)
class View:
    """A picture: one channel through a colour map, or three as red, green and blue."""

    name: str
    channels: tuple[Node, ...]  # real fields, scaled so that 0..1 is what shows
    colors: str | tuple[str, ...] = "gray"  # a colour map's name, or its stops

    @cached_property
    def pixels(self) -> Node:
        """The picture as RGBA8, four bytes a cell."""
        if len(self.channels) == 3:
            return make(Op.PACK_RGB, *self.channels)
        palette = Node(
            Op.PALETTE, (), table_type((1, palettes.LEVELS), Dtype.UINT32), palettes.pixels(self.colors)
        )
        return make(Op.LOOKUP, palette, *self.channels)


@dataclass(frozen=True, eq=False)
class Preset:
    name: str
    text: str
    title: str
    about: str
    formula: str  # in lines of plain text
    experiment: str  # one thing to try
    category: str
    credit: str
    order: float  # its place in its category
    shape: Shape
    seed: int
    speed: float  # steps a second, in the window and in video
    params: Mapping[str, Param]
    finish: Mapping[str, Param]  # every control of the finish, with this preset's values
    bindings: Mapping[str, str]  # by the names in `sliders`
    inputs: Mapping[str, Input]
    given: frozenset[str]  # the inputs that have values
    fields: Mapping[str, Field]
    updates: Mapping[Node, Node]  # the next value of each channel that the step changes
    temporaries: Mapping[str, Operand]
    views: Mapping[str, View]  # the first is the main one
    measures: Mapping[str, Node]  # real numbers
    legends: Mapping[str, Legend]  # of the views that have one
    scope: Mapping[str, Any]  # what a view can name: parameters, inputs, fields, temporaries and functions
    warnings: tuple[str, ...]

    @cached_property
    def changing(self) -> list[str]:
        """The fields that the step changes."""
        return [
            name for name, each in self.fields.items() if not self.updates.keys().isdisjoint(each.channels)
        ]

    @cached_property
    def sliders(self) -> Mapping[str, Param]:
        """The parameters, and the finish's controls under names such as "finish.bloom"."""
        finish = (replace(each, name=f"finish.{name}") for name, each in self.finish.items())
        return {**self.params, **{each.name: each for each in finish}}

    @property
    def picture_input(self) -> str | None:
        """The input that a photo goes to."""
        return next((name for name, each in self.inputs.items() if each.kind == "picture"), None)

    @cached_property
    def leaves(self) -> frozenset[Node]:
        """The parameters and arrays that anything in it is made from."""
        groups = [
            *(each.starts for each in self.fields.values()),
            *(each.channels for each in self.views.values()),
        ]
        groups += (each.nodes for each in self.legends.values())
        groups += map(vectors.channels, [*self.temporaries.values(), *self.measures.values()])
        return frozenset(leaves([*self.updates.values(), *(node for group in groups for node in group)]))

    def expression(self, text: str, name: str = "expression") -> Operand:
        """Any expression over this preset's values, as a view would read it."""
        return self._read(Source.alone(text, name), self.scope)

    def measure(self, name: str, text: str) -> Node:
        return as_measure(name, self.expression(text, f"measure {name}"))

    def binding(self, name: str, text: str | Source) -> dict[Node, Node]:
        """Each `PARAM` node of a slider, and what this expression makes it."""
        if name not in self.sliders:
            raise UnknownNameError("parameter", name, self.sliders)
        slider = self.sliders[name]
        source = Source.alone(text, f"binding of {name}") if isinstance(text, str) else text
        own = {name.removeprefix("finish."): slider.operand}
        return bindings.followed(slider, self._read(source, {**self.scope, **own}))

    def _read(self, source: Source, scope: Mapping[str, Any]) -> Operand:
        checker = make_checker(self.params, {each: each in self.given for each in self.inputs})
        checker.stream = VIEW_STREAMS
        value = checker.expression(source, scope)
        for warning in checker.warnings:
            warn_once(warning)
        return value


def as_measure(name: str, value: Operand) -> Node:
    if name == "step":
        raise InputError("a measure cannot be called 'step', which is the column of the steps")
    value = vectors.each(builders.as_scalar, value)
    if value.type.domain is not Domain.SCALAR:
        raise InputError(
            f"measure {name!r} is not a scalar: it differs from cell to cell; take its mean(...)"
        )
    if isinstance(value, Vector):
        raise InputError(
            f"measure {name!r} is not a scalar: it has {len(value)} channels; pick one, as in c[0]"
        )
    if value.type.complex:
        raise InputError(f"measure {name!r} is not a real scalar; take its abs(...) or real(...)")
    return value


def make_checker(params: Mapping[str, Param], inputs: Mapping[str, bool]) -> Checker:
    return Checker({each.name: each.options for each in params.values() if each.options}, inputs)
