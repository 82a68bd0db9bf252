"""The known systems' right answers, and how each is measured on its built-in preset.

`python -m tests.presets.answers [cpu|cuda [PRESET...]]` prints the table in docs/reference/systems.md.
"""

import sys
from pathlib import Path

import numpy as np
from scipy import ndimage

from tests.lenia import lenia_step
from tests.presets.lines import kdv, kuramoto_sivashinsky_1d
from tests.presets.measuring import Answer, radial_power, started
from tests.presets.physics import cavity, cylinder, heat, ising, navier_stokes, standing_waves


def wave(shape, cycles):
    """A complex plane wave along the rows."""
    return np.broadcast_to(np.exp(2j * np.pi * cycles * np.arange(shape[1]) / shape[1]), shape)


def follow(sim, steps):
    """The mean mass and the speed of the one creature in field `a`."""
    masses, places = [], []
    for _ in range(steps):
        sim.step()
        cells = sim.fields["a"]
        masses.append(cells.sum(dtype=float))
        places.append([np.angle(np.fft.rfft(cells.sum(axis))[1]) for axis in (0, 1)])
    path = np.unwrap(places, axis=0) * sim.shape[0] / (2 * np.pi)
    return np.mean(masses), np.hypot(*(path[-1] - path[0])) / (steps - 1)


def growth_rates(sim, cycles, steps, dt):
    """How fast faint waves grow in field `u`, per unit of time."""
    sim.fields["u"] = sum(1e-5 * wave(sim.shape, each).real for each in cycles)
    before = np.fft.rfft(sim.fields["u"][0])[cycles]
    sim.step(steps)
    return np.log(np.abs(np.fft.rfft(sim.fields["u"][0])[cycles] / before)) / (steps * dt)


def lenia(backend):
    sim = started("lenia", backend, (128, 128), sigma=0.015)
    sim.fields["a"] = np.pad(np.loadtxt(Path(__file__).with_name("orbium.txt")) / 9, 54)
    sim.step(200)
    mass, speed = follow(sim, 1000)
    yield Answer("Orbium's mean mass, steps 201 to 1,200 at 128²", 73.65, mass, 0.37)
    yield Answer("Its speed, in cells a step", 0.623, speed, 0.003)


def smoothlife(backend):
    sim = started("smoothlife", backend, (128, 128))
    y, x = np.mgrid[-64:64, -64:64]
    sim.fields["a"] = (np.hypot(x, y) < 10) & (np.hypot(x - 4, y) >= 4)
    sim.step(100)
    mass, speed = follow(sim, 200)
    yield Answer("Mass of the glider that a notched disc becomes", 259.6, mass, 1.3)
    yield Answer("Its speed, in cells a step", 3.0, speed, 0.05)


def life(backend):
    glider = np.pad([[0, 1, 0], [0, 0, 1], [1, 1, 1]], ((5, 37), (5, 56)))
    soup = expected = np.random.default_rng(0).random(glider.shape) < 0.3
    for _ in range(100):
        block = sum(np.roll(expected, (i, j), (0, 1)).astype(int) for i in (-1, 0, 1) for j in (-1, 0, 1))
        expected = (block == 3) | (expected & (block == 4))

    def wrong_cells(start, steps, end):
        for count in ("direct", "fft", "scan"):
            sim = started("life", backend, glider.shape, count=count)
            sim.fields["a"] = start
            sim.step(steps)
            yield np.sum(sim.fields["a"] != end)

    moved = np.roll(glider, (1, 1), (0, 1))
    yield Answer(
        "Wrong cells once a glider has moved a cell in 4 steps", 0, sum(wrong_cells(glider, 4, moved)), 0
    )
    yield Answer(
        "Wrong cells after 100 steps of soup, by all three counts",
        0,
        sum(wrong_cells(soup, 100, expected)),
        0,
    )


def gray_scott(backend):
    living, dying = (
        started("gray-scott", backend, (128, 128), F=F, k=k) for F, k in [(0.04, 0.06), (0.03, 0.07)]
    )
    living.step(10_000)
    dying.step(2000)
    frequency, power = radial_power(living.fields["v"])
    strongest = np.bincount(np.rint(128 * frequency).astype(int).ravel(), power.ravel()).argmax()
    yield Answer(
        "Mean v after 10,000 steps at 128², F = 0.04, k = 0.06", 0.19, living.fields["v"].mean(), 0.01
    )
    yield Answer("Its strongest wavelength, in cells", 14, 128 / strongest, 1.5)
    yield Answer("Largest v left at F = 0.03, k = 0.07", 0, dying.fields["v"].max(), 1e-6)


