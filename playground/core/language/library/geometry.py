"""Lengths and products of vectors, under GLSL's names."""

from functools import reduce
from typing import Annotated, Any

from playground.core.ir import vectors
from playground.core.ir.graph import Node
from playground.core.ir.types import MisuseError
from playground.core.ir.vectors import Matrix, Operand, Vector
from playground.core.language.library.maths import abs_, hypot, where
from playground.core.language.library.table import AnyChannels, Argument, function, operand

GEOMETRY = "Vectors"


def _factor(given: Argument) -> Operand | Matrix:
    return given if isinstance(given, Matrix) else operand(given)


Factor = Annotated[Operand | Matrix, _factor]


@function(GEOMETRY)
def length(v: AnyChannels) -> Node:
    """The Euclidean length of a vector, such as `length([x, y])`."""
    return reduce(hypot, map(abs_, vectors.channels(v)))


@function(GEOMETRY)
def normalize(v: AnyChannels) -> Any:
    """The same direction at length 1. Zero stays zero."""
    size = length(v)
    return vectors.each(Node.__truediv__, v, where(size, size, 1))


@function(GEOMETRY)
def dot(a: Factor, b: Factor) -> Operand:
    """The sum of the products of two vectors' channels; with a matrix, `a @ b`."""
    if isinstance(a, Node) and isinstance(b, Node):
        return a * b
    if isinstance(a, Vector) and isinstance(b, Vector) and len(a) != len(b):
        raise MisuseError(f"the channels do not match: {len(a)} and {len(b)}")
    return vectors.product(a, b)
