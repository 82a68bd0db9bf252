"""Reductions and scans: functions whose cells depend on a whole line or field."""

from collections.abc import Callable
from functools import partial, reduce
from typing import Any

from playground.core.ir import vectors
from playground.core.ir.builders import by_parts
from playground.core.ir.edges import has_rows
from playground.core.ir.graph import Node, NodeLike, apply, as_array, as_field, as_node, broadcast, make
from playground.core.ir.ops import Box, Op, Scan, each_axis
from playground.core.ir.types import Domain, MisuseError, join
from playground.core.ir.vectors import Operand, Vector
from playground.core.language.library import maths, values
from playground.core.language.library.registry import (
    AnyChannels,
    Channels,
    Edge,
    Flag,
    Integer,
    Number,
    OneAxis,
    ReducedAxes,
    function,
)

REDUCTIONS, SCANS = "Reductions", "Scans"
Axes = tuple[int, ...] | None


def length(a: Node, axis: int) -> Node:
    """How many cells `a` has along an axis."""
    if not (a.type.rows, a.type.cols)[axis]:
        return as_node(1)
    if axis == 0:
        return values.height
    return values.centre_col + 1 if a.type.domain is Domain.HALF else values.width


def _reduce(op: Op, a: Node, axes: Axes) -> Node:
    if a.type.domain is Domain.SCALAR:
        return a
    a = as_array(a)
    axis = axes[0] if axes and len(set(axes)) == 1 else None
    return make(op, a, attr=axis)


def _checked_real(a: Node) -> Node:
    if a.type.complex:
        raise MisuseError("complex values have no order; take abs(...) or real(...) first")
    return a


def sum_(a: Node, axis: Axes = None) -> Node:
    return by_parts(lambda part: _reduce(Op.SUM, part, axis), a)


def mean(a: Node, axis: Axes = None) -> Node:
    count = as_node(1)
    for each in sorted(set(axis or (0, 1))):
        count *= length(a, each)
    return sum_(a, axis) / count


def std(a: Node, axis: Axes = None) -> Node:
    return maths.sqrt(mean(_squared_magnitude(a - mean(a, axis)), axis))


def min_(a: Node, axis: Axes = None) -> Node:
    return _reduce(Op.MIN, _checked_real(a), axis)


def max_(a: Node, axis: Axes = None) -> Node:
    return _reduce(Op.MAX, _checked_real(a), axis)


def _squared_magnitude(a: Node) -> Node:
    size = maths.abs_(a) if a.type.complex else a
    return size * size


def _reduce_operand(
    cells: Callable[[Node, Axes], Node], fold: Callable[..., Node], a: Operand, axis: Axes
) -> Any:
    """Reduce each channel with `cells`. If axis 2 is named, `fold` first joins the channels into one."""
    if not axis or 2 not in axis:
        return vectors.each(lambda channel: cells(channel, axis), a)
    rest = tuple(each for each in axis if each != 2)
    if not isinstance(a, Vector):
        if set(rest) == {0, 1}:  # all of it, however many channels it has
            return cells(a, rest)
        raise MisuseError(
            "axis=2 goes across a vector's channels, and this value has none; it has axes 0 and 1"
        )
    return cells(fold(*a.channels), rest) if rest else fold(*a.channels)


def _checked_axes(axis: Axes, keepdims: bool) -> Axes:
    if not keepdims and axis and 1 in axis and 0 not in axis:
        raise MisuseError("a reduction along the rows always keeps that axis here; leave keepdims out")
    return axis


def _total(*channels: Node) -> Node:
    return reduce(Node.__add__, channels)


def _average(*channels: Node) -> Node:
    return _total(*channels) / len(channels)


def _extreme(op: Op) -> Callable[..., Node]:
    return lambda *channels: reduce(partial(apply, op), map(_checked_real, channels))


@function(REDUCTIONS, "sum")
def _sum(a: AnyChannels, axis: ReducedAxes = None, *, keepdims: Flag = True) -> Any:
    """The total of each channel, over the cells or along an axis, which is kept one cell long. `axis=2` adds
    up the channels, and `axis=(0, 1, 2)` everything."""
    return _reduce_operand(sum_, _total, a, _checked_axes(axis, keepdims))


@function(REDUCTIONS, "mean")
def _mean(a: AnyChannels, axis: ReducedAxes = None, *, keepdims: Flag = True) -> Any:
    """The average."""
    return _reduce_operand(mean, _average, a, _checked_axes(axis, keepdims))


