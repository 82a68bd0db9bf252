"""What runs a plan: one executor, and for each back end a renderer and a runtime, imported on first use."""

from contextlib import AbstractContextManager, nullcontext
from typing import NamedTuple

from playground.backends.backend import Backend
from playground.backends.webgpu import adapters
from playground.core.ir.types import Shape
from playground.errors import BackendError, UnknownNameError

NAMES = ("auto", "cuda", "webgpu", "cpu")


class Gpu(NamedTuple):
    backend: str
    description: str
    reason: str


def checked_name(name: str) -> str:
    if str(name).strip().lower() not in NAMES:
        raise UnknownNameError("back end", name, NAMES)
    return name.strip().lower()


def create(name: str, shape: Shape) -> Backend:
    """`BackendError` says why it cannot start. "auto" is the best GPU: the caller falls back to the CPU."""
    name = best_gpu().backend if name == "auto" else name
    if name == "cpu":
        from playground.backends.cpu.runtime import CpuRuntime

        return Backend(CpuRuntime(shape))
    if name == "webgpu":
        adapters.require_wgpu()
        from playground.backends.webgpu.runtime import WebGpuRuntime

        return Backend(WebGpuRuntime(shape))
    describe_gpu()
    from playground.backends.cuda.runtime import CudaRuntime

    return Backend(CudaRuntime(shape))


def best_gpu() -> Gpu:
    """CUDA's, or else a hardware adapter that WebGPU can trust; `BackendError` says why there is none."""
    try:
        return Gpu("cuda", describe_gpu(), "a GPU is ready")
    except BackendError as error:
        no_cuda = str(error)
    try:
        return Gpu("webgpu", adapters.describe_trusted(), f"its adapter passed the self-check, and {no_cuda}")
    except BackendError as error:
        raise BackendError(f"{no_cuda}, and {error}") from None


def on_gpu(number: int) -> AbstractContextManager[None]:
    """Inside this, CUDA runs on that one of the machine's cards, and not on the first."""
    if not number:
        return nullcontext()
    describe_gpu()
    from playground.backends.cuda import cards

    return cards.pushed(number)


def describe_gpu() -> str:
    """The card that CUDA would use; `BackendError` says why there is none."""
    try:
        from playground.backends.cuda.device import current
    except ImportError as error:
        if isinstance(error, ModuleNotFoundError) and (error.name or "").partition(".")[0] in (
            "pycuda",
            "cuda",
        ):
            package = "PyCUDA" if "pycuda" in (error.name or "") else "cuda-bindings"
            raise BackendError(f"{package} is not installed (it comes with the cuda extra)") from None
        raise BackendError(f"the NVIDIA driver cannot be loaded: {error}") from None
    return current().description
