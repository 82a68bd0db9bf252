"""Chords as they arrive when frames are slow, and on other systems, with Dear PyGui's keys pretended."""

import sys
from types import SimpleNamespace

import dearpygui.dearpygui as dpg
import pytest

from playground.ui import keyboard
from playground.ui.keyboard import Keyboard
from playground.workspace.actions import Action, ActionTable

SHIFT, X, P = dpg.mvKey_ModShift, dpg.mvKey_X, dpg.mvKey_P
CTRL, ALT, SUPER, ALT_GR = dpg.mvKey_ModCtrl, dpg.mvKey_ModAlt, dpg.mvKey_ModSuper, dpg.mvKey_RAlt
KEYS = ("X", "Shift+X", "Ctrl+X", "P", "Shift+P", "0", "8", "=", "+", "[", "]")


@pytest.fixture
def pressed(monkeypatch):
    """Gives the keys whose actions ran, for the codes that are down in each frame."""

    def run_frames(frames, strokes=()):
        keys = Keyboard([Action(key, key, lambda key=key: key, key) for key in KEYS])
        monkeypatch.setattr(keyboard, "keystrokes", lambda: strokes)
        monkeypatch.setattr(dpg, "is_mouse_button_down", lambda _: False)
        monkeypatch.setattr(dpg, "get_all_items", list)
        done = []
        for down in frames:
            monkeypatch.setattr(dpg, "is_key_down", down.__contains__)
            done += [run() for run in keys.poll(0.1)]
        return done

    return run_frames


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
def test_a_modifier_goes_with_the_key_that_it_was_pressed_for(pressed, frames, meant):
    assert pressed(frames) == meant


@pytest.mark.parametrize("held", [{SUPER}, {ALT}, {ALT, ALT_GR}, {SUPER, SHIFT}, {SUPER, CTRL}])
def test_a_key_with_a_modifier_that_no_action_has_does_nothing(pressed, held):
    assert pressed([held, {*held, X}, held, {*held, dpg.mvKey_NumPad0}]) == []


@pytest.mark.parametrize(("system", "label"), [("darwin", "Cmd+R"), ("win32", "Ctrl+R"), ("linux", "Ctrl+R")])
def test_labels_name_the_key_that_arrives_as_ctrl(monkeypatch, system, label):
    table = ActionTable()
    table.add([Action("resume", "Resume", bool, "Ctrl+R")])
    monkeypatch.setattr(sys, "platform", system)
    assert table.hint("Resume", "resume") == f"Resume  ({label})"


@pytest.mark.parametrize(
    ("down", "meant"),
    [
        ({dpg.mvKey_0}, "0"),
        ({SHIFT, dpg.mvKey_0}, "="),
        ({dpg.mvKey_Close_Brace}, "+"),
        ({CTRL, ALT, ALT_GR, dpg.mvKey_8}, "["),
    ],
)
def test_a_german_keyboard_on_windows(pressed, down, meant):
    virtual_keys = {"0": 0x030, "8": 0x038, "=": 0x130, "+": 0x0BB, "[": 0x638}
    user32 = SimpleNamespace(
        VkKeyScanW=lambda code: virtual_keys.get(chr(code), -1),
        MapVirtualKeyW=lambda key, _: {0xBB: 27}.get(key, 0),
    )
    assert pressed([down], list(keyboard.on_windows(user32))) == [meant]