def swift_hohenberg(backend):
    sim = started("swift-hohenberg", backend, (8, 256))
    phases = np.random.default_rng(0).random(129)
    sim.fields["u"] = np.tile(np.fft.irfft(1e-9 * np.exp(2j * np.pi * phases)), (8, 1))
    sim.step(3000)
    heights = np.abs(np.fft.rfft(sim.fields["u"][0])) / 128
    yield Answer("Stripe amplitude at r = 0.1: √(4r/3)", np.sqrt(0.4 / 3), heights.max(), 0.002)
    yield Answer(
        "Wavenumber that wins from faint white noise",
        1,
        heights.argmax() * sim.params["wavelength"] / 256,
        0.01,
    )


def cahn_hilliard(backend):
    cycles = np.arange(60, 170)
    rates = growth_rates(started("cahn-hilliard", backend, (8, 1024), spacing=1), cycles, 20, 0.25)
    fastest = 2 * np.pi * cycles[rates.argmax()] / 1024
    yield Answer("Fastest-growing wavenumber: 1/√2", np.sqrt(0.5), fastest, 0.004)

    sim = started("cahn-hilliard", backend, (128, 128), mixture=0.2)
    before = sim.fields["u"].mean(dtype=float)
    sim.step(1000)
    yield Answer("Change of the mean in 1,000 steps", 0, sim.fields["u"].mean(dtype=float) - before, 1e-5)

    sim = started("cahn-hilliard", backend, (192, 192), spacing=1)
    times, lengths = [400, 800, 1600, 3200], []
    for time in times:
        sim.step(time - sim.steps)
        frequency, power = radial_power(sim.fields["u"])
        lengths.append(1 / np.average(frequency, weights=power))
    exponent = np.polyfit(np.log(times), np.log(lengths), 1)[0]
    yield Answer("Coarsening exponent, from time 100 to 800", 0.27, exponent, 0.04)


def kuramoto_sivashinsky(backend):
    sim = started("kuramoto-sivashinsky", backend, (8, 256))
    cycles = np.array([10, 17])
    wavenumbers = 2 * np.pi * cycles / 256 / sim.params["spacing"]
    for k, rate in zip(wavenumbers, growth_rates(sim, cycles, 40, sim.params["dt"]), strict=True):
        yield Answer(f"Growth rate at k = {k:.3f}: k² − k⁴", k**2 - k**4, rate, 1e-4)


def ginzburg_landau(backend):
    sim = started("ginzburg-landau", backend, (8, 128))
    b, c, dt = (sim.params[name] for name in ("b", "c", "dt"))
    q = 2 * np.pi * 4 / 128 / sim.params["spacing"]
    sim.fields["A"] = 0.5 * wave(sim.shape, 4)
    sim.step(100)
    before = sim.fields["A"]
    sim.step()
    frequency = -np.angle(np.vdot(before, sim.fields["A"])) / dt
    yield Answer(
        f"Amplitude of the wave Q = {q:.3f}: √(1 − Q²)", np.sqrt(1 - q * q), np.abs(before).mean(), 0.003
    )
    yield Answer("Its frequency: c + (b − c)Q²", c + (b - c) * q * q, frequency, 0.003)


def schrodinger(backend):
    sim = started("schrodinger", backend, (256, 384))

    def density():
        return np.abs(sim.fields["psi"].astype(complex)) ** 2

    before = density()
    sim.step(20)
    moved = (density() / density().sum() - before / before.sum()).sum(axis=0) @ np.arange(384)
    yield Answer("The packet's speed, which is its momentum", sim.params["momentum"], moved / 20, 0.003)
    sim.step(380)
    yield Answer("Norm after the slits, over the norm before", 1, density().sum() / before.sum(), 5e-4)


def talbot(backend):
    def screen(z):
        sim = started("talbot", backend, (128, 128), z=z, repeats=4)
        sim.step()
        return sim.fields["screen"]

    grating = screen(0)
    shifted = np.roll(grating, (16, 16), (0, 1))
    yield Answer("Largest difference from the grating at zT", 0, np.abs(screen(1) - grating).max(), 1e-4)
    yield Answer("The same at zT/2, shifted by half a period", 0, np.abs(screen(0.5) - shifted).max(), 1e-4)


def turing(backend):
    sim = started("turing", backend, (128, 128))
    sim.step(200)
    cells = sim.fields["a"].astype(float)
    distance = 128 * radial_power(cells)[0]

    def disc_mean(radius):
        disc = distance <= radius
        return np.fft.ifft2(np.fft.fft2(cells) * np.fft.fft2(disc / disc.sum())).real

    gaps = np.array([disc_mean(radius) - disc_mean(2 * radius) for radius in (20, 10, 5, 1)])
    moved = cells + np.choose(
        np.abs(gaps).argmin(axis=0), np.sign(gaps) * np.c_[[4, 3, 2, 1]][..., None] / 100
    )
    sim.step()
    wrong = np.abs(sim.fields["a"] - (2 * (moved - moved.min()) / np.ptp(moved) - 1)) > 1e-4
    yield Answer("Share of cells where a step differs from float64 NumPy's", 0, wrong.mean(), 0.001)
    yield Answer("Share of cells pinned at ±1", 0, np.mean(np.abs(cells) > 0.9999), 0.001)


