"""Views of what a preset does not show: temporaries, expressions and the picture that it began from."""

from functools import lru_cache

from playground.analysis.analyser import laid_out
from playground.engine.engine import Engine
from playground.ir.graph import Node, as_field, broadcast, walk
from playground.ir.ops import Op
from playground.ir.types import HALF, Domain
from playground.language import views
from playground.language.library import maths, reductions, spectral
from playground.language.preset import Preset, View

COLORS = "bone"
_FLAT = 1e-5  # a spread this small beside the values themselves is rounding, and is not stretched
_DECADES = 4  # of a spectrum's magnitude, from black to white


@lru_cache(maxsize=8)
def any_view(value: Node) -> View:
    """Any value, scaled to its own range. Spectra and functions of frequency are centred."""
    shown = _as_picture(value)
    if shown.type.complex:
        size = maths.abs_(shown)
        return views.phase_as_hue("value", shown, size / (reductions.max_(size) + 1e-30))
    low, high = reductions.min_(shown), reductions.max_(shown)
    least = _FLAT * maths.abs_(high) + 1e-30
    return View("value", (as_field((shown - low) / maths.maximum(high - low, least)),), COLORS)


def _as_picture(value: Node) -> Node:
    if value.type.domain is Domain.FREQUENCY:
        return spectral.fftshift(value)
    if value.type.domain is not Domain.HALF:
        return as_field(value)
    if not value.type.complex:
        return laid_out(broadcast(value, HALF))
    size = broadcast(maths.abs_(value), HALF)
    return laid_out(maths.log(1 + size * (10**_DECADES / (reductions.max_(size) + 1e-30))))


def extremes(engine: Engine, value: Node) -> tuple[float, float]:
    """The least and the greatest cell; of a complex value, by magnitude."""
    real = maths.abs_(value) if value.type.complex else value
    low, high = engine.evaluate([reductions.min_(real), reductions.max_(real)])
    return low.item(), high.item()


@lru_cache(maxsize=8)
def plain_view_of(preset: Preset, field: str) -> str | None:
    """The first of the preset's views that shows this field alone, and not its spectrum."""
    for name, view in preset.views.items():
        read = {node for node in walk(view.channels) if node.op in (Op.INPUT, Op.FFT2)}
        if read == {preset.fields[field].node}:
            return name
    return None
