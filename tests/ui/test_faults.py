"""When things go wrong, the window says why, and carries on or ends cleanly."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from tests.ui import known
from tests.ui.harness import PATIENCE, ROOT, small, virtual_screen

BLOWING_UP = known.COUNTER.replace("a + 1", "a + 1 / (7 - n)")


def refusal(display, *arguments):
    environment = {name: value for name, value in os.environ.items() if name != "DISPLAY"}
    result = subprocess.run(
        [sys.executable, "-m", "playground", "--size", "16", "--backend", "cpu", *arguments],
        env=environment | ({"DISPLAY": display} if display else {}),
        cwd=ROOT, capture_output=True, text=True, timeout=PATIENCE, check=False,
    )  # fmt: skip
    assert result.returncode in (1, 2)
    assert "Traceback" not in result.stderr
    return result.stderr


@pytest.mark.skipif(sys.platform != "linux", reason="other systems always have a screen")
def test_no_display_points_to_render():
    assert "playground render" in refusal(None)


def test_a_display_without_opengl_points_to_render(screen):
    if "__GLX_VENDOR_LIBRARY_NAME" in os.environ:
        pytest.skip("the screen is a given one")
    with virtual_screen("-extension", "GLX") as display:
        assert "has no OpenGL; without one, use: playground render" in refusal(display)


def test_a_route_asked_for_by_name_never_falls_back(screen):
    assert "interop display route cannot be used: the fields are on the CPU" in refusal(
        screen, "--display", "interop"
    )


@small
def test_a_field_that_blows_up_pauses_on_the_last_good_step(launch, tmp_path, backend):
    window = launch(known.preset(tmp_path, BLOWING_UP), "--backend", backend)
    window.complained("field 'a' became NaN or infinite at step 8")
    kept = known.reopened(window.save())
    assert kept.steps == 7
    assert np.isfinite(kept.fields["a"]).all()
    window.press("r", "Right")
    assert known.reopened(window.save()).steps == 1


@small
def test_a_bad_preset_in_the_list_is_reported_and_can_be_passed(launch):
    folder = Path(os.environ["PLAYGROUND_DATA"], "presets")
    folder.mkdir()
    known.preset(folder, known.COUNTER, "mine-1")
    known.preset(folder, known.COUNTER.replace("a + 1", "a + coupeling"), "mine-2")
    known.preset(folder, known.COUNTER, "mine-3")
    window = launch("mine-1")
    window.press("Down")
    window.complained("unknown name 'coupeling'")
    assert window.save().name.startswith("mine-1")
    window.press("Down")
    window.printed("mode mine-3")


@small
def test_a_folder_that_cannot_be_written_is_reported_and_the_loop_runs_on(launch, tmp_path):
    window = launch(known.preset(tmp_path, known.COUNTER))
    window.out_dir.write_text("in the way")
    window.press("p")
    window.complained("is a file, not a folder")
    window.out_dir.unlink()
    assert window.save().exists()


@small
def test_names_that_are_not_text_are_shown_as_well_as_can_be(launch, tmp_path):
    odd = os.fsdecode(b"caf\xe9")
    window = launch(known.preset(tmp_path, known.COUNTER, odd), "--out-dir", tmp_path / odd)
    window.press("h")
    window.save()
    window.press("Escape")
    assert (window.quit(), len(list((tmp_path / odd).iterdir()))) == (0, 1)


@small
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_ends_it_cleanly(launch, tmp_path, backend, number):
    window = launch(known.preset(tmp_path, known.COUNTER), "--backend", backend)
    window.process.send_signal(number)
    assert (window.finish(), window.errors) == (0, "")


@small
def test_a_frame_that_is_still_being_saved_is_finished_on_quitting(launch):
    window = launch("direct", "--size", "1024")
    window.press("p")
    assert window.quit() == 0
    assert [known.reopened(path).shape for path in window.saved()] == [(1024, 1024)]
