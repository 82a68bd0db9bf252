"""Cell-by-cell functions of numbers and vectors. Complex ones are built of real parts, which run fast."""

import math
from collections.abc import Callable
from functools import partial, reduce
from itertools import pairwise
from typing import Annotated, Any

from playground.core.ir import vectors
from playground.core.ir.builders import by_parts
from playground.core.ir.graph import Node, NodeLike, apply, as_node, broadcast, is_zero, make
from playground.core.ir.ops import Op
from playground.core.ir.types import MisuseError, join
from playground.core.ir.vectors import Matrix, Operand, Vector
from playground.core.language.library.registry import (
    AnyChannels,
    Argument,
    Integer,
    Keys,
    OptionalNode,
    function,
    one_of,
    operand,
)

MATHS, COMPLEX, SELECTION, GEOMETRY = "Maths", "Complex numbers", "Selection", "Vectors"
_LONGEST_PRODUCT = 16  # whole powers up to this are multiplied out


def _complex(real: NodeLike, imag: NodeLike) -> Node:
    return apply(Op.COMPLEX, real, imag)


@function(COMPLEX)
def real(z: Node) -> Node:
    """The real part."""
    return apply(Op.REAL, z)


@function(COMPLEX)
def imag(z: Node) -> Node:
    """The imaginary part."""
    return apply(Op.IMAG, z)


@function(COMPLEX)
def conj(z: Node) -> Node:
    """The complex conjugate."""
    return apply(Op.CONJ, z)


@function(COMPLEX)
def angle(z: Node) -> Node:
    """The phase, in -pi..pi."""
    return arctan2(imag(z), real(z))


@function(MATHS)
def sin(a: Node) -> Node:
    """Sine, in radians."""
    if a.type.complex:
        return _complex(sin(real(a)) * cosh(imag(a)), cos(real(a)) * sinh(imag(a)))
    return apply(Op.SIN, a)


@function(MATHS)
def cos(a: Node) -> Node:
    """Cosine, in radians."""
    if a.type.complex:
        return _complex(cos(real(a)) * cosh(imag(a)), -sin(real(a)) * sinh(imag(a)))
    return apply(Op.COS, a)


@function(MATHS)
def tan(a: Node) -> Node:
    """Tangent, in radians."""
    return -1j * tanh(1j * a) if a.type.complex else apply(Op.TAN, a)


@function(MATHS)
def sinh(a: Node) -> Node:
    """Hyperbolic sine."""
    return -1j * sin(1j * a) if a.type.complex else apply(Op.SINH, a)


@function(MATHS)
def cosh(a: Node) -> Node:
    """Hyperbolic cosine."""
    return cos(1j * a) if a.type.complex else apply(Op.COSH, a)


@function(MATHS)
def tanh(a: Node) -> Node:
    """Hyperbolic tangent: a soft limit to -1..1."""
    if a.type.complex:
        along, across = tanh(real(a)), tan(imag(a))
        return _complex(along, across) / _complex(1, along * across)
    return apply(Op.TANH, a)


@function(MATHS)
def exp(a: Node) -> Node:
    """The exponential; `exp(1j * phase)` turns a spectrum."""
    if not a.type.complex:
        return apply(Op.EXP, a)
    turn = _complex(cos(imag(a)), sin(imag(a)))
    return broadcast(turn if is_zero(real(a)) else turn * exp(real(a)), a.type)


@function(MATHS)
def log(a: Node) -> Node:
    """The natural logarithm."""
    return _complex(log(abs_(a)), angle(a)) if a.type.complex else apply(Op.LOG, a)


@function(MATHS)
def sqrt(a: Node) -> Node:
    """The square root."""
    return exp(0.5j * angle(a)) * sqrt(abs_(a)) if a.type.complex else apply(Op.SQRT, a)


@function(MATHS)
def abs_(a: Node) -> Node:
    """The absolute value, or a complex value's magnitude."""
    return apply(Op.ABS, a)


