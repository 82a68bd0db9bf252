"""Groups a graph into kernels, by first fit: each piece of work joins the earliest that can take it."""

from collections.abc import Container, Sequence, Set
from dataclasses import dataclass, field

from playground.core.ir.graph import Node, walk, walk_until
from playground.core.ir.ops import Edge, Op
from playground.core.ir.specs import COLLECTIVE, REDUCTIONS, SPECS
from playground.core.ir.types import Domain, Shape
from playground.core.schedule.fft import Pass, Stockham
from playground.core.schedule.plan import Kernel, KernelKind, Target

LOAD_COST = 10
WORTH_STORING = 30  # a value that costs more is loaded by later kernels, not worked out again
CHAIN_LIMIT = 2500  # past this a chain goes on in another kernel: compile time grows faster than its length
MOST_REDUCTIONS = 64  # in one kernel, for the same reason
STENCIL_REGISTERS = 64  # in one kernel: each stencil holds a result for every cell of a thread
MOST_TILE_ITEMS, FEWEST_TILE_ITEMS = 8, 2  # a thread's cells, in a tile of 4 by 64 threads
HALO_CELLS = 11_000  # of float32: what fits the 48 KB of shared memory that every card gives a block

_SWEEP_KINDS = (KernelKind.TILES, KernelKind.ROWS, KernelKind.COLUMNS, KernelKind.SCAN, KernelKind.SLIDE)


def cost(node: Node) -> int:
    """A node's rough cost, in instructions a cell. A scalar serves many cells, so it counts as 0."""
    return 0 if node.type.domain is Domain.SCALAR else SPECS[node.op].cost


def _multiplies(nodes: Set[Node]) -> bool:
    """Whether a matrix is among some work, which a kernel of tiles does faster than any other."""
    return any(node.op is Op.MATMUL for node in nodes)


def _product_of(node: Node) -> object:
    """What the channels of one matrix product have in common. None for any other node."""
    return (node.args, node.attr.transposed) if node.op is Op.MATMUL else None


def cell_args(node: Node) -> Sequence[Node]:
    """The arguments that a node needs at its own cell, and so need not be in memory."""
    return node.args[SPECS[node.op].stored_args :]


