"""Going from preset to preset: the six modes' keys, previous and next, and the list."""

from functools import partial

import dearpygui.dearpygui as dpg

from playground.formats import presets
from playground.ui import icons, theme
from playground.ui.actions import Action
from playground.ui.feature import Feature
from playground.ui.lab.captions import add_formula_and_experiment
from playground.ui.preset_memory import SIX_MODES
from playground.ui.widgets import PANEL_WIDTH, stacked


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
