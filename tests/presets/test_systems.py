"""The known systems give the right answers, and show something worth seeing from their own start."""

import numpy as np
import pytest

from playground import Simulation
from playground.engine import overrides
from playground.formats import presets
from tests.loops import mostly_exhaustive
from tests.presets.aliveness import assert_alive, correlation
from tests.presets.answers import MEASURES
from tests.presets.measuring import started
from tests.presets.shelves import SYSTEMS


@pytest.mark.parametrize("name", MEASURES)
def test_right_answers(name, backend):
    for answer in MEASURES[name](backend):
        assert abs(answer.obtained - answer.expected) <= answer.allowed, answer


@pytest.mark.parametrize("name", mostly_exhaustive(["lenia", "smoothlife"], "lenia"))
def test_the_soup_neither_dies_nor_fills_nor_settles(name, backend):
    """SmoothLife runs at its own size: on a smaller grid, rounding decides whether its few gliders die."""
    sim = Simulation(name, shape=(256, 256) if name == "lenia" else None, backend=backend)
    for _ in range(4):
        before = sim.fields["a"]
        sim.step(300)
        assert 0.01 < sim.fields["a"].mean() < 0.3
        assert correlation(before, sim.fields["a"]) < 0.5


@pytest.mark.parametrize(
    "name",
    mostly_exhaustive(
        [
            "physarum",
            "navier-stokes",
            "cylinder",
            "heat",
            "standing-waves",
            "lenia-channels",
            "flow-lenia",
            "cavity",
            "ising",
        ],
        "heat",
    ),
)
def test_keeps_moving_on_a_wide_field(name, backend):
    sim = Simulation(name, shape=(108, 192), backend=backend)
    sim.step(SYSTEMS[name].speed * 2)
    assert_alive(sim, looks=3)


@pytest.mark.parametrize("survivor", [[0, 0, 0], [1, 0, 0]])
def test_lenias_three_species_come_back(survivor, backend):
    sim = Simulation("lenia-channels", shape=(160, 160), backend=backend)
    sim.fields["a"] = sim.fields["a"] * survivor
    sim.step(190)
    assert sim.fields["a"].mean((0, 1)).min() > 0.01


def test_the_cylinders_wake_is_steady_in_a_slow_wind(backend):
    sim = started("cylinder", backend, (64, 128), reynolds=20)
    sim.step(1000)
    before = sim.fields["w"]
    sim.step(50)
    assert np.abs(sim.fields["w"] - before).max() < 0.01 * np.abs(before).max()


def test_an_empty_lenia_is_sown_again(backend):
    sim = Simulation("lenia", backend=backend)
    sim.fields["a"] = 0
    sim.step(300)
    assert sim.fields["a"].mean() > 0.01


@pytest.mark.parametrize("regime", SYSTEMS["gray-scott"].params["regime"].options[1:])
def test_each_named_gray_scott_regime_spreads_a_pattern(regime, backend):
    sim = started("gray-scott", backend, (128, 128), regime=regime)
    sim.step(4000)
    assert sim.fields["v"].std() > 0.04


def test_gray_scotts_chaos_never_settles(backend):
    sim = started("gray-scott", backend, (128, 128), regime="chaos")
    sim.step(10000)
    before = sim.fields["v"]
    sim.step(900)
    assert np.ptp(sim.fields["v"]) > 0.15
    assert correlation(before, sim.fields["v"]) < 0.5


def test_ginzburg_landaus_spirals_hold_until_b_is_taken_down(backend):
    def steadiness(**params):
        sim = started("ginzburg-landau", backend, (128, 128), **params)
        sim.step(2000)
        before = np.abs(sim.fields["A"])
        sim.step(200)
        return correlation(before, np.abs(sim.fields["A"]))

    assert steadiness() > 0.6 > 0.3 > steadiness(b=-1.2)


def test_the_gray_scott_map_has_patterns_between_a_full_side_and_an_empty_one(backend):
    sim = Simulation("gray-scott-map", shape=(192, 192), backend=backend)
    sim.step(3000)
    band = sim.fields["v"][80:110]
    assert band[:, 15:45].min() > 0.2
    assert band[:, 125:150].std() > 0.05
    assert band[:, 188:].mean() < 0.03


def test_the_flame_front_keeps_moving_about_a_mean_of_zero(backend):
    sim = Simulation("kuramoto-sivashinsky", shape=(128, 128), backend=backend)
    sim.step(1500)
    before = sim.fields["u"]
    sim.step(500)
    assert 0.5 < sim.fields["u"].std() < 10
    assert np.abs(sim.fields["u"].mean()) < 1e-5
    assert correlation(before, sim.fields["u"]) < 0.9


@pytest.mark.parametrize("shape", [(8, 10), (9, 10), (8, 11), (9, 11), (1, 9)])
def test_isings_neighbours_never_share_a_turn(shape):
    colour = Simulation("ising", shape=shape, backend="cpu").evaluate("colour")
    assert set(np.unique(colour)) <= ({0, 1} if shape == (8, 10) else {0, 1, 2})
    assert all((colour != np.roll(colour, 1, axis)).all() for axis in (0, 1) if shape[axis] > 1)


def test_painted_spins_are_whole_again_and_follow_a_field(backend):
    sim = started("ising", backend, (33, 48), T=2, h=-0.1)
    sim.fields["s"] = 0.3 * sim.fields["s"]
    sim.step(400)
    assert set(np.unique(sim.fields["s"])) == {-1, 1}
    assert sim.fields["s"].mean() < -0.8


@pytest.mark.parametrize("name", ["cavity", "cahn-hilliard"])
def test_a_domain_follows_its_slider_into_a_saved_preset_and_a_layer(name):
    slider, value = {"cavity": ("reynolds", 400), "cahn-hilliard": ("spacing", 0.5)}[name]
    sim = started(name, "cpu", (16, 24), **{slider: value})
    saved = overrides.as_preset(sim._engine.settings, "Mine")
    stack = presets.holding('format = 1\nlayers.mine = "mine.toml"', "mine.toml", saved)
    copy, layered = (Simulation.from_text(text, backend="cpu") for text in (saved, stack))
    for each in (sim, copy, layered):
        each.step(10)
    field = next(iter(sim.fields))
    np.testing.assert_array_equal(copy.fields[field], sim.fields[field])
    np.testing.assert_allclose(layered.fields[f"mine.{field}"], sim.fields[field], atol=1e-5)


def test_the_cavity_survives_a_brush_that_outruns_its_lid(backend):
    sim = started("cavity", backend, (128, 128))
    sim.fields["w"] = 20
    sim.step(300)
    assert 1 < sim.evaluate("max(speed)") < 7
