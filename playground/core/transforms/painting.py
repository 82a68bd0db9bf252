"""Painting: the brush on a field, and masks on its spectrum, which give each frequency a gain.

Saved files hold the strokes, not the mask, so what a stroke paints must never change.
"""

import cmath
import math
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any, Literal

import numpy as np

from playground.core.ir.edges import has_rows
from playground.core.ir.graph import Node, param, stored
from playground.core.ir.system import Field, System
from playground.core.ir.types import FIELD, HALF, Shape
from playground.core.language.library import maths, spectral, values
from playground.errors import InputError, UnknownNameError

MAX_GAIN = 100
_TILE = 32  # bins to a side; a tile that a stroke cannot reach is skipped
_SOFT_EDGE = 1 / 3  # the outer part of the radius, over which a stroke fades
_BRUSH_PARAMS = ("brush col", "brush row", "brush across", "brush down", "brush radius")


@lru_cache(maxsize=8)
def brushed(field: Field) -> tuple[Node, ...]:
    """A field's channels with a soft line painted into them.

    On a grid of one row the line is drawn as the field's curve: each point's row is added to the value.
    """
    col, row, across, down, radius = map(param, _BRUSH_PARAMS)
    x, y = values.col - col, values.row - row
    along = maths.clip((x * across + y * down) / maths.maximum(across * across + down * down, 1e-9), 0, 1)
    distance = maths.hypot(x - along * across, y - along * down)
    cover = 1 - maths.smoothstep(0.5 * radius, radius, distance)
    # A pen leaves what it has just drawn as it is, and blends into what lies ahead.
    progress = maths.where(across, maths.clip(x / maths.where(across, across, 1), 0, 1), 1)
    pen = (1 - maths.smoothstep(0, radius, maths.abs_(x - progress * across))) * (x * across >= 0)
    cover, lift = maths.where(has_rows, cover, pen), maths.where(has_rows, 0, row + progress * down)
    return tuple(
        maths.mix(channel, param(f"brush value {index}") + lift, cover)
        for index, channel in enumerate(field.channels)
    )


def brush_params(
    field: Field, start: Sequence[float], end: Sequence[float], radius: float, value: Any
) -> dict[str, float]:
    """The values of the parameters that `brushed` reads."""
    levels = np.broadcast_to(value, len(field.channels))
    named = dict(zip(_BRUSH_PARAMS, (*start, end[0] - start[0], end[1] - start[1], radius), strict=True))
    return named | {f"brush value {index}": level for index, level in enumerate(levels.tolist())}


@dataclass(frozen=True)
class Stroke:
    """One mark on a field's spectrum. Points are (fx, fy) and lengths are in cycles a cell.

    A brush covers the line between the points; a ring, the radii between them; a wedge, the angles.
    """

    field: str
    tool: Literal["brush", "ring", "wedge"]
    start: tuple[float, float]
    end: tuple[float, float]
    radius: float  # how far it reaches to either side; for a wedge, in radians
    gain: float  # what the mask becomes there: 0 cuts, above 1 boosts, 1 erases
    gesture: int = 0  # the strokes of one drag share this, and are undone together


def checked(stroke: Stroke) -> Stroke:
    if stroke.tool not in _TOOLS:
        raise UnknownNameError("painting tool", stroke.tool, _TOOLS)
    if not all(
        len(point) == 2 and all(abs(part) <= 1 for part in point) for point in (stroke.start, stroke.end)
    ):
        raise InputError("a stroke's points are (fx, fy), each from -1 to 1 cycles a cell")
    if not 0 < stroke.radius <= math.pi:
        raise InputError(f"a stroke's radius must be above 0 and at most pi, not {stroke.radius}")
    if not 0 <= stroke.gain <= MAX_GAIN:
        raise InputError(f"a stroke's gain must be from 0 to {MAX_GAIN}, not {stroke.gain}")
    return stroke


def mask_node(field: Field) -> Node:
    """The `INPUT` node of a field's mask, which is laid out like its spectrum. Its channels share it."""
    return stored(f"mask of {field.name}", FIELD if field.value.type.complex else HALF)


