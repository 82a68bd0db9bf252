"""Small looks for a page's tests, and what a visitor does to a page."""

import base64
import io

from PIL import Image

from playground import Simulation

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
