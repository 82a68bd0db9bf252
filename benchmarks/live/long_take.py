"""The size of a long take with sound and knobs, and the memory used while it is recorded.

    python -m benchmarks.live.long_take [--backend cpu] [--size 1920x1080] [--minutes 10]

The minutes are of simulation time. Rewind is on, as in the window, and two knobs move at every step.
"""

import argparse
import math
import tempfile
import time
import wave
import zipfile
from collections import Counter
from pathlib import Path

from benchmarks.recording import memory_in_use
from playground.api import opening
from playground.core.ir.params import parse_size
from playground.engine import commands
from playground.live import sound
from playground.live.controllers import Mailbox
from playground.media.sounds import RATE
from playground.timeline.history import History
from playground.timeline.takes import TakeRecorder
from tests.live.music import groove, stereo


def write_song(path: Path, minutes: int) -> Path:
    phrase = stereo(groove(128, 15)).tobytes()
    with wave.open(str(path), "wb") as file:
        file.setparams((2, 2, RATE, 0, "NONE", ""))
        for _ in range(4 * minutes):
            file.writeframes(phrase)
    return path


def contents(take: Path) -> Counter[str]:
    sizes: Counter[str] = Counter()
    with zipfile.ZipFile(take) as zipped:
        for member in zipped.infolist():
            name = member.filename
            kind = "sound" if name.startswith("media/") else "commands" if "cues" in name else "keyframes"
            sizes[kind] += member.compress_size
    return sizes


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--backend", default="auto")
    parser.add_argument("--size", default="1920x1080", type=parse_size)
    parser.add_argument("--preset", default="fft")
    parser.add_argument("--minutes", default=10, type=int)
    given = parser.parse_args()
    engine = opening.start(given.preset, given.backend, shape=given.size)
    print(f"{given.preset} at {given.size[1]}x{given.size[0]} on {engine.backend}")
    name, value = next(iter(engine.params.items()))
    engine.apply(commands.Bind(name, f"{value} * (0.9 + 0.1 * cc(1) + 0.1 * cc(2) * bass)"))
    with tempfile.TemporaryDirectory() as folder:
        sound.attach(engine, write_song(Path(folder, "song.wav"), given.minutes))
        knobs, history = Mailbox.of(engine), History(engine)
        recorder, started = TakeRecorder(engine, Path(folder, "long.take")), time.perf_counter()
        for minute in range(1, given.minutes + 1):
            for step in range(round(60 * engine.settings.speed)):
                knobs.post(
                    {f"cc{knob}": round(63.5 + 63.5 * math.sin(knob * step / 20)) / 127 for knob in (1, 2)}
                )
                engine.advance(1)
            print(
                f"minute {minute:2}: {memory_in_use(engine.backend)}; history {history.nbytes >> 20} MB",
                flush=True,
            )
        take = recorder.stop()()
        parts = ", ".join(f"{kind} {size / 1e6:.1f}" for kind, size in contents(take).most_common())
        print(f"take: {take.stat().st_size / 1e6:.1f} MB ({parts})")
    print(f"{engine.step / (time.perf_counter() - started):.0f} steps a second")


if __name__ == "__main__":
    main()
