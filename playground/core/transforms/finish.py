"""The finish: relief, bloom, grading and dither, applied to a view. It never feeds back into the loop."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

from playground.core.ir import palettes
from playground.core.ir.graph import Node, apply, as_field, make, param
from playground.core.ir.ops import Op, Palette
from playground.core.ir.system import System, View
from playground.core.ir.types import table_type
from playground.core.ir.vectors import Vector
from playground.core.language import views
from playground.core.language.library import colour
from playground.core.language.library.maths import abs_, fract, maximum, minimum, mix, sqrt, where
from playground.core.language.library.spatial import gradx, grady
from playground.core.language.library.values import col, height, row, unit, width
from playground.core.language.schema import FINISH_CONTROLS
from playground.core.transforms import bloom

_SWITCHES = ("relief", "bloom", "exposure", "tone", "saturation", "hue", "vignette")  # off at their defaults
_IN_LINEAR_LIGHT = frozenset({"relief", "bloom", "exposure", "tone", "vignette"})
_BRIGHTEST = 4  # an RGB view may run this far past white, which bloom and tone make use of
_PALETTE_LEVELS = 1 << 14  # a 16-bit picture shows the steps of a shorter table

# sRGB's curve, to 1.5 levels in 255, as one parabola after another. Powers would cost far more.
_BEND, _TOE = 0.2225, 0.0575


_STEEPNESS = 2.4  # of a typical slope, at full relief
_NEARLY_FLAT = 0.6  # a picture whose slopes are gentler than this, in a unit of x, is not made steeper
_LOWEST_LIGHT = 0.3
_AMBIENT = 0.18


@dataclass(frozen=True)
class DitheredView(View):
    """A view whose 8-bit pixels are dithered. Its channels stay smooth, for 16 bits and for prints."""

    @cached_property
    def pixels(self) -> Node:
        return dithered(self.channels, col, row)


def stages(values: Mapping[str, float], moving: Collection[str] = ()) -> frozenset[str]:
    """The stages that these values need. A control that is `moving` may take any value."""

    def is_set(name: str) -> bool:
        return name in moving or values.get(name, FINISH_CONTROLS[name].value) != FINISH_CONTROLS[name].value

    on = set(filter(is_set, _SWITCHES))
    if "bloom" in on and is_set("star"):
        on.add("star")
    if values.get("dither") == 1 or (on and not is_set("dither")):
        on.add("dither")
    return frozenset(on)


def finish(system: System, stages: frozenset[str]) -> System:
    """The system with these stages of the finish done to each of its views."""
    return replace(system, views={name: finished(view, stages) for name, view in system.views.items()})


def recolour(system: System, colors: Mapping[str, palettes.Colors]) -> System:
    """The system with some of its views through other colour maps."""
    changed = {name: views.recoloured(system.views[name], each) for name, each in colors.items()}
    return replace(system, views={**system.views, **changed})


def _control(name: str) -> Node:
    return param(f"finish.{name}")


@lru_cache(maxsize=64)
def finished(view: View, on: frozenset[str]) -> View:
    """Apply these stages of the finish to one view."""
    if not on:
        return view
    shown = [_clamped(channel, _BRIGHTEST) for channel in view.channels]
    rgb = Vector(shown if len(shown) == 3 else _through_palette(shown[0], view.colors))
    if "hue" in on:
        rgb = colour.hue_shift(rgb, _control("hue"))
    if "saturation" in on:
        grey = colour.luma(rgb)
        rgb = Vector([maximum(mix(grey, each, _control("saturation")), 0) for each in rgb.channels])
    channels: Sequence[Node] = rgb.channels
    if on & _IN_LINEAR_LIGHT:
        surface = minimum(colour.luma(Vector(shown)), 1)
        light = _light_stages([_to_linear(each) for each in channels], surface, on)
        channels = [_to_srgb(each) for each in light]
    return (DitheredView if "dither" in on else View)(view.name, tuple(map(as_field, channels)))


def as_rgb(view: View) -> tuple[Node, ...]:
    """A view's red, green and blue as they are shown, in 0..1."""
    shown = [as_field(_clamped(channel, 1)) for channel in view.channels]
    return tuple(shown if len(shown) == 3 else _through_palette(shown[0], view.colors, palettes.LEVELS))


