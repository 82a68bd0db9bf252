"""The page, driven as a person would drive it."""

import base64
import html
import io

import numpy as np
import pytest
from PIL import Image

from playground import Simulation
from playground.engine import commands
from playground.export import saving
from playground.media import images

SHAPE = (16, 16)
BLUE = Image.new("RGB", (4, 4), "blue")
PLAIN = """\
format = 1
title = "Plain"
step = "count = count + 1; echo = [k, how, on] + tint"
fields = { a = { start = "0", range = [0, 1] }, count = "0", echo = "[0, 0, 0]" }
[params]
k = { value = 0.5, min = 0, max = 2 }
how = { options = ["one", "two & three"] }
on = { value = false }
coupling = { value = 0.5, min = 0, max = 1 }
tint = { value = "#000000" }
[views]
picture = { show = "[a, k / 2 + 0 * x, x > 0]", range = [0, 1], note = "k is {k}, by {how}" }
"a spectrum" = { show = "count", unit = "steps", axes = { x = [-10, 10] } }
"""
LISTENING = """\
format = 1
step = "a = photo if has(photo) else a; heard = maximum(heard, [level, beat, max(sound(col / width))])"
inputs.photo = { kind = "picture" }
fields = { a = "photo if has(photo) else x", heard = "[0, 0, 0]" }
views.spectrum = { show = "a" }
"""


def start(text=PLAIN):
    return Simulation.from_text(text, SHAPE, backend="cpu")


def echo(tab):
    tab.call("step", 1)
    return tab.field("echo")[:3]


def on_picture(tab, across, down):
    box = tab.page.locator("canvas:visible").first.bounding_box()
    return box["x"] + across * box["width"], box["y"] + down * box["height"]


def fingers(tab):
    session = tab.page.context.new_cdp_session(tab.page)

    def touch(kind, *places):
        points = [{"x": x, "y": y, "id": finger} for finger, (x, y) in enumerate(places)]
        session.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})

    return touch


def saved(tab, action):
    with tab.page.expect_download() as download:
        action()
    return download.value.path()


