"""Deviations, boxes, rolls and deposits stay right in the quick forms that a back end may give them."""

import numpy as np
import pytest
from scipy import ndimage

from tests.accuracy import relative_error
from tests.core.language.texts import preset

SHAPES = [(37, 53), (603, 1100)]


@pytest.mark.parametrize("shape", SHAPES, ids=str)
@pytest.mark.parametrize("start", ["300 + noise()", "1e-3 * noise() + 900 * (row + col == 0)"])
def test_a_deviation_is_right_beside_a_large_mean_or_a_spike(simulate, start, shape):
    sim = simulate(preset("b = std(a) + (max(a) - min(a)) * (row > 0)", a=start, b="0"), shape)
    sim.step()
    a, b = sim.fields["a"].astype(float), sim.fields["b"]
    assert b[0, 0] == pytest.approx(a.std(), rel=1e-5)
    assert b[1, 0] == pytest.approx(a.std() + np.ptp(a), rel=1e-5)


@pytest.mark.parametrize("edge", ["wrap", "zero", "clamp", "reflect"])
def test_a_box_of_a_constant_radius_is_scipys(simulate, edge):
    sim = simulate(preset(f'a = box(a, 12, edge="{edge}")', a="noise()"), (9, 70))
    mode = {"zero": "constant", "clamp": "nearest"}.get(edge, edge)
    expected = ndimage.uniform_filter(sim.fields["a"].astype(float), 25, mode=mode)
    sim.step()
    assert relative_error(sim.fields["a"], expected) < 1e-6


@pytest.mark.parametrize("edge", ["wrap", "zero", "clamp", "reflect"])
def test_a_roll_by_a_whole_side_is_numpys(simulate, edge):
    sim = simulate(preset(f'a = roll(a, (128, -127), (0, 1), edge="{edge}")', a="noise()"), (129, 128))
    mode = {"zero": "constant", "clamp": "edge", "reflect": "symmetric"}.get(edge, edge)
    expected = np.pad(sim.fields["a"], ((128, 0), (0, 127)), mode)[:129, 127:]
    sim.step()
    np.testing.assert_array_equal(sim.fields["a"], expected)


@pytest.mark.parametrize("edge", ["wrap", "zero", "clamp", "reflect"])
def test_a_flow_deposits_what_the_same_places_do_as_particles(simulate, edge):
    places = "x + 0.2 * sin(9 * y) * (1 + 8 * (a > 2)), y - 0.3 + 0.02 * a"
    sim = simulate(
        preset(
            f'c, d = deposit(a, {places}, "{edge}"), deposit(a, px, py, "{edge}")\npx, py = {places}',
            a="noise()", c="0", d="0", px="0", py="0",
        ),
        (603, 500),
    )  # fmt: skip
    sim.step(2)
    assert np.abs(sim.fields["c"]).max() > 1
    assert relative_error(sim.fields["c"], sim.fields["d"]) < 1e-6