@function(MATHS)
def sign(a: Node) -> Node:
    """-1, 0 or 1; for a complex value, the same phase at magnitude 1."""
    if a.type.complex:
        size = where(abs_(a), abs_(a), 1)
        return by_parts(lambda part: part / size, a)
    return apply(Op.SIGN, a)


@function(MATHS)
def floor(a: Node) -> Node:
    """Rounds down."""
    return apply(Op.FLOOR, a)


@function(MATHS)
def ceil(a: Node) -> Node:
    """Rounds up."""
    return apply(Op.CEIL, a)


@function(MATHS)
def round_(a: Node, decimals: Integer = 0) -> Node:
    """Rounds to the nearest, halves to even."""
    scale = apply(Op.POWER, 10, decimals)
    return by_parts(lambda part: apply(Op.ROUND, part * scale) / scale, a)


@function(MATHS)
def fract(a: Node) -> Node:
    """`a - floor(a)`, in 0..1."""
    return a - floor(a)


@function(MATHS)
def mod(a: NodeLike, divisor: NodeLike) -> Node:
    """`a % divisor`, which has the divisor's sign."""
    return apply(Op.REMAINDER, a, divisor)


@function(MATHS)
def arctan2(y: NodeLike, x: NodeLike) -> Node:
    """The angle of the point (x, y), in -pi..pi."""
    return apply(Op.ARCTAN2, y, x)


@function(MATHS)
def hypot(x: NodeLike, y: NodeLike) -> Node:
    """The length of (x, y)."""
    return apply(Op.HYPOT, x, y)


@function(MATHS, "pow")
def power(base: Node, exponent: Node) -> Node:
    """`base**exponent`."""
    if exponent.op is Op.CONST and base.op is not Op.CONST and not exponent.type.complex:
        if exponent.attr == 0.5:
            return sqrt(base)
        if exponent.attr.is_integer() and abs(exponent.attr) <= _LONGEST_PRODUCT:
            product = broadcast(_multiplied_out(base, int(abs(exponent.attr))), base.type)
            return 1 / product if exponent.attr < 0 else product
    if base.type.complex or exponent.type.complex:
        return where(base, exp(exponent * log(base + 0j)), apply(Op.EQUAL, exponent, 0))
    return apply(Op.POWER, base, exponent)


