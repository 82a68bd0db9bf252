"""The inverse of the five-point Laplacian, by the transform along each axis that suits its edge.

An axis that wraps takes Fourier's transform, one between mirrors a cosine transform, and one between zeros
a sine transform. Each makes the second difference along that axis a product.
"""

import math

from playground.core.ir import builders, edges, ops
from playground.core.ir.graph import Node, apply, as_complex, as_field, make
from playground.core.ir.ops import Fft, Op
from playground.core.language.library import maths, spectral, values
from playground.core.language.library.registry import Edge, function
from playground.core.language.library.spatial import NEIGHBOURS

_INDEX, _COUNT = (values.row, values.col), (values.height, values.width)


@function(NEIGHBOURS, length_power=2)
def poisson(rhs: Node, edge: Edge = "wrap") -> Node:
    """The field whose `laplacian`, with this edge, is `rhs`. With no "zero" edge the mean of `rhs` is left
    out, and the result has none."""
    # One cell past an edge, a clamp is a mirror.
    down, across = ("reflect" if each == "clamp" else each for each in ops.each_axis(edge))
    kinds: tuple[ops.Edge, ops.Edge] = down, across
    if kinds == ("wrap", "wrap"):
        return spectral.filtered(as_field(rhs), _inverse(values.fy, values.fx))
    gain = _inverse(*(_frequency(axis, kind) for axis, kind in enumerate(kinds)))
    if kinds == ("reflect", "reflect"):
        return spectral.idct2(spectral.dct2(rhs) * gain)

    def solved(a: Node) -> Node:
        axes = sorted((0, 1), key=lambda axis: kinds[axis] == "wrap")  # the real transforms need real values
        for axis in axes:
            a = _transform(a, axis, kinds[axis], inverse=False)
        a *= gain
        for axis in reversed(axes):
            a = maths.real(_transform(a, axis, kinds[axis], inverse=True))
        return a

    return builders.by_parts(solved, as_field(rhs))


def _inverse(down: Node, across: Node) -> Node:
    """One over what the Laplacian multiplies a wave by, given its cycles a cell. It is 0 for a constant."""
    sines = maths.sin(math.pi * down) * edges.has_rows, maths.sin(math.pi * across)
    squares = sines[0] * sines[0] + sines[1] * sines[1]
    return maths.where(squares, -0.25 / squares, 0)


def _frequency(axis: int, edge: ops.Edge) -> Node:
    index, count = _INDEX[axis], _COUNT[axis]
    if edge == "wrap":
        return maths.minimum(index, count - index) / count
    return (index + 1) / (2 * count + 2) if edge == "zero" else index / (2 * count)


def _transform(a: Node, axis: int, edge: ops.Edge, *, inverse: bool) -> Node:
    index, count = _INDEX[axis], _COUNT[axis]
    if edge == "wrap":
        return _fft(a, axis, inverse=inverse) / (count if inverse else 1)
    if edge == "zero":
        return maths.imag(_sum_of_waves(a, axis, 1, 1, count + 1)) * (2 / (count + 1) if inverse else 1)
    if inverse:
        return maths.real(_sum_of_waves(a * ((1 + (index > 0)) / count), axis, 0, 0.5, count))
    return maths.real(_sum_of_waves(a, axis, 0.5, 0, count))


def _fft(a: Node, axis: int, *, inverse: bool = False) -> Node:
    return make(Op.FFT, as_complex(as_field(a)), attr=Fft(axis, inverse, real=False))


def _sum_of_waves(a: Node, axis: int, first: float, second: float, half_period: Node) -> Node:
    """Sum a[j] exp(i pi (j + first) (k + second) / half_period) over j, for each k along an axis.

    Bluestein's chirps make that a convolution which does not wrap. Such a one is the mean of one that wraps
    and one that wraps with a change of sign, and those take only transforms of the line's own length.
    """
    index, count = _INDEX[axis], _COUNT[axis]

    def chirp(place: Node) -> Node:
        return builders.phase(
            _square_modulo(maths.abs_(2 * place), 16 * half_period) * (math.pi / 8 / half_period)
        )

    def wrapped(line: Node, kernel: Node) -> Node:
        return _fft(_fft(line, axis) * (_fft(kernel, axis) / (2 * count)), axis, inverse=True)

    ahead, behind = (maths.conj(chirp(index + (second - first) - back)) for back in (0, count))
    line, twist = a * chirp(index + first), builders.phase(math.pi * index / count)
    skewed = wrapped(line * twist, (ahead - behind) * twist) * maths.conj(twist)
    return chirp(index + second) * (wrapped(line, ahead + behind) + skewed)


def _square_modulo(whole: Node, modulus: Node) -> Node:
    """The remainder of a whole number's square. By digits of base 32, it stays exact in float32."""
    found = 0 * whole
    for place in (1024, 32, 1):
        digit = maths.floor(whole / place) - (place < 1024) * 32 * maths.floor(whole / (32 * place))
        found = apply(Op.REMAINDER, 32 * found + whole * digit, modulus)
    return found
