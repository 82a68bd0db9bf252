"""A program's arrays, as each of its threads sees them."""

from collections.abc import Mapping, Sequence

import numpy as np

from playground.backends.base import dtype_of
from playground.backends.cpu import forms, memory
from playground.backends.cpu.schedule import Slot
from playground.ir.graph import Node
from playground.ir.types import Shape


class Workspace:
    """One thread's view: every buffer by its place, with bands of its own in the local ones."""

    def __init__(self, places: int, grid: Shape) -> None:
        self.arrays = [np.empty(0)] * places
        self.addresses = np.zeros(places, np.uintp)  # the same, for the fused loops
        self.lines = forms.Site.scratch(grid)

    def put(self, place: int, array: np.ndarray) -> None:
        self.arrays[place], self.addresses[place] = array, array.ctypes.data


class Buffers:
    """Allocates the slots. The arrays of the `given` nodes are put in later."""

    def __init__(
        self, slots: Mapping[Node, Slot], given: Sequence[Node], grid: Shape, threads: int, band_rows: int
    ) -> None:
        dtypes = {slot: dtype_of(node) for node, slot in slots.items()}
        numbers = {key: number for number, key in enumerate([*dtypes, *given])}
        # For each value: its place, and whether that holds only a band.
        self.places = {node: (numbers[slot], slot.local) for node, slot in slots.items()}
        self.places |= {node: (numbers[node], False) for node in given}
        self.workspaces = [Workspace(len(numbers), grid) for _ in range(threads)]
        for slot, dtype in dtypes.items():
            shared = None if slot.local else memory.allocate(slot.extent, dtype)
            for workspace in self.workspaces:
                workspace.put(
                    numbers[slot], np.empty((band_rows, slot.extent[1]), dtype) if shared is None else shared
                )

    def __getitem__(self, node: Node) -> np.ndarray:
        return self.workspaces[0].arrays[self.places[node][0]]

    def __setitem__(self, node: Node, array: np.ndarray) -> None:
        if array is not self[node]:
            for workspace in self.workspaces:
                workspace.put(self.places[node][0], array)
