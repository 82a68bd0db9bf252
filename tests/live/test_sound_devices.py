"""Listening to a real PulseAudio, and playing through it."""

import gc
import signal
import threading
import time
from types import SimpleNamespace

import miniaudio
import numpy as np
import pytest

from playground import PlaygroundError, Simulation
from playground.api import opening
from playground.export.film import VideoRecorder
from playground.export.saving import Framing
from playground.live import sound, sound_devices
from playground.live.listening import LEVELS
from playground.live.sound import Sound
from playground.live.speaker import Playhead
from playground.media.sounds import RATE, SoundFile, silence
from playground.timeline.takes import TakeRecorder
from tests.live.music import clicks, clicks_in, flashes_in, stereo, tone, write_ears, write_wav
from tests.live.test_sound import render
from tests.loops import mostly_exhaustive
from tests.timeline.test_recovery import until


@pytest.fixture
def engine(tmp_path):
    engine = opening.start(write_ears(tmp_path), "cpu", shape=(16, 16))
    engine.advance(1)
    yield engine
    Sound.of(engine).play(None)


def step_until(engine, condition):
    def reached():
        engine.advance(1)
        return condition(engine.settings.signals)

    until(reached)


def hears(band):
    return lambda signals: all((signals.get(name, 0) > 0.5) == (name in (band, "level")) for name in LEVELS)


def test_each_source_hears_its_own_sound_and_is_let_go(engine, pulse):
    with pulse.playing(tone(80, 60)), pulse.playing(tone(8000, 60), "room"):
        for source, band in {
            "system": "bass",
            "MIC": "treble",
            "of speak": "bass",
            "room.monitor": "treble",
        }.items():
            sound.attach(engine, source)
            step_until(engine, hears(band))
    Sound.of(engine).play(None)
    until(lambda: not pulse.listeners())


def sound_threads():
    return {each for each in threading.enumerate() if each.name == "playground-sound"}


def test_each_owner_ends_its_thread(engine, pulse, monkeypatch):
    monkeypatch.setattr(sound_devices, "_SLOW_TO_CLOSE", 60)
    others, names = sound_threads(), []
    sound.attach(engine, "system")
    owners = [sound_devices.OutputStream(silence), sound_devices.DeviceListing(names)]
    for owner in owners:
        owner.close()
    assert "Monitor of Room" in names
    assert len(sound_threads() - others) == 1
    Sound.of(engine).play(None)
    assert sound_threads() <= others

    sim = Simulation("fft", (8, 8), backend="cpu", audio="system")
    assert len(sound_threads() - others) == 1
    del sim
    gc.collect()
    until(lambda: sound_threads() <= others)


def test_on_windows_the_computer_s_sound_stays_on_while_nothing_plays(engine, pulse, monkeypatch, caplog):
    """PulseAudio stands in, with Windows' rule that loopback sends packets only while something plays."""
    players = []

    class Player(miniaudio.PlaybackDevice):
        def start(self, packets):
            super().start(packets)
            players.append(self)

    class Loopback(miniaudio.CaptureDevice):
        def _data_callback(self, *packet):
            if any(each.running for each in players):
                super()._data_callback(*packet)

    monkeypatch.setattr(miniaudio, "PlaybackDevice", Player)
    monkeypatch.setattr(sound_devices, "_loopback", lambda _: Loopback)
    monkeypatch.setattr(sound_devices, "_system", lambda: SimpleNamespace(backend="WASAPI"))
    monkeypatch.setattr(sound_devices, "_SLOW_TO_CLOSE", 60)
    sound.attach(engine, "system")
    engine.advance(30)
    assert (Sound.of(engine).on, caplog.messages) == (True, [])
    Sound.of(engine).play(None)
    assert [each.running for each in players] == [False]


def test_a_wrong_name_is_answered_with_the_right_ones(engine, pulse):
    with pytest.raises(PlaygroundError, match="there are: system, mic, Monitor of Speakers, Monitor of Room"):
        sound.attach(engine, "theremin")
    with pytest.raises(PlaygroundError, match="could be any of"):
        sound.attach(engine, "monitor")


def test_with_no_server_it_says_what_is_missing(engine, tmp_path, monkeypatch, caplog):
    monkeypatch.setenv("PULSE_SERVER", f"unix:{tmp_path}/none")
    with pytest.raises(PlaygroundError, match="no sound server is running"):
        Simulation("fft", (8, 8), backend="cpu", audio="mic")
    sound.attach(engine, "system", paces=False)
    step_until(engine, lambda _: not Sound.of(engine).on)
    assert ["no sound server" in each for each in caplog.messages] == [True]


