"""`Preset`, the result of reading a preset file, and the checks of its measures and bindings."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from graphlib import CycleError, TopologicalSorter
from typing import Any

from playground.core.ir import builders, vectors
from playground.core.ir.graph import Node, as_field, leaves, substitute
from playground.core.ir.params import Param
from playground.core.ir.system import System, View
from playground.core.ir.types import SCALAR, Domain, Precision, Shape
from playground.core.ir.vectors import Operand, Vector
from playground.core.language.checker import Checker
from playground.core.language.legends import Legend
from playground.core.language.source import Snippet
from playground.core.language.units import VALUE_HELP, Units
from playground.errors import InputError, UnknownNameError, warn_once

# Each part of a preset numbers its random calls from a base of its own, so that editing one part
# leaves the noise of the others as it was.
STEP_STREAMS, START_STREAMS, VIEW_STREAMS, INPUT_STREAMS = 0, 1 << 16, 2 << 16, 3 << 16
MAX_FIT_STEPS, MAX_FIT_BATCH, MAX_FIT_POOL = 10_000_000, 1024, 65_536
_WITHOUT_GRADIENT = {"choice": "choice", "switch": "switch", "font": "font", "sprite": "layer's picture"}


@dataclass(frozen=True)
class Fit:
    """What to learn: the values that make a loss small after so many steps."""

    loss: str = ""
    learn: tuple[str, ...] = ()  # parameters, fields and inputs
    steps: int = 1
    rate: float = 0.02  # the most that a value moves in one iteration, as a share of its scale
    iterations: int = 200
    batch: int = 1  # attempts in an iteration
    pool: int = 0  # ends of attempts that are kept, for later ones to go on from
    damage: int = 0  # attempts of a batch that begin with a hole
    restart: bool = False  # whether attempts begin at step 0, and not at the present step
    target: str = ""  # the picture that the window shows beside the attempts
    layer: str = ""  # of a stack: the one whose names the loss and the target have

    def __post_init__(self) -> None:
        if type(self.steps) is not int or not 0 <= self.steps <= MAX_FIT_STEPS:
            raise InputError(f"steps is a whole number from 0 to {MAX_FIT_STEPS:,}")
        if type(self.iterations) is not int or self.iterations < 1:
            raise InputError("iterations is a whole number, and 1 or more")
        if not 0 < self.rate <= 10:
            raise InputError("rate is above 0 and at most 10: it is a share of each learnt value's scale")
        if type(self.batch) is not int or not 1 <= self.batch <= MAX_FIT_BATCH:
            raise InputError(f"batch is a whole number from 1 to {MAX_FIT_BATCH:,}")
        if type(self.pool) is not int or not (self.pool == 0 or self.batch <= self.pool <= MAX_FIT_POOL):
            raise InputError(f"pool is 0, or a whole number from the batch's size to {MAX_FIT_POOL:,}")
        if type(self.damage) is not int or not 0 <= self.damage <= (self.batch if self.pool else 0):
            raise InputError("damage is a whole number from 0 to the batch's size, and it needs a pool")

    @property
    def is_stochastic(self) -> bool:
        """Whether each iteration has other noise and starts, so that its loss is only an estimate."""
        return self.batch > 1 or self.pool > 0


@dataclass(frozen=True, eq=False, kw_only=True)
class Preset(System):
    """A system as a preset file gives it, with its text, its words for people, and its defaults."""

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
    dtype: Precision
    speed: float  # steps a second, in the window and in video
    finish: Mapping[str, Param]  # every control of the finish, with this preset's values
    bindings: Mapping[str, str]  # by the names in `sliders`
    given: frozenset[str]  # the inputs that have values
    temporaries: Mapping[str, Operand]
    legends: Mapping[str, Legend]  # of the views that have one
    scope: Mapping[str, Any]  # what a view can name: parameters, inputs, fields, temporaries and functions
    warnings: tuple[str, ...]
    units: Units = Units()  # noqa: RUF009 - it is frozen
    positive: Mapping[str, Node]  # the length and dt of its domain, or of its layers'
    fit: Fit | None = None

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
        if fit := self.fit:
            groups += [(self.loss(fit.loss, fit.layer),), self.target(fit.target or "0", fit.layer).channels]
        groups += (each.nodes for each in self.legends.values())
        groups += map(vectors.channels, [*self.temporaries.values(), *self.measures.values()])
        return frozenset(leaves([*self.updates.values(), *(node for group in groups for node in group)]))

    def expression(self, text: str, name: str = "expression") -> Operand:
        """Read any expression over this preset's values, as a view would."""
        return self._read(Snippet.alone(text, name), self.scope)

    def measure(self, name: str, text: str) -> Node:
        return as_measure(name, self.expression(text, f"measure {name}"))

    def loss(self, text: str | Snippet, layer: str = "") -> Node:
        """Read a loss, which is one real number. In a stack it may have the names of one `layer`."""
        source = Snippet.alone(text, "loss") if isinstance(text, str) else text
        value = vectors.each(builders.as_scalar, self._read_in_layer(source, layer))
        if isinstance(value, Vector) or value.type != SCALAR:
            hint = (
                "abs(...) or real(...)"
                if value.type == SCALAR.with_complex(True)
                else "mean(...) or sum(...)"
            )
            hint += ", and add up its channels with sum(..., axis=2)" * isinstance(value, Vector)
            raise InputError(f"a loss is one real number, and this is not; take its {hint}")
        return value

    def target(self, text: str | Snippet, layer: str = "") -> View:
        """Read the picture that a fit aims at."""
        source = Snippet.alone(text, "target") if isinstance(text, str) else text
        value = self._read_in_layer(source, layer)
        channels = vectors.channels(value)
        if len(channels) not in (1, 3) or any(
            each.type.complex or each.type.domain is Domain.HALF for each in channels
        ):
            raise InputError("a target is a real picture in 0..1: grey, or red, green and blue")
        return View("target", tuple(map(as_field, channels)))

    def _read_in_layer(self, source: Snippet, layer: str) -> Operand:
        return self._read(source, {**self._named_measures, **self.scope})

    @property
    def _named_measures(self) -> dict[str, Node]:
        return {name: each for name, each in self.measures.items() if name not in VALUE_HELP}

    def input_value(self, name: str) -> tuple[Node, ...]:
        """The channels of an input, as the step finds them."""
        layer, _, own = name.rpartition(".")
        return vectors.channels(self._read_in_layer(Snippet.alone(own, "input"), layer))

    def check_learnable(self, name: str) -> None:
        """Refuse a name that no gradient can be taken by."""
        if name not in (known := [*self.params, *self.fields, *self.inputs]):
            raise UnknownNameError("name", name, known)
        if (own := self.params.get(name) or self.inputs.get(name)) and own.kind in _WITHOUT_GRADIENT:
            raise InputError(f"{name} is a {_WITHOUT_GRADIENT[own.kind]}, which has no gradient")

    def binding(
        self, name: str, text: str | Snippet, others: Mapping[str, Any] | None = None
    ) -> dict[Node, Node]:
        """Read a slider's binding, which may name `others` too. Map each `PARAM` node to what it follows."""
        if name not in self.sliders:
            raise UnknownNameError("parameter", name, self.sliders)
        slider = self.sliders[name]
        source = Snippet.alone(text, f"binding of {name}") if isinstance(text, str) else text
        own = {name.rpartition(".")[2]: slider.operand}
        return _checked_binding(slider, self._read(source, {**(others or {}), **self.scope, **own}))

    def _read(self, source: Snippet, scope: Mapping[str, Any]) -> Operand:
        checker = make_checker(self.params, {each: each in self.given for each in self.inputs})
        checker.stream, checker.units = VIEW_STREAMS, self.units
        value = checker.expression(source, scope)
        for warning in checker.warnings:
            warn_once(warning)
        return value


