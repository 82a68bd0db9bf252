"""Composes layers into one system. Each keeps its names, pace and seed, and is blended over those below."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property

from playground.core.ir import vectors
from playground.core.ir.graph import Node, apply, as_field, as_node, param, stored, substitute, walk
from playground.core.ir.ops import Op, Pace
from playground.core.ir.params import Param
from playground.core.ir.system import Field, System, View
from playground.core.ir.vectors import Operand, Vector
from playground.core.language.library import colour, maths, values
from playground.errors import InputError

FRAME_RATE = 60  # a stack takes at least so many steps a second, unless all of its layers are slower
MOST_SUBSTEPS = 32  # of a layer, in one step of its stack
MOST_NODES = 200_000  # of one layer, in a stack's step
_LARGEST_NUMERATOR = 256  # of a pace: with more, float32 could miscount a layer's steps
_SLOWEST_PACE = Fraction(1, 1 << 16)


@dataclass(frozen=True)
class Layer:
    """A system in a stack. Its main view has three channels, in 0..1."""

    name: str
    system: System
    speed: float | None  # its steps a second; a picture or text has none
    seed: int
    fed_input: str | None  # the picture input that takes all that lies below
    blend: Param  # a choice among `colour.BLEND_MODES`
    opacity: Param
    alpha: Node | None = None  # of its picture, if that is not opaque


def stack_speed(layers: Sequence[Layer]) -> float:
    """The steps a second of a stack: as few as still show each of its layers smoothly."""
    speeds = [each.speed for each in layers if each.speed] or [FRAME_RATE]
    return max(min(speeds), min(FRAME_RATE, max(speeds)), max(speeds) / MOST_SUBSTEPS)


class PlacedLayer:
    """A layer in its place, over the picture `below`. It turns the layer's graphs into the stack's."""

    def __init__(self, layer: Layer, below: Vector, speed: float) -> None:
        self.layer, self.name, system = layer, layer.name, layer.system
        ratio = (layer.speed or speed) / speed
        self._pace = max(_SLOWEST_PACE, Fraction(ratio).limit_denominator(_most_steps_to_a_cycle(ratio)))
        self._params = {name for each in system.params.values() for name in each.numbers(each.value)}
        fed = system.inputs[layer.fed_input].colours if layer.fed_input else []
        self._fed = dict(zip(fed, below.channels, strict=False))
        self._channels = {channel for field in system.fields.values() for channel in field.channels}
        colours = self.adopted(next(iter(system.views.values())).channels)
        (alpha,) = self.adopted([layer.alpha or as_node(1)])
        blend, opacity = (param(self.named(each.name)) for each in (layer.blend, layer.opacity))
        amount = maths.clip(opacity, 0, 1) * alpha
        self.picture = Vector([each * alpha for each in colours])  # alone, over black
        pairs = zip(below.channels, colours, strict=True)
        self.blended = Vector([_blended(base, top, blend, amount) for base, top in pairs])

    def named(self, name: str) -> str:
        return f"{self.name}.{name}"

    def param(self, own: Param) -> Param:
        return replace(own, name=self.named(own.name))

    def adopted(
        self, roots: Sequence[Node], substep: int = 0, fields: Mapping[Node, Node] | None = None
    ) -> list[Node]:
        """The layer's graphs as the stack has them. `fields` stand for its channels, after some substeps."""
        pace = Pace(self._pace.numerator, self._pace.denominator, substep)

        def rule(node: Node) -> Node | None:
            if node.op is Op.STEP:
                return _count(pace)
            if node.op is Op.RANDOM:
                paces = (pace,) * (node.attr.moving and self._pace != 1) + node.attr.paces
                attr = node.attr._replace(seed=node.attr.seed ^ self.layer.seed, paces=paces)
                return Node(node.op, node.args, node.type, attr)
            if node.op is Op.PARAM:
                return param(self.named(node.attr)) if node.attr in self._params else None
            return (fields or {}).get(node) or self._array(node) if node.op is Op.INPUT else None

        return substitute(roots, rule)

    def _array(self, node: Node) -> Node | None:
        if node in self._fed:
            return self._fed[node]
        if node in self._channels:
            return stored(self.named(node.attr), node.type)
        if any(each.is_among([node]) for each in self.layer.system.inputs.values()):
            return stored(f"input {self.named(node.attr.removeprefix('input '))}", node.type)
        return None

    def operands(self, named: Mapping[str, Operand]) -> dict[str, Operand]:
        """Some of the layer's values, by their names in the stack."""
        nodes = [node for value in named.values() for node in vectors.channels(value)]
        adopted = dict(zip(nodes, self.adopted(nodes), strict=True))
        return {self.named(name): vectors.each(adopted.__getitem__, value) for name, value in named.items()}

    @cached_property
    def fields(self) -> dict[str, Field]:
        own = self.layer.system.fields.values()
        placed = self.operands({each.name: each.value for each in own})
        return {
            name: Field(name, placed[name], tuple(self.adopted(each.starts)), each.range)
            for name, each in zip(placed, own, strict=True)
        }

    def updates(self) -> dict[Node, Node]:
        """One step of the stack. A quick layer takes several, the last of them only when it is due."""
        own, (steps, cycle) = self.layer.system.updates, self._pace.as_integer_ratio()
        if len(walk(own.values())) * math.ceil(self._pace) > MOST_NODES:
            raise InputError(
                f"layer {self.name!r} has too long a step for its speed; give it a lower `speed`"
            )
        state = dict(zip(own, self.adopted(list(own)), strict=True))
        for substep in range(math.ceil(self._pace)):
            after = dict(zip(own, self.adopted(list(own.values()), substep, state), strict=True))
            if substep + 1 > self._pace:
                is_due = apply(Op.REMAINDER, values.n * steps, cycle) + steps >= (substep + 1) * cycle
                after = {channel: maths.where(is_due, after[channel], state[channel]) for channel in own}
            state = after
        return dict(zip(self.adopted(list(own)), state.values(), strict=True))


