"""The modes and showpieces move to music with no set-up, and no sound is too much for them."""

import numpy as np
import pytest

from playground.core.language.library.signals import BANDS
from playground.engine import commands
from playground.engine.engine import Engine
from playground.formats.state import State
from tests.loops import mostly_exhaustive
from tests.presets.aliveness import correlation, luminance
from tests.presets.measuring import radial_power
from tests.presets.shelves import MODES, SHOWPIECES

PLAYABLE = MODES | SHOWPIECES
SHAPE = (90, 120)
LEVELS = ("level", "bass", "mid", "treble", "beat")
STEPS_A_BEAT = 30


def everything_at(loudness):
    return commands.SetSignals(dict.fromkeys(LEVELS, loudness), bytes([round(255 * loudness)]) * BANDS)


def drum(step):
    return everything_at(0.2 + 0.8 * float(np.exp(-(step % STEPS_A_BEAT) / 8)))


def note(band):
    return commands.SetSignals({"level": 1.0}, bytes(255 * (abs(each - band) < 2) for each in range(BANDS)))


def warmed(name, backend, shape=SHAPE):
    engine = Engine(State(PLAYABLE[name].text, f"{name}.toml", shape), backend)
    engine.advance(90)
    return engine


@pytest.mark.parametrize("name", mostly_exhaustive(PLAYABLE, "fft", "cymatics", "fountain"))
def test_music_shows_at_once_and_neither_strobes_nor_overwhelms(name, backend):
    quiet, loud = warmed(name, backend), warmed(name, backend)
    assert not loud.settings.used_signals & {"beats", "tempo"}
    for slider, value in quiet.bound_values.items():
        sliders = quiet.settings.finish if slider.startswith("finish.") else quiet.params
        assert value == pytest.approx(sliders[slider.removeprefix("finish.")], rel=1e-6), "in silence"

    before = loud.frame()
    for step in range(2 * STEPS_A_BEAT + 2):
        loud.apply(drum(step))
        loud.advance(1)
        frame = loud.frame()
        assert correlation(luminance(frame), luminance(before)) > 0.5, f"it strobes at step {step}"
        assert abs(luminance(frame).mean() - luminance(before).mean()) < 0.1, f"it flashes at step {step}"
        before = frame
        if step == STEPS_A_BEAT:
            quiet.advance(step + 1)
            assert np.abs(frame.astype(int) - quiet.frame()).mean() > 6, "half a second of it hardly shows"

    loud.apply(everything_at(1.0))
    loud.advance(400)
    before = luminance(loud.frame())
    loud.advance(1)
    assert before.std() > 0.06
    assert correlation(before, luminance(loud.frame())) > 0.5


def test_a_higher_note_makes_shorter_ripples(backend):
    for band in (20, 40, 56):
        engine = warmed("cymatics", backend, (128, 128))
        engine.apply(note(band))
        engine.advance(90)
        frequency, power = radial_power(engine.field("water"))
        waves = 128 * frequency.flat[power.argmax()]
        assert waves == pytest.approx(2.5 * 10 ** (band / (BANDS - 1)), rel=0.15)


def test_a_note_raises_its_own_jets(backend):
    engine = warmed("fountain", backend)
    engine.apply(note(BANDS // 2))
    engine.advance(160)
    speeds = engine.field("launch")[..., 1].mean(axis=0)
    assert abs(speeds.argmax() / SHAPE[1] * 2 - 1) == pytest.approx(0.5, abs=0.1)
    assert speeds.max() > 1.5 * np.median(speeds)
