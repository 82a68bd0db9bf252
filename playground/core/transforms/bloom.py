"""Bloom: the bright parts of a picture, convolved with a halo or a diffraction star.

Red, green and blue are shrunk to a third and laid in three quarters of one field, the atlas. So one real
transform serves all three, and the gaps between them keep any glow from wrapping round to the opposite edge.
"""

import math
from collections.abc import Sequence

from playground.core.ir.builders import fft2, gather, taps
from playground.core.ir.graph import Node, as_field, as_node, make
from playground.core.ir.ops import Op
from playground.core.language.library.maths import (
    abs_,
    arctan2,
    clip,
    cos,
    exp,
    floor,
    fract,
    maximum,
    minimum,
    smoothstep,
    sqrt,
    where,
)
from playground.core.language.library.spatial import conv
from playground.core.language.library.values import col, height, row, unit, width

_SHRINK = 3
_QUARTERS = ((0, 0), (1, 0), (0, 1))  # of each channel, across and down
_GAIN = 3
_APERTURE = 22  # its radius, in cycles to a unit of x
_WAVELENGTHS = (1, 0.87, 0.76)  # white light, in which the fringes of any one colour are lost
_TILT = 0.26  # of the aperture, in radians: rays that follow the grid look drawn

_half_width, _half_height = floor(width / 2), floor(height / 2)
_cols, _rows = floor((width + 2) / _SHRINK), floor((height + 2) / _SHRINK)  # of a shrunken channel

# A kernel has its centre at the first cell. These are in the atlas's cells, and `_radius` in the units of x.
_across, _down = col - width * (2 * col >= width), row - height * (2 * row >= height)
_distance = sqrt(_across * _across + _down * _down)
_radius = _distance * (_SHRINK / unit)


def bloomed(light: Sequence[Node], kernel: Node, amount: Node, threshold: Node) -> list[Node]:
    """Add the glow to red, green and blue, which are in linear light."""
    brightest = maximum(*light)
    share = smoothstep(0.5 * threshold - 1e-3, 1.5 * threshold + 0.25, brightest)
    atlas = _atlas([minimum(each, 16) * share for each in light])
    glows = fft2(fft2(atlas, real=True) * fft2(kernel, real=True), real=True, inverse=True)
    # A picture that is bright all over would drown in an even veil. As the eye does, discount that.
    veil = make(Op.SUM, atlas) / (3 * _cols * _rows)
    gain = _GAIN * amount / (1 + 7 * veil)
    across, down, out = (col - _SHRINK // 2) / _SHRINK, (row - _SHRINK // 2) / _SHRINK, []
    for each, (right, below) in zip(light, _QUARTERS, strict=True):
        place = across + right * _half_width, down + below * _half_height
        glow = maximum(make(Op.SAMPLE, glows, *place, attr="wrap"), 0)
        glow *= gain * glow / (glow + (4 * veil + 1e-6))
        out.append(each + glow / (1 + glow) * maximum(1 - each, 0))  # as a screen, so nothing burns out
    return out


def _atlas(channels: Sequence[Node]) -> Node:
    """Shrink each channel, by the mean of each block of cells, into its own quarter of one field."""
    box = taps([[1 / _SHRINK**2] * _SHRINK] * _SHRINK)
    right, below = col >= _half_width, row >= _half_height
    across, down = col - right * _half_width, row - below * _half_height
    middle = across * _SHRINK + _SHRINK // 2, down * _SHRINK + _SHRINK // 2
    red, green, blue = (gather(conv(each, box, "direct", "clamp"), *middle, "clamp") for each in channels)
    return where(below, where(right, 0, blue), where(right, green, red)) * (across < _cols) * (down < _rows)


def halo(spread: Node) -> Node:
    """The kernel of a plain glow: a bright core with a long tail, as a lens or an eye scatters light."""
    core = 0.01 * exp(3 * clip(spread, 0, 1))
    fall = 1 / (1 + _radius * _radius / (core * core))
    return _normalised(fall * sqrt(fall))


def star(blades: Node, spread: Node) -> Node:
    """The kernel of a diffraction star: the Fraunhofer pattern of a polygonal aperture."""
    sector = 2 * math.pi / maximum(floor(blades + 0.5), 3)
    across, down = _across / width, _down / height  # in cycles a cell
    bearing = (fract((arctan2(down, across) - _TILT) / sector) - 0.5) * sector
    outward = sqrt(across * across + down * down) * cos(bearing)
    size = minimum(_APERTURE * _SHRINK / unit, 0.3)
    pattern = as_node(0)
    for scale in _WAVELENGTHS:
        aperture = clip((size * scale - outward) * (2 * unit) + 0.5, 0, 1)
        wave = abs_(fft2(as_field(aperture), real=False))
        pattern += wave * wave
    # Rays show round a lamp thousands of times brighter than white. None here is, so the core is dimmed.
    reach = 0.1 * exp(2.2 * clip(spread, 0, 1))
    return _normalised(pattern * (_distance * _distance) * exp(-2.5 * _radius / reach))


def _normalised(shape: Node) -> Node:
    """Fade a kernel to nothing before it could cross a gap in the atlas, and scale it to sum to 1."""
    gap = minimum(_half_width - _cols, _half_height - _rows)
    faded = (shape + 1e-20) * (1 - smoothstep(0.4 * gap, maximum(gap, 1), _distance))
    return faded / make(Op.SUM, faded)
