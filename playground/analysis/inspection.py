"""Views of what a preset does not show: temporaries, expressions and the picture that it began from."""

from collections.abc import Sequence
from functools import lru_cache, reduce

from playground.analysis.analyser import laid_out
from playground.core.ir.graph import Node, as_field, broadcast, lift, walk
from playground.core.ir.ops import Op
from playground.core.ir.types import HALF, Domain
from playground.core.language import vectors, views
from playground.core.language.library import maths, reductions, spectral
from playground.core.language.preset import Preset, View
from playground.core.language.vectors import Operand
from playground.engine.engine import Engine

COLORS = "bone"
_FLAT = 1e-5  # a spread this small beside the values themselves is rounding, and is not stretched
_DECADES = 4  # of a spectrum's magnitude, from black to white


@lru_cache(maxsize=8)
def any_view(value: Operand) -> View:
    """Any value, scaled to its own range. Spectra and functions of frequency are centred.

    A vector shows its first three channels as red, green and blue.
    """
    shown = [_as_picture(channel) for channel in vectors.channels(value)[:3]]
    if shown[0].type.complex:
        size = maths.abs_(shown[0])
        return views.phase_as_hue("value", shown[0], size / (reductions.max_(size) + 1e-30))
    low, high = _extremes(shown)
    least = _FLAT * maths.abs_(high) + 1e-30
    scaled = [as_field((_real(channel) - low) / maths.maximum(high - low, least)) for channel in shown]
    return View("value", (*scaled, *[as_field(lift(0))] * (len(scaled) == 2)), COLORS)


def _real(value: Node) -> Node:
    return maths.abs_(value) if value.type.complex else value


def _extremes(channels: Sequence[Node]) -> tuple[Node, Node]:
    low, high = (reduce(fold, map(_real, channels)) for fold in (maths.minimum, maths.maximum))
    return reductions.min_(low), reductions.max_(high)


def _as_picture(value: Node) -> Node:
    if value.type.domain is Domain.FREQUENCY:
        return spectral.fftshift(value)
    if value.type.domain is not Domain.HALF:
        return as_field(value)
    if not value.type.complex:
        return laid_out(broadcast(value, HALF))
    size = broadcast(maths.abs_(value), HALF)
    return laid_out(maths.log(1 + size * (10**_DECADES / (reductions.max_(size) + 1e-30))))


def extremes(engine: Engine, value: Operand) -> tuple[float, float]:
    """The least and the greatest cell; of a complex value, by magnitude."""
    low, high = engine.evaluate(_extremes(vectors.channels(value)))
    return low.item(), high.item()


@lru_cache(maxsize=8)
def plain_view_of(preset: Preset, field: str) -> str | None:
    """The first of the preset's views that shows this field alone, and not its spectrum."""
    for name, view in preset.views.items():
        read = {node for node in walk(view.channels) if node.op in (Op.INPUT, Op.FFT2)}
        if read == set(preset.fields[field].channels):
            return name
    return None
