"""A small look for the studio's tests, and what a visitor does in the studio."""

import base64
import itertools
import zlib
from urllib.parse import parse_qs, parse_qsl

import numpy as np
from PIL import Image

from playground import Simulation
from tests.web.actions import saved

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
# A script that keeps every question from the compiler, until `letCompile()`.
HOLD_COMPILER = """{
    const [post, allowed] = [Worker.prototype.postMessage, Promise.withResolvers()];
    window.letCompile = () => allowed.resolve((Worker.prototype.postMessage = post));
    Worker.prototype.postMessage = function (message) {
        allowed.promise.then(() => post.call(this, message));
    };
}"""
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


def linked_settings(tab):
    found = dict(parse_qsl(tab.call("link").partition("#")[2]))
    return {name: value for name, value in found.items() if name not in ("page.name", "page.text")}


def picture(tab):
    return np.asarray(Image.open(saved(tab, lambda: tab.page.click("#save"))).convert("RGB"), int)


def drop(tab, *paths, on="body"):
    tab.evaluate(
        """([files, on]) => {
            const dataTransfer = new DataTransfer();
            for (const [name, content] of files) {
                const bytes = Uint8Array.from(atob(content), (each) => each.charCodeAt());
                dataTransfer.items.add(new File([bytes], name));
            }
            const event = new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true });
            document.querySelector(on).dispatchEvent(event);
        }""",
        [[[path.name, base64.b64encode(path.read_bytes()).decode()] for path in paths], on],
    )


def wait_for_look(tab, name):
    tab.until(f"playground.link().then((link) => link.includes('page.name={name}&'))")


def drop_look(tab, path, on="body"):
    """Drops a file, and waits until the studio bears its name."""
    drop(tab, path, on=on)
    wait_for_look(tab, path.stem)
    tab.call("pause")


def stored_drafts(tab):
    return tab.evaluate("() => ({ ...localStorage })")


def add_layer(tab, words, title):
    tab.page.click("#library-tab")
    tab.page.fill("#search", words)
    tab.page.get_by_role("button", name=f"Add {title} as a layer").click()
