"""What a feature is, and the desk that it works at. `features.py` lists them."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

from playground.display.routes import Display
from playground.engine.engine import Engine
from playground.ir.types import Shape
from playground.ui.actions import Action
from playground.ui.clock import Clock
from playground.ui.layout import Layout
from playground.ui.notices import Notices
from playground.ui.panes import Pane, Tool
from playground.ui.stage import Stage
from playground.ui.widgets import Widgets

F = TypeVar("F", bound="Feature")


@dataclass(frozen=True)
class Desk:
    """The window's shared parts. It only holds them: none of them knows any feature."""

    engine: Engine  # every change goes through `engine.apply`
    clock: Clock
    display: Display
    layout: Layout
    stage: Stage
    ui: Widgets
    notices: Notices
    out_dir: Path
    output_shape: Shape | None = None  # of saved pictures and video, if not the field's
    actions: list[Action] = field(default_factory=list)  # the table; whole once every feature is made
    features: list["Feature"] = field(default_factory=list)

    def find(self, kind: type[F]) -> F:
        """Another feature, for the few that build on one."""
        return next(feature for feature in self.features if isinstance(feature, kind))

    def clear(self, but: type["Feature"] | None = None) -> None:
        """Leaves everything that is open, for a feature that needs the window to itself."""
        self.layout.cover = None
        for feature in reversed(self.features):
            if not (but and isinstance(feature, but)):
                feature.escape()


class Feature:
    """One thing that the window does. Override what it needs.

    A `PlaygroundError` or `OSError` from an action, a control, a tool, `tick` or `draw` is shown to the
    user, and the window carries on. Everything is called on the window's thread.
    """

    def __init__(self, desk: Desk) -> None:
        self.desk = desk
        self.engine = desk.engine
        self.ui = desk.ui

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

    def owns_panel(self) -> bool:
        """While this holds, the side panel shows this feature's controls alone."""
        return False

    def hides_panel(self) -> bool:
        """While this holds, the side panel gives up its room."""
        return False

    def tick(self, seconds: float) -> None:
        """Called in every frame, after the steps and before the drawing."""

    def panes(self, panes: list[Pane]) -> list[Pane]:
        """Takes what earlier features put on the stage in this frame, and adds to it or replaces it."""
        return panes

    def draw(self) -> None:
        """Draws over the panes (`stage.placed`) in each frame, with `dpg.draw_*` or `stage.label`."""

    def status(self) -> str:
        """A few words for the status bar."""
        return ""

    def escape(self) -> bool:
        """Leaves whatever it has open, and says whether there was anything. Later features go first."""
        return False

    def close(self) -> None:
        """Finishes its work, however the window ends. The engine is still usable."""
