"""The tempo and the count of beats that are heard in music, in Python and in the page."""

import base64
from functools import cache
from pathlib import Path

import numpy as np
import pytest

from playground.live.listening import HOP, HOPS_A_SECOND
from playground.media.sounds import FULL_SCALE, RATE, SoundFile
from tests.live.music import clicks, groove, stereo, tone
from tests.live.test_listening import heard
from tests.web.test_modules import node  # noqa: F401 - a fixture

SONGS = Path(__file__).parent / "songs"


@cache
def song(name, seconds=12):
    return SoundFile.open(SONGS / f"{name}.opus").read(0, seconds * RATE)


def assert_in_time(rows, tempo, first_beat, settled):
    """From `settled` seconds on the tempo is right, and two seconds later the count is whole on each beat."""
    assert rows["tempo"][round(settled * HOPS_A_SECOND) :] == pytest.approx(tempo, rel=0.005)
    times = np.arange(first_beat, len(rows) / HOPS_A_SECOND - 0.01, 60 / tempo)
    counts = rows["beats"][np.round(times[times >= settled + 2] * HOPS_A_SECOND).astype(int)]
    assert counts == pytest.approx(round(counts[0]) + np.arange(len(counts)), abs=0.08)
    assert (np.diff(rows["beats"]) > 0).all()


@pytest.mark.parametrize(
    ("name", "tempo", "first_beat", "settled"),
    [("loud-start-100", 100, 0, 4), ("dotted-intro-180", 180, 4, 8), ("slow-85", 85, 0, 4)],
)
def test_a_song_gets_its_own_tempo_and_not_a_multiple(name, tempo, first_beat, settled):
    assert_in_time(heard(song(name)), tempo, first_beat, settled)


@pytest.mark.parametrize("tempo", [60, 95, 185])
def test_a_metronome_with_no_bass_is_neither_halved_nor_doubled(tempo):
    since_beat = np.arange(8 * RATE) / RATE % (60 / tempo)
    beeps = tone(1000, 8) * np.minimum(since_beat / 0.002, 1) * np.exp(-since_beat / 0.02)
    assert_in_time(heard(beeps), tempo, 0, 4)


def test_a_loud_entry_after_a_silence_does_not_hide_a_faint_beat():
    loud = song("loud-start-100", 8)
    rows = heard(np.concatenate([stereo(groove(140, 4)), stereo(np.zeros(3 * RATE)), loud]))
    assert_in_time(rows, 100, 7, 11)


def test_it_follows_one_track_into_the_next():
    assert_in_time(heard(np.concatenate([groove(100, 12), groove(128, 10)])), 128, 12, 18)


def test_the_count_runs_on_through_a_break():
    assert_in_time(heard(clicks(np.arange(0, 7, 60 / 110), 13)), 110, 0, 4)


def test_the_rumble_of_a_room_has_no_tempo():
    noise = np.random.default_rng(0).normal(0, 0.005, 8 * RATE)
    assert not heard(np.convolve(noise, 0.98 ** np.arange(300), "same"))["tempo"].any()


def test_the_page_counts_as_python_does_at_every_hop(node):  # noqa: F811
    """Through a change of tempo, a doubled one, more than is kept, a silence and a fresh start."""
    parts = [song("dotted-intro-180", 13), stereo(np.zeros(5 * RATE // 2)), song("slow-85", 5)]
    mono = np.concatenate([np.zeros(1024 - HOP, np.int16), *(part[:, 0] for part in parts)])
    body = f"""
        const whole = new Int16Array(Uint8Array.from(Buffer.from(given, "base64")).buffer);
        const [listener, rows] = [new Listener({RATE}), []];
        const samples = new Float32Array(whole).map((each) => each / {FULL_SCALE});
        for (let at = 0; at + 1024 <= samples.length; at += {HOP}) {{
            listener.hear(samples.subarray(at, at + 1024));
            rows.push([listener.signals.tempo, listener.signals.beats]);
        }}
        return rows;
    """
    tempo, beats = np.transpose(node("listening.js", "Listener", body, base64.b64encode(mono).decode()))
    rows = heard(np.column_stack([mono, mono])[1024 - HOP :])
    assert {0, 85, 120, 180} <= set(tempo.round())
    np.testing.assert_allclose(tempo, rows["tempo"], rtol=1e-6)
    np.testing.assert_allclose(beats, rows["beats"], atol=1e-6)
