"""A scrolling grid of files, as cards with thumbnails. Only the cards in sight are drawn."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import dearpygui.dearpygui as dpg
import numpy as np
from PIL import Image

from playground.formats import inputs, patterns, sets, takes
from playground.media import movies, sounds
from playground.ui import icons, theme
from playground.ui.geometry import Rect
from playground.ui.theme import Item
from playground.ui.widgets import Widgets, fill, redrawn
from playground.workspace.browsing import FileEntry, FileThumbnails
from playground.workspace.layers import FONT_SUFFIXES

_CARD, _GAP, _CAPTION = 128, 12, 24  # the first is a card's least width
_ASPECT = 4 / 3
_THUMBNAIL, _SHARPEST = (160, 120), 2  # and the largest UI scale that it follows
_UPLOADS = 3  # Dear PyGui's buffers show a texture's new values only after more than one
_KINDS = {
    **dict.fromkeys(patterns.SUFFIXES, (icons.SPARKLES, "pattern")),
    **dict.fromkeys(inputs.ARRAY_SUFFIXES, (icons.LAYOUT_GRID, "arrays")),
    **dict.fromkeys(movies.SUFFIXES, (icons.VIDEO, "video")),
    **dict.fromkeys(sounds.SUFFIXES, (icons.PLAY, "sound")),
    **dict.fromkeys(FONT_SUFFIXES, (icons.TYPE, "font")),
    **dict.fromkeys(takes.SUFFIXES, (icons.FILM, "take")),
    sets.SUFFIX: (icons.PRESENTATION, "set list"),
    ".toml": (icons.CODE, "preset"),
}


@dataclass(eq=False)
class _Slot:
    tag: Item
    values: np.ndarray  # Dear PyGui reads it in place
    picture: Image.Image | None = None
    uploads: int = 0  # that are still to come


class _Textures:
    """Textures that are used again for other thumbnails, as Dear PyGui can crash when one is deleted.

    It uploads all that are in a registry in every frame, so each is in ours only just after a change.
    """

    def __init__(self, size: tuple[int, int]) -> None:
        self._size, self._registry, self._staging = size, dpg.add_texture_registry(), dpg.add_stage()
        self._slots: list[_Slot] = []

    def count_frame(self) -> None:
        for slot in self._slots:
            if slot.uploads == 1:
                dpg.move_item(slot.tag, parent=self._staging)
            slot.uploads = max(0, slot.uploads - 1)

    def of(self, picture: Image.Image, shown: Sequence[Image.Image | None]) -> Item:
        """The texture with this picture at its top left. It takes the place of one that is not `shown`."""
        if slot := next((each for each in self._slots if each.picture is picture), None):
            return slot.tag
        in_use = set(map(id, shown))
        if not (slot := next((each for each in self._slots if id(each.picture) not in in_use), None)):
            values = np.zeros((*self._size[::-1], 4), np.float32)
            slot = _Slot(dpg.add_raw_texture(*self._size, values, parent=self._staging), values)
            self._slots.append(slot)
        slot.picture, slot.uploads = picture, _UPLOADS
        slot.values[: picture.height, : picture.width] = np.asarray(picture) / np.float32(255)
        dpg.move_item(slot.tag, parent=self._registry)
        return slot.tag


class FileGrid:
    """Fills the container that is open. One card is `marked`, for the keyboard; a click calls `choose`."""

    def __init__(self, ui: Widgets, thumbnails: FileThumbnails, choose: Callable[[], object]) -> None:
        self._ui, self._thumbnails, self._choose = ui, thumbnails, choose
        width, height = (round(side * min(ui.theme.scale, _SHARPEST)) for side in _THUMBNAIL)
        self._size, self._textures = (width, height), _Textures((width, height))
        self.entries: Sequence[FileEntry] = ()
        self.marked = 0
        self._room, self._if_empty = Rect(0, 0, 1, 1), ""
        self._drawn: object = None
        self._pressed: int | None = None
        with dpg.child_window(border=False) as self._window:
            self._canvas = dpg.add_drawlist(1, 1, user_data="files")

    def resize(self, width: float, height: float) -> None:
        dpg.configure_item(self._window, width=int(width), height=int(height))
        self._room = Rect(0, 0, max(1, width - self._ui.px(_GAP)), height)  # less the scrollbar

    def show(self, entries: Sequence[FileEntry], if_empty: str) -> None:
        self.entries, self._if_empty, self._drawn = entries, if_empty, None
        self.mark(0)

    @property
    def columns(self) -> int:
        return max(1, int(self._room.width // self._ui.px(_CARD + _GAP)))

    def mark(self, index: int) -> None:
        """Mark a card, and scroll as little as brings it into sight."""
        self.marked = max(0, min(index, len(self.entries) - 1))
        cell, scroll = self._cell(self.marked), dpg.get_y_scroll(self._window)
        dpg.set_y_scroll(self._window, min(cell.top, max(scroll, cell.end[1] - self._room.height)))

    def _cell(self, index: int) -> Rect:
        """A card's place, with its caption and its share of the gaps."""
        px, width = self._ui.px, self._room.width // self.columns
        height = round((width - px(_GAP)) / _ASPECT) + px(_CAPTION + _GAP)
        row, col = divmod(index, self.columns)
        return Rect(col * width, row * height, width, height)

    def count_frame(self) -> None:
        """Call it before any `tick`, in every frame, whether the grid shows or not."""
        self._textures.count_frame()

    def tick(self) -> None:
        pitch, scroll, columns = self._cell(0).height, dpg.get_y_scroll(self._window), self.columns
        last = columns * math.ceil((scroll + self._room.height) / pitch + 1)
        in_sight = range(columns * max(0, int(scroll // pitch) - 1), min(last, len(self.entries)))
        pointed = self._pointed(in_sight)
        files = [entry.path for entry in self.entries[in_sight.start : in_sight.stop] if entry.is_file]
        self._thumbnails.ask_for(files, self._size)
        pictures = [self._thumbnails.made.get(self.entries[index].path) for index in in_sight]
        if (state := (in_sight, self._room, self.marked, pointed, [*map(id, pictures)])) != self._drawn:
            self._drawn = state
            height = max(pitch, pitch * math.ceil(len(self.entries) / columns))
            with redrawn(self._canvas, self._room._replace(height=height)):
                for index, picture in zip(in_sight, pictures, strict=True):
                    self._draw_card(index, is_pointed=index == pointed)
                    if picture:
                        self._draw_thumbnail(index, picture, self._textures.of(picture, pictures))
                if not self.entries:
                    self._ui.write(self._if_empty, (self._ui.px(_GAP / 2),) * 2, theme.DIM)
        if dpg.is_mouse_button_clicked(dpg.mvMouseButton_Left):
            # A double click on a folder must not also open what comes under the pointer.
            self._pressed = None if dpg.is_mouse_button_double_clicked(dpg.mvMouseButton_Left) else pointed
        elif not dpg.is_mouse_button_down(dpg.mvMouseButton_Left):
            pressed, self._pressed = self._pressed, None
            if pressed is not None and pressed == pointed:
                self.marked = pressed
                self._choose()

    def _pointed(self, in_sight: range) -> int | None:
        if not dpg.is_item_hovered(self._canvas):
            return None
        (x, y), (left, top) = dpg.get_mouse_pos(local=False), dpg.get_item_rect_min(self._canvas)
        return next((index for index in in_sight if self._cell(index).holds((x - left, y - top))), None)

    def _face(self, index: int) -> Rect:
        card = self._cell(index).inset(self._ui.px(_GAP / 2))
        return card._replace(height=card.height - self._ui.px(_CAPTION))

    def _draw_card(self, index: int, *, is_pointed: bool) -> None:
        ui, px, (path, is_file), face = self._ui, self._ui.px, self.entries[index], self._face(index)
        is_marked, small, middle = index == self.marked, ui.theme.small, face.left + face.width / 2
        if is_marked or is_pointed:
            fill(self._cell(index).inset(px(1)), theme.ACCENT_WASH if is_marked else theme.HOVERED, px(8))
        fill(face, theme.RAISED if is_file else theme.PANEL, px(4))
        icon, kind = _KINDS.get(path.suffix.lower(), (icons.IMAGE, "picture"))
        if not self._thumbnails.made.get(path):
            centre = face.top + face.height / 2
            if is_file:
                ui.write(icon, (middle, centre - px(8)), theme.DIM, (0.5, 0.5), ui.theme.poster)
                ui.write(kind, (middle, centre + px(20)), theme.FAINT, (0.5, 0.5), small)
            else:
                ui.write(icons.FOLDER_OPEN, (middle, centre), theme.DIM, (0.5, 0.5), ui.theme.poster)
            icon = ""
        name = f"{icon} " * (bool(icon) and kind != "picture") + self._shortened(
            path.name, face.width - px(18)
        )
        ui.write(
            name, (middle, face.end[1] + px(6)), theme.ACCENT if is_marked else theme.TEXT, (0.5, 0), small
        )

    def _shortened(self, name: str, room: float) -> str:
        """A name without its middle, if it is too long: dated files differ only at their ends."""
        ui, small = self._ui, self._ui.theme.small
        if ui.width_of(name, small) <= room:
            return name
        end = ui.fitted(name, 0.55 * room, small, keep_end=True).removeprefix("…")
        return ui.fitted(name, room - ui.width_of(end, small), small) + end

    def _draw_thumbnail(self, index: int, picture: Image.Image, texture: Item) -> None:
        face, (width, height) = self._face(index), self._size
        scale = min(face.width / picture.width, face.height / picture.height)
        box = face.centred(scale * picture.width, scale * picture.height).rounded()
        fill(box, theme.FAINT)  # on which both light and dark shapes show
        corner = (picture.width - 0.5) / width, (picture.height - 0.5) / height
        dpg.draw_image(texture, box.start, box.end, uv_min=(0.5 / width, 0.5 / height), uv_max=corner)
