"""Relief: the picture lit as a surface."""

from collections.abc import Sequence

from playground.core.ir.graph import Node, make
from playground.core.ir.ops import Op
from playground.core.language.library.maths import abs_, maximum, mix, sqrt
from playground.core.language.library.spatial import gradx, grady
from playground.core.language.library.values import unit

_STEEPNESS = 2.4  # of a typical slope, at full relief
_NEARLY_FLAT = 0.6  # a picture whose slopes are gentler than this, in a unit of x, is not made steeper
_LOWEST_LIGHT = 0.3
_AMBIENT = 0.18


def lit(light: Sequence[Node], surface: Node, amount: Node, gloss: Node, x: Node, y: Node) -> list[Node]:
    """Shading and a highlight, from a distant lamp towards (x, y). Level ground keeps its colour."""
    across, down = gradx(surface, "clamp"), grady(surface, "clamp")
    # Against the picture's own typical slope, one setting suits every preset and every grid. Each slope is
    # weighted by itself, so that an empty background does not count.
    slope = abs_(across) + abs_(down)
    typical = make(Op.SUM, slope * slope) / (make(Op.SUM, slope) + 1e-6)
    scale = _STEEPNESS * amount / (typical + _NEARLY_FLAT / unit)
    across, down = across * scale, down * scale
    upright = 1 / sqrt(across * across + down * down + 1)

    def facing(x: Node, y: Node, z: Node) -> Node:
        """The cosine between the surface's normal and a direction."""
        length = sqrt(x * x + y * y + z * z)
        return maximum(z / length - across * (x / length) - down * (y / length), 0) * upright

    z = sqrt(maximum(1 - x * x - y * y, _LOWEST_LIGHT**2))
    length = sqrt(x * x + y * y + z * z)
    shade = mix(facing(x, y, z) * (length / z), 1, _AMBIENT)
    shine = _highlight(facing(x, y, z + length))
    level = _highlight((z + length) / sqrt(x * x + y * y + (z + length) * (z + length)))
    shine = maximum(shine - level, 0) * maximum(gloss, 0)
    return [each * shade + shine * (0.06 + 1.5 * sqrt(each)) for each in light]


def _highlight(cosine: Node) -> Node:
    """Trowbridge and Reitz's lobe, with a peak of 1: a tight core and a long skirt."""
    lobe = 1 / (1 + 22 * (1 - cosine * cosine))
    return lobe * lobe
