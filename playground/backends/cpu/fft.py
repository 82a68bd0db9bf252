"""The CPU's FFT along one axis of a 2-D array.

Our vector code transforms many lines at once, one in each lane. A group of lines is copied to a small work
area in digit-reversed order, transformed there in place by decimation in time, and copied out. The same code
serves every length, from the tables of a `LinePlan`. SciPy serves the arrays of `ops` that it cannot take.
"""

from collections.abc import Callable
from dataclasses import dataclass
from enum import IntEnum
from functools import lru_cache, reduce
from itertools import count as counted
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir

from playground.backends.cpu import machine_code
from playground.backends.cpu.machine_code import DOUBLE, INDEX, POINTER, REALS, IrArray, IrValue
from playground.core.codegen.butterflies import butterfly
from playground.core.schedule.fft import PRIMES, RadixPlan, factors

LANES = 16 if machine_code.has_wide_vectors() else 8
SHORTEST, LONGEST = 8, 16384  # the sides that a grid can have
FEWEST_LINES = 8  # or most lanes would be idle
_CACHE_LINE = 64
_OVERRUN = 16  # points past a line's end that copying it may touch in the work area
_RADICES = (8, 4, 2, 3, 5, 7)  # larger primes are compiled only for the lengths that have them
_MOVE = 0  # in place of a stage's radix
_ARGUMENTS = {
    "source": POINTER, "source_stride": INDEX, "target": POINTER, "target_stride": INDEX,  # in floats
    "lines": INDEX, "work": POINTER, "sign": INDEX, "scale": INDEX, "kind": INDEX,  # two doubles' bits
    "floats_in": INDEX, "floats_out": INDEX, "length": INDEX, "padded": INDEX, "stage_count": INDEX,
    "order": POINTER, "stages": POINTER, "twiddles": POINTER, "moves": POINTER,
}  # fmt: skip


def transform(a: np.ndarray, out: np.ndarray, axis: int, inverse: bool, scale: float) -> None:
    """The unnormalised transform, times `scale`. `out` may be `a`. With either real, the axis must be 1."""
    length, lines = (out if inverse else a).shape[axis], a.shape[1 - axis]
    if not (SHORTEST <= length <= LONGEST and lines >= FEWEST_LINES and _is_plain(a) and _is_plain(out)):
        return _by_scipy(a, out, axis, inverse, scale)
    plan = plan_for(length, axis, inverse, a.dtype != out.dtype)
    work = np.empty(plan.work_bytes + _CACHE_LINE, np.uint8)
    plan.run(a, out, lines, scale, work[-work.ctypes.data % _CACHE_LINE :])


def _is_plain(a: np.ndarray) -> bool:
    return a.dtype in (np.float32, np.complex64) and a.strides[1] == a.itemsize and a.flags.aligned


def _by_scipy(a: np.ndarray, out: np.ndarray, axis: int, inverse: bool, scale: float) -> None:
    import scipy.fft  # here, as it takes a quarter of a second and loops do without it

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


class _Move(NamedTuple):
    """A stage that fills the other half of the work area. Each float is a weighted sum of two."""

    sources: np.ndarray  # two for each float
    weights: np.ndarray  # their two, as one complex number

    @classmethod
    def of_floats(cls, picks: np.ndarray, weights: np.ndarray) -> "_Move":
        return cls(np.stack([picks.ravel()] * 2, 1), weights.ravel().astype(complex))

    @classmethod
    def of_points(cls, picks: np.ndarray, factors: np.ndarray) -> "_Move":
        both = np.stack([factors.conj(), 1j * factors.conj()], 1)
        return cls(np.repeat(2 * picks[:, None] + [0, 1], 2, axis=0), both.ravel())


_Step = _Move | None  # None is a whole transform, by the radices


def _complex_steps(length: int) -> tuple[list[int], list[_Step]]:
    """The radices and steps for complex lines. With a large prime, those of Bluestein's algorithm."""
    if radices := factors(length, (*_RADICES, *PRIMES)):
        return radices, [None]
    radices = next(filter(None, (factors(size, _RADICES) for size in counted(2 * length - 1))))
    chirp, _, spectrum = RadixPlan(tuple(radices), 1, length).chirp_tables()
    points = np.arange(len(spectrum))
    spread = _Move.of_points(points % length, np.pad(chirp, (0, len(points) - length)))
    backwards = _Move.of_points(-points[:length] % len(points), chirp)  # which makes the second an inverse
    return radices, [spread, None, _Move.of_points(points, spectrum), None, backwards]


