"""What a newcomer meets: the welcome, the help, the palette, and a picture that leads."""

import pytest

from tests.ui.harness import within


def find(window, words):
    window.press("ctrl+k")
    window.typing_in("palette search")
    window.type(words)
    window.wait(lambda: window.inspect()["typing"].get("palette search") == words, "typed words")


def test_only_the_first_run_offers_things_to_try_and_help_opens_on_ten_keys(launch):
    window = launch("direct", "--size", "32", first_run=True)
    assert not window.box("welcome").overlaps(window.pane())
    before = window.inspect()["params"]
    window.click_on("try mutate")
    window.wait(lambda: window.inspect()["params"] != before, "mutation")
    assert window.quit() == 0  # it takes no key, not even Esc

    window = launch("direct", "--size", "32", first_run=True)
    assert "welcome" not in window.inspect()["boxes"]
    window.press("h")
    window.box("all keys")
    assert sum(name.startswith("key ") for name in window.inspect()["boxes"]) == 10
    window.press("Return")
    window.wait(lambda: "all keys" not in window.inspect()["boxes"], "the whole list")
    window.in_modes("help")


def test_the_palette_sets_sliders_opens_presets_and_runs_actions(launch):
    window = launch("direct", "--size", "32")
    find(window, "cuopling 0.75")
    window.press("Return")
    window.in_modes()
    assert window.inspect()["params"]["coupling"] == 0.75

    find(window, "bloom")
    window.press("Right")
    window.wait(lambda: window.inspect()["finish"]["bloom"] > 0, "a nudge")
    window.click(*within(window.box("finish.bloom"), 0.6))
    window.wait(lambda: window.inspect()["finish"]["bloom"] > 0.3, "a drag")
    window.typing_in("palette search")
    window.press("Escape")
    window.in_modes()

    assert len(window.inspect()["panes"]) == 3
    find(window, "quasi")
    window.press("Return")
    window.wait(lambda: window.inspect()["preset"] == "quasicrystal", "the preset")
    window.wait(lambda: len(window.inspect()["panes"]) == 1, "one picture")

    find(window, "fit size")
    window.click_on("found Fit the size to the window")
    window.wait(lambda: window.inspect()["shape"] != [32, 32], "another size")
    stage = window.box("stage")
    window.wait(lambda: window.pane()[2:] == pytest.approx(stage[2:], rel=0.06), "a full stage")
    window.press("1")  # the layout is now the user's own
    window.printed("mode direct", 3)
    assert len(window.inspect()["panes"]) == 1


def test_a_slider_stays_put_and_says_when_nothing_reads_it(launch):
    window = launch("direct", "--size", "32")
    slider = window.box("param.coupling")
    window.box("unused.photo_amount")
    assert window.inspect()["texts"]["unused.photo_amount"] == "needs a picture"
    window.press("6")  # it has a longer description
    window.printed("mode scan")
    assert window.box("param.coupling") == slider
    window.press("ctrl+t")
    window.typing_in("layer words")
    window.type("Hi")
    window.press("Return")
    opacity = window.box("param.text.opacity")
    window.click_on("layer scan")
    assert (window.box("param.scan.coupling"), window.box("param.scan.opacity")) == (slider, opacity)


def test_the_welcome_goes_once_its_three_keys_have_been_tried(launch):
    window = launch("direct", "--size", "32", first_run=True)
    window.box("welcome")
    window.press("x", "b")
    window.typing_in("search")
    window.press("Escape")
    window.in_modes()
    window.press("e")
    window.in_modes("editor")
    window.press("e")
    window.in_modes()
    window.box("timeline")
    assert "welcome" not in window.inspect()["boxes"]
