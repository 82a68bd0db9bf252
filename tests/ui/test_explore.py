"""The contact sheet and the plot of measures, in the real window."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from playground.formats.state import State
from playground.timeline.traces import SAMPLE
from playground.ui.features import measures
from playground.ui.features.sheet import figures
from playground.ui.geometry import Rect
from playground.workspace import readings
from tests.core.language.texts import preset
from tests.ui import known
from tests.ui.harness import REST, small, within
from tests.ui.test_presets import ROUTES
from tests.ui.test_projector import shows_only

# Its red and green are its parameters, and its blue is a still ramp.
SWATCH = """
format = 1
size = "32x32"
step = "a = a + 1"
[fields]
a = "0"
[params]
red = { value = 0.5, min = 0, max = 1 }
green = { value = 0.5, min = 0, max = 1 }
[views.swatch]
show = ["red", "green", "col / width"]
"""


def sheet_with(window, **wanted):
    def found():
        sheet = window.inspect()["sheet"]
        return sheet and wanted.items() <= sheet.items() and sheet

    return window.wait(found, f"sheet with {wanted}")


def tile(window, sheet, member):
    row, col = divmod(member, side := sheet["side"])
    return within(window.pane(), (col + 0.5) / side, (row + 0.5) / side)


def shows_its_looks(window, sheet):
    wanted = [[255 * look["red"], 255 * look["green"]] for look in sheet["looks"]]

    def error():
        screen, side = window.look(window.pane()), sheet["side"]
        rows, cols = (((np.arange(side) + 0.4) * length / side).astype(int) for length in screen.shape[:2])
        return np.abs(screen[rows][:, cols, :2].reshape(-1, 2) - wanted).max()

    window.wait(lambda: error() <= 2, "each member's colour in its place")


def test_the_sheet_breeds_by_itself_towards_a_picture(launch, tmp_path):
    Image.linear_gradient("L").save(tmp_path / "ramp.png")
    window = launch(known.preset(tmp_path, SWATCH.replace("step =", "speed = 40\nstep =")))
    window.press("8")
    sheet_with(window, generation=1)
    window.press("l")
    window.typing_in("search")
    window.type(str(tmp_path / "ramp.png"))
    window.press("Return")
    window.wait(lambda: window.inspect()["sheet"]["generation"] > 1, "generation of its own")
    window.in_modes("sheet")


@pytest.mark.parametrize(("back_end", "route"), ROUTES)
def test_choosing_breeding_going_back_adopting_and_undoing(launch, tmp_path, back_end, route):
    window = launch(known.preset(tmp_path, SWATCH), "--backend", back_end, "--display", route)
    window.press("8")
    first = sheet_with(window, generation=1)
    shows_its_looks(window, first)
    waiting = window.inspect()["step"]
    for member in (5, 2):
        window.click(*tile(window, first, member), button=3)
        window.wait(lambda member=member: member in window.inspect()["chosen"])
    window.box("member.red")
    window.click_on("breed")
    assert sheet_with(window, generation=2)["looks"][:2] == [first["looks"][5], first["looks"][2]]
    window.press("BackSpace")
    again = sheet_with(window, generation=1, looks=first["looks"])
    assert again["step"] > first["step"] and window.inspect()["step"] == waiting
    window.click(*tile(window, first, 6))
    window.wait(lambda: window.inspect()["params"] == first["looks"][6], "the adopted values")
    window.in_modes()
    window.press("u")
    window.wait(lambda: window.inspect()["params"] == {"red": 0.5, "green": 0.5}, "the old values")
    window.press("8")  # the undoing has paused the loop
    window.wait(lambda: (window.inspect()["sheet"] or first)["step"] > again["step"] + 30, "a moving sheet")
    window.press("Escape")
    assert known.reopened(window.save()).steps == waiting
    assert window.errors == ""


def test_a_map_from_the_keyboard_leaves_saved_frames_and_the_size_alone(launch, tmp_path):
    window = launch(known.preset(tmp_path, SWATCH), "--size", "320x180")
    window.press("8", "m")
    sheet = sheet_with(window, generation=0)
    assert (sheet["looks"][0], sheet["looks"][-1]) == ({"red": 0, "green": 1}, {"red": 1, "green": 0})
    shows_its_looks(window, sheet)
    assert (known.reopened(window.save()).frame()[..., :2] == 128).all()
    window.press("x")
    window.wait(lambda: list(window.inspect()["sheet"]["looks"][0]) == ["green", "red"], "swapped axes")
    window.press("Right", "Left", "s", "b")  # the top right member
    window.wait(lambda: window.inspect()["sheet"]["looks"][0]["green"] > 0.8, "a closer map")
    window.press("Return")
    adopted = known.reopened(window.save())
    assert (dict(adopted.params), adopted.frame().shape) == ({"red": 1, "green": 1}, (180, 320, 3))


def test_a_show_runs_on_and_the_projector_never_has_the_sheet(projecting, tmp_path):
    swatch = known.preset(tmp_path, SWATCH)
    window = projecting(swatch)
    window.press("8")
    first, step = sheet_with(window, generation=1), window.inspect()["step"]
    window.wait(lambda: (now := window.inspect())["step"] > step and now["sheet"]["step"] > first["step"])
    shows_only(window, known.reopened(swatch).frame())


@pytest.mark.gpu
def test_the_gpu_runs_64_members_of_256_cells_a_side(launch):
    window = launch("fft", "--size", "512", "--backend", "cuda", "--display", "interop")
    window.press("8")
    sheet = sheet_with(window, side=8, shape=[256, 256])
    window.wait(lambda: window.inspect()["sheet"]["step"] > sheet["step"] + 300, "300 steps")
    for member in range(0, 64, 9):
        assert window.look(Rect(*tile(window, sheet, member), 0, 0).inset(-20)).std(axis=(0, 1)).max() > 5
    assert window.errors == ""


def test_measures_are_plotted_typed_and_rewound(launch, tmp_path):
    window = launch(known.preset(tmp_path, known.COUNTER), "--measure", "twice=2 * max(a)")

    def trace(name):
        return (window.inspect()["traces"] or {}).get(name, [])

    window.wait(lambda: len(trace("twice")) > 20, "samples")
    assert all(value == 2 * step for _, step, value in trace("twice"))
    window.click_on("typed measure")
    window.typing_in("typed measure")
    window.type("a")
    window.press("Return")
    window.complained("measure 'a' is not a scalar")
    window.click_on("typed measure")
    window.typing_in("typed measure")
    window.press("End", "BackSpace")  # a text box can miss a quick Ctrl+A in a slow frame
    window.type("low = -min(a)")
    window.press("Return")
    window.wait(lambda: len(trace("low")) > 5, "the typed measure")
    window.move(*REST)
    window.press("comma", "comma")
    place = window.wait(
        lambda: (at := window.inspect()["rewound_to"]) and trace("low")[-1][0] == at + 2 and at
    )
    plots = window.box("measure plots")
    window.wait(lambda: (window.look(plots) == measures.COLORS[3]).all(axis=2).any(), "its lane")
    window.press("Right")
    window.wait(lambda: trace("low")[-1][0] == place + 1, "a new future")
    window.press("shift+m", "8")
    window.wait(lambda: "no parameter to vary" in (window.inspect()["notice"] or ""))
    window.in_modes()


@small
def test_a_bad_measure_is_refused_before_the_window_opens(launch):
    window = launch("fft", "--size", "16", "--measure", "s=a", ready=False)
    assert window.finish() != 0 and "measure 's' is not a scalar" in window.errors


def test_typed_measures_are_named_and_those_of_another_preset_are_passed_over():
    assert readings.parse_measure(" peak= max(a) ") == ("peak", "max(a)")
    assert readings.parse_measure("n == 3") == ("n == 3", "n == 3")
    complex_field = State(preset("z = 1j * z", z="1j * noise()"), "p.toml").preset
    plotted = readings.plotted_measures(complex_field, {"other": "mean(b)", "own": "max(abs(z))"})
    assert list(plotted) == ["mean of z", "std of z", "own"]


def test_a_curve_breaks_at_a_reset_a_gap_and_a_value_that_is_not_finite():
    rows = [(1, 1, 0), (2, 2, 0), (3, 1, 0), (4, 2, 0), (5, 3, np.inf), (6, 4, 0), (7, 5, 0), (90, 88, 0)]
    runs = measures.runs(np.array(rows, SAMPLE))
    assert [run["place"].tolist() for run in runs] == [[1, 2], [3, 4], [6, 7], [90]]


@given(st.lists(st.floats(width=32), max_size=40))
def test_any_values_fit_their_lane_and_thinning_keeps_the_extremes(values):
    values = np.array(values, np.float32)
    (low, high), finite = measures.extent(values), values[np.isfinite(values)].astype(float)
    assert low < high and ((low <= finite) & (finite <= high)).all()
    if len(finite):
        kept = measures.thinned(np.arange(len(finite)) / 9, finite)[:, 1]
        assert (kept.min(), kept.max()) == (finite.min(), finite.max())


def test_an_axis_has_the_digits_that_tell_its_values_apart():
    assert figures([-0.5, 1 / 3]) == ["−0.5", "0.333"]
    assert figures([1.00011, 1.00022]) == ["1.0001", "1.0002"]
