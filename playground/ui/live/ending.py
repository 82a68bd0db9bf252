"""The question that Esc asks before it quits."""

import dearpygui.dearpygui as dpg

from playground.ui import theme
from playground.ui.actions import Action
from playground.ui.feature import Feature
from playground.ui.modes import Mode
from playground.ui.widgets import inside

_SIZE = (340, 130)


class Ending(Feature):
    mode = Mode.ENDING

    def actions(self) -> list[Action]:
        return [Action("end_show", "Quit, when asked", dpg.stop_dearpygui, "Enter", enabled=self.is_open)]

    def _is_show(self) -> bool:
        return any(feature.has_audience() for feature in self.context.features)

    def build(self) -> None:
        ui, px, hint = self.ui, self.ui.px, self.context.actions.hint
        with inside(self.layout.overlay(self.mode, no_scrollbar=True)), dpg.group() as question:
            ui.text(lambda: "End the show?" if self._is_show() else "Quit?", font=ui.theme.title)
            ui.text(f"Next time, {self.key('resume')} brings your work back.", theme.DIM)
            dpg.add_spacer(height=px(8))
            with dpg.group(horizontal=True):
                ui.button(hint("Carry on", "back"), self.toggle, name="carry on", on=lambda: True)
                ui.button(hint("Quit", "end_show"), dpg.stop_dearpygui, name="end the show")
        ui.watch(
            question,
            lambda: self.layout.stage_box,
            lambda box: dpg.set_item_pos(
                question, [(box.width - px(_SIZE[0])) / 2, (box.height - px(_SIZE[1])) / 2]
            ),
        )
