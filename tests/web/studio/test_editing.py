"""Typing in the studio, and what carries on through an edit."""

import numpy as np
from PIL import Image

from tests.export.test_lines import DRIFT
from tests.web.actions import LISTENING, drop_photo, saved
from tests.web.studio.actions import (
    HOLD_COMPILER,
    SMALL,
    TEXT,
    add_layer,
    drop,
    follow,
    fragment,
    linked_settings,
    linked_text,
    on_cpu,
    picture,
    refusal,
    stored_drafts,
)
from tests.web.test_fields import assert_same, step_both


def test_an_edit_carries_on_as_on_the_cpu_and_a_mistake_changes_nothing(tab):
    step_both(tab, before := on_cpu(TEXT), 2)
    tab.call("set", "k", 0.75)
    edited = TEXT.replace("0.25", "push").replace("[params]", 'b = "2 * a"\n[params]\npush = 0.5')
    tab.call("edit", edited)
    after = on_cpu(edited, params={"k": 0.75})
    after.fields["a"], after.fields["b"] = before.fields["a"], 2 * before.fields["a"]
    after.step(3)
    assert tab.call("step", 3) == 5
    assert_same(tab, after)
    assert tab.evaluate("() => document.querySelector('[name=push]').value") == "0.5"

    assert "5:10: unknown function 'irft2'; did you mean 'irfft2'?" in refusal(
        tab, TEXT.replace("irfft", "irft")
    )
    assert "NaN or infinite at its start" in refusal(tab, TEXT.replace("[params]", 'c = "log(x)"\n[params]'))
    assert (linked_text(tab), tab.call("step", 0)) == (edited, 5)
    assert_same(tab, after)

    tab.call("edit", renamed := 'format = 1\nsize = "16x16"\nstep = "c = c + 1"\nfields.c = "x"')
    step_both(tab, on_cpu(renamed), 1)


def test_colours_the_finish_and_a_temporary_are_shown_as_the_window_shows_them(tab):
    tab.call("set", "page.colors.a", "viridis")
    tab.call("set", "finish.vignette", 0.8)
    styled = TEXT.replace("unit =", 'colors = "viridis", unit =') + "[finish]\nvignette = 0.8"
    np.testing.assert_allclose(picture(tab), on_cpu(styled).frame(), atol=2)
    tab.page.get_by_role("combobox", name="show").select_option("spread")
    tab.call("step", 0)
    assert tab.page.get_by_role("button", name="= spread", pressed=True).is_visible()
    spread = np.fft.irfft2(
        np.fft.rfft2(on_cpu(TEXT).fields["a"])
        * np.exp(-9 * np.hypot(*np.meshgrid(np.fft.rfftfreq(16), np.fft.fftfreq(16))))
    )
    assert np.corrcoef(picture(tab).sum(2).ravel(), spread.ravel())[0, 1] > 0.98


def test_typing_is_helped_marked_and_run_and_a_number_can_be_dragged(tab):
    page = tab.page
    assert page.locator(".is-call").all_text_contents() == [
        "irfft2",
        "rfft2",
        "exp",
        "tanh",
        "choose",
        "uniform",
    ]
    page.locator(".is-call", has_text="choose").click()
    page.keyboard.press("End")
    page.keyboard.type(" + smoothst")
    page.locator(".cm-tooltip-autocomplete", has_text="smoothstep").wait_for()
    page.locator("#problem", has_text="Line 6: unknown name 'smoothst'").wait_for()
    assert page.locator(".cm-lintRange-error").text_content() == "smoothst"
    page.locator(".cm-tooltip-autocomplete li", has_text="smoothstep").click()
    page.keyboard.type("(0, 1, r")
    assert page.text_content("#hint code").startswith("smoothstep(")
    assert page.text_content("#hint b") == page.text_content("#hint code").split(", ")[2].rstrip(")")
    page.keyboard.type(")")
    tab.until("document.querySelector('#problem').textContent == ''")

    box = page.locator(".is-number", has_text="0.25").bounding_box()
    page.mouse.move(x := box["x"] + 5, y := box["y"] + 5)
    page.mouse.down()
    page.mouse.move(x + 52, y, steps=2)
    page.mouse.up()
    typed = TEXT.replace("0.25", "0.35").replace("x, y)", "x, y) + smoothstep(0, 1, r)")
    assert linked_text(tab) == typed
    step_both(tab, on_cpu(typed), 2)


