"""Writes the taps of a stencil or a roll in a patch, for CUDA and WGSL alike.

A patch wraps round the grid. At an edge of any other kind, a cell reads another neighbour instead, or zero.
"""

from collections.abc import Callable

import numpy as np

from playground.core.ir.meanings import inside
from playground.core.ir.types import Shape
from playground.core.schedule.plan import PatchShape
from playground.core.schedule.stages import NearRead


def cell_taps(read: NearRead, grid: Shape, shape: PatchShape, at: str, choice: str) -> list[str]:
    """An expression for each tap of the cell `slot`, at `row` and `col`.

    `at` is the form of a neighbour, given {down} and {right}. `choice` takes {condition}, {yes} and {no}.
    """
    places = ("row", f"slot / {shape.thread_cols}"), ("col", f"slot % {shape.thread_cols}")

    def along(axis: int, offset: int, cell: Callable[[int], str]) -> str:
        count, own, (place, in_thread) = (
            grid[axis],
            (shape.thread_rows, shape.thread_cols)[axis],
            places[axis],
        )
        near_edge = range(-offset) if offset < 0 else range(count - offset, count)
        value = cell(offset)
        for start in near_edge if read.edge != "wrap" else ():
            condition = f"{place} == {start}"
            if shape.shuffles and count % own == 0:  # the edges fall between threads, which most cells know
                condition = f"({in_thread} == {start % own}) & ({condition})"
            instead = int(inside(np.array(start + offset), count, read.edge)) - start
            value = choice.format(
                condition=condition, yes="0.0f" if read.edge == "zero" else cell(instead), no=value
            )
        return value

    def tap(down: int, right: int) -> str:
        return along(0, down, lambda i: along(1, right, lambda j: at.format(down=i, right=j)))

    return [tap(*offset) for offset in read.offsets]