def ripple_tank(backend):
    sim = started("ripple-tank", backend, (256, 256), gap=48)
    sim.step(800)
    swing = np.zeros(sim.shape, complex)
    for step in range(32):
        sim.step()
        swing += sim.fields["h"] * np.exp(2j * np.pi * step / 32)
    slope = np.polyfit(np.arange(80), np.unwrap(np.angle(swing[128, 140:220])), 1)[0]
    extra_path = np.diff(np.hypot([140 - 64, 219 - 64], 24))[0] / 79
    yield Answer("Wavelength, in cells", 16, 2 * np.pi * extra_path / abs(slope), 0.2)
    calm = np.abs(swing[128:168, 192]).argmin()
    difference = np.hypot(128, calm + 24) - np.hypot(128, calm - 24)
    yield Answer("Path difference at the first calm line, in wavelengths", 0.5, difference / 16, 0.05)


def connected_share(cells):
    """Of the cells that are set, how many are in the largest piece, on a grid that wraps around."""
    rows, cols = cells.shape
    pieces, _ = ndimage.label(np.tile(cells, (3, 3)), np.ones((3, 3)))
    return np.bincount(pieces[rows : 2 * rows, cols : 2 * cols].ravel())[1:].max() / cells.sum()


def physarum(backend):
    sim = started("physarum", backend, (128, 160))
    sim.step(400)
    trail = sim.fields["trail"]
    yield Answer("Total trail after 400 steps, over the number of agents", 1, trail.mean(dtype=float), 1e-5)
    shares = []
    for _ in range(40):  # links break and form again, so one moment says little
        sim.step(20)
        shares.append(connected_share(sim.fields["trail"] > 1.5))
    yield Answer("Share of the veins that is one net: the median over 800 more", 1, np.median(shares), 0.25)


def lenia_channels(backend):
    sim = started("lenia-channels", backend, (192, 256))
    sim.step(30)
    mu, sigma, appetite, R, T = (sim.params[name] for name in ("mu", "sigma", "appetite", "R", "T"))
    kernels = [
        {"c": [(to + offset) % 3, to], "R": R, "T": T, "b": "1"} | kernel
        for to in range(3)
        for offset, kernel in enumerate([
            {"m": mu, "s": sigma},
            {"m": 0.25, "s": 0.08, "r": 0.6, "h": appetite},
            {"m": 0, "s": 0.05, "r": 0.6, "h": appetite},
        ])
    ]  # fmt: skip
    expected = lenia_step(sim.fields["a"], kernels)
    sim.step()
    wrong = np.abs(sim.fields["a"] - expected).max()
    yield Answer("Largest difference of a step from float64 NumPy's", 0, wrong, 1e-5)


def flow_lenia(backend):
    sim = started("flow-lenia", backend, (96, 128))
    before = sim.fields["a"].sum((0, 1), dtype=float)
    sim.step(500)
    change = np.abs(sim.fields["a"].sum((0, 1), dtype=float) / before - 1).max()
    yield Answer("Largest relative change of a channel's mass in 500 steps", 0, change, 1e-5)


MEASURES = {
    "lenia": lenia,
    "smoothlife": smoothlife,
    "life": life,
    "gray-scott": gray_scott,
    "swift-hohenberg": swift_hohenberg,
    "cahn-hilliard": cahn_hilliard,
    "kuramoto-sivashinsky": kuramoto_sivashinsky,
    "ginzburg-landau": ginzburg_landau,
    "schrodinger": schrodinger,
    "talbot": talbot,
    "turing": turing,
    "ripple-tank": ripple_tank,
    "physarum": physarum,
    "navier-stokes": navier_stokes,
    "cylinder": cylinder,
    "heat": heat,
    "standing-waves": standing_waves,
    "lenia-channels": lenia_channels,
    "flow-lenia": flow_lenia,
    "cavity": cavity,
    "ising": ising,
    "kdv": kdv,
    "kuramoto-sivashinsky-1d": kuramoto_sivashinsky_1d,
}

if __name__ == "__main__":
    backend, *names = sys.argv[1:] or ["cpu"]
    print("| Preset | Quantity | Expected | Obtained | Allowed |\n|---|---|--:|--:|--:|")
    for name in names or MEASURES:
        for quantity, expected, obtained, allowed in MEASURES[name](backend):
            print(f"| `{name}` | {quantity} | {expected:.4g} | {obtained:.4g} | ±{allowed:g} |")
