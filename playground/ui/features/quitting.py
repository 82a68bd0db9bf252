"""Quitting, and the question before it, which also keeps an unfinished video or loop from being lost."""

import dearpygui.dearpygui as dpg

from playground.ui import theme
from playground.ui.feature import Feature, WindowContext
from playground.ui.geometry import Rect
from playground.ui.widgets import inside
from playground.workspace.actions import Action
from playground.workspace.export import ExportTask
from playground.workspace.modes import Mode

_WIDTH, _WIDTH_WITH_FILMS, _HEIGHT = 340, 455, 130


class QuitQuestion(Feature):
    mode = Mode.ENDING

    def __init__(self, context: WindowContext) -> None:
        super().__init__(context)
        self._awaited: list[ExportTask] = []  # the window closes once all these are saved

    @property
    def _films(self) -> list[ExportTask]:
        return self.workspace.exporter.unfinished_films

    def actions(self) -> list[Action]:
        return [
            Action("quit", "Quit", self._quit_or_ask, menu="File", divides=True),
            Action("end_show", "Quit, when asked", self._confirm, "Enter", enabled=self.is_open),
        ]

    def build(self) -> None:
        ui, px, hint = self.ui, self.ui.px, self.workspace.actions.hint

        def centre(stage: Rect, width: int) -> None:
            dpg.set_item_pos(question, [max(0, stage.width - width) / 2, (stage.height - px(_HEIGHT)) / 2])

        with inside(self.layout.overlay(self.mode, no_scrollbar=True)), dpg.group() as question:
            ui.text(self._heading, font=ui.theme.title, user_data="quit question")
            ui.text(self._remark, theme.DIM)
            dpg.add_spacer(height=px(8))
            with dpg.group(horizontal=True):
                ui.button(hint("Carry on", "back"), self.toggle, name="carry on")
                ui.button(
                    lambda: hint("Quit when it is saved" if self._films else "Quit", "end_show"),
                    self._confirm, name="end the show", on=lambda: True,
                )  # fmt: skip
                give_up = ui.button("Discard it and quit", dpg.stop_dearpygui, name="discard and quit")
        ui.shown_when(give_up, lambda: bool(self._films))
        ui.watch(
            question,
            lambda: (self.layout.stage_box, px(_WIDTH_WITH_FILMS if self._films else _WIDTH)),
            lambda sizes: centre(*sizes),
        )
        ui.watch(
            self.layout.root,
            lambda: bool(self._films),
            lambda asks: dpg.configure_viewport(0, disable_close=asks),
        )
        dpg.set_exit_callback(lambda: self._quit_or_ask())  # the close button, while it is disabled

    def _heading(self) -> str:
        if self._awaited:
            return "Quitting once it is saved…"
        return "End the show?" if self.workspace.services.has_audience() else "Quit?"

    def _remark(self) -> str:
        if not self._films:
            return f"Next time, {self.key('resume')} brings your work back."
        return "\n".join(
            f"The {film.kind} is still being made" + (f": {film.done:.0%}" if film.done else "")
            for film in self._films
        )

    def _quit_or_ask(self) -> None:
        if not self._films:
            dpg.stop_dearpygui()
        elif not self.is_open():
            self.modes.open(Mode.ENDING)

    def _confirm(self) -> None:
        if self._films:
            self._awaited = self._films
        else:
            dpg.stop_dearpygui()

    def tick(self, seconds: float) -> None:
        if not self.is_open():
            self._awaited = []
        elif self._awaited and not self._films:
            if all(film.is_saved for film in self._awaited):
                dpg.stop_dearpygui()
            else:  # stay, so that the reason can be read
                self.modes.close(self.mode)
