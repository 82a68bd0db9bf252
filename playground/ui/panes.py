"""A pane is one picture on the stage, and a tool is what the pointer does in it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from playground.backends.runtime import Array
from playground.core.ir.types import Shape
from playground.core.language.legends import Legend
from playground.core.language.preset import View
from playground.ui.geometry import Box, PanZoom, Point


@dataclass(frozen=True)
class Pane:
    name: str  # how tools and features know it
    title: str
    view: View
    controls: Mapping[str, float] = field(default_factory=dict)  # the view's own sliders
    space: str = "field"  # panes of one space zoom and pan together; "spectrum" is the other usual one
    legend: Legend | None = None
    bar_colors: str | tuple[str, ...] | None = None  # if the view's own have been tinted
    # A picture of any size that is shown in place of the view, if it is the only pane.
    pixels: Array | None = field(default=None, compare=False)


@dataclass(frozen=True)
class PlacedPane:
    """A pane where it is drawn. Points are the stage's pixels; cells are (col, row), whole at centres."""

    pane: Pane
    box: Box
    pan_zoom: PanZoom
    shape: Shape

    @property
    def cell_size(self) -> float:
        """In pixels."""
        return self.box.width * self.pan_zoom.zoom / self.shape[1]

    def cell_at(self, point: Point) -> Point:
        (rows, cols), box, pan_zoom = self.shape, self.box, self.pan_zoom
        return (
            (pan_zoom.left + (point[0] - box.left) / box.width / pan_zoom.zoom) * cols - 0.5,
            (pan_zoom.top + (point[1] - box.top) / box.height / pan_zoom.zoom) * rows - 0.5,
        )

    def point_of(self, cell: Point) -> Point:
        (rows, cols), box, pan_zoom = self.shape, self.box, self.pan_zoom
        return (
            box.left + ((cell[0] + 0.5) / cols - pan_zoom.left) * pan_zoom.zoom * box.width,
            box.top + ((cell[1] + 0.5) / rows - pan_zoom.top) * pan_zoom.zoom * box.height,
        )


@dataclass(frozen=True)
class Drag:
    """One frame of a drag, in cells."""

    placed: PlacedPane
    start: Point  # where the pointer was a frame ago
    end: Point
    erasing: bool  # the right button, not the left
    began: bool
    ended: bool  # the button is up again, and this is the last


@dataclass(frozen=True)
class Tool:
    """Of the tools that accept a pane, the last one listed gets the pointer there."""

    accepts: Callable[[Pane], bool]
    drag: Callable[[Drag], object]
    # Called with the cell under the pointer while the stage is drawn, so `dpg.draw_*` shows a cursor.
    hover: Callable[[PlacedPane, Point], object] | None = None
