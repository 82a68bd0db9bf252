"""The page, driven as a person would drive it."""

import html

import numpy as np
import pytest
from PIL import Image

from playground import Simulation
from playground.engine import commands
from playground.export import saving
from tests.web.actions import (
    PLAIN,
    SHAPE,
    drop_photo,
    echo,
    on_picture,
    saved,
    start,
)


def test_the_controls_set_the_loop_and_a_link_shares_them(visit, tmp_path):
    start().save(path := tmp_path / "plain.html")
    tab = visit(path)
    page = tab.page
    page.get_by_role("slider", name="k", exact=True).press("End")
    page.get_by_role("combobox", name="how").select_option("two & three")
    page.get_by_role("checkbox", name="on").check()
    page.get_by_label("tint").fill("#ff0033")
    np.testing.assert_allclose(echo(tab), [3, 1, 1.2])
    assert page.get_by_text("k is 2, by two & three").is_visible()
    page.get_by_role("button", name="a spectrum").click()
    tab.until("location.hash.includes('page.view')")

    shared = visit(path, page.url.partition("#")[2], viewport={"width": 660, "height": 380})
    np.testing.assert_allclose(echo(shared), [3, 1, 1.2])
    assert shared.page.get_by_role("button", name="a spectrum", pressed=True).is_visible()
    assert {"−5", "0", "5"} <= set(shared.page.locator(".x:visible").all_text_contents())
    shared.page.evaluate("location.hash = 'paused&k=1'")
    shared.until("document.querySelector('[name=k]').value == 1")
    np.testing.assert_allclose(echo(shared), [1, 0, 0])


def test_the_keys_play_paint_save_and_reset(visit, tmp_path):
    tab, sim = visit(start()), start()
    page = tab.page
    page.keyboard.press("Space")
    tab.until("playground.field('count').then((count) => count[0] > 2)")
    page.keyboard.press("Space")
    stopped = tab.call("step", 0)
    page.evaluate("new Promise((resolve) => requestAnimationFrame(() => requestAnimationFrame(resolve)))")
    assert tab.call("step", 0) == stopped

    page.locator("canvas:visible").press("Enter")
    sim.fields["a"] = painted = tab.field("a").reshape(SHAPE)
    assert (painted[8, 8], painted.sum()) == (1, 1)
    with page.expect_download() as download:
        page.keyboard.press("p")
    assert download.value.suggested_filename.endswith(f"-{stopped}.png")
    np.testing.assert_array_equal(Image.open(download.value.path()).convert("RGB"), sim.frame())

    page.keyboard.press("f")
    tab.until("document.fullscreenElement")
    assert not page.locator("aside").is_visible()
    page.get_by_role("button", name="Leave full screen").click()
    page.keyboard.press("w")
    assert page.get_by_role("slider", name="coupling").input_value() == "0.51"
    page.keyboard.press("l")
    assert page.locator("canvas:visible").count() == 2
    page.keyboard.press("r")
    assert (tab.call("step", 0), tab.field("a").any()) == (0, False)
    page.get_by_role("button", name="Read the maths").click()
    assert (
        page.locator("#maths pre").first.inner_text().strip()
        == "count = count + 1; echo = [k, how, on] + tint"
    )


def test_a_control_keeps_its_keys_only_if_it_was_reached_by_tab(visit):
    tab = visit(start())
    page = tab.page
    page.get_by_role("button", name="Reset").click()
    page.keyboard.press("Space")
    assert page.get_attribute("#play", "title") == "Pause (Space)"
    page.keyboard.press("Space")
    assert page.get_attribute("#play", "title") == "Play (Space)"
    how = page.get_by_role("combobox", name="how")
    how.dispatch_event("pointerdown")
    how.focus()
    page.keyboard.press("ArrowDown")
    page.keyboard.press("w")
    assert (how.input_value(), page.input_value("[name=coupling]")) == ("two & three", "0.51")
    how.focus()
    page.keyboard.press("Tab")
    page.keyboard.press("Space")
    assert page.get_by_role("checkbox", name="on").is_checked()
    assert page.get_attribute("#play", "aria-label") == "Play"


