"""The reverse pass: carries the gradients of a lowered graph's results back to what they are made from."""

from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

from playground.core.ir import adjoints
from playground.core.ir.builders import by_parts
from playground.core.ir.graph import (
    Node,
    apply,
    as_node,
    broadcast,
    dependents,
    is_zero,
    make,
    rewrite,
    stored,
    walk,
)
from playground.core.ir.ops import Conv, Matmul, Op
from playground.core.ir.specs import ELEMENTWISE
from playground.core.ir.types import Domain, Shape, Type

Lower = Callable[[Sequence[Node]], Sequence[Node]]

# These can make NaN or infinity from finite values.
_PARTIAL = frozenset({Op.DIVIDE, Op.POWER, Op.SQRT, Op.LOG, Op.LOG1P, Op.EXP, Op.EXPM1, Op.SINH, Op.COSH})


class OuterProduct(NamedTuple):
    """A part of a matrix's gradient: at row i and column j, the sum over all cells of rows[i] * cols[j]."""

    rows: dict[int, Node]  # all these nodes have one type
    cols: dict[int, Node]


@dataclass
class Gradients:
    """The gradient of each variable that any flows to. A table's is in parts, as it is no field."""

    of: dict[Node, Node] = field(default_factory=dict)
    of_tables: dict[Node, list[OuterProduct]] = field(default_factory=lambda: defaultdict(list))


def reached(roots: Collection[Node], variables: Collection[Node] = ()) -> list[Node]:
    """The nodes that a gradient flows to from the roots, each after its arguments, up to any `variables`."""
    return walk(roots, lambda node: () if node in variables else adjoints.flowing_args(node))


def backward(
    seeds: Sequence[tuple[Node, Node]], variables: Collection[Node], grid: Shape, lower: Lower
) -> Gradients:
    """Carry gradients back to the variables. Each of the `seeds` is a node and its gradient."""
    return _ReversePass(seeds, dict.fromkeys(variables), grid, lower).run()


def resolve(roots: Sequence[Node], grid: Shape, lower: Lower) -> list[Node]:
    """Replace each `GRADIENT` in graphs that are otherwise lowered, the innermost first."""

    @lru_cache(maxsize=1)  # the channels of one call come together
    def gradients(loss: Node, *variables: Node) -> Gradients:
        return backward([(loss, as_node(1))], variables, grid, lower)

    def rule(node: Node) -> Node | None:
        if node.op is not Op.GRADIENT:
            return None
        return broadcast(gradients(*node.args).of.get(node.args[1 + node.attr], as_node(0)), node.type)

    return _without_variables(rewrite(roots, rule))


def _without_variables(roots: Sequence[Node]) -> list[Node]:
    return rewrite(roots, lambda node: node.args[0] if node.op is Op.VARIABLE else None)


