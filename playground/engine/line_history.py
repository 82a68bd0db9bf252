"""The recent past of a line, for its plot in space and time.

Steps cost only a copy of the fields that they start from. They are taken again when the past is drawn.
"""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np

from playground.backends.runtime import Stepper
from playground.core.ir.graph import Node
from playground.core.ir.meanings import Environment
from playground.core.transforms.plots import HISTORY_ROWS

_KEPT_ROWS = 3 * HISTORY_ROWS  # so that there is still a past after a short rewind

Copier = Callable[[Environment], Environment]  # makes one with fields of its own


@dataclass(eq=False)
class Moment:
    env: Environment
    levels: dict[tuple[Node, ...], np.ndarray] = field(default_factory=dict)  # by the channels of a view


@dataclass(eq=False)
class _Stretch:
    """Steps that were taken at one go."""

    loop: Stepper
    copied: Copier
    moments: dict[int, Moment]  # by step: the first, and those that have been worked out

    def moment(self, step: int) -> Moment:
        if step not in self.moments:
            env = self.copied(self.moments[max(each for each in self.moments if each < step)].env)
            self.loop.advance(env, step - env.step, None)
            self.moments[step] = Moment(env)
        return self.moments[step]


@dataclass(frozen=True, eq=False)
class LineHistory:
    stride: int  # steps from one row to the next
    _stretches: dict[int, _Stretch] = field(default_factory=dict)  # by the step of each row

    @property
    def span(self) -> int:
        """The steps that its rows cover."""
        return HISTORY_ROWS * self.stride

    def copy(self) -> "LineHistory":
        return replace(self, _stretches=dict(self._stretches))

    def note(self, env: Environment, count: int, loop: Stepper, copied: Copier) -> None:
        """Keep what is needed of the steps that are about to be taken."""
        if steps := range(env.step + -env.step % self.stride, env.step + count, self.stride):
            stretch = _Stretch(loop, copied, {env.step: Moment(copied(env))})
            for step in steps:
                self._stretches.pop(step, None)  # so that it counts as the newest
                self._stretches[step] = stretch
                if len(self._stretches) > _KEPT_ROWS:
                    del self._stretches[next(iter(self._stretches))]

    def before(self, step: int) -> list[Moment]:
        """The moments of the rows that lead up to a step with no gap, oldest first."""
        last = (step - 1) // self.stride * self.stride
        first = last
        while first in self._stretches and last - first < self.span - self.stride:
            first -= self.stride
        steps = range(first + self.stride, last + 1, self.stride)
        return [self._stretches[each].moment(each) for each in steps]
