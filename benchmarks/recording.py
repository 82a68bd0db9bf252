"""What keeping things costs: history's share of the frame rate, and memory over a long recording.

    python -m benchmarks.recording [--backend cpu] [--size 1920x1080] [--large 8192x8192] [--minutes 10]

A frame here is one step and the main view's pixels, with no screen to wait for, which is the hardest
case for history.
"""

import argparse
import statistics
import tempfile
import time
from collections.abc import Callable
from itertools import pairwise
from pathlib import Path

import psutil

from playground.api import opening
from playground.core.ir.params import parse_size
from playground.core.ir.types import Shape
from playground.engine import commands
from playground.engine.engine import Engine
from playground.export.film import VideoRecorder
from playground.export.saving import Framing
from playground.timeline.history import History
from playground.timeline.takes import TakeRecorder

SPEED = 60  # steps a second
ROUNDS = 7


def history_cost(engine: Engine, frames: int) -> tuple[float, float]:
    """Median frames a second without history and with it, in alternating rounds."""

    def rate() -> float:
        started = time.perf_counter()
        for _ in range(frames):
            engine.advance(1)
            engine.pixels(engine.view())
        engine.advance(1)  # waits for the last picture
        return frames / (time.perf_counter() - started)

    history = History(engine)
    engine.advance(frames)
    rate()
    rates: dict[bool, list[float]] = {False: [], True: []}
    for kept in (False, True) * ROUNDS:
        with engine.observed_by(*[history] * kept):
            rates[kept].append(rate())
    engine.detach(history)
    return statistics.median(rates[False]), statistics.median(rates[True])


def large_history(preset: str, backend: str, shape: Shape, seconds: float) -> None:
    """Keyframes are far apart at such a size, so a round is long, and has several of them."""
    engine = opening.start(preset, backend, shape=shape)

    def frames(span: float) -> tuple[float, float]:
        """How many came in a second, and the longest that one took."""
        times = [time.perf_counter()]
        while times[-1] - times[0] < span:
            engine.advance(1)
            engine.pixels(engine.view())
            times.append(time.perf_counter())
        return (len(times) - 1) / (times[-1] - times[0]), max(b - a for a, b in pairwise(times))

    frames(seconds / 2)  # compiles and tunes
    before, usual = frames(seconds / 2)
    history = History(engine)
    kept, longest = frames(seconds)
    size, count = history.keyframes[0].state.nbytes >> 20, len(history.keyframes)
    started = time.perf_counter()
    history.go_to(history.start)
    rewind = time.perf_counter() - started
    engine.detach(history)
    bare = (before + frames(seconds / 2)[0]) / 2
    print(f"At {shape[1]}x{shape[0]}, with {count} keyframes of {size} MB, one restored in {rewind:.2f} s:")
    print(f"{bare:.1f} frames a second, and {kept:.1f} with history: it costs {1 - kept / bare:.1%}")
    print(f"The longest frame takes {1e3 * usual:.0f} ms, and {1e3 * longest:.0f} with history")


def memory_over(engine: Engine, minutes: int, folder: Path, used: Callable[[], str]) -> None:
    """Records a video and a take together, with history on and a slider moving."""
    history = History(engine)
    video = VideoRecorder(engine, folder / "long.mp4", Framing())
    recorder = TakeRecorder(engine, folder / "long.take")
    name, value = next(iter(engine.params.items()))
    started = time.perf_counter()
    for second in range(1, 60 * minutes + 1):
        engine.apply(commands.SetParams({name: value * (1 + 0.1 * (second % 2))}))
        engine.advance(SPEED)
        if second % 60 == 0:
            kept = history.seconds(history.now) - history.seconds(history.start)
            print(
                f"minute {second // 60:2}: {used()}; history {history.nbytes >> 20} MB for {kept:.0f} s",
                flush=True,
            )
    for path in (video.stop()(), recorder.stop()()):
        print(f"{path.suffix}: {path.stat().st_size / 2**20:.1f} MB")
    print(f"{video.frames:,} frames, at {video.frames / (time.perf_counter() - started):.0f} a second")


def memory_in_use(backend: str) -> str:
    host = f"host {psutil.Process().memory_info().rss >> 20} MB"
    if backend != "cuda":
        return host
    from playground.backends.cuda.device import current

    return f"{host}, GPU {current().free_memory() >> 20} MB free"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--backend", default="cuda")
    parser.add_argument("--size", default="1920x1080", type=parse_size)
    parser.add_argument("--preset", default="fft")
    parser.add_argument("--frames", default=1200, type=int, help="in each timed round")
    parser.add_argument("--minutes", default=10, type=int, help="of simulation time")
    parser.add_argument("--large", default="8192x8192", type=parse_size, help="a size past history's budget")
    parser.add_argument("--seconds", default=20, type=float, help="in each timed round at that size")
    given = parser.parse_args()
    engine = opening.start(given.preset, given.backend, shape=given.size)
    print(f"{given.preset} at {given.size[1]}x{given.size[0]} on {engine.backend}")
    bare, kept = history_cost(engine, given.frames)
    print(f"{bare:.0f} frames a second, and {kept:.0f} with history: it costs {1 - kept / bare:.1%}")
    if given.seconds:
        large_history(given.preset, given.backend, given.large, given.seconds)
    if given.minutes:
        with tempfile.TemporaryDirectory() as folder:
            memory_over(engine, given.minutes, Path(folder), lambda: memory_in_use(engine.backend))


if __name__ == "__main__":
    main()
