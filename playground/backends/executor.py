"""Runs plans on any runtime: once as a `Program`, or step after step as a `Loop` or a `BatchLoop`.

The uniforms are a small array that every kernel gets: the NaN flag, the seed, the step, and the numbers
that follow from the parameters. A replay is a run of launches that a runtime may record and repeat.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import accumulate
from typing import Any

import numpy as np

from playground.backends.runtime import Array, Runtime
from playground.core.ir.graph import Node, leaves, param, reads_step
from playground.core.ir.interpreter import interpret
from playground.core.ir.meanings import EPOCH, EPOCH_STEPS, BatchMember, Environment
from playground.core.ir.ops import Op
from playground.core.ir.types import blocks_for
from playground.core.schedule.plan import (
    ALIGNMENT,
    EPOCH_LOW,
    FAILED,
    HEADER_WORDS,
    SEED_HIGH,
    SEED_LOW,
    STEP,
    Buffer,
    Plan,
    Stage,
)

REPLAYED_KERNELS = 256  # enough that the gaps between replays vanish, few enough to record in a blink
BLOCK_SAMPLES = 4096  # that a sampler holds before they must be read
BLOCK_BYTES = 1 << 25  # that they take at most, unless one alone is larger
_REPLAYED_SAMPLES = 128  # at most, in one replay


class _ChangeTracker:
    """Tells whether the seed, or any of some parameters and arrays, has changed since `update`.

    Outside a loop's own steps an array is never changed, only replaced, so its identity is enough.
    """

    def __init__(self, sources: Sequence[Node]) -> None:
        self._params = [node.attr for node in sources if node.op is Op.PARAM]
        self._inputs = [node for node in sources if node.op is Op.INPUT]
        self._seen: object = None
        self._kept: object = None  # keeps them alive, so that their ids are not reused

    def is_stale(self, env: Environment) -> bool:
        return self._seen != self._key(env)

    def update(self, env: Environment) -> None:
        self._seen = self._key(env)
        self._kept = env.members, [env.arrays[node] for node in self._inputs]

    def forget(self) -> None:
        self._seen = None

    def _key(self, env: Environment) -> object:
        numbers = [repr(env.param(name)) for name in self._params]  # repr tells 0.0 from -0.0
        return env.seed, id(env.members), numbers, [id(env.arrays[node]) for node in self._inputs]


class LoadedPlan:
    """A plan with its kernels loaded and its own buffers allocated."""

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
            runtime.write(self._buffers[place], node.attr.array(plan.grid, node.dtype))
        self._uniforms = runtime.allocate(Buffer((plan.members or 1, plan.uniform_words)))
        work = [node for each in plan.dispatches for node in each.kernel.work]
        self.keeps_time = any(node.op is Op.STEP_IN_EPOCH for node in work)
        self._numbers = _ChangeTracker([*leaves(plan.uniforms), *[param(EPOCH)] * self.keeps_time])
        self._known: dict[int, tuple[object, np.ndarray]] = {}  # members' parameters and uniforms, by the id
        self._stages = {stage: _ChangeTracker(stage.leaves) for stage in (*plan.setup, plan.prologue)}
        self._epoch = 0  # that those are for
        self._reads_step = any(map(reads_step, work))

    def warm_up(self) -> None:
        if not self._warm:
            self.runtime.warm_up(self._launchers)
            self._warm = True

    def _bind(self, env: Environment) -> list[Any]:
        """Bring the uniforms and hoisted values up to date, and return all the buffers."""
        buffers = list(self._buffers)
        for node, place in self.plan.inputs.items():
            buffers[place] = env.arrays[node]
        if self._numbers.is_stale(env):
            members = env.members if self.plan.members else [BatchMember(dict(env.params), env.seed)]
            known, self._epoch = self._known if self._epoch == env.param(EPOCH) else {}, int(env.param(EPOCH))
            self._known = {
                key: known.get(key) or (params, self._uniform_values(params))
                for key, params in {id(each.params): each.params for each in members}.items()
            }
            words = np.vstack([self._known[id(each.params)][1] for each in members])
            words.view(np.uint32)[:, [SEED_HIGH, SEED_LOW]] = [divmod(each.seed, 2**32) for each in members]
            self.runtime.write(self._uniforms, words)
            self._numbers.update(env)
        self._set_step(env.step)
        for stage, tracker in self._stages.items():
            if stage.dispatches and tracker.is_stale(env):
                tracker.forget()  # in case it is interrupted
                self._launch(stage, self._with_allocated(buffers, stage.scratch))
                tracker.update(env)
        return buffers

    def _uniform_values(self, params: Mapping[str, float]) -> np.ndarray:
        """A row of uniforms, but for the seed."""
        header = np.zeros(HEADER_WORDS, np.uint32)
        header[EPOCH_LOW] = self._epoch % 2**32
        numbers = interpret(
            list(self.plan.uniforms),
            self.plan.grid,
            Environment(params=params, step=self._epoch),
            np.float32,
        )
        words = np.hstack([header.view(np.float32), *map(self._words, numbers)])
        return np.pad(words, (0, self.plan.uniform_words - len(words)))[None]

    def _words(self, number: np.ndarray) -> np.ndarray:
        if number.dtype == np.float64 and self.runtime.target.pairs_doubles:
            with np.errstate(all="ignore"):
                large = number.astype(np.float32)
                number = np.hstack([large, (number - large).astype(np.float32)])
        return number.view(np.float32).ravel()

    def _with_allocated(self, buffers: list[Any], places: Sequence[int]) -> list[Any]:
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
        """Wait for the work. Returns the first guarded result that was not finite since the last call."""
        failed = int(self.failures()[0])
        return len(self.plan.guards) - failed if failed else None

    def failures(self) -> np.ndarray:
        """Wait for the work, and read and clear each member's NaN flag."""
        flags = np.asarray(self._uniforms).view(np.uint32)[:, FAILED].copy()
        if flags.any():
            self.runtime.set_word(self._uniforms, FAILED, 0)
        return flags


