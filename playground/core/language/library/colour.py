"""Colour: brightness, hue, and the blend modes of W3C Compositing and Blending Level 1."""

from collections.abc import Callable

from playground.core.ir import vectors
from playground.core.ir.graph import Node, NodeLike, as_node
from playground.core.ir.types import MisuseError
from playground.core.ir.vectors import Vector
from playground.core.language.library.maths import abs_, clip, fract, maximum, minimum, mix, sqrt, where
from playground.core.language.library.registry import AnyChannels, Colour, OptionalNode, function

COLOUR, BLENDS = "Colour", "Blend modes"
Blend = Callable[[Node, Node], Node]
BLEND_MODES: dict[str, Blend] = {"normal": lambda base, top: top}  # for a layer, with those below


def _ratio_or_zero(above: Node, below: Node) -> Node:
    return where(below, above / where(below, below, 1), 0)


def _hue(c: Vector) -> tuple[Node, Node, Node]:
    """The hue in turns, not yet wrapped; the largest channel; and how far the smallest lies below it."""
    red, green, blue = c.channels
    top = maximum(red, green, blue)
    chroma = top - minimum(red, green, blue)
    sixths = where(
        red >= top, green - blue, where(green >= top, 2 * chroma + (blue - red), 4 * chroma + (red - green))
    )
    return _ratio_or_zero(sixths, 6 * chroma), top, chroma


def _rgb(hue: Node, top: Node, chroma: Node) -> Vector:
    # A channel is full within a sixth of a turn of its own hue, and least from a third of a turn away.
    nearness = (abs_(6 * fract(hue - own / 3) - 3) for own in range(3))
    return Vector([top - chroma * clip(2 - near, 0, 1) for near in nearness])


@function(COLOUR)
def luma(c: Colour) -> Node:
    """Brightness: 0.299 of red, 0.587 of green and 0.114 of blue. A grey is its own brightness."""
    return c.channels[0] if len(set(c.channels)) == 1 else vectors.luma(c)


@function(COLOUR)
def hsv(h: AnyChannels, s: OptionalNode = None, v: OptionalNode = None) -> Vector:
    """The RGB colour of a hue in turns, a saturation and a value; the last two are 1 if left out.
    `hsv([h, s, v])` is the same."""
    if not isinstance(h, Vector):
        h = Vector([h, *(as_node(1 if part is None else part) for part in (s, v))])
    elif len(h) != 3 or s is not None or v is not None:
        raise MisuseError("hsv takes three values, or one vector of three channels")
    hue, saturation, value = h.channels
    return _rgb(hue, value, value * saturation)


@function(COLOUR)
def rgb_to_hsv(c: Colour) -> Vector:
    """The vector [hue, saturation, value], each in 0..1. A grey has hue 0."""
    hue, top, chroma = _hue(c)
    return Vector([fract(hue), _ratio_or_zero(chroma, top), top])


@function(COLOUR)
def hue_shift(c: Colour, turns: NodeLike) -> Vector:
    """Turns the hue, keeping saturation and value. A third of a turn takes red to green."""
    hue, top, chroma = _hue(c)
    return _rgb(hue + turns, top, chroma)


def _blend_mode(blend: Blend) -> Blend:
    """Register a formula as a blend mode, with an opacity as its third argument."""

    @function(BLENDS, blend.__name__, blend.__doc__ or "")
    def layered(base: Node, top: Node, amount: NodeLike = 1) -> Node:
        return blend(base, top) if as_node(amount) is as_node(1) else mix(base, blend(base, top), amount)

    BLEND_MODES[blend.__name__] = blend
    return blend


@_blend_mode
def multiply(base: Node, top: Node) -> Node:
    """Darkens, as stacked slides do. In every blend mode, values lie in 0..1 and `amount` is the opacity."""
    return base * top


@_blend_mode
def screen(base: Node, top: Node) -> Node:
    """Lightens, as two projectors do."""
    return base + top - base * top


@_blend_mode
def overlay(base: Node, top: Node) -> Node:
    """Multiplies where `base` is dark, and screens where it is light."""
    return hard_light(top, base)


@_blend_mode
def hard_light(base: Node, top: Node) -> Node:
    """Multiplies where `top` is dark, and screens where it is light."""
    return where(top <= 0.5, multiply(base, 2 * top), screen(base, 2 * top - 1))


@_blend_mode
def soft_light(base: Node, top: Node) -> Node:
    """A gentler hard_light, which keeps black and white."""
    lit = where(base <= 0.25, ((16 * base - 12) * base + 4) * base, sqrt(abs_(base)))
    return base + (2 * top - 1) * where(top <= 0.5, base * (1 - base), lit - base)


@_blend_mode
def color_dodge(base: Node, top: Node) -> Node:
    """Brightens `base` by dividing it by `1 - top`."""
    return where(top < 1, minimum(1, _ratio_or_zero(base, 1 - top)), base > 0)


@_blend_mode
def color_burn(base: Node, top: Node) -> Node:
    """Darkens `base`: color_dodge of the negatives."""
    return where(top > 0, 1 - minimum(1, _ratio_or_zero(1 - base, top)), base >= 1)


@_blend_mode
def darken(base: Node, top: Node) -> Node:
    """The darker of the two, in each channel."""
    return minimum(base, top)


@_blend_mode
def lighten(base: Node, top: Node) -> Node:
    """The lighter of the two, in each channel."""
    return maximum(base, top)


@_blend_mode
def difference(base: Node, top: Node) -> Node:
    """`abs(base - top)`."""
    return abs_(base - top)


@_blend_mode
def exclusion(base: Node, top: Node) -> Node:
    """As difference, with less contrast."""
    return base + top - 2 * base * top
