"""The status bar, and the messages that appear over the picture."""

import textwrap

import dearpygui.dearpygui as dpg

from playground.ui import icons, theme
from playground.ui.feature import Context, Feature
from playground.ui.modes import Mode
from playground.ui.widgets import inside

HEIGHT = 26
_COUNTED_OVER = 0.5  # seconds
_A_MOMENT, _FADE_IN = (
    0.4,
    0.3,
)  # seconds of preparing that pass with no sign, and that the sign takes to appear
_BETWEEN = "   ·   "


class StatusBar(Feature):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._rates = ""
        self._preparing = 0.0  # seconds
        self._seconds, self._frames, self._steps = 0.0, 0, 0

    def build(self) -> None:
        dock = self.layout.dock("status bar", "bottom", HEIGHT, no_scrollbar=True, no_scroll_with_mouse=True)
        dpg.bind_item_theme(dock.tag, self.ui.theme.style({"WindowPadding": (14, 1)}))
        small = self.ui.theme.small
        with inside(dock.tag), dpg.group(horizontal=True):
            self.ui.text(self._line, theme.DIM, small)
            machine = self.ui.text("", theme.DIM, small)

        def align(state: tuple[str, int]) -> None:
            words, width = state
            dpg.set_value(machine, words)
            dpg.set_item_pos(
                machine, [width - self.ui.width_of(words, small) - self.ui.px(14), self.ui.px(1)]
            )

        self.ui.watch(machine, lambda: (self.machine(), dpg.get_viewport_client_width()), align)
        self._messages = dpg.add_viewport_drawlist(front=True)

    def _line(self) -> str:
        small = self.ui.theme.small
        room = dpg.get_viewport_client_width() - self.ui.width_of(self.machine(), small) - self.ui.px(56)
        line = _BETWEEN.join(filter(None, (feature.status() for feature in self.context.features)))
        if saved := self.notices.last_saved:
            line += _BETWEEN
            line += self.ui.fitted(
                f"Saved {saved}", room - self.ui.width_of(line, small), small, keep_end=True
            )
        return self.ui.fitted(line, room, small)

    def machine(self) -> str:
        backend, route = self.snapshot.backend, self.context.display.route
        route = "opengl" if route == "interop" and backend != "cuda" else route
        return _BETWEEN.join(filter(None, (self._rates, backend.upper(), route)))

    def tick(self, seconds: float) -> None:
        busy = self.snapshot.compiling or self.context.is_loading()
        self._preparing = self._preparing + seconds if busy else 0
        self._seconds += seconds
        self._frames += 1
        if self._seconds >= _COUNTED_OVER:
            taken = self.snapshot.steps_taken
            frames, steps = self._frames / self._seconds, (taken - self._steps) / self._seconds
            self._rates = f"{frames:.0f} frames/s{_BETWEEN}{steps:,.0f} steps/s"
            self._seconds, self._frames, self._steps = 0, 0, taken

    @property
    def sign_strength(self) -> float:
        """Of the sign that something is being prepared, from 0 to 1. An audience is not shown it."""
        strength = min(max((self._preparing - _A_MOMENT) / _FADE_IN, 0), 1)
        return 0 if Mode.DEMO in self.modes else strength

    def draw(self) -> None:
        if strength := self.sign_strength:
            corner = self.stage.room.inset(self.ui.px(16)).end
            color, fill = (*theme.DIM, round(255 * strength)), (*theme.STAGE, round(215 * strength))
            self.stage.label("Preparing…", corner, color, anchor=(1, 1), fill=fill)
        dpg.delete_item(self._messages, children_only=True)
        if notice := self.notices.showing:
            stage = self.layout.stage_box
            columns = max(20, int(stage.width / self.ui.px(8)))
            text = f"{icons.TRIANGLE_ALERT}  {notice.text}" if notice.error else notice.text
            lines = [part for line in text.splitlines() for part in textwrap.wrap(line, columns)]
            with inside(self._messages):
                self.stage.label(
                    "\n".join(lines[:8]),
                    (stage.left + stage.width / 2, stage.end[1] - self.ui.px(28)),
                    theme.DANGER if notice.error else theme.TEXT,
                    anchor=(0.5, 1),
                    padding=(14, 9),
                    fill=(*theme.HOVERED, 245),
                )
