"""Time and size: pause, single steps, reset, steps a second, and the grid."""

import secrets
from functools import partial

import dearpygui.dearpygui as dpg

from playground.core.language.sizes import parse_size
from playground.engine import commands
from playground.ui import icons
from playground.ui.actions import Action
from playground.ui.feature import Feature
from playground.ui.widgets import PANEL_WIDTH, number
from playground.workspace.messages import Step

SIZES = (*(f"{2**power}×{2**power}" for power in range(7, 13)), "960×540", "1920×1080", "3840×2160")
_OTHER = "other…"
_SLOWEST, _FASTEST = 1, 10_000  # steps a second, on the slider
_LIMITS = (0.01, 1e6)


class Transport(Feature):
    def actions(self) -> list[Action]:
        client = self.client
        return [
            Action(
                "pause", "Pause", self._toggle, "Space", "Loop",
                lambda: icons.PLAY if client.paused else icons.PAUSE, on=lambda: client.paused, divides=True,
            ),
            Action(
                "step", "One step on", self._step, "Right", "Loop", icons.STEP_FORWARD,
                value=lambda: f"{self.snapshot.step:,}", repeats=True,
                caught_up=lambda: not client.is_waiting_for(Step),
            ),
            Action("reset", "Reset", self._reset, "R", "Loop", icons.ROTATE_CCW),
            Action("reseed", "New seed", self._reseed, "Shift+R", "Loop", value=self._seed),
            Action("slower", "Slower", partial(self._scale_speed, 0.5), "[", "Loop", value=self._speed),
            Action("faster", "Faster", partial(self._scale_speed, 2), "]", "Loop", value=self._speed),
        ]  # fmt: skip

    def _toggle(self) -> None:
        self.client.pause(not self.client.paused)

    def _step(self) -> None:
        self.client.pause()
        self.client.step()

    def _reset(self) -> None:
        self.context.switcher.painted = False
        self.client.send(commands.Reset())

    def _reseed(self) -> None:
        self.context.switcher.painted = False
        self.client.send(commands.Reset(secrets.randbelow(1_000_000)))
        self.notices.toast(f"Seed {self.settings.seed}")

    def _seed(self) -> str:
        return str(self.settings.seed)

    def _speed(self) -> str:
        return f"{number(self.settings.speed)} steps/s"

    def _set_speed(self, speed: float) -> None:
        self.client.adjust(commands.SetSpeed(min(_LIMITS[1], max(_LIMITS[0], speed))))

    def _scale_speed(self, factor: float) -> None:
        self._set_speed(self.settings.speed * factor)
        self.notices.toast(self._speed())

    def status(self) -> str:
        return f"{self._size()}   ·   step {self.snapshot.step:,}{', paused' if self.client.paused else ''}"

    def _size(self) -> str:
        return "{1}×{0}".format(*self.settings.shape)

    def panel(self) -> None:
        ui = self.ui
        ui.choice(
            "size",
            lambda: (*SIZES, _OTHER),
            self._size,
            self._resize,
            hint="The grid, in cells. The picture is resampled to a new size, and R starts it afresh.",
        )
        self._typed = dpg.add_input_text(
            hint="WIDTHxHEIGHT, then Enter", width=ui.px(PANEL_WIDTH), on_enter=True, show=False,
            callback=lambda _, text: self._resize(text), user_data="typed size",
        )  # fmt: skip
        ui.slider(
            "steps a second", lambda: self.settings.speed, self._set_speed, _SLOWEST, _FASTEST,
            step=1, log=True, hint="As many as the machine can take, up to this",
        )  # fmt: skip

    def _resize(self, size: str) -> None:
        if size == _OTHER:
            dpg.show_item(self._typed)
            dpg.focus_item(self._typed)
        else:
            self.context.switcher.resize(parse_size(size))
            dpg.hide_item(self._typed)
