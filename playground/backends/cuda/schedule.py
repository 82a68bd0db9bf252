"""Groups a graph into kernels, by first fit: each piece of work joins the earliest kernel that can take it.

Every kernel has the same outline. Results come in (stencils, a scan, or transforms from memory), cell-by-cell
work is done on them, and values go out (to memory, into reductions, or into transforms to memory).
"""

from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum

from playground.backends.cuda.lines import Transform
from playground.ir.graph import Node, walk, walk_until
from playground.ir.primitives import PRIMITIVES
from playground.ir.types import Domain, Shape

# Operations that read other cells than their own, and how many leading arguments they need in memory.
GATHERS = {"roll": 1, "sample": 1, "box": 1, "lookup": 1, "convolve": 2}
ANCHORS = {"fft_rows", "fft_cols", "cufft", "scan", "stencil", "sum", "min", "max"}
COSTS = {"random": 70, "sample": 60, "roll": 15, "box": 60, "convolve": 400, "colour": 10, "lookup": 10}

LOAD_COST = 10
WORTH_STORING = 30  # a value that costs more is loaded by later kernels, not worked out again
UNROLLED_LIMIT = 160  # transforms and scans repeat their cell work up to 64 times, so they take only so much
CHAIN_LIMIT = 2500  # past this a chain goes on in another kernel: compile time grows faster than its length
HALO_LIMIT = 80  # and a stencil's argument is worked out over its halo too
MOST_STENCILS = 8  # in one kernel: each holds a result in registers for every cell of a thread
LARGEST_TILE = (32, 64)
HALO_CELLS = 11_000  # what fits the 48 KB of shared memory that every card gives a block


class Kind(Enum):
    TILES = "cells"
    ROWS = "rows"
    COLUMNS = "columns"
    SCAN = "scan"
    ALONG = "reduce_lines"
    TOTAL = "reduce"
    CUFFT = "cufft"


@dataclass(eq=False)
class Kernel:
    kind: Kind
    shape: Shape
    transform: Transform | None = None
    incoming: list[Node] = field(default_factory=list)
    outgoing: list[Node] = field(default_factory=list)
    stores: list[Node] = field(default_factory=list)
    computed: set[Node] = field(default_factory=set)

    @property
    def writes(self) -> list[Node]:
        return [*self.stores, *self.outgoing]


def instructions(node: Node) -> int:
    return PRIMITIVES[node.op].cost if node.op in PRIMITIVES else COSTS.get(node.op, 0)


def cost(node: Node) -> int:
    """Roughly, instructions a cell. A number is worked out once for a thread, which is next to nothing."""
    return 0 if node.type.domain is Domain.SCALAR else instructions(node)


