"""Chords as they arrive when frames are slow, with Dear PyGui's keys pretended."""

import dearpygui.dearpygui as dpg
import pytest

from playground.ui.actions import Action
from playground.ui.keyboard import Keyboard

SHIFT, X, P = dpg.mvKey_ModShift, dpg.mvKey_X, dpg.mvKey_P


@pytest.mark.parametrize(
    ("frames", "meant"),
    [
        ([{SHIFT, X}, set()], ["Shift+X"]),
        ([{SHIFT}, {X}, set()], ["Shift+X"]),
        ([{SHIFT, X}, {P}], ["Shift+X", "P"]),
        ([{SHIFT}, set(), {X}], ["X"]),
        ([{X}, {X}, {X, SHIFT}], ["X"]),
    ],
)
def test_a_modifier_goes_with_the_key_that_it_was_pressed_for(monkeypatch, frames, meant):
    keyboard = Keyboard(
        [Action(key, key, lambda key=key: key, key) for key in ("X", "Shift+X", "P", "Shift+P")]
    )
    monkeypatch.setattr(dpg, "is_mouse_button_down", lambda _: False)
    monkeypatch.setattr(dpg, "get_all_items", list)
    done = []
    for down in frames:
        monkeypatch.setattr(dpg, "is_key_down", down.__contains__)
        done += [run() for run in keyboard.poll(0.1)]
    assert done == meant
