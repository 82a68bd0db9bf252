"""Bare, unnormalised real transforms: ours and cuFFT's, each replayed from a CUDA graph."""

import ctypes
import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import scipy.fft

from benchmarks.trials import Trial
from playground.core.schedule.fft import plan_passes

REPEATS = 20  # in one graph
_CUFFT_TYPES = {"R2C": 0x2A, "C2R": 0x2C}


class Case(NamedTuple):
    shape: tuple[int, ...]  # on the real side
    rank: int  # how many of the last axes are transformed
    inverse: bool

    @property
    def axes(self) -> tuple[int, ...]:
        return tuple(range(len(self.shape)))[-self.rank :]

    @property
    def lengths(self) -> tuple[int, ...]:
        return self.shape[-self.rank :]

    def side(self, real: bool) -> tuple[tuple[int, ...], np.dtype[Any]]:
        half = (*self.shape[:-1], self.shape[-1] // 2 + 1)
        return (self.shape, np.dtype(np.float32)) if real else (half, np.dtype(np.complex64))


def source(case: Case) -> np.ndarray:
    values = np.random.default_rng(0).random(case.shape, np.float32) - 0.5
    return scipy.fft.rfftn(values, axes=case.axes, workers=-1) if case.inverse else values


def expected(case: Case) -> np.ndarray:
    if case.inverse:
        return scipy.fft.irfftn(source(case).astype(complex), case.lengths, case.axes, "forward", workers=-1)
    return scipy.fft.rfftn(source(case).astype(float), axes=case.axes, workers=-1)


def _replayed(case: Case, launch: Callable[[int, int], object]) -> Trial:
    from playground.backends.cuda import device

    card, result = device.current(), np.zeros(*case.side(real=case.inverse))
    given, target = card.holding(source(case)), card.holding(result)

    def enqueue(count: int) -> None:
        for _ in range(count):
            launch(given.pointer, target.pointer)

    with card.active():
        enqueue(1)
    card.download(target.pointer, result)
    graph = card.capture(lambda: enqueue(REPEATS))

    def run(count: int, kept: object = enqueue) -> None:  # the graph needs the plan and the buffers alive
        with card.active():
            for _ in range(count):
                graph.launch()
            card.synchronize()

    return Trial(result, run, REPEATS)


def ours(case: Case) -> Trial:
    from playground.backends.cuda import arrays

    shape, dtype = case.side(real=not case.inverse)
    passes = plan_passes(shape, case.axes, case.lengths, real=True, inverse=case.inverse)
    plan = arrays.loaded_transform(passes, dtype, 1.0)
    return _replayed(case, plan.launch)


def in_cufft(case: Case) -> Trial:
    """One native plan for the whole transform, as a C program would make it."""
    from cuda import pathfinder

    from playground.backends.cuda import device

    library, card = ctypes.CDLL(pathfinder.load_nvidia_dynamic_lib("cufft").abs_path), device.current()
    kind, plan = "C2R" if case.inverse else "R2C", ctypes.c_int()

    def call(name: str, *arguments: object) -> None:
        if status := getattr(library, name)(*arguments):
            raise RuntimeError(f"{name} failed with status {status}")

    lengths, packed = (ctypes.c_int * case.rank)(*case.lengths), (None, 1, 0)
    batch = math.prod(case.shape[: -case.rank])
    with card.active():
        call(
            "cufftPlanMany",
            ctypes.byref(plan),
            case.rank,
            lengths,
            *packed,
            *packed,
            _CUFFT_TYPES[kind],
            batch,
        )
        call("cufftSetStream", plan, ctypes.c_void_p(card.stream.handle))
    return _replayed(case, lambda *pointers: call(f"cufftExec{kind}", plan, *map(ctypes.c_void_p, pointers)))
