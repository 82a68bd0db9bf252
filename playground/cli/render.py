"""`playground render`: pictures, fields and video, with no display."""

import math
import sys
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from playground import progress
from playground.analysis.measures import select_measures
from playground.api import opening
from playground.api.writing import FileRequest, FileWriter
from playground.cli import options
from playground.engine.engine import Engine
from playground.errors import InputError
from playground.export import page, saving
from playground.export.film import is_film
from playground.files import as_path
from playground.live import sound
from playground.live.scenes import SetPlayer
from playground.media import gifs
from playground.media.encoders import Encoding
from playground.timeline.takes import Player

_LONGEST = 10_000_000  # seconds


def render(
    source: Annotated[str, typer.Argument(metavar="SOURCE", help=options.SOURCE_HELP)],
    output: Annotated[
        list[Path],
        typer.Option(
            "--output",
            "-o",
            metavar="FILE",
            help=".png, .npz, .tif, .csv, .mp4, .webm, .webp, .gif, .html or frame_%05d.png.",
        ),
    ],
    steps: Annotated[
        int | None,
        typer.Option(
            metavar="N", min=0, help="Steps to take. By default, all of a take, timed set or sound file."
        ),
    ] = None,
    seconds: Annotated[
        float | None, typer.Option(metavar="S", help="How long it plays, at its speed, after any --steps.")
    ] = None,
    loop: Annotated[
        bool, typer.Option("--loop", help="Make a video that ends where it begins: by default, of 6 seconds.")
    ] = False,
    every: Annotated[
        int | None,
        typer.Option(metavar="K", min=1, help="Steps between frames, or rows of measures in a .csv or .npz."),
    ] = None,
    measures: options.Measures = None,
    size: options.Size = None,
    seed: options.Seed = None,
    dtype: options.Dtype = None,
    settings: options.Settings = None,
    bindings: options.Bindings = None,
    finish: options.Finish = None,
    pictures: options.Pictures = None,
    inputs: options.Inputs = None,
    layers: options.Layers = None,
    audio: options.Audio = None,
    pattern: options.Pattern = None,
    backend: options.Backend = "auto",
    output_size: options.OutputSize = None,
    view: Annotated[
        str | None,
        typer.Option(
            metavar="NAME", help="A view, a field, spectrum, panes, or several with commas between."
        ),
    ] = None,
    depth: Annotated[int, typer.Option(metavar="8|16", help="Bits in each channel of a PNG.")] = 8,
    dpi: options.Dpi = None,
    legend: Annotated[
        bool, typer.Option("--legend", help="Draw each view with its title, axes, colour bar and notes.")
    ] = False,
    plain: Annotated[
        bool, typer.Option("--plain", help="Save the picture alone, without the state.")
    ] = False,
    fps: Annotated[float | None, typer.Option(metavar="N", help="A video's frames a second.")] = None,
    encoder: options.Encoder = None,
    max_mb: Annotated[
        float | None,
        typer.Option(metavar="N", help="The most megabytes of a GIF: by default 10, and 0 for any."),
    ] = None,
) -> None:
    """Run with no window, and write a picture, the fields, measures, a video, frames or a web page."""
    path = as_path(output[-1])
    framing = saving.Framing(view, options.shape_of(output_size), depth, dpi, legend)
    if fps is not None and not 0.1 <= fps <= 240:
        raise InputError(f"--fps is from 0.1 to 240, not {fps:g}")
    if seconds is not None and not 0 < seconds <= _LONGEST:
        raise InputError(f"--seconds is above 0 and at most {_LONGEST:,}, not {seconds:g}")
    if output_size is not None and path.suffix.lower() == page.SUFFIX:
        raise InputError("a web page fits itself to its window; --size sets its field, not --output-size")
    encoding = Encoding(encoder, gif_bytes=gifs.BUDGET if max_mb is None else gifs.budget_of(max_mb))
    request = FileRequest(path, framing, every, fps, loop, not plain, encoding=encoding)
    request.check(max_mb=max_mb, as_flags=True)
    if len(output) > 1:
        print(f"render writes one file, and takes the last -o: {path}", file=sys.stderr)
    overrides = options.overrides_of(size, seed, settings, bindings, finish, pictures, inputs, layers, dtype)
    engine, lead_in = opening.start(source, backend, pattern, **vars(overrides)), 0
    if audio is not None:
        sound.attach(engine, audio)
    if seconds is not None:
        lead_in, steps = steps or 0, max(1, round(seconds * engine.settings.speed))
    elif steps is None and not loop:
        steps, seconds = _whole_length(engine, request, source)
    extra = options.measures_of(measures)
    if prints_measures := extra and not (request.is_table or request.is_record):
        select_measures(engine.preset, extra)  # a mistake is found now, and not after an hour's run
    with progress.caught_interrupts() as signals:
        writer = FileWriter(engine, replace(request, measures=extra), verbose=True, stopped=lambda: signals)
        if note := writer.write(steps, seconds, lead_in):
            print(note, file=sys.stderr)
    if signals:
        print(f"Stopped at step {engine.step}", file=sys.stderr)
        raise typer.Exit(128 + signals[0])
    if prints_measures:
        measured = select_measures(engine.preset, extra)  # the preset may be another by now
        for name, value in zip(measured, engine.evaluate(list(measured.values())), strict=True):
            print(f"{name} = {value!s}")


def _whole_length(engine: Engine, request: FileRequest, source: str) -> tuple[int, float | None]:
    """The steps of the timed set, sound file or take that is playing, and a sound file's seconds."""
    if request.needs_length and (show := engine.observer(SetPlayer)) and show.steps is not None:
        return show.steps, None
    heard = engine.observer(sound.Sound)
    if is_film(request.path) and heard and isinstance(heard.source, sound.FileSource):
        seconds = heard.source.file.measure()
        return math.ceil(seconds * engine.settings.speed), seconds
    if player := engine.observer(Player):
        return player.take.steps, None
    if request.needs_length and not opening.is_take(source):
        raise InputError("say how long it runs, such as --steps 600 or --seconds 10")
    return 0, None
