"""The pool of threads that share a job's phases, and the choice of how many to use."""

import ctypes
import math
import os
import threading
import time
import weakref
from collections.abc import Sequence
from typing import Any

import numpy as np

from playground import worker
from playground.backends.cpu import phases

_TRIAL = 4  # rounds for which a count of threads is tried
_BETWEEN_TRIALS = 150  # a slower count of threads is tried again after so many times its round's length
_BUDGET = 1 << 30  # of multiply-adds or the like between two looks for Ctrl-C: some tens of milliseconds
_PATIENCE = 1.0  # seconds for a pool's threads to end

# CPython's own locks, which machine code can wait for on any system.
_ALLOCATE_LOCK = ctypes.PYFUNCTYPE(ctypes.c_void_p)(("PyThread_allocate_lock", ctypes.pythonapi))
_ACQUIRE_LOCK = ctypes.PYFUNCTYPE(ctypes.c_int, ctypes.c_void_p, ctypes.c_int)(
    ("PyThread_acquire_lock", ctypes.pythonapi)
)
_RELEASE_LOCK = ctypes.PYFUNCTYPE(None, ctypes.c_void_p)(("PyThread_release_lock", ctypes.pythonapi))
_FREE_LOCK = ctypes.PYFUNCTYPE(None, ctypes.c_void_p)(("PyThread_free_lock", ctypes.pythonapi))


class PoolJob:
    """Some rounds of a list of phases. With a loop's uniforms, each round is a step.

    `by_member` has one thread take each member through all the rounds, and such a job cannot be interrupted.
    """

    def __init__(
        self, rounds: int = 1, uniforms: Any = None, *, members: int = 0, by_member: bool = False
    ) -> None:
        self.words = words = np.zeros(phases.JOB_WORDS, np.int64)
        words[phases.WANTED], words[phases.MEMBERS], words[phases.BY_MEMBER] = rounds, members or 1, by_member
        if uniforms is not None:
            words[phases.UNIFORMS], words[phases.UNIFORM_BYTES] = uniforms.ctypes.data, uniforms.strides[0]
            words[phases.STOPS_AT_NAN] = not members

    def set_phases(self, addresses: Sequence[int]) -> None:
        self._phases = np.array(addresses, np.int64)
        self.words[phases.PHASES], self.words[phases.COUNT] = self._phases.ctypes.data, len(addresses)

    @property
    def done(self) -> int:
        """The count of rounds that are over."""
        return int(self.words[phases.DONE])


def address_of(function: Any) -> int:
    return ctypes.c_void_p.from_buffer(function).value or 0  # `ctypes.cast` would tie it in a cycle


def _held_lock() -> int:
    lock = int(_ALLOCATE_LOCK())
    _ACQUIRE_LOCK(lock, 1)
    return lock


def _free(lock: int) -> None:
    _ACQUIRE_LOCK(lock, 0)
    _RELEASE_LOCK(lock)
    _FREE_LOCK(lock)


class _ThreadPool:
    """Threads that help with phases. They run machine code, wait a moment for the next phase, and then sleep.

    They are not a `Worker`'s, as Python would wait for those at exit before anything could stop them.
    """

    def __init__(self, size: int) -> None:
        self.size, self.in_use = size, threading.Lock()
        self._words = words = np.zeros(phases.ASLEEP + 2 * size, np.int64)
        words[phases.ACQUIRE] = address_of(ctypes.pythonapi.PyThread_acquire_lock_timed)
        words[phases.RELEASE] = address_of(ctypes.pythonapi.PyThread_release_lock)
        words[phases.ASLEEP + 1 :: 2] = [_held_lock() for _ in range(size)]
        self.address = words.ctypes.data
        self._threads = [
            threading.Thread(target=self._follow, args=[number], name=f"playground-cpu-{number}", daemon=True)
            for number in range(1, size)
        ]
        phases.stop.compile("int64, int64")  # now, since it may be called in the middle of another compile
        for thread in self._threads:
            thread.start()

    def _follow(self, thread: int) -> None:
        phases.set_float_mode(phases.FLUSHING)
        phases.follow(self.address, thread)

    def stop(self) -> None:
        """Ends the threads. One that ran on at exit would crash when its code is unloaded."""
        idle, deadline = self.in_use.acquire(blocking=False), time.monotonic() + _PATIENCE
        phases.stop(self.address, self.size)
        for thread in self._threads:
            if thread is not threading.current_thread():
                thread.join(max(0, deadline - time.monotonic()))
        if idle and not any(thread.is_alive() for thread in self._threads):
            for lock in self._words[phases.ASLEEP + 1 :: 2].tolist():
                _free(lock)


