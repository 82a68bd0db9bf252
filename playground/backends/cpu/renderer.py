"""Writes each kernel as calls on one piece of the grid: fused vector loops, and single operations.

A piece is a band of rows or a strip of columns, small enough that the values between calls stay in the cache.
"""

from collections import defaultdict
from collections.abc import Container, Mapping, Sequence, Set
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import accumulate, groupby

from playground.backends.cpu import operations, phases, pieces, vectors
from playground.backends.cpu.operations import Argument, NativeCall, Operand
from playground.backends.cpu.pieces import Piece, Share, WorkItem
from playground.backends.cpu.vectors import Place, VectorLoop
from playground.core.ir.graph import Node, walk
from playground.core.ir.ops import Op
from playground.core.ir.specs import SPECS
from playground.core.ir.types import Shape, blocks_for
from playground.core.schedule.pipeline import KEPT_PLANS
from playground.core.schedule.plan import Dispatch, Kernel, KernelKind, Plan
from playground.core.schedule.temporal_blocking import reach

FIRST_PLACE = phases.FIRST_SHARED + 1  # of a table, after the uniforms
RUN_LIMIT = 150  # operations in one fused loop: LLVM's time grows much faster than a loop's length
GATHER_WEIGHT = 15
MANY_LOCALS = 32  # with more, bands are thinner so that they still fit the cache
_DONE_WHOLE = (KernelKind.REDUCE, KernelKind.REDUCE_LINES, KernelKind.SCATTER)  # and not in pieces


@dataclass(frozen=True, eq=False)
class KernelCall:
    """A single operation, or a fused run of them, of which only the outputs reach memory."""

    nodes: Sequence[Node]
    outputs: Sequence[Node]
    fused: bool = False
    guarded: Sequence[Node] = ()  # what a fused run looks at for NaN: outputs, or results of other calls
    whole: Shape | None = None  # that it works on, if not on a piece
    natives: Sequence[NativeCall] = ()

    @property
    def inputs(self) -> list[Node]:
        own = set(self.nodes)
        return list(dict.fromkeys(arg for node in self.nodes for arg in node.args if arg not in own))


@dataclass(frozen=True)
class CpuKernel:
    """A rendered kernel. Its values' slots are its buffers, numbers, preamble's results, and locals."""

    kernel: Kernel
    numbers: list[Node]  # constants and uniforms
    preamble: list[KernelCall]  # what has less than the kernel's shape is worked out once, whole
    calls: list[KernelCall]  # for each piece
    phases: list[list[Share]]  # one, unless it is a temporal block
    places: dict[Node, Place]
    local_shape: Shape  # each thread has its own locals, which hold one piece

    @cached_property
    def shared_places(self) -> int:
        return len({place.slot for place in self.places.values() if not place.local})

    @cached_property
    def local_bytes(self) -> int:
        """The room that each cell has in a local."""
        return max([8, *(node.dtype.itemsize for node, place in self.places.items() if place.local)])

    @property
    def locals(self) -> int:
        return len({place.slot for place in self.places.values() if place.local})


@lru_cache(maxsize=KEPT_PLANS)
def render(plan: Plan) -> dict[Dispatch, CpuKernel]:
    """Render a plan's kernels, and compile all their vector loops together."""
    codes = {each: _code(each, plan.grid, plan.guards) for stage in plan.stages for each in stage.dispatches}
    fused = {
        call: VectorLoop(
            call.nodes,
            call.outputs,
            {node: plan.guards[node] for node in call.guarded},
            code.places,
            call.whole[1]
            if call.whole
            else min(cols.stop - cols.start for [((_, cols), _)] in code.phases[0]),
            plan.precision,
        )
        for code in codes.values()
        for call in (*code.preamble, *code.calls)
        if call.fused
    }
    loops = dict(zip(fused, vectors.compiled(list(fused.values()), plan.grid), strict=True))
    codes = {dispatch: _with_natives(code, loops, plan.grid) for dispatch, code in codes.items()}
    if (block := plan.temporal_block) and pieces.blocks_pay(plan.grid, plan.members):
        step = codes[plan.main.dispatches[0]]
        order = pieces.blocked_phases(plan.grid, block.steps, reach(step.kernel)[0], step.local_shape[0])
        codes[block.dispatch] = replace(step, phases=order)
    return codes


