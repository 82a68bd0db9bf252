"""The studio's links and drafts, and its guards against a stranger's link."""

import html
import json
import textwrap
from contextlib import closing
from urllib.parse import parse_qs, quote

import numpy as np
import pytest

from tests.web import browser
from tests.web.studio.actions import (
    HOLD_COMPILER,
    SMALL,
    TEXT,
    follow,
    fragment,
    linked_settings,
    linked_text,
    on_cpu,
    refusal,
    stored_drafts,
)
from tests.web.test_fields import step_both


def test_a_link_holds_the_text_and_the_settings_that_need_a_compiler(tab):
    for name, value in {"how": "down", "page.size": "128x128", "page.seed": 7, "k": 1}.items():
        tab.call("set", name, value)
    tab.page.click("#share")
    tab.until("document.querySelector('#message').textContent == 'The link is copied.'")
    link = tab.evaluate("() => navigator.clipboard.readText()")
    follow(tab, fragment(TEXT))
    follow(tab, link.partition("#")[2])
    step_both(tab, on_cpu(TEXT, shape=(128, 128), seed=7, params={"how": "down", "k": 1}), 2)


@pytest.mark.exhaustive  # it starts a compiler of its own
def test_a_pause_that_is_made_while_a_link_opens_is_kept(chromium, studio):
    with closing(chromium(False).new_context(viewport=browser.SMALL)) as context:
        tab = browser.Tab(context)
        tab.page.add_init_script(HOLD_COMPILER)
        tab.page.goto(f"{studio.as_uri()}#{fragment(TEXT, 'k=1')}")
        tab.until("document.querySelector('#message').textContent == 'Opening the link…'")
        tab.evaluate("() => { document.querySelector('#play').click(); letCompile(); }")
        assert linked_text(tab) == TEXT
        assert tab.evaluate("() => document.body.matches('.paused')")
        assert (tab.call("step", 0), tab.errors) == (0, [])


def test_a_moved_slider_makes_a_draft_and_a_look_around_does_not(tab):
    def new_drafts():
        drafts = stored_drafts(tab)
        return [json.loads(each) for key, each in drafts.items() if key not in old]

    follow(tab, fragment(TEXT, "paused&k=1"))
    old = tab.evaluate("() => Object.keys(localStorage)")
    tab.call("set", "page.view", "spectrum")
    assert new_drafts() == []
    for value in (0.25, 0.5):
        tab.call("set", "k", value)
    (draft,) = new_drafts()
    assert (draft["text"], parse_qs(draft["fragment"])["k"]) == (TEXT, ["0.5"])


@pytest.mark.parametrize(
    "mangled",
    [
        lambda hash: f"{hash}.",
        lambda hash: f"{hash}),",
        lambda hash: f"{hash}>",
        html.escape,
        lambda hash: quote(hash, safe=""),
        lambda hash: " ".join(textwrap.wrap(hash, 7)),
        lambda hash: "%0D%0A".join(textwrap.wrap(hash, 7)),
        lambda hash: "\n>> ".join(textwrap.wrap(hash, 7)),
    ],
    ids=["full stop", "bracket", "angle", "HTML", "escaped", "spaces", "breaks", "quoted"],
)
def test_a_link_opens_as_mail_and_chat_pass_it_on(tab, mangled):
    follow(tab, mangled(fragment(text := TEXT.replace("Plain", "Sent"), "paused&k=0.5&how=down")))
    assert (tab.message, linked_text(tab)) == ("", text)
    step_both(tab, on_cpu(text, params={"k": 0.5, "how": "down"}), 1)


