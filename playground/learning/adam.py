"""Adam (Kingma and Ba, 2015) on normalised gradients: for fields on their back end, and else on the host.

Each learner holds some variables' values. It is never changed: a step gives another.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from types import ModuleType
from typing import Any, NamedTuple, Protocol, Self

import numpy as np

from playground.backends.runtime import Array
from playground.core.ir.graph import Node, as_node, broadcast, param, stored
from playground.core.ir.meanings import Environment
from playground.core.ir.types import Shape
from playground.core.language.library import maths, reductions
from playground.core.transforms.lowering import lower
from playground.engine import commands
from playground.engine.arrays import join_channels
from playground.engine.session import Session
from playground.learning.variables import Variable

_KEEP, _KEEP_SQUARES = 0.9, 0.99  # of the running means of the gradient, and of its square
_FAINT = 1e-4  # of the gradient's mean size: a value whose gradient is fainter moves more slowly
_LEAST_SCALE = 0.1  # of an array, which often starts as zeros


class StepSize(NamedTuple):
    """How far one iteration moves, and how many there have been since the running means began."""

    rate: float
    age: int

    def numbers(self) -> dict[str, float]:
        """The rate, and the factors that make up for the running means' start at zero."""
        first, second = (1 / (1 - keep**self.age) for keep in (_KEEP, _KEEP_SQUARES))
        return {"rate": self.rate, "first": first, "second": second}


class Learner(Protocol):
    def put_into(self, env: Environment) -> Environment: ...

    def stepped(self, gradients: Mapping[Node, Array], pace: StepSize) -> Self | None:
        """The learner after one iteration. None if the gradient is not finite."""

    def commands(self) -> list[commands.Command]:
        """The commands that give a loop these values."""


def _adam(
    g: Any, means: tuple[Any, Any], numbers: Mapping[str, Any], maths: ModuleType
) -> tuple[Any, Any, Any]:
    """The move, and the two running means. They are arrays if `maths` is NumPy, and otherwise nodes."""
    mean = _KEEP * means[0] + (1 - _KEEP) * g
    square = _KEEP_SQUARES * means[1] + (1 - _KEEP_SQUARES) * maths.real(g * maths.conj(g))
    move = -numbers["rate"] * numbers["first"] * mean / (maths.sqrt(numbers["second"] * square) + _FAINT)
    return move, mean, square


def learners(session: Session, variables: Sequence[Variable]) -> list[Learner]:
    """One learner for each field and each input, and one for all the parameters."""
    found: list[Learner] = [
        _Planes.of(session, each) for each in variables if each.kind in ("field", "picture")
    ]
    groups = [[each for each in variables if each.kind == "parameter"]]
    groups += ([each] for each in variables if each.kind == "array")
    return found + [_Numbers.of(session, group) for group in groups if group]


@dataclass(frozen=True)
class _Planes:
    """A field or a picture."""

    session: Session
    variable: Variable
    scale: float  # its range, or else its size
    values: Sequence[Array]  # by channel
    white: float | None = None  # a picture stays between 0 and this
    means: Sequence[Array] = ()

    @classmethod
    def of(cls, session: Session, variable: Variable) -> Self:
        values = [session.env.arrays[leaf] for leaf in variable.leaves]
        if variable.kind == "picture":
            return cls(
                session, variable, 1, values, max(1, float(session.settings.inputs[variable.name].max()))
            )
        ends = session.settings.field(variable.name).range
        return cls(session, variable, abs(ends[1] - ends[0]) if ends else _size(values) or 1, values)

    def put_into(self, env: Environment) -> Environment:
        return replace(env, arrays=env.arrays | dict(zip(self.variable.leaves, self.values, strict=True)))

    def stepped(self, gradients: Mapping[Node, Array], pace: StepSize) -> Self | None:
        backend, leaves = self.session.backend, self.variable.leaves
        moving = tuple(leaf for leaf in leaves if leaf in gradients)
        given, roots = _update(moving, backend.grid, pace.age == 1, self.white)
        values = dict(zip(leaves, self.values, strict=True))
        arrays = [*map(values.get, moving), *map(gradients.get, moving), *self.means]
        env = Environment(
            dict(zip(given, arrays, strict=False)), pace._replace(rate=pace.rate * self.scale).numbers()
        )
        size, *results = backend.program(roots).run(env)
        values.update(zip(moving, results, strict=False))
        after = replace(self, values=list(values.values()), means=results[len(moving) :])
        return after if np.isfinite(np.asarray(size)).all() else None

    def commands(self) -> list[commands.Command]:
        if self.variable.kind == "picture":
            return [
                commands.SetInput(self.variable.name, np.dstack([np.asarray(each) for each in self.values]))
            ]
        field, values = (
            self.session.settings.field(self.variable.name),
            dict(zip(self.variable.leaves, self.values, strict=True)),
        )
        return [commands.SetField(field.name, np.array(join_channels(field, values.__getitem__)))]


