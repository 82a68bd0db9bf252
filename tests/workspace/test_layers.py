"""Adding and changing layers in the workspace, and what acts on the selected one."""

import numpy as np
import pytest
from PIL import Image

from playground import resources
from playground.core.language.outline import MAX_LAYERS
from playground.engine import commands
from playground.engine.engine import Engine
from playground.engine.fading import Surface
from playground.engine.session import SessionBuilder
from playground.engine.stacking import StackDraft
from playground.errors import InputError, PlaygroundError
from playground.formats import presets, sources
from playground.formats.takes import Take
from playground.timeline.takes import Player, TakeRecorder
from playground.workspace.opening import matching_presets
from tests.media.footage import SHOW, film, number_of, numbered
from tests.workspace.driver import OpenWorkspace
from tests.workspace.test_thread import Gate

COUNTER = """format = 1
size = "32x16"
step = '''
more = k / 1000
a = a + more
'''
[fields]
a = { start = 0, range = [0, 1] }
[params]
k = 1
[views]
grey = "[a, a, a]"
"""
NEGATIVE = """format = 1
step = "seen = 1 - photo"
inputs = { photo = "picture" }
fields = { seen = { start = "1 - photo", channels = 3 } }
params = { gain = 1 }
views = { picture = "gain * seen" }
"""


@pytest.fixture
def files(tmp_path):
    for name, text in {"low": COUNTER, "top": COUNTER, "negative": NEGATIVE}.items():
        (tmp_path / f"{name}.toml").write_text(text)
    Image.new("RGBA", (8, 8), (255, 0, 0, 128)).save(tmp_path / "logo.png")
    return tmp_path


@pytest.fixture
def alone(files):
    with OpenWorkspace(files / "low.toml", folder=files) as workspace:
        yield workspace


@pytest.fixture
def two(alone, files):
    alone.do(alone.layers.add_file, files / "top.toml")
    return alone


def counts(workspace):
    """Each field's first cell, in thousandths."""
    fields = workspace.ask(Engine.state).fields
    return {name: round(1000 * np.asarray(each).flat[0]) for name, each in fields.items()}


@pytest.mark.parametrize("slow", [(StackDraft, "command"), (SessionBuilder, "build")])
def test_the_loop_steps_and_draws_while_a_layer_is_read_and_compiled(alone, files, monkeypatch, slow):
    gate, client = Gate(), alone.client
    monkeypatch.setattr(*slow, gate.before(getattr(*slow)))
    client.show([], on_host=True, projector=Surface((90, 160), whole=True))
    client.pause(False)
    alone.layers.add_file(files / "top.toml")
    try:
        alone.until(gate.reached.is_set)
        alone.until(lambda: client.snapshot.main_picture is not None)
        step, picture = client.snapshot.step, np.array(client.snapshot.main_picture)
        alone.until(lambda: client.snapshot.step > step + 10)
        alone.until(lambda: (np.array(client.snapshot.main_picture) != picture).any())
        assert list(alone.running.preset.fields) == ["a"]
    finally:
        gate.open.set()
    alone.until(lambda: "top.a" in alone.running.preset.fields)
    alone.do(client.pause)
    found = counts(alone)
    assert found["low.a"] == client.snapshot.step >= found["top.a"] + step + 10  # no step was lost


def test_a_change_of_layers_is_undone_rewound_and_played_back(alone, files):
    recorders = []
    alone.client.call(lambda engine: recorders.append(TakeRecorder(engine, files / "show.take")))
    alone.do(alone.client.step, 5)
    alone.do(alone.layers.add_file, files / "top.toml")
    alone.do(alone.client.step, 3)
    alone.do(alone.layers.move, -1)
    alone.do(alone.client.step, 2)
    assert counts(alone) == {"top.a": 5, "low.a": 10}
    take = Take(alone.ask(lambda _: recorders[0].stop())())
    Player(player := Engine(take.keyframe(0), "cpu"), take)
    player.advance(10)
    player.close()
    assert {name: round(1000 * player.field(name)[0, 0]) for name in player.preset.fields} == counts(alone)

    alone.do(alone.rewinder.undo_cut)
    assert list(counts(alone).items()) == [("low.a", 8), ("top.a", 3)]
    alone.do(alone.rewinder.undo_cut)
    assert counts(alone) == {"a": 5}
    alone.do(alone.rewinder.go_to_latest)
    assert list(counts(alone).items()) == [("top.a", 5), ("low.a", 10)]


