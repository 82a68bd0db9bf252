"""Films that end where they begin, measured against their own ordinary frames."""

import av
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from playground.api import loops, opening
from playground.api.loops import SeamlessLoop
from playground.engine import commands
from playground.engine.engine import Engine
from playground.engine.observer import Observer
from playground.errors import InputError
from playground.export.saving import Framing
from playground.formats.state import State
from playground.live import sound
from tests.live import music
from tests.loops import COUNTER, decoded, mostly_exhaustive, noisy

KINDS = ["molten-gold", "convolution", "physarum", "life", "low-pass"]
SLIDING = 'format = 1\nspeed = 20\nstep = "a = a"\n[fields]\na = "0"\n[views]\nwave = "sin(6 * x + 1.3 * t)"'
CELLS = """\
format = 1
speed = 20
step = '''
total = round(9 * box(a, 1))
a = (total == 3) | ((total == 4) & (a > 0.5))
'''
[fields]
a = "uniform() < 0.35"
[views]
a = ["a", "a", "a"]
"""


def written(engine, path, seconds, **options):
    loop = SeamlessLoop(engine, path, Framing(), seconds, **options)
    assert list(loop.work())[-1] == loop.total
    loop.film.finish(complete=True)
    return loop


def frames_of(engine, folder, seconds=3, rate=20):
    loop = written(engine, folder / "%03d.png", seconds, rate=rate)
    return np.array([Image.open(path) for path in sorted(folder.glob("*.png"))], float), loop


def changes(frames):
    """From each frame to the next, and from the last to the first."""
    return np.abs(frames - np.roll(frames, -1, 0)).mean((1, 2, 3))


@pytest.mark.parametrize("preset", mostly_exhaustive(KINDS, "molten-gold", "physarum", "life"))
def test_the_seam_is_like_any_other_frame(backend, tmp_path, preset):
    engine = opening.start(preset, backend, shape=(64, 80))
    engine.advance(60)
    frames, _ = frames_of(engine, tmp_path)
    moves, contrast = changes(frames), frames.std((1, 2)).mean(1)
    ordinary = moves[:35]  # before any steering
    assert len(frames) == 60
    assert moves[-1] <= 1.5 * np.median(ordinary)
    assert moves.max() <= 3 * ordinary.max()
    assert contrast[35:].min() >= 0.8 * contrast[:35].min()


def test_the_encoder_adds_no_jump_of_its_own(tmp_path):
    text = SLIDING.replace("sin(6 * x + 1.3 * t)", "sin(40 * x * y + 9 * x)").replace("20", "60")
    written(Engine(State(text, "still.toml", (64, 64)), "cpu"), tmp_path / "a.mp4", 0.5)
    assert changes(np.array(decoded(tmp_path / "a.mp4")[0], float)).max() < 0.3


def test_it_begins_as_the_run_itself(tmp_path):
    frames, loop = frames_of(noisy("cpu"), tmp_path, 1)
    engine = noisy("cpu")
    engine.advance(3 * loop.start)
    for frame in frames[:12]:
        engine.advance(3)
        assert (frame == engine.frame()).all()


def test_an_automaton_shows_only_whole_cells(tmp_path):
    frames, _ = frames_of(Engine(State(CELLS, "cells.toml", (48, 48)), "cpu"), tmp_path)
    assert set(np.unique(frames)) == {0, 255}


def test_a_view_of_time_alone_is_closed_and_keeps_its_contrast(tmp_path):
    frames, _ = frames_of(Engine(State(SLIDING, "sliding.toml", (16, 64)), "cpu"), tmp_path, 1.2)
    moves, contrast = changes(frames), frames.std((1, 2)).mean(1)
    assert moves[-1] <= 1.2 * moves[0]
    assert contrast.min() >= 0.85 * contrast[0]


def test_a_run_that_changes_preset_and_size_is_closed_too(tmp_path):
    class Switch(Observer):
        def before_steps(self):
            if engine.step == 27 and engine.preset.name == "sliding":
                engine.apply(commands.LoadPreset(CELLS, "cells.toml", shape=(24, 24)))
            return 1

    engine = Engine(State(SLIDING, "sliding.toml", (16, 32)), "cpu")
    engine.attach(Switch())
    frames, loop = frames_of(engine, tmp_path, 1)
    before = Engine(State(SLIDING, "sliding.toml", (16, 32), step=min(loop.start, 27)), "cpu")
    assert frames.shape == (20, 16, 32, 3)
    assert (frames[-1] == before.frame()).all()


@given(st.integers(3, 20), st.integers(0, 1000))
def test_the_cut_is_where_the_run_repeats(start, seed):
    early, late = np.random.default_rng(seed).integers(0, 256, (2, 20, 4, 4), np.uint8)
    late[start - 3 : start] = early[start - 3 : start]
    assert loops.best_start(list(early), list(late), 3) == start


def test_sound_fits_and_keeps_time(tmp_path):
    song = music.write_wav(tmp_path / "song.wav", music.clicks(np.arange(0.31, 5, 0.45), 5))
    engine = opening.start(music.write_ears(tmp_path), "cpu", shape=(16, 16))
    sound.attach(engine, song)
    loop = written(engine, path := tmp_path / "a.mp4", 2)
    with av.open(path) as file:
        assert [float(each.duration * each.time_base) for each in file.streams] == pytest.approx(
            [2, 2], abs=0.03
        )
    clicks = [each for each in np.arange(0.31, 5, 0.45) - loop.start / 60 if 0.1 < each < 1.1]
    for found in (music.clicks_in(path), music.flashes_in(path)):
        assert [each for each in found if 0.1 < each < 1.12][: len(clicks)] == pytest.approx(
            clicks, abs=1 / 60
        )


@pytest.mark.parametrize(("seconds", "count"), [(0.001, 1), (0.04, 2), (0.5, 30)])
def test_the_shortest_loops_are_whole(tmp_path, seconds, count):
    written(Engine(State(COUNTER, "counter.toml", (16, 16)), "cpu"), tmp_path / "a.mp4", seconds)
    assert len(decoded(tmp_path / "a.mp4")[0]) == count


@pytest.mark.parametrize("seconds", [0, -1, 601, float("nan")])
def test_an_absurd_length_is_refused(tmp_path, seconds):
    with pytest.raises(InputError, match="a loop lasts"):
        SeamlessLoop(noisy("cpu"), tmp_path / "a.mp4", Framing(), seconds)
