"""What a back end must offer: a target for the compiler, memory, and a way to launch a plan's kernels."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any, Literal, Protocol

import numpy as np
import psutil

from playground.core.ir.graph import Node
from playground.core.ir.meanings import Environment
from playground.core.ir.types import Precision, Shape, blocks_for
from playground.core.schedule.plan import Buffer, Dispatch, Plan, Target

BUSY_CELLS = 1 << 21  # a launch of so many fills a large GPU
BATCH_WORK = 1 << 39  # the cells that it steps in a few seconds
MOST_STEPS_AT_ONCE = 4096


class Array(Protocol):
    """An array where its back end keeps it. `numpy.asarray` brings it to the host, from any thread."""

    @property
    def nbytes(self) -> int: ...

    @property
    def shape(self) -> tuple[int, ...]: ...

    @property
    def dtype(self) -> np.dtype[Any]: ...

    def __array__(self) -> np.ndarray[Any, Any]: ...


class Stepper(Protocol):
    """What takes a loop's steps: a `Loop`, or something that wraps one, as CUDA's autotuner does."""

    def advance(self, env: Environment, count: int, sampler: Any = None) -> Node | None:
        """Take steps in `env`. Stop short of one that leaves a field not finite, and return that field."""

    def warm_up(self) -> None:
        """Compile, on any thread, whatever would otherwise wait for the first step."""


class BatchStepper(Protocol):
    """What takes a batch's steps: a `BatchLoop`, or a back end's own kind of one."""

    nbytes: int

    def advance(self, env: Environment, count: int, sampler: Any = None) -> np.ndarray: ...


class OuterSum(Protocol):
    """A running sum of `lines[rows] @ lines[cols].T`, which is how a matrix gets its gradient."""

    def add(self) -> None:
        """Add the product of the lines as they are now. It may be replayed."""

    def take(self) -> np.ndarray:
        """Bring the sum to the host, and start again from zero."""


PixelFormat = Literal["rgb24", "yuv420p"]


def fetched_shape(pixels: Array, format: PixelFormat) -> tuple[int, ...]:
    """The shape of a picture's bytes. YUV's three planes lie one below the other, and have even sides."""
    rows, cols = pixels.shape
    return (rows, cols, 3) if format == "rgb24" else (3 * blocks_for(rows, 2), 2 * blocks_for(cols, 2))


# Takes the uniforms, how many steps it is ahead of their count, and the dispatch's buffers.
Launcher = Callable[..., None]
Planner = Callable[[Target], Plan]  # a runtime that tunes itself plans for more than one target


class Runtime(ABC):
    """A device's memory and launches, for one grid. Work is done in order, but may finish later."""

    name: str
    target: Target
    compiles_on_threads = False  # whether several threads compile plans sooner than one
    cells_at_once = 0  # stepped between two looks at the NaN flag: few enough for Ctrl-C to be heard

    def __init__(self, grid: Shape, precision: Precision = "float32") -> None:
        self.grid, self.precision = grid, precision

    def buffer(self, node: Node, members: int = 0) -> Buffer:
        """The layout of a value's array here."""
        return Buffer(node.shape(self.grid), node.type.dtype.at(self.precision), members=members)

    @abstractmethod
    def allocate(self, buffer: Buffer) -> Array: ...

    @abstractmethod
    def write(self, target: Any, values: Array) -> None:
        """Copies in an array of the same shape and type, from the host or from any back end."""

    @abstractmethod
    def view(self, whole: Any, offset: int, buffer: Buffer) -> Array:
        """The memory of another array from `offset` bytes on, as an array of this kind."""

    def member(self, stack: Array, buffer: Buffer, index: int) -> Array:
        """One member's part of a batch's array."""
        return self.view(stack, index * buffer.pitch, buffer.member)

    @abstractmethod
    def set_word(self, target: Any, index: int, word: int) -> None:
        """Set one 32-bit word in every row."""

    @abstractmethod
    def fetch(self, pixels: Any, format: PixelFormat) -> np.ndarray:
        """Convert RGBA8 pixels where they are, and bring them to the host. YUV is BT.709, limited range."""

    @abstractmethod
    def load(self, plan: Plan) -> Mapping[Dispatch, Launcher]:
        """Renders and compiles the kernels."""

    @abstractmethod
    def outer_sum(self, lines: Any, rows: Sequence[int], cols: Sequence[int]) -> OuterSum:
        """Start a sum of products between some rows of an array, whose length is a multiple of 64."""

    def steps_at_once(self, members: int = 1) -> int:
        """How many steps to take between two looks at the NaN flag."""
        return max(1, min(MOST_STEPS_AT_ONCE, self.cells_at_once // (members * math.prod(self.grid))))

    def free_memory(self) -> int:
        """The free bytes where the arrays are kept."""
        return psutil.virtual_memory().available

    def batch_members(self, nbytes: int, work: int) -> int:
        """How many members suit one batch, if each has so many bytes, and so many cells to step in all.

        That is enough to keep the device busy, and no more than it can finish in a few seconds.
        """
        least = BUSY_CELLS // math.prod(self.grid)
        return max(least, min(4 * least, BATCH_WORK // work))

    def check_room(self, nbytes: int) -> None:  # noqa: B027
        """Refuses what will not fit, where allocating it would be slow to find that out."""

    def warm_up(self, launchers: Mapping[Dispatch, Launcher]) -> None:  # noqa: B027
        """Compiles whatever `load` left for the first launch."""

    def wait(self) -> None:  # noqa: B027
        """Returns when all work is done."""

    def active(self) -> AbstractContextManager[object]:
        """The context inside which launchers must be called."""
        return nullcontext()

    def replay(self, key: object, buffers: list[Any], enqueue: Callable[[], None]) -> None:
        """Make the launches of `enqueue`, which are the same whenever `key` and `buffers` are."""
        enqueue()

    @abstractmethod
    def loop(self, planner: Planner) -> Stepper: ...

    @abstractmethod
    def batch_loop(self, plan: Plan) -> BatchStepper: ...
