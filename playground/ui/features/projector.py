"""The projector's keys, and what passes between its window and this one."""

import dearpygui.dearpygui as dpg

from playground.display.interfaces import Projector, ProjectorEvent
from playground.display.probe import DisplayError
from playground.display.routes import stay_awake
from playground.engine.fading import Surface
from playground.ui.feature import Feature, WindowContext
from playground.ui.keyboard import SHOW_ACTIONS
from playground.workspace.actions import Action
from playground.workspace.modes import Mode

_USUAL_SHAPE = (1080, 1920)  # until the projector has said what its own is


class Projection(Feature):
    def __init__(self, context: WindowContext) -> None:
        super().__init__(context)
        self._projector: Projector | None = None
        self._screen = context.workspace.rig.projector or ""
        self._vsync = dpg.is_viewport_vsync_on()

    def actions(self) -> list[Action]:
        return [
            Action("projector", "Projector", self._toggle, "F12", "Live", on=self.has_audience, divides=True),
            Action(
                "projector.move", "Projector to the next screen", self._move, "Shift+F12", "Live",
                enabled=self.has_audience,
            ),
        ]  # fmt: skip

    def has_audience(self) -> bool:
        return self._projector is not None

    def status(self) -> str:
        return "projector" if self._projector else ""

    def build(self) -> None:
        if self.workspace.rig.projector is not None:
            with self.notices.guard():
                self._toggle()

    def note(self) -> list[str] | None:
        return [self._screen] if self._projector else None

    def recall(self, note: list[str]) -> None:
        if not self._projector:
            (self._screen,) = note
            self._toggle()

    def _toggle(self) -> None:
        if self._projector:
            self.close()
            self.notices.announce("Projector closed")
            return
        screen, self._screen = self._screen, ""  # one that is not there is not asked for again
        self._projector = self.context.display.open_projector(screen, vsync=self._vsync)
        self._screen, self.stage.projector = screen, Surface(_USUAL_SHAPE, whole=True)
        # Only one window may wait for its screen, and the audience's is the one that must not tear.
        dpg.set_viewport_vsync(self._vsync and not self._projector.paces)

    def _move(self) -> None:
        if self._projector:
            self._projector.next_screen()

    def tick(self, seconds: float) -> None:
        for event in self._projector.events() if self._projector else ():
            if self._projector:
                self._hear(event)

    def draw(self) -> None:
        if self._projector:
            self._projector.show(self.snapshot.main_picture, limited=self.modes.flash_limiter)
            stay_awake()

    def _hear(self, event: ProjectorEvent) -> None:
        match event:
            case ProjectorEvent("placed", where):
                self.notices.announce(f"Projector {where}. {self.key('projector')} closes it")
            case ProjectorEvent("sized", shape=shape):
                self.stage.projector = Surface(shape, whole=True)
            case ProjectorEvent("closed"):
                self._toggle()
            case ProjectorEvent("failed", reason):
                self._screen = ""
                self.close()
                raise DisplayError(reason)
            case ProjectorEvent("key", "Esc") if Mode.ENDING in self.modes:  # it may be covering the question
                self._toggle()
            case ProjectorEvent("key", "Esc"):
                self.modes.open(Mode.ENDING)
            case ProjectorEvent("key", key):
                self._press(key)

    def _press(self, key: str) -> None:
        for action in reversed(list(self.workspace.actions)):
            if action.key == key and action.name in SHOW_ACTIONS and action.enabled():
                action.run()
                return

    def close(self) -> None:
        projector, self._projector, self.stage.projector = self._projector, None, None
        if projector:
            dpg.set_viewport_vsync(self._vsync)
            projector.close()
