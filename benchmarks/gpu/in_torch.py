"""PyTorch's best forms: compiled where it compiles, and replayed from a CUDA graph."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, partial
from typing import Any

import numpy as np

from benchmarks import suite, yardstick
from benchmarks.gpu import passes
from benchmarks.trials import Trial
from playground.core.ir.types import Shape

REPEATS = 20  # in one graph
_BETWEEN_COPIES = 32  # steps, after which the fields go back into the arrays that the graph starts from


@cache
def configured() -> Any:
    import torch
    import torch._dynamo
    import torch._inductor.config

    torch._dynamo.config.cache_size_limit = 64  # one for each size; past it, PyTorch would stop compiling
    torch._inductor.config.assert_indirect_indexing = False  # every index has been through an edge rule
    torch.set_float32_matmul_precision("highest")
    torch.backends.cudnn.benchmark = True
    torch.backends.cudnn.allow_tf32 = False
    return torch


def _replayed(result: Any, work: Callable[[], object], steps: int = 1, repeats: int = REPEATS) -> Trial:
    torch = configured()
    on_host, graph = result.cpu().numpy(), torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        for _ in range(repeats):
            work()

    def run(count: int, kept: object = work) -> None:  # the graph needs the work's tensors alive
        for _ in range(count):
            graph.replay()
        torch.cuda.synchronize()

    return Trial(on_host, run, repeats * steps)


def repeated(steps: Callable[[Sequence[Any], int], Sequence[Any]], state: Sequence[Any]) -> Trial:
    """A loop that runs on in `state`, given a function that takes a number of steps from any state."""

    def work() -> None:
        for old, new in zip(state, steps(state, _BETWEEN_COPIES), strict=True):
            old.copy_(new)

    if state[0].is_cuda:
        steps(state, 2)  # so that nothing is left to compile during the capture
        return _replayed(state[0], work, _BETWEEN_COPIES, 1)
    return Trial(state[0].numpy().copy(), lambda count: [work() for _ in range(count)], _BETWEEN_COPIES)


def loop(case: suite.Case) -> Trial:
    torch, work = configured(), suite.WORKS[case.name]

    @cache
    def compiled(function: Any) -> Any:
        return torch.compile(function, dynamic=False, fullgraph=True)

    def fuse(function: Any) -> Any:
        """The compiler makes no kernels for complex values."""
        return lambda *args: (
            function if args[-1].is_complex() or args[1].is_complex() else compiled(function)
        )(*args)

    library = suite.Library(
        torch, torch.fft, lambda places: places.long(), lambda flat, at, more: flat.index_add(0, at, more)
    )
    step = (
        partial(work.step, replace(library, fuse=fuse))
        if work.spectral
        else compiled(lambda *args: work.step(library, *args))
    )
    state = [torch.as_tensor(each, device="cuda") for each in work.start(case.shape).values()]
    constants = [torch.as_tensor(suite.single(each), device="cuda") for each in work.constants(case.shape)]

    def steps(fields: Sequence[Any], count: int) -> Sequence[Any]:
        for _ in range(count):
            fields = step(*fields, *constants)
        return fields

    return repeated(steps, steps(state, suite.CHECKED_STEPS))


def step(shape: Shape, members: tuple[int, ...] = ()) -> Trial:
    torch = configured()
    a = torch.as_tensor(np.broadcast_to(yardstick.start(shape), (*members, *shape)).copy(), device="cuda")
    # With the inverse's scale in the mask, the transform needs no pass to apply it.
    k = torch.as_tensor((yardstick.gain(shape) / math.prod(shape)).astype(np.complex64), device="cuda")

    @torch.compile(dynamic=False, fullgraph=True)
    def grow(a: Any, potential: Any) -> None:
        a.copy_(yardstick.grown(torch, a, potential))

    def work() -> None:
        grow(a, torch.fft.irfft2(torch.fft.rfft2(a).mul_(k), shape, norm="forward"))

    for _ in range(yardstick.CHECKED_STEPS):
        work()
    return _replayed(a, work)


def one_pass(name: str, compiled: bool) -> Trial:
    torch = configured()
    a = torch.as_tensor(yardstick.start(passes.SHAPE), device="cuda")
    if name in passes.SCANS:
        function = _scan(torch, passes.SCANS[name])
    else:
        function = (_shifted_sum if compiled else _conv2d)(torch, passes.KERNELS[name])
    if compiled:
        function = torch.compile(function, dynamic=False, fullgraph=True)
    return _replayed(function(a), lambda: function(a))


def _scan(torch: Any, axis: int) -> Callable[[Any], Any]:
    return lambda a: torch.cumsum(a, axis)


def _conv2d(torch: Any, kernel: np.ndarray) -> Callable[[Any], Any]:
    layers, margins = torch.nn.functional, [len(kernel) // 2] * 4
    flipped = torch.as_tensor(np.flip(kernel).copy(), device="cuda")[None, None]
    return lambda a: layers.conv2d(layers.pad(a[None, None], margins, "circular"), flipped)[0, 0]


def _shifted_sum(torch: Any, kernel: np.ndarray) -> Callable[[Any], Any]:
    """The compiler fuses this into one kernel, which it does not do for `conv2d`."""
    centre = len(kernel) // 2
    taps = [(float(weight), (i - centre, j - centre)) for (i, j), weight in np.ndenumerate(kernel)]
    return lambda a: sum([weight * torch.roll(a, shift, (0, 1)) for weight, shift in taps])
