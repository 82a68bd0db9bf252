"""The recent past, as keyframes and the commands since. Any moment in it is reached by stepping again."""

import bisect
import math
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np

from playground.engine import commands
from playground.engine.engine import Engine
from playground.engine.watching import Speed
from playground.errors import OutOfMemoryError
from playground.files.state import State

BUDGET = 512 << 20  # bytes, where the fields live
LONGEST = 60.0  # seconds that are kept when keyframes are cheap
SHORTEST = 40.0  # seconds that costly keyframes are spread over, which keeps 30 through most changes of size
_INTERVAL = 1.0
_ROUNDING = 1e-6  # sixty sixtieths must make a second
_COMMAND_BYTES = 512

# What replaces the picture at a stroke. Going back stops just before each.
_CUTS = (commands.Reset, commands.Resize, commands.LoadPreset, commands.Restore, commands.SetPicture)


class Moment(NamedTuple):
    """How many steps and commands came before. Unlike the preset's `n`, neither goes back at a reset."""

    steps: int
    commands: int


class _Keyframe(NamedTuple):
    moment: Moment
    seconds: float
    state: State


class _Given(NamedTuple):
    moment: Moment  # the one just before
    command: commands.Command
    nbytes: int


class History:
    """Follows an engine. After going back, the future is kept until a step or a command starts a new one."""

    def __init__(
        self,
        engine: Engine,
        speed: Speed,
        budget: int = BUDGET,
        clock: Callable[[], float] = time.perf_counter,
    ) -> None:
        self._engine, self._speed, self._budget, self._clock = engine, speed, budget, clock
        self.now = self.end = Moment(0, 0)
        self._end_seconds = self._started = self._next_look = 0.0
        self._keyframes: list[_Keyframe] = []
        self._log: list[_Given] = []
        self._log_bytes = 0
        self._keep()
        engine.listeners.append(self._note)
        engine.watchers.append(self)

    @property
    def start(self) -> Moment:
        return self._keyframes[0].moment if self._keyframes else self.now

    @property
    def nbytes(self) -> int:
        return self._log_bytes + sum(keyframe.state.nbytes for keyframe in self._keyframes)

    @property
    def fits(self) -> bool:
        """Whether the budget holds two keyframes of the present size. If not, nothing new is kept."""
        return 2 * self._state_bytes() < self._budget

    def cuts(self) -> list[Moment]:
        """The moment before each reset, change of preset or size, and opened file."""
        return [given.moment for given in self._log if isinstance(given.command, _CUTS)]

    def seconds(self, moment: Moment) -> float:
        """Its place on the timeline."""
        return float(np.interp(moment.steps, *self._marks()))

    def at(self, seconds: float) -> Moment:
        """The nearest moment that is kept."""
        steps, times = self._marks()
        return self._after(round(float(np.interp(seconds, times, steps))))

    def earlier(self, seconds: float) -> Moment:
        """About that long ago, but no further than the last cut. A keyframe is preferred, being instant."""
        wanted = self.seconds(self.now) - seconds
        near = [each.moment for each in self._keyframes if abs(each.seconds - wanted) <= seconds / 2]
        moment = near[-1] if near else min(self.at(wanted), self.previous_step())
        return max([moment, *(cut for cut in self.cuts() if cut < self.now)])

    def previous_step(self) -> Moment:
        return self._after(self.now.steps - 1) if self.now.steps > self.start.steps else self.start

    def go_to(self, moment: Moment) -> None:
        """To the engine's other listeners, this is a single `Restore`."""
        moment = min(max(moment, self.start), self.end)
        if moment == self.now:
            return
        keyframe = next(each for each in reversed(self._keyframes) if each.moment <= moment)
        try:
            with self._unwatched():
                if not keyframe.moment <= self.now <= moment:
                    self._engine.apply(commands.Restore(keyframe.state))
                    self.now = keyframe.moment
                self._replay(moment)
        finally:
            arrived = commands.Restore(self._engine.state())
            for listener in list(self._engine.listeners):
                if listener != self._note:
                    listener(arrived)

    def before_steps(self) -> int:
        self._branch()
        if self._end_seconds >= self._next_look:
            self._keep()
        self._started = self._clock()
        return math.ceil(self._speed() * _INTERVAL)

    def after_steps(self, count: int) -> None:
        # Steps that cannot keep up count for as long as they took, since replaying them would too.
        self._end_seconds += max(count / self._speed(), self._clock() - self._started) if count else 0
        self.now = self.end = Moment(self.now.steps + count, self.now.commands)

    def _note(self, command: commands.Command) -> None:
        self._branch()
        self._log.append(_Given(self.now, command, _bytes_in(command)))
        self._log_bytes += self._log[-1].nbytes
        self.now = self.end = Moment(self.now.steps, self.now.commands + 1)
        self._keep()

    def _marks(self) -> tuple[list[int], list[float]]:
        return (
            [*(keyframe.moment.steps for keyframe in self._keyframes), self.end.steps],
            [*(keyframe.seconds for keyframe in self._keyframes), self._end_seconds],
        )

    def _after(self, steps: int) -> Moment:
        """The last moment with so many steps behind it."""
        later = len(self._log) - bisect.bisect_right(self._log, steps, key=lambda given: given.moment.steps)
        return Moment(steps, self.end.commands - later)

    def _replay(self, moment: Moment) -> None:
        for given in self._log:
            if self.now <= given.moment < moment:
                self._engine.advance(given.moment.steps - self.now.steps)
                self.now = given.moment
                self._engine.apply(given.command)
                self.now = Moment(self.now.steps, self.now.commands + 1)
        self._engine.advance(moment.steps - self.now.steps)
        self.now = moment

    @contextmanager
    def _unwatched(self) -> Iterator[None]:
        engine = self._engine
        followers = engine.listeners, engine.watchers
        engine.listeners, engine.watchers = [], []
        try:
            yield
        finally:
            engine.listeners, engine.watchers = followers

    def _branch(self) -> None:
        if self.now != self.end:
            self._end_seconds, self.end = self.seconds(self.now), self.now
            self._keyframes = [keyframe for keyframe in self._keyframes if keyframe.moment <= self.now]
            self._trim_log()
            self._next_look = 0

    def _keep(self) -> None:
        """Adds a keyframe if one is due, dropping the oldest to make room."""
        size, keyframes = self._state_bytes(), self._keyframes
        age = self._end_seconds - keyframes[-1].seconds if keyframes else math.inf
        room = (0.98 * self._budget - self._log_bytes) // size
        wait = max(_INTERVAL, SHORTEST / max(1, room - 1)) - age
        due = wait < _ROUNDING
        self._next_look = self._end_seconds + (_INTERVAL if due else min(wait, _INTERVAL)) - _ROUNDING
        while keyframes and (
            self.nbytes + size * due > self._budget
            or (due and not self.fits)
            or (len(keyframes) > 1 and keyframes[1].seconds < self._end_seconds - LONGEST)
        ):
            del keyframes[0]
            self._trim_log()
        if (due or not keyframes) and self.fits:
            try:
                keyframes.append(_Keyframe(self.now, self._end_seconds, self._engine.state()))
            except OutOfMemoryError:
                self._budget = self.nbytes  # the loop needs what is left more than the past does
        if not keyframes:
            self._trim_log()

    def _trim_log(self) -> None:
        start = self.start
        self._log = [given for given in self._log if start <= given.moment < self.end]
        self._log_bytes = sum(given.nbytes for given in self._log)

    def _state_bytes(self) -> int:
        session = self._engine.session
        fields = sum(session.backend.size(field.node) for field in session.preset.fields.values())
        return fields + 4 * math.prod(session.shape) * len(session.pictures)


def _bytes_in(command: commands.Command) -> int:
    parts = vars(command).values()
    return _COMMAND_BYTES + sum(
        len(part) if isinstance(part, str) else getattr(part, "nbytes", 0) for part in parts
    )
