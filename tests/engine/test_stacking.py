"""Adding a layer to a look, and writing a stack's settings into its text."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from playground.api import opening
from playground.core.language import toml
from playground.engine import commands, overrides, stacking
from playground.engine.engine import Engine
from playground.engine.settings import Settings
from playground.engine.stacking import StackDraft
from playground.formats import presets, sources
from playground.formats.state import State

SHAPE = (24, 32)


def test_a_running_look_carries_on_under_a_new_layer():
    alone = opening.start("gray-scott", "cpu", shape=SHAPE, seed=4, params={"F": 0.031})
    alone.advance(30)
    stack = Engine(stacking.with_layer(alone.state(), sources.open_source("ink")), "cpu")
    stack.advance(2)
    alone.advance(round(2 * alone.settings.speed / stack.settings.speed))
    assert list(stack.preset.views) == ["stack", "gray_scott", "ink"]
    np.testing.assert_allclose(stack.field("gray_scott.v"), alone.field("v"), atol=1e-6)


def test_layers_are_numbered_and_plain_names_mean_the_source():
    engine = opening.start("life", "cpu", shape=SHAPE, layers=["life", "life"], params={"opacity": 0.5})
    assert list(engine.preset.views) == ["stack", "life", "life2", "life3"]
    assert engine.params["life.opacity"] == 0.5


@pytest.mark.parametrize(
    "layers",
    [
        '[layers]\nlow = "ink"\ntop = "direct"',
        '[layers.low]\npreset = "ink"\n[layers.top]\npreset = "direct"',
    ],
)
def test_a_stack_saved_as_a_preset_starts_as_it_stood(layers):
    state = State(presets.packed(f"format = 1\n{layers}", "s.toml"), "s.toml", SHAPE)
    settings = Settings.of(state)
    bound = next(name for name in settings.bindings if name.startswith("top."))
    for command in (
        commands.SetParams({"top.coupling": 0.11, "top.blend": "screen", "low.opacity": 0.7}),
        commands.SetParams({"low.finish.vignette": 0.9}),
        commands.SetFinish({"bloom": 0.3}),
        commands.Bind("top.opacity", "0.5 + bass"),
        commands.Bind(bound, None),
        commands.SetView("low"),
    ):
        settings = settings.after(command)
    again = Settings.of(replace(state, preset_text=overrides.as_preset(settings, "Mine")))
    for part in ("params", "finish", "bindings", "main_view"):
        assert getattr(again, part) == getattr(settings, part)


@given(st.text(), st.text(st.sampled_from("ab'\"\\\n\t\r#[é\0 ")))
def test_any_text_is_held_as_it_is(name, text):
    assert toml.loads(presets.holding("format = 1", name, text))["files"][name]["text"] == text


COUNTER = """format = 1
size = "32x24"
speed = {speed}
step = "a = a + k"
[fields]
a = 0
[params]
k = 1
"""


def counter(name, speed=60):
    return Settings.of(State(COUNTER.format(speed=speed), f"{name}.toml"))


def restack(engine, method, *arguments):
    method(draft := StackDraft(engine.settings), *arguments)
    engine.apply(draft.command())


def test_a_layer_keeps_its_fields_and_its_time_into_a_stack_and_out_again(backend):
    engine = Engine(counter("quick-one", 240).state(), backend)
    for command in (
        commands.SetParams({"k": 2}),
        commands.Bind("k", "k + 1"),
        commands.SetFinish({"vignette": 0.4}),
        commands.Bind("finish.hue", "0.1 * sin(t)"),
        commands.Reset(7),
    ):
        engine.apply(command)
    before, draft = engine.settings, StackDraft(engine.settings)
    draft.add_look(counter("slow"))
    command = draft.command()
    engine.advance(40)  # as it does while the compiler works
    engine.apply(commands.SetParams({"k": 3}))
    engine.apply(command)
    assert (engine.step, engine.settings.speed, engine.params["quick_one.finish.vignette"]) == (10, 60, 0.4)
    engine.advance(5)
    assert (engine.field("quick_one.a") == 40 * 3 + 20 * 4).all() and (engine.field("slow.a") == 5).all()
    restack(engine, StackDraft.remove, "slow")
    after = engine.settings
    assert (engine.step, after.params) == (60, {"k": 3}) and (engine.field("a") == 200).all()
    for kept in ("file", "preset", "seed", "speed", "bindings", "finish"):
        assert getattr(after, kept) == getattr(before, kept)


@pytest.mark.parametrize(
    "layers",
    [
        '[layers]\nlow = "c"\ntop = { preset = "c", params = { k = 5 } }',
        '[layers.low]\npreset = "c"\n[finish]\n[layers.top]\npreset = "c"\n[layers.top.params]\nk = 5',
        'layers.low.preset = "c"\nlayers.top.preset = "c"\nlayers.top.params.k = 5',
    ],
)
def test_moving_and_hiding_keep_fields_sliders_and_bindings(layers):
    text = presets.holding(f"format = 1\n{layers}", "c", counter("c").preset.text)
    engine = Engine(State(text, "s.toml"), "cpu")
    engine.apply(commands.SetParams({"top.opacity": 0.25, "top.blend": "screen", "low.k": 2}))
    engine.apply(commands.Bind("top.opacity", "opacity * 2"))
    engine.advance(3)
    before = engine.settings
    restack(engine, StackDraft.hide, "top", True)
    assert (engine.params["top.opacity"], engine.settings.bindings) == (0, {})
    restack(engine, StackDraft.move, "top", -1)
    restack(engine, StackDraft.hide, "top", False)
    assert list(engine.preset.layers) == ["top", "low"]
    assert (engine.params, engine.settings.bindings) == (before.params, before.bindings)
    assert (engine.field("low.a") == 6).all() and (engine.field("top.a") == 15).all()


def test_a_stack_with_a_finish_of_its_own_stays_a_stack_and_shows_its_last_layer():
    engine = Engine(stacking.with_layer(counter("low").state(), counter("top").state()), "cpu")
    engine.apply(commands.SetFinish({"hue": 0.2}))
    restack(engine, StackDraft.hide, "low", True)
    restack(engine, StackDraft.remove, "top")
    assert (engine.settings.finish["hue"], engine.params["low.opacity"]) == (0.2, 1)
    assert "top" not in engine.preset.text


def test_words_stay_words():
    words = "''' \"\"\" \\ {x}\n[layers.more]"
    engine = Engine(counter("low").state(), "cpu")
    restack(engine, StackDraft.add_text, words)
    assert list(engine.preset.layers) == ["low", "text"] and engine.preset.inputs["text.font"].text == words
