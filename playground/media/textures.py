"""Graphs that read pictures of bytes: a moving picture into an input, and one picture into another."""

from functools import lru_cache

from playground.core.ir.builders import col, row
from playground.core.ir.graph import Node, as_field, as_node, make, param, stored
from playground.core.ir.ops import Op, Texture
from playground.core.ir.types import Dtype, Shape, blocks_for, table_type
from playground.core.language.library import maths
from playground.media import srgb
from playground.media.frames import FORMATS, Layout

SHARE = param("share of the new picture")
MASTER = param("level of the master fader")
BLACK = make(Op.PACK_RGB, *[as_field(as_node(0))] * 3)


def planes(layout: Layout, name: str = "frame") -> list[Node]:
    """The arrays that hold a frame's bytes, four to a cell."""
    return [
        stored(f"{name} plane {index}", table_type((rows, size // 4), Dtype.UINT32))
        for index, (rows, size) in enumerate(layout.plane_shapes())
    ]


@lru_cache(maxsize=16)
def colours(layout: Layout, grid: Shape, name: str = "frame") -> tuple[Node, ...]:
    """A frame's sRGB colours in 0..1: upright, scaled to cover the grid, and cropped about the centre."""
    return tuple(srgb.from_video(_components(layout, grid, name), layout, maths))


def _components(layout: Layout, grid: Shape, name: str, *, whole: bool = False) -> list[Node]:
    rows, cols = layout.shape
    stretched = (rows, cols * layout.aspect)
    height, width = stretched[::-1] if layout.turns % 2 else stretched
    scale = (max if whole else min)(height / grid[0], width / grid[1])  # pixels to a cell

    across, down = (col - (grid[1] - 1) / 2) * scale, (row - (grid[0] - 1) / 2) * scale
    across = -across if layout.mirrored else across
    for _ in range(layout.turns % 4):
        across, down = down, -across

    arrays, found = planes(layout, name), []
    for part in FORMATS[layout.format]:
        wide, tall = part.across * layout.aspect, part.down
        reach = max(1.0, scale / wide), max(1.0, scale / tall)  # or fine stripes would alias
        places = across * (1 / wide) + (cols / part.across - 1) / 2, down * (1 / tall) + (rows / tall - 1) / 2
        texture = Texture(part.first, part.stride, blocks_for(cols, part.across), *reach)
        level = make(Op.TEXTURE, arrays[part.plane], *places, attr=texture)
        if part.bits > 8:  # the filter is linear, so each byte can go through it alone
            high = texture._replace(first=part.first + 1)
            level = level + 256 * make(Op.TEXTURE, arrays[part.plane], *places, attr=high)
        found.append(level)
    return found


def pixels(name: str, shape: Shape) -> Node:
    """The array that holds a finished picture."""
    return planes(Layout("rgb0", shape), name)[0]


@lru_cache(maxsize=16)
def fitted(shape: Shape, grid: Shape, *, whole: bool) -> Node:
    """A graph of the pixels "look" on another grid: `whole` between black bars, or cropped to fill it."""
    layout = Layout("rgb0", shape)
    channels = srgb.from_video(_components(layout, grid, "look", whole=whole), layout, maths)
    if whole:
        scale = min(grid[0] / shape[0], grid[1] / shape[1])
        for place, side, room in zip((row, col), shape, grid, strict=True):
            is_bar = maths.abs_(place - (room - 1) / 2) > side * scale / 2
            channels = [maths.where(is_bar, 0, each) for each in channels]
    return make(Op.PACK_RGB, *channels)


@lru_cache(maxsize=16)
def mixed(old: Shape, new: Shape) -> Node:
    """A graph `SHARE` of the way from the pixels "old" to "new". It mixes light, so midway is no darker."""
    before, after = colours(Layout("rgb0", old), new, "old"), colours(Layout("rgb0", new), new, "new")
    channels = (maths.sqrt(maths.mix(a * a, b * b, SHARE)) for a, b in zip(before, after, strict=True))
    return make(Op.PACK_RGB, *channels)


@lru_cache(maxsize=16)
def dimmed(shape: Shape) -> Node:
    """A graph of the pixels "bright" times `MASTER`, which the eye sees as an even fade."""
    return make(Op.PACK_RGB, *(MASTER * each for each in colours(Layout("rgb0", shape), shape, "bright")))
