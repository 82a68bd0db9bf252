"""The brush, as a graph, so that it paints where the field lives."""

from functools import lru_cache

import numpy as np

from playground.core.ir.graph import Node, param
from playground.core.language.library import maths, values
from playground.core.language.preset import Field
from playground.engine.commands import Brush

_NAMES = ("brush col", "brush row", "brush across", "brush down", "brush radius")


def controls(brush: Brush, field: Field) -> dict[str, float]:
    travel = (brush.end[0] - brush.start[0], brush.end[1] - brush.start[1])
    levels = np.broadcast_to(brush.value, len(field.channels))
    named = dict(zip(_NAMES, (*brush.start, *travel, brush.radius), strict=True))
    return named | {f"brush value {index}": level for index, level in enumerate(levels.tolist())}


@lru_cache(maxsize=8)
def painted(field: Field) -> tuple[Node, ...]:
    col, row, across, down, radius = map(param, _NAMES)
    x, y = values.col - col, values.row - row
    along = maths.clip((x * across + y * down) / maths.maximum(across * across + down * down, 1e-9), 0, 1)
    distance = maths.hypot(x - along * across, y - along * down)
    cover = 1 - maths.smoothstep(0.5 * radius, radius, distance)
    return tuple(
        maths.mix(channel, param(f"brush value {index}"), cover)
        for index, channel in enumerate(field.channels)
    )
