"""Messages, and the keys for the window as a whole."""

import textwrap

import dearpygui.dearpygui as dpg

from playground.ui import icons, keyboard, theme
from playground.ui.feature import Feature, WindowContext
from playground.ui.geometry import Point, Rect
from playground.ui.widgets import fill, inside
from playground.workspace.actions import Action
from playground.workspace.modes import Mode

_A_MOMENT = 0.4  # seconds of preparing that pass with no sign
_FADE_IN = 0.3  # seconds that the sign takes to appear
_STATUS_LINE = 400  # the width that signs leave to it, if they can


class Messages(Feature):
    def __init__(self, context: WindowContext) -> None:
        super().__init__(context)
        self._preparing = 0.0  # seconds

    def build(self) -> None:
        self._front = dpg.add_draw_node(parent=dpg.add_viewport_drawlist(front=True))

    def tick(self, seconds: float) -> None:
        busy = self.snapshot.compiling or self.workspace.services.is_loading()
        self._preparing = self._preparing + seconds if busy else 0

    @property
    def sign_strength(self) -> float:
        """How opaque the sign is that something is being prepared, from 0 to 1. A demo hides it."""
        strength = min(max((self._preparing - _A_MOMENT) / _FADE_IN, 0), 1)
        return 0 if Mode.DEMO in self.modes else strength

    def draw_last(self) -> None:
        """Line the signs and any notice up in the status bar. What does not fit there goes on the stage."""
        stage, ui, px = self.stage, self.ui, self.ui.px
        signs = list(stage.signs)
        if strength := self.sign_strength:
            signs.append(("Preparing…", theme.mixed(theme.HOVERED, theme.TEXT, strength)))
        if notice := self.notices.showing:
            text = f"{icons.TRIANGLE_ALERT}  {notice.text}" if notice.error else notice.text
            signs.append((text, theme.DANGER if notice.error else theme.TEXT))
        bar = next(dock.box for dock in self.layout.docks if dock.name == "status bar")
        row, width, rest = [], 0.0, []
        for words, color in signs:
            line = words if color == theme.DANGER else words.replace("\n", "   ·   ")
            if bar and "\n" not in line and width + (size := ui.width_of(line) + px(28)) <= bar.width:
                row.append((line, color, size))
                width += size
            else:
                rest.append((words, color))
        dpg.delete_item(self._front, children_only=True)
        stage.signs_box = None
        with inside(self._front):
            origin = self.layout.stage_box
            dpg.apply_transform(self._front, dpg.create_translation_matrix(origin.start))
            if bar and row:
                left = min(max(origin.left + (origin.width - width) / 2, px(_STATUS_LINE)), bar.width - width)
                stage.signs_box = bar._replace(left=left, width=width)
                self._line_up(row, (left - origin.left, bar.top - origin.top), bar.height)
            for words, color in rest:
                self._lay_on_stage(words, color)

    def _line_up(self, row: list[tuple[str, theme.Color, float]], at: Point, height: float) -> None:
        px, (left, top) = self.ui.px, at
        for words, color, width in row:
            chip = Rect(left + px(2), top + px(1), width - px(4), height - px(3)).rounded()
            fill(chip, theme.mixed(theme.PANEL, color, 0.2), px(6))
            self.ui.write(words, chip.centred(0, 0).start, color, (0.5, 0.5))
            self.stage.cards.append(chip)
            left += width

    def _lay_on_stage(self, text: str, color: theme.Color) -> None:
        room, px = self.stage.room, self.ui.px
        columns = max(20, int(room.width / px(8)))
        lines = [part for line in text.splitlines() for part in textwrap.wrap(line, columns)]
        at, background = (room.width / 2, room.height - px(12)), (*theme.HOVERED, 245)
        self.stage.label("\n".join(lines[:8]), at, color, (0.5, 1), (14, 7), background, card=True)


class WindowKeys(Feature):
    def actions(self) -> list[Action]:
        modes = self.modes
        return [
            Action(
                "flash_limiter", "Flash limiter", self._toggle_limiter, "K", "View",
                on=lambda: modes.flash_limiter,
            ),
            Action("panels", "Hide the panels", self._toggle_panels, "Tab", "View", divides=True),
            Action(
                "full_screen", "Full screen", self._toggle_full_screen, "F11", "View",
                on=lambda: modes.full_screen,
            ),
            Action("back", "Go back, or ask to quit", self._back, "Esc", "Help"),
        ]  # fmt: skip

    def status(self) -> str:
        return "flash limiter" if self.modes.flash_limiter else ""

    def note(self) -> list[bool]:
        return [self.modes.flash_limiter, self.modes.panels, self.modes.full_screen]

    def recall(self, note: list[bool]) -> None:
        self.modes.flash_limiter, self.modes.panels, self.modes.full_screen = note

    def _toggle_limiter(self) -> None:
        self.modes.flash_limiter = not self.modes.flash_limiter
        self.notices.toast(f"Flash limiter {'on' if self.modes.flash_limiter else 'off'}")

    def _toggle_panels(self) -> None:
        self.modes.toggle_panels()
        if not self.modes.panels:
            self.notices.toast(f"{self.key('panels')} brings the panels back", 1.5)

    def _toggle_full_screen(self) -> None:
        self.modes.full_screen = not self.modes.full_screen

    def _back(self) -> None:
        if keyboard.menu_is_open():
            dpg.focus_item(self.layout.root)
        elif not self.modes.back():
            self.modes.open(Mode.ENDING)