class _Lease:
    """Owns a pool, and stops it when no plan holds the lease any longer, or at exit."""

    def __init__(self, size: int) -> None:
        self.pool = _ThreadPool(size)
        weakref.finalize(self, self.pool.stop)


_leases: weakref.WeakValueDictionary[tuple[int, int], _Lease] = weakref.WeakValueDictionary()


def _lease() -> _Lease:
    """The lease that all plans share. Each process has its own, as threads do not survive a fork."""
    key = os.getpid(), worker.CORES
    return _leases.get(key) or _leases.setdefault(key, _Lease(worker.CORES))


def run(job: PoolJob, threads: int) -> None:
    """Run a job on this thread and the pool's, or alone while the pool is busy with another thread's."""
    lease = _lease() if threads > 1 else None
    pool = lease.pool if lease else None
    if not (pool and pool.in_use.acquire(blocking=False)):
        return _lead(job, 0, 1)
    try:
        _lead(job, pool.address, min(threads, pool.size))
    finally:  # after Ctrl-C, the others must stop claiming, and be done before the buffers can go
        job.words[phases.WANTED] = 0
        phases.close(pool.address)
        pool.in_use.release()


def _lead(job: PoolJob, pool: int, threads: int) -> None:
    mode = phases.set_float_mode(phases.FLUSHING)
    try:
        while phases.lead(pool, job.words.ctypes.data, threads, _BUDGET):
            pass  # Python looks for Ctrl-C here
    finally:
        phases.set_float_mode(mode)


class ThreadCountTuner:
    """Runs one plan's jobs on as many threads as has lately made its rounds quickest.

    On a small grid or a busy machine fewer are better. A count is judged by the best of a few rounds, as the
    first find the other cores asleep and their caches cold.
    """

    def __init__(self, most: int) -> None:
        self._seconds = dict.fromkeys((most, max(1, most // 4), 1), 0.0)  # for a round, by threads
        self._since_trial = dict(self._seconds)
        self._threads, self._taken, self._age = most, 0.0, 0.0
        self._rounds: list[float] = []
        self._lease: _Lease | None = None  # keeps the pool for as long as the plan lives

    def run(self, job: PoolJob) -> None:
        if self._threads > 1:
            self._lease = _lease()
        began = time.perf_counter()
        run(job, self._threads)
        self._taken += (time.perf_counter() - began) / max(1, job.done)

    def end_round(self) -> None:
        """Note the round's time, and at the end of a trial choose the next count of threads."""
        seconds, since = self._seconds, self._since_trial
        self._rounds.append(self._taken)
        self._taken = 0.0
        best = min(filter(None, seconds.values()), default=math.inf)
        lost = len(self._rounds) > 1 and min(self._rounds) > 2 * best
        if len(self._rounds) < _TRIAL and not (lost and self._threads < max(seconds)):
            return
        seconds[self._threads], spent, self._rounds = min(self._rounds), sum(self._rounds), []
        self._age += spent
        for threads in since:
            since[threads] = 0.0 if threads == self._threads else since[threads] + spent
        # While the plan is young, more threads get another chance soon: starting up may have held them back.
        soon = {each: self._age / 3 if each > self._threads else math.inf for each in seconds}
        due = (each for each in seconds if since[each] > min(_BETWEEN_TRIALS * seconds[each], soon[each]))
        self._threads = next(due, None) or min(seconds, key=seconds.__getitem__)
