"""Demo mode: a set list of the presets, each fading into the next."""

from functools import partial
from itertools import chain, zip_longest

import dearpygui.dearpygui as dpg

from playground.formats import presets
from playground.formats.sets import Scene, SetList
from playground.formats.state import State
from playground.live.scenes import SetPlayer
from playground.ui import icons, theme
from playground.ui.actions import Action
from playground.ui.feature import Context, Feature
from playground.ui.modes import Mode
from playground.ui.panes import Pane
from playground.ui.show import SetRemote

DWELL, FADE, CAPTION = 20.0, 2.0, 6.0  # seconds
_TOURED = ("showpieces", "modes", "systems")


def playlist() -> list[presets.Entry]:
    """The categories dealt in turn, so that like seldom follows like."""
    entries = [entry for entry in presets.listing() if not entry.problem]
    hands = ([entry for entry in entries if entry.category == category] for category in _TOURED)
    return list(filter(None, chain.from_iterable(zip_longest(*hands))))


class Demo(Feature):
    mode = Mode.DEMO

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._set: SetRemote | None = None
        self._opening = False
        self._age = 0.0  # of the preset that is showing
        self._showing: State | None = None
        self._faults = 0

    def actions(self) -> list[Action]:
        return [
            Action("demo", "Demo mode", self.toggle, "G", "Presets", icons.PRESENTATION, on=self.is_open),
            Action(
                "demo.previous", "Previous in the demo", lambda: self._move(-1), "Up", enabled=self.is_open
            ),
            Action("demo.next", "Next in the demo", lambda: self._move(1), "Down", enabled=self.is_open),
        ]

    def toggle(self) -> None:
        super().toggle()
        if self.is_open():
            self._age, self._showing, self._faults = 0, None, self.snapshot.faults
            self.client.pause(False)
            self.notices.toast(
                f"Demo mode. {self.key('demo.next')} skips ahead, {self.key('back')} leaves", 4
            )
            self._stop()
            self.workers.loader.run(playlist, self._read)

    def is_loading(self) -> bool:
        return self._opening

    def _read(self, entries: list[presets.Entry]) -> None:
        """The preset that is running is not shown twice in a row."""
        entries = sorted(entries, key=lambda entry: entry is entries[0] and entry.name == self.preset.name)
        self.workers.loader.run(self.context.switcher.as_left(entries), partial(self._start, entries))

    def _start(self, entries: list[presets.Entry], states: list[State]) -> None:
        def started(player: SetPlayer) -> None:
            self._set, self._opening = SetRemote(self.client, self.context.switcher, player), False

        scenes = (
            Scene(each.title, state, FADE, "seconds", DWELL)
            for each, state in zip(entries, states, strict=True)
        )
        self._opening = True
        self.client.call(partial(SetPlayer, set_list=SetList(tuple(scenes)), ahead=1), started)

    def _stop(self) -> None:
        if self._set:
            player, self._set = self._set.player, None
            self.client.call(lambda engine: engine.detach(player))

    def tick(self, seconds: float) -> None:
        if not self.is_open():
            self._stop()
        elif self._set:
            status = self._set.status
            if status.state is not self._showing:
                self._age, self._showing, self._faults = 0, status.state, self.snapshot.faults
            self._age += 0 if self.client.paused else seconds
            # The set's own timer does not count the first preset, nor one that a key has gone to.
            if self.snapshot.faults != self._faults or (self._age >= DWELL and not status.running):
                self._move(1)
            self._set.tick()

    def _move(self, by: int) -> None:
        self._age, self._faults = CAPTION, self.snapshot.faults  # the next caption waits for its picture
        if self._set:
            self._set.move(by)

    def panes(self, panes: list[Pane]) -> list[Pane]:
        return panes[:1] if self.is_open() else panes

    def draw(self) -> None:
        strength = min(1, self._age - FADE / 2, CAPTION - self._age)
        if self.is_open() and strength > 0 and not self.modes.panels:
            px, box, title = self.ui.px, self.stage.room, self.snapshot.settings.preset.title
            left, top = px(40), box.height - px(84)
            end = (left + self.ui.width_of(title, self.ui.theme.title) + px(32), top + px(44))
            fill = (*theme.STAGE, round(200 * strength))
            dpg.draw_rectangle((left, top), end, color=theme.CLEAR, fill=fill, rounding=px(8))
            color = (*theme.TEXT, round(255 * strength))
            words = dpg.draw_text((left + px(16), top + px(10)), title, color=color, size=px(24))
            dpg.bind_item_font(words, self.ui.theme.title)
