"""What controllers have in common: the actions that they may run, and how a flood is noticed."""

import time
from collections.abc import Callable

from playground.errors import PlaygroundError
from playground.formats.sets import MAX_SCENES

# No file, recording, editor, device or quitting is among these.
HARMLESS = (
    "next_scene", "previous_scene", "blackout", "tap", "pause", "reset", "reseed", "slower", "faster",
    "mutate", "undo_mutation", "next_colors", "next_view", "noise", "next_preset", "previous_preset",
)  # fmt: skip
SCENES = tuple(f"scene.{number}" for number in range(1, MAX_SCENES + 1))

MOST_AT_ONCE = 2000  # messages that one frame sees to
_FLOOD = 3000  # messages a second: three times what a MIDI cable carries


class ControllerError(PlaygroundError, OSError):
    """A MIDI device or an OSC port cannot be had."""


class Complaints:
    """Each kind of fault is told once, however often it comes."""

    def __init__(self, source: str, tell: Callable[[str], object]) -> None:
        self._source, self._tell = source, tell
        self._told: set[str] = set()
        self._since, self._count = time.monotonic(), 0

    def make(self, kind: str, words: object) -> None:
        if kind not in self._told:
            self._told.add(kind)
            self._tell(f"{self._source}: {words}")

    def count(self, messages: int) -> None:
        if time.monotonic() - self._since > 1:
            self._since, self._count = time.monotonic(), 0
        self._count += messages
        if self._count > _FLOOD:
            self.make("flood", f"over {_FLOOD:,} messages a second are coming in, so some are skipped")
