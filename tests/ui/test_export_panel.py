"""The export panel: its films, its crop and Cancel."""

import numpy as np
import pytest

from tests.loops import NOISY, decoded
from tests.ui import known
from tests.ui.test_files import ask_to_close, run_past, step_of
from tests.ui.test_threads import GATED, holding_up


def test_a_loop_is_made_while_the_window_runs_on(launch, tmp_path):
    window = launch(known.preset(tmp_path, NOISY), "--size", "48", "--encoder", "mpeg4")
    with window.holding("ctrl"):
        window.press("e")
        window.in_modes("export")
    window.click_on("export loop")
    window.click_on("Make the loop")
    window.printed("Saved ")
    (loop,) = window.saved()
    assert (loop.name.split("-")[1], loop.suffix, len(decoded(loop)[0])) == ("loop", ".mp4", 360)
    window.press("Escape")
    window.in_modes()
    run_past(window, step_of(window))
    assert (window.quit(), window.errors) == (0, "")


def test_the_crop_is_shown_and_a_long_video_is_cancelled(launch, tmp_path):
    white = 'format = 1\nstep = "a = a"\nfields = { a = "1" }\nviews = { white = "[a, a, a]" }'
    window = launch(known.preset(tmp_path, white), "--size", "48", "--encoder", "mpeg4")
    with window.holding("ctrl"):
        window.press("e")
        window.in_modes("export")
    window.click_on("export video")
    window.choose("size", "portrait 1080×1920")

    def lit_share():
        pixels = window.look(window.pane())
        return np.mean(pixels[len(pixels) // 3].min(axis=1) > 200)

    window.wait(lambda: abs(lit_share() - 1080 / 1920) < 0.01, "the crop")
    window.choose("length", "5 minutes")
    window.click_on("Make the video")
    window.wait(lambda: any(each.stat().st_size for each in window.out_dir.glob("*.mp4")), "a part of it")
    window.click_on("cancel video")
    window.printed("The video was cancelled")
    assert not list(window.out_dir.iterdir())
    window.press("Escape")
    window.wait(lambda: lit_share() > 0.99, "the whole picture")


@pytest.mark.parametrize(("answer", "frames"), [("end the show", [120]), ("discard and quit", [])])
def test_closing_the_window_asks_about_a_video_that_is_being_made(launch, tmp_path, answer, frames):
    window = launch(known.preset(tmp_path, NOISY), "--size", "48", "--encoder", "mpeg4", program=GATED)
    with window.holding("ctrl"):
        window.press("e")
        window.in_modes("export")
    window.click_on("export video")
    window.choose("length", "2 seconds")
    with holding_up(window, "filming") as reached:
        window.click_on("Make the video")
        reached()
        window.box("cancel video")
        ask_to_close(window)
        window.in_modes("export", "ending")
        window.click_on(answer)
        if frames:
            window.wait(
                lambda: "once it is saved" in window.inspect()["texts"]["quit question"], "it to wait"
            )
        else:
            window.wait((window.folder / "cancelled").exists, "it to give the video up")
    assert (window.finish(), window.errors) == (0, "")
    assert [len(decoded(path)[0]) for path in window.out_dir.iterdir()] == frames
