"""Videos, the camera and the screen in the window."""

import numpy as np

from playground.formats import stills
from tests.media.footage import film, numbered
from tests.ui.harness import small
from tests.ui.test_files import open_file


def saved_input(window):
    return stills.read_state(window.save()).inputs.get("photo")


def moving_input(window):
    return window.inspect()["moving"]["photo"]


@small
def test_a_video_is_a_source_and_another_opens_with_o(launch, tmp_path):
    window = launch(film(tmp_path / "a.mp4", numbered(30)), "--size", "48x32")
    window.wait(lambda: moving_input(window)["seconds"] > 0, "video to play")
    open_file(window, film(tmp_path / "b.webm", numbered(3, (16, 16)), "libvpx-vp9"))
    window.printed("Opened b.webm as the input photo")
    window.press("2")
    assert saved_input(window).shape == (32, 48, 3)  # a saved frame has one picture of it, on the grid
    assert moving_input(window)["shape"] == [16, 16]
    window.press("shift+o")
    assert saved_input(window) is None


def dot(window):
    """Where the spectrum is brightest, from its centre: either of two mirror images."""
    light = window.look(window.pane(1)).sum(2)[45:-45, 90:-90]  # clear of its labels
    return np.abs(np.subtract(np.unravel_index(light.argmax(), light.shape), np.divide(light.shape, 2)))


def test_stripes_before_the_camera_are_two_moving_dots_in_the_analyser(launch):
    window = launch("swift-hohenberg", "--size", "160x90", program="tests.live.stand_ins")
    window.press("i")
    window.complained("swift-hohenberg has no picture input")
    window.press("7", "i")
    window.wait(lambda: window.inspect()["titles"][0] == "The camera", "camera")
    window.wait(lambda: (place := dot(window))[0] > 2 * place[1] + 8, "dots above and below")
    window.wait(lambda: (place := dot(window))[1] > 2 * place[0] + 8, "dots left and right")
    window.press("shift+i")
    window.wait(lambda: window.inspect()["titles"][0] == "The screen", "screen")
    assert moving_input(window)["shape"] == [1080, 1920]
    window.press("shift+i")
    assert saved_input(window) is None
    window.press("i", "7")
    window.in_modes()
    assert window.quit() == 0
