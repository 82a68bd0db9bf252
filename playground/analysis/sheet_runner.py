"""Steps a sheet on the engine's thread, and hands its picture to the window."""

import time
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass

import numpy as np

from playground.analysis.mutation import Family
from playground.analysis.sheet import Look, Sheet
from playground.backends.runtime import Array
from playground.core.ir.params import Param
from playground.core.ir.types import Shape
from playground.engine.engine import Engine
from playground.engine.observer import Observer
from playground.engine.pacing import BUDGET, Pacer

_BETWEEN_REVIEWS = 1.0  # seconds
_SHARE = 0.3  # of the engine's time, at most, beside a loop that someone is watching


@dataclass(frozen=True, eq=False)
class SheetStatus:
    pixels: Array
    side: int
    shape: Shape  # of a member
    params: Mapping[str, Param]
    looks: list[Look]
    diverged: list[bool]
    step: int
    generation: int = 0  # a map has none
    parents: int = 0
    replaced: int = 0
    can_go_back: bool = False
    has_goal: bool = False  # whether it breeds towards a picture

    @property
    def is_map(self) -> bool:
        return not self.generation


class SheetRunner(Observer):
    """Steps a sheet in place of the main loop or, while that is watched, beside it."""

    def __init__(self, engine: Engine, *, on_host: bool) -> None:
        self._engine, self._on_host = engine, on_host
        self._sheet: Sheet | None = None
        self._family: Family | None = None
        self._status: SheetStatus | None = None
        self._watched, self._stale = True, False
        self._spared: Collection[int] = ()
        self._pacer, self._owed, self._since_review = Pacer(self._take), 0, 0.0
        self._credit = 0.0  # seconds that it may spend beside a watched loop
        engine.attach(self)

    def show(self, shown: Family | Sheet | None) -> None:
        self._family = shown if isinstance(shown, Family) else None
        self._sheet = shown.sheet if isinstance(shown, Family) else shown
        self._status, self._stale, self._owed = self._status if shown else None, True, 0

    def set_watched(self, watched: bool, spared: Collection[int]) -> None:
        """Say whether the main loop is watched, without which it waits, and which members to keep."""
        self._watched, self._spared = watched, spared

    def change(self, how: Callable[[Family], object]) -> None:
        if self._family:
            how(self._family)
            self._stale = True

    def adopt(self, index: int) -> None:
        if self._sheet:
            self._sheet.adopt(index, self._engine)

    def intercept_steps(self, count: int) -> bool:
        if self._sheet and not self._watched:
            self._take(count)
        return not self._watched

    def after_steps(self, count: int) -> None:
        self._owed += count

    def after_command(self, command: object) -> None:
        if self._sheet and self._sheet.batch.backend.name != self._engine.backend:  # the GPU has gone
            self.show(None)

    def tick(self, seconds: float) -> None:
        owed, self._owed = self._owed, 0
        if not self._sheet:
            return
        self._since_review += seconds
        self._credit = min(self._credit + _SHARE * seconds, BUDGET)
        if self._watched and self._credit <= 0:
            return
        started = time.perf_counter()
        if owed:
            speed = self._engine.settings.speed
            self._pacer.tick(owed / speed, speed, self._credit)
        if self._stale:
            self._draw(self._sheet)
        self._credit -= time.perf_counter() - started if self._watched else 0

    def status(self) -> SheetStatus | None:
        return self._status

    def _take(self, count: int) -> None:
        assert self._sheet
        self._sheet.batch.advance(count)
        self._stale = True

    def _draw(self, sheet: Sheet) -> None:
        pixels, family, self._stale = sheet.draw(), self._family, False
        if family and self._since_review >= _BETWEEN_REVIEWS:
            self._since_review = 0
            pixels = sheet.draw() if family.review(self._spared) else pixels
        self._status = SheetStatus(
            np.asarray(pixels) if self._on_host else pixels,
            sheet.side, sheet.base.shape, sheet.base.preset.params, sheet.looks,
            sheet.batch.diverged.tolist(), sheet.batch.step,
            *((family.generation, family.parents, family.replaced, family.can_go_back) if family else ()),
            *([family.wanted is not None] if family else ()),
        )  # fmt: skip
