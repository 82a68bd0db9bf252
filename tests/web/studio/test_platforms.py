"""The studio as a file, on a phone, and in Firefox."""

import os
from contextlib import closing

import pytest

from docs.generators import site_studio
from tests.web import browser, firefox
from tests.web.studio.actions import (
    TEXT,
    fragment,
    linked_text,
    on_cpu,
    refusal,
)
from tests.web.test_fields import step_both


def test_it_is_under_15_mb_with_its_licences_beside_it(studio):
    assert studio.stat().st_size < site_studio.MOST_BYTES
    terms = studio.with_name("studio-licences.txt").read_text("utf-8")
    assert all(name in terms for name in ("Pyodide", "NumPy Developers", "@codemirror/view", "cmap"))
    assert "Exhibit A - Source Code Form License Notice" in terms  # the end of the MPL
    assert "Emscripten authors\n\nPermission is hereby granted" in terms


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
            assert tab.page.locator("h1:visible").count() == (button == "settings-tab")
            assert [name for name, box in shown if min(box["width"], box["height"]) < 43.9] == []
            assert [name for name, box in shown if box["right"] > size[0]] == []


@pytest.mark.exhaustive  # it starts a compiler of its own
def test_on_a_phone_a_shared_lesson_opens_on_its_words_and_sliders(chromium, studio):
    lesson = 'formula = "B = H A"\nabout = "It keeps the long waves."\n' + TEXT
    phone = {"viewport": {"width": 390, "height": 700}, "has_touch": True, "is_mobile": True}
    with closing(chromium(False).new_context(**phone)) as context:
        tab = browser.Tab(context)
        tab.page.goto(f"{studio.as_uri()}#{fragment(lesson)}")
        tab.evaluate("() => playground.ready")
        about, slider, formula = (
            tab.page.locator(each).bounding_box() for each in ("#about", "[name=k]", "#formula")
        )
        assert about["y"] < slider["y"] < min(formula["y"], 700 - 44)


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
