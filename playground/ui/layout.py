"""Shares the window out: docks along its edges, and the stage in what is left."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

import dearpygui.dearpygui as dpg

from playground.ui import theme
from playground.ui.geometry import Rect
from playground.ui.theme import Item, Lengths, Theme
from playground.workspace.modes import Mode, Modes

Side = Literal["top", "bottom", "left", "right"]


@dataclass
class Dock:
    name: str
    tag: Item
    side: Side
    size: float  # across it, before the UI scale
    shown: Callable[[], bool]
    box: Rect | None = None  # where it is, while it shows

    def move(self, box: Rect | None) -> None:
        if box != self.box:
            self.box = box
            _place(self.tag, box)


class DockLayout:
    def __init__(self, look: Theme) -> None:
        self._theme = look
        self._full_screen = False
        self.stage_box = Rect(0, 0, 1, 1)
        self.docks: list[Dock] = []
        self.overlays: dict[Mode, Dock] = {}
        self.root = dpg.add_window()
        dpg.set_primary_window(self.root, True)
        dpg.configure_item(self.root, no_scrollbar=True, no_scroll_with_mouse=True, no_background=True)
        dpg.bind_item_theme(self.root, look.style({"WindowBorderSize": 0}))
        self.stage = self._child(no_scrollbar=True, no_scroll_with_mouse=True)
        dpg.bind_item_theme(self.stage, look.style(ChildBg=theme.CLEAR))  # a fill is slow in software

    def dock(
        self, name: str, side: Side, size: float, shown: Callable[[], bool] = lambda: True, *,
        style: Item = 0, wheel: bool = False, scrollbar: bool = False,
    ) -> Dock:  # fmt: skip
        """Add a panel along one edge of what earlier docks have left. Fill it `with inside(dock.tag)`."""
        tag = self._child(
            always_use_window_padding=True,
            show=False,
            no_scrollbar=not scrollbar,
            no_scroll_with_mouse=not wheel,
        )
        dpg.bind_item_theme(tag, style)
        self.docks.append(Dock(name, tag, side, size, shown))
        return self.docks[-1]

    def overlay(self, mode: Mode, **options: Any) -> Item:
        """Add a window over the stage, which shows while the mode is open. Fill it as a dock."""
        tag = dpg.add_window(no_title_bar=True, no_move=True, no_resize=True, show=False, **options)
        lengths: Lengths = {"WindowPadding": (24, 18), "WindowRounding": 0, "WindowBorderSize": 0}
        dpg.bind_item_theme(
            tag, self._theme.style(lengths, WindowBg=(*theme.STAGE, 250), ChildBg=theme.CLEAR)
        )
        self.overlays[mode] = Dock(f"{mode.value} overlay", tag, "top", 0, bool)
        return tag

    def _child(self, **options: Any) -> Item:
        return dpg.add_child_window(parent=self.root, border=False, flattened_navigation=False, **options)

    def arrange(self, modes: Modes) -> None:
        if self._full_screen != modes.full_screen:
            self._full_screen = modes.full_screen
            dpg.toggle_viewport_fullscreen()
        rest = Rect(0, 0, dpg.get_viewport_client_width(), dpg.get_viewport_client_height())
        for dock in self.docks:
            box = None
            if modes.panels and dock.shown():
                box, rest = _cut(rest, dock.side, self._theme.px(dock.size))
            dock.move(box)
        for mode, overlay in self.overlays.items():
            if overlay.box and not modes.overlay:
                dpg.focus_item(self.root)  # or for a frame nothing has it, which reads as an open menu
            overlay.move(rest if mode in modes else None)
        if rest != self.stage_box:
            self.stage_box = rest
            _place(self.stage, rest)
        dpg.set_viewport_clear_color([*(theme.STAGE if modes.panels else theme.BLACK), 255])


def _cut(box: Rect, side: Side, size: float) -> tuple[Rect, Rect]:
    """The strip along one side, and the rest."""
    left, top, width, height = box
    size = max(1, min(size, (width if side in ("left", "right") else height) * 2 // 3))
    return {
        "top": (Rect(left, top, width, size), Rect(left, top + size, width, height - size)),
        "bottom": (Rect(left, top + height - size, width, size), Rect(left, top, width, height - size)),
        "left": (Rect(left, top, size, height), Rect(left + size, top, width - size, height)),
        "right": (Rect(left + width - size, top, size, height), Rect(left, top, width - size, height)),
    }[side]


def _place(item: Item, box: Rect | None) -> None:
    dpg.configure_item(item, show=box is not None)
    if box is not None:
        dpg.configure_item(item, pos=box.start, width=int(box.width), height=int(box.height))
