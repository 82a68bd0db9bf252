"""Judges whether each member of a sheet is alive, from a few of its pixels, on the back end."""

import math
from enum import Enum
from typing import NamedTuple

import numpy as np

from playground import backends
from playground.analysis.sheets.sheet import Sheet
from playground.core.ir.builders import col, row
from playground.core.ir.graph import Node, make, stored
from playground.core.ir.meanings import Bindings
from playground.core.ir.ops import Op, Texture
from playground.core.language.library import maths, reductions
from playground.core.transforms.lowering import lower

_SAMPLES = 1024
# The multiples of each fall evenly, on no lattice that a pattern might have, and unrelated to the other's.
_SCATTERS = (math.sqrt(5) - 1) / 2, math.sqrt(2) - 1
_BEFORE = stored("light at the last look")
_DITHER = 2.5 / 255  # colours as close as this are one

_BLANK, _FAINT = 0.004, 0.03  # standard deviations of light
_HALF_COVERED = 0.25  # the odds that two pixels match, where one colour covers half the picture
_STILL = 0.005  # one less the correlation with the last look


class Fault(Enum):
    DIVERGED = "diverged"
    DEAD = "dead"
    SATURATED = "saturated"
    FROZEN = "frozen"


class Signs(NamedTuple):
    contrast: float
    sameness: float
    change: float

    def fault(self, usual: "Signs") -> Fault | None:
        """What the parent does too is its character: gliders are sparse, and a lesson stands still."""
        if self.contrast < max(_BLANK, min(_FAINT, usual.contrast / 3)):
            return Fault.DEAD
        if self.sameness > usual.sameness + _HALF_COVERED * (1 - usual.sameness):
            return Fault.SATURATED
        return Fault.FROZEN if self.change < min(_STILL, usual.change / 10) else None


class Judge:
    """Holds every member to the first. Any thread may build it."""

    def __init__(self, sheet: Sheet) -> None:
        self._sheet = sheet
        backend = backends.create(sheet.batch.backend.name, (len(sheet.looks), _SAMPLES))
        signs = vital_signs(sheet.table, math.prod(sheet.base.shape))
        self._program = backend.program(tuple(lower(signs, backend.grid, {})))
        self._before = backend.array(_BEFORE, np.zeros((), np.float32))
        self.faults()

    def faults(self) -> list[Fault | None]:
        """Of the pixels that were last drawn. Three numbers for each member leave the back end."""
        sheet = self._sheet
        self._before, *columns = self._program.run(
            Bindings({sheet.table: sheet.stack, _BEFORE: self._before})
        )
        signs = [Signs(*each) for each in np.hstack([np.asarray(each) for each in columns]).tolist()]
        return [
            Fault.DIVERGED if diverged else each.fault(signs[0])
            for each, diverged in zip(signs, sheet.batch.diverged, strict=True)
        ]


def vital_signs(table: Node, cells: int) -> tuple[Node, ...]:
    """Over a grid with a row for each member: its light at some places, and then its `Signs`."""

    def colour(scatter: float) -> list[Node]:
        place = maths.floor(maths.fract(col * scatter) * cells)
        return [
            make(Op.TEXTURE, table, place, row, attr=Texture(at, 4, cells, 1.0, 1.0)) / 255 for at in range(3)
        ]

    def mean(values: Node) -> Node:
        return reductions.mean(values, (1,))

    (red, green, blue), elsewhere = map(colour, _SCATTERS)
    apart = maths.maximum(*(maths.abs_(a - b) for a, b in zip((red, green, blue), elsewhere, strict=True)))
    light = 0.3 * red + 0.5 * green + 0.2 * blue
    now, before = light - mean(light), _BEFORE - mean(_BEFORE)
    variance, moved = mean(now * now), now - before
    change = mean(moved * moved) / (variance + mean(before * before) + 1e-12)
    return light, maths.sqrt(variance), mean(apart < _DITHER), change
