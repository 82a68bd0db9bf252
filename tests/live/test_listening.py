"""Levels, onsets, tempo and spectrum, of sounds whose contents are known."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from playground.live import listening
from playground.live.listening import HOPS_A_SECOND, LEVELS, Listener
from playground.media.sounds import RATE
from tests.live.music import clicks, groove, stereo, tone


def heard(sound, block=RATE // 4):
    listener, samples = Listener(), stereo(sound) if sound.ndim == 1 else sound
    return np.concatenate([listener.feed(samples[at : at + block]) for at in range(0, len(samples), block)])


def onsets(rows):
    return (np.flatnonzero(rows["beat"] > 0.9999) + 1) / HOPS_A_SECOND


@pytest.mark.parametrize("volume", [0.9, 0.002])
@pytest.mark.parametrize(("hertz", "band"), [(41, "bass"), (100, "bass"), (1000, "mid"), (8000, "treble")])
def test_a_tone_fills_its_own_band_at_any_volume_and_is_one_onset(hertz, band, volume):
    rows = heard(sound := tone(hertz, 1.5, volume))
    values = listening.signals(rows[-1:])
    for name in LEVELS:
        assert 0.9 < values[name] <= 1 if name in ("level", band) else values[name] < 0.06
    assert len(onsets(rows)) == 1
    bands = np.frombuffer(listening.spectrum(stereo(sound)[-2048:], rows["peak"][-1]), np.uint8)
    place = 64 * np.log(hertz / 30) / np.log(16_000 / 30)
    assert len(bands) == 64
    assert bands[int(place)] > 220
    assert bands[abs(np.arange(64) - place) > 14].max() < 30


@pytest.mark.parametrize("sound", [np.zeros(RATE), np.random.default_rng(0).integers(-1, 2, RATE) / 32_767])
def test_silence_and_dither_stay_at_zero(sound):
    rows = heard(sound)
    assert not any(rows[name].any() for name in (*LEVELS, "beat", "tempo"))
    assert listening.spectrum(stereo(sound)[-2048:], rows["peak"][-1]) == b""


def test_levels_fall_to_zero_when_the_sound_stops():
    values = listening.signals(heard(np.concatenate([tone(100, 0.5), np.zeros(2 * RATE)]))[-1:])
    assert [values[name] for name in (*LEVELS, "beat")] == [0] * 5


def test_channels_in_opposite_phase_do_not_cancel():
    assert heard(stereo(tone(100, 0.5)) * np.array([1, -1], np.int16))["bass"][-1] > 0.9


def test_steady_noise_has_no_beat():
    rows = heard(np.random.default_rng(0).normal(0, 0.1, 5 * RATE))
    assert len(onsets(rows)) == 1
    assert not rows["tempo"].any()


@pytest.mark.parametrize(
    ("kind", "tempo"), [("clicks", 70), ("clicks", 174), ("groove", 90), ("groove", 128), ("groove", 174)]
)
def test_it_finds_each_onset_and_the_tempo_and_counts_beats_in_time(kind, tempo):
    times = np.arange(0, 9.9, 60 / tempo)
    rows = heard(clicks(times, 9.9) if kind == "clicks" else groove(tempo, 9.9))
    assert onsets(rows) - times == pytest.approx(np.full(len(times), 0.008), abs=0.008)
    assert rows["tempo"][-1] == pytest.approx(tempo, abs=0.5)
    counts = rows["beats"][np.round(times[-3:] * HOPS_A_SECOND).astype(int)]
    assert counts == pytest.approx(round(counts[0]) + np.arange(3), abs=0.06)
    assert (np.diff(rows["beats"]) > 0).all()


@given(st.integers(50, 5000))
def test_the_size_of_a_device_s_packets_makes_no_difference(block):
    sound = groove(120, 0.6)
    whole, pieces = heard(sound), heard(sound, block)
    for name in whole.dtype.names:
        np.testing.assert_allclose(pieces[name], whole[name], atol=1e-6)
