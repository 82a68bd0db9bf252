"""Turns any value into something that can be shown."""

import math

from playground.ir.graph import Node, Value, as_field, lift
from playground.language.library import maths
from playground.language.palettes import Colors
from playground.language.preset import View

DEFAULT_RANGE = (-1.0, 1.0)
DEFAULT_COLORS = ("magma", "viridis", "cmocean:ice", "crameri:lajolla")


def scaled(value: Node, low: Value, high: Value) -> Node:
    """A real field that runs from 0 to 1 as `value` runs from `low` to `high`."""
    return as_field((value - low) * (1 / (lift(high) - low)))


def phase_as_hue(name: str, value: Node, brightness: Node) -> View:
    phase = maths.angle(value)
    wheel = [0.5 + 0.5 * maths.cos(phase - third * 2 * math.pi / 3) for third in range(3)]
    return View(name, tuple(as_field(channel * maths.minimum(brightness, 1)) for channel in wheel))


def default_view(name: str, value: Node, limits: tuple[float, float] | None, colors: Colors) -> View:
    """A real value through a colour map; a complex one with its phase as hue."""
    low, high = limits or DEFAULT_RANGE
    if value.type.complex:
        return phase_as_hue(name, value, maths.abs_(value) / (max(abs(low), abs(high))))
    return View(name, (scaled(value, low, high),), colors)
