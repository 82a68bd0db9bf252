"""Fits a running loop: a twin of it learns on another thread, while the loop plays the latest attempt."""

import math
import time
from collections.abc import Mapping
from concurrent.futures import Future
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from playground.core.language.preset import Preset
from playground.engine import commands
from playground.engine.engine import Engine
from playground.engine.observer import Observer
from playground.errors import InputError
from playground.formats.state import State
from playground.learning.fitting import Fitting, give_defaults
from playground.worker import Worker

Values = Mapping[str, Any]  # of parameters, fields and inputs, by name

_HELD = 0.8  # seconds for which the end of an attempt is shown
_BURST = 0.1  # seconds of iterations between two reports, unless one takes longer
_BETWEEN_RESTARTS = 4  # iterations, so that it gets on even while a camera or a drag keeps changing the loop
_KEPT_LOSSES = 400
_ENDING = (commands.Restore, commands.CrossFade, commands.Resize)
_UNSEEN_BY_THE_LOSS = (
    commands.SetFinish, commands.SetSignals, commands.SetBlackout, commands.SetMaster, commands.SetSpeed,
    commands.SetView, commands.SetColors, commands.StartCue, commands.FadeToCue,
)  # fmt: skip


@dataclass(frozen=True)
class LiveFitStatus:
    losses: tuple[float, ...] = ()  # the latest ones
    iterations: int = 0  # in all
    is_resting: bool = False  # it has made the fit's iterations, and waits for something to change


class _Report(NamedTuple):
    preset: Preset
    starts: Values  # of the fields that the step changes
    learnt: Values
    losses: list[float]  # since the last report
    warnings: list[str]


class _Twin:
    """A copy of the loop at step 0, and its descent. Only the learning thread uses it."""

    def __init__(self, backend: str) -> None:
        self._backend = backend
        self._engine: Engine | None = None
        self._warnings: list[str] = []

    def work(self, state: State | None, most: int) -> _Report:
        """Make a few iterations. With a `state`, first begin a descent from that."""
        if state:
            self._begin(state)
        assert self._engine
        fitting, deadline = self._fitting, time.perf_counter() + _BURST
        before = len(fitting.losses)
        while len(fitting.losses) == before or (
            len(fitting.losses) < before + most and time.perf_counter() < deadline
        ):
            fitting.iterate()
        warnings, self._warnings[:] = self._warnings[:], []
        return _Report(self._engine.preset, self._starts, fitting.values(), fitting.losses[before:], warnings)

    def _begin(self, state: State) -> None:
        if self._engine:
            self._engine.apply(commands.Restore(state))
        self._engine = engine = self._engine or Engine(state, self._backend)
        assert engine.preset.fit
        give_defaults(engine, engine.preset.fit)  # in case an edit has named another
        self._starts = {name: engine.field(name) for name in engine.preset.changing}
        self._fitting = Fitting(engine.session, engine.preset.fit, self._warnings.append)


