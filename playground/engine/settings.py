"""All of a simulation's state but its fields and its step count, and what each command does to that."""

import dataclasses
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import PurePath
from typing import Any, assert_never

import numpy as np

from playground.core.ir import palettes
from playground.core.ir.graph import Node, reads_step, walk
from playground.core.ir.inputs import Input
from playground.core.ir.params import Setting, checked_dtype, checked_seed, checked_shape, is_usable
from playground.core.ir.system import Field, View
from playground.core.ir.types import Precision, Shape
from playground.core.language import units
from playground.core.language.library import signals
from playground.core.language.outline import read_outline
from playground.core.language.preset import Preset
from playground.core.reading import Stack, read_preset
from playground.core.transforms import drawing, finish, painting, plots
from playground.engine import commands
from playground.engine.variant import Variant, styled_system, variant_of
from playground.errors import InputError, UnknownNameError
from playground.formats import inputs
from playground.formats.state import MAX_SPEED, Live, State, Stroke
from playground.media import fitting, lettering
from playground.media.frames import Frame
from playground.media.movies import MovieFrame, PictureKind, picture_kind

MAX_FADE = 600  # seconds
_SILENCE = dict.fromkeys((node.attr for node in signals.NODES.values()), 0.0)
_STATE_ATTRIBUTES = (
    "shape",
    "seed",
    "speed",
    "params",
    "inputs",
    "pictures",
    "strokes",
    "colors",
    "finish",
    "song",
)
SOUND_FILE = "sound"  # a signal that is above 0 while a sound file plays, and says which


