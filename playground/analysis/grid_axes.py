"""The axes that a picture has by default: in the units of its preset's `[domain]`, or else in cells."""

import math
from dataclasses import replace
from functools import lru_cache

from playground.core.ir.graph import Node, leaves
from playground.core.ir.interpreter import interpret
from playground.core.ir.meanings import Environment
from playground.core.language.legends import FREQUENCY_UNIT, Axes, Legend, Scale
from playground.engine.settings import Settings


@lru_cache(maxsize=4)  # the window asks at every frame
def measure(settings: Settings, node: Node | None) -> float | None:
    """The value of a domain's length or `dt`. None if there is none, or if a binding moves it."""
    if node is None or not settings.variant.bindings.keys().isdisjoint(leaves([node])):
        return None
    return float(interpret([node], settings.shape, Environment(params=settings.numbers))[0].item())


def cell_size(settings: Settings) -> float | None:
    length = measure(settings, settings.preset.units.length)
    return length and length / settings.shape[1]


def of_space(settings: Settings, legend: Legend) -> Axes:
    """Axes that are 0 at the first cell, with any names that the legend has for them."""
    dx = cell_size(settings)
    down, across = (cell_scale(cells, dx or 1) for cells in settings.shape)
    x, y = ("X", "Y") if dx else ("column", "row")
    return Axes(across, down, legend.names.x or x, legend.names.y or y)


def with_space(settings: Settings, legend: Legend) -> Legend:
    """The legend of a picture of the field, with the grid's axes if a domain or their names call for them."""
    is_wanted = not legend.axes and (cell_size(settings) or any(legend.names))
    return replace(legend, axes=of_space(settings, legend)) if is_wanted else legend


def cell_scale(cells: int, size: float = 1) -> Scale:
    return Scale(size * (cells // 2 - cells / 2), size * (cells // 2 + cells / 2))


def with_wavenumbers(settings: Settings, legend: Legend) -> Legend:
    """A legend with any axes of frequency as the domain's angular wavenumbers, if it has a length."""
    axes = legend.axes
    if not (axes and axes.unit == FREQUENCY_UNIT and (dx := cell_size(settings))):
        return legend

    def scaled(scale: Scale | None) -> Scale | None:
        return scale and scale._replace(start=scale.start * math.tau / dx, end=scale.end * math.tau / dx)

    if axes.y_unit is not None:
        return replace(legend, axes=axes._replace(x=scaled(axes.x), unit="k"))
    return replace(legend, axes=Axes(scaled(axes.x), scaled(axes.y), "kx", "ky"))
