"""Chooses and starts a back end. Each one's libraries are imported on first use."""

import sys
from contextlib import AbstractContextManager, nullcontext
from importlib import import_module, metadata
from pathlib import Path
from typing import NamedTuple

from playground import cache
from playground.backends.backend import Backend
from playground.core.ir.types import Precision, Shape
from playground.errors import BackendError, UnknownNameError
from playground.version import __version__

NAMES = ("auto", "cuda", "webgpu", "cpu")
_DEVICE_FILES = ("dri/renderD*", "nvidia[0-9]*", "dxg")  # under /dev; the last is Windows' own, in WSL


class Gpu(NamedTuple):
    """The GPU that "auto" takes, and why."""

    backend: str
    description: str
    reason: str


def checked_name(name: str) -> str:
    if str(name).strip().lower() not in NAMES:
        raise UnknownNameError("back end", name, NAMES)
    return name.strip().lower()


def create(name: str, shape: Shape, precision: Precision = "float32") -> Backend:
    """Start a back end, or raise `BackendError`. "auto" is the best GPU, and the caller falls back."""
    name = best_for(precision) if name == "auto" else name
    if name == "cpu":
        from playground.backends.cpu.runtime import CpuRuntime

        return Backend(CpuRuntime(shape, precision))
    if name == "webgpu":
        if precision == "float64":
            raise BackendError("WebGPU has no float64; choose the back end cpu or cuda, or the dtype float32")
        _require_wgpu()
        from playground.backends.webgpu.runtime import WebGpuRuntime

        return Backend(WebGpuRuntime(shape))
    describe_cuda()
    from playground.backends.cuda.runtime import CudaRuntime

    return Backend(CudaRuntime(shape, precision=precision))


def best_for(precision: Precision) -> str:
    """The GPU back end that "auto" tries. WebGPU has no float64."""
    return best_gpu().backend if precision == "float32" else "cuda"


def best_gpu() -> Gpu:
    """Find CUDA's card, or else a hardware adapter for WebGPU; `BackendError` says why there is none."""
    try:
        return Gpu("cuda", describe_cuda(), "a GPU is ready")
    except BackendError as error:
        no_cuda = str(error)
    try:
        return Gpu("webgpu", describe_webgpu(), f"its adapter passed the self-check, and {no_cuda}")
    except BackendError as error:
        raise BackendError(f"{no_cuda}, and {error}") from None


def on_gpu(number: int) -> AbstractContextManager[None]:
    """A context in which CUDA runs on this one of the machine's cards, and not on the first."""
    if not number:
        return nullcontext()
    describe_cuda()
    from playground.backends.cuda.device import on_card

    return on_card(number)


def describe_cuda() -> str:
    """Describe the card that CUDA would use; `BackendError` says why there is none."""
    try:
        from playground.backends.cuda.device import current
    except ImportError as error:
        missing = (error.name or "").partition(".")[0] if isinstance(error, ModuleNotFoundError) else ""
        if package := {"pycuda": "PyCUDA", "cuda": "cuda-bindings"}.get(missing):
            raise BackendError(f"{package} is not installed (it comes with the cuda extra)") from None
        raise BackendError(f"the NVIDIA driver cannot be loaded: {error}") from None
    return current().description


def _require_wgpu() -> None:
    try:
        import_module("wgpu.backends.wgpu_native")
    except (ImportError, OSError, RuntimeError) as error:
        raise BackendError(f"wgpu cannot be loaded: {error}") from None


def may_have_gpu() -> bool:
    """Whether there may be a GPU. This spares a Linux machine that has none from loading wgpu."""
    return sys.platform != "linux" or any(any(Path("/dev").glob(name)) for name in _DEVICE_FILES)


def describe_webgpu() -> str:
    """Describe the hardware adapter that passes the self-check; `BackendError` says why there is none."""
    if not may_have_gpu():
        raise BackendError("there is no graphics card for WebGPU")
    _require_wgpu()
    from playground.backends.webgpu import device, self_check

    found = device.current()
    if found.is_software:
        raise BackendError(f"WebGPU has only a software adapter, {found.description}")
    key = f"{found.description} {found.driver} {metadata.version('wgpu')} {__version__}"
    fault = cache.recall_or_build(cache.entry("adapters", key), lambda: self_check.fault(found).encode())
    if fault:
        raise BackendError(f"{found.description} fails WebGPU's self-check: {fault.decode()}")
    return found.description
