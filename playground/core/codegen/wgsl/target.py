"""Plain descriptions of an adapter's limits and of rendered passes. Rendering needs no real adapter."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import product
from typing import Literal, NamedTuple

from playground.core.ir.specs import ELEMENTWISE
from playground.core.schedule import rewrites
from playground.core.schedule.plan import Dispatch, PatchShape, Target

_PROCESSORS = 64  # WebGPU does not tell how many a card has
_PATCH_REGISTERS = 88  # of a thread, for its cells' values
STRIP = 4  # columns of a spectrum that are stored together: they fill a sector of memory


@dataclass(frozen=True)
class Limits:
    """An adapter's limits. The defaults are what WebGPU guarantees."""

    shared_bytes: int = 16_384  # of workgroup memory
    threads: int = 256  # in a workgroup
    storage_buffers: int = 8  # bound to one pass
    workgroups: int = 65_535  # along one axis of a dispatch
    binding_bytes: int = 128 << 20


GUARANTEED = Limits()
OTHER_BINDINGS = 2  # than a kernel's arrays: the uniforms, and a table or some partial sums


def target(limits: Limits) -> Target:
    return Target(
        rewrites=(
            rewrites.split_transforms,
            rewrites.gpu_transforms,
            rewrites.boxes_as_scans,
            rewrites.deposits_in_fixed_point,
        ),
        host_ops=ELEMENTWISE,
        pairs_doubles=True,
        hoist_above=24,
        line_cost=160,
        scan_cost=160,
        halo_cost=None,
        fuses_reductions=True,
        in_place=True,
        shared_bytes=limits.shared_bytes,
        patch_shapes=_patch_shapes(limits),
        processors=_PROCESSORS,
        memory_cost=10,  # the arithmetic takes about three times as long as in CUDA
        blocked_steps=8,
        strip=STRIP,
        bindings=(limits.storage_buffers - OTHER_BINDINGS, limits.binding_bytes),
    )


def _patch_shapes(limits: Limits) -> tuple[PatchShape, ...]:
    """The shapes that kernels/wgsl/patch.wgsl can take, in which a thread has a run of one column."""
    shapes = (
        PatchShape(
            threads // cols * rows,
            cols,
            rows,
            1,
            _PATCH_REGISTERS // rows,
            limits.shared_bytes // 4,
            512 // threads,
            False,
        )
        for rows, threads, cols in product((8, 4), (256, 512), (64, 32))
    )
    return tuple(each for each in shapes if each.threads <= limits.threads)


class Binding(NamedTuple):
    """A whole buffer: one of the plan's, the code's scratch or tables, or the plan's uniforms.

    "ahead" is a uniform buffer, whose first word is how many steps the pass is ahead of the uniforms' count.
    """

    kind: Literal["buffer", "scratch", "table", "uniforms", "ahead"]
    place: int = 0  # which of that kind
    writes: bool = False


@dataclass(frozen=True)
class ComputePass:
    """One shader, with its bindings and the workgroups to dispatch."""

    source: str
    entry: str
    workgroups: tuple[int, int, int]  # the last axis is a batch's members
    bindings: tuple[Binding, ...]  # of group 0, in order


class ConstantTable(NamedTuple):
    """A buffer of constants, such as twiddle factors or a stencil's weights."""

    data: bytes
    roots: bool  # whether it is complex roots of unity, each a whole number of 1 / (4 x their count) turns


@dataclass(frozen=True, eq=False)
class RenderedPlan:
    """The passes of each of a plan's dispatches, and the extra buffers that they bind."""

    passes: Mapping[Dispatch, tuple[ComputePass, ...]]
    scratch: tuple[int, ...]  # sizes in bytes. Nothing in them outlives a dispatch
    tables: tuple[ConstantTable, ...]
