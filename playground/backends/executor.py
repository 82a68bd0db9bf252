"""Loads a plan on any runtime, and runs it once, as a `Program`.

The uniforms are a small array that every kernel gets: the NaN flag, the seed, the step, and the numbers
that follow from the parameters.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from playground.backends.runtime import Array, Runtime
from playground.core.ir.graph import Node, leaves, param, reads_step
from playground.core.ir.interpreter import interpret
from playground.core.ir.meanings import EPOCH, BatchMember, Environment
from playground.core.ir.ops import Op
from playground.core.schedule.plan import (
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
from playground.errors import InputError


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
            if node not in env.arrays:
                raise InputError(f"{node.attr.partition('[')[0]} cannot be read in this way at this size")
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
