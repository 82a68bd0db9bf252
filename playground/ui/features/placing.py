"""The pointer on a picture while a picture or text is the selected layer: it places that layer."""

import math

import dearpygui.dearpygui as dpg
import numpy as np

from playground.engine import commands
from playground.ui import theme
from playground.ui.feature import Feature
from playground.ui.geometry import Point
from playground.ui.panes import Drag, Pane, PlacedPane, Tool

_SCALE_A_NOTCH = 1.1


class Placing(Feature):
    """Moves, turns and scales the selected picture or text. Its tool comes after the brush, and so wins."""

    def tools(self) -> list[Tool]:
        return [Tool(self._accepts, self._drag, self._hover, self._wheel)]

    def _accepts(self, pane: Pane) -> bool:
        return self.layer.kind != "preset" and pane.space == "field" and pane.name in self.preset.views

    def _value(self, own: str) -> float:
        return self.settings.params[self.layer.named(own)]

    def _set(self, **values: float) -> None:
        self.client.adjust(commands.SetParams({self.layer.named(own): each for own, each in values.items()}))

    def _centre(self, placed: PlacedPane) -> Point:
        """The layer's centre, in cells."""
        (rows, cols), unit = placed.shape, min(placed.shape) / 2
        return (cols - 1) / 2 + self._value("x") * unit, (rows - 1) / 2 + self._value("y") * unit

    def _drag(self, drag: Drag) -> None:
        if drag.start == drag.end:
            return
        if drag.erasing:
            col, row = self._centre(drag.placed)
            before, after = (math.atan2(down - row, across - col) for across, down in (drag.start, drag.end))
            self._set(angle=math.remainder(self._value("angle") + after - before, math.tau))
        else:
            across, down = (np.subtract(drag.end, drag.start) / (min(drag.placed.shape) / 2)).tolist()
            self._set(x=self._value("x") + across, y=self._value("y") + down)

    def _wheel(self, notches: int) -> None:
        slider, scale = self.layer.params["scale"], self._value("scale")
        self._set(
            scale=min(max(scale * _SCALE_A_NOTCH**notches, min(slider.min, scale)), max(slider.max, scale))
        )

    def _hover(self, placed: PlacedPane, cell: Point) -> None:
        px = self.ui.px
        if placed.box.holds(centre := placed.point_of(self._centre(placed))):
            dpg.draw_circle(centre, px(5), color=theme.PANEL, fill=theme.ACCENT, thickness=px(2))
        if self.modes.panels and not self.stage.pointer.resting:
            self.stage.sign("Drag moves it  ·  right drag turns it  ·  the wheel scales it", theme.DIM)
