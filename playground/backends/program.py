"""The one executor: a plan with its kernels loaded and its buffers allocated, on any runtime."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from playground.backends.runtime import Array, Runtime
from playground.compiler.plan import FAILED, HEADER_WORDS, SEED_HIGH, SEED_LOW, STEP, Buffer, Plan, Stage
from playground.ir.graph import Node, leaves, reads_step
from playground.ir.interpreter import interpret
from playground.ir.meanings import Bindings
from playground.ir.ops import Op

REPLAYED_KERNELS = 256  # enough that the gaps between replays vanish, few enough to record in a blink


class _Version:
    """Tells whether the seed, or any of some parameters and arrays, has changed since `update`.

    Outside a loop's own steps an array is never changed, only replaced, so its identity is enough.
    """

    def __init__(self, sources: Sequence[Node]) -> None:
        self._params = [node.attr for node in sources if node.op is Op.PARAM]
        self._inputs = [node for node in sources if node.op is Op.INPUT]
        self._seen: object = None
        self._arrays: list[Array] = []  # keeps their ids their own

    def is_stale(self, bindings: Bindings) -> bool:
        return self._seen != self._key(bindings)

    def update(self, bindings: Bindings) -> None:
        self._seen, self._arrays = self._key(bindings), [bindings.arrays[node] for node in self._inputs]

    def forget(self) -> None:
        self._seen = None

    def _key(self, bindings: Bindings) -> object:
        numbers = [repr(bindings.params[name]) for name in self._params]  # repr tells 0.0 from -0.0
        return bindings.seed, numbers, [id(bindings.arrays[node]) for node in self._inputs]


class _Executor:
    def __init__(self, runtime: Runtime, plan: Plan, extra_bytes: int = 0) -> None:
        self.runtime, self.plan = runtime, plan
        passing = {place for stage in (*plan.setup, plan.prologue) for place in stage.scratch}
        own = set(range(len(plan.buffers))) - {*plan.inputs.values(), *plan.outputs, *passing}
        self.nbytes = sum(plan.buffers[place].nbytes for place in own)
        runtime.check_room(self.nbytes + extra_bytes)
        self._launchers, self._warm = runtime.load(plan), False
        self._buffers: list[Any] = [
            runtime.allocate(buffer) if place in own else None for place, buffer in enumerate(plan.buffers)
        ]
        for node, place in plan.constants.items():
            runtime.write(self._buffers[place], node.attr.array(plan.grid))
        self._uniforms = runtime.allocate(Buffer((1, plan.uniform_words)))
        self._numbers = _Version(leaves(plan.uniforms))
        self._stages = {stage: _Version(stage.leaves) for stage in (*plan.setup, plan.prologue)}
        self._reads_step = any(reads_step(node) for each in plan.dispatches for node in each.kernel.work)

    def warm_up(self) -> None:
        if not self._warm:
            self.runtime.warm_up(self._launchers)
            self._warm = True

    def _bind(self, bindings: Bindings) -> list[Any]:
        """All the buffers, with whatever is made from the parameters and arrays brought up to date."""
        buffers = list(self._buffers)
        for node, place in self.plan.inputs.items():
            buffers[place] = bindings.arrays[node]
        if self._numbers.is_stale(bindings):
            self.runtime.write(self._uniforms, self._uniform_values(bindings))
            self._numbers.update(bindings)
        self._set_step(bindings.step)
        for stage, version in self._stages.items():
            if stage.dispatches and version.is_stale(bindings):
                version.forget()  # in case it is interrupted
                self._launch(stage, self._with_new(buffers, stage.scratch))
                version.update(bindings)
        return buffers

    def _uniform_values(self, bindings: Bindings) -> np.ndarray:
        header = np.zeros(HEADER_WORDS, np.uint32)
        header[SEED_HIGH], header[SEED_LOW] = divmod(bindings.seed, 2**32)
        numbers = interpret(list(self.plan.uniforms), self.plan.grid, bindings, np.float32)
        return np.hstack([header.view(np.float32)[None], *(number.view(np.float32) for number in numbers)])

    def _with_new(self, buffers: list[Any], places: Sequence[int]) -> list[Any]:
        filled = list(buffers)
        for place in places:
            filled[place] = self.runtime.allocate(self.plan.buffers[place])
        return filled

    def _set_step(self, step: int) -> None:
        if self._reads_step:
            self.runtime.set_word(self._uniforms, STEP, step % 2**32)

    def _launch(self, stage: Stage, buffers: list[Any], ahead: int = 0) -> None:
        for dispatch in stage.dispatches:
            self._launchers[dispatch](self._uniforms, ahead, *[buffers[place] for place in dispatch.buffers])

    def first_failure(self) -> int | None:
        """Waits for the work, and gives the first guarded result that was not finite since the last call."""
        failed = int(np.asarray(self._uniforms).view(np.uint32)[0, FAILED])
        if not failed:
            return None
        self.runtime.set_word(self._uniforms, FAILED, 0)
        return len(self.plan.guards) - failed


class Program(_Executor):
    """Works out some values, as often as it is asked."""

    def run(self, bindings: Bindings) -> list[Array]:
        """The results are the caller's to keep."""
        with self.runtime.active():
            buffers = self._with_new(self._bind(bindings), self.plan.outputs)
            self._launch(self.plan.main, buffers)
        return [buffers[place] for place in self.plan.outputs]


