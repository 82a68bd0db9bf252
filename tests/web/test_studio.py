"""The studio, in real browsers. Its compiler is slow to start, so the tests share one tab."""

import base64
import itertools
import json
import os
import re
import shutil
import zlib
from contextlib import closing
from urllib.parse import parse_qs, parse_qsl

import numpy as np
import pytest
from PIL import Image

from docs.generators import site_studio
from playground import Simulation
from tests.export.test_lines import DRIFT
from tests.web import browser, firefox
from tests.web.test_controls import LISTENING, drop_photo, saved
from tests.web.test_fields import assert_same, step_both

TEXT = '''\
format = 1
title = "Plain"
size = "16x16"
step = """
spread = irfft2(rfft2(a) * exp(-9 * f))
a = tanh(k * spread) + 0.25 * choose(how, x, y)
"""
[fields]
a = { start = "uniform()", range = [0, 2] }
[params]
k = { value = 1.5, min = 0, max = 2 }
how = { options = ["across", "down"] }
[views]
a = { show = "a", unit = "metres" }
'''
SMALL = 'format = 1\nsize = "16x16"\n'
NAMES = (f"look{number}" for number in itertools.count())


def on_cpu(text, **options):
    return Simulation.from_text(text, backend="cpu", **options)


def fragment(text, settings="paused"):
    packed = base64.urlsafe_b64encode(zlib.compress(text.encode())).decode().rstrip("=")
    return f"page.name={next(NAMES)}&page.text={packed}&{settings}"


def follow(tab, hash):
    """Follows a link in the tab, and waits until it has been dealt with."""
    tab.evaluate(
        """async (hash) => {
            location.hash = hash;
            await new Promise((resolve) => addEventListener("hashchange", resolve, { once: true }));
            await playground.step(0);
        }""",
        hash,
    )


def refusal(tab, text):
    return tab.evaluate("(text) => playground.edit(text).then(() => '', (error) => error.message)", text)


def linked_text(tab):
    packed = parse_qs(tab.call("link").partition("#")[2])["page.text"][0]
    return zlib.decompress(base64.urlsafe_b64decode(packed + "==")).decode()


def picture(tab):
    return np.asarray(Image.open(saved(tab, lambda: tab.page.click("#save"))).convert("RGB"), int)


def drop(tab, path, on="body"):
    tab.evaluate(
        """([name, content, on]) => {
            const dataTransfer = new DataTransfer();
            const bytes = Uint8Array.from(atob(content), (each) => each.charCodeAt());
            dataTransfer.items.add(new File([bytes], name));
            const event = new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true });
            document.querySelector(on).dispatchEvent(event);
        }""",
        [path.name, base64.b64encode(path.read_bytes()).decode(), on],
    )


def drop_look(tab, path, on="body"):
    """Drops a file, and waits until the studio bears its name."""
    drop(tab, path, on)
    tab.until(f"playground.link().then((link) => link.includes('page.name={path.stem}&'))")
    tab.call("pause")


@pytest.fixture(scope="module")
def studio(tmp_path_factory):
    if not shutil.which("npm"):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("the studio needs Node.js")
    return site_studio.write_studio(tmp_path_factory.mktemp("site"))


@pytest.fixture(scope="module")
def shared(chromium, studio):
    context = chromium(False).new_context(viewport={"width": 760, "height": 560}, reduced_motion="reduce")
    context.grant_permissions(["clipboard-read", "clipboard-write"])
    tab = browser.Tab(context)
    # The worker is held back until the first look runs, which therefore cannot have waited for it.
    tab.page.add_init_script("""
        window.asked = 0;
        navigator.mediaDevices.getUserMedia = async () => asked++;
        const post = Worker.prototype.postMessage;
        const running = async () => {
            while (!document.body.matches(".running") && !history.state)
                await new Promise(requestAnimationFrame);
        };
        Worker.prototype.postMessage = function (message) { running().then(() => post.call(this, message)); };
    """)
    tab.page.goto(f"{studio.as_uri()}#paused")
    tab.evaluate("() => playground.ready")
    yield tab
    context.close()