def _odd_real_steps(steps: list[_Step], length: int, inverse: bool) -> list[_Step]:
    """Wrap a complex transform so that it serves real rows of odd length."""
    k = np.arange(length)
    if not inverse:
        return [_Move.of_floats(np.stack([k, k], 1), np.tile([1, 0], length)), *steps]
    mirrored, sign = np.minimum(k, length - k), np.sign(length - 2 * k) * (k > 0)
    parts = np.stack([2 * mirrored, 2 * mirrored + (k > 0)], 1)
    whole = _Move.of_floats(parts, np.stack([np.ones(length), sign], 1))
    return [whole, *steps, _Move.of_floats(2 * k, 1 - k % 2 * 2)]  # the way out negates every second float


class LinePlan:
    """The code and tables for one transform of lines of one length."""

    def __init__(
        self, cells: int, axis: int, inverse: bool, real: bool, lanes: int, precision: str = "float32"
    ) -> None:
        self._real = np.dtype(precision)
        halved = real and cells % 2 == 0
        length = cells // 2 if halved else cells
        radices, steps = _complex_steps(length)
        if real and not halved:
            steps = _odd_real_steps(steps, length, inverse)
        larger = sorted(set(radices) - set(_RADICES))
        self.code: Callable[..., None] = machine_code.function(
            _write, tuple(_ARGUMENTS.values()), lanes, (*_RADICES, *larger), precision
        )
        self._kind = LineKind(axis)
        if halved:
            self._kind = LineKind.TO_REAL_ROWS if inverse else LineKind.FROM_REAL_ROWS
        self._sign, padded = -1 if inverse else 1, int(np.prod(radices))
        self.work_bytes = (padded + _OVERRUN) * 2 * self._real.itemsize * lanes * (2 if any(steps) else 1)
        self._tables = _tables(length, radices, steps, np.result_type(precision, np.complex64))
        floats = (cells, 2 * (cells // 2 + 1))[:: self._sign] if real else (2 * cells, 2 * cells)
        addresses = (table.ctypes.data for table in self._tables)
        self._arguments = [self._kind, *floats, length, padded, len(self._tables[1]), *addresses]

    def arguments(self, scale: float) -> list[int]:
        """The arguments of the code that follow those of the arrays and the work area."""
        scale /= 2 if self._kind is LineKind.FROM_REAL_ROWS else 1
        return [*np.array([self._sign, scale], np.float64).view(np.int64).tolist(), *self._arguments]

    def run(self, a: np.ndarray, out: np.ndarray, lines: int, scale: float, work: np.ndarray) -> None:
        arrays = a.ctypes.data, a.strides[0] // 4, out.ctypes.data, out.strides[0] // 4
        self.code(*arrays, lines, work.ctypes.data, *self.arguments(scale))


@lru_cache(maxsize=64)
def plan_for(cells: int, axis: int, inverse: bool, real: bool, precision: str = "float32") -> LinePlan:
    return LinePlan(cells, axis, inverse, real, LANES // (1 + (precision == "float64")), precision)


def _tables(length: int, radices: list[int], steps: list[_Step], dtype: np.dtype) -> list[np.ndarray]:
    """Make the tables `order`, `stages`, `twiddles` and `moves`.

    A stage is its radix, span, first twiddle and first point, or `_MOVE`, its count, first weight and first
    row of `moves`. Such a row is the float that it writes, and the two that it reads.
    """
    padded = int(np.prod(radices))
    half = padded + _OVERRUN
    digits_reversed = np.append(np.arange(padded).reshape(radices[::-1]).T, np.arange(padded, half))
    orders = [*(np.arange(half) if step else digits_reversed for step in steps), np.arange(half)]
    base = half * (sum(map(bool, steps)) % 2)  # so that the last move ends in the first half
    order, stages, moves = base + orders[0], [], [np.empty((0, 3), int)]
    twiddles = [-1j * np.exp(-1j * np.pi * np.arange(length // 2 + 1) / length)]  # for real rows
    for step, following in zip(steps, orders[1:], strict=True):
        if step:
            floats = np.arange(len(step.weights))
            targets = 2 * (half - base + following[floats // 2]) + floats % 2
            stages.append((_MOVE, len(floats), sum(map(len, twiddles)), sum(map(len, moves))))
            moves.append(np.column_stack([targets, 2 * base + step.sources]))
            twiddles.append(step.weights)
            base = half - base
            continue
        span = 1
        for radix in radices:
            stages.append((radix, span, sum(map(len, twiddles)), base))
            turns = np.outer(np.arange(span), np.arange(1, radix)).ravel() / (span * radix)
            twiddles.append(np.exp(-2j * np.pi * turns))
            span *= radix
    return [
        order.astype(np.int64),
        np.array(stages, np.int64),
        np.concatenate(twiddles).astype(dtype),
        np.concatenate(moves).astype(np.int64),
    ]


class LineKind(IntEnum):
    """What is transformed. A real row of even length is taken as a complex line of half its length."""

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


def _write(*arguments: Any) -> None:
    """Write the code. An inverse is the forward transform between two conjugations."""
    *values, lanes, radices, precision = arguments
    given, code = dict(zip(_ARGUMENTS, values, strict=True)), values[0].code
    for name in ("sign", "scale"):
        given[name] = IrValue(code, code.fptrunc(code.bitcast(given[name].item, DOUBLE), REALS[precision]))
    _Writer(code, given, lanes, radices, REALS[precision]).transform()


class _Writer:
    def __init__(
        self, code: ir.IRBuilder, given: dict[str, IrValue], lanes: int, radices: list[int], real: ir.Type
    ) -> None:
        self.code, self.given, self.lanes, self.radices = code, given, lanes, radices
        self.real, self.vector = real, ir.VectorType(real, lanes)
        self.kind, self.length = given["kind"], given["length"]
        self.source, self.target = IrArray(given["source"], real), IrArray(given["target"], real)
        self.work, self.twiddles = IrArray(given["work"], self.vector), IrArray(given["twiddles"], real)
        self.order, self.stages, self.moves = (
            IrArray(given[name], INDEX) for name in ("order", "stages", "moves")
        )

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
                for end in (0, self.length):  # as in NumPy, DC and Nyquist have no imaginary part
                    self.work.store(self.order.load(end) * 2 + 1, IrValue(code, self.vector(0)))
                self.untangle(reordered=True)
            self.every_stage()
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

    def every_stage(self) -> None:
        with (self.given["stage_count"] * 4).counting(4) as entry:
            chosen, span, table, first = (self.stages.load(entry + column) for column in range(4))
            with self.code.if_then(chosen.equals(_MOVE)), span.counting() as k:
                target, a, b = (self.moves.load((first + k) * 3 + column) for column in range(3))
                weights = self.twiddle(table + k)
                self.work.store(target, self.work.load(a) * weights.real + self.work.load(b) * weights.imag)
            for radix in self.radices:
                with (
                    self.code.if_then(chosen.equals(radix)),
                    self.given["padded"].counting(span * radix) as block,
                ):
                    self.butterflies(radix, first + block, span, table)

    def butterflies(self, radix: int, start: IrValue, span: IrValue, table: IrValue) -> None:
        with span.counting() as k:
            places = [start + k + span * j for j in range(radix)]
            row = table + k * (radix - 1)
            first, *rest = map(self.get, places)
            turned = [z * self.twiddle(row + j) for j, z in enumerate(rest)]
            for place, z in zip(places, butterfly(_Arithmetic(), [first, *turned]), strict=True):
                self.put(place, z)

    def untangle(self, *, reordered: bool) -> None:
        """Convert between a real line's spectrum and twice that of its pairs of cells as complex ones."""
        with (self.length + 1).counting(2) as twice:
            k = twice.halved()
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
                    floats = IrArray(self.work.start, self.real)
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
                    floats = IrArray(self.work.start, self.real)
                    with (count * 2).counting() as index:
                        self.target.store(start + index, floats.load(row * 2 * self.lanes + index))

    def _row_starts(self, first: IrValue, count: IrValue, stride: str) -> list[IrValue]:
        """Where each lane's row starts. Lanes past the last row repeat it."""
        return [(first + (count - 1).at_most(lane)) * self.given[stride] for lane in range(self.lanes)]

    def rows_in(self, first: IrValue, count: IrValue) -> None:
        starts, floats = self._row_starts(first, count, "source_stride"), self.given["floats_in"]
        zeros = IrValue(self.code, self.vector(None))
        with floats.counting(self.lanes) as index:
            parts = _transposed(
                [self.source.load_up_to(row + index, floats - index, zeros) for row in starts]
            )
            for j in range(self.lanes // 2):
                self.take_in(index.halved() + j, _Complex(*parts[2 * j : 2 * j + 2]))

    def rows_out(self, first: IrValue, count: IrValue) -> None:
        starts, floats = self._row_starts(first, count, "target_stride"), self.given["floats_out"]
        with floats.counting(self.lanes) as index:
            points = [self.give_out(index.halved() + j) for j in range(self.lanes // 2)]
            for start, row in zip(starts, _transposed([part for z in points for part in z]), strict=True):
                self.target.store_up_to(start + index, floats - index, row)
