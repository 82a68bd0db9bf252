"""The FFT planner, for loops and for `playground.ops`: a pass for each axis, and the kernel that takes it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from playground.core.ir.graph import Node
from playground.core.ir.types import Shape, blocks_for
from playground.core.schedule.radices import RadixPlan, radix_plan

REGISTERS = 65_536  # that the threads of a block share, on every card that CUDA supports
TALLEST = 4096  # taller columns are quicker as two passes, each over many short ones
_LONGEST_JOIN = 32  # of the second of those passes


class Pass(NamedTuple):
    """The transforms along one axis of a C-order array, seen as (outer, that axis, inner)."""

    axis: int
    outer: int
    inner: int
    length: int  # of a line, on the real side if there is one
    real: bool
    inverse: bool

    @classmethod
    def along(cls, axis: int, shape: Sequence[int], *, real: bool, inverse: bool) -> "Pass":
        return cls(axis, math.prod(shape[:axis]), math.prod(shape[axis + 1 :]), shape[axis], real, inverse)

    @classmethod
    def of(cls, node: Node, grid: Shape) -> "Pass":
        axis, inverse, real, _ = node.attr
        return cls.along(axis, grid if real else node.shape(grid), real=real, inverse=inverse)

    @property
    def before(self) -> int:
        """Cells in a line that comes in."""
        return self.length // 2 + 1 if self.real and self.inverse else self.length

    @property
    def after(self) -> int:
        return self.length // 2 + 1 if self.real and not self.inverse else self.length

    def halves(self) -> "tuple[Pass, Pass]":
        """A tall column as a matrix: one pass down it, and one along it."""
        rest = next(count for count in range(_LONGEST_JOIN, 0, -1) if self.length % count == 0)
        parts = self.length // rest
        return (
            Pass(self.axis, self.outer, rest * self.inner, parts, False, self.inverse),
            Pass(self.axis, self.outer * parts, self.inner, rest, False, self.inverse),
        )


def resized(
    shape: Sequence[int], axes: Sequence[int], lengths: Sequence[int], *, half: bool
) -> tuple[int, ...]:
    """The shape on one side of a transform. With `half`, the last of `axes` holds a half spectrum."""
    sizes = list(shape)
    for axis, length in zip(axes, lengths, strict=True):
        sizes[axis] = length
    if half:
        sizes[axes[-1]] = lengths[-1] // 2 + 1
    return tuple(sizes)


def plan_passes(
    shape: Sequence[int], axes: Sequence[int], lengths: Sequence[int], *, real: bool, inverse: bool
) -> list[Pass]:
    """In the order that they run. With `real`, the last of `axes` is the real one."""
    passes = []
    for axis in axes if inverse else axes[::-1]:
        is_real = real and axis == axes[-1]
        sizes = resized(shape, axes, lengths, half=real and not is_real)
        passes.append(Pass.along(axis % len(shape), sizes, real=is_real, inverse=inverse))
    return passes


@dataclass(frozen=True)
class Stockham:
    """A pass as a GPU kernel of our own. A real row of even length is a complex line of half that."""

    radices: RadixPlan
    walker: Literal["Columns", "ComplexRows", "EvenRows", "OddRows"]
    count: int  # of lines, in one image

    @classmethod
    def of(cls, work: Pass, shared_bytes: int) -> "Stockham | None":
        """None leaves the pass to a library."""
        halved = work.real and work.length % 2 == 0
        length = work.length // (1 + halved)
        radices = radix_plan(length, length * work.outer * work.inner)
        if not radices or (work.real and work.inner > 1):
            return None
        if work.inner > 1:
            found = cls(radices, "Columns", work.inner)
        else:
            found = cls(
                radices, "EvenRows" if halved else "OddRows" if work.real else "ComplexRows", work.outer
            )
        return found if found.shared_bytes(1) <= shared_bytes else None

    @property
    def columns(self) -> bool:
        return self.walker == "Columns"

    @property
    def capacity(self) -> int:
        """How many transforms' worth of points a thread can hold at once."""
        points = self.radices.points
        return max(1, min(4, 32 // points, self.most_registers(1) // (4 * points)))

    def pitch(self, lines: int) -> int:
        """Points of shared memory to a line: padding, and a stagger that puts lines in different banks."""
        length = self.radices.length
        padded = length + 1 + length // (4 if length <= 512 else 8 if length <= 4096 else 16)
        return padded + (max(1, 16 // lines) - padded) % 16 if lines > 1 else padded

    def shared_bytes(self, lines: int) -> int:
        return 8 * lines * self.pitch(lines)

    def most_registers(self, lines: int) -> int:
        return min(255, REGISTERS // (blocks_for(lines * self.radices.threads, 128) * 128))
