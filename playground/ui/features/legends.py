"""Draws each pane's axes, colour bar and notes."""

from dataclasses import replace

import dearpygui.dearpygui as dpg

from playground.analysis import readouts
from playground.core.ir.graph import Node
from playground.ui import theme
from playground.ui.feature import Feature, WindowContext
from playground.ui.marks import INK, SHADE, Patch, Words, marks
from playground.ui.panes import Pane, PlacedPane
from playground.workspace.modes import Mode
from playground.workspace.readings import Readout

_BETWEEN_READINGS = 0.1  # seconds
_TITLE = 36  # the height that a pane's title takes


class Legends(Feature):
    def __init__(self, context: WindowContext) -> None:
        super().__init__(context)
        self._figures = Readout[dict[Node, float]](self.client, _BETWEEN_READINGS)

    def panes(self, panes: list[Pane]) -> list[Pane]:
        return [self._with_own_legend(pane) for pane in panes]

    def _with_own_legend(self, pane: Pane) -> Pane:
        if pane.legend or not (legend := self.preset.legends.get(pane.name)):
            return pane
        # A view with axes is no picture of the field: it zooms alone, and the brush leaves it be.
        apart = legend.axes and "mouse_down" not in self.settings.reads
        space = f"view {pane.name} of {self.preset.name}" if apart else pane.space
        return replace(pane, legend=legend, space=space)

    def _labelled(self) -> list[PlacedPane]:
        wanted = self.modes.panels or Mode.TOUR in self.modes
        return [placed for placed in self.stage.placed if wanted and placed.pane.legend]

    def tick(self, seconds: float) -> None:
        legends = filter(None, (self.preset.legends.get(placed.pane.name) for placed in self._labelled()))
        if nodes := tuple(node for legend in legends for node in legend.nodes):
            self._figures.update(readouts.numbers, nodes)

    def lines(self, pane: Pane) -> tuple[str, ...]:
        return pane.legend.lines(self._figures.value or {}) if pane.legend else ()

    def draw(self) -> None:
        for placed in self._labelled():
            pane, box = placed.pane, placed.box
            assert pane.legend
            # A finish or a tint has mixed colours that the bar does not hold.
            legend = pane.legend if len(pane.view.channels) == 1 else replace(pane.legend, bar=None)
            if legend.axes:  # a spectrum is mostly as black as the stage
                dpg.draw_rectangle(box.start, box.end, color=theme.LINE)
            font, size = self._type(min(box[2:]))
            lines = tuple(self.ui.fitted(line, box.width - 1.2 * size, font) for line in self.lines(pane))
            frame = (box, placed.pan_zoom.region, placed.shape, size, self.ui.px(_TITLE))
            for mark in marks(legend, lines, pane.bar_colors or pane.view.colors, *frame):
                if isinstance(mark, Patch):
                    dpg.draw_rectangle(mark.box.start, mark.box.end, color=theme.CLEAR, fill=mark.color)
                else:
                    self._write(mark, font, size)

    def _type(self, side: float) -> tuple[theme.Item, int]:
        """Larger on a larger pane, which is likely to be on a wall."""
        look, px = self.ui.theme, self.ui.px
        steps = ((1000, look.poster, 29), (640, look.large, 21), (400, look.text, theme.TEXT_SIZE))
        return next(
            ((font, px(size)) for least, font, size in steps if side >= px(least)), (look.small, px(14))
        )

    def _write(self, words: Words, font: theme.Item, size: int) -> None:
        width, pad = self.ui.width_of(words.text, font), size / 5
        left, top = round(words.at[0] - words.anchor[0] * width), round(words.at[1] - words.anchor[1] * size)
        start, end = (left - pad, top), (left + width + pad, top + size)
        dpg.draw_rectangle(start, end, color=theme.CLEAR, fill=SHADE, rounding=pad)
        dpg.draw_text((left, top), words.text, color=INK, size=size)
