"""Runs the compiler's passes in order, from a lowered graph to a plan."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import lru_cache
from itertools import accumulate

from playground.core.ir.graph import Node, dependents, leaves, make, walk, walk_until
from playground.core.ir.ops import Op
from playground.core.ir.specs import BEFORE_LOWERING
from playground.core.ir.types import Shape
from playground.core.ir.verifier import verify
from playground.core.schedule import clock, hoisting, patches, temporal_blocking
from playground.core.schedule.allocation import Allocator
from playground.core.schedule.grouping import schedule
from playground.core.schedule.plan import (
    HEADER_WORDS,
    BatchAxis,
    Dispatch,
    Kernel,
    Plan,
    Stage,
    Target,
    TemporalBlock,
)
from playground.core.schedule.precision import as_declared, at_precision

KEPT_PLANS = 64  # planning is most of a switch to a preset whose kernels are compiled


@lru_cache(maxsize=KEPT_PLANS)
def make_plan(
    values: tuple[Node, ...],
    grid: Shape,
    target: Target,
    fields: tuple[Node, ...] | None = None,
    *,
    guarded: bool = False,
    hoist: bool = True,
    moving: frozenset[Node] | None = None,
    members: BatchAxis | None = None,
) -> Plan:
    """Plan some values: a loop's step, if they are the next values of `fields`.

    `guarded` checks the results for NaN, as a loop always does. A graph that runs once need not `hoist`.
    If only the `moving` arrays change from run to run, what is made from the others is hoisted too.
    """
    roots = clock.exact_time(values, grid)
    for rewrite in target.rewrites:
        roots = rewrite(roots, grid, target)
    verify(roots, forbidden=BEFORE_LOWERING | {Op.FFT2, Op.STEP})
    declared, precision = fields, target.precision
    roots, fields = at_precision(roots, precision), fields and tuple(at_precision(fields, precision))
    moving = moving and frozenset(at_precision(moving, precision))

    numbers = hoisting.host_scalars(roots, target)
    arrays = [node for node in walk([*(fields or ()), *roots]) if node.op in (Op.INPUT, Op.TABLE, Op.PALETTE)]
    given = numbers.union(arrays)
    changing = fields if moving is None else moving
    unchanging = given | hoisting.hoistable(roots, given, changing, target) if hoist else given
    # A result needs a buffer of its own, and a kernel that can look at it.
    roots = [
        make(Op.COPY, root, attr=index)
        if root in unchanging or root.op is Op.LIBRARY_FFT or roots.count(root) > 1
        else root
        for index, root in enumerate(roots)
    ]
    hoisted = [node for node in walk_until(roots, unchanging) if node in unchanging and node not in given]
    used = walk_until(roots, given)
    uniforms = [node for node in used if node in numbers and node.op is not Op.CONST]

    uniforms.sort(key=lambda node: -node.type.dtype.words)  # which aligns the long ones
    strip = 0 if any(node.op is Op.LIBRARY_FFT for node in used) else target.strip
    memory = Allocator(grid, target, strip, plain={*arrays, *roots})
    size, own = (members.size, set(at_precision(members.own, precision))) if members else (0, set())
    own_leaves = {(node.op, node.attr) for node in own}  # by name, as a parameter may be read in float64 too
    unshared = dependents(
        walk([*arrays, *roots]), lambda node: (node.op, node.attr) in own_leaves or node.op is Op.RANDOM
    )
    homes = {}
    for node in arrays:
        memory.members = size if node in own else 0
        homes[node] = memory.keep(node)

    def kernels(wanted: Iterable[Node], carried: Iterable[Node] = ()) -> list[Kernel]:
        return schedule(list(wanted), {*memory.homes, *carried}, numbers, grid, target)

    def step_kernels(carried: Mapping[Node, Node]) -> list[Kernel]:
        found: list[Kernel] = []
        for part in _by_layer(updates, carried) if fields else [roots]:
            found += kernels(part, [*carried, *(node for each in found for node in each.writes)])
        return found

    setup: list[Stage] = []
    for made_from, group in hoisting.group_by_leaves(hoisted):
        for count in sorted({0, size}):  # a batch shares what it can
            if part := [node for node in group if size * (node in unshared) == count]:
                memory.members = count
                setup.append(memory.stage(kernels(part), part, leaves=made_from))
    memory.members = size

    updates = dict(zip(fields, roots, strict=True)) if fields else {}
    # A step's first row transforms and reductions can be done at the end of the step before. There they join
    # the kernel that makes the fields, so that a field is not read back for them.
    main, carried = step_kernels({}), dict[Node, Node]()
    for way in hoisting.carried_values(updates, given.union(hoisted)):
        pipelined = step_kernels(way)
        ends = (each for each in pipelined if not each.fft and set(each.outgoing) & set(way.values()))
        fits = all(target.can_bind((*each.reads, *each.writes), grid, size) for each in ends)
        if fits and len(pipelined) < len(main):
            main, carried = pipelined, way
    prologue = memory.stage(kernels(carried), carried, leaves=leaves(carried))
    results = roots if fields is None else []
    if hoist and target.patch_shapes:  # what runs once is not worth the longer compile
        main = patches.fuse_stages(main, {*roots, *carried.values()}, grid, target, size)
    blocked, steps = temporal_blocking.blocked(main, updates, grid, target, size)
    if blocked and blocked.incoming:  # each field is then read beyond the cells that a block stores
        main = [replace(main[0], scattered=main[0].scattered | (updates.keys() & set(main[0].reads)))]
    stage, block = memory.stage(main, results, updates | carried), None
    if blocked:
        block = TemporalBlock(steps, Dispatch(blocked, stage.dispatches[0].buffers), tuple(updates.items()))
    words = accumulate((node.type.dtype.words for node in uniforms), initial=HEADER_WORDS)
    return Plan(
        grid,
        tuple(memory.buffers),
        uniforms=dict(zip(uniforms, words, strict=False)),
        inputs={as_declared(node): place for node, place in homes.items() if node.op is Op.INPUT},
        constants={node: place for node, place in homes.items() if node.op is not Op.INPUT},
        setup=tuple(setup),
        prologue=prologue,
        main=stage,
        outputs=tuple(memory.homes[root] for root in results),
        swaps=tuple(memory.swaps),
        fields=declared or (),
        guards={root: len(roots) - index for index, root in enumerate(roots) if fields or guarded},
        members=size,
        temporal_block=block,
        precision=precision,
    )


def _by_layer(updates: Mapping[Node, Node], carried: Mapping[Node, Node]) -> list[list[Node]]:
    """A step's results, for each layer of a stack. Mixed in one kernel, the layers would crowd each other."""
    layers = {field: field.attr.rpartition(".")[0] for field in updates}
    parts: dict[str, list[Node]] = {}
    for field, root in updates.items():
        parts.setdefault(layers[field], []).append(root)
    for present, following in carried.items():
        read = set(leaves([present]))
        parts[[layer for field, layer in layers.items() if field in read][-1]].append(following)
    return list(parts.values())
