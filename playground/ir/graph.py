"""The typed graph: immutable nodes, shared wherever two expressions are the same.

Besides the cell-by-cell operations in `primitives`, a back end meets these, with `attr` in brackets:

    const [number]  param [name]  input [name]  table [Table]  step  col  row
    random(i, j) [stream, moving]         two uniform numbers in (0, 1), as one complex value
    sum(a) min(a) max(a) [axis or None]
    scan(a[, k]) [kind, axis, reverse, exclusive]      kind is "sum", "max" or "smear"
    box(a, radius) [axis]                 a wrapped mean along one axis
    roll(a, down, right)  sample(a, col, row) [edge]
    stencil(a, *weights) [shape]          convolution with a small kernel
    convolve(a, kernel, reach_down, reach_right)       the same with a kernel centred on the origin cell
    rfft2(a)  irfft2(a)  fft2(a)  ifft2(a)

Only the transforms and the primitives take complex values. `lowering` removes the rest:
width, height, choose, taps and conv.
"""

from __future__ import annotations

import threading
import weakref
from collections.abc import Callable, Container, Hashable, Iterable, Sequence
from dataclasses import replace
from typing import Any, ClassVar

import numpy as np

from playground.ir.primitives import PRIMITIVES
from playground.ir.types import FIELD, SCALAR, Domain, MisuseError, Type, join


class Node:
    """One value. Equal expressions are the same object, so identity is equality."""

    __slots__ = ("__weakref__", "_half", "args", "attr", "op", "type")
    op: str
    args: tuple[Node, ...]
    type: Type
    attr: Any
    _half: Node | None

    _existing: ClassVar[weakref.WeakValueDictionary[Hashable, Node]] = weakref.WeakValueDictionary()
    _lock = threading.RLock()

    def __new__(cls, op: str, args: Sequence[Node], type: Type, attr: Hashable = None) -> Node:
        # Arguments go in by id so that the table keeps nothing alive; repr tells 0.0 from -0.0.
        key = (op, tuple(map(id, args)), type, repr(attr) if op == "const" else attr)
        with cls._lock:
            node = cls._existing.get(key)
            if node is None:
                node = cls._existing[key] = super().__new__(cls)
                node.op, node.args, node.type, node.attr, node._half = op, tuple(args), type, attr, None
            return node

    def __repr__(self) -> str:
        return f"<{self.op}{'' if self.attr is None else f' {self.attr}'}>"

    def __add__(self, other: Value) -> Node:
        return apply("add", self, other)

    def __radd__(self, other: Value) -> Node:
        return apply("add", other, self)

    def __sub__(self, other: Value) -> Node:
        return apply("subtract", self, other)

    def __rsub__(self, other: Value) -> Node:
        return apply("subtract", other, self)

    def __mul__(self, other: Value) -> Node:
        return apply("multiply", self, other)

    def __rmul__(self, other: Value) -> Node:
        return apply("multiply", other, self)

    def __truediv__(self, other: Value) -> Node:
        return apply("divide", self, other)

    def __rtruediv__(self, other: Value) -> Node:
        return apply("divide", other, self)

    def __neg__(self) -> Node:
        return apply("negative", self)

    def __lt__(self, other: Value) -> Node:
        return apply("less", self, other)

    def __le__(self, other: Value) -> Node:
        return apply("less_equal", self, other)

    def __gt__(self, other: Value) -> Node:
        return apply("less", other, self)

    def __ge__(self, other: Value) -> Node:
        return apply("less_equal", other, self)


Value = Node | float | complex

_TAKE_COMPLEX = {"add", "subtract", "multiply", "divide", "negative", "equal", "not_equal", "where", "abs"}
_TAKE_COMPLEX |= {"real", "imag", "conj"}
_NEUTRAL = {"add": 0, "subtract": 0, "multiply": 1, "divide": 1}


def lift(value: Value) -> Node:
    if isinstance(value, Node):
        return value
    if isinstance(value, complex):
        return Node("const", (), SCALAR.with_complex(True), complex(value))
    return Node("const", (), SCALAR, float(value))


def param(name: str) -> Node:
    """A number that can change without a compile."""
    return Node("param", (), SCALAR, name)


def stored(name: str, type: Type = FIELD) -> Node:
    """An array that the back end holds under a name: a field or a mask."""
    return Node("input", (), type, name)


def apply(op: str, *values: Value) -> Node:
    """A cell-by-cell primitive, simplified where that changes no result."""
    args = [lift(value) for value in values]
    joined = join(arg.type for arg in args)
    if joined.complex and op not in _TAKE_COMPLEX:
        raise MisuseError("this needs real values; take real(...), imag(...) or abs(...) first")
    result = PRIMITIVES[op].result
    type = joined if result == "joined" else joined.with_complex(result == "complex")
    if type.domain is Domain.HALF:
        args = [_as_half(arg) for arg in args]
    if all(arg.op == "const" for arg in args):
        out = np.empty((), np.complex128 if type.complex else np.float64)
        with np.errstate(all="ignore"):
            PRIMITIVES[op].cpu(*(np.asarray(arg.attr) for arg in args), out=out)
        return lift(out.item())
    simpler = _simplify(op, args)
    return Node(op, args, type) if simpler is None else spread(simpler, type)


