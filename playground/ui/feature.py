"""What a feature of the window is, and the context that it works in."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import partial

import dearpygui.dearpygui as dpg

from playground.core.ir.params import Param, Setting
from playground.display.routes import Display
from playground.errors import InputError
from playground.ui import icons
from playground.ui.layout import DockLayout
from playground.ui.panes import Pane, Tool
from playground.ui.stage import PictureStage
from playground.ui.widgets import PANEL_WIDTH, Widgets
from playground.workspace.actions import Action
from playground.workspace.modes import Mode
from playground.workspace.part import Part
from playground.workspace.workspace import Workspace


@dataclass(frozen=True)
class WindowContext:
    """All that features share. None of these parts knows any feature, and no feature knows another."""

    workspace: Workspace  # the model, and the only way to the engine
    display: Display
    layout: DockLayout
    stage: PictureStage
    ui: Widgets
    features: list["Feature"] = field(default_factory=list)  # for the frame loop and the bars

    def close_button(self, mode: Mode) -> None:
        hint, width = self.workspace.actions.hint("Close", "back"), self.ui.px(30)
        self.ui.button(
            icons.X,
            partial(self.workspace.modes.close, mode),
            name="close",
            flat=True,
            hint=hint,
            width=width,
        )

    def panel_title(self, title: str, mode: Mode) -> None:
        with dpg.group(horizontal=True, xoffset=self.ui.px(PANEL_WIDTH - 30)):
            self.ui.text(title, font=self.ui.theme.title)
            self.close_button(mode)


@dataclass(frozen=True)
class Slider:
    """A slider or another control, as the palette finds it and sets it."""

    label: str
    place: str  # where it is usually found
    param: Param  # its ends, and what it accepts
    read: Callable[[], Setting]
    write: Callable[[Setting], object]
    add: Callable[[], object]  # adds the control, as wide as the side panel

    def takes(self, typed: str) -> bool:
        try:
            self.param.checked(typed)
        except InputError:
            return False
        return True

    def nudge(self, share: float) -> None:
        """Move it by a share of its length, and by a step or an option at least."""
        param, value, sign = self.param, self.read(), 1 if share > 0 else -1
        if param.kind == "number":
            self.write(nudged(param, value, share))
        elif param.kind != "colour":
            self.write((int(value) + sign) % (len(param.options) or 2))


def nudged(param: Param, value: float, share: float) -> float:
    """A value moved by a share of its slider. One that was typed past the end is not snapped back."""
    moved = value + math.copysign(max(abs(share) * (param.max - param.min), param.step), share)
    return min(max(moved, min(param.min, value)), max(param.max, value))


class Feature(Part):
    """The controls and the drawing for one thing that the window does. Override what it needs."""

    mode: Mode | None = None  # the one that shows it, if it is not always there

    def __init__(self, context: WindowContext) -> None:
        super().__init__(context.workspace.services)
        self.context, self.workspace = context, context.workspace
        self.layout, self.stage, self.ui = context.layout, context.stage, context.ui

    def is_open(self) -> bool:
        return self.mode in self.modes

    def toggle(self) -> None:
        assert self.mode
        self.modes.toggle(self.mode)

    def actions(self) -> Iterable[Action]:
        """The feature's rows of the table of actions. They are asked for once."""
        return ()

    def tools(self) -> Iterable[Tool]:
        """The feature's pointer tools. They are asked for once."""
        return ()

    def sliders(self) -> Iterable[Slider]:
        """The sliders that the palette can find, as they are now."""
        return ()

    def build(self) -> None:
        """Make its docks and overlays, once the table of actions is whole."""

    def panel(self) -> None:
        """Add its controls to the side panel. If its mode takes that over, they are made at each opening."""

    def foot(self) -> None:
        """Add what comes and goes, or grows, to the side panel's foot, where it moves no slider."""

    def hides_panel(self) -> bool:
        """Whether the side panel is to give up its room."""
        return False

    def panes(self, panes: list[Pane]) -> list[Pane]:
        """The panes for this frame: those that earlier features gave, added to or replaced."""
        return panes

    def draw(self) -> None:
        """Draw over the panes (`stage.placed`) in each frame, with `dpg.draw_*` or `stage.label`."""

    def draw_last(self) -> None:
        """Draw what keeps clear of all else, into a canvas of its own."""

    def status(self) -> str:
        """A few words for the status bar."""
        return ""
