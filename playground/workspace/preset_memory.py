"""Remembers how each preset was left, so that going back to it brings back what the user made there."""

from collections import defaultdict
from contextlib import suppress
from copy import copy
from dataclasses import replace
from typing import Any

from cachetools import LRUCache

from playground.core.ir.params import Param, Setting, parse_size
from playground.core.ir.types import Shape
from playground.core.language.outline import read_outline
from playground.core.language.preset import Preset
from playground.core.transforms import plots
from playground.engine import commands, overrides
from playground.engine.settings import Settings
from playground.errors import InputError
from playground.formats import tunings
from playground.formats.state import State
from playground.formats.tunings import PresetTuning
from playground.media.frames import Frame

SIX_MODES = {
    "direct": "Direct", "cross": "Cross", "interference": "Interference",
    "convolution": "Convolution", "fft": "FFT", "scan": "Scan",
}  # fmt: skip
FIELD_BYTES = 256 << 20


def _owner(preset: str) -> str:
    """The key of a preset's inputs, fields, pictures and masks. The six modes share one."""
    return "/six modes" if preset in SIX_MODES else preset


def with_overrides(state: State, new: Preset, old: Settings) -> State:
    """The state of a `new` preset, with those of the user's changes in `old` that still suit it."""
    return replace(
        state,
        params=overrides.params_for(new, old),
        finish=overrides.finish_for(new, old),
        bindings=overrides.bindings_for(new, old),
        colors=overrides.colors_for(new, old),
    )


def load_over_fields(state: State) -> list[commands.Command]:
    """The commands that load a state's preset, settings and inputs, and keep the running fields."""
    colors = (commands.SetColors(*entry) for entry in state.colors.items())
    return [_load(state, keep_fields=True, inputs=state.inputs), *colors]


def _load(state: State, **options: Any) -> commands.LoadPreset:
    settings: dict[str, Any] = {"params": state.params, "finish": state.finish, "bindings": state.bindings}
    return commands.LoadPreset(state.preset_text, state.preset_file, **settings, **options)


def merged(earlier: PresetTuning | None, later: PresetTuning | None) -> PresetTuning | None:
    """A preset's later tuning, with all of an earlier one that it leaves alone and that suits its text."""
    if not (earlier and later):
        return earlier or later
    new, then = later.state, Settings.of(earlier.state)
    alike = then.alike_inputs(new.preset.inputs) - later.replaced
    given = {name: each for name, each in then.inputs.items() if name in alike}
    unread = {name for name in alike & earlier.replaced if new.preset.inputs[name].file}
    new = replace(new, inputs={name: each for name, each in new.inputs.items() if name not in unread})
    (memory := PresetMemory(then)).note(then)
    old = memory.recalled(then, replace(new, inputs={**given, **new.inputs}))
    tuned: dict[str, Any] = {kind: {**getattr(old, kind), **getattr(new, kind)} for kind in tunings.BY_NAME}
    tuned |= {kind: getattr(new, kind) or getattr(old, kind) for kind in tunings.WHOLE}
    state = replace(new, **tuned)
    if earlier.state.fields and not new.fields and then.preset.text == new.preset_text:
        state = replace(state, shape=then.shape, step=earlier.state.step, fields=earlier.state.fields)
    fitted = Settings.of(state)
    state = replace(state, pictures=fitted.pictures, inputs=fitted.inputs)
    return PresetTuning(state, later.replaced | (earlier.replaced & alike))


