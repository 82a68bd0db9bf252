"""Time and size: pause, steps, reset, speed and the grid; the timeline; and a take that is playing."""

import secrets
from functools import partial

import dearpygui.dearpygui as dpg

from playground.core.ir.params import MAX_PRESET_SPEED, Param, parse_size
from playground.engine import commands
from playground.timeline.takes import PlayerStatus
from playground.ui import geometry, icons, theme
from playground.ui.feature import Feature, Slider, WindowContext
from playground.ui.widgets import PANEL_WIDTH, TRACK_LABEL, TRACK_MARGIN, disc, number, redrawn
from playground.workspace.actions import Action
from playground.workspace.messages import TakeSteps

SIZES = (
    *(f"{2**power}×{2**power}" for power in range(7, 13)), "960×540", "1920×1080", "3840×2160",
    "1080×1080  square", "540×960  portrait", "1080×1350  portrait", "1080×1920  portrait",
)  # fmt: skip
_LINE_SIZES = tuple(f"{2**power}×1" for power in range(6, 14))
_FIT, _OTHER = "fit the window", "other…"
_SLOWEST, _FASTEST = 1, 10_000  # steps a second, on the slider
_LIMITS = (0.01, MAX_PRESET_SPEED)
_TIMELINE_HEIGHT = 22


class Transport(Feature):
    def actions(self) -> list[Action]:
        client = self.client
        return [
            Action(
                "pause", "Pause", self._toggle, "Space", "Loop", on=lambda: client.paused, divides=True,
            ),
            Action(
                "step", "One step on", self._step, "Right", "Loop",
                value=lambda: f"{self.snapshot.step:,}", repeats=True,
                caught_up=lambda: not client.is_waiting_for(TakeSteps),
            ),
            Action("reset", "Reset", self.workspace.switcher.reset, "R", "Loop"),
            Action("reseed", "New seed", self._reseed, "Shift+R", "Loop", value=self._seed),
            Action("slower", "Slower", partial(self._scale_speed, 0.5), "[", "Loop", value=self._speed),
            Action("faster", "Faster", partial(self._scale_speed, 2), "]", "Loop", value=self._speed),
            Action("fit_size", "Fit the size to the window", self._fit, menu="View", divides=True),
        ]  # fmt: skip

    def sliders(self) -> list[Slider]:
        speed = Param("speed", 60, _SLOWEST, 500, step=1, help="Its speed or pace")
        read, write = lambda: self.settings.speed, self._set_speed
        return [Slider("steps a second", "Picture", speed, read, write, self._add_speed)]

    def _toggle(self) -> None:
        self.client.pause(not self.client.paused)

    def _step(self) -> None:
        self.client.pause()
        self.client.step()

    def _reseed(self) -> None:
        self.workspace.switcher.reset(secrets.randbelow(1_000_000))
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
            lambda: (*(_LINE_SIZES if self.settings.is_line else SIZES), _FIT, _OTHER),
            self._size,
            self._resize,
            hint="The grid, in cells. The picture is resampled to a new size, and R starts it afresh.",
        )
        self._typed = dpg.add_input_text(
            hint="WIDTHxHEIGHT, then Enter", width=ui.px(PANEL_WIDTH), on_enter=True, show=False,
            callback=lambda _, text: self._resize(text), user_data="typed size",
        )  # fmt: skip
        self._add_speed()

    def _add_speed(self) -> None:
        self.ui.slider(
            "steps a second", lambda: self.settings.speed, self._set_speed, _SLOWEST, _FASTEST,
            step=1, log=True, hint="As many as the machine can take, up to this",
        )  # fmt: skip

    def _resize(self, size: str) -> None:
        if size == _OTHER:
            dpg.show_item(self._typed)
            dpg.focus_item(self._typed)
            return
        if size == _FIT:
            self._fit()
        elif self.settings.is_line and size.strip().isdecimal():
            self.workspace.switcher.resize(parse_size(f"{size}x1"))
        else:
            self.workspace.switcher.resize(parse_size(size.split()[0] if size in SIZES else size))
        dpg.hide_item(self._typed)

    def _fit(self) -> None:
        """Show one picture that fills the stage, with about one cell to a pixel."""
        self.workspace.actions["layout.one_view"].run()
        rows, cols = geometry.grid_filling(self.stage.picture_room)
        self.workspace.switcher.resize((1 if self.settings.is_line else rows, cols))


