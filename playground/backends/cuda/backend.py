"""Holds the fields in GPU memory and runs programs on them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from playground.backends.base import KEPT_PROGRAMS, Backend, Held, dtype_of
from playground.backends.cuda.device import Device, Memory, current
from playground.backends.cuda.launch import Launch
from playground.backends.cuda.lines import Tuning
from playground.backends.cuda.plan import make_plan
from playground.backends.cuda.program import Program
from playground.backends.cuda.tuner import Trial, Tuner
from playground.backends.recent import Recent
from playground.errors import OutOfMemoryError
from playground.ir.graph import Node
from playground.ir.types import Shape
from playground.language.library import maths, reductions

CHECKSUM = Launch("checksum", '#include "checksum.cu"\n', "PqP", 256, 256)
BATCH_STEPS = 4096  # at most, between checkpoints; fewer on large grids, so that Ctrl-C is heard
BATCH_CELLS = 1 << 33


@dataclass(frozen=True, eq=False)
class DeviceArray:
    memory: Memory
    shape: tuple[int, ...]
    dtype: np.dtype[Any]

    @property
    def device(self) -> Device:
        return self.memory.device

    @property
    def pointer(self) -> int:
        return self.memory.pointer

    @property
    def nbytes(self) -> int:
        return self.memory.size

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray[Any, Any]:
        return np.asarray(self.device.download(self.pointer, np.empty(self.shape, self.dtype)), dtype)


class CudaBackend(Backend):
    name = "cuda"

    def __init__(self, shape: Shape) -> None:
        super().__init__(shape)
        self._device = current()
        self._arrays: dict[Node, Memory] = {}
        self._checkpoints: dict[Node, Memory] = {}
        self._programs: Recent[tuple[Node, ...], Program] = Recent(KEPT_PROGRAMS)
        self._loop: Program
        self._tuner: Tuner

    def write(self, target: Node, values: Held) -> None:
        if target not in self._arrays:
            self._arrays[target] = Memory(self._device, self.size(target))
        memory = self._arrays[target]
        if isinstance(values, DeviceArray) and (values.device, values.nbytes) == (self._device, memory.size):
            self._device.copy(memory.pointer, values.pointer, memory.size)
        else:
            host = np.broadcast_to(np.asarray(values, dtype_of(target)), target.type.shape(self.shape))
            self._device.upload(memory.pointer, host)
        self.touch([target])

    def copy(self, source: Node) -> Held:
        memory = Memory(self._device, self.size(source))
        self._device.copy(memory.pointer, self._arrays[source].pointer, memory.size)
        return DeviceArray(memory, source.type.shape(self.shape), dtype_of(source))

    def set_loop(self, updates: Mapping[Node, Node]) -> None:
        plan = make_plan(tuple(updates.values()), self.shape, self._device.card, tuple(updates))
        tuner = Tuner(plan)
        checkpoints = {
            field: self._checkpoints.get(field) or Memory(self._device, self.size(field)) for field in updates
        }
        self._loop = Program(self._device, plan, tuner.best, self._arrays)
        self._tuner, self._checkpoints = tuner, checkpoints

    def advance(self, count: int) -> Node | None:
        limit = min(BATCH_STEPS, BATCH_CELLS // (self.shape[0] * self.shape[1]))
        with self._device.active():
            self._tune(lambda trial: self._tuner.poll(trial, count))
            while count:
                batch = min(count, limit)
                failed = self._attempt(batch)
                if failed and batch == 1:
                    return failed
                if failed:  # the flag says only that some step failed, so close in on it by halves
                    limit = batch // 2
                else:
                    count -= batch
        return None

    def _attempt(self, count: int) -> Node | None:
        """Takes all of the steps, or none."""
        self._loop.refresh(self)
        self._checkpoint()
        before = self.step
        try:
            self._loop.loop(self.step, count)
            if not (failed := self._loop.failed()):
                self.step += count
        finally:
            if self.step == before:
                self._roll_back(self._loop)
        return failed

    def _checkpoint(self) -> None:
        for field, saved in self._checkpoints.items():
            self._device.copy(saved.pointer, self._arrays[field].pointer, saved.size)

    def _roll_back(self, program: Program) -> None:
        for field, saved in self._checkpoints.items():
            self._device.copy(self._arrays[field].pointer, saved.pointer, saved.size)
        program.forget()

    def _tune(self, work: Callable[[Trial], None]) -> None:
        before = self._tuner.best
        try:
            work(self._trial)
            if self._tuner.best != before:
                self._loop = Program(self._device, self._loop.plan, self._tuner.best, self._arrays)
        except OutOfMemoryError:
            self._tuner.stop()  # a trial needs a second set of buffers; the loop is as right without one

    def _trial(self, tuning: Tuning) -> tuple[float, int]:
        """A step's time with this tuning, and a checksum of a few steps' result. They are undone."""
        device, steps = self._device, 2 ** max(1, min(5, 25 - (self.shape[0] * self.shape[1]).bit_length()))
        program = Program(device, self._loop.plan, tuning, self._arrays)
        (checksum,) = device.load([CHECKSUM])
        total = device.holding(np.zeros(1, np.uint64))
        program.refresh(self)
        self._checkpoint()
        try:
            seconds = min(device.timed(lambda: program.loop(self.step, steps)) for _ in range(3))
            for field in self._checkpoints:
                checksum(self._arrays[field].pointer, self.size(field) // 4, total.pointer)
            return seconds / steps, int(device.download(total.pointer, np.empty(1, np.uint64))[0])
        finally:
            self._roll_back(program)

    def finish_tuning(self) -> None:
        """Does at once what `advance` does a little at a time."""
        with self._device.active():
            self._tune(self._tuner.finish)

    def buffer_bytes(self) -> int:
        """The memory that the fields and the step hold, without that of the views."""
        held = (*self._arrays.values(), *self._checkpoints.values())
        return self._loop.buffer_bytes + sum(memory.size for memory in held)

    def compute(self, roots: Sequence[Node], *, keep: bool = True) -> Sequence[DeviceArray]:
        def build() -> Program:
            return Program(
                self._device,
                make_plan(tuple(roots), self.shape, self._device.card),
                Tuning.usual(self.shape),
                self._arrays,
            )

        program = self._programs.get(tuple(roots), build) if keep else build()
        with self._device.active():
            program.refresh(self)
            results = program.run(self.step)
            if not keep:
                self._device.synchronize()  # its buffers are about to go
        shapes = [root.type.shape(self.shape) if root.type.rows or root.type.cols else () for root in roots]
        return [DeviceArray(*each) for each in zip(results, shapes, map(dtype_of, roots), strict=True)]

    def assign(self, target: Node, value: Node, *, keep: bool = True) -> bool:
        poison = reductions.sum_(
            maths.real(value) * 0 + maths.imag(value) * 0
        )  # zero, unless a cell is not finite
        values, total = self.compute([value, poison], keep=keep)
        if finite := bool(np.asarray(total) == 0):
            self.write(target, values)
        return finite
