"""The contact sheet's model: building sheets on a thread of their own, and browsing among their members."""

import random
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from playground.analysis import sheet
from playground.analysis.mutation import FAMILY_SPREAD, Family
from playground.analysis.sheet import MapAxis, Sheet, visible_params
from playground.analysis.sheet_runner import SheetRunner, SheetStatus
from playground.engine.engine import Engine
from playground.engine.settings import Settings
from playground.errors import PlaygroundError
from playground.formats.state import State
from playground.media import images
from playground.workspace.export import Recorder
from playground.workspace.jobs import JobQueue
from playground.workspace.look_steps import LookRecorder
from playground.workspace.modes import Mode
from playground.workspace.notices import Notices
from playground.workspace.part import ModelPart, Services

Axes = tuple[MapAxis, MapAxis]


@dataclass(frozen=True, eq=False)
class _Order:
    axes: Axes | None


def _present(engine: Engine) -> tuple[State, str]:
    """The state that a sheet starts from, and its back end. In place of a dead picture it starts afresh."""
    state = engine.state()
    return replace(state, step=0, fields={}) if sheet.is_blank(engine) else state, engine.backend


def _map(axes: Axes, state: State, backend: str) -> Sheet:
    looks = sheet.map_looks(state.preset.params, axes, sheet.members_across(backend))
    return sheet.largest_sheet(replace(state, step=0, fields={}), looks, backend)


class SheetSource(ModelPart):
    """Builds the sheet that is wanted. The one that is showing runs on until the next is ready."""

    def __init__(self, services: Services, failed: Callable[[], object], *, on_host: bool) -> None:
        super().__init__(services)
        self.spread = FAMILY_SPREAD
        self.building = False
        self._on_host, self._failed = on_host, failed
        self._builder, self._chance = JobQueue("sheet"), random.Random()
        self._order: _Order | None = None  # the latest
        self._family: Family | None = None
        self._showing = False
        self._told: object = None

    @property
    def status(self) -> SheetStatus | None:
        return self.snapshot.status(SheetStatus) if self._showing else None

    def keep_running(self, axes: Axes | None, varied: Collection[str]) -> None:
        """Show a map with these axes, or else mutations of the `varied` parameters. Call it in each frame."""
        if self.building or (self._order and self._order.axes == axes):
            return
        self._order = order = _Order(axes)
        if self._family and not axes:
            self.tell(SheetRunner.show, self._family)
            return
        self.building, build = True, partial(_map, axes) if axes else partial(self._mutations, varied)
        built, failed = partial(self._built, order), partial(self._not_built, order)
        self.client.read(_present, lambda now: self._builder.run(partial(build, *now), built, failed), failed)

    def _mutations(self, varied: Collection[str], state: State, backend: str) -> Family:
        return Family(state, sheet.members_across(backend), backend, self.spread, self._chance, varied)

    def _built(self, order: _Order, built: Family | Sheet) -> None:
        self.building = False
        if order is self._order:
            self._family = built if isinstance(built, Family) else self._family
            self.tell(SheetRunner.show, built)
            self.client.call(bool, lambda _: setattr(self, "_showing", self._order is not None))

    def _not_built(self, order: _Order, error: PlaygroundError) -> None:
        self.building = False
        if order is self._order:
            self._failed()
            raise PlaygroundError(f"The sheet cannot be made: {error}")

    def set_watched(self, watched: bool, spared: Collection[int]) -> None:
        if self._told != (watched, spared):
            self._told = watched, spared
            self.tell(SheetRunner.set_watched, watched, spared)

    def tell(self, method: Callable[..., object], *arguments: object) -> None:
        """Call a method of the runner, on the engine's thread."""

        def call(engine: Engine) -> None:
            method(engine.observer(SheetRunner) or SheetRunner(engine, on_host=self._on_host), *arguments)

        self.client.call(call)

    def tick(self, seconds: float) -> None:
        self._builder.deliver()

    def stop(self) -> None:
        """Free all that the sheets hold, and let the main loop go on."""
        if self._told:
            self.set_watched(True, set())
        if self._order:
            self._order, self._family, self._showing = None, None, False
            self.tell(SheetRunner.show, None)

    def close(self) -> None:
        self.stop()
        self._builder.close()


