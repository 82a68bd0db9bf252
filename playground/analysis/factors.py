"""Takes a power of ten out of a figure's scales and into their names, so that their ticks are short."""

import math
import re
from collections.abc import Callable
from dataclasses import replace

from playground.core.language.legends import Axes, ColourBar, Legend, Scale

_PLAIN = 1e-3, 1e6  # a scale that reaches no further than the first, or as far as the second, has a factor
_SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


def factored(legend: Legend, fits: Callable[[str, bool], bool]) -> Legend:
    """The legend with such as "x (10⁻⁹ m)" from 0 to 100, wherever `fits(name, is_upright)` holds."""

    def scaled(scale: Scale, name: str, upright: bool) -> tuple[Scale, str]:
        reach = max(abs(scale.start), abs(scale.end))
        if scale.log or _PLAIN[0] <= reach < _PLAIN[1] or not 1e-300 < reach < math.inf:
            return scale, name
        power = 3 * math.floor(math.log10(reach) / 3)
        if not fits(longer := _named(name, power), upright):
            return scale, name
        start, end = (float(f"{each / 10.0**power:.15g}") for each in (scale.start, scale.end))
        return Scale(start, end), longer

    axes, bar = legend.axes, legend.bar
    if axes:
        x, x_name = scaled(axes.x, axes.unit, False) if axes.x else (None, axes.unit)
        y, y_name = scaled(axes.y, axes.y_name, True) if axes.y else (None, axes.y_name)
        axes = Axes(x, y, x_name, y_name)
    if bar and bar.scale:
        scale, unit = scaled(bar.scale, bar.unit, True)
        bar = ColourBar.even(scale.start, scale.end, unit)
    return replace(legend, axes=axes, bar=bar)


def _named(name: str, power: int) -> str:
    """A name with a factor, which goes before its unit if it ends with one in brackets."""
    factor = f"10{str(power).translate(_SUPERSCRIPTS)}"
    if parts := re.fullmatch(r"(.+ \()([^\d()][^()]*\))", name):
        return f"{parts[1]}{factor} {parts[2]}"
    return f"{name} (×{factor})" if name else f"×{factor}"
