"""How history, video and takes follow an engine's steps, whoever asks for them and in whatever batches."""

from collections.abc import Callable
from typing import Protocol

Speed = Callable[[], float]  # the steps a second that the simulation is meant to run at just now


class Watcher(Protocol):
    """Watchers nest: the first in the list is told first before the steps, and last after them."""

    def before_steps(self) -> int | None:
        """The most steps that may be taken before `after_steps` is due, or None for any number."""

    def after_steps(self, count: int) -> None:
        """`count` is how many were taken: fewer than asked, or none, if a field diverged."""
