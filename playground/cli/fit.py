"""`playground fit`: learns a loop's values by gradient descent, and saves them."""

import sys
from pathlib import Path
from typing import Annotated

import numpy as np
import typer

from playground import progress
from playground.api import opening
from playground.api.writing import FileRequest, FileWriter
from playground.cli import options
from playground.errors import InputError
from playground.export import saving
from playground.files import as_path, make_room, protect_inputs
from playground.learning import fitting

_OWN = "By default, as the preset's [fit] says."


def fit(
    source: Annotated[str, typer.Argument(metavar="SOURCE", help=options.SOURCE_HELP)],
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="FILE", help="A saved frame: .png or .npz.")
    ],
    iterations: Annotated[int | None, typer.Option(metavar="N", min=1, help=_OWN)] = None,
    loss: Annotated[
        str | None, typer.Option(metavar="EXPR", help=f"The number to make small. {_OWN}")
    ] = None,
    learn: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="A parameter, field or input. May be repeated.")
    ] = None,
    steps: Annotated[
        int | None, typer.Option(metavar="N", min=0, help="Steps before the loss is taken.")
    ] = None,
    rate: Annotated[
        float | None,
        typer.Option(metavar="X", help="The most that a value moves at once, as a share of its scale."),
    ] = None,
    size: options.Size = None,
    seed: options.Seed = None,
    settings: options.Settings = None,
    bindings: options.Bindings = None,
    pictures: options.Pictures = None,
    inputs: options.Inputs = None,
    backend: options.Backend = "auto",
) -> None:
    """Learn parameters, fields or inputs by gradient descent, and save the best as a frame."""
    request = FileRequest(as_path(output), saving.Framing())
    if request.path.suffix.lower() not in (".png", ".npz") or request.needs_length:
        raise InputError(f"cannot write {request.path}: fit saves one frame, as a .png or .npz")
    overrides = options.overrides_of(size, seed, settings, bindings, None, pictures, inputs, None)
    engine = opening.start(source, backend, **vars(overrides))
    plan = fitting.plan(
        engine.preset.fit, loss=loss, learn=learn, steps=steps, rate=rate, iterations=iterations
    )
    make_room(request.path)  # a name that cannot be written is found now, and not after an hour
    protect_inputs(request.replaced_files(), engine.files)
    with progress.caught_interrupts() as signals:
        writer = FileWriter(engine, request, verbose=True)
        losses = fitting.run(engine, plan, progress.bar, lambda: signals)
        if note := writer.write(None):
            print(note, file=sys.stderr)
    if losses.size:
        print(f"loss = {losses[np.isfinite(losses)].min():.6g}, from {losses[0]:.6g}")
    for name in filter(engine.params.__contains__, plan.learn):
        print(f"{name} = {np.round(engine.params[name], 9).tolist()}")
    if signals:
        print(f"Stopped after {len(losses):,} iterations", file=sys.stderr)
        raise typer.Exit(128 + signals[0])
