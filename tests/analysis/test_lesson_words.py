"""Each number and formula that a lesson states is the one that it computes."""

import re

import numpy as np
import pytest
import scipy.ndimage

from playground.engine.commands import SetField, SetParams, SetSignals
from tests.analysis.lessons import SIDE, notes, shown

FX, FY = np.meshgrid(*[np.fft.fftfreq(SIDE)] * 2)
F = np.hypot(FX, FY)


def value(engine, name):
    (found,) = engine.evaluate([engine.preset.temporaries[name]])
    return found.astype(np.result_type(found, float))


def spectrum(engine, field):
    return np.fft.fft2(engine.field(field).astype(float))


def number_in(line):
    return float(re.search(r"\d[\d.]*(e-\d+)?", line)[0])


def filtered(engine, gain):
    return np.fft.ifft2(spectrum(engine, "a") * gain).real


@pytest.mark.parametrize("exposure", [2, 6.5, 8])
def test_diffraction_is_a_logarithm_and_spans_the_decibels_that_it_says(lesson, exposure):
    engine = lesson("diffraction", exposure=exposure)
    assert "log(1 + 10^exposure · I)" in engine.preset.formula
    power = np.abs(np.fft.fftshift(np.fft.fft2(value(engine, "opening")))) ** 2
    power /= power.max()
    light = np.log1p(10**exposure * power) / np.log1p(10**exposure)
    np.testing.assert_allclose(engine.field("star"), light, atol=1e-3)

    green = engine.evaluate(engine.preset.views["star"].channels)[1]
    alike = SIDE // 2 + np.arange(-42, 43) * [[3], [2]]  # the cells that a zoom of 1.5 maps onto each other
    green, power = green[np.ix_(alike[0], alike[0])].ravel(), power[np.ix_(alike[1], alike[1])].ravel()
    black, white = np.expm1(np.polyval(np.polyfit(green, np.log1p(10**exposure * power), 1), [0, 1]))
    assert number_in(notes(engine, "star")[1]) == pytest.approx(10 * np.log10(white / black), abs=0.5)


def test_each_bar_of_a_signal_stands_at_its_count_of_cycles_and_is_as_high_as_its_amplitude(lesson):
    engine, turns = lesson("signal", (1, 1024)), 2 * np.pi * np.arange(1024) / 1024
    engine.apply(SetField("a", (0.2 + 0.5 * np.cos(5 * turns + 1) + 0.1 * np.sin(32 * turns))[None]))
    across = engine.preset.legends["spectrum"].axes.x
    found = value(engine, "bars")[0, [round(1024 * across.share(k)) for k in range(33)]]
    np.testing.assert_allclose(found, np.bincount([0, 5, 32], [0.2, 0.5, 0.1]), atol=1e-5)


@pytest.mark.parametrize("place", [(0.5, 0.2), (0, 0)])
def test_a_waves_dot_reads_as_its_amplitude(lesson, place):
    engine = lesson("wave")
    engine.apply(SetSignals({"mouse_x": place[0], "mouse_y": place[1], "mouse_down": 1}))
    engine.advance()
    bar = engine.preset.legends["spectrum"].bar
    assert bar.unit == "amplitude"
    assert bar.scale.value(shown(engine, "spectrum").max()) == pytest.approx(
        engine.field("a").max(), abs=1e-4
    )


def test_each_stem_is_as_high_as_its_waves_amplitude(lesson):
    engine = lesson("sum-of-waves", (520, 520))
    axes = engine.preset.legends["spectrum"].axes
    assert axes.y_name == "amplitude" and "(4 / π) · Σ sin(2π k x) / k" in engine.preset.formula
    lit = value(engine, "lit") > 0.5
    for k in 1, 3, 5:
        rows = np.flatnonzero(lit[:, round(520 * axes.x.share(k)) + 3])  # through the dot, beside the stem
        assert axes.y.value(rows.mean() / 520) == pytest.approx(4 / np.pi / k, abs=0.005)


def test_the_horns_are_nine_per_cent_from_the_count_that_is_named(run, lesson):
    assert "from three waves to twelve" in lesson("sum-of-waves", (8, 512)).preset.experiment
    for waves in range(3, 13):
        assert round(50 * (run("sum-of-waves", shape=(8, 512), waves=waves)["a"].max() - 1)) == 9


