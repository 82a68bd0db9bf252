"""Special functions to double precision, and what histograms and radial spectra mean."""

import numpy as np
import pytest
from scipy import special

from playground import PlaygroundError
from playground.core.ir.interpreter import interpret
from playground.core.ir.meanings import Environment
from playground.core.reading import read_preset
from playground.core.transforms.lowering import lower
from tests.backends.plans import step_plan
from tests.core.language.texts import preset

STILL = preset("a = a")
SIZES = np.hstack([np.linspace(0, 8, 3201), np.geomspace(1e-300, 1e300, 601)])
POINTS = np.stack([SIZES, -SIZES])


def in_float64(expression, values=POINTS):
    loop = read_preset(STILL)
    roots = lower([loop.expression(expression)], values.shape, {})
    return interpret(roots, values.shape, Environment({loop.fields["a"].value: values}))[0]


def test_erf_and_sinc_are_exact_to_double_precision():
    np.testing.assert_allclose(in_float64("erf(a)"), special.erf(POINTS), rtol=1e-15)
    np.testing.assert_allclose(in_float64("sinc(a)"), np.sinc(POINTS), rtol=0, atol=5e-16)
    assert not in_float64("sinc(a)", np.arange(1.0, 9)[None]).any()


def test_so_are_their_gradients_at_zero_and_where_their_branches_meet():
    with np.errstate(over="ignore"):
        bell = 2 / np.sqrt(np.pi) * np.exp(-(POINTS**2))
    np.testing.assert_allclose(in_float64("grad(lambda u: sum(erf(u)), a)"), bell, rtol=0, atol=1e-13)
    near = np.clip(POINTS, -8, 8) * (abs(POINTS) > 1e-100)
    slope = -np.pi * np.sign(near) * special.spherical_jn(1, np.pi * abs(near))
    np.testing.assert_allclose(in_float64("grad(lambda u: sum(sinc(u)), a)", near), slope, rtol=0, atol=1e-14)
    curvature = in_float64("grad(lambda v: sum(grad(lambda u: sum(sinc(u)), v)), a)", np.zeros((1, 1)))
    assert curvature == pytest.approx(-(np.pi**2) / 3, 1e-15)


@pytest.mark.parametrize(
    ("shape", "wave", "length"),
    [
        ((128, 128), "col", 32), ((96, 128), "(3 * col + 4 * row) / 5", 13.7), ((256, 16), "row", 64),
        ((16, 256), "col", 2.5),
    ],
)  # fmt: skip
def test_the_peaks_wavelength_is_that_of_a_wave_in_noise(simulate, shape, wave, length):
    """To within half a ring, which is all that the grid resolves of a wave that does not fit it."""
    sim = simulate(preset("a = a", a=f"5 + sin(2 * pi * {wave} / {length}) + noise()"), shape)
    assert sim.evaluate("peak_wavelength(a)") == pytest.approx(length, 0.5 * length / max(shape))


def test_a_radial_spectrum_has_each_waves_variance_in_its_ring(simulate):
    waves = "7 + 2 * sin(2 * pi * (3 * col / 40 + 2 * row / 20)) + cos(2 * pi * 9 * col / 40)"
    expected = np.zeros((1, 21))
    expected[0, [5, 9]] = 2, 0.5
    found = simulate(preset("a = a", a=waves), (20, 40)).evaluate("radial_spectrum(a)")
    np.testing.assert_allclose(found, expected, atol=1e-5)


def test_a_flat_field_has_no_peak_and_one_full_bin(simulate):
    sim = simulate(preset("a = a", a="0.3"), (21, 35))
    assert sim.evaluate("peak_wavelength(a)") == 0
    assert sim.evaluate("histogram(a, 3)").tolist() == [0, 21 * 35, 0]


@pytest.mark.parametrize(
    ("expression", "words"),
    [
        ("erf(1j * a)", "real values"), ("sinc(1j * a)", "real values"), ("histogram(1j * a)", "no order"),
        ("histogram(a, 0)", "from 1 to 256"), ("histogram(a, 4, (1, 0))", "must rise"),
        ("histogram(a, 4, 1)", "two numbers"), ("histogram([a, a])", "one channel"),
        ("radial_spectrum(rfft2(a))", "needs a field"),
    ],
)  # fmt: skip
def test_misuse_is_explained(expression, words):
    with pytest.raises(PlaygroundError, match=words):
        read_preset(STILL).expression(expression)


def test_a_long_histogram_is_split_among_kernels_that_are_quick_to_compile():
    plan = step_plan(preset("a = a / sum(histogram(a, 256, (0, 1)), axis=2)"), (32, 64))
    assert [len(each.kernel.outgoing) for each in plan.main.dispatches if each.kernel.outgoing] == [64] * 4
