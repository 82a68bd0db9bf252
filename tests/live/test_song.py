"""`song`, the seconds into a sound file: in films, stacks and takes, and after a seek or a rewind."""

import pickle
import zipfile

import numpy as np
import pytest
from PIL import Image

from playground import Simulation
from playground.api import opening
from playground.errors import InputError
from playground.export.film import VideoRecorder
from playground.export.saving import Framing
from playground.formats import sets, songs
from playground.formats.songs import StoredSong
from playground.live import sound
from playground.live.sound import Sound
from playground.media.sounds import SoundFile
from playground.timeline.history import History
from playground.timeline.takes import TakeRecorder
from tests.live.music import clicks, clicks_in, write_wav
from tests.live.test_sound import render
from tests.loops import SAMPLES

TIMES, VALUES = [0.1, 0.3, 0.4], [0.2, 1, 0]
KEYS = f"interp(song, {TIMES}, {VALUES})"
LAMP = """format = 1
size = "8x8"
speed = {speed}
step = "a = glow"
[params]
glow = {{ value = 0.5, min = 0, max = 1{bind} }}
[fields]
a = "glow"
[views]
lamp = "[a, a, a]"
"""


def write_lamp(folder, speed=60, bind=KEYS):
    (path := folder / "lamp.toml").write_text(LAMP.format(speed=speed, bind=bind and f', bind = "{bind}"'))
    return path


@pytest.fixture
def song(tmp_path):
    return write_wav(tmp_path / "song.wav", clicks([0.1, 0.35], 0.5))


def filmed(folder, *words):
    """The brightness of each frame, in 0..1."""
    assert render(*words, "-o", folder / "frames" / "%03d.png") == 0
    frames = sorted((folder / "frames").iterdir())
    return np.array([np.asarray(Image.open(each))[4, 4, 0] for each in frames]) / 255


def keyed(count, rate=60):
    return pytest.approx(np.interp(np.arange(count) / rate, TIMES, VALUES), abs=0.51 / 255)


