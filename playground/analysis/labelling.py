"""Gives spectra, plots and bare fields the titles and legends that they have in a saved figure."""

from collections.abc import Sequence
from dataclasses import replace

from playground.analysis import lines, readouts
from playground.analysis.analyser import Analyser
from playground.analysis.view_labels import LabelledView, of_plain_view
from playground.core.ir.system import Field, View
from playground.core.language.legends import Axes, ColourBar, Legend, Note, NoteValue
from playground.core.language.library import reductions, spatial
from playground.core.language.preset import Preset
from playground.core.transforms.plots import Plot
from playground.engine.engine import Engine
from playground.engine.settings import Settings


def of_spectrum(field: Field) -> LabelledView:
    analyser = Analyser()
    view = analyser.view(field.signal)
    return LabelledView(view, f"spectrum of {field.name}", analyser.legend, view.colors)


def of_fitted_spectrum(engine: Engine, field: Field) -> LabelledView:
    """A field's spectrum, zoomed to what is lit and with a window if it needs one, as the window shows it."""
    extent = readouts.spectrum_extent(engine, Analyser(window="none"), field.signal)
    analyser = Analyser(window=extent.window_after("none")) if extent else Analyser()
    if extent and analyser.window != "none":
        extent = readouts.spectrum_extent(engine, analyser, field.signal)
    view, legend = analyser.view(field.signal), analyser.legend
    if extent and (zoom := extent.zoom_after(None)) > 1:
        view = replace(view, channels=(spatial.warp(view.channels[0], zoom=zoom, filter="nearest"),))
        legend = replace(legend, axes=Axes.of_spectrum(zoom), zoom=zoom)
    return of_spectrum(field)._replace(view=view, legend=legend)


def as_plots(settings: Settings, labelled: LabelledView, step: int | None) -> list[LabelledView]:
    """A line's view as a curve on paper, and any history. `step` is that of a still, whose time is known."""
    found: list[LabelledView] = []
    for part in lines.parts(settings, labelled.view):
        plot = replace(part, on_paper=not part.stages)
        colors = labelled.bar_colors if plot.is_phase else plot.colors
        title = labelled.title if not found else f"history of {labelled.title}"
        found.append(LabelledView(plot, title, lines.legend(settings, plot, labelled.legend, step), colors))
    return found


def of_line_spectrum(field: Field) -> LabelledView:
    plot = lines.spectrum(field.signal)
    return LabelledView(plot, f"spectrum of {field.name}", lines.spectrum_legend(field.signal), plot.colors)


def with_fixed_notes(engine: Engine, labelled: LabelledView) -> LabelledView:
    """The view with its notes as they read now, so that a figure keeps no room for longer ones."""
    legend = labelled.legend
    notes = tuple(Note((line,)) for line in present_notes(engine, legend))
    return labelled._replace(legend=replace(legend, notes=notes, zoom=None))


def present_notes(engine: Engine, legend: Legend) -> tuple[str, ...]:
    return legend.lines((readouts.numbers(engine, legend.nodes) if legend.nodes else None) or {})


def is_one_view(views: Sequence[LabelledView]) -> bool:
    """Whether these are a single view, which on a line may be a curve and its history."""
    return len({each.view.name for each in views}) == 1 and len(views) <= 1 + isinstance(views[0].view, Plot)


def together(preset: Preset, views: Sequence[LabelledView]) -> list[LabelledView]:
    """The views as one figure has them. One that is alone has the preset's title too.

    Among several, nothing is said twice; and a preset that has a formula, or names any bar, has only the
    bars that it names and those of phases.
    """
    if is_one_view(views):
        is_said = f" {views[0].title} ".casefold() in f" {preset.title} ".casefold()
        title = preset.title if is_said else f"{preset.title}: {views[0].title}"
        return [views[0]._replace(title=title), *views[1:]]
    chooses_bars = preset.legends and (preset.formula or any(each.bar for each in preset.legends.values()))

    def trimmed(each: LabelledView) -> LabelledView:
        bar, key = each.legend.bar, each.view.key
        if chooses_bars and each.title in preset.views and not (key and key.colors):
            bar = bar and preset.legends.get(each.title, Legend()).bar
        if bar and bar.unit == each.title:
            bar = bar._replace(unit="")
        return each._replace(legend=replace(each.legend, bar=bar))

    return list(map(trimmed, views))


def of_bare_field(field: Field, view: View) -> LabelledView:
    """The pane of a field as it is. That of a real field is stretched from its least value to its most."""
    if view.key or field.value.type.complex or len(field.channels) > 1:
        return of_plain_view(view)._replace(title=f"field {field.name}")
    low, high = (NoteValue(reduce(field.signal)) for reduce in (reductions.min_, reductions.max_))
    legend = Legend(bar=ColourBar.even(0, 1, "of the range"), notes=(Note((low, " to ", high)),))
    return LabelledView(view, f"field {field.name}", legend, view.colors)
