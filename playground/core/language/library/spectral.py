"""Fourier and cosine transforms, what is built on them, and windows."""

import math
from typing import Annotated

from playground.core.ir import builders, edges
from playground.core.ir.graph import Node, as_array, as_field
from playground.core.ir.ops import Op
from playground.core.ir.types import HALF, Domain, MisuseError, Shape
from playground.core.ir.vectors import Vector
from playground.core.language.library import maths, spatial, values
from playground.core.language.library.reductions import REDUCTIONS, length, sum_
from playground.core.language.library.registry import Argument, Edge, Number, OptionalAxes, function

FOURIER, WINDOWS = "Fourier transforms", "Windows"


def _grid_shape(given: Argument) -> Shape | None:
    """Check a transform's `s`. Numbers are returned, for lowering to compare with the grid's shape."""
    sides = given.channels if isinstance(given, Vector) else given
    if sides is None or sides == (values.height, values.width):
        return None
    match sides:
        case (Node(op=Op.CONST, attr=float(rows)), Node(op=Op.CONST, attr=float(cols))) if (
            rows.is_integer() and cols.is_integer()
        ):
            return int(rows), int(cols)
    raise MisuseError(
        "must be the field's own shape, a.shape or (height, width): transforms do not pad or crop"
    )


GridShape = Annotated[Shape | None, _grid_shape]


@function(FOURIER)
def rfft2(a: Node, s: GridShape = None) -> Node:
    """The half spectrum of a real field."""
    if a.type.complex and a.type.domain is not Domain.HALF:
        raise MisuseError("rfft2 needs a real field; use fft2 for a complex one")
    return builders.fft2(a, real=True, shape=s)


@function(FOURIER)
def irfft2(spectrum: Node, s: GridShape = None) -> Node:
    """The real field with this half spectrum, at the field's own shape. NumPy's `s` can only repeat that."""
    if spectrum.type.domain is Domain.FIELD:
        raise MisuseError("irfft2 needs a half spectrum, from rfft2; after fft2, use ifft2")
    return builders.fft2(spectrum, real=True, inverse=True, shape=s)


@function(FOURIER)
def fft2(a: Node, s: GridShape = None) -> Node:
    """The full spectrum, which has the shape of a field."""
    return builders.fft2(a, real=False, shape=s)


@function(FOURIER)
def ifft2(spectrum: Node, s: GridShape = None) -> Node:
    """The complex field with this full spectrum."""
    if spectrum.type.domain is Domain.HALF:
        raise MisuseError("ifft2 needs a full spectrum, from fft2; after rfft2, use irfft2")
    return builders.fft2(spectrum, real=False, inverse=True, shape=s)


def _roll_by_half(a: Node, axes: tuple[int, ...] | None, direction: int) -> Node:
    a, axes = as_array(a), axes or (0, 1)
    return spatial.roll(a, tuple(direction * maths.floor(length(a, axis) / 2) for axis in axes), axes)


@function(FOURIER)
def fftshift(a: Node, axes: OptionalAxes = None, *, axis: OptionalAxes = None) -> Node:
    """Moves zero frequency to the centre. `axis` is another name for `axes`."""
    return _roll_by_half(a, axes or axis, 1)


@function(FOURIER)
def ifftshift(a: Node, axes: OptionalAxes = None, *, axis: OptionalAxes = None) -> Node:
    """Undoes fftshift, on odd sizes too."""
    return _roll_by_half(a, axes or axis, -1)


def filtered(a: Node, gain: Node) -> Node:
    """Multiply the spectrum of `a` by a function of frequency. A real field stays real."""
    return ifft2(fft2(a) * gain) if a.type.complex else irfft2(rfft2(a) * gain)


@function(REDUCTIONS, length_power=1)
def wavelength(a: Node) -> Node:
    """The typical wavelength: one over the power-weighted mean of the nonzero frequencies."""
    spectrum = fft2(a) if a.type.complex else rfft2(a)
    re, im = maths.real(spectrum), maths.imag(spectrum)
    power = re * re + im * im
    if not a.type.complex:
        power *= builders.mirror_copies(values.width)
    moment = sum_(power * values.f)
    return sum_(power * (values.f > 0)) / maths.where(moment, moment, 1)


