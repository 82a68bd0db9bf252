"""Settings, with the loop and the arrays that go with them, and how a command makes the next session.

A command never alters a session. It builds another beside it, so one that fails has changed nothing.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from playground.backends.backend import Backend
from playground.backends.program import Program
from playground.backends.runtime import Array, Stepper
from playground.backends.sampler import Sampler
from playground.core.ir.graph import Node, stored
from playground.core.ir.interpreter import interpret, over_steps
from playground.core.ir.meanings import Environment
from playground.core.ir.params import is_usable
from playground.core.ir.system import Field
from playground.core.ir.types import Dtype, Shape
from playground.core.language.library import signals
from playground.core.schedule.plan import Buffer
from playground.core.transforms import painting
from playground.engine import commands, planes
from playground.engine.planes import Planes
from playground.engine.settings import Settings
from playground.errors import InputError
from playground.formats.state import State
from playground.media import images, textures
from playground.media.frames import Frame

# For each stored array that is no field: what it is made from, and a function that gives its cells.
HostArrays = dict[Node, tuple[object, Callable[[], np.ndarray]]]
Keep = Callable[[Array], Array]  # makes a lasting copy of one of the loop's own arrays


_STEPS_CHECKED = 1 << 16  # at most, of one call's, for bindings that were not finite


def sound_table(spectrum: bytes) -> np.ndarray:
    """What `signals.SPECTRUM` holds for these bands."""
    bands, (_, length) = np.frombuffer(spectrum or b"\0", np.uint8) / 255, signals.SPECTRUM.shape((0, 0))
    return np.interp(np.linspace(0, 1, length), np.linspace(0, 1, len(bands)), bands).astype(np.float32)[None]


def picture_node(field: str) -> Node:
    """The array that holds the picture which a field starts from."""
    return stored(f"picture of {field}")


@dataclass(frozen=True, eq=False)
class Session:
    settings: Settings
    backend: Backend
    masks: Mapping[str, np.ndarray]  # only those that are not blank
    loop: Stepper
    env: Environment  # the fields and the step count: only the loop's steps change these

    def advance(self, count: int, sampler: Sampler | None = None) -> Node | None:
        """Take steps. It stops short of one that leaves a channel not finite, and returns that channel."""
        return self.loop.advance(self.env, count, sampler)

    def bound_values(self) -> dict[str, float]:
        """What each bound `PARAM` node's expression gives now, finite or not."""
        model, settings = self.settings.model, self.settings
        given = replace(self.env, arrays={signals.SPECTRUM: sound_table(settings.spectrum)})
        values = interpret(list(model.on_host.values()), settings.shape, given)
        if model.on_device:
            values += map(np.asarray, self.backend.program(tuple(model.on_device.values())).run(self.env))
        return dict(zip([*model.on_host, *model.on_device], (each.item() for each in values), strict=True))

    def lost_bindings(self, first: int) -> set[str]:
        """The bound `PARAM` nodes whose expressions have not been finite at some step from `first` on.

        One that reads a field is looked at only as the fields are now.
        """
        model, settings = self.settings.model, self.settings
        arrays = {signals.SPECTRUM: sound_table(settings.spectrum)}
        steps = range(max(first, self.env.step - _STEPS_CHECKED), self.env.step + 1)
        values = over_steps(list(model.on_host.values()), replace(self.env, arrays=arrays), steps)
        found: dict[str, Any] = self.bound_values() if model.on_device else {}
        found |= zip(model.on_host, values, strict=True)
        return {name for name, each in found.items() if not np.all(is_usable(each))}

    def copied(self, array: Array) -> Array:
        rows, cols = array.shape
        copy = self.backend.runtime.allocate(Buffer((rows, cols), Dtype(array.dtype.name)))
        self.backend.runtime.write(copy, array)
        return copy

    def state(self, keep: Keep | None = None) -> State:
        """A copy. The fields stay on the back end until `numpy.asarray` asks for them."""
        arrays, keep = self.env.arrays, keep or self.copied
        fields = {
            name: planes.joined(field, [keep(arrays[each]) for each in field.channels])
            for name, field in self.settings.preset.fields.items()
        }
        return self.settings.state(self.env.step, fields)