@pytest.fixture
def tab(shared, studio):
    """The studio, paused on TEXT. In the end it must have asked for nothing, and raised nothing."""
    shared.errors.clear()
    follow(shared, fragment(TEXT))
    yield shared
    assert shared.errors == []
    assert shared.evaluate("() => asked") == 0
    assert [url for url in shared.requests if not url.startswith((studio.as_uri(), "data:", "blob:"))] == []


def test_it_is_under_15_mb_with_its_licences_beside_it(studio):
    assert studio.stat().st_size < site_studio.MOST_BYTES
    terms = studio.with_name("studio-licences.txt").read_text("utf-8")
    assert all(name in terms for name in ("Pyodide", "NumPy Developers", "@codemirror/view", "cmap"))
    assert "Exhibit A - Source Code Form License Notice" in terms  # the end of the MPL
    assert "Emscripten authors\n\nPermission is hereby granted" in terms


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


def test_a_link_holds_the_text_and_the_settings_that_need_a_compiler(tab):
    for name, value in {"how": "down", "page.size": "128x128", "page.seed": 7, "k": 1}.items():
        tab.call("set", name, value)
    tab.page.click("#share")
    tab.until("document.querySelector('#message').textContent == 'The link is copied.'")
    link = tab.evaluate("() => navigator.clipboard.readText()")
    follow(tab, fragment(TEXT))
    follow(tab, link.partition("#")[2])
    step_both(tab, on_cpu(TEXT, shape=(128, 128), seed=7, params={"how": "down", "k": 1}), 2)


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


def test_a_photo_outlasts_an_edit_but_not_a_link(tab):
    tab.call("edit", text := f'size = "16x16"\n{LISTENING}')
    drop_photo(tab)
    tab.until("playground.field('a').then((a) => a.length == 768)")
    tab.call("edit", text.replace("a = photo", "a = 2 * photo"))
    tab.call("step", 1)
    assert tab.field("a")[:3].tolist() == [0, 0, 2]
    follow(tab, fragment(text))
    assert tab.field("a").size == 256


def test_a_strangers_link_runs_no_code_and_keeps_to_the_limits(tab):
    markup = "<img src=x onerror=asked++>"
    listening = f'{SMALL}step = "a = luma(photo) + bass"\nfields.a = "0"\ninputs.photo = "picture"\n'
    follow(tab, fragment(f'title = "{markup}"\nabout = "{markup}"\n{listening}', "paused&camera=on"))
    assert (tab.page.text_content("h1"), tab.page.text_content("#about")) == (markup, markup)
    assert tab.page.is_visible("#camera") and tab.page.is_visible("#microphone")
    follow(tab, fragment(TEXT))
    for hash, said in (
        (fragment(TEXT.replace("uniform()", "__import__('js').eval('asked++')")), "could not be opened"),
        (fragment(f'"{markup}" = 1\n{TEXT}'), markup),
        (fragment(TEXT + "#" * 50_000_000), "over 256 KB"),
        (fragment(TEXT, "").replace("text=", "text=A"), "damaged"),
        (fragment(TEXT.replace("16x16", "16384x16384")), "too large"),
        ("page.preset=constructor", "no preset named"),
    ):
        follow(tab, hash)
        assert said in tab.message
        assert linked_text(tab) == TEXT


def test_a_direct_kernel_that_a_slider_widens_too_far_pauses_the_loop(tab):
    step = 'a = conv(a, r < reach, method=\\"direct\\")'
    follow(
        tab, fragment(f'format = 1\nsize = "320x320"\nstep = "{step}"\nfields.a = "1"\nparams.reach = 0.001')
    )
    assert tab.call("step", 1) == 1
    tab.call("set", "reach", 9)
    assert tab.call("step", 1) == 1
    assert "NaN" in tab.message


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


