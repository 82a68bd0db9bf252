"""Pictures of a painted mask: as a tint over the spectrum, and as the kernel that it amounts to."""

from functools import lru_cache

import numpy as np

from playground.analysis.analyser import laid_out
from playground.core.ir.graph import Node
from playground.core.language import palettes, views
from playground.core.language.library import maths, reductions, spatial, spectral, values
from playground.core.language.preset import Field, View
from playground.engine.masks import mask_node

CUT, BOOST = (70, 150, 255), (70, 230, 140)
_KERNEL_REACH = 40  # cells from the centre of the kernel's view to its nearer edge
_KERNEL_COLORS = ("#b8dcff", "#2f78c4", "#07080c", "#d0502a", "#ffdca8")
_TINT = 0.35
_STOPS = 32  # for each of the three parts of a tinted colour map
_UNPAINTED = 1e-3


@lru_cache(maxsize=8)
def tinted(spectrum: View, field: Field, *, centred: bool) -> View:
    """The analyser's view, blue where the field's mask cuts and green where it boosts."""
    mask = laid_out(mask_node(field), centred=centred)
    cut, boost = mask < 1 - _UNPAINTED, mask > 1 + _UNPAINTED
    if len(spectrum.channels) == 3:
        channels = (
            maths.mix(channel, cut * (blue / 255) + boost * (green / 255), _TINT * (cut + boost))
            for channel, blue, green in zip(spectrum.channels, CUT, BOOST, strict=True)
        )
        return View(spectrum.name, tuple(channels))
    # Three copies of the colour map, end to end, cost far less than mixing three channels.
    stop = (1 + boost - cut) * _STOPS + 0.1 + maths.clip(spectrum.channels[0], 0, 1) * (_STOPS - 1.2)
    plain = 255 * palettes.palette(spectrum.colors, _STOPS)
    stops = np.concatenate([plain + _TINT * (CUT - plain), plain, plain + _TINT * (BOOST - plain)])
    colors = tuple(f"#{bytes(color).hex()}" for color in np.rint(stops).astype(np.uint8))
    return View(spectrum.name, (stop / (3 * _STOPS - 1),), colors)


def kernel(field: Field) -> Node:
    """What the mask convolves the field with, centred on the origin cell."""
    mask = mask_node(field)
    return spectral.fftshift(
        maths.real(spectral.ifft2(mask)) if field.value.type.complex else spectral.irfft2(mask)
    )


@lru_cache(maxsize=8)
def kernel_view(field: Field) -> View:
    """The middle of the kernel, enlarged, less the spike that stands for leaving the field as it is."""
    change = kernel(field) - (values.r <= 0)
    zoom = values.unit / maths.minimum(_KERNEL_REACH, values.unit)
    enlarged = spatial.warp(change, zoom=zoom) / (reductions.max_(maths.abs_(change)) + 1e-30)
    # The square root brings up the faint outer ripples.
    lifted = maths.sign(enlarged) * maths.sqrt(maths.abs_(enlarged))
    return View("kernel", (views.scaled(lifted, -1, 1),), _KERNEL_COLORS)
