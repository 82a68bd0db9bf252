"""Reductions and scans: functions whose cells depend on a whole line or field."""

from playground.ir.builders import by_parts
from playground.ir.graph import Node, Value, apply, as_array, as_field, broadcast, lift, make
from playground.ir.ops import Op, Scan
from playground.ir.types import Domain, MisuseError, join
from playground.language.library import maths, values
from playground.language.library.table import AnyAxes, Axis, Flag, Number, function

REDUCTIONS, SCANS = "Reductions", "Scans"


def length(a: Node, axis: int) -> Node:
    """How many cells `a` has along an axis."""
    if not (a.type.rows, a.type.cols)[axis]:
        return lift(1)
    if axis == 0:
        return values.height
    return values.centre_col + 1 if a.type.domain is Domain.HALF else values.width


def _reduce(op: Op, a: Node, axes: tuple[int, ...] | None) -> Node:
    if a.type.domain is Domain.SCALAR:
        return a
    a = as_array(a)
    axis = axes[0] if axes and len(set(axes)) == 1 else None
    return make(op, a, attr=axis)


def _ordered(a: Node) -> Node:
    if a.type.complex:
        raise MisuseError("complex values have no order; take abs(...) or real(...) first")
    return a


@function(REDUCTIONS)
def sum_(a: Node, axis: AnyAxes = None) -> Node:
    """The total, over everything or along an axis. The axis is kept, one cell long."""
    return by_parts(lambda part: _reduce(Op.SUM, part, axis), a)


@function(REDUCTIONS)
def mean(a: Node, axis: AnyAxes = None) -> Node:
    """The average."""
    count = lift(1)
    for each in sorted(set(axis or (0, 1))):
        count *= length(a, each)
    return sum_(a, axis) / count


@function(REDUCTIONS)
def std(a: Node, axis: AnyAxes = None) -> Node:
    """The standard deviation."""
    deviation = a - mean(a, axis)
    size = maths.abs_(deviation) if a.type.complex else deviation
    return maths.sqrt(mean(size * size, axis))


@function(REDUCTIONS)
def min_(a: Node, axis: AnyAxes = None) -> Node:
    """The smallest cell. For the smaller of two values, use `minimum`."""
    return _reduce(Op.MIN, _ordered(a), axis)


@function(REDUCTIONS)
def max_(a: Node, axis: AnyAxes = None) -> Node:
    """The largest cell. For the larger of two values, use `maximum`."""
    return _reduce(Op.MAX, _ordered(a), axis)


def _scan(scan: Scan, a: Node, *weight: Node) -> Node:
    return by_parts(lambda part: make(Op.SCAN, part, *weight, attr=scan), as_array(a))


@function(SCANS)
def cumsum(a: Node, axis: Axis, exclusive: Flag = False, reverse: Flag = False) -> Node:
    """The running sum from the edge. An exclusive one leaves each cell out of its own sum."""
    return _scan(Scan("sum", axis, reverse, exclusive), a)


@function(SCANS)
def cummax(a: Node, axis: Axis, reverse: Flag = False) -> Node:
    """The running maximum from the edge."""
    return _scan(Scan("max", axis, reverse), _ordered(a))


@function(SCANS)
def smear(a: Node, k: Value, axis: Axis, reverse: Flag = False) -> Node:
    """Streaks: y[i] = k y[i-1] + (1-k) a[i], wrapped with no seam. `k`, in 0..1, may be a field."""
    if lift(k).type.complex:
        raise MisuseError("smear needs a real k")
    # At k = 1 nothing would ever enter the sum; just below, the result is the limit, the line's mean.
    weight = maths.maximum(1 - lift(k), 2.0**-40)
    a = as_array(a)
    wide = join([a.type, weight.type])
    a, weight = broadcast(a, wide), broadcast(weight, wide.with_complex(False))
    return _scan(Scan("smear", axis, reverse), a, weight)


@function(SCANS)
def box(a: Node, radius: Number) -> Node:
    """The mean over a wrapped square 2 radius + 1 cells wide, at any radius for the same cost.
    The radius is rounded to whole cells."""
    whole = maths.clip(apply(Op.ROUND, radius), 0, 2**22)

    def both_axes(part: Node) -> Node:
        return make(Op.BOX, make(Op.BOX, part, whole, attr=1), whole, attr=0)

    return by_parts(both_axes, as_field(a))
