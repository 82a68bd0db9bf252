"""CuPy's best forms: a kernel of its own for the pointwise work, replayed from a CUDA graph."""

import inspect
import math
from collections.abc import Callable
from functools import cache, partial
from typing import Any

from benchmarks import suite, yardstick
from benchmarks.gpu import passes
from benchmarks.trials import Trial
from playground import ops
from playground.core.ir.types import Shape

REPEATS = 20  # in one graph
GROW = f"""
    float away = (potential - {yardstick.M}f) * {1 / yardstick.S}f;
    a = fminf(fmaxf(a + 0.1f * (2 * expf(-0.5f * away * away) - 1), 0.0f), 1.0f);
"""


def _repeated(stream: Any, work: Callable[[], object], count: int) -> None:
    with stream:
        for _ in range(count):
            work()
    stream.synchronize()


def step(shape: Shape) -> Trial:
    import cupy

    cupy.fft.config.get_plan_cache().set_size(64)  # a graph must not outlive its plans
    grow = cupy.ElementwiseKernel("float32 potential", "float32 a", GROW, "grow")
    stream = cupy.cuda.Stream(non_blocking=True)  # its own, so that no other case is given its buffers
    with stream:
        # With the inverse's scale in the mask, the transform needs no pass to apply it.
        a, k = cupy.asarray(yardstick.start(shape)), cupy.asarray(yardstick.gain(shape) / math.prod(shape))

    def work() -> None:
        spectrum = cupy.fft.rfft2(a)
        spectrum *= k
        grow(cupy.fft.irfft2(spectrum, shape, norm="forward"), a)

    _repeated(stream, work, yardstick.CHECKED_STEPS)
    return _replayed(a.get(), stream, work)


def _replayed(
    result: Any, stream: Any, work: Callable[[], object], steps: int = 1, repeats: int = REPEATS
) -> Trial:
    with stream:
        stream.begin_capture()
        try:
            for _ in range(repeats):
                work()
        finally:
            captured = stream.end_capture()

    def replay(kept: object = work) -> None:  # the graph needs the work's arrays alive
        captured.launch(stream)

    return Trial(result, partial(_repeated, stream, replay), repeats * steps)


def loop(case: suite.Case) -> Trial:
    import cupy
    import cupyx

    def scatter(flat: Any, indices: Any, amounts: Any) -> Any:
        cupyx.scatter_add(flat, indices, amounts)
        return flat

    @cache
    def fuse(function: Any) -> Any:
        return function if "xp" in inspect.signature(function).parameters else cupy.fuse(function)

    cupy.fft.config.get_plan_cache().set_size(64)
    library = suite.Library(cupy, cupy.fft, lambda places: places.astype(cupy.int32), scatter, fuse)
    work, stream = suite.WORKS[case.name], cupy.cuda.Stream(non_blocking=True)
    with stream:
        state = [cupy.asarray(each) for each in work.start(case.shape).values()]
        constants = [cupy.asarray(suite.single(each)) for each in work.constants(case.shape)]

    def steps(count: int) -> None:
        fields = state
        for _ in range(count):
            fields = work.step(library, *fields, *constants)
        for old, new in zip(state, fields, strict=True):
            old[...] = new

    _repeated(stream, partial(steps, suite.CHECKED_STEPS), 1)
    result = state[0].get()
    _repeated(stream, partial(steps, 16), 1)  # fills the pool, as a capture cannot allocate
    return _replayed(result, stream, partial(steps, 16), 16, 1)


def one_call(shape: Shape) -> Trial:
    """Waited for, as ours is."""
    import cupy

    a = cupy.asarray(yardstick.start(shape))
    return Trial(abs(cupy.fft.rfft2(a).get()), partial(_each_awaited, lambda: cupy.fft.rfft2(a)))


def our_call(shape: Shape) -> Trial:
    import cupy

    a = cupy.asarray(yardstick.start(shape))
    return Trial(abs(ops.rfft2(a).get()), lambda count: sum(ops.rfft2(a).ndim for _ in range(count)))


def _each_awaited(work: Callable[[], object], count: int) -> None:
    import cupy

    for _ in range(count):
        work()
        cupy.cuda.Stream.null.synchronize()


def one_pass(name: str) -> Trial:
    import cupy
    from cupyx.scipy import ndimage

    a = cupy.asarray(yardstick.start(passes.SHAPE))
    if name in passes.SCANS:
        work = partial(cupy.cumsum, a, passes.SCANS[name])
    else:
        work = partial(ndimage.convolve, a, cupy.asarray(passes.KERNELS[name]), cupy.empty_like(a), "wrap")
    return Trial(work().get(), partial(_repeated, cupy.cuda.get_current_stream(), work))
