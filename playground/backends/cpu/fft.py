"""The CPU's FFT along one axis of a 2-D array: our vector code where it serves, and SciPy for the rest.

The vector code transforms many lines at once, one in each lane. A group of lines is copied to a small work
area in digit-reversed order, transformed there in place by decimation in time, and copied out. The same code
serves every length, from the tables of a `_Plan`.
"""

import ctypes
from collections.abc import Callable
from dataclasses import dataclass
from enum import IntEnum
from functools import cache, lru_cache, reduce

import numpy as np
from llvmlite import ir

from playground.backends.cpu import machine_code
from playground.backends.cpu.machine_code import FLOAT, INDEX, POINTER, IrArray, IrValue
from playground.core.codegen.butterflies import butterfly
from playground.core.schedule.fft import factors

LANES = 16 if machine_code.has_wide_vectors() else 8
SHORTEST, LONGEST = 8, 16384  # complex points: enough to transpose, and few enough to stay in the cache
FEWEST_LINES = 8  # or most lanes would be idle
_CACHE_LINE = 64
_RADICES = (8, 4, 2, 3, 5, 7)
_ARGUMENTS = {
    "source": POINTER, "source_stride": INDEX, "target": POINTER, "target_stride": INDEX,  # in floats
    "lines": INDEX, "work": POINTER, "sign": INDEX, "scale": INDEX, "kind": INDEX,  # two floats' bits
    "length": INDEX, "order": POINTER, "passes": POINTER, "pass_count": INDEX, "twiddles": POINTER,
}  # fmt: skip


def work_bytes(length: int) -> int:
    """How much scratch memory `transform` needs."""
    return (min(length, LONGEST) + 1) * 8 * LANES + _CACHE_LINE  # with the Nyquist bin, and room to align


