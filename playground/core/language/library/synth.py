"""The staples of a video synthesiser, with the arguments that Hydra gives them."""

import math
from itertools import product

from playground.core.ir.graph import Node, Value, lift
from playground.core.ir.vectors import Operand, Vector
from playground.core.language.library.generators import PATTERNS, TURN, random_pair
from playground.core.language.library.maths import (
    abs_,
    cos,
    floor,
    fract,
    imag,
    minimum,
    real,
    sin,
    sqrt,
    where,
)
from playground.core.language.library.spatial import MOTION, sample
from playground.core.language.library.table import Bound, Edge, Stream, function
from playground.core.language.library.values import col, r, t, theta, width, x, y

_WANDER = 0.32  # from the middle of its square; any further, and the nearest site might be two squares away


@function(PATTERNS)
def osc(frequency: Value = 60, sync: Value = 0.1, offset: Bound = None) -> Operand:
    """Moving: upright stripes in 0..1, `frequency` radians across the width, that slide left by `sync`
    widths a second. With an `offset` they are a colour, with red and blue that many radians from green."""
    phase = ((col + 0.5) / width + t * sync) * frequency
    if offset is None:
        return 0.5 + 0.5 * sin(phase)
    return Vector([0.5 + 0.5 * sin(each) for each in (phase - offset, phase, phase + offset)])


@function(PATTERNS)
def voronoi(stream: Stream, scale: Value = 5, speed: Value = 0.3, blending: Value = 0.3) -> Node:
    """Moving: a mosaic in 0..1, `scale` tiles across the shorter side. Each tile has its own grey, and
    `blending` darkens it away from its site, which wanders at `speed` radians a second."""
    u, v = x * scale / 2, y * scale / 2
    sites = []
    for right, down in product((-1, 0, 1), repeat=2):
        i, j = floor(u) + right, floor(v) + down
        pair = random_pair(i, j, stream, moving=False)
        dx, dy = (
            (corner - place) + 0.5 + _WANDER * sin(TURN * phase + t * speed)
            for corner, place, phase in ((i, u, real(pair)), (j, v, imag(pair)))
        )
        sites.append((dx * dx + dy * dy, real(pair)))
    nearest, grey = sites[0]
    for squared, its_grey in sites[1:]:
        nearest, grey = minimum(squared, nearest), where(squared < nearest, its_grey, grey)
    return grey * (1 - minimum(sqrt(nearest), 1) * blending)


@function(MOTION)
def kaleid(a: Node, sides: Value = 4, edge: Edge = "reflect") -> Node:
    """A kaleidoscope: the wedge of `a` from theta = 0 to pi / sides, mirrored all round the centre."""
    wedge = math.pi / lift(sides)
    folded = wedge * (1 - abs_(2 * fract(theta / (2 * wedge)) - 1))
    return sample(a, r * cos(folded), r * sin(folded), edge)
