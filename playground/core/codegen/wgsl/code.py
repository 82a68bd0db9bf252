"""What the renderer gives: a plan's kernels as passes of WGSL. It is plain data, which a page can carry."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal, NamedTuple

from playground.core.schedule.plan import Dispatch


class Binding(NamedTuple):
    """A whole buffer: one of the plan's, the code's scratch or tables, or the plan's uniforms.

    "ahead" is a uniform buffer, whose first word is how many steps the pass is ahead of the uniforms' count.
    """

    kind: Literal["buffer", "scratch", "table", "uniforms", "ahead"]
    place: int = 0  # which of that kind
    writes: bool = False


@dataclass(frozen=True)
class Pass:
    source: str
    entry: str
    workgroups: tuple[int, int, int]  # the last axis is a batch's members
    bindings: tuple[Binding, ...]  # of group 0, in order


@dataclass(frozen=True, eq=False)
class Code:
    passes: Mapping[Dispatch, tuple[Pass, ...]]
    scratch: tuple[int, ...]  # sizes in bytes. Nothing in them outlives a dispatch
    tables: tuple[bytes, ...]
