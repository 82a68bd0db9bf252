"""The files that a sweep writes: tables, and pictures that each show a view or a measure."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from playground.engine.settings import Settings
from playground.errors import InputError, UnknownNameError
from playground.files import Draft
from playground.formats import stills
from playground.media import tables
from playground.sweeps import layout, pictures
from playground.sweeps.study import Study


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
    """The pictures take the names in `show`, in order.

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


def write(output: Output, study: Study) -> None:
    with Draft(output.path) as draft:
        if output.shows:
            draw = pictures.contact_sheet if output.is_view else pictures.chart_of
            stills.write_png(draft.file, np.asarray(draw(study, output.shows)))
        else:
            table = study.table()
            tables.write_header(draft.file, table)
            tables.write_rows(draft.file, table)
