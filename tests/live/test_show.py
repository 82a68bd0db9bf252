"""Where the parts of a show meet: videos, sound, knobs, scenes, rewind and takes."""

import pickle
import zipfile
from dataclasses import replace

import av
import numpy as np
import pytest

from playground import PlaygroundError, Simulation, cli
from playground.api import opening
from playground.engine import commands
from playground.formats import sets
from playground.formats.sets import Scene
from playground.formats.takes import Take
from playground.live import cameras, sound
from playground.live.controllers import Mailbox
from playground.live.scenes import SetPlayer, cross_fade
from playground.media.frames import Frame, Layout
from playground.timeline.history import History
from playground.timeline.takes import TakeRecorder
from tests.live import stand_ins
from tests.live.music import clicks, clicks_in, write_wav
from tests.live.test_sets import scene, written
from tests.loops import SAMPLES, bits
from tests.media.footage import SHOW, busy, film, number_of, numbered

PLAYED = SHOW.replace("c = photo", "c = gain * photo") + "[params]\ngain = 1\n"


def filmed(folder, name, pictures=None, steps=0, speed=60, **options):
    """A scene that has been showing a video for so many steps. The video's file is gone."""
    (preset := folder / f"{name}.toml").write_text(PLAYED)
    clip = pictures and film(folder / f"{name}.mp4", pictures)
    engine = opening.start(preset, "cpu", inputs={"photo": clip} if clip else {})
    engine.apply(commands.SetSpeed(speed))
    engine.advance(steps)
    if clip:
        clip.unlink()
    return Scene(name, engine.state(), **{"fade": 0, "trigger": "seconds", "length": 0.1, **options})


def numbers(sim, steps):
    return [sim.step() or number_of(sim.fields["c"]) for _ in range(steps)]


def test_a_scene_s_video_plays_on_from_its_place_whenever_the_scene_comes(tmp_path, backend):
    first, second = filmed(tmp_path, "a", numbered(30), 20), filmed(tmp_path, "b", numbered(30)[::-1], 0, 30)
    path = written(tmp_path, first, second, replace(first, state=replace(first.state), name="again"))
    sets.write(sets.read(path), path)  # as an edit does
    assert [name for name in zipfile.ZipFile(path).namelist() if "videos" in name] == ["videos/0", "videos/1"]
    assert numbers(Simulation(path, backend=backend), 11) == [10, 10, 11, 11, 12, 12, 29, 28, 27, 10, 10]


def test_a_copy_plays_the_videos_of_later_scenes(tmp_path):
    sim = Simulation(
        written(tmp_path, filmed(tmp_path, "a"), filmed(tmp_path, "b", numbered(9))), backend="cpu"
    )
    assert numbers(pickle.loads(pickle.dumps(sim)), 12)[6:] == [0, 0, 1, 1, 2, 2]


def test_the_sample_with_a_video(backend):
    assert numbers(Simulation(SAMPLES / "show-1-video.set", backend=backend), 4) == [2, 2, 3, 3]


