"""CuPy's best forms: a kernel of its own for the pointwise work, with and without a CUDA graph."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

from benchmarks import yardstick
from benchmarks.gpu import passes
from benchmarks.trials import Trial
from playground.ir.types import Shape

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


def step(shape: Shape, graph: bool) -> Trial:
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
    result = a.get()
    if not graph:
        return Trial(result, partial(_repeated, stream, work))
    with stream:
        stream.begin_capture()
        try:
            for _ in range(REPEATS):
                work()
        finally:
            captured = stream.end_capture()

    def replay(kept: object = work) -> None:  # the graph needs the work's arrays alive
        captured.launch(stream)

    return Trial(result, partial(_repeated, stream, replay), REPEATS)


def one_pass(name: str) -> Trial:
    import cupy
    from cupyx.scipy import ndimage

    a = cupy.asarray(yardstick.start(passes.SHAPE))
    if name in passes.SCANS:
        work = partial(cupy.cumsum, a, passes.SCANS[name])
    else:
        work = partial(ndimage.convolve, a, cupy.asarray(passes.KERNELS[name]), cupy.empty_like(a), "wrap")
    return Trial(work().get(), partial(_repeated, cupy.cuda.get_current_stream(), work))
