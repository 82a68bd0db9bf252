"""The transposes of the operations that move values between cells, built from those same operations."""

from collections.abc import Sequence
from functools import reduce

import numpy as np

from playground.core.ir.edges import inside
from playground.core.ir.graph import Node, NodeLike, apply, as_field, as_node, broadcast, is_zero, make
from playground.core.ir.ops import Box, Edge, Op, Scan, Stencil
from playground.core.ir.types import FIELD, Shape, Type
from playground.errors import InputError


def _index(axis: int, like: Type) -> Node:
    """The number of each row, for axis 0, or of each column, laid out as a value of this type is."""
    return Node((Op.ROW, Op.COL)[axis], (), Type(like.domain))


def _moved_to(values: Node, like: Type) -> Node:
    """The cells of a field as those of a half spectrum, or the reverse. Any that are lacking are zero."""
    if values.type.domain is like.domain:
        return values
    return make(Op.GATHER, values, _index(1, like), _index(0, like), attr="zero")


def gather(g: Node, source: Type, places: Sequence[Node], edge: Edge, grid: Shape) -> Node:
    """Add each cell's gradient to the cell of the source that it was read from."""
    rows, cols = source.shape(grid)
    whole = (
        broadcast(inside(apply(Op.FLOOR, each), count, edge), g.type)
        for each, count in zip(places, (cols, rows), strict=True)
    )
    sums = make(Op.DEPOSIT, *(_moved_to(each, FIELD) for each in (g, *whole)), attr="zero")
    return _moved_to(sums, source)


def running_maximum(g: Node, scanned: Node, grid: Shape) -> Node:
    """Give each cell's gradient to the latest cell that had the maximum so far."""
    scan, a = scanned.attr, scanned.args[0]
    sign, own = -1 if scan.reverse else 1, _index(scan.axis, a.type)
    marks = apply(Op.WHERE, apply(Op.EQUAL, a, scanned), sign * own, -max(grid))
    places = [_index(1, a.type), _index(0, a.type)]
    places[1 - scan.axis] = sign * make(Op.SCAN, marks, attr=scan)
    return gather(broadcast(g, marks.type), a.type, places, "zero", grid)


def previous(values: Node, scan: Scan) -> Node:
    """Each cell's predecessor in a scan, round the end."""
    moves = [as_node(0), as_node(0)]
    moves[scan.axis] = as_node(-1 if scan.reverse else 1)
    return make(Op.ROLL, values, *moves)


def smear(g: Node, weight: Node, scan: Scan) -> Node:
    """The gradient of each of a smear's results, with all that the later ones hand back to it."""
    backwards = scan._replace(reverse=not scan.reverse)
    following = previous(weight, backwards)  # which is never zero
    return make(Op.SCAN, g / following, following, attr=backwards)


def box(g: Node, radius: Node, attr: Box, grid: Shape) -> Node:
    """A box is its own transpose, but that a clamped edge's cell is read once for each cell beyond it."""
    if attr.edge != "clamp":
        return make(Op.BOX, g, radius, attr=attr)
    found, index = make(Op.BOX, g, radius, attr=attr._replace(edge="zero")), _index(attr.axis, g.type)
    for distance in (index, g.shape(grid)[attr.axis] - 1 - index):
        beyond = apply(Op.MAXIMUM, radius - distance, 0) / (2 * radius + 1)
        found += apply(Op.EQUAL, distance, 0) * make(Op.SUM, g * beyond, attr=attr.axis)
    return found


def stencil_of(a: Node, weights: Sequence[NodeLike], attr: Stencil) -> Node:
    nodes = [as_node(each) for each in weights]
    return as_field(as_node(0)) if all(map(is_zero, nodes)) else make(Op.STENCIL, a, *nodes, attr=attr)


def _applied(a: Node, kernel: np.ndarray, edge: Edge) -> Node:
    return stencil_of(a, list(kernel.flat), Stencil(kernel.shape[0], kernel.shape[1], edge))


def _flipped(kernel: np.ndarray) -> np.ndarray:
    """A kernel turned about its origin cell, which an even side has past its middle."""
    zeros = [(1 - side % 2, 0) for side in kernel.shape]
    return np.pad(kernel[::-1, ::-1], zeros, constant_values=as_node(0))  # type: ignore[call-overload]


def stencil(g: Node, weights: Sequence[Node], attr: Stencil, grid: Shape) -> Node:
    """The transpose of a stencil. With a mirror or a clamp at the edge, it is taken one axis at a time."""
    kernel, edge = np.array(weights, object).reshape(attr.rows, attr.cols), attr.edge
    is_even = all(
        side % 2 and (np.flip(kernel, axis) == kernel).all() for axis, side in enumerate(kernel.shape)
    )
    if edge in ("wrap", "zero") or (is_even and (edge == "reflect" or max(kernel.shape) <= 3)):
        return _applied(g, _flipped(kernel), edge)
    parts = []
    for row, alone in zip(kernel, np.eye(attr.rows), strict=True):
        if not all(map(is_zero, row)):
            shift = np.array([as_node(each) for each in alone], object)
            parts.append(_along(_along(g, shift, 0, edge, grid), row, 1, edge, grid))
    return reduce(Node.__add__, parts, as_field(as_node(0)))


def _along(g: Node, line: np.ndarray, axis: int, edge: Edge, grid: Shape) -> Node:
    """The transpose of a stencil of one line, at a mirror or a clamp."""

    def applied(weights: Sequence[NodeLike] | np.ndarray, edge: Edge) -> Node:
        return _applied(g, np.expand_dims(np.array(weights, object), 1 - axis), edge)

    reach = len(line) // 2
    if not reach:
        return g * line[0]
    line = np.append(line, [as_node(0)] * (1 - len(line) % 2))
    inner = applied(line[::-1], "zero")
    if edge == "reflect":  # what a stencil reads in the mirror is a symmetric matrix
        if reach > grid[axis]:
            raise InputError(
                'with edge="reflect", a gradient needs a field that is wider than half the kernel'
            )
        return inner + (applied(line, "reflect") - applied(line, "zero"))
    index, none = _index(axis, FIELD), [0.0] * (reach + 1)
    # The first cell is read by every tap that passes it, and likewise the last.
    past_first = [reduce(Node.__add__, line[reach + 1 + cells :]) for cells in range(reach)]
    past_last = [reduce(Node.__add__, line[: reach - cells]) for cells in range(reach)]
    first = apply(Op.EQUAL, index, 0) * applied([0.0, *past_first[::-1], *none[1:]], "zero")
    last = apply(Op.EQUAL, index, grid[axis] - 1) * applied([*none[1:], *past_last, 0.0], "zero")
    return inner + first + last
