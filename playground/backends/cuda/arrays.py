"""Operations on GPU arrays of any rank, for `playground.ops`, on the same device code as the loop's."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
from pycuda import gpuarray

from playground.backends.cuda import array_launches as launches
from playground.backends.cuda import array_transforms
from playground.backends.cuda.device import current
from playground.backends.cuda.memory import LentMemory
from playground.core.codegen.cuda.target import Launch
from playground.core.codegen.cuda.walkers import ScanShape
from playground.core.ir.types import blocks_for
from playground.core.schedule.fft import Pass, plan_passes, resized
from playground.errors import InputError

MAX_CELLS = 2**31 - 2**16  # the kernels count lines and places in 32 bits
SCAN_BLOCKS = (
    1024  # few, long lines are cut into about this many pieces; it fixes the order, so no card changes it
)


@dataclass(frozen=True)
class Array:
    pointer: int
    shape: tuple[int, ...]
    dtype: np.dtype[Any]
    strides: tuple[int, ...] | None = None  # in bytes; None is C order
    owner: object = None

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def ndim(self) -> int:
        return len(self.shape)

    def c_strides(self) -> tuple[int, ...]:
        return tuple(self.dtype.itemsize * math.prod(self.shape[axis + 1 :]) for axis in range(self.ndim))


def empty(shape: Sequence[int], dtype: Any) -> Array:
    if math.prod(shape) > MAX_CELLS:
        raise InputError(f"a GPU array may have at most {MAX_CELLS:,} elements, not {math.prod(shape):,}")
    memory = LentMemory(current(), math.prod(shape) * np.dtype(dtype).itemsize)
    return Array(memory.pointer, tuple(shape), np.dtype(dtype), owner=memory)


def upload(values: np.ndarray) -> Array:
    out = empty(values.shape, values.dtype.newbyteorder("="))
    current().upload(out.pointer, values.astype(out.dtype, copy=False))
    return out


def download(a: Array) -> np.ndarray:
    a = _plain(a, a.dtype)
    return current().download(a.pointer, np.empty(a.shape, a.dtype))


class _Result(gpuarray.GPUArray):
    """PyCUDA needs a current context to copy to the host, and this package leaves none pushed."""

    def get(self, *args: Any, **options: Any) -> np.ndarray:
        with current().active():
            return super().get(*args, **options)


def to_gpuarray(a: Array) -> gpuarray.GPUArray:
    """It is ready to use, on any stream, once the device has been synchronised."""
    if not isinstance(a.owner, LentMemory) or a.strides is not None:
        a = converted(a, a.dtype)
    result = object.__new__(_Result)  # PyCUDA's constructor takes as long as a small transform
    result.__dict__.update(_attributes(a.shape, a.dtype), gpudata=a.pointer, base=a.owner)
    return result


@lru_cache(maxsize=64)
def _attributes(shape: tuple[int, ...], dtype: np.dtype[Any]) -> dict[str, Any]:
    with current().active():
        return dict(vars(_Result(shape, dtype, gpudata=0)))


def _run(launch: Launch, *arguments: Any) -> None:
    if launch.blocks:
        device = current()
        (function,) = device.load([launch])
        with device.active():
            function(*arguments)


def _gathered(
    a: Array, out: Array, shift: Sequence[int], before: Sequence[int], edge: str, scale: float = 1.0
) -> Array:
    if out.size:
        shift = [move % size for move, size in zip(shift, out.shape, strict=True)]
        rows = (
            [out.shape, a.shape, a.strides or a.c_strides(), shift, before]
            if a.ndim
            else [[1], [1], [0], [0], [0]]
        )
        launch = launches.gather(a.dtype, out.dtype, len(rows[0]), edge, out.size)
        _run(
            launch, a.pointer, out.pointer, out.size, scale, *(int(number) for row in rows for number in row)
        )
    return out


def converted(
    a: Array,
    dtype: Any,
    shape: Sequence[int] | None = None,
    shift: Sequence[int] | None = None,
    scale: float = 1.0,
) -> Array:
    """A new C-order array: `a` padded with zeros or cut to `shape`, then rolled by `shift`."""
    zeros = [0] * a.ndim
    return _gathered(
        a, empty(a.shape if shape is None else shape, dtype), shift or zeros, zeros, "zero", scale
    )


@lru_cache(maxsize=64)
def _in_order(shape: tuple[int, ...], strides: tuple[int, ...], item: int) -> bool:
    wanted = (item * math.prod(shape[axis + 1 :]) for axis in range(len(shape)))
    return all(size == 1 or stride == each for size, stride, each in zip(shape, strides, wanted, strict=True))


def _plain(a: Array, dtype: Any, shape: Sequence[int] | None = None) -> Array:
    """`a` itself if the kernels can read it as it lies, else a converted copy."""
    shape = a.shape if shape is None else tuple(shape)
    in_order = not a.strides or _in_order(a.shape, a.strides, a.dtype.itemsize)
    if in_order and (a.dtype, a.shape) == (dtype, shape) and a.pointer % 16 == 0 and a.size <= MAX_CELLS:
        return Array(a.pointer, a.shape, a.dtype, None, a.owner) if a.strides else a
    return converted(a, dtype, shape)


def padded(a: Array, before: Sequence[int], after: Sequence[int], edge: str) -> Array:
    """Grown along the last two axes."""
    sides = [size + first + last for size, first, last in zip(a.shape[-2:], before, after, strict=True)]
    return _gathered(
        a, empty((*a.shape[:-2], *sides), a.dtype), [0] * a.ndim, [*[0] * (a.ndim - 2), *before], edge
    )


def _on_device(kernel: Array | np.ndarray, dtype: Any) -> Array:
    return _plain(kernel, dtype) if isinstance(kernel, Array) else upload(kernel.astype(dtype))


def folded(kernel: Array | np.ndarray, shape: Sequence[int], centre: Sequence[int]) -> Array:
    """A 2-D kernel wrapped onto `shape`, with its centre at index 0."""
    kernel = _on_device(kernel, kernel.dtype)
    out = empty(shape, kernel.dtype)
    _run(launches.fold(out.dtype, out.size), kernel.pointer, out.pointer, *out.shape, *kernel.shape, *centre)
    return out


def pointwise(operation: str, *arrays: Array) -> Array:
    """ "add" or "multiply", whose second operand may lack leading axes; or "magnitude" or "phase"."""
    dtype = np.result_type(*(each.dtype for each in arrays))
    operands = [_plain(each, dtype) for each in arrays]
    out = empty(arrays[0].shape, dtype if len(arrays) == 2 else np.finfo(dtype).dtype)
    launch = launches.pointwise(operation, dtype, out.dtype, out.size)
    _run(launch, operands[0].pointer, operands[-1].pointer, out.pointer, out.size, operands[-1].size)
    return out


def all_finite(a: Array) -> bool:
    a, real, failed = _plain(a, a.dtype), np.finfo(a.dtype).dtype, upload(np.zeros(1, np.int32))
    count = a.size * a.dtype.itemsize // real.itemsize
    _run(launches.finite(real, count), a.pointer, count, failed.pointer)
    return not download(failed)[0]


def transform(
    a: Array, axes: Sequence[int], lengths: Sequence[int], *, inverse: bool, real: bool, scale: float
) -> Array:
    """The unnormalised transform times `scale`. With `real`, the last of `axes` is the real one."""
    before, after, passes = _planned(a.shape, a.dtype, tuple(axes), tuple(lengths), inverse, real)
    a, out = _plain(a, *before), empty(*after)
    if out.size:
        array_transforms.loaded(passes, a.dtype, scale).launch(a.pointer, out.pointer)
    return out


@lru_cache(maxsize=64)
def _planned(
    shape: tuple[int, ...],
    dtype: np.dtype[Any],
    axes: tuple[int, ...],
    lengths: tuple[int, ...],
    inverse: bool,
    real: bool,
) -> tuple[tuple[Any, Any], tuple[Any, Any], tuple[Pass, ...]]:
    """The type and shape that go in, the shape and type that come out, and the passes."""
    wide = np.result_type(dtype, np.complex64)
    source, target = (np.finfo(wide).dtype if real and side else wide for side in (not inverse, inverse))
    before = resized(shape, axes, lengths, half=real and inverse)
    after = resized(shape, axes, lengths, half=real and not inverse)
    return (
        (source, before),
        (after, target),
        tuple(plan_passes(before, axes, lengths, real=real, inverse=inverse)),
    )


def scan(
    a: Array, axis: int, kind: str, *, exclusive: bool = False, reverse: bool = False, k: float = 0.0
) -> Array:
    """A "sum", a "max", or a "smear": y[i] = k y[i-1] + (1-k) a[i], from zero."""
    a = _plain(a, a.dtype)
    out, axis = empty(a.shape, a.dtype), axis % a.ndim
    if not out.size:
        return out
    dtype = (
        np.finfo(a.dtype).dtype if a.dtype.kind == "c" else a.dtype
    )  # the parts are two lines side by side
    length, inner = a.shape[axis], math.prod(a.shape[axis + 1 :]) * a.dtype.itemsize // dtype.itemsize
    lines = math.prod(a.shape[:axis]) * inner
    value_bytes = dtype.itemsize * (1 + (kind == "smear"))
    shape = ScanShape.along(int(inner < 8 and length > 64), length, value_bytes)
    blocks, stretch = blocks_for(lines, shape.lines), shape.threads * shape.items
    wanted = 1 if blocks >= SCAN_BLOCKS // 8 else SCAN_BLOCKS // blocks
    piece = blocks_for(blocks_for(length, wanted), stretch) * stretch
    pieces = blocks_for(length, piece)
    totals = LentMemory(current(), lines * pieces * value_bytes) if pieces > 1 else None
    for first in (True, False) if totals else (False,):
        launch = launches.scan(
            shape, kind, dtype, blocks * pieces, reverse=reverse, exclusive=exclusive, totals=first
        )
        _run(
            launch,
            a.pointer,
            out.pointer,
            totals.pointer if totals else 0,
            lines,
            length,
            inner,
            pieces,
            piece,
            1 - k,
        )
    return out


def convolve(a: Array, kernel: Array | np.ndarray, edge: str, centre: Sequence[int]) -> Array:
    """Direct convolution over the last two axes."""
    a, kernel = _plain(a, a.dtype), _on_device(kernel, a.dtype)
    out = empty(a.shape, a.dtype)
    launch = launches.convolve(a.dtype, edge, kernel.shape, math.prod(a.shape[:-2]), *a.shape[-2:])
    _run(launch, a.pointer, out.pointer, kernel.pointer, *a.shape[-2:], *kernel.shape, *centre)
    return out
