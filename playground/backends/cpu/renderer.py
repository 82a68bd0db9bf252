"""Writes each kernel as calls on one piece of the grid: fused vector loops, and the library's functions.

A piece is a band of rows or a strip of columns, small enough that the values between calls stay in the cache.
"""

from collections import defaultdict
from collections.abc import Callable, Container, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import accumulate, groupby

from playground.backends.cpu import temporal_blocking, vectors, workers
from playground.backends.cpu.vectors import Loop, Place
from playground.backends.cpu.workers import Move, Piece, Share
from playground.core.ir.graph import Node, walk
from playground.core.ir.ops import Op
from playground.core.ir.types import Shape, blocks_for
from playground.core.schedule.pipeline import KEPT_PLANS
from playground.core.schedule.plan import Dispatch, Kernel, KernelKind, Plan
from playground.core.schedule.temporal_blocking import reach

VECTOR_GATHERS = frozenset({*vectors.SAMPLERS, Op.RANDOM, Op.COPY})
RUN_LIMIT = 150  # operations in one fused loop: LLVM's time grows much faster than a loop's length
GATHER_WEIGHT = 15
MANY_LOCALS = 32  # with more, bands are thinner so that they still fit the cache


@dataclass(frozen=True, eq=False)
class Call:
    """A single operation, or a fused run of them, of which only the outputs reach memory."""

    nodes: Sequence[Node]
    outputs: Sequence[Node]
    fused: bool = False
    guarded: Sequence[Node] = ()  # what a fused run looks at for NaN: outputs, or results of other calls
    loop: Callable[..., None] | None = None  # the machine code of a fused run

    @property
    def inputs(self) -> list[Node]:
        own = set(self.nodes)
        return list(dict.fromkeys(arg for node in self.nodes for arg in node.args if arg not in own))


@dataclass(frozen=True)
class Code:
    """The places of the values run: the kernel's buffers, its numbers, its preamble's results, the locals."""

    kernel: Kernel
    numbers: list[Node]  # constants and uniforms
    preamble: list[Node]  # what has less than the kernel's shape is worked out once, whole
    calls: list[Call]  # for each piece
    sweeps: list[list[Share]]  # one, unless it is a temporal block
    places: dict[Node, Place]
    local_shape: Shape  # each thread has its own locals, which hold one piece

    @cached_property
    def shared_places(self) -> int:
        return len({place.slot for place in self.places.values() if not place.local})

    @property
    def locals(self) -> int:
        return len({place.slot for place in self.places.values() if place.local})


@lru_cache(maxsize=KEPT_PLANS)
def render(plan: Plan) -> dict[Dispatch, Code]:
    """All of a plan's loops are compiled together."""
    codes = {each: _code(each, plan.grid, plan.guards) for stage in plan.stages for each in stage.dispatches}
    fused = {
        call: Loop(
            call.nodes,
            call.outputs,
            {node: plan.guards[node] for node in call.guarded},
            code.places,
            min(cols.stop - cols.start for [((_, cols), _)] in code.sweeps[0]),
        )
        for code in codes.values()
        for call in code.calls
        if call.fused
    }
    loops = dict(zip(fused, vectors.compiled(list(fused.values()), plan.grid), strict=True))
    codes = {
        dispatch: replace(code, calls=[replace(call, loop=loops.get(call)) for call in code.calls])
        for dispatch, code in codes.items()
    }
    if plan.temporal_block and not plan.members:
        step = codes[plan.main.dispatches[0]]
        order = temporal_blocking.sweeps(
            plan.grid, plan.temporal_block.steps, reach(step.kernel)[0], step.local_shape[0]
        )
        codes[plan.temporal_block.dispatch] = replace(step, sweeps=order)
    return codes


