"""Every change that a person can make, as a small value that is applied between two steps."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from playground.core.ir.palettes import Colors
from playground.core.ir.params import Colour, Setting
from playground.core.ir.types import Shape
from playground.formats.state import State, Stroke
from playground.media.frames import Frame


@dataclass(frozen=True)
class SetParams:
    """Sets parameters: all of them or, if one is refused, none. A choice takes an option's name or index."""

    values: Mapping[str, float | str | Colour]


@dataclass(frozen=True)
class SetFinish:
    """Sets controls of the finish, which change only how the views are drawn."""

    values: Mapping[str, float | str]


@dataclass(frozen=True)
class Bind:
    """Makes a parameter, or a control such as "finish.bloom", follow an expression. None unbinds it."""

    name: str
    expression: str | None


@dataclass(frozen=True)
class SetSignals:
    """Sets signals of sound, knobs and the mouse. Those left out stay, and unknown names are just kept."""

    values: Mapping[str, float]
    spectrum: bytes | None = None  # a level for each band; none at all is silence


@dataclass(frozen=True)
class SetBlackout:
    """Turns the main picture black, or back, while the loop runs on."""

    on: bool


@dataclass(frozen=True)
class SetMaster:
    """Moves the master fader, which dims the main picture: from 1, as it is, to 0, black."""

    level: float


@dataclass(frozen=True)
class StartCue:
    """Leaves the audience a running copy of the look, so that the loop itself can be changed unseen."""


@dataclass(frozen=True)
class FadeToCue:
    """Ends cueing: the audience's copy fades out, and the loop fades in."""

    seconds: float


@dataclass(frozen=True)
class SetSpeed:
    """Sets the pace in the window and in video."""

    steps_a_second: float


@dataclass(frozen=True, eq=False)
class SetField:
    name: str
    values: np.ndarray


@dataclass(frozen=True, eq=False)
class SetPicture:
    """Puts a picture in a field, now and at every reset. None goes back to the preset's own start."""

    field: str
    picture: np.ndarray | None  # grey or RGB


@dataclass(frozen=True, eq=False)
class SetInput:
    """Gives an input its values, while the fields carry on. None goes back to the input's default."""

    name: str
    values: np.ndarray | Frame | None


@dataclass(frozen=True, eq=False)
class SetFrame:
    """Gives a moving input its next picture."""

    name: str
    frame: Frame


@dataclass(frozen=True)
class Brush:
    """Paints a soft line into a field. Points are (col, row), and lengths are in cells.

    On a grid of one row it draws the field's curve, and a point is (col, height above `value`).
    """

    field: str
    start: tuple[float, float]
    end: tuple[float, float]
    radius: float
    value: float | tuple[float, ...]  # for every channel, or for each


@dataclass(frozen=True)
class PaintMask:
    stroke: Stroke


@dataclass(frozen=True)
class UndoMask:
    """Takes back the last gesture painted on any spectrum."""


@dataclass(frozen=True)
class ClearMask:
    field: str


@dataclass(frozen=True)
class SetView:
    """Makes a view the main one: the picture that is saved and recorded."""

    name: str


@dataclass(frozen=True)
class SetColors:
    """Replaces a view's colour map. None goes back to its own."""

    view: str
    colors: Colors | None


@dataclass(frozen=True)
class Reset:
    """Goes back to step 0 and the starting fields, and keeps the parameters, pictures and masks."""

    seed: int | None = None


@dataclass(frozen=True)
class Resize:
    """Resets at another size. Old takes hold this; the window now restores a resampled state."""

    shape: Shape


@dataclass(frozen=True)
class LoadPreset:
    """Switches to a preset. With `keep_fields`, shared fields carry on, with their masks and the step."""

    text: str
    file: str
    keep_fields: bool = False
    shape: Shape | None = None  # None keeps the size; another size cannot keep the fields
    params: Mapping[str, float | Colour] = field(default_factory=dict)  # in place of the preset's own values
    # Its files. With `keep_fields`, other inputs that both presets have carry on too.
    inputs: Mapping[str, Any] = field(default_factory=dict, compare=False)
    finish: Mapping[str, float] = field(default_factory=dict)
    bindings: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Restore:
    """Goes to a whole state: an opened file, or a moment from the past."""

    state: State


@dataclass(frozen=True, eq=False)
class Restack:
    """Goes to a look with other layers. The layers that it shares with the running one carry on."""

    state: State  # with no fields
    old_params: Mapping[str, Setting]  # when it was made; one that has moved since then carries on too
    pace: float = 1  # the new look's steps to one of the old one's
    added_prefix: str = ""  # to each name, when a loop becomes a layer
    dropped_prefix: str = ""  # from each name, when a layer becomes the whole look

    def renamed(self, named: Mapping[str, Any]) -> dict[str, Any]:
        """Some of the old look's values, by their names in the new one."""
        return {
            self.added_prefix + name.removeprefix(self.dropped_prefix): value
            for name, value in named.items()
            if name.startswith(self.dropped_prefix)
        }


@dataclass(frozen=True)
class CrossFade:
    """Goes to a whole state, while the old loop runs on and fades out of the main picture."""

    state: State
    seconds: float


Command = (
    SetParams | SetSpeed | SetField | SetPicture | SetInput | Brush | PaintMask | UndoMask | ClearMask
    | SetView | SetColors | Reset | Resize | LoadPreset | Restore | Restack
    | SetFinish | Bind | SetSignals | SetBlackout | SetFrame | CrossFade | SetMaster | StartCue | FadeToCue
)  # fmt: skip