@pytest.mark.parametrize("mishap", ["unplugged", "killed", "frozen"])
def test_a_lost_device_leaves_silence_and_one_message(engine, pulse, caplog, monkeypatch, mishap):
    number = pulse.plug_in("usb")
    sound.attach(engine, "usb")
    with pulse.playing(tone(80, 60), "usb"):
        step_until(engine, hears("bass"))
        monkeypatch.setattr(sound_devices, "_STALLED", 0.5)
        if mishap == "unplugged":
            pulse.unplug(number)
        else:
            pulse.process.send_signal(signal.SIGKILL if mishap == "killed" else signal.SIGSTOP)
        step_until(engine, lambda _: not Sound.of(engine).on)
    engine.advance(5)
    assert not any(engine.settings.signals[name] for name in (*LEVELS, "beat"))
    assert [each.startswith("The sound is off: the sound device 'usb' has") for each in caplog.messages] == [
        True
    ]


def test_a_device_s_nan_is_silence_and_one_message(engine, pulse, caplog):
    sound.attach(engine, "system")
    with pulse.playing(np.tile([np.nan, 0], 30 * RATE), raw_floats=True):
        step_until(engine, lambda _: caplog.messages)
        engine.advance(10)
    assert np.isfinite(engine.field("total")).all()
    assert ["not numbers" in each for each in caplog.messages] == [True]


class Scripted:
    """A capture whose packets come when the test says, since a busy machine bunches up a real one's."""

    source, label, opened, stalled, error, not_numbers = "system", "", True, False, None, False

    def __init__(self, sound):
        self.samples, self.arrived, self.collected = stereo(sound), 0, 0

    def collect(self):
        first, self.collected = self.collected, self.arrived // 240 * 240
        return self.samples[first : self.collected]

    def close(self):
        pass

    stop = close


@pytest.mark.parametrize("steps_a_second", mostly_exhaustive([60, 59, 25], 59, 25))
def test_recordings_have_all_of_a_live_sound_in_sync(engine, tmp_path, monkeypatch, steps_a_second):
    times = 0.3 + 0.41 * np.arange(7)
    capture = Scripted(clicks(times, 4))
    monkeypatch.setattr("playground.live.sound.Capture", lambda _: capture)
    monkeypatch.setattr("playground.live.sound._PAUSE", 1e9)
    sound.attach(engine, "system", paces=False)
    recorders = (
        VideoRecorder(engine, tmp_path / "a.mp4", Framing()),
        TakeRecorder(engine, tmp_path / "a.take"),
    )
    for step, jitter in enumerate(np.random.default_rng(0).uniform(0, 0.004, 3 * steps_a_second), 1):
        capture.arrived = round((step / steps_a_second + jitter) * RATE)
        engine.advance(1)
    film, take = (each.stop()() for each in recorders)
    assert render(take, "-o", tmp_path / "b.mp4") == 0
    for path in (film, tmp_path / "b.mp4"):
        assert np.diff(clicks_in(path)) == pytest.approx(np.diff(times), abs=0.002)
        assert flashes_in(path) == pytest.approx(clicks_in(path), abs=1 / min(steps_a_second, 60))


def test_render_keeps_to_real_time_and_films_what_is_played(pulse, tmp_path):
    with pulse.playing(clicks(np.arange(0, 90, 0.5), 90)):
        started = time.monotonic()
        options = ("--size", 16, "--steps", 120, "--audio", "system")
        assert render(write_ears(tmp_path), *options, "-o", tmp_path / "a.mp4") == 0
    assert time.monotonic() - started > 1.9
    assert len(clicks_in(tmp_path / "a.mp4")) >= 2
    assert len(flashes_in(tmp_path / "a.mp4")) >= 2


def test_the_playhead_plays_unbroken_then_follows_a_pause_and_a_rewind(tmp_path):
    file, playhead = SoundFile.open(write_wav(tmp_path / "a.wav", tone(441, 3))), Playhead()

    def play(frames):
        blocks = []
        for frame in frames:
            playhead.cue(file, frame / 60, 1 / 60)
            blocks += [playhead.pull(400), playhead.pull(400)]
        return np.concatenate(blocks)

    assert np.array_equal(play(range(120))[400:], file.read(400, 2 * RATE))
    paused = [playhead.pull(400) for _ in range(30)]
    assert paused[0].any()
    assert not paused[-1].any()
    assert np.array_equal(play(range(30, 60))[400:], file.read(RATE // 2 + 400, RATE))


def test_the_playhead_stays_near_a_slow_loop_with_no_crackle(tmp_path):
    ramp = np.linspace(0, 1, 4 * RATE)  # a sample's value tells its place
    file, playhead = SoundFile.open(write_wav(tmp_path / "a.wav", ramp)), Playhead()
    blocks = []
    for frame in range(200):
        playhead.cue(file, frame / 60, 1 / 60)
        blocks.append(playhead.pull(1000)[:, 0])
        assert blocks[-1][-1] / 32_767 * 4 == pytest.approx(frame / 60, abs=0.15)
    assert abs(np.diff(np.concatenate(blocks))).max() <= 2
