"""A whole show at once: `python -m benchmarks.live.show`. It needs a display.

A 1920x1080 video feeds the loop, a sound file plays, scenes cross-fade without a break, the projector is
open, and a video and a take are recorded. The window runs at its own pace, and should hold 60 steps a second.
"""

import argparse
import io
import os
import tempfile
import time
from collections.abc import Iterator
from contextlib import redirect_stdout
from dataclasses import replace
from pathlib import Path

import av

from benchmarks import trials
from benchmarks.window import caught_up, features_with
from playground import Simulation
from playground.api import opening
from playground.core.ir.params import parse_size
from playground.engine import commands
from playground.formats import sources
from playground.live import sound
from playground.ui import window
from playground.ui.feature import WindowContext
from playground.workspace.workspace import Rig
from tests.live.music import clicks, write_wav

SCENES, FADE = ("cross", "fft"), 4.0


def write_video(path: Path) -> Path:
    with (
        av.open("testsrc2=size=1920x1080:rate=30:duration=3", format="lavfi") as source,
        av.open(path, "w") as out,
    ):
        stream = out.add_stream("libx264", 30, {"preset": "veryfast"})
        stream.codec_context.width, stream.codec_context.height = 1920, 1080
        for frame in source.decode(video=0):
            frame.pict_type = av.video.frame.PictureType.NONE  # or every one would be a key frame
            out.mux(stream.encode(frame))
        out.mux(stream.encode())
    return path


def perform(context: WindowContext, fades: int, rates: list[tuple[float, float]]) -> Iterator[None]:
    client, stage = context.workspace.services.client, context.stage
    for action in ("record_video", "record_take"):
        context.workspace.actions[action].run()
    for index in range(len(SCENES) + fades):  # each scene is compiled in the first round
        state = sources.open_source(SCENES[index % len(SCENES)])
        began, before = time.perf_counter(), (client.snapshot.steps_taken, stage.pictures_shown)
        scene = replace(state, shape=client.settings.shape, inputs=client.settings.inputs)
        client.send(commands.CrossFade(scene, FADE))
        yield from caught_up(context)
        while (spent := time.perf_counter() - began) < (FADE if index >= len(SCENES) else 1):
            yield
        if index >= len(SCENES):
            steps, pictures = client.snapshot.steps_taken - before[0], stage.pictures_shown - before[1]
            rates.append((steps / spent, pictures / spent))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--backend", default="cuda")
    parser.add_argument("--size", default="1920x1080")
    parser.add_argument("--fades", default=3, type=int)
    asked, rates = parser.parse_args(), []
    features = features_with(lambda context: perform(context, asked.fades, rates))

    with tempfile.TemporaryDirectory() as name, redirect_stdout(io.StringIO()):
        folder, os.environ["PLAYGROUND_DATA"] = Path(name), name
        inputs = {"photo": write_video(folder / "clip.mp4")}
        for scene in SCENES:  # as on a second night, with the tuner's answers in the cache
            trials.tuned(Simulation(scene, parse_size(asked.size), backend=asked.backend, inputs=inputs))
        engine = opening.start(SCENES[-1], asked.backend, shape=parse_size(asked.size), inputs=inputs)
        music = write_wav(folder / "music.wav", clicks([beat / 2 for beat in range(240)], 120))
        sound.attach(engine, str(music), paces=False)
        window.run(engine, out_dir=folder, rig=Rig(""), features=features)
    for steps, pictures in rates:
        print(f"Through a cross-fade, from its key: {steps:.1f} steps and {pictures:.0f} pictures a second")


if __name__ == "__main__":
    main()
