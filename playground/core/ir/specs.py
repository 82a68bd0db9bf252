"""One spec for each operation: what it takes, what type it gives, what it means, and what it costs."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any

import numpy as np

from playground.core.ir import meanings, ops
from playground.core.ir.ops import Edge, Op
from playground.core.ir.types import FIELD, HALF, SCALAR, Domain, Dtype, Type, join

TypeRule = Callable[[Sequence[Type], Any], Type]  # from the arguments' types and the attribute


class OpKind(Enum):
    LEAF = auto()
    ELEMENTWISE = auto()  # a function of its arguments' values alone, so it can be folded and simplified
    GATHER = auto()  # each cell is worked out alone, from the seed or from any cells of stored arrays
    COLLECTIVE = auto()  # a line or a tile of cells is worked out together, which shapes the kernel


@dataclass(frozen=True)
class Spec:
    """The definition of one operation."""

    kind: OpKind
    meaning: Callable[..., Any]  # of the arguments; unless it is elementwise, a `Context` comes first
    arity: int | None = 0  # None for any number
    result: TypeRule | None = None  # without one, whoever makes the node states its type
    attr: Any = None  # the attribute's type
    cost: int = 0  # roughly, in GPU instructions a cell: it decides what is worth storing or fusing
    stored_args: int = 0  # how many leading arguments must be in memory
    takes_complex: bool = False


def _joined(types: Sequence[Type], attr: Any) -> Type:
    return join(types)


def _first(types: Sequence[Type], attr: Any) -> Type:
    return types[0]


def _field(types: Sequence[Type], attr: Any) -> Type:
    return FIELD


def _real_array(types: Sequence[Type], attr: Any) -> Type:
    return Type(max(join(types[1:]).domain, Domain.FIELD))


def _reduced(types: Sequence[Type], axis: int | None) -> Type:
    return types[0].reduced(axis)


def _scanned(types: Sequence[Type], scan: ops.Scan) -> Type:
    return types[0].with_dtype(Dtype.FLOAT64) if scan.kind == "wide" else types[0]


def _joined_as(dtype: Dtype) -> TypeRule:
    return lambda types, attr: join(types).with_dtype(dtype)


def _gathered(types: Sequence[Type], attr: Any) -> Type:
    return _real_array(types, attr).with_dtype(types[0].dtype)


def _looked_up(types: Sequence[Type], attr: Any) -> Type:
    return types[1].with_dtype(types[0].dtype)


def _transformed(types: Sequence[Type], fft: ops.Fft | ops.Fft2) -> Type:
    if fft.real:
        return FIELD if fft.inverse else HALF.with_complex(True)
    return types[0]


def _leaf(meaning: Callable[[meanings.Context], Any], attr: Any = None) -> Spec:
    return Spec(OpKind.LEAF, meaning, attr=attr)


def _elementwise(
    meaning: Callable[..., Any], cost: int = 1, result: TypeRule | None = _joined, *, complex: bool = False
) -> Spec:
    arity = meaning.nin if isinstance(meaning, np.ufunc) else meaning.__code__.co_argcount
    return Spec(OpKind.ELEMENTWISE, meaning, arity, result, cost=cost, takes_complex=complex)


def _pair(real: np.ndarray, imag: np.ndarray) -> np.ndarray:
    """Make complex numbers. Unlike real + 1j * imag, this keeps an infinite part out of the other."""
    parts = np.stack(np.broadcast_arrays(real, imag), axis=-1)
    return parts.view(np.result_type(parts, np.complex64))[..., 0]


def _only_lowered(at: meanings.Context, *args: np.ndarray) -> None:
    raise NotImplementedError(f"{at.node.op} has a value only once it has been lowered")


_real, _complex = _joined_as(Dtype.FLOAT32), _joined_as(Dtype.COMPLEX64)
_GATHER, _COLLECTIVE = OpKind.GATHER, OpKind.COLLECTIVE

SPECS: dict[Op, Spec] = {
    Op.CONST: _leaf(lambda at: at.attr, float | complex),
    Op.PARAM: _leaf(lambda at: at.env.param(at.attr), str),
    Op.INPUT: _leaf(lambda at: at.env.arrays[at.node], str),
    Op.TABLE: _leaf(lambda at: at.attr.array(at.grid, np.float64), ops.CentredArray),
    Op.PALETTE: _leaf(lambda at: at.attr.array(at.grid), ops.Palette),
    Op.STEP: _leaf(lambda at: at.env.step),
    Op.COL: _leaf(meanings.col),
    Op.ROW: _leaf(meanings.row),
    Op.BROADCAST: _elementwise(lambda a: a, 0, None, complex=True),
    Op.ADD: _elementwise(np.add, complex=True),
    Op.SUBTRACT: _elementwise(np.subtract, complex=True),
    Op.MULTIPLY: _elementwise(np.multiply, complex=True),
    Op.DIVIDE: _elementwise(np.divide, 8, complex=True),
    Op.NEGATIVE: _elementwise(np.negative, complex=True),
    Op.REMAINDER: _elementwise(np.remainder, 50),
    Op.FLOOR_DIVIDE: _elementwise(np.floor_divide, 60),
    Op.POWER: _elementwise(np.power, 70),
    Op.LESS: _elementwise(np.less),
    Op.LESS_EQUAL: _elementwise(np.less_equal),
    Op.EQUAL: _elementwise(np.equal, 1, _real, complex=True),
    Op.NOT_EQUAL: _elementwise(np.not_equal, 1, _real, complex=True),
    Op.AND: _elementwise(np.logical_and, 2),
    Op.OR: _elementwise(np.logical_or, 2),
    Op.WHERE: _elementwise(lambda condition, yes, no: np.where(condition != 0, yes, no), 2, complex=True),
    Op.MINIMUM: _elementwise(np.minimum),
    Op.MAXIMUM: _elementwise(np.maximum),
    Op.ABS: _elementwise(np.abs, 4, _real, complex=True),
    Op.SIGN: _elementwise(np.sign, 3),
    Op.FLOOR: _elementwise(np.floor),
    Op.CEIL: _elementwise(np.ceil),
    Op.ROUND: _elementwise(np.rint),
    Op.SQRT: _elementwise(np.sqrt, 8),
    Op.EXP: _elementwise(np.exp, 10),
    Op.EXPM1: _elementwise(np.expm1, 25),
    Op.LOG: _elementwise(np.log, 25),
    Op.LOG1P: _elementwise(np.log1p, 30),
    Op.SIN: _elementwise(np.sin, 60),
    Op.COS: _elementwise(np.cos, 60),
    Op.TAN: _elementwise(np.tan, 60),
    Op.SINH: _elementwise(np.sinh, 25),
    Op.COSH: _elementwise(np.cosh, 15),
    Op.TANH: _elementwise(np.tanh, 18),
    Op.ARCTAN2: _elementwise(np.arctan2, 50),
    Op.HYPOT: _elementwise(np.hypot, 25),
    Op.COMPLEX: _elementwise(_pair, 0, _complex),
    Op.REAL: _elementwise(lambda z: z.real, 0, _real, complex=True),
    Op.IMAG: _elementwise(lambda z: z.imag, 0, _real, complex=True),
    Op.CONJ: _elementwise(np.conjugate, complex=True),
    # (i, j): two uniform numbers in (0, 1), as one complex value
    Op.RANDOM: Spec(_GATHER, meanings.random, 2, lambda *_: FIELD.with_complex(True), ops.Random, cost=70),
    # (a, down, right)
    Op.ROLL: Spec(_GATHER, meanings.roll, 3, _first, cost=15, stored_args=1),
    # (a, col, row), bilinearly
    Op.SAMPLE: Spec(_GATHER, meanings.sample, 3, _field, Edge, cost=60, stored_args=1),
    # (a, col, row): the cell that the position lies in
    Op.GATHER: Spec(_GATHER, meanings.gather, 3, _gathered, Edge, cost=20, stored_args=1),
    # (table), with a row and a column
    Op.ELEMENT: Spec(_GATHER, lambda at, a: a[at.attr], 1, lambda *_: SCALAR, tuple[int, int], stored_args=1),
    # (matrix, *channels). It is a loop, so its cost is that of its code and not of its time
    Op.MATMUL: Spec(_GATHER, meanings.matmul, None, _real_array, ops.Matmul, cost=1, stored_args=1),
    # (a, kernel, reach down, reach right): the kernel is zero beyond that reach of its origin cell
    Op.CONVOLVE: Spec(_GATHER, meanings.convolve, 4, _field, Edge, cost=400, stored_args=2),
    # (bytes, col, row): a level from 0 to 255. The bytes lie four to a cell
    Op.TEXTURE: Spec(_GATHER, meanings.texture, 3, _field, ops.Texture, cost=120, stored_args=1),
    # (table, value): the nearest entry of one row, for a value in 0..1. A palette's entries are pixels
    Op.LOOKUP: Spec(_GATHER, meanings.lookup, 2, _looked_up, cost=10, stored_args=1),
    # (red, green, blue): values in 0..1 as a pixel
    Op.PACK_RGB: Spec(_GATHER, meanings.pack_rgb, 3, lambda *_: FIELD.with_dtype(Dtype.UINT32), cost=10),
    # Along an axis, or over both
    Op.SUM: Spec(_COLLECTIVE, meanings.reduction(np.sum), 1, _reduced, int | None),
    Op.MIN: Spec(_COLLECTIVE, meanings.reduction(np.min), 1, _reduced, int | None),
    Op.MAX: Spec(_COLLECTIVE, meanings.reduction(np.max), 1, _reduced, int | None),
    # (a), or (a, weight) for a smear
    Op.SCAN: Spec(_COLLECTIVE, meanings.scan, None, _scanned, ops.Scan),
    # (a, radius): a mean along an axis
    Op.BOX: Spec(_COLLECTIVE, meanings.box, 2, _first, ops.Box),
    # (a, *weights)
    Op.STENCIL: Spec(_COLLECTIVE, meanings.stencil, None, _field, ops.Stencil),
    # (amount, col, row): the transpose of SAMPLE
    Op.DEPOSIT: Spec(_COLLECTIVE, meanings.deposit, 3, _field, Edge),
    Op.FFT2: Spec(_COLLECTIVE, meanings.fft2, 1, _transformed, ops.Fft2, takes_complex=True),
    Op.WIDTH: _leaf(lambda at: at.grid[1]),
    Op.HEIGHT: _leaf(lambda at: at.grid[0]),
    Op.FX: _leaf(meanings.fx),
    Op.FY: _leaf(meanings.fy),
    # (choice, *branches)
    Op.CHOOSE: Spec(_GATHER, lambda at, i, *arms: arms[int(i.item())], None, _joined, takes_complex=True),
    # (*weights), with their shape: a list, as a field that holds it about the origin cell
    Op.TAPS: Spec(_GATHER, meanings.taps, None, _field, tuple[int, int]),
    # (a, kernel)
    Op.CONV: Spec(_COLLECTIVE, meanings.convolve, 2, _joined, ops.Conv, takes_complex=True),
    # (a): what a gradient is taken by. It has the number of the call, and its place among that call's
    Op.VARIABLE: Spec(_GATHER, lambda at, a: a, 1, _first, tuple[int, int], takes_complex=True),
    # (loss, *variables): the gradient by the variable with this place
    Op.GRADIENT: Spec(
        _COLLECTIVE, _only_lowered, None, lambda types, place: types[1 + place], int, takes_complex=True
    ),
    Op.STEP_IN_EPOCH: _leaf(lambda at: at.env.step % meanings.EPOCH_STEPS),
    Op.TO_FLOAT32: _elementwise(lambda a: a, 1, _real),
    Op.TO_FLOAT64: _elementwise(lambda a: a, 1, _joined_as(Dtype.FLOAT64)),
    # A buffer of its own for the result with this index
    Op.COPY: Spec(_GATHER, lambda at, a: a, 1, _first, int, takes_complex=True),
    Op.FFT: Spec(_COLLECTIVE, meanings.fft, 1, _transformed, ops.Fft, takes_complex=True),
    Op.LIBRARY_FFT: Spec(_COLLECTIVE, meanings.fft, 1, _transformed, ops.Fft, takes_complex=True),
    # (wide scan, radius): BOX, as the difference of two running sums
    Op.BOX_OF_SUMS: Spec(_GATHER, meanings.box_of_sums, 2, _field, ops.Box, 60, 1),
    # (amount, col, row, bound) and (sums, bound): DEPOSIT in fixed point. No sum exceeds the bound
    Op.FIXED_DEPOSIT: Spec(_COLLECTIVE, meanings.fixed_deposit, 4, _joined_as(Dtype.INT64), Edge),
    Op.FROM_FIXED: Spec(_GATHER, meanings.from_fixed, 2, _real, cost=8),
    # The sum of a whole field's squared differences from its mean
    Op.SPREAD: Spec(_COLLECTIVE, lambda at, a: a.var(keepdims=True) * a.size, 1, _reduced),
}

ELEMENTWISE = frozenset(op for op, spec in SPECS.items() if spec.kind is OpKind.ELEMENTWISE)
COLLECTIVE = frozenset(op for op, spec in SPECS.items() if spec.kind is OpKind.COLLECTIVE)
REDUCTIONS = frozenset({Op.SUM, Op.MIN, Op.MAX, Op.SPREAD})
BEFORE_LOWERING = frozenset(
    {Op.WIDTH, Op.HEIGHT, Op.FX, Op.FY, Op.CHOOSE, Op.TAPS, Op.CONV, Op.VARIABLE, Op.GRADIENT}
)
