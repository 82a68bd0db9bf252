"""Finds the sliders that make a pattern like a picture's, by breeding. It needs no gradient."""

import random
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

import numpy as np

from playground import backends
from playground.analysis.likeness import distances, wanted_statistics
from playground.analysis.mutation import child
from playground.analysis.sheet import Look, visible_params
from playground.engine import commands
from playground.engine.batch import Batch
from playground.engine.settings import Settings
from playground.errors import InputError
from playground.formats.state import State

GENERATIONS, MEMBERS = 8, 48
_PARENTS = 6
_FIRST_SPREAD, _NARROWING = 0.1, 0.75  # of a slider's length, and from one generation to the next
_STEPS_AT_ONCE = 256


class Search:
    """Breeds sliders' values towards a pattern. Every member starts afresh, and takes so many steps."""

    def __init__(
        self,
        state: State,
        picture: np.ndarray,
        steps: int,
        backend: str,
        among: Collection[str] | None = None,
    ) -> None:
        self._state, self._steps, self._backend = replace(state, step=0, fields={}), steps, backend
        self._base = base = Settings.of(self._state)
        self._sliders = [each for each in visible_params(base, among, starts=True) if each.kind == "number"]
        if unusable := set(among or ()) - {each.name for each in self._sliders}:
            raise InputError(f"{min(unusable)} is no slider that changes the picture, with these choices")
        if not self._sliders:
            raise InputError(
                f"{base.preset.title} has no slider that changes its picture, with these choices"
            )
        self._wanted = wanted_statistics(picture, backends.create(backend, base.shape))
        self._chance = random.Random(base.seed)
        self.ranked: list[tuple[float, Look]] = []  # every look so far, with its distance, the nearest first

    def run(self, generations: int) -> Iterator[float]:
        """Breed, and now and then give how many generations are done."""
        for number in range(generations):
            looks = self._children(number) if number else self._scattered()
            members = [self._base.after(commands.SetParams(look)) for look in looks]
            batch = Batch(self._state, members, self._backend, looks[0].keys())
            while left := self._steps - batch.step:
                batch.advance(min(left, _STEPS_AT_ONCE))
                yield number + batch.step / self._steps
            self.ranked += zip(distances(batch, self._wanted), looks, strict=True)
            self.ranked.sort(key=lambda each: each[0])

    def _scattered(self) -> Sequence[Look]:
        """The present look, and others that cover each slider evenly."""
        count, present = 2 * MEMBERS - 1, {each.name: self._base.params[each.name] for each in self._sliders}
        shuffled = [self._chance.sample(range(count), count) for _ in self._sliders]
        return [present] + [
            {
                each.name: each.value_along((place + 0.5) / count * (each.max - each.min))
                for each, place in zip(self._sliders, places, strict=True)
            }
            for places in zip(*shuffled, strict=True)
        ]

    def _children(self, number: int) -> Sequence[Look]:
        parents, spread = [look for _, look in self.ranked[:_PARENTS]], _FIRST_SPREAD * _NARROWING**number
        return [self._child(parents, spread) for _ in range(MEMBERS)]

    def _child(self, parents: Sequence[Look], spread: float) -> Look:
        """A look near the line through two parents, as patterns often live in a thin, slanting band."""
        (first, second), share = self._chance.sample(parents, 2), self._chance.uniform(-0.5, 1)
        between = {name: first[name] + share * (second[name] - first[name]) for name in first}
        return child(self._sliders, [between], self._chance, spread * self._chance.random())
