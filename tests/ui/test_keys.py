"""The keys, pressed for real, and checked in the saved frame and the terminal."""

import numpy as np
import pytest
from PIL import Image

from playground import Simulation
from playground.ui.geometry import Rect
from tests.ui import known
from tests.ui.harness import small, within


@pytest.fixture
def paused(launch):
    window = launch("fft", "--size", "64")
    window.press("space", "r")
    return window


@small
def test_steps_by_hand_are_the_librarys_steps(paused):
    paused.press("Right", "Right", "Right")
    path = paused.save()
    expected = Simulation("fft", (64, 64), backend="cpu")
    expected.step(3)
    assert np.array_equal(np.asarray(Image.open(path).convert("RGB")), expected.frame())
    assert len({path, paused.save(), paused.save()}) == 3  # within a second, and none overwritten
    paused.press("space")
    paused.wait(lambda: known.reopened(paused.save()).steps > 3, "steps after Space")


@small
def test_parameter_keys_act_and_are_reported(paused):
    own = Simulation("fft", (64, 64), backend="cpu").params
    for key, name in enumerate(["none", "gaussian", "sobel", "laplacian", "emboss"], 1):
        paused.press(f"F{key}")
        paused.printed(f"filter {name}")
    paused.press("n", "s", "d")
    params = known.reopened(paused.save()).params
    assert (params["filter"], params["noise"]) == (4, 0)
    assert params["coupling"] < own["coupling"]
    assert params["rotation"] > own["rotation"]
    paused.printed("noise off")
    with paused.holding("w"):
        paused.printed("coupling 1 ")
    paused.press("n", "a")
    later = known.reopened(paused.save()).params
    assert (later["coupling"], later["noise"]) == (1, own["noise"])
    assert later["rotation"] < params["rotation"]


@small
def test_modes_keep_fields_and_moved_parameters_but_other_presets_start_afresh(paused):
    paused.press("Right", "w")
    before = known.reopened(paused.save())
    paused.press("6")
    after = known.reopened(paused.save())
    assert np.array_equal(after.fields["a"], before.fields["a"])
    assert dict(after.params) == {
        **Simulation("scan", (8, 8), backend="cpu").params,
        "coupling": before.params["coupling"],
    }
    paused.press("Down")
    other = known.reopened(paused.save())
    assert (other.steps, other.shape) == (0, (64, 64))
    paused.press("Up")
    paused.printed("mode scan", 2)


def test_a_colour_map_reaches_the_screen_and_the_file(paused):
    own = np.asarray(Image.open(paused.save()).convert("RGB"))
    paused.press("c")
    changed = np.asarray(Image.open(paused.save()).convert("RGB"))
    assert known.difference(own, changed) > 10
    paused.wait(lambda: known.difference(paused.look(paused.pane()), changed) <= 3, "new colours")


def test_escape_leaves_help_a_menu_and_full_screen_before_it_quits(paused):
    def lit():
        return np.median(paused.look(paused.pane()).max(axis=2)) > 40

    paused.wait(lit)
    paused.press("h")
    paused.wait(lambda: not lit(), "help")
    paused.press("Escape")
    paused.wait(lit)
    panel = paused.box("side panel")
    closed = paused.look(panel)
    paused.click(*within(paused.box("menus"), 0.2))
    paused.wait(lambda: not np.array_equal(paused.look(panel), closed), "menu")
    paused.press("Escape")
    paused.wait(lambda: np.array_equal(paused.look(panel), closed), "menu to close")
    beyond = Rect(*paused.box("window").end, 500, 360)  # as far as the bottom of the screen
    paused.press("F11")
    paused.wait(lambda: paused.look(beyond).any(), "full screen")
    paused.press("Escape")
    paused.wait(lambda: not paused.look(beyond).any(), "a window again")
    paused.save()
    assert (paused.quit(), paused.errors) == (0, "")


def test_tab_gives_the_window_to_the_pictures_and_keys_still_work(paused):
    frame = np.asarray(Image.open(paused.save()).convert("RGB"))
    paused.click(*within(paused.box("side panel"), down=0.97))  # so that Tab has a control to move on from
    paused.press("Tab", "l", "l")
    paused.wait(lambda: len(paused.inspect()["panes"]) == 1, "one pane")
    pane, whole = paused.pane(), paused.box("window")
    assert pane.height == whole.height
    paused.wait(lambda: known.difference(paused.look(pane), frame) <= 3, "one bare view")
    assert not paused.look(whole._replace(width=pane.left).inset(2)).any()
    paused.press("Tab", "1")
    paused.printed("mode direct")


def test_statistics_come_and_go(paused):
    pane = paused.pane()
    corner = Rect(pane.left + 10, pane.end[1] - 80, 200, 70)
    paused.save()
    assert paused.box("stage").holds(corner.start)
    paused.wait(lambda: np.median(paused.look(corner).max(axis=2)) > 60, "picture")
    paused.press("m")
    paused.wait(lambda: np.median(paused.look(corner).max(axis=2)) < 45, "statistics")
    paused.press("m")
    paused.wait(lambda: np.median(paused.look(corner).max(axis=2)) > 60, "picture again")
