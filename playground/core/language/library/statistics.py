"""How a field's values are spread over levels, and its power over wavelengths."""

from itertools import pairwise
from typing import Annotated

from playground.core.ir import builders
from playground.core.ir.graph import Node, NodeLike, apply, as_array, as_field, as_node, make
from playground.core.ir.ops import Op
from playground.core.ir.types import HALF, MisuseError
from playground.core.ir.vectors import Vector
from playground.core.language.library import maths, values
from playground.core.language.library.reductions import REDUCTIONS, max_, min_, sum_
from playground.core.language.library.registry import AnyChannels, Argument, Integer, function, numbers

MAX_BINS = 256


def _limits(given: Argument) -> tuple[Node, ...] | None:
    if given is None:
        return None
    if len(limits := numbers(given)) != 2:
        raise MisuseError("must be two numbers, such as (0, 1)")
    if all(each.op is Op.CONST for each in limits) and not limits[0].attr < limits[1].attr:
        raise MisuseError("must rise, as (0, 1) does")
    return limits


Limits = Annotated[tuple[Node, ...] | None, _limits]


@function(REDUCTIONS)
def histogram(a: AnyChannels, bins: Integer = 10, range: Limits = None) -> Vector:
    """The number of cells in each of up to 256 equal bins, as a vector. As in NumPy, `range` is
    `(min(a), max(a))` by default, and the last bin holds its upper edge too."""
    if isinstance(a, Vector):
        raise MisuseError("a histogram is of one channel; pick one, as in c[0], or take luma(c)")
    if not 1 <= bins <= MAX_BINS:
        raise MisuseError(f"a histogram has from 1 to {MAX_BINS} bins, not {bins:,}")
    a = as_array(a)
    low, high = range or (min_(a), max_(a))
    margin = 0.5 * apply(Op.EQUAL, low, high)
    edges = _even_steps(low - margin, high + margin, bins)
    counts = [sum_((a >= lower) * (a < upper)) for lower, upper in pairwise(edges[:-1])]
    return Vector([*counts, sum_((a >= edges[-2]) * (a <= edges[-1]))])


def _even_steps(first: Node, last: Node, count: int) -> list[Node]:
    return [*(first + index * ((last - first) / count) for index in range(count)), last]


def _power(a: Node) -> Node:
    """Each frequency's share of the variance of a field, laid out as a full spectrum."""
    a = as_field(a)
    level = a - builders.by_parts(min_, a)  # exactly 0 for a flat field, whose transform may not be
    size = maths.abs_(builders.fft2(level, real=False) / (values.width * values.height))
    return maths.where(values.f > 0, size * size, 0)


def _added_up(amount: Node, col: NodeLike, row: NodeLike) -> Node:
    """A field in which each cell's amount has been added to the cell at these whole numbers."""
    return make(Op.DEPOSIT, amount, as_field(as_node(col)), as_field(as_node(row)), attr="zero")


@function(REDUCTIONS)
def radial_spectrum(a: Node) -> Node:
    """The variance of `a` in each ring of frequency, as one row of width // 2 + 1 cells. Cell i has the waves
    of about i cycles to the width, in any direction. The corners of the spectrum lie beyond the last ring."""
    rings = _added_up(_power(a), maths.round_(values.f * values.width), values.row)
    return sum_(builders.gather(rings, Node(Op.COL, (), HALF), Node(Op.ROW, (), HALF), "zero"), (0,))


@function(REDUCTIONS, length_power=1)
def peak_wavelength(a: Node) -> Node:
    """The wavelength of the strongest ring of the spectrum, or 0 for a flat field. Unlike `wavelength`, it is
    hardly moved by noise or harmonics. With n waves across the grid, it is good to a part in 2 n."""
    power, is_wide = _power(a), values.width >= values.height
    ring = maths.round_(values.f * maths.maximum(values.width, values.height))
    rings = _added_up(power, ring * is_wide, ring * (1 - is_wide))  # along the longer side, which holds all
    peak = max_((values.col + values.row) * (rings >= max_(rings)))
    near = power * (maths.abs_(ring - peak) <= 1)  # a wave that does not fit the grid lies between rings
    moment = sum_(near * values.f)
    return sum_(near) / maths.where(moment, moment, 1)
