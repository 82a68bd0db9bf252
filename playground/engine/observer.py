"""What follows an engine's steps: sources, which give it commands, and recorders, which only watch."""

from enum import IntEnum

from playground.backends.sampler import Sampler
from playground.engine.commands import Command


class Observer:
    """Follows an engine's steps and commands. One that is no `CommandSource` is a recorder.

    Observers nest: the first is told first before the steps, and last after them. Sources come before
    recorders, so to a recorder every command falls between two batches of steps.
    """

    def before_steps(self) -> int | None:
        """The most steps that may be taken before `after_steps` is due, or None for any number."""
        return None

    def sampler(self) -> Sampler | None:
        """A sampler to run among the coming steps. Only the first observer that gives one is served."""
        return None

    def after_steps(self, count: int) -> None:
        """Follow `count` steps, which are fewer than were asked for, or none, if a field diverged."""

    def after_command(self, command: Command) -> None:
        """Follow a command that has taken effect."""

    def close(self) -> None:
        """End its threads and let go of its devices. The engine calls this for those that it still has."""

    def tick(self, seconds: float) -> None:
        """Follow the wall clock. Only an engine on its own thread calls this and the two below."""

    def intercept_steps(self, count: int) -> bool:
        """Spend the steps that are due on another loop, and return True to have the engine's wait."""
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
