"""The Fourier transforms, under the names and arguments of `numpy.fft`, with windows and shifts."""

import math
import operator
from collections.abc import Sequence
from functools import lru_cache, reduce
from types import ModuleType
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index, normalize_axis_tuple
from numpy.typing import DTypeLike

from playground.errors import InputError, UnknownNameError
from playground.ops.dispatch import run
from playground.ops.operands import Array, as_dtype, float_dtype

Ints = Sequence[int] | None
Norm = str | None

# The power of the length that a forward transform divides by; its inverse takes the rest.
_FORWARD_SHARE = {None: 0, "backward": 0, "ortho": 0.5, "forward": 1}


def fft(a: Any, n: int | None = None, axis: int = -1, norm: Norm = None, out: Any = None) -> Any:
    """The discrete Fourier transform along one axis, padded or truncated to `n` points."""
    return _transformed(a, _one(n), [axis], norm, out)


def ifft(a: Any, n: int | None = None, axis: int = -1, norm: Norm = None, out: Any = None) -> Any:
    """The inverse of `fft`."""
    return _transformed(a, _one(n), [axis], norm, out, inverse=True)


def rfft(a: Any, n: int | None = None, axis: int = -1, norm: Norm = None, out: Any = None) -> Any:
    """The n // 2 + 1 non-negative frequencies of real values."""
    return _transformed(a, _one(n), [axis], norm, out, real=True)


def irfft(a: Any, n: int | None = None, axis: int = -1, norm: Norm = None, out: Any = None) -> Any:
    """The inverse of `rfft`. Give `n` to get an odd length back."""
    return _transformed(a, _one(n), [axis], norm, out, inverse=True, real=True)


def fft2(a: Any, s: Ints = None, axes: Ints = (-2, -1), norm: Norm = None, out: Any = None) -> Any:
    """`fftn` over the last two axes."""
    return fftn(a, s, axes, norm, out)


def ifft2(a: Any, s: Ints = None, axes: Ints = (-2, -1), norm: Norm = None, out: Any = None) -> Any:
    """The inverse of `fft2`."""
    return ifftn(a, s, axes, norm, out)


def rfft2(a: Any, s: Ints = None, axes: Ints = (-2, -1), norm: Norm = None, out: Any = None) -> Any:
    """`rfftn` over the last two axes."""
    return rfftn(a, s, axes, norm, out)


def irfft2(a: Any, s: Ints = None, axes: Ints = (-2, -1), norm: Norm = None, out: Any = None) -> Any:
    """The inverse of `rfft2`. Give `s` to get an odd width back."""
    return irfftn(a, s, axes, norm, out)


def fftn(a: Any, s: Ints = None, axes: Ints = None, norm: Norm = None, out: Any = None) -> Any:
    """The transform over several axes, by default all, padded or truncated to the lengths `s`."""
    return _transformed(a, s, axes, norm, out)


def ifftn(a: Any, s: Ints = None, axes: Ints = None, norm: Norm = None, out: Any = None) -> Any:
    """The inverse of `fftn`."""
    return _transformed(a, s, axes, norm, out, inverse=True)


def rfftn(a: Any, s: Ints = None, axes: Ints = None, norm: Norm = None, out: Any = None) -> Any:
    """`fftn` of real values, with only the non-negative frequencies along the last of the axes."""
    return _transformed(a, s, axes, norm, out, real=True)


def irfftn(a: Any, s: Ints = None, axes: Ints = None, norm: Norm = None, out: Any = None) -> Any:
    """The inverse of `rfftn`."""
    return _transformed(a, s, axes, norm, out, inverse=True, real=True)


def _transformed(
    given: Any,
    s: Sequence[int | None] | None,
    axes: Ints,
    norm: Norm,
    out: Any,
    inverse: bool = False,
    real: bool = False,
) -> Any:
    if norm not in _FORWARD_SHARE:
        raise InputError(f'Invalid norm value {norm!r}; should be "backward", "ortho" or "forward"')
    power = 1 - _FORWARD_SHARE[norm] if inverse else _FORWARD_SHARE[norm]
    lengths = None if s is None else tuple(each if each is None else operator.index(each) for each in s)
    along = None if axes is None else tuple(map(operator.index, axes))

    def compute(arrays: ModuleType, a: Array) -> Array:
        if real and not inverse and a.dtype.kind == "c":
            raise TypeError("a real transform needs real values; use fft, fft2 or fftn for complex ones")
        passes = _planned(a.shape, lengths, along, inverse, real)
        if not passes:
            if real:
                raise IndexError("a real transform needs at least one axis")
            return arrays.converted(a, a.dtype)
        for group, is_real in passes:
            a = _transform(arrays, a, group, inverse, is_real, power)
        return a

    return run(compute, given, out=out)


Line = tuple[int, int]  # an axis, and the length of the transform along it


