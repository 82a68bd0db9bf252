"""Widens graphs to float64.

Every transform works on graphs that say float32 and complex64, with constants that are kept in full. The
types change only once a target's rewrites are done, so nothing before that needs to know the precision.
"""

from collections.abc import Iterable
from dataclasses import replace

from playground.core.ir.graph import Node, substitute
from playground.core.ir.ops import Op
from playground.core.ir.types import Dtype, Precision


def at_precision(roots: Iterable[Node], precision: Precision) -> list[Node]:
    def widened(node: Node) -> Node:
        if node.op in (Op.TO_FLOAT32, Op.TO_FLOAT64):
            return node.args[0]
        return Node(node.op, node.args, replace(node.type, dtype=node.type.dtype.at(precision)), node.attr)

    return list(roots) if precision == "float32" else substitute(list(roots), widened)


def as_declared(leaf: Node) -> Node:
    """An array's leaf with the type that it had before, by which the caller of a plan knows it."""
    narrower = {Dtype.FLOAT64: Dtype.FLOAT32, Dtype.COMPLEX128: Dtype.COMPLEX64}.get(leaf.type.dtype)
    if leaf.op is not Op.INPUT or not narrower:
        return leaf
    return Node(leaf.op, (), replace(leaf.type, dtype=narrower), leaf.attr)
