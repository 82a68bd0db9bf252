"""The window as a whole: the flash limiter, hiding the panels, full screen, and the way out."""

import dearpygui.dearpygui as dpg

from playground.ui import icons, keyboard
from playground.ui.actions import Action
from playground.ui.feature import Feature
from playground.ui.modes import Mode


class Viewport(Feature):
    def actions(self) -> list[Action]:
        modes = self.modes
        return [
            Action(
                "flash_limiter", "Flash limiter", self._toggle_limiter, "K", "View",
                on=lambda: modes.flash_limiter,
            ),
            Action("panels", "Hide the panels", self._toggle_panels, "Tab", "View", divides=True),
            Action(
                "full_screen", "Full screen", self._toggle_full_screen, "F11", "View", icons.MAXIMIZE,
                on=lambda: modes.full_screen,
            ),
            Action("quit", "Quit", dpg.stop_dearpygui, menu="File", divides=True),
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
