"""The screen, and the `launch` fixture that opens windows on it."""

import itertools
import os
import shutil
import sys
import tempfile
from pathlib import Path

import pytest

from playground import resources
from playground.ui.features.welcome import WELCOMED
from tests.ui.forking import warm_parent
from tests.ui.harness import ROOT, TITLE, Window, virtual_screen


@pytest.fixture(scope="session")
def screen():
    """Our own virtual screen, so that no key lands on a desktop, unless one that a GPU draws is given."""
    given = os.environ.get("__GLX_VENDOR_LIBRARY_NAME") and os.environ.get("DISPLAY")
    missing = [tool for tool in ("xdotool", *(() if given else ("Xvfb",))) if not shutil.which(tool)]
    if missing or sys.platform != "linux":
        (pytest.fail if os.environ.get("CI") else pytest.skip)("window tests need Linux, Xvfb and xdotool")
    if given:
        yield given
    else:
        with virtual_screen() as display:
            yield display


@pytest.fixture(scope="session")
def fork(screen):
    """None on a screen that a GPU draws, whose driver is loaded on import and may not outlive a fork."""
    if os.environ.get("__GLX_VENDOR_LIBRARY_NAME"):
        yield None
    else:
        with warm_parent(ROOT) as start:
            yield start


@pytest.fixture
def launch(request, screen, fork, tmp_path):
    """`launch("fft", "--size", "64")` gives a `Window` that is showing, by default on the CPU.

    A `fresh` one starts a new interpreter, as does any on another back end or under the supervisor.
    """
    import fcntl

    windows, numbers = [], itertools.count()
    usual = request.getfixturevalue("small_screen") if "small_screen" in request.fixturenames else screen

    def start(
        *arguments, ready=True, display=usual, program="tests.ui.inspector", fresh=False, first_run=False
    ):
        if not first_run:
            (resources.data_folder() / WELCOMED).touch()
        arguments = arguments if "--backend" in arguments else (*arguments, "--backend", "cpu")
        fresh = fresh or program == "playground" or arguments[arguments.index("--backend") + 1] != "cpu"
        folder = tmp_path / f"window{next(numbers)}"
        windows.append(Window(display, folder, arguments, program, None if fresh else fork))
        return windows[-1].ready() if ready else windows[-1]

    with Path(tempfile.gettempdir(), f"playground-screen{screen}.lock").open("w") as turn:
        fcntl.flock(turn, fcntl.LOCK_EX)  # parallel workers may share a given screen, and it has one pointer
        yield start
        for window in windows:
            window.kill()
    for window in windows:
        assert ("Traceback" in window.errors) == window.expect_traceback, window.errors


@pytest.fixture(scope="session")
def small_screen(screen):
    """Software draws it quickly. A screen that a GPU draws is kept, as interop needs it."""
    if os.environ.get("__GLX_VENDOR_LIBRARY_NAME"):
        yield screen
    else:
        with virtual_screen("-screen", "0", "480x270x24") as display:
            yield display


@pytest.fixture
def projecting(launch, small_screen):
    def start(*arguments, **options):
        """The projector covers the only screen, while the keys go to the first window."""
        window = launch(*arguments, "--projector", ready=False, **options)
        window.printed("Projector on screen 1")
        window.wait(lambda: window.inspect()["drawn"], "pictures")
        window.xdotool("search", "--name", TITLE, "windowfocus", "--sync")
        return window

    return start
