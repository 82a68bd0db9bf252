"""What a file may hold of the user's pictures, since any file may be passed on.

A camera or the screen is left out, and the file's own picture stands in for it. Everything else is cut down
to what the grid uses.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from playground.core.language.preset import View
from playground.engine.engine import Engine
from playground.engine.settings import Settings
from playground.formats.state import State
from playground.media.frames import Frame
from playground.media.movies import MovieFrame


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


def contents_note(settings: Settings) -> str:
    """Tells which of the user's pictures `shareable_state` holds, and which it leaves out. May be empty."""
    given = {
        name: each
        for name, each in settings.inputs.items()
        if settings.preset.inputs[name].kind == "picture" and settings.uses_input(name)
    }
    live = [name for name, each in given.items() if _is_live(each)]
    return note_on([name for name in given if name not in live], list(settings.pictures), live)


def has_pictures(settings: Settings) -> bool:
    """Whether any picture of the user's is in the loop."""
    return bool(contents_note(settings))


def note_on(photos: Sequence[str], starts: Sequence[str], left_out: Sequence[str]) -> str:
    """Tell of the picture inputs and starting pictures that a file holds, and the inputs that it lacks."""
    held = " and ".join(
        [*(f"input {name}" for name in photos), *(f"the start of field {name}" for name in starts)]
    )
    return " ".join(
        [f"Your photo is inside it ({held}), at the grid's size."] * bool(held)
        + [f"What feeds the input {' and '.join(left_out)} is left out."] * bool(left_out)
    )


def _is_live(given: object) -> bool:
    """Whether it may be a picture from a camera or the screen."""
    return isinstance(given, Frame) and not isinstance(given, MovieFrame)
