"""What a file may hold of the user's pictures, since any file may be passed on.

The file's own picture stands in for a camera or the screen, and a photo is cut down to what the grid uses.
"""

import re
from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from playground.core.ir.graph import Node, leaves
from playground.core.ir.system import View
from playground.core.language.library import signals
from playground.engine import commands
from playground.engine.engine import Engine
from playground.engine.settings import Settings
from playground.errors import InputError, warn_once
from playground.formats.state import State
from playground.media.frames import Frame
from playground.media.movies import PictureKind, picture_kind

Wording = Mapping[PictureKind, str]

# What each kind of file holds of each kind of picture.
IN_FRAME: Wording = {
    "photo": "Your photo is inside it, at the grid's size.",
    "video": "One frame of your video is inside it, at the grid's size.",
    "live": "It holds only as much of your camera or screen as its picture and fields show.",
    "layer": "The whole of each layer's picture is inside it.",
    "font": "Your font file is inside it.",
    "video layer": "One whole frame of each layer's video is inside it.",
}
IN_NPZ: Wording = {**IN_FRAME, "live": "It holds only as much of your camera or screen as its fields show."}
IN_SCENE: Wording = {
    **IN_FRAME,
    "video": "Your whole video is inside it, uncropped.",
    "video layer": "Each layer's whole video is inside it.",
}
IN_TAKE: Wording = {**IN_SCENE, "live": "What your camera or screen shows is inside it, at the grid's size."}
IN_PRESET: Wording = {
    "photo": "Your whole photo is copied to inputs/ beside it, uncropped.",
    "video": "Your whole video is copied to inputs/ beside it, uncropped.",
    "live": "It leaves out your camera or screen.",
}


def note(kinds: Collection[PictureKind], wording: Wording) -> str:
    """Tell the user what a file holds of these kinds of picture. It is empty if there are none."""
    return " ".join(words for kind, words in wording.items() if kind in kinds)


def shareable_state(engine: Engine, shown: View | None, *, keep_videos: bool = False) -> State:
    """The state for a file whose picture is the view `shown`, or that has none.

    A video leaves the picture of this moment, unless the file will hold the video too.
    """
    settings, state = engine.settings, engine.state()

    def kept(name: str, given: Any) -> Any:
        if settings.preset.inputs[name].kind == "sprite":
            return given
        shape = (*settings.shape, 3) if isinstance(given, Frame) else given.shape
        if not settings.uses_input(name) or (_is_live(given) and not shown):
            return np.zeros(shape, getattr(given, "dtype", np.float32))
        if _is_live(given):
            return engine.frame(shown) / np.float32(255)
        return engine.input(name) if isinstance(given, Frame) and not keep_videos else given

    inputs = {name: kept(name, given) for name, given in state.inputs.items()}
    return replace(state, inputs=inputs, song=settings.numbers[signals.NODES["song"].attr])


def state_note(settings: Settings, wording: Wording) -> str:
    """The note on a file that holds the `shareable_state`."""
    return note(settings.picture_kinds(filter(settings.uses_input, settings.inputs)), wording)


def page_note(settings: Settings, stored: Collection[str], *, plain: bool) -> str:
    """The note on a page that holds the `stored` inputs."""
    kinds = settings.picture_kinds(settings.inputs) - {"font"}  # of which a page has only the text's shape
    if plain:
        return "It leaves out your pictures." * bool(kinds)
    return note(settings.picture_kinds(stored) - {"font"} | (kinds & {"live"}), IN_FRAME)


def _is_live(given: object) -> bool:
    return picture_kind(given) == "live"


def inputs_for_page(engine: Engine, *, plain: bool) -> dict[str, Any]:
    """The inputs that a page may hold, as arrays. Any other falls back to its default.

    Never a camera or a screen, nor a picture that the look does not read; and if `plain`, no picture at all.
    Arrays always stay, as they are part of the maths: a kernel, or a network's weights.
    """
    settings, kept = engine.settings, {}
    for name, given in settings.inputs.items():
        declared = settings.preset.inputs[name]
        from_device = _is_live(given)
        if declared.kind in ("array", "font"):  # of a font, the page holds only the text
            kept[name] = given
        elif declared.kind == "sprite":
            kept |= {} if plain else {name: engine.input(name)}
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
