"""Each of a plan's kernels as CUDA C++: a walker from kernels/cuda/, with the cell work inside it."""

from collections.abc import Mapping, Sequence
from functools import lru_cache

from playground.core.codegen.cells import block
from playground.core.codegen.cuda.expressions import CudaCells, c_type
from playground.core.codegen.cuda.target import (
    TILE_COLS,
    TILE_LAYERS,
    TILE_THREADS,
    DeviceProperties,
    Launch,
    Tuning,
)
from playground.core.codegen.cuda.walkers import FftShape, PatchShape, ScanShape
from playground.core.ir.graph import Node
from playground.core.ir.ops import Edge, Op, Scan
from playground.core.ir.types import blocks_for
from playground.core.schedule import temporal_blocking
from playground.core.schedule.grouping import cost, halos
from playground.core.schedule.pipeline import KEPT_PLANS
from playground.core.schedule.plan import Dispatch, KernelKind, Plan

REDUCTION_BLOCKS = 1024
SLIDES = 12  # to a column: more would each have a whole window to add up first
SLIDE_THREADS = 128  # as in kernels/cuda/slide.cuh
LOADED_REGISTERS = 32  # spent on asking for all of a thread's cells at once, before any is needed
MONOIDS = {
    "sum": "Sum<float>",
    "min": "Min<float>",
    "max": "Max<float>",
    "smear": "Smear<float>",
    "wide": "Sum<double>",
}
# The header that a kernel needs if its source has each piece of text.
HEADERS = {
    "Stockham": "fft", "Tile<": "tile", "Halo<": "convolution", "convolve<": "convolution", "Scan<": "scan",
    "box<": "scan", "finish_reduction": "reduction", "roll(": "sampling", "sample<": "sampling",
    "gather<": "sampling", "deposit<": "deposit", "from_fixed(": "deposit", "matmul<": "matmul",
    "philox(": "random", "colour(": "colour", "texel<": "sampling", "Patch<": "patch", "Slide<": "slide",
}  # fmt: skip


@lru_cache(maxsize=KEPT_PLANS)
def render(plan: Plan, gpu: DeviceProperties, tuning: Tuning) -> dict[Dispatch, Launch]:
    """Write every kernel of a plan, except the transforms that are left to cuFFT."""
    own = (each for each in plan.dispatches if each.kernel.kind is not KernelKind.LIBRARY_FFT)
    return {each: _Writer(plan, each, gpu, tuning).launch() for each in own}


def _of_member(pointer: str, pitch: int) -> str:
    return f"of_member({pointer}, {pitch})" if pitch else pointer


def _each_cell(lines: Sequence[str]) -> list[str]:
    return block("cells.each([&](int slot, int row, int col)", lines, ");") if lines else []


