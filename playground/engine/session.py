"""Settings, with the loop and the arrays that go with them, and how a command makes the next session.

A command never alters a session. It builds another beside it, so one that fails has changed nothing.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from playground.backends.backend import Backend
from playground.backends.program import Program
from playground.backends.runtime import Array, Stepper
from playground.compiler.plan import Buffer
from playground.engine import brush, commands, masks
from playground.engine.settings import Settings
from playground.errors import InputError
from playground.ir.graph import Node, stored
from playground.ir.meanings import Bindings
from playground.ir.types import Shape
from playground.language.preset import Field


def picture_node(field: str) -> Node:
    """The array that holds the picture which a field starts from."""
    return stored(f"picture of {field}")


@dataclass(frozen=True, eq=False)
class Session:
    settings: Settings
    backend: Backend
    masks: Mapping[str, np.ndarray]  # only those that are not blank
    loop: Stepper
    bindings: Bindings  # the fields and the step count: only the loop's steps change these


class Transition:
    """From a session, or from nothing, to the next.

    `build` does the slow part, and may run on any thread while the old loop steps on. `finish` comes
    between two steps.
    """

    def __init__(
        self, old: Session | None, command: commands.Command, create_backend: Callable[[Shape], Backend]
    ) -> None:
        self.old, self.command, self._create_backend = old, command, create_backend
        if old:
            self.settings = old.settings.after(command)
        else:
            assert isinstance(command, commands.Restore)
            self.settings = Settings.of(command.state)
        self._starts: dict[str, Program] = {}
        self._keeps_backend = old is not None and old.settings.shape == self.settings.shape

    def on(self, create_backend: Callable[[Shape], Backend]) -> "Transition":
        """The same change, with a move to another back end."""
        moved = Transition(self.old, self.command, create_backend)
        moved._keeps_backend = False
        return moved

    @cached_property
    def backend(self) -> Backend:
        return (
            self.old.backend
            if self.old and self._keeps_backend
            else self._create_backend(self.settings.shape)
        )

    @cached_property
    def masks(self) -> Mapping[str, np.ndarray]:
        new, done, painted = self.settings, 0, {}
        if self.old and (old := self.old.settings).shape == new.shape and old.preset is new.preset:
            if old.strokes is new.strokes:
                return self.old.masks
            if new.strokes[: len(old.strokes)] == old.strokes:
                done, painted = len(old.strokes), dict(self.old.masks)
        added = new.strokes[done:]
        for name in {stroke.field for stroke in added}:
            strokes = [stroke for stroke in added if stroke.field == name]
            painted[name] = masks.painted(new.field(name).node, strokes, new.shape, painted.get(name))
            if (painted[name] == 1).all():
                del painted[name]
        return painted

    @cached_property
    def loop(self) -> Stepper:
        if self.old and self._keeps_loop():
            return self.old.loop
        fields = self.settings.preset.fields.values()
        self.backend.runtime.check_room(
            sum(Buffer.of(each.node, self.settings.shape).nbytes for each in fields)
        )
        return self.backend.loop(self.settings.updates(self.masks))

    def _keeps_loop(self) -> bool:
        assert self.old
        old, new = self.old.settings, self.settings
        same = self._keeps_backend and (old.preset, old.choices) == (new.preset, new.choices)
        return same and self.old.masks.keys() == self.masks.keys()

    def is_quick(self) -> bool:
        """Whether `finish` would compile nothing."""
        if isinstance(self.command, commands.Brush):
            return self.backend.has_program(self._brush(self.command), guarded=True)
        if isinstance(self.command, commands.UndoMask | commands.ClearMask):
            return False  # every stroke is painted again
        return self._keeps_loop() and not self._restarted

    def build(self) -> None:
        if not self.old or self.loop is not self.old.loop:
            self.loop.warm_up()
        if isinstance(self.command, commands.Brush):
            self.backend.prepare(self._brush(self.command), guarded=True)
        for name in self._restarted:
            self._starts[name] = self._start_program(self.settings.field(name))
            self._starts[name].warm_up()

    def finish(self) -> Session:
        loop, settings = self.loop, self.settings
        step = self.old.bindings.step if self.old else 0
        # A start is worked out at step 0, unless its field alone starts again.
        start_step = step if isinstance(self.command, commands.SetPicture) else 0
        bindings = Bindings(self._other_arrays(), settings.params, settings.seed, start_step)
        for name, field in settings.preset.fields.items():
            bindings.arrays[field.node] = (
                self._kept(field) if name in self._carried else self._start(field, bindings)
            )
        match self.command:
            case commands.SetField(name, values):
                field = settings.field(name)
                bindings.arrays[field.node] = self.backend.array(
                    field.node, _checked(field, values, settings.shape)
                )
            case commands.Brush(name):
                program = self.backend.program(self._brush(self.command), guarded=True)
                controlled = replace(bindings, params=brush.controls(self.command))
                bindings.arrays[settings.field(name).node] = _finite(
                    program, controlled, "a brush needs a finite value and a radius above 0"
                )
            case commands.Restore(state):
                step = state.step
            case commands.Reset() | commands.Resize():
                step = 0
            case commands.LoadPreset(keep_fields=keeps) if self.old:
                step *= keeps and settings.shape == self.old.settings.shape
        bindings.step = step
        return Session(settings, self.backend, self.masks, loop, bindings)

    @cached_property
    def _carried(self) -> set[str]:
        """The fields that have a value already, in the old session or in the state to restore."""
        match self.command:
            case commands.Restore(state):
                return set(state.fields)
            case commands.Reset() | commands.Resize():
                return set()
            case commands.LoadPreset() if self.old:
                return self.old.settings.kept_by(self.command)
            case commands.SetPicture(name):
                return self.settings.preset.fields.keys() - {name}
        return set(self.settings.preset.fields)

    @property
    def _restarted(self) -> list[str]:
        """The fields that take the preset's own start."""
        return [
            name
            for name in self.settings.preset.fields
            if name not in {*self._carried, *self.settings.pictures}
        ]

    def _kept(self, field: Field) -> Array:
        if isinstance(self.command, commands.Restore):
            return self.backend.array(field.node, self.command.state.fields[field.name])
        assert self.old
        array = self.old.bindings.arrays[field.node]
        return array if self.old.backend is self.backend else self.backend.array(field.node, array)

    def _start(self, field: Field, bindings: Bindings) -> Array:
        if field.name in self.settings.pictures:
            low, high = field.range or (0, 1)
            return self.backend.array(field.node, low + (high - low) * self.settings.pictures[field.name])
        program = self._starts.pop(field.name, None) or self._start_program(field)
        fault = f"{self.settings.file}: field {field.name!r} is NaN or infinite at its start (step 0)"
        return _finite(program, bindings, fault)

    def _start_program(self, field: Field) -> Program:
        return self.backend.single_use(self.settings.lowered([field.start]))

    def _brush(self, command: commands.Brush) -> tuple[Node, ...]:
        return self.settings.lowered([brush.painted(self.settings.field(command.field).node)])

    def _other_arrays(self) -> dict[Node, Array]:
        """The masks and the pictures. Only those that have changed are copied to the back end."""
        old = self.old if self.old and self.old.backend is self.backend else None
        before = _host_arrays(old.settings, old.masks) if old else {}
        return {
            node: old.bindings.arrays[node]
            if old and before.get(node) is values
            else self.backend.array(node, values)
            for node, values in _host_arrays(self.settings, self.masks).items()
        }


def _host_arrays(settings: Settings, painted: Mapping[str, np.ndarray]) -> dict[Node, np.ndarray]:
    arrays = {masks.mask_node(settings.field(name).node): mask for name, mask in painted.items()}
    return arrays | {picture_node(name): picture for name, picture in settings.pictures.items()}


def _finite(program: Program, bindings: Bindings, fault: str) -> Array:
    (array,) = program.run(bindings)
    if program.first_failure() is not None:
        raise InputError(fault)
    return array


def _checked(field: Field, values: Any, shape: Shape) -> np.ndarray:
    name, node, array = field.name, field.node, np.asarray(values)
    if array.dtype.kind not in ("biufc" if node.type.complex else "biuf"):
        raise InputError(f"field {name!r} is {node.dtype}, and cannot hold {array.dtype} values")
    if array.shape not in (shape, ()):
        raise InputError(f"field {name!r} has the shape {shape}, not {array.shape}")
    with np.errstate(over="ignore"):
        array = array.astype(node.dtype, copy=False)
    if not np.isfinite(array).all():
        raise InputError(f"field {name!r} cannot be set to NaN or infinite values")
    return array
