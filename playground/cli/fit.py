"""`playground fit`: learns a loop's values by gradient descent, and saves them."""

import sys
from collections.abc import Callable, Sequence
from itertools import takewhile
from pathlib import Path
from typing import Annotated

import numpy as np
import typer

from playground import progress
from playground.analysis.search import GENERATIONS, Search
from playground.api import opening
from playground.api.writing import FileRequest, FileWriter
from playground.cli import options
from playground.engine import commands
from playground.engine.engine import Engine
from playground.errors import InputError
from playground.export import saving
from playground.files import as_path, make_room, protect_inputs
from playground.learning import fitting
from playground.media import images

_LIKE_SECONDS = 6  # of its own time, that each look runs for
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
    batch: Annotated[int | None, typer.Option(metavar="N", help="Attempts in an iteration.")] = None,
    pool: Annotated[
        int | None, typer.Option(metavar="N", help="Ends of attempts kept to go on from.")
    ] = None,
    damage: Annotated[int | None, typer.Option(metavar="N", help="Attempts that begin with a hole.")] = None,
    like: Annotated[
        Path | None, typer.Option(metavar="PICTURE", help="Breed the sliders towards this pattern instead.")
    ] = None,
    size: options.Size = None,
    seed: options.Seed = None,
    dtype: options.Dtype = None,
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
    if like and {loss, rate, batch, pool, damage} != {None}:
        raise InputError("--like takes no --loss, --rate or other option of a descent, as it breeds instead")
    overrides = options.overrides_of(size, seed, settings, bindings, None, pictures, inputs, None, dtype)
    engine = opening.start(source, backend, **vars(overrides))
    engine.files |= {"picture to be like": as_path(like)} if like else {}
    make_room(request.path)  # a name that cannot be written is found now, and not after an hour
    protect_inputs(request.replaced_files(), engine.files)
    with progress.caught_interrupts() as signals:
        if like:
            names = _breed(engine, as_path(like), learn, steps, iterations, lambda: signals)
        else:
            plan = fitting.plan(
                engine.preset.fit, loss=loss, learn=learn, steps=steps, rate=rate, iterations=iterations,
                batch=batch, pool=pool, damage=damage,
            )  # fmt: skip
            names, losses = plan.learn, fitting.run(engine, plan, progress.bar, lambda: signals)
            if losses.size:
                print(_summary(losses[np.isfinite(losses)], plan.is_stochastic))
        for name in filter(engine.params.__contains__, names):
            print(f"{name} = {np.round(engine.params[name], 9).tolist()}")
        if note := FileWriter(engine, request, verbose=True).write(None):
            print(note, file=sys.stderr)
    if signals:
        print("Stopped, with the best so far", file=sys.stderr)
        raise typer.Exit(128 + signals[0])


def _summary(losses: np.ndarray, is_noisy: bool) -> str:
    if not is_noisy:
        return f"loss = {losses.min():.6g}, from {losses[0]:.6g}"
    count = max(1, len(losses) // 10)
    first, last = losses[:count].mean(), losses[-count:].mean()
    return f"loss = {last:.3g} over the last tenth of the iterations, from {first:.3g} over the first"


def _breed(
    engine: Engine,
    like: Path,
    among: list[str] | None,
    steps: int | None,
    generations: int | None,
    stopped: Callable[[], object],
) -> Sequence[str]:
    """Leave the engine showing the look that is most like a picture. Gives the names of its sliders."""
    steps = max(1, round(_LIKE_SECONDS * engine.settings.speed) if steps is None else steps)
    search = Search(engine.state(), images.read_colour(like), steps, engine.backend, among or None)
    with progress.bar("Breeding", generations := generations or GENERATIONS, 0) as advance:
        for done in takewhile(lambda _: not stopped(), search.run(generations)):
            advance(done)
    if not search.ranked or np.isinf(search.ranked[0][0]):
        raise InputError("no look has run to its end without diverging, so nothing is saved")
    distance, look = search.ranked[0]
    engine.apply(commands.SetParams(look))
    engine.apply(commands.Reset())
    engine.advance(steps)
    print(f"distance = {distance:.3g}")
    return list(look)