class Transition:
    """From a session, or from nothing, to the next.

    `build` does the slow part, and may run on any thread while the old loop steps on. `finish` comes
    between two steps.
    """

    def __init__(
        self, old: Session | None, command: commands.Command, create_backend: Callable[[Shape], Backend]
    ) -> None:
        self.old, self.command, self._create_backend = old, command, create_backend
        self._restored = command.state if isinstance(command, commands.Restore | commands.CrossFade) else None
        if old:
            self.settings = old.settings.after(command)
        else:
            assert self._restored
            self.settings = Settings.of(self._restored)
        self._starts: dict[str, Program] = {}
        self._keeps_backend = old is not None and old.settings.shape == self.settings.shape

    def on(self, create_backend: Callable[[Shape], Backend]) -> "Transition":
        """The same change, with a move to another back end."""
        moved = Transition(self.old, self.command, create_backend)
        moved._keeps_backend = False
        return moved

    def rebased(self, old: Session) -> "Transition":
        """The same change from a later session, with whatever has been built for it and still serves."""
        later = Transition(old, self.command, self._create_backend)
        ours, theirs = self.settings, later.settings
        same = self.old and self.old.backend is old.backend and self.old.masks is old.masks
        if same and ours.model is theirs.model:
            vars(later).update({name: vars(self)[name] for name in vars(self).keys() & {"backend", "loop"}})
            later._starts = self._starts
        return later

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
            painted[name] = painting.painted_mask(new.field(name), strokes, new.shape, painted.get(name))
            if (painted[name] == 1).all():
                del painted[name]
        return painted

    @cached_property
    def loop(self) -> Stepper:
        if self.old and self._keeps_loop():
            return self.old.loop
        fields = self.settings.preset.fields.values()
        self.backend.runtime.check_room(sum(each.nbytes(self.settings.shape) for each in fields))
        return self.backend.loop(self.settings.updates(self.masks))

    def _keeps_loop(self) -> bool:
        assert self.old
        old, new = self.old.settings, self.settings
        same = self._keeps_backend and old.model.step_key == new.model.step_key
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
        """What converts its moving pictures, and works out the bindings that read a field."""
        settings = self.settings
        layouts = [each.layout for each in settings.inputs.values() if isinstance(each, Frame)]
        roots = [textures.colours(layout, settings.shape) for layout in layouts]
        return list(filter(None, [*roots, tuple(settings.model.on_device.values())]))

    def build(self) -> None:
        if not self.old or self.loop is not self.old.loop:
            self.loop.warm_up()
        if isinstance(self.command, commands.Brush):
            self.backend.prepare(self._brush(self.command), guarded=True)
        for roots in self._programs():
            self.backend.prepare(roots)
        for name in self._restarted:
            self._starts[name] = self._start_program(self.settings.field(name))
            self._starts[name].warm_up()

    def finish(self) -> Session:
        loop, settings, command = self.loop, self.settings, self.command
        # A start is worked out at step 0, unless the other fields carry on around it.
        amid = isinstance(command, commands.SetPicture | commands.SetInput | commands.SetFrame)
        env = Environment(self.given_arrays(), settings.numbers, settings.seed, self._step if amid else 0)
        for name, field in settings.preset.fields.items():
            arrays = self._kept(field) if name in self._carried else self._start(field, env)
            env.arrays.update(zip(field.channels, arrays, strict=True))
        if isinstance(command, commands.SetField):
            field = settings.field(command.name)
            arrays = self._copied(field, field_values(field, command.values, settings.shape))
            env.arrays.update(zip(field.channels, arrays, strict=True))
        elif isinstance(command, commands.Brush):
            field, program = (
                settings.field(command.field),
                self.backend.program(self._brush(command), guarded=True),
            )
            controlled = replace(
                env,
                params=painting.brush_params(
                    field, command.start, command.end, command.radius, command.value
                ),
            )
            arrays = _finite(program, controlled, "a brush needs a finite value and a radius above 0")
            env.arrays.update(zip(field.channels, arrays, strict=True))
        env.step = self._step
        return Session(settings, self.backend, self.masks, loop, env)

    @property
    def _step(self) -> int:
        if self._restored:
            return self._restored.step
        return self.old.env.step if self.old and not self._starts_afresh else 0

    @property
    def _starts_afresh(self) -> bool:
        if self.old and isinstance(self.command, commands.LoadPreset):
            return not self.old.settings.is_continued_by(self.command)
        return isinstance(self.command, commands.Reset | commands.Resize)

    @cached_property
    def _carried(self) -> set[str]:
        """The fields that have a value already, in the old session or in the state to restore."""
        if self._restored:
            return set(self._restored.fields)
        if not self.old or self._starts_afresh:
            return set()
        shared = self.old.settings.shared_with(self.settings.preset)
        return shared - {self.command.field} if isinstance(self.command, commands.SetPicture) else shared

    @property
    def _restarted(self) -> list[str]:
        """The fields that take the preset's own start."""
        return [
            name
            for name in self.settings.preset.fields
            if name not in {*self._carried, *self.settings.pictures}
        ]

    def _kept(self, field: Field) -> Sequence[Array]:
        if self._restored:
            return self._copied(field, self._restored.fields[field.name])
        assert self.old
        arrays = [self.old.env.arrays[channel] for channel in field.channels]
        return arrays if self._keeps_backend else self._copied(field, Planes(arrays))

    def _copied(self, field: Field, values: Any) -> list[Array]:
        return list(map(self.backend.array, field.channels, planes.split(field, values)))

    def _start(self, field: Field, env: Environment) -> Sequence[Array]:
        if field.name in self.settings.pictures:
            return self._copied(field, start_from_picture(self.settings, field))
        program = self._starts.pop(field.name, None) or self._start_program(field)
        fault = f"{self.settings.file}: field {field.name!r} is NaN or infinite at its start (step 0)"
        return _finite(program, env, fault)

    def _start_program(self, field: Field) -> Program:
        return self.backend.single_use(self.settings.model.at_start.rewritten(field.starts))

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
        for name, frame in self.settings.inputs.items():
            if isinstance(frame, Frame):
                nodes, same = self.settings.preset.inputs[name].colours, old and old.settings.inputs.get(name)
                kept = [old.env.arrays[node] for node in nodes] if old and same is frame else None
                arrays.update(zip(nodes, kept or self._converted(frame), strict=True))
        return arrays

    def _converted(self, frame: Frame) -> list[Array]:
        nodes, words = textures.planes(frame.layout), (plane.view(np.uint32) for plane in frame.planes)
        given = Environment(dict(zip(nodes, map(self.backend.array, nodes, words), strict=True)))
        return self.backend.program(textures.colours(frame.layout, self.settings.shape)).run(given)


