"""Lays the panes out, keeps their textures fresh, and draws them."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import chain, repeat

import dearpygui.dearpygui as dpg

from playground.analysis.prints import Detail, Zoom
from playground.backends.runtime import Array
from playground.core.ir.types import Shape
from playground.core.transforms import plots
from playground.display.flash_limiter import LONGEST_FRAME, FlashLimiter
from playground.display.interfaces import WHOLE, DisplayTexture
from playground.display.routes import Display
from playground.engine.fading import Surface
from playground.ui import geometry, theme
from playground.ui.geometry import PanZoom, Point, Rect
from playground.ui.layout import DockLayout
from playground.ui.panes import Pane, PlacedPane, Pointer
from playground.ui.theme import Color
from playground.ui.widgets import Widgets, fill, legible, redrawn
from playground.workspace.messages import Picture
from playground.workspace.modes import Mode
from playground.workspace.workspace import Workspace

_GAP, _CAPTION = 8, 22
_REDRAWN_FROM = 1.5  # pixels a cell
_CRISP_FROM = 4  # pixels a cell: zooming in this far is a wish to see the cells

Arrangement = Callable[[Rect, int, float, float], list[Rect]]


@dataclass(eq=False)
class _Slot:
    texture: DisplayTexture
    pixels: Array | None = None  # what was loaded last
    framing: object = None  # and how
    limiter: FlashLimiter = field(default_factory=FlashLimiter)
    drawable: bool = False
    settled: bool = False  # an easing has reached its picture


def _shown(placed: PlacedPane) -> Zoom:
    return Zoom(placed.region, (int(placed.box.height), int(placed.box.width)))


class PictureStage:
    def __init__(self, workspace: Workspace, display: Display, layout: DockLayout, ui: Widgets) -> None:
        self._client, self._modes, self._notices = workspace.client, workspace.modes, workspace.notices
        self._layout, self._ui = layout, ui
        self._on_host = display.route != "interop"
        self.arrangement: Arrangement = geometry.featured
        self.crisp = False
        self.projector: Surface | None = None  # with one, snapshots carry the main picture
        self._now = self._seconds = 0.0  # the flash limiters' clock, and this frame's length on it
        self.pan_zooms: defaultdict[str, PanZoom] = defaultdict(PanZoom)
        self.pointer = Pointer()
        self.placed: list[PlacedPane] = []
        self.cards: list[Rect] = []  # what has been laid over the pictures in this frame
        self.signs: list[tuple[str, Color]] = []  # this frame's, which go into the status bar
        self.signs_box: Rect | None = None  # where the last frame's went, in the window
        self._bands = self._new_bands = 0.0  # the height that they took in the last frame, and in this one
        self.changed = False  # whether a texture changed in this frame
        self.pictures_shown = 0  # how many new ones the first pane has had
        self._asked: dict[str, Sequence[Pane]] = {}  # by the text of their preset
        self._slots = [_Slot(texture) for texture in display.textures]
        self.canvas = dpg.add_drawlist(1, 1, parent=layout.stage)

    @property
    def room(self) -> Rect:
        return Rect(0, 0, *self._layout.stage_box[2:])

    @property
    def picture_room(self) -> Rect:
        room = self.room._replace(height=self.room.height - self._bands)
        return room.inset(self._ui.px(_GAP) if self._modes.panels else 0)

    def follow_pointer(self) -> None:
        x, y = dpg.get_mouse_pos(local=False)
        if self.pointer.over and self.pointer.over.shape != self._shape([each.pane for each in self.placed]):
            self.pointer.release()
        reachable = self.placed if dpg.is_item_hovered(self.canvas) else ()
        self.pointer.move((x - self._layout.stage_box.left, y - self._layout.stage_box.top), reachable)

    def _shape(self, panes: Sequence[Pane]) -> Shape:
        if panes and (pixels := panes[0].pixels) is not None:
            return pixels.shape[0], pixels.shape[1]
        return self._client.snapshot.settings.shape

    def show(self, panes: Sequence[Pane], seconds: float) -> None:
        """Start the frame's drawing. Only the pictures that have changed are loaded again."""
        self._seconds = min(seconds, LONGEST_FRAME)
        self._now += self._seconds
        panes = panes[: len(self._slots)]
        client = self._client
        zooms = {placed.pane.name: self._zoom(placed) for placed in self.placed}
        shown = {placed.pane.name: _shown(placed) for placed in self.placed}
        wanted = [
            Picture(pane.view, dict(pane.controls), zooms.get(pane.name), shown.get(pane.name))
            for pane in panes
        ]
        client.show(wanted, on_host=self._on_host, projector=self.projector)
        panes = self._of_running_loop(panes)
        rows, cols = plots.picture_shape(shape := self._shape(panes))
        self._bands, self._new_bands = self._new_bands, 0
        room, gap = self.picture_room, self._ui.px(_GAP)
        if captioned := self._needs_captions(panes):
            gap = self._ui.px(_CAPTION)
            room = Rect(room.left, gap, room.width, max(1, room.end[1] - gap))
        boxes = self.arrangement(room, len(panes), cols / rows, gap) if panes else []
        self.placed = [
            PlacedPane(pane, box, self.pan_zooms[pane.space], shape)
            for pane, box in zip(panes, boxes, strict=False)
        ]
        self.changed, self.cards, self.signs = False, [], []
        with redrawn(self.canvas, self.room):
            drawn = chain(
                zip(client.snapshot.pictures, client.snapshot.details, strict=True), repeat((None, None))
            )
            for slot, placed, (pixels, detail) in zip(self._slots, self.placed, drawn, strict=False):
                with self._notices.guard():
                    own = placed.pane.pixels
                    self._refresh(slot, placed, pixels if own is None else own, detail)
                self._draw(slot, placed)
                if captioned:
                    self._caption(placed)
        for slot in self._slots[len(self.placed) :]:
            slot.pixels, slot.drawable = None, False
            slot.texture.hide()

    def _needs_captions(self, panes: Sequence[Pane]) -> bool:
        """A picture that is alone needs no name."""
        views = self._client.snapshot.settings.preset.views
        named = [pane for pane in panes if pane.title]
        is_alone = len(named) == 1 and named[0].name in views and not named[0].legend
        return bool(named) and not is_alone and (self._modes.panels or Mode.TOUR in self._modes)

    def _of_running_loop(self, panes: Sequence[Pane]) -> Sequence[Pane]:
        """The panes that were last asked for of the preset that is running, while another is on its way."""
        running, coming = self._client.snapshot.settings.preset.text, self._client.settings.preset.text
        if running == coming:
            self._asked.clear()
        self._asked[coming] = panes
        return self._asked.get(running) or [placed.pane for placed in self.placed]

    def _zoom(self, placed: PlacedPane) -> Zoom | None:
        """The part of a zoomed picture to draw anew. A bare field or a figure shows its cells instead."""
        pane = placed.pane
        is_picture = pane.name in self._client.settings.preset.views and not pane.legend
        if (
            placed.is_line
            or self.crisp
            or not is_picture
            or placed.pan_zoom.zoom == 1
            or placed.cell_size < _REDRAWN_FROM
        ):
            return None
        return _shown(placed)

    def _refresh(self, slot: _Slot, placed: PlacedPane, pixels: Array | None, detail: Detail | None) -> None:
        """Load a pane's texture if its picture has changed. With no pixels, it keeps what it shows."""
        region, size = placed.pan_zoom.region, (int(placed.box.width), int(placed.box.height))
        zoomed_in = placed.pan_zoom.zoom > 1 and placed.cell_size >= _CRISP_FROM
        crisp = placed.cell_size > 1 and (self.crisp or (zoomed_in and placed.pane.space == "field"))
        crisp = crisp and not self._zoom(placed)
        if placed.is_line:  # it was plotted to fit
            region, crisp = WHOLE, False
        if detail and placed.pane.pixels is None and (part := detail.part(region)):  # it may lag a pan
            pixels, region = detail.pixels, part
        framing = (region, size, crisp, self._modes.flash_limiter)
        if pixels is not None and (pixels is not slot.pixels or framing != slot.framing):
            self.pictures_shown += slot is self._slots[0] and pixels is not slot.pixels
            slot.pixels, slot.framing, slot.drawable, self.changed = pixels, framing, False, True
            slot.texture.load(pixels, region, size, crisp=crisp)
            slot.drawable, slot.settled = True, False
        if self._modes.flash_limiter and slot.drawable and not slot.settled:
            share = slot.texture.ease(
                lambda samples: slot.limiter.share(*samples(), self._now, self._seconds)
            )
            slot.settled, self.changed = share == 1, True

    def _draw(self, slot: _Slot, placed: PlacedPane) -> None:
        box = placed.box
        if slot.drawable:
            corners = slot.texture.corners
            dpg.draw_image(slot.texture.tag, box.start, box.end, uv_min=corners[:2], uv_max=corners[2:])

    def _caption(self, placed: PlacedPane) -> None:
        ui, box, zoom = self._ui, placed.box, placed.pan_zoom.zoom
        font = ui.theme.text if Mode.TOUR in self._modes else ui.theme.small
        title = ui.fitted(placed.pane.title + f"   {zoom:.3g}×" * (zoom > 1), box.width, font)
        ui.write(title, (box.left + ui.px(1), box.top - ui.px(3)), theme.DIM, (0, 1), font)

    def band(self, height: float) -> Rect:
        """Reserve a strip under the pictures, which make room for it for as long as it is asked for."""
        gap = self._ui.px(_GAP)
        self._new_bands += height + gap
        self.cards.append(Rect(gap, self.room.height - self._new_bands, self.room.width - 2 * gap, height))
        return self.cards[-1]

    def sign(self, words: str, color: Color = theme.ACCENT) -> None:
        """Say in this frame what is going on: in the status bar, or over the picture if that has no room."""
        self.signs.append((words, color))

    def label(
        self,
        words: str,
        at: Point,
        color: Color = theme.TEXT,
        anchor: Point = (0, 0),
        padding: Point = (8, 4),
        background: Color = (*theme.STAGE, 215),
        *,
        card: bool = False,
    ) -> Rect:
        """Draw words on a dark chip. `anchor` is the chip's own point, in shares, that lies at `at`."""
        px, words = self._ui.px, legible(words)
        across, down = map(px, padding)
        width, height = dpg.get_text_size(words, font=self._ui.theme.text)
        width, height = width + 2 * across, height + 2 * down
        chip = Rect(at[0] - anchor[0] * width, at[1] - anchor[1] * height, width, height).rounded()
        if card:  # it keeps clear of the earlier ones
            self.cards.append(chip := geometry.lifted(chip, self.cards, px(_GAP)))
        fill(chip, background, px(6))
        dpg.draw_text((chip.left + across, chip.top + down), words, color=color, size=px(theme.TEXT_SIZE))
        return chip

    def draw_cursor(self) -> None:
        over, tool = self.pointer.over, self.pointer.tool
        in_the_way = self.pointer.resting and not self._modes.panels
        if over and tool and tool.hover and not in_the_way:
            tool.hover(over, over.cell_at(self.pointer.point))
