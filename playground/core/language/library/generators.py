"""Pictures from nothing: noise, patterns, moving sources (some with Hydra's arguments) and a drawing."""

import math
from collections.abc import Callable
from itertools import product

from playground.core.ir.graph import Node, NodeLike, apply, as_node, make
from playground.core.ir.ops import CentredArray, Op, Random
from playground.core.ir.types import FIELD, Domain, MisuseError, join
from playground.core.ir.vectors import Operand, Vector
from playground.core.language import rle
from playground.core.language.library.maths import (
    abs_,
    clip,
    cos,
    exp,
    floor,
    hypot,
    imag,
    log,
    maximum,
    minimum,
    mix,
    real,
    sin,
    smoothstep,
    sqrt,
    where,
)
from playground.core.language.library.registry import Integer, OptionalNode, Stream, Text, function
from playground.core.language.library.values import (
    centre_col,
    centre_row,
    col,
    r,
    row,
    t,
    theta,
    unit,
    width,
    x,
    y,
)
from playground.errors import InputError

NOISE, PATTERNS = "Noise", "Generators"
MAX_OCTAVES = 8
TURN = 2 * math.pi
_WANDER = 0.32  # from the middle of its square; any further, and the nearest site might be two squares away


def _random_pair(i: Node, j: Node, stream: int, *, moving: bool) -> Node:
    """Two uniform numbers for each pair of whole ones, as the parts of a complex value."""
    if join([i.type, j.type]).domain is not Domain.FIELD or i.type.complex:
        raise MisuseError("noise needs a real scale and real positions")
    return make(Op.RANDOM, i, j, attr=Random(stream, moving))


@function(NOISE)
def noise(stream: Stream) -> Node:
    """Standard normal noise, new in every cell, step and call, and fixed by the seed."""
    pair = _random_pair(col, row, stream, moving=True)
    return sqrt(-2 * log(real(pair))) * cos(TURN * imag(pair))


@function(NOISE)
def uniform(stream: Stream) -> Node:
    """As noise(), but spread evenly over 0..1."""
    return real(_random_pair(col, row, stream, moving=True))


@function(NOISE)
def value_noise(
    stream: Stream, scale: NodeLike = 4, octaves: Integer = 1, dx: NodeLike = 0, dy: NodeLike = 0
) -> Node:
    """Smooth clouds in -1..1, `scale` lumps to a unit of x, the same at every step. Each octave adds
    detail at half the size and strength; `dx` and `dy` slide it, in the units of x."""
    return _clouds(lambda i, j: real(_random_pair(i, j, stream, moving=False)), scale, octaves, dx, dy)


@function(NOISE)
def moving_noise(
    stream: Stream,
    scale: NodeLike = 4,
    speed: NodeLike = 0.1,
    octaves: Integer = 1,
    dx: NodeLike = 0,
    dy: NodeLike = 0,
) -> Node:
    """As value_noise(), but each lump swells and sinks smoothly, about `speed` times a second."""

    def height(i: Node, j: Node) -> Node:
        # Each has a phase and a rate of its own, so the whole never pauses or repeats.
        pair = _random_pair(i, j, stream, moving=False)
        return 0.5 + 0.5 * sin(TURN * (real(pair) + (0.5 + imag(pair)) * (t * speed)))

    return _clouds(height, scale, octaves, dx, dy)


def _clouds(
    height: Callable[[Node, Node], Node], scale: NodeLike, octaves: int, dx: NodeLike, dy: NodeLike
) -> Node:
    """Interpolate the heights, in 0..1, of a lattice's points, and add up the octaves."""
    if not 1 <= octaves <= MAX_OCTAVES:
        raise MisuseError(f"octaves must be from 1 to {MAX_OCTAVES}")
    total = as_node(0)
    for octave in range(octaves):
        # The offset gives each octave its own stretch of the lattice.
        u, v = ((axis - slide) * scale * 2**octave + 37.3 * octave for axis, slide in ((x, dx), (y, dy)))
        i, j = floor(u), floor(v)
        across, down = smoothstep(0, 1, u - i), smoothstep(0, 1, v - j)
        top, bottom = (mix(height(i, line), height(i + 1, line), across) for line in (j, j + 1))
        total += mix(top, bottom, down) * 0.5**octave
    return total * (2 / (2 - 0.5 ** (octaves - 1))) - 1


@function(PATTERNS)
def pattern(cells: Text) -> Node:
    """A run-length pattern in Life's or Lenia's notation, such as "bo$2bo$3o!", centred in the field."""
    try:
        return Node(Op.TABLE, (), FIELD, CentredArray.of(rle.decode(cells), wraps=False))
    except InputError as error:
        raise MisuseError(str(error)) from None


@function(PATTERNS)
def radial(rings: NodeLike = 4, phase: NodeLike = 0) -> Node:
    """Rings about the centre, `rings` to a unit of r."""
    return cos(TURN * r * rings - phase)


