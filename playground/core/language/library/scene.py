"""A drawn picture that stands in for a photograph: it has sharp edges, smooth areas and fine texture."""

from playground.core.ir.graph import Node, Value, lift
from playground.core.language.library.generators import PATTERNS, value_noise
from playground.core.language.library.maths import (
    abs_,
    clip,
    exp,
    hypot,
    maximum,
    minimum,
    mix,
    sin,
    smoothstep,
)
from playground.core.language.library.table import Stream, function
from playground.core.language.library.values import unit, x, y

_HORIZON = 0.3
_MOON_X, _MOON_Y = -0.5, -0.52
_TOWER_X, _LAMP_Y = 0.42, -0.5

Layer = tuple[Node, Value]  # how far each cell lies inside a shape, and the shape's shade


@function(PATTERNS)
def lighthouse(stream: Stream) -> Node:
    """A picture to try things on, in 0..1: a lighthouse and a sailing boat under the moon."""
    picture = mix(_sky(stream), _sea(stream), _inside(y - _HORIZON))
    for depth, shade in (*_boat(), *_tower(), *_headland(stream)):
        picture = mix(picture, shade, _inside(depth))
    return clip(picture, 0, 1)


def _inside(depth: Node) -> Node:
    return clip(0.5 + depth * unit / 1.3, 0, 1)  # a soft edge, about a cell wide at any size


def _box(middle: float, reach: Value, top: float, bottom: float) -> Node:
    return minimum(reach - abs_(x - middle), minimum(y - top, bottom - y))


def _skyline(scale: float) -> Node:
    waves = (sin(scale * 2.13**octave * x + 2.4 * octave + scale) * 0.52**octave for octave in range(6))
    return sum(waves, lift(0))


def _sky(stream: Stream) -> Node:
    clouds = value_noise(stream, 2.5, 4, dy=-2.2 * y)
    from_moon = hypot(x - _MOON_X, y - _MOON_Y)
    sky = (
        0.12 + 0.5 * smoothstep(-1.2, 0.5, y) + 0.3 * exp(-4 * from_moon) + 0.16 * smoothstep(0, 0.5, clouds)
    )
    reach = abs_(x - _TOWER_X)
    beam = smoothstep(0, 0.025, 0.03 + 0.15 * reach - abs_(y - _LAMP_Y)) * exp(-2.6 * reach)
    sky = mix(sky + 0.65 * beam, 0.92 + 0.16 * value_noise(stream, 14, 2), _inside(0.19 - from_moon))
    for scale, height, shade in ((2.2, 0.2, 0.42), (3.1, 0.06, 0.27)):
        ridge = _HORIZON - height - 0.06 * _skyline(scale) + 0.07 * x
        sky = mix(sky, shade, _inside(y - ridge))
    return sky


def _sea(stream: Stream) -> Node:
    near = maximum(y - _HORIZON, 0)
    waves = value_noise(stream, 13, 2, dy=y + 3 / (near + 0.45))
    glitter = exp(-abs_(x - _MOON_X) / (0.1 + 0.25 * near)) * smoothstep(-0.15, 0.3, waves)
    return 0.44 - 0.3 * smoothstep(0, 0.7, near) + 0.13 * waves + 0.6 * glitter


def _boat() -> list[Layer]:
    mast, deck = -0.1, 0.55
    fall = y - 0.06
    return [
        (_box(mast, 0.006, 0.04, deck), 0.08),
        (minimum(minimum(mast - 0.012 - x, 0.9 * (x - mast + 0.46 * fall)), deck - 0.035 - y), 0.96),
        (minimum(minimum(x - mast - 0.014, mast + 0.36 * (fall - 0.05) - x), deck - 0.025 - y), 0.78),
        (_box(mast - 0.02, 0.23 - 0.8 * (y - deck), deck, deck + 0.06), 0.04),
    ]


def _tower() -> list[Layer]:
    girth = 0.075 + 0.06 * (y + 0.4)
    bands = mix(0.2, 0.97, _inside(sin(19 * y + 1.4) / 19))
    bars = mix(0.1, 1, _inside((0.75 - sin(130 * (x - _TOWER_X) - 1.57)) / 90))
    return [
        (_box(_TOWER_X, girth, -0.41, 0.6), bands * (0.8 - 0.26 * (x - _TOWER_X) / maximum(girth, 0.05))),
        (_box(_TOWER_X, 0.06, -0.57, -0.42), bars),
        (_box(_TOWER_X, 0.11, -0.435, -0.4), 0.05),
        (_box(_TOWER_X, 0.85 * (y + 0.675), -0.675, -0.565), 0.05),
        (_box(_TOWER_X, 0.024, 0.3, 0.44), 0.05),
    ]


def _headland(stream: Stream) -> list[Layer]:
    ground = 0.4 + 0.75 * smoothstep(0.42, -0.15, x) + 0.012 * _skyline(7)
    pickets = minimum(_box(3.6, 3, 0.28, 0.5), maximum(sin(125 * x) / 125, 0.007 - abs_(y - 0.325)))
    rock = 0.08 + 0.09 * value_noise(stream, 16, 3, dx=0.5 * y) + 0.26 * exp(-9 * abs_(y - ground))
    return [(pickets, 0.95), (y - ground, rock)]
