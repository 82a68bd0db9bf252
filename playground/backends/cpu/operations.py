"""The calls of machine code that do each operation on a piece, with arguments that a thread works out."""

import ctypes
import math
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, NamedTuple

import numba
import numpy as np

from playground.backends.cpu import elementary, fft, jit, loops, phases, sums
from playground.backends.cpu.jit import call, store
from playground.backends.cpu.thread_pool import address_of
from playground.core.ir.graph import Node, apply, as_complex, broadcast, make, rewrite
from playground.core.ir.ops import Op
from playground.core.ir.specs import SPECS
from playground.core.ir.types import Shape
from playground.core.schedule.plan import Target
from playground.errors import BackendError


class Argument(NamedTuple):
    """An argument of a native call: a slot of the thread's table + offset + another slot * factor."""

    slot: int = phases.ZERO
    offset: int = 0
    by: int = phases.ZERO
    factor: int = 0

    def plus(self, offset: int) -> "Argument":
        return self._replace(offset=self.offset + offset)


Word = Argument | int
_WORK = Argument(phases.WORK)
_LIST = Argument(phases.ARGUMENTS, 8 * 16)  # a list of addresses, which follows a call's own arguments


class Operand(NamedTuple):
    """An array as a call sees it, such as the cells of a value that a piece covers."""

    start: Argument
    shape: tuple[Word, ...]  # the side that differs among pieces is `Argument(by=its slot, factor=1)`
    strides: tuple[int, ...]  # in bytes; 0 along an axis that a value does not have
    dtype: np.dtype[Any]
    strided: bool = False  # or else its rows follow one another

    @classmethod
    def plain(cls, start: Argument, dtype: Any, *shape: int) -> "Operand":
        item = np.dtype(dtype).itemsize
        strides = tuple(item * math.prod(shape[axis + 1 :]) for axis in range(len(shape)))
        return cls(start, shape, strides, np.dtype(dtype))

    @classmethod
    def of(cls, array: np.ndarray) -> "Operand":
        return cls.plain(Argument(offset=array.ctypes.data), array.dtype, *array.shape)

    @property
    def size(self) -> Word:
        fixed = math.prod(side for side in self.shape if isinstance(side, int))
        varying = (side for side in self.shape if isinstance(side, Argument))
        return next((side._replace(factor=side.factor * fixed) for side in varying), fixed)

    @property
    def flat(self) -> "Operand":
        assert not self.strided
        return Operand(self.start, (self.size,), (self.dtype.itemsize,), self.dtype)

    def lines(self, axis: int, reverse: bool = False) -> "Operand":
        """A view in which the lines along this axis run down axis 0."""
        shape, (down, across) = self.shape[:: -1 if axis else 1], self.strides[:: -1 if axis else 1]
        assert isinstance(shape[0], int)
        start = self.start.plus((shape[0] - 1) * down * reverse)
        return Operand(start, shape, (-down if reverse else down, across), self.dtype, strided=True)


class NativeCall(NamedTuple):
    function: int  # its address
    arguments: Sequence[Word]
    owner: object = None  # of the code and tables that these point to
    work_bytes: int = 0  # that it needs of the thread's work area
    cost: int = 8  # for each cell, in multiply-adds or the like

    def words(self) -> list[int]:
        """The call as `phases.py` reads it."""
        given = [each if isinstance(each, Argument) else Argument(offset=each) for each in self.arguments]
        return [self.function, len(given), *(word for each in given for word in each)]


def vector_call(loop: Any, shape: Shape | None) -> NativeCall:
    """The call of a fused vector loop, on the piece in hand, or on the whole of a shape."""
    piece = map(Argument, (phases.TOP, phases.ROWS, phases.LEFT, phases.COLS))
    bounds = (0, shape[0], 0, shape[1]) if shape else piece
    return _llvm_call(loop, Argument(phases.FIRST_SHARED), Argument(phases.PLACES), *bounds)


def _llvm_call(function: Any, *arguments: Word) -> NativeCall:
    return NativeCall(address_of(function), arguments, function)


def _numba_call(function: Any, *arguments: Operand | Word) -> NativeCall:
    """The call of a function that Numba compiles, in the convention that `jit.address` describes."""
    kinds: list[Any] = []
    work_bytes = 0
    words: list[Word] = [Argument(phases.ARGUMENTS)] * 2  # which are free, once they have been passed
    for each in arguments:
        if not isinstance(each, Operand):
            kinds.append(numba.int64)
            words.append(each)
            continue
        item: Any = numba.from_dtype(each.dtype)
        kinds.append(numba.types.Array(item, len(each.shape), "A" if each.strided else "C"))
        words += [0, 0, each.size, each.dtype.itemsize, each.start, *each.shape, *each.strides]
        if each.start.slot == phases.WORK and isinstance(each.size, int):
            work_bytes = max(work_bytes, each.start.offset + each.size * each.dtype.itemsize)
    assert len(words) <= jit.MOST_ARGUMENTS
    return NativeCall(jit.address(function, tuple(kinds)), words, work_bytes=work_bytes)


