"""The language's built-in functions and values."""

# Importing a module registers its functions.
from playground.core.language.library import colour, generators, integrators, reductions, signals, spectral  # noqa: F401
from playground.core.language.library.registry import FUNCTIONS
from playground.core.language.library.values import VALUES

__all__ = ["FUNCTIONS", "VALUES"]
