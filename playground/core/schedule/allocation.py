"""Gives each stored value a buffer, and takes it back after the value's last use."""

from collections.abc import Collection, Mapping, Sequence

from playground.core.ir.graph import Node
from playground.core.ir.ops import Op
from playground.core.ir.types import Domain, Shape
from playground.core.schedule.plan import Buffer, Dispatch, Kernel, KernelKind, Stage, Target
from playground.core.schedule.precision import as_declared


class Allocator:
    """Allocates buffers, stage by stage. Spectra lie in strips of `strip` columns, unless `plain`."""

    def __init__(self, grid: Shape, target: Target, strip: int, plain: Collection[Node]) -> None:
        self._grid, self._target, self._strip, self._plain = grid, target, strip, plain
        self.members = 0  # of the buffers that are given out from now on
        self.buffers: list[Buffer] = []
        self.homes: dict[Node, int] = {}  # of the values that outlive their stage
        self.swaps: list[tuple[int, int]] = []

    def keep(self, node: Node) -> int:
        """Give a value a buffer that outlives its stage."""
        self.homes[node] = self._new(node)
        return self.homes[node]

    def stage(
        self,
        kernels: Sequence[Kernel],
        kept: Collection[Node] = (),
        updates: Mapping[Node, Node] | None = None,
        leaves: Sequence[Node] = (),
    ) -> Stage:
        """Assign buffers to kernels. `kept` values outlive the stage.

        `updates` maps a value to the one that replaces it, which takes over its buffer where nothing still
        needs it. That halves what must stay in the cache.
        """
        replaces = {new: old for old, new in (updates or {}).items()}
        last_read = {node: index for index, kernel in enumerate(kernels) for node in kernel.reads}
        places = dict(self.homes)
        occupants = {places[old]: old for old in replaces.values()}
        scratch: list[int] = []

        def vacant(place: int, index: int, node: Node) -> bool:
            kernel, old = kernels[index], occupants[place]
            if old in replaces or old in kernel.writes or self.buffers[place] != self._buffer(node):
                return False
            if old.op is Op.INPUT and not self._target.in_place:
                return False  # then a step that fails leaves the fields as they were
            last = last_read.get(old, -1)
            return last < index or (last == index and self._can_overwrite(kernel, old, node))

        for index, kernel in enumerate(kernels):
            for node in kernel.writes:
                if node in kept:
                    places[node] = self.keep(node)
                    continue
                if node in replaces:
                    place = places[replaces[node]]
                    if not vacant(place, index, node):
                        self.swaps.append((place, place := self._new(node)))
                else:
                    read = [places[old] for old in kernel.reads if old.op is not Op.INPUT]
                    free = (
                        each for each in (*read, *scratch) if each in occupants and vacant(each, index, node)
                    )
                    if (place := next(free, -1)) < 0:
                        scratch.append(place := self._new(node))
                places[node], occupants[place] = place, node
        dispatches = (
            Dispatch(each, tuple(places[node] for node in (*each.reads, *each.writes))) for each in kernels
        )
        return Stage(tuple(dispatches), tuple(scratch), tuple(map(as_declared, leaves)))

    def _can_overwrite(self, kernel: Kernel, old: Node, node: Node) -> bool:
        """Whether a kernel may write `node` over `old`, which it reads."""
        # On any target, a lone outgoing transform follows all loads, and any transform can work in place.
        comes_last = kernel.kind in (KernelKind.ROWS, KernelKind.COLUMNS) and kernel.outgoing == (node,)
        in_place = node.op is Op.FFT and kernel.users(old) == [node]
        stores_last = self._target.in_place and not kernel.is_crowded
        return old not in kernel.scattered and (stores_last or comes_last or in_place)

    def _new(self, node: Node) -> int:
        self.buffers.append(self._buffer(node))
        return len(self.buffers) - 1

    def _buffer(self, node: Node) -> Buffer:
        between_axes = node.op is Op.FFT and node.attr.axis != node.attr.inverse
        spectrum = between_axes or (node.type.domain is Domain.HALF and node.type.rows and node.type.cols)
        strip = self._strip if spectrum and node not in self._plain else 0
        return Buffer.of(node, self._grid, strip, self.members)
