"""Finds the quickest launch shapes and layout for a loop, a little at a time while it runs."""

import json
import logging
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import asdict, replace

from playground import cache
from playground.backends.cuda import compiler, source
from playground.backends.cuda.lines import Tuning
from playground.backends.cuda.plan import Plan

Trial = Callable[[Tuning], tuple[float, int]]  # seconds a step, and a checksum of the result

PATIENCE_SECONDS, PATIENCE_STEPS = 3, 120  # a loop is worth tuning once it has outlasted both
MARGIN = 0.98  # a smaller gain than this is noise

# Each round tries these changes to the best so far, and keeps the quickest.
ROUNDS: tuple[tuple[dict[str, int], ...], ...] = (
    tuple(
        {"strip": strip, "row_lines": rows, "col_lines": cols}
        for strip, rows, cols in ((1, 4, 1), (2, 2, 2), (4, 2, 4), (4, 1, 4), (8, 1, 4))
    ),
    tuple({"row_registers": count} for count in (64, 80, 96, 128)),
    tuple({"col_registers": count} for count in (64, 80, 96, 128)),
)


class Tuner:
    """Another thread compiles, and each `poll` tries one candidate at most, so no frame waits long."""

    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self.best = Tuning.usual(plan.grid)
        self._rounds = list(ROUNDS)
        self._candidates: list[Tuning] = []
        self._compiling: Future[list[Tuning]] | None = None
        self._started, self._steps = time.monotonic(), 0
        self._done = not any(kernel.transform for kernel in plan.main)
        if not self._done:
            identity = repr((compiler.toolchain(), plan.card, self._sources(self.best)))
            self._path = cache.entry("tuning", identity)
            if saved := cache.recall(self._path):
                self.best, self._done = Tuning(**json.loads(saved)), True

    def _sources(self, tuning: Tuning) -> tuple[str, ...]:
        return tuple(
            call.launch.source for stage in source.calls(self._plan, tuning) for call in stage if call.launch
        )

    def poll(self, trial: Trial, steps: int) -> None:
        self._steps += steps
        if self._steps > PATIENCE_STEPS + steps and time.monotonic() - self._started > PATIENCE_SECONDS:
            self._continue(trial)

    def finish(self, trial: Trial) -> None:
        while not self._done:
            self._continue(trial)
            if self._compiling:
                self._compiling.result()

    def stop(self) -> None:
        self._done = True

    def _continue(self, trial: Trial) -> None:
        if self._done or (self._compiling and not self._compiling.done()):
            return
        if self._compiling:
            self._candidates, self._compiling = self._compiling.result(), None
        if self._candidates:
            self._compare(trial, self._candidates.pop())
        elif self._rounds:
            thread = ThreadPoolExecutor(1, thread_name_prefix="playground-tuner")
            self._compiling = thread.submit(self._compile, self.best, self._rounds.pop(0))
            thread.shutdown(wait=False)
        else:
            cache.remember(self._path, json.dumps(asdict(self.best)).encode())
            self._done = True

    def _compile(self, best: Tuning, changes: tuple[dict[str, int], ...]) -> list[Tuning]:
        """The candidates that differ from the best and from each other, with their kernels in the cache."""
        distinct = {
            self._sources(tuning): tuning for tuning in (replace(best, **change) for change in changes)
        }
        distinct.pop(self._sources(best), None)
        compiler.cubins(list({text for texts in distinct for text in texts}), self._plan.card.architecture)
        return list(distinct.values())

    def _compare(self, trial: Trial, candidate: Tuning) -> None:
        # Both run now, from the same state: the fields have moved on since the last comparison.
        (record, expected), (seconds, checksum) = trial(self.best), trial(candidate)
        if checksum != expected:
            logging.getLogger("playground").warning(
                "The autotuner refused %s: it changes the result", candidate
            )
        elif seconds < MARGIN * record:
            self.best = candidate
