"""The analyser, the editor and the tour, by real keys and mouse."""

import numpy as np
import pytest
from PIL import Image

from playground import Simulation
from playground.files import presets
from playground.ui.geometry import Box
from playground.ui.lab.analysis import arranged
from tests.ui import known
from tests.ui.harness import STAGE, pane_boxes, within

SOURCE, SPECTRUM, PLOT = pane_boxes(2, arrangement=arranged)
PANEL = {"source": (140, 105), "ring": (146, 325), "boost": (55, 355), "clear": (212, 415)}
EDITOR = {"show": (540, 67), "title": (700, STAGE.end[1] - 25)}
SAVE_BUTTON = Box(1100, STAGE.end[1] - 38, 160, 26)

GRATINGS = """
format = 1
size = "128x128"
step = "a = 0.5 * cos(2 * pi * (7 * col + 4 * row) / 128) + 0.25 * cos(2 * pi * col / 4)"
[fields]
a = "0"
"""
FADING = GRATINGS.replace(GRATINGS.split('"')[3], "a = tanh(0.95 * a + 0.001 * noise())")
COUNTING = '''format = 1
size = "32x32"
step = """
half = a / 2
b = 1
"""
[fields]
a = "noise()"
b = "0"
'''


@pytest.fixture
def lab(launch, tmp_path):
    def start(text, *options):
        source = known.preset(tmp_path, text) if "\n" in text else text
        return launch(source, *options, program=("-m", "tests.ui.lab_spy"))

    return start


def analyse(window):
    window.press("7")
    window.printed("Spectrum: magnitude")
    window.move(*within(SPECTRUM))
    window.printed("amplitude")
    window.press("0")  # the whole spectrum


def at_bin(across, down):
    return within(SPECTRUM, (64.5 + across) / 128, (64.5 + down) / 128)


def amplitudes(window):
    """Of the two gratings, after a step. The first key may share a frame with the end of a drag."""
    window.press("Right", "Right")
    spectrum = np.abs(np.fft.fft2(known.reopened(window.save()).fields["a"])) * 2 / 128**2
    return pytest.approx((spectrum[4, 7], spectrum[0, 32]), abs=1e-4)


def option(window, control, index):
    top_of_list = Box(control[0] - 40, control[1] + 13, 20, 2)
    before = window.look(top_of_list)
    window.click(*control)
    window.wait(lambda: (window.look(top_of_list) != before).any(), "open list")
    window.click(control[0], control[1] + 33 + 20 * index)
    window.wait(lambda: (window.look(top_of_list) == before).all(), "closed list")


def end_of_line(window, line):
    window.click(1100, 84 + 17 * line)


def test_a_grating_is_read_out_painted_out_and_brought_back(lab):
    window = lab(GRATINGS)
    analyse(window)
    window.move(*at_bin(7, 4))
    window.printed("readout: 15.9 cells at 30°  ·  f 0.0630  ·  amplitude 0.5\n")
    window.drag(at_bin(-7, -9), at_bin(-7, -4), at_bin(-7, 1))  # on its mirror image
    window.printed("Mask as a kernel")
    assert amplitudes(window) == (0, 0.25)
    window.click(*at_bin(32, 0))
    assert amplitudes(window) == (0, 0)
    window.click(*at_bin(7, 4), button=3)
    assert amplitudes(window) == (0.5, 0)
    window.click(*PANEL["clear"])
    assert amplitudes(window) == (0.5, 0.25)
    window.press("ctrl+z", "ctrl+z", "ctrl+z")
    assert amplitudes(window) == (0, 0.25)
    window.press("ctrl+z")
    assert amplitudes(window) == (0.5, 0.25)


def test_a_boosted_ring_is_predicted_and_then_grows(lab):
    window = lab(FADING)
    analyse(window)
    window.printed("verdict: No faint wave grows")
    window.click(*PANEL["ring"])
    window.click(*PANEL["boost"])
    window.click(*at_bin(0, 32))
    window.printed("cells long should win")
    assert float(window.output.split("verdict: Waves ")[1].split()[0]) == pytest.approx(4, rel=0.1)
    window.wait(lambda: window.look(SOURCE).std(axis=(0, 1)).max() > 15, "pattern")
    spectrum = np.abs(np.fft.fft2(known.reopened(window.save()).fields["a"]))
    row, col = np.unravel_index(spectrum.argmax(), spectrum.shape)
    assert np.hypot(*np.fft.fftfreq(128)[[row, col]]) == pytest.approx(0.25, abs=0.025)


