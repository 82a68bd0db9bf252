"""Reads and writes cells where each axis has its own kind of edge, with operations that have only one."""

from functools import reduce

from playground.core.ir.builders import by_parts, height, width
from playground.core.ir.graph import Node, apply, as_field, as_node, make
from playground.core.ir.ops import Edge, Edges, Op

has_rows = height > 1  # a grid of one row has no edge above or below it


def inside(index: Node, count: Node | int, edge: Edge) -> Node:
    """Bring whole numbers into 0..count - 1 by an edge rule. Beyond a zero edge they are -1."""
    if edge == "zero":
        return apply(Op.WHERE, (index >= 0) * (index < count), index, -1)
    if edge == "clamp":
        return apply(Op.MINIMUM, apply(Op.MAXIMUM, index, 0), count - 1)
    if edge == "reflect":
        return apply(Op.MINIMUM, *(apply(Op.REMAINDER, each, 2 * count) for each in (index, -1 - index)))
    return apply(Op.REMAINDER, index, count)


def _placed(op: Op, part: Node, cols: Node, rows: Node, edges: Edges) -> Node:
    """A gather or a deposit, at whole-number places if the edges differ."""
    if isinstance(edges, tuple):
        cols, rows, edges = inside(cols, width, edges[1]), inside(rows, height, edges[0]), "zero"
    return make(op, part, cols, rows, attr=edges)


def _corners(cols: Node, rows: Node) -> list[tuple[Node, Node, Node]]:
    """The four cells about each position, with their bilinear weights."""
    left, top = apply(Op.FLOOR, cols), apply(Op.FLOOR, rows)
    across, down = (1 - (cols - left), cols - left), (1 - (rows - top), rows - top)
    return [(left + j, top + i, across[j] * down[i]) for i in (0, 1) for j in (0, 1)]


def gather(a: Node, cols: Node, rows: Node, edges: Edges) -> Node:
    """The cells of a field that these positions lie in."""
    rows *= has_rows
    if isinstance(edges, tuple):
        cols, rows = apply(Op.FLOOR, cols), apply(Op.FLOOR, rows)
    return by_parts(lambda part: _placed(Op.GATHER, part, cols, rows, edges), a)


def sample(a: Node, cols: Node, rows: Node, edges: Edges) -> Node:
    """A field, read bilinearly at these positions."""
    if isinstance(edges, tuple):
        return reduce(Node.__add__, (gather(a, j, i, edges) * each for j, i, each in _corners(cols, rows)))
    return by_parts(lambda part: make(Op.SAMPLE, part, cols, rows * has_rows, attr=edges), a)


def deposit(amount: Node, cols: Node, rows: Node, edges: Edges) -> Node:
    """The transpose of `sample`."""
    rows *= has_rows
    shares = _corners(cols, rows) if isinstance(edges, tuple) else [(cols, rows, as_node(1))]

    def added(part: Node) -> Node:
        return reduce(Node.__add__, (_placed(Op.DEPOSIT, part * each, j, i, edges) for j, i, each in shares))

    return by_parts(added, as_field(amount))
