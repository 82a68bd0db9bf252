"""Each lesson does what its caption says, on the drawn picture and on one's own."""

import numpy as np
import pytest
import scipy.fft
import scipy.ndimage
import scipy.signal

from docs.generators import lessons as manual
from playground.core.reading import read_preset
from playground.engine.commands import SetParams, SetPicture
from playground.engine.engine import Engine
from playground.formats.state import State
from tests.analysis.lessons import LESSONS, SIDE, likeness, shown

DRAW_THEIR_OWN = ("signal", "wave", "sum-of-waves", "voice")


def wave(cycles):
    return np.cos(2 * np.pi * cycles * np.arange(SIDE) / SIDE) * np.ones((SIDE, 1))


def test_the_signal_comes_first_and_each_has_its_own_place():
    assert [entry.name for entry in LESSONS[:3]] == ["signal", "wave", "sum-of-waves"]
    assert [entry.order for entry in LESSONS] == list(range(len(LESSONS)))


@pytest.mark.parametrize("entry", LESSONS, ids=lambda entry: entry.name)
def test_it_has_a_formula_a_thing_to_try_and_labelled_spectra(entry):
    preset = read_preset(entry.text)
    assert "=" in preset.formula or "≤" in preset.formula
    assert preset.experiment
    for name, view in preset.views.items():
        if "spectrum" in name or name in ("magnitude", "change of phase", "waves kept", "star"):
            legend = preset.legends[name]
            assert legend.axes.unit and (legend.bar or len(view.channels) == 3)
            assert any("window" in part for note in legend.notes for part in note.parts)


@pytest.mark.parametrize("name", DRAW_THEIR_OWN)
@pytest.mark.parametrize("shape", [(8, 8), (45, 63)])
def test_a_lesson_with_no_picture_works_at_each_end_of_its_sliders(lesson, name, shape):
    for end in ("min", "max"):
        params = {key: getattr(param, end) for key, param in lesson(name, shape).preset.params.items()}
        engine = lesson(name, shape, **params)
        assert all(np.isfinite(shown(engine, view)).all() for view in engine.preset.views)


@pytest.mark.parametrize(
    "entry", [each for each in LESSONS if each.name not in DRAW_THEIR_OWN], ids=lambda entry: entry.name
)
def test_it_works_on_any_picture_at_each_end_of_its_sliders(entry, backend):
    engine = Engine(State(entry.text, entry.name, (90, 161)), backend)
    preset = engine.preset
    assert preset.about and preset.category == "Lessons" and 1 <= len(preset.params) <= 2
    engine.advance()
    drawn = engine.frame()
    engine.apply(SetPicture("a", np.random.default_rng(0).random((20, 30), np.float32)))
    picture = engine.field("a")
    engine.advance(2)
    assert (engine.field("a") == picture).all()
    assert drawn.std() > 10 and (engine.frame() != drawn).mean() > 0.2
    for end in ("min", "max"):
        params = {name: getattr(param, end) for name, param in preset.params.items()}
        for luminance in (picture, np.zeros_like(picture)):
            Engine(
                State(entry.text, entry.name, engine.shape, params=params, pictures={"a": luminance}), backend
            ).advance()


def test_the_lighthouse_spans_black_to_white_at_any_size(run):
    small, large = (run("low-pass", shape=(side, side))["a"] for side in (128, 256))
    assert 0 <= large.min() < 0.05 and 0.95 < large.max() <= 1
    assert likeness(small, large[::2, ::2]) > 0.99


def test_each_filter_keeps_its_own_wave(run):
    long, middle, short = wave(2), wave(16), wave(100)
    np.testing.assert_allclose(run("low-pass", long + short)["b"], long, atol=1e-5)
    np.testing.assert_allclose(run("high-pass", long + short, softness=0)["b"], short, atol=1e-5)
    np.testing.assert_allclose(
        run("band-pass", long + middle + short, wavelength=16)["b"], middle * 2**0.5, atol=1e-3
    )


def test_a_sharp_cut_rings_by_gibbs_nine_per_cent_and_a_soft_one_hardly(run):
    edge = np.arange(SIDE) // (SIDE // 2) * np.ones((SIDE, 1))
    assert run("low-pass", edge)["b"].max() == pytest.approx(1.09, abs=0.005)
    assert run("low-pass", edge, softness=1)["b"].max() < 1.03


def test_the_notch_removes_the_stripes_only_when_tuned(run):
    tuned, detuned = run("notch", size=0.002), run("notch", size=0.002, detune=0.3)
    assert (tuned["b"] - tuned["a"]).std() < 0.005
    assert (detuned["b"] - detuned["a"]).std() == pytest.approx(0.25 / 2**0.5, rel=0.01)


def test_the_mix_has_the_magnitudes_of_one_picture_and_the_edges_of_the_other(run):
    fields = run("phase-swap")
    a, b, c = (fields[name] for name in "abc")
    np.testing.assert_allclose(np.abs(np.fft.rfft2(c)), np.abs(np.fft.rfft2(b)), atol=0.02)
    a, b, c = map(scipy.ndimage.laplace, (a, b, c))
    assert likeness(c, a) > 0.5 > 0.05 > abs(likeness(c, b))


def test_waves_come_in_by_strength(run):
    picture = wave(40) + 0.2 * wave(3) + 0.02 * wave(9)
    np.testing.assert_allclose(
        run("strongest-waves", picture, depth=20)["b"], wave(40) + 0.2 * wave(3), atol=1e-5
    )


