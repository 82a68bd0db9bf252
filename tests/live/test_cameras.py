"""Cameras and the screen, and the loop that outlives them."""

import errno
import gc
import shutil
import signal
import struct
import threading
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import av.device
import numpy as np
import psutil
import pytest

from playground import PlaygroundError
from playground.api import opening
from playground.engine import commands
from playground.live import cameras
from playground.live.pictures import MovingPictures
from playground.media import movies
from tests.live import stand_ins
from tests.media.footage import INPUTS, SHOW
from tests.media.test_movie_kinds import CHART, PATCHES, comb
from tests.timeline.test_recovery import until
from tests.ui.harness import virtual_screen
from tests.workspace.driver import Driver


@pytest.fixture(autouse=True)
def patient(monkeypatch):
    monkeypatch.setattr(cameras, "STALLED", 90)
    monkeypatch.setattr(cameras, "_STARTING", 90)
    if running():
        gc.collect()  # which turns off the cameras of earlier tests


@pytest.fixture
def plug_in(monkeypatch):
    return lambda *graph: monkeypatch.setattr(cameras, "find_camera", stand_ins.camera(*graph))


@pytest.fixture
def preset(tmp_path):
    (path := tmp_path / "show.toml").write_text(SHOW)
    return path


def step_until(sim, condition):
    until(lambda: sim.step() or condition())


def until_it_moves(sim):
    before = sim.inputs["photo"]
    step_until(sim, lambda: not np.array_equal(sim.inputs["photo"], before))


def running():
    return any(thread.name == "playground-camera" for thread in threading.enumerate())


def test_a_camera_is_there_from_the_start_and_off_once_taken_away(simulate, plug_in):
    plug_in()
    sim = simulate(SHOW, inputs={"photo": "Camera:1"})
    assert sim.fields["trail"].std() > 0.1
    until_it_moves(sim)
    sim.inputs["photo"] = None
    until(lambda: not running())
    sim.step(5)
    assert sim.inputs["photo"] is None


def test_a_camera_is_off_once_its_simulation_is_dropped(simulate, plug_in):
    plug_in()
    sim = simulate(SHOW)
    sim.inputs["photo"] = "camera"
    assert running()
    del sim
    until(lambda: gc.collect() < 0 or not running())


def test_with_no_camera_the_loop_runs_and_says_what_is_missing(simulate, monkeypatch, caplog):
    monkeypatch.setattr(av.device, "enumerate_input_devices", lambda kind: [])
    sim = simulate(SHOW, inputs={"photo": "camera"})
    sim.step(5)
    assert (sim.inputs["photo"], caplog.messages) == (None, ["no camera was found"])


def test_cameras_are_counted_from_0_without_their_metadata_nodes(monkeypatch, tmp_path):
    pictures, metadata = 0x04200001, 0x04A00000  # what a webcam's two nodes say of themselves
    nodes = {str(tmp_path / f"video{n}"): metadata if n % 2 else pictures for n in (11, 10, 3, 2)}
    for node, own in nodes.items():
        Path(node).write_bytes(bytes(84) + struct.pack("=5I", pictures | metadata, own, 0, 0, 0))
    monkeypatch.setattr("fcntl.ioctl", lambda file, request, room: file.read())
    listed = [av.device.DeviceInfo(node, "", False, []) for node in nodes]
    monkeypatch.setattr(av.device, "enumerate_input_devices", lambda kind: listed)
    monkeypatch.setattr(cameras.sys, "platform", "linux")
    assert [Path(cameras.find_camera(number).url).name for number in (0, 1)] == ["video2", "video10"]
    with pytest.raises(PlaygroundError, match="no camera:2; the last is camera:1"):
        cameras.find_camera(2)
    with pytest.raises(PlaygroundError, match="has a number"):
        cameras.Camera("camera:/dev/null")


def test_closing_a_camera_ends_its_thread(plug_in, monkeypatch):
    monkeypatch.setattr(cameras, "_CLOSING", 90)
    plug_in()
    camera = cameras.Camera("camera")
    frame = camera.wait()
    assert running() and frame.is_live
    camera.close()
    assert not running() and not frame.is_live


class Hesitant:
    """A device that says "try again" before each picture of a file, and ever after, as macOS's do."""

    def __init__(self, path):
        with av.open(str(path)) as video:
            self._frames = list(video.decode(video=0))
        self._ready, self.drained = False, threading.Event()

    def __enter__(self):
        return self

    def __exit__(self, *error):
        pass

    def demux(self, video):
        if self._ready and self._frames:
            yield SimpleNamespace(decode=lambda: [self._frames.pop(0)])
        self._ready = True
        if not self._frames:
            self.drained.set()
        raise av.error.BlockingIOError(errno.EAGAIN, "Resource temporarily unavailable")


