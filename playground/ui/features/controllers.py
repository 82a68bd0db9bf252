"""The panel of MIDI and OSC, and the sign that a knob or a note is being learnt."""

from functools import partial

import dearpygui.dearpygui as dpg

from playground.live import midi
from playground.live.controllers import REMOTE_ACTIONS, SCENES
from playground.ui import theme
from playground.ui.feature import Feature
from playground.ui.pickers import add_switch
from playground.ui.widgets import INSET, PANEL_WIDTH, stacked
from playground.workspace.actions import Action
from playground.workspace.controllers import Controllers
from playground.workspace.modes import Mode

_NONE = "none"


class ControllerPanel(Feature):
    mode = Mode.CONTROLLERS

    @property
    def controllers(self) -> Controllers:
        return self.workspace.controllers

    def actions(self) -> list[Action]:
        return [
            Action("controllers", "MIDI and OSC…", self.toggle, "F8", "Live", on=self.is_open, divides=True),
            Action(
                "stop_learning", "Stop learning", partial(setattr, self.controllers, "learning", None), "Esc",
                enabled=lambda: self.controllers.learning is not None,
            ),
        ]  # fmt: skip

    def status(self) -> str:
        sources = {"MIDI": self.controllers.midi, "OSC": self.controllers.osc}
        return ", ".join(name for name, source in sources.items() if source)

    def toggle(self) -> None:
        super().toggle()
        if self.is_open():
            self.controllers.list_ports()

    def draw(self) -> None:
        if learning := self.controllers.learning:
            gesture = "Play a note" if learning.kind == "note_on" else "Move a control"
            words = f"{gesture if self.controllers.midi else 'Choose a MIDI input'} for {learning.label}"
            self.stage.sign(f"{words}. {self.key('back')} cancels")

    def panel(self) -> None:
        ui, controllers = self.ui, self.controllers
        self.context.panel_title("MIDI and OSC", self.mode)
        ui.choice(
            "MIDI input", lambda: [_NONE, *controllers.ports],
            lambda: controllers.midi.port.name if controllers.midi else _NONE,
            lambda name: controllers.open_midi(None if name == _NONE else name),
        )  # fmt: skip
        usual = "Right click a slider to give it a knob."
        ui.paragraph(lambda: f"T{controllers.missing[1:]}." if controllers.missing else usual)
        dpg.add_spacer(height=ui.px(4))
        label = f"OSC on {controllers.address}"
        add_switch(ui, label, lambda: bool(controllers.osc), controllers.listen, name="OSC")
        ui.heading("Notes: click one to learn it")
        ui.rebuilt(lambda: len(self.workspace.show.scenes), self._note_rows)

    def _note_rows(self) -> None:
        names = (*SCENES[: len(self.workspace.show.scenes)], *REMOTE_ACTIONS)
        playable = [action for action in self.workspace.actions if action.name in names]
        for action in sorted(playable, key=lambda each: names.index(each.name)):
            self._note_row(action)

    def _note_row(self, action: Action) -> None:
        def note() -> str:
            notes = (note for note, name in self.controllers.notes().items() if name == action.name)
            return ", ".join(f"{midi.note_name(note)} ({note})" for note in notes)

        ui = self.ui
        with stacked():
            learn = partial(self.controllers.learn_note, action)
            ui.button("", learn, name=f"note.{action.name}", width=ui.px(PANEL_WIDTH))
            ui.text(action.label, indent=ui.px(INSET))
            figure = ui.text("", theme.DIM)
        ui.watch(figure, note, lambda words: ui.right_aligned(figure, words, PANEL_WIDTH - INSET))
