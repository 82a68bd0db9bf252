"""Rewind: keeps the recent past, and reaches any moment in it by stepping again from a keyframe."""

import bisect
import math
import shutil
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass, replace
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
import psutil

from playground.backends.runtime import Array
from playground.engine import commands
from playground.engine.engine import Engine
from playground.errors import OutOfMemoryError, PlaygroundError
from playground.files import WriteError, reported
from playground.formats.state import State
from playground.resources import cache_folder
from playground.timeline.log import Log, Moment, Replay
from playground.worker import Worker

BUDGET = 512 << 20  # bytes, where the fields live; keyframes that are too large for it go elsewhere
LONGEST = 60.0  # seconds that are kept when keyframes are cheap
SHORTEST = 40.0  # seconds that costly keyframes are spread over, which keeps 30 through most changes of size
_INTERVAL = 1.0
_STALLED = 0.025  # the most of its time that the loop waits for keyframes that go elsewhere
_ROUNDING = 1e-6  # sixty sixtieths must make a second
_COMMAND_BYTES = 512
_HOST_SHARE, _DISK_SHARE = 1 / 4, 1 / 2  # of what is free
_MOST_KEYFRAMES, _FEWEST_KEYFRAMES = 6.5, 3.5  # the half is for the commands between them

# What replaces the picture at a stroke. Going back stops just before each.
CUTS = (
    commands.Reset,
    commands.Resize,
    commands.LoadPreset,
    commands.Restore,
    commands.Restack,
    commands.CrossFade,
    commands.SetPicture,
    commands.SetInput,
)


def free_memory() -> int:
    return psutil.virtual_memory().available


def free_disk() -> int:
    try:
        cache_folder().mkdir(parents=True, exist_ok=True)
        return shutil.disk_usage(cache_folder()).free
    except OSError:
        return 0


class Spilled:
    """One channel of a keyframe that is moved to the host or to disk. It reads the same throughout."""

    def __init__(self, values: Array) -> None:
        self._values = values
        self.shape, self.dtype, self.nbytes = values.shape, values.dtype, values.nbytes

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return np.array(self._values, dtype, copy=copy)

    def move(self, to_disk: bool) -> "Spilled":
        if not to_disk:
            on_host = isinstance(self._values, np.ndarray)
            self._values = np.array(self._values) if on_host else np.asarray(self._values)
            return self
        # The file has no name, so the system takes it back however the process ends.
        with reported(cache_folder()), tempfile.TemporaryFile(dir=cache_folder()) as file:
            file.write(np.ascontiguousarray(self._values).data)
            file.flush()
            self._values = np.memmap(file, self.dtype, "r", shape=self.shape)
        return self


class Spill:
    """Host or disk space for keyframes too large for the back end. `budget` is 0 if two do not fit."""

    def __init__(self, size: int) -> None:
        self.size, spare = size, _HOST_SHARE * free_memory()
        self.on_disk = spare < _FEWEST_KEYFRAMES * size
        if self.on_disk:  # as few as will do, to spare it the wear
            room = min(_DISK_SHARE * free_disk(), _FEWEST_KEYFRAMES * size)
        else:
            room = min(spare, _MOST_KEYFRAMES * size)
        self.budget = int(room) if room > 2 * size else 0
        self._thread = Worker("history")
        self._moving: Future[object] | None = None

    @property
    def busy(self) -> bool:
        return self._moving is not None and not self._moving.done()

    def check(self) -> None:
        """Wait for the last keyframe's move, and raise its error if it failed."""
        moving, self._moving = self._moving, None
        if moving:
            moving.result()

    def close(self) -> None:
        self._thread.close()

    def keyframe(self, engine: Engine) -> State:
        """Take a keyframe. A GPU makes a quick copy of its own, and steps on while that is fetched.

        Where there is no room for a copy, and on the CPU, the loop waits for the move.
        """
        if engine.backend != "cpu":
            try:
                return self._fetched_later(engine)
            except OutOfMemoryError:
                pass
        return engine.state(live=True, keep=lambda array: Spilled(array).move(self.on_disk))

    def _fetched_later(self, engine: Engine) -> State:
        channels: list[Spilled] = []

        def keep(array: Array) -> Spilled:
            channels.append(Spilled(engine.copied(array)))
            return channels[-1]

        state = engine.state(live=True, keep=keep)
        self._moving = self._thread.submit(lambda: all(each.move(self.on_disk) for each in channels))
        return state


@dataclass(frozen=True)
class HistoryStatus:
    """Places on the timeline, in seconds."""

    start: float
    now: float
    end: float
    cuts: tuple[float, ...]
    rewound: bool
    can_undo: bool  # whether there is a cut to go back to
    fits: bool


