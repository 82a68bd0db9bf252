"""The song's waveform, seeking, and a slider's keys."""

import numpy as np
import pytest

from playground.engine import commands, overrides
from playground.engine.settings import Settings
from playground.errors import InputError
from playground.formats import sets
from playground.formats.state import State
from playground.live.speaker import Speaker
from playground.workspace.song_keys import MAX_KEYS, SongKey, Track, thinned, track_in
from tests.live.music import tone, write_wav
from tests.live.test_song import write_lamp
from tests.workspace.driver import OpenWorkspace
from tests.workspace.test_resuming import crashing  # noqa: F401 - a fixture


@pytest.fixture
def song(tmp_path):
    return write_wav(tmp_path / "nocturne.wav", np.concatenate([np.zeros(11 * 48_000), tone(60, 1.5)]))


@pytest.fixture(autouse=True)
def no_loudspeaker(monkeypatch):
    monkeypatch.setattr(Speaker, "after_steps", lambda *_: None)


def playing(source, song, **options):
    window = OpenWorkspace(source, **options)
    window.do(window.opener.open, song)
    window.do(window.client.pause)
    window.until(window.song.is_on)
    go(window, 0)
    return window


def go(window, seconds):
    window.song.seek(seconds)
    window.until(lambda: window.running.signals.get("song") == seconds and not window.is_busy())


def drag(window, name, value):
    window.song_keys.hold(name)
    window.apply(commands.SetParams({name: value}))


@pytest.fixture
def window(tmp_path, song):
    with playing(write_lamp(tmp_path, bind=""), song, folder=tmp_path) as window:
        yield window


def test_the_waveform_is_the_song_s_and_a_paused_seek_moves_every_signal(window):
    step = window.client.snapshot.step
    go(window, 12)
    assert window.running.signals["bass"] > 0.9
    window.until(lambda: len(window.song.waveform) == 1250)
    assert (window.song.length, window.song.seconds, window.client.snapshot.step) == (12.5, 12, step)
    assert not window.song.waveform[:1100].any()
    assert window.song.waveform[1100:].mean() == pytest.approx(0.5 / 2**0.5, abs=0.01)
    go(window, 3)
    assert window.running.signals["bass"] == 0
    window.song.seek(99)
    window.until(lambda: window.running.signals["song"] == 12.5)
    window.do(window.sound.toggle)
    assert not window.song.is_on()


@pytest.mark.parametrize(
    ("text", "track"),
    [
        ("interp(song, [0, 4.5], [-1, 2e-3])", Track((SongKey(0, -1), SongKey(4.5, 0.002)))),
        (" interp(song, (1,), ys=[2], ease='hold')", Track((SongKey(1, 2),), "hold")),
        ("interp(song, [1], [2], 'in')", Track((SongKey(1, 2),), "in")),
    ],
)
def test_a_typed_binding_is_keys(text, track):
    assert track_in(text) == track == track_in(track.text)


@pytest.mark.parametrize(
    "text",
    [
        "", "interp(", "interp(t, [0], [1])", "interp(song, [0], [k])", "interp(song, [0], [1]) + bass",
        "interp(song, [0], [[1, 0, 0]])", "interp(song, [0, 1], [1])", "interp(song, [], [])",
        "interp(song, [0], [1e999])", "interp(song, [0], [exit()])", "interp(song, [0], [1 + 1])",
    ],
)  # fmt: skip
def test_any_other_binding_is_not(text):
    assert track_in(text) is None


def test_keys_are_set_moved_deleted_and_each_change_undone(window):
    keys, texts = window.song_keys, []

    def leads_to(text):
        window.settle()
        assert window.running.bindings.get("glow", "") == text
        texts.append(text)

    window.client.send(commands.Bind("glow", "glow + bass"))
    leads_to("glow + bass")
    go(window, 2)
    keys.set_key("glow")
    leads_to("interp(song, [2], [0.5])")
    go(window, 6)
    drag(window, "glow", 1)
    assert "glow" not in window.running.bindings and "glow" in keys.tracks()
    keys.release()
    leads_to("interp(song, [2, 6], [0.5, 1])")
    go(window, 4)
    keys.set_key("glow")
    leads_to("interp(song, [2, 4, 6], [0.5, 0.75, 1])")
    keys.move("glow", 0, 5)
    leads_to("interp(song, [4, 5, 6], [0.75, 0.5, 1])")
    keys.delete("glow", 2)
    leads_to("interp(song, [4, 5], [0.75, 0.5])")
    keys.clear("glow")
    leads_to("")
    for text in texts[-2::-1]:
        window.do(keys.undo)
        assert window.running.bindings["glow"] == text
    assert not keys.can_undo()


