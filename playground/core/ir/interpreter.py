"""Evaluates a graph in NumPy, one node at a time. It is the reference that every back end is held to."""

from collections.abc import Sequence

import numpy as np

from playground.core.ir.graph import Node, walk
from playground.core.ir.meanings import Bindings, Context
from playground.core.ir.specs import ELEMENTWISE, SPECS
from playground.core.ir.types import Dtype, Shape


def interpret(
    roots: Sequence[Node], grid: Shape, bindings: Bindings, precision: type = np.float64
) -> list[np.ndarray]:
    """The roots' values, each with two axes. `precision` stands in for float32 and complex64."""
    dtypes = {Dtype.FLOAT32: np.dtype(precision), Dtype.COMPLEX64: np.result_type(precision, np.complex64)}
    values: dict[Node, np.ndarray] = {}
    with np.errstate(all="ignore"):
        for node in walk(roots):
            shape, args = node.shape(grid), [values[arg] for arg in node.args]
            context = () if node.op in ELEMENTWISE else (Context(node, grid, bindings),)
            values[node] = np.empty(shape, dtypes.get(node.type.dtype, node.dtype))
            values[node][...] = SPECS[node.op].meaning(*context, *args)
    return [values[root] for root in roots]
