"""Temporal blocking: finds the loops that can take several steps in one pass over memory."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from playground.core.ir.graph import Node, reads_step
from playground.core.ir.ops import Op
from playground.core.ir.specs import SPECS
from playground.core.ir.types import Shape
from playground.core.schedule import patches
from playground.core.schedule.grouping import cost, halos
from playground.core.schedule.plan import Kernel, KernelKind, Target

_MOST_COST = 150  # a cell's work; with more, memory is not what limits a step
_FEW_ARRAYS, _MOST_ARRAYS = 5, 10  # whose rows must stay in the cache; a complex one counts twice


def blocked(
    kernels: Sequence[Kernel], updates: Mapping[Node, Node], grid: Shape, target: Target, members: int
) -> tuple[Kernel | None, int]:
    """The form of a step that takes several at once, and how many. The step must be one kernel."""
    if not updates or len(kernels) != 1:
        return None, 0
    if not target.mixes_work:  # one that does sweeps bands of rows, and has no patches
        fused = patches.fuse_steps(kernels[0], updates, grid, target, members)
        return fused, fused.patch.steps if fused and fused.patch else 0
    steps = _steps_in_bands(kernels[0], updates, target)
    return (replace(kernels[0], kind=KernelKind.TEMPORAL_BLOCK), steps) if steps > 1 else (None, 0)


def reach(kernel: Kernel) -> tuple[int, int]:
    """The furthest that any of a kernel's stencils reaches, down and right."""
    reaches = halos(kernel.incoming).values()
    return max((down for down, _ in reaches), default=0), max((right for _, right in reaches), default=0)


def _steps_in_bands(kernel: Kernel, updates: Mapping[Node, Node], target: Target) -> int:
    """The steps that a pass over bands of rows can take. They read only near neighbours, and not the time."""
    if kernel.kind is not KernelKind.TILES or kernel.outgoing:
        return 0
    if any(node.op is not Op.STENCIL for node in kernel.incoming):
        return 0  # a target that mixes work has put scans or transforms in it
    gathered = {arg for node in kernel.work for arg in node.args[: SPECS[node.op].stored_args]}
    held = [node for node in kernel.reads if node.type.rows and node.type.cols and node not in gathered]
    arrays = max(sum(node.type.dtype.words for node in nodes) for nodes in (held, kernel.stores))
    fits = (
        set(kernel.stores) == set(updates.values())
        and updates.keys() & set(kernel.reads) <= set(held)
        and all(
            max(each) <= (2 if edge == "wrap" else 1) for (_, edge), each in halos(kernel.incoming).items()
        )
        and sum(map(cost, kernel.work)) <= _MOST_COST
        and arrays <= _MOST_ARRAYS
        and not any(map(reads_step, kernel.work))
    )
    return fits * target.blocked_steps // max(1, *reach(kernel)) // (1 if arrays <= _FEW_ARRAYS else 2)
