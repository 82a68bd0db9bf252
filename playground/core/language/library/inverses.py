"""Inverse trigonometric and hyperbolic functions, and exponentials and logarithms beyond exp and log."""

import math

from playground.core.ir.graph import Node, apply, lift
from playground.core.ir.ops import Op
from playground.core.language.library.maths import (
    MATHS,
    abs_,
    arctan2,
    exp,
    hypot,
    imag,
    log,
    power,
    real,
    sign,
    sin,
    sqrt,
    where,
)
from playground.core.language.library.table import function


def _other_leg(a: Node) -> Node:
    return sqrt((1 - a) * (1 + a))  # 1 - a * a would lose its digits near 1


@function(MATHS)
def arcsin(a: Node) -> Node:
    """The inverse sine, in -pi/2..pi/2."""
    return arctan2(a, _other_leg(a))


@function(MATHS)
def arccos(a: Node) -> Node:
    """The inverse cosine, in 0..pi."""
    return arctan2(_other_leg(a), a)


@function(MATHS)
def arctan(a: Node) -> Node:
    """The inverse tangent, in -pi/2..pi/2."""
    return arctan2(a, 1)


@function(MATHS)
def arcsinh(a: Node) -> Node:
    """The inverse hyperbolic sine."""
    size = abs_(a)
    return sign(a) * log1p(size + size * (size / (1 + hypot(1, a))))


@function(MATHS)
def arccosh(a: Node) -> Node:
    """The inverse hyperbolic cosine."""
    return log1p(a - 1 + sqrt(a - 1) * sqrt(a + 1))


@function(MATHS)
def arctanh(a: Node) -> Node:
    """The inverse hyperbolic tangent."""
    return 0.5 * (log1p(a) - log1p(-a))


@function(MATHS)
def expm1(a: Node) -> Node:
    """`exp(a) - 1`, accurate for small values."""
    if not a.type.complex:
        return apply(Op.EXPM1, a)
    size, half = exp(real(a)), sin(0.5 * imag(a))
    return apply(Op.COMPLEX, expm1(real(a)) - 2 * size * half * half, size * sin(imag(a)))


@function(MATHS)
def log1p(a: Node) -> Node:
    """`log(1 + a)`, accurate for small values."""
    return apply(Op.LOG1P, a)


@function(MATHS)
def exp2(a: Node) -> Node:
    """`2**a`."""
    return power(lift(2), a)


def _logarithm(a: Node, base: int) -> Node:
    ratio = log(a) / math.log(base)
    if a.type.complex:
        return ratio
    # The ratio can fall just short at a whole power, where floor(log2(a)) would be out by one.
    whole = apply(Op.ROUND, ratio)
    return where(apply(Op.EQUAL, apply(Op.POWER, base, whole), a), whole, ratio)


@function(MATHS)
def log2(a: Node) -> Node:
    """The logarithm to base 2."""
    return _logarithm(a, 2)


@function(MATHS)
def log10(a: Node) -> Node:
    """The logarithm to base 10."""
    return _logarithm(a, 10)
