"""Rewrites a lowered graph so that it can be worked out between the cells, at any magnification.

The graph is cut wherever it reads other cells. What lies behind the cut is computed on the grid as usual.
What lies before it reads those arrays bicubically, and is worked out anew at each pixel: so a threshold, a
colour map or a formula in x and y is as crisp as the picture is large.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache, reduce
from typing import NamedTuple

import numpy as np

from playground.core.ir.builders import by_parts, col, cubic_weights, row
from playground.core.ir.graph import Node, apply, as_field, as_node, is_zero, make, param, stored, walk
from playground.core.ir.ops import Edge, Op
from playground.core.ir.specs import ELEMENTWISE
from playground.core.ir.types import Domain, Shape, table_type
from playground.core.transforms.drawing import PIXEL

MOST_GATHERS = 640  # for a pixel; a graph that needs more is cut nearer to its results

# The pixel that a cell of the canvas is, and where that lies on the grid. Tiles differ only by whole
# numbers, so they agree to the bit.
pixel_col, pixel_row = col + param("print.left"), row + param("print.top")
_COL = pixel_col * param("print.across") + param("print.col")
_ROW = pixel_row * param("print.down") + param("print.row")

_STEPWISE_OPS = frozenset({
    Op.FLOOR, Op.CEIL, Op.ROUND, Op.SIGN, Op.FLOOR_DIVIDE,
    Op.LESS, Op.LESS_EQUAL, Op.EQUAL, Op.NOT_EQUAL, Op.AND, Op.OR,
})  # fmt: skip
_READ_A_TABLE = (Op.LOOKUP, Op.MATMUL, Op.GATHER, Op.SAMPLE, Op.TEXTURE)


@dataclass(frozen=True)
class Enlargement:
    """A graph cut in two: the part for the grid, and the part for a canvas of the picture's pixels."""

    sources: tuple[Node, ...]  # to compute on the grid
    tables: tuple[Node, ...]  # what each of those is known as on the canvas
    results: tuple[Node, ...]  # to compute on the canvas


class _Offset(NamedTuple):
    """An offset in whole cells from the pixel's own place, as a stencil reads them."""

    right: int = 0
    down: int = 0
    edge: Edge = "clamp"


def params(col: float, row: float, across: float, down: float, left: int, top: int) -> dict[str, float]:
    """A tile's parameters: the first pixel's place on the grid, a pixel's size, and the tile's corner."""
    numbers = {"col": col, "row": row, "across": across, "down": down, "left": left, "top": top}
    return {f"print.{name}": float(number) for name, number in numbers.items()}


@lru_cache(maxsize=16)
def enlargement(roots: tuple[Node, ...], grid: Shape) -> Enlargement:
    """Cut a graph as far from its results as the limit on gathers allows."""
    for through_stencils in (True, False):
        cut = _Cut(roots, grid)
        results = cut.values(roots, _Offset(), through_stencils)
        if sum(node.op is Op.GATHER for node in walk(results)) <= MOST_GATHERS:
            break
    else:
        cut = _Cut(roots, grid)
        results = [cut.interpolated(root, _COL, _ROW, _Offset()) for root in roots]
    return Enlargement(tuple(cut.tables), tuple(cut.tables.values()), tuple(map(as_field, results)))


