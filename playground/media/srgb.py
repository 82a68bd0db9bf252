"""Converts colours to sRGB: a picture's by its ICC profile, through Little CMS, and a video's by its tags."""

import itertools
import logging
from collections.abc import Callable, Sequence
from functools import partial
from types import ModuleType
from typing import Any

import numpy as np

from playground.media.decoders import Model
from playground.media.frames import FORMATS, Layout

Conversion = Callable[[np.ndarray], np.ndarray]  # of (rows, cols, channels) in 0..1

_SAME = 1.5 / 255  # the many profiles of sRGB itself differ by less than this

_LUMA = {"bt601": (0.299, 0.114), "bt709": (0.2126, 0.0722), "bt2020": (0.2627, 0.0593)}  # of red and blue
# From linear light in these primaries to linear sRGB.
_GAMUTS = {
    "bt2020": (
        (1.660491, -0.587641, -0.072850), (-0.124550, 1.132900, -0.008350), (-0.018151, -0.100579, 1.118730),
    ),
    "p3": ((1.224940, -0.224940, 0), (-0.042057, 1.042057, 0), (-0.019638, -0.078636, 1.098274)),
}  # fmt: skip
_WHITE = 203  # cd/m²: HDR's reference white, by BT.2408
_KNEE = 0.75  # of that white: dimmer light is kept exactly, and all that is brighter shares the rest


def conversion(model: Model, profile: bytes | None) -> Conversion:
    """The function that converts a picture. Grey and RGB with no profile are taken for sRGB already."""
    plain = _inks_to_rgb if model == "cmyk" else np.asarray
    if not profile and model != "lab":
        return plain
    import imagecodecs  # here, as few pictures need it

    if not profile or model == "lab":
        return partial(_converted, model, imagecodecs.cms_profile("lab4"))
    channels = {"gray": 1, "rgb": 3, "cmyk": 4}[model]
    probe = np.array([list(itertools.product(np.linspace(0, 1, 9), repeat=channels))])
    convert = partial(_converted, model, profile)
    try:
        change = np.abs(convert(probe) - plain(probe)).max()
    except imagecodecs.CmsError:
        logging.getLogger("playground").warning(
            "A picture's colour profile is damaged or does not fit it, and is ignored"
        )
        return plain
    return convert if change > _SAME else plain


def _inks_to_rgb(inks: np.ndarray) -> np.ndarray:
    return (1 - inks[..., :3]) * (1 - inks[..., 3:])


def _converted(model: Model, profile: bytes, colours: np.ndarray) -> np.ndarray:
    import imagecodecs

    # Floats take Little CMS's exact path; for whole numbers it interpolates in a coarse table.
    if model == "cmyk":
        colours = 100 * colours
    elif model == "lab":
        colours = colours * (100, 255, 255) - (0, 128, 128)
    converted = imagecodecs.cms_transform(
        np.ascontiguousarray(colours[..., 0] if model == "gray" else colours, np.float32),
        profile,
        imagecodecs.cms_profile("srgb"),
        colorspace=model,
        outcolorspace="rgb",
        planar=False,
    )
    return np.clip(converted, 0, 1)


def from_video(components: Sequence[Any], layout: Layout, maths: ModuleType) -> list[Any]:
    """Red, green and blue in 0..1 from a frame's levels: in sRGB, tone-mapped, and over its backdrop.

    They are arrays if `maths` is NumPy, and nodes of a graph if it is the language's module of that name.
    """
    channels = _rgb(components, layout, maths)
    alpha = components[3] / 255 if layout.has_alpha else 1
    if not layout.is_srgb:
        straight = [maths.minimum(each / (alpha + 1e-9), 1) for each in channels]
        channels = [each * alpha for each in _in_srgb(straight, layout, maths)]
    return [maths.minimum(each + (1 - alpha), 1) for each in channels] if layout.backdrop else channels


def lookup_table(layout: Layout, side: int) -> np.ndarray:
    """The sRGB colours of a lattice of a video's own, as (blue, green, red, 3)."""
    levels = np.linspace(0, 1, side)
    blue, green, red = np.meshgrid(levels, levels, levels, indexing="ij")
    return np.stack(_in_srgb([red, green, blue], layout, np), axis=-1)


def _rgb(components: Sequence[Any], layout: Layout, maths: ModuleType) -> list[Any]:
    first, second, third = components[:3]
    unit = 2 ** (FORMATS[layout.format][0].bits - 8)  # levels to one of 8 bits
    black, grey, top = 0 if layout.full_range else 16 * unit, 128 * unit, 256 * unit - 1
    span, chroma = (top, top) if layout.full_range else (219 * unit, 224 * unit)
    if layout.matrix == "rgb":
        channels = [(each - black) / span for each in (first, second, third)]
    else:
        of_red, of_blue = _LUMA[layout.matrix]
        luma = (first - black) / span
        red = luma + (third - grey) * (2 * (1 - of_red) / chroma)
        blue = luma + (second - grey) * (2 * (1 - of_blue) / chroma)
        channels = [red, (luma - of_red * red - of_blue * blue) * (1 / (1 - of_red - of_blue)), blue]
    return [maths.clip(channel, 0, 1) for channel in channels]


def _in_srgb(channels: Sequence[Any], layout: Layout, maths: ModuleType) -> list[Any]:
    to_light = {"sdr": _sdr_light, "pq": _pq_light, "hlg": _hlg_light}[layout.transfer]
    light = [to_light(each, maths) for each in channels]
    if layout.primaries in _GAMUTS:
        red, green, blue = light
        light = [maths.maximum(red * r + green * g + blue * b, 0) for r, g, b in _GAMUTS[layout.primaries]]
    if layout.transfer != "sdr":  # one gain for the three, so that a highlight keeps its hue
        over = maths.maximum(maths.maximum(maths.maximum(light[0], light[1]), light[2]) - _KNEE, 0)
        gain = (_KNEE + over / (1 + over / (1 - _KNEE))) / (_KNEE + over)
        light = [each * gain for each in light]
    encoded = (
        maths.where(each > 0.0031308, 1.055 * _power(each, 1 / 2.4, maths) - 0.055, 12.92 * each)
        for each in light
    )
    return [maths.clip(each, 0, 1) for each in encoded]


def _power(base: Any, exponent: float, maths: ModuleType) -> Any:
    """Raise to a power. A base that is not above 0 gives next to nothing."""
    return maths.exp(maths.log(maths.maximum(base, 1e-30)) * exponent)


def _sdr_light(level: Any, maths: ModuleType) -> Any:
    """Linear light by sRGB's curve, which is how a BT.709 video is shown too."""
    return maths.where(level > 0.04045, _power((level + 0.055) / 1.055, 2.4, maths), level / 12.92)


def _pq_light(level: Any, maths: ModuleType) -> Any:
    """BT.2100's PQ curve, with reference white at 1."""
    root = _power(level, 1 / 78.84375, maths)
    ratio = (root - 0.8359375) / (18.8515625 - 18.6875 * root)
    return _power(ratio, 1 / 0.1593017578125, maths) * (10_000 / _WHITE)


def _hlg_light(level: Any, maths: ModuleType) -> Any:
    """BT.2100's HLG curve on a display of 1000 cd/m², with reference white at 1.

    The display's gamma goes to each channel, as in FFmpeg's zscale, and not to their luminance.
    """
    bright = (maths.exp((level - 0.55991073) / 0.17883277) + 0.28466892) / 12
    return _power(maths.where(level > 0.5, bright, level * level / 3), 1.2, maths) * (1000 / _WHITE)
