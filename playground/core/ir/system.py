"""A `System`: a loop as graphs. The language makes one, transforms change it, and the scheduler plans it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np

from playground.core.ir import palettes, vectors
from playground.core.ir.graph import Node, make
from playground.core.ir.inputs import Input
from playground.core.ir.ops import Op
from playground.core.ir.params import Param
from playground.core.ir.types import Dtype, Precision, Shape, table_type
from playground.core.ir.vectors import Operand, Vector

GraphRewrite = Callable[[Sequence[Node]], Sequence[Node]]


@dataclass(frozen=True)
class Field:
    """A named part of a loop's state, with one channel or several."""

    name: str
    value: Operand  # the field as the step finds it
    starts: tuple[Node, ...]  # one for each channel
    range: tuple[float, float] | None = None  # where a picture's black and white land, if not 0 and 1

    @property
    def channels(self) -> tuple[Node, ...]:
        """The `INPUT` node of each channel."""
        return vectors.channels(self.value)

    @cached_property
    def signal(self) -> Node:
        """The field as one channel, of which a spectrum can be shown."""
        return vectors.signal(self.value)

    def dtype(self, precision: Precision) -> np.dtype[Any]:
        return self.channels[0].dtype_at(precision)

    @property
    def is_colour(self) -> bool:
        return len(self.channels) == 3 and not self.value.type.complex

    def shape(self, grid: Shape) -> tuple[int, ...]:
        """The shape of its array in Python and in files, with channels last."""
        return (*grid, len(self.value)) if isinstance(self.value, Vector) else grid

    def nbytes(self, grid: Shape, precision: Precision = "float32") -> int:
        return grid[0] * grid[1] * len(self.channels) * self.dtype(precision).itemsize


class ColourKey(NamedTuple):
    """What a view's colours stand for: a quantity, and its values at the two ends of the colour map."""

    quantity: str
    low: float
    high: float
    colors: tuple[str, ...] = ()  # if the view mixes its own, as it does for a phase


@dataclass(frozen=True)
class View:
    """A picture: one channel through a colour map, or three as red, green and blue."""

    name: str
    channels: tuple[Node, ...]  # real fields, scaled so that 0..1 is what shows
    colors: str | tuple[str, ...] = "gray"  # a colour map's name, or its stops
    key: ColourKey | None = field(default=None, compare=False)

    @cached_property
    def pixels(self) -> Node:
        """The picture as RGBA8, four bytes a cell."""
        if len(self.channels) == 3:
            return make(Op.PACK_RGB, *self.channels)
        palette = Node(
            Op.PALETTE, (), table_type((1, palettes.LEVELS), Dtype.UINT32), palettes.pixels(self.colors)
        )
        return make(Op.LOOKUP, palette, *self.channels)


@dataclass(frozen=True, eq=False, kw_only=True)
class System:
    """Fields, what they start from and become, and what can be seen and measured of them.

    A transform either replaces some of these graphs, or adds a rewrite that applies to all of them. Rewrites
    are done only when a graph is asked for, and reach graphs made later too, such as the analyser's.
    """

    params: Mapping[str, Param]
    inputs: Mapping[str, Input]
    fields: Mapping[str, Field]
    updates: Mapping[Node, Node]  # the next value of each channel that the step changes
    views: Mapping[str, View]  # the first is the main one
    measures: Mapping[str, Node]  # real numbers
    rewrites: tuple[GraphRewrite, ...] = ()

    def with_rewrite(self, rewrite: GraphRewrite) -> Self:
        return replace(self, rewrites=(*self.rewrites, rewrite))

    def rewritten(self, roots: Sequence[Node]) -> tuple[Node, ...]:
        """Apply the system's rewrites to any graphs over its values."""
        for rewrite in self.rewrites:
            roots = rewrite(roots)
        return tuple(roots)

    @cached_property
    def step(self) -> dict[Node, Node]:
        """The updates, after the rewrites."""
        return dict(zip(self.updates, self.rewritten(tuple(self.updates.values())), strict=True))

    @cached_property
    def changing(self) -> list[str]:
        """The names of the fields that the step changes."""
        return [
            name for name, each in self.fields.items() if not self.updates.keys().isdisjoint(each.channels)
        ]
