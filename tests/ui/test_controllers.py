"""MIDI from a real JACK server, and OSC from a real socket, play the window."""

import math
import os
import re
import shutil
import socket
import time

import pytest

from playground.formats.stills import read_state
from playground.live.controllers import REMOTE_ACTIONS
from tests.live import jack
from tests.live.test_osc import colour_packet, packet, send
from tests.live.test_sets import scene, written
from tests.ui import known
from tests.ui.harness import small
from tests.ui.test_scenes import in_file

HEARING = """
format = 1
size = "8x8"
step = "heard = [k, cc(9)]"
[fields]
heard = { start = "0", channels = 2 }
[params]
k = { value = 3, min = 2, max = 4 }
"""


@pytest.fixture
def own_jack(monkeypatch):
    if not shutil.which("jackd"):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("MIDI tests need jackd")
    for name, value in jack.environment().items():
        monkeypatch.setenv(name, value)


@pytest.fixture
def three_scenes(tmp_path):
    return written(tmp_path, *(scene(name, fade=0) for name in ("one", "two", "three")))


def keeps_stepping(window):
    step = window.inspect()["step"]
    window.wait(lambda: window.inspect()["step"] > step, "steps")


def test_a_knob_is_learnt_and_no_busy_port_flood_or_lost_device_stops_the_loop(launch, tmp_path, own_jack):
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as taken:
        taken.bind(("127.0.0.1", 0))
        window = launch(known.preset(tmp_path, HEARING), "--midi", "knobs", "--osc", taken.getsockname()[1])
        window.complained("cannot listen for OSC on 127.0.0.1:")
    window.complained("there is no MIDI")

    def hears(*wanted):
        window.wait(lambda: tuple(read_state(window.save()).fields["heard"][0, 0]) == wanted, str(wanted))

    with jack.server():
        with jack.controller() as play:
            window.click_on("param.k", button=3)
            window.click_on("bind.knob")
            window.printed("Listening to MIDI from Knobs:out")
            play([0xB3, 7, 127])
            hears(4, 0)
            play([0xB0, 7, 0], [0xB0, 9, 127], [0xB0, 1], [0xB0, 2])
            hears(2, 1)

            def flooded():
                play(*([0xB0, 9, value % 128] for value in range(500)))
                return "messages a second" in window.errors

            window.wait(flooded, "a flood")
        window.complained("Knobs:out has gone")
        keeps_stepping(window)
        with jack.controller() as play:
            window.printed("Listening to MIDI from Knobs:out", 2)
            play([0xB0, 9, 0], [0xB0, 7, 127])
            hears(4, 0)
    window.wait(lambda: window.errors.count("has gone") == 2, "the second loss")
    keeps_stepping(window)
    assert [window.errors.count(words) for words in ("OSC", "not MIDI", "messages a second")] == [1, 1, 1]
    assert window.quit() == 0


def test_notes_play_scenes_and_can_be_learnt_and_the_server_may_end(launch, three_scenes, own_jack):
    with jack.server() as server, jack.controller() as play:
        window = launch(three_scenes, "--midi", "KNOBS")
        play([0x99, 38, 100], [0x99, 37, 0], [0x89, 37, 100])
        window.printed("mode three")
        play([0x90, 62, 100])
        window.printed("mode one", 2)
        window.wait(
            lambda: play([0xF8]) or window.inspect()["signals"].get("tempo"), "a tempo from the clock"
        )
        window.press("F8")
        window.click_on("note.scene.2")
        window.inspect()
        play([0x90, 20, 1], [0x90, 20, 1])
        window.printed("mode two")
        in_file(window, lambda found: found.notes == {20: "scene.2"}, three_scenes)
        server.terminate()
        window.complained("Knobs:out has gone")
    keeps_stepping(window)
    assert window.output.count("mode two") == 1
    window.press("Escape", "Escape", "Return")
    assert window.finish() == 0


@small
def test_osc_sets_a_colour_however_it_is_sent(launch, tmp_path):
    window = launch(known.preset(tmp_path, f'{HEARING}tint = "#000000"'), "--osc", "0")
    port = int(re.search(r"Listening for OSC on 127\.0\.0\.1:(\d+)", window.output)[1])
    for sent, colour in (
        (packet("/param/tint", 255, 51, 0), [1, 0.2, 0]),
        (colour_packet("/param/tint", 0x0033FFFF), [0, 0.2, 1]),
        (packet("/param/tint", 0.5, 1.0, 0.25, 1.0), [0.5, 1, 0.25]),
    ):
        send(port, sent)
        window.wait(lambda c=colour: window.inspect()["params"]["tint"] == pytest.approx(c), "a colour")
    assert not window.errors


@small
def test_osc_reaches_parameters_scenes_and_harmless_actions_only(launch, three_scenes):
    window = launch(three_scenes, "--osc", "0")
    port = int(re.search(r"Listening for OSC on 127\.0\.0\.1:(\d+)", window.output)[1])
    actions = {name for name, _, _ in window.inspect()["actions"]}
    assert set(REMOTE_ACTIONS) <= actions
    forbidden = [name for name in actions - set(REMOTE_ACTIONS) if not name.startswith("scene.")]
    assert {"quit", "editor", "open", "save_frame", "record_take", "store_scene", "projector"} <= set(
        forbidden
    )
    send(port, *(packet(f"/action/{name}") for name in forbidden), packet("/scene", 2))
    window.printed("mode two")
    assert (window.inspect()["modes"], window.out_dir.exists()) == ([], False)

    send(port, packet("/param/k", 0.25), *(packet("/param/k", bad) for bad in (math.nan, math.inf, "x")))
    window.wait(lambda: window.inspect()["params"]["k"] == 0.25, "a parameter")
    send(port, packet("/action/next_scene", 1.0), packet("/action/next_scene", 0.0))
    window.printed("mode three")
    send(port, packet("/action/blackout", 1), packet("/action/blackout", 1), packet("/scene", "ONE"))
    window.printed("mode one", 2)
    assert window.inspect()["blackout"]

    flood, deadline = [packet("/param/k", float(value)) for value in range(100)], time.monotonic() + 90
    while "messages a second" not in window.errors:
        assert time.monotonic() < deadline
        send(port, *flood, packet("/action/next_colors"))
        time.sleep(0.005)
    window.wait(lambda: send(port, packet("/param/k", -1)) or window.inspect()["params"]["k"] == -1, "calm")
    keeps_stepping(window)
    assert [line.split(" ")[1] for line in window.errors.splitlines()] == ["unknown", "k", "over"]