@function(REDUCTIONS, "var")
def _var(a: AnyChannels, axis: ReducedAxes = None, *, keepdims: Flag = True) -> Any:
    """The variance: the mean of the squared distances from the mean."""
    squares = vectors.each(
        lambda value, centre: _squared_magnitude(value - centre), a, _mean(a, axis, keepdims=keepdims)
    )
    return _mean(squares, axis)


@function(REDUCTIONS, "std")
def _std(a: AnyChannels, axis: ReducedAxes = None, *, keepdims: Flag = True) -> Any:
    """The standard deviation."""
    return vectors.each(maths.sqrt, _var(a, axis, keepdims=keepdims))


@function(REDUCTIONS, "min")
def _min(a: AnyChannels, axis: ReducedAxes = None, *, keepdims: Flag = True) -> Any:
    """The smallest cell. With a float or a field in place of `axis`, as in `min(c, 1.)`, it is `minimum`."""
    return _reduce_operand(min_, _extreme(Op.MINIMUM), a, _checked_axes(axis, keepdims))


@function(REDUCTIONS, "max")
def _max(a: AnyChannels, axis: ReducedAxes = None, *, keepdims: Flag = True) -> Any:
    """The largest cell. With a float or a field in place of `axis`, as in `max(c, 0.)`, it is `maximum`."""
    return _reduce_operand(max_, _extreme(Op.MAXIMUM), a, _checked_axes(axis, keepdims))


def _index_of_best(channels: Vector, better: Callable[[Node, Node], Node], axis: int) -> Node:
    if axis != 2:
        raise MisuseError("this picks among a vector's channels, which are axis 2")
    best, index = _checked_real(channels.channels[0]), as_node(0)
    for number, channel in enumerate(channels.channels[1:], 1):
        wins = better(_checked_real(channel), best)
        best, index = maths.where(wins, channel, best), maths.where(wins, number, index)
    return index


@function(REDUCTIONS)
def argmin(c: Channels, axis: Integer = 2) -> Node:
    """Which channel is the smallest, in each cell: the first, where several are."""
    return _index_of_best(c, Node.__lt__, axis)


@function(REDUCTIONS)
def argmax(c: Channels, axis: Integer = 2) -> Node:
    """Which channel is the largest, in each cell."""
    return _index_of_best(c, Node.__gt__, axis)


def _scan(scan: Scan, a: Node, *weight: Node) -> Node:
    return by_parts(lambda part: make(Op.SCAN, part, *weight, attr=scan), as_array(a))


@function(SCANS)
def cumsum(a: Node, axis: OneAxis, exclusive: Flag = False, reverse: Flag = False) -> Node:
    """The running sum from the edge. An exclusive one leaves each cell out of its own sum."""
    return _scan(Scan("sum", axis, reverse, exclusive), a)


@function(SCANS)
def cummax(a: Node, axis: OneAxis, reverse: Flag = False) -> Node:
    """The running maximum from the edge."""
    return _scan(Scan("max", axis, reverse), _checked_real(a))


@function(SCANS)
def smear(a: Node, k: NodeLike, axis: OneAxis, reverse: Flag = False) -> Node:
    """Streaks: y[i] = k y[i-1] + (1-k) a[i], wrapped with no seam. `k`, in 0..1, may be a field."""
    if as_node(k).type.complex:
        raise MisuseError("smear needs a real k")
    # At k = 1 nothing would ever enter the sum; just below, the result is the limit, the line's mean.
    weight = maths.maximum(1 - as_node(k), 2.0**-40)
    a = as_array(a)
    wide = join([a.type, weight.type])
    a, weight = broadcast(a, wide), broadcast(weight, wide.with_complex(False))
    return _scan(Scan("smear", axis, reverse), a, weight)


@function(SCANS)
def box(a: Node, radius: Number, edge: Edge = "wrap") -> Node:
    """The mean over a square 2 radius + 1 cells wide, at any radius for the same cost.
    The radius is rounded to whole cells."""
    whole = maths.clip(apply(Op.ROUND, radius), 0, 2**22)

    def both_axes(part: Node) -> Node:
        down, across = each_axis(edge)
        return make(
            Op.BOX, make(Op.BOX, part, whole, attr=Box(1, across)), whole * has_rows, attr=Box(0, down)
        )

    return by_parts(both_axes, as_field(a))