def transform(
    a: np.ndarray, out: np.ndarray, axis: int, inverse: bool, scale: float, work: np.ndarray
) -> None:
    """The unnormalised transform, times `scale`. `out` may be `a`. With either real, the axis must be 1."""
    real, length = a.dtype != out.dtype, (out if inverse else a).shape[axis]
    plan = plan_for(length, real, a.shape[1 - axis])
    if not (plan and _is_plain(a) and _is_plain(out)):
        return _by_scipy(a, out, axis, inverse, scale)
    code()(
        a.ctypes.data, a.strides[0] // 4, out.ctypes.data, out.strides[0] // 4, a.shape[1 - axis],
        -(-work.ctypes.data // _CACHE_LINE) * _CACHE_LINE, *plan.arguments(axis, inverse, real, scale),
    )  # fmt: skip


def plan_for(length: int, real: bool, lines: int) -> "_Plan | None":
    """The tables for lines of this length, or None if they are left to SciPy."""
    return None if lines < FEWEST_LINES or (real and length % 2) else _plan(length // 2 if real else length)


def _is_plain(a: np.ndarray) -> bool:
    return a.dtype in (np.float32, np.complex64) and a.strides[1] == a.itemsize and a.flags.aligned


def _by_scipy(a: np.ndarray, out: np.ndarray, axis: int, inverse: bool, scale: float) -> None:
    import scipy.fft  # here, as it takes a quarter of a second and the usual sizes do without it

    norm, length = "forward" if inverse else "backward", (out if inverse else a).shape[axis]
    if a.dtype != out.dtype:
        result = (scipy.fft.irfft if inverse else scipy.fft.rfft)(a, length, axis, norm)
    else:
        if not np.may_share_memory(a, out):
            out[...] = a
        result = (scipy.fft.ifft if inverse else scipy.fft.fft)(out, length, axis, norm, overwrite_x=True)
    if scale != 1:
        result *= scale
    if not np.may_share_memory(result, out):  # SciPy may work in place, but does not promise to
        out[...] = result


def code() -> Callable[..., None]:
    """The vector code's one function, whose arguments are `_ARGUMENTS`."""
    return _code(LANES)


@cache
def _code(lanes: int) -> Callable[..., None]:
    types = {"ptr": ctypes.c_void_p, "i64": ctypes.c_int64}
    find = machine_code.compiled(lambda: _module(lanes), lanes)
    return find("transform", *(types[str(kind)] for kind in _ARGUMENTS.values()))


class _Plan:
    """The tables for complex lines of one length."""

    def __init__(self, length: int, radices: list[int]) -> None:
        twiddles = [-1j * np.exp(-1j * np.pi * np.arange(length // 2 + 1) / length)]  # for real rows
        passes, span = [], 1
        for radix in radices:
            passes.append((radix, span, sum(map(len, twiddles))))
            turns = np.outer(np.arange(span), np.arange(1, radix)).ravel() / (span * radix)
            twiddles.append(np.exp(-2j * np.pi * turns))
            span *= radix
        order = np.append(np.arange(length).reshape(radices[::-1]).T, length).astype(np.int64)
        self._tables = order, np.array(passes, np.int64), np.concatenate(twiddles).astype(np.complex64)
        order_at, passes_at, twiddles_at = (table.ctypes.data for table in self._tables)
        self._arguments = length, order_at, passes_at, len(passes), twiddles_at

    def arguments(self, axis: int, inverse: bool, real: bool, scale: float) -> list[int]:
        """The arguments of the vector code that follow those of the arrays."""
        kind = (LineKind.TO_REAL_ROWS if inverse else LineKind.FROM_REAL_ROWS) if real else LineKind(axis)
        numbers = np.array(
            [-1 if inverse else 1, scale / 2 if kind is LineKind.FROM_REAL_ROWS else scale], np.float32
        )
        return [*numbers.view(np.uint32).tolist(), kind, *self._arguments]


@lru_cache(maxsize=32)
def _plan(length: int) -> _Plan | None:
    if not SHORTEST <= length <= LONGEST:
        return None
    radices = factors(length, _RADICES)
    return _Plan(length, radices) if radices else None


class LineKind(IntEnum):
    """What is transformed. A real row is taken as a complex line of half its length."""

    COLUMNS = 0
    ROWS = 1
    FROM_REAL_ROWS = 2
    TO_REAL_ROWS = 3


@dataclass(frozen=True)
class _Complex:
    real: IrValue
    imag: IrValue

    def __add__(self, other: "_Complex") -> "_Complex":
        return _Complex(self.real + other.real, self.imag + other.imag)

    def __sub__(self, other: "_Complex") -> "_Complex":
        return _Complex(self.real - other.real, self.imag - other.imag)

    def __mul__(self, other: "_Complex | complex") -> "_Complex":
        a, b, c, d = self.real, self.imag, other.real, other.imag
        if other == 1:
            return self
        if other == -1j:
            return _Complex(b, -a)
        return _Complex(a * c, b * c) if d == 0 else _Complex(a * c - b * d, a * d + b * c)

    def conjugate(self) -> "_Complex":
        return _Complex(self.real, -self.imag)


class _Arithmetic:
    """Writes a butterfly's arithmetic as LLVM vector code."""

    def add(self, a: _Complex, b: _Complex) -> _Complex:
        return a + b

    def subtract(self, a: _Complex, b: _Complex) -> _Complex:
        return a - b

    def times(self, a: _Complex, root: complex) -> _Complex:
        return a * root

    def quarter_turns(self, a: _Complex, count: int) -> _Complex:
        return reduce(lambda z, _: z * -1j, range(count), a)

    def scaled(self, weight: float, a: _Complex, plus: _Complex | None) -> _Complex:
        return a * weight if plus is None else plus + a * weight


def _transposed(vectors: list[IrValue]) -> list[IrValue]:
    """Transpose a square of vectors, in rounds that each swap blocks of half the size."""
    lanes = block = len(vectors)
    while block := block // 2:
        low = [lanes + lane - block if lane & block else lane for lane in range(lanes)]
        high = [pick + block for pick in low]
        vectors = [
            vectors[row & ~block].shuffled(vectors[row | block], high if row & block else low)
            for row in range(lanes)
        ]
    return vectors


def _module(lanes: int) -> ir.Module:
    """Write the function `transform`. An inverse is the forward transform between two conjugations."""
    unit = ir.Module()
    function = ir.Function(unit, ir.FunctionType(ir.VoidType(), _ARGUMENTS.values()), "transform")
    code = ir.IRBuilder(function.append_basic_block())
    given = {name: IrValue(code, item) for name, item in zip(_ARGUMENTS, function.args, strict=True)}
    for name in ("sign", "scale"):
        given[name] = IrValue(code, code.bitcast(code.trunc(given[name].item, ir.IntType(32)), FLOAT))
    _Writer(code, given, lanes).transform()
    code.ret_void()
    return unit


class _Writer:
    def __init__(self, code: ir.IRBuilder, given: dict[str, IrValue], lanes: int) -> None:
        self.code, self.given, self.lanes = code, given, lanes
        self.vector = ir.VectorType(FLOAT, lanes)
        self.kind, self.length = given["kind"], given["length"]
        self.source, self.target = IrArray(given["source"], FLOAT), IrArray(given["target"], FLOAT)
        self.work, self.twiddles = IrArray(given["work"], self.vector), IrArray(given["twiddles"], FLOAT)
        self.order, self.passes = IrArray(given["order"], INDEX), IrArray(given["passes"], INDEX)

    def transform(self) -> None:
        code, kind, lines = self.code, self.kind, self.given["lines"]
        with lines.counting(self.lanes) as first:
            count = (lines - first).at_most(self.lanes)
            with code.if_else(kind.equals(LineKind.COLUMNS)) as (columns, rows):
                with columns:
                    self.columns_in(first, count)
                with rows:
                    self.rows_in(first, count)
            with code.if_then(kind.equals(LineKind.TO_REAL_ROWS)):
                for end in (1, self.length * 2 + 1):  # as in NumPy, DC and Nyquist have no imaginary part
                    self.work.store(end, IrValue(code, self.vector(0)))
                self.untangle(reordered=True)
            self.every_pass()
            with code.if_then(kind.equals(LineKind.FROM_REAL_ROWS)):
                self.put(self.length, self.get(self.length * 0))
                self.untangle(reordered=False)
            with code.if_else(kind.equals(LineKind.COLUMNS)) as (columns, rows):
                with columns:
                    self.columns_out(first, count)
                with rows:
                    self.rows_out(first, count)

    def get(self, place: IrValue) -> _Complex:
        return _Complex(self.work.load(place * 2), self.work.load(place * 2 + 1))

    def put(self, place: IrValue, z: _Complex) -> None:
        self.work.store(place * 2, z.real)
        self.work.store(place * 2 + 1, z.imag)

    def take_in(self, index: IrValue, z: _Complex) -> None:
        self.put(self.order.load(index), _Complex(z.real, z.imag * self.given["sign"].splat(self.lanes)))

    def give_out(self, index: IrValue) -> list[IrValue]:
        z, scale, sign = self.get(index), self.given["scale"], self.given["sign"]
        return [z.real * scale.splat(self.lanes), z.imag * (scale * sign).splat(self.lanes)]

    def twiddle(self, index: IrValue) -> _Complex:
        return _Complex(*(self.twiddles.load(index * 2 + part).splat(self.lanes) for part in (0, 1)))

    def every_pass(self) -> None:
        with (self.given["pass_count"] * 3).counting(3) as entry:
            chosen, span, table = (self.passes.load(entry + column) for column in range(3))
            for radix in _RADICES:
                with (
                    self.code.if_then(chosen.equals(radix)),
                    self.length.counting(span * radix) as block,
                    span.counting() as k,
                ):
                    places = [block + k + span * j for j in range(radix)]
                    row = table + k * (radix - 1)
                    first, *rest = map(self.get, places)
                    turned = [z * self.twiddle(row + j) for j, z in enumerate(rest)]
                    for place, z in zip(places, butterfly(_Arithmetic(), [first, *turned]), strict=True):
                        self.put(place, z)

    def untangle(self, *, reordered: bool) -> None:
        """Convert between a real line's spectrum and twice that of its pairs of cells as complex ones."""
        with (self.length + 1).counting(2) as twice:
            k = IrValue(self.code, self.code.lshr(twice.item, INDEX(1)))
            here, there = (self.order.load(each) if reordered else each for each in (k, self.length - k))
            a, b = self.get(here), self.get(there).conjugate()
            level, turned = a + b, (a - b) * self.twiddle(k)
            self.put(here, level + turned)
            self.put(there, (level - turned).conjugate())

    def columns_in(self, first: IrValue, count: IrValue) -> None:
        with self.length.counting() as row:
            start = row * self.given["source_stride"] + first * 2
            with self.code.if_else(count.equals(self.lanes)) as (whole, partly):
                with whole:
                    low, high = (self.source.load(start + self.lanes * part, self.vector) for part in (0, 1))
                    parts = (low.shuffled(high, range(part, 2 * self.lanes, 2)) for part in (0, 1))
                    self.take_in(row, _Complex(*parts))
                with partly, count.counting() as lane:
                    cell, place = start + lane * 2, self.order.load(row) * 2 * self.lanes + lane
                    floats = IrArray(self.work.start, FLOAT)
                    floats.store(place, self.source.load(cell))
                    floats.store(place + self.lanes, self.source.load(cell + 1) * self.given["sign"])

    def columns_out(self, first: IrValue, count: IrValue) -> None:
        with self.length.counting() as row:
            start = row * self.given["target_stride"] + first * 2
            real, imag = self.give_out(row)
            woven = real.interleaved(imag)
            with self.code.if_else(count.equals(self.lanes)) as (whole, partly):
                with whole:
                    self.target.store(start, woven)
                with partly:
                    self.work.store(row * 2, woven)
                    floats = IrArray(self.work.start, FLOAT)
                    with (count * 2).counting() as index:
                        self.target.store(start + index, floats.load(row * 2 * self.lanes + index))

    def _row_starts(self, first: IrValue, count: IrValue, stride: str) -> list[IrValue]:
        """Where each lane's row starts. Lanes past the last row repeat it."""
        return [(first + (count - 1).at_most(lane)) * self.given[stride] for lane in range(self.lanes)]

    def _row_length(self, longer: LineKind) -> IrValue:
        return self.length + IrValue(self.code, self.code.zext(self.kind.equals(longer), INDEX))

    def rows_in(self, first: IrValue, count: IrValue) -> None:
        starts, step = self._row_starts(first, count, "source_stride"), self.lanes // 2
        length = self._row_length(LineKind.TO_REAL_ROWS)
        with length.counting(step) as index:
            index = index.at_most(length - step)  # the last square overlaps the one before
            parts = _transposed([self.source.load(start + index * 2, self.vector) for start in starts])
            for j in range(step):
                self.take_in(index + j, _Complex(*parts[2 * j : 2 * j + 2]))

    def rows_out(self, first: IrValue, count: IrValue) -> None:
        starts, step = self._row_starts(first, count, "target_stride"), self.lanes // 2
        length = self._row_length(LineKind.FROM_REAL_ROWS)
        with length.counting(step) as index:
            index = index.at_most(length - step)
            rows = _transposed([part for j in range(step) for part in self.give_out(index + j)])
            for start, row in zip(starts, rows, strict=True):
                self.target.store(start + index * 2, row)
