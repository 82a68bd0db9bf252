"""Each of a plan's kernels as CUDA C++: a walker from kernels/cuda/, with the cell work inside it."""

from collections.abc import Sequence
from functools import lru_cache

from playground.core.codegen.cells import block
from playground.core.codegen.cuda.expressions import matrix_shape
from playground.core.codegen.cuda.patches import PatchWriter
from playground.core.codegen.cuda.target import (
    TILE_COLS,
    TILE_LAYERS,
    TILE_THREADS,
    DeviceProperties,
    Launch,
    Tuning,
)
from playground.core.codegen.cuda.walkers import FftShape, ScanShape
from playground.core.codegen.cuda.writer import KernelWriter, each_cell, of_member
from playground.core.ir.graph import Node
from playground.core.ir.ops import Edge, Op, Scan
from playground.core.ir.types import blocks_for
from playground.core.schedule.grouping import cost, halos
from playground.core.schedule.pipeline import KEPT_PLANS
from playground.core.schedule.plan import Dispatch, KernelKind, Plan

REDUCTION_BLOCKS = 1024
SMALL_MATRIX = 512  # weights, as in kernels/cuda/matmul.cuh
SLIDES = 12  # to a column: more would each have a whole window to add up first
SLIDE_THREADS = 128  # as in kernels/cuda/slide.cuh
MONOIDS = {
    "sum": "Sum<float>",
    "min": "Min<float>",
    "max": "Max<float>",
    "smear": "Smear<float>",
    "wide": "Sum<double>",
}


@lru_cache(maxsize=KEPT_PLANS)
def render(plan: Plan, gpu: DeviceProperties, tuning: Tuning) -> dict[Dispatch, Launch]:
    """Write every kernel of a plan, except the transforms that are left to cuFFT."""
    own = (each for each in plan.dispatches if each.kernel.kind is not KernelKind.LIBRARY_FFT)
    return {
        each: (PatchWriter if each.kernel.patch else _Writer)(plan, each, gpu, tuning).launch()
        for each in own
    }


