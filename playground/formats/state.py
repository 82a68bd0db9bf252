"""Everything that a simulation needs to carry on from one step, as plain data."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from playground.core.ir.palettes import Colors
from playground.core.ir.params import Setting
from playground.core.ir.types import Precision, Shape
from playground.core.language.preset import Preset
from playground.core.reading import read_preset
from playground.core.transforms.painting import Stroke

MAX_SPEED = 1e9
MAX_FADES = 6  # cross-fades under way at once, when each began before the last had ended


@dataclass(frozen=True, eq=False)
class Outgoing:
    """The loop that is fading out. Its state has an `outgoing` of its own if it was still fading in."""

    state: "State"
    steps: int  # of the new loop, from the fade's start to its end
    pace: float  # its own steps to one of those
    done: int


@dataclass(frozen=True, eq=False)
class Live:
    """The part of a state that belongs to a moment of a performance, not a look. Rewind and takes keep it."""

    signals: Mapping[str, float] = field(default_factory=dict)
    spectrum: bytes = b""
    blackout: bool = False
    outgoing: Outgoing | None = None
    master: float = 1.0
    cueing: bool = False  # whether the `outgoing` loop is held for the audience, with its fade yet to begin


@dataclass(frozen=True, eq=False)
class State:
    """A preset with its settings and its fields. Whatever is left out takes the preset's own value."""

    preset_text: str
    preset_file: str  # names the text in messages; its stem is the preset's name
    shape: Shape | None = None
    seed: int | None = None
    step: int = 0
    params: Mapping[str, Setting] = field(default_factory=dict)
    fields: Mapping[str, Any] = field(default_factory=dict)  # each goes through numpy.asarray, and has nbytes
    pictures: Mapping[str, np.ndarray] = field(default_factory=dict)  # what a field starts from, grey or RGB
    strokes: tuple[Stroke, ...] = ()
    view: str | None = None  # the main view, if not the first
    colors: Mapping[str, Colors] = field(default_factory=dict)  # colour maps that replace the views' own
    speed: float | None = None  # steps a second
    inputs: Mapping[str, Any] = field(default_factory=dict)  # arrays, and a `Frame` for a moving picture
    finish: Mapping[str, float] = field(default_factory=dict)
    bindings: Mapping[str, str] = field(default_factory=dict)  # "" takes away one of the preset's own
    song: float = 0  # the seconds that `song` stands at while no sound file plays
    dtype: Precision | None = None
    live: Live | None = None  # None leaves all of that as it is

    @property
    def preset(self) -> Preset:
        return read_preset(self.preset_text, self.preset_file, self.inputs)

    @property
    def precision(self) -> Precision:
        return self.dtype or self.preset.dtype

    @cached_property
    def nbytes(self) -> int:
        arrays = (*self.fields.values(), *self.pictures.values(), *self.inputs.values())
        outgoing = self.live and self.live.outgoing
        return sum(array.nbytes for array in arrays) + (outgoing.state.nbytes if outgoing else 0)
