"""What is shown of a line: its plots and their legends, and its spectrum as a curve."""

import math
from dataclasses import replace
from functools import lru_cache

from playground.analysis import grid_axes
from playground.analysis.analyser import laid_out
from playground.core.ir.builders import col, gather
from playground.core.ir.graph import Node, as_field, as_node
from playground.core.ir.palettes import Colors
from playground.core.ir.system import View
from playground.core.language.legends import FREQUENCY_UNIT, Axes, ColourBar, Legend, Scale
from playground.core.language.library import maths, reductions, spectral
from playground.core.transforms import plots
from playground.core.transforms.plots import Plot
from playground.engine.settings import Settings

_DECADES = 6  # of a spectrum, below its peak
SPECTRUM_COLORS = ("#16305c", "#2f78c4", "#8cc8ff")
_WITH_MARGINS = 1 + plots.MARGIN, -plots.MARGIN  # the levels at the top and the bottom of a curve's picture


@lru_cache(maxsize=8)
def spectrum(value: Node, colors: Colors = SPECTRUM_COLORS) -> Plot:
    """The magnitude of a line's spectrum, on a log scale. A real line's has no negative frequencies."""
    size = maths.abs_((spectral.fft2 if value.type.complex else spectral.rfft2)(value))
    peak = reductions.max_(size) + 1e-30
    level = 1 + maths.log(maths.maximum(size / peak, 10.0**-_DECADES)) / (_DECADES * math.log(10))
    if value.type.complex:
        return Plot("spectrum", (laid_out(level),), colors)
    top = as_field(as_node(0))
    lower, upper = (gather(level, (col + past) / 2, top, "clamp") for past in (0, 1))
    return Plot("spectrum", (0.5 * (lower + upper),), colors)


def spectrum_legend(value: Node) -> Legend:
    top, bottom = (10 ** (_DECADES * (level - 1)) for level in _WITH_MARGINS)
    across = Scale(-0.5 if value.type.complex else 0, 0.5)
    return Legend(Axes(across, Scale(top, bottom, log=True), FREQUENCY_UNIT, "of the peak"))


def parts(settings: Settings, view: View) -> list[Plot]:
    """A view's curve, and its history if it has one, as pictures of their own."""
    plot = settings.plot(view)
    return [replace(plot, part="curve"), replace(plot, part="history")] if plot.part == "both" else [plot]


def legend(settings: Settings, plot: Plot, own: Legend | None, step: int | None = None) -> Legend:
    """A plot's legend, given the view's `own`. Time is counted from now, unless the `step` is given."""
    own = own or Legend()
    key, across = plot.key, grid_axes.of_space(settings, own)
    name = own.bar.unit if own.bar and key else key.quantity if key else ""
    if plot.part != "curve":
        bar = None
        if not plot.stages and plot.is_phase:
            bar = own.bar
        elif not plot.stages and key and len(plot.channels) == 1:
            bar = ColourBar.even(key.low, key.high, name)
        if plot.part == "both":
            return replace(own, axes=Axes(across.x, None, across.unit), bar=bar)
        time, unit = _time(settings, plot, step)
        if own.names.t:
            unit = own.names.t if step is not None else f"{own.names.t}, ago"
        return Legend(Axes(across.x, time, across.unit, unit), bar)
    if own.axes and own.axes.y and own.axes.y.log:  # a spectrum's
        return replace(own, bar=None)
    down = None
    if key and not plot.is_phase:
        top, bottom = map(Scale(key.low, key.high).value, _WITH_MARGINS)
        down = Scale(top, bottom)
    across, name = own.axes or across, (own.axes and own.axes.y_unit) or own.names.y or name
    return replace(own, axes=Axes(across.x, down, across.unit, name), bar=None)


def _time(settings: Settings, plot: Plot, step: int | None) -> tuple[Scale, str]:
    span = plot.span * (plot.whole_stride or plots.history_stride(settings.preset.speed))
    dt = grid_axes.measure(settings, settings.preset.units.dt)
    if step is None:
        return Scale(0, span * (dt or 1)), "time ago" if dt else "steps ago"
    return Scale(step * (dt or 1), (step - span) * (dt or 1)), "t" if dt else "step"
