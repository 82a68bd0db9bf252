"""What the window shows until its first loop has been compiled."""

import time

import dearpygui.dearpygui as dpg

from playground.ui import theme

_LONG = 1.5  # seconds, after which it says why
_WHY = "The first start compiles its maths for this computer. Later ones are quicker."


class Preparing:
    """A sheet that covers the window, with a word in its middle."""

    def __init__(self, look: theme.Theme) -> None:
        self._look, self._began = look, time.monotonic()
        self._sheet = dpg.add_viewport_drawlist(front=True)

    def draw(self) -> None:
        look, width, height = self._look, dpg.get_viewport_client_width(), dpg.get_viewport_client_height()
        dpg.delete_item(self._sheet, children_only=True)
        dpg.draw_rectangle((0, 0), (width, height), color=theme.STAGE, fill=theme.STAGE, parent=self._sheet)
        lines = [("Preparing…", look.title, theme.TEXT, -24)]
        lines += [(_WHY, look.text, theme.DIM, 16)] * (time.monotonic() - self._began > _LONG)
        for text, font, color, down in lines:
            across = (dpg.get_text_size(text, font=font) or (0, 0))[0]
            place = round((width - across) / 2), height // 2 + look.px(down)
            line = dpg.draw_text(place, text, color=color, size=look.sizes[font], parent=self._sheet)
            dpg.bind_item_font(line, font)

    def close(self) -> None:
        dpg.delete_item(self._sheet)
