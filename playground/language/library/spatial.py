"""Functions that read other cells: convolution, stencils, shifts and warps."""

from collections.abc import Sequence
from typing import Annotated

from playground.ir import builders
from playground.ir.builders import by_parts, scaled_taps
from playground.ir.graph import Node, Value, apply, as_array, as_field, lift, make
from playground.ir.ops import Op
from playground.ir.types import Domain, MisuseError
from playground.language.library import maths, values
from playground.language.library.table import Axes, Numbers, function, one_of

NEIGHBOURS, MOTION = "Neighbourhoods", "Moving pictures about"
Method = Annotated[str, one_of("auto", "direct", "separable", "fft")]
Edge = Annotated[str, one_of("wrap", "zero", "clamp", "reflect")]


def taps(rows: Sequence[Sequence[Value]]) -> Node:
    """A nested list: a field that holds these numbers about its origin cell, and zero elsewhere."""
    if not rows or not rows[0] or any(len(row) != len(rows[0]) for row in rows):
        raise MisuseError("a kernel's rows must all have the same length, of one number or more")
    weights = [lift(weight) for row in rows for weight in row]
    if any(weight.type.domain is not Domain.SCALAR for weight in weights):
        raise MisuseError("a list can hold only numbers and parameters, not fields")
    if any(weight.type.complex for weight in weights):
        real, imag = ([[part(lift(w)) for w in row] for row in rows] for part in (maths.real, maths.imag))
        return apply(Op.COMPLEX, taps(real), taps(imag))
    return builders.taps(rows)


@function(NEIGHBOURS)
def conv(a: Node, kernel: Node, method: Method = "auto") -> Node:
    """True, centred, periodic convolution. A nested list has its centre at size // 2, an expression at
    the origin cell. `method` is "direct", "separable" (lists of constants) or "fft"; "auto" goes by cost."""
    a, kernel = as_field(a), as_field(kernel)
    if kernel.op is Op.CHOOSE:
        return maths.choose(kernel.args[0], *(conv(a, branch, method) for branch in kernel.args[1:]))
    if kernel.op is Op.COMPLEX and scaled_taps(kernel.args[0]):
        return conv(a, kernel.args[0], method) + 1j * conv(a, kernel.args[1], method)
    if method == "separable":
        listed = scaled_taps(kernel)
        if not listed or any(weight.op is not Op.CONST for weight in listed[0].args):
            raise MisuseError('method="separable" needs a kernel written as a list of constants; use "fft"')
    return make(Op.CONV, a, kernel, attr=method)


@function(NEIGHBOURS)
def laplacian(a: Node) -> Node:
    """The five-point Laplacian, in cell units."""
    return conv(a, taps([[0, 1, 0], [1, -4, 1], [0, 1, 0]]), "direct")


@function(NEIGHBOURS)
def gradx(a: Node) -> Node:
    """The slope to the right, by central differences."""
    return conv(a, taps([[0.5, 0, -0.5]]), "direct")


@function(NEIGHBOURS)
def grady(a: Node) -> Node:
    """The slope downwards, by central differences."""
    return conv(a, taps([[0.5], [0], [-0.5]]), "direct")


@function(MOTION)
def roll(a: Node, shift: Numbers, axis: Axes) -> Node:
    """Moves by whole cells along an axis, wrapping. Tuples move along both."""
    if len(shift) not in (1, len(axis)) and len(axis) != 1:
        raise MisuseError("roll needs one shift, or one for each axis")
    moves = [lift(0), lift(0)]
    for index in range(max(len(shift), len(axis))):
        moves[axis[index % len(axis)]] += apply(Op.ROUND, shift[index % len(shift)])
    return builders.roll(as_array(a), *moves)


def _at_cells(a: Node, col: Node, row: Node, edge: str) -> Node:
    if col.type.complex or row.type.complex:
        raise MisuseError("positions must be real; take real(...) and imag(...) of a complex one")
    places = (as_field(col), as_field(row))
    return by_parts(lambda part: make(Op.SAMPLE, part, *places, attr=edge), as_field(a))


@function(MOTION)
def sample(a: Node, x: Node, y: Node, edge: Edge = "wrap") -> Node:
    """Reads `a` at the position (x, y), bilinearly. `edge` is "wrap", "zero", "clamp" or "reflect"."""
    return _at_cells(a, x * values.unit + values.centre_col, y * values.unit + values.centre_row, edge)


@function(MOTION)
def warp(
    a: Node, rotate: Value = 0, zoom: Value = 1, dx: Value = 0, dy: Value = 0, edge: Edge = "wrap"
) -> Node:
    """Turns `a` clockwise by `rotate` radians and enlarges it by `zoom` about the centre, then moves it
    `dx` cells right and `dy` down. Each may be a field, which makes a swirl, a lens or a flow."""
    across, down = values.col - values.centre_col - dx, values.row - values.centre_row - dy
    cos, sin = maths.cos(lift(rotate)) / zoom, maths.sin(lift(rotate)) / zoom
    if sin.op is Op.CONST and sin.attr == 0:
        return _at_cells(a, across * cos + values.centre_col, down * cos + values.centre_row, edge)
    col = across * cos + (down * sin + values.centre_col)
    row = (down * cos + values.centre_row) - across * sin
    return _at_cells(a, col, row, edge)
