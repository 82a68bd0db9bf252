"""MIDI and OSC: opening them, learning knobs and notes, and turning their messages into commands."""

from collections import defaultdict, deque
from collections.abc import Callable
from contextlib import suppress
from typing import Any, Literal, NamedTuple

from playground.core.ir.params import Setting
from playground.engine import commands
from playground.engine.engine import Engine
from playground.errors import InputError, PlaygroundError, UnknownNameError
from playground.live import midi, osc
from playground.live.controllers import REMOTE_ACTIONS, SCENES, ControllerError, Mailbox, Tempo
from playground.live.osc import ColourScale, Message
from playground.workspace.actions import Action
from playground.workspace.modes import Mode
from playground.workspace.part import ModelPart, Services
from playground.workspace.show import Show

_MOST_WAITING = 8  # actions
_FINISH = "finish."
_FORMS = "/param/NAME VALUE, /master LEVEL, /scene NUMBER and /action/NAME"
_SWITCHES = ("blackout", "pause")
_SLOW = (
    commands.CrossFade,
    commands.LoadPreset,
    commands.Restore,
    commands.Restack,
    commands.Reset,
    commands.SetView,
)
_LOOK_EVERY = 1.0  # seconds, for a device that has come or gone


class Learning(NamedTuple):
    """A wait for the performer to touch something on a MIDI controller."""

    kind: Literal["control_change", "note_on"]
    label: str  # what it is for
    then: Callable[[int], object]  # gets the number of the control or the note


class Cues(ModelPart):
    """Paces what controllers ask for: only each parameter's latest value and the last few actions wait."""

    def __init__(self, services: Services, show: Show) -> None:
        super().__init__(services)
        self._show = show
        self._actions: deque[tuple[str, bool | None]] = deque(maxlen=_MOST_WAITING)
        self._values: dict[str, Setting] = {}
        self._colours: defaultdict[str, ColourScale] = defaultdict(ColourScale)

    def act(self, name: str, on: bool | None = None) -> None:
        """Queue an action. With `on`, a switch is set and not turned over."""
        if name not in REMOTE_ACTIONS and name not in SCENES:
            raise UnknownNameError("action", name, REMOTE_ACTIONS)
        self._actions.append((name, on))

    def hear(self, message: Message) -> None:
        match message.address.rstrip("/").split("/")[1:], message.values:
            case ["param", *path], values if path:
                self._set(".".join(path), values)
            case ["master"], [int(level) | float(level)]:
                self.client.adjust(commands.SetMaster(level))
            case ["scene"], [which]:
                self.act(self._scene(which))
            case ["scene", which], values:
                if _is_pressed(values):
                    self.act(self._scene(which))
            case ["action", name], values:
                switched = name in _SWITCHES and bool(values)
                if switched or _is_pressed(values):
                    self.act(name, _is_pressed(values) if switched else None)
            case _:
                raise InputError(f"{message.address[:80]!r} was skipped; there are {_FORMS}")

    def _set(self, name: str, values: list[Any]) -> None:
        sliders = self.preset.sliders
        if name not in sliders:
            raise UnknownNameError("parameter", name[:80], self.preset.params)
        given = values[0] if len(values) == 1 else values
        if sliders[name].kind == "colour":
            given = self._colours[name].scaled(given)
        self._values[name] = sliders[name].checked(given)

    def _scene(self, which: object) -> str:
        """The action for a scene, by its number from 1 or its name, or by "next" or "previous"."""
        wanted = f"{which:g}" if isinstance(which, float) else str(which).strip().casefold()
        scenes = list(zip(SCENES, self._show.scenes, strict=False))
        known = {"next": "next_scene", "previous": "previous_scene"}
        known |= {scene.name.casefold(): action for action, scene in reversed(scenes)}
        known |= {action.partition(".")[2]: action for action, _ in scenes}
        if wanted not in known:
            raise InputError(f"there is no scene {wanted[:80]!r}; the set list has {len(scenes)}")
        return known[wanted]

    def tick(self, seconds: float) -> None:
        with self.services.undo.ignoring():
            self._send_values()
        while self._actions and not (self.services.is_loading() or self.client.is_waiting_for(_SLOW)):
            name, on = self._actions.popleft()
            action = self.services.actions[name]
            if action.enabled() and (on is None or on != self._is_on(name)):
                self.services.undo.unattended += 1
                try:
                    action.run()
                finally:
                    self._end_action()

    def _end_action(self) -> None:
        """Count changes as the user's own again, once all that an action has to read is read."""
        if self.jobs.loader.busy:
            self.jobs.loader.after(self._end_action)
        else:
            self.services.undo.unattended -= 1

    def _is_on(self, switch: str) -> bool:
        return self.client.paused if switch == "pause" else self.settings.blackout

    def _send_values(self) -> None:
        if not self._values or self.client.is_waiting_for((commands.SetParams, commands.SetFinish)):
            return
        sliders, given, self._values = self.preset.sliders, self._values, {}
        finish = {
            name.removeprefix(_FINISH): given.pop(name) for name in list(given) if name.startswith(_FINISH)
        }
        if params := {name: value for name, value in given.items() if name in sliders}:
            self.client.adjust(commands.SetParams(params))
        if finish:
            self.client.adjust(commands.SetFinish(finish))


def _is_pressed(values: list[Any]) -> bool:
    """Whether a message is a press. A control surface's button sends 1 going down, and 0 coming up."""
    return not values or (isinstance(values[0], int | float) and values[0] > 0)


