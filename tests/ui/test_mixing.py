"""Features over one another, and keys that come before the window is ready."""

import numpy as np
import pytest

from playground.ui.geometry import Box
from tests.ui.harness import SIZE

TOP_BAR = Box(0, 0, 290, 40)
RIGHT_EDGE = Box(SIZE[0] - 12, 100, 4, 200)  # the editor's margin, or an overlay's


@pytest.mark.parametrize("route", ["opengl", "portable"])
def test_keys_pressed_before_the_first_frame_are_not_lost(launch, route):
    window = launch("fft", "--size", "32", "--display", route, program=("-m", "tests.ui.early_key"))
    assert window.wait(window.saved)[0].name.startswith("cross")
    assert [line.split()[1] for line in window.output.splitlines() if " | " in line] == ["fft", "cross"]


@pytest.mark.parametrize("keys", ["7 g", "g 7", "e g", "t g", "g t", "t e", "7 ctrl+e", "Tab e", "h 7", "h"])
def test_the_last_thing_opened_has_the_window_and_one_escape_leaves_it(launch, keys):
    window = launch("fft", "--size", "32")
    window.xdotool("key", "--delay", 0, *keys.split(), "Escape")
    window.save()
    window.wait(lambda: window.look(TOP_BAR).max() > 200, "panels")
    assert window.quit() == 0


def test_an_overlay_takes_the_editors_room_and_gives_it_back(launch):
    window = launch("fft", "--size", "32")
    stage = np.median(window.look(RIGHT_EDGE))
    window.press("e")
    window.wait(lambda: np.median(window.look(RIGHT_EDGE)) > stage + 2, "editor")
    window.press("h")
    window.wait(lambda: np.median(window.look(RIGHT_EDGE)) <= stage + 2, "help")
    window.press("Escape")
    window.wait(lambda: np.median(window.look(RIGHT_EDGE)) > stage + 2, "editor again")
