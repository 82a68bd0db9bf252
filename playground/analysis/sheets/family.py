"""A sheet of mutations: its generations, and the replacing of members that are not worth watching."""

import random
from collections import Counter, deque
from collections.abc import Collection, Sequence
from typing import NamedTuple

from playground.analysis import mutation
from playground.analysis.sheets.sheet import Look, lively, varying
from playground.analysis.sheets.vitality import Fault, Judge
from playground.engine.settings import Settings
from playground.formats.state import State

SPREAD = 0.18  # bolder than a single mutation, as there are many to choose from
REVIEW_STEPS = 120  # at least, between two looks at the members
_KEPT_BYTES, _KEPT_GENERATIONS = 512 << 20, 50
_MILDEST, _BOLDEST = 0.4, 1.6  # times the spread, from the first child to the last
_CAUTION = 0.7  # each new try at a place strays this much as far as the one before


class _Generation(NamedTuple):
    members: list[tuple[Look, State]]
    parents: int
    spread: float


class Family:
    """The first members are the parents, unchanged. Any thread may build it."""

    def __init__(self, state: State, side: int, backend: str, spread: float, chance: random.Random) -> None:
        settings = Settings.of(state)
        self._params, self._chance, self._spread = varying(settings), chance, spread
        self._count, self.parents, self.generation, self.replaced = side * side, 1, 1, 0
        self._tries: Counter[int] = Counter()
        self._ailing: set[int] = set()
        present = {each.name: settings.params[each.name] for each in self._params}
        children = [self._child([present], at) for at in range(1, self._count)]
        self.sheet = lively(state, [present, *children], backend)
        self._judge, self._origin = Judge(self.sheet), self.sheet.batch.state(0)
        self._reviewed = self.sheet.batch.step
        fields = sum(each.nbytes for each in self._origin.fields.values()) * self._count
        self._past: deque[_Generation] = deque(maxlen=min(max(_KEPT_BYTES // fields, 1), _KEPT_GENERATIONS))

    @property
    def can_go_back(self) -> bool:
        return bool(self._past)

    def breed(self, chosen: Sequence[int], spread: float) -> None:
        """A child carries on from the fields of one parent. With none chosen, the same breed again."""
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

    def go_back(self) -> None:
        if self._past:
            self._begin(self._past.pop(), self.generation - 1)

    def _begin(self, generation: _Generation, number: int) -> None:
        self.sheet.replace(dict(enumerate(generation.members)))
        self.parents, self._spread, self.generation = generation.parents, generation.spread, number
        self._tries, self._ailing, self._reviewed = Counter(), set(), self.sheet.batch.step

    def review(self, spared: Collection[int] = ()) -> bool:
        """Replaces the children that have diverged, or have had a fault at two looks running.

        Call it now and then, after a `draw`. It says whether any was replaced.
        """
        batch = self.sheet.batch
        doomed = {at for at, diverged in enumerate(batch.diverged) if diverged}
        if batch.step >= self._reviewed + REVIEW_STEPS:
            self._reviewed = batch.step
            ailing = {
                at for at, fault in enumerate(self._judge.faults()) if fault not in (None, Fault.DIVERGED)
            }
            doomed, self._ailing = doomed | (ailing & self._ailing), ailing
        unwell = doomed | self._ailing
        if not (doomed := doomed - {*spared, *range(self.parents)}):
            return False
        healthy = [at for at in range(self.parents) if at not in unwell]
        donors = [batch.state(at) for at in healthy[:4]] or [self._origin]
        parents = self.sheet.looks[: self.parents]
        self._tries.update(doomed)
        self.sheet.replace(
            {at: (self._child(parents, at), self._chance.choice(donors)) for at in sorted(doomed)}
        )
        self._ailing -= doomed
        self.replaced += len(doomed)
        return True

    def _child(self, parents: Sequence[Look], place: int) -> Look:
        boldness = _MILDEST + (_BOLDEST - _MILDEST) * place / self._count
        # If a few careful tries have failed too, it may be the parents that are hopeless.
        spread = self._spread * boldness * _CAUTION ** (self._tries[place] % 6)
        return mutation.child(self._params, parents, self._chance, spread)
