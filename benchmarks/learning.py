"""How long a newcomer waits for a hologram to be legible, and for waves to learn a word."""

import time
from collections.abc import Callable

import numpy as np

from benchmarks.upkeep import Figure
from playground import Simulation

LEGIBLE = 0.9  # the correlation of the light, or the water, with the word
_PATIENCE, _AUTOMATON_PATIENCE = 180, 360  # seconds


def _likeness(sim: Simulation, made: str, wanted: str) -> float:
    return np.corrcoef(sim.evaluate(made).ravel(), sim.evaluate(wanted).ravel())[0, 1]


def _descended(sim: Simulation) -> float:
    sim.step(10)
    return _likeness(sim, "seen", "picture")


def _fitted(sim: Simulation) -> float:
    sim.fit(10)
    sim.step(128)
    likeness = _likeness(sim, "surface", "luma(photo)")
    sim.reset()
    return likeness


def _seconds(name: str, side: int, backend: str, improve: Callable[[Simulation], float]) -> float:
    """From opening a preset until its word is legible."""
    began = time.perf_counter()
    sim = Simulation(name, (side, side), backend=backend)
    while not improve(sim) >= LEGIBLE and time.perf_counter() - began < _PATIENCE:
        pass
    return time.perf_counter() - began


def _automaton_seconds(backend: str) -> float:
    """From giving the trained automaton a word, until it grows that legibly from one cell."""
    word = Simulation("focus", (64, 64), backend=backend).evaluate("photo")
    began, sim = time.perf_counter(), Simulation("regrow", backend=backend, inputs={"photo": word})
    likeness = 0.0
    while not likeness >= LEGIBLE and time.perf_counter() - began < _AUTOMATON_PATIENCE:
        sim.fit(1000)
        sim.reset()
        sim.step(170)
        likeness = _likeness(sim, "cells[:3]", "wanted")
    return time.perf_counter() - began


def figures(backend: str) -> list[Figure]:
    """Each is run twice: first as the disk's cache of kernels happens to be, and then with them compiled."""
    on_gpu = backend != "cpu"
    found = []
    for label, name, side, improve, limit in (
        ("A legible hologram", "hologram", 512, _descended, 1),
        ("Waves that have learnt a word", "focus", 256, _fitted, 5),
    ):
        side = side if on_gpu else 128
        first, again = (_seconds(name, side, backend, improve) for _ in range(2))
        found += [
            Figure(f"{label} at {side}x{side}, the first time, s", first, 60),
            Figure(f"{label} at {side}x{side}, once compiled, s", again, limit if on_gpu else 60),
        ]
    if backend == "cuda":
        found.append(Figure("An automaton that has learnt a word, s", _automaton_seconds(backend), 300))
    return found
