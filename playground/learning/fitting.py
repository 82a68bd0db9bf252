"""Learns values by gradient descent. It keeps the best, and steps back from a blow-up."""

import math
import operator
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import reduce
from typing import Any

import numpy as np

from playground import progress
from playground.core.ir.graph import as_field
from playground.core.language.preset import Fit
from playground.engine import commands
from playground.engine.engine import Engine
from playground.engine.session import Session, SessionBuilder
from playground.errors import InputError
from playground.learning import adam
from playground.learning.backprop import Outcome
from playground.learning.objective import Objective
from playground.learning.pool import StatePool

_PATIENCE = 15  # iterations with no better loss, after which the rate is halved
_BLOW_UP = 100  # a loss this many times as far above the best as the first loss is large has diverged
_LEAST_RATE = 1e-4  # of the first
_LAST_RATE = 0.03  # the share of the rate that a stochastic fit has come down to at its end
_WARM_UP = 200  # the most iterations over which it first rises: full steps would spoil trained values
_SMOOTHING = 50  # the iterations over which a stochastic fit's loss is averaged


def plan(fit: Fit | None, *, learn: str | Iterable[str] | None = None, **given: Any) -> Fit:
    """A preset's `[fit]`, with whatever is given in place of its own."""
    given["learn"] = None if learn is None else (learn,) if isinstance(learn, str) else tuple(learn)
    for count in ("steps", "iterations", "batch", "pool", "damage"):
        given[count] = None if given.get(count) is None else operator.index(given[count])
    if given.get("loss") is not None:
        given["layer"] = ""  # it has the stack's names
    if given["pool"] == 0 and given["damage"] is None:
        given["damage"] = 0
    found = replace(fit or Fit(), **{key: value for key, value in given.items() if value is not None})
    if not isinstance(found.loss, str):
        raise TypeError('a loss is an expression in quotes, such as "mean(a**2)", and not a function')
    if not found.loss.strip():
        raise InputError(
            'there is no loss: give one, such as "mean((a - luma(photo))**2)", or add [fit] to the preset'
        )
    if not found.learn:
        raise InputError("name at least one parameter, field or input to learn")
    return found


class Fitting:
    """A descent that is under way. It works beside its session, which it never changes."""

    def __init__(self, session: Session, fit: Fit, tell: Callable[[str], object]) -> None:
        self._objective, self._env, self._tell = Objective(session, fit), replace(session.env), tell
        self._next = self._best = adam.learners(session, self._objective.variables)
        self._pace, self._least = adam.StepSize(fit.rate, 0), fit.rate * _LEAST_RATE
        self._fit, self._pool = fit, self._make_pool(session, fit) if fit.is_stochastic else None
        self._waited = 0
        self.losses: list[float] = []
        self.best_loss = self._recent_loss = math.inf

    def _make_pool(self, session: Session, fit: Fit) -> StatePool:
        channels = dict(self._objective.backprop.problem.updates)
        for each in self._objective.variables:
            if not channels.keys().isdisjoint(each.leaves):
                raise InputError(
                    f"{each.name} changes in the step, so each attempt of a batch or pool has its own; "
                    "learn a field that the step only reads"
                )
        return StatePool(session.env, list(channels), session.backend.grid, fit)

    def _attempt(self, tried: Sequence[adam.Learner]) -> Outcome:
        env, backprop = (
            reduce(lambda env, each: each.put_into(env), tried, self._env),
            self._objective.backprop,
        )
        if not self._pool:
            return backprop.run(env)
        outcome = backprop.run(self._pool.drawn(env), self._pool.note_ends)
        self._pool.put_back(outcome.losses)
        return outcome

    def iterate(self) -> None:
        """Try the present values, and move them."""
        outcome = self._attempt(tried := self._next)
        pace = self._pace._replace(age=self._pace.age + 1)
        slowed = pace._replace(rate=pace.rate * self._slowing())
        moved = [each for learner in tried if (each := learner.stepped(outcome.gradients, slowed))]
        loss = outcome.loss
        is_finite = math.isfinite(loss) and len(moved) == len(tried)
        if not (is_finite or self.losses):
            raise self._objective.not_finite
        self.losses.append(loss)
        if not is_finite or loss - self.best_loss > _BLOW_UP * abs(self.losses[0]) > 0:
            self._next, self._pace = self._best, adam.StepSize(pace.rate / 2, 0)
            # Values that are good already are overshot by the first moves, which is no news.
            if not is_finite or self.best_loss < self.losses[0]:
                self._tell(
                    f"Iteration {len(self.losses):,} diverged, so it goes back to the best, at half the rate"
                )
            return
        self._next, self._pace, self._waited = moved, pace, self._waited + 1
        if self._pool:  # one lucky batch proves nothing
            weight, before = 1 / min(len(self.losses), _SMOOTHING), self._recent_loss
            loss = self._recent_loss = loss if before == math.inf else before + weight * (loss - before)
        if loss < self.best_loss:
            self._best, self.best_loss, self._waited = tried, loss, 0
        elif self._waited == _PATIENCE and not self._pool:
            self._pace, self._waited = pace._replace(rate=max(pace.rate / 2, self._least)), 0

    def _slowing(self) -> float:
        """The share of the rate that is left. A noisy loss cannot show when to slow, so it is planned."""
        if not self._pool:
            return 1
        done, planned = len(self.losses), self._fit.iterations
        rising = min(1, (done + 1) / min(_WARM_UP, planned / 10))
        return rising * (_LAST_RATE + (1 - _LAST_RATE) * math.cos(math.pi / 2 * min(1, done / planned)) ** 2)

    def commands(self) -> list[commands.Command]:
        """The commands that give a loop the best values so far."""
        return [command for each in self._best for command in each.commands()]

    def values(self) -> dict[str, Any]:
        """The best values so far, by name."""
        found: dict[str, Any] = {}
        for command in self.commands():
            if isinstance(command, commands.SetParams):
                found |= command.values
            elif isinstance(command, commands.SetField | commands.SetInput):
                found[command.name] = command.values
        return found


