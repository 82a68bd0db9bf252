"""`playground render`: pictures, fields and video, with no display."""

import math
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from playground import interrupts, progress
from playground.analysis import measures as measuring
from playground.analysis.measures import SeriesRecorder
from playground.api import loops, opening
from playground.cli import options
from playground.engine.engine import Engine
from playground.engine.pacing import Stopwatch, in_pieces
from playground.errors import InputError
from playground.export import film as filming
from playground.export import page, requests, saving
from playground.export.film import Film, check_request, is_film
from playground.files import as_path, make_room
from playground.live import sound
from playground.live.scenes import SetPlayer
from playground.media import gifs, tables
from playground.media.encoders import Encoding
from playground.timeline.takes import Player

_LONGEST = 10_000_000  # seconds

Stopped = Callable[[], bool]


def render(
    source: Annotated[str, typer.Argument(metavar="SOURCE", help=options.SOURCE_HELP)],
    output: Annotated[
        list[Path],
        typer.Option(
            "--output",
            "-o",
            metavar="FILE",
            help=".png, .npz, .csv, .mp4, .webm, .webp, .gif, .html or frame_%05d.png.",
        ),
    ],
    steps: Annotated[
        int | None,
        typer.Option(
            metavar="N", min=0, help="Steps to take. By default, all of a take, timed set or sound file."
        ),
    ] = None,
    seconds: Annotated[
        float | None, typer.Option(metavar="S", help="How long it runs, in its own time, after any --steps.")
    ] = None,
    loop: Annotated[
        bool, typer.Option("--loop", help="Make a video that ends where it begins: by default, of 6 seconds.")
    ] = False,
    every: Annotated[
        int | None,
        typer.Option(metavar="K", min=1, help="Steps from one frame, or row of a .csv, to the next."),
    ] = None,
    measures: options.Measures = None,
    size: options.Size = None,
    seed: options.Seed = None,
    settings: options.Settings = None,
    bindings: options.Bindings = None,
    finish: options.Finish = None,
    pictures: options.Pictures = None,
    inputs: options.Inputs = None,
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
    dpi: Annotated[float | None, typer.Option(metavar="N", help="Dots an inch, for printing a PNG.")] = None,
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
    path, framing = as_path(output[-1]), saving.Framing(view, options.shape_of(output_size), depth, dpi)
    film, series = is_film(path), path.suffix.lower() == tables.SUFFIX
    if fps is not None and not 0.1 <= fps <= 240:
        raise InputError(f"--fps is from 0.1 to 240, not {fps:g}")
    if seconds is not None and not 0 < seconds <= _LONGEST:
        raise InputError(f"--seconds is above 0 and at most {_LONGEST:,}, not {seconds:g}")
    if output_size is not None and path.suffix.lower() == page.SUFFIX:
        raise InputError("a web page fits itself to its window; --size sets its field, not --output-size")
    given = {"dpi": dpi, "loop": loop, "encoder": encoder, "max_mb": max_mb, "fps": fps, "every": every}
    requests.check(path, {**given, "view": view, "output_size": output_size}, as_flags=True)
    if len(output) > 1:
        _remark(f"render writes one file, and takes the last -o: {path}")
    encoding = Encoding(encoder, gif_bytes=gifs.BUDGET if max_mb is None else gifs.budget_of(max_mb))
    engine = options.engine_for(
        source, size, seed, settings, pictures, inputs, pattern, backend, bindings=bindings, finish=finish
    )
    player, speed, lead_in = engine.observer(Player), engine.settings.speed, 0
    if seconds is not None:
        lead_in, steps = steps or 0, max(1, round(seconds * speed))
    elif loop:
        seconds = loops.SECONDS if steps is None else steps / speed
        steps = round(seconds * speed)
    show = engine.observer(SetPlayer)
    if steps is None and (film or series) and show:
        steps = show.steps
    heard = None if audio is None else sound.attach(engine, audio)
    if steps is None and film and isinstance(heard, sound.FileSource):
        steps = math.ceil((seconds := heard.file.measure()) * speed)
    if steps is None:
        if (film or series) and not player and not opening.is_take(source):
            raise InputError("say how long it runs, such as --steps 600 or --seconds 10")
        steps = player.take.steps if player else 0
    saving.views_named(engine, view)  # mistakes are found now, and not after an hour's run
    measured = (
        measuring.select_measures(engine.preset, options.measures_of(measures)) if series or measures else {}
    )
    make_room(path)
    if film:
        rate = filming.frame_rate(path.suffix, speed, every, fps)
        check_request(path, filming.frame_shape(engine, framing), depth, rate, encoding)
    looper = (
        loops.SeamlessLoop(engine, path, framing, seconds, every, fps, encoding)
        if loop and seconds is not None
        else None
    )
    run = partial(_run_for, engine, seconds) if seconds and (show or player) else partial(_run, engine, steps)
    with interrupts.noted() as signals:
        if lead_in:
            _run(engine, lead_in, lambda: bool(signals))
        if looper:
            _loop(looper, lambda: bool(signals))
        elif film:
            recorder = filming.VideoRecorder(engine, path, framing, every, fps, encoding)
            _film(run, recorder, lambda: bool(signals))
        elif series:
            _tabulate(run, SeriesRecorder(engine, path, measured, every or 1), lambda: bool(signals))
        else:
            run(lambda: bool(signals))
            if not signals:
                saved = saving.prepare(engine, path, framing, state=not plain)()
                print(f"Wrote {path}")
                _remark(saved.note)
    if signals:
        print(f"Stopped at step {engine.step}", file=sys.stderr)
        raise typer.Exit(128 + signals[0])
    if measured and not series:
        measured = measuring.select_measures(
            engine.preset, options.measures_of(measures)
        )  # it may be another by now
        for name, value in zip(measured, engine.evaluate(list(measured.values())), strict=True):
            print(f"{name} = {value!s}")


def _film(run: Callable[[Stopped], None], recorder: filming.VideoRecorder, stopped: Stopped) -> None:
    film, complete = recorder.film, False
    _remark(film.padding)
    try:
        run(lambda: stopped() or bool(film.error))
        complete = not stopped()
    finally:
        _tell(film, recorder.stop(complete=complete)())


def _loop(loop: loops.SeamlessLoop, stopped: Stopped) -> None:
    film, done = loop.film, 0
    _remark(film.padding)
    try:
        with progress.bar("Loop", loop.total) as advance:
            for done in loop.work():
                advance(done)
                if stopped() or film.error:
                    break
    finally:
        _tell(film, film.finish(complete=done == loop.total))


def _tell(film: Film, written: Path) -> None:
    if film.frames:
        print(f"Wrote {written}: {film.frames} frame{'s' * (film.frames != 1)}")
    _remark(film.remark)


def _remark(words: str) -> None:
    if words:
        print(words, file=sys.stderr)


def _tabulate(run: Callable[[Stopped], None], recorder: SeriesRecorder, stopped: Stopped) -> None:
    complete = False
    try:
        run(stopped)
        complete = not stopped()
    finally:
        written = recorder.finish(complete=complete)
        print(f"Wrote {written}: {recorder.rows:,} row{'s' * (recorder.rows != 1)}")
        _remark(recorder.remark)


def _run(engine: Engine, steps: int, stopped: Stopped) -> None:
    with progress.bar("Steps", steps) as advance:
        done = 0
        for count in in_pieces(steps):
            if stopped():
                return
            engine.advance(count)
            advance(done := done + count)


def _run_for(engine: Engine, seconds: float, stopped: Stopped) -> None:
    """For a set or a take, whose steps are not all of one length."""
    watch, whole = Stopwatch(engine), math.ceil(seconds)
    with progress.bar("Seconds", whole) as advance:
        for count in watch.pieces(seconds):
            if stopped():
                return
            engine.advance(count)
            advance(watch.seconds)
        advance(whole)
