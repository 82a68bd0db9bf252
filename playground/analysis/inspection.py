"""Views that a preset does not declare: of any value, of a painted mask, and the panes beside its own."""

from collections.abc import Sequence
from functools import lru_cache, reduce
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from playground.analysis.analyser import laid_out
from playground.core.ir import palettes, vectors
from playground.core.ir.graph import Node, as_field, as_node, broadcast, walk
from playground.core.ir.ops import Op
from playground.core.ir.system import Field, View
from playground.core.ir.types import HALF, Domain
from playground.core.ir.vectors import Operand
from playground.core.language import views
from playground.core.language.legends import Note, NoteValue
from playground.core.language.library import maths, reductions, spatial, spectral, values
from playground.core.language.preset import Preset
from playground.core.transforms.painting import mask_node
from playground.engine.settings import Settings

if TYPE_CHECKING:  # the studio shows values with no engine
    from playground.engine.engine import Engine

COLORS = "bone"
_FLAT = 1e-5  # a spread this small beside the values themselves is rounding, and is not stretched
_DECADES = 4  # of a spectrum's magnitude, from black to white
CUT, BOOST = (70, 150, 255), (70, 230, 140)
_KERNEL_REACH = 40  # cells from the centre of the kernel's view to its nearer edge
_KERNEL_COLORS = ("#b8dcff", "#2f78c4", "#07080c", "#d0502a", "#ffdca8")
_TINT = 0.35
_STOPS = 32  # for each of the three parts of a tinted colour map
_UNPAINTED = 1e-3
_MOST_VIEWS = 4
_BARE_COLORS = "cmocean:ice"


@lru_cache(maxsize=8)
def any_view(value: Operand) -> View:
    """A view of any value, scaled to its own range. Spectra and functions of frequency are centred.

    A vector shows its first three channels as red, green and blue.
    """
    shown = [_as_picture(channel) for channel in vectors.channels(value)[:3]]
    if shown[0].type.complex:
        size = maths.abs_(shown[0])
        return views.phase_as_hue("value", shown[0], size / (reductions.max_(size) + 1e-30))
    low, high = _extremes(shown)
    least = _FLAT * maths.abs_(high) + 1e-30
    scaled = [as_field((_real(channel) - low) / maths.maximum(high - low, least)) for channel in shown]
    return View("value", (*scaled, *[as_field(as_node(0))] * (len(scaled) == 2)), COLORS)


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


def range_note(value: Operand) -> Note:
    """Says what the two ends of `any_view` stand for. A single number is just given."""
    channels = vectors.channels(value)[:3]
    low, high = map(NoteValue, _extremes(channels))
    by_size = ("magnitude ",) * channels[0].type.complex
    is_single = len(channels) == 1 and channels[0].type.domain is Domain.SCALAR
    return Note((*by_size, high) if is_single else (*by_size, low, " to ", high))


def extremes(engine: "Engine", value: Operand) -> tuple[float, float]:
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


@lru_cache(maxsize=8)
def tinted_spectrum(spectrum: View, field: Field, *, centred: bool) -> View:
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


def mask_kernel(field: Field) -> Node:
    """What the mask convolves the field with, centred on the origin cell."""
    mask = mask_node(field)
    return spectral.fftshift(
        maths.real(spectral.ifft2(mask)) if field.value.type.complex else spectral.irfft2(mask)
    )


@lru_cache(maxsize=8)
def kernel_view(field: Field) -> View:
    """The middle of the kernel, enlarged, less the spike that stands for leaving the field as it is."""
    change = mask_kernel(field) - (values.r <= 0)
    zoom = values.unit / maths.minimum(_KERNEL_REACH, values.unit)
    enlarged = spatial.warp(change, zoom=zoom) / (reductions.max_(maths.abs_(change)) + 1e-30)
    # The square root brings up the faint outer ripples.
    lifted = maths.sign(enlarged) * maths.sqrt(maths.abs_(enlarged))
    return View("kernel", (views.scaled(lifted, -1, 1),), _KERNEL_COLORS)


class Panes(NamedTuple):
    """The pictures that stand side by side: the preset's views, the main one first, and any added."""

    views: list[View]
    field: Field  # the one whose spectrum is shown
    adds_spectrum: bool  # False where a view is a spectrum already, as in a lesson
    bare: View | None  # the field as it is, beside a lone picture that is made from it


def panes_of(settings: Settings) -> Panes:
    preset, main = settings.preset, settings.main_view
    names = [main, *(name for name in preset.views if name != main)][:_MOST_VIEWS]
    field = preset.fields.get(main) or next(iter(preset.fields.values()))
    adds_spectrum = not any(_is_spectrum(preset, name) for name in names)
    bare = _bare_view(field) if adds_spectrum and len(names) == 1 and main != field.name else None
    if bare and settings.is_line:  # a curve that is stretched at every frame has no axis
        bare = views.default_view(field.name, field.value, field.range, _BARE_COLORS)
    return Panes(list(map(settings.view, names)), field, adds_spectrum, bare)


def _is_spectrum(preset: Preset, view: str) -> bool:
    legend = preset.legends.get(view)
    return "spectrum" in view or bool(legend and legend.zoom)


@lru_cache(maxsize=4)
def _bare_view(field: Field) -> View:
    if field.value.type.complex or len(field.channels) > 1:
        return views.default_view(field.name, field.value, field.range, _BARE_COLORS)
    low, high = reductions.min_(field.signal), reductions.max_(field.signal)
    return View(field.name, (views.scaled(field.signal, low, high + 1e-6),), _BARE_COLORS)