@function(PATTERNS)
def sinusoids(waves: NodeLike = 3, phase: NodeLike = 0) -> Node:
    """A mix of three plane waves, about `waves` to a unit of x."""
    k = TURN * as_node(waves)
    return (sin(k * x + phase) + sin(0.8 * k * y - phase) + sin(0.6 * k * (x + y) + 0.5 * phase)) / 3


@function(PATTERNS)
def spiral(arms: NodeLike = 3, turns: NodeLike = 3, phase: NodeLike = 0) -> Node:
    """A spiral with `arms` arms and `turns` waves to a unit of r."""
    return sin(TURN * r * turns + theta * arms - phase)


@function(PATTERNS)
def checkerboard(squares: NodeLike = 8) -> Node:
    """Squares of -1 and 1, `squares` across the shorter side."""
    # Dividing last keeps a boundary that falls on a cell exact; x and y are already rounded.
    across, down = (floor(cells * squares / (2 * unit)) for cells in (col - centre_col, row - centre_row))
    return 1 - 2 * apply(Op.REMAINDER, across + down, 2)


def _along_angle(angle: Node) -> Node:
    return x * cos(angle) + y * sin(angle)


@function(PATTERNS)
def ripples(waves: NodeLike = 8) -> Node:
    """Moving: waves that spread from the centre and slowly change their spacing."""
    return sin(TURN * r * waves * (1 + 0.3 * sin(0.4 * t)) - 4 * t) * exp(-1.2 * r)


@function(PATTERNS)
def gabor(waves: NodeLike = 10, size: NodeLike = 0.3) -> Node:
    """Moving: a turning grating under a Gaussian of width `size`."""
    return cos(TURN * _along_angle(0.5 * t) * waves) * exp(-0.5 * (r / size) * (r / size))


@function(PATTERNS)
def orbits(radius: NodeLike = 0.35, size: NodeLike = 0.05) -> Node:
    """Moving: two Gaussians that circle each other."""
    across, down = cos(0.8 * t) * radius, sin(0.8 * t) * radius
    near, far = (hypot(x - side * across, y - side * down) / size for side in (1, -1))
    return exp(-0.5 * near * near) + exp(-0.5 * far * far)


@function(PATTERNS)
def lissajous(waves: NodeLike = 8) -> Node:
    """Moving: a grid whose two frequencies swing, so that its peaks draw a Lissajous figure."""
    k = TURN * as_node(waves)
    return sin(k * (1 + 0.6 * sin(0.6 * t)) * x) * sin(k * (1 + 0.6 * sin(0.4 * t)) * y)


@function(PATTERNS)
def square_wave(waves: NodeLike = 3) -> Node:
    """Moving: a turning square wave built from harmonics 1, 3, 5 and 7."""
    phase = TURN * _along_angle(0.3 * t) * waves
    return sum((sin(harmonic * phase) / harmonic for harmonic in (3, 5, 7)), sin(phase))


@function(PATTERNS)
def osc(frequency: NodeLike = 60, sync: NodeLike = 0.1, offset: OptionalNode = None) -> Operand:
    """Moving: upright stripes in 0..1, `frequency` radians across the width, that slide left by `sync`
    widths a second. With an `offset` they are a colour, with red and blue that many radians from green."""
    phase = ((col + 0.5) / width + t * sync) * frequency
    if offset is None:
        return 0.5 + 0.5 * sin(phase)
    return Vector([0.5 + 0.5 * sin(each) for each in (phase - offset, phase, phase + offset)])


@function(PATTERNS)
def voronoi(stream: Stream, scale: NodeLike = 5, speed: NodeLike = 0.3, blending: NodeLike = 0.3) -> Node:
    """Moving: a mosaic in 0..1, `scale` tiles across the shorter side. Each tile has its own grey, and
    `blending` darkens it away from its site, which wanders at `speed` radians a second."""
    u, v = x * scale / 2, y * scale / 2
    sites = []
    for right, down in product((-1, 0, 1), repeat=2):
        i, j = floor(u) + right, floor(v) + down
        pair = _random_pair(i, j, stream, moving=False)
        dx, dy = (
            (corner - place) + 0.5 + _WANDER * sin(TURN * phase + t * speed)
            for corner, place, phase in ((i, u, real(pair)), (j, v, imag(pair)))
        )
        sites.append((dx * dx + dy * dy, real(pair)))
    nearest, grey = sites[0]
    for squared, its_grey in sites[1:]:
        nearest, grey = minimum(squared, nearest), where(squared < nearest, its_grey, grey)
    return grey * (1 - minimum(sqrt(nearest), 1) * blending)


# A drawing that stands in for a photograph: it has sharp edges, smooth areas and fine texture.
_HORIZON = 0.3
_MOON_X, _MOON_Y = -0.5, -0.52
_TOWER_X, _LAMP_Y = 0.42, -0.5

