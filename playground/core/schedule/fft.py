"""The FFT planner, for loops and for `playground.ops`: a pass for each axis, its radices, and its kernel.

The radices decide the bits of the result, so they follow fixed rules and are never tuned.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Literal, NamedTuple

import numpy as np

from playground.core.ir.graph import Node
from playground.core.ir.types import Dtype, Precision, Shape, blocks_for

RADICES = tuple(range(32, 1, -1))
PRIMES = (2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31)
LONGEST = 16_384  # line that a radix plan is made for
MAX_THREADS = 1024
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
        """The cells in a line of the input."""
        return self.length // 2 + 1 if self.real and self.inverse else self.length

    @property
    def after(self) -> int:
        """The cells in a line of the output."""
        return self.length // 2 + 1 if self.real and not self.inverse else self.length

    def halves(self) -> "tuple[Pass, Pass]":
        """Split a tall column's transform, seen as a matrix, into one pass down it and one along it."""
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
    """The passes of a transform, in the order that they run. With `real`, the last of `axes` is real."""
    passes = []
    for axis in axes if inverse else axes[::-1]:
        is_real = real and axis == axes[-1]
        sizes = resized(shape, axes, lengths, half=real and not is_real)
        passes.append(Pass.along(axis % len(shape), sizes, real=is_real, inverse=inverse))
    return passes


@dataclass(frozen=True)
class RadixPlan:
    """How some threads transform one line: a round of butterflies for each radix."""

    radices: tuple[int, ...]
    threads: int  # to a line
    chirped: int = 0  # the shorter line that this transforms by Bluestein's algorithm, if any

    @property
    def length(self) -> int:
        return math.prod(self.radices)

    @property
    def work(self) -> int:
        """A measure of cost: every round moves every slot through shared memory, idle or not."""
        return sum(self.slots) * self.threads

    @property
    def slots(self) -> list[int]:
        """How many points a thread holds in each round."""
        return [blocks_for(self.length // radix, self.threads) * radix for radix in self.radices]

    @property
    def points(self) -> int:
        return max(self.slots)

    def twiddles(self, precision: Precision = "float32") -> np.ndarray:
        """The table that kernels/cuda/stockham.cuh reads: each pass's powers forward, inverse, then real."""
        parts = []
        for order in (self.radices, self.radices[::-1]):
            done = 1
            for radix in order:
                parts.append(np.outer(np.arange(1, radix), np.arange(done)).ravel() / (done * radix))
                done *= radix
            parts.append(np.zeros(1))
        parts.append(0.25 + np.arange(self.length) / (2 * self.length))
        table = np.exp(-2j * np.pi * np.concatenate(parts))
        tables = [table, *(self.chirp_tables() if self.chirped else ())]
        return np.concatenate(tables).astype(Dtype.COMPLEX64.at(precision).value)

    def chirp_tables(self) -> list[np.ndarray]:
        """The tables that kernels/cuda/bluestein.cuh reads."""
        count, k = self.chirped, np.arange(self.chirped)
        chirp, wrapped = np.exp(-1j * np.pi * (k * k % (2 * count)) / count), np.zeros(self.length, complex)
        wrapped[k] = wrapped[-k] = chirp.conj()
        return [chirp, -1j * np.exp(-1j * np.pi * k / count), np.fft.fft(wrapped) / self.length]


def factors(length: int, radices: Sequence[int]) -> list[int] | None:
    """Factorise a length into these radices, each in turn as often as it fits. None if that fails."""
    found = []
    for radix in radices:
        while length % radix == 0:
            found.append(radix)
            length //= radix
    return found if length == 1 else None


def radix_plan(length: int, points: int) -> RadixPlan | None:
    """Plan lines of this length, in an array of this many complex points. None if they are too long."""
    if length > LONGEST:
        return None
    return _least_work(length, _largest_radix(length, points)) or _bluestein_plan(length, points)


def _largest_radix(length: int, points: int) -> int:
    """The largest radix to use. Small arrays cannot fill a card, so take more threads, with less each."""
    if length > 4096:
        return 32
    return 8 if points <= 1 << 18 and length <= 512 else 16


def _factorisations(length: int, largest: int) -> Iterator[tuple[int, ...]]:
    if length == 1:
        yield ()
    for radix in RADICES:
        if (radix <= largest or radix in PRIMES) and length % radix == 0:
            yield from (
                (radix, *rest)
                for rest in _factorisations(length // radix, min(radix, largest))
                if radix >= max(rest, default=0)
            )


@lru_cache(maxsize=256)
def _least_work(length: int, largest: int) -> RadixPlan | None:
    splits = list(_factorisations(length, largest)) if length > 1 else [(1,)]
    plans = [
        RadixPlan(split, threads)
        for split in splits
        for threads in {blocks_for(length // radix, batches) for radix in split for batches in (1, 2, 3, 4)}
        if threads <= MAX_THREADS
    ]
    fitting = [plan for plan in plans if plan.points <= largest]
    fitting = fitting or [plan for plan in plans if plan.points <= 32]
    return min(fitting, key=lambda plan: (plan.work, plan.points, plan.radices, plan.threads), default=None)


@lru_cache(maxsize=64)
def _bluestein_plan(length: int, points: int) -> RadixPlan | None:
    """Plan the padded length with the least work, of those made of 2, 3 and 5, which are cheap."""
    shortest = 2 * length - 1
    padded = [size for size in range(shortest, min(3 * shortest // 2, LONGEST) + 1) if 30**14 % size == 0]
    plans = filter(None, (_least_work(size, _largest_radix(size, 2 * points)) for size in padded))
    best = min(plans, key=lambda plan: (plan.work, plan.points), default=None)
    return best and replace(best, chirped=length)


@dataclass(frozen=True)
class Stockham:
    """A pass as a GPU kernel of our own. A real row of even length is a complex line of half that."""

    radices: RadixPlan
    walker: Literal["Columns", "ComplexRows", "EvenRows", "OddRows"]
    count: int  # of lines, in one image
    words: int = 1  # of a real number

    @classmethod
    def of(cls, work: Pass, shared_bytes: int, precision: Precision = "float32") -> "Stockham | None":
        """The kernel for a pass, or None if the pass must be left to a library."""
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
        found = replace(found, words=Dtype.FLOAT32.at(precision).words)
        return found if found.shared_bytes(1) <= shared_bytes else None

    @property
    def columns(self) -> bool:
        return self.walker == "Columns"

    @property
    def capacity(self) -> int:
        """How many transforms' worth of points a thread can hold at once."""
        points = self.radices.points * self.words
        return max(1, min(4, 32 // points, self.most_registers(1) // (4 * points)))

    def pitch(self, lines: int) -> int:
        """Points of shared memory to a line: padding, and a stagger that puts lines in different banks."""
        length = self.radices.length
        padded = length + 1 + length // (4 if length <= 512 else 8 if length <= 4096 else 16)
        return padded + (max(1, 16 // lines) - padded) % 16 if lines > 1 else padded

    def shared_bytes(self, lines: int) -> int:
        return 8 * self.words * lines * self.pitch(lines)

    def most_registers(self, lines: int) -> int:
        """The most registers that a thread can have, with this many lines to a block."""
        return min(255, REGISTERS // (blocks_for(lines * self.radices.threads, 128) * 128))
