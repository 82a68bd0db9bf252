"""Many loops of one preset, stepped together. Each gives the bits that it would give alone."""

from collections.abc import Collection, Container, Sequence
from typing import Any

import numpy as np

from playground.backends.runtime import Array
from playground.backends.sampler import Sampler
from playground.core.ir.graph import Node, param
from playground.core.ir.meanings import BatchMember, Environment
from playground.core.ir.system import Field, View
from playground.core.schedule.plan import BatchAxis, Buffer
from playground.engine import commands
from playground.engine.arrays import join_channels, split_channels
from playground.engine.session import SessionBuilder
from playground.engine.settings import Settings
from playground.errors import InputError
from playground.formats.state import State

MAX_MEMBERS = 65535  # as many as a launch's second axis has room for


class Batch:
    """Loops whose `Settings` differ from a state's only by `SetParams` and `Reset(seed)`, in no choice.

    They start from the state's step and fields. A field that it lacks takes each member's own start.
    """

    def __init__(
        self, state: State, members: Sequence[Settings], backend: str, varying: Collection[str] | None = None
    ) -> None:
        """Build on a `backend` other than "auto". Only `varying` parameters may differ; by default all."""
        if not 0 < len(members) <= MAX_MEMBERS:
            raise InputError(f"a batch has from 1 to {MAX_MEMBERS:,} members")
        builder = SessionBuilder(None, commands.Restore(state), backend)
        self.settings, self.backend, self.members = builder.settings, builder.backend, list(members)
        self._runtime, preset = self.backend.runtime, self.settings.preset

        varying = preset.params if varying is None else varying
        sliders = [preset.sliders[name] for name in varying]
        own = [param(key) for slider in sliders for key in slider.numbers(slider.value)]
        channels = [channel for field in preset.fields.values() for channel in field.channels]
        self._axis = BatchAxis(len(members), frozenset([*own, *channels]))

        self._runtime.check_room(sum(self._buffer(channel).nbytes for channel in channels))
        self._loop = self.backend.batch_loop(self.settings.updates(builder.masks), self._axis)
        self._env = Environment(builder.given_arrays(), self.settings.numbers)
        self.diverged = np.zeros(len(members), bool)
        self._set_members(range(len(members)))
        for field in preset.fields.values():
            self._start(field, builder)
        self._env.step = state.step

    @property
    def step(self) -> int:
        return self._env.step

    @property
    def nbytes(self) -> int:
        """The size of the fields and of the loop's buffers."""
        return self._loop.nbytes + sum(array.nbytes for array in self._env.arrays.values())

    def advance(self, count: int = 1, sampler: Sampler | None = None) -> None:
        """Take steps. A member that stops being finite is marked in `diverged`, and the others go on."""
        self.diverged |= self._loop.advance(self._env, count, sampler)

    def sampler(self, roots: Sequence[Node]) -> Sampler:
        """A sampler of these graphs at every step, for `advance`."""
        return self.backend.sampler(self.settings.lowered(roots), 1, self._axis)

    def compute(self, roots: Sequence[Node]) -> list[Array]:
        """Compute graphs, and leave each on the back end as a stack: a row of words for each member."""
        return self.backend.program(self.settings.lowered(roots), members=self._axis).run(self._env)

    def evaluate(self, roots: Sequence[Node]) -> list[np.ndarray]:
        """Compute graphs, and bring them to the host with the members along the first axis."""
        return [self._on_host(root, stack) for root, stack in zip(roots, self.compute(roots), strict=True)]

    def frames(self, view: View) -> np.ndarray:
        """Each member's picture, as (members, rows, cols, 3) uint8."""
        (pixels,) = self.evaluate([view.pixels])
        return np.ascontiguousarray(pixels).view(np.uint8).reshape(*pixels.shape, 4)[..., :3]

    def state(self, index: int) -> State:
        """A copy of one member, which an engine can carry on from."""

        def copy(channel: Node) -> Array:
            return self.backend.array(channel, self._member(channel, index))

        fields = {name: join_channels(field, copy) for name, field in self.settings.preset.fields.items()}
        return self.members[index].state(self.step, fields)

    def replace(self, members: dict[int, tuple[Settings, State]]) -> None:
        """Gives some members other settings, and the fields of a state."""
        for index, (settings, state) in members.items():
            self.members[index], self.diverged[index] = settings, False
            for name, field in self.settings.preset.fields.items():
                self._write(field, state.fields[name], [index])
        self._set_members(members)

    def _start(self, field: Field, builder: SessionBuilder) -> None:
        arrays = self._env.arrays
        if (values := builder.given_values(field)) is not None:
            arrays.update({each: self._runtime.allocate(self._buffer(each)) for each in field.channels})
            self._write(field, values, range(len(self.members)))
        else:
            program = builder.start_program(field, self._axis)
            arrays.update(zip(field.channels, program.run(self._env), strict=True))
            self.diverged |= program.failures() > 0

    def _write(self, field: Field, values: Any, indices: Sequence[int]) -> None:
        for channel, plane in zip(field.channels, split_channels(field, values), strict=True):
            array = self.backend.array(channel, plane)
            for index in indices:
                self._runtime.write(self._member(channel, index), array)

    def _set_members(self, changed: Container[int]) -> None:
        """Renew the `changed` members. The others stay the same objects, which keeps their uniforms."""
        if any(each.choices != self.settings.choices for each in self.members):
            raise InputError("the members of a batch must have the same choices")
        self._env.members = tuple(
            BatchMember(each.numbers, each.seed) if index in changed else self._env.members[index]
            for index, each in enumerate(self.members)
        )

    def _buffer(self, node: Node) -> Buffer:
        return self._runtime.buffer(node, len(self.members))

    def _member(self, channel: Node, index: int) -> Array:
        return self._runtime.member(self._env.arrays[channel], self._buffer(channel), index)

    def _on_host(self, root: Node, stack: Array) -> np.ndarray:
        rows, cols = root.shape(self.settings.shape)
        values = np.asarray(stack).view(root.dtype_at(self.settings.dtype))[:, : rows * cols]
        return values.reshape(-1, rows, cols) if root.type.rows or root.type.cols else values[:, 0]
