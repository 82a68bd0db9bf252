"""Keeps time exact in a long run, at no cost to a step.

A float32 counts steps only to 2^24. So `n` is split into the start of its epoch, a float64 parameter that
changes about once a minute, and the steps since. Each sum or product of `n`, `t` or `beats` is followed as
such a large part and a float32 rest. What is periodic takes whole periods off the first before it adds the
second. The host works the large parts out, or they are hoisted, as anything made from parameters is.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

from playground.core.ir.graph import (
    Node,
    apply,
    as_node,
    broadcast,
    is_zero,
    param,
    reads_step,
    substitute,
    walk,
)
from playground.core.ir.meanings import EPOCH
from playground.core.ir.ops import Op
from playground.core.ir.specs import ELEMENTWISE
from playground.core.ir.types import SCALAR, Domain, Dtype, Shape
from playground.core.schedule.rewrites import complex_parts

_GROWING_PARAMS = ("signal beats",)
_NOISE_PERIOD = 2**22  # of a moving lattice, whose places must stay whole numbers in a float32
_HOST_OPS = (
    Op.CONST, Op.PARAM, Op.ADD, Op.SUBTRACT, Op.MULTIPLY, Op.DIVIDE, Op.NEGATIVE, Op.MINIMUM, Op.MAXIMUM,
    Op.SQRT, Op.POWER, Op.EXP, Op.LOG, Op.SIN, Op.COS,
)  # fmt: skip
_COMPARISONS = (Op.LESS, Op.LESS_EQUAL, Op.EQUAL, Op.NOT_EQUAL)


class _Split(NamedTuple):
    """A value that grows with time, as the sum of two."""

    large: Node  # float64
    rest: Node  # float32

    @property
    def whole(self) -> Node:
        return self.large + _double(self.rest)


def exact_time(roots: Sequence[Node], grid: Shape) -> list[Node]:
    """Rewrite graphs to be right at any step count. Those that never wrap time round are unchanged."""
    rewriter = _Rewriter(grid)
    return substitute(roots, rewriter.rewritten)


class _Rewriter:
    """Rewrites each node after its arguments, and remembers the split of each that grows with time."""

    def __init__(self, grid: Shape) -> None:
        self._grid = grid
        self._splits: dict[Node, _Split] = {}
        self._floors: dict[Node, tuple[Node, Node]] = {}  # each floor's argument, and that one's fraction

    def rewritten(self, node: Node) -> Node:
        if node.op is Op.STEP:
            return self._joined(_Split(_double(param(EPOCH)), Node(Op.STEP_IN_EPOCH, (), SCALAR)))
        if node.op is Op.PARAM and node.attr in _GROWING_PARAMS:
            self._splits[node] = _Split(_double(node), as_node(0))
        if self._splits.keys().isdisjoint(node.args):
            return node
        if node.type.complex and node.op in ELEMENTWISE:
            return self._complex(node)
        if node.op in (Op.REAL, Op.IMAG):
            return node.args[0].args[node.op is Op.IMAG]
        if (periodic := self._periodic(node)) is not None:
            return broadcast(periodic, node.type)
        if node.op in (Op.FLOOR, Op.CEIL, Op.ROUND, Op.FLOOR_DIVIDE):
            return self._rounded(node)
        if split := self._linear(node):
            if node.op in (Op.ADD, Op.SUBTRACT) and node.type.domain is Domain.SCALAR:
                return self._joined(split)  # most of it may cancel, as in t - 3600
            self._splits[node] = split
        return node

    def _joined(self, split: _Split) -> Node:
        """The float32 sum of the two parts, which is remembered to be that."""
        node = split.rest + _single(split.large)
        self._splits[node] = split
        return node

    def _complex(self, node: Node) -> Node:
        """Rewrite a complex value as its two real parts."""
        parts = node.args if node.op is Op.COMPLEX else complex_parts(node)
        if not parts:
            return node
        real, imag = (self._rewrite_all(broadcast(part, node.type.with_complex(False))) for part in parts)
        node = Node(Op.COMPLEX, (real, imag), node.type)
        self._splits[node] = self._splits.get(real) or self._split_of(imag)  # only to mark it
        return node

    def _rewrite_all(self, root: Node) -> Node:
        """Rewrite every node of a small graph that was made here."""
        done: dict[Node, Node] = {}
        for node in walk([root], lambda each: () if each in self._splits else each.args):
            known = node in self._splits
            done[node] = node if known else self.rewritten(node.with_args([done[arg] for arg in node.args]))
        return done[root]

    def _split_of(self, node: Node) -> _Split:
        return self._splits.get(node) or _Split(_double(as_node(0)), node)

    def _linear(self, node: Node) -> _Split | None:
        """The split of a sum, a product or a choice."""
        args = list(map(self._split_of, node.args))
        first, last = args[0], args[-1]
        match node.op:
            case Op.BROADCAST:
                return first
            case Op.ADD | Op.SUBTRACT | Op.NEGATIVE:
                if len(grows := self._splits.keys() & node.args) == 1:
                    large = self._splits[grows.pop()].large
                    args = [self._splits.get(arg) or _addend(arg, large) for arg in node.args]
                return _Split(*(apply(node.op, *parts) for parts in zip(*args, strict=True)))
            case Op.MULTIPLY if all(arg in self._splits for arg in node.args):
                return _Split(first.whole * last.whole, as_node(0))
            case Op.MULTIPLY:
                split, factor = (
                    (first, node.args[1]) if node.args[0] in self._splits else (last, node.args[0])
                )
                return _Split(split.large * _double(factor), _times(split.rest, factor))
            case Op.DIVIDE if node.args[1] not in self._splits:
                divisor = node.args[1]
                if divisor.type.domain is Domain.SCALAR:
                    return _Split(first.large / _double(divisor), _times(first.rest, 1 / divisor))
                return _Split(first.large * _double(1 / divisor), _times(first.rest, 1 / divisor))
            case Op.WHERE if node.args[0] not in self._splits:
                return _chosen(node.args[0], args[1], last)
            case Op.MINIMUM | Op.MAXIMUM:
                return _chosen(apply(Op.EQUAL, node, node.args[0]), first, last)
            case Op.ABS if not node.args[0].type.complex:
                return _chosen(node.args[0] < 0, _Split(-first.large, -first.rest), first)
        return None

    def _periodic(self, node: Node) -> Node | None:
        """Rewrite a node that stays bounded although an argument grows. None for any other."""
        args = node.args
        match node.op:
            case Op.SIN | Op.COS | Op.TAN:
                large, rest = self._splits[args[0]]
                return apply(node.op, rest + 2 * math.pi * _nearest_cycle(large, 2 * math.pi))
            case Op.REMAINDER if args[1] not in self._splits:
                (large, rest), period = self._splits[args[0]], _double(args[1])
                left = _single(large - apply(Op.FLOOR, large / period) * period)
                left = apply(Op.WHERE, left * args[1] < 0, 0, left)  # the quotient was rounded up to a whole
                return apply(Op.REMAINDER, rest + left, args[1])
            case Op.SUBTRACT if args[1] in self._floors and self._floors[args[1]][0] is args[0]:
                return self._floors[args[1]][1]
            case op if op in _COMPARISONS and all(arg.type == SCALAR for arg in args):
                if any(self._split_of(arg).rest.op is Op.STEP_IN_EPOCH for arg in args):  # as in n == 9
                    return apply(op, self._rewrite_all(args[0] - args[1]), 0)
            case Op.STENCIL if node.attr.edge != "zero" and _weights_sum_to_zero(node):
                large, rest = self._splits[args[0]]
                if large.type.domain is Domain.SCALAR:  # it is the same in every cell, and cancels
                    return node.with_args([broadcast(rest, args[0].type), *args[1:]])
            case Op.RANDOM:
                return node.with_args([self._lattice_place(arg) for arg in args])
            case Op.ROLL | Op.SAMPLE | Op.GATHER | Op.DEPOSIT if node.attr in (None, "wrap", "reflect"):
                rows, cols = (node if node.op is Op.DEPOSIT else args[0]).shape(self._grid)
                sides = (rows, cols) if node.op is Op.ROLL else (cols, rows)
                mirrored = 2 if node.attr == "reflect" else 1
                places = [self._wrapped(arg, mirrored * n) for arg, n in zip(args[1:], sides, strict=True)]
                return node.with_args([args[0], *places])
        return None

    def _wrapped(self, place: Node, period: int) -> Node:
        """A place less the nearest whole number of periods. A whole number stays one."""
        if place not in self._splits:
            return place
        large, rest = self._splits[place]
        laps = apply(Op.FLOOR, large * _double(as_node(1 / period)) + _double(as_node(0.5)))
        return broadcast(rest + _single(large - laps * _double(as_node(period))), place.type)

    def _lattice_place(self, place: Node) -> Node:
        """Wrap a place on noise's lattice, to the same cell whichever part its number is in."""
        if place not in self._splits:
            return place
        near = self._wrapped(place, _NOISE_PERIOD)
        return near - _NOISE_PERIOD * apply(Op.FLOOR, near * (1 / _NOISE_PERIOD) + 0.5)

    def _rounded(self, node: Node) -> Node:
        """Rewrite a rounding. Whole numbers come off the large part, so floor and fraction agree."""
        source = (
            self._rewrite_all(node.args[0] / node.args[1]) if node.op is Op.FLOOR_DIVIDE else node.args[0]
        )
        if source not in self._splits:
            return node
        large, rest = self._splits[source]
        if node.op is Op.ROUND:  # halves go to even numbers
            whole = apply(Op.FLOOR, large * _double(as_node(0.5))) * _double(as_node(2))
        else:
            whole = apply(Op.FLOOR, large)
        left = rest + _single(large - whole)
        rounded = apply(Op.FLOOR if node.op is Op.FLOOR_DIVIDE else node.op, left)
        result = broadcast(rounded + _single(whole), node.type)
        self._splits[result] = _Split(whole, rounded)
        if node.op is Op.FLOOR:
            self._floors[result] = source, left - rounded
        return result


