"""The right answers of the known systems that are lines."""

import numpy as np

from tests.presets.measuring import Answer, started


def soliton(speed, place):
    gap = (np.arange(512) * 50 / 512 - place + 25) % 50 - 25
    return speed / 2 / np.cosh(np.sqrt(speed) * gap / 2) ** 2


def kdv(backend):
    sim = started("kdv", backend, None, fast=4, middling=0, slow=0)
    sim.step(2500)
    wrong = np.abs(sim.fields["u"][0] - soliton(4, 6 + 4 * 5)).max()
    yield Answer("Largest difference from (c / 2) sech²(√c (x − ct) / 2), c = 4, t = 5", 0, wrong, 0.01)

    sim = started("kdv", backend, None, fast=4, middling=1, slow=0)
    sim.step(4500)
    shift = np.log(3)  # ln((√4 + √1) / (√4 − √1))
    expected = soliton(4, 6 + 4 * 9 + shift) + soliton(1, 18 + 9 - 2 * shift)
    wrong = np.abs(sim.fields["u"][0] - expected).max()
    yield Answer("The same for c = 4 and 1 once they have crossed, moved by ln 3 and −2 ln 3", 0, wrong, 0.02)


def kuramoto_sivashinsky_1d(backend):
    sim = started("kuramoto-sivashinsky-1d", backend, None)
    cycles = np.array([17, 26])
    sim.fields["u"] = 1e-5 * np.cos(2 * np.pi * np.outer(cycles, np.arange(512)) / 512).sum(0)[None]
    sim.step(16)
    rates = np.log(np.abs(np.fft.rfft(sim.fields["u"][0])[cycles]) / 256e-5) / 2
    for k, rate in zip(2 * np.pi * cycles / 150, rates, strict=True):
        yield Answer(f"Growth rate at k = {k:.3f}: k² − k⁴", k**2 - k**4, rate, 1e-4)
