"""The mouse: the brush, panning, sliders and menus; and the window at other sizes."""

import numpy as np
import pytest

from playground import Simulation
from playground.ui.chrome import side_panel
from playground.ui.geometry import Box
from tests.ui import known
from tests.ui.harness import STAGE, pane_boxes, within

PANE = pane_boxes(3)[0]
SLIDER = Box(14, 123, 264, 26)  # the card's only parameter
SIZE, OTHER = Box(14, 248, 264, 26), Box(24, 466, 60, 14)


@pytest.fixture
def card(tmp_path):
    return known.preset(tmp_path, known.CARD)


def test_the_brush_paints_a_line_and_the_right_button_takes_it_away(launch, card):
    window = launch(card)
    window.drag(within(PANE, 0.25, 0.25), within(PANE, 0.75, 0.25))
    painted = known.reopened(window.save()).fields["a"]
    assert (painted[24, 24:72] == 1).all()
    assert not painted[32:].any()
    assert not painted[:, :16].any()
    window.click(*within(PANE, 0.5, 0.25), button=3)
    erased = known.reopened(window.save()).fields["a"]
    assert (erased[24, 48], erased[24, 30]) == (0, 1)


def test_the_brush_follows_zoom_and_pan(launch, card):
    window = launch(card)
    window.press("equal", "equal")
    window.drag(within(PANE, 0.1, 0.1), within(PANE, 0.9, 0.9), button=2)  # as far as the top left corner
    window.click(*within(PANE))
    rows, cols = np.nonzero(known.reopened(window.save()).fields["a"])
    assert (rows.mean(), cols.mean()) == pytest.approx((96 / 2.25 / 2 - 0.5,) * 2, abs=0.6)


def test_a_slider_drags_resets_and_takes_typing_while_keys_do_nothing(launch, card):
    window = launch(card)
    for count in range(1, 7):  # whichever frame a click falls in
        with window.dragging(within(SLIDER, 0.5), within(SLIDER, 1.2)):
            window.printed("coupling 1\n", count)
        window.click(*within(SLIDER), button=3)
        window.printed("coupling 0.5\n", count + 1)
    with window.holding("ctrl"):
        window.click(*within(SLIDER))
    window.press("p", "BackSpace")
    window.type("12.5")
    window.press("Return")
    window.printed("coupling 12.5\n")
    assert known.reopened(window.save()).params["coupling"] == 12.5
    assert len(list(window.out_dir.iterdir())) == 1
    assert "direct" not in window.output


def test_a_typed_size_is_taken_and_an_impossible_one_refused(launch, card):
    window = launch(card)
    window.click(*within(SIZE))
    window.wait(lambda: window.look(OTHER).max() > 200, "list of sizes")
    window.click(*within(OTHER))
    window.wait(lambda: window.look(OTHER).max() < 60, "list to close")
    window.type("99999")
    window.press("Return")
    window.complained("out of range")
    window.click(*within(SIZE, down=1.6))
    window.press("ctrl+a")
    window.type(" 48 X 32")
    window.press("Return")
    assert known.reopened(window.save()).shape == (32, 48)


def test_the_top_bar_switches_mode(launch, card):
    window = launch(card)
    window.click(385, 20)
    window.printed("mode cross")


def test_a_resized_window_keeps_the_aspect(launch, card):
    picture = Simulation(card, (60, 120), backend="cpu").frame()
    window = launch(card, "--size", "120x60")
    window.wait(lambda: known.difference(window.look(pane_boxes(3, 2)[0]), picture) <= 2, "picture")
    window.resize(900, 1000)
    stage = Box(STAGE.left, STAGE.top, STAGE.width - 380, STAGE.height + 280)
    window.wait(
        lambda: known.difference(window.look(pane_boxes(3, 2, stage=stage)[0]), picture) <= 2, "picture"
    )


def test_the_ui_scale_enlarges_everything(launch, card):
    window = launch(card, "--scale", "1.5")
    with window.dragging((200, 1.5 * within(SLIDER)[1]), (500, 1.5 * within(SLIDER)[1])):
        window.printed("coupling 1\n")


def test_a_long_name_stays_on_its_slider(launch, tmp_path):
    window = launch(known.preset(tmp_path, f"{known.COUNTER}[params]\n{'m' * 60} = 1"))
    past_the_controls = Box(side_panel.WIDTH - 13, 90, 12, 200)
    assert window.look(past_the_controls).max() < 100