@pytest.mark.parametrize("batch", [1, 12])
def test_in_a_cross_fade_each_loop_plays_its_own_video(tmp_path, backend, batch):
    scenes = filmed(tmp_path, "a", numbered(30)), filmed(tmp_path, "b", numbered(30)[::-1], fade=1, length=9)
    engine = opening.start(written(tmp_path, *scenes), backend)
    for _ in range(24 // batch):
        engine.advance(batch)
    old = engine.state(live=True).live.outgoing.state
    assert (number_of(np.asarray(old.fields["c"])), number_of(engine.field("c"))) == (11, 21)


def test_in_a_take_the_loop_that_fades_out_still_sees_the_camera(tmp_path):
    (preset := tmp_path / "a.toml").write_text(SHOW)
    engine = opening.start(preset, "cpu")
    recorder, look = TakeRecorder(engine, tmp_path / "a.take"), engine.state()
    for number, picture in enumerate(numbered(8)):
        if number == 2:
            engine.apply(commands.CrossFade(look, 9))
        engine.apply(commands.SetFrame("photo", Frame(Layout("rgb24", (32, 48)), [picture])))
        engine.advance(1)
    again = opening.start(recorder.stop()(), "cpu")
    again.advance(7)
    assert number_of(np.asarray(again.state(live=True).live.outgoing.state.fields["c"])) == 6


def test_a_camera_goes_on_through_scenes_whatever_their_inputs_are_called(tmp_path, monkeypatch):
    monkeypatch.setattr(cameras, "find_camera", stand_ins.camera("color=white:size=64x48:rate=30"))
    named = filmed(tmp_path, "named")
    other = replace(named.state, preset_text=PLAYED.replace("photo", "view"))
    scenes = scene("blind", fade=0, trigger="seconds", length=0.1), named, replace(named, state=other)
    sim = Simulation(written(tmp_path, *scenes), backend="cpu", inputs={"photo": "camera"})
    engine, seen = sim._engine, []
    for _ in scenes:
        sim.step(6)
        seen.append({name: round(float(engine.input(name).min())) for name in engine.settings.inputs})
    assert seen == [{}, {"photo": 1}, {"view": 1}]


def test_options_go_to_the_scenes_that_have_their_names_and_one_that_none_has_is_refused(tmp_path):
    path = written(tmp_path, scene("plain", trigger="seconds", length=0.1), filmed(tmp_path, "later"))
    white = np.ones((4, 4, 3), np.float32)
    sim = Simulation(path, backend="cpu", params={"k": 2}, bindings={"gain": "0.5"}, inputs={"photo": white})
    sim.step(6)
    assert (sim.fields["a"] == 17).all()
    sim.step()
    np.testing.assert_allclose(sim.fields["c"], 0.5, atol=1e-6)
    for option in ("params", "bindings", "inputs", "finish"):
        with pytest.raises(PlaygroundError, match="nonesuch"):
            Simulation(path, backend="cpu", **{option: {"nonesuch": "1"}})


def render(*arguments):
    with pytest.raises(SystemExit, match="0"):
        cli.main(["render", *map(str, arguments), "--backend", "cpu"])


def test_a_film_of_a_set_keeps_its_sound_in_time_through_changes_of_pace(tmp_path):
    scenes = filmed(tmp_path, "quick", speed=1200, length=0.205), filmed(tmp_path, "slow", speed=20, length=1)
    write_wav(song := tmp_path / "song.wav", clicks([0.1, 0.5, 1.0], 1.3))
    engine = opening.start(path := written(tmp_path, *scenes), "cpu")
    heard = sound.attach(engine, song)
    engine.advance(246 + 10)
    assert heard.seconds == pytest.approx(0.705)
    render(path, "--audio", song, "--bind", "gain=beat", "-o", tmp_path / "a.mp4")
    np.testing.assert_allclose(clicks_in(tmp_path / "a.mp4"), [0.1, 0.5, 1.0], atol=1 / 60)


@pytest.mark.parametrize(("option", "seconds"), [("--audio=song.wav", 2), ("--seconds=1.5", 1.5)])
def test_a_film_of_a_set_lasts_as_asked_through_changes_of_pace(tmp_path, monkeypatch, option, seconds):
    monkeypatch.chdir(write_wav(tmp_path / "song.wav", clicks([0.1], 2)).parent)
    scenes = filmed(tmp_path, "quick", speed=600), filmed(tmp_path, "slow", speed=20, trigger="key")
    render(written(tmp_path, *scenes), option, "-o", "a.mp4")
    with av.open("a.mp4") as video:
        assert video.duration / 1e6 == pytest.approx(seconds, abs=0.025)


def test_measures_say_when_a_set_has_left_their_preset(tmp_path, capsys):
    path = written(tmp_path, filmed(tmp_path, "first"), scene("second"))
    render(path, "--steps", 8, "--measure", "m=mean(trail)", "-o", tmp_path / "a.csv")
    assert "only the steps of first" in capsys.readouterr().err
    render(path, "--steps", 8, "--measure", "m=n", "-o", tmp_path / "a.png")
    assert "m = 7" in capsys.readouterr().out
    with pytest.raises(SystemExit, match="unknown name 'trail'"):
        cli.main(["render", str(path), "--steps=8", "--measure=m=mean(trail)", "-o", str(tmp_path / "a.png")])


def test_a_rewind_goes_back_in_the_set_list_too(tmp_path):
    one = scene("one", trigger="seconds", length=0.1)
    engine = opening.start(written(tmp_path, one, replace(one, name="two", trigger="key")), "cpu")
    history, player = History(engine), engine.observer(SetPlayer)
    engine.advance(9)
    history.go_to(history.last_cut())
    assert player.scene.name == "one"
    history.go_to(history.end)
    assert player.scene.name == "two"


def test_a_take_of_everything_at_once_has_the_same_bits_and_its_sound(tmp_path, backend, caplog):
    scenes = (
        filmed(tmp_path, "a", busy(12), 5, trigger="key", fade=0.3),
        filmed(tmp_path, "b", busy(9, (48, 64)), 0, 30, trigger="key", fade=0.5),
    )
    write_wav(song := tmp_path / "song.wav", clicks([0.1, 0.7], 3))
    engine = opening.start(written(tmp_path, *scenes), backend, bindings={"gain": "0.5 + level + cc(1)"})
    sound.attach(engine, song)
    history, knobs, seen = History(engine), Mailbox.of(engine), []
    first, second = map(cross_fade, engine.observer(SetPlayer).set_list.scenes)
    recorder = TakeRecorder(engine, tmp_path / "a.take")

    def play(steps, *given):
        for command in given:
            engine.apply(command)
        for _ in range(steps):
            knobs.post({"cc1": len(seen) % 5 / 20})
            engine.advance(1)
            seen.append(bits(engine))

    play(18)
    play(6, second)  # to 0.5 s, and into the fade
    middle = history.now
    play(3, commands.SetBlackout(True))
    play(6, commands.SetBlackout(False))  # to 0.8 s, past the second click
    history.go_to(history.last_cut())
    assert (bits(engine), engine.settings.speed) == (seen[17], 60)
    history.go_to(middle)
    assert (bits(engine), engine.settings.speed) == (seen[23], 30)
    play(6)
    play(24, first)
    take = Take(recorder.stop()())
    assert sum(name.startswith("videos/") for name in take.media) == 2
    for file in (song, *tmp_path.glob("*.SET")):
        file.unlink()

    again = opening.start(take.path, backend)
    assert [again.advance(1) or bits(again) for _ in seen] == seen
    assert not caplog.text
    render(take.path, "-o", tmp_path / "a.mp4")
    np.testing.assert_allclose(clicks_in(tmp_path / "a.mp4"), [0.1, 0.7, 1.0], atol=1 / 60)
