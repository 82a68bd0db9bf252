"""Loosens the order of a recorded CUDA graph, so that its kernels overlap."""

from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

from cuda.bindings import driver

from playground.backends.cuda import checked

# CUDA 13 dropped the older forms of these calls, and gave their names to the newer.
_edges, _add, _remove = (
    getattr(driver, f"{name}_v2", getattr(driver, name))
    for name in ("cuGraphGetEdges", "cuGraphAddDependencies", "cuGraphRemoveDependencies")
)


class Access(NamedTuple):
    """The buffers that one launch reads and writes, by their addresses."""

    reads: Collection[int]
    writes: Collection[int]


def dependencies(accesses: Sequence[Access]) -> list[tuple[int, int]]:
    """The fewest pairs (earlier, later) of launches that must keep their order for the same result."""
    writers: dict[int, int] = {}
    readers: dict[int, list[int]] = {}
    ancestors: list[int] = []  # of each launch, as bits
    pairs = []
    for index, (reads, writes) in enumerate(accesses):
        needed = {writers[buffer] for buffer in (*reads, *writes) if buffer in writers}
        needed.update(reader for buffer in writes for reader in readers.pop(buffer, ()))
        ancestors.append(0)
        for earlier in sorted(needed, reverse=True):
            if not ancestors[index] >> earlier & 1:
                pairs.append((earlier, index))
                ancestors[index] |= ancestors[earlier] | 1 << earlier
        writers |= dict.fromkeys(writes, index)
        for buffer in set(reads).difference(writes):
            readers.setdefault(buffer, []).append(index)
    return pairs


def loosen(graph: Any, accesses: Sequence[Access], *, launch_early: bool) -> None:
    """Rewire a graph that was recorded from one stream.

    Given the `accesses` of its nodes, those that share no buffer run side by side. With `launch_early`, a
    kernel starts before those that it follows have quite ended, so it begins with `await_earlier_kernel`.
    """
    *_, count = checked(_edges(graph))
    if not count or not (accesses or launch_early):
        return
    sources, targets, *_ = checked(_edges(graph, count))
    following = dict(zip(map(int, sources), targets, strict=True))
    later = set(map(int, targets))
    nodes = [next(node for node in sources if int(node) not in later)]
    while int(nodes[-1]) in following:
        nodes.append(following[int(nodes[-1])])
    assert len(accesses) in (0, len(nodes))
    pairs = dependencies(accesses) if accesses else [(index, index + 1) for index in range(count)]
    early = driver.CUgraphEdgeData()
    early.from_port = driver.CU_GRAPH_KERNEL_NODE_PORT_PROGRAMMATIC
    early.type = driver.CUgraphDependencyType.CU_GRAPH_DEPENDENCY_TYPE_PROGRAMMATIC
    checked(_remove(graph, sources, targets, None, count))
    can_overlap = [launch_early and _is_kernel(node) for node in nodes]
    for first, second in pairs:
        kind = [early] if can_overlap[first] and can_overlap[second] else None
        checked(_add(graph, [nodes[first]], [nodes[second]], kind, 1))


def _is_kernel(node: Any) -> bool:
    return bool(checked(driver.cuGraphNodeGetType(node)) == driver.CUgraphNodeType.CU_GRAPH_NODE_TYPE_KERNEL)
