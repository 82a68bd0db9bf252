"""Draws each member of a batch of lines as a curve, for contact sheets and sweeps."""

from collections.abc import Sequence

import numpy as np

from playground import backends
from playground.backends.runtime import Array
from playground.core.ir.graph import stored
from playground.core.ir.meanings import Environment
from playground.core.ir.system import View
from playground.core.ir.types import Shape, table_type
from playground.core.transforms import plots
from playground.engine.batch import Batch


class Curves:
    """Draws `side` by `side` of a batch's members as one picture, each in a tile of this shape."""

    def __init__(self, batch: Batch, view: View, tile: Shape, side: int, backend: str) -> None:
        plot, cells = batch.settings.plot(view), batch.settings.shape[1]
        self._batch, self._points = batch, plots.points(plot, plots.cells_to_a_point(cells, tile[1]))
        kind = table_type((side * side, cells))
        self._tables = [stored(f"curves {index}", kind) for index in range(len(self._points))]
        self._canvas = backends.create(backend, (side * tile[0], side * tile[1]))
        self._program = self._canvas.program((plots.tiled_curves(plot, self._tables, cells, tile, side),))

    def draw(self) -> Array:
        """All the members, as RGBA8."""
        return self._drawn([each[:, 0] for each in self._batch.evaluate(self._points)])

    def frames(self, members: Sequence[int]) -> list[np.ndarray]:
        """A picture for each of these members, as (rows, cols, 3) uint8."""
        points = self._batch.evaluate(self._points)
        drawn = (self._drawn([each[member] for each in points]) for member in members)
        return [self._canvas.runtime.fetch(pixels, "rgb24") for pixels in drawn]

    def _drawn(self, points: Sequence[np.ndarray]) -> Array:
        tables = map(self._canvas.array, self._tables, points)
        return self._program.run(Environment(dict(zip(self._tables, tables, strict=True))))[0]
