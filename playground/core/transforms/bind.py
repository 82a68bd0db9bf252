"""Bindings: parameters that follow expressions, written into a system's graphs."""

from collections.abc import Mapping, Sequence
from functools import lru_cache, partial

from playground.core.ir.graph import Node, substitute, walk
from playground.core.ir.params import FLOAT32_MAX
from playground.core.ir.system import System
from playground.core.ir.types import Domain
from playground.core.language.library import maths, signals


def bind(system: System, followed: Mapping[Node, Node]) -> System:
    """Have each of these `PARAM` nodes follow a graph. While that is not finite, it keeps its own value.

    The parameter stays a parameter inside its own graph, so moving its slider compiles nothing.
    """
    guarded = tuple(
        (own, maths.where(maths.abs_(new) <= FLOAT32_MAX, new, own)) for own, new in followed.items()
    )
    return system.with_rewrite(partial(_replaced, guarded)) if guarded else system


def reads_no_field(value: Node) -> bool:
    """Whether a binding is made of numbers and sound alone, and so has a value before the fields do."""
    return all(node.type.domain is Domain.SCALAR or node is signals.SPECTRUM for node in walk([value]))


def _replaced(pairs: tuple[tuple[Node, Node], ...], roots: Sequence[Node]) -> Sequence[Node]:
    return _substituted(pairs, tuple(roots))


@lru_cache(maxsize=128)  # the window asks for the same views at every frame
def _substituted(pairs: tuple[tuple[Node, Node], ...], roots: tuple[Node, ...]) -> Sequence[Node]:
    return substitute(roots, dict(pairs).get)
