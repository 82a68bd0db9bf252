"""Tensor Playground: feedback, Fourier transforms and pattern formation, live."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from playground.errors import PlaygroundError
from playground.version import __version__

if TYPE_CHECKING:
    from playground import ops
    from playground.api.simulation import Simulation
    from playground.api.sweeping import sweep

__all__ = ["PlaygroundError", "Simulation", "__version__", "ops", "sweep"]


def __getattr__(name: str) -> Any:
    """Import the public names on first use, so that the compiler loads without the engine's libraries."""
    if name == "ops":
        return import_module("playground.ops")
    if name == "Simulation":
        return import_module("playground.api.simulation").Simulation
    if name == "sweep":
        return import_module("playground.api.sweeping").sweep
    raise AttributeError(f"module 'playground' has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
