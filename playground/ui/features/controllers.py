"""MIDI and OSC in the window: opening them, hearing them, and learning knobs and notes."""

from contextlib import suppress
from functools import partial
from typing import Any

import dearpygui.dearpygui as dpg

from playground.errors import PlaygroundError
from playground.live import midi, osc
from playground.live.controllers import REMOTE_ACTIONS, SCENES, ControllerError, Mailbox, Tempo
from playground.ui import theme
from playground.ui.feature import Feature, WindowContext
from playground.ui.pickers import add_switch
from playground.ui.widgets import INSET, PANEL_WIDTH, stacked
from playground.workspace.actions import Action
from playground.workspace.controllers import Cues
from playground.workspace.modes import Mode
from playground.workspace.show import Learning

_NONE = "none"
_LOOK_EVERY = 1.0  # seconds, for a device that has come or gone


class Controllers(Feature):
    mode = Mode.CONTROLLERS

    def __init__(self, context: WindowContext) -> None:
        super().__init__(context)
        self._show, self._cues = (
            context.show,
            Cues(self.client, context.show, context.actions, context.is_loading),
        )
        self._midi: midi.MidiInput | None = None
        self._osc: osc.OscInput | None = None
        self._address = self._show.rig.osc or osc.Address(osc.LOCAL, osc.PORT)
        self._ports: list[str] = []
        self._missing = ""  # why there are none
        self._lost: str | None = None  # a device that has gone, and is opened again when it is back
        self._since_look = 0.0
        self._asked: Learning | None = None
        self._engine_side: tuple[Mailbox, Tempo] | None = None
        self.client.call(
            lambda engine: (Mailbox.of(engine), Tempo.of(engine)), partial(setattr, self, "_engine_side")
        )

    def actions(self) -> list[Action]:
        return [
            Action("controllers", "MIDI and OSC…", self.toggle, "F8", "Live", on=self.is_open, divides=True),
            Action(
                "stop_learning", "Stop learning", partial(setattr, self._show, "learning", None), "Esc",
                enabled=lambda: self._show.learning is not None,
            ),
        ]  # fmt: skip

    def build(self) -> None:
        if (name := self._show.rig.midi) is not None:
            with self.notices.guard():
                self._open_midi(name)
        if self._show.rig.osc:
            with self.notices.guard():
                self._listen(True)

    def note(self) -> list[Any]:
        return [self._midi and self._midi.port.name, self._osc and list(self._osc.address)]

    def recall(self, note: list[Any]) -> None:
        name, address = note
        if address and not self._osc:
            self._address = osc.Address(*address)
            self._listen(True)
        if name and not self._midi:
            self._lost = name  # so it is opened at the next look

    def status(self) -> str:
        return ", ".join(name for name, source in (("MIDI", self._midi), ("OSC", self._osc)) if source)

    def toggle(self) -> None:
        super().toggle()
        if self.is_open():
            self._list_ports()

    def _list_ports(self) -> None:
        try:
            self._ports, self._missing = [port.name for port in midi.ports()], ""
        except ControllerError as error:
            self._ports, self._missing = [], str(error)

    def _open_midi(self, name: str | None) -> None:
        opened = None if name is None else midi.MidiInput(midi.find(name), self.notices.error)
        if self._midi:
            self._midi.close()
        self._midi, self._lost = opened, None
        if opened:
            self.notices.announce(f"Listening to MIDI from {opened.port.name}")

    def _listen(self, on: bool) -> None:
        if self._osc:
            self._osc.close()
        self._osc = None
        if on:
            self._osc = osc.OscInput(self._address, self.notices.error)
            self.notices.announce(f"Listening for OSC on {self._osc.address}")

    def close(self) -> None:
        self._open_midi(None)
        self._listen(False)

    def tick(self, seconds: float) -> None:
        self._since_look += seconds
        if self._since_look >= _LOOK_EVERY:
            self._since_look = 0
            self._look()
        if self._show.learning is not self._asked:
            self._asked = self._show.learning
            self._find_a_teacher()
        if self._midi and self._engine_side:
            for message in self._midi.receive():
                self._hear(message, *self._engine_side)
        if self._osc:
            self._hear_osc(self._osc)
        self._cues.tick()

    def _look(self) -> None:
        if self._midi and not self._midi.is_connected():
            name = self._midi.port.name
            self._open_midi(None)
            self._lost = name
            self.notices.error(f"The MIDI input {name} has gone. It is opened again if it comes back")
        elif self._lost:
            with suppress(ControllerError):
                self._open_midi(self._lost)
        if self.is_open():
            self._list_ports()

    def _find_a_teacher(self) -> None:
        """Learning needs a device. If there is only one, that is it; otherwise the panel asks."""
        if self._show.learning and not self._midi:
            self._list_ports()
            if self._missing:
                self._show.learning = None
                raise ControllerError(self._missing)
            if len(devices := [name for name in self._ports if "through" not in name.casefold()]) == 1:
                self._open_midi(devices[0])
            else:
                self.modes.open(self.mode)

    def _hear(self, message: Any, mailbox: Mailbox, tempo: Tempo) -> None:
        learning = self._show.learning
        if message.type == "note_on" and not message.velocity:  # which is how a note usually ends
            return
        if message.type == "control_change":
            mailbox.post({f"cc{message.control}": message.value / 127})
        if learning and message.type == learning.kind:
            self._show.learning = None
            learning.then(message.note if message.type == "note_on" else message.control)
        elif message.type == "note_on" and (action := self._notes().get(message.note)):
            self._cues.act(action)
        elif message.type == "program_change" and message.program < len(SCENES):
            self._cues.act(SCENES[message.program])
        elif message.type == "clock":
            tempo.clock_tick(message.time)
        elif message.type == "start":
            tempo.clock_start()

    def _hear_osc(self, source: osc.OscInput) -> None:
        for message in source.receive():
            try:
                self._cues.hear(message)
            except PlaygroundError as error:
                source.complaints.make(f"{type(error)} {message.address.partition('/param/')[1]}", error)

    def _notes(self) -> dict[int, str]:
        """A learnt note takes the place of its action's usual one. A set's file may name any action."""
        learnt = {
            note: name for note, name in self._show.set_list.notes.items() if name in REMOTE_ACTIONS + SCENES
        }
        return {
            note: name for note, name in midi.DEFAULT_NOTES.items() if name not in learnt.values()
        } | learnt

    def _learn_note(self, action: Action) -> None:
        def learnt(note: int) -> None:
            others = {key: name for key, name in self._show.set_list.notes.items() if name != action.name}
            self._show.map_notes(others | {note: action.name})
            self.notices.toast(f"{midi.note_name(note)} plays {action.label}")

        self._show.learning = Learning("note_on", action.label, learnt)

    def draw(self) -> None:
        if learning := self._show.learning:
            gesture = "Play a note" if learning.kind == "note_on" else "Move a control"
            words = f"{gesture if self._midi else 'Choose a MIDI input'} for {learning.label}"
            place = (self.stage.room.width / 2, self.ui.px(16))
            self.stage.label(f"{words}. {self.key('back')} cancels", place, theme.ACCENT, (0.5, 0), (14, 9))

    def panel(self) -> None:
        self.ui.made_when(self.is_open, self._controls)

    def _controls(self) -> None:
        ui = self.ui
        with dpg.group(horizontal=True, xoffset=ui.px(PANEL_WIDTH - 30)):
            ui.text("MIDI and OSC", font=ui.theme.title)
            self.context.close_button(self.mode)
        ui.choice(
            "MIDI input", lambda: [_NONE, *self._ports],
            lambda: self._midi.port.name if self._midi else _NONE,
            lambda name: self._open_midi(None if name == _NONE else name),
        )  # fmt: skip
        ui.paragraph(
            lambda: f"T{self._missing[1:]}." if self._missing else "Right click a slider to give it a knob."
        )
        dpg.add_spacer(height=ui.px(4))
        add_switch(ui, f"OSC on {self._address}", lambda: bool(self._osc), self._listen, name="OSC")
        ui.heading("Notes: click one to learn it")
        ui.rebuilt(lambda: len(self._show.scenes), self._note_rows)

    def _note_rows(self) -> None:
        names = (*SCENES[: len(self._show.scenes)], *REMOTE_ACTIONS)
        playable = [action for action in self.context.actions if action.name in names]
        for action in sorted(playable, key=lambda each: names.index(each.name)):
            self._note_row(action)

    def _note_row(self, action: Action) -> None:
        def note() -> str:
            notes = (note for note, name in self._notes().items() if name == action.name)
            return ", ".join(f"{midi.note_name(note)} ({note})" for note in notes)

        ui = self.ui
        with stacked():
            learn = partial(self._learn_note, action)
            ui.button("", learn, name=f"note.{action.name}", width=ui.px(PANEL_WIDTH))
            ui.text(action.label, indent=ui.px(INSET))
            figure = ui.text("", theme.DIM)
        ui.watch(figure, note, lambda words: ui.right_aligned(figure, words, PANEL_WIDTH - INSET))
