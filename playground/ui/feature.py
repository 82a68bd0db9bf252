"""What a feature is, and the context that it works in. `features.py` lists them."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from playground.core.language.preset import Preset
from playground.display.routes import Display
from playground.engine.settings import Settings
from playground.ui import icons
from playground.ui.layout import DockLayout
from playground.ui.panes import Pane, Tool
from playground.ui.stage import PictureStage
from playground.ui.widgets import Widgets
from playground.workspace.actions import Action, ActionTable
from playground.workspace.client import EngineClient
from playground.workspace.export import ExportSettings
from playground.workspace.jobs import JobQueues
from playground.workspace.messages import Snapshot
from playground.workspace.modes import Mode, Modes
from playground.workspace.notices import Notices
from playground.workspace.show import Show
from playground.workspace.switcher import PresetSwitcher


@dataclass(frozen=True)
class WindowContext:
    """All that features share. None of these parts knows any feature, and no feature knows another."""

    client: EngineClient  # the only way to the engine
    workers: JobQueues
    display: Display
    modes: Modes
    layout: DockLayout
    stage: PictureStage
    ui: Widgets
    notices: Notices
    switcher: PresetSwitcher
    export: ExportSettings
    show: Show
    actions: ActionTable = field(default_factory=ActionTable)  # whole once every feature is made
    features: list["Feature"] = field(default_factory=list)  # for the frame loop and the bars

    def is_loading(self) -> bool:
        """Whether something was asked for whose outcome the client cannot foresee yet."""
        return self.workers.loader.busy or any(feature.is_loading() for feature in self.features)

    def close_button(self, mode: Mode) -> None:
        hint, width = self.actions.hint("Close", "back"), self.ui.px(30)
        self.ui.button(
            icons.X, lambda: self.modes.close(mode), name="close", flat=True, hint=hint, width=width
        )


class Feature:
    """One thing that the window does. Override what it needs.

    An exception from an action, a control, a tool, `tick` or `draw` is shown to the user, and the window
    carries on. Everything is called on the window's thread.
    """

    mode: Mode | None = None  # the one that shows it, if it is not always there

    def __init__(self, context: WindowContext) -> None:
        self.context = context
        self.client, self.workers, self.modes = context.client, context.workers, context.modes
        self.layout, self.stage, self.ui = context.layout, context.stage, context.ui
        self.notices, self.key = context.notices, context.actions.key

    @property
    def settings(self) -> Settings:
        """As they will be once every command so far has taken effect."""
        return self.client.settings

    @property
    def preset(self) -> Preset:
        return self.client.settings.preset

    @property
    def snapshot(self) -> Snapshot:
        return self.client.snapshot

    def is_open(self) -> bool:
        return self.mode in self.modes

    def toggle(self) -> None:
        assert self.mode
        self.modes.toggle(self.mode)

    def actions(self) -> Iterable[Action]:
        """Its rows of the table. Asked once."""
        return ()

    def tools(self) -> Iterable[Tool]:
        """Asked once."""
        return ()

    def build(self) -> None:
        """Makes its docks and overlays. Called once, when the table is whole."""

    def panel(self) -> None:
        """Adds its controls to the side panel, which is the open container. Called once."""

    def hides_panel(self) -> bool:
        """While this holds, the side panel gives up its room."""
        return False

    def is_loading(self) -> bool:
        """While this holds, keys wait their turn."""
        return False

    def has_audience(self) -> bool:
        """Whether others may be watching: on a projector, or through a set list."""
        return False

    def tick(self, seconds: float) -> None:
        """Called in every frame, after the input and before the drawing."""

    def panes(self, panes: list[Pane]) -> list[Pane]:
        """Takes what earlier features put on the stage in this frame, and adds to it or replaces it."""
        return panes

    def draw(self) -> None:
        """Draws over the panes (`stage.placed`) in each frame, with `dpg.draw_*` or `stage.label`."""

    def status(self) -> str:
        """A few words for the status bar."""
        return ""

    def note(self) -> Any:
        """What to give `recall` if the window crashes and starts again: any value that JSON can hold."""
        return None

    def recall(self, note: Any) -> None:
        """Turn on again whatever was on when the last window crashed."""

    def close(self) -> None:
        """Finishes its work, however the window ends. What it asks of the client and the workers is done."""
