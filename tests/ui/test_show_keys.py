"""The keys of a show, while a dialog is open."""

import pytest

from tests.ui.harness import small


@small
@pytest.mark.parametrize("key", ["o", pytest.param("b", marks=pytest.mark.exhaustive)])
def test_a_search_box_takes_letters_and_leaves_the_show_its_other_keys(launch, key):
    window = launch("fft", "--size", "32")
    window.press("shift+s", "2", "shift+s", key)
    window.typing_in("search")
    modes, params = (window.inspect()[each] for each in ("modes", "params"))
    window.press("F2", "F10", "F6")  # a filter is no key of a show
    window.wait(lambda: window.inspect()["master"] < 1, "the master fader")
    assert window.inspect()["cueing"]
    assert window.inspect()["params"] == params
    window.press("Prior")
    window.wait(lambda: window.inspect()["scene"] == 0, "the first scene")
    with window.holding("ctrl"):
        window.press("2")
        window.wait(lambda: window.inspect()["scene"] == 1, "the second scene")
    window.type("B")
    window.wait(lambda: window.inspect()["typing"] == {"search": "B"}, "the letter alone")
    assert (window.inspect()["modes"], window.inspect()["blackout"]) == (modes, False)


@small
def test_a_dialog_with_no_text_box_leaves_blackout_its_key(launch):
    window = launch("fft", "--size", "32")
    window.press("h")
    window.in_modes("help")
    window.press("shift+b")
    window.wait(lambda: window.inspect()["blackout"], "blackout")
    assert window.inspect()["modes"] == ["help"]
