"""The one record of a run, keyframes and the commands between them, and how it is played again.

Rewind keeps the last minute of such a log in memory. A take is one that is written to a file.
"""

from collections import deque
from collections.abc import Iterable
from typing import NamedTuple

from playground.engine.commands import Command
from playground.engine.engine import Engine
from playground.engine.observer import CommandSource, Observer, Rank
from playground.formats.state import State


class Moment(NamedTuple):
    """A point in a run: the steps and commands before it. Unlike `n`, neither goes back at a reset."""

    steps: int
    commands: int


class Keyframe(NamedTuple):
    moment: Moment
    seconds: float
    state: State


class LogEntry(NamedTuple):
    moment: Moment  # the one just before
    command: Command


class Log(Observer):
    """Records the steps and commands of the engine that it is attached to. A subclass adds the keyframes."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self.end, self.end_seconds = Moment(0, 0), 0.0
        self.keyframes: list[Keyframe] = []
        self.entries: list[LogEntry] = []

    def after_steps(self, count: int) -> None:
        self.end = Moment(self.end.steps + count, self.end.commands)
        self.end_seconds += self._duration(count)

    def after_command(self, command: Command) -> None:
        self.entries.append(LogEntry(self.end, command))
        self.end = Moment(self.end.steps, self.end.commands + 1)

    def add_keyframe(self, state: State | None = None) -> None:
        self.keyframes.append(Keyframe(self.end, self.end_seconds, state or self._engine.state(live=True)))

    def between(self, first: Moment, last: Moment) -> list[LogEntry]:
        return [entry for entry in self.entries if first <= entry.moment < last]

    def crop(self, first: Moment, last: Moment) -> None:
        """Forget what lies outside these two moments."""
        self.keyframes = [keyframe for keyframe in self.keyframes if first <= keyframe.moment <= last]
        self.entries = self.between(first, last)

    def _keyframe_bytes(self) -> int:
        settings = self._engine.settings
        fields = sum(
            field.nbytes(settings.shape, settings.dtype) for field in settings.preset.fields.values()
        )
        return fields + settings.state().nbytes

    def _duration(self, steps: int) -> float:
        return steps / self._engine.settings.speed


class Replay(CommandSource):
    """Gives an engine the commands of a log, each after as many steps as it first came, as that engine steps.

    A command waits until a step needs it: a live video takes its frame before it is given, too.
    """

    rank = Rank.LOG

    def __init__(self, engine: Engine, entries: Iterable[LogEntry], steps: int = 0) -> None:
        self._engine, self._entries, self.steps = engine, deque(entries), steps
        self.given = 0  # commands

    def before_steps(self) -> int | None:
        self.catch_up()
        return self._entries[0].moment.steps - self.steps if self._entries else None

    def after_steps(self, count: int) -> None:
        self.steps += count

    def catch_up(self) -> None:
        while self._entries and self._entries[0].moment.steps <= self.steps:
            self._engine.apply(self._entries.popleft().command)
            self.given += 1
