"""Butterflies: forward transforms of a few points held in registers, written out for any back end."""

import cmath
import math
from collections.abc import Callable, Sequence
from functools import reduce
from typing import Generic, Protocol, TypeVar

Point = TypeVar("Point")


class Arithmetic(Protocol, Generic[Point]):
    """How a back end writes complex arithmetic."""

    def add(self, a: Point, b: Point) -> Point: ...

    def subtract(self, a: Point, b: Point) -> Point: ...

    def times(self, a: Point, root: complex) -> Point: ...

    def quarter_turns(self, a: Point, count: int) -> Point:
        """a times (-i)^count, for a count from 1 to 3."""

    def scaled(self, weight: float, a: Point, plus: Point | None) -> Point:
        """weight * a + plus, where None stands for zero."""


def turned(code: Arithmetic[Point], point: Point, k: int, count: int) -> Point:
    """Multiply a point by the twiddle factor exp(-2 pi i k / count)."""
    quarters, rest = divmod(4 * (k % count), count)
    if rest:
        return code.times(point, cmath.exp(-2j * math.pi * k / count))
    return code.quarter_turns(point, quarters) if quarters else point


def butterfly(code: Arithmetic[Point], points: Sequence[Point]) -> list[Point]:
    """The discrete Fourier transform of the points."""
    count = len(points)
    if count <= 2:
        return [code.add(*points), code.subtract(*points)] if count == 2 else list(points)
    if _least_prime(count) == count:
        return _odd_prime(code, points)
    first = _first_factor(count)
    rest = count // first
    if math.gcd(first, rest) == 1:  # Good and Thomas's order, which needs no twiddles
        inner = [
            butterfly(code, [points[(rest * a + first * b) % count] for a in range(first)])
            for b in range(rest)
        ]
        outer = [butterfly(code, [inner[b][a] for b in range(rest)]) for a in range(first)]
        return [outer[k % first][k % rest] for k in range(count)]
    inner = [butterfly(code, points[b::rest]) for b in range(rest)]
    outer = [
        butterfly(code, [turned(code, inner[b][a], a * b, count) for b in range(rest)]) for a in range(first)
    ]
    return [outer[k % first][k // first] for k in range(count)]


def _least_prime(count: int) -> int:
    return next(prime for prime in range(2, count + 1) if count % prime == 0)


def _first_factor(count: int) -> int:
    """The factor to split off: a whole prime power, where there is another."""
    prime = _least_prime(count)
    power = math.gcd(count, prime**count)
    return power if power < count else 4 if prime == 2 and count > 4 else prime


def _odd_prime(code: Arithmetic[Point], points: Sequence[Point]) -> list[Point]:
    count, halves = len(points), range(1, len(points) // 2 + 1)
    sums = [code.add(points[n], points[-n]) for n in halves]
    differences = [code.subtract(points[n], points[-n]) for n in halves]
    results = [reduce(code.add, sums, points[0])] * count
    for k in halves:
        even, odd = points[0], None
        for n, total, difference in zip(halves, sums, differences, strict=True):
            root = cmath.exp(-2j * math.pi * (n * k % count) / count)
            even, odd = code.scaled(root.real, total, even), code.scaled(root.imag, difference, odd)
        assert odd is not None
        odd = code.quarter_turns(odd, 3)
        results[k], results[-k] = code.add(even, odd), code.subtract(even, odd)
    return results


class SourceArithmetic:
    """Arithmetic as C-style source. A point is an expression, and each sum gets a name in `lines`."""

    def __init__(self, definition: str, literal: Callable[[float | complex], str], fma: str) -> None:
        """`definition` is formatted with a name and its value, and `fma` with a weight and two points."""
        self._definition, self._literal, self._fma = definition, literal, fma
        self._names: dict[str, str] = {}

    @property
    def lines(self) -> list[str]:
        return [self._definition.format(name, text) for text, name in self._names.items()]

    def _named(self, text: str) -> str:
        return text if text.isidentifier() else self._names.setdefault(text, f"t{len(self._names)}")

    def add(self, a: str, b: str) -> str:
        return self._named(f"{self._named(a)} + {self._named(b)}")

    def subtract(self, a: str, b: str) -> str:
        return self._named(f"{self._named(a)} - {self._named(b)}")

    def times(self, a: str, root: complex) -> str:
        return f"times({a}, {self._literal(root)})"

    def quarter_turns(self, a: str, count: int) -> str:
        return ("clockwise({})", "(-{})", "anticlockwise({})")[count - 1].format(a)

    def scaled(self, weight: float, a: str, plus: str | None) -> str:
        factor = self._literal(weight)
        return f"{factor} * {a}" if plus is None else self._fma.format(factor, a, plus)
