"""Learning, for a preset with a `[fit]`: its button, and the target and the loss beside the picture."""

from functools import lru_cache

import dearpygui.dearpygui as dpg
import numpy as np

from playground.core.ir.graph import as_field, as_node
from playground.core.ir.system import View
from playground.core.language.preset import Preset
from playground.learning.live import LiveFitStatus
from playground.ui import geometry, theme
from playground.ui.feature import Feature
from playground.ui.geometry import Rect
from playground.ui.panes import Pane
from playground.ui.widgets import PANEL_WIDTH, disc, fill, number
from playground.workspace.actions import Action

_LOSS = Pane("fit loss", "", View("loss", (as_field(as_node(0)),)), space="loss")  # a place for the plot
_FEWEST_ITERATIONS = 30  # that the plot's width stands for


class LearnButton(Feature):
    def actions(self) -> list[Action]:
        return [Action("learn", "Learn", self.workspace.fitter.toggle, "Shift+G", enabled=self._can_learn)]

    def _can_learn(self) -> bool:
        return self.preset.fit is not None

    def panel(self) -> None:
        self.ui.made_when(self._can_learn, self._add_button)

    def _add_button(self) -> None:
        fitter = self.workspace.fitter
        self.ui.button(
            lambda: "Stop learning" if fitter.status else "Learn",
            fitter.toggle,
            name="learn",
            on=lambda: not fitter.status,
            hint=self.workspace.actions.hint("Find the values that make the loss small, and watch", "learn"),
            width=self.ui.px(PANEL_WIDTH),
        )


class LearningPanes(Feature):
    def panes(self, panes: list[Pane]) -> list[Pane]:
        if not (self.workspace.fitter.status and self.preset.fit and self.modes.panels):
            return panes
        self.stage.arrangement = geometry.featured
        return [*panes[:1], *_target_panes(self.preset), _LOSS]

    def draw(self) -> None:
        for placed in self.stage.placed:
            if placed.pane.name == _LOSS.name:
                self._plot(placed.box, self.workspace.fitter.status or LiveFitStatus())

    def _plot(self, box: Rect, status: LiveFitStatus) -> None:
        ui, px, small = self.ui, self.ui.px, self.ui.theme.small
        fill(box, theme.PANEL)
        inner = box.inset(px(12))
        losses = np.array(status.losses)
        losses = losses[np.isfinite(losses)]
        if not losses.size:
            ui.write("Preparing…", box.centred(0, 0).start, theme.DIM, (0.5, 0.5))
            return
        ui.write(f"loss {number(losses[-1])}", inner.start, theme.TEXT)
        count = f"{'learnt in' if status.is_resting else 'iteration'} {status.iterations:,}"
        ui.write(count, (inner.end[0], inner.top + px(2)), theme.DIM, (1, 0), small)
        levels = np.log(losses) if losses.min() > 0 else losses
        across = np.arange(losses.size) / (max(losses.size, _FEWEST_ITERATIONS) - 1)
        up = (levels - levels.min()) / (np.ptp(levels) or 1)
        height = max(inner.height - px(30), 0)
        points = np.column_stack([inner.left + across * inner.width, inner.end[1] - up * height]).tolist()
        dpg.draw_polyline(points, color=theme.ACCENT, thickness=1.5 * ui.theme.scale)
        disc(points[-1], px(3), theme.ACCENT)


@lru_cache(maxsize=2)  # asked at every frame
def _target_panes(preset: Preset) -> list[Pane]:
    fit = preset.fit
    return [Pane("fit target", "target", preset.target(fit.target, fit.layer))] if fit and fit.target else []
