"""Decides which of the user's pictures go into a web page, which is made to be given away."""

import re
from typing import Any

import numpy as np

from playground.core.ir.graph import Node, leaves
from playground.engine import commands
from playground.engine.engine import Engine
from playground.engine.settings import Settings
from playground.errors import InputError, warn_once
from playground.media.frames import Frame
from playground.media.movies import MovieFrame


def shareable(engine: Engine, *, plain: bool) -> dict[str, Any]:
    """The inputs that a page may hold, as arrays. Any other falls back to its default.

    Never a camera or a screen, nor a picture that the look does not read; and if `plain`, no picture at all.
    Arrays always stay, as they are part of the maths: a kernel, or a network's weights.
    """
    settings, kept = engine.settings, {}
    for name, given in settings.inputs.items():
        declared = settings.preset.inputs[name]
        from_device = isinstance(given, Frame) and not isinstance(given, MovieFrame)
        if declared.kind == "array":
            kept[name] = given
        elif set(declared.colours).isdisjoint(leaves(_graphs(settings))):
            if not (plain or from_device) and _matters(settings, name):
                kept[name] = np.zeros((*settings.shape, 3), np.float32)  # so that has() stays true
        elif not (plain or from_device):
            kept[name] = engine.input(name)
        elif declared.default is None and not _is_asked_for(settings, name):
            warn_once(f"The page leaves out the input {name!r}, which has no default, so there it is black")
    return kept


def _graphs(settings: Settings) -> tuple[Node, ...]:
    """All that a page computes with the present choices."""
    preset = settings.preset
    started = (field for name, field in preset.fields.items() if name not in settings.pictures)
    roots = [
        *preset.updates.values(),
        *(start for field in started for start in field.starts),
        *(channel for view in preset.views.values() for channel in view.channels),
        *(node for legend in preset.legends.values() for node in legend.nodes),
    ]
    return (*settings.lowered(roots), *settings.model.bound.values())


def _is_asked_for(settings: Settings, name: str) -> bool:
    """Whether the preset asks `has(name)`, and so is written to do without it."""
    return bool(re.search(rf"\bhas\(\s*{name}\s*\)", settings.preset.text))


def _matters(settings: Settings, name: str) -> bool:
    """Whether the look would change if this input were taken away."""
    try:
        return _graphs(settings.after(commands.SetInput(name, None))) != _graphs(settings)
    except InputError:
        return True
