"""A slider's menu binds it, and the binding goes wherever the look does."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from playground.engine import commands, overrides
from playground.engine.engine import Engine
from playground.engine.settings import Settings
from playground.formats.state import State
from playground.formats.stills import read_state
from playground.ui import theme
from playground.ui.features.parameters import knob, offers
from tests.ui import known
from tests.workspace.test_preset_memory import Browser

TEXT = 'format = 1\nsize = "8x8"\nstep = "a = a + k"\n[fields]\na = "0"\n'
WAYS_TO_WRITE_K = (
    "[params]\nk = 1",
    '[params]\nk = { value = 1, bind = "beat" }',
    "[params]\nk = { value = 1, max = 2 }\n[finish]\nbloom = 0.2",
    '[params.k]\nvalue = 1  # why\nbind = "beat"\n[finish.bloom]\nvalue = 0.1',
    "[params]\nk.value = 1\nk.max = 2",
)


@given(st.floats(-100, 100), st.floats(0.001, 100), st.floats(0, 1))
def test_every_offer_moves_a_slider_well_and_keeps_it_on_its_track(low, span, share):
    value = low + share * span
    text = f"{TEXT}[params]\nk = {{ value = {value}, min = {low}, max = {low + span} }}"
    settings = Settings.of(State(text, "offers.toml"))
    engine, param = Engine(State(text, "offers.toml"), "cpu"), settings.preset.params["k"]
    engine.apply(commands.SetSignals(dict.fromkeys(("bass", "treble", "beat", "level", "cc7"), 1.0)))
    engine.advance(94)  # a quarter of the wave
    slack = 0.02 * span + 1e-6 * abs(low)
    for expression in offers(param, value).values():
        engine.apply(commands.Bind("k", expression))
        assert low - slack <= engine.bound_values["k"] <= low + span + slack
        assert abs(engine.bound_values["k"] - value) > 0.07 * span
    engine.apply(commands.Bind("k", knob(param, 7)))
    assert engine.bound_values["k"] == pytest.approx(low + span, abs=slack)


@pytest.mark.parametrize("written", WAYS_TO_WRITE_K)
@pytest.mark.parametrize("expression", ["k + 0.5 * bass", None])
def test_a_saved_preset_has_the_bindings(written, expression):
    before = Settings.of(State(TEXT + written, "before.toml"))
    for command in (
        commands.SetParams({"k": 0.25}),
        commands.Bind("k", expression),
        commands.Bind("finish.bloom", "bloom + level"),
    ):
        before = before.after(command)
    after = Settings.of(State(overrides.as_preset(before, "After"), "after.toml"))
    assert (after.bindings, after.params, after.finish) == (before.bindings, before.params, before.finish)


def test_an_edit_drops_only_the_bindings_that_it_makes_nonsense_of():
    old = Settings.of(
        State(f"{TEXT}[params]\nk = 1\nj = 2", "a.toml", bindings={"k": "j", "finish.hue": "t"})
    )
    new = Settings.of(State(f"{TEXT}[params]\nk = 1", "a.toml")).preset
    assert overrides.bindings_for(new, old) == {"finish.hue": "t"}


@pytest.mark.parametrize("away", ["direct", "life"])
def test_bindings_come_back_with_their_preset(away):
    with Browser("fft", shape=(32, 32)) as window:
        window.apply(commands.Bind("coupling", "cc(3)"), commands.Bind("finish.hue", "t"))
        before = window.running.bindings
        window.go(away)
        assert "cc(3)" not in window.running.bindings.values()
        window.go("fft")
        assert window.running.bindings == before


def test_the_menu_binds_takes_typing_and_lets_go(launch, tmp_path):
    """The preset's own binding only waits for sound, so it has no mark."""
    window = launch(known.preset(tmp_path, known.CARD.replace("0.5,", '0.5, bind = "coupling + beat",', 1)))

    def choose(entry):
        window.click_on("param.coupling", button=3)
        window.click_on(f"bind.{entry}")

    def is_marked():
        return (np.abs(window.look(window.box("param.coupling")).astype(int) - theme.ACCENT).max(2) < 9).any()

    def bound():
        window.menu_open(False)
        return read_state(window.save()).bindings

    assert not is_marked()
    choose("bass")
    assert bound() == {"coupling": "coupling + 0.35 * bass"}
    window.wait(is_marked, "a mark on the slider")
    choose("expression")
    window.typing_in("bind.expression")
    window.press("End")
    window.type(" + q")
    window.press("Return")
    window.complained("'q'")
    window.typing_in("bind.expression")
    window.press("End", "BackSpace", "t", "Return")
    assert bound() == {"coupling": "coupling + 0.35 * bass + t"}
    choose("none")
    assert bound() == {"coupling": ""}
    window.wait(lambda: not is_marked(), "a plain slider")
