"""Makes a step of undo from each command that the user gives the running look."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from pathlib import PurePath
from typing import Any

import numpy as np

from playground.engine import commands
from playground.engine.commands import Command
from playground.engine.engine import Engine
from playground.engine.settings import Settings
from playground.formats.state import State
from playground.live.cameras import LiveFrame
from playground.workspace import undo_stack
from playground.workspace.part import ModelPart, Services
from playground.workspace.selection import layers_of
from playground.workspace.switcher import PresetSwitcher
from playground.workspace.undo_stack import UndoStep

SettingKey = tuple[str, str]  # an attribute of the settings, and the name of an entry if it has entries

_NEW_LOOKS = (commands.LoadPreset, commands.Restore, commands.Restack, commands.CrossFade, commands.Resize)
_INTO_FIELDS = (commands.Brush, commands.SetField, commands.SetPicture, commands.Reset)
_WITH_ENTRIES = ("params", "finish", "bindings", "colors", "inputs", "pictures")
_WHOLE = ("speed", "main_view", "strokes", "seed")
_WORDS = {
    "params": "the change to {}", "finish": "the change to {}", "bindings": "the binding of {}",
    "colors": "the colour map", "inputs": "the change of {}", "pictures": "the starting picture",
    "speed": "the change of pace", "main_view": "the change of view", "strokes": "the spectrum painting",
    "seed": "the new seed",
}  # fmt: skip


class LookStep(UndoStep):
    """A change of some settings, and perhaps of the fields. Or, if it is `whole`, a change of everything.

    Only the settings that it touched are put back, so whatever a controller has moved since then stays.
    """

    def __init__(self, recorder: "LookRecorder", other: Settings, label: str = "", kind: str = "") -> None:
        self._recorder, self.other, self.kind = recorder, other, kind
        self.label, self.is_named = label, bool(label)
        self.made: dict[SettingKey, Any] = {}  # the settings that it touched, with their values on this side
        self.files = {other.file}  # of the look that it was made in, which Save as may have renamed
        self.whole = self.has_fields = False
        self.state: State | None = None  # for the fields of the other side, unless they did not fit

    def is_in(self, now: Settings) -> bool:
        """Whether the look that it changed is on, with all that it touched."""
        known: dict[str, Any] = {"params": now.params, "bindings": now.preset.sliders}
        known |= {"colors": now.preset.views, "inputs": now.preset.inputs, "pictures": now.preset.fields}
        return now.file in self.files and all(name in known.get(kind, [name]) for kind, name in self.made)

    def swap(self, done: Callable[[str], object]) -> bool:
        recorder, now = self._recorder, self._recorder.settings
        if self.whole or self.has_fields or not self.is_in(now):
            recorder.read_state(partial(self._restore, done), blocking=True)
            return True
        changes = list(_commands_between(now, self.other, self.made))
        for command in changes:
            recorder.client.send(command)
        if changes:
            self.other, self.made = now, {key: _value(self.other, key) for key in self.made}
            done("")
        return bool(changes)

    def _restore(self, done: Callable[[str], object], present: State | None) -> None:
        now, other = self._recorder.settings, self.other
        is_same_look = self.is_in(now)
        is_same_grid = (
            now.shape == other.shape and now.shared_with(other.preset) == other.preset.fields.keys()
        )
        self.whole |= not (is_same_look and is_same_grid)
        if not self.whole:
            other = _with_values(now, {key: _value(other, key) for key in self.made})
        state = other.state(self.state.step, self.state.fields) if self.state else other.state()
        if self.kind == "edit" and is_same_look:
            state = replace(state, preset_file=now.file)
        remark = "The picture starts again, as it was not kept" if self.has_fields and not self.state else ""
        self._recorder.restore(state, partial(done, remark))
        self.other, self.has_fields = now, True
        self.keep(present)

    def keep(self, state: State | None) -> None:
        """Take the fields of the other side, and move them off the back end."""
        self.state = state
        self._recorder.services.undo.trim()
        self._recorder.jobs.writer.run(self._on_host, self._moved)

    def _on_host(self) -> tuple[State | None, dict[str, np.ndarray]]:
        state = self.state  # which may have been shed while this job waited
        return state, {name: np.asarray(each) for name, each in state.fields.items()} if state else {}

    def _moved(self, copied: tuple[State | None, dict[str, np.ndarray]]) -> None:
        if self.state and self.state is copied[0]:
            self.state = replace(self.state, fields=copied[1])

    def kept(self) -> Iterable[Any]:
        now = self._recorder.settings
        in_use = set(map(id, (*now.inputs.values(), *now.pictures.values())))
        given = (*self.other.inputs.values(), *self.other.pictures.values())
        fields = self.state.fields.values() if self.state else ()
        return [*fields, *(each for each in given if id(each) not in in_use)]

    def shed(self) -> bool:
        self.state = None
        return self.whole or bool(self.made)


class LookRecorder(ModelPart):
    """Sees every command that the window sends. Live sources and takes give theirs on the engine's thread."""

    def __init__(self, services: Services, switcher: PresetSwitcher) -> None:
        super().__init__(services)
        self._switcher, self._stack = switcher, services.undo
        self._stack.tell = self.notices.toast
        self._name = "", ""  # the label and the kind of the next step
        self._begun_by: dict[int, UndoStep] = {}  # the steps whose first commands are on their way
        # The looks that the window has sent for, by file and text, and whether each replaces the last.
        # One that does not is an edit, a change of layers, a save or an undo.
        self.sent_for: dict[tuple[str, str], bool] = {}
        self.client.on_change, self.client.on_answer = self._record, self._answered

    def tick(self, seconds: float) -> None:
        self._stack.tick(seconds)

    def send(self, command: Command, label: str, kind: str, *, alone: bool = True) -> None:
        """Send a command, and name its step. It has one to itself, unless it is to join its gesture's."""
        if alone and not self._stack.unattended:
            self._stack.begin_gesture()
        self._name = label, kind
        try:
            self.client.send(command)
        finally:
            self._name = "", ""

    def of_kind(self, kind: str, wanted: Callable[[LookStep], bool] = bool) -> Callable[[UndoStep], bool]:
        """A test for the steps of one kind in the running look."""
        return lambda step: (
            isinstance(step, LookStep) and step.kind == kind and step.is_in(self.settings) and wanted(step)
        )

    def keep_look(self, label: str) -> None:
        """Make a step of whatever is about to be done on the engine's thread."""
        self._stack.add(step := LookStep(self, self.settings, label))
        step.whole = True
        self._keep_fields(step)

    def renamed(self, old: str, new: str) -> None:
        """Note that the running look has been saved under another file's name."""
        for step in (*self._stack.done, *self._stack.undone):
            if isinstance(step, LookStep) and old in step.files:
                step.files.add(new)

    def undo(self) -> None:
        if self._stack.undo():
            return
        if self.settings.strokes:  # that came in a file
            step = LookStep(self, self.settings.after(commands.UndoMask()), _WORDS["strokes"])
            step.made = {("strokes", ""): self.settings.strokes}
            self._stack.done.append(step)
            self._stack.undo()
        else:
            self.notices.toast("There is nothing to undo")

    def redo(self) -> None:
        if not self._stack.redo():
            self.notices.toast("There is nothing to redo")

    def read_state(self, then: Callable[[State | None], object], *, blocking: bool = False) -> None:
        """Copy the state once the commands so far are done. `then` gets None if there is no room."""
        self.client.read(_state_if_it_fits, then, lambda _: then(None), blocking=blocking)

    def restore(self, state: State, then: Callable[[], object]) -> None:
        if state.preset_file != self.settings.file:
            self._switcher.leave_for(state.preset)
        with self._stack.ignoring():
            self.client.send(commands.Restore(state), then)

    def _record(self, command: Command, after: Settings) -> None:
        stack, before, (label, kind) = self._stack, self.settings, self._name
        if isinstance(command, _NEW_LOOKS) and not stack.unattended:
            keeps_fields = isinstance(command, commands.LoadPreset) and command.keep_fields
            is_edit = keeps_fields and after.file == before.file
            goes_on = is_edit or stack.is_ignoring or isinstance(command, commands.Restack)
            if (look := (after.file, after.preset.text)) != (before.file, before.preset.text):
                self.sent_for[look] = not goes_on
        if stack.is_ignoring or (stack.unattended and not kind):
            return
        whole, into_fields = isinstance(command, _NEW_LOOKS), isinstance(command, _INTO_FIELDS)
        touched = [] if whole else _differences(before, after)
        if isinstance(command, commands.Reset):
            touched = [key for key in touched if key[0] != "inputs"]  # it restarts the videos
        if any(isinstance(each := _value(before, key), LiveFrame) and each.is_live for key in touched):
            return  # undoing must never seem to turn a camera on
        if not (whole or into_fields or touched):
            return
        step = stack.open
        if whole or stack.unattended or not isinstance(step, LookStep) or into_fields > step.has_fields:
            step = LookStep(self, before, *(_look_change(before, after, command) if whole else ()))
            step.whole, step.by_hand = whole, not stack.unattended
            if whole or into_fields:
                self._begun_by[id(command)] = step
                self._keep_fields(step)
        step.made |= {key: _value(after, key) for key in touched}
        if label:
            step.label, step.kind, step.is_named = label, kind, True
        elif not step.is_named:
            step.label, step.is_named = _change(command, step.made), into_fields
        stack.add(step)

    def _keep_fields(self, step: LookStep) -> None:
        step.has_fields = True
        self.read_state(step.keep)

    def _answered(self, command: object, is_refused: bool) -> None:
        if (step := self._begun_by.pop(id(command), None)) and is_refused:
            self._stack.forget(lambda each: each is step)


