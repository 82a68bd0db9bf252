"""The recent past of a line, for its plot in space and time.

Steps cost only a copy of the fields that they start from. They are taken again when the past is drawn.
"""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np

from playground.backends.runtime import Stepper
from playground.core.ir.graph import Node
from playground.core.ir.meanings import Environment
from playground.core.transforms.plots import HISTORY_ROWS, HISTORY_SPAN

_KEPT_ROWS = 3 * HISTORY_ROWS  # so that there is still a past after a short rewind
_LONG_STRIDE = 1024  # steps; from here on, stopping at each row costs less than taking its steps again

Copier = Callable[[Environment], Environment]  # makes one with fields of its own


@dataclass(eq=False)
class LineMoment:
    env: Environment
    levels: dict[tuple[Node, ...], np.ndarray] = field(default_factory=dict)  # by the channels of a view


@dataclass(eq=False)
class _Stretch:
    """Steps that were taken at one go."""

    loop: Stepper
    copied: Copier
    moments: dict[int, LineMoment]  # by step: the first, and those that have been worked out

    def moment(self, step: int) -> LineMoment:
        if step not in self.moments:
            env = self.copied(self.moments[max(each for each in self.moments if each < step)].env)
            self.loop.advance(env, step - env.step, None)
            self.moments[step] = LineMoment(env)
        return self.moments[step]


@dataclass(eq=False)
class LineHistory:
    stride: int  # steps from one row to the next
    origin: int = 0  # a step that has a row
    _stretches: dict[int, _Stretch] = field(default_factory=dict)  # by the step of each row

    @property
    def span(self) -> int:
        """The steps that its rows cover."""
        return HISTORY_ROWS * self.stride

    def copy(self) -> "LineHistory":
        return replace(self, _stretches=dict(self._stretches))

    def restart(self, step: int) -> None:
        """Forget the past, and have a row for every step from this one."""
        self.stride, self.origin, self._stretches = 1, step, {}

    def make_room(self, step: int) -> int:
        """Thin the rows until they reach back to the origin. Return how many steps to `note` at most."""
        taken = step - self.origin
        while taken >= HISTORY_SPAN * self.stride:
            self.stride *= 2
            rows = self._stretches.items()
            self._stretches = {at: each for at, each in rows if (at - self.origin) % self.stride == 0}
        if self.stride >= _LONG_STRIDE:
            return self.stride - taken % self.stride
        return HISTORY_SPAN * self.stride - taken

    def last_row(self, step: int) -> int:
        """The step of the last row before this step."""
        return step - 1 - (step - 1 - self.origin) % self.stride

    def note(self, env: Environment, count: int, loop: Stepper, copied: Copier) -> None:
        """Keep what is needed of the steps that are about to be taken."""
        if steps := range(self.last_row(env.step) + self.stride, env.step + count, self.stride):
            stretch = _Stretch(loop, copied, {env.step: LineMoment(copied(env))})
            for step in steps:
                self._stretches.pop(step, None)  # so that it counts as the newest
                self._stretches[step] = stretch
                if len(self._stretches) > _KEPT_ROWS:
                    del self._stretches[next(iter(self._stretches))]

    def before(self, step: int) -> list[LineMoment]:
        """The moments of the rows that lead up to a step with no gap, oldest first."""
        first = last = self.last_row(step)
        while first in self._stretches and last - first < self.span - self.stride:
            first -= self.stride
        steps = range(first + self.stride, last + 1, self.stride)
        return [self._stretches[each].moment(each) for each in steps]
