"""Each of a plan's kernels as passes of WGSL. This needs no adapter, and does not import wgpu."""

from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache

from playground.core.codegen.cells import block
from playground.core.codegen.wgsl.arrays import KernelArrays, wgsl_type
from playground.core.codegen.wgsl.expressions import WgslCells
from playground.core.codegen.wgsl.patches import patches
from playground.core.codegen.wgsl.shader import THREADS, Resources, Shader, only_if
from playground.core.codegen.wgsl.target import Binding, ComputePass, Limits, RenderedPlan
from playground.core.codegen.wgsl.transforms import fused, through_memory
from playground.core.ir.graph import Node
from playground.core.ir.ops import Op, Scan
from playground.core.ir.types import blocks_for
from playground.core.schedule.pipeline import KEPT_PLANS
from playground.core.schedule.plan import KernelKind, Plan

REDUCTION_GROUPS = 1024
REDUCED_CELLS = 4  # to a thread, before a reduction takes another workgroup
_ONE_GROUP_CELLS = 4096  # so few are not worth a second pass
SCANNED_CELLS = 8  # likewise, before a line takes more threads
COLUMN_THREADS = 32  # at most: the rest of a workgroup takes the columns beside, which share memory sectors

# Each way of combining values: its type, its identity and its function.
MONOIDS = {
    "sum": ("f32", "0.0f", "join_sum"),
    "min": ("f32", "infinity()", "minimum"),
    "max": ("f32", "-infinity()", "maximum"),
    "smear": ("vec2f", "vec2f()", "join_smear"),
    "wide": ("vec2f", "vec2f()", "wide_sum"),
}


@lru_cache(maxsize=KEPT_PLANS)
def render(plan: Plan, limits: Limits) -> RenderedPlan:
    resources, passes = Resources(limits), {}
    for dispatch in plan.dispatches:
        resources.next_dispatch()
        arrays = KernelArrays(plan, dispatch, resources)
        own = _WRITERS[dispatch.kernel.kind](arrays)
        passes[dispatch] = (*arrays.copies(inward=True), *own, *arrays.copies(inward=False))
    return RenderedPlan(passes, tuple(resources.scratch_bytes), tuple(resources.tables))


def _work(
    arrays: KernelArrays,
    code: WgslCells,
    passed_on: Sequence[Node] = (),
    held: Mapping[Node, str] | None = None,
) -> tuple[list[str], list[str]]:
    """Compute and then store one cell's values. Return the code, and the names of `passed_on`."""
    stores = arrays.kernel.stores
    code.held = dict(held or {})
    lines, names = code.body([*stores, *passed_on])
    # Stores come last, so a buffer may be both read and overwritten.
    lines += [f"{arrays.writes[node]}(row, col, {name});" for node, name in zip(stores, names, strict=False)]
    return lines, names[len(stores) :]


def _row_and_col(cols: int) -> list[str]:
    return [f"let row = i32(item / {cols}u);", f"let col = i32(item % {cols}u);"]


def _cells(arrays: KernelArrays) -> list[ComputePass]:
    shader, (rows, cols) = arrays.shader(), arrays.kernel.shape
    work, _ = _work(arrays, WgslCells(arrays, shader))
    return [shader.for_each("cells", rows * cols, _row_and_col(cols) + work)]


def _scatter(arrays: KernelArrays) -> list[ComputePass]:
    (sums,), (rows, cols) = arrays.kernel.outgoing, arrays.kernel.shape
    clearing, shader = Shader(arrays.resources.limits), arrays.shader()
    clearing.bind("sums", Binding("buffer", arrays.place(sums), writes=True), "array<u32>")
    cleared = clearing.for_each(
        "clear", arrays.plan.buffers[arrays.place(sums)].nbytes // 4, ["sums[item] = 0u;"]
    )
    work, given = _work(arrays, WgslCells(arrays, shader), sums.args)
    add = shader.instance("add_share", sums=arrays.writes[sums], words=arrays.words(sums), edge=sums.attr)
    work.append(f"{shader.instance('deposit', add=add)}({', '.join(given)});")
    return [cleared, shader.for_each("scatter", rows * cols, _row_and_col(cols) + work)]


def _reduce(arrays: KernelArrays) -> list[ComputePass]:
    """Write reductions. Each workgroup takes a share of the cells, and a second pass joins several."""
    totals, (rows, cols), shader = arrays.kernel.outgoing, arrays.kernel.shape, arrays.shader()
    groups = min(REDUCTION_GROUPS, blocks_for(rows * cols, REDUCED_CELLS * THREADS))
    work, values = _work(arrays, WgslCells(arrays, shader), [total.args[0] for total in totals])
    results = [f"{arrays.writes[total]}(0, 0, {{}});" for total in totals]
    if rows * cols <= _ONE_GROUP_CELLS:
        return [_reduction(shader, totals, rows * cols, 1, _row_and_col(cols) + work, values, results)]

    partials = arrays.resources.scratch(4 * (arrays.members or 1) * len(totals) * groups)
    starts = [f"(member * {len(totals)}u + {index}u) * {groups}u" for index in range(len(totals))]
    finishing = arrays.shader()
    for each in (shader, finishing):
        each.bind("partials", partials, "array<f32>")
    kept = [f"partials[{start} + group] = {{}};" for start in starts]
    return [
        _reduction(shader, totals, rows * cols, groups, _row_and_col(cols) + work, values, kept),
        _reduction(
            finishing, totals, groups, 1, [], [f"partials[{start} + item]" for start in starts], results
        ),
    ]


