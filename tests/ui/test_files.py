"""Rewind, video, takes, export, opening files and the autosave, with real keys and a real mouse."""

import ctypes
import os
import resource
import shutil
import signal
import struct
import subprocess

import numpy as np
import pytest
from PIL import Image

from playground import Simulation
from playground.cli import main
from playground.formats import stills
from playground.formats.takes import Take
from playground.media import images
from playground.ui.window import TITLE
from playground.workspace import autosave
from tests.loops import COUNTER, NOISY, SAMPLES, counts, decoded
from tests.timeline.test_recovery import recorded_steps
from tests.ui import known
from tests.ui.harness import small, within


def moment(path):
    state = stills.read_state(path)
    return (
        state.preset_file,
        state.step,
        state.params,
        {name: a.tobytes() for name, a in state.fields.items()},
    )


def step_of(window):
    return stills.read_state(window.save()).step


def run_past(window, step):
    window.wait(lambda: step_of(window) > step, f"step {step}")


def shows_recording(window):
    red, green, _ = np.moveaxis(window.look(window.box("status bar")).astype(int), 2, 0)
    return (red - green > 100).sum() > 50


def video_of(window):
    window.printed("Recording video to")
    (path,) = window.out_dir.glob("*.mp4")
    return path


def in_order(frames):
    return (np.diff(counts(frames)) % 50 == 1).all()


def nothing_typed(window):
    return window.inspect()["typing"] == {"search": ""}


def open_file(window, path):
    window.press("o")
    window.typing_in("search")
    window.type(str(path))
    window.press("Return")


def ask_to_close(window):
    """Sends what a window manager does when its close button is clicked."""
    x11 = ctypes.CDLL("libX11.so.6")
    x11.XOpenDisplay.restype = ctypes.c_void_p
    display = ctypes.c_void_p(x11.XOpenDisplay(window.display.encode()))
    search = ["xdotool", "search", "--name", TITLE]
    target = int(subprocess.check_output(search, env=os.environ | {"DISPLAY": window.display}))
    kind, request = (x11.XInternAtom(display, name, False) for name in (b"WM_PROTOCOLS", b"WM_DELETE_WINDOW"))
    client_message = struct.pack("iLiPLLil", 33, 0, 0, 0, target, kind, 32, request).ljust(192, b"\0")
    x11.XSendEvent(display, ctypes.c_ulong(target), False, ctypes.c_long(0), client_message)
    x11.XCloseDisplay(display)


@pytest.fixture
def noisy(launch, tmp_path):
    return launch(known.preset(tmp_path, NOISY), "--size", "48")


@pytest.fixture
def counter(launch, tmp_path):
    return launch(known.preset(tmp_path, COUNTER), "--size", "64x33")


@small
def test_left_goes_back_and_the_same_steps_come_again(noisy):
    run_past(noisy, 150)
    noisy.press("space")
    latest = noisy.save()
    noisy.press("Left")
    past = known.reopened(noisy.save())
    assert 0 < past.steps < moment(latest)[1]
    past.step(moment(latest)[1] - past.steps)
    assert past.fields["a"].tobytes() == moment(latest)[3]["a"]
    noisy.press("End")
    assert moment(noisy.save()) == moment(latest)
    noisy.press("comma", "comma")
    assert step_of(noisy) == moment(latest)[1] - 2
    noisy.press("Right", "Right")
    assert moment(noisy.save()) == moment(latest)


def test_the_timeline_is_dragged_to_any_moment(noisy):
    run_past(noisy, 100)
    track = noisy.box("timeline")
    noisy.click(*within(track, 0.005))
    noisy.wait(lambda: step_of(noisy) == 0, "the start")
    noisy.drag(within(track, 0.1), within(track, 0.45))
    middle = noisy.wait(lambda: step_of(noisy), "a later step")
    noisy.press("End")
    assert middle < step_of(noisy)