def test_a_fine_wave_poses_as_a_coarse_one_unless_blurred_first(run):
    np.testing.assert_allclose(run("aliasing", wave(30))["b"][:, ::8], wave(2)[:, ::8], atol=1e-4)
    assert np.abs(run("aliasing", wave(30), prefilter=1)["b"]).max() < 0.02


def test_a_window_or_a_whole_number_of_cycles_stops_the_leak(run):
    def far_from_the_peak(**params):
        magnitude = np.abs(np.fft.rfft2(run("leakage", 0, **params)["b"]))
        return magnitude[40, 70] / magnitude.max()

    assert far_from_the_peak() > 1e-2
    assert max(far_from_the_peak(window="Hann"), far_from_the_peak(cycles=40)) < 1e-4


def test_a_ramp_of_phase_is_a_shift(run):
    fields = run("shift", right=7, down=-3)
    np.testing.assert_allclose(fields["b"], np.roll(fields["a"], (-3, 7), (0, 1)), atol=1e-5)


def test_the_spectrum_turns_with_the_picture(run):
    magnitude = np.abs(np.fft.rfft2(run("rotation", wave(40), degrees=30)["b"]))
    assert np.unravel_index(magnitude.argmax(), magnitude.shape) == (20, 35)


def test_three_ways_to_convolve_agree(run):
    fields = run("convolution-theorem", radius=4)
    for name in ("direct", "spectral", "scanned"):
        np.testing.assert_allclose(
            fields[name], scipy.ndimage.uniform_filter(fields["a"], 9, mode="wrap"), atol=1e-5
        )


def test_wiener_beats_both_the_blur_and_plain_division(run):
    wiener, reckless = run("deconvolution"), run("deconvolution", caution=-7)
    fx, fy = np.fft.rfftfreq(SIDE), np.fft.fftfreq(SIDE)[:, None]
    streak = np.sinc(30 * (fx * np.cos(np.pi / 9) + fy * np.sin(np.pi / 9)))
    expected = np.fft.irfft2(np.fft.rfft2(wiener["blurred"].astype(float)) * streak / (streak**2 + 1e-3))
    np.testing.assert_allclose(wiener["b"], expected, atol=1e-4)
    restored, *others = (
        (each - wiener["a"]).std() for each in (wiener["b"], wiener["blurred"], reckless["b"])
    )
    assert restored < min(others)


def test_a_round_opening_has_airys_first_dark_ring(run):
    down, across = np.indices((SIDE, SIDE)) - SIDE // 2
    star = run("diffraction", np.hypot(across, down) < 64, size=0.125)["star"]
    assert star[SIDE // 2, SIDE // 2 :][:28].argmin() == pytest.approx(1.22 * SIDE / 16, abs=0.6)


@pytest.mark.parametrize("shape", [(256, 256), (192, 320)])
def test_the_talbot_revivals(run, shape):
    start, quarter, half, whole = (run("talbot", shape=shape, z=z) for z in (0, 0.25, 0.5, 1))
    half_period = (shape[0] // round(4 * shape[0] / shape[1]) // 2, shape[1] // 8)
    np.testing.assert_allclose(whole["screen"], start["screen"], atol=1e-4)
    np.testing.assert_allclose(half["screen"], np.roll(start["screen"], half_period, (0, 1)), atol=1e-4)
    np.testing.assert_allclose(quarter["screen"], np.roll(quarter["screen"], half_period, (0, 1)), atol=1e-3)
    slits = start["screen"].mean(axis=0)
    z, harmonics = np.arange(shape[0])[:, None] / shape[0], np.fft.fftfreq(shape[1]) * shape[1] / 4
    carpet = np.abs(np.fft.ifft(np.fft.fft(slits) * np.exp(-2j * np.pi * z * harmonics**2)))
    np.testing.assert_allclose(start["carpet"], carpet / carpet.max(), atol=1e-4)


@pytest.mark.parametrize(("option", "axis"), [("along the rows", 1), ("down the columns", 0)])
@pytest.mark.parametrize("kind", ["inclusive", "exclusive"])
def test_scans(run, option, axis, kind):
    fields = run("scans", axis=option, kind=kind)
    level = fields["a"] - fields["a"].mean(axis, float, keepdims=True)
    total = level.cumsum(axis) - (kind == "exclusive") * level
    np.testing.assert_allclose(fields["b"], total / np.abs(total).max(), atol=1e-4)


def test_the_manual_shows_every_lesson():
    assert manual.PAGE.read_text(encoding="utf-8") == manual.page(), "run: python -m docs.generators.lessons"
    assert {path.stem for path in manual.PICTURES.iterdir()} == {entry.name for entry in LESSONS}


@pytest.mark.parametrize(
    "entry",
    [each for each in LESSONS if each.name not in ("voice", *manual.DESCENTS)],
    ids=lambda each: each.name,
)
def test_it_shows_its_result_at_step_0_and_follows_its_sliders_while_paused(entry):
    engine = Engine(State(entry.text, entry.name, (32, 32)), "cpu")
    engine.apply(SetParams({name: each.max for name, each in engine.preset.params.items()}))
    roots = [channel for view in engine.preset.views.values() for channel in view.channels]
    paused = engine.evaluate(roots)
    engine.advance()
    np.testing.assert_array_equal(paused, engine.evaluate(roots))
