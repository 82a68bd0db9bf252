"""All that the compiler knows of a back end."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from playground.core.ir.graph import Node
from playground.core.ir.ops import Op
from playground.core.ir.types import Shape

Rewrite = Callable[[Sequence[Node], Shape, "Target"], list[Node]]


@dataclass(frozen=True)
class Target:
    """Costs are in the units of `Spec.cost`, for one cell."""

    rewrites: tuple[Rewrite, ...]  # from `rewrites.py`: they leave only what the renderer can write
    host_ops: frozenset[Op]  # what the host may work out of the parameters, to pass in as uniforms
    hoist_above: int  # a steady value that costs no more is worked out again, not loaded
    line_cost: int  # the most cell work that a transform takes into its kernel
    scan_cost: int  # the same for a scan
    halo_cost: int | None  # the same for a stencil's argument; None if that must be in memory
    fuses_reductions: bool  # if not, a reduction or a deposit reads its arguments from memory
    in_place: bool  # whether all of a kernel's stores follow all of its loads
    shared_bytes: int | None = None  # a line must fit this, to be transformed in a kernel; None for any line
    mixes_work: bool = False  # whether a kernel can take all the transforms, scans and stencils of its axis
    row_only: frozenset[Op] = frozenset()  # what a kernel that walks down columns cannot work out
    leap_steps: int = 0  # that a stencil loop may take in one pass over memory
    leaps_keep_time: bool = True  # whether each of those steps knows its number, for time and noise
    pairs_doubles: bool = False  # whether a float64 uniform is given as two float32 that add up to it
    strip: int = 0  # columns of a spectrum that are stored together; 0 for plain rows
