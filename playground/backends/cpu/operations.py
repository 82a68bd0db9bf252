"""How each operation that is not fused is called on a piece: as machine code, or else through Python."""

import ctypes
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, partial
from typing import Any, NamedTuple

import numba
import numpy as np

from playground.backends.cpu import elementary, fft, jit, loops, phases
from playground.backends.cpu.jit import call, floats_at, load, store
from playground.backends.cpu.thread_pool import address_of
from playground.core.ir.graph import Node
from playground.core.ir.ops import Op
from playground.core.ir.specs import SPECS
from playground.core.ir.types import Shape
from playground.core.schedule.plan import EPOCH_LOW, STEP

Array = np.ndarray


class Argument(NamedTuple):
    """An argument of a native call: a slot of the thread's table + offset + another slot * factor."""

    slot: int = phases.ZERO
    offset: int = 0
    by: int = phases.ZERO
    factor: int = 0


class Operand(NamedTuple):
    """The cells of a value that a piece covers."""

    start: Argument
    down: int  # bytes from one row to the next; 0 if it has only one
    across: int


class NativeCall(NamedTuple):
    """A function's address and its arguments. An address of 0 leaves the call to Python."""

    function: int
    arguments: list[Argument | int]
    owner: object = None  # of the code and tables that these point to

    def words(self) -> list[int]:
        given = [each if isinstance(each, Argument) else Argument(offset=each) for each in self.arguments]
        padding = [0] * (4 * (phases.ARGUMENTS - len(given)))
        return [self.function, *(word for each in given for word in each), *padding]


IN_PYTHON = NativeCall(0, [])


def vector_call(loop: Any) -> NativeCall:
    """The call of a fused vector loop."""
    bounds = map(Argument, (phases.TOP, phases.ROWS, phases.LEFT, phases.COLS))
    return NativeCall(
        address_of(loop), [Argument(phases.FIRST_SHARED), Argument(phases.PLACES), *bounds], loop
    )


def native_call(node: Node, operands: list[Operand], grid: Shape, smallest: Shape) -> NativeCall:
    """The call of one operation, on its arguments and its result. No piece is smaller than `smallest`."""
    if node.op is Op.STEP_IN_EPOCH:
        return NativeCall(jit.address(_step_in_epoch), [Argument(phases.FIRST_SHARED), operands[0].start])
    if not node.args:
        return IN_PYTHON
    rows, cols = node.shape(grid)
    (source, *_, out), whole = operands, smallest == (0, 0)
    height, width = (rows, cols) if whole else (Argument(phases.ROWS), Argument(phases.COLS))
    if node.op in elementary.OPS:
        count = rows * cols if whole else Argument(by=phases.ROWS, factor=cols)
        return NativeCall(
            jit.address(_elementary), [elementary.OPS.index(node.op), source.start, out.start, count]
        )
    if node.op is Op.FFT and not whole:
        axis, inverse, real, normalised = node.attr
        plan = fft.plan_for(grid[axis] if real else (rows, cols)[axis], real, smallest[1 - axis])
        if not plan:
            return IN_PYTHON
        arrays = source.start, source.down // 4, out.start, out.down // 4, height if axis else width
        tail = plan.arguments(axis, inverse, real, 1 / (rows, cols)[axis] if normalised else 1)
        return NativeCall(address_of(fft.code()), [*arrays, Argument(phases.LINES), *tail], plan)
    if loop := _inner_loop(node):
        padded = [*operands, out][:3]
        parts = [part for each in padded for part in each]
        return NativeCall(jit.address(_ufunc), [*loop, Argument(phases.LINES), height, width, *parts])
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
    """Call one of NumPy's inner loops, a row at a time."""
    for index, word in enumerate((cols, a_across, b_across, c_across)):
        store(scratch, 3 + index, word)
    for row in range(rows):
        for index, word in enumerate((a + row * a_down, b + row * b_down, c + row * c_down)):
            store(scratch, index, word)
        call(loop, (scratch, scratch + 24, scratch + 32, data))


@jit.compiled
def _step_in_epoch(uniforms: int, target: int) -> None:
    step, epoch = load(uniforms + 4 * STEP, 0), load(uniforms + 4 * EPOCH_LOW, 0)  # in their low halves
    floats_at(target)[0] = (step - epoch) & 0xFFFFFFFF


@jit.compiled
def _convert(addresses: int, count: int, strides: int, to_double: int) -> None:
    """Convert between float32 and float64. It is called as one of NumPy's inner loops is."""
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
    """The start of a PyUFuncObject, as NumPy's C API lays it out."""

    _fields_ = (
        ("head", ctypes.c_byte * object.__basicsize__),
        ("counts", ctypes.c_int * 4),
        ("functions", ctypes.POINTER(ctypes.c_void_p)),
        ("data", ctypes.POINTER(ctypes.c_void_p)),
    )


def _inner_loop(node: Node) -> tuple[int, int] | None:
    """The address and data of NumPy's loop for an elementwise operation, if there is one."""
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


@dataclass(frozen=True)
class CallSite:
    """What a call through Python knows besides its arguments."""

    node: Node
    first: int  # the row of the whole result that `out` starts at
    lines: Array  # float64 scratch: two rows, each at least as long as the field's longer side


def python_call(site: CallSite) -> Callable[..., Any]:
    """The function that does an operation in Python. It takes the node's arguments and `out=`."""
    op, meaning = site.node.op, SPECS[site.node.op].meaning
    if op in _FUNCTIONS:
        return partial(_FUNCTIONS[op], site)
    return meaning if isinstance(meaning, np.ufunc) else lambda *args, out: np.copyto(out, meaning(*args))


