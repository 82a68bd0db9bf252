"""Builds the sheet that the window wants on a thread of its own, and hands it to the engine's."""

import random
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from functools import partial

from playground.analysis.sheets import sheet
from playground.analysis.sheets.family import SPREAD, Family
from playground.analysis.sheets.runner import SheetRunner, SheetStatus
from playground.analysis.sheets.sheet import Axis, Sheet
from playground.engine.engine import Engine
from playground.errors import PlaygroundError
from playground.formats.state import State
from playground.ui.workers import JobQueue
from playground.workspace.client import EngineClient

Axes = tuple[Axis, Axis]


@dataclass(frozen=True, eq=False)
class _Order:
    axes: Axes | None


def _present(engine: Engine) -> tuple[State, str]:
    """Nothing grows out of a dead picture, so a sheet starts afresh in its place."""
    state = engine.state()
    return replace(state, step=0, fields={}) if sheet.is_blank(engine) else state, engine.backend


def _map(axes: Axes, state: State, backend: str) -> Sheet:
    looks = sheet.mapped(state.preset.params, axes, sheet.members_across(backend))
    return sheet.lively(replace(state, step=0, fields={}), looks, backend)


class SheetSource:
    """The sheet that is showing runs on until the next is ready. Mutations wait while a map shows."""

    def __init__(self, client: EngineClient, failed: Callable[[], object], *, on_host: bool) -> None:
        self.spread = SPREAD
        self.building = False
        self._client, self._on_host, self._failed = client, on_host, failed
        self._builder, self._chance = JobQueue("sheet"), random.Random()
        self._order: _Order | None = None  # the latest
        self._family: Family | None = None
        self._showing = False
        self._heeded: object = None

    @property
    def status(self) -> SheetStatus | None:
        return self._client.snapshot.status(SheetStatus) if self._showing else None

    def keep_running(self, axes: Axes | None) -> None:
        """Call it in each frame. With no axes, the sheet is of mutations."""
        if self.building or (self._order and self._order.axes == axes):
            return
        self._order = order = _Order(axes)
        if self._family and not axes:
            self.tell(SheetRunner.show, self._family)
            return
        self.building, build = True, partial(_map, axes) if axes else self._mutations
        built, failed = partial(self._built, order), partial(self._not_built, order)
        self._client.read(
            _present, lambda now: self._builder.run(partial(build, *now), built, failed), failed
        )

    def _mutations(self, state: State, backend: str) -> Family:
        return Family(state, sheet.members_across(backend), backend, self.spread, self._chance)

    def _built(self, order: _Order, built: Family | Sheet) -> None:
        self.building = False
        if order is self._order:
            self._family = built if isinstance(built, Family) else self._family
            self.tell(SheetRunner.show, built)
            self._client.call(bool, lambda _: setattr(self, "_showing", self._order is not None))

    def _not_built(self, order: _Order, error: PlaygroundError) -> None:
        self.building = False
        if order is self._order:
            self._failed()
            raise PlaygroundError(f"The sheet cannot be made: {error}")

    def heed(self, watched: bool, spared: Collection[int]) -> None:
        if self._heeded != (watched, spared):
            self._heeded = watched, spared
            self.tell(SheetRunner.heed, watched, spared)

    def tell(self, method: Callable[..., object], *arguments: object) -> None:
        """Calls a method of the runner, on the engine's thread."""

        def call(engine: Engine) -> None:
            method(engine.observer(SheetRunner) or SheetRunner(engine, on_host=self._on_host), *arguments)

        self._client.call(call)

    def poll(self) -> None:
        for call in self._builder.poll():
            call()

    def stop(self) -> None:
        """Frees all that the sheets hold, and lets the main loop go on."""
        if self._heeded:
            self.heed(True, set())
        if self._order:
            self._order, self._family, self._showing = None, None, False
            self.tell(SheetRunner.show, None)

    def close(self) -> None:
        self.stop()
        self._builder.close()
