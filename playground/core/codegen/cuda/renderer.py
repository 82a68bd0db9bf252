"""Each of a plan's kernels as CUDA C++: a walker from kernels/cuda/, with the cell work inside it."""

from collections.abc import Sequence
from functools import lru_cache

from playground.core.codegen.cells import block
from playground.core.codegen.cuda.expressions import c_type, matrix_shape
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
from playground.core.codegen.cuda.writer import (
    LOADED_REGISTERS,
    MOST_SHARED_NUMBERS,
    KernelWriter,
    each_cell,
    of_member,
)
from playground.core.ir.graph import Node, dependents, walk
from playground.core.ir.ops import Edge, Op, Scan
from playground.core.ir.specs import ELEMENTWISE, SPECS
from playground.core.ir.types import blocks_for
from playground.core.schedule.grouping import cost, fit_a_tile, halos
from playground.core.schedule.pipeline import KEPT_PLANS
from playground.core.schedule.plan import Dispatch, Kernel, KernelKind, Plan

REDUCTION_BLOCKS = 1024  # as in kernels/cuda/reduction.cuh
LONGEST_TILE_CODE = 2000  # a thread's instructions, unless the tuner asks for more cells
SMALL_MATRIX = 512  # weights, as in kernels/cuda/matmul.cuh
SLIDES = 12  # to a column: more would each have a whole window to add up first
SLIDE_THREADS = 128  # as in kernels/cuda/slide.cuh
_BRANCHING = frozenset(
    {Op.SIN, Op.COS, Op.TAN, Op.HYPOT, Op.ARCTAN2, Op.POWER, Op.REMAINDER, Op.FLOOR_DIVIDE}
)
MONOIDS = {
    "sum": "Sum<Real>",
    "min": "Min<Real>",
    "max": "Max<Real>",
    "smear": "Smear<Real>",
    "wide": "Sum<double>",
    "spread": "Spread",
}


@lru_cache(maxsize=KEPT_PLANS)
def render(plan: Plan, gpu: DeviceProperties, tuning: Tuning) -> dict[Dispatch, Launch]:
    """Write every kernel of a plan, except the transforms that are left to cuFFT."""
    own = (each for each in plan.dispatches if each.kernel.kind is not KernelKind.LIBRARY_FFT)
    return {
        each: (PatchWriter if each.kernel.patch else _Writer)(plan, each, gpu, tuning).launch()
        for each in own
    }


def reduction_words(kernel: Kernel) -> int:
    """The size of the scratch memory that a kernel of reductions needs, for each member."""
    numbers = 1 + REDUCTION_BLOCKS * sum(3 if total.op is Op.SPREAD else 1 for total in kernel.outgoing)
    return numbers * kernel.outgoing[0].type.dtype.words