def halos(stencils: Sequence[Node]) -> dict[Node, tuple[int, int]]:
    """How far the stencils reach, down and right, into each of their sources."""
    reach: dict[Node, tuple[int, int]] = {}
    for stencil in stencils:
        down, right = reach.get(stencil.args[0], (0, 0))
        reach[stencil.args[0]] = (max(down, stencil.attr[0] // 2), max(right, stencil.attr[1] // 2))
    return reach


def schedule(
    roots: Sequence[Node], known: Container[Node], grid: Shape, transforms: Mapping[Node, Transform]
) -> list[Kernel]:
    """The kernels that store every root, given what is `known` beforehand."""
    order = walk_until(roots, known)
    depth: dict[Node, int] = {}
    for node in order:
        depth[node] = (
            0 if node in known else max((depth[arg] for arg in node.args), default=0) + (node.op in ANCHORS)
        )
    scheduler = _Scheduler(known, grid, transforms)
    wanted = set(roots)
    for node in sorted(order, key=depth.__getitem__):
        scheduler.place(node)
        if node in wanted:
            scheduler.store(node)
    return scheduler.kernels


class _Scheduler:
    def __init__(self, known: Container[Node], grid: Shape, transforms: Mapping[Node, Transform]) -> None:
        self.kernels: list[Kernel] = []
        self._known, self._grid, self._transforms = known, grid, transforms
        self._needs: dict[Node, int] = {}  # the last kernel whose results it uses
        self._follows: dict[Node, int] = {}  # the last kernel that must be over before it is worked out
        self._home: dict[Node, int] = {}  # the kernel that works it out, and could store it
        self._chain: dict[Node, int] = {}  # the instructions that lead to it from what is stored, or more

    def place(self, node: Node) -> None:
        if node in self._known:
            self._needs[node] = self._follows[node] = -1
        elif node.op in ANCHORS:
            index = self._home[node] = self._anchor(node)
            self._needs[node] = index
            self._follows[node] = index - (node in self.kernels[index].incoming)
        else:
            follows = [self.store(arg) for arg in node.args[: GATHERS.get(node.op, 0)]]
            for arg in node.args:
                follows.append(
                    self._follows[arg] if self._shape(arg) == self._shape(node) else self._needs[arg]
                )
            self._follows[node] = max(follows, default=-1)
            self._needs[node] = max([self._follows[node], *(self._needs[arg] for arg in node.args)])
            self._cut_if_long(node)

    def _cut_if_long(self, node: Node) -> None:
        chain = instructions(node) + sum(self._chain.get(arg, LOAD_COST) for arg in node.args)
        if chain > CHAIN_LIMIT:  # that sum is quick, but counts shared parts twice
            index = self._earliest(node)
            chain = sum(
                LOAD_COST if self._is_loaded(part, index) else instructions(part)
                for part in self._region(index, node)
            )
        if chain > CHAIN_LIMIT:
            self._needs[node] = self._follows[node] = self.store(node)
        else:
            self._chain[node] = chain

    def store(self, node: Node) -> int:
        """Has a value written to memory, and returns the kernel that does it."""
        if node in self._known:
            return -1
        if node not in self._home:
            index = next((i for i in self._able(node) if self._takes_store(i, node)), None)
            if index is None:
                index = self._new(Kind.TILES, node)
            self._fuse(index, node)
            self._home[node] = index
        kernel = self.kernels[self._home[node]]
        if node not in kernel.writes:
            kernel.stores.append(node)
        return self._home[node]

    def _takes_store(self, index: int, node: Node) -> bool:
        kind = self.kernels[index].kind
        if kind is Kind.TILES:
            return self._has_room(index, node, 2 * CHAIN_LIMIT)
        fused = kind in (Kind.ROWS, Kind.COLUMNS, Kind.SCAN) and index == self._needs[node]
        return fused and self._has_room(index, node)

    def _anchor(self, node: Node) -> int:
        source = node.args[0]
        if node.op == "cufft":
            self.store(source)
            index = self._new(Kind.CUFFT, source)
        elif node.op == "stencil":
            return self._stencil(node)
        elif node.op in ("fft_rows", "fft_cols"):
            return self._transform(node)
        elif node.op == "scan" or node.attr is not None:
            for arg in node.args:
                self._lighten(arg, UNROLLED_LIMIT // 2)
            index = self._new(Kind.SCAN if node.op == "scan" else Kind.ALONG, source)
            self._fuse(index, *node.args)
        else:
            totals = (i for i in self._able(source) if self.kernels[i].kind is Kind.TOTAL)
            index = next(totals, -1)
            index = self._new(Kind.TOTAL, source) if index < 0 else index
            self._fuse(index, source)
        (self.kernels[index].incoming if node.op == "scan" else self.kernels[index].outgoing).append(node)
        return index

    def _stencil(self, node: Node) -> int:
        self._lighten(node.args[0], HALO_LIMIT)
        start = max(self._home.get(node.args[0], 0), *(self._needs[arg] + 1 for arg in node.args))
        index = next((i for i in range(start, len(self.kernels)) if self._takes_stencil(i, node)), None)
        if index is None:
            index = self._new(Kind.TILES, node)
        self._fuse(index, *node.args)
        self.kernels[index].incoming.append(node)
        return index

    def _takes_stencil(self, index: int, node: Node) -> bool:
        kernel = self.kernels[index]
        if (
            kernel.kind is not Kind.TILES
            or kernel.shape != self._shape(node)
            or len(kernel.incoming) >= MOST_STENCILS
        ):
            return False
        rows, cols = LARGEST_TILE
        cells = sum(
            (rows + 2 * down) * (cols + 2 * right) for down, right in halos([*kernel.incoming, node]).values()
        )
        return cells <= HALO_CELLS and self._cost(index, node.args[0]) <= HALO_LIMIT

    def _transform(self, node: Node) -> int:
        source, transform = node.args[0], self._transforms[node]
        kind = Kind.ROWS if node.op == "fft_rows" else Kind.COLUMNS
        comes_in = node.attr == (kind is Kind.ROWS)
        if comes_in:
            candidates = list(range(self.store(source) + 1, len(self.kernels)))
        else:
            self._lighten(source, UNROLLED_LIMIT)
            candidates = [index for index in self._able(source) if self._has_room(index, source)]
        for index in candidates:
            kernel = self.kernels[index]
            if (
                kernel.transform == transform
                and len(kernel.incoming if comes_in else kernel.outgoing) < transform.capacity
            ):
                break
        else:
            index = self._new(kind, node if comes_in else source, transform)
        if not comes_in:
            self._fuse(index, source)
        (self.kernels[index].incoming if comes_in else self.kernels[index].outgoing).append(node)
        return index

    def _shape(self, node: Node) -> Shape:
        return node.type.shape(self._grid)

    def _new(self, kind: Kind, like: Node, transform: Transform | None = None) -> int:
        self.kernels.append(Kernel(kind, self._shape(like), transform))
        return len(self.kernels) - 1

    def _earliest(self, node: Node) -> int:
        return max(self._needs[node], self._follows[node] + 1)

    def _able(self, node: Node) -> list[int]:
        """The kernels in which a thread could work out this value for its own cells."""
        return [
            index
            for index in range(self._earliest(node), len(self.kernels))
            if self.kernels[index].shape == self._shape(node)
        ]

    def _is_loaded(self, node: Node, index: int) -> bool:
        return node in self._known or self._home.get(node, index) < index

    def _region(self, index: int, *roots: Node) -> list[Node]:
        """What a kernel would work out or load for these values."""

        def below(node: Node) -> Sequence[Node]:
            return (
                ()
                if node.op in ANCHORS or self._is_loaded(node, index)
                else node.args[GATHERS.get(node.op, 0) :]
            )

        return walk(roots, below)

    def _weight(self, node: Node, index: int) -> int:
        return (
            LOAD_COST * (node.type.domain is not Domain.SCALAR)
            if self._is_loaded(node, index)
            else cost(node)
        )

    def _cost(self, index: int, node: Node) -> int:
        return sum(self._weight(part, index) for part in self._region(index, node))

    def _has_room(self, index: int, node: Node, limit: int = UNROLLED_LIMIT) -> bool:
        work = self.kernels[index].computed.union(self._region(index, node))
        return sum(self._weight(part, index) for part in work) <= limit

    def _lighten(self, node: Node, limit: int) -> None:
        """Has an argument stored first if it is too much to fuse, or if it takes many arrays to make."""
        if self._cost(len(self.kernels), node) > limit:
            self.store(node)

    def _fuse(self, index: int, *roots: Node) -> None:
        kernel = self.kernels[index]
        weights: dict[Node, int] = {}
        for node in self._region(index, *roots):
            kernel.computed.add(node)
            weights[node] = self._weight(node, index)
            if self._is_loaded(node, index):
                self.store(node)
            elif node.op in ANCHORS:
                weights[node] = WORTH_STORING  # a later kernel could only have it from memory
            else:
                weights[node] += sum(weights.get(arg, 0) for arg in node.args)
                if weights[node] > WORTH_STORING and self._shape(node) == kernel.shape:
                    self._home.setdefault(node, index)