@small
def test_a_reset_and_a_preset_change_are_undone(noisy):
    noisy.press("space", "Right")
    before = moment(noisy.save())
    noisy.press("r", "Left")
    assert moment(noisy.save()) == before
    noisy.press("2", "Right", "Right")
    assert moment(noisy.save())[:2] == ("cross.toml", 2)
    noisy.press("u")
    assert moment(noisy.save()) == before


def test_v_films_every_step_and_shows_that_it_does(counter):
    counter.press("space", "r", "v")
    counter.wait(lambda: shows_recording(counter), "recording sign")
    counter.press("space")
    run_past(counter, 60)
    counter.press("space")
    steps = step_of(counter)
    counter.press("v")
    counter.printed(f"Saved {video_of(counter)}")
    counter.wait(lambda: not shows_recording(counter), "no recording sign")
    frames, _ = decoded(video_of(counter))
    assert counts(frames) == [step % 50 for step in range(1, steps + 1)]
    assert frames[0].shape == (34, 64, 3)
    assert "padded to 64x34" in counter.output


@small
@pytest.mark.parametrize("way_out", ["Escape", signal.SIGINT, signal.SIGTERM, "close"])
def test_every_way_out_finishes_the_video_and_the_take(counter, way_out):
    counter.press("space", "r", "v", "y", "space")
    run_past(counter, 20)
    if way_out == "close":
        ask_to_close(counter)
    else:
        counter.press(way_out, "Return") if way_out == "Escape" else counter.process.send_signal(way_out)
    counter.finish()
    take = next(counter.out_dir.glob("*.take"))
    assert {take, video_of(counter)} <= set(counter.saved())
    frames, _ = decoded(video_of(counter))
    assert len(frames) == stills.read_state(next(autosave.folder().glob("*.png"))).step
    assert in_order(frames)


@small
def test_after_a_kill_the_video_plays_and_the_next_start_offers_the_state(counter, launch):
    counter.press("space", "r", "v", "space")
    run_past(counter, 300)
    (saved,) = counter.wait(lambda: list(autosave.folder().glob("*.png")), "autosave")
    counter.press("space")
    steps = step_of(counter)
    counter.kill()
    frames, _ = decoded(video_of(counter))
    assert len(frames) > steps - 3 * 60
    assert in_order(frames)
    again = launch("fft", "--size", "32")
    again.printed(str(saved))
    again.press("space")
    with again.holding("ctrl"):
        again.press("r")
        again.printed("mode known")
    assert moment(again.save()) == moment(saved)


@small
def test_after_a_kill_the_next_start_recovers_the_take(counter, launch):
    counter.press("space", "r", "y", "space")
    run_past(counter, 20)
    (journal,) = counter.out_dir.glob("*.journal")
    counter.wait(lambda: recorded_steps(journal) > 20, "the journal")
    counter.kill()
    launch(journal).quit()
    assert journal.exists()
    take = journal.with_suffix(".take")
    launch("fft", "--size", "32").printed(f"Recovered an unfinished take as {take}")
    assert Take(take).steps > 20
    assert not journal.exists()


