"""Writes the kernels of Fourier transforms.

A line that fits workgroup memory is fused with its cell work. A row kernel goes spectrum -> cells ->
spectrum, and a column kernel goes field -> cells -> field, so a filter in a feedback loop is two passes a
step. A longer line takes a pass through scratch memory for each radix.
"""

from collections.abc import Callable
from dataclasses import replace
from itertools import count

import numpy as np

from playground.core.codegen.cells import block
from playground.core.codegen.wgsl.arrays import KernelArrays, wgsl_type
from playground.core.codegen.wgsl.expressions import WgslCells
from playground.core.codegen.wgsl.shader import Shader, only_if
from playground.core.codegen.wgsl.stockham import LineFft, butterfly
from playground.core.codegen.wgsl.target import STRIP, ComputePass
from playground.core.ir.graph import Node
from playground.core.ir.types import blocks_for
from playground.core.schedule.fft import PRIMES, Pass, RadixPlan, factors

ROW_LINES = 2  # in a workgroup, unless they are so short that more are needed to fill a subgroup
SUBGROUP = 32
MOST_THREADS = 512  # more would leave each too few registers
LARGEST_RADIX = 16  # of a long transform


def fused(arrays: KernelArrays) -> list[ComputePass]:
    return [_FusedWriter(arrays).finish()]


def through_memory(arrays: KernelArrays) -> list[ComputePass]:
    return _LongWriter(arrays).passes()


