"""Evaluates a graph in NumPy, one node at a time. It is the reference that every back end is held to."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from playground.core.ir.graph import Node, walk
from playground.core.ir.meanings import Context, Environment
from playground.core.ir.ops import Op
from playground.core.ir.specs import ELEMENTWISE, SPECS
from playground.core.ir.types import Dtype, Shape


def interpret(
    roots: Sequence[Node], grid: Shape, env: Environment, precision: type = np.float64
) -> list[np.ndarray]:
    """Evaluate the roots, each as a 2-D array. `precision` stands in for float32 and complex64."""
    dtypes = {Dtype.FLOAT32: np.dtype(precision), Dtype.COMPLEX64: np.result_type(precision, np.complex64)}
    values: dict[Node, np.ndarray] = {}
    with np.errstate(all="ignore"):
        for node in walk(roots):
            shape, args = node.shape(grid), [values[arg] for arg in node.args]
            context = () if node.op in ELEMENTWISE else (Context(node, grid, env),)
            values[node] = np.empty(shape, dtypes.get(node.type.dtype, node.dtype))
            values[node][...] = SPECS[node.op].meaning(*context, *args)
    return [values[root] for root in roots]


def over_steps(numbers: Sequence[Node], env: Environment, steps: range) -> list[np.ndarray]:
    """Evaluate scalars that read no field, at a whole range of steps at once."""
    values: dict[Node, Any] = {}
    with np.errstate(all="ignore"):
        for node in walk(numbers):
            context = () if node.op in ELEMENTWISE else (Context(node, (1, 1), env),)
            value = SPECS[node.op].meaning(*context, *(values[arg] for arg in node.args))
            value = np.arange(steps.start, steps.stop) if node.op is Op.STEP else value
            values[node] = np.asarray(value, complex if node.type.complex else float)
    return [values[number] for number in numbers]