def _multiplied_out(base: Node, count: int) -> Node:
    if count < 2:
        return base if count else as_node(1)
    half = _multiplied_out(base, count // 2)
    return half * half * base if count % 2 else half * half


def _cosine_of_arcsin(a: Node) -> Node:
    return sqrt((1 - a) * (1 + a))  # 1 - a * a would lose its digits near 1


@function(MATHS)
def arcsin(a: Node) -> Node:
    """The inverse sine, in -pi/2..pi/2."""
    return arctan2(a, _cosine_of_arcsin(a))


@function(MATHS)
def arccos(a: Node) -> Node:
    """The inverse cosine, in 0..pi."""
    return arctan2(_cosine_of_arcsin(a), a)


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
    return _complex(expm1(real(a)) - 2 * size * half * half, size * sin(imag(a)))


@function(MATHS)
def log1p(a: Node) -> Node:
    """`log(1 + a)`, accurate for small values."""
    return apply(Op.LOG1P, a)


@function(MATHS)
def exp2(a: Node) -> Node:
    """`2**a`."""
    return power(as_node(2), a)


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


def truth(a: Node) -> Node:
    """A real value that is zero just where `a` is."""
    return apply(Op.NOT_EQUAL, a, 0) if a.type.complex else a


@function(SELECTION)
def minimum(a: NodeLike, b: NodeLike, *others: NodeLike) -> Node:
    """The smallest of two or more values, cell by cell."""
    return reduce(partial(apply, Op.MINIMUM), (b, *others), as_node(a))


@function(SELECTION)
def maximum(a: NodeLike, b: NodeLike, *others: NodeLike) -> Node:
    """The largest of two or more values, cell by cell."""
    return reduce(partial(apply, Op.MAXIMUM), (b, *others), as_node(a))


@function(SELECTION)
def clip(
    a: Node,
    min: OptionalNode = None,
    max: OptionalNode = None,
    *,
    a_min: OptionalNode = None,
    a_max: OptionalNode = None,
) -> Node:
    """Holds `a` between two bounds; either may be None. `a_min` and `a_max` are other names for them."""
    if (min is not None and a_min is not None) or (max is not None and a_max is not None):
        raise MisuseError("a bound is given twice")
    low, high = a_min if min is None else min, a_max if max is None else max
    raised = a if low is None else maximum(a, low)
    return raised if high is None else minimum(raised, high)


@function(SELECTION)
def where(condition: Node, yes: NodeLike, no: NodeLike) -> Node:
    """`yes` where the condition is not zero, else `no`."""
    return apply(Op.WHERE, truth(condition), yes, no)


@function(SELECTION)
def mix(a: NodeLike, b: NodeLike, amount: NodeLike) -> Node:
    """Linear interpolation, from `a` at amount 0 to `b` at amount 1."""
    return as_node(a) + (as_node(b) - a) * amount


@function(SELECTION)
def step(edge: Node, x: Node) -> Node:
    """0 where `x` is below `edge`, else 1."""
    return edge <= x


@function(SELECTION)
def smoothstep(low: NodeLike, high: NodeLike, a: NodeLike) -> Node:
    """0 below `low`, 1 above `high`, and a smooth cubic between."""
    along = clip((as_node(a) - low) / (as_node(high) - low), 0, 1)
    return along * along * (3 - 2 * along)


_EASES: dict[str, Callable[[Node], Node]] = {
    "linear": lambda along: along,
    "smooth": lambda along: smoothstep(0, 1, along),
    "in": lambda along: along * along,
    "out": lambda along: along * (2 - along),
    "hold": lambda along: along * 0,
}


@function(SELECTION)
def interp(x: Node, xs: Keys, ys: Keys, ease: Annotated[str, one_of(*_EASES)] = "linear") -> Any:
    """Runs through the values `ys` as `x` runs through the rising `xs`, and stays level beyond their ends.

    The values may be colours. `ease` is "linear", as in NumPy, "smooth", "in", "out" or "hold".
    """
    places = [place for place in xs if isinstance(place, Node)]
    if len(places) != len(xs) or len(xs) != len(ys):
        raise MisuseError(
            f"interp needs one number in xs for each value in ys, not {len(places)} for {len(ys)}"
        )
    known = [place.attr for place in places if place.op is Op.CONST]
    if known != sorted(known):
        raise MisuseError("interp needs xs that rise, such as [0, 4, 6]")

    def through(*levels: Node) -> Node:
        pieces = [levels[0]]
        for (start, end), (first, last) in zip(pairwise(places), pairwise(levels), strict=True):
            along = clip((x - start) / where(end > start, end - start, 1), 0, 1)
            pieces.append(mix(first, last, _EASES[ease](along)))
        return where(x >= places[-1], levels[-1], search(pieces, places[:-1]))

    def search(pieces: list[Node], borders: list[Node]) -> Node:
        """The piece that holds `x`: by halves, unless the borders are sliders, which may cross."""
        while borders:
            if len(known) < len(places):
                pieces, borders = [where(x < borders[0], *pieces[:2]), *pieces[2:]], borders[1:]
            else:
                pairs = zip(borders[::2], pieces[::2], pieces[1::2], strict=False)
                joined = [where(x < border, below, above) for border, below, above in pairs]
                pieces, borders = joined + pieces[2 * len(joined) :], borders[1::2]
        return pieces[0]

    return vectors.each(through, *ys)


@function(SELECTION)
def choose(choice: Node, *branches: Node) -> Node:
    """The branch that a choice parameter names, in the order of its options. Only that branch runs."""
    if not branches:
        raise MisuseError("choose needs a branch for each option")
    type = join(branch.type for branch in branches)
    return make(Op.CHOOSE, choice, *(broadcast(branch, type) for branch in branches))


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
