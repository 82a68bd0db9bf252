"""`playground [SOURCE]`: the window."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from playground.analysis.measures import select_measures
from playground.api import opening
from playground.cli import options
from playground.display import probe
from playground.engine.engine import Engine
from playground.export.film import frame_rate
from playground.files import as_path
from playground.formats import presets, sources
from playground.formats.sources import PlainPictureError, open_source
from playground.live import sound
from playground.live.osc import parse_address
from playground.media import sounds, video
from playground.media.encoders import Encoding

_SOURCE_HELP = f"{options.SOURCE_HELP} A photo, a video or a sound is fed to {presets.DEFAULT}."


def play(
    source: Annotated[str, typer.Argument(metavar="SOURCE", help=_SOURCE_HELP)] = presets.DEFAULT,
    size: options.Size = None,
    seed: options.Seed = None,
    dtype: options.Dtype = None,
    settings: options.Settings = None,
    bindings: options.Bindings = None,
    finish: options.Finish = None,
    measures: options.Measures = None,
    pictures: options.Pictures = None,
    inputs: options.Inputs = None,
    layers: options.Layers = None,
    audio: options.Audio = None,
    pattern: options.Pattern = None,
    backend: options.Backend = "auto",
    output_size: options.OutputSize = None,
    encoder: options.Encoder = None,
    display: Annotated[
        str, typer.Option(metavar="|".join(probe.ROUTES), help="How pictures reach the screen.")
    ] = "auto",
    out_dir: Annotated[
        Path, typer.Option(metavar="DIR", help="Where frames, videos and takes are saved.")
    ] = Path(),
    scale: Annotated[
        float | None,
        typer.Option(metavar="X", min=0.5, max=4, help="Enlarge the controls, for a HiDPI screen."),
    ] = None,
    demo: Annotated[bool, typer.Option("--demo", help="Tour the presets unattended.")] = False,
    projector: Annotated[
        str | None,
        typer.Option(metavar="[SCREEN]", help="Show the picture alone on a screen: 1, 2, a name, or window."),
    ] = None,
    midi: Annotated[
        str | None, typer.Option(metavar="NAME", help="Listen to the MIDI input with this in its name.")
    ] = None,
    osc: Annotated[
        str | None, typer.Option(metavar="[HOST:]PORT", help="Listen for OSC, by default on 127.0.0.1 only.")
    ] = None,
) -> None:
    """Open the window. This is what happens when no command is named."""
    if audio is None and Path(source).suffix.lower() in sounds.SUFFIXES:
        source, audio = presets.DEFAULT, source
    route = probe.checked_route(display)
    address = None if osc is None else parse_address(osc)
    output_shape = options.shape_of(output_size)

    overrides = options.overrides_of(size, seed, settings, bindings, finish, pictures, inputs, layers, dtype)
    plotted = options.measures_of(measures)
    sources.locate(source)  # so that a mistyped name opens no window

    def start() -> Engine:
        engine = _started(source, backend, pattern, overrides)
        if plotted:
            select_measures(engine.preset, plotted)  # a fault in one ends the program, and is no notice
        if encoder is not None:
            rate = frame_rate(".mp4", engine.settings.speed)
            video.try_encoder(".mp4", output_shape or engine.shape, rate, Encoding(encoder))
        if audio is not None:
            sound.attach(engine, audio, paces=False)
        return engine

    try:
        probe.screen()  # says why, where the window could not even be imported
    except probe.DisplayError:
        start().close()  # a fault in the command is told first
        raise
    from playground.ui import window  # only now, as the other commands must work with no GUI at all

    window.run(
        start,
        display=route,
        out_dir=as_path(out_dir),
        scale=scale,
        demo=demo,
        output_shape=output_shape,
        encoder=encoder,
        rig=window.Rig(projector, midi, address, plotted),
    )


def _started(source: str, backend: str, pattern: str | None, overrides: opening.Overrides) -> Engine:
    """Start an engine. A picture with no saved state goes into the default preset."""
    try:
        return opening.start(source, backend, pattern, **vars(overrides))
    except PlainPictureError as plain:
        if name := open_source(presets.DEFAULT).preset.picture_input:
            use, given = f"the input {name}", {"inputs": {name: plain.path, **overrides.inputs}}
        else:
            use, given = "the starting image", {"pictures": {"a": plain.path, **overrides.pictures}}
        print(f"{plain.path} has no saved state, so it is {use} of {presets.DEFAULT}", file=sys.stderr)
        return opening.start(presets.DEFAULT, backend, pattern, **vars(overrides) | given)
