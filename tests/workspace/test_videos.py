"""A video goes with the user from preset to preset."""

import pytest

from playground import PlaygroundError, Simulation
from playground.analysis.probe import Probe
from playground.engine import commands
from playground.formats import presets, stills
from playground.formats.state import State
from playground.workspace import feeding
from tests.media.footage import SHOW, film, number_of, numbered
from tests.workspace.driver import OpenWorkspace

STILL = 'format = 1\nsize = "48x32"\nstep = "a = a"\n[fields]\na = "0"'
WHOLE = "Your whole video is inside it, uncropped."


@pytest.fixture
def window(tmp_path):
    (tmp_path / "show.toml").write_text(SHOW)
    with OpenWorkspace(
        tmp_path / "show.toml", folder=tmp_path, inputs={"photo": film(tmp_path / "a.mp4", numbered(30))}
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
    window.do(window.saver.save_as, "Mine")
    assert "Your whole video is copied to inputs/ beside it, uncropped." in window.message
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
    assert number_of(probe.advance(probe.mean_parts).means[0]) == 5


def test_a_video_needs_a_picture_input(window, tmp_path):
    load(window, STILL, tmp_path / "still.toml")
    with pytest.raises(PlaygroundError, match="still has no picture input"):
        feeding.video(tmp_path / "a.mp4", window.running, None, window.switcher.originals)


def test_saving_a_take_says_whether_a_video_came_into_it(window, tmp_path):
    def message_after_recording(*changes):
        window.do(window.recorder.toggle, "take")
        for change in changes:
            window.apply(change)
            window.do(window.client.step, 2)
        window.do(window.recorder.toggle, "take")
        return window.message

    video, removal = window.running.inputs["photo"], commands.SetInput("photo", None)
    window.apply(removal)
    assert "inside" not in message_after_recording()
    assert WHOLE in message_after_recording(commands.SetInput("photo", video), removal)


def test_a_take_that_begins_as_a_video_fades_out_says_that_it_holds_that(window):
    window.apply(commands.CrossFade(State(STILL, "still.toml"), 2))
    window.do(window.recorder.toggle, "take")
    assert WHOLE in window.message


def test_a_scene_says_that_it_holds_the_whole_video_and_a_frame_that_it_holds_one_picture(window):
    window.do(window.show.store)
    assert window.message.endswith(WHOLE)
    window.do(window.exporter.save)
    assert window.message.endswith("One frame of your video is inside it, at the grid's size.")
    assert window.opener.title_of("input photo") == "a.mp4"
    window.do(window.opener.open, window.show.path)
    assert window.opener.title_of("input photo") == "a video from show.set"
