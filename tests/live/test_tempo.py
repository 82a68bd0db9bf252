"""Tapping and MIDI clock, on a clock that the test holds."""

import numpy as np
import pytest

from playground.api import opening
from playground.live import sound
from playground.live.controllers import Tempo
from tests.live.music import clicks, write_ears, write_wav


@pytest.fixture
def band(tmp_path):
    """A tempo, its engine, and a function that gives the loop's tempo and beats at some time."""
    engine, now = opening.start(write_ears(tmp_path), "cpu", shape=(8, 8)), [0.0]

    def at(time):
        now[0] = time
        engine.advance(1)
        return engine.settings.signals.get("tempo", 0), engine.settings.signals.get("beats", 0)

    return Tempo(engine, lambda: now[0]), engine, at


def test_taps_give_a_tempo_and_one_more_moves_the_beat(band):
    tempo, _, at = band
    tempo.tap(10)
    assert at(10.1) == (0, 0)
    for time in (10.6, 10.61, 11.2, 11.8):  # one of them a bounce
        tempo.tap(time)
    assert at(12.1) == (100, 2.5)
    tempo.tap(18.0)
    assert at(18.6) == (100, 13)
    tempo.release()
    assert at(19) == (0, 0)


def test_a_jittery_clock_gives_its_tempo_counts_from_its_start_and_is_let_go(band):
    tempo, _, at = band
    tempo.clock_start()
    times = 5 + np.arange(24 * 8 + 1) * 60 / 128 / 24
    for time in times + np.random.default_rng(0).uniform(0, 0.002, len(times)):
        tempo.clock_tick(time)
    heard, beats = at(times[-1])
    assert (heard, beats) == (pytest.approx(128, abs=0.3), pytest.approx(8, abs=0.01))
    assert at(times[-1] + 3) == (0, 0)


def test_a_flood_of_ticks_is_no_tempo(band):
    tempo, _, at = band
    for time in (*[1.0] * 100, *np.linspace(1, 2, 10_000)):
        tempo.clock_tick(time)
    assert at(2) == (0, 0)


def test_taps_overrule_the_sound_until_they_are_forgotten(band, tmp_path):
    tempo, engine, at = band
    sound.attach(engine, write_wav(tmp_path / "a.wav", clicks(np.arange(0, 5, 0.4), 5)))
    engine.advance(240)
    tempo.tap(1)
    tempo.tap(1.75)
    assert [at(2)[0], at(2)[0]] == [80, 80]
    tempo.release()
    at(2)
    assert at(2)[0] == pytest.approx(150, abs=0.5)
