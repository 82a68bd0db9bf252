"""Vector fields, and colour and on/off parameters, in each part of the window."""

import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from playground.analysis.gain import small_signal_gain
from playground.analysis.mutation import mutated
from playground.analysis.probe import Probe
from playground.core.ir.params import Param
from playground.engine import commands
from playground.engine.engine import Engine
from playground.engine.overrides import as_preset
from playground.engine.settings import Settings
from playground.formats import stills
from playground.formats.state import State
from playground.workspace.code.names import entries
from playground.workspace.readings import statistics_table
from tests.ui import known
from tests.ui.harness import within

TEXT = '''format = 1
size = "64x64"
step = """
tinted = c * tint
h = h * 0.5
"""
[fields]
c = "[0.1, 0.2 + 0.1 * cos(2 * pi * col / 8), 0.3]"
h = { start = "1", channels = 16 }
[params]
tint = "#ff8800"
noise = false
coupling = "teal"
[views]
c = "c * tint"
'''
colours = st.tuples(*[st.floats(0, 2)] * 3)


@pytest.fixture
def window(launch, tmp_path):
    return launch(known.preset(tmp_path, TEXT))


def params(window):
    return window.inspect()["params"]


def type_colour(window, control, text):
    window.click_on(control)
    window.click_on("typed colour")
    window.typing_in("typed colour")
    window.type(text)
    window.press("Return")


def close_picker(window):
    window.press("Escape")
    window.menu_open(False)


def test_a_colour_is_picked_typed_and_put_back(window):
    type_colour(window, "param.tint", "blue")
    window.wait(lambda: params(window)["tint"] == [0, 0, 1])
    window.click(*within(window.box("picker"), 0.4, 0.5))
    window.wait(lambda: 0.3 < params(window)["tint"][2] < 0.7)
    close_picker(window)
    picked = params(window)["tint"]
    window.press("Down", "Up")
    assert list(stills.read_state(window.save()).params["tint"]) == picked
    window.click_on("param.tint", button=3)
    window.wait(lambda: params(window)["tint"] == [1, 136 / 255, 0])


def test_a_switch_answers_to_a_click_and_to_its_key_and_a_colour_to_no_key(window):
    window.printed("coupling #008080 | noise off")
    window.click(*within(window.box("param.noise"), 0.92))
    window.printed("noise on")
    window.press("w", "n")
    window.printed("coupling #008080 | noise off", 2)
    before = params(window)
    window.press("x")
    window.wait(lambda: params(window)["tint"] != before["tint"])
    window.press("shift+x")
    window.wait(lambda: params(window) == before)


def test_the_brush_paints_its_colour_and_erases_to_black(window):
    type_colour(window, "brush colour", "#ff00ff")
    close_picker(window)
    window.drag(within(window.pane(), 0.25, 0.25), within(window.pane(), 0.3, 0.25))
    window.drag(within(window.pane(), 0.75, 0.75), within(window.pane(), 0.8, 0.75), button=3)
    painted = stills.read_state(window.save()).fields["c"]
    np.testing.assert_allclose([painted[16, 16], painted[48, 48]], [(1, 0, 1), (0, 0, 0)], atol=1e-6)


def test_one_channel_is_analysed_and_a_mask_cuts_them_all(window):
    window.press("7")
    window.choose("source", "Field c")
    window.choose("channel", "green")
    window.wait(lambda: "Field c, channel green" in window.inspect()["titles"])
    window.click_on("ring")
    window.drag(within(window.pane(1), 0.6), within(window.pane(1), 0.8), within(window.pane(1), 0.98))
    window.wait(lambda: np.ptp(stills.read_state(window.save()).fields["c"][..., 1]) < 1e-4, "the cut")
    np.testing.assert_allclose(stills.read_state(window.save()).fields["c"][5, 5], (0.1, 0.2, 0.3), atol=1e-4)


def test_the_editor_shows_a_vector_temporary_and_a_warning(launch, tmp_path):
    window = launch(known.preset(tmp_path, TEXT.replace("[params]", 'r = "theta"\n[params]')))
    window.press("m", "e")
    window.choose("temporary", "tinted")
    window.wait(lambda: "tinted = 0 to 0.16" in window.inspect()["titles"])
    assert "hides the radius" in window.inspect()["editor message"]


@pytest.mark.parametrize("word", ["def", "for", "range", "has", "zip", "if"])
def test_the_search_puts_a_word_of_the_syntax_first(word):
    (usage, _), *_ = next(iter(entries(word).values()))
    assert usage.startswith(word)


def test_statistics_have_a_row_for_each_channel_until_there_are_too_many():
    rows = {name: rest for name, *rest in statistics_table(Engine(State(TEXT, "few"), "cpu"))}
    assert len(rows) == 19
    assert rows["c[1]"] == ["0.2000", "0.0707", "0.1000", "0.3000", "0.0450"]
    many = TEXT.replace('{ start = "1", channels = 16 }', '"[k % 2 for k in range(30)]"')
    *few, pooled = statistics_table(Engine(State(many, "many"), "cpu"))
    assert (len(few), pooled) == (3, ("h[0:30]", "0.5000", "0.5000", "0.0000", "1.0000", "0.5000"))


def test_the_gain_of_a_vector_field_is_its_matrixs_leading_eigenvalue():
    text = 'format = 1\nsize = "32"\nstep = "c = [[0, 0.9], [0.4, 0]] @ c"\n[fields]\nc = "[0, 0]"'
    gain = small_signal_gain(Probe.of(Engine(State(text, "swap"), "cpu")))
    np.testing.assert_allclose(gain.gains, 0.6, atol=1e-3)


@given(colours, st.integers(0, 1000))
def test_a_mutated_colour_is_as_bright_and_never_negative(colour, seed):
    moved = mutated(Param("tint", colour, kind="colour"), colour, random.Random(seed))
    assert max(moved) == max(colour) and min(moved) >= 0


@given(colours | st.tuples(*[st.integers(0, 255).map(lambda level: level / 255)] * 3), st.booleans())
def test_my_preset_has_the_colour_and_the_switch(colour, on):
    before = Settings.of(State(TEXT, "before")).after(commands.SetParams({"tint": colour, "noise": on}))
    after = Settings.of(State(as_preset(before, "Mine"), "after"))
    assert after.params == before.params
    assert [each.kind for each in after.preset.params.values()] == ["colour", "switch", "colour"]
