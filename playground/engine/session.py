"""A session, which is a running loop with its settings and arrays, and how a command makes the next one.

A command never alters a session. It builds another beside it, so one that fails has changed nothing.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from playground import backends
from playground.backends.backend import Backend
from playground.backends.executor import Program
from playground.backends.runtime import Array, Runtime, Stepper
from playground.backends.sampler import Sampler
from playground.core.ir.graph import Node
from playground.core.ir.interpreter import interpret, over_steps
from playground.core.ir.meanings import Environment
from playground.core.ir.params import is_usable
from playground.core.ir.system import Field
from playground.core.ir.types import Dtype
from playground.core.language.library import signals
from playground.core.schedule.plan import BatchAxis, Buffer
from playground.core.transforms import painting, plots
from playground.engine import commands
from playground.engine.arrays import (
    Planes,
    field_values,
    host_arrays,
    join_channels,
    sound_table,
    split_channels,
    start_from_picture,
)
from playground.engine.line_history import LineHistory
from playground.engine.settings import Settings
from playground.errors import InputError
from playground.formats.state import State
from playground.media import textures
from playground.media.frames import Frame
from playground.worker import CORES

Copier = Callable[[Array], Array]  # makes a lasting copy of one of the loop's own arrays

_STEPS_CHECKED = 1 << 16  # how many of a call's last steps are searched for bindings that were not finite


@dataclass(frozen=True, eq=False)
class Session:
    settings: Settings
    backend: Backend
    masks: Mapping[str, np.ndarray]  # only those that are not blank
    loop: Stepper
    env: Environment  # the fields and the step count: only the loop's steps change these
    history: LineHistory | None = None  # only a line has one
    whole_run: LineHistory | None = None  # its history since it started, in ever fewer rows to a step

    def advance(self, count: int, sampler: Sampler | None = None) -> Node | None:
        """Take steps. It stops short of one that leaves a channel not finite, and returns that channel."""
        if not (self.history and self.whole_run):
            return self.loop.advance(self.env, count, sampler)
        copied = partial(_with_own_fields, self.backend.runtime, self.settings.updates(self.masks))
        while count:
            piece = min(count, self.whole_run.make_room(self.env.step))
            if count > self.history.span:
                piece = min(piece, count - self.history.span)
            else:
                self.history.note(self.env, piece, self.loop, copied)
            self.whole_run.note(self.env, piece, self.loop, copied)
            if (failed := self.loop.advance(self.env, piece, sampler)) is not None:
                return failed
            count -= piece
        return None

    def with_controls(self, controls: Mapping[str, float] | None) -> Environment:
        """Return the environment, with values added for `PARAM` nodes that the preset does not have."""
        return replace(self.env, params={**self.env.params, **(controls or {})})

    def binding_values(self) -> dict[str, float]:
        """What each bound `PARAM` node's expression gives now, finite or not."""
        on_host, on_device = self.settings.variant.host_bindings, self.settings.variant.device_bindings
        values = interpret(list(on_host.values()), self.settings.shape, self._host_env())
        if on_device:
            values += map(np.asarray, self.backend.program(tuple(on_device.values())).run(self.env))
        return dict(zip([*on_host, *on_device], (each.item() for each in values), strict=True))

    def non_finite_bindings(self, first: int) -> set[str]:
        """The bound `PARAM` nodes whose expressions have not been finite at some step from `first` on.

        One that reads a field is looked at only as the fields are now.
        """
        variant = self.settings.variant
        steps = range(max(first, self.env.step - _STEPS_CHECKED), self.env.step + 1)
        values = over_steps(list(variant.host_bindings.values()), self._host_env(), steps)
        found: dict[str, Any] = self.binding_values() if variant.device_bindings else {}
        found |= zip(variant.host_bindings, values, strict=True)
        return {name for name, each in found.items() if not np.all(is_usable(each))}

    def _host_env(self) -> Environment:
        return replace(self.env, arrays={signals.SPECTRUM: sound_table(self.settings.spectrum)})

    def copied(self, array: Array) -> Array:
        """Copy an array, on the back end."""
        return _copied(self.backend.runtime, array)

    def state(self, keep: Copier | None = None) -> State:
        """Copy the settings and the fields, which stay on the back end until `numpy.asarray` asks."""
        copy = keep or self.copied
        fields = {
            name: join_channels(field, lambda channel: copy(self.env.arrays[channel]))
            for name, field in self.settings.preset.fields.items()
        }
        return self.settings.state(self.env.step, fields)


