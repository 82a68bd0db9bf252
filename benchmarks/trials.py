"""Times one contender, in a process of its own: a library that fails or crashes takes no other with it."""

import math
import multiprocessing
import os
import statistics
import time
import traceback
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import psutil

from playground import Simulation

BATCH_SECONDS, BATCHES = 0.02, 7
PATIENCE = 120  # seconds for any one answer
SAMPLED_CELLS = 100_000


@dataclass(frozen=True)
class Trial:
    """A piece of work, compiled and ready."""

    result: np.ndarray  # what it computed, for the check
    run: Callable[[int], object]  # does so many rounds, and returns when they have finished
    repeats: int = 1  # of the work, in each round
    sim: Simulation | None = None  # ours, which is tuned only once it has the machine to itself


Contender = Callable[[Any], Trial]  # takes a case, such as a size


def tuned(sim: Simulation) -> Simulation:
    if sim.backend == "cuda":
        session = sim._engine._session
        session.loop.finish(session.env)  # type: ignore[attr-defined]
    elif sim.backend == "cpu":
        sim.step(30)  # in which it finds out how many threads pay
    return sim


def never_tuned(sim: Simulation) -> Simulation:
    if sim.backend == "cuda":
        sim._engine._session.loop.done = True  # type: ignore[attr-defined]
    return sim


def single_steps(sim: Simulation) -> Simulation:
    """With a pass over memory for each step, where a stencil loop would take several."""
    if sim.backend == "cuda":
        loop: Any = sim._engine._session.loop
        loop.done, loop.loop = True, loop._build(replace(loop.best, blocked_steps=0))
    elif sim.backend == "cpu":
        loop = sim._engine._session.loop
        loop.plan = replace(loop.plan, temporal_block=None)
    return sim


def traffic(sim: Simulation) -> float:
    """The bytes that a step's kernels read and write."""
    loop: Any = sim._engine._session.loop
    plan = getattr(loop, "loop", loop).plan
    moved = sum(plan.buffers[place].nbytes for each in plan.main.dispatches for place in each.buffers)
    return moved / (plan.temporal_block.steps if plan.temporal_block else 1)


def bandwidth(backend: str) -> float:
    """Bytes a second, in a plain pass over a field that fits no cache."""
    text = 'format = 1\nstep = "a = -a"\n[fields]\na = 1'
    sim = tuned(single_steps(Simulation.from_text(text, (8192, 8192), backend=backend)))
    return traffic(sim) / median_seconds(Trial(np.empty(0), sim.step))


def median_seconds(trial: Trial) -> float:
    """For one repeat. Finding the batch's length is also the warm-up."""

    def batch(rounds: int) -> float:
        began = time.perf_counter()
        trial.run(rounds)
        return time.perf_counter() - began

    rounds = 1
    # Twice each: the first batch of a new length may have a graph to capture.
    while (taken := min(batch(rounds), batch(rounds))) < BATCH_SECONDS:
        rounds = math.ceil(rounds * 1.3 * BATCH_SECONDS / taken)
    return statistics.median(batch(rounds) for _ in range(BATCHES)) / (rounds * trial.repeats)


def sampled(result: np.ndarray) -> np.ndarray:
    """The same scattered cells of any result of this size: a whole 8192² field is slow to send back."""
    return np.ravel(result)[np.random.default_rng(0).integers(result.size, size=SAMPLED_CELLS)]


def sampled_answer(expected: Callable[[Any], np.ndarray], case: Any) -> np.ndarray:
    return sampled(expected(case))


_prepared: dict[Any, Trial] = {}  # in a worker, which serves one contender


def prepare(contender: Contender, case: Any) -> None:
    _prepared[case] = contender(case)


def measure(contender: Contender, case: Any) -> tuple[float, np.ndarray, float]:
    """Its seconds, some of its result, and, if it is a loop of ours, its traffic."""
    trial = _prepared.pop(case, None) or contender(case)
    if trial.sim:
        tuned(trial.sim)
    return median_seconds(trial), sampled(trial.result), traffic(trial.sim) if trial.sim else math.nan


class FailedError(Exception):
    """A contender gave no figure."""


class Worker:
    def __init__(self) -> None:
        self._pool = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))
        self._process = self._pool.submit(os.getpid)
        self._closed = False

    def start(self, function: Callable[..., Any], *args: Any) -> Future[Any]:
        return self._pool.submit(function, *args)

    def ask(self, function: Callable[..., Any], *args: Any) -> Any:
        with self._failing():
            return self.start(function, *args).result(PATIENCE)

    def answer(self, started: Future[Any]) -> Any:
        with self._failing():
            return started.result(PATIENCE)

    @contextmanager
    def _failing(self) -> Iterator[None]:
        """Print whatever goes wrong, and raise it as a `FailedError`."""
        try:
            yield
        except Exception as error:
            traceback.print_exception(error.__cause__ or error)
            if isinstance(error, TimeoutError):
                self.close()
            raise FailedError(f"{type(error).__name__}: {str(error)[:100]}") from None

    @contextmanager
    def stopped(self) -> Iterator[None]:
        """Suspend the process, so that it takes nothing from one that is being timed."""
        self._signal(psutil.Process.suspend)
        try:
            yield
        finally:
            self._signal(psutil.Process.resume)

    def _signal(self, send: Callable[[psutil.Process], None]) -> None:
        with suppress(psutil.NoSuchProcess, BrokenExecutor):
            send(psutil.Process(self._process.result()))

    def close(self) -> None:
        """Kills it, since it may be stuck on the card."""
        if not self._closed:
            self._closed = True
            self._signal(psutil.Process.kill)
            self._pool.shutdown(cancel_futures=True)