class _FusedWriter:
    def __init__(self, arrays: KernelArrays) -> None:
        assert arrays.kernel.fft
        self._arrays, self._kernel, self._shader = arrays, arrays.kernel, arrays.shader()
        self._fft = fft = arrays.kernel.fft
        limits = arrays.resources.limits
        self._plan = plan = replace(fft.radices, threads=min(fft.radices.threads, limits.threads))
        # Neighbouring threads belong to different lines, whose cells share memory sectors.
        lines = STRIP if fft.columns else ROW_LINES
        while lines * plan.threads < SUBGROUP and lines < fft.count:
            lines *= 2
        most = min(limits.threads, MOST_THREADS)
        while lines > 1 and (lines * plan.threads > most or fft.shared_bytes(lines) > limits.shared_bytes):
            lines //= 2
        self._lines, self._halved = lines, fft.walker == "EvenRows"
        self._line = line = LineFft(self._shader, plan, fft.pitch(lines))
        # The cells are on the space side of a row, and on the frequency side of a column.
        self._inner, self._outer = (
            (line.frequency, line.space) if fft.columns else (line.space, line.frequency)
        )
        self._is_live = "live" * bool(fft.count % lines)

    def finish(self) -> ComputePass:
        shader, kernel, fft, lines = self._shader, self._kernel, self._fft, self._lines
        table = self._plan.twiddles()[: None if self._halved or self._plan.chirped else 2 * self._plan.length]
        shader.bind(
            "table",
            self._arrays.resources.table(table.tobytes(), roots=not self._plan.chirped),
            "array<vec2f>",
        )
        shader.declare("exchange", f"var<workgroup> exchange: array<vec2f, {lines * fft.pitch(lines)}>;")
        shader.declare("rank", "var<private> rank: i32;")
        shader.declare("base", "var<private> base: u32;")
        body = [
            f"rank = i32(thread / {lines}u);",
            f"base = thread % {lines}u * {fft.pitch(lines)}u;",
            # Spare threads must reach the barriers too. They repeat the last line, and store nothing.
            f"let wanted = i32(group * {lines}u + thread % {lines}u);",
            f"let live = wanted < {fft.count};",
            f"let line = min(wanted, {fft.count - 1});",
            "var v: Points;",
        ]
        for number, node in enumerate(kernel.incoming):
            body += [*self._enter(self._arrays.reads[node.args[0]]), f"let entered{number} = v;"]
        results = list(dict.fromkeys([*kernel.stores, *(node.args[0] for node in kernel.outgoing)]))
        body += self._work(results)
        for node in kernel.outgoing:
            body += self._leave(f"r{results.index(node.args[0])}", self._arrays.writes[node])
        return shader.finish(
            kernel.kind.value, body, blocks_for(fft.count, lines), lines * self._plan.threads
        )

    def _place(self, index: str) -> str:
        return f"{index}, line" if self._fft.columns else f"line, {index}"

    def _each_cell(self, statements: Callable[[int, str, str], list[str]]) -> list[str]:
        """Write statements for each cell, from its slot, its place, and its subscript in the points."""

        def of_point(slot: int, k: str) -> list[str]:
            if not self._halved:
                return statements(slot, self._place(k), f"[{slot}]{'.x' * (self._fft.walker == 'OddRows')}")
            left = statements(2 * slot, f"line, 2 * {k}", f"[{slot}].x")
            return left + statements(2 * slot + 1, f"line, 2 * {k} + 1", f"[{slot}].y")

        return self._line.each(self._inner, of_point)

    def _work(self, results: list[Node]) -> list[str]:
        """Compute every cell's results into `cells`, and store them only then, so a store may overwrite."""
        shader, kernel, writes = self._shader, self._kernel, self._arrays.writes
        code = WgslCells(self._arrays, shader)
        code.held = {node: f"point{number}" for number, node in enumerate(kernel.incoming)}
        lines, names = code.body(results)
        fields = ", ".join(f"r{number}: {wgsl_type(node)}" for number, node in enumerate(results))
        shader.declare("Cell", f"struct Cell {{ {fields} }}")
        given = "".join(f", {name}: {wgsl_type(node)}" for node, name in code.held.items())
        shader.function(
            "work", f"(row: i32, col: i32{given}) -> Cell", [*lines, f"return Cell({', '.join(names)});"]
        )

        def compute(slot: int, place: str, pick: str) -> list[str]:
            points = [f"{_exact(node)}(entered{number}{pick})" for number, node in enumerate(kernel.incoming)]
            return [f"cells[{slot}] = work({', '.join([place, *points])});"]

        def store(slot: int, place: str, pick: str) -> list[str]:
            return [
                f"{writes[node]}({place}, cells[{slot}].r{results.index(node)});" for node in kernel.stores
            ]

        return [
            f"var cells: array<Cell, {self._plan.points * (1 + self._halved)}>;",
            *self._each_cell(compute),
            *(["storageBarrier();"] if self._may_race() else []),
            *only_if(self._is_live, self._each_cell(store)),
        ]

    def _may_race(self) -> bool:
        """Whether a transform could overwrite cells that another thread has yet to load.

        A load that feeds the first transform out cannot be late, since that waits for it at a barrier.
        """
        kernel, entered = self._kernel, {node.args[0] for node in self._kernel.incoming}
        loaded = [node for node in kernel.reads if node not in entered or len(kernel.users(node)) > 1]
        overwritten = any(self._arrays.overwrites(old, new) for old in loaded for new in kernel.outgoing)
        return overwritten and len(kernel.writes) > 1

    def _enter(self, source: str) -> list[str]:
        line, inverse = self._line, not self._fft.columns
        if self._fft.walker == "OddRows":
            source = self._shader.instance("hermitian", half_spectrum=source, count=line.length)
        lines = line.each(self._outer, lambda slot, k: [f"v[{slot}] = {source}({self._place(k)});"])
        if self._halved:
            # The opposite points come from memory, where the cache has them, which saves an exchange.
            whole = self._shader.instance("hermitian", half_spectrum=source, count=2 * line.length)

            def combined(slot: int, k: str) -> list[str]:
                read, turn = whole if slot == 0 else source, f"conj({line.half_turn(slot, k)})"
                return [
                    f"v[{slot}] = mirrored({read}(line, {k}), {read}(line, {line.length} - {k}), {turn});"
                ]

            lines = line.each(self._outer, combined)
        return lines + line.transform(inverse)

    def _leave(self, result: str, target: str) -> list[str]:
        line, walker = self._line, self._fft.walker
        forms = {"EvenRows": "vec2f(cells[{1}].{3}, cells[{2}].{3})", "OddRows": "vec2f(cells[{0}].{3}, 0.0)"}
        point = forms.get(walker, "cells[{0}].{3}")
        lines = line.each(
            self._inner,
            lambda slot, _: [f"v[{slot}] = exact2({point.format(slot, 2 * slot, 2 * slot + 1, result)});"],
        )
        lines += line.transform(inverse=self._fft.columns)
        if not self._halved:
            kept = line.length // 2 + 1 if walker == "OddRows" else line.length
            stores = line.each(self._outer, lambda slot, k: [f"{target}({self._place(k)}, v[{slot}]);"], kept)
            return lines + only_if(self._is_live, stores)

        def combined(slot: int, k: str) -> list[str]:
            opposite = f"exchange[base + u32({line.length} - {k})]"
            return [f"{target}(line, {k}, 0.5 * mirrored(v[{slot}], {opposite}, {line.half_turn(slot, k)}));"]

        nyquist = f"{target}(line, {line.length}, vec2f(v[0].x - v[0].y, 0.0));"
        return [
            *lines,
            "workgroupBarrier();",
            *line.each(self._outer, lambda slot, k: [f"exchange[base + u32{k}] = v[{slot}];"]),
            f"if rank == 0 {{ exchange[base + {line.length}u] = v[0]; }}",
            "workgroupBarrier();",
            *only_if(self._is_live, [*block("if rank == 0", [nyquist]), *line.each(self._outer, combined)]),
        ]


def _exact(node: Node) -> str:
    return "exact2" if node.type.complex else "exact"


def _radices(length: int) -> list[int] | None:
    return factors(length, (*range(LARGEST_RADIX, 1, -1), *PRIMES))


class _LongWriter:
    """Writes a long transform. Real rows go as complex ones, and large primes by Bluestein's algorithm."""

    def __init__(self, arrays: KernelArrays) -> None:
        (node,), resources = arrays.kernel.outgoing, arrays.resources
        self._arrays, self._source, self._target = arrays, arrays.reads[node.args[0]], arrays.writes[node]
        self._work = work = Pass.of(node, arrays.plan.grid)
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

    def passes(self) -> list[ComputePass]:
        """Write the passes, which take as many lines at a time as one binding holds."""
        total, stages, passes = self._work.outer * self._work.inner, len(self._radices), []
        for first in range(0, total, self._lines):
            for number in range(stages * (1 + self._chirped)):
                passes.append(self._pass(number, first, min(self._lines, total - first)))
        return passes

    def _pass(self, number: int, first: int, lines: int) -> ComputePass:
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
        """Load an input point. Swapping its parts, here and at the end, makes an inverse."""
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