def _reduction(
    shader: Shader,
    totals: Sequence[Node],
    count: int,
    groups: int,
    work: list[str],
    values: list[str],
    ends: list[str],
) -> ComputePass:
    """Write one pass of reductions. `work` gives an `item`'s `values`, and `ends` store a group's totals."""
    shader.declare("partial", f"var<workgroup> partial: array<f32, {THREADS}>;")
    before, loop, after = [], list(work), []
    for index, (total, value, end) in enumerate(zip(totals, values, ends, strict=True)):
        (_, identity, join), name = MONOIDS[str(total.op)], f"total{index}"
        before.append(f"var {name} = {identity};")
        loop.append(f"{name} = {join}({name}, {value});")
        after.append(
            f"{name} = {shader.instance('group_total', join=join, threads=THREADS)}({name}, thread);"
        )
        after.append(f"if thread == 0u {{ {end.format(name)} }}")
    head = f"for (var item = group * {THREADS}u + thread; item < {count}u; item += {groups * THREADS}u)"
    return shader.finish("reduce", [*before, *block(head, loop), *after], groups)


class _LineScan:
    """Writes a scan along lines. Each thread joins a run of cells, and then the runs' totals are scanned."""

    def __init__(self, arrays: KernelArrays, kind: str, axis: int, reverse: bool = False) -> None:
        self.shader, self._axis, self._reverse = arrays.shader(), axis, reverse
        self.code, (self._type, self.identity, self.join) = WgslCells(arrays, self.shader), MONOIDS[kind]
        self._length, self._count = arrays.kernel.shape[axis], arrays.kernel.shape[1 - axis]
        wanted = 1 << (blocks_for(self._length, SCANNED_CELLS) - 1).bit_length()
        self._threads = min(wanted, THREADS if axis else COLUMN_THREADS)
        self._lines = THREADS // self._threads
        self.stride = 1 if axis else self._lines  # in the workgroup, between two neighbours on a line
        self.whole = f"partial[thread + ({self._threads - 1}u - rank) * {self.stride}u]"

    def along(self, lines: list[str]) -> list[str]:
        index = f"{self._length - 1} - index" if self._reverse else "index"
        row, col = ("line", index) if self._axis else (index, "line")
        return block(
            "for (var index = start; index < end; index++)",
            [f"let row = {row};", f"let col = {col};", *lines],
        )

    def finish(self, entry: str, work: list[str], value: str, then: list[str]) -> ComputePass:
        run, shader = blocks_for(self._length, self._threads), self.shader
        shader.declare("partial", f"var<workgroup> partial: array<{self._type}, {THREADS}>;")
        scan = shader.instance(
            "group_scan", type=self._type, join=self.join, threads=self._threads, apart=self.stride
        )
        lane = f"thread / {self._threads}u" if self._axis else f"thread % {self._lines}u"
        body = [
            f"let rank = thread / {self.stride}u % {self._threads}u;",
            f"let line = i32(group * {self._lines}u + {lane});",
            f"let start = i32(rank) * {run};",
            f"let end = select(0, min(start + {run}, {self._length}), line < {self._count});",
            f"var own = {self.identity};",
            *self.along([*work, f"own = {self.join}(own, {value});"]),
            f"{scan}(own, thread, rank);",
            *only_if(f"line < {self._count}", then),
        ]
        return shader.finish(entry, body, blocks_for(self._count, self._lines))


def _reduce_lines(arrays: KernelArrays) -> list[ComputePass]:
    (total,) = arrays.kernel.outgoing
    lines = _LineScan(arrays, str(total.op), total.attr)
    work, (value,) = _work(arrays, lines.code, total.args)
    store = f"{arrays.writes[total]}({'line, 0' if total.attr else '0, line'}, {lines.whole});"
    return [lines.finish("reduce_lines", work, value, only_if("rank == 0u", [store]))]


def _scan(arrays: KernelArrays) -> list[ComputePass]:
    """Write a scan. A thread goes over its run twice, and the cache has it the second time."""
    (scan,) = arrays.kernel.incoming
    assert scan.op is Op.SCAN and isinstance(scan.attr, Scan)
    kind, axis, reverse, exclusive = scan.attr
    lines = _LineScan(arrays, kind, axis, reverse)
    gather, names = lines.code.body(scan.args)
    value = {"smear": "vec2f({1}, exact({1} * {0}))", "wide": "vec2f({0}, 0.0)"}.get(kind, "{0}").format(
        *names
    )
    adding = ["{", *(f"    {line}" for line in [*gather, f"own = {lines.join}(own, {value});"]), "}"]
    scanned = [f"let scanned: {wgsl_type(scan)} = {lines.join}(before, own){'.y' * (kind == 'smear')};"]
    then = [
        f"var before = {lines.identity};",
        f"if rank > 0u {{ before = partial[thread - {lines.stride}u]; }}",
        *([f"before = join_smear(seamless({lines.whole}), before);"] if kind == "smear" else []),
        f"own = {lines.identity};",
        *lines.along(
            (scanned + adding if exclusive else adding + scanned)
            + _work(arrays, lines.code, held={scan: "scanned"})[0]
        ),
    ]
    return [lines.finish("scan", gather, value, then)]


_WRITERS: dict[KernelKind, Callable[[KernelArrays], list[ComputePass]]] = {
    KernelKind.TILES: _cells,
    KernelKind.PATCHES: patches,
    KernelKind.TEMPORAL_BLOCK: patches,
    KernelKind.SCATTER: _scatter,
    KernelKind.REDUCE: _reduce,
    KernelKind.REDUCE_LINES: _reduce_lines,
    KernelKind.SCAN: _scan,
    KernelKind.ROWS: fused,
    KernelKind.COLUMNS: fused,
    KernelKind.LIBRARY_FFT: through_memory,
}