class Controllers(ModelPart):
    """Listens to MIDI and OSC. It starts with the input named `midi_name`, and at `address`, if given."""

    def __init__(
        self,
        services: Services,
        engine: Engine,
        show: Show,
        midi_name: str | None,
        address: osc.Address | None,
    ) -> None:
        super().__init__(services)
        self._show, self._cues, self._given = show, Cues(services, show), (midi_name, address)
        self._mailbox, self._tempo = Mailbox.of(engine), Tempo.of(engine)
        self.post_signals = self._mailbox.post  # for the loop's next step
        self.midi: midi.MidiInput | None = None
        self.osc: osc.OscInput | None = None
        self.address = address or osc.Address(osc.LOCAL, osc.PORT)
        self.ports: list[str] = []
        self.missing = ""  # why there are none
        self.learning: Learning | None = None
        self._asked: Learning | None = None  # the last for which a device was looked for
        self._lost: str | None = None  # a device that has gone, and is opened again when it is back
        self._since_look = 0.0

    def start(self) -> None:
        name, address = self._given
        if name is not None:
            with self.notices.guard():
                self.open_midi(name)
        if address:
            with self.notices.guard():
                self.listen(True)

    def note(self) -> list[Any]:
        return [self.midi and self.midi.port.name, self.osc and list(self.osc.address)]

    def recall(self, note: list[Any]) -> None:
        name, address = note
        if address and not self.osc:
            self.address = osc.Address(*address)
            self.listen(True)
        if name and not self.midi:
            self._lost = name  # so it is opened at the next look

    def list_ports(self) -> None:
        try:
            self.ports, self.missing = [port.name for port in midi.ports()], ""
        except ControllerError as error:
            self.ports, self.missing = [], str(error)

    def open_midi(self, name: str | None) -> None:
        opened = None if name is None else midi.MidiInput(midi.find(name), self.notices.error)
        if self.midi:
            self.midi.close()
        self.midi, self._lost = opened, None
        if opened:
            self.notices.announce(f"Listening to MIDI from {opened.port.name}")

    def listen(self, on: bool) -> None:
        if self.osc:
            self.osc.close()
        self.osc = None
        if on:
            self.osc = osc.OscInput(self.address, self.notices.error)
            self.notices.announce(f"Listening for OSC on {self.osc.address}")

    def close(self) -> None:
        self.open_midi(None)
        self.listen(False)

    def tick(self, seconds: float) -> None:
        self._since_look += seconds
        if self._since_look >= _LOOK_EVERY:
            self._since_look = 0
            self._check_devices()
        if self.learning is not self._asked:
            self._asked = self.learning
            self._open_for_learning()
        if self.midi:
            for message in self.midi.receive():
                self._hear(message)
        if self.osc:
            self._hear_osc(self.osc)
        self._cues.tick(seconds)

    def _check_devices(self) -> None:
        if self.midi and not self.midi.is_connected():
            name = self.midi.port.name
            self.open_midi(None)
            self._lost = name
            self.notices.error(f"The MIDI input {name} has gone. It is opened again if it comes back")
        elif self._lost:
            with suppress(ControllerError):
                self.open_midi(self._lost)
        if Mode.CONTROLLERS in self.modes:
            self.list_ports()

    def _open_for_learning(self) -> None:
        """Open the device to learn from, if there is only one. Otherwise the panel asks."""
        if self.learning and not self.midi:
            self.list_ports()
            if self.missing:
                self.learning = None
                raise ControllerError(self.missing)
            if len(devices := [name for name in self.ports if "through" not in name.casefold()]) == 1:
                self.open_midi(devices[0])
            else:
                self.modes.open(Mode.CONTROLLERS)

    def _hear(self, message: Any) -> None:
        learning = self.learning
        if message.type == "note_on" and not message.velocity:  # which is how a note usually ends
            return
        if message.type == "control_change":
            self._mailbox.post({f"cc{message.control}": message.value / 127})
        if learning and message.type == learning.kind:
            self.learning = None
            learning.then(message.note if message.type == "note_on" else message.control)
        elif message.type == "control_change" and message.control == self._show.set_list.master_control:
            self.client.adjust(commands.SetMaster(message.value / 127))
        elif message.type == "note_on" and (action := self.notes().get(message.note)):
            self._cues.act(action)
        elif message.type == "program_change" and message.program < len(SCENES):
            self._cues.act(SCENES[message.program])
        elif message.type == "clock":
            self._tempo.clock_tick(message.time)
        elif message.type == "start":
            self._tempo.clock_start()

    def _hear_osc(self, source: osc.OscInput) -> None:
        for message in source.receive():
            try:
                self._cues.hear(message)
            except PlaygroundError as error:
                source.complaints.make(f"{type(error)} {message.address.partition('/param/')[1]}", error)

    def notes(self) -> dict[int, str]:
        """The action that each note plays. A learnt note takes the place of its action's usual one."""
        learnt = {
            note: name for note, name in self._show.set_list.notes.items() if name in REMOTE_ACTIONS + SCENES
        }
        return {
            note: name for note, name in midi.DEFAULT_NOTES.items() if name not in learnt.values()
        } | learnt

    def learn_master(self) -> None:
        def learnt(control: int) -> None:
            self._show.map_master(control)
            self.notices.toast(f"The master fader follows control {control}")

        self.learning = Learning("control_change", "the master fader", learnt)

    def learn_note(self, action: Action) -> None:
        def learnt(note: int) -> None:
            others = {key: name for key, name in self._show.set_list.notes.items() if name != action.name}
            self._show.map_notes(others | {note: action.name})
            self.notices.toast(f"{midi.note_name(note)} plays {action.label}")

        self.learning = Learning("note_on", action.label, learnt)
