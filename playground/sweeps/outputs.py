"""The files that a sweep writes: tables, contact sheets of a view, and charts of a measure."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image

from playground.analysis import figures, marks
from playground.core.ir.types import Shape
from playground.core.language.legends import Axes, Scale
from playground.engine.settings import Settings
from playground.errors import InputError, UnknownNameError
from playground.files import Draft
from playground.formats import stills
from playground.media import tables
from playground.sweeps import charts, layout
from playground.sweeps.axes import SEED, Axis
from playground.sweeps.charts import Chart, ChartAxis, Picture
from playground.sweeps.layout import PanelLayout
from playground.sweeps.study import Study

_MAP_PIXELS = 1024  # along a side of a heat map, which has at most as many cells
_CELL_PIXELS = 120
_CURVE_SIZE = 900, 480
_PLAIN_WIDTH = 1200  # past which text grows with the picture
_MOST_ZOOM = 4  # a larger picture is resampled from this


class Output(NamedTuple):
    path: Path
    shows: str | None = None  # None for a table
    is_view: bool = False  # a measure may have a view's name


def planned(
    paths: Sequence[Path],
    show: Sequence[str],
    settings: Settings,
    measures: Sequence[str],
    lengths: Sequence[int],
) -> list[Output]:
    """Decide what each file shows. The pictures take the names in `show`, in order.

    Any other shows the main view if a contact sheet has room for every member, and else the first measure.
    A name that is both a measure's and a view's means the measure.
    """
    for path in paths:
        if path.suffix.lower() not in (tables.SUFFIX, ".png"):
            raise InputError(f"cannot write {path}: the name must end in {tables.SUFFIX} or .png")
    if len(show) > (count := sum(path.suffix.lower() == ".png" for path in paths)):
        raise InputError(f"each thing to show needs a .png of its own, and {show[count]!r} has none")
    for name in show:
        if name not in measures and name not in settings.preset.views:
            raise UnknownNameError("view or measure", name, [*settings.preset.views, *measures])
    fits = layout.lay_out(lengths, layout.MAX_TILES).rows.size == np.prod(lengths)
    usual = (settings.main_view, True) if fits or not measures else (measures[0], False)
    asked = ((name, name not in measures) for name in show)
    return [
        Output(path, *next(asked, usual)) if path.suffix.lower() == ".png" else Output(path) for path in paths
    ]


def write(output: Output, study: Study, shape: Shape | None = None, dpi: float | None = None) -> None:
    """Write a file. A picture is drawn to fit within `shape`, if that is given, and padded to it."""
    with Draft(output.path) as draft:
        if output.shows:
            draw = _contact_sheet if output.is_view else _measure_chart
            chart = Chart(inks=charts.PAPER if study.job.legend else charts.DARK)
            picture = draw(study, chart, output.shows)
            if shape:
                zoom = min(shape[1] / picture.width, shape[0] / picture.height, _MOST_ZOOM)
                picture = draw(study, replace(chart, zoom=zoom), output.shows) if zoom > 1 else picture
                fit = min(shape[1] / picture.width, shape[0] / picture.height)
                width, height = (max(1, round(fit * side)) for side in picture.size)
                page = chart.blank(shape[1], shape[0])
                corner = (page.width - width) // 2, (page.height - height) // 2
                page.paste(picture.resize((width, height), Image.Resampling.LANCZOS), corner)
                picture = page
            stills.write_png(draft.file, np.asarray(picture), None, dpi)
        else:
            table = study.table()
            tables.write_header(draft.file, table)
            tables.write_rows(draft.file, table)


def _measure_chart(study: Study, chart: Chart, measure: str) -> Picture:
    return (_heat_map if len(study.axes) > 1 else _curve)(study, chart, measure)


def _contact_sheet(study: Study, chart: Chart, view: str) -> Picture:
    shown, (height, width) = study.sheet, map(chart.px, study.job.tile)
    crossed, pixels = chart.crossed_out(width, height), study.tiles[:, study.job.views.index(view)]
    tiles = [
        crossed if study.diverged[row] else Image.fromarray(tile).resize((width, height))
        for row, tile in zip(shown.rows.flat, pixels, strict=True)
    ]
    gap = max(2, width // 40)
    if len(study.axes) == 1:
        (axis,), plain = study.axes, study.job.tile[1]
        captions = [f"{axis.name} = " * (plain >= 160) + axis.label(index) for index in shown.across]
        labels = [chart.label(charts.shortened(words, max(6, plain // 8))) for words in captions]
        cells = [chart.stacked(pair, chart.px(4), 0.5) for pair in zip(tiles, labels, strict=True)]
        body = chart.tiled(cells, layout.strip_across(len(cells)), 3 * gap)
        return _page(
            study, chart, f"{view} for each {axis.name}", shown, _with_legend(study, chart, view, body)
        )
    places = np.arange(len(tiles)).reshape(shown.rows.shape)[:, ::-1]
    bodies = [chart.tiled([tiles[place] for place in panel.flat], len(shown.across), gap) for panel in places]
    growth = max(1, max(bodies[0].size) * shown.panels_across / chart.px(_PLAIN_WIDTH)) ** 0.85
    chart = replace(chart, zoom=chart.zoom * growth)
    return _page(
        study, chart, view, shown, _with_legend(study, chart, view, _panels(study, chart, shown, bodies))
    )


def _with_legend(study: Study, chart: Chart, view: str, sheet: Picture) -> Picture:
    """Add what all of a sheet's tiles share, if that was asked for: a colour bar, their axes and notes."""
    if not (labelled := study.legends.get(view)):
        return sheet
    legend = labelled.legend
    if bar := legend.bar:
        height = min(max(sheet.height - chart.px(80), chart.px(160)), chart.px(480))
        name = charts.shortened(bar.unit, height // chart.px(10))
        scale = ChartAxis(name, sorted(figures.bar_ticks(bar, height / chart.px(15))))
        sheet = chart.beside(sheet, chart.colour_bar(scale, height, labelled.bar_colors), chart.px(28))
    lines = [*_tile_axes(legend.axes), *legend.lines({})]  # a note with numbers differs from tile to tile
    caption = [chart.text(line, 16) for line in lines]
    return chart.stacked([sheet, chart.stacked(caption, chart.px(3))], chart.px(18)) if lines else sheet


def _tile_axes(axes: Axes | None) -> Iterator[str]:
    ways = (("left to right", axes.x, axes.unit), ("top to bottom", axes.y, axes.y_name)) if axes else ()
    for way, scale, unit in ways:
        if scale:
            start, end = (marks.number_text(each, 3) for each in (scale.start, scale.end))
            yield f"Each tile, {way}: {start} to {end} {unit}{' (log scale)' * scale.log}"


def _heat_map(study: Study, chart: Chart, measure: str) -> Picture:
    shown = layout.lay_out(study.lengths, _MAP_PIXELS)
    shares, scale = _shares(study, measure, shown)
    side = _MAP_PIXELS // shown.panels_across
    width, height = (chart.px(count * min(_CELL_PIXELS, side // count)) for count in shares.shape[:0:-1])
    bodies = [
        Image.fromarray(charts.heat(panel[::-1], chart.inks)).resize(
            (width, height), Image.Resampling.NEAREST
        )
        for panel in shares
    ]
    bar = chart.colour_bar(scale, max(chart.px(240), height))
    body = chart.beside(_panels(study, chart, shown, bodies), bar, chart.px(28))
    return _page(study, chart, _described(study, measure), shown, body, "grey", shares)


def _curve(study: Study, chart: Chart, measure: str) -> Picture:
    shown, (axis,) = layout.lay_out(study.lengths, 64), study.axes
    shares, scale = _shares(study, measure, shown, margin=0.06)
    in_order = axis.kind == "number" and sorted(axis.values) in (list(axis.values), list(axis.values[::-1]))
    width, height = map(chart.px, _CURVE_SIZE)
    body = chart.curve(shares.ravel(), scale, (width, height), joined=in_order)
    plot = chart.with_axes(body, _scale(axis, shown.across), scale)
    return _page(study, chart, _described(study, measure), shown, plot, "left out", shares)


def _shares(
    study: Study, measure: str, shown: PanelLayout, margin: float = 0
) -> tuple[np.ndarray, ChartAxis]:
    """The measure, from 0 at its least to 1 at its most, and NaN where it is not finite."""
    values = study.values[shown.rows, study.measures.index(measure)].astype(float)
    finite = np.isfinite(values)
    low, high = (values[finite].min(), values[finite].max()) if finite.any() else (0, 0)
    room = (high - low) * margin if high > low else abs(low) / 2 or 1
    low, high = low - room, high + room
    ticks = marks.labelled_ticks(Scale(low, high), 0, 1, room=8, digits=9)
    return np.where(finite, (values - low) / (high - low), np.nan), ChartAxis(measure, ticks)


def _panels(study: Study, chart: Chart, shown: PanelLayout, bodies: Sequence[Picture]) -> Picture:
    across, up, *others = study.axes
    scales = _scale(across, shown.across), _scale(up, shown.up)
    panels = [chart.with_axes(body, *scales) for body in bodies]
    for place, panel in enumerate(shown.panels if others else ()):
        indices = np.unravel_index(panel, study.lengths[2:])
        words = ", ".join(
            f"{axis.name} = {axis.label(int(at))}" for axis, at in zip(others, indices, strict=True)
        )
        heading = chart.text(charts.shortened(words, 48), 16, chart.inks.text)
        panels[place] = chart.stacked([heading, panels[place]], 0, 1)
    return chart.tiled(panels, shown.panels_across, chart.px(28))


def _scale(axis: Axis, indices: np.ndarray) -> ChartAxis:
    ticks = [
        ((place + 0.5) / len(indices), axis.label(index)) for place, index in enumerate(indices.tolist())
    ]
    return ChartAxis(axis.name, ticks)


def _described(study: Study, measure: str) -> str:
    text = study.job.measures.get(measure)
    return f"{measure} = {charts.shortened(text, 48)}" if text else measure


def _page(
    study: Study,
    chart: Chart,
    what: str,
    shown: PanelLayout,
    body: Picture,
    marked: str = "crossed out",
    shares: np.ndarray | None = None,
) -> Picture:
    state = study.job.state
    assert state.shape
    first, last = study.job.average_from, state.step + study.job.steps
    is_average = first is not None and shares is not None
    when = f", averaged over steps {state.step + (first or 0):,} to" if is_average else " at step"
    facts = [f"{what}{when} {last:,}", f"{state.shape[1]}×{state.shape[0]} cells"]
    if not any(axis.kind == SEED for axis in study.axes):
        facts.append(f"seed {state.seed}")
    remarks = []
    if shown.rows.size < math.prod(study.lengths):
        remarks.append(f"{shown.rows.size:,} of {study.count:,} members are shown")
    if lost := int(study.diverged[shown.rows].sum()):
        remarks.append(f"{lost:,} diverged ({marked})")
    if shares is not None and (blank := int(np.isnan(shares).sum()) - lost):
        remarks.append(f"{blank:,} not finite ({marked})")
    return chart.page(study.preset.title, [" · ".join(line) for line in (facts, remarks) if line], body)
