"""Functions that read other cells: convolution, stencils and filters, then shifts, sampling and warps."""

import math
from typing import Annotated, Any, get_args

from playground.core.ir import builders, edges, ops, vectors
from playground.core.ir.builders import scaled_taps, taps
from playground.core.ir.graph import Node, NodeLike, apply, as_array, as_field, as_node, make
from playground.core.ir.ops import Conv, Op
from playground.core.ir.types import Domain, MisuseError
from playground.core.ir.vectors import Matrix, Operand, Vector
from playground.core.language.library import maths, values
from playground.core.language.library.registry import (
    AnyChannels,
    Argument,
    AxisList,
    Edge,
    Numbers,
    function,
    one_of,
    operand,
)

NEIGHBOURS, MOTION = "Neighbourhoods", "Moving pictures about"


def _kernel(given: Argument) -> Operand:
    if isinstance(given, Vector) and given.type.domain is Domain.SCALAR:
        raise MisuseError("is a vector; a kernel is a list of rows, such as [[1, 2, 1]]")
    return given.kernel() if isinstance(given, Matrix) else operand(given)


Kernel = Annotated[Operand, _kernel]
Method = Annotated[ops.Method, one_of(*get_args(ops.Method))]
Filter = Annotated[str, one_of("linear", "cubic", "nearest")]


@function(NEIGHBOURS, "conv")
def _conv(a: AnyChannels, kernel: Kernel, method: Method = "auto", edge: Edge = "wrap") -> Any:
    """True, centred convolution. A nested list has its centre at size // 2, an expression at the origin cell.
    `method` is "direct", "separable" (lists of constants) or "fft"; "auto" goes by cost."""
    return vectors.each(lambda a, kernel: conv(a, kernel, method, edge), a, kernel)


def conv(a: Node, kernel: Node, method: ops.Method = "auto", edge: ops.Edges = "wrap") -> Node:
    a, kernel = as_field(a), as_field(kernel)
    if kernel.op is Op.CHOOSE:
        return maths.choose(kernel.args[0], *(conv(a, branch, method, edge) for branch in kernel.args[1:]))
    if kernel.op is Op.COMPLEX and scaled_taps(kernel.args[0]):
        return conv(a, kernel.args[0], method, edge) + 1j * conv(a, kernel.args[1], method, edge)
    if method == "separable":
        listed = scaled_taps(kernel)
        if not listed or any(weight.op is not Op.CONST for weight in listed[0].args):
            raise MisuseError('method="separable" needs a kernel written as a list of constants; use "fft"')
    return make(Op.CONV, a, kernel, attr=Conv(method, edge))


@function(NEIGHBOURS, length_power=-2)
def laplacian(a: Node, edge: Edge = "wrap") -> Node:
    """The five-point Laplacian, in cells or in the units of `[domain]`."""
    return conv(a, taps([[0, 1, 0], [1, -4, 1], [0, 1, 0]]), "direct", edge)


@function(NEIGHBOURS, length_power=-1)
def gradx(a: Node, edge: Edge = "wrap") -> Node:
    """The slope to the right, by central differences."""
    return conv(a, taps([[0.5, 0, -0.5]]), "direct", edge)


@function(NEIGHBOURS, length_power=-1)
def grady(a: Node, edge: Edge = "wrap") -> Node:
    """The slope downwards, by central differences."""
    return conv(a, taps([[0.5], [0], [-0.5]]), "direct", edge)


@function(NEIGHBOURS)
def soften(a: Node, edge: Edge = "wrap") -> Node:
    """The 3x3 binomial blur, which is nearly a Gaussian."""
    return conv(a, taps([[1, 2, 1], [2, 4, 2], [1, 2, 1]]) / 16, edge=edge)


@function(NEIGHBOURS)
def outline(a: Node, edge: Edge = "wrap") -> Node:
    """The strength of edges: the sum of the sizes of the two Sobel slopes."""
    across, down = taps([[1, 0, -1], [2, 0, -2], [1, 0, -1]]), taps([[1, 2, 1], [0, 0, 0], [-1, -2, -1]])
    return maths.abs_(conv(a, across, edge=edge)) + maths.abs_(conv(a, down, edge=edge))


