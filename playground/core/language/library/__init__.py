"""The language's built-in functions and values."""

# Importing a module registers its functions.
from playground.core.language.library import (  # noqa: F401
    calculus,
    colour,
    generators,
    integrators,
    poisson,
    reductions,
    signals,
    special,
    spectral,
    statistics,
)
from playground.core.language.library.registry import FUNCTIONS
from playground.core.language.library.values import VALUES

__all__ = ["FUNCTIONS", "VALUES"]
