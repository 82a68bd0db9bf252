"""The memory of a window that is left in demo mode: `python -m benchmarks.live.demo`. It needs a display.

A sound file plays, and each preset is skipped soon after it shows. Memory is read after each tour.
"""

import argparse
import io
import os
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import redirect_stdout
from pathlib import Path

from benchmarks.live.long_take import write_song
from benchmarks.recording import memory_in_use
from benchmarks.window import caught_up, features_with
from playground.api import opening
from playground.formats import presets
from playground.live import sound
from playground.ui import window
from playground.ui.feature import WindowContext
from playground.workspace.demo import playlist
from playground.workspace.workspace import Rig


def tour(context: WindowContext, tours: int, dwell: float, backend: str) -> Iterator[None]:
    actions, stops, began = context.workspace.actions, len(playlist()), time.perf_counter()
    actions["demo"].run()
    for number in range(1, tours + 1):
        seen = set()
        for _ in range(stops):
            yield from caught_up(context)
            until = time.perf_counter() + dwell
            while time.perf_counter() < until:
                yield
            seen.add(context.workspace.client.snapshot.settings.file)
            actions["demo.next"].run()
        took = time.perf_counter() - began
        print(
            f"Tour {number}, of {len(seen)} presets, at {took:.0f} s: {memory_in_use(backend)}",
            file=sys.stderr,
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--backend", default="cuda")
    parser.add_argument("--tours", default=8, type=int)
    parser.add_argument("--dwell", default=0.2, type=float, help="the seconds for which each preset runs")
    asked = parser.parse_args()
    features = features_with(lambda context: tour(context, asked.tours, asked.dwell, asked.backend))

    with tempfile.TemporaryDirectory() as name, redirect_stdout(io.StringIO()):
        folder, os.environ["PLAYGROUND_DATA"] = Path(name), name
        engine = opening.start(presets.DEFAULT, asked.backend)
        sound.attach(engine, str(write_song(folder / "song.wav", 2)), paces=False)
        window.run(engine, out_dir=folder, rig=Rig(""), features=features)


if __name__ == "__main__":
    main()
