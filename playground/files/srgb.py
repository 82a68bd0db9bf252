"""From a picture's own colours to sRGB, through Little CMS."""

import itertools
import logging
from collections.abc import Callable
from functools import partial

import numpy as np

from playground.files.decoders.raster import Model

Conversion = Callable[[np.ndarray], np.ndarray]  # of (rows, cols, channels) in 0..1

_SAME = 1.5 / 255  # the many profiles of sRGB itself differ by less than this


def conversion(model: Model, profile: bytes | None) -> Conversion:
    """Grey and RGB that have no profile are taken for sRGB, and stay exactly as they are."""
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
