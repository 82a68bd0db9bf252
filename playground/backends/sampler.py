"""Works out some numbers among a loop's steps, and keeps them on the back end until a block is read."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from playground.backends.program import Executor
from playground.backends.runtime import Array, Runtime
from playground.core.ir.graph import Node
from playground.core.ir.meanings import Environment
from playground.core.schedule.plan import Buffer, Plan

BLOCK = 4096  # samples
_IN_A_REPLAY = 128


class Sampler(Executor):
    """A loop launches it with its own kernels, so a sample costs the host nothing and the step no wait."""

    def __init__(self, runtime: Runtime, plan: Plan, every: int) -> None:
        super().__init__(runtime, plan)
        self.every, self._width = every, len(plan.outputs)
        # A replay always writes the same places, from which its samples are copied into the block.
        self._latest = runtime.allocate(Buffer((_IN_A_REPLAY, self._width)))
        self._block = runtime.allocate(Buffer((BLOCK, self._width)))
        self._bound: list[Any] = []
        self._steps: list[int] = []  # of the samples in the block
        self._origin = 0

    def start_at(self, step: int) -> None:
        """Samples fall a multiple of `every` steps after this one."""
        self._origin = step

    def room(self) -> int:
        """Steps that can surely be taken before the block must be read."""
        return (BLOCK - len(self._steps)) * self.every

    def read(self) -> tuple[list[int], np.ndarray]:
        """Empties the block: the steps, and a row of values for each."""
        steps, self._steps = self._steps, []
        return steps, np.array(self._rows(self._block, 0, len(steps)))

    def until(self, step: int) -> int:
        """Steps from this one to the next that is sampled."""
        return self.every - (step - self._origin) % self.every

    def piece(self, step: int, most: int) -> tuple[int, int]:
        """How many steps the replay that starts here takes, and after each how many it samples, if at all."""
        until = self.until(step)
        if until == self.every <= most:
            return self.every << min(most // self.every, _IN_A_REPLAY).bit_length() - 1, self.every
        steps = 1 << min(most, until).bit_length() - 1
        return steps, steps if steps == until else 0

    def bind(self, env: Environment, step: int) -> list[Any]:
        """Before a replay whose first sample is of this step. Gives the arrays that it will use."""
        self._bound = self._bind(replace(env, step=step))
        return self._bound

    def launch(self, fields: Mapping[Node, Array], sample: int, ahead: int) -> None:
        buffers = list(self._bound)
        for node in fields.keys() & self.plan.inputs.keys():
            buffers[self.plan.inputs[node]] = fields[node]
        for index, place in enumerate(self.plan.outputs):
            buffers[place] = self.runtime.view(
                self._latest, 4 * (sample * self._width + index), Buffer((1, 1))
            )
        self._launch(self.plan.main, buffers, ahead)

    def keep(self, steps: range) -> None:
        """After a replay that sampled these."""
        kept = self._rows(self._block, len(self._steps), len(steps))
        self.runtime.write(kept, self._rows(self._latest, 0, len(steps)))
        self._steps += steps

    def take(self, env: Environment) -> None:
        """Samples the fields as they are, outside any replay."""
        self.bind(env, env.step)
        self.launch({}, 0, 0)
        self.keep(range(env.step, env.step + 1))

    def take_back(self, step: int) -> None:
        """Forgets the samples of steps that were undone."""
        self._steps = [each for each in self._steps if each <= step]

    def _rows(self, array: Array, first: int, count: int) -> Array:
        return self.runtime.view(array, 4 * first * self._width, Buffer((count, self._width)))
