"""Time and size: pause, single steps, reset, steps a second, and the grid."""

import secrets
from collections.abc import Callable
from functools import partial

import dearpygui.dearpygui as dpg

from playground.core.ir.types import parse_size
from playground.engine import commands
from playground.engine.engine import Engine
from playground.errors import PlaygroundError
from playground.timeline.history import CUTS, History, HistoryStatus
from playground.timeline.log import Moment
from playground.timeline.takes import PlayerStatus
from playground.ui import icons, theme
from playground.ui.feature import Feature, WindowContext
from playground.ui.widgets import PANEL_WIDTH, inside, number
from playground.workspace.actions import Action
from playground.workspace.messages import Step

SIZES = (*(f"{2**power}×{2**power}" for power in range(7, 13)), "960×540", "1920×1080", "3840×2160")
_OTHER = "other…"
_SLOWEST, _FASTEST = 1, 10_000  # steps a second, on the slider
_LIMITS = (0.01, 1e6)
_TIMELINE_HEIGHT = 22
_MARGIN, _LABEL = 12, 116  # around the track, and for the words at its right
_STRIDE = 1.0  # seconds for each press of Left
_EMPTY = HistoryStatus(0, 0, 0, (), rewound=False, can_undo=False, fits=True)

Destination = Callable[[History], Moment]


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


def _before_the_cut(history: History) -> Moment:
    return max((cut for cut in history.cuts() if cut < history.now), default=history.now)


def _go_to(destination: Destination, engine: Engine) -> int | None:
    """The step that it has come to, or None if it was there already."""
    history = engine.observer(History)
    assert history
    if (moment := destination(history)) == history.now:
        return None
    history.go_to(moment)
    return engine.step


class Timeline(Feature):
    def __init__(self, context: WindowContext) -> None:
        super().__init__(context)
        self.client.call(History)
        self._dragging = False
        self._dragged_to: float | None = None  # a place that has not been asked for yet
        self._moves = 0  # that the engine has not made yet

    @property
    def _history(self) -> HistoryStatus:
        return self.snapshot.status(HistoryStatus) or _EMPTY

    def actions(self) -> list[Action]:
        return [
            Action(
                "rewind", "Back in time", partial(self._go, lambda history: history.earlier(_STRIDE)), "Left",
                "Loop", icons.HISTORY, value=self._place, repeats=True, divides=True,
            ),
            Action(
                "step_back", "One step back", partial(self._go, History.previous_step), ",", "Loop",
                repeats=True,
            ),
            Action(
                "undo_cut", "Undo a reset or switch", partial(self._go, _before_the_cut), "U", "Loop",
                enabled=lambda: self._history.can_undo or self.client.is_waiting_for(CUTS),
            ),
            Action(
                "latest", "Forward to the latest", partial(self._go, lambda history: history.end), "End",
                "Loop", enabled=lambda: self._history.rewound,
            ),
        ]  # fmt: skip

    def is_loading(self) -> bool:
        return self._moves > 0

    def _go(self, destination: Destination) -> None:
        self._moves += 1
        self.client.pause()
        self.client.call(partial(_go_to, destination), self._arrived, self._failed)

    def _arrived(self, step: int | None) -> None:
        self._moves -= 1
        self._follow_drag()
        if step is not None:
            self.notices.toast(f"Step {step:,}. {self.key('pause')} goes on from here")
        elif not self._history.fits:
            self.notices.toast("No history is kept: neither memory nor disk has room for two keyframes", 5)
        elif not self._dragging and self._history.now == self._history.start:
            self.notices.toast("This is as far back as history goes")

    def _failed(self, error: PlaygroundError) -> None:
        self._moves -= 1
        raise error

    def _follow_drag(self) -> None:
        if (place := self._dragged_to) is not None and not self._moves:
            self._dragged_to = None
            self._go(lambda history: history.at(place))

    def _place(self) -> str:
        history = self._history
        span = history.end - history.start
        if not span and not history.fits:
            return "no room to rewind"
        if not history.rewound:
            return f"{span:.0f} s of history"
        return f"{history.end - history.now:.1f} s back, of {span:.0f}"

    def build(self) -> None:
        self._dock = self.layout.dock(
            "timeline", "bottom", _TIMELINE_HEIGHT, no_scrollbar=True, no_scroll_with_mouse=True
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
        history, box = self._history, self._dock.box
        pressed = dpg.is_mouse_button_clicked(dpg.mvMouseButton_Left) and dpg.is_item_hovered(self._canvas)
        self._dragging = pressed or (self._dragging and dpg.is_mouse_button_down(dpg.mvMouseButton_Left))
        if self._dragging and box:
            left, right = self._track()
            share = (dpg.get_mouse_pos(local=False)[0] - box.left - left) / (right - left)
            self._dragged_to = history.start + share * (history.end - history.start)
        self._follow_drag()

    def draw(self) -> None:
        if not (box := self._dock.box):
            return
        history, px = self._history, self.ui.px
        (left, right), middle = self._track(), box.height / 2 - px(3)
        first, last = history.start, history.end

        def across(place: float) -> float:
            share = (place - first) / (last - first) if last > first else 1
            return left + share * (right - left)

        active = history.rewound or dpg.is_item_hovered(self._canvas)
        now = across(history.now)
        dpg.configure_item(self._canvas, width=int(box.width), height=int(box.height))
        dpg.delete_item(self._canvas, children_only=True)
        with inside(self._canvas):
            for end, color in ((right, theme.RAISED), (now, theme.ACCENT if active else theme.FILLED)):
                dpg.draw_line((left, middle), (end, middle), color=color, thickness=px(3))
            for cut in {round(across(cut)) for cut in history.cuts}:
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
            stage, share = self.stage, self._player.steps / self._player.length
            words = f"{icons.PLAY}  Playing a take, {share:.0%}. Any change takes over"
            stage.label(words, (stage.room.width / 2, self.ui.px(16)), theme.ACCENT, (0.5, 0))
