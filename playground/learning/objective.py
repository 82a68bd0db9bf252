"""A loss after some steps, as a function of some named variables."""

from functools import lru_cache
from typing import Any

import numpy as np

from playground.core.ir.graph import Node
from playground.core.language.preset import Fit, Preset
from playground.engine.session import Session
from playground.errors import NotFiniteError
from playground.learning.backprop import Backprop, Problem
from playground.learning.variables import Variable, wanted_leaves


@lru_cache(maxsize=4)  # a user's own optimiser calls `grad` again and again
def _read_loss(preset: Preset, fit: Fit) -> Node:
    return preset.loss(fit.loss, fit.layer)


class Objective:
    """A fit's loss as a function of its variables. Making one checks everything, before any step."""

    def __init__(self, session: Session, fit: Fit, earlier: Backprop | None = None) -> None:
        """An `earlier` objective's programs and arrays serve again, if they are for the same problem."""
        settings, self._env = session.settings, session.env
        self.variables = [Variable.named(settings, name) for name in dict.fromkeys(fit.learn)]
        (loss,) = settings.lowered([_read_loss(settings.preset, fit)])
        updates = settings.updates(session.masks)
        leaves = tuple(wanted_leaves(self.variables, loss, updates, fit.steps))
        steps = fit.steps if updates else 0
        members = fit.batch if fit.is_stochastic else 0
        problem = Problem(
            session.backend, tuple(updates.items()) if steps else (), loss, leaves, steps, members
        )
        self.backprop = earlier if earlier and earlier.problem == problem else Backprop(problem)
        self.not_finite = NotFiniteError(
            f"the loss or its gradient became NaN or infinite within {fit.steps:,} steps"
        )

    def loss_and_gradients(self) -> tuple[float, dict[str, Any]]:
        outcome = self.backprop.run(self._env)
        found = {each.name: each.joined(outcome.gradients) for each in self.variables}
        if not all(np.isfinite(each).all() for each in (outcome.loss, *found.values())):
            raise self.not_finite
        return outcome.loss, found
