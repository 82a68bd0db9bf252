"""The finish: what is done to a view on its way out. It never feeds back into the loop."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

from playground.core.ir.graph import Node, apply, as_field, make, param
from playground.core.ir.ops import Op
from playground.core.ir.table import Palette
from playground.core.ir.types import table_type
from playground.core.language import finish_bloom, finish_relief, palettes
from playground.core.language.library import colour
from playground.core.language.library.maths import fract, maximum, minimum, mix, sqrt, where
from playground.core.language.library.values import col, height, row, width
from playground.core.language.params import Param
from playground.core.language.preset import View
from playground.core.language.vectors import Vector

CONTROLS = {
    each.name: each
    for each in (
        Param("relief", 0.0, 0, 1, help="Lights the picture as a surface whose bright parts stand out"),
        Param("gloss", 0.4, 0, 1, help="How much the relief shines"),
        Param("light_x", -0.5, -1, 1, help="Where the light is, from left to right"),
        Param("light_y", -0.55, -1, 1, help="Where the light is, from top to bottom"),
        Param("bloom", 0.0, 0, 1, help="How much the bright parts glow"),
        Param("threshold", 0.5, 0, 1, help="How bright a part must be to glow"),
        Param("spread", 0.5, 0, 1, help="How far the glow reaches"),
        Param("star", 0.0, 0, 1, help="How much of the glow is the diffraction star of an aperture"),
        Param("blades", 6.0, 3, 12, 1, "The aperture's sides: an odd number gives twice as many rays"),
        Param("exposure", 0.0, -3, 3, help="In stops: each doubles the light"),
        Param("tone", 0.0, 0, 1, help="Film's curve: deeper shadows, and highlights that roll off to white"),
        Param("saturation", 1.0, 0, 2, help="0 is grey, and 1 leaves the colours as they are"),
        Param("hue", 0.0, -0.5, 0.5, help="In turns: a third takes red to green"),
        Param("vignette", 0.0, 0, 1, help="Darkens the corners"),
        Param(
            "dither", 2, 0, 2, 1, "Hides bands in slow gradients; auto is on with any other finish",
            ("off", "on", "auto"), "choice",
        ),
    )
}  # fmt: skip

_SWITCHES = ("relief", "bloom", "exposure", "tone", "saturation", "hue", "vignette")  # off at their defaults
_IN_LINEAR_LIGHT = frozenset({"relief", "bloom", "exposure", "tone", "vignette"})
_BRIGHTEST = 4  # an RGB view may run this far past white, which bloom and tone make use of
_PALETTE_LEVELS = 1 << 14  # a 16-bit picture shows the steps of a shorter table

# sRGB's curve, to 1.5 levels in 255, as one parabola after another. Powers would cost far more.
_BEND, _TOE = 0.2225, 0.0575


@dataclass(frozen=True)
class DitheredView(View):
    """Only its 8-bit pixels are dithered: its channels stay smooth, for 16 bits and for prints."""

    @cached_property
    def pixels(self) -> Node:
        return dithered(self.channels, col, row)


def stages(values: Mapping[str, float], moving: Collection[str] = ()) -> frozenset[str]:
    """The stages that these values need. A control that is `moving` may take any value."""

    def is_set(name: str) -> bool:
        return name in moving or values.get(name, CONTROLS[name].value) != CONTROLS[name].value

    on = set(filter(is_set, _SWITCHES))
    if "bloom" in on and is_set("star"):
        on.add("star")
    if values.get("dither") == 1 or (on and not is_set("dither")):
        on.add("dither")
    return frozenset(on)


def control(name: str) -> Node:
    return param(f"finish.{name}")


@lru_cache(maxsize=64)
def finished(view: View, on: frozenset[str]) -> View:
    if not on:
        return view
    shown = [_within(channel, _BRIGHTEST) for channel in view.channels]
    rgb = Vector(shown if len(shown) == 3 else _through_palette(shown[0], view.colors))
    if "hue" in on:
        rgb = colour.hue_shift(rgb, control("hue"))
    if "saturation" in on:
        grey = colour.luma(rgb)
        rgb = Vector([maximum(mix(grey, each, control("saturation")), 0) for each in rgb.channels])
    channels: Sequence[Node] = rgb.channels
    if on & _IN_LINEAR_LIGHT:
        surface = minimum(colour.luma(Vector(shown)), 1)
        channels = [_encoded(each) for each in _relit([_linear(each) for each in channels], surface, on)]
    return (DitheredView if "dither" in on else View)(view.name, tuple(map(as_field, channels)))


def dithered(channels: Sequence[Node], across: Node, down: Node) -> Node:
    """Pixels, with under half a level of Jimenez's interleaved gradient noise: black and white stay pure."""
    noise = fract(52.982918 * fract(fract(0.06711056 * across) + fract(0.00583715 * down)))
    return make(Op.PACK_RGB, *(each + (noise - 0.5) * (0.98 / 255) for each in channels))