class _Writer:
    """Writes one kernel. Each kind has a method, which gives `_launch` a walker and a body."""

    def __init__(self, plan: Plan, dispatch: Dispatch, gpu: DeviceProperties, tuning: Tuning) -> None:
        self.kernel = kernel = dispatch.kernel
        self.temporal_block = plan.temporal_block
        self.grid, self.gpu, self.tuning = plan.grid, gpu, tuning
        self.buffers = [plan.buffers[place] for place in dispatch.buffers]
        self.members, self.uniform_bytes = plan.members_of(dispatch), 4 * plan.uniform_words
        self.code = CudaCells(plan, kernel)
        self.outputs = {node: f"out{index}" for index, node in enumerate(kernel.writes)}
        self.guards = {node: bit for node, bit in plan.guards.items() if node in kernel.stores}
        self.array_count = 0
        self.headers: Sequence[str] = ()  # besides those that its text shows it to need

    def launch(self) -> Launch:
        writers = {
            KernelKind.TILES: self._tiles,
            KernelKind.REDUCE: self._reduce,
            KernelKind.SCATTER: self._scatter,
            KernelKind.SCAN: self._scan,
            KernelKind.REDUCE_LINES: self._reduce_lines,
            KernelKind.SLIDE: self._slide,
            KernelKind.TEMPORAL_BLOCK: self._temporal_block,
        }
        return writers.get(self.kernel.kind, self._transform)()

    def _launch(
        self, cells: str, body: list[str], blocks: int, threads: int, resident: int = 1, shared: int = 0
    ) -> Launch:
        grids = [(node, name, "const ") for node, name in self.code.reads.items()]
        grids += [(node, name, "") for node, name in self.outputs.items()]
        pointers = "".join(f", {const}{c_type(node)}* {name}_data" for node, name, const in grids)
        views = [
            "const Grid<{}{}, {}> {}{{{}, {}, {}}};".format(
                const,
                c_type(node),
                buffer.strip,
                name,
                _of_member(f"{name}_data", buffer.pitch),
                *buffer.shape,
            )
            for (node, name, const), buffer in zip(grids, self.buffers, strict=True)
        ]
        name = self.kernel.kind.value
        bounds = f"{threads}, {resident}" if resident > 1 else threads
        counts = "if (cells.kept) " if self.kernel.kind is KernelKind.TEMPORAL_BLOCK else ""
        inner = [
            "await_earlier_kernel();",
            *([f"uniforms = {_of_member('uniforms', self.uniform_bytes)};"] if self.members else []),
            *views,
            *self.code.preamble,
            *(f"Guard guard{index};" for index in self.guards.values()),
            *body,
            *(f"{counts}guard{index}.report(&uniforms->failed, {index});" for index in self.guards.values()),
        ]
        text = "\n".join(
            [
                f"using Cells = {cells};",
                f'extern "C" __global__ void __launch_bounds__({bounds})',
                *block(f"{name}(Uniforms* uniforms, unsigned ahead, void* workspace{pointers})", inner),
            ]
        )
        headers = sorted(
            {"cell", *self.headers, *(header for sign, header in HEADERS.items() if sign in text)}
        )
        source = "".join(f'#include "{header}.cuh"\n' for header in headers) + f"\n{text}\n"
        return Launch(name, source, "PIP" + "P" * len(grids), blocks, threads, shared, self.members or 1)

    def _new_array(self, type: str, declarations: list[str]) -> str:
        self.array_count += 1
        declarations.append(f"{type} r{self.array_count}[Cells::COUNT];")
        return f"r{self.array_count}"

    def _receive(self, node: Node, lines: list[str]) -> str:
        """Declare the registers that will hold a value for each of a thread's cells, and name them."""
        array = self._new_array(c_type(node), lines)
        self.code.held[node] = f"{array}[slot]"
        return array

    def _preload(self, roots: Sequence[Node], count: int) -> list[str]:
        """Start loading what the roots read into registers, as far as `LOADED_REGISTERS` allows."""
        lines: list[str] = []
        budget = LOADED_REGISTERS
        for node in self.code.loads(roots):
            if budget > 0 and node.shape(self.grid) == self.kernel.shape and min(self.kernel.shape) > 1:
                budget -= count * node.type.dtype.words
                grid = self.code.reads[node]
                lines.append(f"cells.load({grid}, {self._receive(node, lines)});")
        return lines

    def _fill(self, arrays: Mapping[Node, str]) -> list[str]:
        """Compute each value into its array of registers, and check it if it is guarded."""
        inner, names = self.code.body(list(arrays))
        for (node, array), name in zip(arrays.items(), names, strict=True):
            inner.append(f"{array}[slot] = {name};")
            if node in self.guards:
                inner.append(f"guard{self.guards[node]}.see({name});")
        return _each_cell(inner)

    def _work(self, passed_on: Sequence[Node] = ()) -> tuple[list[str], list[str]]:
        """Compute and store the kernel's values. Return the code, and the arrays that hold `passed_on`."""
        lines: list[str] = []
        arrays = {
            node: self._new_array(c_type(node), lines)
            for node in dict.fromkeys([*self.kernel.stores, *passed_on])
        }
        # Stores come last, so a buffer may be both read and overwritten.
        lines += self._fill(arrays) + [
            f"cells.store({arrays[node]}, {self.outputs[node]});" for node in self.kernel.stores
        ]
        return lines, [arrays[node] for node in passed_on]

    def _cells_per_thread(self, most: int, least_tiles: int) -> int:
        """Halve `most` while the work is long, or the grid is too small to fill the card."""
        work = sum(map(cost, self.kernel.work))
        rows, cols = self.kernel.shape
        while most > 1 and (work * most > 2000 or rows * cols < least_tiles * TILE_THREADS * most):
            most //= 2
        return most

    def _tile_count(self, items: int) -> int:
        rows, cols = self.kernel.shape
        return blocks_for(rows, TILE_LAYERS * items) * blocks_for(cols, TILE_COLS)

    def _tiles(self) -> Launch:
        stencils, (rows, cols) = self.kernel.incoming, self.kernel.shape
        items = self._cells_per_thread(
            8 if stencils else 4, 2 * self.gpu.multiprocessors // (self.members or 1)
        )
        body = [f"const Cells cells(blockIdx.x, {rows}, {cols});"]
        tiles: dict[tuple[Node, Edge], str] = {}
        for (source, edge), (down, right) in halos(stencils).items():
            tile = tiles[source, edge] = f"halo{len(tiles)}"
            lines, (name,) = self.code.body([source])
            into = f"into_grid<Edge::{edge}>"
            moved = f"const bool blank = {into}(row, {rows}) | {into}(col, {cols});"
            body.append(f"__shared__ Halo<float, Cells, {down}, {right}> {tile};")
            body += block(
                f"{tile}.fill(cells, [&](int row, int col)",
                [moved, *lines, f"return blank ? 0.0f : {name};"],
                ");",
            )
        arriving = self._stencils(tiles)
        for (source, _), tile in tiles.items():
            if source in self.code.needed(self.kernel.stores):
                arriving.append(f"{tile}.own_cells(cells, {self._receive(source, arriving)});")
        body += self._preload(self.kernel.stores, items)
        body += ["__syncthreads();", *arriving] if stencils else []
        return self._launch(f"Tile<{items}>", body + self._work()[0], self._tile_count(items), TILE_THREADS)

    def _stencils(self, tiles: Mapping[tuple[Node, Edge], str]) -> list[str]:
        """Write the stencils, each over the tile that holds its source's neighbours."""
        arriving: list[str] = []
        for index, stencil in enumerate(self.kernel.incoming):
            weights = stencil.args[1:]
            sparse = str(all(weight.op is Op.CONST for weight in weights)).lower()
            arriving.append(
                f"const float weights{index}[] = {{{', '.join(map(self.code.number, weights))}}};"
            )
            out = self._receive(stencil, arriving)
            shape, tile = ", ".join(map(str, stencil.attr[:2])), tiles[stencil.args[0], stencil.attr.edge]
            arriving.append(f"{tile}.convolve<{shape}, {sparse}>(cells, weights{index}, {out});")
        return arriving

    def _temporal_block(self) -> Launch:
        assert self.temporal_block
        steps, updates = self.temporal_block.steps, self.temporal_block.updates
        walker = PatchShape.of(self.kernel, steps, self.tuning)
        body = ["const Cells cells(blockIdx.x);"]
        for node in temporal_blocking.held(self.kernel):
            body.append(f"cells.load({self.code.reads[node]}, {self._receive(node, body)});")
        results = {node: self._new_array(c_type(node), body) for node in self.kernel.stores}

        step: list[str] = []
        collecting, around = [], {}
        for index, ((source, edge), (down, right)) in enumerate(halos(self.kernel.incoming).items()):
            name, kind = f"around{index}", f"Around<Cells, {down}, {right}, Edge::{edge}>"
            body.append(f"__shared__ {kind}::Shared rims{index};")
            values, (lines, (value,)) = self._new_array("float", step), self.code.body([source])
            step += [*_each_cell([*lines, f"{values}[slot] = {value};"]), f"{kind} {name};"]
            step.append(f"{name}.publish(cells, rims{index}, {values});")
            collecting.append(f"{name}.collect(cells, rims{index});")
            around[source, edge] = name
        step += ["__syncthreads();", *collecting, "__syncthreads();"] if around else []
        step += self._stencils(around) + self._fill(results)
        held = self.code.held
        step += _each_cell([f"{held[old]} = {results[new]}[slot];" for old, new in updates if old in held])

        # The numbers are worked out at each step, as they may follow its count.
        numbers, self.code.preamble = self.code.preamble, []
        body += block(f'_Pragma("unroll 1") for (int left = {steps}; left; --left, ++ahead)', numbers + step)
        body += [f"cells.store({array}, {self.outputs[node]});" for node, array in results.items()]
        return self._launch(walker.cells, body, walker.blocks, walker.threads, 512 // walker.threads)

    def _slide(self) -> Launch:
        (box,), (rows, cols) = self.kernel.incoming, self.kernel.shape
        source, edge = self.code.reads[box.args[0]], f"Edge::{box.attr.edge}"
        stretch = 16 * blocks_for(rows, 16 * SLIDES)  # it fixes the order of the sums, so no card changes it
        loop: list[str] = []
        means = self._receive(box, loop)
        loop += [
            *self._preload(self.kernel.stores, 16),
            f"cells.means<{edge}>({source}, {means});",
            *self._work()[0],
        ]
        start = f"cells.start<{edge}>({source}, {self.code.number(box.args[1])})"
        body = [
            f"Cells cells(blockIdx.x, {rows}, {cols});",
            *block(f"for ({start}; cells.more(); cells.next())", loop),
        ]
        blocks = blocks_for(rows, stretch) * blocks_for(cols, SLIDE_THREADS)
        return self._launch(f"Slide<{stretch}>", body, blocks, SLIDE_THREADS)

    def _scatter(self) -> Launch:
        """Write a deposit. The runtime clears its sums first."""
        (sums,), (rows, cols) = self.kernel.outgoing, self.kernel.shape
        work, arrays = self._work(sums.args[:3])
        given = ", ".join([*(f"{array}[slot]" for array in arrays), self.code.number(sums.args[3])])
        adding = _each_cell([f"deposit<Edge::{sums.attr}>({self.outputs[sums]}, {given}, cells.side);"])
        body = [f"const Cells cells(blockIdx.x, {rows}, {cols});", *work, *adding]
        return self._launch("Pairs", body, blocks_for(2 * rows * cols, TILE_THREADS), TILE_THREADS)

    def _reduce(self) -> Launch:
        totals, (rows, cols) = self.kernel.outgoing, self.kernel.shape
        sources = [total.args[0] for total in totals]
        items = self._cells_per_thread(
            4, 256
        )  # no part of this depends on the card: it fixes the order of the sum
        loop = [
            f"const Cells cells(tile, {rows}, {cols});",
            *self._preload([*self.kernel.stores, *sources], items),
        ]
        work, arrays = self._work(sources)
        monoids = [MONOIDS[str(total.op)] for total in totals]
        loop += work + _each_cell(
            [f"total{i} = {monoids[i]}::join(total{i}, {array}[slot]);" for i, array in enumerate(arrays)]
        )
        count = self._tile_count(items)
        body = [f"float total{i} = {monoid}::identity();" for i, monoid in enumerate(monoids)]
        body += block(f"for (unsigned tile = blockIdx.x; tile < {count}; tile += gridDim.x)", loop)
        pitch = 4 * len(totals) * (REDUCTION_BLOCKS + 1) if self.members else 0
        for i, total in enumerate(totals):
            scratch = f"{_of_member('static_cast<float*>(workspace)', pitch)} + {i * (REDUCTION_BLOCKS + 1)}"
            body.append(f"finish_reduction<{monoids[i]}>(total{i}, {scratch}, {self.outputs[total]}.data);")
        return self._launch(f"Tile<{items}>", body, min(count, REDUCTION_BLOCKS), TILE_THREADS)

    def _scan_launch(self, scan: ScanShape, monoid: str, reverse: bool, passes: list[list[str]]) -> Launch:
        """Write a kernel along lines. `passes` alternate: a loop's body, then what follows the loop."""
        length, count = self.kernel.shape[scan.axis], self.kernel.shape[1 - scan.axis]
        body = ["__shared__ Cells::Shared shared;", f"Cells cells(shared, blockIdx.x, {count}, {length});"]
        along = f"for (cells.start({length}); cells.more(); cells.next())"
        for index, lines in enumerate(passes):
            body += lines if index % 2 else block(along, lines)
        return self._launch(
            scan.cells(monoid, reverse), body, blocks_for(count, scan.lines), scan.lines * scan.threads
        )

    def _reduce_lines(self) -> Launch:
        (total,) = self.kernel.outgoing
        work, (array,) = self._work(total.args)
        place = "0, cells.line" if total.attr == 0 else "cells.line, 0"
        finish = f"if (cells.leads()) {self.outputs[total]}({place}) = cells.carry;"
        return self._scan_launch(
            ScanShape.along(total.attr, self.kernel.shape[total.attr]),
            MONOIDS[str(total.op)],
            False,
            [[*work, f"cells.absorb({array});"], [finish]],
        )

    def _scan(self) -> Launch:
        (scan,) = self.kernel.incoming
        boxed = scan.op is Op.BOX
        kind, axis, reverse, exclusive = Scan("wide", 1) if boxed else scan.attr
        length = self.kernel.shape[axis]
        whole = ScanShape.whole(axis, length) if kind == "smear" else None  # or it takes two passes
        walker = whole or ScanShape.along(axis, length)
        gather: list[str] = []
        values = self._new_array("Cells::Value", gather)
        lines, names = self.code.body(scan.args)
        value = f"Smear<float>::of({', '.join(names)})" if kind == "smear" else names[0]
        gather += _each_cell([*lines, f"{values}[slot] = {value};"])
        loop = [*gather, f"cells.scan<{str(exclusive).lower()}, {str(bool(whole)).lower()}>({values});"]
        result = f"{values}[slot]{'.offset' * (kind == 'smear')}"
        if boxed:
            result = (
                f"box<1, Edge::{scan.attr.edge}>(cells.sums(), {self.code.number(scan.args[1])}, row, col)"
            )
        scanned = self._receive(scan, loop)
        loop += _each_cell([f"{scanned}[slot] = {result};"])
        loop += self._preload(self.kernel.stores, walker.items) + self._work()[0]
        wrapping = [
            [*gather, f"cells.absorb({values});"],
            ["cells.carry = Smear<float>::seamless(cells.carry);"],
        ]
        return self._scan_launch(
            walker, MONOIDS[kind], reverse, [*wrapping, loop] if kind == "smear" and not whole else [loop]
        )

    def _transform(self) -> Launch:
        kernel, fft = self.kernel, self.kernel.fft
        assert fft
        walker = FftShape.of(fft, self.gpu, self.tuning, max(len(kernel.incoming), len(kernel.outgoing)))
        self.headers = walker.headers
        entering: list[str] = []
        for node in kernel.incoming:
            grid = self.code.reads[node.args[0]]
            entering.append(f"cells.enter({grid}, {self._receive(node, entering)});")
        sources = [node.args[0] for node in kernel.outgoing]
        count = fft.radices.points * (1 + (fft.walker == "EvenRows"))
        loads = self._preload([*kernel.stores, *sources], count)
        work, arrays = self._work(sources)
        twiddles = "static_cast<const Complex*>(workspace)"
        body = [
            "extern __shared__ Complex shared[];",
            f"const Cells cells(shared, {twiddles}, blockIdx.x, {fft.count});",
            *(loads + entering if walker.can_preload else entering + loads),
            *work,
            *(
                f"cells.leave({array}, {self.outputs[node]});"
                for node, array in zip(kernel.outgoing, arrays, strict=True)
            ),
        ]
        blocks = blocks_for(fft.count, walker.lines)
        return self._launch(walker.cells, body, blocks, walker.threads, walker.resident, walker.shared_bytes)
