"""A picture with its legend: what the axes, bar and notes say is true, and nothing overlaps at any size."""

from itertools import combinations

import imagecodecs
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from playground import Simulation
from playground.analysis import figures, marks
from playground.analysis.grid_axes import cell_scale
from playground.cli import main
from playground.core.language.legends import Axes, ColourBar, Legend
from playground.export import figures as drawing
from playground.export import saving
from playground.formats import stills
from tests.analysis.lessons import LESSONS
from tests.loops import decoded

PRESET = """format = 1
title = "Trial"
size = "48x32"
step = "a = a + 0.01 * (col >= 0)"
[fields]
a = "(col + row) / 100"
z = "exp(2j * pi * (col - 23.5) / 48)"
w = "cos(2 * pi * (3 * col / 48 + 2 * row / 32))"
[views]
a = { show = "a", range = [0, 2], colors = "viridis", note = "step {n}" }
spot = { show = "(col == 30) & (row == 10)", range = [0, 1], colors = ["black", "red"] }
twice = { show = "2 * a" }
"""
FINISHED = f"{PRESET}[finish]\nvignette = 0.9\n"


@pytest.fixture
def sim():
    return Simulation.from_text(PRESET, backend="cpu")


@pytest.fixture
def saved(tmp_path):
    def save(sim, **options):
        sim.save(tmp_path / "figure.png", legend=True, **options)
        return imagecodecs.png_decode((tmp_path / "figure.png").read_bytes())

    return save


def layout(sim, view, shape):
    shown = saving.labelled_views(sim._engine, view, still=True)
    figure = figures.lay_out(drawing.panels(sim._engine, shown), sim.shape, shape[:2])
    return figure, figure.marks([each.legend.longest_lines for each in shown])


def inside(picture, box):
    return picture[box.top : box.top + box.height, box.left : box.left + box.width]


def ticks(found, side):
    """The places of the numbers that stand on one side of a line, by their values."""
    anchor, axis = ((1 - side[0]) / 2, (1 - side[1]) / 2), abs(side[0])
    numbers = (each for each in found if isinstance(each, marks.Label) and each.text[-1:].isdigit())
    return {float(each.text.replace("−", "-")): each.at[axis] for each in numbers if each.anchor == anchor}


def value_at(places, place):
    return np.polyval(np.polyfit(list(places.values()), list(places), 1), place)


def test_the_picture_is_whole_and_unchanged_inside_its_axes(simulate, saved):
    sim = simulate(PRESET, (384, 512))
    picture = saved(sim)
    (box,) = layout(sim, None, picture.shape)[0].boxes
    np.testing.assert_array_equal(inside(picture, box), sim.frame())
    assert (picture[[0, -1]] == 255).all() and (picture[:, [0, -1]] == 255).all()


@pytest.mark.parametrize("shape", [None, (200, 300), (1500, 900)])
def test_the_axes_say_where_a_cell_is(sim, saved, shape):
    picture = saved(sim, view="spot", shape=shape)
    assert shape in (None, picture.shape[:2])
    figure, found = layout(sim, "spot", picture.shape)
    (box,) = figure.boxes
    rows, cols = np.nonzero(inside(picture, box)[..., 0] > 127)
    assert value_at(ticks(found, marks.DOWN), box.left + cols.mean() + 0.5) == pytest.approx(30, abs=0.15)
    assert value_at(ticks(found, marks.LEFT), box.top + rows.mean() + 0.5) == pytest.approx(10, abs=0.15)


def test_a_spectrum_is_zoomed_and_its_axes_give_the_waves_frequency(saved):
    sim = Simulation.from_text(PRESET, (256, 256), backend="cpu")
    sim.fields["a"] = np.cos(2 * np.pi * np.tensordot([6, 10], np.indices((256, 256)), 1) / 256)
    picture = saved(sim, view="spectrum")
    figure, found = layout(sim, "spectrum", picture.shape)
    (box,) = figure.boxes
    rows, cols = np.nonzero(inside(picture, box)[..., 1] > 200)
    rows, cols = (each[cols > box.width / 2].mean() + 0.5 for each in (rows, cols))
    assert cols > 0.7 * box.width
    assert 256 * value_at(ticks(found, marks.DOWN), box.left + cols) == pytest.approx(10, abs=0.1)
    assert 256 * value_at(ticks(found, marks.LEFT), box.top + rows) == pytest.approx(6, abs=0.1)


@pytest.mark.parametrize(
    ("text", "view", "value"),
    [(PRESET, "a", 0.4), (FINISHED, "a", 0.4), (PRESET, "twice", 0.8), (PRESET, "z", 48.75)],
)
def test_a_value_can_be_read_off_the_colour_bar(saved, text, view, value):
    sim = Simulation.from_text(text, backend="cpu")
    picture = saved(sim, view=view).astype(int)
    figure, found = layout(sim, view, picture.shape)
    (box,) = figure.boxes
    colour = inside(picture, box)[int(10.5 / 32 * box.height), int(30.5 / 48 * box.width)]
    bar = picture[box.top : box.top + box.height, box.left + box.width + round(1.1 * figure.em)]
    levels = ticks(found, marks.RIGHT)
    read = value_at(levels, box.top + np.abs(bar - colour).sum(1).argmin() + 0.5)
    assert read == pytest.approx(value, abs=0.01 * np.ptp(list(levels)))


def test_a_bar_is_named_by_what_the_view_shows(sim):
    assert saving.labelled_views(sim._engine, "twice")[0].legend.bar == ColourBar.even(-1, 1, "2 * a")


