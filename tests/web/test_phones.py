"""A page on a phone."""

import numpy as np
import pytest
from PIL import Image

from playground import Simulation
from tests.web.actions import (
    SHAPE,
    echo,
    fingers,
    on_picture,
    start,
)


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
