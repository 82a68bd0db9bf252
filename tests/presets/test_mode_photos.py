"""A photo feeds each mode for good: it stays recognisable, in colour, and the picture stays alive."""

import numpy as np
import pytest
from scipy import ndimage

from playground import Simulation
from playground.engine import commands
from playground.engine.engine import Engine
from playground.formats.state import State
from tests.loops import mostly_exhaustive
from tests.presets.aliveness import correlation, luminance, watch
from tests.presets.shelves import MODES

SHAPE = (144, 192)


def photograph():
    """Stands for one: a low sun in a blue sky, and a red barn on textured grass."""
    random = np.random.default_rng(0)
    texture = sum(size * ndimage.gaussian_filter(random.normal(size=SHAPE), size) for size in (1, 4, 16))
    down, across = np.indices(SHAPE) / SHAPE[0]
    picture = np.dstack([0.2 + 0.8 * down, 0.45 + 0.6 * down, np.full(SHAPE, 0.9)])
    picture[np.hypot(across - 1, down - 0.3) < 0.13] = 1, 0.9, 0.4
    grass = down > 0.6 + 0.05 * texture[0]
    picture[grass] = np.outer(1 + 0.5 * texture[grass], [0.15, 0.35, 0.1])
    picture[(abs(across - 0.4) < 0.2) & (abs(down - 0.6) < 0.17)] = 0.7, 0.12, 0.1
    return np.clip(picture, 0, 1)


def chroma(picture):
    """What a tint of the whole, or a grey copy, would not have."""
    hues = picture - picture.mean(axis=-1, keepdims=True)
    return hues - hues.mean(axis=(0, 1))


def assert_recognisable(frame, photo):
    assert correlation(luminance(frame), luminance(photo)) > 0.6
    assert correlation(chroma(frame), chroma(photo)) > 0.7
    assert chroma(frame / 255).std() > 0.5 * chroma(photo).std()


@pytest.mark.parametrize("name", mostly_exhaustive(MODES, "interference"))
def test_it_stays_recognisable_and_alive(name, backend):
    photo = photograph()
    sim = Simulation(name, shape=SHAPE, backend=backend, inputs={"photo": photo})
    for look in watch(sim):
        assert not look.faults(), (sim.steps, look)
        assert_recognisable(sim.frame(), photo)


@pytest.mark.parametrize("name", mostly_exhaustive(MODES, "direct"))
def test_its_slider_lets_in_less_of_it_and_then_none(name):
    def field(photo, amount):
        sim = Simulation(name, shape=SHAPE, backend="cpu", inputs={"photo": photograph()})
        sim.inputs["photo"], sim.params["photo_amount"] = photo, amount
        sim.step(20)
        return sim.fields["a"]

    whole, half, none = (
        np.abs(field(photograph(), amount) - field(1 - photograph(), amount)).mean() for amount in (1, 0.5, 0)
    )
    assert whole > half > 100 * none


def test_the_prism_keeps_the_shapes_and_moves_the_colours(backend):
    photo = photograph()
    sim = Simulation("prism", shape=SHAPE, backend=backend, inputs={"photo": photo})
    for look in watch(sim, looks=4):
        assert not look.faults(), (sim.steps, look)
        assert correlation(luminance(sim.frame()), luminance(photo)) > 0.5
        assert 0.3 < correlation(chroma(sim.frame()), chroma(photo)) < 0.9


@pytest.mark.parametrize("name", mostly_exhaustive(MODES, "direct"))
def test_it_can_be_given_changed_and_taken_away_midway(name):
    sim = Simulation(name, shape=SHAPE, backend="cpu")
    sim.step(20)
    for photo in (photograph(), photograph()[::-1, :, ::-1]):
        sim.inputs["photo"] = photo
        sim.step(200)
        assert_recognisable(sim.frame(), photo)
    sim.inputs["photo"] = None
    sim.reset()
    plain = Simulation(name, shape=SHAPE, backend="cpu")
    for each in (sim, plain):
        each.step(10)
    assert np.array_equal(sim.frame(), plain.frame())


@pytest.mark.parametrize("name", mostly_exhaustive(MODES, "direct"))
def test_every_control_is_safe_at_both_ends(name):
    sim = Simulation(name, shape=(45, 63), backend="cpu", inputs={"photo": photograph()})
    for param in MODES[name].params.values():
        for value in param.options or (param.min, param.max):
            sim.params[param.name] = value
            sim.step(30)
            assert all(np.abs(field).max() <= 1.5 for field in sim.fields.values()), (param.name, value)
        sim.params[param.name] = param.value


def test_the_photo_and_its_colours_carry_into_the_next_mode():
    engine = Engine(State(MODES["direct"].text, "direct.toml", SHAPE), "cpu")
    engine.apply(commands.SetInput("photo", photograph()))
    engine.advance(10)
    before = engine.field("a")
    engine.apply(commands.LoadPreset(MODES["scan"].text, "scan.toml", keep_fields=True))
    assert before.shape == (*SHAPE, 3)
    assert np.array_equal(engine.field("a"), before)