def test_a_message_goes_with_a_click_or_escape(visit):
    tab = visit(start(), "paused&page.overview=off&kk=1")
    assert "no parameter named “kk”" in tab.message
    tab.page.click("#message")
    assert tab.message == ""
    drop_photo(tab)
    assert tab.message == "This look takes no photo."
    tab.page.keyboard.press("Escape")
    assert tab.message == ""


def test_a_value_that_only_follows_shows_its_expression_and_no_slider(visit):
    sim = Simulation.from_text(
        PLAIN, SHAPE, backend="cpu", bindings={"k": "1 + t", "coupling": "coupling + t"}
    )
    page = visit(sim).page
    assert page.locator(".bound .value").all_text_contents() == ["= 1 + t", "0.5"]
    assert [page.is_enabled(f"[name={name}]") for name in ("k", "coupling")] == [False, True]


@pytest.mark.parametrize(
    ("views", "size", "shown"), [("ab", (700, 500), 3), ("a", (700, 500), 1), ("ab", (700, 320), 1)]
)
def test_it_opens_on_all_the_views_only_where_the_picture_stays_large(visit, views, size, shown):
    text = 'format = 1\nstep = "a = a"\nfields.a = "x"\n' + "".join(f'views.{name} = "a"\n' for name in views)
    tab = visit(start(text), "paused", viewport=dict(zip(("width", "height"), size, strict=True)))
    assert tab.page.locator("canvas:visible").count() == shown


def test_a_slider_goes_to_the_pointer_and_a_long_name_leaves_room_for_its_value(visit):
    name = "_".join(["long"] * 12)
    tab = visit(start(PLAIN.replace("coupling", name)))
    slider = tab.page.locator(f"[name={name}]")
    box = slider.bounding_box()
    slider.click(position={"x": 0.05 * box["width"], "y": 9})
    assert float(slider.input_value()) == pytest.approx(0.05, abs=1.5 / box["width"])
    slider.dblclick()
    assert slider.input_value() == "0.5"
    value = tab.page.locator(f".row:has([name={name}]) .value").bounding_box()
    assert value["width"] > 15 and value["x"] + value["width"] <= box["x"] + box["width"]


def test_a_key_after_painting_draws_no_ring_round_the_picture(visit):
    page = visit(start()).page
    picture, ring = page.locator("canvas:visible"), "(canvas) => getComputedStyle(canvas).outlineStyle"
    picture.click()
    page.keyboard.press("w")
    assert picture.evaluate(ring) == "none"
    page.keyboard.press("Tab")
    page.keyboard.press("Shift+Tab")
    assert picture.evaluate(ring) == "solid"


def test_a_preset_that_reads_the_mouse_gets_it_in_place_of_the_brush(visit):
    tab = visit(start('format = 1\nstep = "m = [mouse_x, mouse_y, mouse_down]"\nfields.m = "[0, 0, 0]"'))
    tab.page.mouse.move(*on_picture(tab, 12.5 / 16, 4.5 / 16))
    tab.page.mouse.down()
    tab.page.mouse.up()
    assert not tab.field("m").any()
    presses = []
    for _ in range(3):
        tab.call("step", 1)
        presses.append(tab.field("m")[2])
    assert presses == [0, 1, 0]
    np.testing.assert_allclose(tab.field("m")[:2], [0.5, -0.5], atol=0.02)


def test_a_saved_picture_has_every_view_that_is_shown_at_its_zoom(visit):
    text = (
        'format = 1\nstep = "a = a"\nfields.a = "blur(noise(), 6)"\nviews.first = "20 * a"\nviews.other = "x"'
    )
    sim = Simulation.from_text(text, (64, 64), backend="cpu")
    tab = visit(sim, "paused&page.overview=on&page.view=spectrum")
    picture = np.asarray(Image.open(saved(tab, lambda: tab.page.keyboard.press("p"))).convert("RGB"))
    spectrum, *others = np.hsplit(picture.astype(int), 3)
    np.testing.assert_allclose(others, [sim.frame("first"), sim.frame("other")], atol=2)
    assert "zoom 2×" in tab.page.locator(".pane:visible").last.text_content()
    whole = Image.fromarray(saving.capture(sim._engine, saving.Framing("spectrum"))())
    zoomed = np.asarray(whole.resize((64, 64), box=(16.5, 16.5, 48.5, 48.5)))  # about the centre cell
    assert abs(spectrum - zoomed).mean() < 0.1 * abs(spectrum - np.asarray(whole)).mean()


