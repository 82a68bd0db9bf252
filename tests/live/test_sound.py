"""A sound file that drives a loop, and goes into its videos and takes."""

import pickle
import shutil

import av
import numpy as np
import pytest

from playground import Simulation
from playground.api import opening
from playground.cli import main
from playground.engine import commands
from playground.errors import InputError
from playground.export.film import VideoRecorder
from playground.export.saving import Framing
from playground.formats.takes import Take
from playground.live import sound
from playground.live.listening import LEVELS
from playground.live.sound import Sound
from playground.timeline.history import History
from playground.timeline.takes import TakeRecorder
from tests.live import music
from tests.live.music import EARS, clicks_in, flashes_in, write_ears, write_wav
from tests.loops import SAMPLES
from tests.timeline.test_recovery import until

TIMES = np.array([0.31, 0.905, 1.52, 2.108])
FRAME = 1 / 60


@pytest.fixture
def ears(tmp_path):
    return write_ears(tmp_path)


@pytest.fixture
def song(tmp_path):
    return write_wav(tmp_path / "song.wav", music.clicks(TIMES, 2.5))


@pytest.fixture
def engine(ears, song, backend):
    sound.attach(engine := opening.start(ears, backend, shape=(16, 16)), song)
    return engine


def render(*words):
    with pytest.raises(SystemExit) as stop:
        main(["render", *map(str, words), "--backend", "cpu"])
    return stop.value.code or 0


def place(engine):
    return Sound.of(engine).status().seconds


@pytest.mark.parametrize("speed", [20, 60, 250])
def test_the_values_do_not_depend_on_how_steps_are_batched(ears, song, backend, speed):
    ears.write_text(EARS.replace("step =", f"speed = {speed}\nstep ="))
    whole, parts = (Simulation(ears, (8, 8), backend=backend, audio=song) for _ in range(2))
    whole.step(100)
    for count in (1, 2, 7, 40, 3, 47):
        parts.step(count)
    assert whole.fields["total"].min() > 10
    assert np.array_equal(whole.fields["total"], parts.fields["total"])
    parts.reset()
    parts.step(100)
    assert np.array_equal(whole.fields["total"], parts.fields["total"])


def test_a_copy_carries_on_with_the_sound(ears, song):
    ears.write_text(EARS.replace("step =", "speed = 250\nstep ="))
    original = Simulation(ears, (8, 8), backend="cpu", audio=song)
    original.step(50)
    other = pickle.loads(pickle.dumps(original))
    for each in (original, other):
        each.step(200)
    assert np.array_equal(other.fields["total"], original.fields["total"])


def test_it_carries_on_through_a_change_of_preset_pace_or_size(engine):
    engine.advance(30)
    engine.apply(commands.LoadPreset(EARS.replace("0.95", "0.9"), "other.toml"))
    engine.apply(commands.SetSpeed(120))
    engine.advance(30)
    look = engine.state()
    engine.apply(commands.Resize((8, 8)))
    engine.advance(30)
    engine.apply(commands.Restore(look))
    assert place(engine) == 1


def test_it_goes_back_with_a_rewind_and_gives_the_same_again(engine):
    history = History(engine)
    engine.advance(120)
    first = engine.field("total")
    history.go_to(history.earlier(1.5))
    assert place(engine) == pytest.approx(engine.step / 60, abs=1e-5)
    assert engine.step < 100
    engine.advance(120 - engine.step)
    assert np.array_equal(engine.field("total"), first)


def test_switched_off_it_is_silent_even_after_a_rewind(engine):
    history = History(engine)
    engine.advance(20)
    loud = history.now
    assert engine.settings.signals["level"] > 0.5
    Sound.of(engine).play(None)
    for _ in range(2):
        engine.advance(1)
        assert not any(engine.settings.signals[name] for name in (*LEVELS, "beat", "tempo"))
        assert engine.settings.spectrum == b""
        history.go_to(loud)


def test_a_faulty_file_gives_one_message(ears, tmp_path, caplog):
    path = music.encode(tmp_path / "nan.wav", np.full(48_000, np.nan), "pcm_f32le")
    simulation = Simulation(ears, (8, 8), backend="cpu", audio=path)
    simulation.step(90)
    assert np.isfinite(simulation.fields["total"]).all()
    assert caplog.messages == [f"{path} has samples that are not numbers, which are taken as silence"]