@small
def test_a_full_disk_gives_messages_and_the_loop_runs_on(noisy):
    run_past(noisy, 1)
    kept = set(noisy.out_dir.iterdir())
    resource.prlimit(noisy.process.pid, resource.RLIMIT_FSIZE, (25_000, resource.RLIM_INFINITY))
    noisy.press("v", "p")
    noisy.complained(".png: File too large")
    noisy.complained(".mp4: File too large")
    assert set(noisy.out_dir.iterdir()) == kept | {video_of(noisy)}
    resource.prlimit(noisy.process.pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
    run_past(noisy, step_of(noisy))


def test_a_take_of_keys_and_strokes_renders_to_the_same_bits(launch, tmp_path):
    window = launch("fft", "--size", "64")
    pane = window.pane()
    window.press("y", "F2")
    with window.holding("w"):
        run_past(window, 20)
    window.drag(within(pane, 0.2, 0.2), within(pane, 0.5, 0.6), within(pane, 0.8, 0.3))
    slider = window.box("param.coupling")
    with window.dragging(within(slider, 0.5), within(slider, 0.6)):
        run_past(window, step_of(window))
    window.press("3", "c")
    run_past(window, step_of(window) + 70)
    window.press("Left", "n", "space")
    run_past(window, step_of(window) + 5)
    window.press("space")
    last = window.save()
    window.press("y")
    window.printed(".take")
    take = Take(window.saved()[-1])
    cues = [cue for scene in range(len(take.contents.scenes)) for cue in take.cues(scene)]
    assert {cue.name for cue in cues} >= {"SetParams", "Brush", "LoadPreset", "SetColors"}
    assert any(scene.cut for scene in take.contents.scenes)
    with pytest.raises(SystemExit, match="0"):
        main(["render", str(take.path), "-o", str(tmp_path / "end.png"), "--backend", "cpu"])
    assert moment(tmp_path / "end.png") == moment(last)
    assert np.array_equal(Image.open(tmp_path / "end.png"), Image.open(last))
    window.kill()
    replay = launch(take.path)
    replay.printed("mode interference")
    assert "resynchronised" not in replay.errors


def test_the_export_panel_saves_at_the_output_size(launch, tmp_path):
    window = launch(known.preset(tmp_path, NOISY), "--size", "48", "--output-size", "200x100")
    with window.holding("ctrl"):
        window.press("e")
        window.in_modes("export")
    buttons = {"picture": "Save the picture", "frame": "Save the fields as .npz", "page": "Save the page"}
    for count, (kind, button) in enumerate(buttons.items(), 1):
        window.click_on(f"export {kind}")
        window.click_on(button)
        window.printed("Saved ", count)
    picture, fields, page = window.saved()
    assert "window.playground" in page.read_text("utf-8")
    assert Image.open(picture).size == Image.open(window.save()).size == (200, 100)
    assert np.load(fields)["z"].shape == (48, 48)


@small
def test_each_kind_of_file_opens_from_the_window(noisy, tmp_path):
    folder = tmp_path / "Bilder für später"
    shutil.copytree(SAMPLES, folder)
    Image.radial_gradient("L").save(folder / "kuvä.jpg")
    (folder / "broken.png").write_bytes((SAMPLES / "frame-1.png").read_bytes()[:500])
    noisy.press("space")
    before = moment(noisy.save())
    open_file(noisy, tmp_path / "Bilder")  # a part of its name is enough
    noisy.wait(lambda: nothing_typed(noisy), "an empty box in the new folder")
    noisy.type("broken")
    noisy.press("Return")
    noisy.complained("broken.png is damaged")
    noisy.press("Escape")
    assert moment(noisy.save()) == before

    open_file(noisy, "kuv")
    noisy.printed("Opened kuvä.jpg")
    picture = images.fit(images.read_image(folder / "kuvä.jpg"), (48, 48))
    assert np.array_equal(known.reopened(noisy.save()).fields["a"], picture)

    open_file(noisy, "frame")
    noisy.printed("Opened frame-1.png")
    assert moment(noisy.save()) == moment(SAMPLES / "frame-1.png")

    open_file(noisy, "preset-1.toml")
    noisy.printed("Opened preset-1.toml")
    assert moment(noisy.save())[0] == "preset-1.toml"

    open_file(noisy, "lenia")
    noisy.wait(lambda: nothing_typed(noisy), "the list of patterns")
    noisy.type("twin")
    noisy.press("Down", "Return")
    noisy.printed("Opened Twin")
    expected = Simulation(SAMPLES / "lenia.json", pattern="T2", backend="cpu")
    assert np.array_equal(known.reopened(noisy.save()).fields["a"], expected.fields["a"])

    open_file(noisy, "performance-1.take")
    noisy.printed("mode edited")


@small
def test_a_png_without_state_goes_to_the_default_mode(launch, tmp_path):
    Image.radial_gradient("L").save(tmp_path / "plain.png")
    window = launch(tmp_path / "plain.png", "--size", "32")
    state = stills.read_state(window.save())
    assert "has no saved state, so it is" in window.errors
    assert [*state.inputs, *state.pictures] == [state.preset.picture_input or "a"]
