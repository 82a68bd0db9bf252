"""Temporal blocking: finds the loops that can take several steps in one pass over memory."""

from collections.abc import Mapping, Sequence

from playground.core.ir.graph import Node, reads_step
from playground.core.ir.ops import Op
from playground.core.ir.specs import SPECS
from playground.core.schedule.grouping import cost, halos
from playground.core.schedule.plan import Kernel, KernelKind, Target

_MOST_COST = 150  # a cell's work; with more, repeating it in the rims costs more than the memory saved
_FEW_ARRAYS, _MOST_ARRAYS = 5, 10  # that a thread holds in registers; a complex one counts twice
_MOST_ROWS_SHARED = 10  # between the warps of a block


def reach(kernel: Kernel) -> tuple[int, int]:
    """The furthest that any of a kernel's stencils reaches, down and right."""
    reaches = halos(kernel.incoming).values()
    return max((down for down, _ in reaches), default=0), max((right for _, right in reaches), default=0)


def held(kernel: Kernel) -> list[Node]:
    """The arrays that a kernel reads only at each cell's own place, or through a stencil."""
    gathered = {arg for node in kernel.work for arg in node.args[: SPECS[node.op].stored_args]}
    return [node for node in kernel.reads if node.type.rows and node.type.cols and node not in gathered]


def width(kernel: Kernel) -> int:
    """The 32-bit words that a temporal block holds for each cell."""
    return max(sum(node.type.dtype.words for node in nodes) for nodes in (held(kernel), kernel.stores))


def steps(kernels: Sequence[Kernel], updates: Mapping[Node, Node], target: Target) -> int:
    """The steps that one pass can take, or 0. The step must be one kernel that reads only near neighbours."""
    if not target.blocked_steps or len(kernels) != 1 or (kernel := kernels[0]).kind is not KernelKind.TILES:
        return 0
    if kernel.outgoing or any(node.op is not Op.STENCIL for node in kernel.incoming):
        return 0  # a target that mixes work has put scans or transforms in it
    reaches, farthest = halos(kernel.incoming), max(reach(kernel))
    fits = (
        set(kernel.stores) == set(updates.values())
        and updates.keys() & set(kernel.reads) <= set(held(kernel))
        and all(max(each) <= (2 if edge == "wrap" else 1) for (_, edge), each in reaches.items())
        and sum(2 * max(down, 1) for down, _ in reaches.values()) <= _MOST_ROWS_SHARED
        and sum(map(cost, kernel.work)) <= _MOST_COST
        and width(kernel) <= _MOST_ARRAYS
        and (target.blocks_keep_time or not any(map(reads_step, kernel.work)))
    )
    count = target.blocked_steps // max(1, farthest) // (1 if width(kernel) <= _FEW_ARRAYS else 2)
    return count if fits and count > 1 else 0
