"""Demo mode, which tours the presets unattended."""

from functools import partial
from itertools import chain, zip_longest

from playground.formats import presets
from playground.formats.sets import Scene, SetList
from playground.formats.state import State
from playground.live.scenes import SetPlayer
from playground.workspace.modes import Mode
from playground.workspace.part import ModelPart, Services
from playground.workspace.show import SetRemote
from playground.workspace.switcher import PresetSwitcher

DWELL, FADE, CAPTION = 20.0, 2.0, 6.0  # seconds
_TOURED = ("showpieces", "modes", "systems")


def playlist() -> list[presets.Entry]:
    """The presets to show, with the categories dealt in turn, so that like seldom follows like."""
    entries = [entry for entry in presets.listing() if not entry.problem]
    hands = ([entry for entry in entries if entry.category == category] for category in _TOURED)
    return list(filter(None, chain.from_iterable(zip_longest(*hands))))


class DemoPlayer(ModelPart):
    """Demo mode: a set list of the presets, each fading into the next."""

    def __init__(self, services: Services, switcher: PresetSwitcher) -> None:
        super().__init__(services)
        self._switcher = switcher
        self.age = 0.0  # of the preset that is showing
        self._set: SetRemote | None = None
        self._showing: State | None = None
        self._faults = 0

    def toggle(self) -> None:
        self.modes.toggle(Mode.DEMO)
        if Mode.DEMO in self.modes:
            self.age, self._showing, self._faults = 0, None, self.snapshot.faults
            self.client.pause(False)
            self.notices.toast(
                f"Demo mode. {self.key('demo.next')} skips ahead, {self.key('back')} leaves", 4
            )
            self._stop()
            self.jobs.loader.run(playlist, self._read)

    def _read(self, entries: list[presets.Entry]) -> None:
        """Read the presets' states. The one that is running is not shown twice in a row."""
        entries = sorted(entries, key=lambda entry: entry is entries[0] and entry.name == self.preset.name)
        self.jobs.loader.run(self._switcher.as_left(entries), partial(self._start, entries))

    def _start(self, entries: list[presets.Entry], states: list[State]) -> None:
        def started(player: SetPlayer) -> None:
            self._set = SetRemote(self.services, self._switcher, player)

        scenes = (
            Scene(each.title, state, FADE, "seconds", DWELL)
            for each, state in zip(entries, states, strict=True)
        )
        self.client.call(partial(SetPlayer, set_list=SetList(tuple(scenes)), ahead=1), started, blocking=True)

    def _stop(self) -> None:
        if self._set:
            player, self._set = self._set.player, None
            self.client.call(lambda engine: engine.detach(player))

    def tick(self, seconds: float) -> None:
        if Mode.DEMO not in self.modes:
            self._stop()
        elif self._set:
            status = self._set.status
            if status.state is not self._showing:
                self.age, self._showing, self._faults = 0, status.state, self.snapshot.faults
            self.age += 0 if self.client.paused else seconds
            # The set's own timer does not count the first preset, nor one that a key has gone to.
            if self.snapshot.faults != self._faults or (self.age >= DWELL and not status.running):
                self.move(1)
            self._set.tick(seconds)

    def move(self, by: int) -> None:
        self.age, self._faults = CAPTION, self.snapshot.faults  # the next caption waits for its picture
        if self._set:
            with self.services.undo.ignoring():
                self._set.move(by)
