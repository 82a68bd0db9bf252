"""The one executor: a plan with its kernels loaded and its buffers allocated, on any runtime."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from playground.backends.runtime import Array, Runtime
from playground.core.ir.graph import Node, leaves, reads_step
from playground.core.ir.interpreter import interpret
from playground.core.ir.meanings import BatchMember, Environment
from playground.core.ir.ops import Op
from playground.core.schedule.plan import (
    FAILED,
    HEADER_WORDS,
    SEED_HIGH,
    SEED_LOW,
    STEP,
    STEP_HIGH,
    Buffer,
    Plan,
    Stage,
)


class _Version:
    """Tells whether the seed, or any of some parameters and arrays, has changed since `update`.

    Outside a loop's own steps an array is never changed, only replaced, so its identity is enough.
    """

    def __init__(self, sources: Sequence[Node]) -> None:
        self._params = [node.attr for node in sources if node.op is Op.PARAM]
        self._inputs = [node for node in sources if node.op is Op.INPUT]
        self._seen: object = None
        self._kept: object = None  # keeps their ids their own

    def is_stale(self, env: Environment) -> bool:
        return self._seen != self._key(env)

    def update(self, env: Environment) -> None:
        self._seen = self._key(env)
        self._kept = env.members, [env.arrays[node] for node in self._inputs]

    def forget(self) -> None:
        self._seen = None

    def _key(self, env: Environment) -> object:
        numbers = [repr(env.params[name]) for name in self._params]  # repr tells 0.0 from -0.0
        return (
            env.seed,
            id(env.members),
            numbers,
            [id(env.arrays[node]) for node in self._inputs],
        )


class Executor:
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
        self._uniforms = runtime.allocate(Buffer((plan.members or 1, plan.uniform_words)))
        self._numbers = _Version(leaves(plan.uniforms))
        self._known: dict[int, tuple[BatchMember, np.ndarray]] = {}  # each member's uniforms, by its id
        self._stages = {stage: _Version(stage.leaves) for stage in (*plan.setup, plan.prologue)}
        self._step_high = 0  # whether the uniforms' may be other than 0
        self._reads_step = any(reads_step(node) for each in plan.dispatches for node in each.kernel.work)

    def warm_up(self) -> None:
        if not self._warm:
            self.runtime.warm_up(self._launchers)
            self._warm = True

    def _bind(self, env: Environment) -> list[Any]:
        """All the buffers, with whatever is made from the parameters and arrays brought up to date."""
        buffers = list(self._buffers)
        for node, place in self.plan.inputs.items():
            buffers[place] = env.arrays[node]
        if self._numbers.is_stale(env):
            members = env.members if self.plan.members else [BatchMember(env.params, env.seed)]
            self._known = {
                id(each): self._known.get(id(each)) or (each, self._uniform_values(each)) for each in members
            }
            self.runtime.write(self._uniforms, np.vstack([self._known[id(each)][1] for each in members]))
            self._numbers.update(env)
            self._step_high = 0
        self._set_step(env.step)
        for stage, version in self._stages.items():
            if stage.dispatches and version.is_stale(env):
                version.forget()  # in case it is interrupted
                self._launch(stage, self._with_new(buffers, stage.scratch))
                version.update(env)
        return buffers

    def _uniform_values(self, member: BatchMember) -> np.ndarray:
        header = np.zeros(HEADER_WORDS, np.uint32)
        header[SEED_HIGH], header[SEED_LOW] = divmod(member.seed, 2**32)
        numbers = interpret(
            list(self.plan.uniforms), self.plan.grid, Environment(params=member.params), np.float32
        )
        words = np.hstack([header.view(np.float32), *map(self._words, numbers)])
        return np.pad(words, (0, self.plan.uniform_words - len(words)))[None]

    def _words(self, number: np.ndarray) -> np.ndarray:
        if number.dtype == np.float64 and self.runtime.target.pairs_doubles:
            with np.errstate(all="ignore"):
                large = number.astype(np.float32)
                number = np.hstack([large, (number - large).astype(np.float32)])
        return number.view(np.float32).ravel()

    def _with_new(self, buffers: list[Any], places: Sequence[int]) -> list[Any]:
        filled = list(buffers)
        for place in places:
            filled[place] = self.runtime.allocate(self.plan.buffers[place])
        return filled

    def _set_step(self, step: int) -> None:
        if self._reads_step:
            high, low = divmod(step, 2**32)
            self.runtime.set_word(self._uniforms, STEP, low)
            if high or self._step_high or low >= 2**31:  # near the end, the steps themselves may carry
                self.runtime.set_word(self._uniforms, STEP_HIGH, high)
                self._step_high = high or low >= 2**31

    def _launch(self, stage: Stage, buffers: list[Any], ahead: int = 0) -> None:
        for dispatch in stage.dispatches:
            self._launchers[dispatch](self._uniforms, ahead, *[buffers[place] for place in dispatch.buffers])

    def first_failure(self) -> int | None:
        """Waits for the work, and gives the first guarded result that was not finite since the last call."""
        failed = int(self.failures()[0])
        return len(self.plan.guards) - failed if failed else None

    def failures(self) -> np.ndarray:
        """Likewise, each member's flag."""
        flags = np.asarray(self._uniforms).view(np.uint32)[:, FAILED].copy()
        if flags.any():
            self.runtime.set_word(self._uniforms, FAILED, 0)
        return flags


class Program(Executor):
    """Works out some values, as often as it is asked."""

    def run(self, env: Environment) -> list[Array]:
        """The results are the caller's to keep."""
        with self.runtime.active():
            buffers = self._with_new(self._bind(env), self.plan.outputs)
            self._launch(self.plan.main, buffers)
        return [buffers[place] for place in self.plan.outputs]
