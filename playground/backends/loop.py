"""Executors that take steps: of one loop, with the NaN guard, or of a batch."""

from functools import partial
from typing import Any

import numpy as np

from playground.backends.program import Executor
from playground.backends.runtime import Array, Runtime
from playground.backends.sampler import Sampler
from playground.core.ir.graph import Node
from playground.core.ir.meanings import Environment
from playground.core.schedule.plan import Plan, Stage

REPLAYED_KERNELS = 256  # enough that the gaps between replays vanish, few enough to record in a blink


class _Stepping(Executor):
    def enqueue(self, env: Environment, count: int, sampler: Sampler | None = None) -> None:
        """Starts steps, with no look at the flag, as replays of only a few different lengths."""
        plan, buffers, done = self.plan, self._bind(env), 0
        longest = max(2, REPLAYED_KERNELS // max(1, len(plan.main.dispatches)))
        while done < count and (plan.main.dispatches or sampler):
            first, most = env.step + done, min(count - done, longest)
            steps, every = sampler.piece(first, most) if sampler else (1 << most.bit_length() - 1, 0)
            if done:
                self._set_step(first)
            probed = sampler.bind(env, first + every) if sampler and every else []
            launches = partial(self._steps, buffers, steps, every, sampler)
            self.runtime.replay(
                (steps, every, every and sampler), [self._uniforms, *buffers, *probed], launches
            )
            if sampler and every:
                sampler.keep(range(first + every, first + steps + 1, every))
            buffers, done = self._swapped(buffers) if self._swaps(steps, every) else buffers, done + steps
        self._arrive(env, buffers, env.step + count)

    def _arrive(self, env: Environment, buffers: list[Any], step: int) -> None:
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
        """What takes so many steps, and the step that each starts at: temporal blocks, as far as they go."""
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


class BatchLoop(_Stepping):
    """Nothing is undone: a member that diverges is flagged, and its NaNs stay its own."""

    def advance(self, env: Environment, count: int) -> np.ndarray:
        """Whether each member left a field not finite in any of these steps."""
        limit, failed = self.runtime.steps_at_once(self.plan.members), np.zeros(self.plan.members, bool)
        with self.runtime.active():
            for done in range(0, count, limit):
                self.enqueue(env, min(limit, count - done))
                failed |= self.failures() > 0
        return failed


class Loop(_Stepping):
    """Takes steps, in batches that each happen wholly or not at all."""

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
                batch = min(count, limit)
                failed = self._attempt(env, batch, sampler)
                if failed is None:
                    count -= batch
                elif batch == 1:
                    return self.plan.fields[failed]
                else:  # the flag says only that some step failed, so close in on it by halves
                    limit = batch // 2
        return None

    def _attempt(self, env: Environment, count: int, sampler: Sampler | None) -> int | None:
        arrays, step, buffers = env.arrays, env.step, self._buffers
        undo = partial(self._roll_back, env, arrays, step, buffers, sampler)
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

    def _roll_back(
        self, env: Environment, arrays: Any, step: int, buffers: list[Any], sampler: Sampler | None
    ) -> None:
        if sampler:
            sampler.take_back(step)
        env.arrays, env.step, self._buffers = arrays, step, buffers
        self._stages[self.plan.prologue].forget()
        for field, saved in self._checkpoints.items():
            self.runtime.write(arrays[field], saved)
