"""Draws the plots of a running line."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Protocol

import numpy as np

from playground.backends.backend import Backend
from playground.backends.executor import Program
from playground.backends.runtime import Array
from playground.core.ir.graph import Node
from playground.core.ir.meanings import Environment
from playground.core.ir.params import is_usable
from playground.core.ir.system import View
from playground.core.ir.types import Shape
from playground.core.transforms import plots
from playground.core.transforms.plots import Plot
from playground.engine.line_history import LineHistory
from playground.engine.session import Session


class Compiler(Protocol):
    """What a plot needs of an engine."""

    def canvas(self, shape: Shape) -> Backend: ...

    def program(self, backend: Backend, lowered: tuple[Node, ...]) -> Program: ...


def draw(
    engine: Compiler,
    session: Session,
    view: View,
    shape: Shape,
    controls: Mapping[str, float] | None = None,
    *,
    between: tuple[float, float] = (0, 1),
    packed: bool = True,
) -> list[Array]:
    """Plot the part of a line that lies `between` two shares: as RGBA8, or else as red, green and blue."""
    plot, cells = session.settings.plot(view), session.settings.shape[1]
    across = between[1] - between[0]
    skip = plots.cells_to_a_point(cells * across, shape[1])
    picture, canvas = plots.picture(plot, cells, shape, skip), engine.canvas(shape)
    program = engine.program(canvas, (picture.pixels,) if packed else picture.channels)
    params = {**session.env.params, plots.LEFT.attr: between[0], plots.ACROSS.attr: across}
    if plot.stages and session.settings.bindings:
        params |= {name: each for name, each in session.binding_values().items() if is_usable(each)}
    tables: dict[Node, Array] = {}
    if plot.part != "history":
        sampling = engine.program(session.backend, session.settings.lowered(plots.points(plot, skip)))
        points = sampling.run(replace(session.env, params={**session.env.params, **(controls or {})}))
        for index, values in enumerate(points):
            table = plots.curve_table(plot, index, cells)
            tables[table] = canvas.array(table, values)
    if plot.part != "curve":
        rows, past = history(engine, session, plot), _past(session, bool(plot.whole_stride))
        params |= dict.fromkeys((plots.HEAD.attr, plots.FILLED.attr), len(rows) - 1)
        params[plots.SPAN.attr] = plot.span
        params[plots.LAG.attr] = (session.env.step - past.last_row(session.env.step)) / past.stride
        for index in range(len(plot.channels)):
            table = plots.history_table(plot, index, cells)
            tables[table] = canvas.array(
                table, np.pad(rows[:, index], ((0, plots.HISTORY_ROWS - len(rows)), (0, 0)))
            )
    return program.run(Environment(tables, params))


def fitted(session: Session, view: View, *, whole_run: bool, figure: bool = False) -> Plot:
    """A view's plot for a still, in which the history is stretched to fill its part of the picture.

    A `figure` keeps no room for a history that is still empty.
    """
    plot, past = session.settings.plot(view), _past(session, whole_run)
    if plot.part == "curve":
        return plot
    if not (moments := past.before(session.env.step)):
        return replace(plot, span=0, part="curve" if plot.part == "both" else plot.part) if figure else plot
    rows = (session.env.step - moments[0].env.step) / past.stride
    return replace(plot, span=min(rows, plot.span), whole_stride=past.stride if whole_run else 0)


def _past(session: Session, whole_run: bool) -> LineHistory:
    past = session.whole_run if whole_run else session.history
    assert past
    return past


def history(engine: Compiler, session: Session, plot: Plot) -> np.ndarray:
    """A plot's channels at each row of the past, and last at present: (rows, channels, cells)."""
    program = engine.program(session.backend, session.settings.lowered(plot.channels))

    def levels(env: Environment) -> np.ndarray:
        whole = replace(env, arrays={**session.env.arrays, **env.arrays})
        return np.nan_to_num(np.vstack(program.run(whole))).clip(-1, 2).astype(np.float32)

    moments = _past(session, bool(plot.whole_stride)).before(session.env.step)
    for moment in moments:
        if plot.channels not in moment.levels:
            moment.levels[plot.channels] = levels(moment.env)
    return np.stack([*(each.levels[plot.channels] for each in moments), levels(session.env)])
