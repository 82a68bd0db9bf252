"""The pool of threads that share a job's phases, and the choice of how many to use."""

import ctypes
import math
import os
import threading
import time
import weakref
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from playground import worker
from playground.backends.cpu import phases

_TRIAL = 4  # rounds for which a count of threads is tried
_BETWEEN_TRIALS = 150  # a slower count of threads is tried again after so many times its round's length
_PATIENCE = 1.0  # seconds for a pool's threads to end

# CPython's own locks, which machine code can wait for on any system.
_ALLOCATE_LOCK = ctypes.PYFUNCTYPE(ctypes.c_void_p)(("PyThread_allocate_lock", ctypes.pythonapi))
_ACQUIRE_LOCK = ctypes.PYFUNCTYPE(ctypes.c_int, ctypes.c_void_p, ctypes.c_int)(
    ("PyThread_acquire_lock", ctypes.pythonapi)
)
_RELEASE_LOCK = ctypes.PYFUNCTYPE(None, ctypes.c_void_p)(("PyThread_release_lock", ctypes.pythonapi))
_FREE_LOCK = ctypes.PYFUNCTYPE(None, ctypes.c_void_p)(("PyThread_free_lock", ctypes.pythonapi))


class Phase(NamedTuple):
    """A phase as the pool sees it. A job is a list of these."""

    address: int  # of its words, as `phases.py` lays them out
    in_python: Callable[[int, int, int, int], None]  # takes the thread, member, item and call's address


class Rounds:
    """How often a job is to be done, and has been. With a loop's uniforms, each round is a step."""

    def __init__(self, wanted: int = 1, uniforms: Any = None) -> None:
        self.words = np.array([wanted, 0, 0 if uniforms is None else uniforms.ctypes.data], np.int64)

    @property
    def done(self) -> int:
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
        self.job: Sequence[Phase] = ()
        self.rounds = Rounds()
        self.errors: list[Exception] = []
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
        cursor = np.zeros(phases.CURSOR_WORDS, np.int64)
        address = cursor.ctypes.data
        phases.set_float_mode(phases.FLUSHING)
        with np.errstate(all="ignore"):
            while phases.follow(self.address, address, thread):
                try:
                    _call_python(self.job, cursor, thread)
                except Exception as error:
                    self.errors.append(error)
                    self.rounds.words[phases.WANTED] = 0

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


def _call_python(job: Sequence[Phase], cursor: np.ndarray, thread: int) -> None:
    address, member, item, following, *_ = cursor.tolist()
    phase = next(each for each in job if each.address == address)
    phase.in_python(thread, member, item, following - phases.CALL_BYTES)


def run(job: Sequence[Phase], rounds: Rounds, threads: int) -> None:
    """Run a job on this thread and the pool's, or alone while the pool is busy with another thread's."""
    lease = _lease() if threads > 1 else None
    pool = lease.pool if lease else None
    if not (pool and pool.in_use.acquire(blocking=False)):
        return _lead(job, rounds, 0, 1)
    try:
        pool.job, pool.rounds, pool.errors = job, rounds, []
        _lead(job, rounds, pool.address, min(threads, pool.size))
        for error in pool.errors:
            raise error
    finally:
        phases.close(pool.address)  # after Ctrl-C too, the others must be done before the buffers can go
        pool.job = ()
        pool.in_use.release()


def _lead(job: Sequence[Phase], rounds: Rounds, pool: int, threads: int) -> None:
    words = np.array([*[0] * phases.CURSOR_WORDS, *(phase.address for phase in job)], np.int64)
    cursor, mode = words.ctypes.data, phases.set_float_mode(phases.FLUSHING)
    addresses = cursor + 8 * phases.CURSOR_WORDS
    try:
        while phases.lead(pool, cursor, addresses, len(job), rounds.words.ctypes.data, threads):
            with np.errstate(all="ignore"):  # the fields are checked; a NaN in an unused branch is no fault
                _call_python(job, words[: phases.CURSOR_WORDS], 0)
    finally:
        phases.set_float_mode(mode)


class ThreadCountTuner:
    """Runs one plan's jobs on as many threads as has lately made its rounds quickest.

    On a small grid or a busy machine one is best, and a few where calls go through Python. A count is judged
    by the best of a few rounds, as the first find the other cores asleep and their caches cold.
    """

    def __init__(self, most: int) -> None:
        self._seconds = dict.fromkeys((most, max(1, most // 4), 1), 0.0)  # for a round, by threads
        self._since_trial = dict(self._seconds)
        self._threads, self._taken, self._age = most, 0.0, 0.0
        self._rounds: list[float] = []
        self._lease: _Lease | None = None  # keeps the pool for as long as the plan lives

    def run(self, job: Sequence[Phase], rounds: Rounds) -> None:
        if self._threads > 1:
            self._lease = _lease()
        began = time.perf_counter()
        run(job, rounds, self._threads)
        self._taken += (time.perf_counter() - began) / max(1, rounds.done)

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
