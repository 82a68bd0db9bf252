"""Draws a layer's picture or text from its tables, moved, scaled and turned, at the size of the output."""

import math
from typing import NamedTuple

from playground.core.ir import sprites
from playground.core.ir.graph import Node, NodeLike, apply, as_field, make, param
from playground.core.ir.ops import Op, Texture
from playground.core.ir.types import Shape
from playground.core.language.library.maths import abs_, clip, cos, log, maximum, minimum, sin, where
from playground.core.language.library.values import col, height, row, unit, width

PIXEL = param("pixel size")  # of the output, in cells: 1, but for a print
_TEXT_WIDTH, _TEXT_HEIGHT = 0.8, 0.5  # the most of the grid's that text fills, at a scale of 1
_SOFTER = 0.25  # of a halving: the smaller copy is taken so much sooner, against moiré
_TINY = 1e-6


class Drawing(NamedTuple):
    colour: tuple[Node, ...]
    alpha: Node


class _Place(NamedTuple):
    """Where each cell lies in a picture, in its pixels from its top left corner."""

    across: Node
    down: Node
    footprint: Node  # its pixels to one of the output's
    coverage: Node  # how much of that one is inside it


def _place(cols: NodeLike, rows: NodeLike, fit: Node) -> _Place:
    """Place a picture by the layer's parameters. At a scale of 1, `fit` of its pixels go to a cell."""
    ratio, angle = fit / maximum(abs_(param("scale")), _TINY), param("angle")
    right = (col + 0.5 - width / 2 - param("x") * unit) * ratio
    below = (row + 0.5 - height / 2 - param("y") * unit) * ratio
    across, down = right * cos(angle) + below * sin(angle), below * cos(angle) - right * sin(angle)
    footprint = ratio * PIXEL

    def inside(offset: Node, length: NodeLike) -> Node:
        return clip(0.5 + (0.5 * length - abs_(offset)) / footprint, 0, 1)

    return _Place(
        across + 0.5 * cols, down + 0.5 * rows, footprint, inside(across, cols) * inside(down, rows)
    )


def picture(name: str, shape: Shape) -> Drawing:
    """A picture, whole and centred by default, from the copy whose pixels are most like the output's."""
    place = _place(shape[1], shape[0], maximum(shape[1] / width, shape[0] / height))
    (rows, cols), most = sprites.padded(shape), sprites.halvings(shape)
    level = clip(apply(Op.ROUND, log(place.footprint) / math.log(2) + _SOFTER), 0, most)
    shrink = 1 / apply(Op.ROUND, apply(Op.POWER, 2, level))
    across = clip(place.across * shrink - 0.5, 0, cols * shrink - 1) + where(level, cols, 0)
    down = clip(place.down * shrink - 0.5, 0, rows * shrink - 1) + where(level, rows * (1 - 2 * shrink), 0)
    table, places = sprites.picture_table(name, shape), (as_field(across), as_field(down))
    bytes_of = (Texture(channel, 4, cols + cols // 2, 1.0, 1.0) for channel in range(4))
    *light, alpha = (make(Op.TEXTURE, table, *places, attr=each) / 255 for each in bytes_of)
    return Drawing(tuple(minimum(each / maximum(alpha, _TINY), 1) for each in light), alpha * place.coverage)


def text(name: str, colour: tuple[Node, ...]) -> Drawing:
    """Text, whose edges are one pixel of the output wide at any size."""
    table, margin = sprites.text_table(name), sprites.TEXT_MARGIN
    cols, rows = (make(Op.ELEMENT, table, attr=(sprites.TEXT_TABLE[0] - 1, index)) for index in range(2))
    fit = maximum(cols / (_TEXT_WIDTH * width), rows / (_TEXT_HEIGHT * height))
    cols, rows = cols + 2 * margin, rows + 2 * margin
    place = _place(cols, rows, fit)
    places = clip(place.across - 0.5, 0, cols - 1), clip(place.down - 0.5, 0, rows - 1)
    distance = make(Op.SAMPLE, table, *map(as_field, places), attr="clamp")
    alpha = clip(0.5 + distance / minimum(place.footprint, margin), 0, 1) * place.coverage
    return Drawing(tuple(as_field(clip(each, 0, 1)) for each in colour), alpha)
