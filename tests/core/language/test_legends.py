"""A view's axes, colour bar and notes are read from its keys, and a mistake in them is named."""

import pytest

from playground.core.language.legends import Axes, ColourBar, Scale
from playground.core.language.source import PresetError
from playground.core.reading import read_preset


def legend(keys, show="a"):
    text = (
        'format = 1\nstep = "a = a"\n[fields]\na = "x"\n[params]\nk = 2\nkind = { options = ["p", "q"] }\n'
        f'[views.main]\nshow = "{show}"\n{keys}'
    )
    return read_preset(text).legends.get("main")


def test_a_view_has_none_unless_it_asks():
    assert legend("range = [0, 1]") is None


def test_a_spectrum_states_its_zoom_before_its_first_note():
    found = legend('axes = { zoom = 4 }\nrange = [-40, 20]\nunit = "dB"\nnote = ["no window", "more"]')
    assert found.axes == Axes(Scale(-0.125, 0.125), Scale(-0.125, 0.125), "cycles a cell")
    assert found.bar == ColourBar(((0, -40), (0.5, -10), (1, 20)), "dB")
    assert found.lines({}) == ("zoom 4× · no window", "more")


def test_a_note_waits_for_its_figures_and_its_condition():
    found = legend('note = [{ text = "{ kind }: {1000 * k} {", when = "max(a) > 0" }]')
    assert found.lines({}) == ()
    assert found.lines(dict(zip(found.nodes, (1, 2000, 1), strict=True))) == ("q: 2,000 {",)
    assert found.lines(dict(zip(found.nodes, (1, 2000, 0), strict=True))) == ()


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ("axes = { zoom = 0 }", "zoom above 0"),
        ("axes = { zoom = nan }", "zoom above 0"),
        ("axes = { X = [0, 1] }", "axes is"),
        ("axes = { x = [1, 1] }", "two different numbers"),
        ('axes = { y = ["0", "1"] }', "two different numbers"),
        ("axes = { x = [0, 1], log = true }", "above 0"),
        ('note = "{a}"', "one real number"),
        ('note = "{[k, k]}"', "one real number"),
        ('note = "{kk}"', "kk"),
        ("note = [3]", "text in quotes"),
        ('note = [{ words = "hot" }]', "a note is text"),
        (f'note = "{"o" * 201}"', "at most 200"),
        ('note = ["a", "b", "c", "d", "e"]', "at most 4"),
    ],
)
def test_a_mistake_is_named(keys, message):
    with pytest.raises(PresetError, match=message):
        legend(keys)


def test_red_green_and_blue_have_no_colour_bar():
    with pytest.raises(PresetError, match="no colour map"):
        legend('unit = "dB"', show="[a, a, a]")
