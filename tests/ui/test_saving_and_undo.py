"""New, Save, the user's presets in the library, and Undo, with real keys and a real mouse."""

import numpy as np

from playground.formats import presets
from tests.ui import known
from tests.ui.harness import within
from tests.ui.test_threads import GATED, holding_up


def test_a_new_loop_is_saved_renamed_deleted_and_brought_back(launch):
    window = launch("direct", "--size", "32")
    window.press("ctrl+n")
    window.click_on("thumbnail.new-waves")
    window.in_modes("editor")
    window.press("ctrl+s")
    window.typing_in("preset title")
    window.press("Escape")
    window.menu_open(False)
    window.press("ctrl+s")
    window.typing_in("preset title")
    window.type("Calm")
    window.press("Return")
    window.printed("calm.toml")
    window.press("Escape", "x")
    window.xdotool("search", "--sync", "--name", r"^\*Calm - ")
    window.press("ctrl+s")
    window.xdotool("search", "--sync", "--name", "^Calm - ")
    window.press("b")
    assert window.box("thumbnail.calm").top < window.box("thumbnail.direct").top
    window.click_on("more.calm")
    window.click_on("preset.rename")
    window.typing_in("preset title")
    window.type("Still")
    window.press("Return")
    window.click_on("more.still")
    window.click_on("preset.delete")
    window.wait(lambda: "thumbnail.still" not in window.inspect()["boxes"], "the card to go")
    window.press("ctrl+z")
    window.box("thumbnail.still")
    assert [path.name for path in presets.user_folder().iterdir()] == ["still.toml"]


def test_a_drag_a_stroke_and_a_held_key_are_one_step_each(launch):
    window = launch("direct", "--size", "32")
    window.press("space")
    first = known.reopened(window.save())
    slider, pane = window.box("param.coupling"), window.pane()
    with window.dragging(within(slider, 0.3)):
        for across in (0.5, 0.7):
            window.move(*within(slider, across))
            window.inspect()
    window.drag(within(pane, 0.3), within(pane, 0.5), within(pane, 0.7))
    with window.holding("d"):
        for _ in range(5):
            window.inspect()
    last = known.reopened(window.save())
    assert not np.array_equal(last.fields["a"], first.fields["a"])
    assert all(last.params[name] != first.params[name] for name in ("coupling", "rotation"))
    for keys, wanted in (("ctrl+z", first), ("ctrl+shift+z", last)):
        window.press(*[keys] * 3)
        now = known.reopened(window.save())
        assert dict(now.params) == dict(wanted.params)
        np.testing.assert_array_equal(now.fields["a"], wanted.fields["a"])


def test_what_is_typed_after_new_goes_into_its_step_even_before_that_is_compiled(launch):
    window = launch("direct", "--size", "32", program=GATED)
    window.press("ctrl+n")
    with holding_up(window, "compiler") as reached:
        window.click_on("thumbnail.new-waves")
        reached()
        window.typing_in("code")
        window.type(" * 6 + x")
    window.wait(lambda: window.inspect()["code"].endswith("0.6 * second * 6 + x"), "the typing")
    window.type(" +")
    window.press("ctrl+n")
    window.typing_in("search")
    window.click_on("thumbnail.new-waves")
    window.typing_in("code")
    window.type(" / 2")
    window.wait(lambda: window.inspect()["code"].endswith("0.6 * second / 2"), "a fresh step")
