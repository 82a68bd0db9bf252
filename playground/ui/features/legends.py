"""What is written over the panes: their axes, colour bars and notes, and the fields' statistics."""

from dataclasses import replace

import dearpygui.dearpygui as dpg

from playground.analysis import grid_axes, lines
from playground.analysis.marks import INK, SHADE, FilledBox, Label, legend_marks
from playground.ui import theme
from playground.ui.feature import Feature, WindowContext
from playground.ui.geometry import Rect
from playground.ui.panes import Pane, PlacedPane
from playground.ui.widgets import fill
from playground.workspace.actions import Action
from playground.workspace.modes import Mode
from playground.workspace.readings import STATISTICS

_TOP = 6  # the margin over a pane's notes
_STAGE_SHARE = 0.65  # the most of its height that the statistics take
_COLUMN, _ROW_HEIGHT = 74, 21


class Legends(Feature):
    def __init__(self, context: WindowContext) -> None:
        super().__init__(context)
        self._figures = self.workspace.readings.legend_numbers

    def panes(self, panes: list[Pane]) -> list[Pane]:
        return [self._with_axes(self._with_own_legend(pane)) for pane in panes]

    def _with_axes(self, pane: Pane) -> Pane:
        """Give a line's plot its axes, and any other legend those of the domain."""
        settings, legend = self.settings, pane.legend
        if settings.is_line and (legend or pane.space == "field") and pane.title:
            plot = settings.plot(pane.view)
            legend = lines.legend(settings, plot, legend or self.preset.legends.get(plot.name))
            if plot.part == "history" and legend.axes:
                pane = replace(pane, title=f"{pane.title}, by {legend.axes.y_name}")
        elif legend and pane.space == "field":
            legend = grid_axes.with_space(settings, legend)
        return replace(pane, legend=legend and grid_axes.with_wavenumbers(settings, legend))

    def _with_own_legend(self, pane: Pane) -> Pane:
        if pane.legend or not (legend := self.preset.legends.get(pane.name)):
            return pane
        # A view with axes is no picture of the field: it zooms alone, and the brush leaves it be.
        apart = legend.axes and "mouse_down" not in self.settings.used_signals
        space = f"view {pane.name} of {self.preset.name}" if apart else pane.space
        return replace(pane, legend=legend, space=space)

    def _labelled(self) -> list[PlacedPane]:
        wanted = self.modes.panels or Mode.TOUR in self.modes
        return [placed for placed in self.stage.placed if wanted and placed.pane.legend]

    def tick(self, seconds: float) -> None:
        legends = filter(None, (self.preset.legends.get(placed.pane.name) for placed in self._labelled()))
        if nodes := tuple(node for legend in legends for node in legend.nodes):
            self._figures.update(nodes)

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
            font = self._font(min(box[2:]))
            size = self.ui.theme.sizes[font]
            notes = tuple(self.ui.fitted(line, box.width - 1.2 * size, font) for line in self.lines(pane))
            frame = (box, placed.region, placed.shape, size, self.ui.px(_TOP), self._baseline(pane))
            for mark in legend_marks(legend, notes, pane.bar_colors or pane.view.colors, *frame):
                if isinstance(mark, FilledBox):
                    dpg.draw_rectangle(mark.start, mark.end, color=theme.CLEAR, fill=mark.color)
                else:
                    self._write(mark, font)

    def _baseline(self, pane: Pane) -> float:
        """How far down a pane the baseline of its curve lies, as a share. It is 1 if there is none."""
        plot = self.settings.plot(pane.view) if self.settings.is_line else None
        return plot.baseline_share if plot and plot.part == "curve" else 1

    def _font(self, side: float) -> theme.Item:
        """A larger font for a larger pane, which is likely to be on a wall."""
        look = self.ui.theme
        steps = ((1000, look.poster), (640, look.large), (400, look.text))
        return next((font for least, font in steps if side >= look.px(least)), look.small)

    def _write(self, label: Label, font: theme.Item) -> None:
        width, size = self.ui.width_of(label.text, font), self.ui.theme.sizes[font]
        left, top = round(label.at[0] - label.anchor[0] * width), round(label.at[1] - label.anchor[1] * size)
        fill(Rect(left - size / 5, top, width + 2 * size / 5, size), SHADE, size / 5)
        self.ui.write(label.text, (left, top), INK, font=font)


class Statistics(Feature):
    """A table of each field's mean, spread, range and energy."""

    def __init__(self, context: WindowContext) -> None:
        super().__init__(context)
        self._shown = False
        self._rows = self.workspace.readings.statistics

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
            self._rows.update()

    def draw(self) -> None:
        if not (self._shown and self._rows.value and self.stage.placed):
            return
        px, rows = self.ui.px, [("", *STATISTICS), *self._rows.value]
        if len(rows) > (fitting := max(3, int(_STAGE_SHARE * self.stage.room.height) // px(_ROW_HEIGHT))):
            rows[fitting - 1 :] = [(f"{len(rows) - fitting + 1} more",)]
        names = max(self.ui.width_of(row[0]) for row in rows) + px(12)
        height = len(rows) * px(_ROW_HEIGHT) + px(14)
        card = self.stage.band(height).centred(names + px(5 * _COLUMN + 12), height).rounded()
        fill(card, theme.PANEL, px(6))
        for line, row in enumerate(rows):
            for column, words in enumerate(row):
                left = names + px(column * _COLUMN) if column else px(12)
                color = theme.DIM if not line else theme.TEXT if column else theme.ACCENT
                self.ui.write(
                    words,
                    (card.left + left, card.top + px(9) + line * px(_ROW_HEIGHT)),
                    color,
                    (bool(column), 0),
                )
