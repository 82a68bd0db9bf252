"""Special functions, built from series that are exact to double precision."""

import math
from collections.abc import Sequence

from playground.core.ir.graph import Node, as_node
from playground.core.ir.types import MisuseError
from playground.core.language.library import maths
from playground.core.language.library.registry import function

# Taylor's series of erf(x) / x and of sinc(x), in powers of x², and how far from 0 each serves.
_ERF_SERIES = [2 / math.sqrt(math.pi) * (-1) ** k / (math.factorial(k) * (2 * k + 1)) for k in range(13)]
_SINC_SERIES = [(-(math.pi**2)) ** k / math.factorial(2 * k + 1) for k in range(9)]
_ERF_NEAR, _SINC_NEAR = 0.5, 0.25
_ERF_FAR = 6  # from here on, erf rounds to 1
# Chebyshev's approximation of erfc(x) exp(x²) between those two, in powers of (x - 3) / (x + 3).
_ERFC_FIT = (
    0.17900115118138996, -0.3262335600430367, 0.2456038017123306, -0.15011593650087973,
    0.07166583719791579, -0.024392499312702282, 0.004269136341934132, 0.0007077462919462807,
    -0.0005970623030233053, 4.525690832914214e-05, 6.406237587759307e-05, -1.2865619287217613e-05,
    -8.020027644645341e-06, 2.08687269668107e-06, 1.3478369075658277e-06, -8.734603127519226e-08,
    -1.1325195584052846e-07,
)  # fmt: skip


def _polynomial(coefficients: Sequence[float], x: Node) -> Node:
    """Evaluate a polynomial by Horner's rule. The constant term is the first."""
    total = as_node(coefficients[-1])
    for coefficient in coefficients[-2::-1]:
        total = total * x + coefficient
    return total


def _real_size(a: Node) -> Node:
    if a.type.complex:
        raise MisuseError("this needs real values; take real(...), imag(...) or abs(...) first")
    return maths.abs_(a)


# Each branch below is given only arguments at which it is finite, or its gradient would spoil the other's.


@function(maths.MATHS)
def erf(a: Node) -> Node:
    """The error function, in -1..1."""
    size = _real_size(a)
    is_near = size < _ERF_NEAR
    near, far = maths.where(is_near, a, 0), maths.minimum(size, _ERF_FAR)
    complement = maths.exp(-far * far) * _polynomial(_ERFC_FIT, (far - 3) / (far + 3))
    return maths.where(
        is_near, near * _polynomial(_ERF_SERIES, near * near), maths.sign(a) * (1 - complement)
    )


@function(maths.MATHS)
def sinc(a: Node) -> Node:
    """`sin(pi * a) / (pi * a)`, and 1 at 0, as in NumPy."""
    is_near = _real_size(a) < _SINC_NEAR
    near, far = maths.where(is_near, a, 0), maths.where(is_near, 1, a)
    whole = maths.round_(far)  # taken off before pi rounds it, so that the zeros are exact
    sine = maths.sin(math.pi * (far - whole)) * (1 - 4 * maths.fract(whole / 2))
    return maths.where(is_near, _polynomial(_SINC_SERIES, near * near), sine / math.pi / far)
