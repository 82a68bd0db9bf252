"""A line's pictures are plots: its curve, over its history, in every kind of file."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from playground import PlaygroundError, Simulation, sweep
from playground.analysis import lines, marks, readouts
from playground.analysis.analyser import Analyser
from playground.analysis.figures import lay_out, plot_grid
from playground.analysis.gain import small_signal_gain
from playground.analysis.probe import Probe
from playground.analysis.sheet import Sheet
from playground.core.language.legends import Axes, Legend, Scale
from playground.core.schedule.pipeline import make_plan
from playground.core.transforms import plots
from playground.engine import commands, plotting
from playground.engine.engine import Engine
from playground.export import figures, saving
from playground.formats.state import State
from tests.backends.plans import GPU, cuda_sources

DRIFT = """
format = 1
size = "64x1"
speed = 120
step = "a = roll(a, 1, axis=1) + 0.001 * noise()"
domain = { length = 8, dt = 0.5 }
fields.a = "0.8 * sin(pi * x)"
views.a = { show = "a", colors = ["black", "blue"] }
"""
STILL = """
format = 1
size = "64x1"
step = "b = a"
fields.a = "level * cos(pi * x)"
params.level = 0.5
views.a = { show = "a", colors = ["black", "blue"] }
"""


def start(text, backend="cpu", shape=None):
    return Engine(State(text, "line.toml", shape), backend)


def traced(picture):
    """The value, from -1 to 1, at which the pen crosses each column."""
    ink = np.maximum(picture[..., 0] - 100.0, 0)
    down = (ink * (np.arange(len(picture))[:, None] + 0.5)).sum(0) / ink.sum(0) / len(picture)
    return (1 + 2 * plots.MARGIN) * (1 - 2 * down)


def history(engine):
    return 2 * plotting.history(engine, engine.session, engine.settings.plot(engine.view()))[:, 0] - 1


def test_the_curve_passes_through_the_values_and_a_frame_stays_one_row(backend):
    engine = start(STILL, backend)
    assert engine.frame().shape == (1, 64, 3)
    found = traced(engine.picture()).reshape(64, -1)[:, 7:9].mean(1)
    np.testing.assert_allclose(found, engine.field("a")[0], atol=0.01)


def test_float64_draws_the_same_plots():
    single, double = (start(f'dtype = "{each}"\n{DRIFT}') for each in ("float32", "float64"))
    for engine in single, double:
        engine.advance(50)
    assert np.abs(single.picture().astype(int) - double.picture()).max() <= 2


def test_a_spike_shows_where_there_are_more_cells_than_pixels():
    engine = start(STILL, shape=(1, 16_384))
    engine.apply(commands.SetField("a", np.eye(1, 16_384, 5003) - np.eye(1, 16_384, 9001)))
    rows = np.flatnonzero((engine.picture()[..., 0] > 128).any(1)) / plots.SHAPE[0]
    assert rows[0] < 0.08 and rows[-1] > 0.92


@settings(max_examples=8, deadline=None, derandomize=True)
@given(st.lists(st.sampled_from([1, 2, 3, 7, 50, 1500]), min_size=1, max_size=4))
def test_the_history_is_what_the_field_was_however_the_steps_are_batched(counts):
    engine, alone = start(DRIFT), start(DRIFT)
    for count in counts:
        engine.advance(count)
        found = history(engine)
    expected = []
    while alone.step < engine.step:
        expected.append(alone.field("a")[0])
        alone.advance(min(4, engine.step - alone.step))
    np.testing.assert_array_equal(engine.field("a"), alone.field("a"))
    np.testing.assert_allclose(found, [*expected, alone.field("a")[0]][-plots.HISTORY_ROWS :], atol=1e-6)


def test_the_history_lies_under_the_curve_with_the_present_at_its_top(backend):
    engine = start(DRIFT, backend)
    engine.advance(2 * plots.HISTORY_ROWS)
    blue, top = engine.picture()[:, 8::16, 2] / 255, round(0.36 * plots.SHAPE[0])
    assert np.corrcoef(blue[top], engine.field("a")[0])[0, 1] > 0.95
    assert np.ptp(blue[top + 170]) > 0.7 and np.ptp(blue[top + 200 :]) == 0  # half of it is still to come


def test_the_history_outlasts_a_stroke_and_a_rewind_but_not_a_reset_or_another_file():
    engine = start(DRIFT)
    engine.advance(40)
    earlier, past = engine.state(live=True), history(engine)
    engine.apply(commands.Brush("a", (0, 1), (63, 1), 1, 0))
    engine.advance(40)
    np.testing.assert_array_equal(history(engine)[:10], past[:10])
    assert history(engine)[10:].min() > 0.9
    engine.apply(commands.Restore(earlier))
    np.testing.assert_array_equal(history(engine), past)
    engine.apply(commands.Restore(replace(earlier, live=None, step=20)))
    assert len(history(engine)) == 1
    engine.advance(40)
    engine.apply(commands.Reset())
    assert len(history(engine)) == 1


def test_a_pen_draws_the_path_that_it_takes(backend):
    engine = start(STILL, backend)
    before = engine.field("a")[0]
    engine.apply(commands.Brush("a", (10, -1), (20, 1), 3, 0))
    engine.apply(commands.Brush("a", (20, 1), (30, 0), 3, 0))
    after = engine.field("a")[0]
    np.testing.assert_allclose(after[10:31], np.interp(range(10, 31), [10, 20, 30], [-1, 1, 0]), atol=1e-6)
    np.testing.assert_array_equal(np.delete(after, range(10, 33)), np.delete(before, range(10, 33)))


@pytest.mark.parametrize(
    ("options", "size"),
    [
        ({}, (1024, 576)),
        ({"shape": (90, 300), "depth": 16}, (300, 90)),
        ({"view": "panes"}, (2048, 576)),
        ({"legend": True, "view": "panes", "shape": (600, 500)}, (500, 600)),
    ],
)
def test_a_saved_picture_is_a_plot_that_reopens_as_its_line(tmp_path, options, size):
    sim = Simulation.from_text(DRIFT, backend="cpu", finish={"bloom": 0.3})
    sim.step(100)
    sim.save(tmp_path / "line.png", **options)
    with Image.open(tmp_path / "line.png") as picture:
        assert picture.size == size
        assert np.asarray(picture).std(axis=0).mean() > 5  # it is not one row, drawn out
    again = Simulation(tmp_path / "line.png", backend="cpu")
    assert again.steps == 100
    np.testing.assert_array_equal(again.fields["a"], sim.fields["a"])


@pytest.mark.parametrize("options", [{}, {"loop": True, "shape": (72, 128)}, {"legend": True}])
def test_a_film_is_of_plots(tmp_path, options):
    Simulation.from_text(DRIFT, backend="cpu").save(tmp_path / "line.gif", steps=12, every=4, **options)
    with Image.open(tmp_path / "line.gif") as film:
        assert film.n_frames == 3 and film.height >= 72


def test_a_figure_has_the_units_of_the_domain():
    engine = start(DRIFT)
    engine.advance(2000)
    shown = saving.labelled_views(engine, "panes", still=True)
    curve, past, spectrum = (each.legend.axes for each in figures.panels(engine, shown))
    assert (curve.unit, curve.x[:2], curve.y[:2]) == ("X", (0, 8), pytest.approx((1.16, -1.16)))
    assert (past.y_name, past.y[:2]) == ("t", (1000, 1000 - 358 * 4 * 0.5))
    assert (spectrum.unit, spectrum.x[:2]) == ("k", pytest.approx((0, np.pi * 8)))

    engine = start(DRIFT, shape=(32, 64))
    space, spectrum = (
        each.legend.axes for each in figures.panels(engine, saving.labelled_views(engine, "panes"))
    )
    assert (space.unit, space.y_name, space.x[:2], space.y[:2]) == ("X", "Y", (0, 8), (0, 4))
    assert (spectrum.unit, spectrum.y[:2]) == ("kx", pytest.approx((-np.pi * 8, np.pi * 8)))


def test_a_view_may_name_the_axes_and_keep_its_history():
    engine = start(DRIFT.replace('show = "a",', 'show = "a", axes = { x = "x (m)", t = "t (s)" },'))
    engine.advance(20)
    curve, past = (each.legend.axes for each in saving.labelled_views(engine, None, still=True))
    assert (curve.unit, curve.y_name, past.unit, past.y_name) == ("x (m)", "a", "x (m)", "t (s)")
    assert past.x[:2] == (0, 8)
    engine = start(DRIFT.replace('show = "a",', 'show = "a", axes = { y = "depth" },'), shape=(32, 64))
    space, _ = figures.panels(engine, saving.labelled_views(engine, "panes", still=True))
    assert space.legend.bar and space.legend.axes[2:] == ("X", "depth")
    with pytest.raises(PlaygroundError, match="names"):
        start(DRIFT.replace('show = "a",', 'show = "a", axes = { x = "x (m)", y = [0, 1] },'))


def lettered(engine, view=None):
    shown = saving.labelled_views(engine, view, still=True)
    shape, heading = figures.natural_shape(engine, shown), figures.heading(engine, shown)
    figure = lay_out(figures.panels(engine, shown), plot_grid(engine.shape[1]), shape, heading)
    return [mark.text for mark in figure.marks([()] * len(shown)) if isinstance(mark, marks.Label)]


def test_a_figures_large_and_small_ticks_have_a_common_factor():
    text = DRIFT.replace("length = 8, dt = 0.5", "length = 1e-7, dt = 2e-15")
    engine = start(text.replace('show = "a",', 'show = "a", range = [0, 2e8], axes = { x = "x (m)" },'))
    engine.advance(600)
    words = lettered(engine)
    assert {"x (10⁻⁹ m)", "100", "t (×10⁻¹²)", "0.5", "a (×10⁶)", "150"} <= set(words)
    assert not [each for each in words if "e+" in each or "e−" in each]


def test_a_lessons_figure_has_its_formula_and_says_its_title_once():
    engine = Simulation("signal", backend="cpu")._engine
    assert {"Draw a signal", "spectrum", *engine.preset.formula.splitlines()} <= set(
        lettered(engine, "panes")
    )
    assert lettered(engine)[0] == "Draw a signal"


def test_whole_numbers_have_whole_ticks_that_keep_clear_of_a_baseline():
    legend = Legend(Axes(Scale(-0.5, 32.5), None, ""))
    box, baseline = (0, 0, 800, 200), plots.Plot("a", ()).baseline_share
    found = marks.legend_marks(legend, (), "gray", box, (0, 0, 1, 1), (1, 1024), 13, 0, baseline)
    labels = [each for each in found if isinstance(each, marks.Label)]
    assert [each.text for each in labels] == ["5", "10", "15", "20", "25", "30"]
    assert all(each.at[1] < 200 * baseline for each in labels)


@pytest.mark.parametrize("shape", [(1, 64), (32, 64)])
def test_a_phase_has_its_bar_among_other_views(shape):
    engine = start(DRIFT.replace("colors =", 'unit = "m", colors =') + 'views.z = "exp(1j * a)"', shape=shape)
    engine.advance(10)
    shown = saving.labelled_views(engine, "a,z", still=True)[-1]
    assert shown.legend.bar.unit == "phase, in degrees"
    assert shown.bar_colors == engine.preset.views["z"].key.colors


def test_a_short_runs_history_fills_a_still(tmp_path):
    sim = Simulation.from_text(DRIFT, backend="cpu")
    first = sim.fields["a"][0]
    sim.save(tmp_path / "line.png", steps=18)
    with Image.open(tmp_path / "line.png") as picture:
        np.testing.assert_allclose(np.asarray(picture)[-1, 8::16, 2] / 127.5 - 1, first, atol=0.03)
    assert saving.labelled_views(sim._engine, None, still=True)[1].legend.axes.y[:2] == (9, 0)


@pytest.mark.parametrize("counts", [(5000,), (3, 700, 1, 2000), (400_000, 90_001)])
def test_a_saved_still_has_the_whole_run(tmp_path, counts):
    text = DRIFT.replace("roll(a, 1, axis=1) + 0.001 * noise()", f"a + 2 / {sum(counts)}")
    sim = Simulation.from_text(text.replace("0.8 * sin(pi * x)", "-1"), backend="cpu", dtype="float64")
    for count in counts:
        sim.step(count)
    sim.save(tmp_path / "line.png")
    with Image.open(tmp_path / "line.png") as picture:
        blue = np.asarray(picture)[round(0.36 * plots.SHAPE[0]) :, 500, 2] / 255
    np.testing.assert_allclose(blue, np.linspace(1, 0, len(blue)), atol=0.01)
    past = saving.labelled_views(sim._engine, None, still=True, whole_run=True)[1]
    assert past.legend.axes.y[:2] == pytest.approx((sum(counts) / 2, 0))


def test_a_reopened_lines_figure_has_only_the_history_since_then(tmp_path):
    Simulation.from_text(DRIFT, backend="cpu").save(tmp_path / "line.png", steps=601)
    sim = Simulation(tmp_path / "line.png", backend="cpu")
    (curve,) = saving.labelled_views(sim._engine, None, still=True, whole_run=True)
    assert curve.view.part == "curve"
    sim.step(3000)
    past = saving.labelled_views(sim._engine, None, still=True, whole_run=True)[1]
    assert past.legend.axes.y[:2] == (1800.5, 300.5)


def test_a_stack_of_lines_is_the_history_of_its_colours():
    stack = 'format = 1\nlayers.a.preset = "kuramoto-sivashinsky-1d"'
    engine = Simulation.from_text(stack, backend="cpu")._engine
    engine.advance(40)
    assert np.abs(engine.picture()[0, ::2].astype(int) - engine.frame()[0]).mean() < 2


def test_the_spectrum_is_read_off_its_axes(backend):
    engine = start(STILL, backend)
    engine.apply(commands.SetField("a", np.cos(np.pi * np.arange(64) / [[8], [2]]).T.dot([1, 0.01])[None]))
    signal = engine.preset.fields["a"].signal
    (levels,), axes = engine.evaluate(lines.spectrum(signal).channels), lines.spectrum_legend(signal).axes
    for frequency, size in (1 / 16, 1), (1 / 4, 0.01):
        level = levels[0, round(64 * axes.x.share(frequency))]
        assert axes.y.value((1 + plots.MARGIN - level) / (1 + 2 * plots.MARGIN)) == pytest.approx(
            size, rel=1e-3
        )


@pytest.mark.parametrize(("value", "height"), [("0.5 * exp(9j * x)", 0), ("[0.75, 0, 0]", 0.5)])
def test_a_complex_field_is_its_magnitude_and_a_vector_is_three_curves(value, height):
    engine = start(f'format = 1\nsize = "64x1"\nstep = "b = a"\nfields.a = "{value}"')
    row = np.flatnonzero(engine.picture()[:, 500, 0] > 200)[0]
    assert (1 + 2 * plots.MARGIN) * (1 - 2 * row / plots.SHAPE[0]) == pytest.approx(height, abs=0.01)


def test_a_line_fades_dims_and_blacks_out_as_any_picture_does():
    engine = start(DRIFT, shape=(32, 32))
    engine.apply(commands.CrossFade(State(STILL, "still.toml"), 1))
    engine.advance(30)
    halfway = engine.picture()
    engine.advance(30)
    whole = engine.picture()
    assert halfway.shape == whole.shape and 100 < halfway[..., 0].max() < 200 < whole[..., 0].max()
    engine.apply(commands.SetMaster(0.5))
    assert 0 < engine.picture().max() < 0.8 * whole.max()
    engine.apply(commands.SetBlackout(True))
    np.testing.assert_array_equal(engine.picture(), np.zeros_like(whole))
    engine.apply(commands.SetBlackout(False))
    engine.apply(commands.CrossFade(State(DRIFT, "flat.toml", (32, 32)), 1))
    engine.advance(30)
    assert engine.picture().shape == (32, 32, 3)


@pytest.mark.parametrize("cells", [64, 75])
def test_a_contact_sheet_has_each_members_curve(backend, cells):
    levels = (0.2, -0.4, 0.6, 0.8)
    sheet = Sheet(State(STILL, "p.toml", (1, cells)), [{"level": each} for each in levels], backend)
    pixels = np.asarray(sheet.draw())
    tiles = pixels.view(np.uint8).reshape(2, len(pixels) // 2, 2, -1, 4).swapaxes(1, 2)
    found = [traced(tile)[tile.shape[1] // 2] for line in tiles for tile in line]
    assert found == pytest.approx(levels, abs=0.02)


@pytest.mark.parametrize("legend", [False, True])
def test_a_sweeps_sheet_has_curves(tmp_path, legend):
    sim = Simulation.from_text(STILL, backend="cpu")
    sweep(
        sim,
        {"level": [0.2, 0.9]},
        1,
        {"top": "max(a)"},
        output=tmp_path / "s.png",
        legend=legend,
        progress=False,
    )
    with Image.open(tmp_path / "s.png") as sheet:
        picture = np.asarray(sheet.convert("RGB")).astype(int)
    assert ((picture.min(2) > 190).mean() > 0.9) == legend  # on white, tiles and all
    assert (picture[..., 2] - picture[..., 0] > (30 if legend else 60)).any(
        1
    ).sum() > 50  # rows that the fill reaches


def test_the_analyser_finds_a_lines_wave_and_its_gain():
    engine = start(DRIFT.replace("0.8 * sin(pi * x)", "exp(8j * pi * x)"))
    signal = engine.preset.fields["a"].signal
    profile = readouts.radial_power(engine, Analyser(), signal)
    assert profile.frequencies[profile.power.argmax()] == 1 / 8
    assert readouts.spectrum_extent(engine, Analyser(), signal).zoom > 1
    engine = Simulation("kuramoto-sivashinsky-1d", backend="cpu")._engine
    engine.apply(commands.SetField("u", np.zeros(engine.shape)))
    gain = small_signal_gain(Probe.of(engine))
    assert gain.wavelength * 150 / 512 == pytest.approx(2 * np.pi * 2**0.5, rel=0.03)


def test_another_size_resamples_a_line(tmp_path):
    Simulation.from_text(DRIFT, backend="cpu").save(tmp_path / "line.png", steps=1)
    for shape in (1, 128), (16, 128):
        field = Simulation(tmp_path / "line.png", shape, backend="cpu").fields["a"]
        expected = 0.8 * np.sin(np.pi * ((np.arange(128) - 0.5) / 2 - 33) / 32)
        np.testing.assert_allclose(field, np.broadcast_to(expected, shape), atol=0.01)


def test_a_plot_compiles_for_cuda():
    pytest.importorskip("cuda.bindings", reason="NVIDIA's compiler is not installed")
    from tests.backends.cuda.test_compiles import assert_compile

    engine = start(DRIFT)
    pixels = plots.picture(engine.settings.plot(engine.view()), 64, plots.SHAPE, 1).pixels
    assert_compile(cuda_sources(make_plan((pixels,), plots.SHAPE, GPU)))


def test_a_wave_is_read_out_in_the_units_of_the_spectrums_axis():
    words = readouts.Wave(1 / 8, 0, 0.5).words(0.25, on_line=True)
    assert words == "wavelength 2 (8 cells)  ·  k 3.142  ·  amplitude 0.5"


@pytest.mark.parametrize("reynolds", [100, 1000, 3200])
def test_the_cavity_is_stable_on_one_row(reynolds):
    sim = Simulation("cavity", (1, 64), params={"reynolds": reynolds}, backend="cpu")
    sim.step(3000)
    before = sim.fields["w"]
    sim.step()
    assert np.abs(sim.fields["w"] - before).max() < 0.001 * np.abs(before).max()


@pytest.mark.parametrize(("show", "derived"), [("a", ""), ("a * a", "a * a"), ("a + 0j", "A magnitude")])
def test_only_a_fields_own_curve_can_be_drawn(show, derived):
    engine = start(STILL.replace('show = "a"', f'show = "{show}"'))
    assert plots.derived_quantity(engine.settings.plot(engine.view()), engine.preset.fields) == derived
