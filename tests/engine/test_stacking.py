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
