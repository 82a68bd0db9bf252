"""Fourier transforms and windows."""

import math

from playground.ir import builders
from playground.ir.graph import Node, as_array, as_field
from playground.ir.types import Domain, MisuseError
from playground.language.library import maths, spatial, values
from playground.language.library.reductions import length
from playground.language.library.table import AnyAxes, Number, function

FOURIER, WINDOWS = "Fourier transforms", "Windows"


@function(FOURIER)
def rfft2(a: Node) -> Node:
    """The half spectrum of a real field."""
    if a.type.complex and a.type.domain is not Domain.HALF:
        raise MisuseError("rfft2 needs a real field; use fft2 for a complex one")
    return builders.fft2(a, real=True)


@function(FOURIER)
def irfft2(spectrum: Node) -> Node:
    """The real field with this half spectrum, at the field's own shape."""
    if spectrum.type.domain is Domain.FIELD:
        raise MisuseError("irfft2 needs a half spectrum, from rfft2; after fft2, use ifft2")
    return builders.fft2(spectrum, real=True, inverse=True)


@function(FOURIER)
def fft2(a: Node) -> Node:
    """The full spectrum, which has the shape of a field."""
    return builders.fft2(a, real=False)


@function(FOURIER)
def ifft2(spectrum: Node) -> Node:
    """The complex field with this full spectrum."""
    if spectrum.type.domain is Domain.HALF:
        raise MisuseError("ifft2 needs a full spectrum, from fft2; after rfft2, use irfft2")
    return builders.fft2(spectrum, real=False, inverse=True)


def _half_turn(a: Node, axes: tuple[int, ...] | None, direction: int) -> Node:
    a, axes = as_array(a), axes or (0, 1)
    return spatial.roll(a, tuple(direction * maths.floor(length(a, axis) / 2) for axis in axes), axes)


@function(FOURIER)
def fftshift(a: Node, axes: AnyAxes = None, *, axis: AnyAxes = None) -> Node:
    """Moves zero frequency to the centre. `axis` is another name for `axes`."""
    return _half_turn(a, axes or axis, 1)


@function(FOURIER)
def ifftshift(a: Node, axes: AnyAxes = None, *, axis: AnyAxes = None) -> Node:
    """Undoes fftshift, on odd sizes too."""
    return _half_turn(a, axes or axis, -1)


def filtered(a: Node, gain: Node) -> Node:
    """`a` with its spectrum multiplied by a function of frequency; a real field stays real."""
    return ifft2(fft2(a) * gain) if a.type.complex else irfft2(rfft2(a) * gain)


@function(spatial.NEIGHBOURS)
def blur(a: Node, sigma: Number) -> Node:
    """A Gaussian blur, `sigma` cells wide, at any width for the same cost."""
    spread_out = values.f * sigma
    return filtered(as_field(a), maths.exp(-2 * math.pi**2 * (spread_out * spread_out)))


def _window(constant: float, first: float, second: float = 0) -> Node:
    def along(index: Node, count: Node) -> Node:
        phase = 2 * math.pi * index / count
        profile = constant - first * maths.cos(phase)
        return profile + second * maths.cos(2 * phase) if second else profile

    return along(values.row, values.height) * along(values.col, values.width)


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
