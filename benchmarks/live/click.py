"""How long a click takes from PulseAudio to the picture.

    python -m benchmarks.live.click [--backend cpu] [--size 256] [--clicks 40]

It needs a display, and starts a PulseAudio of its own. A click's time is that at which a second recorder of
the same loudspeaker gets it; `written` also counts the buffer of the program that plays it. The picture's
time is the end of the first frame that the window draws with the flash in it.
"""

import argparse
import io
import os
import random
import statistics
import subprocess
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import redirect_stdout
from itertools import product
from pathlib import Path
from typing import IO

import dearpygui.dearpygui as dpg
import numpy as np

from playground.api import opening
from playground.core.ir.params import parse_size
from playground.engine.engine import Engine
from playground.engine.observer import Observer
from playground.live import sound
from playground.media.sounds import RATE
from playground.ui import window
from playground.ui.feature import Feature
from playground.ui.features import FEATURES
from tests.live.music import clicks, stereo, write_ears
from tests.live.pulse import Pulse, pulse_audio

PACKET = RATE // 1000
WARM_UP = 3  # clicks
LOST = 0.3  # seconds after which a click has been missed


def play(pulse: Pulse, count: int, written: list[float]) -> None:
    click = stereo(clicks([0], 0.03)).tobytes()
    with pulse.client("-d", "speakers", "--latency-msec=5", stdin=subprocess.PIPE, bufsize=0) as player:
        for _ in range(count):
            time.sleep(random.uniform(0.4, 0.5))
            written.append(time.perf_counter())
            player.stdin.write(click)
        time.sleep(LOST)


def listen(recorded: IO[bytes], heard: list[float]) -> None:
    while packet := recorded.read(4 * PACKET):
        now = time.perf_counter()
        if np.frombuffer(packet, np.int16).max() > 3000 and (not heard or now - heard[-1] > LOST):
            heard.append(now)


class Flashes(Observer):
    """Notes when `beat` rises, which is when the preset flashes. As an observer, that is the step's time."""

    def __init__(self, engine: Engine) -> None:
        self.times: list[float] = []
        self._engine, self._beat = engine, 0.0

    def see(self, beat: float) -> None:
        if beat > self._beat:
            self.times.append(time.perf_counter())
        self._beat = beat

    def after_steps(self, count: int) -> None:
        self.see(self._engine.settings.signals.get("beat", 0))


def watch(engine: Engine, player: threading.Thread, folder: Path) -> dict[str, list[float]]:
    """Opens the window with every feature, until the player has finished."""
    stepped, shown = Flashes(engine), Flashes(engine)

    class Watcher(Feature):
        drawn = 0.0  # the `beat` of the frame that has just ended

        def tick(self, seconds: float) -> None:
            shown.see(self.drawn)
            self.drawn = self.snapshot.settings.signals.get("beat", 0)
            if self.stage.pictures_shown and not player.ident:
                player.start()
            elif player.ident and not player.is_alive():
                dpg.stop_dearpygui()

    engine.attach(stepped)
    sound.attach(engine, "system", paces=False)
    with redirect_stdout(io.StringIO()):
        window.run(engine, out_dir=folder, features=(*FEATURES, Watcher))
    return {"step": stepped.times, "picture": shown.times}


def delays(causes: list[float], effects: list[float]) -> Iterator[float]:
    for cause in causes[WARM_UP:]:
        yield from [1000 * (effect - cause) for effect in effects if 0 < effect - cause < LOST][:1]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--backend", default="auto")
    parser.add_argument("--size", default="256")
    parser.add_argument("--clicks", default=40, type=int)
    given = parser.parse_args()
    written: list[float] = []
    heard: list[float] = []
    with pulse_audio() as pulse, tempfile.TemporaryDirectory() as folder:
        os.environ["PULSE_SERVER"] = pulse.address
        monitor = ("--record", "-d", "speakers.monitor", "--latency-msec=2")
        with pulse.client(*monitor, stdout=subprocess.PIPE) as recorder:
            (listener := threading.Thread(target=listen, args=(recorder.stdout, heard))).start()
            player = threading.Thread(target=play, args=(pulse, WARM_UP + given.clicks, written))
            engine = opening.start(write_ears(Path(folder)), given.backend, shape=parse_size(given.size))
            seen = watch(engine, player, Path(folder))
            recorder.kill()
            listener.join()
    for (start, causes), (end, effects) in product(
        {"played": heard, "written": written}.items(), seen.items()
    ):
        found = sorted(delays(causes, effects))
        spread = (
            f"median {statistics.median(found):.0f} ms, {found[0]:.0f} to {found[-1]:.0f}"
            if found
            else "none"
        )
        print(f"{start} to {end}: {spread}; {len(found)} of {given.clicks} clicks")


if __name__ == "__main__":
    main()
