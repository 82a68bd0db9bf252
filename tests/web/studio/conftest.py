"""The studio is built once. Its compiler is slow to start, so the tests of a module share one tab."""

import os
import shutil

import pytest

from docs.generators import site_studio
from tests.web import browser
from tests.web.studio.actions import (
    TEXT,
    follow,
    fragment,
)


@pytest.fixture(scope="session")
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
