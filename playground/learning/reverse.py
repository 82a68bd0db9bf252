"""The adjoint of a step or of a loss, as a program, with the sums that give tables their gradients."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from playground.backends.backend import Backend
from playground.backends.runtime import Array, OuterSum
from playground.core.ir.graph import Node, as_node, broadcast, make, replaced, stored
from playground.core.ir.meanings import Environment
from playground.core.ir.ops import Op
from playground.core.ir.types import Domain, blocks_for, table_type
from playground.core.schedule.plan import BatchAxis, Buffer
from playground.core.transforms import gradients
from playground.core.transforms.lowering import lower


def carrier(leaf: Node) -> Node:
    """The array that holds a leaf's gradient between two steps."""
    kind = table_type((1, 1)) if leaf.type.domain is Domain.SCALAR else leaf.type
    return stored(f"gradient of {leaf.attr}", kind)


def following(channel: Node) -> Node:
    """The array that holds a channel as the step left it."""
    return stored(f"next {channel.attr}", channel.type)


def carried_gradient(leaf: Node) -> Node:
    """A leaf's gradient, as the later steps have left it."""
    array = carrier(leaf)
    return make(Op.ELEMENT, array, attr=(0, 0)) if array.type.extent else array


class _Part(NamedTuple):
    """Some cells of a table's gradient, as columns of an `OuterSum`."""

    table: Node
    cells: Any  # their index
    others: Sequence[Node]  # the factors of those columns
    is_turned: bool  # whether they are the table's rows


class Reverse:
    """Carries the gradients of some `seeds` back to the `wanted` leaves.

    A table's gradient is added to a sum of its own. Any other leaf's is a result, to which its part of
    `sums` is added. The results of `more` follow those. A value that is `known` is read from its array.
    """

    def __init__(
        self,
        backend: Backend,
        seeds: Sequence[tuple[Node, Node]],
        wanted: Sequence[Node],
        sums: Mapping[Node, Node],
        more: Sequence[Node],
        known: Mapping[Node, Node],
        members: BatchAxis | None,
        moving: frozenset[Node],
    ) -> None:
        grid, self._runtime = backend.grid, backend.runtime
        found = gradients.backward(seeds, wanted, grid, partial(lower, grid=grid, choices={}))
        results = [
            broadcast(sums.get(leaf, 0) + found.of.get(leaf, as_node(0)), leaf.type)
            for leaf in wanted
            if not leaf.type.extent
        ]
        products = [(table, each) for table, own in found.of_tables.items() for each in own]
        factors = dict.fromkeys(node for _, each in products for side in each for node in side.values())
        self._factors: dict[Node, Array] = {}
        self._sums: list[tuple[OuterSum, list[_Part]]] = []
        for kind in dict.fromkeys(node.type for node in factors):
            places = {node: place for place, node in enumerate(each for each in factors if each.type == kind)}
            lines = self._lines(list(places), members.size if members else 0)
            for shared, parts in _sharing_a_side(products).items():
                if shared[0] in places:
                    others = [places[node] for each in parts for node in each.others]
                    total = self._runtime.outer_sum(lines, [places[node] for node in shared], others)
                    self._sums.append((total, parts))
        roots = replaced([*results, *more, *self._factors], known)
        self._program = backend.program(tuple(roots), members=members, moving=moving)
        self.bound: list[Any] = []

    def _lines(self, nodes: Sequence[Node], members: int) -> Array:
        """Lay out some factors as the rows of one array, with zeros between them."""
        buffer = self._runtime.buffer(nodes[0], members)
        item = 4 * buffer.dtype.words
        runs = blocks_for(buffer.nbytes // item, 64) | 1  # rows a power of two apart would crowd the cache
        lines = self._runtime.allocate(Buffer((len(nodes), 64 * runs), buffer.dtype))
        self._runtime.write(lines, np.zeros(lines.shape, lines.dtype))
        for index, node in enumerate(nodes):
            self._factors[node] = self._runtime.view(lines, index * lines.shape[1] * item, buffer.storage)
        return lines

    def bind(self, env: Environment) -> None:
        self.bound = self._program.bind(env)

    def launch(self, given: Mapping[Node, Array], into: Sequence[Array], ahead: int = 0) -> None:
        self._program.launch(self.bound, given, [*into, *self._factors.values()], ahead)
        for total, _ in self._sums:
            total.add()

    def take_sums(self, tables: Mapping[Node, np.ndarray]) -> None:
        """Add to the tables' gradients what has been summed since the last call."""
        for total, parts in self._sums:
            blocks = np.hsplit(total.take(), np.cumsum([len(each.others) for each in parts]))
            for (table, cells, _, is_turned), block in zip(parts, blocks, strict=False):
                tables[table][cells] += block.T if is_turned else block


def _sharing_a_side(
    products: Sequence[tuple[Node, gradients.OuterProduct]],
) -> dict[tuple[Node, ...], list[_Part]]:
    """Group products by their longer side, which is then read once: a layer's weights and bias share one."""
    groups: dict[tuple[Node, ...], list[_Part]] = {}
    for table, product in products:
        rows, cols = (dict(sorted(side.items())) for side in product)
        is_turned = len(cols) > len(rows)
        longer, others = (cols, rows) if is_turned else (rows, cols)
        part = _Part(table, np.ix_(list(rows), list(cols)), list(others.values()), is_turned)
        groups.setdefault(tuple(longer.values()), []).append(part)
    return groups
