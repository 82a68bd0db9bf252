"""A loss after some steps, as a function of some named variables."""

from functools import lru_cache, reduce
from typing import Any

import numpy as np

from playground.backends.runtime import Array
from playground.core.ir.graph import Node
from playground.core.ir.meanings import Environment
from playground.core.ir.types import Shape
from playground.core.language.library import maths, reductions
from playground.core.language.preset import Fit, Preset
from playground.core.transforms.lowering import lower
from playground.engine.session import Session
from playground.errors import NotFiniteError
from playground.learning.backprop import Backprop, Outcome, Problem
from playground.learning.variables import Variable, wanted_leaves


@lru_cache(maxsize=4)  # a user's own optimiser calls `grad` again and again
def _read_loss(preset: Preset, fit: Fit) -> Node:
    return preset.loss(fit.loss, fit.layer)


@lru_cache(maxsize=4)
def _peak(leaves: tuple[Node, ...], grid: Shape) -> tuple[Node, ...]:
    return tuple(lower([reductions.max_(reduce(maths.maximum, map(maths.abs_, leaves)))], grid, {}))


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
        large = [each for each in self.variables if each.kind in ("field", "picture")]
        leaves = tuple(leaf for each in large for leaf in each.leaves if leaf in outcome.gradients)
        peaks = self._peaks(leaves, outcome)
        found = {each.name: each.joined(outcome.gradients) for each in self.variables}
        small = (found[each.name] for each in self.variables if each not in large)
        if not all(np.isfinite(np.asarray(each)).all() for each in (outcome.loss, *peaks, *small)):
            raise self.not_finite
        return outcome.loss, found

    def _peaks(self, leaves: tuple[Node, ...], outcome: Outcome) -> list[Array]:
        """The largest size of these gradients, if any. The back end finds it far sooner than the host."""
        if not leaves:
            return []
        backend = self.backprop.problem.backend
        arrays = {leaf: outcome.gradients[leaf] for leaf in leaves}
        return backend.program(_peak(leaves, backend.grid)).run(Environment(arrays))