@pytest.mark.parametrize(
    ("name", "options", "slowed", "frame"),
    [
        ("a.mp4", (), 1, FRAME), ("a.webm", (), 1, FRAME), ("a.mp4", ("--fps", 120), 1, FRAME),
        ("a.mp4", ("--every", 1, "--fps", 30), 2, 2 * FRAME),
    ],
)  # fmt: skip
def test_a_video_has_the_sound_in_sync_and_lasts_as_long(ears, song, tmp_path, name, options, slowed, frame):
    assert render(ears, "--size", 16, "--audio", song, "-o", tmp_path / name, *options) == 0
    assert clicks_in(tmp_path / name) == pytest.approx(slowed * TIMES, abs=0.003)
    assert flashes_in(tmp_path / name) == pytest.approx(slowed * TIMES, abs=frame)
    with av.open(tmp_path / name) as container:
        assert container.duration / av.time_base == pytest.approx(2.5 * slowed, abs=0.03)


def test_a_video_s_sound_drives_another_and_silent_ones_have_no_stream(ears, song, tmp_path):
    for options, name in (("--audio", song), "a.mp4"), (("--audio", tmp_path / "a.mp4"), "b.mp4"):
        assert render(ears, "--size", 16, *options, "-o", tmp_path / name) == 0
    # Out of utter silence, the faint echo that AAC puts before the first click is an onset itself.
    assert flashes_in(tmp_path / "b.mp4")[1:] == pytest.approx(TIMES[1:], abs=FRAME)
    for options, name in ((), "c.mp4"), (("--audio", song), "d.gif"):
        assert render(ears, "--size", 16, "--steps", 5, *options, "-o", tmp_path / name) == 0
        with av.open(tmp_path / name) as container:
            assert not container.streams.audio


@pytest.mark.parametrize("steps", [0, 1])
@pytest.mark.parametrize("name", ["a.mp4", "a.webm"])
def test_the_shortest_video_with_sound_plays(ears, song, tmp_path, name, steps):
    assert render(ears, "--size", 16, "--audio", song, "--steps", steps, "-o", tmp_path / name) == 0
    with av.open(tmp_path / name) as container:
        assert len(list(container.decode(video=0))) == 1


def test_an_unfinished_video_has_its_sound(engine, tmp_path):
    recorder = VideoRecorder(engine, tmp_path / "a.mp4", Framing())
    engine.advance(240)
    until(lambda: sum(each.read_bytes().count(b"moof") for each in tmp_path.glob("*.mp4")) > 4)
    shutil.copy(tmp_path / "a.mp4", tmp_path / "killed")
    recorder.stop()()
    assert clicks_in(tmp_path / "killed")[:2] == pytest.approx(flashes_in(tmp_path / "killed")[:2], abs=FRAME)


def perform(engine, song, path):
    """Half a second of silence; the song, with a change of pace and a rewind; and silence again."""
    Sound.of(engine).play(None)
    history, recorder = History(engine), TakeRecorder(engine, path)
    engine.advance(30)
    sound.attach(engine, song)
    engine.advance(40)
    earlier = history.now
    engine.advance(30)
    history.go_to(earlier)
    engine.apply(commands.SetSpeed(120))
    engine.advance(200)
    Sound.of(engine).play(None)
    engine.advance(60)
    return recorder.stop()()


PERFORMED = [0.81, 1.405, 1.905, 2.52, 3.108]


def test_a_take_plays_to_the_same_bits_and_sound_without_the_file(engine, song, tmp_path, backend):
    take = perform(engine, song, tmp_path / "show.take")
    song.unlink()
    again = Simulation(take, backend=backend)
    again.step(360)
    assert np.array_equal(again.fields["total"], engine.field("total"))
    assert render(take, "-o", tmp_path / "show.mp4") == 0
    assert clicks_in(tmp_path / "show.mp4") == pytest.approx(PERFORMED, abs=0.003)
    assert flashes_in(tmp_path / "show.mp4") == pytest.approx(PERFORMED, abs=FRAME)
    with pytest.raises(InputError, match="the sound that it was recorded with"):
        Simulation(take, backend=backend, audio="system")


def test_the_sample_take_still_has_its_sound(tmp_path):
    assert render(SAMPLES / "sound.take", "-o", tmp_path / "show.mp4") == 0
    assert clicks_in(tmp_path / "show.mp4") == pytest.approx(PERFORMED, abs=0.003)


def test_a_take_that_was_never_finished_has_its_sound(engine, tmp_path):
    recorder, journal = TakeRecorder(engine, tmp_path / "a.take"), tmp_path / "a.journal"
    engine.advance(150)
    until(lambda: all(part in journal.read_bytes() for part in (b"sound/0.json", b"150]", b'"scene"')))
    shutil.copy(journal, tmp_path / "killed.journal")
    recorder.stop()()
    assert render(tmp_path / "killed.journal", "-o", tmp_path / "a.mp4") == 0
    assert clicks_in(tmp_path / "a.mp4")[:2] == pytest.approx(TIMES[:2], abs=0.003)


def test_a_silent_take_holds_no_sound(engine, tmp_path):
    Sound.of(engine).play(None)
    recorder = TakeRecorder(engine, tmp_path / "a.take")
    engine.advance(5)
    assert Take(recorder.stop()()).media == ()
