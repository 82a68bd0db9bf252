"""Drives the real window as a person would: with X11 keys and mouse, and by looking at the screen.

Widgets are found by name, through `inspector.py`.
"""

import json
import os
import signal
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest
from PIL import ImageGrab

from playground.ui import theme
from playground.ui.features import bars
from playground.ui.geometry import Rect
from playground.ui.window import SIZE, TITLE

ROOT = Path(__file__).parents[2]
PATIENCE = 90  # seconds: a cold cache on a busy machine
REST = (SIZE[0] / 2, SIZE[1] - 4)  # the window's edge, where the pointer changes nothing
# For a test of keys and files alone. Its window is as small as that screen, and so is drawn quickly.
small = pytest.mark.usefixtures("small_screen")


def within(box, across=0.5, down=0.5):
    """A point of a box, by shares of its sides."""
    return round(box.left + across * box.width), round(box.top + down * box.height)


@contextmanager
def virtual_screen(*options):
    """Starts Xvfb on a display that it finds free, and gives that display's name."""
    command = [
        "Xvfb",
        "-displayfd",
        "1",
        "-screen",
        "0",
        "1920x1080x24",
        "-nolisten",
        "tcp",
        "-noreset",
        *options,
    ]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        try:
            number = server.stdout.readline().strip()
            assert number, "Xvfb did not start"
            yield f":{number}"
        finally:
            server.terminate()