class _Cut:
    """Rebuilds graphs for the canvas, and collects in `tables` the arrays that they need from the grid."""

    def __init__(self, roots: Sequence[Node], grid: Shape) -> None:
        self._grid = grid
        self.tables: dict[Node, Node] = {}
        self._stepwise: set[Node] = set()  # constant between its jumps, so that == means something
        self._chirped: set[Node] = set()  # within a transform of `poisson`, whose phases hold only at cells
        for node in walk(roots):
            if node.op is Op.FFT or (node.type.complex and not self._chirped.isdisjoint(node.args)):
                self._chirped.add(node)
            if node.type.domain is Domain.SCALAR or (
                self._pixel_args(node) and (node.op in _STEPWISE_OPS or self._stepwise.issuperset(node.args))
            ):
                self._stepwise.add(node)

    def values(self, roots: Sequence[Node], offset: _Offset, through_stencils: bool = False) -> list[Node]:
        done: dict[Node, Node] = {}
        for node in walk(roots, lambda node: self._pixel_args(node) or ()):
            if (args := self._pixel_args(node)) is not None:
                done[node] = self._at_pixel(node, [done[arg] for arg in args], offset)
            elif through_stencils and _is_small_stencil(node):
                done[node] = self._stencil(node)
            else:
                done[node] = self.interpolated(node, _COL, _ROW, offset)
        return [done[root] for root in roots]

    def _pixel_args(self, node: Node) -> Sequence[Node] | None:
        """The arguments that a node needs at the pixel, or None if it has a value only at the cells."""
        match node.op:
            case Op.EQUAL | Op.NOT_EQUAL | Op.RANDOM:  # a lattice's noise, say, but not each cell's own
                at_pixel = self._stepwise.issuperset(node.args)
            case Op.GATHER:
                at_pixel = bool(node.args[0].type.extent) or all(map(_is_rounded, node.args[1:]))
            case Op.CONST | Op.PARAM | Op.STEP | Op.COL | Op.ROW:
                at_pixel = True
            case _:
                at_pixel = node not in self._chirped and (node.op in ELEMENTWISE or node.op in _READ_A_TABLE)
        return node.args[node.op in _READ_A_TABLE :] if at_pixel else None

    def _at_pixel(self, node: Node, args: list[Node], offset: _Offset) -> Node:
        if node.op in (Op.COL, Op.ROW):
            return _COL + offset.right if node.op is Op.COL else _ROW + offset.down
        if node is PIXEL:
            return param("print.across")
        if node.op is Op.BROADCAST:
            return args[0]
        if node.op is Op.WHERE and self._pixel_args(mask := node.args[0]) is None:
            args[0] = self.interpolated(apply(Op.NOT_EQUAL, mask, 0), _COL, _ROW, offset) > 0.5
        if node.op in ELEMENTWISE:
            return apply(node.op, *args)
        if not args:
            return node
        cells = [as_field(arg) for arg in args]
        if node.op is Op.SAMPLE and not node.args[0].type.extent:
            return self.interpolated(node.args[0], cells[0], cells[1], _Offset(edge=node.attr))
        tables = [self._table(node.args[0])] if node.op in _READ_A_TABLE else []
        return make(node.op, *tables, *cells, attr=node.attr)

    def _stencil(self, node: Node) -> Node:
        """A stencil whose source is computed anew at each tap, so that a hard edge's slope is hard too."""
        (source, *weights), (rows, cols, edge) = node.args, node.attr
        total = as_node(0)
        for (i, j), weight in zip(np.ndindex(rows, cols), weights, strict=True):
            if not is_zero(weight):
                share, value = self.values([weight, source], _Offset(cols // 2 - j, rows // 2 - i, edge))
                total += share * value
        return total

    def _table(self, node: Node) -> Node:
        if node.op is Op.PALETTE:
            return node
        kind = table_type(node.shape(self._grid), node.type.dtype)
        return self.tables.setdefault(node, stored(f"print.{len(self.tables)}", kind))

    def _number(self, node: Node) -> Node:
        return make(Op.ELEMENT, self._table(node), attr=(0, 0))

    def interpolated(self, node: Node, across: Node, down: Node, offset: _Offset) -> Node:
        """Read a node's values on the grid bicubically, at any position."""
        if node.type.domain is Domain.SCALAR:
            return by_parts(self._number, node)
        left, top = apply(Op.FLOOR, across), apply(Op.FLOOR, down)

        def real(part: Node) -> Node:
            table = self._table(part)
            cells = [
                [
                    make(
                        Op.GATHER, table, left + (j + offset.right), top + (i + offset.down), attr=offset.edge
                    )
                    for j in range(-1, 3)
                ]
                for i in range(-1, 3)
            ]
            smooth = _cubic([_cubic(line, across - left) for line in cells], down - top)
            # A cubic rings. Flat ground must stay flat, and sqrt and log must meet no value that is new.
            first, *others = (cells[i][j] for i in (1, 2) for j in (1, 2))
            flat = reduce(Node.__mul__, (apply(Op.EQUAL, first, each) for each in others))
            low, high = (self._number(make(op, part)) for op in (Op.MIN, Op.MAX))
            if offset.edge == "zero":
                low, high = apply(Op.MINIMUM, low, 0), apply(Op.MAXIMUM, high, 0)
            held = apply(Op.WHERE, smooth < low, low, apply(Op.WHERE, smooth > high, high, smooth))
            return apply(Op.WHERE, flat, first, held)

        return by_parts(real, node)


def _is_small_stencil(node: Node) -> bool:
    is_small = node.op is Op.STENCIL and max(node.attr.rows, node.attr.cols) <= 3
    return is_small and node.attr.edge != "zero" and node.args[0].op in ELEMENTWISE


def _is_rounded(position: Node) -> bool:
    """Whether a position has been rounded as `sample` does it, and is not a sum of whole numbers."""
    if position.op is Op.ADD and position.args[1].op is Op.CONST:
        return position.args[1].attr == 0.5 or position.args[0].op is Op.FLOOR
    return position.op is Op.FLOOR


def _cubic(points: Sequence[Node], u: Node) -> Node:
    weights = (0.5 * each for each in cubic_weights(u))
    return reduce(Node.__add__, map(Node.__mul__, points, weights))
