"""The spectrum's picture and its readouts, against NumPy and against waves of known size."""

import math

import numpy as np
import pytest

from playground.analysis.analyser import GENERATORS, SHOWN, Analyser
from playground.analysis.readouts import radial_power, wave_at

WINDOWS = {"Hann": np.hanning, "Hamming": np.hamming, "Blackman": np.blackman, "none": np.ones}
GRATING = "0.7 * cos(2 * pi * (col * cos(pi / 6) + row * sin(pi / 6)) / 16)"
SHAPES = [(32, 48), (33, 45), (24, 17)]


def drawn(engine, analyser, text="a"):
    return engine.evaluate(analyser.view(engine.preset.expression(text)).channels, analyser.controls)


def spectrum(field, window="Hann", remove_mean=True):
    down, across = (WINDOWS[window](count + 1)[:-1] for count in field.shape)
    return np.fft.fft2((field - remove_mean * field.mean()) * np.outer(down, across))


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("field", ["1 + noise()", "noise() + 1j * noise()"])
@pytest.mark.parametrize("window", WINDOWS)
def test_the_picture_is_the_full_centred_spectrum(start, shape, field, window):
    engine = start(shape=shape, a=field)
    magnitude = np.abs(spectrum(engine.field("a"), window))
    expected = np.log1p(60 * magnitude / magnitude.max()) / math.log(61)
    np.testing.assert_allclose(
        drawn(engine, Analyser(window=window))[0], np.fft.fftshift(expected), atol=5e-5
    )


@pytest.mark.parametrize("shape", SHAPES)
def test_gamma_without_the_shift_and_with_the_mean(start, shape):
    engine = start(shape=shape, a="0.2 + noise()")
    magnitude = np.abs(spectrum(engine.field("a"), remove_mean=False))
    analyser = Analyser(remove_mean=False, centred=False, tone="gamma", gamma=1.5)
    np.testing.assert_allclose(
        drawn(engine, analyser)[0], (magnitude / magnitude.max()) ** (1 / 1.5), atol=2e-5
    )


@pytest.mark.parametrize("shape", SHAPES)
def test_phase_is_measured_from_the_centre(start, shape):
    engine = start(shape=shape, a="noise()")
    (shown,) = drawn(engine, Analyser(remove_mean=False, window="none", shown="phase"))
    expected = np.fft.fftshift(np.fft.fft2(np.fft.ifftshift(engine.field("a"))))
    np.testing.assert_allclose(np.exp(2j * np.pi * (shown - 0.5)), expected / np.abs(expected), atol=1e-3)


def test_a_tone_slider_keeps_the_graph(start):
    node = start(a="noise()").preset.expression("a")
    assert Analyser(kappa=5).view(node) == Analyser(kappa=500).view(node)


@pytest.mark.parametrize("level", ["0", "0.3", "1000.1"])
def test_a_flat_field_stays_dark(start, level):
    assert drawn(start(shape=(45, 70), a=level), Analyser(kappa=1))[0].max() < 0.05


def test_a_half_spectrum_shows_as_its_field_does(start):
    engine = start(a="noise()")
    np.testing.assert_allclose(drawn(engine, Analyser(), "rfft2(a)"), drawn(engine, Analyser()), atol=1e-4)


@pytest.mark.parametrize("name", GENERATORS)
@pytest.mark.parametrize("shown", SHOWN)
def test_every_generator_moves(start, name, shown):
    engine = start(a="0")
    view = Analyser(shown=shown).view(GENERATORS[name]())
    before = engine.frame(view, Analyser().controls)
    engine.advance(50)
    assert (engine.frame(view, Analyser().controls) != before).any()


@pytest.mark.parametrize("centred", [True, False])
@pytest.mark.parametrize("shape", [(96, 128), (95, 127)])
def test_the_cursor_on_a_bright_spot_gives_its_frequency(start, centred, shape):
    engine, analyser = (
        start(shape=shape, a="exp(2j * pi * (-9 * col / width + 5 * row / height))"),
        Analyser(centred=centred),
    )
    row, col = np.unravel_index(drawn(engine, analyser)[0].argmax(), shape)
    frequency = analyser.frequency_at((col, row), shape)
    assert frequency == pytest.approx((-9 / shape[1], 5 / shape[0]))
    assert analyser.cell_of(frequency, shape) == pytest.approx((col, row))


@pytest.mark.parametrize("shape", [(256, 256), (135, 241)])
@pytest.mark.parametrize("cursor", [(0.054, 0.031), (-0.051, -0.034)])
@pytest.mark.parametrize("window", ["Hann", "Blackman"])
def test_a_grating_of_period_16_at_30_degrees_reads_out_as_such(start, shape, cursor, window):
    engine = start(shape=shape, a=GRATING)
    wave = wave_at(engine, Analyser(window=window), engine.preset.expression("a"), cursor)
    assert (wave.wavelength, wave.angle, wave.amplitude) == pytest.approx((16, 30, 0.7), rel=2e-3)


@pytest.mark.parametrize(
    ("field", "cursor", "amplitude"),
    [
        ("3 + 0 * x", (0, 0), 3),
        ("2 * exp(2j * pi * col / 8)", (1 / 8, 0), 2),
        ("cos(pi * col)", (-0.5, 0), 1),
        (GRATING, (0.3, 0.3), 0),
    ],
)
def test_amplitudes_of_waves_with_no_mirror_image(start, field, cursor, amplitude):
    engine = start(a=field)
    wave = wave_at(
        engine,
        Analyser(remove_mean=False, window="none" if amplitude else "Hann"),
        engine.preset.expression("a"),
        cursor,
    )
    assert wave.amplitude == pytest.approx(amplitude, abs=1e-4)


@pytest.mark.parametrize("shape", [(256, 256), (120, 211)])
def test_the_radial_plot_peaks_at_the_grating_and_is_level_for_noise(start, shape):
    engine = start(shape=shape, a=GRATING, b="noise()")
    grating, noise = (radial_power(engine, Analyser(), engine.preset.expression(name)) for name in "ab")
    assert grating.frequencies[grating.power.argmax()] == pytest.approx(1 / 16, abs=0.5 / min(shape))
    assert noise.power[noise.frequencies > 0.1].mean() == pytest.approx(1, rel=0.06)


def test_the_radial_plot_of_long_waves_stays_low_to_its_end_at_an_odd_width(start):
    engine = start(shape=(57, 101), a="cos(2 * pi * 2 * row / height) + cos(2 * pi * col / width)")
    profile = radial_power(engine, Analyser(), engine.preset.expression("a"))
    assert profile.power[profile.frequencies > 0.2].max() < 1e-8 * profile.power.max()
