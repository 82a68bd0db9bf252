"""Keeps the full-sized picture behind each one that was fitted to a grid, for when the size changes."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np
from cachetools import LRUCache

from playground.core.ir.types import Shape
from playground.core.language.outline import read_outline
from playground.formats.state import State
from playground.media import images
from playground.media.frames import Frame

KEPT_BYTES = 1 << 30


class Originals:
    """Fitting is slow, so this belongs to the loader's thread.

    A picture is known by its identity, which lasts through settings, rewinds and the memory of presets.
    """

    def __init__(self, pairs: Iterable[tuple[np.ndarray, np.ndarray]] = ()) -> None:
        """Each pair is a fitted picture and its original."""
        self._pairs: LRUCache[int, tuple[np.ndarray, np.ndarray]] = LRUCache(
            KEPT_BYTES, lambda pair: min(pair[0].nbytes + pair[1].nbytes, KEPT_BYTES)
        )
        self._pairs.update((id(pair[0]), pair) for pair in pairs)

    def of(self, picture: Any) -> Any:
        return self._pairs.get(id(picture), (picture, picture))[1]

    def fit(self, picture: Any, shape: Shape) -> Any:
        """A moving picture's frame suits any size."""
        if isinstance(picture, Frame) or (picture.shape[:2] == shape and not picture.flags.writeable):
            return picture
        original = self.of(picture)
        fitted = np.ascontiguousarray(images.fit(original, shape))
        fitted.flags.writeable = False  # or the settings would take a copy
        self._pairs[id(fitted)] = fitted, original
        return fitted

    def fit_state(self, state: State) -> State:
        """With its starting pictures and its picture inputs at its own size."""
        assert state.shape
        declared = read_outline(state.preset_text, state.preset_file).inputs
        return replace(
            state,
            pictures={name: self.fit(each, state.shape) for name, each in state.pictures.items()},
            inputs={
                name: self.fit(each, state.shape) if declared[name].kind == "picture" else each
                for name, each in state.inputs.items()
            },
        )
