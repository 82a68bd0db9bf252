"""The scheduler's output, a `Plan` of buffers and kernels, and its input from a back end, a `Target`."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import Enum
from typing import NamedTuple

from playground.core.ir.graph import Node
from playground.core.ir.ops import Op
from playground.core.ir.types import Dtype, Precision, Shape, blocks_for
from playground.core.schedule.fft import Stockham

# The uniforms begin with these 32-bit words, as in kernels/cuda/cell.cuh. The plan's numbers follow.
FAILED, STEP, SEED_LOW, SEED_HIGH, EPOCH_LOW, _PADDING, HEADER_WORDS = range(7)
ALIGNMENT = 256  # bytes, as an array of its own would have


class BatchAxis(NamedTuple):
    """A plan's batch axis: how many loops each kernel works on at once."""

    size: int
    own: frozenset[Node]  # the parameters and arrays that differ among them. The seed always may


class KernelKind(Enum):
    """How a kernel goes over its cells. The values are the kernels' names in generated code."""

    TILES = "cells"  # cell work and stencils, tile by tile
    ROWS = "rows"  # transforms along the rows, with cell work between them
    COLUMNS = "columns"  # the same down the columns
    SCAN = "scan"  # a scan, or a box along the rows
    SLIDE = "slide"  # a box down the columns, as a sliding window
    PATCHES = "patches"  # several stages of cell work and stencils, held in registers
    TEMPORAL_BLOCK = "temporal_block"  # several whole steps of those
    REDUCE_LINES = "reduce_lines"  # a reduction along one axis
    REDUCE = "reduce"  # reductions over both axes, with any of the work of tiles
    SCATTER = "scatter"  # a deposit
    LIBRARY_FFT = "library_fft"  # a transform too long to fuse


