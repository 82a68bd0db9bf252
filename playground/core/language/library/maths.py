"""Cell-by-cell functions. Complex ones are spelt out in real parts, which every back end runs fast."""

from functools import partial, reduce

from playground.core.ir.builders import by_parts
from playground.core.ir.graph import Node, Value, apply, broadcast, is_zero, lift, make
from playground.core.ir.ops import Op
from playground.core.ir.types import MisuseError, join
from playground.core.language.library.table import Bound, Whole, function

MATHS, COMPLEX, SELECTION = "Maths", "Complex numbers", "Selection"
_LONGEST_PRODUCT = 16  # whole powers up to this are multiplied out


def _pair(real: Value, imag: Value) -> Node:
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
        return _pair(sin(real(a)) * cosh(imag(a)), cos(real(a)) * sinh(imag(a)))
    return apply(Op.SIN, a)


@function(MATHS)
def cos(a: Node) -> Node:
    """Cosine, in radians."""
    if a.type.complex:
        return _pair(cos(real(a)) * cosh(imag(a)), -sin(real(a)) * sinh(imag(a)))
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
        return _pair(along, across) / _pair(1, along * across)
    return apply(Op.TANH, a)


@function(MATHS)
def exp(a: Node) -> Node:
    """The exponential; `exp(1j * phase)` turns a spectrum."""
    if not a.type.complex:
        return apply(Op.EXP, a)
    turn = _pair(cos(imag(a)), sin(imag(a)))
    return broadcast(turn if is_zero(real(a)) else turn * exp(real(a)), a.type)


@function(MATHS)
def log(a: Node) -> Node:
    """The natural logarithm."""
    return _pair(log(abs_(a)), angle(a)) if a.type.complex else apply(Op.LOG, a)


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
def round_(a: Node, decimals: Whole = 0) -> Node:
    """Rounds to the nearest, halves to even."""
    scale = apply(Op.POWER, 10, decimals)
    return by_parts(lambda part: apply(Op.ROUND, part * scale) / scale, a)


@function(MATHS)
def fract(a: Node) -> Node:
    """`a - floor(a)`, in 0..1."""
    return a - floor(a)


@function(MATHS)
def mod(a: Value, divisor: Value) -> Node:
    """`a % divisor`, which has the divisor's sign."""
    return apply(Op.REMAINDER, a, divisor)


@function(MATHS)
def arctan2(y: Value, x: Value) -> Node:
    """The angle of the point (x, y), in -pi..pi."""
    return apply(Op.ARCTAN2, y, x)


@function(MATHS)
def hypot(x: Value, y: Value) -> Node:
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
        return base if count else lift(1)
    half = _multiplied_out(base, count // 2)
    return half * half * base if count % 2 else half * half


def truth(a: Node) -> Node:
    """A real value that is zero just where `a` is."""
    return apply(Op.NOT_EQUAL, a, 0) if a.type.complex else a


@function(SELECTION)
def minimum(a: Value, b: Value, *others: Value) -> Node:
    """The smallest of two or more values, cell by cell."""
    return reduce(partial(apply, Op.MINIMUM), (b, *others), lift(a))


@function(SELECTION)
def maximum(a: Value, b: Value, *others: Value) -> Node:
    """The largest of two or more values, cell by cell."""
    return reduce(partial(apply, Op.MAXIMUM), (b, *others), lift(a))


@function(SELECTION)
def clip(a: Node, min: Bound = None, max: Bound = None, *, a_min: Bound = None, a_max: Bound = None) -> Node:
    """Holds `a` between two bounds; either may be None. `a_min` and `a_max` are other names for them."""
    if (min is not None and a_min is not None) or (max is not None and a_max is not None):
        raise MisuseError("a bound is given twice")
    low, high = a_min if min is None else min, a_max if max is None else max
    raised = a if low is None else maximum(a, low)
    return raised if high is None else minimum(raised, high)


@function(SELECTION)
def where(condition: Node, yes: Value, no: Value) -> Node:
    """`yes` where the condition is not zero, else `no`."""
    return apply(Op.WHERE, truth(condition), yes, no)


@function(SELECTION)
def mix(a: Value, b: Value, amount: Value) -> Node:
    """From `a` at amount 0 to `b` at amount 1, in a straight line."""
    return lift(a) + (lift(b) - a) * amount


@function(SELECTION)
def step(edge: Node, x: Node) -> Node:
    """0 where `x` is below `edge`, else 1."""
    return edge <= x


@function(SELECTION)
def smoothstep(low: Value, high: Value, a: Value) -> Node:
    """0 below `low`, 1 above `high`, and a smooth cubic between."""
    along = clip((lift(a) - low) / (lift(high) - low), 0, 1)
    return along * along * (3 - 2 * along)


@function(SELECTION)
def choose(choice: Node, *branches: Node) -> Node:
    """The branch that a choice parameter names, in the order of its options. Only that branch runs."""
    if not branches:
        raise MisuseError("choose needs a branch for each option")
    type = join(branch.type for branch in branches)
    return make(Op.CHOOSE, choice, *(broadcast(branch, type) for branch in branches))
