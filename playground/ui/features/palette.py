"""The command palette: a box that finds any action, preset or slider by its name."""

import string
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

import dearpygui.dearpygui as dpg

from playground.formats import presets
from playground.live.controllers import SCENES
from playground.ui import icons, keyboard, theme
from playground.ui.feature import Feature, Slider, WindowContext
from playground.ui.geometry import Rect
from playground.ui.widgets import INSET, PANEL_WIDTH, ROW, stacked
from playground.workspace.actions import Action
from playground.workspace.finding import matches
from playground.workspace.modes import Mode
from playground.workspace.other_words import OTHER_WORDS

_WIDTH, _ROWS, _MARGIN, _TOP = 440, 8, 10, 48
_NUDGE = 0.02  # of a slider, for each press of Left or Right
_SUGGESTED = ("library", "open", "layer.add_text", "finish", "analyser", "sheet", "sound", "tour")


@dataclass(frozen=True)
class PaletteEntry:
    label: str
    keywords: str
    aside: str  # its key, or where it belongs
    run: Callable[[], object] = bool
    key: str = ""
    enabled: bool = True
    slider: Slider | None = None
    other_words: str = ""


class CommandPalette(Feature):
    mode = Mode.PALETTE

    def __init__(self, context: WindowContext) -> None:
        super().__init__(context)
        self._presets: list[presets.Entry] = []
        self._found: list[PaletteEntry] = []
        self._value = ""  # what was typed after a slider's name
        self._cursor = 0
        self._searched: object = None
        self._showing = self._entering = False

    def actions(self) -> list[Action]:
        typing = (*string.ascii_uppercase, *string.digits, "Space", "Up", "Down", "Left", "Right", "Tab")
        return [
            Action("palette", "Find anything…", self.toggle, "Ctrl+K", "Help", on=self.is_open),
            # The box takes a frame or two to get the keys, which must do nothing else meanwhile.
            Action("palette.type", "Type in the palette", bool, other_keys=typing, enabled=self.is_open),
        ]

    def toggle(self) -> None:
        super().toggle()
        if self.is_open():
            self.jobs.loader.run(presets.listing, partial(setattr, self, "_presets"))

    def build(self) -> None:
        ui, px = self.ui, self.ui.px
        with dpg.window(no_title_bar=True, no_move=True, autosize=True, show=False) as self._window:
            self._box = dpg.add_input_text(
                hint=f"{icons.SEARCH}  Find an action, a preset or a slider", width=px(_WIDTH),
                user_data="palette search",
            )  # fmt: skip
            ui.rebuilt(lambda: (self.is_open() and self._searched, self.preset), self._rows)
            ui.text(self._advice, theme.FAINT, ui.theme.small, indent=px(INSET))
        lengths: theme.Lengths = {"WindowPadding": (_MARGIN, _MARGIN), "ItemSpacing": (4, 4)}
        dpg.bind_item_theme(self._window, ui.theme.style(lengths, Border=theme.FILLED))
        dpg.bind_item_theme(self._box, ui.theme.style({"FramePadding": (INSET, 9)}))

    def _entries(self) -> Iterator[PaletteEntry]:
        tabs = {each.name: each.key_label for each in self.workspace.actions if each.tab}
        for feature in self.context.features:
            for slider in feature.sliders():
                yield PaletteEntry(
                    slider.label, f"{slider.place} {slider.param.help}", slider.place, slider=slider
                )
        for action in self.workspace.actions:
            if (action.menu and not action.tab) or (action.name in SCENES and action.enabled()):
                yield _entry(action)
        for each in self._presets:
            run, key = partial(self.workspace.switcher.open, each), tabs.get(f"preset.{each.name}", "")
            words = f"preset {each.name} {each.category} {each.about}"
            yield PaletteEntry(each.title, words, each.category.capitalize(), run, key)

    def _search(self, typed: str) -> None:
        entries, (name, _, last) = list(self._entries()), typed.strip().rpartition(" ")
        sliders = [each for each in entries if each.slider and each.slider.takes(last)]
        if named := matches(sliders, name):
            found, self._value = named, last
        elif typed.strip():
            found, self._value = sorted(matches(entries, typed), key=lambda each: not each.enabled), ""
        else:
            found, self._value = [_entry(self.workspace.actions[each]) for each in _SUGGESTED], ""
        self._found, self._cursor = found[:_ROWS], 0

    def _rows(self) -> None:
        if self.is_open() and self._searched == self._state():
            for index, entry in enumerate(self._found):
                self._row(index, entry)

    def _row(self, index: int, entry: PaletteEntry) -> None:
        ui, px = self.ui, self.ui.px
        with stacked():
            if entry.slider:
                with dpg.group():
                    entry.slider.add()
                with dpg.group(indent=px(PANEL_WIDTH + 4)):
                    self._button(index, entry, _WIDTH - PANEL_WIDTH - 4)
            else:
                self._button(index, entry, _WIDTH)
                label = ui.fitted(entry.label, px(PANEL_WIDTH))
                ui.text(label, theme.TEXT if entry.enabled else theme.FAINT, indent=px(INSET))
            key_width = (ui.width_of(entry.key) / ui.theme.scale + 12) * bool(entry.key)
            aside = ui.fitted(entry.aside, px(_WIDTH - PANEL_WIDTH - 3 * INSET - key_width))
            ui.right_aligned(ui.text("", theme.FAINT), aside, _WIDTH - INSET - key_width)
            ui.right_aligned(ui.text("", theme.ACCENT), entry.key, _WIDTH - INSET)

    def _button(self, index: int, entry: PaletteEntry, width: int) -> None:
        self.ui.button(
            "", partial(self._choose, index), name=f"found {entry.label}", flat=True,
            on=lambda: self._cursor == index, width=self.ui.px(width), height=self.ui.px(ROW),
        )  # fmt: skip

    def _advice(self) -> str:
        if not self._found:
            return "Nothing has that name."
        if not (slider := self._found[self._cursor].slider):
            return "Up and Down choose, Enter does it, and Esc goes back"
        if self._value:
            return self.ui.fitted(f"Enter sets {slider.label} to {self._value}", self.ui.px(_WIDTH))
        return "Drag it, press Left or Right, or type a value after its name"

    def _choose(self, index: int) -> None:
        entry, self._cursor = self._found[index], index
        if not entry.enabled:
            self.notices.toast(f"{entry.label.rstrip('…')} has nothing to act on just now")
        elif not entry.slider:
            self._leave()  # first, as the action may take the focus
            entry.run()
        elif self._value:
            entry.slider.write(entry.slider.param.checked(self._value))
            self.notices.toast(f"{entry.label} is {self._value}")
            self._leave()

    def _leave(self) -> None:
        self.modes.close(self.mode)
        self._showing = self._entering = False
        dpg.hide_item(self._window)
        if not self.modes.overlay:
            dpg.focus_item(self.layout.root)

    def _state(self) -> object:
        return dpg.get_value(self._box), self.preset, self.layer, self._presets

    def tick(self, seconds: float) -> None:
        if not self.is_open():
            if self._showing:
                self._leave()
            return
        px = self.ui.px
        left = max(0, dpg.get_viewport_client_width() - px(_WIDTH + 3 * _MARGIN))  # beside the main picture
        dpg.configure_item(self._window, pos=(left, px(_TOP)), show=True)
        if not self._showing:
            self._showing, self._searched = True, None
            dpg.set_value(self._box, "")
            dpg.focus_item(self._box)
        elif not self._take_input():
            self._leave()
            return
        if self._searched != self._state():
            self._searched = self._state()
            self._search(dpg.get_value(self._box))
        if self._entering and not self.jobs.loader.busy:
            self._entering = False
            if self._found:
                self._choose(self._cursor)

    def _take_input(self) -> bool:
        """Follow the keys, which the box keeps from the table of actions. Return whether to stay open."""
        if (key := keyboard.ending_key(self._box)) == "Esc":
            return False
        if key or dpg.is_item_deactivated(self._box):
            self._entering |= key == "Enter"
        elif dpg.is_item_active(self._box):
            self._follow_arrows()
        elif not (dpg.is_mouse_button_down(dpg.mvMouseButton_Left) or keyboard.is_taken()):
            dpg.focus_item(self._box)
        box = Rect(*dpg.get_item_pos(self._window), *dpg.get_item_rect_size(self._window))
        clicked = dpg.is_mouse_button_clicked(dpg.mvMouseButton_Left) and not keyboard.menu_is_open()
        x, y = dpg.get_mouse_pos(local=False)
        return not clicked or box.holds((x, y))

    def _follow_arrows(self) -> None:
        down = dpg.is_key_pressed(dpg.mvKey_Down) - dpg.is_key_pressed(dpg.mvKey_Up)
        right = dpg.is_key_pressed(dpg.mvKey_Right) - dpg.is_key_pressed(dpg.mvKey_Left)
        if self._found:
            self._cursor = (self._cursor + down) % len(self._found)
            if right and (slider := self._found[self._cursor].slider):
                slider.nudge(right * _NUDGE)


def _entry(action: Action) -> PaletteEntry:
    keywords = f"{action.name} {action.menu} {action.key_label}"
    return PaletteEntry(
        action.label, keywords, action.menu, action.run, action.key_label, action.enabled(),
        other_words=OTHER_WORDS.get(action.name, ""),
    )  # fmt: skip