def test_a_stack_with_a_picture_and_a_font_is_resumed_and_saved_as_a_preset(files):
    with OpenWorkspace(files / "low.toml") as first:
        first.do(first.layers.add_file, files / "logo.png")
        first.do(first.layers.add_text, "Hi")
        first.do(first.layers.set_file, resources.FONTS / "code.ttf")
        first.apply(commands.SetParams({"logo.x": 0.5, "text.angle": 1}))
        picture = first.ask(Engine.frame)
    with OpenWorkspace(files / "top.toml") as second:
        second.do(second.resumer.resume)
        assert list(second.layers.all) == ["low", "logo", "text"]
        np.testing.assert_array_equal(second.ask(Engine.frame), picture)
        second.do(second.saver.save_as, "Mine")
    np.testing.assert_array_equal(Engine(sources.open_source("Mine"), "cpu").frame(), picture)


def test_changes_that_are_asked_for_together_all_take_effect(alone, files):
    alone.layers.add_file(files / "top.toml")
    alone.layers.add_text("Hi")
    alone.client.send(commands.Bind("k", "k * 2"))
    alone.settle()
    assert set(alone.layers.all) == {"low", "top", "text"} and alone.running.bindings == {"low.k": "k * 2"}


def test_removing_down_to_one_layer_gives_the_preset_back(two):
    two.apply(commands.SetParams({"low.k": 2}))
    two.do(two.client.step, 3)
    assert two.layers.layer.name == "top" and two.running.preset.title == "Low + Top"
    two.do(two.layers.remove)
    assert (two.running.file, two.running.preset.text, two.layers.layer.name) == ("low.toml", COUNTER, "")
    assert two.running.params == {"k": 2} and counts(two) == {"a": 6}


def test_a_photo_waits_while_its_layer_is_fed(files):
    with OpenWorkspace(files / "negative.toml", shape=(16, 32)) as workspace:
        workspace.do(workspace.opener.open, files / "logo.png")
        photo = workspace.running.inputs["photo"]
        workspace.do(workspace.layers.add_file, files / "top.toml")
        workspace.do(workspace.layers.move, -1)
        assert not workspace.running.inputs
        workspace.layers.select("negative")
        workspace.do(workspace.layers.set_fed, False)
        np.testing.assert_array_equal(workspace.running.inputs["negative.photo"], photo)


def test_a_video_plays_on_into_a_stack_of_another_pace_and_can_be_a_layer(files):
    (files / "show.toml").write_text(SHOW)
    (files / "slow.toml").write_text(COUNTER.replace("size", "speed = 30\nsize"))
    clip = film(files / "clip.mp4", numbered(30))
    with OpenWorkspace(files / "show.toml", inputs={"photo": clip}) as workspace:
        workspace.apply(commands.SetSpeed(240))
        workspace.do(workspace.client.step, 84)
        workspace.do(workspace.layers.add_file, files / "slow.toml")
        workspace.do(workspace.layers.add_file, clip)
        workspace.do(workspace.client.step, 7)
        assert number_of(workspace.ask(lambda engine: engine.field("show.c"))) == 10 + 3
        assert workspace.running.inputs["clip.picture"].number == 3


def test_an_opened_picture_goes_to_the_selected_layer_and_stays_whole(files):
    Image.new("RGBA", (6, 20), (0, 0, 255, 60)).save(files / "tall.png")
    with OpenWorkspace(files / "negative.toml", shape=(16, 32)) as workspace:
        workspace.do(workspace.layers.add_file, files / "logo.png")
        workspace.do(workspace.opener.open, files / "tall.png")
        assert {name: each.shape for name, each in workspace.running.inputs.items()} == {
            "logo.picture": (20, 6, 4)
        }


def test_a_stack_outlives_the_defaults_another_size_and_a_visit_to_the_library(alone, files):
    alone.do(alone.layers.add_file, files / "logo.png")
    alone.do(alone.layers.add_text, "Hi")
    alone.do(alone.layers.set_file, resources.FONTS / "code.ttf")
    alone.do(alone.switcher.restore_defaults)
    alone.do(alone.switcher.resize, (24, 32))
    alone.apply(commands.SetParams({"logo.x": 0.5}))
    picture = alone.ask(Engine.frame)
    alone.go("direct", -1)
    assert set(alone.running.inputs) == {"logo.picture", "text.font"}
    np.testing.assert_array_equal(alone.ask(Engine.frame), picture)


