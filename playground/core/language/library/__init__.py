"""Every built-in function and value. Importing a module here adds its records to the table."""

from playground.core.language.library import (
    colour,
    generators,
    geometry,
    integrators,
    inverses,
    maths,
    reductions,
    scene,
    signals,
    spatial,
    spectral,
    synth,
)
from playground.core.language.library.table import FUNCTIONS, Function
from playground.core.language.library.values import VALUES

__all__ = [
    "FUNCTIONS",
    "VALUES",
    "Function",
    "colour",
    "filters",
    "generators",
    "geometry",
    "integrators",
    "inverses",
    "maths",
    "reductions",
    "scene",
    "signals",
    "spatial",
    "spectral",
    "synth",
]
