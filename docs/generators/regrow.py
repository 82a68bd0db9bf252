"""Trains the weights of the preset `regrow` from nothing: python -m docs.generators.regrow [ITERATIONS]"""

import sys

import numpy as np

from playground import Simulation
from playground.resources import PRESETS


def untrained() -> dict[str, np.ndarray]:
    """Weights with which no cell changes."""
    first = np.random.default_rng(0).normal(0, 0.1, (128, 48))
    return {"first": first, "bias": np.zeros(128), "second": np.zeros((16, 128))}


def main(iterations: int | None = None) -> None:
    sim = Simulation("regrow", inputs=untrained())
    losses = sim.fit(iterations)
    print(f"loss = {losses[-100:].mean():.3g}, from {losses[0]:.3g}")
    np.savez(PRESETS / "weights" / "regrow.npz", **{name: sim.inputs[name] for name in untrained()})


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
