"""What comes back after a crash, and on resuming the last session."""

import os
from contextlib import contextmanager

import numpy as np
import pytest

from playground import supervisor
from playground.engine import commands
from playground.live import cameras
from playground.live.osc import Address
from playground.live.pictures import CameraStatus
from playground.workspace import autosave
from playground.workspace.workspace import Rig
from tests.live import stand_ins
from tests.media.footage import SHOW, film, numbered
from tests.workspace.driver import OpenWorkspace
from tests.workspace.test_videos import number_after

TUNABLE = SHOW + "\n[params]\nj = 1\nk = 1\n"


@pytest.fixture
def start(tmp_path):
    (source := tmp_path / "show.toml").write_text(TUNABLE)
    return lambda name=source, **options: OpenWorkspace(name, folder=tmp_path, **options)


@pytest.fixture
def video(tmp_path):
    """Frame 30 begins its second second."""
    return film(tmp_path / "a.mp4", numbered(40))


@pytest.fixture
def crashing(tmp_path, monkeypatch):
    """A block whose workspace leaves the notes that the supervisor would hand to the next."""
    (file := tmp_path / "notes.json").write_text("{}")
    monkeypatch.setattr(supervisor, "_notes_file", file)

    @contextmanager
    def block(window, *, autosaved=True):
        with window:
            yield window
        saved = str(next(autosave.folder().glob("*.png"))) if autosaved else None
        supervisor.write_notes(supervisor.read_notes() | {"crash": "It crashed", "autosave": saved})

    return block


def play(window, video):
    window.do(window.opener.open, video)
    assert number_after(window, 65) == 32


def sources(window):
    return window.client.snapshot.status(CameraStatus).sources


@pytest.mark.parametrize("autosaved", [True, False])
def test_after_a_crash_an_opened_video_plays_on_and_not_the_scene_s(start, crashing, video, autosaved):
    rig = Rig(osc=Address("127.0.0.1", 0))
    old = film(video.with_stem("old"), numbered(3))
    with crashing(start(inputs={"photo": old}, rig=rig), autosaved=autosaved) as window:
        window.do(window.show.store)
        play(window, video)
        address = window.controllers.osc.address
    with start(inputs={"photo": old}) as window:
        window.do(window.client.pause)
        assert (window.show.place, window.controllers.osc.address) == (0, address)
        assert window.opener.title_of("input photo") == "a.mp4"
        if autosaved:  # or going to the scene has set it running
            assert (number_after(window, 1), number_after(window, 4)) == (30, 32)


@pytest.mark.parametrize("on", [True, False])
def test_after_a_crash_a_camera_is_as_it_was(start, crashing, monkeypatch, on):
    monkeypatch.setattr(cameras, "find_camera", stand_ins.camera())
    inputs = {} if on else {"photo": "camera"}
    with crashing(start(inputs=inputs)) as window:
        window.do(window.cameras.toggle, "camera")
        window.do(window.client.step, 1)
    with start(inputs=inputs) as window:
        assert sources(window) == ({"photo": "camera"} if on else {})


def test_resuming_turns_on_no_camera_or_port(start, monkeypatch):
    monkeypatch.setattr(cameras, "find_camera", stand_ins.camera())
    with start(inputs={"photo": "camera"}, rig=Rig(osc=Address("127.0.0.1", 0))) as window:
        window.do(window.client.step, 1)
    with start() as window:
        window.do(window.resumer.resume)
        assert (window.message, sources(window), window.controllers.osc) == ("Resumed at step 1", {}, None)


def test_resuming_brings_back_the_video_and_the_set_list_from_no_file_that_is_shared(start, video, tmp_path):
    video = video.rename(video.with_stem(os.fsdecode(b"caf\xe9")))
    with start() as window:
        window.do(window.show.store)
        play(window, video)
    with start() as window:
        window.do(window.resumer.resume)
        assert (window.client.snapshot.step, window.show.place) == (65, 0)
        assert (number_after(window, 1), number_after(window, 4)) == (30, 32)
        window.do(window.show.store)
        assert (len(window.show.scenes), window.show.path.name) == (2, "show.set")
    with start(next(autosave.folder().glob("*.png"))) as window:
        assert isinstance(window.running.inputs["photo"], np.ndarray) and not window.show.scenes


def test_a_scene_s_copy_stands_in_for_a_video_that_has_gone(start, video):
    with start() as window:
        play(window, video)
        window.do(window.show.store)
    video.unlink()
    with start() as window:
        window.do(window.resumer.resume)
        assert (window.message, number_after(window, 5)) == ("Resumed at step 65", 32)


def test_files_that_have_gone_are_named_and_the_rest_resumes(start, video):
    with start() as window:
        play(window, video)
        window.do(window.show.store)
    for path in (video, window.show.path):
        path.unlink()
    with start() as window:
        window.do(window.resumer.resume)
        assert "a.mp4: no such file" in window.message and "show.set: no such file" in window.message
        assert (window.client.snapshot.step, number_after(window, 5)) == (65, 32)


def test_damaged_bookmarks_cost_only_themselves_and_old_ones_are_pruned(start, video):
    for _ in range(autosave.KEPT + 2):
        with start(inputs={"photo": video}) as window:
            window.do(window.client.step, 3)
    files = list(autosave.folder().glob("*.json"))
    assert len(files) == autosave.KEPT + 1
    for file in files:
        file.write_text("{")
    with start() as window:
        window.do(window.resumer.resume)
        assert window.message.startswith("Resumed at step 3") and "is damaged" in window.message


@pytest.mark.parametrize("ending", ["on it", "elsewhere"])
@pytest.mark.parametrize("moved", [{}, {"j": 5}], ids=["resized", "tuned"])
def test_a_run_that_does_not_resume_keeps_the_tuning_that_it_leaves_alone(start, moved, ending):
    photo = np.full((32, 48, 3), 0.25, np.float32)
    with start(inputs={"photo": photo}) as window:
        window.apply(commands.SetParams({"j": 2, "k": 3}), commands.SetSpeed(7))
    with start() as window:
        window.do(window.switcher.resize, (16, 16))
        window.apply(commands.SetParams(moved))
        window.do(window.client.step, 2)
        if ending == "elsewhere":
            window.go(1)
    with start() as window:  # nor is it lost by resuming that run
        window.do(window.resumer.resume)
    with start() as window:
        window.do(window.resumer.resume)
        if ending == "elsewhere":
            window.do(window.opener.open, window.switcher.source)
        else:
            assert window.running.params == {"j": 1, "k": 1} | moved
            assert window.message.endswith("<resume> again adds your earlier tuning of show")
            window.do(window.resumer.resume)
            assert (window.client.snapshot.step, window.running.shape) == (2, (16, 16))
        assert (window.running.params, window.running.speed) == ({"j": 2, "k": 3} | moved, 7)
        np.testing.assert_allclose(window.running.inputs["photo"], 0.25, atol=1e-6)


def test_a_slider_that_is_put_back_after_resuming_stays_so(start):
    for value in (3, 1):
        with start() as window:
            window.do(window.resumer.resume)
            window.apply(commands.SetParams({"j": 2, "k": value}))
    with start() as window:
        window.do(window.resumer.resume)
        assert (window.running.params, window.message) == ({"j": 2, "k": 1}, "Resumed at step 0")
