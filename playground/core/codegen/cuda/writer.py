"""What every CUDA kernel is written with: its head, its arrays of registers, its cell work and its guard."""

import re
from collections.abc import Mapping, Sequence

import numpy as np

from playground.core.codegen.cells import block
from playground.core.codegen.cuda.expressions import CudaCells, c_type
from playground.core.codegen.cuda.target import (
    DeviceProperties,
    Launch,
    Tuning,
)
from playground.core.ir.graph import Node
from playground.core.ir.specs import SPECS
from playground.core.schedule.grouping import cost
from playground.core.schedule.plan import Dispatch, KernelKind, Plan

LOADED_REGISTERS = 32  # spent on asking for all of a thread's cells at once, before any is needed
COSTLY_NUMBERS = 150  # instructions: with more, one thread of a tile works them out for the rest
MOST_SHARED_NUMBERS = 64  # of up to three words each
# The header that a kernel needs if its source has each piece of text.
HEADERS = {
    "Stockham": "fft", "Tile<": "tile", "Halo<": "convolution", "convolve<": "convolution", "Scan<": "scan",
    "box<": "scan", "finish_reduction": "reduction", "roll(": "sampling", "sample<": "sampling",
    "gather<": "sampling", "deposit<": "deposit", "from_fixed(": "deposit", "matmul<": "matmul",
    "philox(": "random", "colour(": "colour", "texel<": "sampling",
    "nearby<": "sampling", "Patch<": "patch", "Slide<": "slide",
}  # fmt: skip


def of_member(pointer: str, pitch: int) -> str:
    return f"of_member({pointer}, {pitch})" if pitch else pointer


def each_cell(lines: Sequence[str]) -> list[str]:
    return block("cells.each([&](int slot, int row, int col)", lines, ");") if lines else []


class KernelWriter:
    """Writes one kernel. A subclass gives `_launch` a walker and a body."""

    def __init__(self, plan: Plan, dispatch: Dispatch, gpu: DeviceProperties, tuning: Tuning) -> None:
        self.kernel = kernel = dispatch.kernel
        self.plan, self.grid, self.gpu, self.tuning = plan, plan.grid, gpu, tuning
        self.buffers = [plan.buffers[place] for place in dispatch.buffers]
        self.members, self.uniform_bytes = plan.members_of(dispatch), 4 * plan.uniform_words
        self.code = CudaCells(plan, kernel)
        self.outputs = {node: f"out{index}" for index, node in enumerate(kernel.writes)}
        self.guards = {node: bit for node, bit in plan.guards.items() if node in kernel.stores}
        self.real, self.real_bytes = self.code.real, np.dtype(plan.precision).itemsize

        self.array_count = 0
        self.headers: Sequence[str] = ()  # besides those that its text shows it to need

    def _launch(
        self, cells: str, body: list[str], blocks: int, threads: int, resident: int = 1, shared: int = 0
    ) -> Launch:
        grids = [(node, name, "const ") for node, name in self.code.reads.items()]
        grids += [(node, name, "") for node, name in self.outputs.items()]
        apart = " __restrict__" * self.kernel.is_crowded  # so that no load waits for a store
        pointers = "".join(f", {const}{c_type(node)}*{apart} {name}_data" for node, name, const in grids)
        views = [
            "const Grid<{}{}, {}> {}{{{}, {}, {}}};".format(
                const,
                c_type(node),
                buffer.strip,
                name,
                of_member(f"{name}_data", buffer.pitch),
                *buffer.shape,
            )
            for (node, name, const), buffer in zip(grids, self.buffers, strict=True)
        ]
        name = self.kernel.kind.value
        bounds = f"{threads}, {resident}" if resident > 1 else threads
        counts = "if (cells.kept) " if self.kernel.patch else ""
        inner = [
            "await_earlier_kernel();",
            *([f"uniforms = {of_member('uniforms', self.uniform_bytes)};"] if self.members else []),
            *views,
            *self._preamble(body),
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
        source = "#define DOUBLE\n" * (self.real == "double") + source
        return Launch(name, source, "PIP" + "P" * len(grids), blocks, threads, shared, self.members or 1)

    def _preamble(self, body: Sequence[str]) -> list[str]:
        """Write the numbers that all the cells share. Costly ones are worked out by one thread of a tile."""
        named = set(re.findall(r"\w+", "\n".join(body)))
        used = {name: type for name, type in self.code.preamble_types.items() if name in named}
        work = sum(SPECS[node.op].cost for node in self.kernel.work if not cost(node))
        in_tiles = self.kernel.kind in (KernelKind.TILES, KernelKind.REDUCE) and min(self.kernel.shape) > 1
        if not in_tiles or work < COSTLY_NUMBERS or not 0 < len(used) <= MOST_SHARED_NUMBERS:
            return self.code.preamble
        return [
            # Aligned, or the compiler's wide loads would take in a neighbour's bytes.
            *block(
                "__shared__ struct alignas(16)",
                [f"{type} {name};" for name, type in used.items()],
                " numbers;",
            ),
            *block("if (threadIdx.x == 0)", [*self.code.preamble, f"numbers = {{{', '.join(used)}}};"]),
            "__syncthreads();",
            *(f"const {type} {name} = numbers.{name};" for name, type in used.items()),
        ]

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

    def _fill(self, arrays: Mapping[Node, str], *, guarded: bool = True) -> list[str]:
        """Compute each value into its array of registers, and check it if it is guarded."""
        inner, names = self.code.body(list(arrays))
        for (node, array), name in zip(arrays.items(), names, strict=True):
            inner.append(f"{array}[slot] = {name};")
            if guarded and node in self.guards:
                inner.append(f"guard{self.guards[node]}.see({name});")
        return each_cell(inner)

    def _work(self, passed_on: Sequence[Node] = ()) -> tuple[list[str], list[str]]:
        """Compute and store the kernel's values. Return the code, and the arrays that hold `passed_on`."""
        if self.kernel.is_crowded and not passed_on:
            return self._work_storing_at_once(), []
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

    def _work_storing_at_once(self) -> list[str]:
        """Store each value as soon as it is known, the simplest first, as there are too many to hold."""
        depths: dict[Node, int] = {}
        for node in self.code.needed(self.kernel.stores):
            depths[node] = 1 + max((depths.get(arg, 0) for arg in node.args), default=0)
        roots = sorted(self.kernel.stores, key=lambda node: depths.get(node, 0))
        lines, names = self.code.body(roots)
        following = [[line] for line in lines]
        following.append([])
        for node, name in zip(roots, names, strict=True):
            named = re.match(r"v(\d+)", name)  # after the line with that number
            following[int(named[1]) if named else -1] += [
                f"{self.outputs[node]}(row, col) = {name};",
                *([f"guard{self.guards[node]}.see({name});"] if node in self.guards else []),
            ]
        return each_cell([line for group in following for line in group])
