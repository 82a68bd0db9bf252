"""The mouse: the brush, panning, sliders and menus; and the window at other sizes."""

import numpy as np
import pytest

from playground import Simulation
from playground.ui.geometry import Rect
from playground.ui.widgets import PANEL_WIDTH, ROW
from tests.ui import known
from tests.ui.harness import within


@pytest.fixture
def card(tmp_path):
    return known.preset(tmp_path, known.CARD)


def test_the_brush_paints_a_line_and_the_right_button_takes_it_away(launch, card):
    window = launch(card)
    pane = window.pane()
    window.drag(within(pane, 0.25, 0.25), within(pane, 0.75, 0.25))
    painted = known.reopened(window.save()).fields["a"]
    assert (painted[24, 24:72] == 1).all()
    assert not painted[32:].any()
    assert not painted[:, :16].any()
    window.click(*within(pane, 0.5, 0.25), button=3)
    erased = known.reopened(window.save()).fields["a"]
    assert (erased[24, 48], erased[24, 30]) == (0, 1)


def test_the_brush_follows_zoom_and_pan(launch, card):
    window = launch(card)
    pane = window.pane()
    window.press("equal", "equal")
    window.drag(within(pane, 0.1, 0.1), within(pane, 0.9, 0.9), button=2)  # as far as the top left corner
    window.click(*within(pane))
    rows, cols = np.nonzero(known.reopened(window.save()).fields["a"])
    assert (rows.mean(), cols.mean()) == pytest.approx((96 / 2.25 / 2 - 0.5,) * 2, abs=0.6)


def test_a_slider_drags_resets_and_takes_typing_while_keys_do_nothing(launch, card):
    window = launch(card)
    slider = window.box("param.coupling")
    for count in range(1, 7):  # whichever frame a click falls in
        with window.dragging(within(slider, 0.5), within(slider, 1.2)):
            window.printed("coupling 1\n", count)
        window.click(*within(slider), button=3)
        window.click_on("bind.reset")
        window.menu_open(False)
        window.printed("coupling 0.5\n", count + 1)
    with window.holding("ctrl"):
        window.click(*within(slider))
    window.press("p", "BackSpace")
    window.type("12.5")
    window.press("Return")
    window.printed("coupling 12.5\n")
    assert known.reopened(window.save()).params["coupling"] == 12.5
    assert len(list(window.out_dir.iterdir())) == 1
    assert "direct" not in window.output


def test_a_typed_value_counts_once_it_is_entered_however_small(launch, tmp_path):
    text = 'format = 1\nsize = "32x32"\nstep = "a = maximum(a, tau)"\nfields.a = "0"\nparams.tau = 1e-15'
    window = launch(known.preset(tmp_path, text))
    slider = window.box("param.tau")

    def tau():
        return window.inspect()["params"]["tau"]

    def type_in(words, *keys):
        with window.holding("ctrl"):
            window.click(*within(slider))
            window.typing_in("param.tau")
        window.inspect()
        for key in keys:
            window.press(key)
        window.type(words)

    type_in("2e-15")
    window.wait(lambda: window.inspect()["typing"] == {"param.tau": 2e-15}, "the typing")
    assert tau() == 1e-15
    window.press("Return")
    window.wait(lambda: tau() == 2e-15, "the value")
    type_in("7")
    window.press("Escape")
    assert known.reopened(window.save()).fields["a"].max() < 3e-15 and tau() == 2e-15
    type_in("1", "Home")  # the box holds the value as it is
    window.wait(lambda: window.inspect()["typing"] == {"param.tau": 12e-15}, "the edit")
    window.click(*within(window.box("status bar")))
    window.wait(lambda: tau() == 12e-15, "the value, on leaving the box")
    window.press("ctrl+z")
    assert window.wait(lambda: (found := tau()) != 12e-15 and found) == 2e-15
    assert not window.errors


def test_a_typed_size_is_taken_and_an_impossible_one_refused(launch, card):
    window = launch(card)
    window.choose("size", "other…")
    window.typing_in("typed size")
    window.type("99999")
    window.press("Return")
    window.complained("out of range")
    window.click(*within(window.box("typed size"), 0.9))  # past the digits
    window.typing_in("typed size")
    window.press(*["BackSpace"] * 5)
    window.type(" 48 X 32")
    window.press("Return")
    assert known.reopened(window.save()).shape == (32, 48)


def test_the_top_bar_switches_mode(launch, card):
    window = launch(card)
    window.click_on("preset.cross")
    window.printed("mode cross")


def test_a_resized_window_keeps_the_aspect(launch, card):
    picture = Simulation(card, (60, 120), backend="cpu").frame()
    window = launch(card, "--size", "120x60")
    before = window.pane()
    window.wait(lambda: known.difference(window.look(before), picture) <= 2, "picture")
    window.resize(900, 1000)
    window.wait(lambda: window.pane() != before, "a new layout")
    after = window.pane()
    assert after.width == pytest.approx(2 * after.height, abs=2)
    window.wait(lambda: known.difference(window.look(after), picture) <= 2, "picture")


def test_the_ui_scale_enlarges_everything(launch, card):
    window = launch(card, "--scale", "1.5")
    slider = window.box("param.coupling")
    assert slider[2:] == pytest.approx((1.5 * PANEL_WIDTH, 1.5 * ROW), abs=1)
    with window.dragging(within(slider), within(slider, 1.2)):
        window.printed("coupling 1\n")


def test_a_long_name_stays_on_its_slider(launch, tmp_path):
    window = launch(known.preset(tmp_path, f"{known.COUNTER}[params]\n{'m' * 60} = 1"))
    slider = window.box(f"param.{'m' * 60}")
    past_the_controls = Rect(slider.end[0] + 1, slider.top, 12, slider.height)
    assert window.look(past_the_controls).max() < 100
