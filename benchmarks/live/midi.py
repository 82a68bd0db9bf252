"""How long a MIDI message takes to reach the picture.

    python -m benchmarks.live.midi [--backend cpu] [--size 256] [--messages 60] [--projector]

It needs a display, and starts a JACK server of its own. A knob in another process lights the picture and
darkens it in turn. The time runs from the order to it to the end of the first frame that shows it.
"""

import argparse
import io
import os
import random
import statistics
import tempfile
import threading
import time
from collections.abc import Callable
from contextlib import redirect_stdout
from pathlib import Path

import dearpygui.dearpygui as dpg
import numpy as np

from playground.core.ir.params import parse_size
from playground.engine.engine import Engine
from playground.formats.state import State
from playground.ui import window
from playground.ui.feature import Feature
from playground.ui.features import FEATURES
from playground.workspace.workspace import Rig
from tests.live import jack

LAMP = 'format = 1\nstep = "a = cc(1) + 0 * a"\n[fields]\na = "0"\n[views]\nlamp = ["a", "a", "a"]'
PERIOD = 128  # samples at 48 kHz, which JACK adds to every message
WARM_UP = 4
LOST = 2.0  # seconds


def turn(play: Callable[..., None], count: int, shown: threading.Event, delays: list[float]) -> None:
    for index in range(count):
        time.sleep(random.uniform(0.1, 0.15))
        shown.clear()
        sent = time.perf_counter()
        play([0xB0, 1, 0 if index % 2 else 127])
        if shown.wait(LOST) and index >= WARM_UP:
            delays.append(1000 * (time.perf_counter() - sent))


def watch(engine: Engine, rig: Rig, player: threading.Thread, shown: threading.Event) -> float:
    """Opens the window with every feature, until the player has finished. Gives a frame's median seconds."""
    frames: list[float] = []

    class Watcher(Feature):
        def build(self) -> None:
            self._lit = self._changed = False
            self._pixels: object = None

        def tick(self, seconds: float) -> None:
            frames.append(seconds)
            if self._changed:  # the frame that drew it has now ended
                shown.set()
            self._changed, pixels = False, next(iter(self.snapshot.pictures), None)
            if pixels is not None and pixels is not self._pixels:
                lit = bool(np.asarray(pixels).view(np.uint8).flat[0])
                self._changed, self._lit, self._pixels = lit != self._lit, lit, pixels
            if pixels is not None and not self.snapshot.compiling and not player.ident:
                player.start()
            elif player.ident and not player.is_alive():
                dpg.stop_dearpygui()

    with redirect_stdout(io.StringIO()), tempfile.TemporaryDirectory() as folder:
        window.run(engine, out_dir=Path(folder), rig=rig, features=(*FEATURES, Watcher))
    return statistics.median(frames)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--backend", default="auto")
    parser.add_argument("--size", default="256")
    parser.add_argument("--messages", default=60, type=int)
    parser.add_argument("--projector", action="store_true")
    given = parser.parse_args()
    os.environ.update(jack.environment())
    engine = Engine(State(LAMP, "lamp.toml", parse_size(given.size)), given.backend)
    shown, delays = threading.Event(), []
    with jack.server(PERIOD), jack.controller("Knobs") as play:
        player = threading.Thread(target=turn, args=(play, WARM_UP + given.messages, shown, delays))
        frame = watch(engine, Rig("" if given.projector else None, "Knobs"), player, shown)
    print(
        f"MIDI to picture on {engine.backend}: median {statistics.median(delays):.0f} ms, "
        f"{min(delays):.0f} to {max(delays):.0f}; {len(delays)} of {given.messages} messages seen; "
        f"{1000 * frame:.0f} ms a frame"
    )


if __name__ == "__main__":
    main()
