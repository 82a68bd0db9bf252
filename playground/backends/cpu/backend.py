"""Holds the fields as NumPy arrays and runs programs on them."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from playground.backends.base import KEPT_PROGRAMS, Backend, Held, dtype_of
from playground.backends.cpu import memory
from playground.backends.cpu.program import Program, is_finite
from playground.backends.recent import Recent
from playground.ir.graph import Node
from playground.ir.types import Shape


class CpuBackend(Backend):
    name = "cpu"

    def __init__(self, shape: Shape) -> None:
        super().__init__(shape)
        self._arrays: dict[Node, np.ndarray] = {}
        self._programs: Recent[tuple[Node, ...], Program] = Recent(KEPT_PROGRAMS)
        self._targets: list[Node] = []
        self._loop: Program

    def check_room(self, targets: Iterable[Node]) -> None:
        memory.require(sum(map(self.size, targets)))

    def write(self, target: Node, values: Held) -> None:
        if target not in self._arrays:
            self._arrays[target] = memory.allocate(target.type.shape(self.shape), dtype_of(target))
        self._arrays[target][...] = np.asarray(values)
        self.touch([target])

    def copy(self, source: Node) -> Held:
        memory.require(self._arrays[source].nbytes)
        return self._arrays[source].copy()

    def set_loop(self, updates: Mapping[Node, Node]) -> None:
        self._loop = Program(list(updates.values()), self, updates.keys())
        self._targets = list(updates)

    def advance(self, count: int) -> Node | None:
        for _ in range(count):
            results = self._loop.run(self._arrays, self)
            if (failure := self._loop.first_failure()) is not None:
                return self._targets[failure]
            for index, (target, values) in enumerate(zip(self._targets, results, strict=True)):
                self._loop.replace(index, self._arrays[target])
                self._arrays[target] = values
            self.step += 1
        return None

    def compute(self, roots: Sequence[Node], *, keep: bool = True) -> Sequence[np.ndarray]:
        program = (
            self._programs.get(tuple(roots), lambda: Program(roots, self)) if keep else Program(roots, self)
        )
        return program.run(self._arrays, self)

    def assign(self, target: Node, value: Node, *, keep: bool = True) -> bool:
        (values,) = self.compute([value], keep=keep)
        if finite := is_finite(values):
            self.write(target, values)
        return finite