def give_defaults(engine: Engine, fit: Fit) -> None:
    """Give each picture that is to be learnt, and has only its default, that default as its values."""
    preset = engine.preset
    for name in fit.learn:
        if name in preset.inputs and preset.inputs[name].kind == "picture" and name not in preset.given:
            planes = engine.evaluate([as_field(each) for each in preset.input_value(name)])
            engine.apply(commands.SetInput(name, np.dstack(planes)))


def _restarted(session: Session, fit: Fit) -> Session:
    """The loop at step 0. Fields that are learnt, or that its step leaves alone, stay as they are."""
    state, changing = session.state(), set(session.settings.preset.changing) - set(fit.learn)
    kept = {name: values for name, values in state.fields.items() if name not in changing}
    return SessionBuilder(session, commands.Restore(replace(state, step=0, fields=kept))).finish()


def _remarks(engine: Engine, fit: Fit) -> Iterator[str]:
    """Say what would make a fit's result mislead."""
    preset = engine.preset
    for name in set(re.findall(r"\w+", fit.loss)) & preset.inputs.keys() - preset.given:
        if not preset.inputs[name].default:
            yield f"The loss reads the input {name!r}, which was given nothing, and so is 0"
    for name in preset.params.keys() & fit.learn:
        slider, value = preset.params[name], engine.params[name]
        if value in (slider.min, slider.max):
            yield f"{name} ended at {value:g}, the end of its slider; widen its min or max to go further"


def run(engine: Engine, fit: Fit, bar: progress.Bar, stopped: Callable[[], object] = bool) -> np.ndarray:
    """Fit an engine's values, and give each iteration's loss. However it ends, the best stay in place."""
    give_defaults(engine, fit)
    session = _restarted(engine.session, fit) if fit.restart and engine.step else engine.session
    fitting = Fitting(session, fit, lambda message: engine.report(InputError(message)))
    try:
        with bar("Fitting", fit.iterations, 0) as advance:
            while len(fitting.losses) < fit.iterations and not stopped():
                fitting.iterate()
                advance(len(fitting.losses))
    finally:
        for command in fitting.commands() if fitting.losses else ():
            engine.apply(command)
    for remark in _remarks(engine, fit):
        engine.report(InputError(remark))
    return np.array(fitting.losses)
