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
        rows = history(engine, session, plot)
        stride = plots.history_stride(session.settings.preset.speed)
        params |= dict.fromkeys((plots.HEAD.attr, plots.FILLED.attr), len(rows) - 1)
        params[plots.SPAN.attr] = plot.span
        params[plots.LAG.attr] = ((session.env.step - 1) % stride + 1) / stride
        for index in range(len(plot.channels)):
            table = plots.history_table(plot, index, cells)
            tables[table] = canvas.array(
                table, np.pad(rows[:, index], ((0, plots.HISTORY_ROWS - len(rows)), (0, 0)))
            )
    return program.run(Environment(tables, params))


def fitted(session: Session, view: View) -> Plot:
    """A view's plot for a still, in which a short history is stretched to fill its part of the picture."""
    assert session.history
    plot, moments = session.settings.plot(view), session.history.before(session.env.step)
    rows = (session.env.step - moments[0].env.step) / session.history.stride if moments else plot.span
    return replace(plot, span=min(rows, plot.span))


def history(engine: Compiler, session: Session, plot: Plot) -> np.ndarray:
    """A plot's channels at each row of the past, and last at present: (rows, channels, cells)."""
    assert session.history
    program = engine.program(session.backend, session.settings.lowered(plot.channels))

    def levels(env: Environment) -> np.ndarray:
        whole = replace(env, arrays={**session.env.arrays, **env.arrays})
        return np.nan_to_num(np.vstack(program.run(whole))).clip(-1, 2).astype(np.float32)

    moments = session.history.before(session.env.step)
    for moment in moments:
        if plot.channels not in moment.levels:
            moment.levels[plot.channels] = levels(moment.env)
    return np.stack([*(each.levels[plot.channels] for each in moments), levels(session.env)])
