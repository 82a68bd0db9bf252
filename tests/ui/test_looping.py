"""Making a loop from the export panel."""

from tests.loops import NOISY, decoded
from tests.ui import known
from tests.ui.test_files import run_past, step_of


def test_a_loop_is_made_while_the_window_runs_on(launch, tmp_path):
    window = launch(known.preset(tmp_path, NOISY), "--size", "48", "--encoder", "mpeg4")
    with window.holding("ctrl"):
        window.press("e")
        window.in_modes("export")
    window.click_on("make_loop")
    window.printed("Saved ")
    (loop,) = window.saved()
    assert (loop.name.split("-")[1], loop.suffix, len(decoded(loop)[0])) == ("loop", ".mp4", 360)
    window.press("Escape")
    window.in_modes()
    run_past(window, step_of(window))
    assert (window.quit(), window.errors) == (0, "")
