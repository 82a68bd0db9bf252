"""Shares work among the cores. No bit depends on how it is cut."""

import os
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import suppress
from functools import cache, partial
from itertools import pairwise

import numpy as np

CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
BAND_CELLS = 1 << 16  # a handful of these fit a core's cache, and each outlasts a call into NumPy
_STRIP_COLUMNS = 64
_BETWEEN_TRIALS = 60  # times its own length, before the slower way to run a round is tried again


def _cut(length: int, parts: int, multiple: int) -> list[slice]:
    edges = {round(length * part / parts / multiple) * multiple for part in range(parts)}
    inner = {edge for edge in edges if edge <= length - multiple}  # no piece is narrower than the multiple
    return [slice(*pair) for pair in pairwise(sorted(inner | {0, length}))]


def row_bands(shape: Sequence[int], thinner: int = 1) -> list[slice]:
    return _cut(shape[0], thinner * -(-shape[0] * shape[1] // BAND_CELLS), 16)  # whole vectors of transforms


def column_shares(shape: Sequence[int], each: int = 1) -> list[slice]:
    """For every core that is worth waking, this many."""
    parts = min(CORES, max(1, shape[0] * shape[1] // BAND_CELLS))
    return _cut(shape[1], parts * each, 16)  # whole cache lines, and whole vectors of transforms


def column_strips(shape: Sequence[int]) -> list[slice]:
    """Narrow enough to fit the cache, as far as that leaves them wide enough for memory to stream."""
    wanted = min(shape[0] * shape[1] // (4 * BAND_CELLS), shape[1] // _STRIP_COLUMNS)
    return column_shares(shape, max(1, wanted // CORES))


@cache
def _pool(process: int) -> ThreadPoolExecutor:
    """One pool for each process: threads do not survive a fork."""
    return ThreadPoolExecutor(CORES, thread_name_prefix="playground-cpu")


def _quietly(task: Callable[[], object]) -> None:
    with np.errstate(all="ignore"):  # the fields are checked; a NaN in an unused branch is no fault
        task()


def run(tasks: Sequence[Callable[[], object]]) -> None:
    """Runs the tasks at once, the first on this thread."""
    if len(tasks) == 1:
        return _quietly(tasks[0])
    others: list[Future[None]] = []
    try:
        others.extend(_pool(os.getpid()).submit(_quietly, task) for task in tasks[1:])
        _quietly(tasks[0])
        wait(others)
    except BaseException:  # after Ctrl-C too, the others must be done with the buffers before those can go
        while not all(other.done() for other in others):
            with suppress(KeyboardInterrupt):
                wait(others)
        raise
    for other in others:
        other.result()


class Threading:
    """Runs the tasks of one plan at once or in turn, whichever has lately made its rounds quicker.

    Waking a thread can take longer than its share of a small grid, above all in a virtual machine. A plan's
    kernels choose together: one that tried alone would find the other cores asleep and their caches cold.
    For the same reason, the first round after a change is not counted.
    """

    def __init__(self) -> None:
        self._at_once, self._settled = True, False
        self._seconds = {True: 0.0, False: 0.0}  # for a round, each way
        self._taken = self._since_trial = 0.0

    def run(self, tasks: Sequence[Callable[[], object]]) -> None:
        began = time.perf_counter()
        run(tasks if self._at_once else [partial(in_turn, tasks)])
        self._taken += time.perf_counter() - began

    def end_round(self) -> None:
        taken, self._taken = self._taken, 0.0
        if not self._settled:
            self._settled = True
            return
        before, other = self._seconds[self._at_once], self._seconds[not self._at_once]
        # A slow round may be another program's doing, so the estimate rises slowly. It falls at once.
        now = min(taken, before + (min(taken, 2 * before) - before) / 3) if before else taken
        self._seconds[self._at_once] = now
        self._since_trial += taken
        if other < now or self._since_trial >= _BETWEEN_TRIALS * other:
            self._at_once, self._settled, self._since_trial = not self._at_once, False, 0.0


def in_turn(tasks: Sequence[Callable[[], object]]) -> None:
    for task in tasks:
        task()
