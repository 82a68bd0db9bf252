"""The GPU's races."""

import os
import sys
from collections.abc import Sequence
from functools import partial
from typing import Any

from benchmarks import command, costs, suite, yardstick
from benchmarks.gpu import in_cupy, in_torch, passes, transforms
from benchmarks.races import Race, Unit
from playground import PlaygroundError, backends
from playground.core.ir.types import Shape

SIZES = [
    (256, 256),
    (512, 512),
    (1024, 1024),
    (1080, 1920),
    (2048, 2048),
    (2160, 3840),
    (4096, 4096),
    (8192, 8192),
]
LINES = [(5, 2, 2048), (128, 2048), (1, 4096), (1, 8192), (1, 16384)]
PLANES = {f"{cols}x{rows}": (rows, cols) for rows, cols in SIZES}
TRANSFORMS = {
    f"{'irfft' if inverse else 'rfft'}{'2' if rank == 2 else ''} {label}": transforms.Case(
        shape, rank, inverse
    )
    for rank, shapes in ((2, PLANES), (1, {"x".join(map(str, shape)): shape for shape in LINES}))
    for inverse in (False, True)
    for label, shape in shapes.items()
}
TORCH, HD, UHD = "PyTorch, compiled, in a graph", (1080, 1920), (2160, 3840)
STENCILS = ("gray-scott", "wave", "life")


def _yardstick(title: str, shapes: Sequence[Shape], **targets: Any) -> Race:
    peers = {TORCH: in_torch.step, "JAX": partial(yardstick.in_jax, "cuda"), "CuPy in a graph": in_cupy.step}
    cases = {f"{cols}x{rows}": (rows, cols) for rows, cols in shapes}
    return Race(title, cases, partial(yardstick.ours, "cuda"), yardstick.expected, peers, **targets)


def _suite(title: str, names: Sequence[str], shapes: Sequence[Shape], target: float) -> Race:
    peers = {TORCH: in_torch.loop, "JAX": partial(suite.in_jax, "cuda"), "CuPy in a graph": in_cupy.loop}
    cases = {
        f"{name}, {cols}x{rows}": suite.Case(name, (rows, cols)) for name in names for rows, cols in shapes
    }
    return Race(title, cases, partial(suite.ours, "cuda"), suite.expected, peers, target=target)


RACES = {
    "yardstick": _yardstick("The yardstick step", SIZES, target=1.8, mean_target=3.5),
    "awkward": _yardstick(
        "The yardstick at awkward sizes", [(768, 1366), (1964, 3024), (1009, 1009)], target=2
    ),
    "webgpu": Race(
        "The yardstick through WebGPU",
        {label: PLANES[label] for label in ("1024x1024", "1920x1080")},
        partial(yardstick.ours, "webgpu"),
        yardstick.expected,
        peers={TORCH: in_torch.step},
    ),
    "stencils": _suite("Stencil loops", STENCILS, [HD, UHD], 2.5),
    "small": _suite("Small stencil loops", STENCILS, [(256, 256)], 1.5),
    "loops": _suite("Other loops", ["vorticity", "lenia", "feedback", "physarum"], [HD], 2.5),
    "batch": Race(
        "A batch of 64 yardsticks",
        {"128x128": (128, 128)},
        partial(yardstick.in_a_batch, "cuda", 64),
        partial(yardstick.expected_of_a_batch, 64),
        peers={TORCH: partial(in_torch.step, members=(64,))},
        target=2.5,
    ),
    "calls": Race(
        "One call of ops.rfft2",
        {f"{side}x{side}": (side, side) for side in (256, 2048)},
        in_cupy.our_call,
        yardstick.spectrum,
        peers={"CuPy": in_cupy.one_call},
        target=0.8,
    ),
    "passes": Race(
        "Scans and convolutions at 4096x4096",
        {name: name for name in (*passes.SCANS, *passes.KERNELS)},
        passes.ours,
        passes.expected,
        peers={
            "PyTorch": partial(in_torch.one_pass, compiled=False),
            "PyTorch, compiled": partial(in_torch.one_pass, compiled=True),
            "CuPy": in_cupy.one_pass,
        },
        unit=Unit("plain sweep", passes.plain, 1.6),
    ),
    "transforms": Race(
        "Bare real transforms",
        TRANSFORMS,
        transforms.ours,
        transforms.expected,
        peers={"cuFFT": transforms.in_cufft},
        target=0.9,
    ),
}

if __name__ == "__main__":
    # The contenders share the card and the cores, so none may take them all.
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    os.environ.setdefault("TORCHINDUCTOR_COMPILE_THREADS", "1")
    try:
        card = backends.describe_cuda()
    except PlaygroundError as error:
        sys.exit(f"There is no GPU to measure: {error}")
    command.main("cuda", card, RACES, costs.on_the_gpu)
