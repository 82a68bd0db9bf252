"""Evaluates a graph in NumPy, one node at a time. It is the reference that every back end is held to."""

from collections.abc import Callable, Iterator, Sequence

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

    def value_of(node: Node, args: list[np.ndarray]) -> np.ndarray:
        context = () if node.op in ELEMENTWISE else (Context(node, grid, env),)
        value = np.empty(node.shape(grid), dtypes.get(node.type.dtype, node.dtype))
        value[...] = SPECS[node.op].meaning(*context, *args)
        return value

    return _evaluate(roots, value_of)


def over_steps(numbers: Sequence[Node], env: Environment, steps: range) -> list[np.ndarray]:
    """Evaluate scalars that read no field, at a whole range of steps at once."""

    def value_of(node: Node, args: list[np.ndarray]) -> np.ndarray:
        context = () if node.op in ELEMENTWISE else (Context(node, (1, 1), env),)
        value = SPECS[node.op].meaning(*context, *args)
        value = np.arange(steps.start, steps.stop) if node.op is Op.STEP else value
        return np.asarray(value, complex if node.type.complex else float)

    return _evaluate(numbers, value_of)


def _evaluate(
    roots: Sequence[Node], value_of: Callable[[Node, list[np.ndarray]], np.ndarray]
) -> list[np.ndarray]:
    """Evaluate the roots and what they need. A branch of `where` that nothing takes is skipped."""
    values: dict[Node, np.ndarray] = {}

    def needed(node: Node) -> Iterator[Node]:
        """Yield the arguments that it needs, and then evaluate it. `walk` finishes each before the next."""
        args = node.args
        if node.op is Op.WHERE:
            yield (condition := args[0])
            if (holds := values[condition].all()) or not values[condition].any():
                taken = args[1 if holds else 2]
                args = condition, taken, taken
        yield from args
        values[node] = value_of(node, [values[arg] for arg in args])

    with np.errstate(all="ignore"):
        walk(roots, needed)
    return [values[root] for root in roots]