def _is_flow(deposit: Node) -> bool:
    """Whether a deposit's places are made from each cell's own, so that neighbours should land together."""
    made_from = walk(deposit.args[1:3], lambda node: node.args if node.op in ELEMENTWISE else ())
    return {Op.COL, Op.ROW} <= {node.op for node in made_from}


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

    def _cells_per_thread(self, most: int) -> int:
        """Halve `most` while the work is long, or the grid is too small to fill the card."""
        work = sum(len(node.args) if node.op is Op.MATMUL else cost(node) for node in self.kernel.work)
        rows, cols = self.kernel.shape
        least_tiles = 2 * self.gpu.multiprocessors // (self.members or 1)
        while most > 1 and (
            work * most > (3 * LONGEST_TILE_CODE if self.tuning.tile_items else LONGEST_TILE_CODE)
            or rows * cols < least_tiles * TILE_THREADS * most
            or not fit_a_tile(self.kernel.incoming, most)
        ):
            most //= 2
        return most

    def _tile_count(self, items: int) -> int:
        rows, cols = self.kernel.shape
        return blocks_for(rows, TILE_LAYERS * items) * blocks_for(cols, TILE_COLS)

    def _tiles(self) -> Launch:
        rows, cols = self.kernel.shape
        setup = sum(SPECS[node.op].cost for node in self.kernel.work if not cost(node))  # for each thread
        items = self._cells_per_thread(
            self.tuning.tile_items or (8 if self.kernel.incoming or setup > 100 else 4)
        )
        body, shared = self._share_weights(items)
        body += [f"const Cells cells(blockIdx.x, {rows}, {cols});", *self._tile_work(items)[0]]
        blocks, resident = self._tile_count(items), self.tuning.tile_resident
        return self._launch(f"Tile<{items}>", body, blocks, TILE_THREADS, resident, shared)

    def _share_weights(self, items: int) -> tuple[list[str], int]:
        """Copy the large matrices to shared memory, while they fit. Return the code, and the bytes."""
        reaches = halos(self.kernel.incoming).values()
        taken = sum((TILE_LAYERS * items + 2 * down) * (TILE_COLS + 2 * right) for down, right in reaches)
        room, used, lines = (
            self.gpu.shared_bytes // self.real_bytes - taken - 4 * MOST_SHARED_NUMBERS,
            0,
            list[str](),
        )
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
        start = "extern __shared__ __align__(16) Real shared[];"
        return [start, *lines, "__syncthreads();"] if lines else [], self.real_bytes * used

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
            body.append(f"__shared__ Halo<Real, Cells, {down}, {right}> {tile};")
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
        body += self._gather_first(roots, items)
        work, arrays = self._work(passed_on)
        return body + work, arrays

    def _gather_first(self, roots: Sequence[Node], items: int) -> list[str]:
        """Read other cells for all of a thread's own, ahead of any sine, whose branch no load can pass."""
        needed = self.code.needed(roots)
        late = dependents(needed, lambda node: node.op in _BRANCHING and cost(node) > 0)
        first = [node for node in needed if node.op in (Op.SAMPLE, Op.GATHER, Op.ROLL) and node not in late]
        if not late or len(first) * items > LOADED_REGISTERS:
            return []
        lines: list[str] = []
        arrays = {node: self._new_array(c_type(node), lines) for node in first}
        lines += self._fill(arrays, guarded=False)
        self.code.held |= {node: f"{array}[slot]" for node, array in arrays.items()}
        return lines

    def _stencil(self, stencil: Node, tile: str) -> list[str]:
        """Write a stencil over the tile that holds its source's neighbours."""
        lines, weights = list[str](), stencil.args[1:]
        out, sparse = self._receive(stencil, lines), str(all(each.op is Op.CONST for each in weights)).lower()
        lines.append(f"const Real {out}_weights[] = {{{', '.join(map(self.code.number, weights))}}};")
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
        items = self._cells_per_thread(8) if _is_flow(sums) else 0
        loads = self._preload(sums.args[:3], items or 1)
        work, arrays = self._work(sums.args[:3])
        given = ", ".join([self.outputs[sums], *arrays, self.code.number(sums.args[3])])
        body = [f"const Cells cells(blockIdx.x, {rows}, {cols});", *loads, *work]
        body.append(f"deposit<Edge::{sums.attr}>(cells, {given});")
        if items:
            return self._launch(f"Tile<{items}>", body, self._tile_count(items), TILE_THREADS)
        return self._launch("Pairs", body, blocks_for(2 * rows * cols, TILE_THREADS), TILE_THREADS)

    def _reduce(self) -> Launch:
        totals, (rows, cols) = self.kernel.outgoing, self.kernel.shape
        # This fixes the order of the sums, so it depends on neither the card nor the kernel's other work.
        items = next(each for each in (8, 4, 2, 1) if rows * cols >= 256 * TILE_THREADS * each or each == 1)
        work, arrays = self._tile_work(items, [total.args[0] for total in totals])
        loop = [f"const Cells cells(tile, {rows}, {cols});", *work]
        members, joins, results = [], [], []
        for index, (total, array) in enumerate(zip(totals, arrays, strict=True)):
            monoid, name, is_spread = MONOIDS[str(total.op)], f"total{index}", total.op is Op.SPREAD
            members.append(f"{monoid}::Value {name} = {monoid}::identity();")
            joins.append(f"{name} = {monoid}::join({name}, later.{name});")
            more = f"Spread::of({array}, cells.filled())" if is_spread else f"{array}[slot]"
            adding = [f"totals.{name} = {monoid}::join(totals.{name}, {more});"]
            loop += adding if is_spread else each_cell(adding)
            results.append(f"*{self.outputs[total]}.data = totals.{name}{'.squares' * is_spread};")
        count = self._tile_count(items)
        blocks = min(count, REDUCTION_BLOCKS)
        loop += ["__syncthreads();"] if self.kernel.incoming and count > blocks else []
        pitch = 4 * reduction_words(self.kernel) if self.members else 0
        scratch = of_member("static_cast<Real*>(workspace)", pitch)
        tiles = f"for (unsigned tile = blockIdx.x; tile < {count}; tile += {blocks})"
        body = [
            *block(
                "struct Totals",
                [*members, *block("INLINE void join(const Totals& later)", joins)],
                " totals;",
            ),
            *(block(tiles, loop) if count > blocks else ["const unsigned tile = blockIdx.x;", *loop]),
            *block(f"if (finish_reduction<{blocks}>(totals, {scratch}))", results),
        ]
        return self._launch(f"Tile<{items}>", body, blocks, TILE_THREADS, self.tuning.tile_resident)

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
        size = 2 * self.real_bytes if kind == "smear" else 8
        whole = ScanShape.whole(axis, length, size) if kind == "smear" else None  # or it takes two passes
        walker = whole or ScanShape.along(axis, length, size)
        gather: list[str] = []
        values = self._new_array("Cells::Value", gather)
        lines, names = self.code.body(scan.args)
        value = f"Smear<Real>::of({', '.join(names)})" if kind == "smear" else names[0]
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
            ["cells.carry = Smear<Real>::seamless(cells.carry);"],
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
