"""CUDA C++ to machine code through NVRTC, with a cache on disk. None of this needs a GPU."""

import hashlib
import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache

from cuda.bindings import nvrtc

from playground.backends.cuda import checked
from playground.cache import entry, recall_or_build
from playground.core.codegen.cuda.walkers import butterfly_headers
from playground.errors import BackendError
from playground.resources import KERNELS

# With contraction off, the bits follow from the source alone, not from what the optimiser inlines.
OPTIONS = (
    "--std=c++17",
    "--fmad=false",
    "--device-as-default-execution-space",
    "--diag-suppress=128,177,549,550",
)

_OLDEST_IN_CUDA_12 = 50
_FIRST_TOOLKIT = {100: "12.8", 101: "12.8", 103: "12.9", 110: "13.0", 120: "12.8", 121: "12.9"}


class CompileError(BackendError):
    def __init__(self, log: str, source: str) -> None:
        first = next((line for line in log.splitlines() if "error" in line), log)
        super().__init__(f"a CUDA kernel did not compile: {first.strip()}")
        self.log, self.source = log, source


@cache
def version() -> tuple[int, int]:
    try:
        return checked(nvrtc.nvrtcVersion())
    except (RuntimeError, OSError) as error:
        raise BackendError(
            f"NVRTC, the CUDA compiler, cannot be loaded: {str(error).splitlines()[0]}"
        ) from None


def check_architecture(card: str, architecture: int) -> None:
    """Refuses a card that this NVRTC cannot compile for, and names the toolkit that can."""
    major, minor = version()
    supported = checked(nvrtc.nvrtcGetSupportedArchs())
    if architecture not in supported:
        raise BackendError(
            f"NVRTC {major}.{minor} cannot compile for the {card} (compute capability "
            f"{architecture / 10:.1f}); {_remedy(architecture, min(supported))}"
        )


def _remedy(architecture: int, oldest_supported: int) -> str:
    if architecture < _OLDEST_IN_CUDA_12:
        return "the card is too old for CUDA 12 and 13"
    if architecture < oldest_supported:
        return "it needs a CUDA 12 toolkit"
    if architecture in _FIRST_TOOLKIT:
        return f"it needs the CUDA toolkit {_FIRST_TOOLKIT[architecture]} or newer"
    return "it needs a newer CUDA toolkit"


@cache
def _headers() -> dict[str, bytes]:
    files = {
        path.relative_to(KERNELS).as_posix(): path.read_bytes() for path in sorted(KERNELS.rglob("*.cu*"))
    }
    return files | {name: text.encode() for name, text in butterfly_headers().items()}


@cache
def toolchain() -> str:
    """A digest that changes whenever the same source could give other machine code."""
    return hashlib.sha256(repr((version(), OPTIONS, _headers())).encode()).hexdigest()


def compile_source(source: str, architecture: int) -> tuple[bytes, str]:
    """The machine code and the compiler's log, which tells each kernel's registers and spills."""
    headers = _headers()
    names = [name.encode() for name in headers]
    program = checked(
        nvrtc.nvrtcCreateProgram(source.encode(), b"step.cu", len(names), list(headers.values()), names)
    )
    try:
        given = *OPTIONS, f"--gpu-architecture=sm_{architecture}", "--ptxas-options=-v"
        options = [option.encode() for option in given]
        (status,) = nvrtc.nvrtcCompileProgram(program, len(options), options)
        raw = bytearray(checked(nvrtc.nvrtcGetProgramLogSize(program)))
        checked(nvrtc.nvrtcGetProgramLog(program, raw))
        log = raw.decode(errors="replace").rstrip("\0")
        if int(status) != 0:
            raise CompileError(log or status.name, source)
        cubin = bytearray(checked(nvrtc.nvrtcGetCUBINSize(program)))
        checked(nvrtc.nvrtcGetCUBIN(program, cubin))
        return bytes(cubin), log
    finally:
        nvrtc.nvrtcDestroyProgram(program)


def cubin(source: str, architecture: int) -> bytes:
    """Compile a source, or find its machine code in the cache."""
    path = entry("kernels", f"{toolchain()} {architecture} {source}")
    return recall_or_build(path, lambda: compile_source(source, architecture)[0])


def cubins(sources: Sequence[str], architecture: int, *, urgent: bool = True) -> list[bytes]:
    """Compile sources on every core, or on half if not `urgent`. The threads end with the call."""
    # Threads will do, as NVRTC releases the interpreter lock.
    with ThreadPoolExecutor(max(1, (os.cpu_count() or 1) // (1 if urgent else 2))) as pool:
        return list(pool.map(lambda source: cubin(source, architecture), sources))
