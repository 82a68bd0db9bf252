"""What a long session costs beyond its steps: starting, switching, and memory."""

import gc
import itertools
import statistics
import subprocess
import sys
import time
import tracemalloc
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple

import psutil

from benchmarks.trials import tuned
from benchmarks.yardstick import PRESET
from playground import Simulation
from playground.analysis.gain import NoGainError, small_signal_gain
from playground.analysis.probe import Probe
from playground.core.ir.types import Shape
from playground.engine.commands import LoadPreset
from playground.formats.sources import open_source

MODES = ("direct", "cross", "interference", "convolution", "fft", "scan")
SHAPE = (512, 512)
FLAT = 16  # MB: allocators take and return memory in pieces nearly this large


class Figure(NamedTuple):
    name: str
    value: float
    limit: float


def _seconds(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def _switcher(sim: Simulation, source: str, shape: Shape) -> Callable[[], object]:
    """Loads a preset as a key does, then steps it and brings its picture to the host."""
    state = open_source(source)
    command = LoadPreset(state.preset_text, state.preset_file, keep_fields=True, shape=shape)

    def switch() -> None:
        sim._engine.apply(command)
        sim.step()
        sim.frame()

    return switch


def fill_cache(backend: str) -> None:
    sim = Simulation(MODES[0], SHAPE, backend=backend)
    for mode in MODES:
        _switcher(sim, mode, SHAPE)()


def first_gain(backend: str) -> list[Figure]:
    """The time until the analyser has a loop's gain, or knows that it has none."""

    def seconds(name: str) -> float:
        engine = Simulation(name, (2160, 3840), backend=backend)._engine
        engine.advance(2)
        began = time.perf_counter()
        with suppress(NoGainError):
            small_signal_gain(Probe.of(engine))
        return time.perf_counter() - began

    names = ("swift-hohenberg", "gray-scott", "lenia", "fft")
    return [Figure(f"The first gain of {name} at 3840x2160, s", seconds(name), 2) for name in names]


def starting(backend: str) -> list[Figure]:
    """With a warm cache on disk, which `fill_cache` has left."""
    sim = Simulation(MODES[0], SHAPE, backend=backend)
    switches = [_switcher(sim, mode, SHAPE) for mode in MODES]
    gc.freeze()  # as the window does, once it is open
    first, *rounds = [[_seconds(switch) for switch in switches] for _ in range(4)]
    slowest = max(map(statistics.median, zip(*rounds, strict=True)))
    script = f"from playground import Simulation; s = Simulation('fft', {SHAPE}, backend={backend!r})"
    script += "; s.step(); s.frame()"
    launches = [
        _seconds(lambda: subprocess.run([sys.executable, "-c", script], check=True)) for _ in range(4)
    ]
    return [
        Figure(
            "A new process, to its first frame and out again (no window), s",
            statistics.median(launches[1:]),
            2,
        ),
        Figure(
            "The slowest first switch to a mode at 512x512, to its first frame, ms", 1000 * max(first), 100
        ),
        Figure("The slowest switch back to one, ms", 1000 * slowest, 100),
    ]


def _megabytes(backend: str) -> dict[str, float]:
    gc.collect()
    used = {"host": psutil.Process().memory_info().rss / 2**20}
    if backend == "cuda":
        from playground.backends.cuda import device

        used["card"] = -device.current().free_memory() / 2**20
    return used


def _growth(backend: str, name: str, work: Callable[[], object]) -> list[Figure]:
    before = _megabytes(backend)
    work()
    after = _megabytes(backend)
    return [
        Figure(f"Growth on the {where} over {name}, MB", after[where] - before[where], FLAT)
        for where in before
    ]


def _fields_held(backend: str, side: int) -> Figure:
    tracemalloc.start()
    sim = tuned(Simulation(PRESET, (side, side), backend=backend))
    sim.step(100)
    on_host = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    session: Any = sim._engine._session
    fields = sum(array.nbytes for array in session.env.arrays.values())
    held = session.loop.loop.nbytes + fields if backend == "cuda" else on_host
    return Figure(f"The yardstick's buffers at {side}x{side}, in fields", held / (4 * side * side), 6)


def memory(backend: str) -> list[Figure]:
    sim = tuned(Simulation(PRESET, (256, 256) if backend == "cuda" else (32, 32), backend=backend))
    sim.step(1000)
    figures = _growth(backend, "100,000 steps", lambda: sim.step(100_000))
    tour = [*((mode, SHAPE) for mode in MODES), (str(PRESET), (1024, 1024)), (str(PRESET), (256, 256))]
    switches = itertools.cycle([_switcher(sim, *stop) for stop in tour])

    def laps(count: int) -> None:
        for switch in itertools.islice(switches, count * len(tour)):
            switch()
        tuned(sim)

    laps(3)  # fills the bounded caches
    figures += _growth(backend, f"{13 * len(tour)} changes of preset and size", lambda: laps(13))
    return [*figures, _fields_held(backend, 4096 if backend == "cuda" else 1024)]
