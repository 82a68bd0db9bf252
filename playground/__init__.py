"""Tensor Playground: feedback, Fourier transforms and pattern formation, live."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from playground.errors import PlaygroundError
from playground.version import __version__

if TYPE_CHECKING:
    from playground import ops
    from playground.api.simulation import Simulation, sweep

__all__ = ["PlaygroundError", "Simulation", "__version__", "ops", "sweep"]

# These are imported on first use, so that the compiler can be loaded without the engine and its libraries.
_HOMES = {"Simulation": "playground.api.simulation", "sweep": "playground.api.simulation"}


def __getattr__(name: str) -> Any:
    if name == "ops":
        return import_module("playground.ops")
    if name in _HOMES:
        return getattr(import_module(_HOMES[name]), name)
    raise AttributeError(f"module 'playground' has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