@pytest.mark.parametrize(("name", "params"), [("high-pass", {}), ("low-pass", {"softness": 0.8})])
def test_a_soft_cut_spreads_over_the_frequencies_that_it_states(lesson, name, params):
    engine = lesson(name, **params)
    assert "|f| = cutoff · (1 ± softness)" in engine.preset.formula
    cutoff, softness = engine.params["cutoff"], engine.params["softness"]
    along = np.clip((F / cutoff - (1 - softness)) / (2 * softness), 0, 1)
    rise = along**2 * (3 - 2 * along)
    expected = filtered(engine, rise if name == "high-pass" else 1 - rise)
    np.testing.assert_allclose(engine.field("b"), expected, atol=1e-4)


def test_the_band_is_its_formula_in_standard_deviations(lesson):
    engine = lesson("band-pass", octaves=1.5)
    assert "H = exp(−(2 d / octaves)²)\nd = log₂(|f| · wavelength)" in engine.preset.formula
    assert engine.preset.legends["filtered"].bar.unit == "standard deviations"
    band = filtered(engine, np.exp(-((2 * np.log2(13 * F + 1e-30) / 1.5) ** 2)))
    np.testing.assert_allclose(engine.field("b"), band / band.std(), rtol=1e-3, atol=1e-4)


@pytest.mark.parametrize("right", [30, 30.5])
def test_a_shift_changes_magnitudes_only_at_the_nyquist_limit_and_by_part_of_a_cell(lesson, right):
    engine = lesson("shift", right=right)
    assert "except at the Nyquist limit" in engine.preset.experiment
    before, after = (np.abs(spectrum(engine, name)) for name in "ab")
    np.testing.assert_allclose(after, before * np.where(FX == -0.5, right % 1 == 0, 1), atol=0.01)
    assert before[:, SIDE // 2].max() > 1


@pytest.mark.parametrize("shape", [(256, 256), (150, 201)])
def test_the_notchs_stripes_sit_exactly_on_one_bin(lesson, shape):
    engine = lesson("notch", shape)
    assert "exactly on one bin" in engine.preset.about
    stripes = np.abs(np.fft.fft2(value(engine, "spoiled") - engine.field("a")))
    assert np.count_nonzero(stripes > 1e-4 * stripes.max()) == 2


@pytest.mark.parametrize(("name", "result"), [("deconvolution", "restored"), ("deblurring", "wiener")])
def test_wieners_filter_undoes_a_blur_that_is_not_symmetric(simulate, lesson, name, result):
    assert "conj(H) / (|H|² + K)" in lesson("deconvolution").preset.formula
    text = lesson(name).preset.text
    lopsided = re.sub(r"\nH = .*", "\nH = 0.7 + 0.3 * exp(-6j * pi * fx)", text)
    sim = simulate(lopsided, (SIDE, SIDE), params={"caution": -2})
    gain = 0.7 + 0.3 * np.exp(-6j * np.pi * FX)
    expected = np.fft.ifft2(np.fft.fft2(sim.evaluate("shaken")) * gain.conj() / (np.abs(gain) ** 2 + 0.01))
    np.testing.assert_allclose(sim.evaluate(result), expected.real, atol=1e-4)


def test_the_convolution_is_circular_and_says_so(lesson):
    engine = lesson("convolution-theorem", radius=2)
    assert "circular" in engine.preset.about and "circular" in engine.preset.formula
    engine.apply(SetField("a", (F == 0).astype(np.float32)))  # one cell, in the corner
    engine.advance()
    wrapped = (np.maximum(abs(FX), abs(FY)) * SIDE <= 2) / 25
    for name in "direct", "spectral", "scanned":
        np.testing.assert_allclose(engine.field(name), wrapped, atol=1e-6)


def test_the_prefilters_sigma_is_in_half_spacings(lesson):
    engine = lesson("aliasing", prefilter=1)
    assert "in half spacings" in engine.preset.params["prefilter"].help
    blurred = scipy.ndimage.gaussian_filter(engine.field("a").astype(float), 4, mode="wrap")
    np.testing.assert_allclose(engine.field("b")[::8, ::8], blurred[::8, ::8], atol=1e-3)


def test_a_window_convolves_the_spectrum(lesson):
    engine = lesson("leakage", (16, 16), window="Hann")
    assert "B = W * S / cells" in engine.preset.formula
    window, signal = (
        np.fft.fft2(engine.evaluate([engine.preset.expression("hann()")])[0]),
        value(engine, "signal"),
    )
    convolved = sum(window[at] * np.roll(np.fft.fft2(signal), at, (0, 1)) for at in np.ndindex(16, 16))
    np.testing.assert_allclose(spectrum(engine, "b"), convolved / 256, atol=1e-4)


def test_a_turned_and_magnified_picture_has_the_spectrum_in_the_formula(lesson):
    engine = lesson("rotation", degrees=90, size=2)
    assert "B(f) = size² · A(size · R⁻¹ f)" in engine.preset.formula
    before, after = (np.abs(np.fft.fft2(value(engine, name))) for name in ("disc", "turned"))
    down, across = np.mgrid[1:9, -8:9]
    np.testing.assert_allclose(after[down, across], 4 * before[-2 * across, 2 * down], rtol=0.01, atol=1)


def test_the_mean_stays_when_one_wave_is_left(lesson):
    engine = lesson("strongest-waves", depth=0)
    assert "The mean is always kept" in engine.preset.formula
    assert engine.field("b").mean() == pytest.approx(engine.field("a").mean(), abs=1e-5)


def test_jpeg_takes_128_off_each_block(lesson):
    engine = lesson("jpeg", (16, 16))
    assert "DCT(block − 128)" in engine.preset.formula
    engine.apply(SetField("a", np.full((16, 16), 128 / 255, np.float32)))
    assert not value(engine, "kept").any()


def test_talbots_line_shows_at_every_distance_and_its_notes_give_the_brightness(lesson):
    engine = lesson("talbot")
    assert "amplitude^1.5" in notes(engine, "carpet")[0] and "intensity" in notes(engine, "screen")[0]
    np.testing.assert_allclose(shown(engine, "carpet")[9], engine.field("carpet")[9] ** 1.5 / 0.9, atol=1e-5)
    intensity = engine.field("screen") ** 2
    np.testing.assert_allclose(shown(engine, "screen"), intensity / intensity.max(), atol=1e-5)
    for z in 0, 0.5, 1:
        engine.apply(SetParams({"z": z}))
        assert np.flatnonzero(value(engine, "line")[:, 0]).tolist() == [min(z * SIDE, SIDE - 1)]


def test_the_holograms_error_is_its_formula_for_each_cell(lesson):
    engine = lesson("hologram", (64, 64))
    assert "FFT(exp(i · phase)) / √cells" in engine.preset.formula
    light = np.fft.fftshift(np.fft.fft2(np.exp(1j * engine.field("phase")))) / 64
    (note,) = notes(engine, "far light")
    assert note.endswith("a cell")
    assert number_in(note) == pytest.approx(np.mean((abs(light) - value(engine, "wanted")) ** 2), rel=0.005)

    whole = np.mean(value(engine, "seen") ** 2)
    engine.apply(SetParams({"cover": 0.75}))
    assert "brightened" in notes(engine, "far light")[1]
    assert np.mean(value(engine, "seen") ** 2) == pytest.approx(whole, rel=1e-4)


def test_phase_retrievals_error_is_its_formula_for_each_cell(lesson):
    engine = lesson("phase-retrieval", (64, 64))
    assert "Σ (seen − recorded)² / shots" in engine.preset.formula
    glass = np.exp(1j * np.moveaxis(engine.field("glass"), 2, 0)[:2])
    seen, recorded = (np.abs(np.fft.fft2(glass * engine.field(name))) / 64 for name in ("guess", "a"))
    (note,) = notes(engine, "found")
    assert note.endswith("a cell")
    assert number_in(note) == pytest.approx(np.sum((seen - recorded) ** 2) / 2 / 64**2, rel=0.005)


def test_deblurring_descends_the_loss_in_its_formula_and_notes_another_error(lesson):
    engine = lesson("deblurring", (64, 64))
    assert "10^flatness · Σ √(slope² + 0.02²)" in engine.preset.formula
    guess, blurred = value(engine, "guess"), value(engine, "shaken")
    slopes = sum((np.roll(guess, 1, axis) - guess) ** 2 for axis in (0, 1))
    along = np.fft.rfftfreq(64) * np.cos(np.pi / 9) + np.fft.fftfreq(64)[:, None] * np.sin(np.pi / 9)
    misfit = np.fft.irfft2(np.fft.rfft2(guess) * np.sinc(0.06 * 64 * along)) - blurred
    loss = np.sum(misfit**2) + 10**-2.9 * np.sqrt(slopes + 0.02**2).sum()
    assert engine.evaluate([engine.preset.expression("loss(guess)")])[0] == pytest.approx(loss, rel=1e-4)
    (note,) = notes(engine, "descent")
    assert note.startswith("RMS error")
    assert number_in(note) == pytest.approx(np.sqrt(np.mean((guess - engine.field("a")) ** 2)), rel=0.005)
