"""Every built-in function and value. Importing a module here adds its records to the table."""

from playground.language.library import generators, integrators, maths, reductions, scene, spatial, spectral
from playground.language.library.table import FUNCTIONS, Function
from playground.language.library.values import VALUES

__all__ = [
    "FUNCTIONS",
    "VALUES",
    "Function",
    "generators",
    "integrators",
    "maths",
    "reductions",
    "scene",
    "spatial",
    "spectral",
]
