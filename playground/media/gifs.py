"""A GIF's palette, and how its quality is lowered to fit a size limit."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from PIL import Image, ImageSequence

from playground.core.ir.types import Shape
from playground.errors import InputError

MEGABYTE = 1_000_000  # as sites count when they state a limit
BUDGET = 10 * MEGABYTE

_SMOOTH_RATE, _LEAST_RATE = 24, 12  # frames a second
_FEWEST_COLOURS = 64
_SHORTEST_SIDE = 96  # pixels, of the longer side


@dataclass(frozen=True)
class Quality:
    shape: Shape
    rate: float
    colours: int = 256

    def lowered(self, share: float) -> "Quality":
        """A lower quality for about this share of the bytes, if there is one. What shows least goes first."""
        lower = self
        if lower.rate >= 2 * _SMOOTH_RATE:
            lower, share = replace(lower, rate=lower.rate / 2), 2 * share
        while share < 1 and lower.colours > _FEWEST_COLOURS:
            lower, share = replace(lower, colours=lower.colours // 2), share / 0.82
        if share < 0.25 and lower.rate >= 2 * _LEAST_RATE:
            lower, share = replace(lower, rate=lower.rate / 2), 2 * share
        if share < 1:
            scale = min(1, max(0.95 * math.sqrt(share), _SHORTEST_SIDE / max(lower.shape)))
            rows, cols = (max(2, 2 * int(side * scale / 2)) for side in lower.shape)
            lower = replace(lower, shape=(rows, cols))
        return lower

    def instead_of(self, full: "Quality") -> str:
        ours, theirs = ("{1}x{0}".format(*each.shape) for each in (self, full))
        changes = [
            self.rate != full.rate and f"{self.rate:.3g} frames a second, not {full.rate:.3g}",
            self.colours != full.colours and f"{self.colours} colours, not {full.colours}",
            ours != theirs and f"{ours} pixels, not {theirs}",
        ]
        return "; ".join(change for change in changes if change)


def budget_of(megabytes: float) -> int | None:
    """Convert a limit in megabytes to bytes. 0 means no limit, and gives None."""
    if not (megabytes == 0 or 0.01 <= megabytes < math.inf):
        raise InputError(f"a GIF's limit is 0.01 MB or more, or 0 for none, and not {megabytes:g}")
    return round(megabytes * MEGABYTE) or None


def frames(path: Path, quality: Quality, every: int) -> Iterator[tuple[np.ndarray, float]]:
    """Read one frame in so many at that size, with how long it shows. The whole lasts as long as it did."""
    with Image.open(path) as gif:
        kept, seconds = None, 0.0
        for number, frame in enumerate(ImageSequence.Iterator(gif)):
            if number % every == 0:
                if kept:
                    yield np.asarray(kept), seconds
                kept = frame.convert("RGB").resize(quality.shape[::-1], Image.Resampling.LANCZOS)
                seconds = 0.0
            seconds += frame.info["duration"] / 1000
        yield np.asarray(kept), seconds


def indexed(pixels: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Quantise a frame to so many colours of its own. Give the indices, and the palette as ARGB."""
    stride = max(1, max(pixels.shape) // 128)
    colours = Image.fromarray(pixels[::stride, ::stride]).quantize(count, Image.Quantize.MAXCOVERAGE)
    found = Image.fromarray(pixels).quantize(palette=colours, dither=Image.Dither.NONE)
    used = np.reshape(found.getpalette() or [], (-1, 3))
    palette = np.full((256, 4), 255, np.uint8)
    palette[: len(used), 1:] = used
    return np.asarray(found), palette