class Browsing:
    """The cursor, the chosen members and the maps, for as long as the sheet is of one look."""

    def __init__(
        self, source: SheetSource, settings: Settings, varied: Collection[str], notices: Notices
    ) -> None:
        self.source, self._notices = source, notices
        self.cursor: int | None = None  # the member that the pointer or the arrows are on
        self.chosen: list[int] = []
        self.sliders = {
            each.name: each for each in visible_params(settings, varied, starts=True) if each.kind == "number"
        }
        self._maps: list[Axes] = []  # each within the one before; none while the sheet is of mutations

    @property
    def status(self) -> SheetStatus | None:
        return self.source.status

    @property
    def axes(self) -> Axes | None:
        return self._maps[-1] if self._maps else None

    @property
    def spared(self) -> set[int]:
        """The members that must not be replaced under someone's eyes."""
        return {*self.chosen, *([] if self.cursor is None else [self.cursor])}

    def move(self, across: int, down: int) -> None:
        if self.status and self.cursor is not None:
            side = self.status.side
            row, col = divmod(self.cursor, side)
            self.cursor = (row + down) % side * side + (col + across) % side
        else:
            self.cursor = 0

    def choose(self, member: int | None) -> None:
        """Choose a member, or let it go if it is chosen."""
        if member is not None:
            others = [each for each in self.chosen if each != member]
            self.chosen = others if member in self.chosen else [*others, member]

    def breed(self) -> None:
        """Breed from the chosen members or, on a map, close in on them."""
        if not self.status or self.source.building:
            return
        if not self.axes:
            breed = partial(Family.breed, chosen=self.chosen, spread=self.source.spread)
            self.source.tell(SheetRunner.change, breed)
        elif members := self.chosen or self.spared:
            (across, up), side = self.axes, self.status.side
            columns, rows = [each % side for each in members], [side - 1 - each // side for each in members]
            self._maps.append((across.narrowed(columns, side), up.narrowed(rows, side)))
        else:
            self._notices.toast("First choose the members to close in on")
        self.chosen = []

    def can_go_back(self) -> bool:
        return len(self._maps) > 1 if self._maps else bool(self.status and self.status.can_go_back)

    def go_back(self) -> None:
        self.chosen = []
        if not self._maps:
            self.source.tell(SheetRunner.change, Family.go_back)
        elif len(self._maps) > 1:
            self._maps.pop()

    def show_map(self, wanted: bool) -> None:
        if wanted and len(self.sliders) < 2:
            self._notices.toast("A map needs two sliders, and this look has fewer")
        elif wanted != bool(self._maps):
            self._map(list(self.sliders)[:2] if wanted else [])

    def axis(self, index: int) -> str:
        return self.axes[index].name if self.axes else ""

    def set_axis(self, index: int, name: str) -> None:
        """Put a parameter on an axis. Naming the other's swaps the two."""
        other = self.axis(index if name == self.axis(1 - index) else 1 - index)
        self._map([other, name] if index else [name, other])

    def next_axis(self, index: int) -> None:
        names = [name for name in self.sliders if name != self.axis(1 - index) or len(self.sliders) == 2]
        self.set_axis(index, names[(names.index(self.axis(index)) + 1) % len(names)])

    def _map(self, names: list[str]) -> None:
        axes = [MapAxis(name, self.sliders[name].min, self.sliders[name].max) for name in names]
        self._maps, self.chosen = [(axes[0], axes[1])] if axes else [], []


class ContactSheet(ModelPart):
    """Keeps a sheet of the running preset going while its mode is open."""

    def __init__(self, services: Services, recorder: Recorder, looks: LookRecorder, *, on_host: bool) -> None:
        super().__init__(services)
        self._looks = looks
        self.source = SheetSource(services, self._give_up, on_host=on_host)
        self.browsing: Browsing | None = None
        self._recorder, self._was_paused = recorder, False
        self._subject: object = None

    @property
    def _is_open(self) -> bool:
        return Mode.SHEET in self.modes

    def toggle(self) -> None:
        self.modes.toggle(Mode.SHEET)
        self._follow_subject()  # at once, so that the next key is the sheet's

    def tick(self, seconds: float) -> None:
        self.source.tick(seconds)
        self._follow_subject()
        if self.browsing:
            self.source.keep_running(self.browsing.axes, self.layer.varied)
            self.source.set_watched(self._is_watched(), self.browsing.spared)

    def close(self) -> None:
        self.source.close()

    def _follow_subject(self) -> None:
        now = self.settings
        subject = self._is_open and (
            self.preset,
            self.layer.name,
            now.choices,
            now.plain_view(),
            self.snapshot.backend,
        )
        if subject != self._subject:
            self._subject = subject
            self.restart()

    def restart(self) -> None:
        if self._was_paused and not self._is_watched():
            self.client.pause()
        self.source.stop()
        if self._is_open and not visible_params(self.settings, self.layer.varied):
            self.modes.close(Mode.SHEET)
            why = " with these choices" if self.settings.choices else ""
            self.notices.toast(f"{self.layer.name or self.preset.title} has no parameter to vary{why}", 4)
            self._subject = None
        self.browsing = (
            Browsing(self.source, self.settings, self.layer.varied, self.notices) if self._is_open else None
        )
        # A sheet is there to be seen moving. The loop that was paused behind it stays where it is.
        self._was_paused = self._is_open and self.client.paused and not self._is_watched()
        if self._was_paused:
            self.source.set_watched(False, set())
            self.client.pause(False)

    def _is_watched(self) -> bool:
        """Whether the main loop must run on."""
        return bool(self._recorder.running) or self.services.has_audience()

    def _give_up(self) -> None:
        if self.browsing and self.browsing.axes:
            self.browsing.show_map(False)
        else:
            self.modes.close(Mode.SHEET)

    def breed_towards(self, path: Path | None, refused: Callable[..., object] = bool) -> None:
        """Have the sheet breed by itself towards the pattern in a picture. None stops that."""

        def aim(picture: np.ndarray | None) -> None:
            self.source.tell(SheetRunner.change, partial(Family.breed_towards, picture=picture))

        if path:
            self.jobs.loader.run(partial(images.read_colour, path), aim, refused)
        else:
            aim(None)

    def adopt(self, member: int | None) -> None:
        if member is not None and self._is_open and self.source.status:
            self._was_paused = False
            self._looks.keep_look("the choice from the contact sheet")
            self.source.tell(SheetRunner.adopt, member)
            self.client.call(bool, blocking=True)  # keys wait until the look is adopted
            self.toggle()
            self.notices.toast(f"Adopted. {self.key('undo')} takes it back")
