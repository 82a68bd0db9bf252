"""The brush, as a graph, so that it paints where the field lives."""

from functools import lru_cache

from playground.engine.commands import Brush
from playground.ir.graph import Node, param
from playground.language.library import maths, values

_NAMES = ("brush col", "brush row", "brush across", "brush down", "brush radius", "brush value")


def controls(brush: Brush) -> dict[str, float]:
    travel = (brush.end[0] - brush.start[0], brush.end[1] - brush.start[1])
    return dict(zip(_NAMES, (*brush.start, *travel, brush.radius, brush.value), strict=True))


@lru_cache(maxsize=8)
def painted(field: Node) -> Node:
    col, row, across, down, radius, value = map(param, _NAMES)
    x, y = values.col - col, values.row - row
    along = maths.clip((x * across + y * down) / maths.maximum(across * across + down * down, 1e-9), 0, 1)
    distance = maths.hypot(x - along * across, y - along * down)
    return maths.mix(field, value, 1 - maths.smoothstep(0.5 * radius, radius, distance))
