"""The six modes share their controls, differ from each other, and stay alive."""

from itertools import combinations

import numpy as np
import pytest

from playground import Simulation
from tests.loops import mostly_exhaustive
from tests.presets.aliveness import SHAPE, assert_alive, correlation, luminance
from tests.presets.shelves import MODES

FILTERS = ("none", "gaussian", "sobel", "laplacian", "emboss")
SLIDERS = ("coupling", "rotation", "zoom", "noise", "decay", "divergence")
SMALL = (128, 128)


def test_the_modes_share_fields_views_and_parameters():
    assert list(MODES) == ["direct", "cross", "interference", "convolution", "fft", "scan"]
    for preset in MODES.values():
        assert list(preset.fields) == list(preset.views) == ["a", "b"]
        assert {field.range for field in preset.fields.values()} == {(-1, 1)}
        assert set(preset.params) == {"filter", "photo_amount", *SLIDERS}
        assert preset.params["filter"].options == FILTERS
    views = [view for preset in MODES.values() for view in preset.views.values()]
    assert len({view.colors if len(view.channels) == 1 else view.channels for view in views}) == 12


@pytest.mark.parametrize("name", mostly_exhaustive(MODES, "fft"))
def test_stays_alive(name, backend):
    assert_alive(Simulation(name, shape=SHAPE, backend=backend))


@pytest.mark.parametrize("name", mostly_exhaustive(MODES, "fft"))
def test_every_control_shows_within_a_second(name, backend):
    sim = Simulation(name, shape=SMALL, backend=backend)
    sim.step(150)
    fields, defaults = dict(sim.fields), dict(sim.params)

    def a_second_with(**changes):
        sim.params.update(defaults | changes)
        sim.reset()
        sim.fields.update(fields)
        sim.step(60)
        return sim.frame().astype(int)

    untouched = a_second_with()
    sliders = [(key, MODES[name].params[key]) for key in SLIDERS]
    changes = [(key, (slider.value + slider.max) / 2) for key, slider in sliders]
    for key, value in changes + [("filter", option) for option in FILTERS[1:]]:
        levels = np.abs(a_second_with(**{key: value}) - untouched).mean()
        assert levels > 5, f"{key} = {value} moves the picture by only {levels:.1f} levels in 255"


def test_the_modes_draw_different_pictures_from_one_start(backend):
    pictures = {}
    for name in MODES:
        sim = Simulation(name, shape=SMALL, backend=backend)
        sim.step(200)
        pictures[name] = luminance(sim.frame())
    for first, second in combinations(MODES, 2):
        assert abs(correlation(pictures[first], pictures[second])) < 0.3, (first, second)
