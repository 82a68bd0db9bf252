"""A preset's `[domain]`, which gives its grid a length and its step a duration, and checks on its numbers."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from playground.core.ir.graph import Node, as_node, dependents, leaves, walk
from playground.core.ir.interpreter import interpret
from playground.core.ir.meanings import Environment
from playground.core.ir.ops import Op
from playground.core.ir.params import Setting
from playground.core.ir.specs import ELEMENTWISE
from playground.core.ir.system import System
from playground.core.ir.types import SCALAR, Shape
from playground.core.language.library import maths, values
from playground.errors import InputError

HELP = {
    "X": "With `[domain]`: rightwards from the first cell, in the units of its length.",
    "Y": "With `[domain]`: downwards from the first cell.",
    "dx": "With `[domain]`: the side of a cell, its length over `width`.",
    "dt": "With `[domain]`: the duration of a step.",
    "kx": "With `[domain]`: the angular wavenumber along the rows, 2 pi fx / dx.",
    "ky": "With `[domain]`: the angular wavenumber down the columns.",
    "k": "With `[domain]`: the radial wavenumber, hypot(kx, ky).",
}
VALUE_HELP = {name: each.help for name, each in values.VALUES.items()} | HELP  # of every built-in value
_OF_PARAMETERS = ELEMENTWISE | {Op.CONST, Op.PARAM, Op.WIDTH, Op.HEIGHT, Op.CHOOSE}
_PRODUCTS = frozenset(
    {Op.CONST, Op.PARAM, Op.MULTIPLY, Op.DIVIDE, Op.POWER, Op.NEGATIVE, Op.ADD, Op.SUBTRACT}
)
_LEAST_FLOAT32 = float(np.finfo(np.float32).tiny)


@dataclass(frozen=True)
class Units:
    """The width of the grid, and the duration of a step. Without them, lengths are in cells."""

    length: Node | None = None
    dt: Node | None = None

    @property
    def dx(self) -> Node:
        return self.length / values.width if self.length else as_node(1)

    @cached_property
    def values(self) -> dict[str, Node]:
        """The built-in values that it adds or changes."""
        found = {"dt": self.dt, "t": values.n * self.dt} if self.dt else {}
        if self.length or self.dt:
            per_cell = 2 * math.pi / self.dx
            found |= {"X": values.col * self.dx, "Y": values.row * self.dx, "dx": self.dx}
            found |= {"kx": values.fx * per_cell, "ky": values.fy * per_cell, "k": values.f * per_cell}
        return found

    def scaled(self, value: Node, length_power: int) -> Node:
        """Convert a value from cells, given the power of a length that it holds."""
        return value * maths.power(self.dx, as_node(length_power)) if self.length else value


def checked_domain_value(key: str, value: object, numbers: Mapping[str, float]) -> Node:
    """Check that a domain's length or `dt` is one real number, which only these parameters decide."""
    if (
        isinstance(value, Node)
        and value.type == SCALAR
        and all(node.op in _OF_PARAMETERS for node in walk([value]))
        and all(leaf.attr in numbers for leaf in leaves([value]))
    ):
        return value
    raise InputError(f"the domain's {key} is a number, or an expression of parameters")


def check_positive(values: Mapping[str, Node], grid: Shape, numbers: Mapping[str, float]) -> None:
    """Refuse values of the parameters with which a domain's length or `dt` is not above zero."""
    found = interpret(list(values.values()), grid, Environment(params=numbers))
    for name, value in zip(values, found, strict=True):
        if not 0 < value.item() < math.inf:
            raise InputError(f"the domain's {name} must be a positive number, and is {value.item():g}")


@lru_cache(maxsize=4)  # the editor asks at every frame
def underflow(system: System, params: tuple[tuple[str, Setting], ...]) -> str | None:
    """Describe a parameter, or a product of some, that is too small for float32 to hold. None if all fit."""
    numbers = {
        key: each for name, value in params for key, each in system.params[name].numbers(value).items()
    }

    def is_other(node: Node) -> bool:
        return (
            node.op not in _PRODUCTS
            or node.type != SCALAR
            or (node.op is Op.PARAM and node.attr not in numbers)
        )

    order = walk(
        [*system.updates.values(), *(start for each in system.fields.values() for start in each.starts)]
    )
    others = dependents(order, is_other)
    products = [node for node in order if node not in others]
    for node, value in zip(products, interpret(products, (1, 1), Environment(params=numbers)), strict=True):
        if 0 < abs(value.item()) < _LEAST_FLOAT32:
            names = [leaf.attr for leaf in walk([node]) if leaf.op is Op.PARAM]
            what = names[0] if node.op is Op.PARAM else f"a product of {' and '.join(names) or 'numbers'}"
            return (
                f"{what} is {value.item():.3g}, which underflows in float32; "
                'choose other units, or set dtype = "float64"'
            )
    return None