@pytest.mark.parametrize("edited", [False, True], ids=["left alone", "while it is edited"])
def test_flashing_is_slowed(tab, edited):
    text = SMALL + 'step = "a = 1 - a"\nfields.a = "0"\nviews.a = "[a, a, a]"'
    follow(tab, fragment(text))
    # Each picture lasts a sixtieth of a second by the page's clocks, and its first pixel is noted.
    watch = """async (edit) => {
        const [frame, group] = [requestAnimationFrame, GPUDevice.prototype.createBindGroup];
        let [now, drawn, log, editing] = [performance.now(), 0];
        await playground.step(0);
        let framed = now;
        performance.now = () => now;
        window.requestAnimationFrame = (call) => frame(async () => {
            await editing;
            call((framed += 1000 / 60));
        });
        await new Promise((resolve) => {
            GPUDevice.prototype.createBindGroup = function ({ entries }) {
                const { UNIFORM, MAP_READ, COPY_DST } = GPUBufferUsage;
                if (entries.length == 2 && entries[0].resource.buffer.usage & UNIFORM && drawn < 60) {
                    log ??= this.createBuffer({ size: 240, usage: MAP_READ | COPY_DST });
                    const encoder = this.createCommandEncoder();
                    encoder.copyBufferToBuffer(entries[1].resource.buffer, 0, log, 4 * drawn, 4);
                    this.queue.submit([encoder.finish()]);
                    now += 1000 / 60;
                    if (++drawn == 60) resolve();
                    if (edit && drawn == 30) editing = playground.edit(edit);
                }
                return group.apply(this, arguments);
            };
            playground.play();
        });
        await playground.pause();
        delete performance.now;
        [window.requestAnimationFrame, GPUDevice.prototype.createBindGroup] = [frame, group];
        await log.mapAsync(GPUMapMode.READ);
        return [...new Uint32Array(log.getMappedRange())].map((pixel) => (pixel & 255) / 255);
    }"""
    levels = tab.evaluate(watch, edited and f"{text}\n# edited")
    swings = np.abs(np.diff(np.square(levels)))
    assert swings[:10].max() == 1
    assert 0 < swings[20:].max() < 0.03


def test_it_saves_what_the_window_opens_and_opens_what_that_saves(tab, tmp_path):
    def choose(name, suffix):
        tab.page.click("#file")
        return shutil.copy(saved(tab, lambda: tab.page.click(f"#save-{name}")), tmp_path / f"{name}.{suffix}")

    tab.call("set", "k", 0.5)
    assert Simulation(choose("preset", "toml"), backend="cpu").params["k"] == 0.5
    legend = Image.open(choose("picture", "png"))
    assert legend.width == 2 * tab.page.locator("canvas:visible").bounding_box()["width"]
    page = choose("page", "html")
    assert page.stat().st_size < 150_000
    follow(tab, fragment(TEXT))
    drop_look(tab, page)
    assert on_cpu(linked_text(tab)).params["k"] == 0.5

    (path := tmp_path / "frame.toml").write_text(TEXT)
    sim = Simulation(path, (24, 32), params={"how": "down"}, backend="cpu")
    sim.step(5)
    sim.save(path := tmp_path / "frame.png")
    drop_look(tab, path)
    step_both(tab, sim, 2)
    tab.call("set", "page.seed", 3)
    assert tab.call("step", 0) == 0


def test_a_preset_that_is_dropped_on_the_editor_is_opened_and_not_typed_in(tab, tmp_path):
    (path := tmp_path / "other.toml").write_text(other := TEXT.replace("Plain", "Other"))
    drafts = tab.evaluate("() => ({ ...localStorage })")
    drop_look(tab, path, ".cm-content")
    assert linked_text(tab) == other
    assert tab.page.text_content(".cm-content").count("format = 1") == 1
    assert tab.evaluate("() => ({ ...localStorage })") == drafts