def make_checker(params: Mapping[str, Param], inputs: Mapping[str, bool]) -> Checker:
    return Checker({each.name: each.options for each in params.values() if each.options}, inputs)


def check_measure_name(name: str) -> None:
    if name == "step":
        raise InputError("a measure cannot be called 'step', which is the column of the steps")


def as_measure(name: str, value: Operand) -> Node:
    """Check that a value is one real number, and return it as a scalar node."""
    check_measure_name(name)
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


def _checked_binding(slider: Param, value: Operand) -> dict[Node, Node]:
    """Check that a slider can follow a value, and pair their channels."""
    value = vectors.each(builders.as_scalar, value)
    own, given = vectors.channels(slider.operand), vectors.channels(value)
    if slider.kind == "choice":
        raise InputError(f"{slider.name} is a choice, and cannot follow an expression")
    if value.type.domain is not Domain.SCALAR or value.type.complex or len(given) not in (1, len(own)):
        raise InputError(
            f"{slider.name} can follow only one real number, the same in every cell, such as 0.3 * bass"
        )
    return dict(zip(own, given * (len(own) // len(given)), strict=True))


def resolve_bindings(bound: Mapping[Node, Node]) -> dict[Node, Node]:
    """Substitute bindings into the others that name them. A slider's own name stays its own value."""
    needs = {
        node: [leaf for leaf in leaves([value]) if leaf in bound and leaf is not node]
        for node, value in bound.items()
    }
    try:
        order = list(TopologicalSorter(needs).static_order())
    except CycleError as error:
        names = " and ".join(node.attr for node in error.args[1][1:])
        raise InputError(f"{names} follow each other") from None
    found: dict[Node, Node] = {}
    for slider in order:
        (found[slider],) = substitute([bound[slider]], found.get)
    return found
