"""How a layer's picture or text lies in tables, which can be read at any size.

A picture's table has four bytes to a cell: red, green and blue, multiplied by alpha, and alpha. It holds the
picture at full size on the left, and to the right of that at a half, a quarter and so on, one below another.

Text has one table, of the distance to the nearest edge of a letter: positive inside. The text is at its top
left, and its last row starts with the text's width and height.
"""

import math

from playground.core.ir.graph import Node, stored
from playground.core.ir.types import Dtype, Shape, blocks_for, table_type

MOST_PIXELS, LONGEST_SIDE = 1 << 22, 4096  # of a picture; a larger one is shrunk
TEXT_TABLE = (1024, 2048)
TEXT_MARGIN = 32  # around the text, and the greatest distance that is held


def within_limits(shape: Shape) -> Shape:
    """The shape that a picture is shrunk to, which is its own unless that is too large."""
    shrink = max(1, max(shape) / LONGEST_SIDE, math.sqrt(math.prod(shape) / MOST_PIXELS))
    return max(1, int(shape[0] / shrink)), max(1, int(shape[1] / shrink))


def halvings(shape: Shape) -> int:
    """How many smaller copies a picture of this shape has. The smallest is 8 to 16 pixels across."""
    return max(0, max(shape).bit_length() - 4)


def padded(shape: Shape) -> Shape:
    """A picture's shape, rounded up so that every halving is exact."""
    block = 1 << halvings(shape)
    return block * blocks_for(shape[0], block), block * blocks_for(shape[1], block)


def picture_table(name: str, shape: Shape) -> Node:
    rows, cols = padded(shape)
    return stored(f"input {name}", table_type((rows, cols + cols // 2), Dtype.UINT32))


def text_table(name: str) -> Node:
    return stored(f"input {name}", table_type(TEXT_TABLE))
