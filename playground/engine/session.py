"""One preset at one size on one back end. A change of any of the three builds a new session."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from playground import backends
from playground.backends.base import Held
from playground.engine import masks
from playground.errors import InputError, UnknownNameError
from playground.files import images
from playground.files.state import State, Stroke
from playground.ir.graph import Node
from playground.language import palettes
from playground.language.lowering import lower
from playground.language.preset import Field, View
from playground.language.reader import read_preset
from playground.language.sizes import checked_seed, checked_shape


class Session:
    def __init__(self, state: State, backend: str) -> None:
        self.preset = read_preset(state.preset_text, state.preset_file)
        self.file = state.preset_file
        self.shape = checked_shape(self.preset.shape if state.shape is None else state.shape)
        self.backend = backends.create(backend, self.shape)
        self.backend.check_room(field.node for field in self.preset.fields.values())
        self.params: dict[str, float] = {}
        self.masks: dict[str, np.ndarray] = {}  # only those that are not blank
        self.strokes: tuple[Stroke, ...] = ()
        self.pictures: dict[str, np.ndarray] = {}
        self.view = ""
        self.colors: dict[str, palettes.Colors] = {}
        self._loop: object = None
        self.load(state)

    def load(self, state: State) -> None:
        """Takes on a state of this preset and size."""
        self.backend.seed = checked_seed(self.preset.seed if state.seed is None else state.seed)
        self.pictures = {
            self.field(name).name: images.fit(picture, self.shape) for name, picture in state.pictures.items()
        }
        self.colors = {self.named_view(name).name: colors for name, colors in state.colors.items()}
        self.view = self.named_view(state.view or next(iter(self.preset.views))).name
        defaults = {name: each.value for name, each in self.preset.params.items()}
        self.configure({**defaults, **state.params}, state.strokes)
        self.backend.step = 0
        for name, field in self.preset.fields.items():
            if name in state.fields:
                self.backend.write(field.node, state.fields[name])
            else:
                self.start(field)
        self.backend.step = state.step

    def state(self, *, fields: bool = True) -> State:
        held = {name: self.backend.copy(each.node) for name, each in self.preset.fields.items() if fields}
        return State(
            self.preset.text, self.file, self.shape, self.backend.seed, self.backend.step, dict(self.params),
            held, dict(self.pictures), self.strokes, self.view, dict(self.colors),
        )  # fmt: skip

    def field(self, name: str) -> Field:
        if name not in self.preset.fields:
            raise UnknownNameError("field", name, self.preset.fields)
        return self.preset.fields[name]

    def named_view(self, name: str) -> View:
        if name not in self.preset.views:
            raise UnknownNameError("view", name, self.preset.views)
        view = self.preset.views[name]
        return replace(view, colors=self.colors.get(name, view.colors))

    def start(self, field: Field) -> None:
        if field.name in self.pictures:
            low, high = field.range or (0, 1)
            self.backend.write(field.node, low + (high - low) * self.pictures[field.name])
        elif not self.backend.assign(field.node, self.lowered([field.start])[0], keep=False):
            raise InputError(f"{self.file}: field {field.name!r} is NaN or infinite at its start (step 0)")

    def configure(self, changes: Mapping[str, float | str], strokes: tuple[Stroke, ...]) -> None:
        """Sets parameters and masks, building the step anew only if a choice or a blank mask changes."""
        for name in changes.keys() - self.preset.params.keys():
            raise UnknownNameError("parameter", name, self.preset.params)
        params = self.params | {
            name: self.preset.params[name].checked(value) for name, value in changes.items()
        }
        painted = self.masks if strokes == self.strokes else self._painted(strokes)
        loop = (self._choices(params), set(painted))
        if loop != self._loop:
            updates = {
                field.node: masks.masked(field.node, value) if name in painted else value
                for name, field in self.preset.fields.items()
                if (value := self.preset.updates.get(name, field.node)) is not field.node or name in painted
            }
            self.backend.set_loop(
                dict(zip(updates, lower(list(updates.values()), self.shape, loop[0]), strict=True))
            )
            self._loop = loop
        for name, mask in painted.items():
            if mask is not self.masks.get(name):
                self.backend.write(masks.mask_node(self.field(name).node), mask)
        self.params, self.masks, self.strokes = params, painted, strokes
        self.backend.params.update(params)

    def _painted(self, strokes: tuple[Stroke, ...]) -> dict[str, np.ndarray]:
        extends = strokes[: len(self.strokes)] == self.strokes
        painted, added = (dict(self.masks), strokes[len(self.strokes) :]) if extends else ({}, strokes)
        for name in {self.field(stroke.field).name for stroke in added}:
            painted[name] = masks.painted(
                self.field(name).node, [s for s in added if s.field == name], self.shape, painted.get(name)
            )
            if (painted[name] == 1).all():
                del painted[name]
        return painted

    def _choices(self, params: Mapping[str, float]) -> dict[str, int]:
        return {name: int(params[name]) for name, each in self.preset.params.items() if each.options}

    def lowered(self, roots: Sequence[Node]) -> list[Node]:
        return lower(roots, self.shape, self._choices(self.params))

    def compute(self, roots: Sequence[Node], controls: Mapping[str, float] | None = None) -> Sequence[Held]:
        self.backend.params.update(controls or {})
        return self.backend.compute(self.lowered(roots))
