"""Runs a plan step after step, as a `Loop` or a `BatchLoop`.

A replay is a run of launches that a runtime may record and repeat.
"""

from functools import partial
from typing import Any

import numpy as np

from playground.backends.executor import LoadedPlan
from playground.backends.runtime import Array, Runtime
from playground.backends.sampler import Sampler
from playground.core.ir.graph import Node
from playground.core.ir.meanings import EPOCH_STEPS, Environment
from playground.core.schedule.plan import (
    Plan,
    Stage,
)

REPLAYED_KERNELS = 256  # enough that the gaps between replays vanish, few enough to record in a blink


class StepPlan(LoadedPlan):
    """A loaded plan whose results replace its fields."""

    def enqueue(self, env: Environment, count: int, sampler: Sampler | None = None) -> None:
        """Launch steps, as replays of only a few different lengths, with no look at the NaN flag."""
        plan, buffers, done = self.plan, self._bind(env), 0
        longest = max(2, REPLAYED_KERNELS // max(1, len(plan.main.dispatches)))
        while done < count and (plan.main.dispatches or sampler):
            first, most = env.step + done, min(count - done, longest)
            steps, every = sampler.next_replay(first, most) if sampler else (1 << most.bit_length() - 1, 0)
            if done:
                self._set_step(first)
            sampled = sampler.bind(env, first + every) if sampler and every else []
            launches = partial(self._steps, buffers, steps, every, sampler)
            key = steps, every, every and sampler
            self.runtime.replay(key, [self._uniforms, *buffers, *sampled], launches)
            if sampler and every:
                sampler.collect(range(first + every, first + steps + 1, every))
            buffers, done = self._swapped(buffers) if self._swaps(steps, every) else buffers, done + steps
        self._store_fields(env, buffers, env.step + count)

    def _steps_in_epoch(self, step: int, most: int, sampler: Sampler | None = None) -> int:
        """How many of the coming steps can share their uniforms.

        The step into a new epoch goes alone, so that a sample after it is of that epoch too.
        """
        if not (self.keeps_time or (sampler and sampler.keeps_time)):
            return most
        return min(most, max(1, EPOCH_STEPS - 1 - step % EPOCH_STEPS))

    def _store_fields(self, env: Environment, buffers: list[Any], step: int) -> None:
        """Give `env` the fields and the step count that the steps have reached."""
        plan, borrowed = self.plan, set(self.plan.inputs.values())
        self._buffers = [None if place in borrowed else array for place, array in enumerate(buffers)]
        env.arrays = {**env.arrays, **self._fields(buffers)}
        env.step = step
        if plan.prologue.dispatches:
            self._stages[plan.prologue].update(env)  # the last step has done its work

    def _steps(self, buffers: list[Any], count: int, every: int, sampler: Sampler | None) -> None:
        for first in range(0, count, every or count):
            for stage, ahead in self._passes(every or count):
                self._launch(stage, buffers, first + ahead)
                buffers = self._swapped(buffers)
            if sampler and every:
                sampler.launch(self._fields(buffers), first // every, first)

    def _passes(self, count: int) -> list[tuple[Stage, int]]:
        """The stages that take `count` steps, with the step that each starts at. Temporal blocks go first."""
        if not (block := self.plan.temporal_block):
            return [(self.plan.main, ahead) for ahead in range(count)]
        blocked = count - count % block.steps
        blocks = [(Stage((block.dispatch,)), ahead) for ahead in range(0, blocked, block.steps)]
        return blocks + [(self.plan.main, ahead) for ahead in range(blocked, count)]

    def _swaps(self, count: int, every: int) -> bool:
        """Whether a replay leaves the buffers swapped."""
        stretches, length = (count // every, every) if every else (1, count)
        stride = self.plan.temporal_block.steps if self.plan.temporal_block else 1
        return bool(stretches * sum(divmod(length, stride)) % 2)

    def _fields(self, buffers: list[Any]) -> dict[Node, Array]:
        return {field: buffers[self.plan.inputs[field]] for field in self.plan.fields}

    def _swapped(self, buffers: list[Any]) -> list[Any]:
        swapped = list(buffers)
        for first, second in self.plan.swaps:
            swapped[first], swapped[second] = buffers[second], buffers[first]
        return swapped


class BatchLoop(StepPlan):
    """Steps a batch. Nothing is undone: a member that diverges is flagged, and spoils no other."""

    def advance(self, env: Environment, count: int, sampler: Sampler | None = None) -> np.ndarray:
        """Take steps. Returns, for each member, whether any of them left a field not finite."""
        limit, failed = self.runtime.steps_at_once(self.plan.members), np.zeros(self.plan.members, bool)
        with self.runtime.active():
            end = env.step + count
            while env.step < end:
                self.enqueue(
                    env, self._steps_in_epoch(env.step, min(limit, end - env.step), sampler), sampler
                )
                failed |= self.failures() > 0
        return failed


class Loop(StepPlan):
    """Steps one loop, and undoes any step that leaves a field not finite."""

    def __init__(self, runtime: Runtime, plan: Plan) -> None:
        fields = {field: plan.buffers[plan.inputs[field]] for field in plan.fields}
        super().__init__(runtime, plan, extra_bytes=sum(buffer.nbytes for buffer in fields.values()))
        # A single step that overwrites no field is undone by not swapping its buffers.
        overwrites = runtime.target.in_place or runtime.steps_at_once() > 1
        self._checkpoints = {
            field: runtime.allocate(buffer) for field, buffer in fields.items() if overwrites
        }
        self.nbytes += sum(array.nbytes for array in self._checkpoints.values())

    def advance(self, env: Environment, count: int, sampler: Sampler | None = None) -> Node | None:
        limit = self.runtime.steps_at_once()
        with self.runtime.active():
            while count:
                batch = self._steps_in_epoch(env.step, min(count, limit), sampler)
                failed = self._attempt(env, batch, sampler)
                if failed is None:
                    count -= batch
                elif batch == 1:
                    return self.plan.fields[failed]
                else:  # the flag says only that some step failed, so close in on it by halves
                    limit = batch // 2
        return None

    def _attempt(self, env: Environment, count: int, sampler: Sampler | None) -> int | None:
        """Take all these steps or none. Returns the index of the field that failed, if one did."""
        arrays, step, buffers = env.arrays, env.step, self._buffers

        def undo() -> None:
            if sampler:
                sampler.discard_after(step)
            env.arrays, env.step, self._buffers = arrays, step, buffers
            self._stages[self.plan.prologue].forget()
            for field, saved in self._checkpoints.items():
                self.runtime.write(arrays[field], saved)

        for field, saved in self._checkpoints.items():
            self.runtime.write(saved, arrays[field])
        try:
            self.enqueue(env, count, sampler)
            if (failed := self.first_failure()) is None:
                return None
        except BaseException:  # Ctrl-C too
            self._numbers.forget()  # which clears the flag
            undo()
            raise
        undo()
        return failed