class Loop(_Executor):
    """Takes steps, in batches that each happen wholly or not at all."""

    def __init__(self, runtime: Runtime, plan: Plan) -> None:
        fields = {field: plan.buffers[plan.inputs[field]] for field in plan.fields}
        super().__init__(runtime, plan, extra_bytes=sum(buffer.nbytes for buffer in fields.values()))
        # A single step that overwrites no field is undone by not swapping its buffers.
        overwrites = runtime.target.in_place or runtime.batch_steps > 1
        self._checkpoints = {
            field: runtime.allocate(buffer) for field, buffer in fields.items() if overwrites
        }
        self.nbytes += sum(array.nbytes for array in self._checkpoints.values())
        self._borrowed = set(plan.inputs.values())

    def advance(self, bindings: Bindings, count: int) -> Node | None:
        limit = self.runtime.batch_steps
        with self.runtime.active():
            while count:
                batch = min(count, limit)
                failed = self._attempt(bindings, batch)
                if failed is None:
                    count -= batch
                elif batch == 1:
                    return self.plan.fields[failed]
                else:  # the flag says only that some step failed, so close in on it by halves
                    limit = batch // 2
        return None

    def _attempt(self, bindings: Bindings, count: int) -> int | None:
        arrays, step, buffers = bindings.arrays, bindings.step, self._buffers
        for field, saved in self._checkpoints.items():
            self.runtime.write(saved, arrays[field])
        try:
            self.enqueue(bindings, count)
            if (failed := self.first_failure()) is None:
                return None
        except BaseException:  # Ctrl-C too
            self._numbers.forget()  # which clears the flag
            self._roll_back(bindings, arrays, step, buffers)
            raise
        self._roll_back(bindings, arrays, step, buffers)
        return failed

    def _roll_back(self, bindings: Bindings, arrays: Any, step: int, buffers: list[Any]) -> None:
        bindings.arrays, bindings.step, self._buffers = arrays, step, buffers
        self._stages[self.plan.prologue].forget()
        for field, saved in self._checkpoints.items():
            self.runtime.write(arrays[field], saved)

    def enqueue(self, bindings: Bindings, count: int) -> None:
        """Starts steps, with no look at the flag, as replays that are each a power of two steps long."""
        plan, buffers, done = self.plan, self._bind(bindings), 0
        longest = max(2, REPLAYED_KERNELS // max(1, len(plan.main.dispatches)))
        while done < count and plan.main.dispatches:
            steps = 1 << min(count - done, longest).bit_length() - 1
            if done:
                self._set_step(bindings.step + done)
            self.runtime.replay(steps, [self._uniforms, *buffers], partial(self._steps, buffers, steps))
            buffers, done = self._swapped(buffers) if steps % 2 else buffers, done + steps
        self._buffers = [None if place in self._borrowed else array for place, array in enumerate(buffers)]
        bindings.arrays = {**bindings.arrays, **{field: buffers[plan.inputs[field]] for field in plan.fields}}
        bindings.step += count
        if plan.prologue.dispatches:
            self._stages[plan.prologue].update(bindings)  # the last step has done its work

    def _steps(self, buffers: list[Any], count: int) -> None:
        for ahead in range(count):
            self._launch(self.plan.main, buffers, ahead)
            buffers = self._swapped(buffers)

    def _swapped(self, buffers: list[Any]) -> list[Any]:
        swapped = list(buffers)
        for first, second in self.plan.swaps:
            swapped[first], swapped[second] = buffers[second], buffers[first]
        return swapped
