"""Rewinding, and the timeline under the stage: back through the recent past."""

import dearpygui.dearpygui as dpg

from playground.timeline.history import BUDGET, History, Moment
from playground.ui import icons, theme
from playground.ui.actions import Action
from playground.ui.feature import Context, Feature
from playground.ui.widgets import inside

HEIGHT = 22
_MARGIN, _LABEL = 12, 116  # around the track, and for the words at its right
_STRIDE = 1.0  # seconds for each press of Left


class Timeline(Feature):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.history = History(self.engine, lambda: context.clock.speed)
        self._dragging = False

    def actions(self) -> list[Action]:
        history = self.history
        return [
            Action(
                "rewind", "Back in time", lambda: self._go(history.earlier(_STRIDE)), "Left", "Loop",
                icons.HISTORY, value=self._place, repeats=True, divides=True,
            ),
            Action(
                "step_back", "One step back", lambda: self._go(history.previous_step()), ",", "Loop",
                repeats=True,
            ),
            Action(
                "undo_cut", "Undo a reset or switch", lambda: self._go(self._cuts_behind()[-1]), "U", "Loop",
                enabled=lambda: bool(self._cuts_behind()),
            ),
            Action(
                "latest", "Forward to the latest", lambda: self._go(history.end), "End", "Loop",
                enabled=lambda: history.now != history.end,
            ),
        ]  # fmt: skip

    def _cuts_behind(self) -> list[Moment]:
        return [cut for cut in self.history.cuts() if cut < self.history.now]

    def _go(self, moment: Moment) -> None:
        history, notices = self.history, self.notices
        self.clock.paused = True
        if moment != history.now:
            history.go_to(moment)
            notices.toast(f"Step {self.engine.step:,}. {self.key('pause')} goes on from here")
        elif not history.fits:
            notices.toast(
                f"No history is kept at this size: its {BUDGET >> 20} MB would not hold two keyframes", 5
            )
        elif not self._dragging:
            notices.toast("This is as far back as history goes")

    def _place(self) -> str:
        history = self.history
        if history.start == history.end and not history.fits:
            return "too large to rewind"
        end = history.seconds(history.end)
        span = end - history.seconds(history.start)
        if history.now == history.end:
            return f"{span:.0f} s of history"
        return f"{end - history.seconds(history.now):.1f} s back, of {span:.0f}"

    def build(self) -> None:
        self._dock = self.layout.dock(
            "timeline", "bottom", HEIGHT, no_scrollbar=True, no_scroll_with_mouse=True
        )
        dpg.bind_item_theme(
            self._dock.tag, self.ui.theme.style({"WindowPadding": (0, 0)}, ChildBg=theme.STAGE)
        )
        self._canvas = dpg.add_drawlist(1, 1, parent=self._dock.tag)

    def _track(self) -> tuple[float, float]:
        """Where it starts and ends, across the dock."""
        width, left = self._dock.box.width if self._dock.box else 0, self.ui.px(_MARGIN)
        return left, max(left + 1, width - self.ui.px(_LABEL + 2 * _MARGIN))

    def tick(self, seconds: float) -> None:
        history, box = self.history, self._dock.box
        pressed = dpg.is_mouse_button_clicked(dpg.mvMouseButton_Left) and dpg.is_item_hovered(self._canvas)
        self._dragging = pressed or (self._dragging and dpg.is_mouse_button_down(dpg.mvMouseButton_Left))
        if self._dragging and box:
            left, right = self._track()
            share = (dpg.get_mouse_pos(local=False)[0] - box.left - left) / (right - left)
            first, last = history.seconds(history.start), history.seconds(history.end)
            self._go(history.at(first + share * (last - first)))

    def draw(self) -> None:
        if not (box := self._dock.box):
            return
        history, px = self.history, self.ui.px
        (left, right), middle = self._track(), box.height / 2 - px(3)
        first, last = history.seconds(history.start), history.seconds(history.end)

        def across(moment: Moment) -> float:
            share = (history.seconds(moment) - first) / (last - first) if last > first else 1
            return left + share * (right - left)

        active = history.now != history.end or dpg.is_item_hovered(self._canvas)
        now = across(history.now)
        dpg.configure_item(self._canvas, width=int(box.width), height=int(box.height))
        dpg.delete_item(self._canvas, children_only=True)
        with inside(self._canvas):
            for end, color in ((right, theme.RAISED), (now, theme.ACCENT if active else theme.FILLED)):
                dpg.draw_line((left, middle), (end, middle), color=color, thickness=px(3))
            for cut in {round(across(cut)) for cut in history.cuts()}:
                dpg.draw_line((cut, middle - px(5)), (cut, middle + px(5)), color=theme.DIM, thickness=px(1))
            dpg.draw_circle(
                (now, middle), px(5), color=theme.CLEAR, fill=theme.ACCENT if active else theme.DIM
            )
            words, font = self._place(), self.ui.theme.small
            label = dpg.draw_text(
                (round(box.width - px(_MARGIN) - self.ui.width_of(words, font)), round(middle - px(7))),
                words, color=theme.TEXT if active else theme.FAINT, size=px(14),
            )  # fmt: skip
            dpg.bind_item_font(label, font)
