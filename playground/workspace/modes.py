"""The window's state machine: which modes are open, which exclude which, and what Esc leaves."""

from enum import Enum


class Mode(Enum):
    """What can be open, in the order in which Esc leaves them."""

    ENDING = "ending"
    PALETTE = "palette"
    HELP = "help"
    LIBRARY = "library"
    FILES = "files"
    PATTERNS = "patterns"
    DEMO = "demo"
    TOUR = "tour"
    EDITOR = "editor"
    ANALYSER = "analyser"
    SHEET = "sheet"
    EXPORT = "export"
    FINISH = "finish"
    CONTROLLERS = "controllers"
    SCENES = "scenes"
    MEASURES = "measures"


# One at a time, over any other mode.
OVERLAYS = {Mode.ENDING, Mode.PALETTE, Mode.HELP, Mode.LIBRARY, Mode.FILES, Mode.PATTERNS}
_LAB = {Mode.EDITOR, Mode.ANALYSER}  # may be open together

# Opening a mode closes every other, but for these.
_KEEPS = dict.fromkeys(OVERLAYS, set(Mode) - OVERLAYS) | dict.fromkeys(_LAB, _LAB | {Mode.SCENES})
_KEEPS |= {Mode.SCENES: _LAB | {Mode.CONTROLLERS, Mode.FINISH}}
_KEEPS |= {Mode.CONTROLLERS: {Mode.SCENES}, Mode.FINISH: {Mode.SCENES}}
_KEEPS |= {Mode.MEASURES: set(Mode) - OVERLAYS - {Mode.TOUR, Mode.DEMO, Mode.SHEET}}
_ALWAYS_KEPT = {Mode.MEASURES}  # a plot under the stage is in nobody's way
# Settings that a mode changes, and puts back when it closes.
_OVERRIDES = {
    Mode.TOUR: {"panels": False, "full_screen": True},
    Mode.DEMO: {"panels": False, "flash_limiter": True},
}
_IN_A_PANEL = {Mode.EDITOR, Mode.EXPORT, Mode.FINISH, Mode.CONTROLLERS, Mode.SCENES, Mode.MEASURES}
IN_THE_SIDE_PANEL = {Mode.ANALYSER, Mode.SHEET, Mode.EXPORT, Mode.FINISH, Mode.CONTROLLERS}


class Modes:
    """Which modes are open, and the switches that they affect. The window reads it in each frame."""

    def __init__(self) -> None:
        self.panels = True
        self.full_screen = False
        self.flash_limiter = False
        self._open: dict[Mode, dict[str, bool]] = {}  # each with the settings to put back

    def __contains__(self, mode: Mode | None) -> bool:
        return mode in self._open

    @property
    def overlay(self) -> Mode | None:
        """The one that covers the stage. The palette is small, and hides nothing."""
        return next(iter(self._open.keys() & OVERLAYS - {Mode.PALETTE}), None)

    @property
    def side_panel(self) -> Mode | None:
        """The mode whose controls replace the usual ones."""
        return next(iter(self._open.keys() & IN_THE_SIDE_PANEL), None)

    def in_front(self, mode: Mode) -> bool:
        """Whether a mode is open, and neither under an overlay nor hidden with the panels."""
        return mode in self and self.overlay in (None, mode) and (self.panels or mode is not Mode.EDITOR)

    def open(self, mode: Mode) -> None:
        for other in self._open.keys() - _KEEPS.get(mode, set()) - _ALWAYS_KEPT:
            self.close(other)
        self._open[mode] = {setting: getattr(self, setting) for setting in _OVERRIDES.get(mode, {})}
        self._set(_OVERRIDES.get(mode, {}))
        self.panels |= mode in _IN_A_PANEL

    def close(self, mode: Mode | None) -> None:
        if mode:
            self._set(self._open.pop(mode, {}))

    def toggle(self, mode: Mode) -> None:
        """Open or close a mode. A hidden analyser or editor comes to the front instead."""
        if self.in_front(mode) if mode in _LAB else mode in self:
            self.close(mode)
        else:
            self.open(mode)

    def toggle_panels(self) -> None:
        if Mode.TOUR in self:  # it has no room for them
            self.close(Mode.TOUR)
        else:
            self.panels = not self.panels

    def back(self) -> bool:
        """Leave the foremost mode, or else full screen. Return whether there was anything to leave."""
        if mode := next((each for each in Mode if each in self), None):
            self.close(mode)
            return True
        was_full, self.full_screen = self.full_screen, False
        return was_full

    def _set(self, settings: dict[str, bool]) -> None:
        for setting, value in settings.items():
            setattr(self, setting, value)
