"""A kernel of patches as WGSL. A thread holds a run of one column, and reads neighbours in workgroup memory.

Each stage is a function of one cell, which is called for each by a constant index, so that the thread's
arrays stay in registers.
"""

from collections.abc import Mapping, Sequence

from playground.core.codegen.cells import block
from playground.core.codegen.taps import cell_taps
from playground.core.codegen.wgsl.arrays import KernelArrays, wgsl_type
from playground.core.codegen.wgsl.expressions import WgslCells
from playground.core.codegen.wgsl.target import ComputePass
from playground.core.ir.graph import Node
from playground.core.ir.types import blocks_for
from playground.core.schedule.plan import PatchStage
from playground.core.schedule.stages import near_read

_BARRIER = "workgroupBarrier();"


def patches(arrays: KernelArrays) -> list[ComputePass]:
    return [_PatchWriter(arrays).finish()]


class _PatchWriter:
    def __init__(self, arrays: KernelArrays) -> None:
        assert arrays.kernel.patch
        self._arrays, self._patch, self._shader = arrays, arrays.kernel.patch, arrays.shader()
        self._code = WgslCells(arrays, self._shader)
        self._registers: dict[Node, str] = {}  # each value that passes from one function to another
        self._tiles: dict[Node, int] = {}  # where each value of the last exchange lies

    def finish(self) -> ComputePass:
        patch, arrays, shader = self._patch, self._arrays, self._shader
        body, held_throughout = self._placing(), patch.held_throughout
        body += self._each_cell(
            [f"{self._register(node)} = {arrays.reads[node]}(row, col);" for node in held_throughout]
        )
        step = [line for stage in patch.stages for line in self._stage(stage, held_throughout)]
        if patch.steps > 1:
            # The numbers are worked out at each step, as they may follow its count.
            step, shader.first = [*shader.first, *step, *self._next_step(held_throughout)], []
            step = block(
                f"for (var taken = 0u; taken < {patch.steps}u; taken++)", ["substep = taken;", *step]
            )
        stores = [f"{name}(row, col, {self._register(node)});" for node, name in arrays.writes.items()]
        body += step + self._each_cell(block("if is_kept(slot)", stores))
        return shader.finish("patches", body, patch.count(arrays.plan.grid), patch.shape.threads)

    def _placing(self) -> list[str]:
        """Declare the patch's constants, and return the statements that find a thread's cells."""
        patch, shape, (rows, cols) = self._patch, self._patch.shape, self._arrays.plan.grid
        constants = {
            "grid_size": (rows, cols), "patch_size": (shape.rows, shape.cols), "rim_size": patch.rim,
        }  # fmt: skip
        for name, pair in constants.items():
            self._shader.declare(name, f"const {name} = vec2i{pair};")
        self._shader.declare("own_rows", f"const own_rows = {shape.thread_rows};")
        tiles = max(1, *(len(stage.exchanged) for stage in patch.stages))
        self._shader.declare("tiles", f"var<workgroup> tiles: array<f32, {tiles * shape.rows * shape.cols}>;")
        return [f"find_cells(group, thread, {blocks_for(cols, patch.kept[1])}u);"]

    def _register(self, node: Node) -> str:
        if node not in self._registers:
            name = self._registers[node] = f"held{len(self._registers)}"
            kind = f"array<{wgsl_type(node)}, {self._patch.shape.thread_rows}>"
            self._shader.declare(name, f"var<private> {name}: {kind};")
        return f"{self._registers[node]}[slot]"

    def _each_cell(self, lines: Sequence[str]) -> list[str]:
        if not lines:
            return []
        place = ["let row = own_row(slot);", "let col = first_cell.y;"]
        name = self._shader.function(self._shader.new_name("each"), "(slot: i32)", [*place, *lines])
        return [" ".join(f"{name}({slot});" for slot in range(self._patch.shape.thread_rows))]

    def _stage(self, stage: PatchStage, held_throughout: Sequence[Node]) -> list[str]:
        code = self._code
        code.held = {
            node: self._register(node) for node in self._registers if node not in self._patch.reloaded
        }
        arriving = {node: f"near{index}" for index, node in enumerate(stage.arriving)}
        lines = [f"let {name} = {self._near_read(node)};" for node, name in arriving.items()]
        code.held |= arriving
        loads = [node for node in stage.loads if node not in (*self._patch.reloaded, *held_throughout)]
        results = list(dict.fromkeys([*loads, *stage.results]))
        work, names = code.body(results)
        lines += work + [
            f"{self._register(node)} = {name};" for node, name in zip(results, names, strict=True)
        ]
        self._tiles = {source: tile for tile, (source, _) in enumerate(stage.exchanged)}
        publishing = [
            f"tiles[tile_index({tile}, slot, 0)] = {self._register(node)};"
            for node, tile in self._tiles.items()
        ]
        exchange = [_BARRIER, *self._each_cell(publishing), _BARRIER] if publishing else []
        return self._each_cell(lines) + exchange

    def _near_read(self, node: Node) -> str:
        """A roll's one tap, or a stencil's sum, in the order that a kernel of cells adds it up."""
        read = near_read(node)
        assert read
        source = node.args[0]
        near = self._shader.instance("near", own=self._registers[source], tile=self._tiles[source])
        at, choice = f"{near}(slot + ({{down}}), {{right}})", "select({no}, {yes}, {condition})"
        taps = cell_taps(read, self._arrays.plan.grid, self._patch.shape, at, choice)
        if read.weights is None:
            return taps[0]
        total = "0.0"
        for weight, tap in zip(read.weights, taps, strict=True):
            total = f"exact(fma({self._code.number(weight)}, {tap}, {total}))"
        return total

    def _next_step(self, held_throughout: Sequence[Node]) -> list[str]:
        """Check a step's results, and put them in the place of its fields."""
        block_ = self._arrays.plan.temporal_block
        assert block_
        updates: Mapping[Node, Node] = dict(block_.updates)
        checks = [
            f"{poison} = poisoned({poison}, {self._register(new)}{part}, is_kept(slot));"
            for new, poison in zip(updates.values(), map(self._poison, updates.values()), strict=True)
            for part in ((".x", ".y") if new.type.complex else ("",))
        ]
        moves = [
            f"{self._register(old)} = {self._register(updates[old])};"
            for old in held_throughout
            if old in updates
        ]
        return self._each_cell([*checks, *moves])

    def _poison(self, result: Node) -> str:
        """Declare a number that stays finite for as long as a result has been, and is guarded in the end."""
        if not self._shader.has(name := f"poison{self._arrays.plan.guards[result]}"):
            self._shader.declare(name, f"var<private> {name}: f32;")
            self._shader.last.insert(0, self._arrays.guard(result, f"is_finite({name})"))
        return name
