"""Writes forward transforms of a few points held in registers, for any small length."""

import cmath
import math
from collections.abc import Sequence

from playground.core.codegen.wgsl.expressions import literal
from playground.core.codegen.wgsl.shader import Shader


def butterfly(shader: Shader, points: Sequence[str]) -> str:
    """An expression for the transform of these points, as an array."""
    count = len(points)
    name, type = f"butterfly{count}", f"array<vec2f, {count}>"
    if not shader.has(name):
        writer = _Writer()
        results = writer.transform([f"p{index}" for index in range(count)])
        signature = f"({', '.join(f'p{index}: vec2f' for index in range(count))}) -> {type}"
        shader.function(name, signature, [*writer.lines, f"return {type}({', '.join(results)});"])
    return f"{name}({', '.join(points)})"


def turned(point: str, k: int, count: int) -> str:
    """A point times exp(-2 pi i k / count)."""
    quarters, rest = divmod(4 * (k % count), count)
    if rest:
        return f"times({point}, {literal(cmath.exp(-2j * math.pi * k / count))})"
    return ("{}", "clockwise({})", "(-{})", "anticlockwise({})")[quarters].format(point)


def _least_prime(count: int) -> int:
    return next(prime for prime in range(2, count + 1) if count % prime == 0)


def _first_factor(count: int) -> int:
    """A whole prime power where there is another, since that needs no twiddles."""
    prime = _least_prime(count)
    power = math.gcd(count, prime**count)
    return power if power < count else 4 if prime == 2 and count > 4 else prime


class _Writer:
    def __init__(self) -> None:
        self.lines: list[str] = []

    def _named(self, text: str) -> str:
        if text.isidentifier():
            return text
        self.lines.append(f"let t{len(self.lines)} = {text};")
        return f"t{len(self.lines) - 1}"

    def transform(self, points: list[str]) -> list[str]:
        count = len(points)
        if count == 1:
            return points
        if count == 2:
            return [self._named(f"{points[0]} {sign} {points[1]}") for sign in "+-"]
        if _least_prime(count) == count:
            return self._odd_prime(points)
        first = _first_factor(count)
        rest = count // first
        if math.gcd(first, rest) == 1:  # Good and Thomas's order
            inner = [
                self.transform([points[(rest * a + first * b) % count] for a in range(first)])
                for b in range(rest)
            ]
            outer = [self.transform([inner[b][a] for b in range(rest)]) for a in range(first)]
            return [outer[k % first][k % rest] for k in range(count)]
        inner = [self.transform(points[b::rest]) for b in range(rest)]
        outer = [
            self.transform([self._named(turned(inner[b][a], a * b, count)) for b in range(rest)])
            for a in range(first)
        ]
        return [outer[k % first][k // first] for k in range(count)]

    def _odd_prime(self, points: list[str]) -> list[str]:
        count, halves = len(points), range(1, len(points) // 2 + 1)
        sums = [self._named(f"{points[n]} + {points[-n]}") for n in halves]
        differences = [self._named(f"{points[n]} - {points[-n]}") for n in halves]
        results = [self._named(" + ".join([points[0], *sums]))] * count
        for k in halves:
            even, odd = points[0], ""
            for n, sum, difference in zip(halves, sums, differences, strict=True):
                root = cmath.exp(-2j * math.pi * n * k / count)
                even = f"fma(vec2f({literal(root.real)}), {sum}, {even})"
                odd = (
                    f"fma(vec2f({literal(root.imag)}), {difference}, {odd})"
                    if odd
                    else f"{literal(root.imag)} * {difference}"
                )
            even, odd = self._named(even), self._named(f"anticlockwise({odd})")
            results[k], results[-k] = self._named(f"{even} + {odd}"), self._named(f"{even} - {odd}")
        return results