_Layer = tuple[Node, NodeLike]  # how far each cell lies inside a shape, and the shape's shade


@function(PATTERNS)
def lighthouse(stream: Stream) -> Node:
    """A picture to try things on, in 0..1: a lighthouse and a sailing boat under the moon."""
    picture = mix(_sky(stream), _sea(stream), _coverage(y - _HORIZON))
    for depth, shade in (*_boat(), *_tower(), *_headland(stream)):
        picture = mix(picture, shade, _coverage(depth))
    return clip(picture, 0, 1)


def _coverage(depth: Node) -> Node:
    return clip(0.5 + depth * unit / 1.3, 0, 1)  # a soft edge, about a cell wide at any size


def _rectangle(middle: float, reach: NodeLike, top: float, bottom: float) -> Node:
    return minimum(reach - abs_(x - middle), minimum(y - top, bottom - y))


def _skyline(scale: float) -> Node:
    waves = (sin(scale * 2.13**octave * x + 2.4 * octave + scale) * 0.52**octave for octave in range(6))
    return sum(waves, as_node(0))


def _sky(stream: Stream) -> Node:
    clouds = value_noise(stream, 2.5, 4, dy=-2.2 * y)
    from_moon = hypot(x - _MOON_X, y - _MOON_Y)
    sky = (
        0.12 + 0.5 * smoothstep(-1.2, 0.5, y) + 0.3 * exp(-4 * from_moon) + 0.16 * smoothstep(0, 0.5, clouds)
    )
    reach = abs_(x - _TOWER_X)
    beam = smoothstep(0, 0.025, 0.03 + 0.15 * reach - abs_(y - _LAMP_Y)) * exp(-2.6 * reach)
    sky = mix(sky + 0.65 * beam, 0.92 + 0.16 * value_noise(stream, 14, 2), _coverage(0.19 - from_moon))
    for scale, height, shade in ((2.2, 0.2, 0.42), (3.1, 0.06, 0.27)):
        ridge = _HORIZON - height - 0.06 * _skyline(scale) + 0.07 * x
        sky = mix(sky, shade, _coverage(y - ridge))
    return sky


def _sea(stream: Stream) -> Node:
    near = maximum(y - _HORIZON, 0)
    waves = value_noise(stream, 13, 2, dy=y + 3 / (near + 0.45))
    glitter = exp(-abs_(x - _MOON_X) / (0.1 + 0.25 * near)) * smoothstep(-0.15, 0.3, waves)
    return 0.44 - 0.3 * smoothstep(0, 0.7, near) + 0.13 * waves + 0.6 * glitter


def _boat() -> list[_Layer]:
    mast, deck = -0.1, 0.55
    fall = y - 0.06
    return [
        (_rectangle(mast, 0.006, 0.04, deck), 0.08),
        (minimum(minimum(mast - 0.012 - x, 0.9 * (x - mast + 0.46 * fall)), deck - 0.035 - y), 0.96),
        (minimum(minimum(x - mast - 0.014, mast + 0.36 * (fall - 0.05) - x), deck - 0.025 - y), 0.78),
        (_rectangle(mast - 0.02, 0.23 - 0.8 * (y - deck), deck, deck + 0.06), 0.04),
    ]


def _tower() -> list[_Layer]:
    girth = 0.075 + 0.06 * (y + 0.4)
    bands = mix(0.2, 0.97, _coverage(sin(19 * y + 1.4) / 19))
    bars = mix(0.1, 1, _coverage((0.75 - sin(130 * (x - _TOWER_X) - 1.57)) / 90))
    shading = 0.8 - 0.26 * (x - _TOWER_X) / maximum(girth, 0.05)
    return [
        (_rectangle(_TOWER_X, girth, -0.41, 0.6), bands * shading),
        (_rectangle(_TOWER_X, 0.06, -0.57, -0.42), bars),
        (_rectangle(_TOWER_X, 0.11, -0.435, -0.4), 0.05),
        (_rectangle(_TOWER_X, 0.85 * (y + 0.675), -0.675, -0.565), 0.05),
        (_rectangle(_TOWER_X, 0.024, 0.3, 0.44), 0.05),
    ]


def _headland(stream: Stream) -> list[_Layer]:
    ground = 0.4 + 0.75 * smoothstep(0.42, -0.15, x) + 0.012 * _skyline(7)
    pickets = minimum(_rectangle(3.6, 3, 0.28, 0.5), maximum(sin(125 * x) / 125, 0.007 - abs_(y - 0.325)))
    rock = 0.08 + 0.09 * value_noise(stream, 16, 3, dx=0.5 * y) + 0.26 * exp(-9 * abs_(y - ground))
    return [(pickets, 0.95), (y - ground, rock)]
