"""Each effect takes any picture, moves when it has none, and does what it says."""

import hashlib
import tomllib

import numpy as np
import pytest
from scipy import ndimage

from playground import Simulation
from playground.resources import PRESETS
from tests.loops import mostly_exhaustive
from tests.presets.aliveness import correlation, luminance
from tests.presets.measuring import radial_power
from tests.presets.shelves import EFFECTS

SHAPE = (72, 96)
WITH_MEMORY = {"trails", "flow", "coral", "freeze", "ring", "focus", "smoke", "regrow"}


def disc(column=48, radius=10, shape=SHAPE):
    rows, cols = np.indices(shape)
    return (np.hypot(rows - shape[0] // 2, cols - column) < radius)[..., None] * np.array([1, 0.8, 0.6])


def fed(name, photo, steps=0, **params):
    sim = Simulation(name, photo.shape[:2], backend="cpu", inputs={"photo": photo}, params=params)
    sim.step(steps)
    return sim


@pytest.mark.parametrize("name", EFFECTS)
def test_it_can_be_a_layer(name):
    preset = EFFECTS[name]
    assert next(iter(preset.inputs)) == "photo"
    assert preset.inputs["photo"].kind == "picture"
    assert 3 <= len(preset.params) <= 6
    assert not {"blend", "opacity"} & preset.params.keys()
    assert preset.speed == 60


@pytest.mark.parametrize("name", mostly_exhaustive(EFFECTS, "mirror", "ring"))
def test_alone_it_shows_a_moving_picture(name):
    sim = Simulation(name, SHAPE, backend="cpu")
    sim.step(120)
    before = luminance(sim.frame())
    sim.step()
    assert before.std() > 0.04
    assert correlation(before, luminance(sim.frame())) > 0.9
    sim.step(120)
    assert correlation(before, luminance(sim.frame())) < 0.98


@pytest.mark.parametrize("name", mostly_exhaustive(EFFECTS, "diffract", "freeze", "borrow"))
def test_black_white_and_cuts_between_them_leave_it_finite(name):
    shown = tomllib.loads(EFFECTS[name].text)["views"]["picture"]
    sim = fed(name, np.zeros((24, 32, 3)))
    for level in (0, 1, 0):
        sim.inputs["photo"] = np.full((24, 32, 3), float(level))
        sim.step(10)
        assert np.isfinite(sim.evaluate(shown)).all()


@pytest.mark.parametrize("name", mostly_exhaustive(sorted(EFFECTS.keys() - WITH_MEMORY), "mirror", "neon"))
def test_one_with_no_memory_shows_a_new_picture_at_once(name):
    sim = fed(name, disc(20), steps=3)
    before = sim.frame()
    sim.inputs["photo"] = disc(55)
    assert np.array_equal(sim.frame(), fed(name, disc(55), steps=3).frame())
    assert not np.array_equal(sim.frame(), before)


def test_the_mirror_makes_any_picture_symmetric():
    photo = ndimage.gaussian_filter(np.random.default_rng(0).random((65, 65, 3)), (1, 1, 0))
    frame = fed("mirror", photo, steps=5, mirrors=4).frame().astype(int)
    assert frame.std() > 5
    assert np.abs(frame - np.rot90(frame)).max() <= 1
    assert np.abs(frame - frame[:, ::-1]).max() <= 1


def test_trails_outlast_their_cause_and_then_fade():
    sim = fed("trails", disc(), steps=20, linger=0.3)
    sim.inputs["photo"] = np.zeros((*SHAPE, 3))
    sim.step(5)
    assert sim.frame().max() > 100
    sim.step(120)
    assert sim.frame().max() < 4


@pytest.mark.parametrize(("way", "turns"), [("up", 0), ("right", 1), ("down", 2), ("left", 3)])
def test_streaks_run_one_way_and_do_not_wrap(way, turns):
    photo = disc(32, shape=(65, 65))
    frame = np.rot90(fed("streaks", photo, way=way, amount=1.5).frame(), turns)
    assert frame[:20].max() > 100
    assert frame[44:].max() == 0


def test_halftone_dots_swell_with_the_shade():
    ramp = np.broadcast_to(np.linspace(0, 1, 96)[:, None], (*SHAPE, 3))
    light = luminance(fed("halftone", ramp).frame())
    assert (np.diff(light.reshape(72, 4, 24).mean(axis=(0, 2))) > 0.1).all()
    assert light[:, 48].std() > 0.1


def test_coral_has_one_size_on_any_grid():
    def waves(side):
        frequency, power = radial_power(
            fed("coral", np.full((side, side, 3), 0.5), 40, size=3).fields["coral"]
        )
        return side * np.average(frequency, weights=power)

    assert waves(64) == pytest.approx(waves(128), rel=0.1)


def test_neon_lights_the_outline_alone():
    light = luminance(fed("neon", disc(radius=24), wall=0).frame())
    assert abs(light[36, 48:].argmax() - 24) <= 1
    assert light[36, 48] < 0.1 * light.max()


def test_frozen_phases_stay_where_the_picture_was():
    sim = fed("freeze", disc(28), steps=30, hold=0.05)
    sim.params["hold"] = 6
    sim.inputs["photo"] = disc(68)
    sim.step(5)
    ghost = sim.evaluate("irfft2(abs(now) * sign(held))")
    assert ghost[:, :48].std() > 3 * ghost[:, 48:].std()


def test_ripples_reach_beyond_what_struck_them():
    sim = fed("ring", 0.3 + 0.7 * disc(radius=3), steps=5)
    early = np.abs(sim.fields["level"][:, 70:]).max()
    sim.step(120)
    assert np.abs(sim.fields["level"][:, 70:]).max() > 20 * early


def test_echoes_are_one_gap_apart():
    sim = fed("echo", disc(96, 6, (128, 192)), gap=0.375, spin=0)
    sim.fields["turn"] = 0
    along = sim.evaluate("grey").sum(axis=0)
    first, second = along[108:132], along[132:156]
    assert correlation(first, second) > 0.95
    assert second.sum() / first.sum() == pytest.approx(sim.params["feedback"], abs=0.05)


def test_the_automaton_grows_its_picture_and_heals(backend):
    sim = Simulation("regrow", backend=backend, params={"bite": 0})

    def likeness():
        return correlation(sim.evaluate("cells[:3]"), sim.evaluate("wanted"))

    sim.step(170)
    assert likeness() > 0.9
    sim.fields["cells"] *= np.arange(64)[:, None] < 36
    assert likeness() < 0.8
    sim.step(200)
    assert likeness() > 0.9


def test_the_automaton_s_weights_never_change():
    """Saved looks name them, and hold no copy."""
    content = (PRESETS / "weights" / "regrow.npz").read_bytes()
    assert hashlib.sha256(content).hexdigest().startswith("1c11df88d59ccc7e")
