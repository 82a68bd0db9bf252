"""A line's page draws the plot that Python does, and can be drawn on."""

import io

import numpy as np
import pytest
from PIL import Image

from playground import Simulation
from tests.export.test_lines import DRIFT, STILL


def test_the_page_has_the_same_curve_and_history(visit):
    sim = Simulation.from_text(DRIFT, backend="cpu")
    tab = visit(sim)
    for count in 1400, 101:  # so that the ring comes round
        tab.call("step", count)
        sim.step(count)
    with tab.page.expect_download() as download:
        tab.page.keyboard.press("p")
    theirs = np.asarray(Image.open(io.BytesIO(download.value.path().read_bytes())).convert("RGB"))
    assert np.abs(theirs.astype(int) - sim._engine.picture()).max() <= 3


def test_a_drag_draws_the_curve(visit):
    tab = visit(Simulation.from_text(STILL, backend="cpu"))
    box, mouse = tab.page.locator("canvas:visible").first.bounding_box(), tab.page.mouse
    down = box["y"] + box["height"] * (0.5 + 0.75 / 2.32)
    mouse.move(box["x"] + box["width"] / 4, down)
    mouse.down()
    mouse.move(box["x"] + box["width"] / 2, down)
    mouse.up()
    tab.call("step", 1)
    assert tab.field("a")[18:31] == pytest.approx(-0.75, abs=0.03)
