"""Transforms of lines too long for workgroup memory: a pass through scratch memory for each radix."""

from itertools import count

import numpy as np

from playground.core.codegen.wgsl.arrays import Arrays
from playground.core.codegen.wgsl.shader import Shader, only_if
from playground.core.codegen.wgsl.stockham import butterfly
from playground.core.codegen.wgsl.target import Pass
from playground.core.schedule import fft
from playground.core.schedule.radices import PRIMES, RadixPlan, factors

LARGEST_RADIX = 16


def _radices(length: int) -> list[int] | None:
    return factors(length, (*range(LARGEST_RADIX, 1, -1), *PRIMES))


def through_memory(arrays: Arrays) -> list[Pass]:
    return _Writer(arrays).passes()


class _Writer:
    """Real rows go as complex ones, and a length with a large prime factor by Bluestein's algorithm."""

    def __init__(self, arrays: Arrays) -> None:
        (node,), resources = arrays.kernel.outgoing, arrays.resources
        self._arrays, self._source, self._target = arrays, arrays.reads[node.args[0]], arrays.writes[node]
        self._work = work = fft.Pass.of(node, arrays.plan.grid)
        self._chirped = _radices(work.length) is None
        padded = (size for size in count(2 * work.length - 1) if 30**20 % size == 0)
        self._length = length = next(padded) if self._chirped else work.length
        self._radices = _radices(length) or [1]
        # The table has the roots of unity, and then what `RadixPlan.chirp_tables` gives.
        chirps = RadixPlan((length,), 1, work.length).chirp_tables() if self._chirped else []
        table = np.concatenate([np.exp(-2j * np.pi * np.arange(length) / length), *chirps])
        self._table = resources.table(table.astype(np.complex64).tobytes(), roots=not chirps)
        line_bytes = 8 * length * (arrays.members or 1)
        self._lines = max(1, min(work.outer * work.inner, resources.limits.binding_bytes // line_bytes))
        self._scratch = [resources.scratch(self._lines * line_bytes) for _ in range(2)]
        self._place = "line, k" if work.axis else "k, line"

    def passes(self) -> list[Pass]:
        """The lines are taken as many at a time as one binding holds."""
        total, stages, passes = self._work.outer * self._work.inner, len(self._radices), []
        for first in range(0, total, self._lines):
            for number in range(stages * (1 + self._chirped)):
                passes.append(self._pass(number, first, min(self._lines, total - first)))
        return passes

    def _pass(self, number: int, first: int, lines: int) -> Pass:
        shader, length, stage = self._arrays.shader(), self._length, number % len(self._radices)
        radix, span = self._radices[stage], int(np.prod(self._radices[:stage]))
        shader.bind("table", self._table, "array<vec2f>")
        shader.bind("earlier", self._scratch[number % 2]._replace(writes=False), "array<vec2f>")
        shader.bind("later", self._scratch[1 - number % 2], "array<vec2f>")
        # Scratch lies as the grid does, so that neighbouring threads touch neighbouring points.
        cell = f"(line - {first}) * {length} + k" if self._work.axis else f"k * {lines} + line - {first}"
        at = f"member * {self._lines * length}u + u32({cell})"
        load, store = [f"return earlier[{at}];"], [f"later[{at}] = point;"]
        if number == 0:
            load = self._first_load(shader)
        elif stage == 0:  # between the two halves of a convolution with the chirp
            load = [f"return times(earlier[{at}], table[{length + 2 * self._work.length} + k]).yx;"]
        if number + 1 == len(self._radices) * (1 + self._chirped):
            store = self._last_store()
        shader.function("load_point", "(line: i32, k: i32) -> vec2f", load)
        shader.function("store_point", "(line: i32, k: i32, point: vec2f)", store)

        stride = length // radix
        line, j = (
            (f"item / {stride}u", f"item % {stride}u")
            if self._work.axis
            else (f"item % {lines}u", f"item / {lines}u")
        )
        points = [f"load_point(line, j + {r * stride})" for r in range(radix)]
        if span > 1:
            points[1:] = [f"times({points[r]}, table[phase * {r * stride // span}])" for r in range(1, radix)]
        body = [
            f"let line = {first} + i32({line});",
            f"let j = i32({j});",
            f"let phase = i32(u32(j) % {span}u);",
            *(f"let p{r} = {point};" for r, point in enumerate(points)),
            f"let v = {butterfly(shader, [f'p{r}' for r in range(radix)])};",
            *(
                f"store_point(line, (j - phase) * {radix} + phase + {r * span}, v[{r}]);"
                for r in range(radix)
            ),
        ]
        return shader.for_each("long_transform", lines * stride, body)

    def _first_load(self, shader: Shader) -> list[str]:
        """Swapping the parts before and after turns a forward transform into an inverse."""
        work, point = self._work, f"{self._source}({self._place})"
        if work.real and work.inverse:
            point = f"{shader.instance('hermitian', half_spectrum=self._source, count=work.length)}(line, k)"
        elif work.real:
            point = f"vec2f({point}, 0.0)"
        point += ".yx" * work.inverse
        if self._chirped:
            return [
                f"if k >= {work.length} {{ return vec2f(); }}",
                f"return times({point}, table[{self._length} + k]);",
            ]
        return [f"return {point};"]

    def _last_store(self) -> list[str]:
        work = self._work
        point = f"times(point.yx, table[{self._length} + k])" if self._chirped else "point"
        point += (".y" if work.real else ".yx") * work.inverse
        return only_if(f"k < {work.after}", [f"{self._target}({self._place}, {point});"])
