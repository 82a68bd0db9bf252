"""How a spectrum is best shown: how far to zoom in on it, and whether its field needs a window."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from playground.analysis.analyser import Analyser, as_signal
from playground.core.ir.builders import roll
from playground.core.ir.graph import Node, lift
from playground.core.language.library import maths, reductions
from playground.engine.engine import Engine

ZOOMS = (1, 1.5, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 96, 128)
SEAM_SHOWS, SEAM_GONE = 3, 1.5  # apart, so that a field near one of them keeps its window or its lack of one
_VISIBLE = 0.12  # of the colour map
_HELD = 0.96  # of the visible light, along each axis
_MARGIN = 1.25
_FEWEST_BINS = 32  # across the pane's shorter side
_TOO_FAR, _TOO_NEAR = 0.8, 1.9  # the best zoom over the present one, beyond which it is worth moving


class Framing(NamedTuple):
    zoom: float  # at which what can be seen fills the pane, with a margin
    seam: float  # the mean square jump across the field's edge, over that of the sharpest line inside it

    def zoom_after(self, present: float | None) -> float:
        """One of `ZOOMS`. The present one stays for as long as it serves."""
        if present and _TOO_FAR <= self.zoom / present <= _TOO_NEAR:
            return present
        return max(each for each in ZOOMS if each <= self.zoom)

    def window_after(self, present: str) -> str:
        """A field that wraps round has clean peaks as it is. Any other leaks into a cross with no window."""
        return "Hann" if self.seam > (SEAM_SHOWS if present == "none" else SEAM_GONE) else "none"


def framing(engine: Engine, analyser: Analyser, value: Node) -> Framing | None:
    """Of a centred spectrum. None if it is dark all over."""
    if not engine.can_compute([value]):
        return None
    *light, down, across = (
        np.nan_to_num(each.ravel().astype(float))
        for each in engine.evaluate(profiles(analyser.for_brightness, value), analyser.controls)
    )
    if not light[0].any():
        return None
    zoom = 0.5 / (_MARGIN * max(map(_reach, light)))
    return Framing(max(1, min(zoom, min(engine.shape) / _FEWEST_BINS)), max(_seam(down), _seam(across)))


@lru_cache(maxsize=8)
def profiles(analyser: Analyser, value: Node) -> tuple[Node, ...]:
    """The visible light in each column and row of the spectrum, and the jump into each row and column."""
    light = maths.maximum(analyser.view(value).channels[0] - _VISIBLE, 0)
    field = as_signal(value)
    jumps = [maths.abs_(field - roll(field, lift(down), lift(1 - down))) for down in (1, 0)]
    return (
        *(reductions.sum_(light, (axis,)) for axis in (0, 1)),
        *(reductions.mean(jump * jump, (axis,)) for jump, axis in zip(jumps, (1, 0), strict=True)),
    )


def _reach(light: np.ndarray) -> float:
    """The frequency within which nearly all of it lies."""
    count = len(light)
    within = np.bincount(np.abs(np.arange(count) - count // 2), light).cumsum()
    return float(np.searchsorted(within, _HELD * within[-1]) + 1) / count


def _seam(jumps: np.ndarray) -> float:
    return float(jumps[0] / (jumps[1:].max() + 1e-30))