def _listed(native: NativeCall, addresses: Sequence[Argument]) -> NativeCall:
    """Add a list of addresses to a call, which finds it at `_LIST`."""
    padding = [0] * (_LIST.offset // 8 - len(native.arguments))
    return native._replace(arguments=[*native.arguments, *padding, *addresses])


def native_calls(nodes: Sequence[Node], operands: Sequence[Operand], grid: Shape) -> list[NativeCall]:
    """The calls for one operation, or all the channels of a product. Its results' operands come last."""
    node = nodes[0]
    if node.op is Op.MATMUL:
        return [_product(nodes, *operands)]
    return _CALLS.get(node.op, _ufunc_calls)(node, grid, *operands)


def _elementary(node: Node, grid: Shape, a: Operand, out: Operand) -> list[NativeCall]:
    if node.dtype != np.float32:
        return _ufunc_calls(node, grid, a, out)
    return [_numba_call(elementary.fill, elementary.OPS.index(node.op), a.flat, out.flat)]


def _transform(node: Node, grid: Shape, a: Operand, out: Operand) -> list[NativeCall]:
    axis, inverse, real, normalised = node.attr
    cells = (grid if real else node.shape(grid))[axis]
    part = np.finfo(node.dtype).dtype
    plan = fft.plan_for(cells, axis, inverse, real, part.name)
    arrays: list[Word] = [a.start, a.strides[0] // part.itemsize, out.start, out.strides[0] // part.itemsize]
    arguments = [*arrays, out.shape[1 - axis], _WORK, *plan.arguments(1 / cells if normalised else 1)]
    return [NativeCall(address_of(plan.code), arguments, plan, plan.work_bytes)]


def _reduce(node: Node, grid: Shape, a: Operand, out: Operand) -> list[NativeCall]:
    shape = (1, a.size) if node.attr is None else a.shape
    native = _llvm_call(
        sums.reduction(node.op, int(node.attr != 0), node.dtype.name), a.start, *shape, out.start, _WORK
    )
    return [native._replace(work_bytes=8 * (node.shape(grid)[1] + sums.LANES))]


def _product(channels: Sequence[Node], matrix: Operand, *arrays: Operand) -> NativeCall:
    inputs, outputs = arrays[: -len(channels)], arrays[-len(channels) :]
    down, across = matrix.strides[:: -1 if channels[0].attr.transposed else 1]
    picks = [*range(len(channels)), *[-1] * (-len(channels) % sums.TILE)]  # the last fills up its tile
    addresses = [
        *(each.start for each in inputs),
        *(outputs[pick].start for pick in picks),
        *(matrix.start.plus(channels[pick].attr.channel * down) for pick in picks),
    ]
    code, stride = sums.product(matrix.dtype.name), across // matrix.dtype.itemsize
    native = _llvm_call(code, outputs[0].size, len(inputs), len(picks), stride, _LIST)
    return _listed(native, addresses)._replace(cost=len(inputs) * len(picks))


def _line(grid: Shape, index: int = 0) -> Operand:
    """A part of the work area with room for any line and one cell more, in float64."""
    return Operand.plain(_WORK.plus(8 * index * (max(grid) + 1)), np.float64, max(grid) + 1)


def _scan(node: Node, grid: Shape, *arrays: Operand) -> list[NativeCall]:
    kind, axis, reverse, exclusive = node.attr
    a, weight, out = (arrays[index].lines(axis, reverse) for index in (0, -2, -1))
    scan = _numba_call(loops.scan, a, weight, loops.SCANS.index(kind), int(exclusive), _line(grid), out)
    if kind != "smear":
        return [scan]
    return [_numba_call(loops.smear_carry, a, weight, _line(grid), _line(grid, 1)), scan]


def _box(node: Node, grid: Shape, a: Operand, radius: Operand, out: Operand) -> list[NativeCall]:
    axis, edge = node.attr
    if edge == "wrap":
        return [_numba_call(loops.box_rows if axis else loops.box_cols, a, radius.flat, _line(grid), out)]
    rule = loops.EDGES.index(edge)
    return [_numba_call(loops.box_lines, a.lines(axis), radius.flat, rule, _line(grid), out.lines(axis))]


def _deposit(node: Node, grid: Shape, *arrays: Operand) -> list[NativeCall]:
    given, totals = (each.flat for each in arrays[:-1]), Operand.plain(_WORK, np.float64, *grid)
    return [_numba_call(loops.deposit, *given, loops.EDGES.index(node.attr), totals, arrays[-1])]


def _convolve(node: Node, grid: Shape, a: Operand, *rest: Operand) -> list[NativeCall]:
    """A large stencil, whose weights are numbers, or a convolution with a field, whose reaches are."""
    *numbers, out = rest[node.op is Op.CONVOLVE :]
    collected = Operand.plain(_WORK, node.dtype, len(numbers))
    collect = _numba_call(loops.collect, Operand.plain(_LIST, np.int64, len(numbers)), collected)
    if node.op is Op.CONVOLVE:
        shape, edge, sides = node.args[1].shape(grid), node.attr, None
        kernel, reach = rest[0], collected
    else:
        shape, edge, sides = node.attr[:2], node.attr.edge, np.array(node.attr[:2], np.float32)
        kernel, reach = Operand.plain(_WORK, node.dtype, *shape), Operand.of(sides)
    line = Operand.plain(_WORK.plus(node.dtype.itemsize * len(numbers)), node.dtype, grid[1] + shape[1])
    native = _numba_call(
        loops.convolve, a, kernel, reach, loops.EDGES.index(edge), Argument(phases.TOP), line, out
    )
    return [
        _listed(collect, [each.start for each in numbers]),
        native._replace(owner=sides, cost=math.prod(shape)),
    ]


def _texture(node: Node, grid: Shape, words: Operand, *arrays: Operand) -> list[NativeCall]:
    (rows, cols), reach = node.args[0].shape(grid), np.array(node.attr[3:], np.float64)
    picture, flat = Operand.plain(words.start, np.uint8, rows, 4 * cols), (each.flat for each in arrays)
    native = _numba_call(loops.texture, picture, *node.attr[:3], Operand.of(reach), *flat)
    return [native._replace(owner=reach)]


def _lookup(node: Node, grid: Shape, palette: Operand, value: Operand, out: Operand) -> list[NativeCall]:
    return [_numba_call(loops.colour, value.flat, palette.flat, out.flat)]


def _pack(node: Node, grid: Shape, *arrays: Operand) -> list[NativeCall]:
    return [_numba_call(loops.pack, *(each.flat for each in arrays))]


_CALLS: dict[Op, Callable[..., list[NativeCall]]] = {
    **dict.fromkeys(elementary.OPS, _elementary),
    **dict.fromkeys((Op.SUM, Op.MIN, Op.MAX), _reduce),
    Op.SCAN: _scan,
    Op.BOX: _box,
    Op.DEPOSIT: _deposit,
    Op.STENCIL: _convolve,
    Op.CONVOLVE: _convolve,
    Op.FFT: _transform,
    Op.TEXTURE: _texture,
    Op.LOOKUP: _lookup,
    Op.PACK_RGB: _pack,
}


def _ufunc_calls(node: Node, grid: Shape, *arrays: Operand) -> list[NativeCall]:
    """Any other elementwise operation is one of NumPy's inner loops."""
    types = f"{''.join(arg.dtype.char for arg in node.args)}->{node.dtype.char}"
    parts: list[Word] = []
    for each in [*arrays, arrays[-1]][:3]:
        parts += [each.start, *each.strides]
    native = _numba_call(
        _ufunc, *_inner_loop(SPECS[node.op].meaning, types), _WORK, *arrays[-1].shape, *parts
    )
    return [native._replace(work_bytes=64)]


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


class _Ufunc(ctypes.Structure):
    """The start of a PyUFuncObject, as NumPy's C API lays it out."""

    _fields_ = (
        ("head", ctypes.c_byte * object.__basicsize__),
        ("counts", ctypes.c_int * 4),
        ("functions", ctypes.POINTER(ctypes.c_void_p)),
        ("data", ctypes.POINTER(ctypes.c_void_p)),
    )


@cache
def _inner_loop(ufunc: np.ufunc, types: str) -> tuple[int, int]:
    """The address and the data of NumPy's loop for some types."""
    fields, index = _Ufunc.from_address(id(ufunc)), ufunc.types.index(types)
    if not fields.functions[index]:
        raise BackendError(f"NumPy {np.__version__} has no inner loop of {ufunc.__name__} to call")
    return fields.functions[index], (fields.data[index] or 0) if fields.data else 0


def match_types(roots: Sequence[Node], grid: Shape, target: Target) -> list[Node]:
    """Rewrite the complex operations that NumPy has no inner loop for, as it would have to convert."""

    def matched(node: Node) -> Node | None:
        if not (node.args and node.args[-1].type.complex):
            return None
        if node.op is Op.DIVIDE:
            return make(Op.DIVIDE, *map(as_complex, node.args))
        if node.op not in (Op.EQUAL, Op.NOT_EQUAL):
            return None
        parts = (apply(node.op, *(apply(part, arg) for arg in node.args)) for part in (Op.REAL, Op.IMAG))
        return broadcast(apply(Op.AND if node.op is Op.EQUAL else Op.OR, *parts), node.type)

    return rewrite(roots, matched)