def test_a_finish_that_the_user_set_stays_and_the_bar_goes():
    engine = Simulation.from_text(FINISHED, backend="cpu", finish={"bloom": 1})._engine
    (shown,) = saving.labelled_views(engine, None)
    assert shown.view == engine.view() and shown.legend.bar is None


@pytest.mark.parametrize("shape", [None, (8, 8), (700, 2600)])
def test_it_reopens_as_its_state(sim, saved, tmp_path, shape):
    sim.step(7)
    saved(sim, view="panes", shape=shape, dpi=300)
    again = Simulation(tmp_path / "figure.png", backend="cpu")
    assert (again.steps, again.shape) == (7, sim.shape)
    np.testing.assert_array_equal(again.fields["a"], sim.fields["a"])


@pytest.mark.parametrize("shape", [(60, 70), (900, 1400)])
def test_sixteen_bits_give_the_same_figure_more_finely(sim, saved, shape):
    coarse, fine = (saved(sim, shape=shape, depth=depth) for depth in (8, 16))
    assert np.abs(fine / 257 - coarse).max() < 3 and (fine % 257).any()


def test_the_bands_of_a_print_leave_no_seam(sim, saved, monkeypatch):
    whole = saved(sim, view="panes", shape=(900, 1100))
    monkeypatch.setattr(drawing, "_BAND_ROWS", 13)
    np.testing.assert_array_equal(saved(sim, view="panes", shape=(900, 1100)), whole)


def test_type_is_drawn_anew_for_a_print(sim, saved):
    def share_of_grey(shape):
        title = saved(sim, shape=shape)[: layout(sim, None, shape)[0].boxes[0].top, :, 0]
        return ((title > 100) & (title < 240)).sum() / (title < 240).sum()

    assert share_of_grey((1800, 2400)) < 0.3 * share_of_grey((300, 400))


def test_a_films_notes_change_and_its_layout_does_not(sim, saved, tmp_path):
    sim.copy().save(tmp_path / "film.mp4", steps=3, legend=True)
    sim.save(tmp_path / "f%d.png", steps=10, every=5, legend=True)
    first, last = (imagecodecs.png_decode((tmp_path / f"f{index}.png").read_bytes()) for index in (0, 1))
    np.testing.assert_array_equal(last, saved(sim))
    (box,) = layout(sim, None, last.shape)[0].boxes
    changed = (first != last).any(2)
    assert changed[: box.top].any() and not changed[box.top + box.height :].any()
    assert np.shape(decoded(tmp_path / "film.mp4")[0]) == (3, *last.shape)


def test_a_seamless_loop_has_its_legend_in_every_frame(sim, tmp_path):
    sim.save(tmp_path / "f%02d.png", steps=6, loop=True, legend=True, shape=(200, 300))
    frames = [imagecodecs.png_decode(each.read_bytes()) for each in sorted(tmp_path.glob("f*.png"))]
    below = sum(layout(sim, None, (200, 300))[0].boxes[0][1::2])
    assert len(frames) == 6 and frames[0][below:].min() < 50
    assert all(np.abs(each[below:].astype(int) - frames[0][below:]).max() <= 8 for each in frames)


def test_the_command_line_draws_it_and_warns_where_it_cannot(sim, saved, tmp_path, caplog):
    (source := tmp_path / "trial.toml").write_text(PRESET)
    for name in "a.png", "a.npz":
        with pytest.raises(SystemExit, match="0"):
            main(["render", str(source), "--legend", "--backend", "cpu", "-o", str(tmp_path / name)])
    np.testing.assert_array_equal(imagecodecs.png_decode((tmp_path / "a.png").read_bytes()), saved(sim))
    assert stills.read_state(tmp_path / "a.png") and "--legend is for a picture" in caplog.text


def extent(label, em):
    width, height = em * figures.text_width(label.text, label.style), 0.9 * em
    width, height = (height, width) if label.turned else (width, height)
    left, top = label.at[0] - label.anchor[0] * width, label.at[1] - label.anchor[1] * height
    return left, top, width, height


def assert_nothing_overlaps(figure, found):
    labels = [each for each in found if isinstance(each, marks.Label) and each.text]
    places = [
        *((extent(each, figure.em), each.text) for each in labels),
        *((each, "") for each in figure.boxes),
    ]
    for (left, top, width, height), text in places:
        assert 0 <= left <= figure.shape[1] - width and 0 <= top <= figure.shape[0] - height, text
    for (one, text), (other, other_text) in combinations(places, 2):
        apart = (one[i] + one[i + 2] <= other[i] or other[i] + other[i + 2] <= one[i] for i in (0, 1))
        assert any(apart), (text, other_text)


@pytest.mark.parametrize("entry", LESSONS, ids=lambda entry: entry.name)
def test_no_lesson_has_words_that_collide_or_leave_the_page(entry):
    sim = Simulation(entry.name, (16, 16), backend="cpu")
    for shape in (1080, 1920), (1920, 1080), (270, 480):
        assert_nothing_overlaps(*layout(sim, "panes", shape))


sides = st.integers(8, 4000)


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.tuples(sides, sides), st.tuples(st.integers(240, 9000), st.integers(240, 9000)), st.integers(1, 4),
       st.floats(-1e9, 1e9), st.floats(1e-3, 1e3))  # fmt: skip
def test_nothing_collides_for_any_grid_page_and_range(grid, shape, count, low, span):
    bar = ColourBar.even(low, low + span * max(abs(low), 1e-9), "a rather long name for a unit " * 3)
    panel = figures.Panel(
        "A title " * 12, Legend(Axes(*map(cell_scale, grid[::-1]), "column", "row"), bar), "viridis"
    )
    figure = figures.lay_out((panel,) * count, grid, shape)
    assert_nothing_overlaps(figure, figure.marks([()] * count))