def test_one_undo_takes_back_a_drag_with_pauses_in_it(tab):
    box = tab.page.locator(".is-number", has_text="0.25").bounding_box()
    tab.page.click(".cm-content")
    tab.page.mouse.move(x := box["x"] + 5, y := box["y"] + 5)
    tab.page.mouse.down()
    tab.page.mouse.move(x + 22, y)
    tab.evaluate("() => { const now = Date.now; Date.now = () => now() + 2000; }")
    tab.page.mouse.move(x + 52, y)
    tab.page.mouse.up()
    assert linked_text(tab) == TEXT.replace("0.25", "0.35")
    tab.page.keyboard.press("Control+z")
    assert linked_text(tab) == TEXT


def test_pasting_over_the_text_keeps_its_draft_and_undo_brings_its_settings_back(tab):
    tab.call("set", "k", 0.25)
    tab.call("set", "how", "down")
    tab.call("set", "page.show", "spread")
    tab.call("set", "page.view", "a")
    link, drafts = tab.call("link"), stored_drafts(tab)
    tab.page.click(".cm-content")
    tab.page.keyboard.press("Control+a")
    tab.evaluate(
        "(text) => navigator.clipboard.writeText(text)",
        other := f'{SMALL}step = "b = b"\nfields.b = "x"\nparams.k = 3',
    )
    tab.page.keyboard.press("Control+v")
    assert (linked_text(tab), linked_settings(tab)) == (other, {})
    assert (both := stored_drafts(tab)).items() > drafts.items()
    assert tab.page.text_content("#title") == "untitled"
    tab.page.keyboard.press("Control+z")
    assert (linked_text(tab), tab.call("link"), stored_drafts(tab)) == (TEXT, link, both)
    step_both(tab, on_cpu(TEXT, params={"k": 0.25, "how": "down"}), 1)


def test_a_photo_outlasts_an_edit_but_not_a_link(tab):
    tab.call("edit", text := f'size = "16x16"\n{LISTENING}')
    drop_photo(tab)
    tab.until("playground.field('a').then((a) => a.length == 768)")
    tab.call("edit", text.replace("a = photo", "a = 2 * photo"))
    tab.call("step", 1)
    assert tab.field("a")[:3].tolist() == [0, 0, 2]
    follow(tab, fragment(text))
    assert tab.field("a").size == 256


def test_an_edit_is_drawn_once(tab):
    draws = tab.evaluate(
        """async (text) => {
            const settle = async () => {
                for (let frames = 0; frames < 6; frames++) await new Promise(requestAnimationFrame);
                await playground.field("a");
            };
            await settle();
            const [draw, drawn] = [GPURenderPassEncoder.prototype.draw, []];
            GPURenderPassEncoder.prototype.draw = function (count) { drawn.push(draw.call(this, count)); };
            await playground.edit(text);
            await settle();
            GPURenderPassEncoder.prototype.draw = draw;
            return drawn.length;
        }""",
        TEXT.replace("0.25", "0.26"),
    )
    assert draws == 1


def test_a_shown_value_says_its_range_or_its_one_number(tab):
    tab.call(
        "edit",
        SMALL + 'step = "one = 2 * k\\nramp = col + 1\\na = one * ramp"\nfields.a = 0\nparams.k = 0.25',
    )
    for name, note in {"one": "0.5", "ramp": "1 to 16"}.items():
        tab.call("set", "page.show", name)
        tab.call("step", 0)
        assert tab.page.locator(".words span:visible").all_text_contents() == [note]


def test_a_double_click_selects_a_whole_number(tab):
    tab.page.locator(".is-number", has_text="0.25").dblclick(position={"x": 11, "y": 6})
    tab.page.keyboard.type("0.5")
    assert linked_text(tab) == TEXT.replace("0.25", "0.5")


def test_a_line_is_plotted_over_its_history(tab):
    follow(tab, fragment(DRIFT))
    tab.call("step", 200)
    sim = on_cpu(DRIFT)
    sim.step(200)
    assert np.abs(picture(tab) - sim._engine.picture()).max() <= 3


