"""The probed gain against gains worked out on paper, and against what then grows."""

import numpy as np
import pytest

from playground.analysis.analyser import Analyser
from playground.analysis.gain import NoGainError, small_signal_gain
from playground.analysis.probe import Probe
from playground.analysis.readouts import radial_power
from playground.engine.commands import PaintMask
from playground.formats.state import Stroke

BAND = "irfft2(rfft2({}) * (0.5 + 0.7 * exp(-((f - 0.08) / 0.03)**2)))"


def band(f):
    return 0.5 + 0.7 * np.exp(-(((f - 0.08) / 0.03) ** 2))


def gain_of(engine):
    return small_signal_gain(Probe.of(engine))


@pytest.mark.parametrize("shape", [(128, 128), (75, 121)])
@pytest.mark.parametrize("noise", ["0", "0.1 * noise()", "0.1 * (uniform() - 0.5)"])
def test_a_filter_has_its_own_gain(start, shape, noise):
    gain = gain_of(start(f"a = tanh({BAND.format('a')} + {noise})", shape, a="0.1 * noise()"))
    np.testing.assert_allclose(gain.gains, band(gain.frequencies), atol=1e-4)
    assert gain.wavelength == pytest.approx(12.5, rel=0.04)
    assert gain.about == pytest.approx({"a": 0}, abs=1e-4)


def test_coupled_fields_have_the_leading_eigenvalue(start):
    step = f"u, v = {BAND.format('a')}, {BAND.format('b')}\na, b = tanh(u + 0.5 * v), tanh(v - 0.5 * u)"
    gain = gain_of(start(step, a="0", b="0"))
    np.testing.assert_allclose(gain.gains, band(gain.frequencies) * np.hypot(1, 0.5), atol=1e-4)


def test_a_complex_field(start):
    gain = gain_of(start("z = ifft2(fft2(z) * exp(0.1 - (1 + 3j) * 9 * f**2)) * (1 - abs(z)**2)", z="0j"))
    np.testing.assert_allclose(gain.gains, np.exp(0.1 - 9 * gain.frequencies**2), atol=1e-4)
    assert gain.wavelength is None


def test_the_steady_state_is_found(start):
    gain = gain_of(start("a = 2.5 * a * (1 - blur(a, 1))", a="0.5"))
    assert gain.about == pytest.approx({"a": 0.6}, abs=1e-4)
    np.testing.assert_allclose(
        gain.gains, np.abs(1 - 1.5 * np.exp(-2 * np.pi**2 * gain.frequencies**2)), atol=3e-4
    )


def test_a_drifting_field_is_probed_at_its_mean(start):
    gain = gain_of(start("a = blur(a, 1) + 0.1", a="2"))
    assert (gain.steady, gain.about, gain.wavelength) == (False, {"a": 2}, None)


def test_the_predicted_wavelength_is_the_one_that_grows(start):
    brusselator = """
        made = u * u * v
        u, v = (u + 0.02 * (2 - 4.2 * u + made + 1.2 * laplacian(u)),
                v + 0.02 * (3.2 * u - made + 10 * laplacian(v)))
    """
    engine = start(brusselator, u="2 + 1e-4 * noise()", v="1.6")
    gain = gain_of(engine)
    engine.advance(1000)
    grown = radial_power(engine, Analyser(window="none"), engine.preset.expression("u"))
    assert gain.peak > 1
    assert 1 / grown.frequencies[grown.power.argmax()] == pytest.approx(gain.wavelength, rel=0.1)


def test_a_painted_ring_picks_the_winner_and_probing_leaves_the_loop_alone(start):
    engine = start("a = tanh(0.9 * a)", a="0.01 * noise()")
    assert gain_of(engine).wavelength is None
    engine.apply(PaintMask(Stroke("a", "ring", (0.2, 0), (0.2, 0), 0.01, 1.5)))
    before = engine.field("a")
    gain = gain_of(engine)
    assert (gain.peak, gain.wavelength) == pytest.approx((1.35, 5), rel=0.04)
    assert (engine.field("a") == before).all()
    assert engine.step == 0


@pytest.mark.parametrize(
    ("step", "reason"),
    [
        ("a = tanh(warp(a, 0.01))", "warps"),
        ("a = blur(a, 2) * (1 + 0.05 * x)", "place to place"),
        ("a = a / std(a)", "not smooth"),
        ("a = a / (std(a) + 1e-9)", "not smooth|not linear"),
        ("a = maximum(a, 0)", "not smooth"),
        ("a = sign(a)", "not smooth|not linear"),
        ("a = blur(b, 2)", "nothing is fed back"),
    ],
)
def test_it_says_why_there_is_no_gain(start, step, reason):
    with pytest.raises(NoGainError, match=reason):
        gain_of(start(step, a="0", b="noise()"))


def test_a_warp_that_is_turned_off_does_not_count(start):
    gain = gain_of(start("a = 0.8 * warp(a, rotation)", params="rotation = 0", a="0"))
    np.testing.assert_allclose(gain.gains, 0.8, atol=1e-4)


def test_a_steady_state_on_the_corner_of_a_clip_gives_way_to_the_means(start):
    gain = gain_of(start("a = maximum(0.5 * a, 0)", a="1"))
    assert (gain.steady, gain.about) == (False, {"a": 1})
    np.testing.assert_allclose(gain.gains, 0.5, atol=1e-4)


@pytest.mark.parametrize(
    ("step", "is_like"),
    [
        ("a = 0.5 * a + 0.1 * noise() - 0.1 * noise()", True),
        ("a = a * sin(t)", False),
        ("a = a + 0.1", False),
    ],
)
def test_a_later_probe_is_like_an_earlier_unless_the_time_or_the_means_matter(start, step, is_like):
    engine = start(step, a="0")
    earlier = Probe.of(engine)
    engine.advance(3)
    assert Probe.of(engine).is_like(earlier, has_gain=True) == is_like
    assert Probe.of(engine).is_like(earlier, has_gain=False)
