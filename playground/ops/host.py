"""The functions of `backends.cuda.arrays` for NumPy arrays, on the CPU back end's own loops."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import suppress
from functools import cache, partial
from typing import Any

import numpy as np

from playground.backends.cpu import fft, loops, pieces
from playground.core.schedule.fft import Pass, plan_passes
from playground.worker import CORES

Pair = tuple[int, int]

_PAD_MODES: dict[str, Any] = {"wrap": "wrap", "zero": "constant", "reflect": "symmetric"}
_POINTWISE: dict[str, Any] = {"add": np.add, "multiply": np.multiply, "magnitude": np.abs, "phase": np.angle}

upload = download = np.asarray


def converted(
    a: np.ndarray,
    dtype: np.dtype[Any],
    shape: Sequence[int] | None = None,
    shift: Sequence[int] | None = None,
) -> np.ndarray:
    """A new array, truncated to `shape` and rolled by `shift`."""
    cut = a if shape is None else a[tuple(map(slice, shape))]
    if shift:
        return np.roll(cut, shift, tuple(range(a.ndim))).astype(dtype, copy=False)
    return np.array(cut, dtype, order="C")


def pointwise(op: str, *operands: np.ndarray) -> np.ndarray:
    return _POINTWISE[op](*operands)


def all_finite(a: np.ndarray) -> bool:
    return bool(np.isfinite(a).all())


def transform(
    a: np.ndarray, axes: Sequence[int], lengths: Sequence[int], *, inverse: bool, real: bool, scale: float
) -> np.ndarray:
    for index, work in enumerate(plan_passes(a.shape, axes, lengths, real=real, inverse=inverse)):
        a = _transform_lines(a, work, 1 if index else scale)
    return np.ascontiguousarray(a)


def _transform_lines(a: np.ndarray, work: Pass, scale: float) -> np.ndarray:
    """Transform along one axis, as the rows of a 2-D array, or its columns where that saves a copy."""
    axis, length, real, inverse = work.axis, work.length, work.real, work.inverse
    along = int(real or axis > 0 or a.ndim == 1)
    moved, given, made = np.moveaxis(a, axis, -along), work.before, work.after
    source = _fitted(moved.reshape((-1, a.shape[axis]) if along else (a.shape[axis], -1)), along, given)
    count, dtype = source.shape[1 - along], a.real.dtype if real and inverse else np.result_type(a, 1j)
    out = np.empty((count, made) if along else (made, count), dtype)

    def fill(share: slice) -> None:
        cells = np.s_[share, :] if along else np.s_[:, share]
        fft.transform(source[cells], out[cells], along, inverse, scale)

    _in_parallel(fill, pieces.column_shares((length, count)))
    return np.moveaxis(
        out.reshape((*moved.shape[:-1], made) if along else (made, *moved.shape[1:])), -along, axis
    )


def _fitted(a: np.ndarray, axis: int, length: int) -> np.ndarray:
    """Cut an axis to a length, or pad it with zeros."""
    missing = length - a.shape[axis]
    if missing > 0:
        return np.pad(a, [(0, missing * (each == axis)) for each in (0, 1)])
    return np.require(a[:, :length] if axis else a[:length], requirements=["C", "A"])


def scan(
    a: np.ndarray, axis: int, kind: str, *, exclusive: bool = False, reverse: bool = False, k: float = 0.0
) -> np.ndarray:
    if a.dtype.kind == "c":
        parts = np.ascontiguousarray(a)[..., None].view(a.real.dtype)
        return scan(parts, axis, kind, exclusive=exclusive, reverse=reverse, k=k).view(a.dtype)[..., 0]
    moved = np.moveaxis(np.require(a, requirements=["C", "A"]), axis, 0)
    lines = moved.reshape(len(moved), -1)
    out = np.empty_like(lines)
    carry = np.zeros(lines.shape[1], np.float64 if a.dtype.kind == "f" else a.dtype)
    weight = np.broadcast_to(carry.dtype.type(1 - k), lines.shape)

    def fill(share: slice) -> None:
        source, weights, target = (each[:: -1 if reverse else 1, share] for each in (lines, weight, out))
        loops.scan(source, weights, loops.SCANS.index(kind), exclusive, carry[share], target)

    _in_parallel(fill, pieces.column_shares(lines.shape))
    return np.ascontiguousarray(np.moveaxis(out.reshape(moved.shape), 0, axis))


def padded(a: np.ndarray, before: Pair, after: Pair, edge: str) -> np.ndarray:
    return np.pad(a, [(0, 0)] * (a.ndim - 2) + list(zip(before, after, strict=True)), _PAD_MODES[edge])


def folded(kernel: np.ndarray, shape: Pair, centre: Pair) -> np.ndarray:
    """Wrap a 2-D kernel onto `shape`, with its centre at index 0."""
    rows, cols = ((np.arange(kernel.shape[axis]) - centre[axis]) % shape[axis] for axis in (0, 1))
    field = np.zeros(shape, kernel.dtype)
    np.add.at(field, np.ix_(rows, cols), kernel)
    return field


def convolve(a: np.ndarray, kernel: np.ndarray, edge: str, centre: Pair) -> np.ndarray:
    """Convolve directly. The loop always wraps, so other edges are a margin that is cut off afterwards."""
    rows, cols = a.shape[-2:]
    top, left = (0, 0) if edge == "wrap" else centre
    source = np.require(a if edge == "wrap" else padded(a, centre, centre, edge), requirements=["C", "A"])
    weights, out = np.array(kernel, order="C"), np.empty((*a.shape[:-1], source.shape[-1]), a.dtype)
    bands = pieces.row_bands((rows, cols))

    def fill(plane: tuple[int, ...], band: slice) -> None:
        line = np.empty(source.shape[-1] + weights.shape[1], a.dtype)
        loops.convolve(
            source[plane], weights, np.array(weights.shape), 0, top + band.start, line, out[plane][band]
        )

    for plane in np.ndindex(a.shape[:-2]):
        _in_parallel(partial(fill, plane), bands)
    return np.ascontiguousarray(out[..., left : left + cols])


@cache
def _pool(process: int) -> ThreadPoolExecutor:
    """A pool for this process, since threads do not survive a fork.

    It lasts as long as the process: plain functions have no object that could own it, and starting
    threads at each call would cost more than a small transform. Python ends its idle threads at exit.
    """
    return ThreadPoolExecutor(CORES, thread_name_prefix="playground-ops")


def _in_parallel(fill: Callable[[slice], None], shares: Sequence[slice]) -> None:
    """Call a function on all the shares at once, the first on this thread."""
    quiet = np.errstate(all="ignore")(fill)  # the same on every thread, whatever the caller has set
    if len(shares) == 1:
        return quiet(shares[0])
    others: list[Future[None]] = []
    try:
        others.extend(_pool(os.getpid()).submit(quiet, share) for share in shares[1:])
        quiet(shares[0])
        wait(others)
    except BaseException:  # after Ctrl-C too, the others must be done with the buffers before those can go
        while not all(other.done() for other in others):
            with suppress(KeyboardInterrupt):
                wait(others)
        raise
    for other in others:
        other.result()
