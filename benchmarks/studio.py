"""The studio's size, and how soon it shows a picture and an edit, in Chromium on a software adapter."""

import statistics
import tempfile
from pathlib import Path

from benchmarks.upkeep import Figure

EDITS = 7
# A number in each step, and what it becomes: each edit gives a shader that has not been seen before.
CHANGES = {"gray-scott": ("0.2097", "0.209{}", 0.3), "fft": ("0.16 * side", "0.16{} * side", 1)}
_WATCH = """
    const open = GPUAdapter.prototype.requestDevice;
    GPUAdapter.prototype.requestDevice = async function () {
        const device = await open.call(this);
        window.drawn = () => device.queue.onSubmittedWorkDone().then(() => performance.now());
        return device;
    };
    new MutationObserver(() => document.body?.matches(".running") && (window.shown ??= drawn()))
        .observe(document, { subtree: true, attributes: true });
    const post = Worker.prototype.postMessage;
    Worker.prototype.postMessage = function (message) {
        const sent = performance.now();
        const heard = () => {
            window.started ??= performance.now();
            window.compiled = performance.now() - sent;
        };
        this.addEventListener("message", heard, { once: true });
        post.call(this, message);
    };
"""
_EDIT = """async (text) => {
    const began = performance.now();
    await playground.edit(text);
    return [(await drawn()) - began, compiled];
}"""


def figures(backend: str) -> list[Figure]:
    """An edit is timed until the card has drawn it, and while paused, so that no step competes with it."""
    from playwright.sync_api import sync_playwright

    from docs.generators import site_studio
    from playground.formats import presets
    from tests.web import browser

    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        path = site_studio.write_studio(Path(folder))
        tab = browser.Tab(browser.launch(playwright, screenshots=False).new_context())
        tab.page.add_init_script(_WATCH)
        tab.page.goto(f"{path.as_uri()}#paused")
        tab.until("window.started")
        shown, started = tab.evaluate("async () => [(await shown) / 1000, started / 1000]")
        found = [
            Figure("The studio's file, MB", path.stat().st_size / 1e6, site_studio.MOST_BYTES / 1e6),
            Figure("Its first picture, s", shown, started),
            Figure("Its compiler is ready, s", started, float("inf")),
        ]
        for name, (old, new, limit) in CHANGES.items():
            text = presets.find(name).path.read_text("utf-8")
            assert old in text
            tab.call("edit", text)
            times = [tab.evaluate(_EDIT, text.replace(old, new.format(f"{each}1"))) for each in range(EDITS)]
            whole, ours = (statistics.median(each) / 1000 for each in zip(*times, strict=True))
            found.append(Figure(f"An edit of {name} reaches the picture, s", whole, limit))
            found.append(Figure(f"An edit of {name}: our compiler's part, s", ours, float("inf")))
    return found
