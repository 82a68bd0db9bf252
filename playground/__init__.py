"""Tensor Playground: feedback, Fourier transforms and pattern formation, live."""

from playground import ops
from playground.errors import PlaygroundError
from playground.simulation import Simulation

__version__ = "1.0.0"
__all__ = ["PlaygroundError", "Simulation", "__version__", "ops"]