def test_a_dropped_page_brings_its_fields_unless_they_are_damaged(tab, tmp_path):
    sim = on_cpu(TEXT.replace("[params]", 'z = "exp(1j * x)"\n[params]'), shape=(24, 32), seed=4)
    sim.step(5)
    sim.fields["z"] *= 2j
    sim.save(path := tmp_path / "page.html")
    drop_look(tab, path)
    step_both(tab, sim, 2)

    huge = base64.b64encode(zlib.compress(bytes(20_000_000))).decode()
    first, *others = re.findall(r'(?<=octet-stream">)[^<]*', html := path.read_text("utf-8"))
    for name, spoilt in {"arrays": others, "description": [first]}.items():
        (path := tmp_path / f"{name}.html").write_text(re.sub("|".join(map(re.escape, spoilt)), huge, html))
        drop_look(tab, path)
        assert tab.call("step", 0) == 0
        assert "could not be read" in tab.message + tab.page.text_content("#notes")


@pytest.mark.exhaustive  # it starts a compiler of its own
def test_a_pause_that_is_made_while_a_link_opens_is_kept(chromium, studio):
    with closing(chromium(False).new_context(viewport=browser.SMALL)) as context:
        tab = browser.Tab(context)
        tab.page.add_init_script("""
            const [post, allowed] = [Worker.prototype.postMessage, Promise.withResolvers()];
            window.letCompile = allowed.resolve;
            Worker.prototype.postMessage = function (message) {
                allowed.promise.then(() => post.call(this, message));
            };
        """)
        tab.page.goto(f"{studio.as_uri()}#{fragment(TEXT, 'k=1')}")
        tab.until("document.querySelector('#message').textContent == 'Opening the link…'")
        tab.evaluate("() => { document.querySelector('#play').click(); letCompile(); }")
        assert linked_text(tab) == TEXT
        assert tab.evaluate("() => document.body.matches('.paused')")
        assert (tab.call("step", 0), tab.errors) == (0, [])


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


def add_layer(tab, words, title):
    tab.page.click("#library-tab")
    tab.page.fill("#search", words)
    tab.page.get_by_role("button", name=f"Add {title} as a layer").click()


def linked_settings(tab):
    found = dict(parse_qsl(tab.call("link").partition("#")[2]))
    return {name: value for name, value in found.items() if name not in ("page.name", "page.text")}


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
    assert tab.message == "The file does not hold your pictures."


def test_a_moved_slider_makes_a_draft_and_a_look_around_does_not(tab):
    def new_drafts():
        drafts = tab.evaluate("() => ({ ...localStorage })")
        return [json.loads(each) for key, each in drafts.items() if key not in old]

    follow(tab, fragment(TEXT, "paused&k=1"))
    old = tab.evaluate("() => Object.keys(localStorage)")
    tab.call("set", "page.view", "spectrum")
    assert new_drafts() == []
    for value in (0.25, 0.5):
        tab.call("set", "k", value)
    (draft,) = new_drafts()
    assert (draft["text"], parse_qs(draft["fragment"])["k"]) == (TEXT, ["0.5"])


def test_a_shown_value_says_its_range_or_its_one_number(tab):
    tab.call(
        "edit",
        SMALL + 'step = "one = 2 * k\\nramp = col + 1\\na = one * ramp"\nfields.a = 0\nparams.k = 0.25',
    )
    for name, note in {"one": "0.5", "ramp": "1 to 16"}.items():
        tab.call("set", "page.show", name)
        tab.call("step", 0)
        assert tab.page.locator(".words span:visible").all_text_contents() == [note]


def test_a_preset_that_is_not_utf_8_is_refused_with_the_cause(tab, tmp_path):
    for encoding in ("utf-16", "cp1252"):
        (path := tmp_path / f"{encoding}.toml").write_text(TEXT.replace("Plain", "Café"), encoding)
        drop(tab, path)
        tab.page.locator("#message", has_text=f"{path.name} is no picture, and not UTF-8").wait_for()
    assert linked_text(tab) == TEXT


