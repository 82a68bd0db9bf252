"""Orders the rows of several stencil steps, so that each row is still in the cache for its next step.

A band takes all its steps by itself, and each falls short of the one before at both ends. Then the seams
between the bands catch up. No cell is worked out twice, so the bits are those of single steps.
"""

from itertools import pairwise

from playground.backends.cpu import workers
from playground.backends.cpu.workers import Move, Share
from playground.core.ir.types import Shape

# The arrays that a step goes between. The old fields are never written, so a failed block is not taken.
OLD_TO_SPARE, SPARE_TO_NEW, NEW_TO_SPARE = range(3)
_MOVE_CELLS = 1 << 12  # enough to outweigh the call


def sweeps(grid: Shape, steps: int, reach: int, most_rows: int) -> list[list[Share]]:
    """`steps` is even. A step reads `reach` rows up and down, and a move takes at most `most_rows`."""
    rows, cols = grid
    stride = min(most_rows, -(-_MOVE_CELLS // cols))

    def moves(step: int, top: int, bottom: int) -> Share:
        turn = OLD_TO_SPARE if step == 0 else SPARE_TO_NEW if step % 2 else NEW_TO_SPARE
        return [
            Move((slice(row, min(row + stride, bottom)), slice(0, cols)), turn)
            for row in range(top, bottom, stride)
        ]

    def band(top: int, bottom: int) -> Share:
        """A front goes down it, and each step trails the one before by the reach."""
        return [
            move
            for front in range(top, bottom, stride)
            for step, lag in enumerate(lags)
            for move in moves(step, max(front - lag, top + lag), min(front + stride, bottom) - lag)
        ]

    def seam(row: int) -> Share:
        above = row or rows  # the first lies across the grid's edge
        return [
            move
            for step, lag in enumerate(lags)
            for move in (*moves(step, above - lag, above), *moves(step, row, row + lag))
        ]

    lags, seam_rows = [step * reach for step in range(steps)], 2 * steps * reach
    if rows < seam_rows:
        return [[[move for step in range(steps) for move in moves(step, 0, rows)]]]
    count = max(1, min(2 * workers.CORES, rows // max(1, seam_rows), rows * cols // workers.LEAST_CELLS))
    edges = [rows * index // count for index in range(count + 1)]
    bands = [band(top, bottom) for top, bottom in pairwise(edges) if top < bottom]
    return [bands, [seam(row) for row in edges[:-1]]] if reach else [bands]