def test_other_words_change_the_picture(alone):
    alone.do(alone.layers.add_text, "I")
    narrow = alone.ask(Engine.frame).sum()
    alone.do(alone.layers.set_words, "WWW")
    assert alone.ask(Engine.frame).sum() > 2 * narrow > 0


def test_thumbnails_follow_each_layer(two):
    two.apply(commands.SetField("low.a", np.float32(1)))

    def levels():
        status = two.layers.pictures(wanted=True)
        return status and {name: each.view(np.uint8).flat[0] for name, each in status.pixels.items()}

    assert two.until(levels) == {"low": 255, "top": 0}
    two.apply(commands.SetField("top.a", np.float32(1)))
    two.until(lambda: levels() == {"low": 255, "top": 255})
    two.until(lambda: two.layers.pictures(wanted=False) is None)


def test_mutation_the_sheet_and_the_analyser_act_on_the_selected_layer(two):
    two.layers.select("low")
    before = two.running.params
    for _ in range(20):
        two.do(two.mutator.mutate)
    assert [name for name, value in two.running.params.items() if value != before[name]] == ["low.k"]
    assert two.analyser_source.field.name == "low.a"
    two.sheet.toggle()
    two.client.pause(False)
    assert list(two.until(lambda: two.sheet.source.status).looks[1]) == ["low.k"]


def test_the_editor_edits_the_selected_layer_and_points_at_its_line(two):
    shown = two.layer_text
    assert shown.text == COUNTER
    shown.type(COUNTER.replace("a + more", "a + less"))
    two.do(two.frame, 1)
    assert shown.wrong_line == 5 and "less" in two.editing.problem.reason
    two.layers.select("low")
    assert (shown.text, shown.wrong_line, shown.edited) == (COUNTER, None, False)
    two.layers.select("top")
    shown.type(COUNTER.replace("a + more", "a + 3 * more").replace("size", 'use = ["galaxy"]\nsize'))
    two.do(two.frame, 1)
    two.do(two.client.step, 2)
    assert two.editing.problem is None and counts(two) == {"low.a": 2, "top.a": 6}
    two.do(shown.revert)
    two.do(two.client.step, 1)
    assert shown.text == COUNTER and counts(two) == {"low.a": 3, "top.a": 7}


def test_a_layer_takes_a_finish_that_it_did_not_use(two):
    two.do(two.layers.set_finish, {"exposure": 1.0})
    text = two.running.preset.text
    two.do(two.layers.set_finish, {"exposure": 2.0})
    assert (two.running.params["top.finish.exposure"], two.running.preset.text) == (2, text)
    assert list(two.layers.layer.params) == ["k"]


def test_what_is_refused_changes_nothing(two, files):
    (files / "bad.ttf").write_bytes(b"no font")
    (files / "clash.toml").write_text(COUNTER.replace("k = 1", "k = 1\nopacity = 1"))
    many = "".join(f'layer_{name} = "low.toml"\n' for name in "abcdefghijklmnop"[: MAX_LAYERS - 2])
    (files / "many.toml").write_text(f"format = 1\n[layers]\n{many}")
    two.apply(commands.Bind("low.k", "top.k"))
    two.do(two.layers.add_text, "Hi")
    before, layers = two.running, two.layers

    def remove_top():
        layers.select("top")
        layers.remove()

    for change, message in {
        lambda: layers.add_file(files / "gone.png"): "gone.png cannot be added: .*gone.png",
        lambda: layers.add_file(
            files / "clash.toml"
        ): "clash.toml cannot be added: layer 'clash' .* 'opacity'",
        lambda: layers.add_file(files / "many.toml"): "many.toml cannot be added: a stack has from 1 to 16",
        lambda: layers.set_file(files / "bad.ttf"): "That file cannot be used: bad.ttf: the font is damaged",
        lambda: layers.set_words("猫"): "The words stay as they were: .*猫",
        remove_top: "top cannot be removed: low.k follows top.k",
    }.items():
        with pytest.raises(InputError, match=message):
            two.do(change)
        two.settle()
        assert two.running is before is two.client.settings


def test_a_layer_that_diverges_is_named(two):
    two.apply(commands.SetField("top.a", np.float32(3.4e38)), commands.SetParams({"top.k": 3e38}))
    with pytest.raises(PlaygroundError, match="the layer top has diverged"):
        two.do(two.client.step, 5)


def test_a_preset_is_found_first_by_its_very_name():
    assert matching_presets(presets.listing(), "Mirror")[0].name == "mirror"
