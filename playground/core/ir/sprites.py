"""How a layer's picture or text lies in tables, which can be read at any size.

A picture has a table for each of red, green, blue and alpha, with the colours multiplied by alpha. Each
holds it at full size on the left, and to the right of that at a half, a quarter and so on, one below another.

Text has one table, of the distance to the nearest edge of a letter: positive inside. The text is at its top
left, and its last row starts with the text's width and height.
"""

from typing import Any

import numpy as np

from playground.core.ir.graph import Node, stored
from playground.core.ir.types import Shape, blocks_for, table_type

MOST_PIXELS, LONGEST_SIDE = 1 << 22, 4096  # of a picture; a larger one is shrunk
TEXT_TABLE = (1024, 2048)
TEXT_MARGIN = 32  # around the text, and the greatest distance that is held


def halvings(shape: Shape) -> int:
    """How many smaller copies a picture of this shape has. The smallest is 8 to 16 pixels across."""
    return max(0, max(shape).bit_length() - 4)


def padded(shape: Shape) -> Shape:
    """A picture's shape, rounded up so that every halving is exact."""
    block = 1 << halvings(shape)
    return block * blocks_for(shape[0], block), block * blocks_for(shape[1], block)


def picture_tables(name: str, shape: Shape) -> list[Node]:
    rows, cols = padded(shape)
    return [stored(f"input {name}[{channel}]", table_type((rows, cols + cols // 2))) for channel in range(4)]


def picture_cells(picture: np.ndarray, channel: int) -> np.ndarray:
    """The cells of one table, from a picture of bytes with four channels."""
    shape: Any = picture.shape[:2]
    (rows, cols), top = padded(shape), 0
    level = (
        picture[..., 3] / np.float32(255) * (picture[..., channel] / np.float32(255) if channel < 3 else 1)
    )
    level = np.pad(level, ((0, rows - shape[0]), (0, cols - shape[1])), "edge")
    table = np.pad(level, ((0, 0), (0, cols // 2)))
    for _ in range(halvings(shape)):
        level = level.reshape(len(level) // 2, 2, -1, 2).mean((1, 3))
        table[top : top + len(level), cols : cols + level.shape[1]] = level
        top += len(level)
    return table


def text_table(name: str) -> Node:
    return stored(f"input {name}", table_type(TEXT_TABLE))
