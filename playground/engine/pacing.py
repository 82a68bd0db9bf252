"""Times steps by the wall clock, and cuts a long run into pieces between which Ctrl-C can be heard."""

import time
from collections.abc import Callable, Iterator

from playground.engine.engine import Engine
from playground.engine.observer import Observer

PIECE_SECONDS = 0.1


def in_pieces(steps: int) -> Iterator[int]:
    """Yield numbers of steps that add up to `steps`, sized so that each takes about `PIECE_SECONDS`."""
    piece = 1
    while steps:
        count, started = min(piece, steps), time.perf_counter()
        yield count
        piece = 2 * count if time.perf_counter() - started < PIECE_SECONDS else max(1, count // 2)
        steps -= count


class Stopwatch(Observer):
    """Counts simulation time, through whatever changes of pace a set or a take makes."""

    def __init__(self, engine: Engine) -> None:
        self._engine, self.seconds = engine, 0.0

    def after_steps(self, count: int) -> None:
        self.seconds += count / self._engine.settings.speed

    def pieces(self, seconds: float) -> Iterator[int]:
        """Yield numbers of steps for the caller to take, until they add up to so many seconds."""
        self._engine.attach(self)
        try:
            while (left := seconds - self.seconds) * (speed := self._engine.settings.speed) >= 0.5:
                yield max(1, int(min(speed * PIECE_SECONDS, left)))  # few enough for even a step a second
        finally:
            self._engine.detach(self)


BUDGET = 0.025  # seconds of stepping between two pictures; steps that do not fit are dropped, not owed


class Pacer:
    """Takes steps at a given speed by the wall clock, a frame at a time, by calling `take`."""

    def __init__(self, take: Callable[[int], None], now: Callable[[], float] = time.perf_counter) -> None:
        self._take, self._now = take, now
        self._owed = 0.0
        self._batch = 0

    def tick(self, seconds: float, speed: float, budget: float = BUDGET) -> None:
        """Takes the steps that fall due in a frame of this length, as far as the budget allows."""
        self._owed += min(seconds, 0.25) * speed
        # Holding to the last batch while it is nearly right keeps 60 steps on 60 frames from stuttering.
        if not (self._batch and abs(self._owed - self._batch) < 0.75):
            self._batch = max(0, int(self._owed))
        self._owed -= self._batch
        started, done, spent = self._now(), 0, 0.0
        while done < self._batch:
            # Each call is sized by the ones before it, as a preset or size may just have changed.
            fitting = min(16 * done, int((budget - spent) * done / max(spent, 1e-9))) if done else 1
            if fitting < 1:
                break
            self._take(count := min(self._batch - done, fitting))
            done, spent = done + count, self._now() - started
