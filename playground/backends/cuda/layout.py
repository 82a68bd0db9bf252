"""How each stored value lies in memory, and which buffer it has."""

from collections.abc import Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from playground.backends.cuda.launch import Launch, blocks_for
from playground.backends.cuda.plan import GIVEN, Plan
from playground.backends.cuda.schedule import Kernel, Kind
from playground.ir.graph import Node
from playground.ir.types import Domain


class Layout:
    """Spectra lie in strips of columns (see kernels/grid.cuh), unless cuFFT or the host is to read them."""

    def __init__(self, plan: Plan, strip: int) -> None:
        self.plan = plan
        self._plain = set(plan.roots)
        self._strip = 0 if any(kernel.kind is Kind.CUFFT for kernel in (*plan.setup, *plan.main)) else strip

    def strip(self, node: Node) -> int:
        between_axes = (node.op, node.attr) in (("fft_rows", False), ("fft_cols", True))
        spectrum = between_axes or (node.type.domain is Domain.HALF and node.type.rows and node.type.cols)
        return self._strip if spectrum and node.op not in GIVEN and node not in self._plain else 0

    def size(self, node: Node) -> int:
        rows, cols = self.plan.shape(node)
        strip = self.strip(node) or 1
        return rows * blocks_for(cols, strip) * strip * (8 if node.type.complex else 4)

    def alike(self, first: Node, second: Node) -> bool:
        return (first.type, self.strip(first)) == (second.type, self.strip(second))


@dataclass(frozen=True)
class Call:
    """A kernel as it will run. cuFFT's have no launch."""

    kernel: Kernel
    launch: Launch | None
    reads: list[Node]
    scattered: set[Node]  # those of which a thread reads more than its own cells


class Scratch(NamedTuple):
    number: int
    size: int


class Spare(NamedTuple):
    """The buffer that trades places with a looped value's after each step."""

    of: Node


def assign_buffers(
    calls: Sequence[Call], layout: Layout, kept: Collection[Node], loops: Mapping[Node, Node]
) -> dict[Node, Hashable]:
    """A key for the buffer of each value written: a node's own, a `Scratch` or a `Spare`.

    `kept` values outlive the kernels. `loops` maps each value to the one that replaces it, which takes
    over its buffer where nothing still needs the old one: that halves what must stay in the cache.
    """
    replaces = {new: old for old, new in loops.items()}
    last_read = {node: index for index, call in enumerate(calls) for node in call.reads}
    keys: dict[Node, Hashable] = {}
    tenant: dict[Hashable, Node] = {old: old for old in loops}
    free: list[Scratch] = []

    def vacant(key: Hashable, index: int, node: Node) -> bool:
        old = tenant[key]
        if old in kept or old in replaces or old in calls[index].kernel.writes:
            return False
        ending = last_read.get(old) == index and old not in calls[index].scattered and layout.alike(old, node)
        return ending or last_read.get(old, -1) < index

    for index, call in enumerate(calls):
        for node in call.kernel.writes:
            key: Hashable
            if node in replaces:
                key = replaces[node] if vacant(replaces[node], index, node) else Spare(replaces[node])
            elif node in kept:
                key = node
            else:
                held = [
                    keys.get(old, old) for old in call.reads if old.op != "input" and layout.alike(old, node)
                ]
                reusable = [key for key in held if key in tenant and vacant(key, index, node)]
                unused = [key for key in free if key.size == layout.size(node)]
                key = next(iter(reusable + unused), Scratch(len(keys), layout.size(node)))
                free = [other for other in free if other != key]
            keys[node], tenant[key] = key, node
        for node in call.reads:
            key = keys.get(node)
            if isinstance(key, Scratch) and tenant[key] is node and last_read[node] == index:
                free.append(key)
    return keys