def _code(dispatch: Dispatch, grid: Shape, guards: Container[Node]) -> Code:
    kernel = dispatch.kernel
    nodes = _in_order(kernel)
    in_pieces = min(kernel.shape) > 1 and kernel.kind not in (
        KernelKind.REDUCE,
        KernelKind.REDUCE_LINES,
        KernelKind.SCATTER,
    )
    body = [
        node for node in nodes if in_pieces and (node.shape(grid) == kernel.shape or node in kernel.outgoing)
    ]
    swept = set(body)
    preamble = [node for node in nodes if node not in swept]
    inside = {*kernel.reads, *nodes}
    numbers = list(dict.fromkeys(arg for node in nodes for arg in node.args if arg not in inside))
    shared = dict.fromkeys((*kernel.reads, *kernel.writes, *numbers, *preamble))
    places = {node: Place(index, node.shape(grid)[1]) for index, node in enumerate(shared)}
    calls = _guarded(_calls(body, kernel), [node for node in kernel.stores if node in guards])
    places |= {node: places[node.args[0]] for node in _in_place(dispatch)}
    slots = _slots(calls, places)
    pieces = _pieces(kernel, len(set(slots.values()))) if body else []
    rows, cols = (
        max((piece[axis].stop - piece[axis].start for piece in pieces), default=0) for axis in (0, 1)
    )
    if kernel.axis == 0:
        cols = 16 * blocks_for(cols, 16) + 8  # rows a power of two apart would share a few sets of the cache
    places |= {node: Place(len(shared) + slot, cols, local=True) for node, slot in slots.items()}
    return Code(kernel, numbers, preamble, calls, [[[Move(piece)] for piece in pieces]], places, (rows, cols))


def _in_place(dispatch: Dispatch) -> list[Node]:
    """The incoming transforms that need no local, as the kernel is going to overwrite their source anyway."""
    kernel = dispatch.kernel
    buffers = dict(zip((*kernel.reads, *kernel.writes), dispatch.buffers, strict=True))
    doomed = {buffers[node] for node in kernel.outgoing}
    transforms = [node for node in kernel.incoming if node.op is Op.FFT and node not in kernel.stores]
    return [
        node
        for node in transforms
        if node.attr.axis == 0 and buffers[node.args[0]] in doomed and kernel.users(node.args[0]) == [node]
    ]


def _in_order(kernel: Kernel) -> list[Node]:
    """Transforms come in before anything else, and go out after everything, so they can work in place."""
    own = {*kernel.incoming, *kernel.work}
    inner = walk([*kernel.incoming, *kernel.work], lambda node: [arg for arg in node.args if arg in own])
    return [*inner, *kernel.outgoing]


def _pieces(kernel: Kernel, locals: int) -> list[Piece]:
    rows, cols = (slice(0, side) for side in kernel.shape)
    if kernel.axis == 0:
        return [(rows, strip) for strip in workers.column_strips(kernel.shape)]
    return [(band, cols) for band in workers.row_bands(kernel.shape, thinner=1 + locals // MANY_LOCALS)]


def _calls(body: Sequence[Node], kernel: Kernel) -> list[Call]:
    """Each node goes as early as it can, with fused runs and other calls taking turns."""
    turns: dict[Node, int] = {}  # even in a fused run, odd between two
    groups: defaultdict[tuple[int, object], list[Node]] = defaultdict(list)
    for node in body:
        fuses = (
            node.op in VECTOR_GATHERS
            or vectors.has_form(node)
            or vectors.is_small_stencil(node, kernel.shape)
        )
        latest = (
            2 * len(body)
            if node in kernel.outgoing
            else max((turns.get(arg, 0) for arg in node.args), default=0)
        )
        turns[node] = latest + (latest % 2 == fuses)
        call = (node.args, node.attr.transposed) if node.op is Op.MATMUL else node  # one for a whole product
        groups[turns[node], None if fuses else call].append(node)
    runs = [
        (key[1] is None, run) for key in sorted(groups, key=lambda key: key[0]) for run in _cut(groups[key])
    ]
    run_of = {node: number for number, (_, run) in enumerate(runs) for node in run}
    kept = {arg for node in body for arg in node.args if run_of.get(arg) != run_of[node]}.union(kernel.writes)
    return [Call(run, [node for node in run if node in kept], fused) for fused, run in runs]


def _guarded(calls: Sequence[Call], stores: Sequence[Node]) -> list[Call]:
    """A run guards its own outputs. The others get a run that only looks."""
    found = [
        replace(call, guarded=[node for node in stores if node in call.outputs]) if call.fused else call
        for call in calls
    ]
    others = [node for node in stores if not any(node in call.guarded for call in found)]
    return [*found, Call([], [], True, others)] if others else found


def _weight(node: Node) -> int:
    if node.op is Op.STENCIL:
        return 2 * len(vectors.taps(node))
    return GATHER_WEIGHT if node.op in (*vectors.SAMPLERS, Op.RANDOM) else node.op is not Op.MATMUL


def _cut(nodes: Sequence[Node]) -> list[list[Node]]:
    totals = accumulate(map(_weight, nodes))
    pieces = groupby(zip(totals, nodes, strict=True), lambda pair: pair[0] // RUN_LIMIT)
    return [[node for _, node in piece] for _, piece in pieces]


def _slots(calls: Sequence[Call], shared: Container[Node]) -> dict[Node, int]:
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