@lru_cache(maxsize=16)
def _update(
    leaves: tuple[Node, ...], grid: Shape, is_first: bool, white: float | None
) -> tuple[list[Node], tuple[Node, ...]]:
    """The arrays that a field's update reads, and its graphs: the gradient's size, the values and means."""
    gradients, means = (
        [stored(f"{kind} of {leaf.attr}", leaf.type) for leaf in leaves] for kind in ("gradient", "mean")
    )
    squares = [stored(f"square of {leaf.attr}") for leaf in leaves]
    size = sum((reductions.mean(maths.abs_(each)) for each in gradients), as_node(0)) / len(leaves)
    numbers = {name: param(name) for name in StepSize(1, 1).numbers()}
    before = [(0, 0)] * len(leaves) if is_first else zip(means, squares, strict=True)
    moves, *after = zip(
        *(
            _adam(g / maths.where(size, size, 1), old, numbers, maths)
            for g, old in zip(gradients, before, strict=True)
        ),
        strict=True,
    )
    values = [broadcast(leaf + move, leaf.type) for leaf, move in zip(leaves, moves, strict=True)]
    values = [maths.clip(each, 0, white) for each in values] if white else values
    return [*leaves, *gradients, *means, *squares], tuple(
        lower([size, *values, *after[0], *after[1]], grid, {})
    )


@dataclass(frozen=True)
class _Numbers:
    """Some parameters, or one array input, as one flat array."""

    session: Session
    variables: Sequence[Variable]
    values: np.ndarray
    scale: np.ndarray | float
    ends: tuple[Any, Any] | None  # which the values stay within
    means: tuple[Any, Any] = (0, 0)

    @classmethod
    def of(cls, session: Session, variables: Sequence[Variable]) -> Self:
        settings, first = session.settings, variables[0]
        if first.kind == "array":
            values = np.ravel(
                settings.inputs.get(first.name, settings.preset.inputs[first.name].own_values())
            )
            values = values.astype(np.result_type(values, settings.dtype))
            return cls(session, variables, values, max(_size([values]), _LEAST_SCALE), None)
        sliders = [settings.preset.params[each.name] for each in variables for _ in each.leaves]
        values = np.hstack([settings.params[each.name] for each in variables]).astype(float)
        low, high = np.array([(each.min, each.max) for each in sliders], float).T
        return cls(
            session, variables, values, high - low, (np.minimum(low, values), np.maximum(high, values))
        )

    def _by_name(self) -> dict[str, Any]:
        parts = np.split(self.values, np.cumsum([np.prod(each.shape, dtype=int) for each in self.variables]))
        return {
            each.name: part.reshape(each.shape) for each, part in zip(self.variables, parts, strict=False)
        }

    def put_into(self, env: Environment) -> Environment:
        if self.variables[0].kind == "parameter":
            names = [leaf.attr for each in self.variables for leaf in each.leaves]
            return replace(env, params={**env.params, **dict(zip(names, self.values.tolist(), strict=True))})
        ((name, values),), backend = self._by_name().items(), self.session.backend
        cells = self.session.settings.preset.inputs[name].arrays(values, backend.grid)
        return replace(
            env,
            arrays=env.arrays
            | {node: backend.array(node, cells[node]()) for node in cells if node in env.arrays},
        )

    def stepped(self, gradients: Mapping[Node, Array], pace: StepSize) -> Self | None:
        g = np.hstack([np.ravel(each.joined(gradients)) for each in self.variables]) * self.scale
        if not np.isfinite(size := np.abs(g).mean()):
            return None
        before = (0, 0) if pace.age == 1 else self.means
        move, *means = _adam(g / (size or 1), before, pace.numbers(), np)
        values = (self.values + move * self.scale).astype(self.values.dtype)
        return replace(
            self, values=np.clip(values, *self.ends) if self.ends else values, means=(means[0], means[1])
        )

    def commands(self) -> list[commands.Command]:
        if self.variables[0].kind == "parameter":
            return [commands.SetParams({name: each.tolist() for name, each in self._by_name().items()})]
        return [commands.SetInput(*each) for each in self._by_name().items()]


def _size(arrays: Sequence[Array]) -> float:
    """The root of the mean square."""
    return float(np.sqrt(np.mean([np.mean(np.abs(np.asarray(each)).astype(float) ** 2) for each in arrays])))
