"""The tests of a module share their Chromium."""

import itertools
import os
from functools import cache, partial

import pytest

from tests.web import browser


@pytest.fixture(scope="module")  # no wider: Playwright's event loop would be in the way of other tests'
def chromium():
    if not browser.chromium():
        (pytest.fail if os.environ.get("CI") else pytest.skip)("the page's tests need chromium")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield cache(partial(browser.launch, playwright))


@pytest.fixture
def visit(chromium, tmp_path):
    """Opens a simulation's page, or a file. In the end it must have asked for nothing, and raised nothing."""
    numbers, tabs = itertools.count(), []

    def open_tab(
        source, fragment="paused&page.overview=off", *, script="", ready=True, screenshots=False, **options
    ):
        if hasattr(source, "save"):
            source.save(path := tmp_path / f"page {next(numbers)}.html")
        else:
            path = source
        context = chromium(screenshots).new_context(**{"viewport": browser.SMALL, **options})
        tabs.append(tab := browser.Tab(context))
        tab.page.add_init_script(script)
        tab.page.goto(f"{path.as_uri()}#{fragment}")
        assert tab.errors == []
        if ready:
            tab.page.evaluate("playground.ready")
        return tab

    yield open_tab
    for tab in tabs:
        tab.page.context.close()
    for tab in tabs:
        assert tab.errors == []
        assert [
            url for url in tab.requests if not url.startswith((tmp_path.as_uri(), "data:", "blob:"))
        ] == []