def test_a_link_that_is_cut_anywhere_says_so_and_changes_no_setting(tab):
    tab.call("set", "k", 0.2413)
    hash = tab.call("link").partition("#")[2]
    follow(tab, fragment(TEXT))
    for end in (-1, -2, -3, -9, len(hash) // 2, hash.index("0.2413") + 3):
        tab.evaluate("() => document.querySelector('#message').replaceChildren()")
        follow(tab, hash[:end])
        assert "cut short" in tab.message
        assert linked_settings(tab) == {}


def test_an_option_that_ends_in_a_full_stop_keeps_it_in_a_link(tab):
    tab.call("edit", TEXT.replace("down", "approx."))
    tab.call("set", "how", "approx.")
    link = tab.call("link")
    follow(tab, fragment(TEXT))
    follow(tab, link.partition("#")[2])
    assert (tab.message, linked_settings(tab)) == ("", {"how": "approx."})


def test_neither_a_link_with_no_text_nor_a_look_at_a_draft_changes_that_draft(tab):
    tab.call("edit", TEXT.replace("Plain", "Kept"))
    tab.call("set", "k", 0.25)
    drafts = stored_drafts(tab)
    follow(tab, "page.name=cut&page.te")
    assert "cut short" in tab.message
    follow(tab, "how=down")
    assert linked_settings(tab) == {"k": "0.25", "how": "down"}
    tab.page.click("#library-tab")
    tab.page.locator("#drafts button", has_text="Kept").click()
    assert linked_settings(tab) == {"k": "0.25"}
    assert stored_drafts(tab) == drafts


@pytest.mark.exhaustive  # it starts a compiler of its own
def test_a_link_with_no_text_leaves_the_last_draft_alone_in_a_new_tab(tab, studio):
    tab.call("edit", mine := TEXT.replace("Plain", "Last"))
    drafts = stored_drafts(tab)
    other = browser.Tab(tab.page.context)
    with closing(other.page):
        other.page.goto(f"{studio.as_uri()}#k=0.5")
        assert (linked_text(other), linked_settings(other)) == (mine, {"k": "0.5"})
        assert stored_drafts(other) == drafts


def test_back_leads_from_a_look_of_the_library_to_the_draft_before_it(tab):
    tab.call("edit", mine := TEXT.replace("Plain", "Before"))
    tab.call("set", "k", 0.25)
    tab.page.click("#library-tab")
    tab.page.fill("#search", "filtering high")
    tab.page.locator(".card:visible", has_text="High pass").click()
    tab.until("location.hash.includes('page.name=high-pass')")  # and it may still be compiling
    tab.page.go_back()
    tab.until("document.querySelector('#title').textContent == 'Before'")
    assert (linked_text(tab), linked_settings(tab)) == (mine, {"k": "0.25"})
    tab.page.go_forward()
    tab.until("document.querySelector('#title').textContent == 'High pass'")


def test_drafts_of_one_look_say_how_they_differ_and_are_searched(tab):
    hash = fragment(twin := TEXT.replace("Plain", "Twin"))
    for number, function in enumerate(("sin", "arctan"), 1):
        follow(tab, f"{hash}&brush.radius={number}")
        tab.call("edit", twin.replace("tanh", function))
    tab.call("set", "k", 0.5)
    tab.page.click("#library-tab")
    rest = "(k * spread) + 0.25 * choose(how, x, y)"
    tab.page.fill("#search", "twin")
    found = tab.page.locator("#drafts small:visible")
    assert found.all_text_contents() == [f"k 0.5 · a = arctan{rest}", f"a = sin{rest}"]
    tab.page.fill("#search", "twin arctan")
    assert found.count() == 1
    tab.page.fill("#search", "")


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


def test_a_strangers_link_runs_no_code_and_keeps_to_the_limits(tab):
    markup = "<img src=x onerror=asked++>"
    listening = f'{SMALL}step = "a = luma(photo) + bass"\nfields.a = "0"\ninputs.photo = "picture"\n'
    follow(tab, fragment(f'title = "{markup}"\nabout = "{markup}"\n{listening}', "paused&camera=on"))
    assert (tab.page.text_content("#title"), tab.page.text_content("#about")) == (markup, markup)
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