class Program(LoadedPlan):
    """Computes some values, as often as it is asked."""

    def run(self, env: Environment) -> list[Array]:
        """Compute the values, into new arrays that the caller may keep."""
        with self.runtime.active():
            buffers = self._with_allocated(self._bind(env), self.plan.outputs)
            self._launch(self.plan.main, buffers)
        return [buffers[place] for place in self.plan.outputs]

    def bind(self, env: Environment) -> list[Any]:
        """Prepare for some calls of `launch`, from this step on. Returns the arrays that they will use."""
        return self._bind(env)

    def launch(
        self, bound: list[Any], given: Mapping[Node, Array], into: Sequence[Array], ahead: int
    ) -> None:
        """Compute the values into the caller's arrays, with some other arrays `given`. It may be replayed."""
        buffers = list(bound)
        for node in given.keys() & self.plan.inputs.keys():
            buffers[self.plan.inputs[node]] = given[node]
        for place, array in zip(self.plan.outputs, into, strict=True):
            buffers[place] = array
        self._launch(self.plan.main, buffers, ahead)


class Sampler(LoadedPlan):
    """Computes some values every few steps, and keeps them on the back end until a block is read.

    A loop launches it among its own kernels, so a sample costs the host nothing and the step no wait.
    """

    def __init__(self, runtime: Runtime, plan: Plan, every: int) -> None:
        super().__init__(runtime, plan)
        self.every = every
        # A sample is one row of bytes, in which each value is aligned as an array of its own would be.
        layouts = [plan.buffers[place].storage for place in plan.outputs]
        unit = max(each.nbytes if each.shape == (1, 1) else ALIGNMENT for each in layouts)
        *offsets, self._row_bytes = accumulate(
            (blocks_for(each.nbytes, unit) * unit for each in layouts), initial=0
        )
        self._outputs = list(zip(plan.outputs, offsets, layouts, strict=True))
        self._capacity = max(1, min(BLOCK_SAMPLES, BLOCK_BYTES // self._row_bytes))
        self._replayed = min(_REPLAYED_SAMPLES, self._capacity)
        # A replay always writes the same places, from which its samples are copied into the block.
        self._latest = runtime.allocate(Buffer((self._replayed, self._row_bytes // 4)))
        self._block = runtime.allocate(Buffer((self._capacity, self._row_bytes // 4)))
        self._bound: list[Any] = []
        self._steps: list[int] = []  # of the samples in the block
        self._origin = 0

    def start_at(self, step: int) -> None:
        """Take samples at multiples of `every` steps after this one."""
        self._origin = step

    def room(self) -> int:
        """Steps that can surely be taken before the block must be read."""
        return (self._capacity - len(self._steps)) * self.every

    def read(self) -> tuple[list[int], list[np.ndarray]]:
        """Empty the block. Returns the steps, and each value as (samples, members, rows, cols)."""
        steps, self._steps = self._steps, []
        words, values = np.array(self._rows(self._block, 0, len(steps))), []
        for place, offset, layout in self._outputs:
            buffer, members = self.plan.buffers[place], self.plan.members or 1
            own = words[:, offset // 4 : (offset + layout.nbytes) // 4]
            cells = own.reshape(len(steps), members, layout.nbytes // 4 // members).view(buffer.dtype.value)
            values.append(cells[..., : math.prod(buffer.shape)].reshape(len(steps), members, *buffer.shape))
        return steps, values

    def steps_to_sample(self, step: int) -> int:
        """The number of steps from this one to the next that is sampled."""
        return self.every - (step - self._origin) % self.every

    def next_replay(self, step: int, most: int) -> tuple[int, int]:
        """The steps of the replay that starts here, and those between its samples, or 0 if it has none."""
        until = self.steps_to_sample(step)
        if until == self.every <= most:
            return self.every << min(most // self.every, self._replayed).bit_length() - 1, self.every
        steps = 1 << min(most, until).bit_length() - 1
        return steps, steps if steps == until else 0

    def bind(self, env: Environment, step: int) -> list[Any]:
        """Prepare for a replay whose first sample is of this step. Returns the arrays that it will use."""
        self._bound = self._bind(replace(env, step=step))
        return self._bound

    def launch(self, fields: Mapping[Node, Array], sample: int, ahead: int) -> None:
        buffers = list(self._bound)
        for node in fields.keys() & self.plan.inputs.keys():
            buffers[self.plan.inputs[node]] = fields[node]
        for place, offset, layout in self._outputs:
            buffers[place] = self.runtime.view(self._latest, sample * self._row_bytes + offset, layout)
        self._launch(self.plan.main, buffers, ahead)

    def collect(self, steps: range) -> None:
        """Copy into the block the samples that a replay has just taken, of these steps."""
        kept = self._rows(self._block, len(self._steps), len(steps))
        self.runtime.write(kept, self._rows(self._latest, 0, len(steps)))
        self._steps += steps

    def sample_now(self, env: Environment) -> None:
        """Samples the fields as they are, outside any replay."""
        self.bind(env, env.step)
        self.launch({}, 0, 0)
        self.collect(range(env.step, env.step + 1))

    def discard_after(self, step: int) -> None:
        """Forgets the samples of steps that were undone."""
        self._steps = [each for each in self._steps if each <= step]

    def _rows(self, array: Array, first: int, count: int) -> Array:
        return self.runtime.view(array, first * self._row_bytes, Buffer((count, self._row_bytes // 4)))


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