class _Writer(KernelWriter):
    """Writes any kernel but one of patches. Each kind has a method."""

    def launch(self) -> Launch:
        writers = {
            KernelKind.TILES: self._tiles,
            KernelKind.REDUCE: self._reduce,
            KernelKind.SCATTER: self._scatter,
            KernelKind.SCAN: self._scan,
            KernelKind.REDUCE_LINES: self._reduce_lines,
            KernelKind.SLIDE: self._slide,
        }
        return writers.get(self.kernel.kind, self._transform)()

    def _cells_per_thread(self, most: int, least_tiles: int) -> int:
        """Halve `most` while the work is long, or the grid is too small to fill the card."""
        work = sum(len(node.args) if node.op is Op.MATMUL else cost(node) for node in self.kernel.work)
        rows, cols = self.kernel.shape
        while most > 1 and (work * most > 2000 or rows * cols < least_tiles * TILE_THREADS * most):
            most //= 2
        return most

    def _tile_count(self, items: int) -> int:
        rows, cols = self.kernel.shape
        return blocks_for(rows, TILE_LAYERS * items) * blocks_for(cols, TILE_COLS)

    def _tiles(self) -> Launch:
        rows, cols = self.kernel.shape
        items = self._cells_per_thread(
            8 if self.kernel.incoming else 4, 2 * self.gpu.multiprocessors // (self.members or 1)
        )
        body, shared = self._share_weights(items)
        body += [f"const Cells cells(blockIdx.x, {rows}, {cols});", *self._tile_work(items)[0]]
        return self._launch(f"Tile<{items}>", body, self._tile_count(items), TILE_THREADS, shared=shared)

    def _share_weights(self, items: int) -> tuple[list[str], int]:
        """Copy the large matrices to shared memory, while they fit. Return the code, and the bytes."""
        reaches = halos(self.kernel.incoming).values()
        taken = sum((TILE_LAYERS * items + 2 * down) * (TILE_COLS + 2 * right) for down, right in reaches)
        room, used, lines = self.gpu.shared_bytes // 4 - taken - 4, 0, list[str]()
        products = {
            (node.args[0], node.attr.transposed): node for node in self.kernel.work if node.op is Op.MATMUL
        }
        for key, product in products.items():
            count, given = matrix_shape(product)
            words = count * (4 * blocks_for(given, 4) + 4)
            if count * given > SMALL_MATRIX and used + words <= room:
                name, source = f"weights{len(lines)}", self.code.weights(product)
                lines.append(
                    f"SharedWeights<{count}, {given}> {name}(shared + {used}, {source}, {TILE_THREADS});"
                )
                pools = count % 4 == 0 and self.kernel.shape[1] % 32 == 0
                self.code.shared_weights[key], used = (4 if pools else 1, name), used + words
        start = "extern __shared__ __align__(16) float shared[];"
        return [start, *lines, "__syncthreads();"] if lines else [], 4 * used

    def _tile_work(self, items: int, passed_on: Sequence[Node] = ()) -> tuple[list[str], list[str]]:
        """Write one tile's stencils, and then its `_work`."""
        stencils, (rows, cols) = self.kernel.incoming, self.kernel.shape
        body, roots = [], [*self.kernel.stores, *passed_on]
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
        arriving = [
            line for each in stencils for line in self._stencil(each, tiles[each.args[0], each.attr.edge])
        ]
        for (source, _), tile in tiles.items():
            if source in self.code.needed(roots):
                arriving.append(f"{tile}.own_cells(cells, {self._receive(source, arriving)});")
        body += self._preload(roots, items)
        body += ["__syncthreads();", *arriving] if stencils else []
        work, arrays = self._work(passed_on)
        return body + work, arrays

    def _stencil(self, stencil: Node, tile: str) -> list[str]:
        """Write a stencil over the tile that holds its source's neighbours."""
        lines, weights = list[str](), stencil.args[1:]
        out, sparse = self._receive(stencil, lines), str(all(each.op is Op.CONST for each in weights)).lower()
        lines.append(f"const float {out}_weights[] = {{{', '.join(map(self.code.number, weights))}}};")
        rows, cols, _ = stencil.attr
        return [*lines, f"{tile}.convolve<{rows}, {cols}, {sparse}>(cells, {out}_weights, {out});"]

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
        adding = each_cell([f"deposit<Edge::{sums.attr}>({self.outputs[sums]}, {given}, cells.side);"])
        body = [f"const Cells cells(blockIdx.x, {rows}, {cols});", *work, *adding]
        return self._launch("Pairs", body, blocks_for(2 * rows * cols, TILE_THREADS), TILE_THREADS)

    def _reduce(self) -> Launch:
        totals, (rows, cols) = self.kernel.outgoing, self.kernel.shape
        # This fixes the order of the sums, so it depends on neither the card nor the kernel's other work.
        items = next(each for each in (8, 4, 2, 1) if rows * cols >= 256 * TILE_THREADS * each or each == 1)
        work, arrays = self._tile_work(items, [total.args[0] for total in totals])
        monoids = [MONOIDS[str(total.op)] for total in totals]
        loop = [f"const Cells cells(tile, {rows}, {cols});", *work]
        loop += each_cell(
            [f"total{i} = {monoids[i]}::join(total{i}, {array}[slot]);" for i, array in enumerate(arrays)]
        )
        count = self._tile_count(items)
        loop += ["__syncthreads();"] if self.kernel.incoming and count > REDUCTION_BLOCKS else []
        body = [f"float total{i} = {monoid}::identity();" for i, monoid in enumerate(monoids)]
        body += block(f"for (unsigned tile = blockIdx.x; tile < {count}; tile += gridDim.x)", loop)
        pitch = 4 * len(totals) * (REDUCTION_BLOCKS + 1) if self.members else 0
        for i, total in enumerate(totals):
            scratch = f"{of_member('static_cast<float*>(workspace)', pitch)} + {i * (REDUCTION_BLOCKS + 1)}"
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
        gather += each_cell([*lines, f"{values}[slot] = {value};"])
        loop = [*gather, f"cells.scan<{str(exclusive).lower()}, {str(bool(whole)).lower()}>({values});"]
        result = f"{values}[slot]{'.offset' * (kind == 'smear')}"
        if boxed:
            result = (
                f"box<1, Edge::{scan.attr.edge}>(cells.sums(), {self.code.number(scan.args[1])}, row, col)"
            )
        scanned = self._receive(scan, loop)
        loop += each_cell([f"{scanned}[slot] = {result};"])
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
