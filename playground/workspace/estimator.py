"""Keeps the predicted gain up to date, on a thread of its own."""

from concurrent.futures import Future

from playground.analysis.gain import Gain, small_signal_gain
from playground.analysis.probe import Probe
from playground.errors import PlaygroundError
from playground.worker import Worker
from playground.workspace.client import EngineClient

_SETTLE = 0.2  # seconds without a change, so that dragging a slider starts one probe and not fifty
_REFRESH = 5.0  # seconds; the fields' means move, and a step may depend on time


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