def test_a_movement_becomes_few_keys_in_place_of_those_that_it_passed(window):
    window.apply(commands.Bind("glow", "interp(song, [0, 3, 9], [0, 0.1, 0.2])"))
    window.song_keys.arm("glow")
    for seconds in np.arange(2, 6.1, 0.25).tolist():
        go(window, seconds)
        window.song_keys.hold("glow")
        window.client.pause()  # the test moves the song
        drag(window, "glow", 1 - abs(seconds - 4) / 4)
    window.do(window.song_keys.release)
    assert window.running.bindings["glow"] == "interp(song, [0, 2, 4, 6, 9], [0, 0.5, 1, 0.5, 0.2])"
    assert window.song_keys.armed is None


def test_thinning_keeps_close_to_a_wave_and_limits_a_scribble():
    times = np.arange(600) / 60
    kept = thinned(list(map(SongKey, times, np.sin(times))), 0.03)
    assert len(kept) < 24
    assert np.interp(times, *np.transpose(kept)) == pytest.approx(np.sin(times), abs=0.03)
    assert len(thinned(list(map(SongKey, times, np.sin(50 * times))), 0.03)) == 32


def test_one_key_too_many_is_refused_and_the_others_stay(window):
    full = Track(tuple(SongKey(1 + index, 0.5) for index in range(MAX_KEYS))).text
    window.apply(commands.Bind("glow", full))
    drag(window, "glow", 1)
    with pytest.raises(InputError, match="at most 128 keys"):
        window.song_keys.release()
    window.settle()
    assert window.running.bindings["glow"] == full


@pytest.mark.parametrize("name", ["title.opacity", "lamp.glow", "finish.bloom"])
def test_a_stack_s_sliders_and_the_finish_take_keys_which_a_saved_preset_keeps(tmp_path, song, name):
    write_lamp(tmp_path, bind="")
    (stack := tmp_path / "stack.toml").write_text(
        'format = 1\n[layers.lamp]\npreset = "lamp.toml"\n[layers.title]\ntext = "N"\n'
    )
    with playing(stack, song) as window:
        first = window.running.numbers[name]
        window.do(window.song_keys.set_key, name)
        go(window, 4)
        window.song_keys.hold(name)
        finish = name.startswith("finish.")
        window.apply(commands.SetFinish({"bloom": 0.25}) if finish else commands.SetParams({name: 0.25}))
        window.do(window.song_keys.release)
        go(window, 2)
        assert window.client.snapshot.followed[name] == pytest.approx((first + 0.25) / 2)
        saved = Settings.of(State(overrides.as_preset(window.running, "Saved"), "saved.toml"))
    assert track_in(saved.bindings[name]) == Track((SongKey(0, first), SongKey(4, 0.25)))


def test_a_set_list_takes_the_song_and_opens_with_it_when_the_file_has_gone(window, song, tmp_path):
    window.do(window.show.store)
    song.unlink()
    with OpenWorkspace(write_lamp(tmp_path), folder=tmp_path) as other:
        other.do(other.opener.open, window.show.path)
        other.do(other.client.pause)
        other.until(lambda: len(other.song.waveform) == 1250)
        go(other, 12)
        assert (other.sound.title, other.running.signals["bass"] > 0.9) == ("nocturne", True)
        other.do(other.show.drop_song)
    assert sets.read(window.show.path).song is None


@pytest.mark.parametrize("started_on_the_set", [True, False])
def test_after_a_crash_a_set_s_song_carries_on(window, crashing, tmp_path, started_on_the_set):  # noqa: F811
    window.do(window.show.store)
    with crashing(OpenWorkspace(window.show.path, folder=tmp_path)) as first:
        go(first, 7)
        first.apply(commands.SetParams({"glow": 1}))
    source = window.show.path if started_on_the_set else write_lamp(tmp_path)
    with OpenWorkspace(source, folder=tmp_path) as second:
        second.until(lambda: second.song.seconds == 7)
        assert second.sound.title == "nocturne"


def test_a_slider_that_is_held_as_another_preset_comes_on_keeps_its_keys(window):
    window.apply(commands.Bind("glow", keys := "interp(song, [0, 3], [0, 1])"))
    drag(window, "glow", 0.3)
    window.go("direct")
    window.song_keys.release()
    window.do(window.opener.open, window.switcher.source)
    assert window.running.bindings["glow"] == keys