def dithered(channels: Sequence[Node], across: Node, down: Node) -> Node:
    """Pack pixels with Jimenez's gradient noise, of under half a level so that black and white stay pure."""
    noise = fract(52.982918 * fract(fract(0.06711056 * across) + fract(0.00583715 * down)))
    return make(Op.PACK_RGB, *(each + (noise - 0.5) * (0.98 / 255) for each in channels))


def _light_stages(light: list[Node], surface: Node, on: frozenset[str]) -> list[Node]:
    """Apply the stages that work in linear light."""
    if "relief" in on:
        light = _relief(light, surface, *map(_control, ("relief", "gloss", "light_x", "light_y")))
    if "exposure" in on:
        light = [each * apply(Op.POWER, 2, minimum(_control("exposure"), 30)) for each in light]
    if "bloom" in on:
        kernel = bloom.halo(_control("spread"))
        if "star" in on:
            rays = bloom.star(_control("blades"), _control("spread"))
            kernel = mix(kernel, rays, _clamped(_control("star"), 1))
        threshold = _to_linear(_clamped(_control("threshold"), 1))
        light = bloom.bloomed(light, kernel, maximum(_control("bloom"), 0), threshold)
    if "vignette" in on:
        light = [each * _vignette(_control("vignette")) for each in light]
    if "tone" in on:
        light = _tone_mapped(light, _clamped(_control("tone"), 1))
    return light


def _clamped(value: Node, top: float) -> Node:
    """Clamp to 0..top, with NaN as 0. Left in, one NaN would spread over the whole picture."""
    return where(value > 0, minimum(value, top), 0)


def _through_palette(value: Node, colors: palettes.Colors, levels: int = _PALETTE_LEVELS) -> list[Node]:
    kind, table = table_type((1, levels)), palettes.palette(colors, levels)
    return [
        make(Op.LOOKUP, Node(Op.PALETTE, (), kind, Palette(each.tobytes(), each.dtype.type)), value)
        for each in table.T
    ]


def _to_linear(encoded: Node) -> Node:
    bent = encoded * (encoded * _BEND + (1 - _BEND))
    return bent * (bent * (1 - _TOE) + _TOE)


def _to_srgb(linear: Node) -> Node:
    def root(value: Node, square: float) -> Node:
        """The x at which square * x² + (1 - square) * x is this value."""
        half = (1 - square) / (2 * square)
        return sqrt(value * (1 / square) + half * half) - half

    return root(root(linear, 1 - _TOE), _BEND)


def _relief(light: Sequence[Node], surface: Node, amount: Node, gloss: Node, x: Node, y: Node) -> list[Node]:
    """Shade the picture as a surface, lit by a distant lamp towards (x, y). Level ground keeps its colour."""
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


def _vignette(amount: Node) -> Node:
    across, down = (2 * col + 1) / width - 1, (2 * row + 1) / height - 1
    outward = 0.5 * (across * across + down * down)  # 1 in the corners
    dimmed = 1 / maximum(1 + amount * outward * (0.5 + 2.5 * outward), 0.25)
    return dimmed * dimmed


def _tone_mapped(light: list[Node], amount: Node) -> list[Node]:
    """Film's curve: a toe and a shoulder. Light past white spills into the other channels."""
    spill = 0.12 * maximum(maximum(*light) - 0.8, 0)

    def curve(each: Node) -> Node:
        lifted = each * (each + 0.08) / (each + 0.4) * 2.2 + spill
        return lifted / sqrt(lifted * lifted + 0.7)

    return [mix(minimum(each, 1), curve(each), amount) for each in light]
