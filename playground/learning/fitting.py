"""Learns values by gradient descent. It keeps the best, and steps back from a blow-up."""

import math
import operator
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import reduce
from typing import Any

import numpy as np

from playground import progress
from playground.core.language.preset import Fit
from playground.engine import commands
from playground.engine.engine import Engine
from playground.engine.session import Session
from playground.errors import InputError
from playground.learning import adam
from playground.learning.objective import Objective

_PATIENCE = 15  # iterations with no better loss, after which the rate is halved
_BLOW_UP = 100  # a loss this many times as far above the best as the first loss is large has diverged
_LEAST_RATE = 1e-4  # of the first


def plan(fit: Fit | None, *, learn: str | Iterable[str] | None = None, **given: Any) -> Fit:
    """A preset's `[fit]`, with whatever is given in place of its own."""
    given["learn"] = None if learn is None else (learn,) if isinstance(learn, str) else tuple(learn)
    for count in ("steps", "iterations"):
        given[count] = None if given.get(count) is None else operator.index(given[count])
    if given.get("loss") is not None:
        given["layer"] = ""  # it has the stack's names
    found = replace(fit or Fit(), **{key: value for key, value in given.items() if value is not None})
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
        self._waited = 0
        self.losses: list[float] = []
        self.best_loss = math.inf

    def iterate(self) -> None:
        """Try the present values, and move them."""
        tried = self._next
        outcome = self._objective.backprop.run(reduce(lambda env, each: each.put_into(env), tried, self._env))
        pace, loss = self._pace._replace(age=self._pace.age + 1), outcome.loss
        moved = [each for learner in tried if (each := learner.stepped(outcome.gradients, pace))]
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
        if loss < self.best_loss:
            self._best, self.best_loss, self._waited = tried, loss, 0
        elif self._waited == _PATIENCE:
            self._pace, self._waited = pace._replace(rate=max(pace.rate / 2, self._least)), 0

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


def run(engine: Engine, fit: Fit, bar: progress.Bar, stopped: Callable[[], object] = bool) -> np.ndarray:
    """Fit an engine's values, and give each iteration's loss. However it ends, the best stay in place."""
    fitting = Fitting(engine.session, fit, lambda message: engine.report(InputError(message)))
    try:
        with bar("Fitting", fit.iterations, 0) as advance:
            while len(fitting.losses) < fit.iterations and not stopped():
                fitting.iterate()
                advance(len(fitting.losses))
    finally:
        for command in fitting.commands() if fitting.losses else ():
            engine.apply(command)
    return np.array(fitting.losses)