class PresetMemory:
    def __init__(self, first: Settings) -> None:
        self._left: dict[str, Settings] = {}  # by preset, and by owner
        self._fields: LRUCache[str, State] = LRUCache(FIELD_BYTES, lambda state: state.nbytes)
        self._carried: dict[str, Setting] = {}
        self._replaced: defaultdict[str, set[str]] = defaultdict(set)
        # These two carry on from preset to preset, and are remembered only where they were changed.
        self._speeds: dict[str, float] = {_owner(first.preset.name): first.speed}
        self._shapes: dict[str, Shape] = {_owner(first.preset.name): first.shape}
        self._arrived = self._latest = first
        # The size that the user chose for every preset that is a line, and the one for all others
        self._chosen = {first.is_line: first.shape} if first.shape != first.preset.shape else {}
        self.unsaved = {first.preset.name}  # the presets that have been on since their tunings were saved

    def copy(self) -> "PresetMemory":
        """A copy for another thread to read."""
        twin = copy(self)
        vars(twin).update({name: copy(each) for name, each in vars(self).items() if isinstance(each, dict)})
        twin._fields = LRUCache(FIELD_BYTES, self._fields.getsizeof)
        twin._fields.update(self._fields)
        return twin

    def note(self, settings: Settings) -> None:
        before, self._latest, owner = self._latest, settings, _owner(settings.preset.name)
        if settings.file != before.file:
            self._arrived = settings
        if settings.speed != before.speed:
            self._speeds[owner] = settings.speed
        if settings.shape != before.shape:
            self._shapes[owner] = settings.shape
            if settings.shape != settings.preset.shape:
                self._chosen[settings.is_line] = settings.shape
            elif settings.file == before.file:  # going back to a preset's own size takes the choice back
                self._chosen.pop(settings.is_line, None)
        self.unsaved.add(settings.preset.name)
        self._left[settings.preset.name] = self._left[owner] = settings

    def chosen_shape(self, text: str, file: str) -> Shape | None:
        """The size that the user has chosen for presets of this one's kind, without checking all its text."""
        with suppress(InputError):
            size = read_outline(text, file).top.get("size") if self._chosen else None
            return self._chosen.get(size is not None and plots.is_line(parse_size(size)))
        return None

    def left(self, preset: str) -> Settings | None:
        return self._left.get(_owner(preset))

    def replaced(self, preset: str) -> set[str]:
        return self._replaced[_owner(preset)]

    def keep_fields(self, preset: Preset, state: State) -> None:
        self._fields.pop(_owner(preset.name), None)
        if state.preset_text == preset.text and state.nbytes <= FIELD_BYTES:
            self._fields[_owner(preset.name)] = state

    def forget_fields(self, preset: Preset) -> None:
        self._fields.pop(_owner(preset.name), None)

    def has_fields(self, preset: Preset) -> bool:
        return _owner(preset.name) in self._fields

    def forget_params(self, preset: str, names: set[str] | None = None) -> None:
        """Forget the named parameters' values, or all of them and their bindings."""
        if left := self._left.get(preset):
            own = {
                name: each.value for name, each in left.preset.params.items() if not names or name in names
            }
            bindings = left.bindings if names else left.preset.bindings
            self._left[preset] = replace(left, params={**left.params, **own}, bindings=bindings)
            self.unsaved.add(preset)

    def rebind(self, preset: str, slider: str, binding: str) -> None:
        """Put back a binding that was off for a moment as its preset was left."""
        left = self._left[preset]
        self._left[preset] = left.after(commands.Bind(slider, binding))
        self.unsaved.add(preset)

    def tuning(self, preset: str) -> PresetTuning | None:
        """All that the user has made in a preset, for a file. None if it is as its text has it."""
        if preset not in self._left:
            return None
        left, shared = self._left[preset], self._left[_owner(preset)]
        stills = {name: each for name, each in shared.inputs.items() if not isinstance(each, Frame)}
        stills = {name: each for name, each in stills.items() if name in left.preset.inputs}
        state = self.recalled(left, State(left.preset.text, left.file, inputs=stills))
        replaced = frozenset(self.replaced(preset))
        made = (state.params, state.finish, state.bindings, state.colors, state.view, state.speed)
        if not any((*made, state.pictures, state.strokes, state.fields, replaced)):
            return None
        fields = state.fields if state.shape == shared.shape else {}
        return PresetTuning(replace(state, shape=shared.shape, fields=fields), replaced)

    def adopt(self, tuning: PresetTuning, settings: Settings) -> None:
        """Take a stored tuning in place of its preset's."""
        name, owner = settings.preset.name, _owner(settings.preset.name)
        self._replaced[owner] |= tuning.replaced
        self._left[name] = self._left[owner] = settings
        self._speeds[owner] = settings.speed
        if tuning.state.fields:
            self._shapes[owner] = settings.shape
            self.keep_fields(settings.preset, tuning.state)

    def switch(self, old: Settings, opened: State) -> list[commands.Command]:
        """The commands that go to a preset. Between modes, the fields and the moved parameters carry on."""
        self.note(old)
        new = opened.preset
        touched = {name for name, value in old.params.items() if value != self._arrived.params.get(name)}
        if touched and old.preset.name in SIX_MODES:
            for mode in SIX_MODES.keys() - {old.preset.name}:
                self.forget_params(mode, touched)
        state = self.recalled(old, opened)
        if old.preset.name in SIX_MODES and new.name in SIX_MODES:
            self._carried = self._moved(old, new)
            view = [commands.SetView(state.view)] if state.view else []
            return [*load_over_fields(replace(state, params={**state.params, **self._carried})), *view]
        self._carried = {}
        if any(
            (state.fields, state.pictures, state.strokes, state.view, state.colors, state.speed, state.inputs)
        ):
            return [commands.Restore(state)]
        return [_load(state, shape=state.shape)]

    def recalled(self, old: Settings, opened: State) -> State:
        """An opened preset, with all that is remembered of it and still suits its text."""
        new = opened.preset
        shared, kept = self._left.get(_owner(new.name)), self._fields.get(_owner(new.name))
        shape = self._chosen.get(plots.is_line(new.shape)) or self._shapes.get(_owner(new.name), new.shape)
        state = State(new.text, opened.preset_file, shape, old.seed, inputs=opened.inputs)
        if left := self._left.get(new.name):
            speed = self._speeds.get(_owner(new.name))
            reordered = left.main_view != next(iter(left.preset.views)) and left.main_view in new.views
            state = replace(
                with_overrides(state, new, left),
                view=left.main_view if reordered else None,
                speed=speed if speed != left.preset.speed else None,
            )
        if shared:
            same = shared.shared_with(new)
            state = replace(
                state,
                pictures={name: picture for name, picture in shared.pictures.items() if name in same},
                strokes=tuple(stroke for stroke in shared.strokes if stroke.field in same),
            )
            if kept and kept.shape == state.shape:
                fields = {name: values for name, values in kept.fields.items() if name in same}
                state = replace(state, step=kept.step, fields=fields)
        return state

    def _moved(self, old: Settings, new: Preset) -> dict[str, Setting]:
        """The moved parameters that fit the new mode's sliders. A turn that suits one may tear another."""
        return {
            name: value
            for name, value in old.params.items()
            if value != old.preset.params[name].value or value == self._carried.get(name)
            if name in new.params and _suits(new.params[name], value)
        }


def _suits(param: Param, value: Setting) -> bool:
    if isinstance(value, tuple) or param.kind == "colour":
        return isinstance(value, tuple) and param.kind == "colour"
    return param.min <= value <= param.max and (param.kind != "switch" or value in (0, 1))
