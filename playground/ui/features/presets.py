"""The Presets menu: going from preset to preset, mutation, and demo mode."""

from collections.abc import Callable
from functools import partial

import dearpygui.dearpygui as dpg

from playground.core.language.preset import Preset
from playground.formats import presets
from playground.ui import icons, theme
from playground.ui.feature import Feature
from playground.ui.geometry import Rect
from playground.ui.panes import Pane
from playground.ui.widgets import PANEL_WIDTH, Widgets, fill, stacked
from playground.workspace.actions import Action
from playground.workspace.demo import CAPTION, FADE
from playground.workspace.modes import Mode
from playground.workspace.preset_memory import SIX_MODES

FORMULA = (150, 200, 255)


def add_formula_and_experiment(
    ui: Widgets, preset: Callable[[], Preset], font: theme.Item, wrap: int
) -> None:
    """Add a preset's formula and its thing to try, each only where the preset has it."""

    def add(words: Callable[[], str], color: theme.Color) -> None:
        with dpg.group() as group:
            dpg.add_spacer(height=ui.px(2))
            ui.text(words, color, font, wrap=wrap)
        ui.shown_when(group, lambda: bool(words()))

    add(lambda: preset().formula, FORMULA)
    add(lambda: preset().experiment and f"Try: {preset().experiment}", theme.ACCENT)


class PresetSelector(Feature):
    def actions(self) -> list[Action]:
        switcher = self.workspace.switcher
        modes = [
            Action(
                f"preset.{name}", title, partial(switcher.open_named, name), str(key), "Presets",
                tab=True, on=partial(self._is, name),
            )
            for key, (name, title) in enumerate(SIX_MODES.items(), 1)
        ]  # fmt: skip
        previous, following = partial(switcher.move, -1), partial(switcher.move, 1)
        return [
            *modes,
            Action("previous_preset", "Previous preset", previous, "Up", "Presets", divides=True),
            Action("next_preset", "Next preset", following, "Down", "Presets"),
            Action("defaults", "Back to the defaults", self._restore_defaults, "Home", "Presets"),
        ]

    def _restore_defaults(self) -> None:
        self.workspace.switcher.restore_defaults()
        self.notices.toast(f"The preset as it came. {self.key('undo')} undoes that")

    def _is(self, name: str) -> bool:
        return self.preset.name == name

    def status(self) -> str:
        return self.preset.title

    def panel(self) -> None:
        ui, look = self.ui, self.ui.theme
        room = ui.px(PANEL_WIDTH - 44)
        with stacked() as header:
            ui.button(
                "",
                partial(self.jobs.loader.run, presets.listing, self._list),
                flat=True,
                name="presets",
                hint=self.workspace.actions.hint("All presets", "previous_preset", "next_preset"),
                width=ui.px(PANEL_WIDTH),
                height=ui.px(30),
            )
            title = ui.text("", font=look.title)
            mark = ui.text("•", theme.ACCENT, look.title, user_data="unsaved")
            ui.text(icons.CHEVRON_DOWN, theme.DIM, pos=(ui.px(PANEL_WIDTH - 10), ui.px(19)))
        dpg.bind_item_theme(header, look.style({"FramePadding": (0, 3)}))

        def show(words: str) -> None:
            font = look.title if ui.width_of(words, look.title) <= room else look.strong
            dpg.bind_item_font(title, font)
            dpg.set_value(title, words := ui.fitted(words, room, font))
            dpg.configure_item(mark, indent=round(ui.width_of(words, font) + ui.px(6)))

        ui.watch(title, self.status, show)
        ui.shown_when(mark, lambda: self.workspace.saver.unsaved)
        editing = self.workspace.editing
        restore = ui.button(
            f"{icons.HISTORY} Restore your unsaved work", editing.restore_left_over, name="unsaved work",
            hint="From the last time that the window was open", width=ui.px(PANEL_WIDTH),
        )  # fmt: skip
        ui.shown_when(restore, lambda: editing.left_over is not None and not editing.edited)
        self._popup = dpg.add_window(popup=True, show=False)

    def foot(self) -> None:
        ui, look = self.ui, self.ui.theme
        ui.remark(lambda: self.preset.about)
        add_formula_and_experiment(ui, lambda: self.preset, look.text, ui.px(PANEL_WIDTH))
        ui.remark(lambda: self.preset.credit, theme.FAINT, look.small)

    def _list(self, listing: list[presets.Entry]) -> None:
        """Open the list of presets, with a column for each category."""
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
                            callback=lambda _, __, entry: self.workspace.switcher.open(entry),
                        )  # fmt: skip
        dpg.configure_item(self._popup, show=True, pos=(px(14), px(88)))


class Mutation(Feature):
    def actions(self) -> list[Action]:
        return [
            Action(
                "mutate", "Mutate", self.workspace.mutator.mutate, "X", "Presets",
                enabled=lambda: bool(self.layer.varied), divides=True,
            ),
            Action("undo_mutation", "Undo the mutation", self.workspace.mutator.undo, "Shift+X", "Presets"),
        ]  # fmt: skip


class Demo(Feature):
    mode = Mode.DEMO

    def actions(self) -> list[Action]:
        demo = self.workspace.demo
        return [
            Action(
                "demo",
                "Demo mode",
                demo.toggle,
                "G",
                "Presets",
                on=self.is_open,
                divides=True,
            ),
            Action(
                "demo.previous", "Previous in the demo", lambda: demo.move(-1), "Up", enabled=self.is_open
            ),
            Action("demo.next", "Next in the demo", lambda: demo.move(1), "Down", enabled=self.is_open),
        ]

    def panes(self, panes: list[Pane]) -> list[Pane]:
        return panes[:1] if self.is_open() else panes

    def draw(self) -> None:
        age = self.workspace.demo.age
        strength = min(1, age - FADE / 2, CAPTION - age)
        if self.is_open() and strength > 0 and not self.modes.panels:
            px, box, title = self.ui.px, self.stage.room, self.snapshot.settings.preset.title
            left, top = px(40), box.height - px(84)
            card = Rect(left, top, self.ui.width_of(title, self.ui.theme.title) + px(32), px(44))
            fill(card, (*theme.STAGE, round(200 * strength)), px(8))
            color = (*theme.TEXT, round(255 * strength))
            self.ui.write(title, (left + px(16), top + px(10)), color, font=self.ui.theme.title)