def test_a_double_click_selects_a_whole_number(tab):
    tab.page.locator(".is-number", has_text="0.25").dblclick(position={"x": 11, "y": 6})
    tab.page.keyboard.type("0.5")
    assert linked_text(tab) == TEXT.replace("0.25", "0.5")


def test_a_long_compile_is_stopped_and_a_draft_outlasts_that_a_link_and_a_reload(tab):
    tab.call("edit", mine := TEXT.replace("Plain", "Mine"))
    tab.call("set", "k", 0.25)
    follow(tab, fragment(TEXT))
    tab.call("edit", TEXT.replace("Plain", "Theirs"))
    tab.page.click("#library-tab")
    tab.page.locator("#drafts button", has_text="Mine").click()
    assert linked_text(tab) == mine

    tab.evaluate("""() => {
        const later = setTimeout;
        window.setTimeout = (call, delay) => {
            if (delay < 30_000) return later(call, delay);
            window.setTimeout = later;
            queueMicrotask(call);
        };
    }""")
    assert "so it was stopped" in refusal(tab, TEXT)
    tab.call("edit", mine := mine.replace("0.25", "0.125"))
    tab.page.click(".cm-content")
    tab.page.keyboard.press("Control+End")
    tab.page.keyboard.type("[half typed")
    tab.page.reload()
    tab.evaluate("() => playground.ready")
    assert "[half typed" in tab.page.text_content(".cm-content")
    step_both(tab, on_cpu(mine, params={"k": 0.25}), 1)


@pytest.mark.parametrize("size", [(390, 844), (844, 390), (320, 568)], ids=str)
def test_on_a_phone_every_target_is_44_pixels_and_within_the_screen(chromium, studio, size):
    viewport = dict(zip(("width", "height"), size, strict=True))
    with closing(chromium(False).new_context(viewport=viewport, has_touch=True, is_mobile=True)) as context:
        tab = browser.Tab(context)
        tab.page.add_init_script("Worker.prototype.postMessage = () => {};")  # it needs no compiler
        tab.page.goto(f"{studio.as_uri()}#paused")
        tab.evaluate("() => playground.ready")
        for button in ("maths-tab", "settings-tab", "library-tab", "file"):
            tab.page.tap(f"#{button}")
            boxes = tab.page.locator("button, select, input, summary").evaluate_all(
                "(all) => all.map((each) => [each.id || each.textContent, each.getBoundingClientRect()])"
            )
            shown = [(name, box) for name, box in boxes if box["width"]]
            assert len(shown) > 10
            assert [name for name, box in shown if min(box["width"], box["height"]) < 43.9] == []
            assert [name for name, box in shown if box["right"] > size[0]] == []


def test_in_firefox_typed_maths_steps_as_on_the_cpu(studio, tmp_path):
    if not firefox.find():
        (pytest.fail if os.environ.get("CI") else pytest.skip)("this needs Firefox")
    with firefox.launched(tmp_path) as session:
        tab = firefox.Tab(
            session, f"{studio.as_uri()}#{fragment(TEXT)}", viewport={"width": 760, "height": 560}
        )
        tab.evaluate("() => playground.ready")
        tab.call("edit", edited := TEXT.replace("tanh", "sin"))
        assert "unknown function" in refusal(tab, TEXT.replace("tanh", "tahn"))
        step_both(tab, on_cpu(edited), 3)
        assert linked_text(tab) == edited
        assert session.errors == []


def test_a_line_is_plotted_over_its_history(tab):
    follow(tab, fragment(DRIFT))
    tab.call("step", 200)
    sim = on_cpu(DRIFT)
    sim.step(200)
    assert np.abs(picture(tab) - sim._engine.picture()).max() <= 3