@pytest.mark.parametrize("touch", [False, True], ids=["mouse", "finger"])
def test_the_click_that_closes_the_maths_does_nothing_else(visit, touch):
    tab = visit(start(), viewport={"width": 700, "height": 700}, has_touch=touch)
    page = tab.page
    box = page.locator("#actions #reset").bounding_box()
    tab.call("step", 1)
    for place in (on_picture(tab, 0.5, 0.05), (box["x"] + 9, box["y"] + 9)):
        page.get_by_role("button", name="Read the maths").click()
        page.locator("#maths section").evaluate("(sheet) => { sheet.style.marginTop = '600px'; }")
        (page.touchscreen.tap if touch else page.mouse.click)(*place)
        page.locator("#maths").wait_for(state="hidden")
    assert (tab.call("step", 0), tab.field("a").any()) == (1, False)


def test_the_whole_preset_opens_as_the_look_that_the_page_now_has(visit):
    sim = Simulation.from_text(
        PLAIN, SHAPE, seed=7, backend="cpu", params={"coupling": 0.25}, finish={"exposure": 1}
    )
    sim._engine.apply(commands.SetColors("a spectrum", "magma"))
    tab = visit(sim, "paused&k=1e-7&how=1&on=on&tint=ff0033&page.speed=5&page.view=a spectrum")
    tab.call("set", "finish.exposure", -0.5)
    tab.page.get_by_role("button", name="Read the maths").click()
    tab.page.get_by_text("The whole preset").click()
    text = saved(tab, tab.page.locator("#keep").click).read_text("utf-8")
    assert text.split() == tab.page.locator("#preset").inner_text().split()
    settings = Simulation.from_text(text, backend="cpu")._engine.settings
    assert settings.params == {"k": 1e-7, "how": 1, "on": 1, "coupling": 0.25, "tint": (1, 0, 0.2)}
    assert (settings.shape, settings.seed, settings.speed, settings.finish["exposure"]) == (SHAPE, 7, 5, -0.5)
    assert (settings.main_view, settings.plain_view().colors) == ("a spectrum", "magma")


def test_a_notebook_shows_the_live_page(visit, tmp_path):
    sim = start()
    sim.step(4)
    shown = sim.show()._repr_html_()
    assert html.escape("<h1>Plain</h1>") in shown
    (path := tmp_path / "notebook.html").write_text(f"<meta charset=utf-8>{shown}", "utf-8")
    frame = visit(path, ready=False, reduced_motion="reduce").page.frames[1]
    frame.evaluate("playground.set('k', 2)")
    assert frame.evaluate("playground.step(1)") == 5
    assert frame.evaluate("playground.field('echo').then((echo) => echo[0])") == 2


def test_a_pictures_axes_are_in_the_units_of_the_domain_and_follow_its_slider(visit):
    text = """
    format = 1
    step = "b = a"
    domain.length = "side"
    params.side = { value = 1000, min = 1, max = 1e5 }
    fields.a = "sin(pi * x)"
    views.a = { show = "a", axes = { x = "x (m)" } }
    """
    tab = visit(start(text))
    tab.page.locator(".unit", has_text="x (m)").first.wait_for(state="attached")
    for side, tick in (1000, "500"), (100_000, "50000"):
        tab.call("set", "side", side)
        for axis in "xy":
            tab.page.locator(f'span.{axis}:text-is("{tick}")').first.wait_for(state="attached")
    tab.call("set", "page.view", "spectrum")
    tab.page.locator(".unit", has_text="kx").first.wait_for(state="attached")


def test_a_slider_of_tiny_values_keeps_their_digits(visit):
    tab = visit(start('format = 1\nstep = "a = hbar * 1e34"\nfields.a = "0"\nparams.hbar = 1e-34'))
    tab.page.locator("input[name=hbar]").evaluate(
        "(input) => { input.value = '1.5e-34'; input.dispatchEvent(new Event('input')); }"
    )
    tab.call("step", 1)
    assert tab.field("a")[0] == pytest.approx(1.5, rel=1e-3)