@pytest.mark.parametrize(("speed", "every", "rate"), [(60, 1, 60), (20, 1, 20), (240, 4, 60)])
def test_each_frame_of_a_film_has_the_keyed_value_of_its_time(tmp_path, song, speed, every, rate):
    lamp = write_lamp(tmp_path, speed)
    assert filmed(tmp_path, lamp, "--audio", song, "--every", every) == keyed(rate // 2, rate)


@pytest.mark.parametrize(
    ("own", "layer"),
    [(KEYS, ""), ("", f'params = {{ glow = 1 }}\nopacity = {{ value = 1, bind = "{KEYS}" }}')],
    ids=["parameter", "opacity"],
)
def test_a_layer_has_the_song_s_time_at_any_pace(tmp_path, song, own, layer):
    write_lamp(tmp_path, 180, own)
    (stack := tmp_path / "stack.toml").write_text(
        f'format = 1\n[layers.under]\npreset = "lamp.toml"\nspeed = 60\nhidden = true\n'
        f'[layers.lamp]\npreset = "lamp.toml"\n{layer}'
    )
    assert filmed(tmp_path, stack, "--audio", song) == keyed(30)


def test_a_take_has_the_song_s_time_through_a_seek(tmp_path, song):
    sound.attach(engine := opening.start(write_lamp(tmp_path), "cpu"), song)
    recorder = TakeRecorder(engine, tmp_path / "show.take")
    engine.advance(10)
    Sound.of(engine).seek(0.3)
    engine.advance(5)
    take = recorder.stop()()
    song.unlink()
    times = np.concatenate([np.arange(10) / 60, 0.3 + np.arange(5) / 60])
    assert filmed(tmp_path, take) == pytest.approx(np.interp(times, TIMES, VALUES), abs=0.51 / 255)


def test_a_video_s_sound_follows_a_seek(tmp_path, song):
    sound.attach(engine := opening.start(write_lamp(tmp_path), "cpu"), song)
    recorder = VideoRecorder(engine, tmp_path / "a.mp4", Framing(shape=(64, 64)))
    for place in (0.3, 0):
        Sound.of(engine).seek(place)
        engine.advance(12)
    assert clicks_in(recorder.stop()()) == pytest.approx([0.05, 0.3], abs=0.003)


def test_a_seek_gives_at_once_what_playing_to_there_would(tmp_path, song):
    played, sought = (opening.start(write_lamp(tmp_path), "cpu") for _ in range(2))
    for engine in (played, sought):
        sound.attach(engine, song)
    played.advance(22)
    Sound.of(sought).seek(21 / 60)
    assert played.settings.signals["beat"] > 0.9
    assert {**sought.settings.signals, "sound_step": 21} == played.settings.signals
    assert sought.settings.spectrum == played.settings.spectrum


def test_a_rewind_to_the_very_start_takes_the_song_with_it(tmp_path, song):
    sound.attach(engine := opening.start(write_lamp(tmp_path), "cpu"), song)
    history = History(engine)
    engine.advance(20)
    history.go_to(history.start)
    assert Sound.of(engine).status().seconds == 0


def test_a_reset_simulation_starts_from_the_song_s_start(tmp_path, song):
    simulation = Simulation(write_lamp(tmp_path), backend="cpu", audio=song)
    simulation.step(19)
    assert simulation.fields["a"] == pytest.approx(1)
    simulation.reset()
    assert simulation.fields["a"] == pytest.approx(0.2)


@pytest.fixture
def show(tmp_path, song):
    scene = sets.Scene("Lamp", opening.start(write_lamp(tmp_path), "cpu").state())
    stored = StoredSong.of(SoundFile.open(song), "nocturne")
    return sets.write(sets.SetList((scene,), song=stored), tmp_path / "show.set")


def test_a_set_holds_every_sample_of_its_song_and_is_filmed_with_it(tmp_path, song, show):
    held, given = sets.read(show).song.open(), SoundFile.open(song)
    assert held.measure() == given.measure()
    assert np.array_equal(held.read(0, held.length), given.read(0, given.length))
    song.unlink()
    assert filmed(tmp_path, show) == keyed(30)
    copy = pickle.loads(pickle.dumps(Simulation(show, backend="cpu")))
    copy.step(19)
    assert copy.fields["a"] == pytest.approx(1)


def test_the_sample_of_a_set_with_a_song_is_filmed_with_it(tmp_path):
    found = sets.read(SAMPLES / "show-2-song.set")
    assert (found.song.title, found.master_control) == ("nocturne", 7)
    assert filmed(tmp_path, SAMPLES / "show-2-song.set") == keyed(30)


@pytest.mark.parametrize("fault", ["missing", "no sound", "compressed"])
def test_a_set_whose_song_is_lost_says_so_and_opens(tmp_path, show, fault):
    with zipfile.ZipFile(show) as old, zipfile.ZipFile(path := tmp_path / "bad.set", "w") as new:
        for name in old.namelist():
            if name != "song.flac":
                new.writestr(name, old.read(name))
            elif fault == "compressed":
                new.writestr(name, old.read(name), zipfile.ZIP_DEFLATED)
            elif fault == "no sound":
                new.writestr(name, "#EXTM3U\nsong.wav\n")
    found = sets.read(path)
    assert (len(found.scenes), found.song) == (1, None)
    assert "it has lost its song, nocturne. The rest opens" in found.damage


def test_a_song_that_is_too_long_is_neither_stored_nor_unpacked(song, show, monkeypatch):
    monkeypatch.setattr(songs, "MAX_SAMPLES", 12_000)
    with pytest.raises(InputError, match="the set list does not hold it; play it with --audio"):
        StoredSong.of(SoundFile.open(song), "nocturne")
    held = sets.read(show).song.open()
    assert held.measure() <= 0.25
    assert held.fault == "nocturne is too long, and ends early"
