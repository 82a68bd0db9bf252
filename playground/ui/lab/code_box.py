"""A text box for code, with line numbers and a mark on the line that is wrong."""

from collections.abc import Callable

import dearpygui.dearpygui as dpg

from playground.ui import theme
from playground.ui.theme import Item
from playground.ui.widgets import Widgets

_PADDING = 6
_SPARE_LINES, _LEAST_LINES = 3, 29  # so that a click below a short text still lands in the box


class CodeBox:
    """Dear PyGui does not say how far a text box has scrolled. So the box is as tall as its text,
    and a window scrolls it together with the numbers."""

    def __init__(self, ui: Widgets, typed: Callable[[str], object]) -> None:
        self._ui, self._typed = ui, typed
        self._text = ""
        self._line_height = dpg.get_text_size("0", font=ui.theme.code)[1]
        with dpg.child_window(border=False) as self.window:
            with dpg.group(horizontal=True, horizontal_spacing=0) as self._row:
                self._numbers = ui.text("", theme.FAINT, ui.theme.code)
            self._mark = dpg.add_progress_bar(width=-1, height=round(self._line_height), show=False)
        self._box = self._new_box()
        dpg.bind_item_theme(self._mark, ui.theme.style({"FrameRounding": 0}, FrameBg=(*theme.DANGER, 70)))
        look = ui.theme.style(
            {"FramePadding": (_PADDING, _PADDING)}, ChildBg=theme.STAGE, FrameBg=theme.CLEAR
        )
        dpg.bind_item_theme(self.window, look)

    def show(self, text: str) -> None:
        """A box that has the keys would put its own copy of the text back, so it gives way to a new one."""
        if text != self._text:
            self._text = text
            dpg.delete_item(self._box)
            self._box = self._new_box()
            self._number()

    def _new_box(self) -> Item:
        box = dpg.add_input_text(
            default_value=self._text, multiline=True, tab_input=True, width=-1, parent=self._row,
            callback=self._changed, user_data="code",
        )  # fmt: skip
        dpg.bind_item_font(box, self._ui.theme.code)
        return box

    def _changed(self, box: Item, text: str) -> None:
        if box != self._box:
            return
        if dpg.is_key_down(dpg.mvKey_Escape):  # Dear ImGui has thrown away all that was typed
            dpg.set_value(box, self._text)
        else:
            self._text = text
            self._number()
            self._typed(text)

    def _number(self) -> None:
        lines = self._text.count("\n") + 1
        dpg.set_value(self._numbers, "\n".join(f"{line:4}" for line in range(1, lines + 1)))
        dpg.configure_item(
            self._box, height=round(max(lines + _SPARE_LINES, _LEAST_LINES) * self._line_height)
        )

    def mark(self, line: int | None) -> None:
        top = self._ui.px(_PADDING) + ((line or 0) - 1) * self._line_height
        dpg.configure_item(self._mark, pos=(0, round(top)), show=line is not None)

    def scroll_to(self, line: int) -> None:
        dpg.set_y_scroll(self.window, max(0, line - 4) * self._line_height)
