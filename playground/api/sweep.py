"""`playground.sweep`: one preset, run for every combination of some values."""

import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from playground import progress as bars
from playground.api import copying, opening
from playground.api.simulation import Simulation
from playground.files import PathLike, as_path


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
    params: Mapping[str, Any] | None = None,
    inputs: Mapping[str, Any] | None = None,
    bindings: Mapping[str, str] | None = None,
    finish: Mapping[str, Any] | None = None,
    pattern: str | None = None,
    output: PathLike | Sequence[PathLike] | None = None,
    show: str | Sequence[str] | None = None,
    checkpoint: PathLike | None = None,
    progress: bool = True,
) -> dict[str, np.ndarray]:
    """Takes `steps` for every combination of the values in `vary`, and gives a table of columns.

    `vary` names parameters, or "seed"; the last changes fastest. The table has those columns, and then the
    preset's measures and `measures`, after the last step. A row has the bits of a `Simulation` with the same
    arguments, and a member that diverges has NaN measures. A `Simulation` as the `source` is left as it is:
    the members carry on from it, or start for themselves if its fields are at their start.

    `client` is a Dask client or a `concurrent.futures` executor. `output` is any number of .csv and .png
    files, and `show` names a view or a measure for each picture. Finished work is kept in `checkpoint`, and
    the same call then carries on from it. The progress bar shows only in a terminal or a notebook.
    """
    from playground.sweeps.running import Sweep  # here, so that `import playground` stays quick
    from playground.sweeps.workers import workers_for

    asked = opening.asking(shape, seed, params, inputs, bindings, finish)
    if isinstance(source, Simulation):
        state = opening.held_still(copying.look_of(source._engine), asked)
        backend = source._portable_backend if backend == "auto" else backend
    else:
        state = opening.still_state(source, asked, pattern)
    paths = list(map(as_path, [output] if isinstance(output, str | os.PathLike) else output or ()))
    shown = [show] if isinstance(show, str) else show or ()
    kept = None if checkpoint is None else as_path(checkpoint)
    planned = Sweep(state, vary, steps, measures or {}, backend, paths, shown, kept)
    planned.run(workers_for(client), bars.if_watched if progress else bars.none)
    return planned.study.table()
