"""The typed graph: its nodes, and how to build, walk and rewrite them."""

from __future__ import annotations

import threading
import weakref
from collections.abc import Callable, Container, Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import replace
from typing import Any, ClassVar

import numpy as np

from playground.core.ir.ops import Op
from playground.core.ir.specs import ELEMENTWISE, SPECS
from playground.core.ir.types import FIELD, SCALAR, Domain, MisuseError, Precision, Shape, Type, join

_current_budget: ContextVar[Budget | None] = ContextVar("budget", default=None)


class Budget:
    """A limit on unrolled work. Each node that this thread makes inside `charged` counts against it."""

    current = staticmethod(_current_budget.get)

    def __init__(self, limit: int) -> None:
        self._limit, self._spent = limit, 0

    def spend(self, count: int = 1) -> None:
        self._spent += count
        if self._spent > self._limit:
            raise MisuseError(
                f"loops, functions and vectors may unroll to at most {self._limit:,} operations"
            )

    @contextmanager
    def charged(self) -> Iterator[None]:
        token = _current_budget.set(self)
        try:
            yield
        finally:
            _current_budget.reset(token)


def _binary(op: Op) -> Callable[[Node, NodeLike], Node]:
    return lambda self, other: apply(op, self, other)


def _reflected(op: Op) -> Callable[[Node, NodeLike], Node]:
    return lambda self, other: apply(op, other, self)


