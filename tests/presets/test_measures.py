"""Each known system declares measures, and they have the right values."""

import numpy as np
import pytest

from playground import Simulation
from playground.engine import commands
from tests.presets.measuring import started
from tests.presets.shelves import SYSTEMS

SHAPE = (48, 64)
ROW, COL = np.indices(SHAPE)
RIPPLE = np.cos(2 * np.pi * COL / 16)

# What a measure is, in NumPy.
DEFINITIONS = {
    "kdv": {"mass": lambda u: 50 * u.mean(), "momentum": lambda u: 50 * (u**2).mean()},
    "kuramoto-sivashinsky-1d": {"roughness": lambda u: u.std()},
    "lenia": {"mass": lambda a: a.sum()},
    "smoothlife": {"mass": lambda a: a.sum()},
    "life": {"population": lambda a, **_: np.count_nonzero(a)},
    "gray-scott": {"mass": lambda v, **_: v.mean()},
    "gray-scott-map": {"mass": lambda v, **_: v.mean()},
    "swift-hohenberg": {"amplitude": lambda u: np.sqrt(2) * u.std()},
    "cahn-hilliard": {"mass": lambda u: u.mean()},
    "kuramoto-sivashinsky": {"roughness": lambda u: u.std()},
    "ginzburg-landau": {"amplitude": lambda **fields: np.abs(fields["A"]).mean()},
    "schrodinger": {
        "norm": lambda psi: np.sum(np.abs(psi) ** 2),
        "through": lambda psi: np.sum(np.abs(psi[:, 33:]) ** 2) / np.sum(np.abs(psi) ** 2),
    },
    "turing": {"contrast": lambda a: a.std()},
    "physarum": {"mass": lambda **_: 1, "contrast": lambda trail, **_: trail.std()},
    "navier-stokes": {"enstrophy": lambda w: np.mean(w * w) / 2},
    "cylinder": {"enstrophy": lambda w, **_: np.mean(w * w) / 2},
    "heat": {"heat": lambda u: u.mean(), "spread": lambda u: u.std()},
    "lenia-channels": {
        "mass": lambda a: a.sum(),
        "red": lambda a: a[..., 0].sum(),
        "yellow": lambda a: a[..., 1].sum(),
        "blue": lambda a: a[..., 2].sum(),
    },
    "flow-lenia": {"mass": lambda a: a.sum()},
    "ising": {
        "magnetisation": lambda s, **_: abs(s.mean()),
        "energy": lambda s, **_: -np.mean(s * (np.roll(s, 1, 0) + np.roll(s, 1, 1))),
    },
}
WAVELENGTH_OF = {
    "gray-scott": "v",
    "swift-hohenberg": "u",
    "cahn-hilliard": "u",
    "kuramoto-sivashinsky": "u",
    "ginzburg-landau": "A",
    "turing": "a",
    "ripple-tank": "h",
}


def test_every_system_has_measures():
    assert all(preset.measures for preset in SYSTEMS.values())
    assert {name for name, preset in SYSTEMS.items() if "wavelength" in preset.measures} == set(WAVELENGTH_OF)


@pytest.mark.parametrize("name", DEFINITIONS)
def test_they_are_what_they_say(name, backend):
    sim = Simulation(name, shape=SHAPE, backend=backend)
    table = sim.measure(10, every=10)
    for measure, definition in DEFINITIONS[name].items():
        assert table[measure][0] == pytest.approx(definition(**sim.fields), rel=1e-4, abs=1e-7), measure


@pytest.mark.parametrize(("name", "field"), WAVELENGTH_OF.items())
def test_a_ripple_has_its_wavelength_whatever_its_mean(name, field, backend):
    engine = Simulation(name, shape=SHAPE, backend=backend)._engine
    engine.apply(commands.SetField(field, 0.3 + 0.1 * RIPPLE))
    assert engine.evaluate([engine.preset.measures["wavelength"]])[0].item() == pytest.approx(16, rel=1e-4)


def test_the_taylor_green_vortex_loses_energy_as_theory_says(backend):
    sim = started("navier-stokes", backend, (32, 32), nu=0.01, stirring=0, drag=0, dt=0.02)
    y, x = np.indices((32, 32)) * 2 * np.pi / 32
    sim.fields["w"] = 2 * np.cos(x) * np.cos(y)
    table = sim.measure(250, every=50)
    assert table["energy"] == pytest.approx(np.exp(-4 * 0.01 * 0.02 * table["step"]) / 4, abs=1e-5)


def test_unmixing_lowers_the_free_energy_from_a_quarter(backend):
    table = Simulation("cahn-hilliard", shape=SHAPE, backend=backend).measure(600, every=20)
    assert table["energy"][0] == pytest.approx(0.25, abs=0.005)
    assert np.all(np.diff(table["energy"]) < 0)


@pytest.mark.parametrize("walls", ["free", "fixed"])
def test_an_undamped_skin_keeps_its_energy(walls, backend):
    sim = started("standing-waves", backend, SHAPE, walls=walls, drive=0, damping=0)
    sim.fields["v"] = RIPPLE
    assert sim.measure(100, every=10)["energy"] == pytest.approx(2 * np.sum(RIPPLE**2), rel=1e-4)


def test_a_splash_keeps_its_energy_until_it_meets_the_beach(backend):
    sim = started("ripple-tank", backend, (128, 128), drive=0, damping=0)
    sim.fields["v"] = splash = np.exp(-np.sum((np.indices((128, 128)) - 64) ** 2, axis=0) / 8)
    energy = sim.measure(400, every=10)["energy"]
    assert energy[:4] == pytest.approx(2 * np.sum(splash**2), rel=1e-4)
    assert energy[-1] < 0.05 * energy[0]


def test_the_cylinders_lift_swings_at_the_strouhal_number(backend):
    sim = Simulation("cylinder", shape=(64, 128), backend=backend)
    sim.step(600)
    lift = sim.measure(450)["lift"]
    rises = np.flatnonzero((lift[:-1] < 0) & (lift[1:] >= 0))
    diameter, wind = 8, 0.5
    assert diameter / wind / np.diff(rises).mean() == pytest.approx(0.18, abs=0.02)
