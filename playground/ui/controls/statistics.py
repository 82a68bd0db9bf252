"""Each field's mean, spread, range and energy, over the picture. Only those numbers leave the back end."""

import dearpygui.dearpygui as dpg

from playground.engine.engine import Engine
from playground.ir.graph import Node
from playground.language.library import maths, reductions
from playground.ui import theme
from playground.ui.actions import Action
from playground.ui.feature import Context, Feature
from playground.ui.geometry import Box
from playground.ui.readout import Readout

_HEADINGS = ("mean", "std", "min", "max", "energy")
_EVERY = 0.2  # seconds
_COLUMN, _ROW = 74, 21


def measures(field: Node) -> list[Node]:
    """A complex field is measured by its magnitude."""
    value = maths.abs_(field) if field.type.complex else field
    kinds = (reductions.mean, reductions.std, reductions.min_, reductions.max_)
    return [*(kind(value) for kind in kinds), reductions.mean(value * value)]


def _table(engine: Engine) -> list[tuple[str, ...]]:
    fields = engine.preset.fields
    found = iter(engine.evaluate([node for each in fields.values() for node in measures(each.signal)]))
    return [(name, *(_figure(next(found).item()) for _ in _HEADINGS)) for name in fields]


class Statistics(Feature):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._shown = False
        self._rows = Readout[list[tuple[str, ...]]](self.client, _EVERY)

    def actions(self) -> list[Action]:
        return [
            Action(
                "statistics", "Statistics", self._toggle, "M", "View", on=lambda: self._shown, divides=True
            )
        ]

    def _toggle(self) -> None:
        self._shown = not self._shown

    def tick(self, seconds: float) -> None:
        if self._shown:
            self._rows.update(_table)

    def draw(self) -> None:
        if not (self._shown and self._rows.value and self.stage.placed):
            return
        px, pane = self.ui.px, self.stage.placed[0].box
        rows = [("", *_HEADINGS), *self._rows.value]
        names = max(self.ui.width_of(row[0]) for row in rows) + px(12)
        height = len(rows) * px(_ROW) + px(14)
        card = Box(pane.left + px(8), pane.end[1] - px(8) - height, names + px(5 * _COLUMN + 12), height)
        dpg.draw_rectangle(card.start, card.end, color=theme.CLEAR, fill=(*theme.STAGE, 225), rounding=px(6))
        for line, row in enumerate(rows):
            for column, words in enumerate(row):
                left = names + px(column * _COLUMN) - self.ui.width_of(words) if column else px(12)
                color = theme.DIM if not line else theme.TEXT if column else theme.ACCENT
                at = (round(card.left + left), card.top + px(9) + line * px(_ROW))
                dpg.draw_text(at, words, color=color, size=px(theme.TEXT_SIZE))


def _figure(value: float) -> str:
    return (f"{value:.4f}" if abs(value) < 100 else f"{value:.3g}").replace("-", "−")