def halos(stencils: Sequence[Node]) -> dict[tuple[Node, Edge], tuple[int, int]]:
    """How far the stencils reach, down and right, into each of their sources with each kind of edge."""
    reach: dict[tuple[Node, Edge], tuple[int, int]] = {}
    for stencil in stencils:
        rows, cols, edge = stencil.attr
        down, right = reach.get((stencil.args[0], edge), (0, 0))
        reach[stencil.args[0], edge] = (max(down, rows // 2), max(right, cols // 2))
    return reach


def fit_a_tile(stencils: Sequence[Node], items: int) -> bool:
    """Whether a tile has the registers and shared memory for these, when a thread has so many cells."""
    cells = sum((4 * items + 2 * down) * (64 + 2 * right) for down, right in halos(stencils).values())
    words = max((each.type.dtype.words for each in stencils), default=1)
    return len(stencils) * items * words <= STENCIL_REGISTERS and cells * words <= HALO_CELLS


def schedule(
    roots: Sequence[Node], stored: Set[Node], numbers: Set[Node], grid: Shape, target: Target
) -> list[Kernel]:
    """Group the work for the roots into kernels, given what is `stored` already and the host's `numbers`."""
    known = stored | numbers
    order = walk_until(roots, known)
    depth: dict[Node, int] = {}
    for node in order:
        deepest = 0 if node in known else max((depth[arg] for arg in node.args), default=0)
        depth[node] = deepest + (node.op in COLLECTIVE and node not in known)
    scheduler = _Scheduler(known, grid, target)
    wanted = set(roots)
    order = sorted(order, key=depth.__getitem__)
    for node in order:
        scheduler.place(node)
        if node in wanted and node.type.domain is not Domain.SCALAR:
            scheduler.store(node)
    for node in reversed(order):  # single numbers wait, so that the kernel of the last can take them all
        if node in wanted:
            scheduler.store(node)
    if not target.mixes_work:
        scheduler.delay_stencils(wanted, numbers)
    return scheduler.finished(numbers)


@dataclass(eq=False)
class _OpenKernel:
    """A kernel that can still take more work."""

    kind: KernelKind
    shape: Shape
    axis: int | None
    fft: Stockham | None
    incoming: list[Node] = field(default_factory=list)
    outgoing: list[Node] = field(default_factory=list)
    stores: list[Node] = field(default_factory=list)
    computed: set[Node] = field(default_factory=set)

    def finished(self, available: Container[Node], numbers: Container[Node]) -> Kernel:
        def children(node: Node) -> Sequence[Node]:
            return () if node in available else node.args

        collective = (*self.incoming, *self.outgoing)
        reached = walk([*self.incoming, *self.stores, *self.outgoing], children)
        work = [node for node in reached if node not in available and node not in collective]
        reads = [node for node in reached if node in available and node not in numbers]
        scattered = {arg for node in work for arg in node.args[: SPECS[node.op].stored_args]}
        scattered.update(walk([node.args[0] for node in self.incoming if node.op is Op.STENCIL], children))
        scattered.update(node.args[0] for node in self.incoming if self.kind is KernelKind.SLIDE)
        reads_anywhere = self.kind in (KernelKind.LIBRARY_FFT, KernelKind.SCATTER)
        scattered.update(node for node in reads if reads_anywhere or not (node.type.rows and node.type.cols))
        return Kernel(
            self.kind, self.shape, self.axis, self.fft, tuple(self.incoming), tuple(work), tuple(self.stores),
            tuple(self.outgoing), tuple(reads), frozenset(scattered.intersection(reads)),
        )  # fmt: skip


class _Scheduler:
    """Places nodes in kernels, each after its arguments. A kernel is named by its index."""

    def __init__(self, known: Set[Node], grid: Shape, target: Target) -> None:
        self.kernels: list[_OpenKernel] = []
        self._known, self._grid, self._target = known, grid, target
        self._needs: dict[Node, int] = {}  # the last kernel whose results it uses
        self._follows: dict[Node, int] = {}  # the last kernel that must be over before it is worked out
        self._home: dict[Node, int] = {}  # the kernel that works it out, and could store it
        self._products: dict[object, list[Node]] = {}  # the channels of each
        self._chain: dict[Node, int] = {}  # the instructions that lead to it from what is stored, or more

    def finished(self, numbers: Container[Node]) -> list[Kernel]:
        available, kernels = set(self._known), []
        for group in self.kernels:
            kernels.append(group.finished(available, numbers))
            available.update(kernels[-1].writes)
        return kernels

    def delay_stencils(self, roots: Container[Node], numbers: Container[Node]) -> None:
        """Move each stencil that is stored for only one kernel into that one, if its source is in memory."""
        kernels = self.finished(numbers)
        in_memory = {*self._known, *(node for kernel in kernels for node in kernel.writes)}
        readers: dict[Node, list[int]] = {}
        for index, kernel in enumerate(kernels):
            for node in kernel.reads:
                readers.setdefault(node, []).append(index)
        for kernel, first in zip(kernels, self.kernels, strict=True):
            for node in kernel.incoming:
                is_free = node.op is Op.STENCIL and node not in roots and not kernel.users(node)
                if is_free and in_memory.issuperset(node.args) and len(readers.get(node, ())) == 1:
                    (index,) = readers[node]
                    if node not in kernels[index].scattered and self._takes_stencil(index, node):
                        first.incoming.remove(node)
                        first.stores.remove(node)
                        self.kernels[index].incoming.append(node)
                        in_memory.remove(node)
        self.kernels = [each for each in self.kernels if each.stores or each.outgoing]

    def place(self, node: Node) -> None:
        if node in self._known:
            self._needs[node] = self._follows[node] = -1
        elif node.op in COLLECTIVE:
            index = self._home[node] = self._collective(node)
            self._needs[node] = index
            self._follows[node] = index - (node in self.kernels[index].incoming)
        else:
            follows = [self.store(arg) for arg in node.args[: SPECS[node.op].stored_args]]
            for arg in node.args:
                follows.append(
                    self._follows[arg] if self._shape(arg) == self._shape(node) else self._needs[arg]
                )
            self._follows[node] = max(follows, default=-1)
            self._needs[node] = max([self._follows[node], *(self._needs[arg] for arg in node.args)])
            if product := _product_of(node):
                self._products.setdefault(product, []).append(node)
            self._cut_long_chain(node)

    def _cut_long_chain(self, node: Node) -> None:
        chain = SPECS[node.op].cost + sum(self._chain.get(arg, LOAD_COST) for arg in node.args)
        if chain > CHAIN_LIMIT:  # that sum is quick, but counts shared parts twice
            index = self._earliest(node)
            chain = sum(
                LOAD_COST if self._is_loaded(part, index) else SPECS[part.op].cost
                for part in self._region(index, node)
            )
        if chain > CHAIN_LIMIT:
            self._needs[node] = self._follows[node] = self.store(node)
        else:
            self._chain[node] = chain

    def store(self, node: Node) -> int:
        """Have a value written to memory, and return the kernel that does it."""
        if node in self._known:
            return -1
        if node not in self._home:
            index = next((i for i in self._candidates(node) if self._takes_store(i, node)), None)
            if index is None:
                index = self._new_kernel(KernelKind.TILES, node)
            self._fuse(index, node)
            self._home[node] = index
        kernel = self.kernels[self._home[node]]
        if node not in kernel.stores and node not in kernel.outgoing:
            kernel.stores.append(node)
        return self._home[node]

    def _takes_store(self, index: int, node: Node) -> bool:
        kind = self.kernels[index].kind
        if kind is KernelKind.TILES:
            return self._has_room(index, node, 2 * CHAIN_LIMIT)
        if self._reduces_tiles(index):
            return self._has_room(index, node, self._target.reduction_cost)
        fused = kind in _SWEEP_KINDS and index == self._needs[node]
        limit = (
            self._target.line_cost
            if kind in (KernelKind.ROWS, KernelKind.COLUMNS)
            else self._target.scan_cost
        )
        return fused and self._has_room(index, node, limit)

    def _collective(self, node: Node) -> int:
        """Find or start the kernel for a collective operation, and add the operation to it."""
        if node.op in REDUCTIONS:
            index, comes_in = self._reduction(node), False
        elif node.op is Op.FFT:
            comes_in = node.attr.inverse == (node.attr.axis == 1)
            index = self._transform(node, comes_in)
        elif node.op is Op.LIBRARY_FFT:
            self.store(node.args[0])
            index, comes_in = self._new_kernel(KernelKind.LIBRARY_FFT, node.args[0]), False
        elif node.op in (Op.DEPOSIT, Op.FIXED_DEPOSIT):
            index, comes_in = self._scatter(node), False
        elif node.op is Op.STENCIL:
            index, comes_in = self._stencil(node), True
        elif node.op is Op.BOX and node.attr.axis == 0 and not self._target.mixes_work:
            self.store(node.args[0])
            index, comes_in = self._new_kernel(KernelKind.SLIDE, node, 0), True
            self._fuse(index, *node.args)
        else:
            index, comes_in = self._along_lines(KernelKind.SCAN, node, node.attr.axis), True
        (self.kernels[index].incoming if comes_in else self.kernels[index].outgoing).append(node)
        return index

    def _reduction(self, node: Node) -> int:
        (source,), axis = node.args, node.attr
        if not self._target.fuses_reductions:
            self.store(source)
            return self._new_kernel(
                KernelKind.REDUCE if axis is None else KernelKind.REDUCE_LINES, source, axis
            )
        if axis is not None:
            return self._along_lines(KernelKind.REDUCE_LINES, node, axis)
        self._store_if_costly(source, self._target.reduction_cost)
        fitting = (
            index
            for index in self._candidates(source)
            if self._walks_alike(index, KernelKind.TILES, source, None)
            and len(self.kernels[index].outgoing) < MOST_REDUCTIONS
            and self._has_room(index, source, self._target.reduction_cost)
            and (self._target.halo_cost is None or fit_a_tile(self.kernels[index].incoming, MOST_TILE_ITEMS))
            and not (
                self.kernels[index].kind is KernelKind.TILES and _multiplies(self.kernels[index].computed)
            )
        )
        if (index := next(fitting, None)) is None:
            index = self._new_kernel(KernelKind.REDUCE, source)
        self.kernels[index].kind = KernelKind.REDUCE
        self._fuse(index, source)
        return index

    def _reduces_tiles(self, index: int) -> bool:
        """Whether it is a reduction's kernel that can do all that a kernel of tiles does."""
        return self.kernels[index].kind is KernelKind.REDUCE and self._target.fuses_reductions

    def _scatter(self, node: Node) -> int:
        for arg in node.args:
            self._store_if_costly(arg, CHAIN_LIMIT if self._target.fuses_reductions else -1)
        index = self._new_kernel(KernelKind.SCATTER, node)
        self._fuse(index, *node.args)
        return index

    def _along_lines(self, kind: KernelKind, node: Node, axis: int) -> int:
        for arg in node.args:
            self._store_if_costly(arg, self._target.scan_cost // 2, axis)
        first = max(map(self._earliest, node.args)) if self._target.mixes_work else len(self.kernels)
        fitting = (
            index
            for index in range(first, len(self.kernels))
            if self._walks_alike(index, kind, node, axis)
            and all(self._axis_allows(index, axis, arg) for arg in node.args)
        )
        if (index := next(fitting, None)) is None:
            index = self._new_kernel(kind, node.args[0], axis)
        self._fuse(index, *node.args)
        return index

    def _stencil(self, node: Node) -> int:
        source, limit = node.args[0], self._target.halo_cost
        if limit is None:
            first = self.store(source) + 1
        else:
            self._store_if_costly(source, limit)
            first = self._home.get(source, 0)
        first = max(first, *(self._needs[arg] + 1 for arg in node.args))
        index = next((i for i in range(first, len(self.kernels)) if self._takes_stencil(i, node)), None)
        if index is None:
            index = self._new_kernel(KernelKind.TILES, node)
        self._store_if_fewer(index, source)
        self._fuse(index, *node.args)
        return index

    def _store_if_fewer(self, index: int, node: Node) -> None:
        """Have an earlier kernel store a value, where it would otherwise store several parts of it."""
        homes = {part: self._home.get(part, index) for part in self._region(index, node)}
        unstored = [
            part
            for part, home in homes.items()
            if home < index and part not in (*self.kernels[home].stores, *self.kernels[home].outgoing)
        ]
        if len(unstored) > 1 and any(
            i < index and self._takes_store(i, node) for i in self._candidates(node)
        ):
            self.store(node)

    def _takes_stencil(self, index: int, node: Node) -> bool:
        kernel, limit = self.kernels[index], self._target.halo_cost
        if not self._walks_alike(index, KernelKind.TILES, node, None):
            return False
        if limit is None:
            return True
        items = MOST_TILE_ITEMS if kernel.kind is KernelKind.REDUCE else FEWEST_TILE_ITEMS
        return fit_a_tile([*kernel.incoming, node], items) and self._region_cost(index, node.args[0]) <= limit

    def _transform(self, node: Node, comes_in: bool) -> int:
        (source,), axis, target = node.args, node.attr.axis, self._target
        work = Pass.of(node, self._grid)
        fft = Stockham.of(work, target.shared_bytes, target.precision) if target.shared_bytes else None
        kind, cells = KernelKind.ROWS if axis else KernelKind.COLUMNS, node if comes_in else source
        if comes_in:
            candidates = list(range(self.store(source) + 1, len(self.kernels)))
        else:
            self._store_if_costly(source, target.line_cost, axis)
            candidates = [i for i in self._candidates(source) if self._has_room(i, source, target.line_cost)]
        for index in candidates:
            kernel = self.kernels[index]
            held = len(kernel.incoming if comes_in else kernel.outgoing)
            alike = self._walks_alike(index, kind, cells, axis) and kernel.fft == fft
            if alike and not (fft and held >= fft.capacity):
                break
        else:
            index = self._new_kernel(kind, cells, axis, fft)
        if not comes_in:
            self._fuse(index, source)
        return index

    def _walks_alike(self, index: int, kind: KernelKind, cells: Node, axis: int | None) -> bool:
        """Whether a kernel goes over its cells as one of this kind would."""
        kernel = self.kernels[index]
        if kernel.shape != self._shape(cells):
            return False
        if self._target.mixes_work and kernel.kind in _SWEEP_KINDS:
            return (kernel.axis == 0) == (axis == 0)
        return kernel.kind is kind or (kind is KernelKind.TILES and self._reduces_tiles(index))

    def _shape(self, node: Node) -> Shape:
        return node.shape(self._grid)

    def _new_kernel(
        self, kind: KernelKind, like: Node, axis: int | None = None, fft: Stockham | None = None
    ) -> int:
        self.kernels.append(_OpenKernel(kind, self._shape(like), axis, fft))
        return len(self.kernels) - 1

    def _earliest(self, node: Node) -> int:
        return max(self._needs[node], self._follows[node] + 1)

    def _candidates(self, node: Node) -> list[int]:
        """The kernels in which a thread could work out this value for its own cells."""
        return [
            index
            for index in range(self._earliest(node), len(self.kernels))
            if self.kernels[index].shape == self._shape(node)
        ]

    def _is_loaded(self, node: Node, index: int) -> bool:
        return node in self._known or self._home.get(node, index) < index

    def _region(self, index: int, *roots: Node) -> list[Node]:
        """The nodes that a kernel would compute or load for these values."""

        def children(node: Node) -> Sequence[Node]:
            return () if node.op in COLLECTIVE or self._is_loaded(node, index) else cell_args(node)

        return walk(roots, children)

    def _node_cost(self, node: Node, index: int) -> int:
        if self._is_loaded(node, index):
            return LOAD_COST * (node.type.domain is not Domain.SCALAR)
        return cost(node)

    def _region_cost(self, index: int, node: Node) -> int:
        return sum(self._node_cost(part, index) for part in self._region(index, node))

    def _axis_allows(self, index: int, axis: int | None, node: Node) -> bool:
        """Whether a kernel that walks along this axis can work the value out."""
        return axis != 0 or not any(
            part.op in self._target.row_only and cost(part) and not self._is_loaded(part, index)
            for part in self._region(index, node)
        )

    def _has_room(self, index: int, node: Node, limit: int) -> bool:
        kernel = self.kernels[index]
        work = kernel.computed.union(self._region(index, node))
        fits = sum(self._node_cost(part, index) for part in work) <= limit
        return fits and self._axis_allows(index, kernel.axis, node)

    def _store_if_costly(self, node: Node, limit: int, axis: int | None = None) -> None:
        """Have an argument stored first if a new kernel could not afford to compute it."""
        new = len(self.kernels)
        if self._region_cost(new, node) > limit or not self._axis_allows(new, axis, node):
            self.store(node)

    def _fuse(self, index: int, *roots: Node) -> None:
        """Add the cell work for these values to a kernel."""
        kernel = self.kernels[index]
        weights: dict[Node, int] = {}
        for node in self._region(index, *roots):
            kernel.computed.add(node)
            weights[node] = self._node_cost(node, index)
            if self._is_loaded(node, index):
                self.store(node)
            elif node.op in COLLECTIVE:
                weights[node] = WORTH_STORING  # a later kernel could only have it from memory
            else:
                weights[node] += sum(weights.get(arg, 0) for arg in node.args)
                if weights[node] > WORTH_STORING and self._shape(node) == kernel.shape:
                    # A product's channels are worked out together, so no later kernel need start again.
                    for each in self._products.get(_product_of(node), [node]):
                        self._home.setdefault(each, index)