class Window:
    """`playground ARGUMENTS`, or another Python `program`, in its own process. It saves into `out_dir`.

    With `fork`, the process comes from the warm parent of `forking.py`, and not from a new interpreter.
    """

    def __init__(self, display, folder, arguments, program="tests.ui.inspector", fork=None):
        folder.mkdir(parents=True, exist_ok=True)
        self.display, self.out_dir = display, folder / "out"
        self.folder, self.expect_traceback = folder, False
        self._logs = folder / "stdout.txt", folder / "stderr.txt"
        self._environment = os.environ | {"DISPLAY": display, "INSPECTOR": str(folder)}
        self.move(*REST)  # with no window manager, keys go to the window under the pointer
        words = list(map(str, [program, "--out-dir", self.out_dir, *arguments]))
        with self._logs[0].open("w") as out, self._logs[1].open("w") as errors:
            if fork:
                self.process = fork(words, self._environment, self._logs)
            else:
                self.process = subprocess.Popen(
                    [sys.executable, "-m", *words], cwd=ROOT, env=self._environment, stdout=out, stderr=errors
                )

    @property
    def output(self):
        return self._logs[0].read_text(encoding="utf-8")

    @property
    def errors(self):
        return self._logs[1].read_text(encoding="utf-8")

    def wait(self, condition, what=""):
        """Gives the condition's first true value."""
        deadline = time.monotonic() + PATIENCE
        while True:
            running, started = self.process.poll() is None, time.process_time()
            if found := condition():
                return found
            assert running, f"the window closed while waiting for {what or condition}\n{self.errors}"
            assert time.monotonic() < deadline, f"no {what or condition}\n{self.output}\n{self.errors}"
            time.sleep(0.005 + time.process_time() - started)  # a costly look leaves the window its turn

    def ready(self):
        """Waits for the first status line, and then for the side panel and the pictures to show."""
        self.printed("mode ")
        self.wait(lambda: self.look(self.box("side panel")).max() > 200, "first frame")
        self.wait(lambda: self.inspect()["drawn"], "pictures")
        return self

    def inspect(self):
        """What the inspector reports of the latest frame."""
        question = self.folder / "question"
        question.touch()
        self.wait(lambda: not question.exists(), "answer from the inspector")
        return json.loads((self.folder / "answer").read_text(encoding="utf-8"))

    def box(self, name):
        """Where a control, a dock or an overlay is, once it is showing and has come to rest."""

        def at_rest():
            first, second = (self.inspect()["boxes"].get(name) for _ in range(2))
            return first == second and second

        return Rect(*self.wait(at_rest, f"widget named {name!r}"))

    def pane(self, index=0):
        return Rect(*self.inspect()["panes"][index])

    def in_modes(self, *modes):
        """Waits until just these are open."""
        self.wait(lambda: set(self.inspect()["modes"]) == set(modes), f"modes {modes}")

    def typing_in(self, name):
        """Waits until a text box has the keys."""
        self.wait(lambda: name in self.inspect()["typing"], f"focus in {name!r}")

    def menu_open(self, wanted=True):
        self.wait(lambda: self.inspect()["menu"] == wanted, "menu or list to open or close")

    def click_on(self, name, button=1):
        self.click(*within(self.box(name)), button)

    def choose(self, name, option, spacing=bars.SPACING):
        """From a drop-down list. Its rows are not widgets, so they are counted down from the control."""
        # Until its panel has opened, the name may be that of another panel's list.
        self.wait(lambda: option in (self.inspect()["options"].get(name) or ()), f"{option!r} in {name!r}")
        box, options, pitch = self.box(name), self.inspect()["options"][name], theme.TEXT_SIZE + spacing
        height = (len(options) + 1) * pitch
        opens_upwards = box.end[1] + height >= self.box("status bar").end[1] and height <= box.top
        top = box.top - height if opens_upwards else box.end[1]
        self.click(*within(box))
        self.menu_open()
        self.move(within(box)[0], top + (options.index(option) + 1) * pitch)
        for _ in range(2):  # a list is hidden in its first frame, and a click would then close it
            self.inspect()
        self.xdotool("click", 1)
        self.menu_open(False)

    def printed(self, text, count=1):
        self.wait(lambda: self.output.count(text) >= count, repr(text))

    def complained(self, text):
        self.wait(lambda: text in self.errors, repr(text))

    def xdotool(self, *words):
        subprocess.run(["xdotool", *map(str, words)], env=self._environment, check=True, timeout=PATIENCE)

    def press(self, *keys):
        """Keys by their X11 names: "p", "space", "Escape", "ctrl+z"."""
        self.xdotool("key", "--delay", 30, *keys)

    def type(self, text):
        self.xdotool("type", "--delay", 30, "--", text)

    @contextmanager
    def holding(self, key):
        self.xdotool("keydown", key)
        try:
            yield
        finally:
            self.xdotool("keyup", key)

    def move(self, x, y):
        self.xdotool("mousemove", round(x), round(y))

    def click(self, x, y, button=1):
        """Buttons 4 and 5 are the wheel."""
        self.move(x, y)
        self.xdotool("click", button)

    def drag(self, *points, button=1):
        with self.dragging(*points, button=button):
            pass

    @contextmanager
    def dragging(self, *points, button=1):
        """Holds the button at the last point: a slider misses a move in the frame of its release."""
        self.move(*points[0])
        self.xdotool("mousedown", button)
        try:
            for point in points[1:]:
                self.move(*point)
            yield
        finally:
            self.xdotool("mouseup", button)

    def resize(self, width, height):
        self.xdotool("search", "--name", TITLE, "windowsize", width, height)

    def look(self, box=None):
        """The screen's pixels in a box, by default the window's: (rows, cols, 3)."""
        corners = (*box.start, *box.end) if box else (0, 0, *SIZE)
        return np.asarray(ImageGrab.grab(tuple(map(round, corners)), xdisplay=self.display))

    def saved(self):
        """The files that the window has announced, in order."""
        return [Path(line[6:]) for line in self.output.splitlines() if line.startswith("Saved ")]

    def save(self):
        """Presses P and gives the file. As keys are taken in order, all before it have then taken effect."""
        before = len(self.saved())
        self.press("p")
        return self.wait(lambda: self.saved()[before:], "saved frame")[0]

    def finish(self):
        """Waits for the process to end, and gives its exit status."""
        return self.process.wait(PATIENCE)

    def quit(self):
        self.press("Escape", "Return")
        return self.finish()

    def kill(self):
        self.process.send_signal(signal.SIGKILL)
        self.process.wait(PATIENCE)
