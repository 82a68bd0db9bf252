"""The lessons that descend with `grad` do what their captions say."""

import numpy as np
import pytest
from scipy import ndimage

from playground import Simulation
from tests.analysis.lessons import likeness

SHAPE = (96, 96)


def descended(name, steps, backend="cpu", **params):
    sim = Simulation(name, SHAPE, backend=backend, params=params)
    sim.step(steps)
    return sim


def far_light(phase):
    return np.abs(np.fft.fftshift(np.fft.fft2(np.exp(1j * phase), norm="ortho")))


def test_a_clear_plate_comes_to_draw_the_word(backend):
    sim = descended("hologram", 0, backend)
    word = sim.fields["a"]
    assert abs(likeness(far_light(sim.fields["phase"]), word)) < 0.05
    errors = []
    for _ in range(10):
        errors.append(sim.evaluate("miss"))
        sim.step(10)
    assert (np.diff(errors) < 0).all()
    assert likeness(far_light(sim.fields["phase"]), word) > 0.95
    assert likeness(sim.evaluate("seen"), far_light(sim.fields["phase"])) > 0.9999


def test_a_quarter_of_the_plate_shows_the_whole_word_but_grainier():
    sim = descended("hologram", 100)
    word, whole = sim.fields["a"], sim.evaluate("seen")
    sim.params["cover"] = 0.75
    part = sim.evaluate("seen")
    assert np.mean(sim.evaluate("abs(plate)") > 0) == 0.25
    for third in np.split(np.arange(SHAPE[1]), 3):
        assert likeness(ndimage.gaussian_filter(part, 1)[:, third], word[:, third]) > 0.75
    assert part[word == 1].std() > 2 * whole[word == 1].std()


def test_the_hologram_draws_the_word_of_a_text_layer():
    text = 'format = 1\nlayers = { word = { text = "Yes" }, plate = "hologram" }'
    sim = Simulation.from_text(text, SHAPE, backend="cpu")
    sim.step(100)
    assert likeness(far_light(sim.fields["plate.phase"]), sim.frame("word")[..., 0]) > 0.95


def test_two_shots_give_the_picture_back(backend):
    sim = descended("phase-retrieval", 400, backend)
    assert sim.params["shots"] == 2
    np.testing.assert_allclose(sim.fields["guess"], sim.fields["a"], atol=0.01)


def test_one_shot_is_fitted_by_a_wrong_picture():
    sim = descended("phase-retrieval", 1500, shots=1)
    glass, a, guess = np.exp(1j * sim.fields["glass"][..., 0]), sim.fields["a"], sim.fields["guess"]
    recorded, found = (np.abs(np.fft.fft2(glass * each)) for each in (a, guess))
    assert np.linalg.norm(found - recorded) < 0.03 * np.linalg.norm(recorded)
    assert np.linalg.norm(guess - a) > 0.3 * np.linalg.norm(a)


@pytest.mark.parametrize("side", [128, pytest.param(512, marks=pytest.mark.exhaustive)])
def test_descent_beats_wiener_at_every_caution_and_fills_in_lost_waves(side):
    sim = Simulation("deblurring", (side, side), backend="cpu")
    sim.step(200)
    a, guess, wieners = sim.fields["a"], sim.evaluate("guess"), []
    for caution in np.arange(-5, -0.4, 0.25):
        sim.params["caution"] = caution
        wieners.append(np.linalg.norm(sim.evaluate("wiener") - a))
    assert np.linalg.norm(guess - a) < 0.9 * min(wieners)

    fx, fy = np.meshgrid(*[np.fft.fftfreq(side)] * 2)
    lost = np.abs(np.sinc(0.06 * side * (fx * np.cos(np.pi / 9) + fy * np.sin(np.pi / 9)))) < 0.003
    true, found = (np.fft.fft2(each)[lost] for each in (a, guess))
    assert np.linalg.norm(found - true) < 0.9 * np.linalg.norm(true)
