"""The right answers for fluids, for heat and waves between walls, and for a magnet."""

import numpy as np
from scipy import special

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


def cavity(backend):
    def settled(reynolds):
        sim = started("cavity", backend, (63, 63), reynolds=reynolds)
        steps = round(min(0.2 * reynolds, 50) / sim.evaluate("dt"))
        return {name: values[0] for name, values in sim.measure(steps, every=steps).items()}

    slow, fast = settled(100), settled(400)
    yield Answer("u at the centre, Re = 100, on 63²", -0.2058, slow["centre"], 0.003)
    yield Answer("The stream function's extreme there", -0.1034, slow["stream"], 0.001)
    yield Answer("u at the centre, Re = 400", -0.1148, fast["centre"], 0.001)


def ising(backend):
    def means(shape, temperature):
        sim = started("ising", backend, shape, T=temperature)
        sim.fields["s"] = 1
        sim.step(200)
        return {name: values.mean() for name, values in sim.measure(4000).items()}

    even, odd = means((64, 64), 2), means((63, 65), 2)
    exact = (1 - np.sinh(1) ** -4) ** (1 / 8)
    yield Answer("Magnetisation at T = 2, on 64²: (1 − sinh(2/T)⁻⁴)^⅛", exact, even["magnetisation"], 0.002)
    yield Answer("The same on 65x63", exact, odd["magnetisation"], 0.002)
    warm = means((63, 64), 3)
    yield Answer("Energy a spin at T = 3, by Onsager's formula", onsager_energy(3), warm["energy"], 0.002)


def onsager_energy(temperature):
    twice = 2 / temperature
    integral = special.ellipk((2 * np.sinh(twice) / np.cosh(twice) ** 2) ** 2)
    return -(1 + 2 / np.pi * (2 * np.tanh(twice) ** 2 - 1) * integral) / np.tanh(twice)