def test_a_warp_has_no_gain_and_every_source_shows(lab, tmp_path):
    Image.linear_gradient("L").save(tmp_path / "ramp.png")
    window = lab(FADING.replace("0.95 * a", "warp(a, 0.1)"), "--image", f"a={tmp_path / 'ramp.png'}")
    analyse(window)
    window.printed("verdict: No gain to predict: the step turns, zooms or warps")
    option(window, PANEL["source"], 1)
    window.printed("panes: Your picture")
    window.wait(lambda: np.diff(window.look(SOURCE)[60::60, 300].astype(int).sum(axis=1)).min() > 50, "ramp")
    option(window, PANEL["source"], 3)
    window.printed("panes: Gabor patch")
    option(window, PANEL["source"], 8)
    window.printed("panes: An expression")
    window.click(140, 135)
    window.press("End", "End", *["BackSpace"] * 30)
    window.type("3 * sin(2 * pi * row / 8)")
    window.press("Return")
    window.move(*at_bin(0, 16))
    window.printed("readout: 8 cells at 90°  ·  f 0.1250  ·  amplitude 3\n")


def test_edits_take_over_and_a_bad_one_is_shown_while_the_loop_runs_on(lab):
    window = lab(COUNTING)
    first = known.reopened(window.save())
    window.press("e")
    window.wait(lambda: window.look(SAVE_BUTTON).max() > 200, "editor")
    end_of_line(window, 5)
    window.type(" + hlaf")
    window.printed("editor: Line 5: unknown name 'hlaf'; did you mean 'half'?")
    window.press("Escape")  # leaves the box, with what was typed still in it
    during = known.reopened(window.save())
    assert during.steps > first.steps and (during.fields["b"] == 1).all()
    good = window.output.count("editor: Edits take over")
    end_of_line(window, 5)
    window.press(*["BackSpace"] * 3)
    window.type("alf")
    window.printed("editor: Edits take over", good + 1)
    option(window, EDITOR["show"], 1)
    window.printed("; half = -")
    window.click(*EDITOR["title"])
    window.type("Half again")
    window.press("Return")
    window.printed("Saved ", 3)
    window.press("Right")
    after = known.reopened(window.save())
    np.testing.assert_array_equal(after.fields["a"], first.fields["a"])
    np.testing.assert_array_equal(after.fields["b"], 1 + first.fields["a"] / 2)
    assert "b = 1 + half" in presets.find("Half again").text


def test_the_file_is_watched_even_while_the_box_has_the_keys(lab, tmp_path):
    window = lab(COUNTING)
    known.preset(tmp_path, COUNTING.replace("b = 1", "b = 1 +"))
    window.complained("known.toml:5:")
    window.press("e")
    window.wait(lambda: window.look(SAVE_BUTTON).max() > 200, "editor")
    end_of_line(window, 5)
    known.preset(tmp_path, COUNTING.replace("b = 1", "b = 7"))
    window.printed("editor: Edits take over", 2)
    window.press("Right")
    assert (known.reopened(window.save()).fields["b"] == 7).all()


def test_the_tour_turns_its_pages_and_carries_ones_picture(lab, tmp_path):
    Image.radial_gradient("L").save(tmp_path / "dot.png")
    window = lab(GRATINGS, "--size", "64", "--image", f"a={tmp_path / 'dot.png'}")
    window.press("t")
    window.printed("full screen: True")
    lessons = [entry.name for entry in presets.listing() if entry.category == "lessons"]
    for name in lessons[1:]:
        window.press("Right")
        window.printed(f"mode {name}")
    window.press("Right", "Left")
    window.printed(f"mode {lessons[-2]}", 2)
    picture = Simulation(window.save(), backend="cpu").fields["a"]
    assert picture[32, 32] < 0.05 < 0.95 < picture[0, 0]
    window.press("Escape")
    window.printed("full screen: False", 2)
    assert window.quit() == 0
    assert not window.errors