@dataclass(frozen=True)
class PatchShape:
    """A rectangle of cells that a block of threads can hold in registers."""

    rows: int
    cols: int
    thread_rows: int  # each thread holds a smaller rectangle
    thread_cols: int
    arrays: int  # the words that each cell has room for
    most_shared_words: int  # for one exchange
    resident: int  # the patches that a processor works on at once
    shuffles: bool  # whether threads side by side can read each other's registers

    @property
    def thread_cells(self) -> int:
        return self.thread_rows * self.thread_cols

    @property
    def threads(self) -> int:
        return self.rows * self.cols // self.thread_cells

    def shared_words(self, reach: int) -> int:
        """The shared memory that it takes to exchange a value, of which so many rows are read up and down."""
        return self.cols * (self.rows // self.thread_rows * reach if self.shuffles else self.rows)

    def rounded_rim(self, rows: int, cols: int) -> Shape:
        """A rim that is at least this wide. With shuffles, a thread's cells are all kept or all spoilt."""
        down, right = (self.thread_rows, self.thread_cols) if self.shuffles else (1, 1)
        return blocks_for(rows, down) * down, blocks_for(cols, right) * right


class PatchStage(NamedTuple):
    """The work on a patch between two exchanges."""

    loads: tuple[Node, ...]
    arriving: tuple[Node, ...]  # the stencils and rolls of what the stage before exchanged
    results: tuple[Node, ...]  # what is exchanged, stored, or needed by a later stage
    exchanged: tuple[tuple[Node, tuple[Node, ...]], ...]  # each value, with the nodes that read it
    words: int  # that a cell holds at the stage's end


@dataclass(frozen=True)
class Patch:
    """How a kernel goes over the grid in overlapping patches."""

    shape: PatchShape
    rim: Shape  # the rows and columns at each side that are worked out, but not kept
    steps: int
    reloaded: frozenset[Node]  # the arrays that are loaded by each stage that reads them
    stages: tuple[PatchStage, ...] = ()

    @property
    def kept(self) -> Shape:
        return self.shape.rows - 2 * self.rim[0], self.shape.cols - 2 * self.rim[1]

    @property
    def held_throughout(self) -> list[Node]:
        """The arrays that a temporal block loads before its first step."""
        loads = dict.fromkeys(node for stage in self.stages for node in stage.loads)
        return [node for node in loads if self.steps > 1 and node not in self.reloaded]

    def count(self, grid: Shape) -> int:
        return blocks_for(grid[0], self.kept[0]) * blocks_for(grid[1], self.kept[1])


@dataclass(frozen=True, eq=False)
class Kernel:
    """One fused pass: collective operations that come in, cell work on them, and values that go out."""

    kind: KernelKind
    shape: Shape  # of the cells that it works on
    axis: int | None  # that its lines lie along, if it works by lines
    fft: Stockham | None
    incoming: tuple[Node, ...]  # stencils, a scan, or transforms of what is in memory
    work: tuple[Node, ...]  # the cell-by-cell work, each node after its arguments
    stores: tuple[Node, ...]
    outgoing: tuple[Node, ...]  # reductions, a deposit or transforms, whose results are stored
    reads: tuple[Node, ...]
    scattered: frozenset[Node]  # the reads of which a cell needs more than its own
    patch: Patch | None = None

    @property
    def writes(self) -> tuple[Node, ...]:
        return *self.stores, *self.outgoing

    @property
    def is_crowded(self) -> bool:
        """Whether it has more values to store than a thread can hold. It then overwrites nothing it reads."""
        return self.kind is KernelKind.TILES and len(self.stores) > 64

    def users(self, value: Node) -> list[Node]:
        """The kernel's nodes that take a value as an argument."""
        return [node for node in (*self.incoming, *self.work, *self.outgoing) if value in node.args]


@dataclass(frozen=True)
class Buffer:
    """The layout of an array in memory."""

    shape: Shape
    dtype: Dtype = Dtype.FLOAT32
    strip: int = 0  # columns that are stored together, top to bottom; 0 for plain rows
    members: int = 0  # of a stack, which holds such an array for each; 0 for a single or shared one

    @classmethod
    def of(cls, node: Node, grid: Shape, strip: int = 0, members: int = 0) -> "Buffer":
        return cls(node.shape(grid), node.type.dtype, strip, members)

    @property
    def member(self) -> "Buffer":
        """The layout of one member's array in a stack."""
        return replace(self, members=0)

    @property
    def pitch(self) -> int:
        """Bytes from one member's array to the next's."""
        size = self.member.nbytes if self.members else 0
        return size if self.shape == (1, 1) else blocks_for(size, ALIGNMENT) * ALIGNMENT

    @property
    def storage(self) -> "Buffer":
        """The layout that is allocated. A stack is a row of words for each member."""
        return Buffer((self.members, self.pitch // 4)) if self.members else self

    @property
    def nbytes(self) -> int:
        if self.members:
            return self.members * self.pitch
        (rows, cols), strip = self.shape, self.strip or 1
        return rows * blocks_for(cols, strip) * strip * 4 * self.dtype.words


@dataclass(frozen=True, eq=False)
class Dispatch:
    """A kernel, with the buffers that it runs on."""

    kernel: Kernel
    buffers: tuple[int, ...]  # for its reads, and then for its writes


@dataclass(frozen=True, eq=False)
class Stage:
    """Dispatches that run together, in order."""

    dispatches: tuple[Dispatch, ...] = ()
    scratch: tuple[int, ...] = ()  # the buffers that nothing needs once it is over
    leaves: tuple[Node, ...] = ()  # it must run again when the seed or one of these changes


@dataclass(frozen=True, eq=False)
class TemporalBlock:
    """The main stage's one kernel, in a form that takes several steps, and swaps the buffers once."""

    steps: int
    dispatch: Dispatch
    updates: tuple[tuple[Node, Node], ...]  # each field, and the value that it has at the next step


@dataclass(frozen=True, eq=False)
class Plan:
    """All that a back end needs to run some graphs, as plain data. Buffers are named by their index."""

    grid: Shape
    buffers: tuple[Buffer, ...]
    uniforms: Mapping[Node, int]  # each number that the host computes, and its first word
    inputs: Mapping[Node, int]  # the caller's arrays
    constants: Mapping[Node, int]  # tables and palettes
    setup: tuple[Stage, ...]  # the work hoisted out of the step
    prologue: Stage  # the transforms that the step before would have started
    main: Stage
    outputs: tuple[int, ...]  # unless it is a loop, which leaves its results in its inputs
    swaps: tuple[tuple[int, int], ...]  # buffers that trade places after each step
    fields: tuple[Node, ...]  # the inputs that a loop changes
    guards: Mapping[Node, int]  # a result that is not finite raises FAILED to this; the first has the most
    members: int = 0  # of a batch, each with a row of uniforms; 0 for a single loop
    temporal_block: TemporalBlock | None = None
    precision: Precision = "float32"

    def members_of(self, dispatch: Dispatch) -> int:
        """The number of members that a dispatch runs for, or 0 if the batch shares its work."""
        return self.buffers[dispatch.buffers[-1]].members

    @property
    def stages(self) -> tuple[Stage, ...]:
        return *self.setup, self.prologue, self.main

    @property
    def dispatches(self) -> list[Dispatch]:
        blocks = [self.temporal_block.dispatch] if self.temporal_block else []
        return [*(dispatch for stage in self.stages for dispatch in stage.dispatches), *blocks]

    @property
    def uniform_words(self) -> int:
        """The length of a member's uniforms, which is even so that a float64 is aligned."""
        return HEADER_WORDS + 2 * blocks_for(sum(node.type.dtype.words for node in self.uniforms), 2)


Rewrite = Callable[[Sequence[Node], Shape, "Target"], list[Node]]


@dataclass(frozen=True)
class Target:
    """A back end's abilities and limits. Costs are for one cell, in the units of `Spec.cost`."""

    rewrites: tuple[Rewrite, ...]  # from `rewrites.py`: they leave only what the renderer can write
    host_ops: frozenset[Op]  # what the host may work out of the parameters, to pass in as uniforms
    hoist_above: int  # an unchanging value that costs no more is computed again, not loaded
    line_cost: int  # the most cell work that a transform takes into its kernel
    scan_cost: int  # the same for a scan
    halo_cost: int | None  # the same for a stencil's argument; None if that must be in memory
    fuses_reductions: bool  # if not, a reduction or a deposit reads its arguments from memory
    in_place: bool  # whether all of a kernel's stores follow all of its loads
    reduction_cost: int = (
        400  # the most cell work beside a reduction, whose threads take 8 cells however long
    )
    shared_bytes: int | None = None  # a line must fit this, to be transformed in a kernel; None for any line
    mixes_work: bool = False  # whether a kernel can take all the transforms, scans and stencils of its axis
    row_only: frozenset[Op] = frozenset()  # what a kernel that walks down columns cannot work out
    patch_shapes: tuple[PatchShape, ...] = ()  # in which it can fuse stencils' stages and steps
    processors: int = 1  # that each work on a patch at once
    memory_cost: int = 35  # of loading or storing a word, when choosing patches
    blocked_steps: int = 0  # that a stencil loop may take in one pass over memory, at most
    pairs_doubles: bool = False  # whether a float64 uniform is given as two float32 that add up to it
    strip: int = 0  # columns of a spectrum that are stored together; 0 for plain rows
    bindings: tuple[int, int] | None = None  # how many a kernel has for its arrays, and the bytes of each
    precision: Precision = "float32"

    def can_bind(self, arrays: Collection[Node], grid: Shape, members: int) -> bool:
        """Whether one kernel can surely reach all these. Small arrays can share a binding."""
        if not self.bindings:
            return True
        count, size = self.bindings
        needed = sum(Buffer.of(node, grid, members=members).nbytes for node in arrays)
        return len(arrays) <= count or 2 * needed <= count * size