@pytest.fixture
def last_picture(plug_in, monkeypatch):
    def of(path):
        plug_in()
        device = Hesitant(path)
        monkeypatch.setattr(cameras, "_opened", lambda _: device)
        with closing(cameras.Camera("camera")) as camera:
            until(device.drained.is_set)
            assert not camera.refusal and not camera.is_stalled
            return camera.latest

    return of


def test_a_device_that_says_try_again_is_asked_again_and_its_hdr_is_tone_mapped(last_picture):
    picture = movies.as_picture(last_picture(INPUTS / "chart-hlg.mov"))
    np.testing.assert_allclose(picture[PATCHES][0], CHART[PATCHES][0], atol=4 / 255)


def test_a_capture_card_s_pictures_are_deinterlaced(last_picture):
    assert comb(last_picture(INPUTS / "interlaced.mts").planes[0]) < 20


def test_a_screen_is_opaque_whatever_its_fourth_byte_holds(last_picture):
    assert movies.as_picture(last_picture(INPUTS / "logo.gif")).min() > 0.99


@pytest.mark.parametrize("variable", ["WAYLAND_DISPLAY", "XDG_SESSION_TYPE"])
def test_under_wayland_the_screen_is_refused_with_the_reason(simulate, monkeypatch, caplog, variable):
    monkeypatch.setattr(cameras.sys, "platform", "linux")
    monkeypatch.setattr(cameras, "_opened", pytest.fail)
    monkeypatch.setenv(variable, "wayland")
    assert simulate(SHOW, inputs={"photo": "screen"}).inputs["photo"] is None
    assert ["under Wayland" in each for each in caplog.messages] == [True]


def test_a_camera_that_vanishes_is_reported_once_and_taken_up_again(simulate, plug_in, monkeypatch, caplog):
    monkeypatch.setattr(cameras, "_RETRY", 0.2)
    plug_in(stand_ins.MOVING + ":duration=0.2")
    sim = simulate(SHOW, inputs={"photo": "camera"})
    step_until(sim, lambda: caplog.messages)
    for _ in range(8):  # more than it gives in one life
        until_it_moves(sim)
    assert caplog.messages == ["the camera is sending no pictures; it carries on when they come"]


def test_a_camera_follows_into_the_next_preset_s_picture_input(preset, plug_in):
    plug_in()
    engine = opening.start(preset, "cpu", inputs={"photo": "camera"})
    engine.apply(commands.LoadPreset('format = 1\nstep = "a = a"\n[fields]\na = "0"', "none.toml"))
    engine.advance(2)
    engine.apply(commands.LoadPreset(SHOW.replace("photo", "view"), "other.toml"))
    engine.advance(1)
    assert engine.field("c").std() > 0.1
    engine.apply(commands.SetInput("view", None))
    until(lambda: not running())


@pytest.fixture
def white_screen(monkeypatch):
    """The server's process."""
    if not shutil.which("Xvfb"):
        pytest.skip("needs Xvfb")
    others = set(psutil.Process().children())
    with virtual_screen("-wr") as display:
        monkeypatch.setenv("DISPLAY", display)
        (server,) = set(psutil.Process().children()) - others
        try:
            yield server
        finally:
            server.send_signal(signal.SIGCONT)


@pytest.mark.parametrize("backend", ["cpu"])
def test_the_screen_is_captured_and_may_freeze(simulate, white_screen, monkeypatch, caplog):
    sim = simulate(SHOW, inputs={"photo": "screen"})
    assert sim.inputs["photo"].min() > 0.99
    white_screen.suspend()
    monkeypatch.setattr(cameras, "STALLED", 0.2)
    step_until(sim, lambda: caplog.messages)
    sim.step(10)
    assert caplog.messages == ["the screen is sending no pictures; it carries on when they come"]
    sim.inputs["photo"] = None


def test_a_device_that_will_not_open_holds_up_nothing(preset, white_screen):
    white_screen.suspend()
    with Driver(opening.start(preset, "cpu")) as driver:
        driver.ask(lambda engine: MovingPictures.of(engine).watch("photo", cameras.Camera("screen")))
        driver.client.pause(False)
        driver.until(lambda: driver.client.snapshot.step > 20)
        assert not driver.client.snapshot.settings.inputs
        white_screen.resume()
        driver.until(lambda: driver.client.snapshot.settings.inputs)
        driver.ask(lambda engine: MovingPictures.of(engine).turn_off())
