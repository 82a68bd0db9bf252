"""What a file may hold of the user's pictures, since any file may be passed on.

A camera or the screen is left out, and the file's own picture stands in for it. Everything else is cut down
to what the grid uses.
"""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple, Self

import numpy as np

from playground.core.ir.graph import Node, leaves
from playground.core.ir.system import View
from playground.engine import commands
from playground.engine.engine import Engine
from playground.engine.settings import Settings
from playground.errors import InputError, warn_once
from playground.formats.state import State
from playground.media.frames import Frame
from playground.media.movies import MovieFrame


class Contents(NamedTuple):
    """Which of the user's pictures a file holds, and which it leaves out."""

    photos: tuple[str, ...]  # picture inputs: each a photo, or one frame of a video
    starts: tuple[str, ...]  # the fields whose starting pictures it holds
    left_out: tuple[str, ...]  # picture inputs

    @classmethod
    def of(cls, settings: Settings, is_held: Mapping[str, bool]) -> Self:
        """Make one from the file's settings, and whether it holds each input that was given."""
        pictures = [name for name in is_held if settings.preset.inputs[name].kind == "picture"]
        photos = tuple(name for name in pictures if is_held[name])
        return cls(photos, tuple(settings.pictures), tuple(name for name in pictures if not is_held[name]))

    @property
    def note(self) -> str:
        """The same in words, for the user. It is empty if there are no pictures."""
        photos = [f"input {name}" for name in self.photos]
        held = " and ".join([*photos, *(f"the start of field {name}" for name in self.starts)])
        missing = " and ".join(self.left_out)
        return " ".join(
            [f"Your photo is inside it ({held}), at the grid's size."] * bool(held)
            + [f"It leaves out your camera, screen or photo (input {missing})."] * bool(missing)
        )


def shareable_state(engine: Engine, shown: View | None, *, keep_videos: bool = False) -> State:
    """The state for a file whose picture is the view `shown`, or that has none.

    A video leaves the picture of this moment, unless the file will hold the video too.
    """
    settings, state = engine.settings, engine.state()

    def kept(name: str, given: Any) -> Any:
        shape = (*settings.shape, 3) if isinstance(given, Frame) else given.shape
        if not settings.uses_input(name) or (_is_live(given) and not shown):
            return np.zeros(shape, getattr(given, "dtype", np.float32))
        if _is_live(given):
            return engine.frame(shown) / np.float32(255)
        return engine.input(name) if isinstance(given, Frame) and not keep_videos else given

    return replace(state, inputs={name: kept(name, given) for name, given in state.inputs.items()})


def state_contents(settings: Settings) -> Contents:
    """What `shareable_state` holds."""
    used = {name: not _is_live(each) for name, each in settings.inputs.items() if settings.uses_input(name)}
    return Contents.of(settings, used)


def _is_live(given: object) -> bool:
    """Whether it may be a picture from a camera or the screen."""
    return isinstance(given, Frame) and not isinstance(given, MovieFrame)


def inputs_for_page(engine: Engine, *, plain: bool) -> dict[str, Any]:
    """The inputs that a page may hold, as arrays. Any other falls back to its default.

    Never a camera or a screen, nor a picture that the look does not read; and if `plain`, no picture at all.
    Arrays always stay, as they are part of the maths: a kernel, or a network's weights.
    """
    settings, kept = engine.settings, {}
    for name, given in settings.inputs.items():
        declared = settings.preset.inputs[name]
        from_device = _is_live(given)
        if declared.kind == "array":
            kept[name] = given
        elif set(declared.colours).isdisjoint(leaves(_page_graphs(settings))):
            if not (plain or from_device) and _matters(settings, name):
                kept[name] = np.zeros((*settings.shape, 3), np.float32)  # so that has() stays true
        elif not (plain or from_device):
            kept[name] = engine.input(name)
        elif declared.default is None and not _is_asked_for(settings, name):
            warn_once(f"The page leaves out the input {name!r}, which has no default, so there it is black")
    return kept


def _page_graphs(settings: Settings) -> tuple[Node, ...]:
    """All that a page computes with the present choices."""
    preset = settings.preset
    started = (field for name, field in preset.fields.items() if name not in settings.pictures)
    roots = [
        *preset.updates.values(),
        *(start for field in started for start in field.starts),
        *(channel for view in preset.views.values() for channel in view.channels),
        *(node for legend in preset.legends.values() for node in legend.nodes),
    ]
    return (*settings.lowered(roots), *settings.variant.lowered_bindings.values())


def _is_asked_for(settings: Settings, name: str) -> bool:
    """Whether the preset asks `has(name)`, and so is written to do without it."""
    return bool(re.search(rf"\bhas\(\s*{name}\s*\)", settings.preset.text))


def _matters(settings: Settings, name: str) -> bool:
    """Whether the look would change if this input were taken away."""
    try:
        return _page_graphs(settings.after(commands.SetInput(name, None))) != _page_graphs(settings)
    except InputError:
        return True