def test_layers_with_text_and_used_functions_step_as_on_the_cpu(tab, tmp_path):
    tab.call(
        "edit", stack := 'format = 1\nsize = "48x32"\n[layers]\nlogo.picture = "logo.png"\ntitle.text = "Hi"'
    )
    assert "lacks logo.png" in tab.page.text_content("#notes")
    Image.fromarray(logo := np.full((40, 20, 4), (255, 0, 0, 128), np.uint8)).save(tmp_path / "logo.png")
    drop(tab, tmp_path / "logo.png")
    tab.until("!document.querySelector('#notes').textContent")
    expected = on_cpu(stack.replace("logo.png", ""), inputs={"logo.picture": logo}).frame()
    # The browser's letters differ a little from Pillow's.
    assert np.corrcoef(picture(tab).ravel(), expected.ravel())[0, 1] > 0.98
    tab.call("edit", f'{SMALL}step = "a = a / 2"\nfields.a = "x"')
    add_layer(tab, "systems, life", "Game of Life")
    step_both(tab, on_cpu(linked_text(tab)), 2)
    used = 'format = 1\nsize = "16x16"\nuse = ["edge-tools"]\nstep = "a = steepness(a)"\nfields.a = "x * y"'
    tab.call("edit", used)
    step_both(tab, on_cpu(used), 1)


def test_settings_and_fields_outlast_a_new_layer_and_its_undo_and_redo(tab):
    def press(keys, times, field):
        tab.page.click(".cm-content")
        for _ in range(times):
            tab.page.keyboard.press(keys)
        settings = linked_settings(tab)
        np.testing.assert_array_equal(tab.field(field), before)
        return settings

    for name, value in (own := {"k": "0.5", "finish.vignette": "0.5", "page.seed": "7"}).items():
        tab.call("set", name, value)
    tab.call("step", 3)
    before = tab.field("a")
    add_layer(tab, "systems life", "Game of Life")
    np.testing.assert_array_equal(tab.field("bottom.a"), before)
    assert linked_settings(tab) == {}
    stack = on_cpu(linked_text(tab))
    assert (stack.params["bottom.k"], stack.params["bottom.finish.vignette"]) == (0.5, 0.5)
    tab.call("set", "life.opacity", 0.25)

    assert press("Control+z", 1, "a") == {}
    alone = on_cpu(linked_text(tab))
    assert (alone.params["k"], alone.seed) == (0.5, 7)
    assert press("Control+z", 1, "a") == own
    assert press("Control+Shift+Z", 2, "bottom.a") == {"life.opacity": "0.25"}


def test_nothing_can_be_changed_while_a_layer_compiles_and_undo_waits_for_it(tab):
    tab.call("edit", text := TEXT.replace("[params]", "[params]\ncoupling = 0.5"))
    tab.evaluate(f"() => {HOLD_COMPILER}")
    add_layer(tab, "systems life", "Game of Life")
    shown = tab.page.text_content(".cm-content")
    tab.page.keyboard.press("w")
    tab.page.click(".cm-content")
    tab.page.keyboard.type("# a note")
    assert tab.page.text_content(".cm-content") == shown
    assert tab.evaluate("() => Boolean(document.querySelector('[name=k]').closest('[inert]'))")
    tab.page.keyboard.press("Control+z")
    tab.evaluate("() => letCompile()")
    tab.until("!document.querySelector('#redo').disabled")
    assert (linked_text(tab), linked_settings(tab)) == (text, {})
    assert tab.page.locator("[inert]").count() == 0
    tab.page.click("#redo")
    assert on_cpu(linked_text(tab)).params["bottom.coupling"] == 0.5


def test_a_layer_is_undone_by_key_or_button_with_no_click_in_the_text(tab):
    assert tab.page.is_hidden("#undo")
    for undo in (lambda: tab.page.keyboard.press("Control+z"), lambda: tab.page.click("#undo")):
        add_layer(tab, "systems life", "Game of Life")
        assert "[layers.life]" in linked_text(tab)
        undo()
        assert linked_text(tab) == TEXT


def test_a_lessons_photo_is_taken_while_it_opens_and_outlasts_a_layer_and_a_reset(tab, tmp_path):
    Image.new("L", (16, 16), 51).save(tmp_path / "grey.png")
    lesson = SMALL + 'formula = "a"\nstep = "b = a"\nfields = { a = { start = "x", range = [0, 1] }, b = 0 }'
    tab.evaluate(
        """(hash) => {
            location.hash = hash;
            return new Promise((resolve) => addEventListener("hashchange", () => resolve(), { once: true }));
        }""",
        fragment(lesson),
    )
    drop(tab, tmp_path / "grey.png")
    tab.until("document.querySelector('#photo').ariaPressed == 'true'")
    tab.call("pause")
    add_layer(tab, "systems life", "Game of Life")
    tab.call("step", 1)
    tab.page.click("#reset")
    assert tab.call("step", 0) == 0
    np.testing.assert_allclose(tab.field("bottom.a"), 0.2, atol=1e-6)
    tab.page.click("#file")
    saved(tab, lambda: tab.page.click("#save-preset"))
    assert tab.message == "The preset is saved. It does not hold your pictures."
