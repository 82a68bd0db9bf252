"""The steps of the heavier presets, and what pictures and measures add to a step."""

import math
from collections.abc import Callable

from benchmarks import trials
from benchmarks.trials import Trial
from benchmarks.upkeep import Figure
from playground import Simulation

HD, UHD = (1080, 1920), (2160, 3840)
RUN_SECONDS = 0.25
HEAVY = {"diatom": 703, "cross": 544, "scan": 347, "fft": 319}  # µs: half of release 1.0.0's on an H100


def _seconds(sim: Simulation, run: Callable[[int], object]) -> float:
    return trials.median_seconds(Trial(sim.frame(), run))


def _measuring(name: str, every: int, backend: str) -> float:
    """What its own measures, or a mean and a deviation, add to a preset's steps, in per cent."""
    sim = trials.tuned(Simulation(name, HD, backend=backend))
    first = next(iter(sim.fields))
    measures = {} if sim._engine.preset.measures else {"mean": f"mean({first})", "spread": f"std({first})"}
    # Each call of `measure` records its own graphs, in a few ms, which would swamp a short run.
    block = every * math.ceil(RUN_SECONDS / _seconds(sim, sim.step) / every)
    measured = _seconds(sim, lambda count: sim.measure(block * count, every=every, measures=measures))
    return 100 * (measured / _seconds(sim, lambda count: sim.step(block * count)) - 1)


def _measures(backend: str) -> list[Figure]:
    return [
        Figure(f"Measures of {name} at 1920x1080, every {every}, %", _measuring(name, every, backend), most)
        for name, every, most in (("fft", 1, 5), ("gray-scott", 16, 10), ("gray-scott", 128, 10))
    ]


def on_the_gpu(backend: str) -> list[Figure]:
    figures, bandwidth = [], trials.bandwidth(backend)
    for name, limit in HEAVY.items():
        sim = trials.tuned(Simulation(name, UHD, backend=backend))
        seconds = _seconds(sim, sim.step)
        share = trials.traffic(sim) / seconds / bandwidth
        label = f"A step of {name} at 3840x2160, µs ({share:.0%} of the bandwidth)"
        figures.append(Figure(label, 1e6 * seconds, limit))
    sim = Simulation("fft", HD, backend=backend)
    seconds = _seconds(sim, lambda count: sum(sim.frame().ndim for _ in range(count)))
    figures.append(Figure("`frame()` at 1920x1080, ms", 1e3 * seconds, 2))
    return [*figures, *_measures(backend)]


def on_the_cpu(backend: str) -> list[Figure]:
    sim = trials.tuned(Simulation("fft", HD, backend=backend))
    figures = [Figure("A step of fft at 1920x1080, ms", 1e3 * _seconds(sim, sim.step), 1e3 / 60)]
    text = (
        'format = 1\nstep = "a = blur(a, 0.1) * k + 0.001 * laplacian(a)"\n[fields]\na = 0\n[params]\nk = 1'
    )
    sim, seconds = Simulation.from_text(text, (1024, 1024), backend=backend), []
    for level in (1, 1e-40):

        def run(count: int, level: float = level) -> None:
            sim.fields["a"] = level
            sim.step(20 * count)

        seconds.append(_seconds(sim, run))
    figures.append(Figure("A field of denormals, in ordinary steps", seconds[1] / seconds[0], 1.05))
    return [*figures, *_measures(backend)]
