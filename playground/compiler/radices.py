"""How a length is split into passes. This decides the bits, so it follows fixed rules and is never tuned."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from playground.ir.types import blocks_for

RADICES = (32, 30, 28, 27, 25, 24, 21, 20, 18, 16, 15, 14, 12, 10, 9, 8, 7, 6, 5, 4, 3, 2)
LONGEST = 16_384
MAX_THREADS = 1024


@dataclass(frozen=True)
class RadixPlan:
    radices: tuple[int, ...]
    threads: int  # to a line

    @property
    def length(self) -> int:
        return math.prod(self.radices)

    @property
    def slots(self) -> list[int]:
        """How many points a thread holds in each pass."""
        return [blocks_for(self.length // radix, self.threads) * radix for radix in self.radices]

    @property
    def points(self) -> int:
        return max(self.slots)

    def twiddles(self) -> np.ndarray:
        """The table that kernels/cuda/stockham.cuh reads: each pass's powers forward, inverse, then real."""
        parts = []
        for order in (self.radices, self.radices[::-1]):
            done = 1
            for radix in order:
                parts.append(np.outer(np.arange(1, radix), np.arange(done)).ravel() / (done * radix))
                done *= radix
            parts.append(np.zeros(1))
        parts.append(0.25 + np.arange(self.length) / (2 * self.length))
        return np.exp(-2j * np.pi * np.concatenate(parts)).astype(np.complex64)


def largest_radix(length: int, points: int) -> int:
    """Small arrays cannot fill a card, so they do better on more threads with less work each."""
    if length > 4096:
        return 32
    return 8 if points <= 1 << 18 and length <= 512 else 16


def _splits(length: int, largest: int) -> Iterator[tuple[int, ...]]:
    if length == 1:
        yield ()
    for radix in RADICES:
        if radix <= largest and length % radix == 0:
            yield from ((radix, *rest) for rest in _splits(length // radix, radix))


@lru_cache(maxsize=256)
def _best(length: int, largest: int) -> RadixPlan | None:
    splits = list(_splits(length, largest)) if length > 1 else [(1,)]
    plans = [
        RadixPlan(split, threads)
        for split in splits
        for threads in {blocks_for(length // radix, batches) for radix in split for batches in (1, 2, 3, 4)}
        if threads <= MAX_THREADS
    ]
    # Every pass moves every slot through shared memory, idle or not.
    fitting = [plan for plan in plans if plan.points <= largest] or [
        plan for plan in plans if plan.points <= 32
    ]
    return min(
        fitting,
        key=lambda plan: (sum(plan.slots) * plan.threads, plan.points, plan.radices, plan.threads),
        default=None,
    )


def radix_plan(length: int, points: int) -> RadixPlan | None:
    """For lines of a length made of 2, 3, 5 and 7, in an array of this many complex points."""
    return _best(length, largest_radix(length, points)) if length <= LONGEST else None
