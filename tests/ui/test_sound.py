"""Sound in the real window, with a real PulseAudio."""

from itertools import combinations

import numpy as np

from playground.ui import theme
from playground.ui.geometry import Rect
from tests.live.music import clicks_in, groove, tone, write_ears, write_wav
from tests.ui.harness import small
from tests.ui.test_files import open_file


def has_meter(window):
    """The preset's own picture is black and white."""
    stage = window.box("stage")
    return (window.look(stage._replace(top=stage.end[1] - 50, height=50)) == theme.ACCENT).all(axis=-1).any()


def test_the_computer_s_sound_is_switched_on_metered_filmed_and_switched_off(pulse, launch, tmp_path):
    window = launch(write_ears(tmp_path), "--size", 32)
    assert not pulse.listeners()
    assert "sound source" not in window.inspect()["boxes"]
    with pulse.playing(np.tile(groove(120, 2), 60)):
        window.press("j")
        window.printed("Listening to this computer")
        window.wait(lambda: has_meter(window), "meter")
        window.press("v")
        window.printed("Recording video")
        start = window.inspect()["step"]
        window.wait(lambda: window.inspect()["step"] > start + 60)
        window.press("v")
        assert len(clicks_in(window.wait(window.saved)[0]))
        window.wait(lambda: "Monitor of Room" in window.inspect()["options"]["sound source"], "devices")
        window.choose("sound source", "Monitor of Room")
        window.printed("Listening to Monitor of Room")
        window.press("j")
        window.wait(lambda: not pulse.listeners() and not has_meter(window), "silence")
    assert window.quit() == 0


def test_the_meter_the_statistics_and_a_message_cover_no_picture_and_not_each_other(pulse, launch):
    window = launch("fft", "--size", "64x36", "--audio", "system")
    window.press("F9", "m")
    window.wait(lambda: len(window.inspect()["cards"]) >= 2, "statistics and meter")

    def with_a_message():
        window.press("shift+t")
        return (seen := window.inspect())["notice"] and len(seen["cards"]) > 2 and seen["cards"]

    cards = [Rect(*card) for card in window.wait(with_a_message)]
    (left, top), panes = window.box("stage").start, map(Rect._make, window.inspect()["panes"])
    pictures = [pane._replace(left=pane.left - left, top=pane.top - top) for pane in panes]
    assert not any(first.overlaps(second) for first, second in combinations([*cards, *pictures], 2))


@small
def test_an_opened_file_is_heard_until_a_pause_and_so_is_its_take(pulse, launch, tmp_path):
    song, window = (
        write_wav(tmp_path / "song.wav", tone(440, 200)),
        launch(write_ears(tmp_path), "--size", 32),
    )

    with pulse.recording() as played:

        def loudness():
            return np.abs(played()[-4800:]).max(initial=0)

        open_file(window, song)
        window.printed("Playing song")
        window.wait(lambda: loudness() > 0.4, "sound")
        window.press("y")
        start = window.inspect()["step"]
        window.wait(lambda: window.inspect()["step"] > start + 90)
        window.press("y", "space")
        window.wait(lambda: loudness() == 0, "silence")
        window.press("j")
        before = len(played())
        open_file(window, window.wait(window.saved)[0].relative_to(tmp_path))
        window.wait(lambda: np.abs(played()[before:]).max(initial=0) > 0.4, "the take's sound")
    assert window.quit() == 0


def test_with_no_sound_server_it_runs_on_and_says_what_is_missing(launch, tmp_path, monkeypatch):
    monkeypatch.setenv("PULSE_SERVER", f"unix:{tmp_path}/none")
    window = launch(
        write_ears(tmp_path), "--size", 32, "--audio", write_wav(tmp_path / "a.wav", tone(440, 200))
    )
    window.complained("cannot be heard: no sound server is running")
    window.wait(lambda: has_meter(window), "meter")
    window.choose("sound source", "the microphone")
    window.complained("The sound is off: no sound server is running")

    def tapped():
        window.press("shift+t")
        return "beats a minute" in (window.inspect()["notice"] or "")

    window.wait(tapped, "a tempo")
    assert window.quit() == 0
    assert len(window.errors.splitlines()) == 2
