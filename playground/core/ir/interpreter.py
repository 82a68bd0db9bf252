"""Evaluates a graph in NumPy, one node at a time. It is the reference that every back end is held to."""

from collections.abc import Sequence

import numpy as np

from playground.core.ir.graph import Node, walk
from playground.core.ir.meanings import Bindings, Context
from playground.core.ir.ops import Op
from playground.core.ir.specs import ELEMENTWISE, SPECS
from playground.core.ir.types import Shape

_PIXELS = (Op.PALETTE, Op.LOOKUP, Op.PACK_RGB)  # bytes, which a change of precision would spoil


def interpret(
    roots: Sequence[Node], grid: Shape, bindings: Bindings, precision: type = np.float64
) -> list[np.ndarray]:
    """The roots' values, each with two axes. Every node's result is rounded to `precision`."""
    dtypes = np.dtype(precision), np.result_type(precision, np.complex64)
    values: dict[Node, np.ndarray] = {}
    order = walk(roots)
    pictures = {node.args[0] for node in order if node.op is Op.TEXTURE}
    with np.errstate(all="ignore"):
        for node in order:
            shape, args = node.shape(grid), [values[arg] for arg in node.args]
            context = () if node.op in ELEMENTWISE else (Context(node, grid, bindings),)
            as_bytes = node.op in _PIXELS or node in pictures
            values[node] = np.empty(shape, np.float32 if as_bytes else dtypes[node.type.complex])
            values[node][...] = SPECS[node.op].meaning(*context, *args)
    return [values[root] for root in roots]
