"""The CUDA back end, which compiles generated C++ with NVRTC and launches it with PyCUDA."""

from typing import Any

from playground.errors import BackendError, OutOfMemoryError


def checked(result: tuple[Any, ...]) -> Any:
    """Raise if a cuda-bindings call failed, and else return what follows its status."""
    status, *values = result
    if int(status) != 0:
        kind = OutOfMemoryError if "OUT_OF_MEMORY" in status.name else BackendError
        raise kind(f"CUDA reports {status.name}")
    return values[0] if len(values) == 1 else tuple(values) or None
