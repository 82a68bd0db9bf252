"""The song's timeline under a real pointer."""

import numpy as np
import pytest

from playground.formats.stills import read_state
from playground.ui.widgets import TRACK_LABEL, TRACK_MARGIN
from playground.workspace.song_keys import track_in
from tests.live.music import tone, write_wav
from tests.live.test_song import write_lamp
from tests.ui.harness import within

LENGTH = 200


def test_the_pointer_seeks_and_sets_drags_and_deletes_keys(launch, tmp_path):
    song = write_wav(tmp_path / "song.wav", tone(440, LENGTH, rate=8000), 8000)
    window = launch(write_lamp(tmp_path, bind=""), "--audio", song)
    window.press("space")

    def place(seconds, *, in_lane=False):
        box = window.box("song")
        left, width = box.left + TRACK_MARGIN, box.width - TRACK_LABEL - 3 * TRACK_MARGIN
        return left + width * seconds / LENGTH, box.end[1] - 12 if in_lane else box.top + 30

    def seek(seconds):
        window.click(*place(seconds))
        window.wait(lambda: abs(window.inspect()["signals"]["song"] - seconds) < 0.5, "the seek")

    def has_keys(*wanted):
        def found():
            track = track_in(window.inspect()["bindings"].get("glow", ""))
            keys = track.keys if track else ()
            return len(keys) == len(wanted) and np.allclose(keys, wanted, atol=[0.5, 0.03])

        window.wait(found, f"keys {wanted}")

    seek(50)
    window.click_on("param.glow", button=3)
    window.click_on("bind.key")
    has_keys((50, 0.5))
    window.menu_open(False)
    seek(150)
    with window.dragging(within(window.box("param.glow"), 0.9)):
        window.wait(lambda: not window.inspect()["bindings"], "the slider to follow the hand")
    has_keys((50, 0.5), (150, 0.9))
    with window.dragging(place(150, in_lane=True)):
        window.inspect(), window.inspect()
        window.move(*place(100, in_lane=True))
        window.inspect(), window.inspect()
    has_keys((50, 0.5), (100, 0.9))
    window.click(*place(50, in_lane=True), button=3)
    has_keys((100, 0.9))
    window.press("z")
    saved = track_in(read_state(window.save()).bindings["glow"])
    assert [key.seconds for key in saved.keys] == pytest.approx([50, 100], abs=0.5)
    window.press("j")
    window.wait(lambda: "song" not in window.inspect()["boxes"], "the waveform to go with the sound")