@function(NEIGHBOURS)
def emboss(a: Node, edge: Edge = "wrap") -> Node:
    """The relief of `a` under a light from the lower right; 0 where it is flat."""
    return conv(a, taps([[-2, -1, 0], [-1, 0, 1], [0, 1, 2]]), edge=edge)


@function(MOTION)
def roll(a: Node, shift: Numbers, axis: AxisList, edge: Edge = "wrap") -> Node:
    """Moves by whole cells along an axis. Tuples move along both."""
    if len(shift) not in (1, len(axis)) and len(axis) != 1:
        raise MisuseError("roll needs one shift, or one for each axis")
    moves = [as_node(0), as_node(0)]
    for index in range(max(len(shift), len(axis))):
        moves[axis[index % len(axis)]] += apply(Op.ROUND, shift[index % len(shift)])
    if edge == "wrap":
        return builders.roll(as_array(a), *moves)
    return edges.gather(as_field(a), values.col - moves[1], values.row - moves[0], edge)


def _real_positions(col: Node, row: Node) -> tuple[Node, Node]:
    if col.type.complex or row.type.complex:
        raise MisuseError("positions must be real; take real(...) and imag(...) of a complex one")
    return as_field(col), as_field(row)


def _cell_positions(x: Node, y: Node) -> tuple[Node, Node]:
    return _real_positions(x * values.unit + values.centre_col, y * values.unit + values.centre_row)


def _interpolate(a: Node, col: Node, row: Node, edge: ops.Edges, filter: str) -> Node:
    a, (col, row) = as_field(a), _real_positions(col, row)
    if filter == "linear":
        return edges.sample(a, col, row, edge)
    if filter == "nearest":
        return edges.gather(a, col + 0.5, row + 0.5, edge)
    left, top = maths.floor(col), maths.floor(row)
    lines = ([edges.gather(a, left + j, top + i, edge) for j in range(-1, 3)] for i in range(-1, 3))
    return _cubic([_cubic(line, col - left) for line in lines], row - top)


def _cubic(points: list[Node], u: Node) -> Node:
    return 0.5 * vectors.dot(Vector(points), Vector(builders.cubic_weights(u)))


@function(MOTION)
def sample(a: Node, x: Node, y: Node, edge: Edge = "wrap", filter: Filter = "linear") -> Node:
    """Reads `a` at the position (x, y). `filter` is "linear", "cubic" (bicubic, which stays sharp)
    or "nearest"."""
    return _interpolate(a, *_cell_positions(x, y), edge, filter)


@function(MOTION)
def deposit(amount: Node, x: Node, y: Node, edge: Edge = "wrap") -> Node:
    """The transpose of `sample`: each cell adds its amount, bilinearly, at (x, y). So fields can hold
    particles, one to a cell. The bits are the same on every run."""
    return edges.deposit(amount, *_cell_positions(x, y), edge)


@function(MOTION)
def warp(
    a: Node,
    rotate: NodeLike = 0,
    zoom: NodeLike = 1,
    dx: NodeLike = 0,
    dy: NodeLike = 0,
    edge: Edge = "wrap",
    filter: Filter = "linear",
) -> Node:
    """Turns `a` clockwise by `rotate` radians and enlarges it by `zoom` about the centre, then moves it
    `dx` cells right and `dy` down. Each may be a field, which makes a swirl, a lens or a flow."""
    across, down = values.col - values.centre_col - dx, values.row - values.centre_row - dy
    cos, sin = maths.cos(as_node(rotate)) / zoom, maths.sin(as_node(rotate)) / zoom
    if sin.op is Op.CONST and sin.attr == 0:
        return _interpolate(a, across * cos + values.centre_col, down * cos + values.centre_row, edge, filter)
    col = across * cos + (down * sin + values.centre_col)
    row = (down * cos + values.centre_row) - across * sin
    return _interpolate(a, col, row, edge, filter)


@function(MOTION)
def kaleid(a: Node, sides: NodeLike = 4, edge: Edge = "reflect") -> Node:
    """A kaleidoscope: the wedge of `a` from theta = 0 to pi / sides, mirrored all round the centre."""
    wedge = math.pi / as_node(sides)
    folded = wedge * (1 - maths.abs_(2 * maths.fract(values.theta / (2 * wedge)) - 1))
    return sample(a, values.r * maths.cos(folded), values.r * maths.sin(folded), edge)
