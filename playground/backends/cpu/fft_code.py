"""Writes the CPU's FFT, which transforms many lines at once, one in each lane of a vector.

A group of lines is copied to a small work area in digit-reversed order, transformed there in place by
decimation in time, and copied out. The code serves every length: `fft.py` gives it the tables.
"""

from dataclasses import dataclass
from enum import IntEnum
from functools import reduce

from llvmlite import ir

from playground.backends.cpu.machine_code import FLOAT, INDEX, POINTER, Array, Value
from playground.core.codegen.butterflies import butterfly

RADICES = (8, 4, 2, 3, 5, 7)
ARGUMENTS = {
    "source": POINTER, "source_stride": INDEX, "target": POINTER, "target_stride": INDEX,  # in floats
    "lines": INDEX, "work": POINTER, "sign": INDEX, "scale": INDEX, "kind": INDEX,  # two floats' bits
    "length": INDEX, "order": POINTER, "passes": POINTER, "pass_count": INDEX, "twiddles": POINTER,
}  # fmt: skip


class Kind(IntEnum):
    """A real row is taken as a complex line of half its length."""

    COLUMNS = 0
    ROWS = 1
    FROM_REAL_ROWS = 2
    TO_REAL_ROWS = 3


@dataclass(frozen=True)
class Complex:
    real: Value
    imag: Value

    def __add__(self, other: "Complex") -> "Complex":
        return Complex(self.real + other.real, self.imag + other.imag)

    def __sub__(self, other: "Complex") -> "Complex":
        return Complex(self.real - other.real, self.imag - other.imag)

    def __mul__(self, other: "Complex | complex") -> "Complex":
        a, b, c, d = self.real, self.imag, other.real, other.imag
        if other == 1:
            return self
        if other == -1j:
            return Complex(b, -a)
        return Complex(a * c, b * c) if d == 0 else Complex(a * c - b * d, a * d + b * c)

    def conjugate(self) -> "Complex":
        return Complex(self.real, -self.imag)


class _Arithmetic:
    """Writes a butterfly's arithmetic as LLVM vector code."""

    def add(self, a: Complex, b: Complex) -> Complex:
        return a + b

    def subtract(self, a: Complex, b: Complex) -> Complex:
        return a - b

    def times(self, a: Complex, root: complex) -> Complex:
        return a * root

    def quarter_turns(self, a: Complex, count: int) -> Complex:
        return reduce(lambda z, _: z * -1j, range(count), a)

    def scaled(self, weight: float, a: Complex, plus: Complex | None) -> Complex:
        return a * weight if plus is None else plus + a * weight


def transposed(vectors: list[Value]) -> list[Value]:
    """Each round swaps blocks of half the size, as a square is transposed by quarters."""
    lanes = block = len(vectors)
    while block := block // 2:
        low = [lanes + lane - block if lane & block else lane for lane in range(lanes)]
        high = [pick + block for pick in low]
        vectors = [
            vectors[row & ~block].shuffled(vectors[row | block], high if row & block else low)
            for row in range(lanes)
        ]
    return vectors


def module(lanes: int) -> ir.Module:
    """With one function, `transform`. An inverse is the forward transform between two conjugations."""
    unit = ir.Module()
    function = ir.Function(unit, ir.FunctionType(ir.VoidType(), ARGUMENTS.values()), "transform")
    code = ir.IRBuilder(function.append_basic_block())
    given = {name: Value(code, item) for name, item in zip(ARGUMENTS, function.args, strict=True)}
    for name in ("sign", "scale"):
        given[name] = Value(code, code.bitcast(code.trunc(given[name].item, ir.IntType(32)), FLOAT))
    _Writer(code, given, lanes).transform()
    code.ret_void()
    return unit