@lru_cache(maxsize=64)
def _planned(
    shape: tuple[int, ...], s: tuple[int | None, ...] | None, axes: Ints, inverse: bool, real: bool
) -> list[tuple[list[Line], bool]]:
    """The passes of a transform: for each, the axes that it takes together, and whether it is real."""
    lines = _lines(shape, s, axes, inverse and real)
    return _passes(lines, inverse, real) if lines else []


def _lines(shape: tuple[int, ...], s: Sequence[int | None] | None, axes: Ints, to_real: bool) -> list[Line]:
    """Each axis with the length of the transform along it, with NumPy's defaults filled in."""
    if axes is None:
        axes = range(-len(shape if s is None else s), 0)
    lengths = [None] * len(axes) if s is None else s
    if len(lengths) != len(axes):
        raise InputError("Shape and axes have different lengths")
    lines = []
    for index, (given, length) in enumerate(zip(axes, lengths, strict=True)):
        axis = normalize_axis_index(given, len(shape))
        if length is None:
            length = 2 * (shape[axis] - 1) if to_real and index == len(axes) - 1 else shape[axis]
        elif length == -1:
            length = shape[axis]
        lines.append((axis, _points(length)))
    return lines


def _one(n: int | None) -> list[int] | None:
    """A length `n` as a list of lengths. Unlike an entry of `s`, it may not be -1."""
    return None if n is None else [_points(n)]


def _points(length: int) -> int:
    """Check the length of a transform."""
    if operator.index(length) < 1:
        raise InputError(f"Invalid number of FFT data points ({length}) specified")
    return int(length)


def _passes(lines: list[Line], inverse: bool, real: bool) -> list[tuple[list[Line], bool]]:
    """Group the lines into one pass, or into one each, in NumPy's order, if an axis is named twice."""
    if len(dict(lines)) == len(lines):
        return [(lines, real)]
    passes = [([line], real and index == len(lines) - 1) for index, line in enumerate(lines)]
    return passes if inverse and real else passes[::-1]


def _transform(
    arrays: ModuleType, a: Array, lines: list[Line], inverse: bool, real: bool, power: float
) -> Array:
    axes, lengths = zip(*lines, strict=True)
    if 0 in a.shape:
        shape = [dict(lines).get(axis, side) for axis, side in enumerate(a.shape)]
        if real and not inverse:
            shape[axes[-1]] = lengths[-1] // 2 + 1
        zeros = np.zeros(shape, float_dtype(a.dtype, complex=True))
        return arrays.upload(zeros.real.copy() if real and inverse else zeros)
    source = as_dtype(arrays, a, float_dtype(a.dtype, complex=inverse or not real))
    return arrays.transform(
        source, axes, lengths, inverse=inverse, real=real, scale=math.prod(lengths) ** -power
    )


_WINDOWS = {"hann": np.hanning, "hamming": np.hamming, "blackman": np.blackman}


def window(
    name: str, shape: int | Sequence[int], periodic: bool = False, dtype: DTypeLike = np.float64
) -> np.ndarray:
    """A "hann", "hamming" or "blackman" window; for a shape of several axes, their outer product.

    A symmetric one is NumPy's. A periodic one, as the preset language uses, tiles with no seam.
    """
    profile = _WINDOWS.get(str(name).strip().lower())
    if profile is None:
        raise UnknownNameError("window", name, _WINDOWS)
    sides = [operator.index(side) for side in np.atleast_1d(shape)]
    if min(sides, default=-1) < 0:
        raise InputError(f"a window's shape is one or more lengths, not {shape!r}")
    lines = [profile(side + 1)[:-1] if periodic and side > 1 else profile(side) for side in sides]
    return reduce(np.multiply.outer, lines).astype(dtype)


def fftshift(x: Any, axes: int | Sequence[int] | None = None) -> Any:
    """Moves zero frequency to the centre of each axis, by default all."""
    return _shifted(x, axes, 1)


def ifftshift(x: Any, axes: int | Sequence[int] | None = None) -> Any:
    """Undoes `fftshift`, on odd lengths too."""
    return _shifted(x, axes, -1)


def _shifted(given: Any, axes: int | Sequence[int] | None, direction: int) -> Any:
    def compute(arrays: ModuleType, a: Array) -> Array:
        rank = len(a.shape)
        named = normalize_axis_tuple(range(rank) if axes is None else axes, rank, allow_duplicate=True)
        shift = tuple(
            direction * named.count(axis) * (side // 2) % (side or 1) for axis, side in enumerate(a.shape)
        )
        return arrays.converted(a, a.dtype, shift=shift)

    return run(compute, given)


def magnitude(a: Any) -> Any:
    """The absolute value of each cell."""
    return run(lambda arrays, a: arrays.pointwise("magnitude", as_dtype(arrays, a, float_dtype(a.dtype))), a)


def phase(a: Any) -> Any:
    """The angle of each cell, in -pi..pi."""
    return run(
        lambda arrays, a: arrays.pointwise("phase", as_dtype(arrays, a, float_dtype(a.dtype, complex=True))),
        a,
    )