def _simplify(op: str, args: list[Node]) -> Node | None:
    first, last = args[0], args[-1]
    if op in ("real", "imag") and first.op == "complex":
        return first.args[op == "imag"]
    if op in ("real", "imag", "conj") and not first.type.complex:
        return lift(0) if op == "imag" else first
    if op in _NEUTRAL and last.op == "const" and last.attr == _NEUTRAL[op]:
        return first
    if op in ("add", "multiply") and first.op == "const":
        return apply(op, last, first)
    if op == "multiply" and first.type.complex != last.type.complex:
        # Keeping the parts apart lets exp(2j * pi * x) run as a plain cosine and sine.
        both, factor = (first, last) if first.type.complex else (last, first)
        if both.op in ("const", "complex"):
            parts = [apply(part, both) for part in ("real", "imag")]
            return apply("complex", *(part if is_zero(part) else part * factor for part in parts))
    if op == "equal" and first.type.complex != last.type.complex:
        return apply(op, *map(as_complex, args))
    if op == "not_equal" and first.type.complex != last.type.complex:
        return 1 - apply("equal", *args)
    if op == "where" and args[1].type.complex != last.type.complex:
        return apply(op, first, *map(as_complex, args[1:]))
    return None


def is_zero(node: Node) -> bool:
    while node.op == "spread":
        node = node.args[0]
    return node.op == "const" and node.attr == 0


def spread(node: Node, type: Type) -> Node:
    """`node` broadcast to a type that is at least as wide."""
    if type.complex:
        node = as_complex(node)
    if type.domain is Domain.HALF:
        node = _as_half(node)
    if node.type == type:
        return node
    return Node("spread", node.args if node.op == "spread" else (node,), type)


def as_complex(node: Node) -> Node:
    return node if node.type.complex else apply("complex", node, 0)


def as_field(node: Node) -> Node:
    if node.type.domain is Domain.HALF:
        raise MisuseError("this needs a field, not a half spectrum; go back with irfft2(...) first")
    return spread(node, FIELD.with_complex(node.type.complex))


def as_array(node: Node) -> Node:
    """`node` with a settled layout: a number or a function of frequency becomes a field."""
    return node if node.type.domain >= Domain.FIELD else as_field(node)


def _as_half(node: Node) -> Node:
    """A function of frequency, laid over the half spectrum; anything else as it is."""
    if node.type.domain is not Domain.FREQUENCY:
        return node

    def unconverted(each: Node) -> list[Node]:
        return [arg for arg in each.args if arg.type.domain is Domain.FREQUENCY and not arg._half]

    for each in walk([node], unconverted):
        half = replace(each.type, domain=Domain.HALF)
        if each.op == "fx":
            each._half = Node("half_fx", (), half)
        else:
            each._half = Node(each.op, [arg._half or arg for arg in each.args], half, each.attr)
    assert node._half
    return node._half


def walk(
    roots: Iterable[Node], below: Callable[[Node], Sequence[Node]] = lambda node: node.args
) -> list[Node]:
    """Every node reached, each after its arguments. No recursion: a step can be 10,000 nodes deep."""
    order: list[Node] = []
    seen: set[Node] = set()
    path: list[Node] = []
    pending = [iter(roots)]
    while pending:
        for node in pending[-1]:
            if node not in seen:
                seen.add(node)
                path.append(node)
                pending.append(iter(below(node)))
                break
        else:
            pending.pop()
            if path:
                order.append(path.pop())
    return order


def walk_until(roots: Iterable[Node], boundary: Container[Node]) -> list[Node]:
    """As `walk`, reaching the boundary's nodes but nothing behind them."""
    return walk(roots, lambda node: () if node in boundary else node.args)


def rewrite(roots: Sequence[Node], rule: Callable[[Node], Node | None]) -> list[Node]:
    """The roots rebuilt from the leaves up, with each node replaced by what `rule` gives for it."""
    done: dict[Node, Node] = {}
    for node in walk(roots):
        args = tuple(done[arg] for arg in node.args)
        if args == node.args:
            rebuilt = node
        elif node.op in PRIMITIVES:
            rebuilt = spread(args[0] if node.op == "spread" else apply(node.op, *args), node.type)
        else:
            rebuilt = Node(node.op, args, node.type, node.attr)
        done[node] = rule(rebuilt) or rebuilt
    return [done[root] for root in roots]


def dependents(order: Iterable[Node], is_source: Callable[[Node], bool]) -> set[Node]:
    """The nodes of a `walk` that are a source or are made from one."""
    found: set[Node] = set()
    for node in order:
        if is_source(node) or not found.isdisjoint(node.args):
            found.add(node)
    return found


def ticks(node: Node) -> bool:
    """Whether the node itself reads the step count."""
    return node.op == "step" or (node.op == "random" and node.attr[1])
