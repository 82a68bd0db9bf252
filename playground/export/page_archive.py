"""Keeps in a page what the studio needs beside its text: its array inputs, layers' pictures and masks.

The page's own copies are laid out for the card. These are in the archive of a state that has no fields.
"""

import io
import zipfile
from collections.abc import Collection
from pathlib import Path

import numpy as np

from playground.core.ir.graph import Node
from playground.engine import overrides
from playground.engine.settings import Settings
from playground.formats import archive
from playground.formats.state import State


def write(settings: Settings, used: Collection[Node]) -> bytes:
    """The archive for a page that reads the `used` nodes, padded to 32-bit words. Empty if it needs none."""
    preset = settings.preset
    inputs = {
        name: _read_part(settings, name, used)
        for name in settings.inputs
        if preset.inputs[name].kind in ("array", "sprite")
    }
    if not (inputs or settings.strokes):
        return b""
    text = overrides.as_preset(settings, preset.title)  # which names none of the user's files
    state = State(
        text, f"{preset.name}.toml", settings.shape, settings.seed, inputs=inputs, strokes=settings.strokes
    )
    with zipfile.ZipFile(file := io.BytesIO(), "w") as zipped:
        archive.write_state(zipped, state)
    return bytes(-file.tell() % 4) + file.getvalue()  # anything may come before a ZIP archive


def read(data: bytes) -> State:
    """The state that `write` stored."""
    with archive.damage_reported(Path("the page")), zipfile.ZipFile(io.BytesIO(data)) as zipped:
        return archive.read_state(zipped, whole=False)


def _read_part(settings: Settings, name: str, used: Collection[Node]) -> np.ndarray:
    """An input with zeros for whatever the page does not read, so that no more of it is given away."""
    declared, values = settings.preset.inputs[name], settings.inputs[name]
    if declared.kind == "array" and values.ndim == 3:
        return np.where([plane in used for plane in declared.arrays(values, settings.shape)], values, 0)
    return values if declared.is_among(used) else np.zeros_like(values)
