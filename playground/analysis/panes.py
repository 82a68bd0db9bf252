"""Which pictures of a loop stand side by side, in the window and in `--view panes`."""

from functools import lru_cache
from typing import NamedTuple

from playground.core.language import views
from playground.core.language.library import reductions
from playground.core.language.preset import Field, Preset, View
from playground.engine.settings import Settings

_MOST_VIEWS = 4
_BARE_COLORS = "cmocean:ice"


class Panes(NamedTuple):
    """The preset's views, with the main one first, and then what is added to them."""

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
