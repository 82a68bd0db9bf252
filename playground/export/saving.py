"""Saves one moment of a loop: as a picture that reopens, as the bare fields, or as a web page."""

from collections.abc import Callable, Iterator
from concurrent.futures import Future
from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from playground.analysis import labelling, lines, view_labels
from playground.analysis.analyser import Analyser
from playground.analysis.inspection import panes_of
from playground.core.ir.params import checked_shape
from playground.core.ir.system import Field, View
from playground.core.ir.types import Shape
from playground.core.language import views
from playground.core.language.preset import Preset
from playground.engine import plotting
from playground.engine.engine import Engine
from playground.engine.fading import Surface
from playground.errors import InputError, UnknownNameError
from playground.export import figures, page, prints, sharing
from playground.export.view_lists import split_views
from playground.files import Draft, safe_stem
from playground.formats import stills
from playground.worker import Worker

SUFFIXES = (".png", ".npz", page.SUFFIX)
SPECTRUM, PANES = "spectrum", "panes"
MAX_DPI = 100_000
_WAITING = 8  # saves that may queue before the loop waits for the disk

Progress = Callable[[float], object]  # gets the share that is done; if it raises, no file is left


@dataclass(frozen=True)
class Framing:
    """What a picture shows, and how finely."""

    view: str | None = None  # one of `view_names`, or several with commas between; None is the main view
    shape: Shape | None = None  # the picture's size, if not the field's
    depth: int = 8
    dpi: float | None = None  # what a PNG tells a printer
    legend: bool = False  # whether it is a figure, with titles, axes, colour bars and notes
    whole_run: bool = False  # whether a still of a line has all of its history, or only the recent part

    def __post_init__(self) -> None:
        if self.depth not in (8, 16):
            raise InputError(f"a picture's depth is 8 or 16 bits, not {self.depth!r}")
        if self.dpi is not None and not 1 <= self.dpi <= MAX_DPI:
            raise InputError(f"dpi is from 1 to {MAX_DPI:,}, not {self.dpi:g}")
        if self.shape is not None:
            object.__setattr__(self, "shape", checked_shape(self.shape))


class Saved(NamedTuple):
    path: Path
    note: str = ""  # on the user's pictures, if any are inside or were left out


def view_names(preset: Preset) -> list[str]:
    return list(dict.fromkeys([*preset.views, *preset.fields, SPECTRUM, PANES]))


def views_named(engine: Engine, name: str | None) -> list[View]:
    """The views that `Framing.view` stands for, from left to right."""
    preset = engine.preset
    if name is None or name in preset.views:
        return [engine.view(name)]
    if "," in name:
        return [view for part in split_views(name, preset.views) for view in views_named(engine, part)]
    if field := preset.fields.get(name):
        return [views.default_view(name, field.value, field.range, views.DEFAULT_COLORS[0])]
    if name == SPECTRUM:
        return [_spectrum(engine, next(iter(preset.fields.values())))]
    if name == PANES:
        panes = panes_of(engine.settings)
        added = [panes.adds_spectrum and _spectrum(engine, panes.field), panes.bare]
        return [*panes.views, *(view for view in added if view)]
    raise UnknownNameError("view", name, view_names(preset))


def _spectrum(engine: Engine, field: Field) -> View:
    return lines.spectrum(field.signal) if engine.settings.is_line else Analyser().view(field.signal)


def labelled_views(
    engine: Engine, name: str | None, *, still: bool = False, whole_run: bool = False
) -> list[view_labels.LabelledView]:
    """The `views_named`, each with its title and legend. Those of a `still` are fitted to this moment."""
    spectrum = partial(labelling.of_fitted_spectrum, engine) if still else labelling.of_spectrum
    if engine.settings.is_line:
        step, wholes = engine.step if still else None, _labelled(engine, name, labelling.of_line_spectrum)
        if still:
            fitted = partial(plotting.fitted, engine.session, whole_run=whole_run, figure=True)
            wholes = [each._replace(view=fitted(each.view)) for each in wholes]
        found = [part for each in wholes for part in labelling.as_plots(engine.settings, each, step)]
    else:
        found = _labelled(engine, name, spectrum)
    found = labelling.together(engine.preset, found)
    return [labelling.with_fixed_notes(engine, each) for each in found] if still else found


def _labelled(
    engine: Engine, name: str | None, spectrum: Callable[[Field], view_labels.LabelledView]
) -> list[view_labels.LabelledView]:
    settings, preset = engine.settings, engine.preset
    if name is None or name in preset.views:
        return [view_labels.of_view(settings, settings.main_view if name is None else name)]
    if "," in name:
        parts = split_views(name, preset.views)
        return [each for part in parts for each in _labelled(engine, part, spectrum)]
    if name in preset.fields or name not in (SPECTRUM, PANES):
        return list(map(view_labels.of_plain_view, views_named(engine, name)))
    if name == SPECTRUM:
        return [spectrum(next(iter(preset.fields.values())))]
    panes = panes_of(settings)
    return [
        *(view_labels.of_view(settings, view.name) for view in panes.views),
        *([spectrum(panes.field)] if panes.adds_spectrum else ()),
        *([labelling.of_bare_field(panes.field, panes.bare)] if panes.bare else ()),
    ]