class LiveFit(Observer):
    """Learns what a preset's `[fit]` asks for, until `finish`, or until the loop goes to another state.

    An attempt is a `Restore` to step 0 with the best values so far. It plays to the fit's last step, and is
    held there for a moment. Any other command that the loss may feel makes the descent go on from there.
    """

    def __init__(self, engine: Engine) -> None:
        if not engine.preset.fit:
            raise InputError(f"{engine.preset.title} has no [fit], so it has nothing to learn")
        if engine.is_replaying:
            raise InputError("a take is playing; stop it before learning")
        give_defaults(engine, engine.preset.fit)
        self._engine, self._twin, self._thread = engine, _Twin(engine.backend), Worker("learning")
        self._file, self._shape = engine.preset.name, engine.shape
        self._learnt: dict[str, Any] = {}
        self._take_up_fields()
        self._job: Future[_Report] | None = None
        self._report: _Report | None = None
        self._overruled: set[str] = set()  # the names that the user has set since the descent began
        self._is_stale, self._made = True, _BETWEEN_RESTARTS  # the iterations of the present descent
        self._attempt: commands.Restore | None = None
        self._held = math.inf  # steps
        self._status = LiveFitStatus()
        engine.attach(self)

    def status(self) -> LiveFitStatus:
        return self._status

    def finish(self) -> None:
        """Stop, and leave the loop to play on from its start with the best values."""
        self._stop()
        if self._can_play():
            self._play()

    def _stop(self) -> None:
        self._engine.detach(self)
        self._thread.cancel(wait=False)

    def close(self) -> None:
        self._thread.cancel()

    def tick(self, seconds: float) -> None:
        if self._job and not self._job.done():
            return
        job, self._job = self._job, None
        try:
            if job:
                self._take(job.result())
            self._ask_for_more()
        except Exception:
            self._stop()
            raise

    def _take(self, report: _Report) -> None:
        self._report, self._made = report, self._made + len(report.losses)
        self._learnt |= {name: each for name, each in report.learnt.items() if name not in self._overruled}
        losses = (*self._status.losses, *report.losses)[-_KEPT_LOSSES:]
        self._status = LiveFitStatus(losses, self._status.iterations + len(report.losses))
        for warning in report.warnings:
            self._engine.report(InputError(warning))

    def _ask_for_more(self) -> None:
        fit, state = self._engine.preset.fit, None
        assert fit
        if self._is_stale and self._made >= min(_BETWEEN_RESTARTS, fit.iterations):
            state = self._start({})
            self._is_stale, self._made, self._overruled = False, 0, set()
        if self._made < fit.iterations:
            self._job = self._thread.submit(self._twin.work, state, fit.iterations - self._made)
        self._status = replace(self._status, is_resting=not self._job)

    def _start(self, starts: Values) -> State:
        """The loop at step 0, with the learnt values. Fields that its step leaves alone are kept."""
        engine, preset = self._engine, self._engine.preset
        assert preset.fit
        learnt = {name: each for name, each in self._learnt.items() if name in preset.fit.learn}
        fields = {name: engine.field(name) for name in preset.fields.keys() - {*preset.changing, *learnt}}
        for name in learnt.keys() & preset.fields.keys():
            if np.shape(learnt[name]) == preset.fields[name].shape(engine.shape):  # or its text was edited
                fields[name] = learnt[name]
        state = engine.settings.state(0, {**starts, **fields})
        params, inputs = (
            {**own, **{name: learnt[name] for name in learnt.keys() & known.keys()}}
            for own, known in ((state.params, preset.params), (state.inputs, preset.inputs))
        )
        return replace(state, params=params, inputs=inputs)

    def _can_play(self) -> bool:
        return self._report is not None and self._report.preset is self._engine.preset

    def _play(self) -> None:
        assert self._report
        self._attempt, self._held = commands.Restore(self._start(self._report.starts)), 0
        self._engine.apply(self._attempt)

    def intercept_steps(self, count: int) -> bool:
        engine = self._engine
        if not (self._can_play() and engine.preset.fit):
            return False
        if self._held >= _HELD * engine.settings.speed:
            self._play()
            return True
        played = max(0, min(count, engine.preset.fit.steps - engine.step))
        self._held += count - played
        engine.advance(count if engine.settings.cueing else played)  # the audience's loop never waits
        return True

    def after_command(self, command: commands.Command) -> None:
        engine, preset = self._engine, self._engine.preset
        if command is self._attempt or isinstance(command, _UNSEEN_BY_THE_LOSS):
            return
        is_another = isinstance(command, commands.LoadPreset) and preset.name != self._file
        if isinstance(command, _ENDING) or is_another or not preset.fit or engine.shape != self._shape:
            self._stop()
            return
        self._is_stale, self._file = True, preset.name
        self._overruled.update(overruled := _names_set_by(command, preset))
        self._learnt = {name: each for name, each in self._learnt.items() if name not in overruled}
        self._take_up_fields()

    def _take_up_fields(self) -> None:
        """A field that is to be learnt, and has not been yet, begins as it is now."""
        engine, fit = self._engine, self._engine.preset.fit
        assert fit
        new = (engine.preset.fields.keys() & fit.learn) - self._learnt.keys()
        self._learnt |= {name: engine.field(name) for name in new}


def _names_set_by(command: commands.Command, preset: Preset) -> list[str]:
    """The values that a command gives, which count for more than what was learnt."""
    match command:
        case commands.SetParams(values):
            return list(values)
        case commands.SetInput(name) | commands.SetPicture(name):
            return [name]
        case commands.SetField(name) | commands.Brush(name) if name not in preset.changing:
            return [name]
        case commands.Reset():
            return list(preset.fields)
    return []
