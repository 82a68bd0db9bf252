"""The plain interpreter: one node at a time, on whole arrays.

It computes whatever is hoisted out of a step, and the faster paths are tested against it.
"""

from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np

from playground.backends.base import Backend, dtype_of
from playground.backends.cpu import forms, memory
from playground.ir.graph import Node, walk_until


def evaluate(
    roots: Sequence[Node],
    extents: Mapping[Node, forms.Extent],
    known: Mapping[Node, np.ndarray],
    backend: Backend,
) -> list[np.ndarray]:
    """`known` holds the fields, and anything else that need not be computed again."""
    order = [node for node in walk_until(roots, known) if node not in known]
    uses = Counter([*roots, *(arg for node in order for arg in node.args)])
    values = dict(known)
    lines = forms.Site.scratch(backend.shape)
    with np.errstate(all="ignore"):
        for node in order:
            values[node] = memory.allocate(extents[node], dtype_of(node))
            forms.bind(node, backend, 0, lines)(*(values[arg] for arg in node.args), out=values[node])
            for arg in node.args:
                uses[arg] -= 1
                if not uses[arg]:
                    del values[arg]
    return [values[root] for root in roots]
