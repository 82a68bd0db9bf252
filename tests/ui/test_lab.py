"""The analyser, the editor and the tour, by real keys and mouse."""

import numpy as np
import pytest
from PIL import Image

from playground import Simulation
from playground.formats import drafts, presets
from playground.ui.code.drawing import MARGIN, ROW_HEIGHT
from playground.ui.geometry import Rect
from tests.ui import known
from tests.ui.harness import small, within

SOURCE, SPECTRUM = 0, 1  # the analyser's panes
STEP_LINE = 4  # the first that the editor shows of COUNTING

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
        return launch(source, *options, program="tests.ui.lab_spy")

    return start


def analyse(window):
    window.press("7")
    window.printed("Spectrum: magnitude")
    window.move(*within(window.pane(SPECTRUM)))
    window.printed("amplitude")
    window.press("0")  # the whole spectrum


def at_bin(window, across, down):
    return within(window.pane(SPECTRUM), (64.5 + across) / 128, (64.5 + down) / 128)


def amplitudes(window):
    """Of the two gratings, after a step. The first key may share a frame with the end of a drag."""
    window.press("Right", "Right")
    spectrum = np.abs(np.fft.fft2(known.reopened(window.save()).fields["a"])) * 2 / 128**2
    return pytest.approx((spectrum[4, 7], spectrum[0, 32]), abs=1e-4)


def end_of_line(window, line):
    code = window.box("code")
    window.click(within(code, 0.8)[0], code.top + MARGIN + ROW_HEIGHT * (line - STEP_LINE + 0.5))


def test_a_grating_is_read_out_painted_out_and_brought_back(lab):
    window = lab(GRATINGS)
    analyse(window)
    window.move(*at_bin(window, 7, 4))
    window.printed("readout: 15.9 cells at 30°  ·  f 0.0630  ·  amplitude 0.5\n")
    bar = Rect(window.pane(1).end[0] - 15, window.pane(1).top + 45, 3, 60)
    unpainted = window.look(bar)
    window.drag(at_bin(window, -7, -9), at_bin(window, -7, -4), at_bin(window, -7, 1))  # on its mirror image
    window.printed("Mask as a kernel")
    assert amplitudes(window) == (0, 0.25)
    assert unpainted.std() > 30 and (window.look(bar) == unpainted).all()  # the colour bar takes no tint
    window.click(*at_bin(window, 32, 0))
    assert amplitudes(window) == (0, 0)
    window.click(*at_bin(window, 7, 4), button=3)
    assert amplitudes(window) == (0.5, 0)
    window.click_on("clear")
    assert amplitudes(window) == (0.5, 0.25)
    window.press("ctrl+z", "ctrl+z", "ctrl+z")
    assert amplitudes(window) == (0, 0.25)
    window.press("ctrl+z")
    assert amplitudes(window) == (0.5, 0.25)


def test_a_boosted_ring_is_predicted_and_then_grows(lab):
    window = lab(FADING)
    analyse(window)
    window.printed("verdict: No faint wave grows")
    window.click_on("ring")
    window.click_on("boost")
    window.click(*at_bin(window, 0, 32))
    window.printed("cells long should win")
    assert float(window.output.split("verdict: Waves ")[1].split()[0]) == pytest.approx(4, rel=0.1)
    window.wait(lambda: window.look(window.pane(SOURCE)).std(axis=(0, 1)).max() > 15, "pattern")
    spectrum = np.abs(np.fft.fft2(known.reopened(window.save()).fields["a"]))
    row, col = np.unravel_index(spectrum.argmax(), spectrum.shape)
    assert np.hypot(*np.fft.fftfreq(128)[[row, col]]) == pytest.approx(0.25, abs=0.025)


def test_a_warp_has_no_gain_and_every_source_shows(lab, tmp_path):
    Image.linear_gradient("L").save(tmp_path / "ramp.png")
    window = lab(FADING.replace("0.95 * a", "warp(a, 0.1)"), "--image", f"a={tmp_path / 'ramp.png'}")
    analyse(window)
    window.printed("verdict: No gain to predict: the step turns, zooms or warps")
    window.choose("source", "Your picture")
    window.printed("panes: Your picture")
    window.wait(
        lambda: np.diff(window.look(window.pane(SOURCE))[60::60, 300].astype(int).sum(axis=1)).min() > 50,
        "ramp",
    )
    window.choose("source", "Gabor patch")
    window.printed("panes: Gabor patch")
    window.choose("source", "An expression")
    window.printed("panes: An expression")
    window.click_on("expression")
    window.press("End", "End", *["BackSpace"] * 30)
    window.type("3 * sin(2 * pi * row / 8)")
    window.press("Return")
    window.move(*at_bin(window, 0, 16))
    window.printed("readout: 8 cells at 90°  ·  f 0.1250  ·  amplitude 3\n")


def test_edits_take_over_and_a_bad_one_is_shown_while_the_loop_runs_on(lab):
    window = lab(COUNTING)
    first = known.reopened(window.save())
    window.press("e")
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
    window.choose("temporary", "half")
    window.printed("; half = -")
    window.press("ctrl+shift+s")
    window.typing_in("preset title")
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
    window.printed("Watching")
    known.preset(tmp_path, COUNTING.replace("b = 1", "b = 1 +"))
    window.complained("known.toml:5:")
    window.press("e")
    end_of_line(window, 5)
    window.typing_in("code")
    good = window.output.count("editor: Edits take over")
    known.preset(tmp_path, COUNTING.replace("b = 1", "b = 7"))
    window.printed("editor: Edits take over", good + 1)
    window.typing_in("code")  # still, or what is typed next would be taken for the window's keys
    window.press("Escape")
    window.wait(lambda: not window.inspect()["typing"], "the box to let go of the keys")
    window.press("Right")
    assert (known.reopened(window.save()).fields["b"] == 7).all()


@small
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


@pytest.mark.parametrize("way_out", ["Escape", "kill"])
def test_a_draft_with_a_mistake_is_offered_back_in_the_next_window(lab, way_out):
    window = lab(COUNTING)
    window.press("e")
    end_of_line(window, 5)
    window.typing_in("code")
    window.type(" + hlaf")
    if way_out == "Escape":
        window.press("Escape", "Escape", "Escape", "Return")
        assert window.finish() == 0
    else:
        window.wait(lambda: any("hlaf" in draft.text for draft in drafts.load_all().values()), "draft")
        window.kill()
    again = lab(COUNTING if way_out == "Escape" else "fft", "--size", "32")
    again.printed("Shift+E restores your unsaved draft of known.toml")
    again.press("shift+e")
    again.printed("editor: Line 5: unknown name 'hlaf'")
    again.printed("mode known")


def test_a_photo_and_an_edit_outlive_a_look_at_the_next_preset(lab, tmp_path):
    Image.radial_gradient("L").save(tmp_path / "dot.png")
    window = lab(COUNTING, "--image", f"a={tmp_path / 'dot.png'}")
    photo = known.reopened(window.save()).fields["a"]
    window.press("e")
    end_of_line(window, 5)
    window.typing_in("code")
    window.type("7")
    window.press("Escape")
    window.wait(lambda: not window.inspect()["typing"], "the box to let go of the keys")
    window.press("Down", "Up")
    window.printed("Shift+E restores your unsaved draft")
    window.click_on("earlier draft")
    window.wait(lambda: (known.reopened(window.save()).fields["b"] == 17).all(), "the edit")
    np.testing.assert_array_equal(known.reopened(window.save()).fields["a"], photo)
    window.press("Home")
    assert not np.array_equal(known.reopened(window.save()).fields["a"], photo)
