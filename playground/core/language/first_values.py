"""Works out the numbers of an array input that has both a shape and a default, such as random weights."""

import math

import numpy as np

from playground.core.ir.graph import Node, as_field, leaves, walk
from playground.core.ir.interpreter import interpret
from playground.core.ir.meanings import Environment
from playground.core.ir.specs import COLLECTIVE
from playground.core.language.checker import Checker
from playground.core.language.source import Snippet
from playground.errors import InputError

MOST_WORK = 1 << 25  # numbers times operations, so that reading a preset stays quick
_STREAMS, _TO_AN_INPUT = 4 << 16, 1 << 10  # of noise, past those of the rest of the preset


def first_values(source: Snippet, shape: tuple[int, ...], index: int) -> np.ndarray:
    """Evaluate an expression on a grid of the array's own shape. Each input's `index` has other noise."""
    checker = Checker({}, {})
    checker.stream = _STREAMS + _TO_AN_INPUT * index
    value = checker.expression(source, {})
    work = walk([value]) if isinstance(value, Node) and not value.type.complex else []
    if not work or len(shape) > 2 or leaves(work[-1:]) or any(node.op in COLLECTIVE for node in work):
        raise InputError(
            'with a shape, of one or two axes, a default is a real value for each cell, as in "0.1 * noise()"'
        )
    if math.prod(shape) * len(work) > MOST_WORK:
        raise InputError("this array is too large to be filled by its default; give it a file")
    (cells,) = interpret([as_field(work[-1])], (math.prod(shape[:-1]), shape[-1]), Environment(), np.float32)
    if not np.isfinite(cells).all():
        raise InputError("its default is NaN or infinite")
    return cells.reshape(shape)
