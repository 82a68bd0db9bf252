"""exp, tanh, sin and cos of float32 arrays, without branches so that Numba makes vector code of them.

Each argument is reduced to a small range, where a few terms of the Taylor series are exact to rounding.
"""

import math
from typing import Any

import numpy as np
from llvmlite import ir

from playground.backends.cpu.jit import compiled, inlined, intrinsic
from playground.core.ir.ops import Op

OPS = (Op.EXP, Op.TANH, Op.SIN, Op.COS)

Float = np.float32
_ONE = Float(1)
_ROUNDER = Float(3 << 22)  # adding this leaves a whole number in the low bits
_ROUNDER_BITS = _ROUNDER.view(np.int32)
_FAR = Float(2**24)  # an angle beyond this needs more digits of pi than are kept here

# Each in two parts, the first short enough that its multiples are exact. cos(pi / 2) is what float64 lost.
_LN2 = Float(355 / 512), Float(math.log(2) - 355 / 512)
_QUARTER_TURN = 421657428 / 2**28, math.pi / 2 - 421657428 / 2**28 + math.cos(math.pi / 2)


def _series(powers: range, sign: int) -> tuple[Float, ...]:
    return tuple(Float(sign ** (power // 2) / math.factorial(power)) for power in powers)


_EXP, _SIN, _COS = _series(range(2, 8), 1), _series(range(3, 10, 2), -1), _series(range(4, 11, 2), -1)


@intrinsic
def _mul_add(context: Any, a: Any, b: Any, c: Any) -> Any:
    """a * b + c, fused if the processor can. Unlike `fastmath`, it treats every cell of an array alike."""

    def write(context: Any, code: Any, signature: Any, args: Any) -> Any:
        kind = args[0].type
        name = f"llvm.fmuladd.{kind.intrinsic_name}"
        return code.call(code.module.declare_intrinsic(name, fnty=ir.FunctionType(kind, [kind] * 3)), args)

    return a(a, a, a), write


@inlined
def _polynomial(x: Any, terms: tuple[Float, ...]) -> Any:
    """Evaluate a polynomial by pairs of terms, which halves the chain of dependent operations."""
    total = _mul_add(terms[-1], x, terms[-2])
    for index in range(len(terms) - 4, -1, -2):
        total = _mul_add(total, x * x, _mul_add(terms[index + 1], x, terms[index]))
    return total


@inlined
def _exp_parts(x: Any) -> tuple[Any, Any]:
    """A whole n and a small p, with exp(x) = 2**n * (1 + p)."""
    shifted = Float(_mul_add(x, 1 / math.log(2), _ROUNDER))
    minus_n = _ROUNDER - shifted
    rest = _mul_add(minus_n, _LN2[1], _mul_add(minus_n, _LN2[0], x))
    p = _mul_add(rest * rest, _polynomial(rest, _EXP), rest)
    return np.int32(shifted.view(np.int32) - _ROUNDER_BITS), p


@inlined
def _two_to(n: Any) -> Any:
    return np.int32((n + 127) << 23).view(Float)


@inlined
def _exp(x: Any) -> Any:
    x = Float(-105) if x < Float(-105) else x
    n, p = _exp_parts(Float(89) if x > Float(89) else x)
    half = np.int32(n >> 1)  # in two factors, since 2**n alone may be out of range
    return _mul_add(p, _two_to(half), _two_to(half)) * _two_to(n - half)


@inlined
def _tanh(x: Any) -> Any:
    twice = abs(x + x)
    n, p = _exp_parts(Float(20) if twice > Float(20) else twice)
    less_one = _mul_add(_two_to(n), p, _two_to(n) - _ONE)
    return np.copysign(less_one / (less_one + Float(2)), x)


@inlined
def _sin(x: Any, quarters_ahead: Any) -> Any:
    quarters = np.rint(np.float64(x) * (2 / math.pi))
    rest = Float(_mul_add(quarters, -_QUARTER_TURN[1], _mul_add(quarters, -_QUARTER_TURN[0], x)))
    square, quadrant = rest * rest, np.int32(np.int32(quarters) + quarters_ahead)
    sine = _mul_add(rest * square, _polynomial(square, _SIN), rest)
    cosine = _mul_add(square, _mul_add(square, _polynomial(square, _COS), -0.5), _ONE)
    value = cosine if np.int32(quadrant & 1) else sine
    return -value if np.int32(quadrant & 2) else value


@compiled
def fill(which: int, a: np.ndarray, out: np.ndarray) -> None:
    """Applies `OPS[which]` to a flat array, which is not `out`."""
    if which == 0:
        for cell in range(a.size):
            out[cell] = _exp(a[cell])
    elif which == 1:
        for cell in range(a.size):
            out[cell] = _tanh(a[cell])
    else:
        any_far = False
        for cell in range(a.size):
            near = abs(a[cell]) < _FAR
            any_far |= not near
            out[cell] = _sin(a[cell] if near else Float(0), np.int32(which == 3))
        if any_far:
            for cell in range(a.size):
                if not abs(a[cell]) < _FAR:
                    out[cell] = np.cos(a[cell]) if which == 3 else np.sin(a[cell])