def drop_photo(tab, photo=BLUE):
    """The page must keep the browser from opening it."""
    photo.save(png := io.BytesIO(), "PNG")
    assert tab.evaluate(
        """(png) => {
        const dataTransfer = new DataTransfer();
        dataTransfer.items.add(new File([Uint8Array.from(atob(png), (each) => each.charCodeAt())], "a.png"));
        const given = { dataTransfer, bubbles: true, cancelable: true };
        return ["dragover", "drop"].every((kind) => !document.body.dispatchEvent(new DragEvent(kind, given)));
    }""",
        base64.b64encode(png.getvalue()).decode(),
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


def test_on_a_phone_the_message_is_beneath_the_still_and_wrapped_maths_hangs(visit):
    step = "a = " + " + ".join(["0.1 * a"] * 10)
    sim = Simulation.from_text(f'format = 1\nstep = "{step}"\nfields.a = "x"', (16, 32), backend="cpu")
    tab = visit(
        sim, script="delete Navigator.prototype.gpu", ready=False, viewport={"width": 320, "height": 560}
    )
    tab.until("document.querySelector('#message').textContent")
    still, message = (tab.page.locator(each).bounding_box() for each in ("#still", "#message"))
    assert still["width"] == pytest.approx(2 * still["height"], abs=1)
    assert message["y"] >= still["y"] + still["height"]
    tab.page.get_by_role("button", name="Read the maths").click()
    lefts = tab.page.evaluate("""() => {
        const range = new Range();
        range.selectNodeContents(document.querySelector("pre span"));
        return [...range.getClientRects()].map(({ y, x }) => [y, x]);
    }""")
    assert min(x for y, x in lefts if y > lefts[0][0]) > lefts[0][1] + 20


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


def test_a_finger_moves_a_slider_by_a_tap_or_along_it_but_not_by_scrolling(visit):
    tab = visit(start(), viewport={"width": 320, "height": 720}, has_touch=True, is_mobile=True)
    touch, slider = fingers(tab), tab.page.locator("[name=k]")

    def swiped(share, across, down):
        box = slider.bounding_box()
        x, y = box["x"] + share * box["width"], box["y"] + box["height"] / 2
        touch("touchStart", (x, y))
        for part in np.linspace(0.1, 1, 10 * bool(across)).tolist():
            touch("touchMove", (x + part * across * box["width"], y + part * down))
        touch("touchEnd")
        return echo(tab)[0]

    assert swiped(0.75, 0, 0) == pytest.approx(1.5, abs=0.02)
    assert (slid := swiped(0.1, 0.4, 5)) == pytest.approx(1, abs=0.02)
    assert swiped(0.9, -0.05, -60) == slid
    tab.until("document.querySelector('aside').scrollTop")
    assert float(slider.input_value()) == pytest.approx(slid)
    slider.press("End")
    assert echo(tab)[0] == 2


def test_a_second_finger_paints_nothing(visit):
    tab = visit(start(), has_touch=True)
    touch = fingers(tab)

    def send(kind, *places):
        touch(kind, *(on_picture(tab, (col + 0.5) / 16, (row + 0.5) / 16) for col, row in places))

    send("touchStart", (2, 3))
    send("touchStart", (2, 3), (12, 12))
    send("touchMove", (2, 3), (14, 12))
    send("touchEnd")
    tab.call("step", 0)
    assert np.argwhere(tab.field("a").reshape(SHAPE) > 0.5).tolist() == [[3, 2]]


def test_a_phone_shows_the_picture_and_paints_by_touch(visit, tmp_path):
    tab = visit(
        start(),
        "paused",
        viewport={"width": 320, "height": 560},
        has_touch=True,
        is_mobile=True,
        screenshots=True,
    )
    assert tab.page.evaluate("document.documentElement.scrollWidth") == 320
    tab.page.touchscreen.tap(*on_picture(tab, 4.5 / 16, 12.5 / 16))
    tab.call("step", 0)
    assert np.argwhere(tab.field("a").reshape(SHAPE) > 0.5).tolist() == [[12, 4]]
    tab.page.screenshot(path=tmp_path / "phone.png")
    seen = Image.open(tmp_path / "phone.png").convert("RGB")
    colours = [seen.getpixel(on_picture(tab, *place)) for place in ((0.2, 0.5), (0.8, 0.5))]
    np.testing.assert_allclose(colours, [(0, 64, 0), (0, 64, 255)], atol=1)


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


def test_a_photo_the_camera_and_the_microphone_each_open_only_on_a_click(visit, tmp_path):
    spy = """
        const open = navigator.mediaDevices.getUserMedia.bind(navigator.mediaDevices);
        window.streams = [];
        navigator.mediaDevices.getUserMedia = async (wanted) => streams[streams.push(await open(wanted)) - 1];
    """
    tab = visit(start(LISTENING), script=spy)
    tab.page.on("filechooser", lambda _: None)  # in good time: the browser is told in the background
    tab.call("step", 2)
    assert (tab.page.evaluate("streams.length"), tab.field("a").size, tab.field("heard").any()) == (0, 256, 0)
    Image.new("RGB", (40, 30), (255, 51, 0)).save(tmp_path / "photo.png")
    with tab.page.expect_file_chooser() as choosing:
        tab.page.keyboard.press("o")
    choosing.value.set_files(tmp_path / "photo.png")
    tab.until("playground.field('a').then((a) => a.length == 768)")
    np.testing.assert_allclose(tab.field("a").reshape(-1, 3), [[1, 0.2, 0]] * 256)
    drop_photo(tab)
    tab.until("playground.field('a').then((a) => a[2] == 1)")
    tab.page.get_by_role("button", name="Take the photo off").click()
    tab.until("playground.field('a').then((a) => a.length == 256)")
    with tab.page.expect_file_chooser() as choosing:
        tab.page.keyboard.press("o")
    assert choosing.value.element.input_value() == ""  # or choosing it again would be no change
    choosing.value.set_files(tmp_path / "photo.png")
    tab.until("playground.field('a').then((a) => a[0] == 1)")
    tab.page.click("#camera")
    tab.until("playground.field('a').then((a) => a.length == 768 && a[1] > a[0] + 0.2)")  # it shows green
    tab.page.click("#camera")
    tab.until("playground.field('a').then((a) => a.length == 256)")
    tab.page.click("#microphone")
    tab.until("playground.field('heard').then((heard) => heard.every((each) => each > 0.3))")  # it beeps
    tab.page.click("#microphone")
    assert tab.page.evaluate("streams.map((stream) => stream.active)") == [False, False]


def test_the_photo_that_a_page_holds_can_be_taken_off(visit):
    sim = Simulation.from_text(LISTENING, SHAPE, backend="cpu", inputs={"photo": np.full((*SHAPE, 3), 0.25)})
    tab = visit(sim)
    assert set(tab.field("a")) == {0.25}
    tab.page.click("#camera")
    tab.until("playground.field('a').then((a) => a[0] != 0.25)")
    tab.page.click("#camera")
    tab.until("playground.field('a').then((a) => a[0] == 0.25)")
    tab.page.get_by_role("button", name="Take the photo off", pressed=True).click()
    tab.call("step", 0)
    np.testing.assert_allclose(tab.field("a"), start(LISTENING).fields["a"].ravel(), atol=1e-6)
    assert tab.page.get_by_role("button", name="Use a photo", pressed=False).is_visible()


def test_a_transparent_photo_is_laid_on_what_the_window_lays_it_on(visit, tmp_path):
    tab = visit(start(LISTENING))
    for ink, ground in (((0, 0, 255), 1), ((255, 255, 0), 0), ((120, 120, 120), 1), ((135, 135, 135), 0)):
        logo = Image.new("RGBA", SHAPE, (255 * ground,) * 3 + (0,))  # what is clear has no say
        logo.paste((*ink, 255), (4, 4, 8, 8))
        logo.paste((*ink, 128), (8, 8, 12, 12))
        logo.save(tmp_path / "logo.png")
        drop_photo(tab, logo)
        tab.until(f"playground.field('a').then((a) => a.length == 768 && a[0] == {ground})")
        np.testing.assert_allclose(
            tab.field("a"), images.read_colour(tmp_path / "logo.png").ravel(), atol=0.005
        )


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


def test_a_link_and_a_script_refuse_the_same_values(visit):
    refused = {
        "page.speed": ["-5", "0", "1e7", "Infinity", ""],
        "brush.radius": ["-1", "0", "101"],
        "brush.level": ["-0.1", "2"],
        "brush.colour": ["-1,0,0", "0,2,0", "0,0", "#12345"],
        "brush.field": ["-1", "4", "0.5", "b"],
        "page.view": ["2", "length"],
        "page.overview": ["2", "maybe"],
        "k": ["0x10", "1,5", "1e39", "NaN", " "],
        "coupling": ["0.1"],  # it only follows
    }
    tab = visit(Simulation.from_text(PLAIN, SHAPE, backend="cpu", bindings={"coupling": "t"}))
    controls = "() => [...document.querySelectorAll('.value')].map((each) => each.textContent)"
    before = tab.evaluate(controls)
    messages = tab.evaluate(
        """async (cases) => {
            const messages = [];
            for (const [name, value] of cases) {
                const set = async () => playground.set(name, value);
                const thrown = await set().catch((error) => error.message);
                location.hash = `paused&${new URLSearchParams({ [name]: value })}`;
                await new Promise((resolve) => addEventListener("hashchange", resolve, { once: true }));
                messages.push([name, thrown, document.querySelector("#message").textContent]);
            }
            return messages;
        }""",
        [(name, value) for name, values in refused.items() for value in values],
    )
    for name, thrown, said in messages:
        assert thrown.startswith((f"{name} must be", f"{name} cannot be set: it follows t"))
        assert said == f"Part of this link was left out: {thrown}."
    assert messages[0][1] == "page.speed must be above 0 and at most 1,000,000, not “-5”"
    assert tab.evaluate(controls) == before
    tab.call("set", "k", -30)  # as in Python, a parameter may go past its slider
    assert echo(tab)[0] == -30


def test_hostile_words_stay_text_and_reduced_motion_waits(visit):
    hostile = '</script></title><img src=x onerror=alert(1)> $title "&amp;'
    text = PLAIN.replace('title = "Plain"', f"title = '{hostile}'\nabout = '{hostile}'")
    text = text.replace("two & three", "<img src=x>").replace('"a spectrum"', '"<img src=x> spectrum"')
    fragment = "k=<img src=x onerror=alert(1)>&__proto__=1&on=yes&how=constructor&tint=1e99,0,0&%zz"
    tab = visit(start(text), fragment, reduced_motion="reduce")
    page = tab.page
    assert page.title() == page.locator("h1").inner_text() == page.locator(".about").inner_text() == hostile
    assert "k must be a finite number, not “<img src=x" in tab.message
    assert page.locator("img").count() == 1
    np.testing.assert_allclose(echo(tab), [0.5, 0, 1])
    assert tab.call("step", 0) == 1
    page.get_by_role("button", name="Start").click()
    tab.until("playground.field('count').then((count) => count[0] > 1)")


@pytest.mark.parametrize(
    ("script", "why"),
    [
        ("delete Navigator.prototype.gpu", "WebGPU, which this browser does not have"),
        ("navigator.gpu.requestAdapter = async () => null", "WebGPU, which is turned off"),
        (
            """const request = GPUAdapter.prototype.requestDevice;
            GPUAdapter.prototype.requestDevice = async function () {
                const device = await request.call(this);
                playground.ready.then(() => device.destroy());
                return device;
            }""",
            "the graphics card was lost",
        ),
        (
            """delete GPUDevice.prototype.onuncapturederror;
            const request = GPUAdapter.prototype.requestDevice;
            GPUAdapter.prototype.requestDevice = async function () {
                const device = await request.call(this);
                playground.ready.then(() => device.createBuffer({ size: 4, usage: 0 }));
                return device;
            }""",
            "WebGPU failed",
        ),
    ],
    ids=["no WebGPU", "no adapter", "lost device", "an error, with only Safari's way to hear of it"],
)
def test_with_no_device_it_shows_a_still_and_says_why(visit, script, why):
    tab = visit(start(), script=script, ready=False)
    tab.until("document.querySelector('#message').textContent")
    assert why in tab.message
    assert tab.page.locator("#still").is_visible()
    assert tab.page.evaluate("document.querySelector('#still').naturalWidth") == 16
    assert tab.page.get_by_role("slider").count() == 0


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


def test_a_busy_browser_that_reports_late_is_not_given_ever_more_steps(visit):
    text = 'format = 1\nsize = "16x16"\nstep = "a = noise()"\nfields.a = "0"'
    tab = visit(Simulation.from_text(text, backend="cpu"))
    # By the page's clocks each launch takes 0.3 s, and a drawing is reported only along with the next steps.
    steps = tab.evaluate("""async () => {
        const [frame, map] = [requestAnimationFrame, GPUBuffer.prototype.mapAsync];
        const launch = GPUComputePassEncoder.prototype.dispatchWorkgroups;
        let [now, frames, reportDrawn] = [performance.now(), 0];
        performance.now = () => now;
        GPUComputePassEncoder.prototype.dispatchWorkgroups = function (...counts) {
            now += 300;
            return launch.apply(this, counts);
        };
        GPUQueue.prototype.onSubmittedWorkDone = () => new Promise((resolve) => (reportDrawn = resolve));
        GPUBuffer.prototype.mapAsync = function (mode) { return map.call(this, mode).then(reportDrawn); };
        await playground.play();
        await new Promise((resolve) => {
            window.requestAnimationFrame = (call) => (++frames > 8 ? resolve() : frame(() => call(now)));
        });
        return playground.step(0);
    }""")
    assert 4 <= steps <= 2 * 9  # it tries three steps after each frame of one, and goes back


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
