"""The code editor, by real keys and mouse."""

import pytest

from playground.ui.code.drawing import GUTTER, MARGIN, ROW_HEIGHT
from tests.ui import known

CELL = 7.73  # pixels
TEXT = '''format = 1
size = "32x32"
step = """
half = a * 0.5
"""
[fields]
a = "noise()"
'''


@pytest.fixture
def window(launch, tmp_path):
    window = launch(known.preset(tmp_path, TEXT))
    window.press("e")
    window.click_on("code")
    window.typing_in("code")
    return window


def shows(window, code):
    window.wait(lambda: window.inspect()["code"] == code, repr(code))


def at(window, column):
    """The middle of a letter of the first row."""
    box = window.box("code")
    return box.left + (GUTTER + column + 0.5) * CELL, box.top + MARGIN + ROW_HEIGHT / 2


def test_quick_keys_arrive_whole_and_in_order(window):
    keys = """Return i f space 1 colon Return b equal t a n h Tab a x Left a shift+Left a BackSpace Delete
        parenright Return c equal 2 shift+Home ctrl+c End Return ctrl+v shift+Tab 3 Home Up Left y"""
    window.press(*keys.split())
    shows(window, "half = a * 0.5\nif 1:\n    b=tanh(a)y\n    c=2\nc=23")
    assert window.inspect()["modes"] == ["editor"]


def test_the_history_outlives_the_focus_and_esc_first_closes_the_offers(window):
    window.type(" + smoo")
    window.wait(lambda: window.inspect()["offers"] == ["smoothstep"], "the offer")
    window.press("Escape", "t", "Tab")
    shows(window, "half = a * 0.5 + smoothstep(")
    window.press("Escape")
    window.wait(lambda: not window.inspect()["typing"], "the box to let go of the keys")
    window.click_on("code")
    window.press("ctrl+z")
    shows(window, "half = a * 0.5 + smoot")
    window.press("ctrl+shift+z", "ctrl+p")
    shows(window, TEXT.replace("0.5", "0.5 + smoothstep("))


def test_the_pointer_shows_a_temporary_makes_a_slider_and_selects(window):
    window.move(*at(window, 1))
    window.wait(lambda: window.inspect()["titles"][-1].startswith("half = "), "its picture")
    window.click(*at(window, 12), 3)
    window.wait(lambda: window.inspect()["params"] == {"half_gain": 0.5}, "the slider")
    window.drag(at(window, 6.5), at(window, 10.5))
    window.press("BackSpace")
    shows(window, "half = half_gain")
