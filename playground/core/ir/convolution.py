"""Chooses how to convolve, for loops and for `playground.ops`: directly, separably or by transform."""

from collections.abc import Callable, Sequence

import numpy as np

from playground.core.ir.ops import Method

STENCIL_SIDE = 31  # the longest side of a kernel that is held in a tile
STENCIL_TAPS = 225
TRANSFORM_COST = 40  # a transform takes about as long as this many taps
PASS_COST = 16  # and one more pass over the field, this many


def fits_a_tile(shape: Sequence[int]) -> bool:
    """Whether a kernel of this shape is small enough to run as a stencil."""
    return max(shape) <= STENCIL_SIDE and shape[0] * shape[1] <= STENCIL_TAPS


def cheapest(shape: Sequence[int], taps: int, rank: Callable[[], int | None], transforms: int) -> Method:
    """Choose a method. `rank` counts the kernel's separable terms, and is called only where that matters."""
    costs: dict[Method, int] = {"direct": taps, "fft": transforms * TRANSFORM_COST}
    one_term = sum(shape) + PASS_COST
    if one_term < min(costs.values()) and (terms := rank()) is not None:
        costs["separable"] = terms * one_term
    return min(costs, key=costs.__getitem__)


def separate(kernel: np.ndarray, precision: float = 1e-7) -> list[tuple[np.ndarray, np.ndarray]]:
    """A kernel as a sum of outer products of a column and a row, by elimination on the largest entry.

    Unlike a singular value decomposition, this keeps whole-number kernels such as the binomial exact.
    """
    rest = kernel.astype(np.result_type(kernel, np.float64))
    negligible = precision * np.abs(rest).max()
    terms: list[tuple[np.ndarray, np.ndarray]] = []
    while np.abs(rest).max() > negligible and len(terms) < min(rest.shape):
        row, col = np.unravel_index(np.abs(rest).argmax(), rest.shape)
        terms.append((rest[:, col] / rest[row, col], rest[row].copy()))
        rest -= np.outer(*terms[-1])
    return terms
