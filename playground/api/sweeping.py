"""The Python interface to sweeps."""

import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from playground import progress as bars
from playground.api import copying, opening
from playground.api.opening import Overrides
from playground.api.simulation import Simulation
from playground.export.saving import Framing
from playground.files import PathLike, as_path, protect_inputs
from playground.sweeps.running import SweepRun
from playground.sweeps.workers import workers_for


def sweep(
    source: PathLike | Simulation,
    vary: Mapping[str, Iterable[Any]],
    steps: int,
    measures: Mapping[str, str] | None = None,
    shape: tuple[int, int] | None = None,
    seed: int | None = None,
    backend: str = "auto",
    client: Any = None,
    *,
    average_from: int | None = None,
    params: Mapping[str, Any] | None = None,
    inputs: Mapping[str, Any] | None = None,
    bindings: Mapping[str, str] | None = None,
    finish: Mapping[str, Any] | None = None,
    dtype: DTypeLike | None = None,
    pattern: str | None = None,
    output: PathLike | Sequence[PathLike] | None = None,
    show: str | Sequence[str] | None = None,
    legend: bool = False,
    output_shape: tuple[int, int] | None = None,
    dpi: float | None = None,
    checkpoint: PathLike | None = None,
    progress: bool = True,
) -> dict[str, np.ndarray]:
    """Take `steps` for every combination of the values in `vary`, and return a table of columns.

    `vary` names parameters, or "seed"; the last changes fastest. The table has those columns, and then the
    preset's measures and `measures`, after the last step, or averaged over the steps from `average_from` to
    `steps`, both included. A row has the bits of a `Simulation` with the same arguments, and a member that
    diverges has NaN measures. A `Simulation` as the `source` is left as it is: the members carry on from it,
    or start for themselves if its fields are at their start.

    `client` is a Dask client or a `concurrent.futures` executor. `output` is any number of .csv and .png
    files, and `show` names a view or a measure for each picture; `legend` draws them on white, and gives
    a sheet its colour bar; `output_shape` is their size, and `dpi` is for a printer.
    Finished work is kept in `checkpoint`, and the same call then carries on from it. The progress bar shows
    only in a terminal or a notebook.
    """
    framing = Framing(shape=output_shape, dpi=dpi)
    overrides = Overrides.of(
        shape, seed, params=params, inputs=inputs, bindings=bindings, finish=finish, dtype=dtype
    )
    paths = list(map(as_path, [output] if isinstance(output, str | os.PathLike) else output or ()))
    kept = None if checkpoint is None else as_path(checkpoint)
    written = [*paths, kept] if kept else paths
    if isinstance(source, Simulation):
        protect_inputs(written, source._engine.files)
        state = opening.state_to_sweep(copying.portable_state(source._engine), overrides, None, written)
        backend = source._portable_backend if backend == "auto" else backend
    else:
        state = opening.state_to_sweep(source, overrides, pattern, written)
    shown = [show] if isinstance(show, str) else show or ()
    planned = SweepRun(
        state,
        vary,
        steps,
        measures or {},
        backend,
        paths,
        shown,
        kept,
        average_from,
        legend,
        framing.shape,
        framing.dpi,
    )
    planned.run(workers_for(client), bars.if_watched if progress else bars.none)
    return planned.study.table()
