"""Videos, the camera and the screen in the window."""

import numpy as np
import pytest

from playground import PlaygroundError, Simulation
from playground.analysis.gain import Probe
from playground.engine import commands
from playground.formats import presets, stills
from playground.media.frames import Frame
from playground.media.movies import MovieFrame
from playground.workspace import feeding
from tests.media.footage import SHOW, film, number_of, numbered
from tests.ui.test_files import open_file
from tests.ui.test_inputs import InputWindow

STILL = 'format = 1\nsize = "48x32"\nstep = "a = a"\n[fields]\na = "0"'


@pytest.fixture
def window(tmp_path):
    (tmp_path / "show.toml").write_text(SHOW)
    with InputWindow(
        tmp_path / "show.toml", inputs={"photo": film(tmp_path / "a.mp4", numbered(30))}
    ) as window:
        yield window


def load(window, text, path):
    window.do(window.switcher.load, lambda: text, path.name, path)


def number_after(window, steps):
    window.do(window.client.step, steps)
    return number_of(window.ask(lambda engine: engine.field("c")))


def test_a_video_plays_on_through_other_presets_and_sizes_until_it_is_taken_away(window, tmp_path):
    assert number_after(window, 11) == 5
    load(window, STILL, tmp_path / "still.toml")
    load(window, SHOW.replace("photo", "view"), tmp_path / "other.toml")
    assert number_after(window, 3) == 6
    window.do(window.switcher.resize, (16, 16))
    assert (number_after(window, 3), window.running.shape) == (7, (16, 16))
    window.apply(commands.SetInput("view", None))
    load(window, SHOW, tmp_path / "show.toml")
    assert not window.running.inputs


def test_a_preset_s_own_video_stays_with_it(window, tmp_path):
    window.apply(commands.SetInput("photo", None))
    load(window, SHOW.replace('"picture"', '"picture", file = "a.mp4"'), tmp_path / "own.toml")
    assert number_after(window, 5) == 2
    load(window, SHOW, tmp_path / "show.toml")
    assert not window.running.inputs


def test_a_saved_preset_has_a_copy_of_its_video_or_of_a_saved_frame_s_picture(window, tmp_path):
    window.do(window.editing.save_as, "Mine", bool)
    sim = Simulation("mine", backend="cpu")
    sim.step(7)
    assert number_of(sim.fields["c"]) == 3
    sim.save(tmp_path / "a.png")
    state = stills.read_state(tmp_path / "a.png")
    name = presets.save_input(state.preset.inputs["photo"], state.inputs["photo"])
    sim.inputs["photo"] = presets.user_folder() / name
    assert name.endswith(".png") and number_of(sim.inputs["photo"]) == 3


def test_the_analyser_s_probe_sees_a_video_s_picture(window):
    number_after(window, 11)
    probe = window.ask(Probe.of)
    assert number_of(probe.advance(probe.mean_parts)[0]) == 5


def test_a_video_needs_a_picture_input(window, tmp_path):
    load(window, STILL, tmp_path / "still.toml")
    with pytest.raises(PlaygroundError, match="still has no picture input"):
        feeding.video(tmp_path / "a.mp4", window.running, None, window.switcher.originals)


def saved_input(window):
    return stills.read_state(window.save()).inputs.get("photo")


def test_a_video_is_a_source_and_another_opens_with_o(launch, tmp_path):
    window = launch(film(tmp_path / "a.mp4", numbered(30)), "--size", "48x32")
    window.wait(lambda: saved_input(window).seconds > 0, "video to play")
    open_file(window, film(tmp_path / "b.webm", numbered(3, (16, 16)), "libvpx-vp9"))
    window.printed("Opened b.webm as the input photo")
    window.press("2")
    given = saved_input(window)
    assert isinstance(given, Frame) and not isinstance(given, MovieFrame) and given.layout.shape == (16, 16)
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
    assert saved_input(window).layout.shape == (1080, 1920)
    window.press("shift+i")
    assert saved_input(window) is None
    window.press("i", "7")
    window.in_modes()
    assert window.quit() == 0
