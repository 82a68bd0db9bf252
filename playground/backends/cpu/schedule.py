"""Orders a graph into sweeps, each of which works on one piece of the grid while that is in the cache."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from itertools import accumulate, groupby
from typing import NamedTuple

from playground.backends.cpu.forms import FORMS, Extent
from playground.backends.cpu.vectors import fuses
from playground.ir.graph import Node

DOWN_COLUMNS = ("fft_cols", "scan")  # when these cannot take a band of rows, they can take a share of columns
RUN_LIMIT = 150  # operations in one fused loop: LLVM's time grows much faster than a loop's length
SAMPLE_WEIGHT = 15


@dataclass(frozen=True, eq=False)
class Task:
    """One call: a single operation, or a fused run of them, of which only the outputs reach memory."""

    nodes: list[Node]
    outputs: list[Node]
    fused: bool = False

    @property
    def inputs(self) -> list[Node]:
        own = set(self.nodes)
        return list(dict.fromkeys(arg for node in self.nodes for arg in node.args if arg not in own))


class Cut(Enum):
    NONE = auto()
    ROWS = auto()
    COLUMNS = auto()


@dataclass(frozen=True)
class Sweep:
    """Tasks that each thread runs in order on its own pieces, waiting for no other until the end."""

    cut: Cut
    tasks: list[Task]


class Slot(NamedTuple):
    """A buffer that values use in turn. A local one holds a single band, and each thread has its own."""

    local: bool
    extent: Extent
    complex: bool
    number: int


def whole_args(node: Node) -> int:
    return FORMS[node.op].whole_args if node.op in FORMS else 0


def sweeps(order: Sequence[Node], roots: Collection[Node], extents: Mapping[Node, Extent]) -> list[Sweep]:
    """Each node goes as early as it can. Within a sweep of rows, fused runs and other calls alternate."""
    level: dict[Node, int] = {}
    turn: dict[Node, int] = {}  # for the banded nodes: even in a fused run, odd between two
    groups: defaultdict[tuple[int, int, object], list[Node]] = defaultdict(list)
    for node in order:
        banded = min(extents[node], default=1) > 1 and (node.op not in FORMS or FORMS[node.op].banded(node))
        complete = node.args[: whole_args(node)] if banded else node.args
        level[node] = max(
            (level.get(arg, 0) + (arg in turn and arg in complete) for arg in node.args), default=0
        )
        if banded:
            latest = max((turn.get(arg, 0) for arg in node.args if level.get(arg) == level[node]), default=0)
            turn[node] = latest + (latest % 2 == fuses(node))
        groups[level[node], turn.get(node, -1), extents[node] if banded and fuses(node) else node].append(
            node
        )
    runs = [(key, run) for key in sorted(groups, key=lambda key: key[:2]) for run in _cut(groups[key])]
    run_of = {node: number for number, (_, run) in enumerate(runs) for node in run}
    stored = {arg for node in order for arg in node.args if run_of.get(arg) != run_of[node]}.union(roots)
    found: list[Sweep] = []
    banded_level = None
    for (index, when, _), nodes in runs:
        task = Task(nodes, [node for node in nodes if node in stored], fused=when % 2 == 0)
        if when < 0:
            shared = nodes[0].op in DOWN_COLUMNS and min(extents[nodes[0]]) > 1
            found.append(Sweep(Cut.COLUMNS if shared else Cut.NONE, [task]))
        elif index == banded_level:
            found[-1].tasks.append(task)
        else:
            found.append(Sweep(Cut.ROWS, [task]))
            banded_level = index
    return found


def _cut(nodes: Sequence[Node]) -> list[list[Node]]:
    totals = accumulate(SAMPLE_WEIGHT if node.op == "sample" else 1 for node in nodes)
    pieces = groupby(zip(totals, nodes, strict=True), lambda pair: pair[0] // RUN_LIMIT)
    return [[node for _, node in piece] for _, piece in pieces]


def join_columns(
    plan: Sequence[Sweep], roots: Collection[Node], extents: Mapping[Node, Extent]
) -> list[Sweep]:
    """Lets a thread keep its columns through a transform, the work on the spectrum, and the way back."""
    joined: list[Sweep] = []
    for sweep in plan:
        (first, *others), last = sweep.tasks, joined[-1] if joined else None
        cellwise = first.fused and not others and not any(map(whole_args, first.nodes))
        if sweep.cut is Cut.COLUMNS and first.nodes[0] in roots:
            joined.append(Sweep(Cut.NONE, [first]))  # a root is checked in one piece
        elif (
            last
            and last.cut is Cut.COLUMNS
            and extents[first.nodes[0]] == extents[last.tasks[0].nodes[0]]
            and (sweep.cut is Cut.COLUMNS or (cellwise and not any(node in roots for node in first.outputs)))
        ):
            joined[-1] = Sweep(Cut.COLUMNS, [*last.tasks, first])
        else:
            joined.append(sweep)
    return joined


def slots(plan: Sequence[Sweep], roots: Collection[Node], extents: Mapping[Node, Extent]) -> dict[Node, Slot]:
    """Gives each stored value a buffer, and takes it back after the value's last use."""
    groups = [sweep.tasks for sweep in plan]
    last_use = {arg: task for group in groups for task in group for arg in task.inputs}
    given: dict[Node, Slot] = {}
    free: list[Slot] = []
    for group in groups:
        spent = []
        for task in group:
            dying = [
                given[arg]
                for arg in task.inputs
                if arg in given and arg not in roots and last_use[arg] is task
            ]
            for node in task.outputs:
                fresh = Slot(
                    node not in roots and last_use[node] in group,
                    extents[node],
                    node.type.complex,
                    len(given),
                )
                if node in roots:
                    given[node] = fresh
                elif node.op == "fft_cols" and dying:
                    given[node] = dying.pop()
                else:
                    given[node] = next((slot for slot in reversed(free) if slot[:3] == fresh[:3]), fresh)
                    free = [slot for slot in free if slot != given[node]]
            free += [slot for slot in dying if slot.local]
            spent += [slot for slot in dying if not slot.local]
        free += spent  # only now: other bands were still reading them
    return given
