"""Takes measures among a loop's steps."""

import math
from collections.abc import Mapping
from dataclasses import replace
from itertools import accumulate
from typing import Any

import numpy as np

from playground.backends.executor import LoadedPlan
from playground.backends.runtime import Array, Runtime
from playground.core.ir.graph import Node
from playground.core.ir.meanings import Environment
from playground.core.ir.types import blocks_for
from playground.core.schedule.plan import (
    ALIGNMENT,
    Buffer,
    Plan,
)

BLOCK_SAMPLES = 4096  # that a sampler holds before they must be read
BLOCK_BYTES = 1 << 25  # that they take at most, unless one alone is larger
_REPLAYED_SAMPLES = 128  # at most, in one replay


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
