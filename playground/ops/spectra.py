"""What goes before and after a transform: windows, shifts, magnitude and phase."""

import operator
from collections.abc import Sequence
from functools import reduce
from types import ModuleType
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple
from numpy.typing import DTypeLike

from playground.errors import InputError, UnknownNameError
from playground.ops.operands import Array, as_dtype, inexact
from playground.ops.placement import run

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
    return _half_turn(x, axes, 1)


def ifftshift(x: Any, axes: int | Sequence[int] | None = None) -> Any:
    """Undoes `fftshift`, on odd lengths too."""
    return _half_turn(x, axes, -1)


def _half_turn(given: Any, axes: int | Sequence[int] | None, direction: int) -> Any:
    def work(arrays: ModuleType, a: Array) -> Array:
        rank = len(a.shape)
        named = normalize_axis_tuple(range(rank) if axes is None else axes, rank, allow_duplicate=True)
        shift = tuple(
            direction * named.count(axis) * (side // 2) % (side or 1) for axis, side in enumerate(a.shape)
        )
        return arrays.converted(a, a.dtype, shift=shift)

    return run(work, given)


def magnitude(a: Any) -> Any:
    """The absolute value of each cell."""
    return run(lambda arrays, a: arrays.pointwise("magnitude", as_dtype(arrays, a, inexact(a.dtype))), a)


def phase(a: Any) -> Any:
    """The angle of each cell, in -pi..pi."""
    return run(
        lambda arrays, a: arrays.pointwise("phase", as_dtype(arrays, a, inexact(a.dtype, complex=True))), a
    )
