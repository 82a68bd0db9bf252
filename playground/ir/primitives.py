"""The cell-by-cell operations that every function comes down to, each in its CPU and CUDA form."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np


@dataclass(frozen=True)
class Primitive:
    cpu: Callable[..., Any]  # called like a ufunc, with `out=`
    cuda: str  # a C++ expression over kernels/cell.cuh
    cost: int = 1  # roughly, in GPU instructions: it decides what is worth storing or fusing
    result: Literal["joined", "real", "complex"] = "joined"


def _copy(value: Any, out: np.ndarray) -> None:
    np.copyto(out, value)


def _real(value: Any, out: np.ndarray) -> None:
    np.copyto(out, value.real)


def _imag(value: Any, out: np.ndarray) -> None:
    np.copyto(out, value.imag)


def _complex(real: Any, imag: Any, out: np.ndarray) -> None:
    out.real, out.imag = real, imag


def _where(condition: Any, yes: Any, no: Any, out: np.ndarray) -> None:
    np.copyto(out, no)
    np.copyto(out, yes, where=condition != 0)


PRIMITIVES: dict[str, Primitive] = {
    "spread": Primitive(_copy, "{0}", 0),  # the same value under a wider type
    "add": Primitive(np.add, "{0} + {1}"),
    "subtract": Primitive(np.subtract, "{0} - {1}"),
    "multiply": Primitive(np.multiply, "{0} * {1}"),
    "divide": Primitive(np.divide, "{0} / {1}", 8),
    "negative": Primitive(np.negative, "-{0}"),
    "remainder": Primitive(np.remainder, "floored_remainder({0}, {1})", 50),
    "floor_divide": Primitive(np.floor_divide, "floored_quotient({0}, {1})", 60),
    "power": Primitive(np.power, "powf({0}, {1})", 70),
    "less": Primitive(np.less, "float({0} < {1})"),
    "less_equal": Primitive(np.less_equal, "float({0} <= {1})"),
    "equal": Primitive(np.equal, "float({0} == {1})", result="real"),
    "not_equal": Primitive(np.not_equal, "float(!({0} == {1}))", result="real"),
    "and": Primitive(np.logical_and, "float({0} != 0 && {1} != 0)", 2),
    "or": Primitive(np.logical_or, "float({0} != 0 || {1} != 0)", 2),
    "where": Primitive(_where, "({0} != 0 ? {1} : {2})", 2),
    "minimum": Primitive(np.minimum, "minimum({0}, {1})"),
    "maximum": Primitive(np.maximum, "maximum({0}, {1})"),
    "abs": Primitive(np.abs, "magnitude({0})", 4, "real"),
    "sign": Primitive(np.sign, "sign({0})", 3),
    "floor": Primitive(np.floor, "floorf({0})"),
    "ceil": Primitive(np.ceil, "ceilf({0})"),
    "round": Primitive(np.rint, "rintf({0})"),
    "sqrt": Primitive(np.sqrt, "sqrtf({0})", 8),
    "exp": Primitive(np.exp, "expf({0})", 10),
    "log": Primitive(np.log, "logf({0})", 25),
    "sin": Primitive(np.sin, "sinf({0})", 60),
    "cos": Primitive(np.cos, "cosf({0})", 60),
    "tan": Primitive(np.tan, "tanf({0})", 60),
    "sinh": Primitive(np.sinh, "sinhf({0})", 25),
    "cosh": Primitive(np.cosh, "coshf({0})", 15),
    "tanh": Primitive(np.tanh, "tanhf({0})", 18),
    "arctan2": Primitive(np.arctan2, "atan2f({0}, {1})", 50),
    "hypot": Primitive(np.hypot, "hypotf({0}, {1})", 25),
    "complex": Primitive(_complex, "Complex{{{0}, {1}}}", 0, "complex"),
    "real": Primitive(_real, "{0}.x", 0, "real"),
    "imag": Primitive(_imag, "{0}.y", 0, "real"),
    "conj": Primitive(np.conjugate, "conj({0})"),
}