def _state_if_it_fits(engine: Engine) -> State | None:
    size = sum(each.nbytes(engine.shape, engine.settings.dtype) for each in engine.preset.fields.values())
    return engine.state() if size <= undo_stack.BUDGET else None


def _value(settings: Settings, key: SettingKey) -> Any:
    attribute, name = key
    return getattr(settings, attribute).get(name) if name else getattr(settings, attribute)


def _differences(first: Settings, second: Settings) -> list[SettingKey]:
    keys = [(attribute, "") for attribute in _WHOLE]
    for attribute in _WITH_ENTRIES:
        if (ours := getattr(first, attribute)) is not (theirs := getattr(second, attribute)):
            keys += [(attribute, name) for name in {**ours, **theirs}]
    return [key for key in keys if not _is_same(_value(first, key), _value(second, key))]


def _is_same(first: Any, second: Any) -> bool:
    is_array = isinstance(first, np.ndarray) or isinstance(second, np.ndarray)
    return first is second or (not is_array and first == second)


def _with_values(settings: Settings, values: Mapping[SettingKey, Any]) -> Settings:
    for (attribute, name), value in values.items():
        entries = {**getattr(settings, attribute), name: value} if name else {}
        new: Any = {key: each for key, each in entries.items() if each is not None} if name else value
        settings = replace(settings, **{attribute: new})
    return settings


