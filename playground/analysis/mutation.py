"""Random changes to parameters, and a sheet of such mutations in which the dull ones are replaced."""

import colorsys
import math
import random
from collections import Counter, deque
from collections.abc import Collection, Iterable, Mapping, Sequence
from enum import Enum
from typing import NamedTuple

import numpy as np

from playground import backends
from playground.analysis.likeness import PatternStatistics, distances, wanted_statistics
from playground.analysis.sheet import Look, Sheet, largest_sheet, visible_params
from playground.core.ir.builders import col, row
from playground.core.ir.graph import Node, make, stored
from playground.core.ir.meanings import Environment
from playground.core.ir.ops import Op, Texture
from playground.core.ir.params import Colour, Param, Setting
from playground.core.language.library import maths, reductions
from playground.core.transforms.lowering import lower
from playground.engine.settings import Settings
from playground.formats.state import State

SPREAD = 0.12  # of a slider's length: far enough to surprise, near enough to keep the character
_CHOICE_ODDS = 0.2
_SAMPLES = 1024
# The multiples of each fall evenly, on no lattice that a pattern might have, and unrelated to the other's.
_SCATTERS = (math.sqrt(5) - 1) / 2, math.sqrt(2) - 1
_BEFORE = stored("light at the last look")
_DITHER = 2.5 / 255  # colours as close as this are one

_BLANK, _FAINT = 0.004, 0.03  # standard deviations of light
_HALF_COVERED = 0.25  # the odds that two pixels match, where one colour covers half the picture
_STILL = 0.005  # one less the correlation with the last look
FAMILY_SPREAD = 0.18  # bolder than a single mutation, as there are many to choose from
REVIEW_STEPS = 120  # at least, between two looks at the members
_KEPT_BYTES, _KEPT_GENERATIONS = 512 << 20, 50
_MILDEST, _BOLDEST = 0.4, 1.6  # times the spread, from the first child to the last
_LIFE, _NEAREST = 3, 3  # in breeding towards a picture: a generation's seconds, and its parents
_NARROWING, _LEAST_SPREAD = 0.8, 0.03
_CAUTION = 0.7  # each new try at a place strays this much as far as the one before


def mutated(param: Param, value: Setting, chance: random.Random, spread: float = SPREAD) -> Setting:
    """A random value near this one."""
    odds = _CHOICE_ODDS * spread / SPREAD
    if param.kind == "colour":
        return _shifted(value, chance, spread)
    if param.kind == "switch":
        return int(not value) if chance.random() < odds / 2 else value
    if param.options:
        return chance.randrange(len(param.options)) if chance.random() < odds else value
    length = param.max - param.min
    moved = value - param.min + chance.gauss(0, spread * length)
    along = abs((moved + length) % (2 * length) - length)  # bounces off the ends, so that none collects there
    return min(param.value_along(along), param.max)


def child(
    params: Iterable[Param], parents: Sequence[Mapping[str, Setting]], chance: random.Random, spread: float
) -> dict[str, Setting]:
    """Take each parameter from one of the parents, and mutate it."""
    return {each.name: mutated(each, chance.choice(parents)[each.name], chance, spread) for each in params}


def _shifted(colour: Colour, chance: random.Random, spread: float) -> Colour:
    """Change a colour's hue and saturation. It stays as bright, which in a loop is its gain."""
    hue, saturation, value = colorsys.rgb_to_hsv(*(max(part, 0) for part in colour))
    saturation = min(abs(saturation + chance.gauss(0, spread / 2)), 1)
    return colorsys.hsv_to_rgb((hue + chance.gauss(0, spread)) % 1, saturation, value)


class Fault(Enum):
    DIVERGED = "diverged"
    DEAD = "dead"
    SATURATED = "saturated"
    FROZEN = "frozen"


class VitalSigns(NamedTuple):
    contrast: float  # the standard deviation of a member's light
    sameness: float  # the odds that two of its pixels match
    change: float  # one less its correlation with the last look

    def fault(self, usual: "VitalSigns") -> Fault | None:
        """What is wrong, judged against the parent: gliders are sparse, and a lesson stands still."""
        if self.contrast < max(_BLANK, min(_FAINT, usual.contrast / 3)):
            return Fault.DEAD
        if self.sameness > usual.sameness + _HALF_COVERED * (1 - usual.sameness):
            return Fault.SATURATED
        return Fault.FROZEN if self.change < min(_STILL, usual.change / 10) else None


class FaultFinder:
    """Judges a sheet's members against the first, from a few of their pixels. Any thread may build it."""

    def __init__(self, sheet: Sheet) -> None:
        self._sheet = sheet
        backend = backends.create(sheet.batch.backend.name, (len(sheet.looks), _SAMPLES))
        signs = vital_signs(sheet.table, math.prod(sheet.base.shape))
        self._program = backend.program(tuple(lower(signs, backend.grid, {})))
        self._before = backend.array(_BEFORE, np.zeros((), np.float32))
        self.faults()

    def faults(self) -> list[Fault | None]:
        """Each member's fault, as it was last drawn. Only three numbers for each leave the back end."""
        sheet = self._sheet
        self._before, *columns = self._program.run(
            Environment({sheet.table: sheet.stack, _BEFORE: self._before})
        )
        signs = [VitalSigns(*each) for each in np.hstack([np.asarray(each) for each in columns]).tolist()]
        return [
            Fault.DIVERGED if diverged else each.fault(signs[0])
            for each, diverged in zip(signs, sheet.batch.diverged, strict=True)
        ]


