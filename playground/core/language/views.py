"""Turns any value into something that can be shown."""

import math
from functools import lru_cache

from playground.core.ir import vectors
from playground.core.ir.graph import Node, NodeLike, as_field, as_node
from playground.core.ir.palettes import Colors
from playground.core.ir.system import ColourKey, View
from playground.core.ir.vectors import Operand, Vector
from playground.core.language.library import colour, maths

DEFAULT_RANGE = (-1.0, 1.0)
DEFAULT_COLORS = ("magma", "viridis", "cmocean:ice", "crameri:lajolla")
_HUES = tuple(
    "#" + bytes(round(127.5 + 127.5 * math.cos(math.radians(turn - lag))) for lag in (0, 120, 240)).hex()
    for turn in range(-180, 181, 10)
)


def scaled(value: Node, low: NodeLike, high: NodeLike) -> Node:
    """A real field that runs from 0 to 1 as `value` runs from `low` to `high`."""
    return as_field((value - low) * (1 / (as_node(high) - low)))


def phase_as_hue(name: str, value: Node, brightness: Node) -> View:
    """A view of a complex value, with its phase as the hue."""
    phase = maths.angle(value)
    wheel = [0.5 + 0.5 * maths.cos(phase - third * 2 * math.pi / 3) for third in range(3)]
    channels = tuple(as_field(channel * maths.minimum(brightness, 1)) for channel in wheel)
    return View(name, channels, key=ColourKey("phase, in degrees", -180, 180, _HUES))


@lru_cache(maxsize=32)  # the window asks at every frame
def recoloured(view: View, colors: Colors) -> View:
    """The view through another colour map. One that mixes its own colours is shown by its brightness."""
    if len(view.channels) == 1:
        return View(view.name, view.channels, colors)
    shown = Vector([maths.clip(channel, 0, 1) for channel in view.channels])
    return View(view.name, (colour.luma(shown),), colors)


def default_view(
    name: str, operand: Operand, limits: tuple[float, float] | None, colors: Colors, text: str = ""
) -> View:
    """Show a real value through a colour map, a complex one with phase as hue, and a vector as RGB.

    `text` is the value's expression, if that is not the view's name.
    """
    channels = vectors.channels(operand)
    if len(channels) >= 3 and not operand.type.complex:
        return View(name, tuple(scaled(channel, *(limits or (0, 1))) for channel in channels[:3]))
    value = channels[0] + 1j * channels[1] if len(channels) == 2 and not operand.type.complex else channels[0]
    low, high = limits or DEFAULT_RANGE
    if value.type.complex:
        return phase_as_hue(name, value, maths.abs_(value) / (max(abs(low), abs(high))))
    return View(
        name, (scaled(value, low, high),), colors, ColourKey(" ".join(text.split()) or name, low, high)
    )
