"""The CPU's loop, which takes many steps in one call of machine code where it can."""

import time
from collections.abc import Callable
from typing import Any

from playground.backends.cpu import temporal_blocking
from playground.backends.cpu.launcher import Queue
from playground.backends.cpu.team import Rounds
from playground.backends.loop import Loop
from playground.backends.runtime import Runtime
from playground.backends.sampler import Sampler
from playground.core.ir.graph import Node
from playground.core.ir.meanings import Environment
from playground.core.ir.types import blocks_for
from playground.core.schedule.plan import Plan, Stage

_BURST_SECONDS = 0.004  # long enough to hide Python's share of a step, and short enough for Ctrl-C

_Launch = Callable[[list[Any], int], None]  # binds the arrays of the even rounds, or of the odd


class BurstLoop(Loop):
    """No step overwrites its own fields, so a burst that stops at the first bad one needs no checkpoint."""

    def __init__(self, runtime: Runtime, plan: Plan, queue: Queue) -> None:
        super().__init__(runtime, plan)
        self._queue, self._length = queue, 2
        self._spares = [runtime.allocate(plan.buffers[old]) for old, _ in plan.swaps if plan.temporal_block]
        self.nbytes += sum(array.nbytes for array in self._spares)

    def advance(self, env: Environment, count: int, sampler: Sampler | None = None) -> Node | None:
        end = env.step + count
        while sampler and (steps := sampler.until(env.step)) <= end - env.step:
            if failed := self._advance(env, steps):
                return failed
            sampler.take(env)
        return self._advance(env, end - env.step)

    def _advance(self, env: Environment, count: int) -> Node | None:
        """Shorter strides take what longer ones leave. A single step meets a fault again, and names it."""
        if self.plan.temporal_block:
            count -= self._bursts(env, count, self.plan.temporal_block.steps, self._launch_block)
        if count > 1 and self.plan.main.dispatches:
            count -= self._bursts(env, count, 1, self._launch_step)
        return super().advance(env, count)

    def _bursts(self, env: Environment, count: int, stride: int, launch: _Launch) -> int:
        """Takes up to `count` steps, `stride` in each round, and gives how many."""
        first = env.step
        while wanted := min((first + count - env.step) // stride, blocks_for(self._length, stride)):
            began = time.perf_counter()
            if self._burst(env, wanted, stride, launch) < wanted:
                break
            fitting = int(wanted * stride * _BURST_SECONDS / (time.perf_counter() - began))
            self._length = max(2, min(4 * self._length, fitting))
        return env.step - first

    def _burst(self, env: Environment, count: int, stride: int, launch: _Launch) -> int:
        even, step = self._bind(env), env.step
        buffers, rounds = (even, self._swapped(even)), Rounds(count, self._uniforms)

        def launches() -> None:
            for parity in (0, 1):
                launch(buffers[parity], parity)

        def stop(*, whole: bool) -> None:
            self._stop_at(env, buffers[rounds.done % 2], step + stride * rounds.done, whole=whole)

        try:
            self._queue.together(launches, rounds)
            stop(whole=rounds.done == count)
        except BaseException:  # Ctrl-C too
            stop(whole=False)
            raise
        return rounds.done

    def _launch_step(self, buffers: list[Any], parity: int) -> None:
        self._launch(self.plan.main, buffers, parity)

    def _launch_block(self, buffers: list[Any], parity: int) -> None:
        assert self.plan.temporal_block
        writing_spare = list(buffers)
        reading_spare = list(buffers)
        for (old, new), spare in zip(self.plan.swaps, self._spares, strict=True):
            writing_spare[new] = reading_spare[old] = spare
        turns = {
            temporal_blocking.OLD_TO_SPARE: writing_spare,
            temporal_blocking.SPARE_TO_NEW: reading_spare,
            temporal_blocking.NEW_TO_SPARE: self._swapped(reading_spare),
        }
        for turn, arrays in turns.items():
            self._launch(Stage((self.plan.temporal_block.dispatch,)), arrays, 2 * turn + parity)

    def _stop_at(self, env: Environment, buffers: list[Any], step: int, *, whole: bool) -> None:
        self._arrive(env, buffers, step)
        if not whole:  # the step after it was begun
            self._numbers.forget()  # which clears the flag
            self._stages[self.plan.prologue].forget()