def _commands_between(now: Settings, wanted: Settings, keys: Iterable[SettingKey]) -> Iterator[Command]:
    """The commands that give some of the settings their `wanted` values, and leave the fields alone."""
    changed = [key for key in keys if not _is_same(_value(now, key), _value(wanted, key))]
    if params := {name: wanted.params[name] for attribute, name in changed if attribute == "params"}:
        yield commands.SetParams(params)
    for attribute, name in changed:
        value = _value(wanted, (attribute, name))
        match attribute:
            case "finish":
                yield commands.SetFinish({name: value})
            case "bindings":
                yield commands.Bind(name, value)
            case "colors":
                yield commands.SetColors(name, value)
            case "inputs":
                yield commands.SetInput(name, value)
            case "speed":
                yield commands.SetSpeed(value)
            case "main_view":
                yield commands.SetView(value)
            case "strokes":
                while now.strokes != value[: len(now.strokes)]:
                    now = now.after(commands.UndoMask())
                    yield commands.UndoMask()
                yield from map(commands.PaintMask, value[len(now.strokes) :])


def _change(command: Command, made: Mapping[SettingKey, Any]) -> str:
    """Words for a change within one look."""
    if isinstance(command, commands.Brush | commands.Reset):
        return "the brush stroke" if isinstance(command, commands.Brush) else "the reset"
    if isinstance(command, commands.SetField):
        return f"the new values of {command.name}"
    attribute = next(iter(made), ("pictures",))[0]
    names = [name for each, name in made if each == attribute]
    return _WORDS[attribute].format(" and ".join(names) if len(names) < 3 else f"{len(names)} sliders")


def _look_change(before: Settings, after: Settings, command: Command) -> tuple[str, str]:
    """The label and the kind of a change to another look."""
    if isinstance(command, commands.Restack):
        old, new = (layers_of(each.preset).keys() for each in (before, after))
        if len(old) == len(new):
            return "the change of layers", ""
        if len(new) > len(old):
            return f"adding the layer {list(new)[-1]}", ""
        return f"removing the layer {', '.join(old - new)}" if len(new) > 1 else "removing the layer", ""
    if PurePath(before.file) != PurePath(after.file) or isinstance(command, commands.CrossFade):
        return f"going to {after.preset.title}", ""
    if before.preset.text != after.preset.text:
        return "the edit of the text", "edit"
    if before.shape != after.shape:
        return "the change of size", ""
    return f"the reset of {after.preset.title}", ""
