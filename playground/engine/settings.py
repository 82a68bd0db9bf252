"""All of a simulation's state but its fields and its step count, and what each command does to that."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import PurePath
from typing import Any, assert_never

import numpy as np

from playground.compiler.lowering import lower
from playground.engine import commands, masks
from playground.errors import InputError, UnknownNameError
from playground.files import images
from playground.files.state import MAX_SPEED, State, Stroke
from playground.ir.graph import Node
from playground.ir.types import Shape
from playground.language import palettes
from playground.language.preset import Field, Preset, View
from playground.language.reader import read_preset
from playground.language.sizes import checked_seed, checked_shape


@dataclass(frozen=True, eq=False)
class Settings:
    """Immutable and quick to change, so that the window can foresee what its commands will do."""

    preset: Preset
    file: str
    shape: Shape
    seed: int
    speed: float  # steps a second, in the window and in video
    params: Mapping[str, float]
    pictures: Mapping[str, np.ndarray]  # luminance that a field starts from
    strokes: tuple[Stroke, ...]
    main_view: str
    colors: Mapping[str, palettes.Colors]

    @classmethod
    def of(cls, state: State) -> "Settings":
        preset = read_preset(state.preset_text, state.preset_file)
        shape = checked_shape(preset.shape if state.shape is None else state.shape)
        seed = checked_seed(preset.seed if state.seed is None else state.seed)
        defaults = {name: each.value for name, each in preset.params.items()}
        view = next(iter(preset.views))
        settings = cls(preset, state.preset_file, shape, seed, preset.speed, defaults, {}, (), view, {})
        changes: list[commands.Command] = [
            commands.SetParams(state.params),
            commands.SetSpeed(state.speed or preset.speed),
            commands.SetView(state.view or view),
            *(commands.SetColors(*entry) for entry in state.colors.items()),
            *(commands.SetPicture(*entry) for entry in state.pictures.items()),
        ]
        for change in changes:
            settings = settings.after(change)
        return replace(settings, strokes=tuple(map(settings._checked, state.strokes)))

    def state(self, step: int = 0, fields: Mapping[str, Any] | None = None) -> State:
        return State(
            self.preset.text, self.file, self.shape, self.seed, step, self.params, fields or {},
            self.pictures, self.strokes, self.main_view, self.colors, self.speed,
        )  # fmt: skip

    def field(self, name: str) -> Field:
        return _named("field", name, self.preset.fields)

    def view(self, name: str | None = None) -> View:
        """One of the preset's views, by default the main one, with its current colour map."""
        view = _named("view", self.main_view if name is None else name, self.preset.views)
        return replace(view, colors=self.colors[view.name]) if view.name in self.colors else view

    @cached_property
    def choices(self) -> dict[str, int]:
        return {name: int(self.params[name]) for name, each in self.preset.params.items() if each.options}

    def lowered(self, roots: Sequence[Node]) -> tuple[Node, ...]:
        return tuple(lower(roots, self.shape, self.choices))

    def updates(self, masked: Collection[str] = ()) -> dict[Node, Node]:
        """The step, lowered: each field that it changes, and that field's next value."""
        updates = {}
        for name, field in self.preset.fields.items():
            value = self.preset.updates.get(name, field.node)
            if name in masked or value is not field.node:
                updates[field.node] = masks.masked(field.node, value) if name in masked else value
        return dict(zip(updates, self.lowered(list(updates.values())), strict=True))

    def kept_by(self, command: commands.LoadPreset) -> set[str]:
        """The fields that carry on into the other preset."""
        if not command.keep_fields or command.shape not in (None, self.shape):
            return set()
        theirs = read_preset(command.text, command.file).fields
        return {
            name
            for name, field in self.preset.fields.items()
            if name in theirs and theirs[name].node is field.node
        }

    def after(self, command: commands.Command) -> "Settings":
        """Raises `InputError` for a command that is wrong on its face."""
        match command:
            case commands.SetParams(values):
                known = self.preset.params
                given = {
                    name: _named("parameter", name, known).checked(value) for name, value in values.items()
                }
                return replace(self, params={**self.params, **given})
            case commands.SetSpeed(speed):
                if not 0 < speed <= MAX_SPEED:
                    raise InputError(f"a speed is above 0 and at most {MAX_SPEED:,.0f} steps a second")
                return replace(self, speed=float(speed))
            case commands.SetField(name) | commands.Brush(name):
                self.field(name)
                return self
            case commands.SetPicture(name, luminance):
                self.field(name)
                picture = None if luminance is None else self._fitted(name, luminance)
                return replace(self, pictures=_with(self.pictures, name, picture))
            case commands.PaintMask(stroke):
                return replace(self, strokes=(*self.strokes, self._checked(stroke)))
            case commands.UndoMask():
                return replace(
                    self, strokes=tuple(s for s in self.strokes if s.gesture != self.strokes[-1].gesture)
                )
            case commands.ClearMask(name):
                return replace(self, strokes=tuple(s for s in self.strokes if s.field != name))
            case commands.SetView(name):
                return replace(self, main_view=self.view(name).name)
            case commands.SetColors(name, colors):
                if colors is not None:
                    palettes.palette(colors)
                return replace(self, colors=_with(self.colors, self.view(name).name, colors))
            case commands.Reset(seed):
                return self if seed is None else replace(self, seed=checked_seed(seed))
            case commands.Resize(shape):
                return Settings.of(replace(self.state(), shape=shape))
            case commands.LoadPreset():
                return self._restored(self._switched(command))
            case commands.Restore(state):
                return self._restored(state)
            case _:
                assert_never(command)

    def _restored(self, state: State) -> "Settings":
        """With no speed of its own, the chosen one stays until a preset asks for another."""
        settings = Settings.of(state)
        keeps_speed = state.speed is None and settings.preset.speed == self.preset.speed
        return replace(settings, speed=self.speed) if keeps_speed else settings

    def _switched(self, command: commands.LoadPreset) -> State:
        kept, views = self.kept_by(command), read_preset(command.text, command.file).views
        edited = command.keep_fields and PurePath(command.file).name == PurePath(self.file).name
        return State(
            command.text,
            command.file,
            command.shape or self.shape,
            self.seed,
            params=command.params,
            pictures={name: picture for name, picture in self.pictures.items() if name in kept},
            strokes=tuple(stroke for stroke in self.strokes if stroke.field in kept),
            view=self.main_view if edited and self.main_view in views else None,
        )

    def _checked(self, stroke: Stroke) -> Stroke:
        self.field(stroke.field)
        return masks.checked(stroke)

    def _fitted(self, name: str, luminance: np.ndarray) -> np.ndarray:
        picture = np.asarray(images.fit(luminance, self.shape), np.float32)
        if not np.isfinite(picture).all():
            raise InputError(f"field {name!r} cannot be set to NaN or infinite values")
        return picture


def _named(kind: str, name: str, known: Mapping[str, Any]) -> Any:
    if name not in known:
        raise UnknownNameError(kind, name, known)
    return known[name]


def _with(entries: Mapping[str, Any], name: str, value: Any) -> dict[str, Any]:
    """None removes the entry."""
    return {key: each for key, each in {**entries, name: value}.items() if each is not None}
