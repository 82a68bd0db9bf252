"""Save and Save as, their questions, and the look's name in the window's title."""

import dearpygui.dearpygui as dpg

from playground.ui.feature import Feature, WindowContext
from playground.ui.name_prompt import ask_name
from playground.ui.widgets import close_popup, legible
from playground.workspace.actions import Action
from playground.workspace.saving import SaveQuestion


class Saving(Feature):
    def __init__(self, context: WindowContext) -> None:
        super().__init__(context)
        self._question: SaveQuestion | None = None
        self._asked_in = 0  # a frame

    def actions(self) -> list[Action]:
        saver = self.workspace.saver
        return [
            Action("save_preset", "Save", saver.save, "Ctrl+S", "File"),
            Action("save_preset_as", "Save as…", saver.ask_name, "Ctrl+Shift+S", "File"),
        ]

    def build(self) -> None:
        saver, program = self.workspace.saver, dpg.get_viewport_title()
        saver.ask = self._ask
        self.ui.watch(
            self.layout.root,
            lambda: f"{'*' * saver.unsaved}{self.snapshot.settings.preset.title[:80]} - {program}",
            lambda title: dpg.set_viewport_title(legible(title)),
        )

    def _ask(self, question: SaveQuestion) -> None:
        self.modes.close(self.modes.overlay)
        close_popup()
        self._question, self._asked_in = question, dpg.get_frame_count()

    def tick(self, seconds: float) -> None:
        # A popup that opens in the frame in which another was deleted is closed along with that one.
        if self._question and dpg.get_frame_count() > self._asked_in:
            question, self._question = self._question, None
            self._show(question)

    def _show(self, question: SaveQuestion) -> None:
        remark = "You will find it at the top of Browse."
        if question.obstacle:
            remark = f"{question.obstacle}. Replace it, or save under another name."
        ask_name(
            self.context, "Save this look", question.title, "Save", self.workspace.saver.save_as,
            remark, question.replace,
        )  # fmt: skip
