"""Axes lie on their values, the spectrum pane fits itself, and the dot and the sliders can be dragged."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from playground import Simulation
from playground.analysis.analyser import Analyser
from playground.analysis.marks import Label, legend_marks, ticks
from playground.core.language.legends import Scale
from playground.ui.geometry import PanZoom, Rect
from playground.ui.panes import PlacedPane
from tests.ui.harness import within

PLAID = """format = 1
step = "a = cos(2 * pi * k * col / width) + cos(2 * pi * k * row / height)"
[fields]
a = "0"
[params]
k = { value = 4, min = 4, max = 50, step = 1 }
"""


@pytest.mark.parametrize("shape", [(64, 64), (45, 63)])
@pytest.mark.parametrize("zoom", [1, 5])
def test_each_tick_is_over_the_bin_of_its_frequency(shape, zoom):
    analyser, pan_zoom, box = Analyser(), PanZoom(), Rect(100, 50, 600, 600)
    pan_zoom.magnify(zoom, (0.7, 0.4))
    placed = PlacedPane(None, box, pan_zoom, shape)
    found = legend_marks(analyser.legend, (), "inferno", box, pan_zoom.region, shape, 14, 0)
    for axis, anchor in enumerate([(0.5, 1), (0, 0.5)]):
        labels = [mark for mark in found if isinstance(mark, Label) and mark.anchor == anchor]
        assert len(labels) >= 3
        for label in labels:
            frequency = analyser.frequency_at(placed.cell_at(label.at), shape)[axis]
            assert float(label.text.replace("−", "-")) == pytest.approx(frequency, abs=1e-6)


@settings(derandomize=True, deadline=None)
@given(st.floats(1e-30, 1e30), st.floats(1e-30, 1e30), st.booleans(), st.floats(0, 1e4))
def test_any_scale_has_a_bounded_number_of_ticks(start, end, log, room):
    found = ticks(Scale(start, end, log), 0, 1, room)
    assert len(found) <= 45 and found == sorted(found)


def test_the_spectrum_fits_itself_until_the_user_zooms(launch, tmp_path):
    def zoom_is(zoom):
        window.wait(lambda: window.inspect()["zoom"] == zoom, f"zoom {zoom}")

    def set_k(share):
        with window.dragging(*[within(window.box("param.k"), each) for each in (0.5, share)]):
            window.wait(lambda: window.inspect()["params"]["k"] == (50 if share > 1 else 4))

    (path := tmp_path / "plaid.toml").write_text(PLAID)
    window = launch(path, "--size", "128")
    window.press("q")
    zoom_is(4)
    set_k(1.02)
    zoom_is(1)
    window.press("equal")
    zoom_is(1.5)
    set_k(-0.02)
    step = window.inspect()["step"]
    window.wait(lambda: window.inspect()["step"] > step + 200, "time for a fit")
    assert window.inspect()["zoom"] == 1.5


def test_the_waves_dot_is_dragged_on_its_spectrum(launch):
    def dot():
        fields = Simulation(window.save(), backend="cpu").fields
        return [round(float(fields[name].max())) for name in ("across", "down")]

    window = launch("wave", "--size", "128")
    pane = window.pane(1)
    with window.dragging(within(pane, 0.75, 0.6), within(pane, 0.35, 0.85)):
        window.wait(lambda: dot() == [-3, 7], "dot under the pointer")
    step = window.inspect()["step"]
    window.move(*within(pane, 0.9, 0.1))
    window.wait(lambda: window.inspect()["step"] > step + 20, "steps")
    assert dot() == [-3, 7]


def test_the_editor_leaves_the_sliders_within_reach(launch, tmp_path):
    (path := tmp_path / "plaid.toml").write_text(PLAID)
    window = launch(path, "--size", "32")
    window.press("e")
    editor = window.box("editor panel")
    window.wait(lambda: editor.holds(window.box("param.k").start), "slider in the editor")
    with window.dragging(*[within(window.box("param.k"), share) for share in (0.5, 1.02)]):
        window.wait(lambda: window.inspect()["params"]["k"] == 50, "moved slider")
