"""Ways back: rewinding through the recent past, and mutations that can be taken back."""

import random
from collections.abc import Callable

from playground.analysis.mutation import mutated
from playground.engine import commands
from playground.engine.engine import Engine
from playground.timeline.history import CUTS, History, HistoryStatus
from playground.timeline.log import Moment
from playground.workspace.look_steps import LookRecorder
from playground.workspace.part import ModelPart, Services
from playground.workspace.unused import UnusedParams

_MUTATION = "mutation"  # a kind of step of undo
_STRIDE = 1.0  # seconds for each press of Left
_EMPTY = HistoryStatus(0, 0, 0, (), rewound=False, can_undo=False, fits=True)


class Rewinder(ModelPart):
    """Moves through the history that the engine keeps. Every move pauses the loop."""

    def __init__(self, services: Services) -> None:
        super().__init__(services)
        self.client.call(History)
        self._sought: float | None = None  # a place that has not been asked for yet

    @property
    def status(self) -> HistoryStatus:
        return self.snapshot.status(HistoryStatus) or _EMPTY

    def can_undo_cut(self) -> bool:
        return self.status.can_undo or self.client.is_waiting_for(CUTS)

    def rewind(self) -> None:
        self._go(lambda history: history.earlier(_STRIDE))

    def step_back(self) -> None:
        self._go(History.previous_step)

    def undo_cut(self) -> None:
        """Go back to just before the last reset or change of preset."""
        self._go(
            lambda history: max((cut for cut in history.cuts() if cut < history.now), default=history.now)
        )

    def go_to_latest(self) -> None:
        self._go(lambda history: history.end)

    def seek(self, seconds: float) -> None:
        """Go to a place on the timeline. Of the places that a drag gives during a move, the last is taken."""
        self._sought = seconds
        self.tick(0)

    def tick(self, seconds: float) -> None:
        if (place := self._sought) is not None and not self.client.is_blocked:
            self._sought = None
            self._go(lambda history: history.at(place), dragged=True)

    def _go(self, destination: Callable[[History], Moment], *, dragged: bool = False) -> None:
        def go(engine: Engine) -> int | None:
            history = engine.observer(History)
            assert history
            if (moment := destination(history)) == history.now:
                return None
            history.go_to(moment)
            return engine.step

        def arrived(step: int | None) -> None:
            if step is not None:
                self.notices.toast(f"Step {step:,}. {self.key('pause')} goes on from here")
            elif not self.status.fits:
                self.notices.toast(
                    "No history is kept: neither memory nor disk has room for two keyframes", 5
                )
            elif not dragged and self.status.now == self.status.start:
                self.notices.toast("This is as far back as history goes")

        if self.settings.cueing and not self.client.paused:
            self.notices.toast(
                f"Going back would stop the audience's look too. {self.key('pause')} allows it", 4
            )
            return
        self.client.pause()
        self.client.call(go, arrived, blocking=True)


class Mutator(ModelPart):
    """Jogs the selected layer's parameters that are in use, within their ranges, and takes that back."""

    def __init__(self, services: Services, looks: LookRecorder, unused: UnusedParams) -> None:
        super().__init__(services)
        self._looks, self._unused, self._chance = looks, unused, random.Random()

    @property
    def can_undo(self) -> bool:
        return self.services.undo.latest(self._looks.of_kind(_MUTATION)) is not None

    def mutate(self) -> None:
        params, old = self.preset.params, self.settings.params
        read = (name for name in self.layer.varied if self._unused.need_of(name) is None)
        new = {name: mutated(params[name], old[name], self._chance) for name in read}
        self._looks.send(commands.SetParams(new), "the mutation", _MUTATION)
        self.notices.toast(f"Mutated. {self.key('undo_mutation')} takes it back")

    def undo(self) -> None:
        if not self.services.undo.undo(self._looks.of_kind(_MUTATION)):
            self.notices.toast("There is no mutation to undo")
