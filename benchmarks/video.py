"""Video beside its encoder alone: `render` to MP4, and recording while the loop keeps the window's pace.

    python -m benchmarks.video [--backend cpu] [--preset fft] [--window]

The encoder alone has the same settings and the same frames, ready in memory, and writes no file.
Recording runs on the window's own threads, with history on; with --window, in the window itself.
"""

import argparse
import io
import tempfile
import time
from collections.abc import Generator, Iterator
from fractions import Fraction
from functools import partial
from pathlib import Path

import av

from playground.api import opening
from playground.core.ir.params import parse_size
from playground.core.ir.types import Shape
from playground.engine import commands
from playground.engine.engine import Engine
from playground.export.film import VideoRecorder
from playground.export.saving import Framing
from playground.media import encoders, video
from playground.media.encoders import Encoding
from playground.timeline.history import History
from playground.workspace.client import EngineClient
from playground.workspace.messages import Picture

RATE = 60
_READY_BYTES = 2 << 30
_LIVE = Encoding(live=True)


def developed(preset: str, backend: str, shape: Shape) -> Engine:
    engine = opening.start(preset, backend, shape=shape)
    engine.apply(commands.SetSpeed(RATE))
    engine.advance(RATE)
    engine.fetch(engine.pixels(engine.view()), "yuv420p")
    return engine


def encoder_alone(engine: Engine, count: int, encoding: Encoding) -> float:
    """Frames a second, for those that the engine is about to make. It is left where it was."""
    start, frames = engine.state(), []
    for number in range(count):
        engine.advance(1)
        frame = av.VideoFrame.from_numpy_buffer(
            engine.fetch(engine.pixels(engine.view()), "yuv420p"), "yuv420p"
        )
        frame.pts, frame.time_base = number * encoders.CLOCK // RATE, Fraction(1, encoders.CLOCK)
        frames.append(frame)
    engine.apply(commands.Restore(start))
    with av.open(io.BytesIO(), "w", "mp4") as container:
        stream = encoders.add_stream(
            container, encoders.FORMATS[".mp4"], video.even(engine.shape), RATE, encoding
        )
        started = time.perf_counter()
        for each in (*frames, None):
            stream.encode(each)
        return count / (time.perf_counter() - started)


def rendered(engine: Engine, count: int, path: Path) -> float:
    """Frames a second, up to the finished file."""
    start, started = engine.state(), time.perf_counter()
    recorder = VideoRecorder(engine, path, Framing())
    engine.advance(count)
    recorder.stop()()
    spent = time.perf_counter() - started
    engine.apply(commands.Restore(start))
    return count / spent


def recorded(client: EngineClient, path: Path, seconds: float) -> Generator[None, None, float]:
    """Steps a second, once a first second has filled the queue. Each `yield` is a frame of the window."""
    client.call(partial(VideoRecorder, path=path, framing=Framing(), encoding=_LIVE))
    client.pause(False)
    while client.is_waiting_for():
        yield
    marks = []
    for span in (1, seconds):
        end = time.perf_counter() + span
        while time.perf_counter() < end:
            yield
        marks.append((client.snapshot.steps_taken, time.perf_counter()))
    client.call(lambda engine: (recorder := engine.observer(VideoRecorder)) and recorder.stop()())
    while client.is_waiting_for():
        yield
    return (marks[1][0] - marks[0][0]) / (marks[1][1] - marks[0][1])


def recorded_unseen(engine: Engine, path: Path, seconds: float) -> float:
    History(engine)
    picture, on_host, client = Picture(engine.view()), engine.backend == "cpu", EngineClient(engine)
    client.show([picture], on_host=on_host)
    frames = recorded(client, path, seconds)
    try:
        while True:
            for answer in client.poll():
                answer()
            next(frames)
            client.flush()
            time.sleep(-time.perf_counter() % (1 / RATE))
    except StopIteration as end:
        return end.value
    finally:
        client.close()


def recorded_in_window(engine: Engine, path: Path, seconds: float) -> float:
    from benchmarks import window  # it needs a display
    from playground.ui.feature import WindowContext

    rates = []

    def script(context: WindowContext) -> Iterator[None]:
        context.workspace.client.send(commands.Restore(engine.state()))
        yield from window.caught_up(context)
        rates.append((yield from recorded(context.workspace.services.client, path, seconds)))

    window.play(script, engine.backend, "auto")
    return rates[0]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--backend", default="cuda")
    parser.add_argument("--preset", default="fft")
    parser.add_argument("--sizes", nargs="+", type=parse_size, default=[(1080, 1920), (2160, 3840)])
    parser.add_argument("--frames", default=600, type=int, help="at most: the ready ones must fit in 2 GB")
    parser.add_argument("--seconds", default=4, type=float, help="of recording, at the last size")
    parser.add_argument("--window", action="store_true")
    given = parser.parse_args()
    print(f"{given.preset} on {given.backend}, with {encoders.CORES} cores, in frames a second\n")
    print("| | Ours | The encoder alone | Target |\n|---|--:|--:|---|")
    with tempfile.TemporaryDirectory() as folder:
        for rows, cols in given.sizes:
            engine = developed(given.preset, given.backend, (rows, cols))
            count = min(given.frames, _READY_BYTES // (rows * cols * 3 // 2))
            alone = encoder_alone(engine, count, Encoding())
            ours = rendered(engine, count, Path(folder, f"{cols}.mp4"))
            print(
                f"| `render` at {cols}x{rows} | {ours:.0f} | {alone:.0f} | 0.85 of it: {ours / alone:.2f} |"
            )
        alone = encoder_alone(engine, count, _LIVE)
        record = recorded_in_window if given.window else recorded_unseen
        ours = record(engine, Path(folder, "live.mp4"), given.seconds)
        print(f"| Recording at {cols}x{rows} | {ours:.1f} | {alone:.0f} | {RATE} |")


if __name__ == "__main__":
    main()
