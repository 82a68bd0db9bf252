"""`playground sweep`: a table and pictures of every combination of some values."""

import sys
from contextlib import nullcontext
from pathlib import Path
from typing import Annotated

import typer

from playground import progress
from playground.api import opening
from playground.cli import options
from playground.export.saving import Framing
from playground.files import as_path

_VARY = "--vary NAME=FIRST:LAST:COUNT or NAME=A,B,C, such as --vary F=0.01:0.07:16"


def sweep(
    source: Annotated[
        str, typer.Argument(metavar="SOURCE", help="A preset, a saved frame or a pattern file.")
    ],
    vary: Annotated[
        list[str],
        typer.Option(
            metavar="NAME=VALUES",
            help="A parameter or the seed, over FIRST:LAST:COUNT or A,B,C. May be repeated.",
        ),
    ],
    steps: Annotated[int, typer.Option(metavar="N", min=0, help="Steps that each member takes.")],
    output: Annotated[
        list[Path],
        typer.Option(
            "--output", "-o", metavar="FILE", help="A .csv table or a .png picture. May be repeated."
        ),
    ],
    measures: options.Measures = None,
    average_from: Annotated[
        int | None, typer.Option(metavar="N", min=0, help="Average the measures over the steps from N on.")
    ] = None,
    show: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME", help="For each .png in turn: a view's contact sheet, or a measure's heat map."
        ),
    ] = None,
    legend: Annotated[
        bool, typer.Option("--legend", help="Draw on white, and give a sheet its colour bar, axes and notes.")
    ] = False,
    output_size: options.OutputSize = None,
    dpi: options.Dpi = None,
    size: options.Size = None,
    seed: options.Seed = None,
    dtype: options.Dtype = None,
    settings: options.Settings = None,
    bindings: options.Bindings = None,
    finish: options.Finish = None,
    pictures: options.Pictures = None,
    inputs: options.Inputs = None,
    layers: options.Layers = None,
    pattern: options.Pattern = None,
    backend: options.Backend = "auto",
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Run on the Dask cluster that has this scheduler.")
    ] = None,
    checkpoint: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Keep finished work here, and not beside the first output."),
    ] = None,
) -> None:
    """Run every combination of some values, and write a table and pictures of what came of each."""
    from playground.sweeps import workers  # here, so that the window starts without them
    from playground.sweeps.running import StoppedError, SweepRun

    framing = Framing(shape=options.shape_of(output_size), dpi=dpi)
    varied = options.pairs(vary, _VARY, columns=True)
    overrides = options.overrides_of(size, seed, settings, bindings, finish, pictures, inputs, layers, dtype)
    paths, kept = list(map(as_path, output)), checkpoint and as_path(checkpoint)
    state = opening.state_to_sweep(source, overrides, pattern, [*paths, kept] if kept else paths)
    measured = options.measures_of(measures)
    planned = SweepRun(
        state,
        varied,
        steps,
        measured,
        backend,
        paths,
        show or (),
        kept,
        average_from,
        legend,
        framing.shape,
        framing.dpi,
    )
    study = planned.study
    connection = nullcontext() if scheduler is None else workers.connected(scheduler)
    with connection as client, progress.caught_interrupts() as signals:
        try:
            planned.run(workers.workers_for(client), progress.bar, lambda: signals)
        except StoppedError:
            done = f"{study.done.sum():,} of {study.count:,} members"
            print(f"Stopped with {done} done: the same command carries on from there", file=sys.stderr)
            raise typer.Exit(128 + signals[0]) from None
    if lost := study.diverged.sum():
        print(f"{lost:,} of {study.count:,} members diverged, and have NaN measures", file=sys.stderr)
    for path in paths:
        print(f"Wrote {path}")
