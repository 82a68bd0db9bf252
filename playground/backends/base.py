"""What every back end offers, and the state that a graph reads."""

import math
from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any, Protocol

import numpy as np

from playground.ir.graph import Node
from playground.ir.types import Shape

KEPT_PROGRAMS = 12  # views, brushes and readouts that stay built; the window uses fewer at once


class Held(Protocol):
    """An array where its back end keeps it. `numpy.asarray` brings it to the host, from any thread.

    One on the GPU also has `pointer`, the address of its rows, and `device`, whose stream fills it.
    """

    @property
    def nbytes(self) -> int: ...

    @property
    def shape(self) -> tuple[int, ...]: ...

    def __array__(self) -> np.ndarray[Any, Any]: ...


def dtype_of(node: Node) -> np.dtype[Any]:
    return np.dtype(np.complex64 if node.type.complex else np.float32)


class Backend(ABC):
    """Arrays are keyed by their `input` node, and every graph given here is already lowered."""

    name: str

    def __init__(self, shape: Shape) -> None:
        self.shape = shape
        self.seed = 0
        self.step = 0
        self.params: dict[str, float] = {}
        self._writes: dict[Node, int] = {}

    def touch(self, targets: Iterable[Node]) -> None:
        for target in targets:
            self._writes[target] = self._writes.get(target, 0) + 1

    def stamp(self, leaves: Iterable[Node]) -> Hashable:
        """Differs whenever a value made from these parameters and arrays would."""
        return self.seed, *(
            repr(self.params[leaf.attr]) if leaf.op == "param" else self._writes[leaf] for leaf in leaves
        )

    def size(self, node: Node) -> int:
        """In bytes."""
        return math.prod(node.type.shape(self.shape)) * dtype_of(node).itemsize

    def check_room(self, targets: Iterable[Node]) -> None:  # noqa: B027
        """Refuses arrays that will not all fit, where allocating them would be slow to find that out."""

    @abstractmethod
    def write(self, target: Node, values: Held) -> None:
        """Copies an array in."""

    @abstractmethod
    def copy(self, source: Node) -> Held:
        """A copy that later steps leave alone."""

    @abstractmethod
    def set_loop(self, updates: Mapping[Node, Node]) -> None:
        """Makes this the step. If it cannot be built, the old one stays."""

    @abstractmethod
    def advance(self, count: int) -> Node | None:
        """Takes steps. Stops short of one that would leave a field not finite, and returns that field."""

    @abstractmethod
    def compute(self, roots: Sequence[Node], *, keep: bool = True) -> Sequence[Held]:
        """The roots' values now, valid until the next call. `keep` holds the program for another time."""

    @abstractmethod
    def assign(self, target: Node, value: Node, *, keep: bool = True) -> bool:
        """Sets an array to a value of the same type, unless that is not finite; says whether it did."""