def _with_natives(code: CpuKernel, loops: Mapping[KernelCall, object], grid: Shape) -> CpuKernel:
    def filled(call: KernelCall) -> KernelCall:
        if call.fused:
            return replace(call, natives=[operations.vector_call(loops[call], call.whole)])
        node = call.nodes[0]
        stored = 1 if node.op is Op.STENCIL else SPECS[node.op].stored_args
        operands = [
            _operand(value, code, grid, whole=bool(call.whole) or index < stored)
            for index, value in enumerate((*node.args, *call.nodes))
        ]
        return replace(call, natives=operations.native_calls(call.nodes, operands, grid))

    return replace(code, preamble=list(map(filled, code.preamble)), calls=list(map(filled, code.calls)))


def _operand(node: Node, code: CpuKernel, grid: Shape, *, whole: bool) -> Operand:
    """The part of a value that the piece in hand covers, or all of it."""
    (slot, pitch, local), (rows, cols), item = code.places[node], node.shape(grid), node.dtype.itemsize
    down, across = strides = pitch * item * node.type.rows, item * node.type.cols
    if whole or not (down or across):
        return Operand(Argument(FIRST_PLACE + slot), (rows, cols), strides, node.dtype)
    if code.kernel.axis == 0:
        start = Argument(FIRST_PLACE + slot, 0, phases.LEFT, 0 if local else across)
        return Operand(start, (rows, Argument(by=phases.COLS, factor=1)), strides, node.dtype, strided=True)
    start = Argument(FIRST_PLACE + slot, 0, phases.TOP, 0 if local else down)
    return Operand(start, (Argument(by=phases.ROWS, factor=1), cols), strides, node.dtype)


def _code(dispatch: Dispatch, grid: Shape, guards: Container[Node]) -> CpuKernel:
    kernel = dispatch.kernel
    nodes = _in_order(kernel)
    is_plane = kernel.shape[1] > 1 and (kernel.shape[0] > 1 or grid[0] == 1)
    in_pieces = is_plane and kernel.kind not in _DONE_WHOLE
    wholes = {
        node: node.shape(grid)
        for node in nodes
        if not (in_pieces and (node.shape(grid) == kernel.shape or node in kernel.outgoing))
    }
    body = [node for node in nodes if node not in wholes]
    preamble = _calls(
        list(wholes), kernel, {*kernel.writes, *(arg for node in body for arg in node.args)}, wholes
    )
    calls, watched = (
        _calls(body, kernel, set(kernel.writes), {}),
        [node for node in kernel.stores if node in guards],
    )
    if body:
        calls = _guarded(calls, watched)
    elif watched:
        preamble.append(KernelCall([], [], True, watched, kernel.shape))
    inside = {*kernel.reads, *nodes}
    numbers = list(dict.fromkeys(arg for node in nodes for arg in node.args if arg not in inside))
    results = [node for call in preamble for node in call.outputs]
    shared = dict.fromkeys((*kernel.reads, *kernel.writes, *numbers, *results))
    places = {node: Place(index, node.shape(grid)[1]) for index, node in enumerate(shared)}
    places |= {node: places[node.args[0]] for node in _in_place(dispatch)}
    slots = _slots(calls, places)
    parts = _pieces(kernel, len(set(slots.values()))) if body else []
    rows, cols = (
        max((piece[axis].stop - piece[axis].start for piece in parts), default=0) for axis in (0, 1)
    )
    if kernel.axis == 0:
        cols = 16 * blocks_for(cols, 16) + 8  # rows a power of two apart would share a few sets of the cache
    places |= {node: Place(len(shared) + slot, cols, local=True) for node, slot in slots.items()}
    shares = [[WorkItem(piece)] for piece in parts]
    return CpuKernel(kernel, numbers, preamble, calls, [shares], places, (rows, cols))