@dataclass(frozen=True, eq=False, kw_only=True)
class Settings:
    """A loop's settings. They are immutable and cheap to copy, so the window can try commands on them."""

    preset: Preset
    file: str
    shape: Shape
    seed: int
    speed: float  # steps a second, in the window and in video
    params: Mapping[str, Setting]
    inputs: Mapping[str, Any]  # arrays, with a picture fitted to the grid; a moving one is a `Frame`
    pictures: Mapping[str, np.ndarray] = dataclasses.field(default_factory=dict)  # what fields start from
    strokes: tuple[Stroke, ...] = ()
    main_view: str
    colors: Mapping[str, palettes.Colors] = dataclasses.field(default_factory=dict)
    finish: Mapping[str, float]
    bindings: Mapping[str, str]  # by the names in `Preset.sliders`
    signals: Mapping[str, float] = dataclasses.field(default_factory=dict)
    song: float = 0  # as a saved frame left it; a sound file that plays overrules it
    spectrum: bytes = b""
    blackout: bool = False
    master: float = 1.0
    cueing: bool = False
    dtype: Precision

    @classmethod
    def of(cls, state: State) -> "Settings":
        """Check a state's settings, and fill in what it leaves to the preset."""
        preset = state.preset
        shape = checked_shape(preset.shape if state.shape is None else state.shape)
        seed = checked_seed(preset.seed if state.seed is None else state.seed)
        defaults = {name: each.value for name, each in preset.params.items()}
        dtype = checked_dtype(state.precision)
        given = {
            name: _checked_input(preset.inputs[name], values, shape, dtype)
            for name, values in state.inputs.items()
        }
        view, live = next(iter(preset.views)), state.live or Live()
        bound = {name: text for name, text in {**preset.bindings, **state.bindings}.items() if text.strip()}
        settings = cls(
            preset=preset, file=state.preset_file, shape=shape, seed=seed, speed=preset.speed, main_view=view,
            params=defaults, inputs=given, bindings=bound, cueing=live.cueing, song=state.song, dtype=dtype,
            finish={name: each.value for name, each in preset.finish.items()},
        )  # fmt: skip
        for name in (name for name, each in preset.inputs.items() if each.kind == "font"):
            settings.text_table(name)  # so that a letter which the font lacks is refused now
        changes: list[commands.Command] = [
            commands.SetParams(state.params),
            commands.SetFinish(state.finish),
            commands.SetSignals(live.signals, live.spectrum),
            commands.SetBlackout(live.blackout),
            commands.SetMaster(live.master),
            commands.SetSpeed(state.speed or preset.speed),
            commands.SetView(state.view or view),
            *(commands.SetColors(*entry) for entry in state.colors.items()),
            *(commands.SetPicture(*entry) for entry in state.pictures.items()),
        ]
        for change in changes:
            settings = settings.after(change)
        return replace(
            settings, strokes=tuple(map(settings._checked_stroke, state.strokes))
        )._bindings_checked()

    def state(self, step: int = 0, fields: Mapping[str, Any] | None = None) -> State:
        """These settings as plain data, with any fields."""
        return State(
            self.preset.text,
            self.file,
            step=step,
            fields=fields or {},
            view=self.main_view,
            dtype=self.chosen_dtype,
            bindings={**dict.fromkeys(self.preset.bindings, ""), **self.bindings},
            **{name: getattr(self, name) for name in _STATE_ATTRIBUTES},
        )

    @property
    def warnings(self) -> tuple[str, ...]:
        """The preset's warnings, and any about its parameters as they are set."""
        found = self.dtype == "float32" and units.underflow(self.preset, tuple(self.params.items()))
        return (*self.preset.warnings, *([f"{PurePath(self.file).name}: {found}"] if found else []))

    @property
    def chosen_dtype(self) -> Precision | None:
        """The precision, if it is not the preset's own."""
        return None if self.dtype == self.preset.dtype else self.dtype

    def check_float32(self, user: str) -> None:
        """Refuse float64 for something that runs on WebGPU."""
        if self.dtype == "float64":
            raise InputError(f'{user} runs on WebGPU, which has no float64; use the dtype "float32"')

    def live(self) -> Live:
        return Live(self.signals, self.spectrum, self.blackout, master=self.master, cueing=self.cueing)

    @property
    def moving_pictures(self) -> dict[str, Frame]:
        """The frames that picture inputs hold, which only the back end has at the grid's size."""
        frames = ((name, each) for name, each in self.inputs.items() if isinstance(each, Frame))
        return {name: each for name, each in frames if self.preset.inputs[name].kind == "picture"}

    def text_table(self, name: str) -> np.ndarray:
        """A layer's text as it is set in the font of this input."""
        font = self.inputs.get(name)
        return lettering.table(self.preset.inputs[name].text, None if font is None else font.tobytes())

    def field(self, name: str) -> Field:
        return _look_up("field", name, self.preset.fields)

    def view(self, name: str | None = None) -> View:
        """One of the preset's views, by default the main one, with its current colour map and finish."""
        return _look_up("view", self.main_view if name is None else name, self._views)

    @cached_property
    def _views(self) -> Mapping[str, View]:
        return styled_system(self.preset, tuple(self.colors.items()), self._stages).views

    @cached_property
    def _stages(self) -> frozenset[str]:
        return finish.stages(self.finish, [name for name in self.finish if f"finish.{name}" in self.bindings])

    @property
    def is_line(self) -> bool:
        """Whether the grid has one row, so that its pictures are plots."""
        return plots.is_line(self.shape)

    def plot(self, view: View) -> plots.Plot:
        """How a view of a line is drawn: over its history, if it is a picture of a field that can change."""
        if isinstance(view, plots.Plot):
            return view
        preset, name = self.preset, view.name
        if self._views.get(name) == view:
            plot = plots.Plot.of(replace(self.plain_view(name), key=preset.views[name].key))
            plot = replace(plot, stages=self._stages)
            if isinstance(preset, Stack):  # its layers are blended as colours, which have no height
                return replace(plot, part="history")
        else:
            plot = plots.Plot.of(view)
        is_of_space = name in (*preset.views, *preset.fields) and not (
            name in preset.legends and preset.legends[name].axes
        )
        moves = preset.changing or any(map(reads_step, walk(plot.channels)))
        return replace(plot, part="both") if is_of_space and moves else plot

    def plain_view(self, name: str | None = None) -> View:
        """One of the preset's views, with its current colour map but no finish."""
        views = styled_system(self.preset, tuple(self.colors.items()), frozenset()).views
        return _look_up("view", self.main_view if name is None else name, views)

    @cached_property
    def choices(self) -> dict[str, int]:
        return {name: int(self.params[name]) for name, each in self.preset.params.items() if each.options}

    @cached_property
    def numbers(self) -> dict[str, float]:
        """The value of each `PARAM` node, before any binding."""
        numbers = _SILENCE | {drawing.PIXEL.attr: 1.0}
        numbers |= {f"finish.{name}": value for name, value in self.finish.items()}
        for name in self.signals.keys() & signals.NODES.keys():
            numbers[signals.NODES[name].attr] = self.signals[name]
        if self.song and self.signals.get(SOUND_FILE, 0) <= 0:
            numbers[signals.NODES["song"].attr] = self.song
        for name, value in self.params.items():
            numbers |= self.preset.params[name].numbers(value)
        return numbers

    @cached_property
    def variant(self) -> Variant:
        return variant_of(self.preset, tuple(self.bindings.items()), self.shape, tuple(self.choices.items()))

    @property
    def used_signals(self) -> frozenset[str]:
        """The signals that the preset and its bindings use, and "spectrum" if they use that."""
        return self.variant.signals

    def uses_input(self, name: str) -> bool:
        """Whether anything in the preset, or a binding, reads an input's values."""
        return self.preset.inputs[name].is_among(self.variant.leaves)

    def picture_kinds(self, inputs: Iterable[str]) -> set[PictureKind]:
        """The kinds of picture that these inputs hold, and that the fields start from."""
        kinds = {name: self.preset.inputs[name].kind for name in inputs}
        fed = [self.inputs[name] for name, kind in kinds.items() if kind == "picture"]
        found = set(map(picture_kind, [*fed, *self.pictures.values()]))
        for name in (name for name, kind in kinds.items() if kind == "sprite"):
            found.add("video layer" if picture_kind(self.inputs[name]) == "video" else "layer")
        return found | {"font"} if "font" in kinds.values() else found

    def _bindings_checked(self) -> "Settings":
        _ = self.variant  # making it reads them
        return self

    def lowered(self, roots: Sequence[Node]) -> tuple[Node, ...]:
        """Bind and lower any graphs over the preset's values, ready for the scheduler."""
        return self.variant.system().rewritten(roots)

    def updates(self, masked: Collection[str] = ()) -> dict[Node, Node]:
        """The step, lowered: each field that it changes, and that field's next value."""
        return self.variant.system(frozenset(masked)).step

    def shared_with(self, other: Preset) -> set[str]:
        """The fields that could carry on into another preset."""
        ours, theirs = self.preset.fields, other.fields
        return {name for name in ours if name in theirs and theirs[name].value == ours[name].value}

    def alike_inputs(self, declared: Mapping[str, Input]) -> set[str]:
        """The inputs that could carry on into a preset which declares these."""
        ours = self.preset.inputs
        return {name for name in ours if name in declared and _alike(declared[name], ours[name])}

    def is_continued_by(self, command: commands.LoadPreset) -> bool:
        """Whether the fields carry on into the preset that a command loads."""
        return command.keep_fields and command.shape in (None, self.shape)

    def after(self, command: commands.Command) -> "Settings":
        """The settings after a command. One that is invalid whatever the fields raises `InputError`."""
        match command:
            case commands.SetParams(values):
                given = _checked_values("parameter", values, self.preset.params)
                changed = replace(self, params={**self.params, **given})
                if self.preset.positive:
                    units.check_positive(self.preset.positive, self.shape, changed.numbers)
                return changed
            case commands.SetFinish(values):
                given = _checked_values("finish control", values, self.preset.finish)
                return replace(self, finish={**self.finish, **given})
            case commands.Bind(name, expression):
                _look_up("parameter", name, self.preset.sliders)
                bindings = _with_entry(self.bindings, name, (expression or "").strip() or None)
                return replace(self, bindings=bindings)._bindings_checked()
            case commands.SetSignals(numbers, spectrum):
                if not all(map(is_usable, numbers.values())):
                    raise InputError("a signal must be a finite number")
                spectrum = self.spectrum if spectrum is None else spectrum
                return replace(self, signals={**self.signals, **numbers}, spectrum=spectrum)
            case commands.SetBlackout(on):
                return replace(self, blackout=on)
            case commands.SetMaster(level):
                if not 0 <= level <= 1:
                    raise InputError(f"the master fader goes from 0 to 1, not to {level:g}")
                return replace(self, master=float(level))
            case commands.StartCue():
                return replace(self, cueing=True)
            case commands.FadeToCue(seconds):
                _check_fade(seconds)
                return replace(self, cueing=False)
            case commands.SetSpeed(speed):
                if not 0 < speed <= MAX_SPEED:
                    raise InputError(f"a speed is above 0 and at most {MAX_SPEED:,.0f} steps a second")
                return replace(self, speed=float(speed))
            case commands.SetField(name):
                self.field(name)
                return self
            case commands.Brush(name, value=value):
                if np.size(value) not in (1, count := len(self.field(name).channels)):
                    raise InputError(
                        f"field {name!r} has {count} channels, and the brush has {np.size(value)}"
                    )
                return self
            case commands.SetPicture(name, picture):
                field = self.field(name)
                picture = None if picture is None else _checked_picture(field, picture, self.shape)
                return replace(self, pictures=_with_entry(self.pictures, name, picture))
            case commands.SetInput(name, values) | commands.SetFrame(name, values):
                declared = _look_up("input", name, self.preset.inputs)
                checked = None if values is None else _checked_input(declared, values, self.shape, self.dtype)
                given = _with_entry(self.inputs, name, checked)
                preset = read_preset(self.preset.text, self.file, given)
                return replace(self._with_preset(preset), inputs=given)._bindings_checked()
            case commands.PaintMask(stroke):
                return replace(self, strokes=(*self.strokes, self._checked_stroke(stroke)))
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
                return replace(self, colors=_with_entry(self.colors, self.view(name).name, colors))
            case commands.Reset(seed):
                firsts = {
                    name: each.restarted() for name, each in self.inputs.items() if isinstance(each, Frame)
                }
                restarted = (
                    replace(self, inputs={**self.inputs, **firsts}, song=0) if firsts or self.song else self
                )
                return restarted if seed is None else replace(restarted, seed=checked_seed(seed))
            case commands.Resize(shape):
                return self._restored(replace(self.state(), shape=shape))
            case commands.LoadPreset():
                return self._restored(self._state_for(command))
            case commands.Restore(state):
                return self._restored(state)
            case commands.Restack():
                return self._restored(self._restacked(command))
            case commands.CrossFade(state, seconds):
                _check_fade(seconds)
                return self._restored(replace(state, live=None))
            case _:
                assert_never(command)

    def _restored(self, state: State) -> "Settings":
        """The settings of a state. If it has no speed, ours stays, unless its preset asks for another."""
        settings = Settings.of(replace(state, live=state.live or self.live()))
        keeps_speed = state.speed is None and settings.preset.speed == self.preset.speed
        return replace(settings, speed=self.speed) if keeps_speed else settings

    def _state_for(self, command: commands.LoadPreset) -> State:
        """The state that loading a preset leads to, with whatever of these settings carries on."""
        fresh = State(
            command.text,
            command.file,
            command.shape or self.shape,
            self.seed,
            params=command.params,
            inputs=command.inputs,
            finish=command.finish,
            bindings=command.bindings,
        )
        if not self.is_continued_by(command):
            return fresh
        same = self.inputs.keys() & self.alike_inputs(read_outline(command.text, command.file).inputs)
        carried = {name: each for name, each in self.inputs.items() if name in same}
        fresh = replace(fresh, inputs={**carried, **command.inputs})
        kept = self._with_preset(fresh.preset)
        same_file = PurePath(command.file).name == PurePath(self.file).name
        view = self.main_view if same_file and self.main_view in fresh.preset.views else None
        return replace(
            fresh, pictures=kept.pictures, strokes=kept.strokes, view=view, dtype=self.chosen_dtype
        )

    def _restacked(self, command: commands.Restack) -> State:
        """A restacked look's state, with the sliders and the moving pictures as they are by now."""
        state = command.state
        moved = {
            name: each for name, each in self.params.items() if each != command.old_params.get(name, each)
        }
        frames = {
            # A video goes on from where it is, by the new count of steps.
            name: MovieFrame(each.movie, each.number, own=each.own) if isinstance(each, MovieFrame) else each
            for name, each in command.renamed(self.inputs).items()
            if isinstance(each, Frame) and _is_same_source(each, state.inputs.get(name))
        }
        params = {name: each for name, each in command.renamed(moved).items() if name in state.params}
        state = replace(state, dtype=state.dtype or self.chosen_dtype)
        return replace(state, params={**state.params, **params}, inputs={**state.inputs, **frames})

    def _with_preset(self, preset: Preset) -> "Settings":
        """These settings for another preset, with only the pictures and strokes of shared fields."""
        if preset is self.preset:
            return self
        kept = self.shared_with(preset)
        pictures = {name: picture for name, picture in self.pictures.items() if name in kept}
        strokes = tuple(stroke for stroke in self.strokes if stroke.field in kept)
        return replace(self, preset=preset, pictures=pictures, strokes=strokes)

    def _checked_stroke(self, stroke: Stroke) -> Stroke:
        self.field(stroke.field)
        return painting.checked(stroke)


