"""The right answers for fluids, and for heat and waves between walls."""

import numpy as np

from tests.presets.measuring import Answer, radial_power, started


def navier_stokes(backend):
    sim = started("navier-stokes", backend, (64, 64), nu=0.01, stirring=0, drag=0, dt=0.02)
    y, x = 2 * np.pi * np.mgrid[:64, :64] / 64
    k = np.maximum(64 * radial_power(x)[0], 1)

    def energy():
        return 0.5 * np.sum(radial_power(sim.fields["w"].astype(float))[1] / k**2) / 64**4

    sim.fields["w"] = 2 * np.cos(x) * np.cos(y)
    sim.step(250)
    yield Answer("Taylor-Green energy at ν = 0.01, t = 5: exp(−4νt)/4", np.exp(-0.2) / 4, energy(), 1e-5)

    # That flow does not carry its own vorticity anywhere, and this one does.
    sim.params.update(nu=0, dt=0.002)
    sim.fields["w"] = before = np.cos(x) + np.cos(2 * y)
    sim.step()
    rate = 4 * np.mean((sim.fields["w"] - before) * np.sin(x) * np.sin(2 * y)) / 0.002
    yield Answer("Rate at which cos x + cos 2y makes sin x sin 2y: 2 − 1/2", 1.5, rate, 0.001)


def cylinder(backend):
    sim, diameter, wind = started("cylinder", backend, (96, 192)), 12, 0.5
    sim.step(800)
    wake = []
    for _ in range(140):
        sim.step(5)
        wake.append(sim.fields["w"][48, 32 + 3 * diameter])
    wake = np.array(wake)
    rising = np.flatnonzero((wake[:-1] < 0) & (wake[1:] >= 0))
    period = 5 * np.diff(rising - wake[rising] / np.diff(wake)[rising]).mean()
    yield Answer("Strouhal number at Re = 100, in a periodic box", 0.18, diameter / wind / period, 0.01)


def slowest_modes(cells):
    """Between reflecting walls and between walls at zero: a square's slowest mode, and -lap's eigenvalue."""
    j = np.arange(cells)
    mirrored, held = np.cos(np.pi * (j + 0.5) / cells), np.sin(np.pi * (j + 1) / (cells + 1))
    yield np.outer(mirrored, mirrored), 8 * np.sin(np.pi / (2 * cells)) ** 2
    yield np.outer(held, held), 8 * np.sin(np.pi / (2 * cells + 2)) ** 2


def heat(backend):
    formulas = {"insulated": "8D sin²(π/2N)", "cooled": "8D sin²(π/(2N + 2))"}
    for walls, (mode, eigenvalue) in zip(formulas, slowest_modes(32), strict=True):
        sim = started("heat", backend, mode.shape, walls=walls, torches=0)
        sim.fields["u"] = mode
        sim.step(300)
        rate = -np.log(np.vdot(mode, sim.fields["u"]) / np.vdot(mode, mode)) / 300
        yield Answer(f"Decay a step, {walls}, N = 32: {formulas[walls]}", 0.2 * eigenvalue, rate, 1e-5)

    sim = started("heat", backend, (48, 64), torches=0)
    before = sim.fields["u"].mean(dtype=float)
    sim.step(1000)
    change = sim.fields["u"].mean(dtype=float) - before
    yield Answer("Change of the mean in 1,000 steps, insulated", 0, change, 1e-6)


def standing_waves(backend):
    formulas = {"free": "√2 sin(π/2N)", "fixed": "√2 sin(π/(2N + 2))"}
    for walls, (mode, eigenvalue) in zip(formulas, slowest_modes(32), strict=True):
        sim = started("standing-waves", backend, mode.shape, walls=walls, drive=0, damping=0)
        sim.fields["h"] = mode
        heights = []
        for _ in range(200):
            sim.step()
            heights.append(np.vdot(mode, sim.fields["h"]))
        middle = heights[1:-1]
        pitch = np.sqrt(-np.dot(np.diff(heights, 2), middle) / np.dot(middle, middle))
        yield Answer(
            f"Radians a step, {walls}, N = 32: {formulas[walls]}", np.sqrt(eigenvalue) / 2, pitch, 1e-5
        )