def _makhoul_order(index: Node, count: Node) -> Node:
    """Makhoul's order, which makes a cosine transform a Fourier one: even cells, then odd ones backwards."""
    return maths.where(2 * index < count, 2 * index, 2 * (count - index) - 1)


def _makhoul_inverse(index: Node, count: Node) -> Node:
    half = maths.floor(index / 2)
    return maths.where(index - 2 * half, count - 1 - half, half)


def _orthonormal(col: Node, row: Node) -> Node:
    return maths.sqrt((1 + (col > 0)) * (1 + (row > 0)) / (values.width * values.height))


@function(FOURIER)
def dct2(a: Node) -> Node:
    """The cosine transform, as `scipy.fft.dctn(a, norm="ortho")`. It has the mean at its top left."""
    col, row, width, height = values.col, values.row, values.width, values.height

    def transform(part: Node) -> Node:
        half = rfft2(builders.gather(part, _makhoul_order(col, width), _makhoul_order(row, height), "clamp"))
        stored = maths.minimum(col, width - col)
        own, mirrored = (builders.gather(half, stored, down, "wrap") for down in (row, -row))
        turn = builders.phase(-math.pi / 2 * maths.where(2 * col <= width, col, -col) / width)
        both = turn * own + maths.conj(turn * mirrored)
        return maths.real(builders.phase(-math.pi / 2 * row / height) * both) * (0.5 * _orthonormal(col, row))

    return builders.by_parts(transform, as_field(a))


@function(FOURIER)
def idct2(a: Node) -> Node:
    """Undoes dct2."""
    col, row, width, height = Node(Op.COL, (), HALF), Node(Op.ROW, (), HALF), values.width, values.height

    def transform(part: Node) -> Node:
        plain = part / _orthonormal(values.col, values.row)
        (own, beside), (below, opposite) = (
            [builders.gather(plain, across, down, "zero") for across in (col, width - col)]
            for down in (row, height - row)
        )
        half = builders.phase(math.pi / 2 * (col / width + row / height)) * (
            own - opposite - 1j * (beside + below)
        )
        places = _makhoul_inverse(values.col, width), _makhoul_inverse(values.row, height)
        return builders.gather(irfft2(half), *places, "clamp")

    return builders.by_parts(transform, as_field(a))


@function(spatial.NEIGHBOURS)
def blur(a: Node, sigma: Number, edge: Edge = "wrap") -> Node:
    """A Gaussian blur, `sigma` cells wide, at any width for the same cost."""

    def gain(frequency: Node) -> Node:
        spread_out = frequency * sigma
        return maths.exp(-2 * math.pi**2 * (spread_out * spread_out))

    if edge == "wrap":
        return filtered(as_field(a), gain(values.f))
    if edge == "reflect":
        return idct2(dct2(a) * gain(maths.hypot(values.col / values.width, values.row / values.height) / 2))
    return spatial.conv(a, fftshift(irfft2(gain(values.f))), "fft", edge)


def _window(constant: float, first: float, second: float = 0) -> Node:
    def along(index: Node, count: Node) -> Node:
        phase = 2 * math.pi * index / count
        profile = constant - first * maths.cos(phase)
        return profile + second * maths.cos(2 * phase) if second else profile

    return maths.where(edges.has_rows, along(values.row, values.height), 1) * along(values.col, values.width)


@function(WINDOWS)
def hann() -> Node:
    """The periodic Hann window over the field: multiply by it before a transform."""
    return _window(0.5, 0.5)


@function(WINDOWS)
def hamming() -> Node:
    """The periodic Hamming window."""
    return _window(0.54, 0.46)


@function(WINDOWS)
def blackman() -> Node:
    """The periodic Blackman window."""
    return _window(0.42, 0.5, 0.08)
