"""Going from preset to preset: the six modes' keys, previous and next, and the list."""

from functools import partial

import dearpygui.dearpygui as dpg

from playground.engine import commands
from playground.files import presets
from playground.language.preset import Preset
from playground.language.reader import read_preset
from playground.ui import icons, theme
from playground.ui.actions import Action
from playground.ui.feature import Desk, Feature
from playground.ui.widgets import PANEL_WIDTH, stacked

MODES = {
    "direct": "Direct", "cross": "Cross", "interference": "Interference",
    "convolution": "Convolution", "fft": "FFT", "scan": "Scan",
}  # fmt: skip


class Switching(Feature):
    def __init__(self, desk: Desk) -> None:
        super().__init__(desk)
        self._carried: dict[str, float] = {}
        self._refused: str | None = None  # Up and Down go on from a preset that would not load

    def actions(self) -> list[Action]:
        modes = [
            Action(
                title,
                partial(self._open_named, name),
                str(key),
                "Presets",
                tab=True,
                on=partial(self._is, name),
            )
            for key, (name, title) in enumerate(MODES.items(), 1)
        ]
        return [
            *modes,
            Action("Previous preset", partial(self._move, -1), "Up", "Presets", divides=True),
            Action("Next preset", partial(self._move, 1), "Down", "Presets"),
        ]

    def _is(self, name: str) -> bool:
        return self.engine.preset.name == name

    def _open_named(self, name: str) -> None:
        self.open(presets.find(name))

    def _move(self, by: int) -> None:
        entries = presets.listing()
        names = [entry.name for entry in entries]
        current = self._refused or self.engine.preset.name
        self.open(entries[(names.index(current) + by) % len(names) if current in names else 0])

    def open(self, entry: presets.Entry) -> None:
        """Between modes, the fields and the moved parameters carry on. Anything else starts afresh."""
        self._refused = entry.name
        old, new = self.engine.preset, read_preset(entry.text, entry.path.name)
        if old.name in MODES and new.name in MODES:
            moved = self._moved(new)
            self.engine.apply(commands.LoadPreset(new.text, entry.path.name, keep_fields=True, params=moved))
        else:
            moved = {}
            shape = new.shape if self.engine.shape == old.shape else None  # a size that was chosen stays
            self.engine.apply(commands.LoadPreset(new.text, entry.path.name, shape=shape))
        self._carried, self._refused = moved, None

    def _moved(self, new: Preset) -> dict[str, float]:
        """Only those that fit the new mode's sliders: a turn that suits one mode would tear another apart."""
        old = self.engine.preset.params
        return {
            name: value
            for name, value in self.engine.params.items()
            if value != old[name].value or value == self._carried.get(name)
            if name in new.params and new.params[name].min <= value <= new.params[name].max
        }

    def status(self) -> str:
        return self.engine.preset.title

    def panel(self) -> None:
        ui, look = self.ui, self.ui.theme
        room = ui.px(PANEL_WIDTH - 30)
        with stacked() as header:
            ui.button(
                "",
                self._list,
                flat=True,
                hint="All presets  (Up, Down)",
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
        ui.shown_when(ui.paragraph(lambda: self.engine.preset.about), lambda: bool(self.engine.preset.about))
        credit = ui.text(lambda: self.engine.preset.credit, theme.FAINT, look.small, wrap=ui.px(PANEL_WIDTH))
        ui.shown_when(credit, lambda: bool(self.engine.preset.credit))
        self._popup = dpg.add_window(popup=True, show=False)

    def _list(self) -> None:
        """One column for each category, read afresh, as the user's own presets come and go."""
        columns: dict[str, list[presets.Entry]] = {}
        for entry in presets.listing():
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
                            callback=lambda _, __, entry: self.open(entry),
                        )  # fmt: skip
        dpg.configure_item(self._popup, show=True, pos=(px(14), px(88)))
