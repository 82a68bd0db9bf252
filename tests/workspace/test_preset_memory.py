"""Going to another preset and back loses nothing that the user made."""

import numpy as np
import pytest

from playground import PlaygroundError
from playground.engine import commands
from playground.engine.engine import Engine
from playground.formats import presets
from playground.formats.state import Stroke
from tests.loops import SAMPLES
from tests.ui import known
from tests.workspace.driver import OpenWorkspace

PHOTO = np.linspace(0, 1, 32 * 32, dtype=np.float32).reshape(32, 32)
STROKE = Stroke("a", "ring", (0.1, 0), (0.15, 0), 0.02, 0, 1)
MINE = known.COUNTER.replace('"0"', '"0 / k"') + 'b = "x"\n[params]\nk = 1\n'


class Browser(OpenWorkspace):
    def made(self):
        now = self.running
        pictures = {name: picture.tobytes() for name, picture in now.pictures.items()}
        return now.file, now.shape, now.params, now.speed, now.main_view, now.colors, now.strokes, pictures


def make_things(window):
    name, param = list(window.running.preset.params.items())[-1]
    window.apply(
        commands.SetPicture("a", PHOTO),
        commands.PaintMask(STROKE),
        commands.SetParams({name: param.max}),
        commands.SetSpeed(7),
        commands.SetView("b"),
        commands.SetColors("b", "bone"),
    )


@pytest.mark.parametrize("trip", [(1, -1), (1, 1, -1, -1), ("talbot", "direct", "fft"), ("fft",)], ids=str)
def test_a_mode_comes_back_as_it_was_left(trip):
    with Browser("fft", shape=(32, 32)) as window:
        make_things(window)
        before = window.made()
        window.go(*trip)
        assert window.made() == before


@pytest.mark.parametrize("listed", [True, False])
def test_so_does_any_preset_until_its_defaults_are_asked_for(tmp_path, listed):
    path = presets.save("mine", MINE).path if listed else known.preset(tmp_path, MINE)
    with Browser(path) as window:
        own = window.made()
        window.apply(commands.Resize((32, 48)))
        make_things(window)
        before = window.made()
        window.go(1)
        assert not window.running.pictures
        window.go(-1)
        assert window.made() == before
        window.switcher.restore_defaults()
        window.go(1, -1)
        assert window.made()[2:] == own[2:]


def test_painted_fields_come_back_and_others_start_again(tmp_path):
    with Browser(known.preset(tmp_path, MINE)) as window:
        window.client.step(3)
        window.go(1, -1)
        assert window.client.snapshot.step == 0
        window.apply(commands.Brush("a", (3, 3), (9, 9), 2, 5))
        window.switcher.painted = True
        painted = window.ask(lambda engine: engine.field("a"))
        window.go(1, -1, 1, -1)
        assert painted.max() == 5
        np.testing.assert_array_equal(window.ask(lambda engine: engine.field("a")), painted)


def test_an_opened_frame_comes_back():
    with Browser(SAMPLES / "frame-1.png") as window:
        before, frame = window.made(), window.ask(Engine.frame)
        window.go(1, -1)
        assert window.made() == before
        np.testing.assert_array_equal(window.ask(Engine.frame), frame)


def test_among_the_modes_the_latest_setting_of_a_parameter_wins():
    with Browser("fft", shape=(32, 32)) as window:
        window.apply(commands.SetParams({"filter": "sobel"}))
        window.go("direct")
        window.apply(commands.SetParams({"filter": "none"}))
        window.go("fft")
        assert window.running.params["filter"] == 0


def test_a_slider_that_keeps_a_preset_from_starting_is_let_go(tmp_path):
    with Browser(presets.save("mine", MINE).path) as window:
        window.apply(commands.SetParams({"k": 0}))
        window.go(1)
        with pytest.raises(PlaygroundError, match="NaN or infinite at its start"):
            window.go("mine")
        window.go("mine")
        assert (window.running.file, window.running.params["k"]) == ("mine.toml", 1)


def test_what_no_longer_suits_a_changed_file_is_left_out(tmp_path):
    with Browser(path := known.preset(tmp_path, MINE)) as window:
        make_things(window)
        window.go(1)
        path.write_text(known.COUNTER)
        window.go(-1)
        assert (window.running.params, window.running.main_view) == ({}, "a")
        assert list(window.running.pictures) == ["a"]
