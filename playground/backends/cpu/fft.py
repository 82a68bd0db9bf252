"""Transforms along one axis of a 2-D array: our vector code where it serves, and SciPy for the rest."""

import ctypes
from collections.abc import Callable
from functools import cache, lru_cache

import numpy as np

from playground.backends.cpu import fft_code, machine_code
from playground.backends.cpu.fft_code import Kind
from playground.core.schedule.fft import factors

LANES = 16 if machine_code.has_wide_vectors() else 8
SHORTEST, LONGEST = 8, 16384  # complex points: enough to transpose, and few enough to stay in the cache
FEWEST_LINES = 8  # or most lanes would be idle
_CACHE_LINE = 64


def work_bytes(length: int) -> int:
    """How much scratch memory `transform` needs."""
    return (min(length, LONGEST) + 1) * 8 * LANES + _CACHE_LINE  # with the Nyquist bin, and room to align


def transform(
    a: np.ndarray, out: np.ndarray, axis: int, inverse: bool, scale: float, work: np.ndarray
) -> None:
    """The unnormalised transform, times `scale`. `out` may be `a`. With either real, the axis must be 1."""
    real, length = a.dtype != out.dtype, (out if inverse else a).shape[axis]
    plan = plan_for(length, real, a.shape[1 - axis])
    if not (plan and _is_plain(a) and _is_plain(out)):
        return _by_scipy(a, out, axis, inverse, scale)
    code()(
        a.ctypes.data, a.strides[0] // 4, out.ctypes.data, out.strides[0] // 4, a.shape[1 - axis],
        -(-work.ctypes.data // _CACHE_LINE) * _CACHE_LINE, *plan.arguments(axis, inverse, real, scale),
    )  # fmt: skip


def plan_for(length: int, real: bool, lines: int) -> "_Plan | None":
    """None leaves the lines to SciPy."""
    return None if lines < FEWEST_LINES or (real and length % 2) else _plan(length // 2 if real else length)


def _is_plain(a: np.ndarray) -> bool:
    return a.dtype in (np.float32, np.complex64) and a.strides[1] == a.itemsize and a.flags.aligned


def _by_scipy(a: np.ndarray, out: np.ndarray, axis: int, inverse: bool, scale: float) -> None:
    import scipy.fft  # here, as it takes a quarter of a second and the usual sizes do without it

    norm, length = "forward" if inverse else "backward", (out if inverse else a).shape[axis]
    if a.dtype != out.dtype:
        result = (scipy.fft.irfft if inverse else scipy.fft.rfft)(a, length, axis, norm)
    else:
        if not np.may_share_memory(a, out):
            out[...] = a
        result = (scipy.fft.ifft if inverse else scipy.fft.fft)(out, length, axis, norm, overwrite_x=True)
    if scale != 1:
        result *= scale
    if not np.may_share_memory(result, out):  # SciPy may work in place, but does not promise to
        out[...] = result


def code() -> Callable[..., None]:
    return _code(LANES)


@cache
def _code(lanes: int) -> Callable[..., None]:
    types = {"ptr": ctypes.c_void_p, "i64": ctypes.c_int64}
    find = machine_code.compiled(lambda: fft_code.module(lanes), lanes)
    return find("transform", *(types[str(kind)] for kind in fft_code.ARGUMENTS.values()))


class _Plan:
    """The tables for complex lines of one length."""

    def __init__(self, length: int, radices: list[int]) -> None:
        twiddles = [-1j * np.exp(-1j * np.pi * np.arange(length // 2 + 1) / length)]  # for real rows
        passes, span = [], 1
        for radix in radices:
            passes.append((radix, span, sum(map(len, twiddles))))
            turns = np.outer(np.arange(span), np.arange(1, radix)).ravel() / (span * radix)
            twiddles.append(np.exp(-2j * np.pi * turns))
            span *= radix
        order = np.append(np.arange(length).reshape(radices[::-1]).T, length).astype(np.int64)
        self._tables = order, np.array(passes, np.int64), np.concatenate(twiddles).astype(np.complex64)
        order_at, passes_at, twiddles_at = (table.ctypes.data for table in self._tables)
        self._arguments = length, order_at, passes_at, len(passes), twiddles_at

    def arguments(self, axis: int, inverse: bool, real: bool, scale: float) -> list[int]:
        """Those that follow the arrays'."""
        kind = (Kind.TO_REAL_ROWS if inverse else Kind.FROM_REAL_ROWS) if real else Kind(axis)
        numbers = np.array(
            [-1 if inverse else 1, scale / 2 if kind is Kind.FROM_REAL_ROWS else scale], np.float32
        )
        return [*numbers.view(np.uint32).tolist(), kind, *self._arguments]


@lru_cache(maxsize=32)
def _plan(length: int) -> _Plan | None:
    if not SHORTEST <= length <= LONGEST:
        return None
    radices = factors(length, fft_code.RADICES)
    return _Plan(length, radices) if radices else None
