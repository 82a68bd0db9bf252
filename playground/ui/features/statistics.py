"""Each field's mean, spread, range and energy, over the picture. Only those numbers leave the back end."""

from collections.abc import Sequence
from functools import lru_cache, reduce

import dearpygui.dearpygui as dpg

from playground.core.ir.graph import Node
from playground.core.language.library import maths, reductions
from playground.core.language.preset import Preset
from playground.engine.engine import Engine
from playground.ui import theme
from playground.ui.feature import Feature, WindowContext
from playground.ui.geometry import Rect
from playground.workspace.actions import Action
from playground.workspace.readings import Readout

_HEADINGS = ("mean", "std", "min", "max", "energy")
_EVERY = 0.2  # seconds
_COLUMN, _ROW = 74, 21
_MOST_ROWS = 24
_FEW_CHANNELS = 4


def measures(channels: Sequence[Node]) -> list[Node]:
    """Of all their cells together. A complex channel is measured by its magnitude."""
    values = [maths.abs_(each) if each.type.complex else each for each in channels]

    def mean(parts: Sequence[Node]) -> Node:
        return reductions.mean(reduce(Node.__add__, parts)) / len(parts)

    centre = mean(values)
    return [
        centre,
        maths.sqrt(mean([(each - centre) * (each - centre) for each in values])),
        reductions.min_(reduce(maths.minimum, values)),
        reductions.max_(reduce(maths.maximum, values)),
        mean([each * each for each in values]),
    ]


@lru_cache(maxsize=2)
def _rows(preset: Preset) -> dict[str, list[Node]]:
    """One for each channel. If those are too many, a long vector has one for all of its own."""
    crowded = sum(len(field.channels) for field in preset.fields.values()) > _MOST_ROWS
    rows = {}
    for name, field in preset.fields.items():
        count = len(field.channels)
        if count == 1 or (crowded and count > _FEW_CHANNELS):
            rows[name if count == 1 else f"{name}[0:{count}]"] = measures(field.channels)
        else:
            rows |= {f"{name}[{index}]": measures([each]) for index, each in enumerate(field.channels)}
    return rows


def table(engine: Engine) -> list[tuple[str, ...]]:
    rows = _rows(engine.preset)
    found = iter(engine.evaluate([node for row in rows.values() for node in row]))
    return [(name, *(_figure(next(found).item()) for _ in _HEADINGS)) for name in rows]


class Statistics(Feature):
    def __init__(self, context: WindowContext) -> None:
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
            self._rows.update(table)

    def draw(self) -> None:
        if not (self._shown and self._rows.value and self.stage.placed):
            return
        px, pane = self.ui.px, self.stage.placed[0].box
        rows = [("", *_HEADINGS), *self._rows.value]
        if len(rows) > (fitting := max(3, int(self.stage.room.height - px(60)) // px(_ROW))):
            rows[fitting - 1 :] = [(f"{len(rows) - fitting + 1} more",)]
        names = max(self.ui.width_of(row[0]) for row in rows) + px(12)
        height = len(rows) * px(_ROW) + px(14)
        top = max(pane.end[1] - px(8) - height, min(pane.top + px(40), self.stage.room.height - height))
        card = self.stage.card(Rect(pane.left + px(8), top, names + px(5 * _COLUMN + 12), height))
        dpg.draw_rectangle(card.start, card.end, color=theme.CLEAR, fill=(*theme.STAGE, 225), rounding=px(6))
        for line, row in enumerate(rows):
            for column, words in enumerate(row):
                left = names + px(column * _COLUMN) - self.ui.width_of(words) if column else px(12)
                color = theme.DIM if not line else theme.TEXT if column else theme.ACCENT
                at = (round(card.left + left), card.top + px(9) + line * px(_ROW))
                dpg.draw_text(at, words, color=color, size=px(theme.TEXT_SIZE))


def _figure(value: float) -> str:
    return (f"{value:z.4f}" if abs(value) < 100 else f"{value:.3g}").replace("-", "−")
