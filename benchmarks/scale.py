"""New and large presets: first steps, a neural automaton, two million particles, and refusals."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from unittest import mock

import numpy as np

from benchmarks.loops import generator
from benchmarks.trials import tuned
from benchmarks.upkeep import Figure
from playground import Simulation

CHANNELS, HIDDEN, SIDE = 16, 128, 256
NEW_LOOPS = 12
AUTOMATON = f'''format = 1
step = """
seen = [*h, *gradx(h), *grady(h)]
h = h + W2 @ maximum(W1 @ seen + b1, 0)
h = tanh(h)
"""
size = "{SIDE}x{SIDE}"
[fields]
h = {{ start = "noise()", channels = {CHANNELS} }}
[inputs]
W1 = {{ kind = "array", file = "weights.npz" }}
b1 = {{ kind = "array", file = "weights.npz" }}
W2 = {{ kind = "array", file = "weights.npz" }}
'''
TOO_LARGE = {
    "recursion": "def g(u):\n    return g(u)\na = g(a)",
    "a million passes of a loop": "for i in range(1000):\n    for j in range(1000):\n        a = a + i * j",
    "a thousand channels of fractal noise": "a = value_noise([i for i in range(1000)], 8)[0]",
}


def _check(path: Path, *words: str, cache: Path | None = None) -> tuple[float, float, int]:
    """The seconds, the peak megabytes and the exit status of one run of the command."""
    environment = os.environ | ({"PLAYGROUND_CACHE": str(cache)} if cache else {})
    command, began = [sys.executable, "-m", "playground", *words, str(path)], time.perf_counter()
    child = subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    return time.perf_counter() - began, usage.ru_maxrss / 1024, status


def _milliseconds_a_step(sim: Simulation, steps: int) -> float:
    sim.step(steps)
    began = time.perf_counter()
    sim.step(steps)
    return 1000 * (time.perf_counter() - began) / steps


def _automaton(backend: str, folder: Path) -> list[Figure]:
    rng, path = np.random.default_rng(0), folder / "automaton.toml"
    shapes = {"W1": (HIDDEN, 3 * CHANNELS), "b1": (HIDDEN,), "W2": (CHANNELS, HIDDEN)}
    np.savez(folder / "weights.npz", **{name: rng.normal(0, 0.1, shape) for name, shape in shapes.items()})
    path.write_text(AUTOMATON)
    words = ("render", "--backend", backend, "--steps", "1", "-o", str(folder / "frame.png"))
    seconds, _, status = _check(path, *words, cache=folder / "cache")
    assert status == 0, "the automaton did not run"
    name = f"A neural automaton ({CHANNELS} channels, {HIDDEN} hidden units, {SIDE}x{SIDE})"
    step = _milliseconds_a_step(Simulation(path, backend=backend), 20)
    return [
        Figure(f"{name}: start with an empty cache, s", seconds, 10),
        Figure(f"{name}: step, ms", step, np.inf),
    ]


def _refusals(folder: Path) -> list[Figure]:
    runs = []
    for step in TOO_LARGE.values():
        (path := folder / "large.toml").write_text(f"format = 1\nstep = '''\n{step}\n'''\n[fields]\na = 0")
        runs.append(_check(path, "check"))
    seconds, megabytes, statuses = zip(*runs, strict=True)
    assert all(statuses), "a preset past the limits was accepted"
    return [
        Figure("The slowest refusal of a preset past the limits, from a new process, s", max(seconds), 2),
        Figure("The most memory that one took, MB", max(megabytes), 500),
    ]


def _first_steps(backend: str, folder: Path) -> list[Figure]:
    """From opening a generated loop to the end of its first step, once the back end has been started."""
    paths, seconds = [generator.write(0, index, folder) for index in range(NEW_LOOPS + 1)], []
    with mock.patch.dict(os.environ, PLAYGROUND_CACHE=str(folder / "empty")):
        for path in paths:
            began = time.perf_counter()
            Simulation(path, (1080, 1920), backend=backend).step()
            seconds.append(time.perf_counter() - began)
    name = f"The first step of {NEW_LOOPS} generated loops at 1920x1080, with an empty cache"
    return [
        Figure(f"{name}: median, s", statistics.median(seconds[1:]), 2),
        Figure(f"{name}: slowest, s", max(seconds[1:]), 2),
    ]


def figures(backend: str) -> list[Figure]:
    with tempfile.TemporaryDirectory() as folder:
        found = [*_refusals(Path(folder)), *_automaton(backend, Path(folder))]
        found += _first_steps(backend, Path(folder))
    if backend == "cuda":
        step = _milliseconds_a_step(tuned(Simulation("physarum", (1080, 1920), backend=backend)), 500)
        found.append(
            Figure("Physarum with 2.07 million agents, once its network has formed: step, ms", step, 1)
        )
    return found
