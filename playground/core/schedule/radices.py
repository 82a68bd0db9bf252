"""How a length is split into passes. This decides the bits, so it follows fixed rules and is never tuned."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from playground.core.ir.types import blocks_for

RADICES = tuple(range(32, 1, -1))
PRIMES = (2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31)
LONGEST = 16_384
MAX_THREADS = 1024


@dataclass(frozen=True)
class RadixPlan:
    radices: tuple[int, ...]
    threads: int  # to a line
    chirped: int = 0  # the shorter line that this transforms by Bluestein's algorithm, if any

    @property
    def length(self) -> int:
        return math.prod(self.radices)

    @property
    def work(self) -> int:
        """Every pass moves every slot through shared memory, idle or not."""
        return sum(self.slots) * self.threads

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
        table = np.exp(-2j * np.pi * np.concatenate(parts))
        return np.concatenate([table, *(self.chirp_tables() if self.chirped else ())]).astype(np.complex64)

    def chirp_tables(self) -> list[np.ndarray]:
        """What kernels/cuda/bluestein.cuh reads."""
        count, k = self.chirped, np.arange(self.chirped)
        chirp, wrapped = np.exp(-1j * np.pi * (k * k % (2 * count)) / count), np.zeros(self.length, complex)
        wrapped[k] = wrapped[-k] = chirp.conj()
        return [chirp, -1j * np.exp(-1j * np.pi * k / count), np.fft.fft(wrapped) / self.length]


def factors(length: int, radices: Sequence[int]) -> list[int] | None:
    """A length as a product of these radices, each in turn as often as it fits. None if it is not one."""
    found = []
    for radix in radices:
        while length % radix == 0:
            found.append(radix)
            length //= radix
    return found if length == 1 else None


def largest_radix(length: int, points: int) -> int:
    """Small arrays cannot fill a card, so they do better on more threads with less work each."""
    if length > 4096:
        return 32
    return 8 if points <= 1 << 18 and length <= 512 else 16


def _splits(length: int, largest: int) -> Iterator[tuple[int, ...]]:
    if length == 1:
        yield ()
    for radix in RADICES:
        if (radix <= largest or radix in PRIMES) and length % radix == 0:
            yield from (
                (radix, *rest)
                for rest in _splits(length // radix, min(radix, largest))
                if radix >= max(rest, default=0)
            )


@lru_cache(maxsize=256)
def _best(length: int, largest: int) -> RadixPlan | None:
    splits = list(_splits(length, largest)) if length > 1 else [(1,)]
    plans = [
        RadixPlan(split, threads)
        for split in splits
        for threads in {blocks_for(length // radix, batches) for radix in split for batches in (1, 2, 3, 4)}
        if threads <= MAX_THREADS
    ]
    fitting = [plan for plan in plans if plan.points <= largest] or [
        plan for plan in plans if plan.points <= 32
    ]
    return min(
        fitting,
        key=lambda plan: (plan.work, plan.points, plan.radices, plan.threads),
        default=None,
    )


@lru_cache(maxsize=64)
def _chirped(length: int, points: int) -> RadixPlan | None:
    """The padded length with the least work, of those made of 2, 3 and 5, whose butterflies are cheap."""
    shortest = 2 * length - 1
    padded = [size for size in range(shortest, min(3 * shortest // 2, LONGEST) + 1) if 30**14 % size == 0]
    plans = filter(None, (_best(size, largest_radix(size, 2 * points)) for size in padded))
    best = min(plans, key=lambda plan: (plan.work, plan.points), default=None)
    return best and replace(best, chirped=length)


def radix_plan(length: int, points: int) -> RadixPlan | None:
    """For lines of this length, in an array of this many complex points. None if they are too long."""
    if length > LONGEST:
        return None
    return _best(length, largest_radix(length, points)) or _chirped(length, points)