def mask(system: System, names: Collection[str]) -> System:
    """The system with these fields filtered by their masks at the end of each step."""
    updates = {}
    for name, field in system.fields.items():
        for channel in field.channels:
            if name in names:
                updates[channel] = spectral.filtered(system.updates.get(channel, channel), mask_node(field))
            elif channel in system.updates:
                updates[channel] = system.updates[channel]
    return replace(system, updates=updates)


def painted_mask(
    field: Field, strokes: Iterable[Stroke], shape: Shape, under: np.ndarray | None = None
) -> np.ndarray:
    """Paint strokes on the mask `under`, or on a blank one, and return the array for `mask_node`."""
    mask = np.ones(mask_node(field).type.shape(shape), np.float32) if under is None else under.copy()
    rows, cols = shape
    down = np.arange(rows) - rows // 2
    across = np.arange(mask.shape[1]) - (cols // 2 if field.value.type.complex else 0)
    middles = [(bins[::_TILE] + (_TILE - 1) / 2) / count for bins, count in ((across, cols), (down, rows))]
    for stroke in strokes:
        reached = _depth(stroke, *middles) > -math.hypot(_TILE / rows, _TILE / cols) / 2
        for band in np.flatnonzero(reached.any(axis=1)):
            band_rows = down[band * _TILE : (band + 1) * _TILE]
            band_cols = across[reached[band].repeat(_TILE)[: len(across)]]
            cells, cover = np.ix_(band_rows, band_cols), _cover(stroke, band_cols / cols, band_rows / rows)
            mask[cells] = mask[cells] * (1 - cover) + stroke.gain * cover
        if cols % 2 == 0 and not field.value.type.complex:
            _join_twins(mask[:, -1], stroke.gain)
    return mask


def _join_twins(nyquist: np.ndarray, gain: float) -> None:
    """Make fy and -fy agree in a half spectrum's last column, on the gain nearer to the stroke's."""
    twin = np.roll(nyquist[::-1], 1)
    np.copyto(nyquist, twin, where=abs(twin - gain) < abs(nyquist - gain))


def _cover(stroke: Stroke, fx: np.ndarray, fy: np.ndarray) -> np.ndarray:
    """The opacity of a stroke at each frequency, from 0 to 1."""
    fade = _SOFT_EDGE * stroke.radius * (np.hypot(fx, fy[:, None]) if stroke.tool == "wedge" else 1)
    return np.clip(_depth(stroke, fx, fy) / np.maximum(fade, 1e-30), 0, 1)


def _depth(stroke: Stroke, fx: np.ndarray, fy: np.ndarray) -> np.ndarray:
    """How far each frequency lies inside the mark or its mirror image; negative outside both."""
    inside = _TOOLS[stroke.tool]
    return np.maximum(*(inside(stroke, side * (fx + 1j * fy[:, None])) for side in (1, -1)))


def _in_brush(stroke: Stroke, point: np.ndarray) -> np.ndarray:
    start = complex(*stroke.start)
    travel, offset = complex(*stroke.end) - start, point - start
    along = np.clip((offset * travel.conjugate()).real / max(abs(travel) ** 2, 1e-30), 0, 1)
    return stroke.radius - np.abs(offset - along * travel)


def _in_ring(stroke: Stroke, point: np.ndarray) -> np.ndarray:
    inner, outer = sorted((math.hypot(*stroke.start), math.hypot(*stroke.end)))
    distance = np.abs(point)
    return stroke.radius - np.abs(distance - np.clip(distance, inner, outer))


def _in_wedge(stroke: Stroke, point: np.ndarray) -> np.ndarray:
    start, end = (cmath.phase(complex(*each)) for each in (stroke.start, stroke.end))
    turn = math.remainder(end - start, 2 * math.pi)
    spare = abs(turn) / 2 + stroke.radius - np.abs(np.angle(point * cmath.rect(1, -start - turn / 2)))
    return np.abs(point) * np.sin(np.clip(spare, -math.pi / 2, math.pi / 2))


_TOOLS: dict[str, Callable[[Stroke, np.ndarray], np.ndarray]] = {
    "brush": _in_brush,
    "ring": _in_ring,
    "wedge": _in_wedge,
}
