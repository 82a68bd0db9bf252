"""How a dispatch's shaders reach its arrays: by a binding each, or in arenas if there are too many."""

from playground.core.codegen.wgsl.shader import Resources, Shader, check_fits
from playground.core.codegen.wgsl.target import OTHER_BINDINGS, Binding, ComputePass
from playground.core.ir.graph import Node
from playground.core.ir.types import Dtype
from playground.core.schedule.plan import HEADER_WORDS, Buffer, Dispatch, KernelKind, Plan
from playground.errors import OutOfMemoryError

_TYPES = {
    Dtype.FLOAT32: "f32", Dtype.COMPLEX64: "vec2f", Dtype.FLOAT64: "vec2f",
    Dtype.INT64: "vec2u", Dtype.UINT32: "u32",
}  # fmt: skip


def wgsl_type(node: Node) -> str:
    return _TYPES[node.type.dtype]


def _word_type(dtype: Dtype) -> str:
    return "u32" if dtype.words == 1 else "vec2u"


class KernelArrays:
    """One kernel's arrays. A shader reads one as in0(row, col), and writes one as out0(row, col, value).

    They are bound as words, since a driver may alter the bits of what it takes for a float.
    """

    def __init__(self, plan: Plan, dispatch: Dispatch, resources: Resources) -> None:
        self.plan, self.kernel, self.resources = plan, dispatch.kernel, resources
        self.members, count = plan.members_of(dispatch), len(dispatch.kernel.reads)
        self._read = dict(zip(self.kernel.reads, dispatch.buffers[:count], strict=True))
        self._written = dict(zip(self.kernel.writes, dispatch.buffers[count:], strict=True))
        self.reads = {node: f"in{index}" for index, node in enumerate(self._read)}
        self.writes = {node: f"out{index}" for index, node in enumerate(self._written)}
        self._places = list(dict.fromkeys(dispatch.buffers))
        self._sums = dispatch.buffers[-1] if self.kernel.kind is KernelKind.SCATTER else None
        for place in self._places:
            check_fits(plan.buffers[place].nbytes, resources.limits)
        self._arenas = [(resources.scratch(4 * words), starts) for words, starts in self._packing()]

    def _packing(self) -> list[tuple[int, dict[int, int]]]:
        """Each arena's size, and where its arrays start, in words. The smallest go in, until the rest fit."""
        limits, buffers = self.resources.limits, self.plan.buffers
        loose = sorted(set(self._places) - {self._sums}, key=lambda place: (-buffers[place].nbytes, place))
        room = limits.storage_buffers - OTHER_BINDINGS - (self._sums is not None)
        arenas: list[tuple[int, dict[int, int]]] = []
        while len(loose) + len(arenas) > room:
            if not loose:
                raise OutOfMemoryError(
                    "this has more arrays than WebGPU here can bind; choose a smaller size"
                )
            words = buffers[place := loose.pop()].nbytes // 4
            used, starts = (
                arenas.pop() if arenas and 4 * (arenas[-1][0] + words) <= limits.binding_bytes else (0, {})
            )
            arenas.append((used + words, starts | {place: used}))
        return arenas

    def overwrites(self, read: Node, written: Node) -> bool:
        return self._read[read] == self._written[written]

    def place(self, written: Node) -> int:
        return self._written[written]

    def words(self, node: Node) -> str:
        """The binding that a result is written to."""
        return self._name(self._written[node])

    def _name(self, place: int) -> str:
        return f"buffer{self._places.index(place)}"

    def shader(self) -> Shader:
        """Start a shader in which the uniforms and all the arrays are declared."""
        shader = Shader(self.resources.limits, self.members)
        fields = "failed: atomic<u32>, step: u32, seed_low: u32, seed_high: u32, epoch: u32, padding: u32"
        if numbers := self.plan.uniform_words - HEADER_WORDS:
            fields += f", numbers: array<f32, {numbers}>"
        shader.declare("Uniforms", f"struct Uniforms {{ {fields} }}")
        shader.bind("uniforms", Binding("uniforms", writes=True), "array<Uniforms>")
        shader.bind("ahead", Binding("ahead"), "u32")
        for number, (arena, _) in enumerate(self._arenas):
            shader.bind(f"arena{number}", arena, "array<u32>")
        for place in self._places:
            word = "atomic<u32>" if place == self._sums else _word_type(self.plan.buffers[place].dtype)
            shader.bind(
                self._name(place), Binding("buffer", place, place in self._written.values()), f"array<{word}>"
            )
        for node, name in self.reads.items():
            self._reader(shader, node, name)
        for node, name in self.writes.items():
            self._writer(shader, node, name)
        if not self.plan.guards.keys().isdisjoint(self.writes):
            shader.declare("failed", "var<private> failed: u32;")
            shader.last.append("if failed != 0u { atomicMax(&uniforms[member].failed, failed); }")
        return shader

    def _cell(self, shader: Shader, name: str, place: int) -> list[str]:
        """Declare an array's indexing. Return what holds the cell `at`: an element, or an arena's words."""
        buffer = self.plan.buffers[place]
        shader.declare(f"{name}_rows", f"const {name}_rows = {buffer.shape[0]};")
        shader.declare(f"{name}_cols", f"const {name}_cols = {buffer.shape[1]};")
        shader.function(f"{name}_index", "(row: i32, col: i32) -> u32", [f"return {_index(buffer)};"])
        for number, (_, starts) in enumerate(self._arenas):
            if place in starts:
                width = buffer.dtype.words
                return [f"arena{number}[{starts[place] + part}u + {width}u * at]" for part in range(width)]
        return [f"{self._name(place)}[at]"]

    def _reader(self, shader: Shader, node: Node, name: str) -> None:
        parts = self._cell(shader, name, self._read[node])
        words = f"vec2u({', '.join(parts)})" if len(parts) > 1 else parts[0]
        lines = [f"let at = {name}_index(row, col);", f"return bitcast<{wgsl_type(node)}>({words});"]
        shader.function(name, f"(row: i32, col: i32) -> {wgsl_type(node)}", lines)

    def _writer(self, shader: Shader, node: Node, name: str) -> None:
        parts, words = self._cell(shader, name, self._written[node]), _word_type(node.type.dtype)
        lines = [f"let at = {name}_index(row, col);", f"let words = bitcast<{words}>(value);"]
        lines += [f"{part} = words{f'[{index}]' * (len(parts) > 1)};" for index, part in enumerate(parts)]
        finite = "is_finite(value.x) & is_finite(value.y)" if node.type.complex else "is_finite(value)"
        lines += [self.guard(node, finite)] if node in self.plan.guards else []
        shader.function(name, f"(row: i32, col: i32, value: {wgsl_type(node)})", lines)

    def guard(self, node: Node, finite: str) -> str:
        """The statement that notes a result's failure, unless a condition holds."""
        return f"failed = max(failed, select({self.plan.guards[node]}u, 0u, {finite}));"

    def copies(self, *, inward: bool) -> list[ComputePass]:
        """The passes that fill the arenas before the kernel, or empty them after it."""
        wanted, limits = (self._read if inward else self._written).values(), self.resources.limits
        passes, most = [], limits.storage_buffers - 1
        for arena, starts in self._arenas:
            places = [place for place in starts if place in wanted]
            for first in range(0, len(places), most):
                shader, lines = Shader(limits), []
                shader.bind("arena", arena._replace(writes=inward), "array<u32>")
                sizes = {
                    place: self.plan.buffers[place].nbytes // 4 for place in places[first : first + most]
                }
                for number, (place, words) in enumerate(sizes.items()):
                    name = shader.bind(f"buffer{number}", Binding("buffer", place, not inward), "array<u32>")
                    ends = [f"arena[{starts[place]}u + item]", f"{name}[item]"][:: 1 if inward else -1]
                    lines.append(f"if item < {words}u {{ {' = '.join(ends)}; }}")
                passes.append(shader.for_each("pack" if inward else "unpack", max(sizes.values()), lines))
        return passes


def _index(buffer: Buffer) -> str:
    (rows, cols), strip = buffer.shape, buffer.strip
    own = f"member * {buffer.pitch // (4 * buffer.dtype.words)}u + " if buffer.members else ""
    if strip:
        return f"{own}(u32(col) / {strip}u * {rows}u + u32(row)) * {strip}u + u32(col) % {strip}u"
    return f"{own}u32(row * {cols} + col)"