def place(layers: Sequence[Layer]) -> list[PlacedLayer]:
    """Put layers over one another, from the bottom up. Below the first lies black."""
    below, speed = Vector([as_field(as_node(0))] * 3), stack_speed(layers)
    placed = []
    for layer in layers:
        placed.append(PlacedLayer(layer, below, speed))
        below = placed[-1].blended
    return placed


def compose(layers: Sequence[PlacedLayer], main: str) -> System:
    """One system of all the layers. Its views are the whole picture, named `main`, and then each layer's."""

    def of_all(part: Callable[[PlacedLayer], Iterable[tuple]]) -> dict:
        return {key: value for layer in layers for key, value in part(layer)}

    def params(placed: PlacedLayer) -> Iterable[tuple[str, Param]]:
        own = *placed.layer.system.params.values(), placed.layer.blend, placed.layer.opacity
        return ((each.name, each) for each in map(placed.param, own))

    def inputs(placed: PlacedLayer) -> Iterable[tuple]:
        own = (each for each in placed.layer.system.inputs.values() if each.name != placed.layer.fed_input)
        return ((placed.named(each.name), replace(each, name=placed.named(each.name))) for each in own)

    pictures = {main: layers[-1].blended} | {each.name: each.picture for each in layers}
    return System(
        params=of_all(params),
        inputs=of_all(inputs),
        fields=of_all(lambda placed: placed.fields.items()),
        updates=of_all(lambda placed: placed.updates().items()),
        views={name: View(name, picture.channels) for name, picture in pictures.items()},
        measures=of_all(lambda placed: placed.operands(placed.layer.system.measures).items()),
    )


def _most_steps_to_a_cycle(ratio: float) -> int:
    """The largest denominator that a pace near this ratio may have."""
    return max(1, int(min(_LARGEST_NUMERATOR / ratio, _SLOWEST_PACE.denominator)))


def _count(pace: Pace) -> Node:
    """`Pace.count` of the stack's step, as a graph."""
    if pace.cycle == 1:
        return values.n * pace.steps + pace.substep
    return apply(Op.FLOOR, (values.n * pace.steps + 0.5) / pace.cycle) + pace.substep


def _blended(base: Node, top: Node, blend: Node, amount: Node) -> Node:
    modes = (mode(base, top) for mode in colour.BLEND_MODES.values())
    return as_field(maths.mix(base, maths.choose(blend, *modes), amount))
