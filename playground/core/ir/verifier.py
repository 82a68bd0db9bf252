"""Checks each node against its spec, so that a faulty pass is caught where it acts and not in a kernel."""

from collections.abc import Container, Iterable
from typing import Any, Literal, get_args, get_origin

from playground.core.ir.graph import Node, walk
from playground.core.ir.ops import Op
from playground.core.ir.specs import SPECS
from playground.core.ir.types import MisuseError, join


class InvalidGraphError(Exception):
    """A bug in the compiler. No preset should be able to cause one."""


def verify(roots: Iterable[Node], forbidden: Container[Op] = ()) -> None:
    for node in walk(roots):
        try:
            fault = "should be gone by now" if node.op in forbidden else _fault(node)
        except MisuseError as error:
            fault = str(error)
        if fault:
            raise InvalidGraphError(f"{node!r} of {list(node.args)}: {fault}")


def _fault(node: Node) -> str | None:
    spec, types = SPECS[node.op], [arg.type for arg in node.args]
    if spec.arity not in (None, len(types)):
        return f"takes {spec.arity} arguments"
    if not _is_a(node.attr, spec.attr):
        return f"its attribute should be {spec.attr}"
    if not spec.takes_complex and any(each.complex for each in types):
        return "takes real values only"
    if spec.result and node.type != (expected := spec.result(types, node.attr)):
        return f"its type should be {expected}, not {node.type}"
    if node.op is Op.BROADCAST and join([*types, node.type]) != node.type:
        return f"cannot narrow {types[0]} to {node.type}"
    return None


def _is_a(value: object, kind: Any) -> bool:
    if get_origin(kind) is Literal:
        return value in get_args(kind)
    if get_origin(kind) is tuple:
        return isinstance(value, tuple) and tuple(map(type, value)) == get_args(kind)
    return value is None if kind is None else isinstance(value, kind)