class Node:
    """One immutable value in a graph. Equal expressions are the same object, so identity is equality."""

    __slots__ = ("__weakref__", "_half", "args", "attr", "op", "type")
    op: Op
    args: tuple[Node, ...]
    type: Type
    attr: Any
    _half: Node | None

    _existing: ClassVar[weakref.WeakValueDictionary[Hashable, Node]] = weakref.WeakValueDictionary()
    _lock = threading.RLock()

    def __new__(cls, op: Op, args: Sequence[Node], type: Type, attr: Hashable = None) -> Node:
        # Arguments go in by id so that the table keeps nothing alive; repr tells 0.0 from -0.0.
        key = (op, tuple(map(id, args)), type, repr(attr) if op is Op.CONST else attr)
        if budget := Budget.current():
            budget.spend(1 + len(args) // 8)
        with cls._lock:
            node = cls._existing.get(key)
            if node is None:
                node = cls._existing[key] = super().__new__(cls)
                node.op, node.args, node.type, node.attr, node._half = op, tuple(args), type, attr, None
            return node

    def __repr__(self) -> str:
        return f"<{self.op}{'' if self.attr is None else f' {self.attr}'}>"

    @property
    def dtype(self) -> np.dtype[Any]:
        return np.dtype(self.type.dtype.value)

    def dtype_at(self, precision: Precision) -> np.dtype[Any]:
        """The type of its array, in a loop of some precision."""
        return np.dtype(self.type.dtype.at(precision).value)

    def shape(self, grid: Shape) -> Shape:
        return self.type.shape(grid)

    def with_args(self, args: Sequence[Node]) -> Node:
        """The same operation on other values, with nothing simplified."""
        return Node(self.op, args, self.type, self.attr)

    __add__, __radd__ = _binary(Op.ADD), _reflected(Op.ADD)
    __sub__, __rsub__ = _binary(Op.SUBTRACT), _reflected(Op.SUBTRACT)
    __mul__, __rmul__ = _binary(Op.MULTIPLY), _reflected(Op.MULTIPLY)
    __truediv__, __rtruediv__ = _binary(Op.DIVIDE), _reflected(Op.DIVIDE)
    __lt__, __gt__ = _binary(Op.LESS), _reflected(Op.LESS)
    __le__, __ge__ = _binary(Op.LESS_EQUAL), _reflected(Op.LESS_EQUAL)

    def __neg__(self) -> Node:
        return apply(Op.NEGATIVE, self)


NodeLike = Node | float | complex

_NEUTRAL = {Op.ADD: 0, Op.SUBTRACT: 0, Op.MULTIPLY: 1, Op.DIVIDE: 1}


def as_node(value: NodeLike) -> Node:
    """A number as a constant node. A node is returned as it is."""
    if isinstance(value, Node):
        return value
    if isinstance(value, complex):
        return Node(Op.CONST, (), SCALAR.with_complex(True), complex(value))
    return Node(Op.CONST, (), SCALAR, float(value))


def param(name: str) -> Node:
    """A leaf for a named number, which can change without a compile."""
    return Node(Op.PARAM, (), SCALAR, name)


def stored(name: str, type: Type = FIELD) -> Node:
    """A leaf for an array that the back end holds under a name, such as a field or a mask."""
    return Node(Op.INPUT, (), type, name)


def make(op: Op, *args: Node, attr: Hashable = None) -> Node:
    """Make a node, of the type that the operation's spec gives."""
    rule = SPECS[op].result
    assert rule, f"{op} has no type of its own"
    return Node(op, args, rule([arg.type for arg in args], attr), attr)


def apply(op: Op, *values: NodeLike) -> Node:
    """Make an elementwise node, folded or simplified where that changes no more than the rounding."""
    args = [as_node(value) for value in values]
    spec, joined = SPECS[op], join(arg.type for arg in args)
    if joined.complex and not spec.takes_complex:
        raise MisuseError("this needs real values; take real(...), imag(...) or abs(...) first")
    assert spec.result
    type = spec.result([joined], None)
    if type.domain is Domain.HALF:
        args = [_as_half(arg) for arg in args]
    if all(arg.op is Op.CONST for arg in args):
        with np.errstate(all="ignore"):
            value = spec.meaning(*(np.asarray(arg.attr) for arg in args))
        number = complex(value) if type.complex else float(value)
        return Node(Op.CONST, (), SCALAR.with_dtype(type.dtype), number)
    simpler = _simplify(op, args)
    return Node(op, args, type) if simpler is None else broadcast(simpler, type)


def _simplify(op: Op, args: list[Node]) -> Node | None:
    first, last = args[0], args[-1]
    if op in (Op.REAL, Op.IMAG) and first.op is Op.COMPLEX:
        return first.args[op is Op.IMAG]
    if op in (Op.REAL, Op.IMAG, Op.CONJ) and not first.type.complex:
        return as_node(0) if op is Op.IMAG else first
    if op in _NEUTRAL and last.op is Op.CONST and last.attr == _NEUTRAL[op]:
        return first
    if op in (Op.ADD, Op.MULTIPLY) and first.op is Op.CONST:
        return apply(op, last, first)
    if op is Op.MULTIPLY and first.type.complex != last.type.complex:
        # Keeping the parts apart lets exp(2j * pi * x) run as a plain cosine and sine.
        both, factor = (first, last) if first.type.complex else (last, first)
        if both.op in (Op.CONST, Op.COMPLEX):
            parts = [apply(part, both) for part in (Op.REAL, Op.IMAG)]
            return apply(Op.COMPLEX, *(part if is_zero(part) else part * factor for part in parts))
    if op is Op.MULTIPLY and first is last and first.op is Op.ABS and first.args[0].type.complex:
        real, imag = (apply(part, first.args[0]) for part in (Op.REAL, Op.IMAG))
        return real * real + imag * imag  # with no root
    if op is Op.EQUAL and first.type.complex != last.type.complex:
        return apply(op, *map(as_complex, args))
    if op is Op.NOT_EQUAL and first.type.complex != last.type.complex:
        return 1 - apply(Op.EQUAL, *args)
    if op is Op.WHERE and args[1].type.complex != last.type.complex:
        return apply(op, first, *map(as_complex, args[1:]))
    return None


def is_zero(node: Node) -> bool:
    while node.op is Op.BROADCAST:
        node = node.args[0]
    return node.op is Op.CONST and node.attr == 0


def broadcast(node: Node, type: Type) -> Node:
    """Broadcast a node to a type that is at least as wide."""
    if type.complex:
        node = as_complex(node)
    if type.domain is Domain.HALF:
        node = _as_half(node)
    if node.type == type:
        return node
    return Node(Op.BROADCAST, node.args if node.op is Op.BROADCAST else (node,), type)


def as_complex(node: Node) -> Node:
    return node if node.type.complex else apply(Op.COMPLEX, node, 0)


def as_field(node: Node) -> Node:
    if node.type.domain is Domain.HALF:
        raise MisuseError("this needs a field, not a half spectrum; go back with irfft2(...) first")
    return broadcast(node, FIELD.with_complex(node.type.complex))


def as_array(node: Node) -> Node:
    """Give a node a definite layout: a number or a function of frequency becomes a field."""
    return node if node.type.domain >= Domain.FIELD else as_field(node)


def _as_half(node: Node) -> Node:
    """Lay a function of frequency over the half spectrum. Anything else is returned as it is."""
    if node.type.domain is not Domain.FREQUENCY:
        return node

    def unconverted(each: Node) -> list[Node]:
        return [arg for arg in each.args if arg.type.domain is Domain.FREQUENCY and not arg._half]

    for each in walk([node], unconverted):
        half = replace(each.type, domain=Domain.HALF)
        each._half = Node(each.op, [arg._half or arg for arg in each.args], half, each.attr)
    assert node._half
    return node._half


def walk(
    roots: Iterable[Node], children: Callable[[Node], Iterable[Node]] = lambda node: node.args
) -> list[Node]:
    """List the nodes reached, each after its arguments. It does not recurse: a step can be 10,000 deep."""
    order: list[Node] = []
    seen: set[Node] = set()
    path: list[Node] = []
    pending = [iter(roots)]
    while pending:
        for node in pending[-1]:
            if node not in seen:
                seen.add(node)
                path.append(node)
                pending.append(iter(children(node)))
                break
        else:
            pending.pop()
            if path:
                order.append(path.pop())
    return order


def walk_until(roots: Iterable[Node], boundary: Container[Node]) -> list[Node]:
    """Walk a graph as far as the boundary's nodes, and no further."""
    return walk(roots, lambda node: () if node in boundary else node.args)


def rewrite(roots: Sequence[Node], rule: Callable[[Node], Node | None]) -> list[Node]:
    """Rebuild a graph from the leaves up, simplifying it, and replace each node that `rule` gives one for."""
    return _rebuilt(roots, rule, _simplified_with_args)


def substitute(roots: Sequence[Node], rule: Callable[[Node], Node | None]) -> list[Node]:
    """Rebuild a graph as `rewrite` does, but simplify nothing."""
    return _rebuilt(roots, rule, Node.with_args)


def replaced(roots: Sequence[Node], others: Mapping[Node, Node]) -> list[Node]:
    """Rebuild a graph with some of its nodes swapped for others, all at once, and nothing simplified."""
    done = dict(others)
    for node in walk_until(roots, others):
        if node not in others:
            done[node] = node.with_args([done[arg] for arg in node.args])
    return [done[root] for root in roots]


def _rebuilt(
    roots: Sequence[Node], rule: Callable[[Node], Node | None], remake: Callable[[Node, Sequence[Node]], Node]
) -> list[Node]:
    done: dict[Node, Node] = {}
    for node in walk(roots):
        args = tuple(done[arg] for arg in node.args)
        rebuilt = node if args == node.args else remake(node, args)
        done[node] = rule(rebuilt) or rebuilt
    return [done[root] for root in roots]


def _simplified_with_args(node: Node, args: Sequence[Node]) -> Node:
    if node.op not in ELEMENTWISE:
        return node.with_args(args)
    return broadcast(args[0] if node.op is Op.BROADCAST else apply(node.op, *args), node.type)


def dependents(order: Iterable[Node], is_source: Callable[[Node], bool]) -> set[Node]:
    """The nodes of a `walk` that are a source or are made from one."""
    found: set[Node] = set()
    for node in order:
        if is_source(node) or not found.isdisjoint(node.args):
            found.add(node)
    return found


def reads_step(node: Node) -> bool:
    """Whether a node itself reads the step count, as time and moving noise do."""
    return node.op in (Op.STEP, Op.STEP_IN_EPOCH) or (node.op is Op.RANDOM and node.attr.moving)


def leaves(roots: Iterable[Node]) -> list[Node]:
    """The parameters and arrays that the roots are made from."""
    return [node for node in walk(roots) if node.op in (Op.PARAM, Op.INPUT)]
