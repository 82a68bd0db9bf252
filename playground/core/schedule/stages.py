"""Puts a patch's work in stages. Between two stages, threads exchange the values that their neighbours read.

A patch is a rectangle of cells that one block of threads holds in registers. Each read of a neighbour spoils
the cells at its border, so patches overlap by a rim.
"""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from functools import lru_cache, partial
from typing import NamedTuple

import numpy as np

from playground.core.ir.graph import Node, is_zero, walk
from playground.core.ir.ops import Edge, Op
from playground.core.ir.types import FIELD, Domain, Shape
from playground.core.schedule.grouping import cell_args
from playground.core.schedule.plan import PatchStage

FARTHEST, _MOST_TAPS = 4, 25


class NearRead(NamedTuple):
    """How a stencil, or a roll by a constant, reads its first argument."""

    edge: Edge
    offsets: tuple[Shape, ...]  # down and right, of each cell that it reads
    weights: tuple[Node, ...] | None  # of those cells, in a stencil


class Reach(NamedTuple):
    """How many cells beyond a thread's own are read, on each side."""

    up: int
    down: int
    left: int
    right: int
    corners: bool

    @classmethod
    def of(cls, readers: Iterable[Node]) -> "Reach":
        offsets = [(0, 0)]
        for read in filter(None, map(near_read, readers)):
            offsets += read.offsets
            if read.edge == "reflect":  # a tap far beyond the edge lands on the cell's other side
                offsets += [(np.sign(down) - down, np.sign(right) - right) for down, right in read.offsets]
        rows, cols = ([int(each) for each in side] for side in zip(*offsets, strict=True))
        return cls(-min(rows), max(rows), -min(cols), max(cols), any(map(all, offsets)))