def _weights_sum_to_zero(stencil: Node) -> bool:
    weights = stencil.args[1:]
    return all(each.op is Op.CONST for each in weights) and not math.fsum(each.attr for each in weights)


def _chosen(condition: Node, yes: _Split, no: _Split) -> _Split:
    return _Split(*(apply(Op.WHERE, condition, *parts) for parts in zip(yes, no, strict=True)))


def _times(rest: Node, factor: Node) -> Node:
    return rest if is_zero(rest) else rest * factor


def _nearest_cycle(large: Node, period: float) -> Node:
    """How far a value is past the nearest whole number of periods, from -0.5 to 0.5."""
    cycles = large * _double(as_node(1 / period))
    return _single(cycles - apply(Op.FLOOR, cycles + _double(as_node(0.5))))


def _addend(node: Node, large: Node) -> _Split:
    """Split what is added to a value with this large part. It joins that, if that costs the step nothing."""
    fits = node.type.domain is Domain.SCALAR or large.type.domain is not Domain.SCALAR
    if fits and not any(each.op is Op.INPUT or reads_step(each) for each in walk([node])):
        return _Split(_double(node), as_node(0))
    return _Split(_double(as_node(0)), node)


def _is_host_scalar(node: Node) -> bool:
    return all(each.op in _HOST_OPS and not each.type.complex for each in walk([node]))


def _double(node: Node) -> Node:
    """Convert to float64. Constants, parameters and their arithmetic keep all their digits."""
    if not _is_host_scalar(node):
        return apply(Op.TO_FLOAT64, node)
    return substitute([node], _retyped)[0]


def _single(node: Node) -> Node:
    return apply(Op.TO_FLOAT32, node)


def _retyped(node: Node) -> Node:
    return Node(node.op, node.args, node.type.with_dtype(Dtype.FLOAT64), node.attr)
