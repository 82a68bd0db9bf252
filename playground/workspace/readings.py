"""Numbers that the window shows of the running loop, and keeps up to date."""

import time
from collections.abc import Callable
from concurrent.futures import Future
from functools import partial
from typing import Generic, TypeVar

from playground.analysis.gain import Gain, Probe, small_signal_gain
from playground.engine.engine import Engine
from playground.errors import PlaygroundError
from playground.worker import Worker
from playground.workspace.client import EngineClient

Value = TypeVar("Value")

_REST = 6  # times what a reading took, so that the steps keep most of the engine's time
_LONGEST_REST = 1.0  # seconds
_SETTLE = 0.2  # seconds without a change, so that dragging a slider starts one probe and not fifty
_REFRESH = 5.0  # seconds; the fields' means move, and a step may depend on time


class Readout(Generic[Value]):
    """Asks for one reading at a time, and for none while nothing has changed."""

    def __init__(self, client: EngineClient, interval: float) -> None:
        self.value: Value | None = None
        self._client, self._interval = client, interval
        self._waiting, self._due = False, 0.0
        self._asked: object = None

    def update(self, measure: Callable[..., Value | None], *arguments: object) -> None:
        """Call it in each frame. `measure(engine, *arguments)` may name any node of the foreseen preset."""
        client = self._client
        asked = (client.settings.preset, client.snapshot.version, arguments)
        if self._waiting or asked == self._asked or time.perf_counter() < self._due:
            return
        self._waiting, self._asked = True, asked
        client.read(partial(_timed, client.settings.preset.text, measure, arguments), self._show, self._fail)

    def _show(self, reading: tuple[Value | None, float]) -> None:
        self.value, seconds = reading
        self._waiting = False
        self._due = time.perf_counter() + self._interval + min(_REST * seconds, _LONGEST_REST)

    def _fail(self, error: PlaygroundError) -> None:
        self._show((None, _LONGEST_REST))
        raise error


def _timed(
    preset_text: str, measure: Callable[..., Value | None], arguments: tuple[object, ...], engine: Engine
) -> tuple[Value | None, float]:
    started = time.perf_counter()
    value = measure(engine, *arguments) if engine.preset.text == preset_text else None
    return value, time.perf_counter() - started


class GainEstimator:
    def __init__(self, client: EngineClient) -> None:
        self.gain: Gain | None = None
        self.reason = ""  # why there is no gain; empty while the first is being worked out
        self._client = client
        self._thread = Worker("probe")
        self._job: tuple[Probe, Future[Gain]] | None = None
        self._reading = False  # whether the engine has been asked for a probe
        self._loop: object = None
        self._settings: object = None
        self._step: int | None = None  # the one last probed with these settings
        self._wait = 0.0

    def tick(self, seconds: float) -> None:
        now, step = self._client.snapshot.settings, self._client.snapshot.step
        loop, settings = (now.preset, now.shape), (dict(now.params), now.strokes)
        if (loop, settings) != (self._loop, self._settings):
            if loop != self._loop:
                self.gain, self.reason = None, ""
            self._cancel()
            self._loop, self._settings, self._step, self._wait = loop, settings, None, _SETTLE
        if self._job is None:
            self._wait -= seconds
            if self._wait <= 0 and self._step != step and not self._reading:
                self._step, self._wait, self._reading = step, _REFRESH, True
                self._client.read(Probe.of, self._start, self._fail)
        elif self._job[1].done():
            (_, future), self._job = self._job, None
            try:
                self.gain, self.reason = future.result(), ""
            except PlaygroundError as error:
                self.gain, self.reason = None, str(error)

    def _start(self, probe: Probe) -> None:
        self._reading = False
        if self._step is not None:  # or the settings have changed since it was asked for
            self._job = probe, self._thread.submit(small_signal_gain, probe)

    def _fail(self, error: PlaygroundError) -> None:
        self._reading, self.gain, self.reason = False, None, str(error)

    def close(self) -> None:
        self._cancel()
        self._step = None
        self._thread.close()

    def _cancel(self) -> None:
        if self._job:
            self._job[0].cancelled.set()
        self._job = None