class _ReversePass:
    def __init__(
        self, seeds: Sequence[tuple[Node, Node]], variables: Collection[Node], grid: Shape, lower: Lower
    ) -> None:
        self._variables, self._grid, self._lower = variables, grid, lower
        self._order, self._active = reached([node for node, _ in seeds], variables), set[Node]()
        for node in self._order:
            if node in variables or not self._active.isdisjoint(adjoints.flowing_args(node)):
                self._active.add(node)
        self._unchosen = _may_be_not_finite_unseen(self._order)
        self._products: dict[object, list[Node]] = defaultdict(list)
        for node in self._order:
            if node.op is Op.MATMUL:
                self._products[node.args, node.attr.transposed].append(node)
        self._found = Gradients()
        for node, gradient in seeds:
            self._add(node, gradient)

    def run(self) -> Gradients:
        found = self._found.of
        for node in reversed(self._order):
            if node in self._variables:
                continue
            if node.op is Op.MATMUL:
                self._through_product(node)
            elif node not in found:
                continue

            elif node.op is Op.CONVOLVE:
                self._through_convolution(node, found[node])
            else:
                self._through(node, found[node])
        self._found.of = {node: found[node] for node in self._variables if node in found}
        return self._found

    def _add(self, node: Node, gradient: Node) -> None:
        if node not in self._active or is_zero(gradient):
            return
        if node.op is Op.ELEMENT and node not in self._variables:
            self._add_to_element(node, apply(Op.REAL, gradient))
        else:
            found, part = self._found.of, _reduced_to(gradient, node.type)
            found[node] = found[node] + part if node in found else part

    def _add_to_element(self, node: Node, gradient: Node) -> None:
        """The cells' gradients are left to be summed with the rest of their row, and not each by itself."""
        (table,), (row, col) = node.args, node.attr
        ones, products = {row: broadcast(as_node(1), gradient.type)}, self._found.of_tables[table]
        if not (product := next((each for each in products if each.rows == ones), None)):
            products.append(product := OuterProduct(ones, {}))
        product.cols[col] = product.cols.get(col, 0) + gradient

    def _through(self, node: Node, g: Node) -> None:
        for index, arg in enumerate(node.args):
            if arg in self._active and (rule := adjoints.rule_for(node, index)):
                part = rule(adjoints.Backward(node, g, index, self._grid))
                self._add(
                    arg,
                    apply(Op.WHERE, apply(Op.NOT_EQUAL, g, 0), part, 0) if node in self._unchosen else part,
                )

    def _through_product(self, node: Node) -> None:
        """The channels of one product go back together, once the last of them has its gradient."""
        members, found = self._products[node.args, node.attr.transposed], self._found.of
        given = {each.attr.channel: found[each] for each in members if each in found}
        if node is not members[0] or not given:
            return
        (table, *channels), transposed = node.args, node.attr.transposed
        zero = broadcast(as_node(0), node.type)
        whole = [given.get(index, zero) for index in range(table.shape(self._grid)[transposed])]
        for index, channel in enumerate(channels):
            self._add(channel, make(Op.MATMUL, table, *whole, attr=Matmul(index, not transposed)))
        if table in self._active:
            sides = given, {index: broadcast(each, node.type) for index, each in enumerate(channels)}
            self._found.of_tables[table].append(OuterProduct(*(sides[::-1] if transposed else sides)))

    def _through_convolution(self, node: Node, g: Node) -> None:
        """A direct convolution by a field has the gradients of the same one done by transforms."""
        stand_ins = [stored("what is convolved"), stored("its kernel")]
        (same,) = self._lower([make(Op.CONV, *stand_ins, attr=Conv("fft", node.attr))])
        real = dict(zip(stand_ins, node.args, strict=False))
        wanted = [each for each in stand_ins if real[each] in self._active]
        for each, gradient in backward([(same, g)], wanted, self._grid, self._lower).of.items():
            self._add(real[each], rewrite([gradient], real.get)[0])


def _may_be_not_finite_unseen(order: Sequence[Node]) -> set[Node]:
    """The nodes in a branch of `where` that may be NaN where it is not chosen, as in where(a > 0, log(a), 0).

    Their gradient there is 0, and must stay so whatever it is multiplied by.
    """

    def within_cell(node: Node) -> Sequence[Node]:
        return node.args if node.op in ELEMENTWISE else ()

    branches = walk([arg for node in order if node.op is Op.WHERE for arg in node.args[1:]], within_cell)
    risky = dependents(branches, lambda node: node.op in _PARTIAL)
    return {
        node for node in risky if node.op in ELEMENTWISE and node.op not in (Op.ADD, Op.SUBTRACT, Op.WHERE)
    }


def _reduced_to(gradient: Node, kind: Type) -> Node:
    """Undo a broadcast: sum a gradient along the axes that a value lacks, and drop a part that it lacks."""
    gradient = gradient if kind.complex else apply(Op.REAL, gradient)
    lacks = gradient.type.rows and not kind.rows, gradient.type.cols and not kind.cols
    if any(lacks):
        axis = None if kind.domain is Domain.SCALAR else lacks.index(True)
        gradient = by_parts(lambda part: make(Op.SUM, part, attr=axis), gradient)
    if kind.domain is Domain.FREQUENCY:  # which is laid out as a field, once it has been lowered
        kind = Type(Domain.FIELD, kind.dtype)
    return broadcast(gradient, kind)
