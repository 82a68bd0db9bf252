"""A kernel of patches as CUDA C++, on kernels/cuda/patch.cuh."""

from collections.abc import Iterable, Mapping

from playground.core.codegen.cells import block
from playground.core.codegen.cuda.expressions import c_type
from playground.core.codegen.cuda.target import Launch
from playground.core.codegen.cuda.writer import KernelWriter, each_cell
from playground.core.codegen.taps import cell_taps
from playground.core.ir.graph import Node
from playground.core.schedule.plan import Patch, PatchStage
from playground.core.schedule.stages import Reach, near_read


class PatchWriter(KernelWriter):
    """Writes a patch's stages. In a temporal block they are the body of a loop."""

    def launch(self) -> Launch:
        patch = self.kernel.patch
        assert patch
        shape, reaches = (
            patch.shape,
            ([Reach.of(each) for _, each in stage.exchanged] for stage in patch.stages),
        )
        lines = max(sum(each.up + each.down for each in exchange) for exchange in reaches)
        two_sets = shape.shared_words(2 * lines) <= shape.most_shared_words
        body = [
            f"extern __shared__ Four<{self.real}> shared[];",
            "const Cells cells(blockIdx.x);",
            f"Exchange<Cells, {lines}, {str(two_sets).lower()}> exchange{{shared}};",
        ]
        body += self._load(patch.held_throughout)
        results = {node: self._new_array(c_type(node), body) for node in self.kernel.stores}
        body += self._steps(patch, results)
        body += [f"cells.store({array}, {self.outputs[node]});" for node, array in results.items()]
        sizes = shape.thread_rows, shape.cols // 4, shape.rows // shape.thread_rows, *patch.rim, *self.grid
        return self._launch(
            f"Patch<{', '.join(map(str, sizes))}>",
            body,
            patch.count(self.grid),
            shape.threads,
            shape.resident,
            self.real_bytes * shape.shared_words(lines * (1 + two_sets)),
        )

    def _steps(self, patch: Patch, results: Mapping[Node, str]) -> list[str]:
        fields, step = dict(self.code.held), list[str]()
        for stage in patch.stages:
            step += self._load(node for node in stage.loads if node not in fields)
            step += self._exchange(stage) if stage.exchanged else self._fill(results)
        if patch.steps == 1:
            return step
        assert self.plan.temporal_block
        updates = self.plan.temporal_block.updates
        step += each_cell([f"{fields[old]} = {results[new]}[slot];" for old, new in updates if old in fields])
        # The numbers are worked out at each step, as they may follow its count.
        numbers, self.code.preamble = self.code.preamble, []
        return block(
            f'_Pragma("unroll 1") for (int left = {patch.steps}; left; --left, ++ahead)', numbers + step
        )

    def _load(self, nodes: Iterable[Node]) -> list[str]:
        lines: list[str] = []
        for node in nodes:
            lines.append(f"cells.load({self.code.reads[node]}, {self._receive(node, lines)});")
        return lines

    def _exchange(self, stage: PatchStage) -> list[str]:
        """Write a stage's cell work and its exchange, and hold what reads that as expressions."""
        lines, held = list[str](), self.code.held
        new = (node for node in stage.results if node not in held or node in stage.arriving)
        arrays = {node: self._new_array(c_type(node), lines) for node in new}
        lines += self._fill(arrays, guarded=False)
        held |= {node: f"{array}[slot]" for node, array in arrays.items()}
        publishing, collecting, first = list[str](), list[str](), 0
        for source, readers in stage.exchanged:
            self.array_count += 1
            name, reach, shared = f"around{self.array_count}", Reach.of(readers), f"exchange.line({first})"
            publishing.append(f"Around<Cells, {', '.join(map(str, reach)).lower()}> {name};")
            publishing.append(f"{name}.publish({shared}, {held[source].removesuffix('[slot]')});")
            collecting.append(f"{name}.collect(cells, {shared});")
            first += reach.up + reach.down
            held |= {node: self._near_read(node, name) for node in readers}
        if first:
            publishing = ["exchange.begin();", *publishing, "__syncthreads();"]
        return lines + publishing + collecting

    def _near_read(self, node: Node, around: str) -> str:
        """A roll's one tap, or a stencil's sum, in the order that `Halo::convolve` adds it up."""
        read = near_read(node)
        assert read
        assert self.kernel.patch
        at, choice = f"{around}.at(slot, {{down}}, {{right}})", "({condition} ? {yes} : {no})"
        taps = cell_taps(read, self.grid, self.kernel.patch.shape, at, choice)
        if read.weights is None:
            return taps[0]
        total = "0.0f" if self.real == "float" else "0.0"
        for _, weight, tap in sorted(
            zip(read.offsets, read.weights, taps, strict=True), key=lambda each: each[0][0]
        ):
            total = f"fused({self.code.number(weight)}, {tap}, {total})"
        return total