class SessionBuilder:
    """Builds the session that a command leads to, beside the old one.

    `build` does the slow part, and may run on any thread while the old loop steps on. `finish` comes
    between two steps.
    """

    def __init__(self, old: Session | None, command: commands.Command, backend: str | None = None) -> None:
        """Check the command. With no `old` session it must restore a state, on a `backend` that is named."""
        self.old, self.command, self._backend_name = old, command, backend
        self._restored = command.state if isinstance(command, commands.Restore | commands.CrossFade) else None
        if old:
            self.settings = old.settings.after(command)
        else:
            assert self._restored
            self.settings = Settings.of(self._restored)
        self._starts: dict[str, Program] = {}
        self._keeps_backend = (
            not backend
            and old is not None
            and (old.settings.shape, old.settings.dtype) == (self.settings.shape, self.settings.dtype)
        )

    def rebased(self, old: Session) -> "SessionBuilder":
        """The same change from a later session, with whatever has been built for it and still serves."""
        later = SessionBuilder(old, self.command)
        same = self.old and self.old.backend is old.backend and self.old.masks is old.masks
        if same and self.settings.variant is later.settings.variant:
            vars(later).update({name: vars(self)[name] for name in vars(self).keys() & {"backend", "loop"}})
            later._starts = self._starts
        return later

    @cached_property
    def backend(self) -> Backend:
        if self.old and self._keeps_backend:
            return self.old.backend
        name = self._backend_name or (self.old and self.old.backend.name)
        assert name
        return backends.create(name, self.settings.shape, self.settings.dtype)

    @cached_property
    def masks(self) -> Mapping[str, np.ndarray]:
        """The painted gain of each field. Only the strokes that are new are painted, where that serves."""
        new, done, painted = self.settings, 0, {}
        if self.old and (old := self.old.settings).shape == new.shape and old.preset is new.preset:
            if old.strokes is new.strokes:
                return self.old.masks
            if new.strokes[: len(old.strokes)] == old.strokes:
                done, painted = len(old.strokes), dict(self.old.masks)
        added = new.strokes[done:]
        for name in {stroke.field for stroke in added}:
            strokes = [stroke for stroke in added if stroke.field == name]
            painted[name] = painting.painted_mask(new.field(name), strokes, new.shape, painted.get(name))
            if (painted[name] == 1).all():
                del painted[name]
        return painted

    @cached_property
    def loop(self) -> Stepper:
        if self.old and self._keeps_loop():
            return self.old.loop
        fields = self.settings.preset.fields.values()
        self.backend.runtime.check_room(
            sum(each.nbytes(self.settings.shape, self.settings.dtype) for each in fields)
        )
        return self.backend.loop(self.settings.updates(self.masks))

    def _keeps_loop(self) -> bool:
        assert self.old
        old, new = self.old.settings, self.settings
        same = self._keeps_backend and old.variant.step_key == new.variant.step_key
        return same and self.old.masks.keys() == self.masks.keys()

    def is_quick(self) -> bool:
        """Whether `finish` would compile nothing."""
        if isinstance(self.command, commands.Brush):
            return self.backend.has_program(self._brush(self.command), guarded=True)
        if isinstance(self.command, commands.UndoMask | commands.ClearMask):
            return False  # every stroke is painted again
        ready = all(map(self.backend.has_program, self._programs())) if self._keeps_backend else False
        return ready and self._keeps_loop() and not self._restarted

    def _programs(self) -> list[tuple[Node, ...]]:
        """The graphs that convert moving pictures, and that work out the bindings which read a field."""
        settings = self.settings
        roots = [textures.colours(each.layout, settings.shape) for each in settings.moving_pictures.values()]
        return list(filter(None, [*roots, tuple(settings.variant.device_bindings.values())]))

    def build(self) -> None:
        """Compile all that the new session needs."""
        loop = self._compile_loop_and_starts()
        if not self.old or loop is not self.old.loop:
            loop.warm_up()
        if isinstance(self.command, commands.Brush):
            self.backend.prepare(self._brush(self.command), guarded=True)
        for roots in self._programs():
            self.backend.prepare(roots)
        for field in self._restarted:
            self._starts[field.name] = self._starts.get(field.name) or self.start_program(field)
            self._starts[field.name].warm_up()

    def _compile_loop_and_starts(self) -> Stepper:
        """Compile those that are missing side by side, as a preset may have many fields. Returns the loop."""
        missing = [field for field in self._restarted if field.name not in self._starts]
        if not (missing and self.backend.runtime.compiles_on_threads):
            return self.loop
        with ThreadPoolExecutor(CORES, "starts") as pool:
            programs, loop = pool.map(self.start_program, missing), self.loop
            self._starts.update(zip((field.name for field in missing), programs, strict=True))
        return loop

    def finish(self) -> Session:
        """Make the session, from the old one's fields as they are now. It compiles what `build` has not."""
        loop, settings, command = self._compile_loop_and_starts(), self.settings, self.command
        # A start is worked out at step 0, unless the other fields carry on around it.
        amid = isinstance(
            command, commands.SetPicture | commands.SetInput | commands.SetFrame | commands.Restack
        )
        env = Environment(self.given_arrays(), settings.numbers, settings.seed, self._step if amid else 0)
        for field in settings.preset.fields.values():
            env.arrays.update(zip(field.channels, self._field_arrays(field, env), strict=True))
        if isinstance(command, commands.SetField):
            field = settings.field(command.name)
            arrays = self._uploaded(
                field, field_values(field, command.values, settings.shape, settings.dtype)
            )
            env.arrays.update(zip(field.channels, arrays, strict=True))
        elif isinstance(command, commands.Brush):
            field = settings.field(command.field)
            program = self.backend.program(self._brush(command), guarded=True)
            params = painting.brush_params(field, command.start, command.end, command.radius, command.value)
            fault = "a brush needs a finite value and a radius above 0"
            arrays = _run_finite(program, replace(env, params=params), fault)
            env.arrays.update(zip(field.channels, arrays, strict=True))
        env.step = self._step
        return Session(settings, self.backend, self.masks, loop, env, *self._histories())

    def _histories(self) -> tuple[LineHistory | None, LineHistory | None]:
        """A line's past carries on with its fields, and to another moment of the same run."""
        old, new = self.old, self.settings
        if not new.is_line:
            return None, None
        if (
            old
            and old.history
            and old.whole_run
            and self._keeps_backend
            and old.settings.preset is new.preset
        ):
            state = self._restored
            if (state.live or state.step == old.env.step) if state else not self._starts_afresh:
                return old.history.copy(), old.whole_run.copy()
        return LineHistory(plots.history_stride(new.preset.speed)), LineHistory(1, self._step)

    @property
    def _step(self) -> int:
        if self._restored:
            return self._restored.step
        if self.old and isinstance(self.command, commands.Restack):
            return round(self.old.env.step * self.command.pace)
        return self.old.env.step if self.old and not self._starts_afresh else 0

    @property
    def _starts_afresh(self) -> bool:
        if self.old and isinstance(self.command, commands.LoadPreset):
            return not self.old.settings.is_continued_by(self.command)
        return isinstance(self.command, commands.Reset | commands.Resize)

    @cached_property
    def _carried(self) -> dict[str, Field]:
        """The old session's fields that carry on, by their names in the new one."""
        if not self.old or self._restored or self._starts_afresh:
            return {}
        old, new = self.old.settings, self.settings.preset
        if isinstance(self.command, commands.Restack):
            fields = (
                self.command.renamed(old.preset.fields).items() if old.shape == self.settings.shape else ()
            )
            return {
                name: each for name, each in fields if name in new.fields and _alike(each, new.fields[name])
            }
        shared = old.shared_with(new)
        shared -= {self.command.field} if isinstance(self.command, commands.SetPicture) else set()
        return {name: old.field(name) for name in shared}

    @property
    def _restarted(self) -> list[Field]:
        """The fields that take the preset's own start."""
        given = {*self._carried, *self.settings.pictures, *(self._restored.fields if self._restored else ())}
        return [field for name, field in self.settings.preset.fields.items() if name not in given]

    def given_values(self, field: Field) -> Any:
        """A field's values in the restored state, or else from its picture. None leaves it to the preset."""
        if self._restored and field.name in self._restored.fields:
            return self._restored.fields[field.name]
        return start_from_picture(self.settings, field) if field.name in self.settings.pictures else None

    def start_program(self, field: Field, members: BatchAxis | None = None) -> Program:
        """The program that gives a field the preset's own start, in one loop or in a batch."""
        return self.backend.single_use(self.settings.variant.start_system.rewritten(field.starts), members)

    def _field_arrays(self, field: Field, env: Environment) -> Sequence[Array]:
        if self.old and field.name in self._carried:
            arrays = [self.old.env.arrays[channel] for channel in self._carried[field.name].channels]
            return arrays if self._keeps_backend else self._uploaded(field, Planes(arrays))
        if (values := self.given_values(field)) is not None:
            return self._uploaded(field, values)
        program = self._starts.pop(field.name, None) or self.start_program(field)
        fault = f"{self.settings.file}: field {field.name!r} is NaN or infinite at its start (step 0)"
        return _run_finite(program, env, fault)

    def _uploaded(self, field: Field, values: Any) -> list[Array]:
        return list(map(self.backend.array, field.channels, split_channels(field, values)))

    def _brush(self, command: commands.Brush) -> tuple[Node, ...]:
        return self.settings.lowered(painting.brushed(self.settings.field(command.field)))

    def given_arrays(self) -> dict[Node, Array]:
        """The masks, pictures and inputs. Only those that have changed are copied to the back end."""
        old = self.old if self._keeps_backend else None
        before = host_arrays(old.settings, old.masks) if old else {}
        arrays = {
            node: old.env.arrays[node]
            if old and node in before and before[node][0] is source
            else self.backend.array(node, cells())
            for node, (source, cells) in host_arrays(self.settings, self.masks).items()
        }
        for name, frame in self.settings.moving_pictures.items():
            nodes, same = self.settings.preset.inputs[name].colours, old and old.settings.inputs.get(name)
            kept = [old.env.arrays[node] for node in nodes] if old and same is frame else None
            arrays.update(zip(nodes, kept or self._converted(frame), strict=True))
        return arrays

    def _converted(self, frame: Frame) -> list[Array]:
        """Turn a moving picture's frame into its channels on the grid."""
        nodes, words = textures.planes(frame.layout), (plane.view(np.uint32) for plane in frame.planes)
        given = Environment(dict(zip(nodes, map(self.backend.array, nodes, words), strict=True)))
        return self.backend.program(textures.colours(frame.layout, self.settings.shape)).run(given)


def _copied(runtime: Runtime, array: Array) -> Array:
    rows, cols = array.shape
    copy = runtime.allocate(Buffer((rows, cols), Dtype(array.dtype.name)))
    runtime.write(copy, array)
    return copy


def _with_own_fields(runtime: Runtime, channels: Iterable[Node], env: Environment) -> Environment:
    return replace(
        env, arrays={**env.arrays, **{each: _copied(runtime, env.arrays[each]) for each in channels}}
    )


def _alike(first: Field, second: Field) -> bool:
    return [each.type for each in first.channels] == [each.type for each in second.channels]


def _run_finite(program: Program, env: Environment, fault: str) -> list[Array]:
    arrays = program.run(env)
    if program.first_failure() is not None:
        raise InputError(fault)
    return arrays