def _relit(light: list[Node], surface: Node, on: frozenset[str]) -> list[Node]:
    if "relief" in on:
        light = finish_relief.lit(light, surface, *map(control, ("relief", "gloss", "light_x", "light_y")))
    if "exposure" in on:
        light = [each * apply(Op.POWER, 2, minimum(control("exposure"), 30)) for each in light]
    if "bloom" in on:
        kernel = finish_bloom.halo(control("spread"))
        if "star" in on:
            rays = finish_bloom.star(control("blades"), control("spread"))
            kernel = mix(kernel, rays, _within(control("star"), 1))
        threshold = _linear(_within(control("threshold"), 1))
        light = finish_bloom.bloomed(light, kernel, maximum(control("bloom"), 0), threshold)
    if "vignette" in on:
        light = [each * _falloff(control("vignette")) for each in light]
    if "tone" in on:
        light = _toned(light, _within(control("tone"), 1))
    return light


def _within(value: Node, top: float) -> Node:
    """NaN becomes 0, as it shows. Left in, one cell of it would spread over the whole picture."""
    return where(value > 0, minimum(value, top), 0)


def _through_palette(value: Node, colors: palettes.Colors) -> list[Node]:
    kind, table = table_type((1, _PALETTE_LEVELS)), palettes.palette(colors, _PALETTE_LEVELS)
    return [
        make(Op.LOOKUP, Node(Op.PALETTE, (), kind, Palette(each.tobytes(), each.dtype.type)), value)
        for each in table.T
    ]


def _linear(encoded: Node) -> Node:
    bent = encoded * (encoded * _BEND + (1 - _BEND))
    return bent * (bent * (1 - _TOE) + _TOE)


def _encoded(linear: Node) -> Node:
    def root(value: Node, square: float) -> Node:
        """The x at which square * x² + (1 - square) * x is this value."""
        half = (1 - square) / (2 * square)
        return sqrt(value * (1 / square) + half * half) - half

    return root(root(linear, 1 - _TOE), _BEND)


def _falloff(amount: Node) -> Node:
    across, down = (2 * col + 1) / width - 1, (2 * row + 1) / height - 1
    outward = 0.5 * (across * across + down * down)  # 1 in the corners
    dimmed = 1 / maximum(1 + amount * outward * (0.5 + 2.5 * outward), 0.25)
    return dimmed * dimmed


def _toned(light: list[Node], amount: Node) -> list[Node]:
    """A toe and a shoulder about middle grey. Light past white spills into the other channels, as on film."""
    spill = 0.12 * maximum(maximum(*light) - 0.8, 0)

    def curve(each: Node) -> Node:
        lifted = each * (each + 0.08) / (each + 0.4) * 2.2 + spill
        return lifted / sqrt(lifted * lifted + 0.7)

    return [mix(minimum(each, 1), curve(each), amount) for each in light]
