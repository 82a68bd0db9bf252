"""Pictures from nothing: noise, patterns, and the analyser's moving sources."""

import math
from collections.abc import Callable

from playground.core.ir.graph import Node, Value, apply, lift, make
from playground.core.ir.ops import Op, Random, Table
from playground.core.ir.types import FIELD, Domain, MisuseError, join
from playground.core.language import rle
from playground.core.language.library.maths import (
    cos,
    exp,
    floor,
    hypot,
    imag,
    log,
    mix,
    real,
    sin,
    smoothstep,
    sqrt,
)
from playground.core.language.library.table import Stream, Text, Whole, function
from playground.core.language.library.values import centre_col, centre_row, col, r, row, t, theta, unit, x, y
from playground.errors import InputError

NOISE, PATTERNS = "Noise", "Generators"
MAX_OCTAVES = 8
TURN = 2 * math.pi


def random_pair(i: Node, j: Node, stream: int, *, moving: bool) -> Node:
    """Two uniform numbers for each pair of whole ones, as the parts of a complex value."""
    if join([i.type, j.type]).domain is not Domain.FIELD or i.type.complex:
        raise MisuseError("noise needs a real scale and real positions")
    return make(Op.RANDOM, i, j, attr=Random(stream, moving))


@function(NOISE)
def noise(stream: Stream) -> Node:
    """Standard normal noise, new in every cell, step and call, and fixed by the seed."""
    pair = random_pair(col, row, stream, moving=True)
    return sqrt(-2 * log(real(pair))) * cos(TURN * imag(pair))


@function(NOISE)
def uniform(stream: Stream) -> Node:
    """As noise(), but spread evenly over 0..1."""
    return real(random_pair(col, row, stream, moving=True))


@function(NOISE)
def value_noise(stream: Stream, scale: Value = 4, octaves: Whole = 1, dx: Value = 0, dy: Value = 0) -> Node:
    """Smooth clouds in -1..1, `scale` lumps to a unit of x, the same at every step. Each octave adds
    detail at half the size and strength; `dx` and `dy` slide it, in the units of x."""
    return _clouds(lambda i, j: real(random_pair(i, j, stream, moving=False)), scale, octaves, dx, dy)


@function(NOISE)
def moving_noise(
    stream: Stream, scale: Value = 4, speed: Value = 0.1, octaves: Whole = 1, dx: Value = 0, dy: Value = 0
) -> Node:
    """As value_noise(), but each lump swells and sinks smoothly, about `speed` times a second."""

    def height(i: Node, j: Node) -> Node:
        # Each has a phase and a rate of its own, so the whole never pauses or repeats.
        pair = random_pair(i, j, stream, moving=False)
        return 0.5 + 0.5 * sin(TURN * (real(pair) + (0.5 + imag(pair)) * (t * speed)))

    return _clouds(height, scale, octaves, dx, dy)


def _clouds(height: Callable[[Node, Node], Node], scale: Value, octaves: int, dx: Value, dy: Value) -> Node:
    """Joins up the heights, in 0..1, of the points of a lattice."""
    if not 1 <= octaves <= MAX_OCTAVES:
        raise MisuseError(f"octaves must be from 1 to {MAX_OCTAVES}")
    total = lift(0)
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
        return Node(Op.TABLE, (), FIELD, Table.of(rle.decode(cells), wraps=False))
    except InputError as error:
        raise MisuseError(str(error)) from None


@function(PATTERNS)
def radial(rings: Value = 4, phase: Value = 0) -> Node:
    """Rings about the centre, `rings` to a unit of r."""
    return cos(TURN * r * rings - phase)


@function(PATTERNS)
def sinusoids(waves: Value = 3, phase: Value = 0) -> Node:
    """A mix of three plane waves, about `waves` to a unit of x."""
    k = TURN * lift(waves)
    return (sin(k * x + phase) + sin(0.8 * k * y - phase) + sin(0.6 * k * (x + y) + 0.5 * phase)) / 3


@function(PATTERNS)
def spiral(arms: Value = 3, turns: Value = 3, phase: Value = 0) -> Node:
    """A spiral with `arms` arms and `turns` waves to a unit of r."""
    return sin(TURN * r * turns + theta * arms - phase)


@function(PATTERNS)
def checkerboard(squares: Value = 8) -> Node:
    """Squares of -1 and 1, `squares` across the shorter side."""
    # Dividing last keeps a boundary that falls on a cell exact; x and y are already rounded.
    across, down = (floor(cells * squares / (2 * unit)) for cells in (col - centre_col, row - centre_row))
    return 1 - 2 * apply(Op.REMAINDER, across + down, 2)


def _turned(angle: Node) -> Node:
    return x * cos(angle) + y * sin(angle)


@function(PATTERNS)
def ripples(waves: Value = 8) -> Node:
    """Moving: waves that spread from the centre and slowly change their spacing."""
    return sin(TURN * r * waves * (1 + 0.3 * sin(0.4 * t)) - 4 * t) * exp(-1.2 * r)


@function(PATTERNS)
def gabor(waves: Value = 10, size: Value = 0.3) -> Node:
    """Moving: a turning grating under a Gaussian of width `size`."""
    return cos(TURN * _turned(0.5 * t) * waves) * exp(-0.5 * (r / size) * (r / size))


@function(PATTERNS)
def orbits(radius: Value = 0.35, size: Value = 0.05) -> Node:
    """Moving: two Gaussians that circle each other."""
    across, down = cos(0.8 * t) * radius, sin(0.8 * t) * radius
    near, far = (hypot(x - side * across, y - side * down) / size for side in (1, -1))
    return exp(-0.5 * near * near) + exp(-0.5 * far * far)


@function(PATTERNS)
def lissajous(waves: Value = 8) -> Node:
    """Moving: a grid whose two frequencies swing, so that its peaks draw a Lissajous figure."""
    k = TURN * lift(waves)
    return sin(k * (1 + 0.6 * sin(0.6 * t)) * x) * sin(k * (1 + 0.6 * sin(0.4 * t)) * y)


@function(PATTERNS)
def square_wave(waves: Value = 3) -> Node:
    """Moving: a turning square wave built from harmonics 1, 3, 5 and 7."""
    phase = TURN * _turned(0.3 * t) * waves
    return sum((sin(harmonic * phase) / harmonic for harmonic in (3, 5, 7)), sin(phase))