def _index(site: CallSite, out: Array) -> None:
    out[...] = np.arange(out.size).reshape(out.shape)


def _copy(site: CallSite, a: Array, out: Array) -> None:
    np.copyto(out, a)


def _reduce(site: CallSite, a: Array, out: Array) -> None:
    axis = site.node.attr
    operation = {Op.SUM: np.add, Op.MIN: np.minimum, Op.MAX: np.maximum}[site.node.op]
    if axis == 0 and operation is np.add:  # NumPy sums pairwise only along rows
        out[...] = np.add.reduce(a, 0, np.float64, out=site.lines[0, : a.shape[1]]).reshape(out.shape)
    else:
        operation.reduce(a, axis, out=out, keepdims=True)


def _lines(arrays: Sequence[Array], axis: int, reverse: bool = False) -> list[Array]:
    """Views in which the lines run down axis 0."""
    return [(array.T if axis else array)[:: -1 if reverse else 1] for array in arrays]


def _scan(site: CallSite, a: Array, weight: Array | None = None, *, out: Array) -> None:
    kind, axis, reverse, exclusive = site.node.attr
    a, weight, out = _lines([a, a if weight is None else weight, out], axis, reverse)
    carry, total = site.lines[:, : a.shape[1]]
    if kind == "smear":
        loops.smear_carry(a, weight, carry, total)
    else:
        carry[:] = 0 if kind == "sum" else -np.inf
    loops.scan(a, weight, loops.SCANS.index(kind), exclusive, carry, out)


def _whole(number: Array) -> int:
    return int(number.item()) if np.isfinite(number.item()) else 0


def _box(site: CallSite, a: Array, radius: Array, out: Array) -> None:
    axis, edge = site.node.attr
    if edge == "wrap":
        (loops.box_rows if axis else loops.box_cols)(a, _whole(radius), site.lines[0, : a.shape[1]], out)
    else:
        a, out = _lines([a, out], axis)
        loops.box_lines(a, _whole(radius), loops.EDGES.index(edge), site.lines[0], out)


def _deposit(site: CallSite, amounts: Array, cols: Array, rows: Array, out: Array) -> None:
    sums = np.zeros(out.shape)
    loops.deposit(amounts.ravel(), cols.ravel(), rows.ravel(), loops.EDGES.index(site.node.attr), sums)
    out[...] = sums


def _element(site: CallSite, table: Array, out: Array) -> None:
    out[...] = table[site.node.attr]


def product(channels: Sequence[Node], matrix: Array, vector: Sequence[Array], outs: Sequence[Array]) -> None:
    """Work out several channels of one `MATMUL`."""
    weights = (matrix.T if channels[0].attr.transposed else matrix)[[node.attr.channel for node in channels]]
    for out, values in zip(outs, weights @ np.reshape(vector, (len(vector), -1)), strict=True):
        out[...] = values.reshape(out.shape)


def _roll(site: CallSite, a: Array, down: Array, right: Array, out: Array) -> None:
    height, width = a.shape
    top, shift = (site.first - _whole(down)) % height, _whole(right) % width
    before = min(len(out), height - top)
    for target, source in ((out[:before], a[top : top + before]), (out[before:], a[: len(out) - before])):
        target[:, shift:], target[:, :shift] = source[:, : width - shift], source[:, width - shift :]


def _stencil(site: CallSite, a: Array, *weights: Array, out: Array) -> None:
    rows, cols, edge = site.node.attr
    loops.convolve(a, np.array(weights).reshape(rows, cols), loops.EDGES.index(edge), site.first, out)


def _convolve(site: CallSite, a: Array, kernel: Array, down: Array, right: Array, out: Array) -> None:
    rows, cols = (
        slice(n // 2 - _whole(reach), n // 2 + _whole(reach) + 1)
        for n, reach in zip(a.shape, (down, right), strict=True)
    )
    weights = np.ascontiguousarray(kernel[rows, cols])
    loops.convolve(a, weights, loops.EDGES.index(site.node.attr), site.first, out)


def _transform(site: CallSite, a: Array, out: Array) -> None:
    axis, inverse, _, normalised = site.node.attr
    fft.transform(a, out, axis, inverse, 1 / out.shape[axis] if normalised else 1, site.lines)


def _texture(site: CallSite, words: Array, cols: Array, rows: Array, out: Array) -> None:
    loops.texture(words.view(np.uint8), *site.node.attr, cols.ravel(), rows.ravel(), out.ravel())


def _lookup(site: CallSite, palette: Array, value: Array, out: Array) -> None:
    loops.colour(value.ravel(), palette.ravel(), out.ravel())


def _pack(site: CallSite, red: Array, green: Array, blue: Array, out: Array) -> None:
    loops.pack(red.ravel(), green.ravel(), blue.ravel(), out.ravel())


_FUNCTIONS: dict[Op, Callable[..., None]] = {
    Op.COL: _index,
    Op.ROW: _index,
    Op.COPY: _copy,
    Op.SUM: _reduce,
    Op.MIN: _reduce,
    Op.MAX: _reduce,
    Op.SCAN: _scan,
    Op.BOX: _box,
    Op.DEPOSIT: _deposit,
    Op.ELEMENT: _element,
    Op.ROLL: _roll,
    Op.STENCIL: _stencil,
    Op.CONVOLVE: _convolve,
    Op.FFT: _transform,
    Op.TEXTURE: _texture,
    Op.LOOKUP: _lookup,
    Op.PACK_RGB: _pack,
}
