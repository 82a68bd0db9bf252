"""What follows an engine's steps: sources, which give it commands, and recorders, which only watch."""

from enum import IntEnum

from playground.backends.sampler import Sampler
from playground.engine.commands import Command


class Observer:
    """Told of an engine's steps and commands, once attached. Any that is no `CommandSource` is a recorder.

    Observers nest: the first is told first before the steps, and last after them. Sources come before
    recorders, so to a recorder every command falls between two batches of steps.
    """

    def before_steps(self) -> int | None:
        """The most steps that may be taken before `after_steps` is due, or None for any number."""
        return None

    def sampler(self) -> Sampler | None:
        """What is to run among the coming steps. Only the first observer that gives one is served."""
        return None

    def after_steps(self, count: int) -> None:
        """`count` is how many were taken: fewer than asked, or none, if a field diverged."""

    def after_command(self, command: Command) -> None:
        """Told only of those that took effect."""

    def close(self) -> None:
        """End its threads and let go of its devices. The engine calls this for those that it still has."""

    def tick(self, seconds: float) -> None:
        """Wall time has passed. Only an engine on its own thread calls this and the two below."""

    def takes_steps(self, count: int) -> bool:
        """Whether it has taken the steps that are due, for a loop of its own, while the engine's waits."""
        return False

    def status(self) -> object:
        """An immutable value for the window's snapshots, or None."""
        return None


class Rank(IntEnum):
    """The order in which sources give their commands."""

    TAKE = 0  # while one plays, live sources are silent
    SET_LIST = 1  # live sources must see the scene and the pace of the coming steps
    LIVE = 2
    LOG = 3


class CommandSource(Observer):
    """An observer that gives commands before the steps. Within one rank, the newest goes first."""

    rank = Rank.LIVE
