"""A set list keeps whole looks, and plays by simulation time."""

import json
import zipfile
from dataclasses import replace

import av
import numpy as np
import pytest

from playground import PlaygroundError, Simulation, cli
from playground.api import opening
from playground.engine import commands
from playground.engine.engine import Engine
from playground.formats import sets
from playground.formats.sets import Scene, SetList
from playground.formats.state import State
from playground.live import sound
from playground.live.scenes import SetPlayer
from tests.live.music import tone, write_wav
from tests.loops import SAMPLES

PLAIN = """
format = 1
size = "16x8"
step = "a = a + k"
[fields]
a = "0"
[params]
k = 1
[views]
flat = ["{red} + 0 * a", "{green}", "0"]
"""


def scene(name, red=0, green=0, **options):
    engine = Engine(State(PLAIN.format(red=red, green=green), f"{name}.toml"), "cpu")
    engine.advance(5)
    return Scene(name, engine.state(), **options)


def written(folder, *scenes):
    return sets.write(SetList(scenes), folder / "Größe 1.SET")


@pytest.fixture
def timed(tmp_path):
    return written(
        tmp_path,
        scene("red", red=1, fade=0, trigger="seconds", length=0.5),
        scene("green", green=1, fade=0.5, trigger="seconds", length=1),
    )


def test_timed_scenes_change_by_steps_with_a_fade_and_come_round_again(timed, backend):
    sim = Simulation(timed, backend=backend)
    seen = []
    for count in (30, 15, 15, 30, 1):
        sim.step(count)
        seen.append((*sim.frame()[0, 0, :2].tolist(), sim.fields["a"][0, 0]))
    half = 255 * 0.5**0.5  # a fade mixes light, which goes as the square of a level
    wanted = [(255, 0, 35), (half, half, 20), (0, 255, 35), (0, 255, 65), (255, 0, 6)]
    np.testing.assert_allclose(seen, wanted, atol=0.5)


def test_a_video_of_a_timed_set_is_one_round_long(timed, tmp_path):
    with pytest.raises(SystemExit, match="0"):
        cli.main(["render", str(timed), "-o", str(tmp_path / "show.mp4"), "--backend", "cpu"])
    with av.open(tmp_path / "show.mp4") as video:
        colours = [frame.to_ndarray(format="rgb24")[4, 8, :2] for frame in video.decode()]
    assert len(colours) == 90
    np.testing.assert_allclose([colours[10], colours[-1]], [(255, 0), (0, 255)], atol=8)


@pytest.mark.parametrize(("tempo", "first_beat", "steps"), [(0, 0, 120), (60, 0, 240), (240, 7.2, 57)])
def test_beats_are_counted_at_the_tempo_and_the_change_lands_on_one(tmp_path, tempo, first_beat, steps):
    path = written(tmp_path, scene("one"), scene("two", trigger="beats", length=4))
    engine = opening.start(path, "cpu")
    engine.apply(commands.SetSignals({"tempo": tempo, "beats": first_beat}))
    engine.apply(commands.CrossFade(engine.observer(SetPlayer).set_list.scenes[1].state, 0))
    for taken in range(steps + 1):
        assert engine.preset.name == "two"
        engine.apply(commands.SetSignals({"beats": first_beat + taken * tempo / 3600}))
        engine.advance()
    assert (engine.preset.name, engine.settings.signals["tempo"]) == ("one", tempo)


def test_a_sound_carries_on_through_the_scenes(timed, tmp_path):
    write_wav(tmp_path / "late.wav", np.concatenate([0 * tone(60, 1), tone(60, 1)]))
    engine = opening.start(timed, "cpu")
    sound.attach(engine, tmp_path / "late.wav")
    engine.advance(50)
    assert (engine.preset.name, engine.settings.signals.get("bass", 0)) == ("green", 0)
    engine.advance(25)  # only if it had not started again with the scene would the tone have come
    assert engine.settings.signals["bass"] > 0.5


def test_another_preset_holds_the_set(timed):
    engine = opening.start(timed, "cpu")
    engine.apply(commands.LoadPreset(PLAIN.format(red=0, green=0), "other.toml"))
    engine.advance(100)
    assert engine.preset.name == "other"


def test_options_reach_every_scene_and_leave_the_file_alone(timed):
    engine = opening.start(timed, "cpu", shape=(16, 32), params={"k": 2})
    engine.advance(31)
    assert (engine.preset.name, engine.shape) == ("green", (16, 32))
    np.testing.assert_allclose(engine.field("a"), 7, rtol=1e-5)
    assert engine.observer(SetPlayer).path is None
    assert opening.start(timed, "cpu").observer(SetPlayer).path == timed


def test_the_sample_of_format_1(backend):
    found = sets.read(SAMPLES / "show-1.set")
    timings = [(each.name, each.fade, each.trigger, each.length) for each in found.scenes]
    assert timings == [("Rot", 0, "seconds", 0.5), ("Grün", 1.5, "beats", 8)]
    assert (found.notes, found.scenes[0].thumbnail[:3]) == ({48: "blackout"}, b"\xff\0\0")
    state = found.scenes[1].state
    assert (state.bindings, state.finish["vignette"], state.speed) == ({"k": "k + cc(1)"}, 0.5, 30)
    sim = Simulation(SAMPLES / "show-1.set", backend=backend)
    sim.step(31)
    assert (sim.fields["a"] == 6).all()


def altered(path, change):
    with zipfile.ZipFile(path) as old:
        members = {name: old.read(name) for name in old.namelist()}
    contents = json.loads(members["set.json"])
    change(contents)
    with zipfile.ZipFile(path, "w") as new:
        for name, data in (members | {"set.json": json.dumps(contents)}).items():
            new.writestr(name, data)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda saved: saved.update(format=sets.FORMAT + 1), "from a newer release"),
        (lambda saved: saved.update(scenes=[]), "it has no scenes"),
        (lambda saved: saved.update(scenes=saved["scenes"] * 40), "length <= 64"),
        (lambda saved: saved["scenes"][1].update(length=0), "length"),
        (lambda saved: saved["scenes"][1].update(fade=-1), "fade"),
        (lambda saved: saved["scenes"][1].update(trigger="camera"), "trigger"),
    ],
)
def test_a_bad_set_is_refused_by_name(timed, change, message):
    altered(timed, change)
    with pytest.raises(PlaygroundError, match=f"{timed.name}.*{message}"):
        Simulation(timed, backend="cpu")


def test_a_fault_in_a_later_scene_is_found_before_the_show(tmp_path):
    good = scene("good")
    path = written(tmp_path, good, replace(good, state=replace(good.state, bindings={"k": "open('x')"})))
    with pytest.raises(PlaygroundError, match="open"):
        Simulation(path, backend="cpu")


def test_a_set_reads_no_file_that_its_presets_name(tmp_path):
    np.save(tmp_path / "near.npy", np.ones(3))
    text = (
        PLAIN.format(red=0, green=0) + '[inputs]\nw = { kind = "array", file = "near.npy", default = "0" }\n'
    )
    path = written(tmp_path, Scene("named", Engine(State(text, "named.toml"), "cpu").state()))
    assert Simulation(path, backend="cpu").inputs["w"] is None


def test_a_write_that_fails_leaves_the_old_set(timed):
    before, broken = timed.read_bytes(), scene("broken")
    broken = replace(broken, state=replace(broken.state, fields={"a": np.array([object()])}))
    with pytest.raises(ValueError, match="pickle"):
        sets.write(SetList((scene("fine"), broken)), timed)
    assert (timed.read_bytes(), list(timed.parent.iterdir())) == (before, [timed])
