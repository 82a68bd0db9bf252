"""The running simulation as its three fronts see it: steps, commands, and pictures."""

import operator
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path, PurePath
from typing import assert_never

import numpy as np

from playground import backends
from playground.backends.base import Held, dtype_of
from playground.engine import brush, commands
from playground.engine.session import Session
from playground.engine.watching import Watcher
from playground.errors import BackendError, DivergedError, InputError, warn_once
from playground.files import images
from playground.files.state import State
from playground.ir.graph import Node
from playground.ir.types import FIELD, Shape
from playground.language import palettes
from playground.language.preset import Preset, View
from playground.language.reader import read_preset

Controls = Mapping[str, float]  # values for `param` nodes that the preset does not have: a view's sliders


class Engine:
    """A command that fails raises a `PlaygroundError` and changes nothing. For one thread at a time."""

    def __init__(self, state: State, backend: str = "auto") -> None:
        self._asked = backends.checked_name(backend)
        self.fallback_reason = ""
        self.source: Path | None = None  # the file last opened, for the editor to watch; never saved
        self.listeners: list[Callable[[commands.Command], None]] = []  # told of each command that took effect
        self.watchers: list[Watcher] = []  # told of the steps
        self.session = self._open(state)

    def _open(self, state: State) -> Session:
        if self._asked == "auto" and not self.fallback_reason:
            try:
                return Session(state, "cuda")
            except BackendError as error:
                self.fallback_reason = str(error)
                warn_once(f"Running on the CPU: {error}")
        return Session(state, "cpu" if self._asked == "auto" else self._asked)

    @property
    def preset(self) -> Preset:
        return self.session.preset

    @property
    def shape(self) -> Shape:
        return self.session.shape

    @property
    def params(self) -> Mapping[str, float]:
        return self.session.params

    @property
    def backend(self) -> str:
        return self.session.backend.name

    @property
    def seed(self) -> int:
        return self.session.backend.seed

    @property
    def step(self) -> int:
        return self.session.backend.step

    def advance(self, count: int = 1) -> None:
        """Takes steps. On `DivergedError` the state is that of the last good one."""
        if operator.index(count) < 0:
            raise InputError(f"the number of steps cannot be negative: {count}")
        while count:
            batch = min([count, *(watcher.before_steps() or count for watcher in list(self.watchers))])
            first, failed = self.step, self.session.backend.advance(batch)
            taken = self.step - first
            for watcher in self.watchers[::-1]:
                watcher.after_steps(taken)
            if failed:
                raise DivergedError(failed.attr, first + taken + 1)
            count -= batch

    def state(self, *, fields: bool = True) -> State:
        """A copy of everything. The fields stay on the back end until `numpy.asarray` asks for them."""
        return self.session.state(fields=fields)

    def field(self, name: str) -> np.ndarray:
        return np.asarray(self.session.backend.copy(self.session.field(name).node))

    def view(self, name: str | None = None) -> View:
        """One of the preset's views, by default the main one, with its current colour map."""
        return self.session.named_view(self.session.view if name is None else name)

    def evaluate(self, roots: Sequence[Node], controls: Controls | None = None) -> list[np.ndarray]:
        """The value of any graph over the current state. Only the results cross to the host."""
        return [np.array(held) for held in self.session.compute(roots, controls)]

    def pixels(self, view: View, controls: Controls | None = None) -> Held:
        """A view as RGBA8, four bytes a cell, left on the back end. Valid until the next call."""
        colors = view.colors if len(view.channels) == 1 else None
        return self.session.compute([Node("colour", view.channels, FIELD, colors)], controls)[0]

    def frame(self, view: View | None = None, controls: Controls | None = None) -> np.ndarray:
        """A view on the host: (rows, cols, 3) uint8."""
        rgba = np.asarray(self.pixels(view or self.view(), controls)).view(np.uint8)
        return np.ascontiguousarray(rgba.reshape(*self.shape, 4)[..., :3])

    def apply(self, command: commands.Command) -> None:
        self._carry_out(command)
        for listener in list(self.listeners):
            listener(command)

    def _carry_out(self, command: commands.Command) -> None:
        session = self.session
        match command:
            case commands.SetParams(values):
                session.configure(values, session.strokes)
            case commands.SetField(name, values):
                session.backend.write(session.field(name).node, self._field_values(name, values))
            case commands.SetPicture(name, luminance):
                self._set_picture(name, luminance)
            case commands.Brush(name):
                node = session.field(name).node
                session.backend.params.update(brush.controls(command))
                if not session.backend.assign(node, session.lowered([brush.painted(node)])[0]):
                    raise InputError("a brush needs a finite value and a radius above 0")
            case commands.PaintMask(stroke):
                session.configure({}, (*session.strokes, stroke))
            case commands.UndoMask():
                session.configure(
                    {}, tuple(s for s in session.strokes if s.gesture != session.strokes[-1].gesture)
                )
            case commands.ClearMask(name):
                session.configure({}, tuple(s for s in session.strokes if s.field != name))
            case commands.SetView(name):
                session.view = session.named_view(name).name
            case commands.SetColors(name, colors):
                self._set_colors(session.named_view(name).name, colors)
            case commands.Reset(seed):
                self.session = self._open(
                    replace(self.state(fields=False), step=0, seed=self.seed if seed is None else seed)
                )
            case commands.Resize(shape):
                self.session = self._open(replace(self.state(fields=False), step=0, shape=shape))
            case commands.LoadPreset():
                self.session = self._open(self._switched(command))
            case commands.Restore(state):
                self.session = self._open(state)
            case _:
                assert_never(command)

    def _set_colors(self, name: str, colors: palettes.Colors | None) -> None:
        if colors is None:
            self.session.colors.pop(name, None)
        else:
            palettes.palette(colors)
            self.session.colors[name] = colors

    def _field_values(self, name: str, values: np.ndarray) -> np.ndarray:
        node, array = self.session.field(name).node, np.asarray(values)
        if array.dtype.kind not in ("biufc" if node.type.complex else "biuf"):
            raise InputError(f"field {name!r} is {dtype_of(node)}, and cannot hold {array.dtype} values")
        if array.shape not in (self.shape, ()):
            raise InputError(f"field {name!r} has the shape {self.shape}, not {array.shape}")
        with np.errstate(over="ignore"):
            array = array.astype(dtype_of(node), copy=False)
        if not np.isfinite(array).all():
            raise InputError(f"field {name!r} cannot be set to NaN or infinite values")
        return np.broadcast_to(array, self.shape)

    def _set_picture(self, name: str, luminance: np.ndarray | None) -> None:
        field = self.session.field(name)
        if luminance is None:
            self.session.pictures.pop(name, None)
        else:
            self.session.pictures[name] = self._field_values(
                name, images.fit(luminance, self.shape)
            ).real.copy()
        self.session.start(field)

    def _switched(self, command: commands.LoadPreset) -> State:
        preset, shape = read_preset(command.text, command.file), command.shape or self.shape
        fresh = State(command.text, command.file, shape, self.seed, params=command.params)
        if not command.keep_fields or shape != self.shape:
            return fresh
        old = self.state()
        kept = {
            name
            for name, field in preset.fields.items()
            if name in old.fields and field.node is self.preset.fields[name].node
        }
        edited = PurePath(command.file).name == PurePath(old.preset_file).name
        return replace(
            fresh,
            step=old.step,
            fields={name: old.fields[name] for name in kept},
            pictures={name: old.pictures[name] for name in kept & old.pictures.keys()},
            strokes=tuple(stroke for stroke in old.strokes if stroke.field in kept),
            view=old.view if edited and old.view in preset.views else None,
        )
