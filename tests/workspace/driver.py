"""Stands in for the window's frame loop: over an engine's client alone, or over a whole workspace."""

import time
from pathlib import Path

from playground.api import opening
from playground.workspace.actions import Action
from playground.workspace.client import EngineClient
from playground.workspace.workspace import Workspace

PATIENCE = 90  # seconds: a cold cache on a busy machine
# The actions whose keys the workspace's messages name.
MENTIONED_KEYS = """back camera demo.next find_pattern open pause record_take remove_photo reset restore_draft
editor.slider resume scenes screen undo undo_keys undo_mutation"""


class Driver:
    """Starts paused. Whatever the window would show as an error is raised."""

    def __init__(self, engine):
        self.client = EngineClient(engine)
        self.client.pause()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.client.close()

    @property
    def running(self):
        return self.client.snapshot.settings

    def frame(self):
        self.client.flush()
        time.sleep(0.002)
        for call in self.replies():
            call()

    def replies(self):
        return self.client.poll()

    def is_busy(self):
        return self.client.is_waiting_for()

    def until(self, condition):
        deadline = time.monotonic() + PATIENCE
        while not (found := condition()):
            assert time.monotonic() < deadline, f"no {condition}"
            self.frame()
        return found

    def settle(self):
        self.until(lambda: not (self.is_busy() or self.client.snapshot.compiling))

    def apply(self, *commands):
        for command in commands:
            self.client.send(command)
        self.settle()

    def ask(self, job):
        results = []
        self.client.read(job, results.append)
        self.settle()
        return results[0]


class OpenWorkspace(Workspace, Driver):
    """A workspace on a SOURCE, with no window. No time passes in its frames, so no timer runs out unasked."""

    def __init__(self, source, backend="cpu", folder=Path(), rig=None, **options):
        super().__init__(opening.start(source, backend, **options), folder, rig=rig)
        self.actions.add(Action(name, name, bool, f"<{name}>") for name in MENTIONED_KEYS.split())
        self.client.pause()
        self.start()
        self.settle()

    def __exit__(self, *_):
        self.close()

    def frame(self, seconds=0):
        super().frame()
        for part in self.services.parts:
            part.tick(seconds)

    def do(self, action, *arguments):
        self.services.undo.begin_gesture()  # as a key or a click does
        action(*arguments)
        self.settle()

    def go(self, *ways):
        """Go to each preset in turn: by its name, or by so many places in the list."""
        for way in ways:
            self.do(self.switcher.open_named if isinstance(way, str) else self.switcher.move, way)

    @property
    def message(self):
        return self.notices.showing.text