class _Writer:
    def __init__(self, code: ir.IRBuilder, given: dict[str, Value], lanes: int) -> None:
        self.code, self.given, self.lanes = code, given, lanes
        self.vector = ir.VectorType(FLOAT, lanes)
        self.kind, self.length = given["kind"], given["length"]
        self.source, self.target = Array(given["source"], FLOAT), Array(given["target"], FLOAT)
        self.work, self.twiddles = Array(given["work"], self.vector), Array(given["twiddles"], FLOAT)
        self.order, self.passes = Array(given["order"], INDEX), Array(given["passes"], INDEX)

    def transform(self) -> None:
        code, kind, lines = self.code, self.kind, self.given["lines"]
        with lines.counting(self.lanes) as first:
            count = (lines - first).at_most(self.lanes)
            with code.if_else(kind.equals(Kind.COLUMNS)) as (columns, rows):
                with columns:
                    self.columns_in(first, count)
                with rows:
                    self.rows_in(first, count)
            with code.if_then(kind.equals(Kind.TO_REAL_ROWS)):
                for end in (1, self.length * 2 + 1):  # as in NumPy, DC and Nyquist have no imaginary part
                    self.work.store(end, Value(code, self.vector(0)))
                self.untangle(reordered=True)
            self.every_pass()
            with code.if_then(kind.equals(Kind.FROM_REAL_ROWS)):
                self.put(self.length, self.get(self.length * 0))
                self.untangle(reordered=False)
            with code.if_else(kind.equals(Kind.COLUMNS)) as (columns, rows):
                with columns:
                    self.columns_out(first, count)
                with rows:
                    self.rows_out(first, count)

    def get(self, place: Value) -> Complex:
        return Complex(self.work.load(place * 2), self.work.load(place * 2 + 1))

    def put(self, place: Value, z: Complex) -> None:
        self.work.store(place * 2, z.real)
        self.work.store(place * 2 + 1, z.imag)

    def take_in(self, index: Value, z: Complex) -> None:
        self.put(self.order.load(index), Complex(z.real, z.imag * self.given["sign"].splat(self.lanes)))

    def give_out(self, index: Value) -> list[Value]:
        z, scale, sign = self.get(index), self.given["scale"], self.given["sign"]
        return [z.real * scale.splat(self.lanes), z.imag * (scale * sign).splat(self.lanes)]

    def twiddle(self, index: Value) -> Complex:
        return Complex(*(self.twiddles.load(index * 2 + part).splat(self.lanes) for part in (0, 1)))

    def every_pass(self) -> None:
        with (self.given["pass_count"] * 3).counting(3) as entry:
            chosen, span, table = (self.passes.load(entry + column) for column in range(3))
            for radix in RADICES:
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
        """Between a real line's spectrum and that of its even and odd cells as one complex line, doubled."""
        with (self.length + 1).counting(2) as twice:
            k = Value(self.code, self.code.lshr(twice.item, INDEX(1)))
            here, there = (self.order.load(each) if reordered else each for each in (k, self.length - k))
            a, b = self.get(here), self.get(there).conjugate()
            level, turned = a + b, (a - b) * self.twiddle(k)
            self.put(here, level + turned)
            self.put(there, (level - turned).conjugate())

    def columns_in(self, first: Value, count: Value) -> None:
        with self.length.counting() as row:
            start = row * self.given["source_stride"] + first * 2
            with self.code.if_else(count.equals(self.lanes)) as (whole, partly):
                with whole:
                    low, high = (self.source.load(start + self.lanes * part, self.vector) for part in (0, 1))
                    parts = (low.shuffled(high, range(part, 2 * self.lanes, 2)) for part in (0, 1))
                    self.take_in(row, Complex(*parts))
                with partly, count.counting() as lane:
                    cell, place = start + lane * 2, self.order.load(row) * 2 * self.lanes + lane
                    floats = Array(self.work.start, FLOAT)
                    floats.store(place, self.source.load(cell))
                    floats.store(place + self.lanes, self.source.load(cell + 1) * self.given["sign"])

    def columns_out(self, first: Value, count: Value) -> None:
        with self.length.counting() as row:
            start = row * self.given["target_stride"] + first * 2
            real, imag = self.give_out(row)
            woven = real.interleaved(imag)
            with self.code.if_else(count.equals(self.lanes)) as (whole, partly):
                with whole:
                    self.target.store(start, woven)
                with partly:
                    self.work.store(row * 2, woven)
                    floats = Array(self.work.start, FLOAT)
                    with (count * 2).counting() as index:
                        self.target.store(start + index, floats.load(row * 2 * self.lanes + index))

    def _row_starts(self, first: Value, count: Value, stride: str) -> list[Value]:
        """Lanes past the last row repeat it."""
        return [(first + (count - 1).at_most(lane)) * self.given[stride] for lane in range(self.lanes)]

    def _row_length(self, longer: Kind) -> Value:
        return self.length + Value(self.code, self.code.zext(self.kind.equals(longer), INDEX))

    def rows_in(self, first: Value, count: Value) -> None:
        starts, step = self._row_starts(first, count, "source_stride"), self.lanes // 2
        length = self._row_length(Kind.TO_REAL_ROWS)
        with length.counting(step) as index:
            index = index.at_most(length - step)  # the last square overlaps the one before
            parts = transposed([self.source.load(start + index * 2, self.vector) for start in starts])
            for j in range(step):
                self.take_in(index + j, Complex(*parts[2 * j : 2 * j + 2]))

    def rows_out(self, first: Value, count: Value) -> None:
        starts, step = self._row_starts(first, count, "target_stride"), self.lanes // 2
        length = self._row_length(Kind.FROM_REAL_ROWS)
        with length.counting(step) as index:
            index = index.at_most(length - step)
            rows = transposed([part for j in range(step) for part in self.give_out(index + j)])
            for start, row in zip(starts, rows, strict=True):
                self.target.store(start + index * 2, row)
