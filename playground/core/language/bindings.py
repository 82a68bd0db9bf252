"""Bindings: sliders that follow expressions."""

from collections.abc import Mapping
from graphlib import CycleError, TopologicalSorter

from playground.core.ir import builders
from playground.core.ir.graph import Node, leaves, walk
from playground.core.ir.types import Domain
from playground.core.language import vectors
from playground.core.language.params import Param
from playground.core.language.vectors import Operand
from playground.errors import InputError


def followed(slider: Param, value: Operand) -> dict[Node, Node]:
    """Each of the slider's `PARAM` nodes, and what it follows."""
    value = vectors.each(builders.as_scalar, value)
    own, given = vectors.channels(slider.operand), vectors.channels(value)
    if slider.kind == "choice":
        raise InputError(f"{slider.name} is a choice, and cannot follow an expression")
    if value.type.domain is not Domain.SCALAR or value.type.complex or len(given) not in (1, len(own)):
        raise InputError(
            f"{slider.name} can follow only one real number, the same in every cell, such as 0.3 * bass"
        )
    return dict(zip(own, given * (len(own) // len(given)), strict=True))


def resolved(bound: Mapping[Node, Node]) -> dict[Node, Node]:
    """In a binding, its own name is the slider's value, and another bound slider's is what that follows."""
    needs = {
        node: [leaf for leaf in leaves([value]) if leaf in bound and leaf is not node]
        for node, value in bound.items()
    }
    try:
        order = list(TopologicalSorter(needs).static_order())
    except CycleError as error:
        names = " and ".join(node.attr for node in error.args[1][1:])
        raise InputError(f"{names} follow each other") from None
    found: dict[Node, Node] = {}
    for slider in order:
        done = dict(found)
        for node in walk([bound[slider]]):
            done.setdefault(node, node.with_args([done[arg] for arg in node.args]))
        found[slider] = done[bound[slider]]
    return found
