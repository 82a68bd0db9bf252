"""What MIDI, OSC and the mouse share: the actions that they may run, their signals, and a given tempo."""

import math
import threading
import time
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from statistics import linear_regression

from playground.engine.commands import SetSignals
from playground.engine.engine import Engine
from playground.engine.observer import CommandSource
from playground.errors import PlaygroundError
from playground.formats.sets import MAX_SCENES

# No file, recording, editor, device or quitting is among these.
REMOTE_ACTIONS = (
    "next_scene", "previous_scene", "blackout", "tap", "pause", "reset", "reseed", "slower", "faster",
    "mutate", "undo_mutation", "next_colors", "next_view", "noise", "next_preset", "previous_preset",
    "cue", "drop_cue",
)  # fmt: skip
SCENES = tuple(f"scene.{number}" for number in range(1, MAX_SCENES + 1))

MOST_AT_ONCE = 2000  # messages that one frame sees to
_FLOOD = 3000  # messages a second: three times what a MIDI cable carries
_TICKS_A_BEAT = 24
_PATIENCE = 2.0  # seconds after which a tap begins a new count, and a silent clock has stopped
_SHORTEST_BEAT = 0.1  # seconds; anything quicker is a bouncing key or a flood


class ControllerError(PlaygroundError, OSError):
    """A MIDI device or an OSC port cannot be opened."""


class Complaints:
    """Reports a controller's faults, each kind only once, and notices a flood of messages."""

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


class Mailbox(CommandSource):
    """Takes signals from any thread to the next step. Only the latest of each is kept, even in a flood."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._latest: dict[str, float] = {}
        engine.attach(self)

    @classmethod
    def of(cls, engine: Engine) -> "Mailbox":
        return engine.observer(cls) or cls(engine)

    def post(self, values: Mapping[str, float]) -> None:
        self._latest.update({name: value for name, value in values.items() if math.isfinite(value)})

    def before_steps(self) -> None:
        """Give the signals that differ, so that after a rewind too the knobs count where they really are."""
        given = self._engine.settings.signals
        moved = {name: value for name, value in self._latest.copy().items() if value != given.get(name, 0)}
        if moved and not self._engine.is_replaying:
            self._engine.offer(SetSignals(moved))


@dataclass(frozen=True)
class TempoStatus:
    tempo: float  # beats a minute
    beats: float
    source: str  # "tapped" or "clock"


@dataclass(frozen=True)
class _Pulse:
    """Beat number `beats` fell at `time`."""

    time: float
    beats: float
    period: float
    source: str

    def beats_at(self, moment: float) -> float:
        return self.beats + (moment - self.time) / self.period


class Tempo(CommandSource):
    """A tempo given by tapping or by MIDI clock, which overrules the one that is heard in the sound.

    Any thread may call `tap`, `clock_tick`, `clock_start` and `release`. Times are `perf_counter`'s.
    """

    def __init__(self, engine: Engine, now: Callable[[], float] = time.perf_counter) -> None:
        self._engine, self._now, self._lock = engine, now, threading.Lock()
        self._taps: deque[float] = deque(maxlen=8)
        self._ticks: deque[float] = deque(maxlen=2 * _TICKS_A_BEAT)
        self._tick_number: int | None = None  # of the next one, counted from beat 0
        self._pulse: _Pulse | None = None
        self._shown = 0.0  # the loop's `beats`, from which a new count carries on
        self.leading = False  # whether the loop's tempo is this one
        engine.attach(self)

    @classmethod
    def of(cls, engine: Engine) -> "Tempo":
        """The engine's `Tempo`, made on first use. Call it on the engine's thread."""
        return engine.observer(cls) or cls(engine)

    def tap(self, time: float) -> None:
        """Take a tap. Two give a tempo, and more refine it. One alone moves the beat to that moment."""
        with self._lock:
            if self._taps and time - self._taps[-1] < _SHORTEST_BEAT:
                return
            _extend(self._taps, time)
            period = _spacing(self._taps) or (self._pulse and self._pulse.period)
            if period:
                beats = self._pulse.beats_at(time) if self._pulse else self._shown
                self._pulse = _Pulse(time, round(beats), period, "tapped")

    def clock_tick(self, time: float) -> None:
        """Take a tick of MIDI clock, which has 24 to a beat."""
        with self._lock:
            _extend(self._ticks, time)
            if self._tick_number is None:
                self._tick_number = math.ceil(self._shown) * _TICKS_A_BEAT
            period = _TICKS_A_BEAT * _spacing(self._ticks)
            if period >= _SHORTEST_BEAT and len(self._ticks) >= _TICKS_A_BEAT // 4:
                self._pulse = _Pulse(time, self._tick_number / _TICKS_A_BEAT, period, "clock")
            self._tick_number += 1

    def clock_start(self) -> None:
        """Make the next tick beat 0, so that bars fall where the sequencer's do."""
        with self._lock:
            self._tick_number = 0

    def release(self) -> None:
        """Give the tempo back to the sound, until the next taps or ticks."""
        with self._lock:
            self._pulse = None
            self._taps.clear()

    def status(self) -> TempoStatus | None:
        now = self._now()
        with self._lock:
            if self._pulse and self._pulse.source == "clock" and now - self._pulse.time > _PATIENCE:
                self._pulse = self._tick_number = None
            pulse = self._pulse
        if not pulse:
            return None
        return TempoStatus(round(60 / pulse.period, 2), round(pulse.beats_at(now), 3), pulse.source)

    def before_steps(self) -> None:
        engine = self._engine
        if engine.is_replaying:
            return
        if status := self.status():
            engine.offer(SetSignals({"tempo": status.tempo, "beats": status.beats}))
        elif self.leading:
            engine.offer(SetSignals({"tempo": 0.0, "beats": 0.0}))
        self.leading, signals = bool(status), engine.settings.signals
        self._shown = signals.get("beats", 0.0) if signals.get("tempo") else engine.step / 30


def _extend(times: deque[float], time: float) -> None:
    if times and time - times[-1] > _PATIENCE:
        times.clear()
    times.append(time)


def _spacing(times: Sequence[float]) -> float:
    """The interval between these times, by least squares to even out jitter. 0 if there are too few."""
    return linear_regression(range(len(times)), times).slope if len(times) > 1 else 0.0