def vital_signs(table: Node, cells: int) -> tuple[Node, ...]:
    """Graphs of each member's light at some places, and of its `VitalSigns`. A row is a member."""

    def colour(scatter: float) -> list[Node]:
        place = maths.floor(maths.fract(col * scatter) * cells)
        return [
            make(Op.TEXTURE, table, place, row, attr=Texture(at, 4, cells, 1.0, 1.0)) / 255 for at in range(3)
        ]

    def mean(values: Node) -> Node:
        return reductions.mean(values, (1,))

    (red, green, blue), elsewhere = map(colour, _SCATTERS)
    apart = maths.maximum(*(maths.abs_(a - b) for a, b in zip((red, green, blue), elsewhere, strict=True)))
    light = 0.3 * red + 0.5 * green + 0.2 * blue
    now, before = light - mean(light), _BEFORE - mean(_BEFORE)
    variance, moved = mean(now * now), now - before
    change = mean(moved * moved) / (variance + mean(before * before) + 1e-12)
    return light, maths.sqrt(variance), mean(apart < _DITHER), change


class _Generation(NamedTuple):
    members: list[tuple[Look, State]]
    parents: int
    spread: float


class Family:
    """A sheet of mutations, bred over generations. The parents come first. Any thread may build it."""

    def __init__(
        self,
        state: State,
        side: int,
        backend: str,
        spread: float,
        chance: random.Random,
        among: Collection[str] | None = None,
    ) -> None:
        settings = Settings.of(state)
        self._params, self._chance, self._spread = visible_params(settings, among), chance, spread
        self._count, self.parents, self.generation, self.replaced = side * side, 1, 1, 0
        self._tries: Counter[int] = Counter()
        self._faulty: set[int] = set()
        self.wanted: PatternStatistics | None = None  # the pattern that it breeds towards by itself
        present = {each.name: settings.params[each.name] for each in self._params}
        children = [self._child([present], at) for at in range(1, self._count)]
        self.sheet = largest_sheet(state, [present, *children], backend)
        self._faults, self._origin = FaultFinder(self.sheet), self.sheet.batch.state(0)
        self._reviewed = self._born = self.sheet.batch.step
        fields = sum(each.nbytes for each in self._origin.fields.values()) * self._count
        self._past: deque[_Generation] = deque(maxlen=min(max(_KEPT_BYTES // fields, 1), _KEPT_GENERATIONS))

    @property
    def can_go_back(self) -> bool:
        return bool(self._past)

    def breed(self, chosen: Sequence[int], spread: float) -> None:
        """Start a generation from the chosen members, or else the same parents, with their fields."""
        members = [(look, self.sheet.batch.state(at)) for at, look in enumerate(self.sheet.looks)]
        self._past.append(_Generation(members, self.parents, self._spread))
        parents = [
            (members[at][0], self._origin) if self.sheet.batch.diverged[at] else members[at]
            for at in chosen or range(self.parents)
        ]
        self._spread, self._tries, children = spread, Counter(), []
        for at in range(len(parents), self._count):
            pair = self._chance.choices(parents, k=2)
            children.append((self._child([look for look, _ in pair], at), pair[0][1]))
        self._begin(_Generation(parents + children, len(parents), spread), self.generation + 1)

    def breed_towards(self, picture: np.ndarray | None) -> None:
        """Choose later parents by their likeness to a picture. None stops that."""
        self.wanted = None if picture is None else wanted_statistics(picture, self.sheet.batch.backend)

    def go_back(self) -> None:
        if self._past:
            self._begin(self._past.pop(), self.generation - 1)

    def _begin(self, generation: _Generation, number: int) -> None:
        self.sheet.replace(dict(enumerate(generation.members)))
        self.parents, self._spread, self.generation = generation.parents, generation.spread, number
        self._tries, self._faulty, self._reviewed = Counter(), set(), self.sheet.batch.step
        self._born = self._reviewed

    def review(self, spared: Collection[int] = ()) -> bool:
        """Replace the children that have diverged, or have had a fault at two looks running.

        Call it now and then, after a `draw`. It says whether any was replaced.
        """
        batch = self.sheet.batch
        if self.wanted and batch.step >= self._born + max(REVIEW_STEPS, _LIFE * self.sheet.base.speed):
            nearest = np.argsort(distances(batch, self.wanted), kind="stable")[:_NEAREST]
            self.breed(nearest.tolist(), max(_NARROWING * self._spread, _LEAST_SPREAD))
            return True
        failed = {at for at, diverged in enumerate(batch.diverged) if diverged}
        if batch.step >= self._reviewed + REVIEW_STEPS:
            self._reviewed = batch.step
            faulty = {
                at for at, fault in enumerate(self._faults.faults()) if fault not in (None, Fault.DIVERGED)
            }
            failed, self._faulty = failed | (faulty & self._faulty), faulty
        unwell = failed | self._faulty
        if not (failed := failed - {*spared, *range(self.parents)}):
            return False
        healthy = [at for at in range(self.parents) if at not in unwell]
        donors = [batch.state(at) for at in healthy[:4]] or [self._origin]
        parents = self.sheet.looks[: self.parents]
        self._tries.update(failed)
        self.sheet.replace(
            {at: (self._child(parents, at), self._chance.choice(donors)) for at in sorted(failed)}
        )
        self._faulty -= failed
        self.replaced += len(failed)
        return True

    def _child(self, parents: Sequence[Look], place: int) -> Look:
        boldness = _MILDEST + (_BOLDEST - _MILDEST) * place / self._count
        # If a few careful tries have failed too, it may be the parents that are hopeless.
        spread = self._spread * boldness * _CAUTION ** (self._tries[place] % 6)
        return child(self._params, parents, self._chance, spread)
