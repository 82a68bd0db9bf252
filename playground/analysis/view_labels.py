"""Gives a view the colour bar that it has in a saved figure. It needs no engine, so the studio can too."""

from dataclasses import replace
from typing import NamedTuple

from playground.core.ir.palettes import Colors
from playground.core.ir.system import View
from playground.core.language.legends import ColourBar, Legend
from playground.engine.settings import Settings


class LabelledView(NamedTuple):
    view: View
    title: str
    legend: Legend
    bar_colors: Colors


def of_view(settings: Settings, name: str) -> LabelledView:
    """One of a preset's views. It has a colour bar if it can, even where the window shows none.

    A finish makes colours that no bar holds. The preset's own is left out for the sake of the bar, and one
    that the user has changed is kept, in place of the bar.
    """
    preset, view, plain = settings.preset, settings.view(name), settings.plain_view(name)
    own, key = preset.legends.get(name, Legend()), preset.views[name].key
    is_recoloured_phase = key and key.colors and plain != preset.views[name]
    if not key or is_recoloured_phase or (view != plain and _has_other_finish(settings)):
        return LabelledView(view, name, replace(own, bar=None), view.colors)
    labelled = of_plain_view(replace(plain, key=key))
    return labelled._replace(legend=replace(own, bar=own.bar or labelled.legend.bar))


def _has_other_finish(settings: Settings) -> bool:
    preset = settings.preset
    return any(
        settings.finish.get(name, control.value) != control.value
        or settings.bindings.get(f"finish.{name}") != preset.bindings.get(f"finish.{name}")
        for name, control in preset.finish.items()
    )


def of_plain_view(view: View) -> LabelledView:
    """A view with no legend but the bar that its colours stand for."""
    key = view.key
    bar = key and ColourBar.even(key.low, key.high, key.quantity)
    if key and key.colors:  # an angle reads best in quarter turns
        bar = ColourBar(
            tuple((part / 4, key.low + part * (key.high - key.low) / 4) for part in range(5)), key.quantity
        )
    return LabelledView(view, view.name, Legend(bar=bar), (key and key.colors) or view.colors)