@lru_cache(maxsize=1024)
def near_read(node: Node) -> NearRead | None:
    """The neighbours that a node reads. None unless they are few, near and the same for every cell."""
    if shift := constant_shift(node, FARTHEST):
        return NearRead(shift[0], (shift[1],), None)
    if node.op is not Op.STENCIL or node.args[0].type != FIELD:
        return None
    rows, cols, edge = node.attr
    is_sparse = all(weight.op is Op.CONST for weight in node.args[1:])
    taps = {
        (rows // 2 - i, cols // 2 - j): weight
        for (i, j), weight in zip(np.ndindex(rows, cols), node.args[1:], strict=True)
        if not (is_sparse and is_zero(weight))
    }
    is_near = len(taps) <= _MOST_TAPS and all(abs(each) <= FARTHEST for offset in taps for each in offset)
    return NearRead(edge, tuple(taps), tuple(taps.values())) if is_near else None


def constant_shift(node: Node, farthest: int) -> tuple[Edge, Shape] | None:
    """The edge of a roll by whole cells, and how far down and right it reads. None for any other node."""
    if node.op not in (Op.ROLL, Op.GATHER) or node.args[0].type != FIELD or node.type != FIELD:
        return None
    if node.op is Op.ROLL:
        down, right = (-_number(shift) for shift in node.args[1:])
    else:
        down, right = _offset(node.args[2], Op.ROW), _offset(node.args[1], Op.COL)
    if not all(abs(each) <= farthest and each == int(each) for each in (down, right)):
        return None
    return "wrap" if node.op is Op.ROLL else node.attr, (int(down), int(right))


def _number(node: Node) -> float:
    return float(node.attr) if node.op is Op.CONST else np.nan


def _offset(place: Node, index: Op) -> float:
    """How far a place is from the cell's own row or column. NaN unless that is a constant."""
    if place.op in (Op.ADD, Op.SUBTRACT) and place.args[0].op is index:
        return _number(place.args[1]) * (1 if place.op is Op.ADD else -1)
    return 0 if place.op is index else np.nan


class PatchGraph:
    """The cell-by-cell values that lead from some arrays in memory to some results."""

    def __init__(self, results: Sequence[Node], in_memory: Collection[Node]) -> None:
        self.results, self._in_memory = results, in_memory
        self.nodes = walk(results, self.args)
        self.near = [node for node in self.nodes if node not in in_memory and near_read(node)]
        self.loaded = [node for node in self.nodes if node in in_memory and _is_whole(node)]
        self.work = [node for node in self.nodes if node not in in_memory and not near_read(node)]

    def args(self, node: Node) -> Sequence[Node]:
        """The values that a node needs in registers. Numbers are left out, as all cells share them."""
        if node in self._in_memory:
            return ()
        needed = node.args[:1] if near_read(node) else cell_args(node)
        return [arg for arg in needed if arg.type.domain is not Domain.SCALAR]

    def rim(self) -> Shape:
        """The rows and columns that are spoilt at each side of a patch."""
        spoilt: dict[Node, np.ndarray] = {}
        for node in self.nodes:
            spoilt[node] = np.max([np.zeros(4, int), *(spoilt[arg] for arg in self.args(node))], axis=0)
            if node not in self._in_memory and near_read(node):
                spoilt[node] += Reach.of([node])[:4]
        up, down, left, right = np.max([spoilt[node] for node in self.results], axis=0).tolist()
        return max(up, down), max(left, right)

    def stages(
        self, reloaded: Collection[Node] = (), fits: Callable[[list[Reach]], bool] = lambda reaches: True
    ) -> tuple[PatchStage, ...]:
        """Order the work. The `reloaded` arrays are not held, and `fits` limits what is exchanged at once."""
        return tuple(_Stager(self, reloaded).stages(self._exchanges(fits)))

    def _exchanges(self, fits: Callable[[list[Reach]], bool]) -> list[dict[Node, list[Node]]]:
        """Each exchange's values, with the nodes that read them. Each comes as early as it can."""
        depth: dict[Node, int] = {}
        near = set(self.near)
        levels: dict[int, dict[Node, list[Node]]] = {}
        for node in self.nodes:
            depth[node] = max((depth[arg] for arg in self.args(node)), default=0) + (node in near)
            if node in near:
                levels.setdefault(depth[node], {}).setdefault(node.args[0], []).append(node)
        exchanges: list[dict[Node, list[Node]]] = []
        for level in sorted(levels):
            exchanges.append({})
            for source, readers in levels[level].items():
                if exchanges[-1] and not fits([*map(Reach.of, exchanges[-1].values()), Reach.of(readers)]):
                    exchanges.append({})
                exchanges[-1][source] = readers
        return exchanges


def _is_whole(node: Node) -> bool:
    return node.type.rows and node.type.cols and node.type.domain is not Domain.SCALAR


class _Stager:
    """Gives each stage what its exchange needs, and any other work that takes no more registers."""

    def __init__(self, graph: PatchGraph, reloaded: Collection[Node]) -> None:
        self._graph, self._reloaded = graph, reloaded
        self._work, self._loaded = set(graph.work), set(graph.loaded)
        self._uses = Counter(
            [*graph.results, *(arg for node in graph.nodes for arg in set(graph.args(node)))]
        )
        self._done: dict[Node, None] = {}

    def stages(self, exchanges: Sequence[dict[Node, list[Node]]]) -> Iterable[PatchStage]:
        arriving: list[Node] = []
        for exchange in (*exchanges, {}):
            wanted = list(exchange or self._graph.results)
            needed = walk([*arriving, *wanted], partial(self._missing, set(arriving)))
            new = [node for node in needed if node not in self._done]
            self._finish(new)
            for node in self._graph.work:
                if node not in self._done and self._frees_registers(node):
                    self._finish([node])
                    new.append(node)
            held = [node for node in self._done if self._uses[node] and self._is_worth_holding(node)]
            loads = [node for node in new if node in self._loaded]
            results = [node for node in new if node in held and node not in self._loaded]
            yield PatchStage(
                tuple(loads),
                tuple(arriving),
                tuple(dict.fromkeys([*results, *wanted])),
                tuple((source, tuple(readers)) for source, readers in exchange.items()),
                sum(node.type.dtype.words for node in {*held, *wanted}),
            )
            for node in loads:
                if node in self._reloaded:
                    del self._done[node]
            arriving = [reader for readers in exchange.values() for reader in readers]

    def _missing(self, arriving: Collection[Node], node: Node) -> Sequence[Node]:
        return () if node in self._done or node in arriving else self._graph.args(node)

    def _finish(self, nodes: Iterable[Node]) -> None:
        for node in nodes:
            self._done[node] = None
            self._uses.subtract(set(self._graph.args(node)))

    def _is_worth_holding(self, node: Node) -> bool:
        """False for what can be had again: a coordinate, a line, or an array that is loaded in each stage."""
        is_line = node not in self._work and not _is_whole(node)
        return not (node.op in (Op.COL, Op.ROW) or is_line or node in self._reloaded)

    def _frees_registers(self, node: Node) -> bool:
        args = set(self._graph.args(node))
        freed = (arg for arg in args if self._uses[arg] == 1 and self._is_worth_holding(arg))
        return (
            args <= self._done.keys() and sum(arg.type.dtype.words for arg in freed) >= node.type.dtype.words
        )