def frame_shape(engine: Engine, framing: Framing) -> Shape:
    """The size of a film's frames, in pixels."""
    if framing.shape:
        return framing.shape
    if framing.legend:
        return figures.natural_shape(engine, labelled_views(engine, framing.view))
    rows, cols = engine.picture_shape
    return rows, cols * len(views_named(engine, framing.view))


def capture(engine: Engine, framing: Framing) -> Callable[[], np.ndarray]:
    """Copy what a picture needs from the engine. The function returned makes its RGB, on any thread."""
    shown, controls = views_named(engine, framing.view), Analyser().controls
    if framing.legend:
        labelled = labelled_views(engine, framing.view)
        bands = figures.draw(engine, labelled, frame_shape(engine, framing), framing.depth, later=False)
    elif framing.shape and prints.is_print(engine, shown, framing.shape):
        bands = prints.draw_now(engine, shown, controls, framing.shape, framing.depth)
    else:
        screen = Surface(framing.shape, whole=False) if framing.shape and len(shown) == 1 else None
        render = prints.capture_at_grid_size(engine, shown, controls, framing.depth, screen)
        return lambda: stills.resampled(render(), framing.shape)
    return lambda: np.vstack(list(bands))


def _capture_still(
    engine: Engine, framing: Framing, progress: Progress
) -> Callable[[], np.ndarray | stills.Bands]:
    """Capture a still. A print or a figure is left to be drawn a band at a time, as it is written."""
    shown, depth = views_named(engine, framing.view), framing.depth
    if framing.legend:
        labelled = labelled_views(engine, framing.view, still=True, whole_run=framing.whole_run)
        shape = framing.shape or figures.natural_shape(engine, labelled)
        bands = figures.draw(engine, labelled, shape, depth, later=True)
    elif prints.is_print(engine, shown, shape := frame_shape(engine, framing)):
        if engine.settings.is_line:
            shown = [plotting.fitted(engine.session, view, whole_run=framing.whole_run) for view in shown]
        bands = prints.draw_later(engine, shown, Analyser().controls, shape, depth)
    else:
        return capture(engine, framing)

    def counted() -> Iterator[np.ndarray]:
        rows = 0
        progress(0)
        for band in bands:
            yield band
            progress((rows := rows + len(band)) / shape[0])

    return partial(stills.Bands, counted(), shape, depth)


def prepare(
    engine: Engine,
    path: Path,
    framing: Framing,
    *,
    state: bool = True,
    fresh: bool = False,
    progress: Progress = bool,
) -> Callable[[], Saved]:
    """Copy what a file needs from the engine. The function returned writes it, on any thread."""
    suffix = path.suffix.lower()
    if suffix not in SUFFIXES:
        raise InputError(f"cannot save {path}: the name must end in {' or '.join(SUFFIXES)}")
    if suffix == page.SUFFIX:
        build = page.prepare(engine, framing.view, state=state)

        def write_page() -> Saved:
            with Draft(path, fresh=fresh) as draft:
                draft.file.write((made := build()).text.encode())
                progress(1)
            return Saved(draft.path, made.note)

        return write_page
    render = _capture_still(engine, framing, progress) if suffix == ".png" else None
    shown = views_named(engine, framing.view)[0] if render else None
    if render and framing.legend:
        shown = labelled_views(engine, framing.view, still=True, whole_run=framing.whole_run)[0].view
    moment = sharing.shareable_state(engine, shown) if state or not render else None
    if moment and framing.view in engine.preset.views:
        moment = replace(moment, view=framing.view)  # so that it reopens as it looks
    wording = sharing.IN_FRAME if render else sharing.IN_NPZ
    note = sharing.state_note(engine.settings, wording) if state else ""

    def write() -> Saved:
        with Draft(path, fresh=fresh) as draft:
            if render:
                stills.write_png(draft.file, render(), moment, framing.dpi)
            elif moment:
                stills.write_npz(draft.file, moment.fields, moment if state else None)
            progress(1)
        return Saved(draft.path, note)

    return write


def dated_path(folder: Path, engine: Engine, suffix: str, kind: str = "") -> Path:
    """A name for what is saved now, such as `fft-20261225-170500.png`."""
    return folder / f"{safe_stem(f'{engine.preset.name} {kind}')}-{datetime.now():%Y%m%d-%H%M%S}{suffix}"


class Saver:
    """Saves into one folder, under fresh names, while the loop runs on."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._worker = Worker("saver", _WAITING)

    def save(
        self,
        engine: Engine,
        framing: Framing | None = None,
        *,
        suffix: str = ".png",
        state: bool = True,
        progress: Progress = bool,
    ) -> Future[Saved]:
        """Save this moment in the background. The future raises a `PlaygroundError` if that fails."""
        path = dated_path(self.folder, engine, suffix)
        write = prepare(engine, path, framing or Framing(), state=state, fresh=True, progress=progress)
        return self._worker.submit(write)

    def close(self) -> None:
        """Wait until everything is on disk."""
        self._worker.close()
