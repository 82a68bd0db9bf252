"""Operations on GPU arrays of any rank, for `playground.ops`, on the same device code as the loop's."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import numpy as np
from pycuda import gpuarray

from playground.backends.cuda import array_launches as launches
from playground.backends.cuda import cufft
from playground.backends.cuda.device import Device, Memory, current
from playground.backends.cuda.memory import LentMemory
from playground.core.codegen.cuda.target import Launch, Tuning
from playground.core.codegen.cuda.walkers import ScanShape
from playground.core.ir.types import blocks_for
from playground.core.schedule.fft import TALLEST, Pass, Stockham, plan_passes, resized
from playground.errors import InputError

MAX_CELLS = 2**31 - 2**16  # the kernels count lines and places in 32 bits
# Few, long lines are cut into about this many pieces. It fixes the order, so no card changes it.
SCAN_BLOCKS = 1024
Dtype = np.dtype[Any]
_SMALL_FACTORS = (2 * 3 * 5 * 7 * 11 * 13) ** 16
TUNING = Tuning(strip=4, row_lines=1, col_lines=4)
TALL_TUNINGS = (replace(TUNING, col_lines=32), replace(TUNING, col_lines=64))


@dataclass(frozen=True)
class StridedArray:
    """An array in GPU memory, ours or borrowed, which its `owner` keeps alive."""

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


def empty(shape: Sequence[int], dtype: Any) -> StridedArray:
    if math.prod(shape) > MAX_CELLS:
        raise InputError(f"a GPU array may have at most {MAX_CELLS:,} elements, not {math.prod(shape):,}")
    memory = LentMemory(current(), math.prod(shape) * np.dtype(dtype).itemsize)
    return StridedArray(memory.pointer, tuple(shape), np.dtype(dtype), owner=memory)


def upload(values: np.ndarray) -> StridedArray:
    out = empty(values.shape, values.dtype.newbyteorder("="))
    current().upload(out.pointer, values.astype(out.dtype, copy=False))
    return out


def download(a: StridedArray) -> np.ndarray:
    a = _contiguous(a, a.dtype)
    return current().download(a.pointer, np.empty(a.shape, a.dtype))


class _Result(gpuarray.GPUArray):
    """A PyCUDA array whose `get` pushes the context, since this package leaves none current."""

    def get(self, *args: Any, **options: Any) -> np.ndarray:
        with current().active():
            return super().get(*args, **options)


def to_gpuarray(a: StridedArray) -> gpuarray.GPUArray:
    """Wrap an array for PyCUDA. Any stream may use it once the device has been synchronised."""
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
    a: StridedArray,
    out: StridedArray,
    shift: Sequence[int],
    before: Sequence[int],
    edge: str,
    scale: float = 1.0,
) -> StridedArray:
    """Fill `out` from `a`, converted, scaled, rolled by `shift` and padded by `before` at this edge."""
    if out.size:
        shift = [move % size for move, size in zip(shift, out.shape, strict=True)]
        axes = [out.shape, a.shape, a.strides or a.c_strides(), shift, before]
        rows = axes if a.ndim else [[1], [1], [0], [0], [0]]
        launch = launches.gather(a.dtype, out.dtype, len(rows[0]), edge, out.size)
        numbers = [int(number) for row in rows for number in row]
        _run(launch, a.pointer, out.pointer, out.size, scale, *numbers)
    return out


def converted(
    a: StridedArray,
    dtype: Any,
    shape: Sequence[int] | None = None,
    shift: Sequence[int] | None = None,
    scale: float = 1.0,
) -> StridedArray:
    """A new C-order array: `a` padded with zeros or cut to `shape`, then rolled by `shift`."""
    zeros = [0] * a.ndim
    out = empty(a.shape if shape is None else shape, dtype)
    return _gathered(a, out, shift or zeros, zeros, "zero", scale)


@lru_cache(maxsize=64)
def _in_order(shape: tuple[int, ...], strides: tuple[int, ...], item: int) -> bool:
    wanted = (item * math.prod(shape[axis + 1 :]) for axis in range(len(shape)))
    return all(size == 1 or stride == each for size, stride, each in zip(shape, strides, wanted, strict=True))


def _contiguous(a: StridedArray, dtype: Any, shape: Sequence[int] | None = None) -> StridedArray:
    """`a` itself if the kernels can read it as it lies, else a converted copy."""
    shape = a.shape if shape is None else tuple(shape)
    in_order = not a.strides or _in_order(a.shape, a.strides, a.dtype.itemsize)
    if in_order and (a.dtype, a.shape) == (dtype, shape) and a.pointer % 16 == 0 and a.size <= MAX_CELLS:
        return StridedArray(a.pointer, a.shape, a.dtype, None, a.owner) if a.strides else a
    return converted(a, dtype, shape)


def padded(a: StridedArray, before: Sequence[int], after: Sequence[int], edge: str) -> StridedArray:
    """Pad the last two axes."""
    sides = [size + first + last for size, first, last in zip(a.shape[-2:], before, after, strict=True)]
    out = empty((*a.shape[:-2], *sides), a.dtype)
    return _gathered(a, out, [0] * a.ndim, [*[0] * (a.ndim - 2), *before], edge)


def _on_device(kernel: StridedArray | np.ndarray, dtype: Any) -> StridedArray:
    return _contiguous(kernel, dtype) if isinstance(kernel, StridedArray) else upload(kernel.astype(dtype))


def folded(kernel: StridedArray | np.ndarray, shape: Sequence[int], centre: Sequence[int]) -> StridedArray:
    """A 2-D kernel wrapped onto `shape`, with its centre at index 0."""
    kernel = _on_device(kernel, kernel.dtype)
    out = empty(shape, kernel.dtype)
    _run(launches.fold(out.dtype, out.size), kernel.pointer, out.pointer, *out.shape, *kernel.shape, *centre)
    return out


def pointwise(operation: str, *arrays: StridedArray) -> StridedArray:
    """Apply "add" or "multiply", whose second operand may lack leading axes; "magnitude" or "phase"."""
    dtype = np.result_type(*(each.dtype for each in arrays))
    operands = [_contiguous(each, dtype) for each in arrays]
    out = empty(arrays[0].shape, dtype if len(arrays) == 2 else np.finfo(dtype).dtype)
    launch = launches.pointwise(operation, dtype, out.dtype, out.size)
    _run(launch, operands[0].pointer, operands[-1].pointer, out.pointer, out.size, operands[-1].size)
    return out


def all_finite(a: StridedArray) -> bool:
    a, real, failed = _contiguous(a, a.dtype), np.finfo(a.dtype).dtype, upload(np.zeros(1, np.int32))
    count = a.size * a.dtype.itemsize // real.itemsize
    _run(launches.finite(real, count), a.pointer, count, failed.pointer)
    return not download(failed)[0]


def transform(
    a: StridedArray, axes: Sequence[int], lengths: Sequence[int], *, inverse: bool, real: bool, scale: float
) -> StridedArray:
    """The unnormalised transform times `scale`. With `real`, the last of `axes` is the real one."""
    before, after, passes = _planned(a.shape, a.dtype, tuple(axes), tuple(lengths), inverse, real)
    a, out = _contiguous(a, *before), empty(*after)
    if out.size:
        loaded_transform(passes, a.dtype, scale).launch(a.pointer, out.pointer)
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
    passes = tuple(plan_passes(before, axes, lengths, real=real, inverse=inverse))
    return (source, before), (after, target), passes


def scan(
    a: StridedArray, axis: int, kind: str, *, exclusive: bool = False, reverse: bool = False, k: float = 0.0
) -> StridedArray:
    """A "sum", a "max", or a "smear": y[i] = k y[i-1] + (1-k) a[i], from zero."""
    a = _contiguous(a, a.dtype)
    out, axis = empty(a.shape, a.dtype), axis % a.ndim
    if not out.size:
        return out
    # A complex line's parts are two real lines side by side.
    dtype = np.finfo(a.dtype).dtype if a.dtype.kind == "c" else a.dtype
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
        pointers = a.pointer, out.pointer, totals.pointer if totals else 0
        _run(launch, *pointers, lines, length, inner, pieces, piece, 1 - k)
    return out


def convolve(
    a: StridedArray, kernel: StridedArray | np.ndarray, edge: str, centre: Sequence[int]
) -> StridedArray:
    """Direct convolution over the last two axes."""
    a, kernel = _contiguous(a, a.dtype), _on_device(kernel, a.dtype)
    out = empty(a.shape, a.dtype)
    launch = launches.convolve(a.dtype, edge, kernel.shape, math.prod(a.shape[:-2]), *a.shape[-2:])
    _run(launch, a.pointer, out.pointer, kernel.pointer, *a.shape[-2:], *kernel.shape, *centre)
    return out


class Transform:
    """The planner's passes, ready to launch: on our own kernels where they serve, or else on cuFFT."""

    def __init__(self, device: Device, dtype: Dtype, passes: Sequence[Pass], scale: float) -> None:
        self._device = device
        self._complex, self._real = np.result_type(dtype, np.complex64), np.finfo(dtype).dtype
        self._steps: list[Callable[[int, int], None]] = []  # each from one pointer to another
        self._sizes: list[int] = []  # of their results, in bytes
        own = [self._stockham(each) for each in passes]
        # Between the two axes of an image, the spectrum lies in strips, as it does in a loop.
        strips = [0, TUNING.strip, 0] if all(own) and _is_image(passes) else [0] * (len(passes) + 1)
        for index, (work, fft) in enumerate(zip(passes, own, strict=True)):
            factor = scale if index == len(passes) - 1 else 1.0
            if not fft:
                self._add_cufft(work, factor)
            elif fft.columns and work.length > TALLEST:
                down, along = work.halves()
                self._add_stockham(down, 1.0, TALL_TUNINGS[0])
                self._add_stockham(along, factor, TALL_TUNINGS[1], parts=down.length)
            else:
                self._add_stockham(work, factor, TUNING, (strips[index], strips[index + 1]))
        between = self._sizes[:-1]
        self._scratch = [Memory(device, max(between[turn::2])) for turn in range(min(2, len(between)))]

    def _stockham(self, work: Pass) -> Stockham | None:
        """Our own transform for a pass, or None. A large factor is not worth seconds of compiling."""
        if self._complex != np.complex64 or _SMALL_FACTORS % work.length:
            return None
        return Stockham.of(work, self._device.properties.shared_bytes)

    def _add_stockham(
        self, work: Pass, scale: float, tuning: Tuning, strips: tuple[int, int] = (0, 0), parts: int = 1
    ) -> None:
        fft = self._stockham(work)
        assert fft
        rows = work.outer * work.length if fft.columns else work.outer
        cols = (work.inner, work.inner) if fft.columns else (work.before, work.after)
        (function,) = self._device.load(
            [launches.transform(work, fft, self._device.properties, tuning, strips, parts)]
        )
        table, strip = self._device.twiddles(fft.radices), strips[1] or 1
        self._steps.append(lambda source, target: function(source, target, table.pointer, rows, *cols, scale))
        self._sizes.append(8 * rows * blocks_for(cols[1], strip) * strip)

    def _add_cufft(self, work: Pass, scale: float) -> None:
        source, target = (
            self._real if work.real and side else self._complex for side in (not work.inverse, work.inverse)
        )
        count, overwrites_source = work.outer * work.inner, work.real and work.inverse
        if work.inner > 1 or overwrites_source:
            self._add_transpose((work.outer, work.before, work.inner), source, 1.0)
        plan = cufft.CufftPlan(self._device, work._replace(outer=count, inner=1), self._complex)
        clear = self._device.load([launches.real_ends(self._real, count)])[0] if overwrites_source else None

        def enqueue(source: int, target: int) -> None:
            if clear:
                clear(source, count, work.length)
            plan(source, target)

        self._steps.append(enqueue)
        self._sizes.append(count * work.after * target.itemsize)
        if work.inner > 1 or scale != 1:
            self._add_transpose((work.outer, work.inner, work.after), target, scale)

    def _add_transpose(self, shape: tuple[int, int, int], dtype: Dtype, scale: float) -> None:
        """A scaled copy with the last two axes swapped."""
        outer, rows, cols = shape
        count, item = outer * rows * cols, dtype.itemsize
        axes = (outer, cols, rows) * 2 + (rows * cols * item, item, cols * item) + (0,) * 6
        (function,) = self._device.load([launches.gather(dtype, dtype, 3, "zero", count)])
        self._steps.append(lambda source, target: function(source, target, count, scale, *axes))
        self._sizes.append(count * item)

    def launch(self, source: int, target: int) -> None:
        """Enqueues the transform. The source is left as it is."""
        with self._device.active():
            for index, step in enumerate(self._steps):
                result = target if step is self._steps[-1] else self._scratch[index % 2].pointer
                step(source, result)
                source = result


def _is_image(passes: Sequence[Pass]) -> bool:
    """Whether this is a transform of rows, and of the columns that just those rows make up."""
    if len(passes) != 2:
        return False
    rows, cols = sorted(passes, key=lambda each: each.inner)
    return (
        rows.inner == 1 < cols.inner
        and rows.outer == cols.outer * cols.length
        and cols.inner in (rows.before, rows.after)
        and cols.length <= TALLEST
    )


def loaded_transform(passes: Sequence[Pass], dtype: Dtype, scale: float) -> Transform:
    device, key = current(), (tuple(passes), dtype, float(scale))
    with device.active():
        if not (transform := device.transforms.get(key)):
            transform = device.transforms[key] = Transform(device, dtype, passes, scale)
        return transform
