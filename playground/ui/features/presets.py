"""A preset's formula and its one thing to try, for any panel."""

import random
from collections.abc import Callable
from functools import partial
from itertools import chain, zip_longest

import dearpygui.dearpygui as dpg

from playground.analysis.mutation import mutated
from playground.core.ir.params import Setting
from playground.core.language.preset import Preset
from playground.engine import commands
from playground.formats import presets
from playground.formats.sets import Scene, SetList
from playground.formats.state import State
from playground.live.scenes import SetPlayer
from playground.ui import icons, theme
from playground.ui.feature import Feature, WindowContext
from playground.ui.panes import Pane
from playground.ui.widgets import PANEL_WIDTH, Widgets, stacked
from playground.workspace.actions import Action
from playground.workspace.modes import Mode
from playground.workspace.preset_memory import SIX_MODES
from playground.workspace.show import SetRemote

FORMULA = (150, 200, 255)
DWELL, FADE, CAPTION = 20.0, 2.0, 6.0  # seconds
_TOURED = ("showpieces", "modes", "systems")


def add_formula_and_experiment(
    ui: Widgets, preset: Callable[[], Preset], font: theme.Item, wrap: int
) -> None:
    """Each takes room only where the preset has it."""

    def add(words: Callable[[], str], color: theme.Color) -> None:
        with dpg.group() as group:
            dpg.add_spacer(height=ui.px(2))
            ui.text(words, color, font, wrap=wrap)
        ui.shown_when(group, lambda: bool(words()))

    add(lambda: preset().formula, FORMULA)
    add(lambda: preset().experiment and f"Try: {preset().experiment}", theme.ACCENT)


class PresetSelector(Feature):
    def actions(self) -> list[Action]:
        modes = [
            Action(
                f"preset.{name}",
                title,
                partial(self.context.switcher.open_named, name),
                str(key),
                "Presets",
                tab=True,
                on=partial(self._is, name),
            )
            for key, (name, title) in enumerate(SIX_MODES.items(), 1)
        ]
        return [
            *modes,
            Action(
                "previous_preset",
                "Previous preset",
                partial(self.context.switcher.move, -1),
                "Up",
                "Presets",
                divides=True,
            ),
            Action("next_preset", "Next preset", partial(self.context.switcher.move, 1), "Down", "Presets"),
            Action("defaults", "Back to the defaults", self._restore_defaults, "Home", "Presets"),
        ]

    def _restore_defaults(self) -> None:
        self.context.switcher.restore_defaults()
        self.notices.toast(f"The preset as it came. {self.key('undo_cut')} undoes that")

    def is_loading(self) -> bool:
        return self.context.switcher.copying > 0

    def tick(self, seconds: float) -> None:
        self.context.switcher.tick()

    def _is(self, name: str) -> bool:
        return self.preset.name == name

    def status(self) -> str:
        return self.preset.title

    def panel(self) -> None:
        ui, look = self.ui, self.ui.theme
        room = ui.px(PANEL_WIDTH - 30)
        with stacked() as header:
            ui.button(
                "",
                partial(self.workers.loader.run, presets.listing, self._list),
                flat=True,
                name="presets",
                hint=self.context.actions.hint("All presets", "previous_preset", "next_preset"),
                width=ui.px(PANEL_WIDTH),
                height=ui.px(30),
            )
            title = ui.text("", font=look.title)
            ui.text(icons.CHEVRON_DOWN, theme.DIM, pos=(ui.px(PANEL_WIDTH - 10), ui.px(19)))
        dpg.bind_item_theme(header, look.style({"FramePadding": (0, 3)}))

        def show(words: str) -> None:
            font = look.title if ui.width_of(words, look.title) <= room else look.strong
            dpg.bind_item_font(title, font)
            dpg.set_value(title, ui.fitted(words, room, font))

        ui.watch(title, self.status, show)
        ui.shown_when(ui.paragraph(lambda: self.preset.about), lambda: bool(self.preset.about))
        add_formula_and_experiment(ui, lambda: self.preset, look.text, ui.px(PANEL_WIDTH))
        credit = ui.text(lambda: self.preset.credit, theme.FAINT, look.small, wrap=ui.px(PANEL_WIDTH))
        ui.shown_when(credit, lambda: bool(self.preset.credit))
        self._popup = dpg.add_window(popup=True, show=False)

    def _list(self, listing: list[presets.Entry]) -> None:
        """One column for each category, read afresh, as the user's own presets come and go."""
        columns: dict[str, list[presets.Entry]] = {}
        for entry in listing:
            columns.setdefault(entry.category, []).append(entry)
        px = self.ui.px
        dpg.delete_item(self._popup, children_only=True)
        with dpg.group(horizontal=True, horizontal_spacing=px(20), parent=self._popup):
            for category, entries in columns.items():
                with dpg.group():
                    self.ui.heading(category)
                    for entry in entries:
                        dpg.add_selectable(
                            label=self.ui.fitted(entry.title, px(190)), width=px(190),
                            default_value=self._is(entry.name), user_data=entry,
                            callback=lambda _, __, entry: self.context.switcher.open(entry),
                        )  # fmt: skip
        dpg.configure_item(self._popup, show=True, pos=(px(14), px(88)))


class Mutation(Feature):
    def __init__(self, context: WindowContext) -> None:
        super().__init__(context)
        self._chance = random.Random()
        self._before: dict[str, list[dict[str, Setting]]] = {}  # by the preset's text

    def actions(self) -> list[Action]:
        return [
            Action(
                "mutate", "Mutate", self._mutate, "X", "Presets", icons.DICES,
                enabled=lambda: bool(self.settings.params), divides=True,
            ),
            Action("undo_mutation", "Undo the mutation", self._undo, "Shift+X", "Presets"),
        ]  # fmt: skip

    def _stack(self) -> list[dict[str, Setting]]:
        return self._before.setdefault(self.preset.text, [])

    def _mutate(self) -> None:
        old, params = dict(self.settings.params), self.preset.params
        self.client.send(
            commands.SetParams({name: mutated(params[name], old[name], self._chance) for name in old})
        )
        self._stack().append(old)
        self.notices.toast(f"Mutated. {self.key('undo_mutation')} takes it back")

    def _undo(self) -> None:
        if stack := self._stack():
            self.client.send(commands.SetParams(stack.pop()))
            self.notices.toast("Mutation undone")
        else:
            self.notices.toast("There is no mutation to undo")


def playlist() -> list[presets.Entry]:
    """The categories dealt in turn, so that like seldom follows like."""
    entries = [entry for entry in presets.listing() if not entry.problem]
    hands = ([entry for entry in entries if entry.category == category] for category in _TOURED)
    return list(filter(None, chain.from_iterable(zip_longest(*hands))))


class Demo(Feature):
    mode = Mode.DEMO

    def __init__(self, context: WindowContext) -> None:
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
