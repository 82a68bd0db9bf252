"""The runtime in Firefox, whose WebGPU and shader compiler are not Chromium's."""

import base64
import io
import os

import numpy as np
import pytest
from PIL import Image

from playground import Simulation
from tests.loops import mostly_exhaustive
from tests.web import firefox, test_fields, test_photos


@pytest.fixture(scope="module")
def session(tmp_path_factory):
    if not firefox.find():
        (pytest.fail if os.environ.get("CI") else pytest.skip)("these need Firefox")
    with firefox.launched(tmp_path_factory.mktemp("firefox")) as launched:
        yield launched


@pytest.fixture
def visit(session, tmp_path):
    """Opens a simulation's page, which must log no error."""
    tabs = []

    def open_tab(sim, fragment="paused&page.overview=off", script=""):
        sim.save(path := tmp_path / f"page {len(tabs)}.html")
        tabs.append(tab := firefox.Tab(session, f"{path.as_uri()}#{fragment}", script))
        tab.evaluate("() => playground.ready")
        return tab

    session.errors.clear()
    yield open_tab
    for tab in tabs:
        tab.send("browsingContext.close")
    assert session.errors == []


@pytest.mark.parametrize("name", mostly_exhaustive(["fft", "gray-scott", "physarum"], "physarum"))
def test_a_preset_steps_as_on_the_cpu(visit, name):
    test_fields.test_a_preset_steps_as_on_the_cpu(visit, name)


@pytest.mark.parametrize(
    "test",
    [
        test_fields.test_the_remaining_kinds_of_kernel_step_as_on_the_cpu,
        test_fields.test_a_developed_state_carries_on_exactly_with_its_pictures_and_masks,
        test_fields.test_settings_and_bindings_take_effect_as_on_the_cpu,
        test_fields.test_nan_pauses_at_the_last_good_step_until_it_is_put_right,
    ],
)
def test_as_in_chromium(visit, test):
    test(visit)


def test_a_dropped_photo_is_read_as_the_window_reads_it(visit, tmp_path):
    test_photos.test_a_transparent_photo_is_laid_on_what_the_window_lays_it_on(visit, tmp_path)


def test_a_click_paints_and_the_picture_shows_it(visit):
    text = 'format = 1\nstep = "a = a"\nfields.a = { start = "0", range = [0, 1] }\n'
    text += 'views.red = ["a", "0 * a", "1 - a"]'
    tab = visit(Simulation.from_text(text, (16, 16), backend="cpu"), "paused&brush.radius=20")
    box = tab.evaluate("() => document.querySelector('canvas').getBoundingClientRect()")
    near, far = ((int(box["x"] + at * box["width"]), int(box["y"] + at * box["height"])) for at in (0.3, 0.8))
    click = [
        {"type": "pointerMove", "x": near[0], "y": near[1]},
        {"type": "pointerDown", "button": 0},
        {"type": "pointerUp", "button": 0},
    ]
    tab.send("input.performActions", actions=[{"type": "pointer", "id": "mouse", "actions": click}])
    tab.call("step", 0)
    assert tab.field("a").reshape(16, 16)[[4, 12], [4, 12]].tolist() == [1, 0]
    seen = Image.open(io.BytesIO(base64.b64decode(tab.send("browsingContext.captureScreenshot")["data"])))
    np.testing.assert_allclose(
        [seen.getpixel(at)[:3] for at in (near, far)], [(255, 0, 0), (0, 0, 255)], atol=8
    )