class History(Log):
    """The log of the last minute. After a rewind, the future is kept until a step or a command replaces it.

    The speed is no part of it, so that a stretch can be watched again slowly; but a scene has its own.
    """

    def __init__(
        self, engine: Engine, budget: int = BUDGET, clock: Callable[[], float] = time.perf_counter
    ) -> None:
        super().__init__(engine)
        self._budget, self._clock, self._backend = budget, clock, engine.backend
        self.now = self.end
        self._started = self._next_look = 0.0
        self._entry_bytes = self._bytes_since_keyframe = 0
        self._cuts: list[Moment] = []
        self._spill: Spill | None = None
        self._spilled: WeakKeyDictionary[State, int] = WeakKeyDictionary()  # with the budget of each
        self._rested = -math.inf  # when the loop can afford to wait for another of those
        self._keep()
        engine.attach(self)

    @property
    def start(self) -> Moment:
        return self.keyframes[0].moment if self.keyframes else self.now

    @property
    def nbytes(self) -> int:
        return self._entry_bytes + sum(keyframe.state.nbytes for keyframe in self.keyframes)

    @property
    def fits(self) -> bool:
        """Whether there is room anywhere for two keyframes of the present size. If not, none is added."""
        spill = self._spill_for_now()
        return not spill or spill.budget > 0

    def status(self) -> HistoryStatus:
        moments = (self.start, self.now, self.end, *self._cuts)
        start, now, end, *cuts = np.interp([moment.steps for moment in moments], *self._marks()).tolist()
        can_undo = any(cut < self.now for cut in self._cuts)
        return HistoryStatus(start, now, end, tuple(cuts), self.now != self.end, can_undo, self.fits)

    def cuts(self) -> list[Moment]:
        """The moment before each reset, change of preset or size, and opened file."""
        return list(self._cuts)

    def last_cut(self) -> Moment:
        """The nearest cut before the present, or else the start."""
        return max([self.start, *(cut for cut in self._cuts if cut < self.now)])

    def seconds(self, moment: Moment) -> float:
        """A moment's place on the timeline."""
        return float(np.interp(moment.steps, *self._marks()))

    def at(self, seconds: float) -> Moment:
        """The moment that is nearest to a place on the timeline."""
        steps, times = self._marks()
        return self._after(round(float(np.interp(seconds, times, steps))))

    def earlier(self, seconds: float) -> Moment:
        """A moment about that long ago, but not past the last cut. A keyframe is preferred, being instant."""
        wanted = self.seconds(self.now) - seconds
        near = [each.moment for each in self.keyframes if abs(each.seconds - wanted) <= seconds / 2]
        return max(near[-1] if near else min(self.at(wanted), self.previous_step()), self.last_cut())

    def previous_step(self) -> Moment:
        return self._after(self.now.steps - 1) if self.now.steps > self.start.steps else self.start

    def go_to(self, moment: Moment) -> None:
        """Move the engine to a moment. Its other observers see this as a single `Restore`."""
        engine, moment = self._engine, min(max(moment, self.start), self.end)
        if moment == self.now:
            return
        keyframe = next(each for each in reversed(self.keyframes) if each.moment <= moment)
        passed = self.between(*sorted((moment, self.now)))
        changes_scene = any(isinstance(entry.command, commands.CrossFade) for entry in passed)
        speed = keyframe.state.speed if changes_scene else None
        try:
            if not keyframe.moment <= self.now <= moment:
                with engine.observed_by():
                    engine.apply(commands.Restore(replace(keyframe.state, speed=speed)))
                self.now = keyframe.moment
            self._replay(moment)
        finally:
            arrived = commands.Restore(engine.state(live=True))
            for observer in engine.observers:
                if observer is not self:
                    observer.after_command(arrived)

    def _replay(self, moment: Moment) -> None:
        replay = Replay(self._engine, self.between(self.now, moment), self.now.steps)
        try:
            with self._engine.observed_by(replay):
                self._engine.advance(moment.steps - self.now.steps)
                replay.catch_up()
        finally:
            self.now = Moment(replay.steps, self.now.commands + replay.given)

    def before_steps(self) -> int:
        self._branch()
        if self.end_seconds >= self._next_look:
            self._keep()
        self._started = self._clock()
        return math.ceil(self._engine.settings.speed * _INTERVAL)

    def after_steps(self, count: int) -> None:
        super().after_steps(count)
        self.now = self.end

    def after_command(self, command: commands.Command) -> None:
        if isinstance(command, commands.SetSpeed):
            return
        self._branch()
        if isinstance(command, CUTS):
            self._cuts.append(self.end)
        super().after_command(command)
        self.now, self._entry_bytes = self.end, self._entry_bytes + _bytes_in(command)
        self._bytes_since_keyframe += _bytes_in(command)
        if self._engine.backend != self._backend:  # the old one may be gone, and gives other bits
            self.close()
            self._backend, self.keyframes = self._engine.backend, []
        self._keep(at_once=isinstance(command, commands.CrossFade))  # replayed, it might meet another speed

    def crop(self, first: Moment, last: Moment) -> None:
        super().crop(first, last)
        self._cuts = [cut for cut in self._cuts if first <= cut < last]
        self._entry_bytes = sum(_bytes_in(entry.command) for entry in self.entries)

    def _duration(self, steps: int) -> float:
        """The seconds that steps count for: as long as they took if they fell behind, as a replay would."""
        return max(super()._duration(steps), self._clock() - self._started) if steps else 0

    def _marks(self) -> tuple[list[int], list[float]]:
        return (
            [*(keyframe.moment.steps for keyframe in self.keyframes), self.end.steps],
            [*(keyframe.seconds for keyframe in self.keyframes), self.end_seconds],
        )

    def _after(self, steps: int) -> Moment:
        """The last moment with so many steps behind it."""
        earlier = bisect.bisect_right(self.entries, steps, key=lambda entry: entry.moment.steps)
        return Moment(steps, self.end.commands - (len(self.entries) - earlier))

    def _branch(self) -> None:
        if self.now != self.end:
            self.end_seconds, self.end = self.seconds(self.now), self.now
            self.crop(self.start, self.end)
            self._next_look = 0

    def _keep(self, *, at_once: bool = False) -> None:
        """Add a keyframe if one is due, dropping the oldest to make room."""
        size, seconds, spill = self._keyframe_bytes(), self.end_seconds, self._spill_for_now()
        age = seconds - self.keyframes[-1].seconds if self.keyframes else math.inf
        room = (0.98 * (spill.budget if spill else self._budget) - self._entry_bytes) // size
        wait = max(_INTERVAL, SHORTEST / max(1, room - 1)) - age
        # A camera's frames soon fill the budget, and can be dropped only from one keyframe to the next.
        due = at_once or wait < _ROUNDING or self._bytes_since_keyframe > max(2 * size, self._budget // 16)
        due = due and not (spill and (spill.busy or self._clock() < self._rested))
        self._next_look = seconds + (_INTERVAL if due else min(wait, _INTERVAL)) - _ROUNDING
        while self.keyframes and (
            self._is_over_budget(size * due, spill)
            or (due and not self.fits)
            or (len(self.keyframes) > 1 and self.keyframes[1].seconds < seconds - LONGEST)
        ):
            del self.keyframes[0]
            self.crop(self.start, self.end)
        if not self.keyframes:
            self.crop(self.end, self.end)
        if (due or not self.keyframes) and self.fits:
            self._add(spill)

    def _add(self, spill: Spill | None) -> None:
        if spill:
            self._add_spilled(spill)
        else:
            try:
                self.add_keyframe()
            except OutOfMemoryError:
                self._budget = self.nbytes  # the loop needs what is left more than the past does
                return
        self._bytes_since_keyframe = 0

    def _add_spilled(self, spill: Spill) -> None:
        started = self._clock()
        try:
            spill.check()
            self.add_keyframe(state := spill.keyframe(self._engine))
            self._spilled[state] = spill.budget
        except (WriteError, MemoryError) as error:
            spill.budget, self.keyframes = 0, []
            self.crop(self.end, self.end)
            self._engine.report(PlaygroundError(f"No more history is kept at this size: {error}"))
        self._rested = started + (self._clock() - started) / _STALLED

    def _spill_for_now(self) -> Spill | None:
        """The spill for the present size, or None while the back end's budget holds two keyframes."""
        if 2 * (size := self._keyframe_bytes()) < self._budget:
            return None
        if not self._spill or self._spill.size != size:
            self.close()
            self._spill = Spill(size)
        return self._spill

    def close(self) -> None:
        spill, self._spill = self._spill, None
        if spill:
            spill.close()

    def _is_over_budget(self, coming: int, spill: Spill | None) -> bool:
        states = [keyframe.state for keyframe in self.keyframes]
        at_hand = sum(state.nbytes for state in states if state not in self._spilled)
        further = max(spill.budget if spill else 0, *(self._spilled.get(state, 0) for state in states))
        if at_hand + (0 if spill else coming) > self._budget:
            return True
        return self.nbytes + coming > (further if spill and spill.budget else self._budget + further)


def _bytes_in(command: commands.Command) -> int:
    parts = [*vars(command).values(), *getattr(command, "inputs", {}).values()]
    return _COMMAND_BYTES + sum(
        len(part) if isinstance(part, str) else getattr(part, "nbytes", 0) for part in parts
    )
