"""The adjoint of each operation: from the gradient of its result, the gradient of each of its arguments.

The gradient of a complex value is dL/dRe + i dL/dIm. At a corner, such as a tie in `maximum`, it is the mean
of the two sides; where the slope is infinite, as that of `sqrt` at 0, it is 0.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from playground.core.ir import builders, transposes
from playground.core.ir.graph import Node, NodeLike, apply, as_field, broadcast, make
from playground.core.ir.ops import Op
from playground.core.ir.types import Shape


@dataclass(frozen=True)
class Backward:
    """What a rule is given: a node `y`, its gradient `g`, and which of its arguments is asked about."""

    y: Node
    g: Node
    index: int
    grid: Shape

    @property
    def args(self) -> tuple[Node, ...]:
        return self.y.args

    @property
    def own(self) -> Node:
        """The argument that is asked about."""
        return self.y.args[self.index]

    @property
    def other(self) -> Node:
        """The other argument of a two-argument operation: the one whose gradient is not asked for."""
        return self.y.args[1 - self.index]


Rule = Callable[[Backward], Node]
# A rule for each argument, or None where no gradient flows. The last serves for any further arguments.
Adjoint = Sequence[Rule | None]


def _where(condition: Node, yes: NodeLike, no: NodeLike) -> Node:
    return apply(Op.WHERE, condition, yes, no)


def _conj(z: Node) -> Node:
    return apply(Op.CONJ, z)


def _over(top: Node, bottom: Node) -> Node:
    """A quotient that is 0 where the bottom is."""
    return _where(bottom, top / bottom, 0)


def _same(at: Backward) -> Node:
    return at.g


def _negated(at: Backward) -> Node:
    return -at.g


def _slope(of: Callable[[Node, Node], Node]) -> Adjoint:
    """The adjoint of a real function, from its slope in terms of its argument and its result."""
    return (lambda at: at.g * of(at.own, at.y),)


def _chosen(at: Backward) -> Node:
    wins = at.own > at.other if at.y.op is Op.MAXIMUM else at.own < at.other
    return at.g * (wins + 0.5 * apply(Op.EQUAL, at.own, at.other))


def _magnitude(at: Backward) -> Node:
    return at.own * _over(at.g, at.y) if at.own.type.complex else at.g * apply(Op.SIGN, at.own)


def _power_by_base(at: Backward) -> Node:
    base, exponent = at.args
    is_flat = apply(Op.OR, apply(Op.EQUAL, exponent, 0), apply(Op.EQUAL, base, 0) * (exponent < 1))
    return _where(is_flat, 0, at.g * exponent * apply(Op.POWER, base, exponent - 1))


def _power_by_exponent(at: Backward) -> Node:
    return _where(at.other > 0, at.g * at.y * apply(Op.LOG, at.other), 0)


def _angle(at: Backward) -> Node:
    part = at.g * _over(at.other, at.own * at.own + at.other * at.other)
    return -part if at.index else part


def _read_at(source: Node, like: Node, cols: Node, rows: Node) -> Node:
    op = Op.SAMPLE if like.op is Op.DEPOSIT else like.op
    return make(op, source, as_field(cols), as_field(rows), attr=like.attr)


def _by_position(at: Backward) -> Node:
    """The slope of a bilinear read along one axis. A deposit has that of reading its gradient."""
    source, weight = (at.g, at.args[0]) if at.y.op is Op.DEPOSIT else (at.args[0], at.g)
    before, after = apply(Op.CEIL, at.own) - 1, apply(Op.FLOOR, at.own) + 1  # two apart, on a cell
    first, second = (
        _read_at(source, at.y, *((place, at.args[2]) if at.index == 1 else (at.args[1], place)))
        for place in (before, after)
    )
    return weight * (second - first) * _where(after - before > 1, 0.5, 1)


def _extreme(at: Backward) -> Node:
    """Cells that tie for a minimum or maximum share its gradient."""
    is_it = apply(Op.EQUAL, at.own, at.y)
    return is_it * (at.g / make(Op.SUM, is_it, attr=at.y.attr))


def _scanned(at: Backward) -> Node:
    if (scan := at.y.attr).kind == "max":
        return transposes.running_maximum(at.g, at.y, at.grid)
    if scan.kind == "sum":
        return make(Op.SCAN, at.g, attr=scan._replace(reverse=not scan.reverse))
    a, weight = at.args
    carried = transposes.smear(at.g, weight, scan)
    return carried * (a - transposes.previous(at.y, scan) if at.index else weight)


def _by_weight(at: Backward) -> Node:
    alone = [float(index == at.index) for index in range(1, len(at.args))]
    return at.g * transposes.stencil_of(at.args[0], alone, at.y.attr)


def _transformed(at: Backward) -> Node:
    fft, cells = at.y.attr, math.prod(at.grid)
    g = at.g * (1 / cells if fft.inverse else cells)
    if not fft.real:
        return builders.fft2(g, real=False, inverse=not fft.inverse)
    copies = builders.mirror_copies(at.grid[1])
    if fft.inverse:
        return builders.fft2(at.g, real=True) * (copies * (1 / cells))
    return builders.fft2(at.g * (cells / copies), real=True, inverse=True)


def _worked_out_elsewhere(at: Backward) -> Node:
    raise AssertionError(f"{at.y.op} has no gradient of its own")


NO_FLOW: Adjoint = (None,)
# Lowering or `transforms/gradients.py` deals with these before any rule is asked.
REWRITTEN: Adjoint = (_worked_out_elsewhere,)

# fmt: off
ADJOINTS: dict[Op, Adjoint] = {
    **dict.fromkeys((
        Op.CONST, Op.PARAM, Op.INPUT, Op.TABLE, Op.PALETTE, Op.STEP, Op.COL, Op.ROW, Op.WIDTH, Op.HEIGHT,
        Op.FX, Op.FY, Op.STEP_IN_EPOCH, Op.RANDOM, Op.LOOKUP, Op.PACK_RGB,
        Op.LESS, Op.LESS_EQUAL, Op.EQUAL, Op.NOT_EQUAL, Op.AND, Op.OR,
        Op.SIGN, Op.FLOOR, Op.CEIL, Op.ROUND, Op.FLOOR_DIVIDE,
    ), NO_FLOW),
    **dict.fromkeys((Op.TAPS, Op.CONV, Op.GRADIENT, Op.ELEMENT, Op.MATMUL), REWRITTEN),
    Op.CHOOSE: (None, *REWRITTEN),
    Op.CONVOLVE: (*REWRITTEN, *REWRITTEN, None),
    # The scheduler makes these, after any gradient has been taken.
    **dict.fromkeys((
        Op.TO_FLOAT32, Op.TO_FLOAT64, Op.COPY, Op.LIBRARY_FFT, Op.BOX_OF_SUMS, Op.FIXED_DEPOSIT,
        Op.FROM_FIXED, Op.SPREAD,
    ), REWRITTEN),
    **dict.fromkeys((Op.VARIABLE, Op.BROADCAST, Op.ADD, Op.REAL), (_same,)),
    Op.SUBTRACT: (_same, _negated),
    Op.NEGATIVE: (_negated,),
    Op.MULTIPLY: (lambda at: at.g * _conj(at.other),),
    Op.DIVIDE: (lambda at: at.g / _conj(at.other), lambda at: -(at.g / _conj(at.own)) * _conj(at.y)),
    Op.REMAINDER: (_same, lambda at: -at.g * apply(Op.FLOOR_DIVIDE, *at.args)),
    Op.POWER: (_power_by_base, _power_by_exponent),
    Op.WHERE: (None, lambda at: _where(at.args[0], at.g, 0), lambda at: _where(at.args[0], 0, at.g)),
    Op.MINIMUM: (_chosen,),
    Op.MAXIMUM: (_chosen,),
    Op.ABS: (_magnitude,),
    Op.SQRT: (lambda at: _over(0.5 * at.g, at.y),),
    Op.EXP: _slope(lambda a, y: y),
    Op.EXPM1: _slope(lambda a, y: y + 1),
    Op.LOG: (lambda at: at.g / at.own,),
    Op.LOG1P: (lambda at: at.g / (1 + at.own),),
    Op.SIN: _slope(lambda a, y: apply(Op.COS, a)),
    Op.COS: _slope(lambda a, y: -apply(Op.SIN, a)),
    Op.TAN: _slope(lambda a, y: 1 + y * y),
    Op.SINH: _slope(lambda a, y: apply(Op.COSH, a)),
    Op.COSH: _slope(lambda a, y: apply(Op.SINH, a)),
    Op.TANH: _slope(lambda a, y: 1 - y * y),
    Op.ARCTAN2: (_angle,),
    Op.HYPOT: (lambda at: at.g * _over(at.own, at.y),),
    Op.COMPLEX: (lambda at: apply(Op.REAL, at.g), lambda at: apply(Op.IMAG, at.g)),
    Op.IMAG: (lambda at: apply(Op.COMPLEX, 0, at.g),),
    Op.CONJ: (lambda at: _conj(at.g),),
    Op.ROLL: (lambda at: make(Op.ROLL, at.g, -at.args[1], -at.args[2]), None),
    Op.SAMPLE: (lambda at: make(Op.DEPOSIT, at.g, *map(as_field, at.args[1:]), attr=at.y.attr), _by_position),
    Op.DEPOSIT: (lambda at: _read_at(at.g, at.y, *at.args[1:]), _by_position),
    Op.TEXTURE: (None, _by_position),
    Op.GATHER: (lambda at: transposes.gather(at.g, at.own.type, at.args[1:], at.y.attr, at.grid), None),
    Op.SUM: (lambda at: broadcast(at.g, at.own.type),),
    Op.MIN: (_extreme,),
    Op.MAX: (_extreme,),
    Op.SCAN: (_scanned,),
    Op.BOX: (lambda at: transposes.box(at.g, at.args[1], at.y.attr, at.grid), None),
    Op.STENCIL: (lambda at: transposes.stencil(at.g, at.args[1:], at.y.attr, at.grid), _by_weight),
    Op.FFT2: (_transformed,),
    # Before scheduling, it is only ever complex and not normalised.
    Op.FFT: (lambda at: make(Op.FFT, at.g, attr=at.y.attr._replace(inverse=not at.y.attr.inverse)),),
}
# fmt: on
assert ADJOINTS.keys() == set(Op), "every operation needs an adjoint"


def rule_for(node: Node, index: int) -> Rule | None:
    """The rule for one of a node's arguments. None if no gradient flows to it."""
    rules = ADJOINTS[node.op]
    return rules[min(index, len(rules) - 1)]


def flowing_args(node: Node) -> list[Node]:
    """The arguments that a node's gradient flows on to."""
    return [arg for index, arg in enumerate(node.args) if rule_for(node, index)]