def _in_place(dispatch: Dispatch) -> list[Node]:
    """The incoming transforms that need no local, as the kernel is going to overwrite their source anyway."""
    kernel = dispatch.kernel
    buffers = dict(zip((*kernel.reads, *kernel.writes), dispatch.buffers, strict=True))
    overwritten = {buffers[node] for node in kernel.outgoing}
    transforms = [node for node in kernel.incoming if node.op is Op.FFT and node not in kernel.stores]
    return [
        node
        for node in transforms
        if node.attr.axis == 0
        and buffers[node.args[0]] in overwritten
        and kernel.users(node.args[0]) == [node]
    ]


def _in_order(kernel: Kernel) -> list[Node]:
    """Order a kernel's nodes. Transforms come in first and go out last, so they can work in place."""
    own = {*kernel.incoming, *kernel.work}
    inner = walk([*kernel.incoming, *kernel.work], lambda node: [arg for arg in node.args if arg in own])
    return [*inner, *kernel.outgoing]


def _pieces(kernel: Kernel, locals: int) -> list[Piece]:
    rows, cols = (slice(0, side) for side in kernel.shape)
    if kernel.axis == 0:
        return [(rows, strip) for strip in pieces.column_strips(kernel.shape)]
    return [(band, cols) for band in pieces.row_bands(kernel.shape, thinner=1 + locals // MANY_LOCALS)]


def _calls(
    nodes: Sequence[Node], kernel: Kernel, wanted: Set[Node], wholes: Mapping[Node, Shape]
) -> list[KernelCall]:
    """Group nodes into calls. Each goes as early as it can, and fused runs alternate with other calls.

    Nodes that are worked out whole share a run only if they have one shape, and the smaller shapes go first.
    """
    turns: dict[Node, int] = {}  # even in a fused run, odd between two
    groups: defaultdict[tuple[int, Shape | None, object], list[Node]] = defaultdict(list)
    for node in nodes:
        fuses = vectors.can_fuse(node)
        latest = (
            2 * len(nodes)
            if node in kernel.outgoing
            else max((turns.get(arg, 0) for arg in node.args), default=0)
        )
        turns[node] = latest + (latest % 2 == fuses)
        call = (node.args, node.attr.transposed) if node.op is Op.MATMUL else node  # one for a whole product
        groups[turns[node], wholes.get(node), None if fuses else call].append(node)
    runs = [(key, run) for key in sorted(groups, key=lambda key: key[:2]) for run in _cut(groups[key])]
    run_of = {node: number for number, (_, run) in enumerate(runs) for node in run}
    kept = {arg for node in nodes for arg in node.args if run_of.get(arg) != run_of[node]} | wanted
    return [
        KernelCall(run, [node for node in run if node in kept], fused=single is None, whole=whole)
        for (_, whole, single), run in runs
    ]


def _guarded(calls: Sequence[KernelCall], stores: Sequence[Node]) -> list[KernelCall]:
    """Add the checks for NaN. A fused run checks its own outputs, and a last one checks the rest."""
    found = [
        replace(call, guarded=[node for node in stores if node in call.outputs]) if call.fused else call
        for call in calls
    ]
    others = [node for node in stores if not any(node in call.guarded for call in found)]
    return [*found, KernelCall([], [], True, others)] if others else found


def _weight(node: Node) -> int:
    if node.op is Op.STENCIL:
        return 2 * len(vectors.taps(node))
    return GATHER_WEIGHT if node.op in (*vectors.SAMPLERS, Op.RANDOM, Op.ROLL) else node.op is not Op.MATMUL


def _cut(nodes: Sequence[Node]) -> list[list[Node]]:
    """Cut a run into parts that LLVM compiles quickly."""
    totals = accumulate(map(_weight, nodes))
    parts = groupby(zip(totals, nodes, strict=True), lambda pair: pair[0] // RUN_LIMIT)
    return [[node for _, node in piece] for _, piece in parts]


def _slots(calls: Sequence[KernelCall], shared: Container[Node]) -> dict[Node, int]:
    """A local for each value that passes between two calls. No call's output is also its input."""
    last_use = {arg: call for call in calls for arg in call.inputs}
    slots: dict[Node, int] = {}
    free: list[int] = []
    for call in calls:
        for node in call.outputs:
            if node not in shared:
                slots[node] = free.pop() if free else len(set(slots.values()))
        free += [slots[arg] for arg in call.inputs if arg in slots and last_use[arg] is call]
    return slots