def _alike(first: Input, second: Input) -> bool:
    return (first.kind, first.file, first.key) == (second.kind, second.file, second.key)


def _is_same_source(frame: Frame, other: object) -> bool:
    return isinstance(other, Frame) and getattr(frame, "movie", None) is getattr(other, "movie", None)


def _checked_input(declared: Input, given: Any, shape: Shape, dtype: Precision) -> Any:
    if isinstance(given, Frame):
        return given
    values = inputs.checked(declared, given, dtype)
    if declared.kind == "picture":
        values = fitting.fit(values, shape)
        values.flags.writeable = False
    return values


def _checked_picture(field: Field, given: np.ndarray, shape: Shape) -> np.ndarray:
    source = given if field.is_colour else fitting.grey(np.asarray(given))
    picture = np.asarray(fitting.fit(source, shape), np.float32)
    if not np.isfinite(picture).all():
        raise InputError(f"field {field.name!r} cannot be set to NaN or infinite values")
    return picture


def _checked_values(kind: str, values: Mapping[str, Any], sliders: Mapping[str, Any]) -> dict[str, Any]:
    return {name: _look_up(kind, name, sliders).checked(value) for name, value in values.items()}


def _check_fade(seconds: float) -> None:
    if not 0 <= seconds <= MAX_FADE:
        raise InputError(f"a cross-fade takes from 0 to {MAX_FADE} seconds")


def _look_up(kind: str, name: str, known: Mapping[str, Any]) -> Any:
    if name not in known:
        raise UnknownNameError(kind, name, known)
    return known[name]


def _with_entry(entries: Mapping[str, Any], name: str, value: Any) -> dict[str, Any]:
    """A copy with one entry set, or removed if the value is None."""
    return {key: each for key, each in {**entries, name: value}.items() if each is not None}
