"""What a stack costs beside its layers apart, and the frame rate of a heavy one."""

import statistics

from benchmarks import trials
from benchmarks.trials import Trial
from benchmarks.upkeep import Figure
from playground import Simulation
from playground.core.ir.types import Shape

STACKS = [("ink", "galaxy"), ("gray-scott", "aurora"), ("life", "lenia", "ink")]
_ROUNDS = 7  # in which the loops take turns, as a shared machine's speed drifts
SHOW = """format = 1
[layers]
ground = "ink"
stars = { preset = "galaxy", blend = "screen" }
sky = { preset = "aurora", blend = "screen" }
title = { text = "Nocturne" }
mirror = "mirror"
"""


def _step_seconds(sim: Simulation) -> float:
    return trials.median_seconds(Trial(sim.frame(), trials.never_tuned(sim).step))


def _extra_cost(names: tuple[str, ...], shape: Shape, backend: str) -> float:
    """What a second of a stack costs beyond a second of each of its layers, in per cent. None is fed."""
    layers = (f'layers.at{index} = {{ preset = "{name}", feed = false }}' for index, name in enumerate(names))
    stack = Simulation.from_text("\n".join(["format = 1", *layers]), shape, backend=backend)
    apart = [Simulation(name, shape, backend=backend) for name in names]
    rounds = [
        [_step_seconds(sim) * sim._engine.settings.speed for sim in (stack, *apart)] for _ in range(_ROUNDS)
    ]
    together, *each = map(statistics.median, zip(*rounds, strict=True))
    return 100 * (together / sum(each) - 1)


def figures(backend: str) -> list[Figure]:
    rows, cols = shape = (1080, 1920) if backend == "cuda" else (540, 960)
    found = [
        Figure(f"Stacking {', '.join(names)} at {cols}x{rows}, %", _extra_cost(names, shape, backend), 10)
        for names in STACKS
    ]
    if backend == "cuda":
        sim = trials.never_tuned(Simulation.from_text(SHOW, (2160, 3840), backend=backend))
        engine = sim._engine

        def frames(count: int) -> None:
            for _ in range(count):
                engine.pixels(engine.settings.view())
                sim.step()  # which waits for both

        seconds = trials.median_seconds(Trial(sim.frame(), frames))
        found.append(
            Figure(
                "A frame of three showpieces, a title and an effect at 3840x2160, ms", 1e3 * seconds, 1e3 / 60
            )
        )
    return found
