"""What a saved file holds of the user's pictures, cameras and screens."""

import io
import zipfile

import av
import numpy as np
import pytest
from numpy.testing import assert_array_equal

from playground import Simulation
from playground.api import opening
from playground.engine.commands import SetFrame, SetInput, SetPicture
from playground.engine.engine import Engine
from playground.export import saving
from playground.formats import sources, stills
from playground.formats.state import State
from playground.formats.takes import Take
from playground.media.frames import Frame, Layout
from playground.media.movies import planes
from playground.timeline.takes import TakeRecorder

SHAPE = (16, 16)
TEXT = """
format = 1
step = "a = 0.5 * a + 0.001 * luma(photo)"
fields = { a = "x" }
inputs = { photo = "picture", spare = "picture", table = "array" }
"""
SECRET = np.random.default_rng(0).integers(0, 256, (90, 160, 3), np.uint8)


def started(**inputs):
    return Engine(State(TEXT, "shared.toml", SHAPE, inputs=inputs), "cpu")


def saved(engine, path):
    note = saving.prepare(engine, path, saving.Framing())().note
    return sources.open_source(path), note


@pytest.mark.parametrize("name", ["shot.png", "shot.npz"])
def test_nothing_of_a_screen_is_kept_but_the_files_own_picture(tmp_path, name):
    engine = started()
    engine.apply(SetInput("photo", Frame(Layout("rgb24", SECRET.shape[:2]), [SECRET])))
    engine.advance(2)
    state, note = saved(engine, tmp_path / name)
    own = engine.frame() / np.float32(255) if name.endswith(".png") else 0
    assert_array_equal(state.inputs["photo"], np.broadcast_to(own, (*SHAPE, 3)))
    assert_array_equal(state.fields["a"], engine.field("a"))
    showing = "picture and fields" if name.endswith(".png") else "fields"
    assert note == f"It holds only as much of your camera or screen as its {showing} show."
    assert (tmp_path / name).stat().st_size < SECRET.nbytes / 4


def test_a_photo_is_cut_to_the_grid_and_announced_and_unread_inputs_are_blanked(tmp_path):
    engine = started(photo=SECRET, spare=SECRET, table=np.ones((2, 3), np.float32))
    engine.apply(SetPicture("a", SECRET[..., 0] / 255))
    state, note = saved(engine, tmp_path / "shot.png")
    assert_array_equal(state.inputs["photo"], engine.input("photo"))
    assert state.inputs["photo"].shape == (*SHAPE, 3)
    assert not state.inputs["spare"].any()
    assert_array_equal(state.inputs["table"], np.zeros((2, 3)))
    assert note == "Your photo is inside it, at the grid's size."


def test_a_file_with_no_pictures_has_no_note(tmp_path):
    assert saved(started(), tmp_path / "shot.png")[1] == ""


@pytest.mark.parametrize("padding", [0, 100_000])
def test_an_npz_reopens_with_its_inputs_however_long_its_state(tmp_path, padding):
    sim = Simulation.from_text(f"{TEXT}#{'x' * padding}", SHAPE, backend="cpu", inputs={"photo": SECRET})
    sim.step(3)
    sim.save(path := tmp_path / "fields.npz")
    with np.load(path) as arrays:
        assert arrays.files == ["a"]
        assert_array_equal(arrays["a"], sim.fields["a"])
    assert zipfile.ZipFile(path).testzip() is None
    reopened = Simulation(path, backend="cpu")
    for each in (sim, reopened):
        each.step(2)
    assert reopened.steps == 5
    assert_array_equal(reopened.fields["a"], sim.fields["a"])


@pytest.mark.parametrize("format", ["rgb24", "bgr0", "yuv420p", "yuyv422", "nv12"])
@pytest.mark.parametrize("turns", [0, 1])
def test_a_take_holds_a_live_picture_only_as_the_grid_has_it(tmp_path, format, turns):
    ramps = np.dstack(
        [*np.meshgrid(np.linspace(0, 255, 160), np.linspace(0, 255, 90)), np.full((90, 160), 99)]
    )
    source = av.VideoFrame.from_ndarray(ramps.astype(np.uint8), "rgb24").reformat(format=format)
    frame = planes.from_ffmpeg(source, planes.layout_of(source)._replace(turns=turns))
    engine = started(photo=frame)
    recorder = TakeRecorder(engine, tmp_path / "show.take")
    engine.advance(1)
    engine.apply(SetFrame("photo", frame))
    engine.advance(1)
    take = Take(recorder.stop()())
    assert recorder.picture_kinds == {"live"}
    assert take.keyframe(0).inputs["photo"].layout.shape == SHAPE
    with av.open(take.open_media("clips/0.mkv")) as clip:
        assert (clip.streams.video[0].height, clip.streams.video[0].width) == SHAPE
    played = opening.start(take.path, "cpu")
    for _ in range(2):
        assert abs(played.input("photo") - engine.input("photo")).mean() < 0.02
        played.advance(1)


def test_a_plain_npz_holds_the_fields_alone():
    stills.write_npz(file := io.BytesIO(), {"a": np.zeros(SHAPE, np.float32)})
    assert zipfile.ZipFile(file).comment == b""