def start_from_picture(settings: Settings, field: Field) -> np.ndarray:
    low, high = field.range or (0, 1)
    return low + (high - low) * settings.pictures[field.name]


def host_arrays(settings: Settings, painted: Mapping[str, np.ndarray]) -> HostArrays:
    spectrum, used = settings.spectrum, settings.model.leaves
    found: HostArrays = {signals.SPECTRUM: (spectrum, partial(sound_table, spectrum))}
    for name, mask in painted.items():
        found[painting.mask_node(settings.field(name))] = mask, mask.view
    for name, picture in settings.pictures.items():
        found[picture_node(name)] = picture, partial(images.grey, picture)
    for name in settings.preset.given:
        declared, given = settings.preset.inputs[name], settings.inputs.get(name)
        if isinstance(given, Frame):
            continue
        values = np.broadcast_to(np.float32(0), declared.shape or ()) if given is None else given
        for node, cells in declared.arrays(values, settings.shape).items():
            if node in used or declared.kind == "picture":
                found[node] = given, cells
    return found


def _finite(program: Program, env: Environment, fault: str) -> list[Array]:
    arrays = program.run(env)
    if program.first_failure() is not None:
        raise InputError(fault)
    return arrays


def field_values(field: Field, values: Any, grid: Shape) -> np.ndarray:
    """A number fills the field, and a number for each channel does too."""
    name, shape, array = field.name, field.shape(grid), np.asarray(values)
    if array.dtype.kind not in ("biufc" if field.value.type.complex else "biuf"):
        raise InputError(f"field {name!r} is {field.dtype}, and cannot hold {array.dtype} values")
    if array.shape not in (shape, (), shape[2:]):
        raise InputError(f"field {name!r} has the shape {shape}, not {array.shape}")
    with np.errstate(over="ignore"):
        array = array.astype(field.dtype, copy=False)
    if not np.isfinite(array).all():
        raise InputError(f"field {name!r} cannot be set to NaN or infinite values")
    return array