class Timeline(Feature):
    def __init__(self, context: WindowContext) -> None:
        super().__init__(context)
        self._rewinder, self._dragging = self.workspace.rewinder, False

    def actions(self) -> list[Action]:
        rewinder = self._rewinder
        return [
            Action(
                "rewind", "Back in time", rewinder.rewind, "Left", "Loop",
                value=self._place, repeats=True, divides=True,
            ),
            Action("step_back", "One step back", rewinder.step_back, ",", "Loop", repeats=True),
            Action(
                "undo_cut", "Undo a reset or switch", rewinder.undo_cut, "U", "Loop",
                enabled=rewinder.can_undo_cut,
            ),
            Action(
                "latest", "Forward to the latest", rewinder.go_to_latest, "End", "Loop",
                enabled=lambda: rewinder.status.rewound,
            ),
        ]  # fmt: skip

    def _place(self) -> str:
        history = self._rewinder.status
        span = history.end - history.start
        if not span and not history.fits:
            return "no room to rewind"
        if not history.rewound:
            return f"{span:.0f} s of history"
        return f"{history.end - history.now:.1f} s back, of {span:.0f}"

    def build(self) -> None:
        style = self.ui.theme.style({"WindowPadding": (0, 0)}, ChildBg=theme.STAGE)
        self._dock = self.layout.dock("timeline", "bottom", _TIMELINE_HEIGHT, style=style)
        self._canvas = dpg.add_drawlist(1, 1, parent=self._dock.tag)

    def _track(self) -> tuple[float, float]:
        """The track's left and right ends, in the dock."""
        width, left = self._dock.box.width if self._dock.box else 0, self.ui.px(TRACK_MARGIN)
        return left, max(left + 1, width - self.ui.px(TRACK_LABEL + 2 * TRACK_MARGIN))

    def tick(self, seconds: float) -> None:
        history, box = self._rewinder.status, self._dock.box
        pressed = dpg.is_mouse_button_clicked(dpg.mvMouseButton_Left) and dpg.is_item_hovered(self._canvas)
        self._dragging = pressed or (self._dragging and dpg.is_mouse_button_down(dpg.mvMouseButton_Left))
        if self._dragging and box:
            left, right = self._track()
            share = (dpg.get_mouse_pos(local=False)[0] - box.left - left) / (right - left)
            self._rewinder.seek(history.start + share * (history.end - history.start))

    def draw(self) -> None:
        if not (box := self._dock.box):
            return
        history, px = self._rewinder.status, self.ui.px
        (left, right), middle = self._track(), box.height / 2 - px(3)
        first, last = history.start, history.end

        def across(place: float) -> float:
            share = (place - first) / (last - first) if last > first else 1
            return left + share * (right - left)

        active = history.rewound or dpg.is_item_hovered(self._canvas)
        now = across(history.now)
        with redrawn(self._canvas, box):
            for end, color in ((right, theme.RAISED), (now, theme.ACCENT if active else theme.FILLED)):
                dpg.draw_line((left, middle), (end, middle), color=color, thickness=px(3))
            for cut in {round(across(cut)) for cut in history.cuts}:
                dpg.draw_line((cut, middle - px(5)), (cut, middle + px(5)), color=theme.DIM, thickness=px(1))
            disc((now, middle), px(5), theme.ACCENT if active else theme.DIM)
            at, color = (box.width - px(TRACK_MARGIN), middle - px(7)), theme.TEXT if active else theme.FAINT
            self.ui.write(self._place(), at, color, (1, 0), self.ui.theme.small)


class TakePlayback(Feature):
    def __init__(self, context: WindowContext) -> None:
        super().__init__(context)
        self._player: PlayerStatus | None = None
        self._ends_at = 0  # in steps taken since the window opened

    def tick(self, seconds: float) -> None:
        before, player = self._player, self.snapshot.status(PlayerStatus)
        self._player, taken = player, self.snapshot.steps_taken
        if player:
            self._ends_at = taken + player.length - player.steps
            if player.remark != (before.remark if before else "") and player.remark:
                self.notices.toast(player.remark, 8)
        elif before:
            self.notices.toast("The take is over" if taken >= self._ends_at else "You have taken over")

    def draw(self) -> None:
        if self._player and self.modes.panels:
            share = self._player.steps / self._player.length
            self.stage.sign(f"{icons.PLAY}  Playing a take, {share:.0%}. Any change takes over")
