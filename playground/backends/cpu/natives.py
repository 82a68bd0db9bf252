"""The calls that have machine code, and their arguments as a sweep works them out for each piece."""

import ctypes
from functools import cache
from typing import Any, NamedTuple

import numba
import numpy as np

from playground.backends.cpu import elementary, fft, jit, sweeps
from playground.backends.cpu.intrinsics import call, floats_at, load, store
from playground.backends.cpu.team import address_of
from playground.core.ir.graph import Node
from playground.core.ir.ops import Op
from playground.core.ir.specs import SPECS
from playground.core.ir.types import Dtype, Shape
from playground.core.schedule.plan import STEP


class Word(NamedTuple):
    """A slot of the thread's table, plus an offset, plus another slot times a factor."""

    slot: int = sweeps.ZERO
    offset: int = 0
    by: int = sweeps.ZERO
    factor: int = 0


class Operand(NamedTuple):
    """The cells of a value that a piece covers."""

    start: Word
    down: int  # bytes from one row to the next; 0 if it has only one
    across: int


class Native(NamedTuple):
    function: int
    arguments: list[Word | int]
    owner: object = None  # of the code and tables that these point to

    def words(self) -> list[int]:
        given = [each if isinstance(each, Word) else Word(offset=each) for each in self.arguments]
        padding = [0] * (4 * (sweeps.ARGUMENTS - len(given)))
        return [self.function, *(word for each in given for word in each), *padding]


IN_PYTHON = Native(0, [])


def vector_loop(loop: Any) -> Native:
    bounds = map(Word, (sweeps.TOP, sweeps.ROWS, sweeps.LEFT, sweeps.COLS))
    return Native(address_of(loop), [Word(sweeps.FIRST_SHARED), Word(sweeps.PLACES), *bounds], loop)


def operation(node: Node, operands: list[Operand], grid: Shape, smallest: Shape) -> Native:
    """The operands are its arguments and its result. No piece is smaller than `smallest`."""
    if node.op is Op.STEP:
        is_double = int(node.type.dtype is Dtype.FLOAT64)
        return Native(jit.address(_step), [Word(sweeps.FIRST_SHARED), operands[0].start, is_double])
    if not node.args:
        return IN_PYTHON
    rows, cols = node.shape(grid)
    (source, *_, out), whole = operands, smallest == (0, 0)
    height, width = (rows, cols) if whole else (Word(sweeps.ROWS), Word(sweeps.COLS))
    if node.op in elementary.OPS:
        count = rows * cols if whole else Word(by=sweeps.ROWS, factor=cols)
        return Native(
            jit.address(_elementary), [elementary.OPS.index(node.op), source.start, out.start, count]
        )
    if node.op is Op.FFT and not whole:
        axis, inverse, real, normalised = node.attr
        plan = fft.plan_for(grid[axis] if real else (rows, cols)[axis], real, smallest[1 - axis])
        if not plan:
            return IN_PYTHON
        arrays: list[Word | int] = [
            source.start,
            source.down // 4,
            out.start,
            out.down // 4,
            height if axis else width,
        ]
        tail = plan.arguments(axis, inverse, real, 1 / (rows, cols)[axis] if normalised else 1)
        return Native(address_of(fft.code()), [*arrays, Word(sweeps.LINES), *tail], plan)
    if loop := _inner_loop(node):
        padded = [*operands, out][:3]
        parts = [part for each in padded for part in each]
        return Native(jit.address(_ufunc), [*loop, Word(sweeps.LINES), height, width, *parts])
    return IN_PYTHON


@jit.compiled
def _elementary(which: int, source: int, target: int, count: int) -> None:
    elementary.fill(which, numba.carray(floats_at(source), count), numba.carray(floats_at(target), count))


@jit.compiled
def _ufunc(
    loop: int, data: int, scratch: int, rows: int, cols: int,
    a: int, a_down: int, a_across: int,
    b: int, b_down: int, b_across: int,
    c: int, c_down: int, c_across: int,
) -> None:  # fmt: skip
    """One of NumPy's inner loops, a row at a time."""
    for index, word in enumerate((cols, a_across, b_across, c_across)):
        store(scratch, 3 + index, word)
    for row in range(rows):
        for index, word in enumerate((a + row * a_down, b + row * b_down, c + row * c_down)):
            store(scratch, index, word)
        call(loop, (scratch, scratch + 24, scratch + 32, data))


@jit.compiled
def _step(uniforms: int, target: int, is_double: int) -> None:
    count = np.float64(load(uniforms, STEP // 2))
    if is_double:
        store(target, 0, count.view(np.int64))
    else:
        floats_at(target)[0] = count


@jit.compiled
def _convert(addresses: int, count: int, strides: int, to_double: int) -> None:
    """From float32 to float64 or back, called as one of NumPy's inner loops is."""
    for cell in range(load(count, 0)):
        source, target = (
            load(addresses, 0) + cell * load(strides, 0),
            load(addresses, 1) + cell * load(strides, 1),
        )
        if to_double:
            store(target, 0, np.float64(floats_at(source)[0]).view(np.int64))
        else:
            floats_at(target)[0] = np.int64(load(source, 0)).view(np.float64)


class _Ufunc(ctypes.Structure):
    """How NumPy's C API says that a PyUFuncObject begins."""

    _fields_ = (
        ("head", ctypes.c_byte * object.__basicsize__),
        ("counts", ctypes.c_int * 4),
        ("functions", ctypes.POINTER(ctypes.c_void_p)),
        ("data", ctypes.POINTER(ctypes.c_void_p)),
    )


def _inner_loop(node: Node) -> tuple[int, int] | None:
    if node.op in (Op.TO_FLOAT32, Op.TO_FLOAT64):
        return jit.address(_convert), node.op is Op.TO_FLOAT64
    meaning, given = SPECS[node.op].meaning, "".join(arg.dtype.char for arg in node.args)
    return _typed_loop(meaning, f"{given}->{node.dtype.char}") if isinstance(meaning, np.ufunc) else None


@cache
def _typed_loop(ufunc: np.ufunc, types: str) -> tuple[int, int] | None:
    if types not in ufunc.types:
        return None
    fields, index = _Ufunc.from_address(id(ufunc)), ufunc.types.index(types)
    function = fields.functions[index]
    return (function, (fields.data[index] or 0) if fields.data else 0) if function else None
