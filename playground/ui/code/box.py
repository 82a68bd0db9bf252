"""The code editor's keys, pointer and scrolling."""

from collections import deque
from collections.abc import Callable
from functools import lru_cache, partial

import dearpygui.dearpygui as dpg

from playground.ui import theme
from playground.ui.code.drawing import CodeDrawing, VisibleRows
from playground.ui.code.typing_box import Typed, TypingBox
from playground.ui.geometry import Point, Rect
from playground.ui.widgets import Widgets, redrawn
from playground.workspace.code import tokens
from playground.workspace.code.editor import CodeEditor
from playground.workspace.code.names import Name
from playground.workspace.code.wrapping import Rows

WHOLE_KEY, SLIDER_KEY = "Ctrl+P", "Ctrl+L"
_WHEEL_ROWS = 3
_REST = 0.3  # seconds for which the pointer is on a word before it counts as pointed at
_DRAG_SCROLL = 20  # rows a second, while a drag is beyond the edge
_LEFT, _RIGHT = dpg.mvMouseButton_Left, dpg.mvMouseButton_Right
_DIRECTIONS = {
    **dict.fromkeys(("Left", "Up", "PageUp", "Backspace"), -1),
    **dict.fromkeys(("Right", "Down", "PageDown", "Delete"), 1),
}

_rows = lru_cache(maxsize=1)(Rows)


class CodeBox:
    """A window that edits the model's buffer. Call `tick` in each frame in which it shows."""

    def __init__(self, ui: Widgets, editor: CodeEditor) -> None:
        self._editor, self._drawing = editor, CodeDrawing(ui, editor)
        options = {"no_scrollbar": True, "no_scroll_with_mouse": True, "flattened_navigation": False}
        with dpg.child_window(border=False, **options) as self.window:
            self._canvas = dpg.add_drawlist(1, 1)
            self._typing = TypingBox(ui.theme)
        dpg.bind_item_theme(self.window, ui.theme.style({"ChildRounding": 6}, ChildBg=theme.STAGE))
        dpg.bind_item_font(self.window, ui.theme.code)
        with dpg.handler_registry():
            dpg.add_mouse_wheel_handler(callback=self._wheel)
        self.focus = self._typing.focus
        self._typed: deque[Typed] = deque()  # what has yet to take effect
        self._size = Rect(0, 0, 1, 1)
        self._top = 0.0  # the first row that shows
        self._goal: tuple[int, int] | None = None  # where Up or Down left the caret, and its first column
        self._drag: Callable[[Point, float], object] | None = None
        self._under: tokens.Token | None = None  # the pointer
        self._pointer: Point = (0, 0)
        self._rested = 0.0
        self._followed: object = None  # the caret that was last scrolled to
        self._drawn: object = None

    @property
    def pointed_at(self) -> Name | None:
        """The name on which the pointer rests."""
        return self._editor.name_at(self._under.start) if self._under and self._rested >= _REST else None

    @property
    def _rows(self) -> Rows:
        buffer = self._editor.buffer
        return _rows(buffer.text, buffer.start, buffer.end, self._drawing.columns(self._size))

    @property
    def _page(self) -> VisibleRows:
        return VisibleRows(self._rows, round(self._top), self._size, self._typing.has_keys)

    def tick(self, seconds: float) -> None:
        self._size = Rect(0, 0, *dpg.get_item_rect_size(self.window))
        try:
            self._follow_keys()
            self._follow_pointer(seconds)
        finally:
            self._scroll()
            self._draw()

    def _draw(self) -> None:
        editor, buffer, page = self._editor, self._editor.buffer, self._page
        pointed = self._under if self._rested >= _REST else None
        state = page, buffer.anchor, buffer.caret, editor.offers, editor.chosen, editor.mistake, pointed
        if (state, editor.layer.preset, editor.message()) != self._drawn:
            self._drawn = state, editor.layer.preset, editor.message()
            self._typing.keep_on_escape(bool(editor.offers))
            with redrawn(self._canvas, self._size):
                self._drawing.draw(page, pointed)

    def _scroll(self) -> None:
        """Bring the caret into view, if it has moved."""
        buffer, rows, shown = self._editor.buffer, self._rows, self._drawing.row_count(self._size)
        if (now := (buffer.text, buffer.start, buffer.caret)) != self._followed and shown > 1:
            self._followed, row = now, rows.cell(buffer.caret)[0]
            self._under = None  # until the pointer moves again
            if not self._top - 2 <= row <= self._top + shown + 1:
                self._top = row - shown // 3
            self._top = min(max(self._top, row - shown + 1), row)
        self._top = max(0, min(self._top, self._drawing.last_top(self._page)))

    # Keys

    def _follow_keys(self) -> None:
        editor = self._editor
        self._typed.append(self._typing.read())
        while self._typed and not editor.awaits_text:
            typed = self._typed.popleft()
            if typed.letters:
                editor.type(typed.letters)
            for key in typed.keys:
                if command := (editor.offers and self._for_offers(key)) or self._command(key, typed.shift):
                    command()
        if self._typing.has_keys:
            editor.wants_keys = False
        else:
            editor.offers = []
            if editor.wants_keys:  # again and again, as a box that has only just come to show takes none
                self.focus()

    def _for_offers(self, key: str) -> Callable[[], object] | None:
        editor = self._editor
        if key in ("Up", "Down"):
            return partial(editor.choose, _DIRECTIONS[key])
        if key == "Tab" or (key == "Enter" and editor.chosen is not None):
            return editor.complete
        return self._close_offers if key == "Esc" else None

    def _close_offers(self) -> None:
        self._editor.offers = []
        if not self._typing.has_keys:
            self.focus()

    def _command(self, key: str, shift: bool) -> Callable[[], object] | None:
        editor, buffer = self._editor, self._editor.buffer
        name = key.removeprefix("Ctrl+")
        if name in ("Backspace", "Delete"):
            return partial(editor.delete, _DIRECTIONS[name], word=name != key)
        if key == "Ctrl+Space":
            return editor.offer
        if key == SLIDER_KEY:
            return editor.make_slider
        edits: dict[str, Callable[[], object]] = {
            "Enter": buffer.new_line,
            "Tab": partial(buffer.indent, -1 if shift else 1),
            "Ctrl+Z": buffer.redo if shift else buffer.undo,
            "Ctrl+Y": buffer.redo,
            "Ctrl+A": partial(buffer.select, buffer.start, buffer.end),
            "Ctrl+C": self._copy,
            "Ctrl+X": partial(self._copy, cut=True),
            "Ctrl+V": lambda: buffer.paste(dpg.get_clipboard_text() or ""),
            "Ctrl+/": buffer.toggle_comment,
            WHOLE_KEY: partial(buffer.show_step, not buffer.only_step),
        }
        if name in (*_DIRECTIONS, "Home", "End"):
            edits[key] = lambda: buffer.move(self._destination(key, shift), select=shift)
        return editor.changing()(edits[key]) if key in edits else None

    def _copy(self, *, cut: bool = False) -> None:
        if (buffer := self._editor.buffer).selected:
            dpg.set_clipboard_text(buffer.selected)
            if cut:
                buffer.replace(*buffer.selection, "")

    def _destination(self, key: str, shift: bool) -> int:
        """Where a key takes the caret."""
        buffer, name = self._editor.buffer, key.removeprefix("Ctrl+")
        if name == "Home":
            return buffer.home() if name == key else buffer.start
        if name == "End":
            return buffer.line_at(buffer.caret)[1] if name == key else buffer.end
        direction = _DIRECTIONS[name]
        if name in ("Left", "Right"):
            if buffer.selected and not shift:
                return buffer.selection[direction > 0]
            return buffer.beside(direction, word=name != key)
        row, column = self._rows.cell(buffer.caret)
        if self._goal and self._goal[0] == buffer.caret:
            column = self._goal[1]
        if name.startswith("Page"):
            direction *= max(1, self._drawing.row_count(self._size) - 1)
            self._top += direction
        self._goal = self._rows.offset(row + direction, column), column
        return self._goal[0]

    # The pointer

    def _wheel(self, _: object, notches: int) -> None:
        if dpg.is_item_hovered(self._typing.item) and dpg.is_item_visible(self._typing.item):
            self._top -= _WHEEL_ROWS * notches
            self._under = None

    def _follow_pointer(self, seconds: float) -> None:
        (x, y), (left, top) = dpg.get_mouse_pos(local=False), dpg.get_item_rect_min(self._canvas)
        point, hovered = (x - left, y - top), dpg.is_item_hovered(self._typing.item)
        self._rested += seconds
        if point != self._pointer or not hovered:
            letter = self._drawing.letter_at(self._page, point) if hovered else None
            token = None if letter is None else tokens.token_at(self._editor.buffer.text, letter)
            if token != self._under:
                self._under, self._rested = token, 0
        self._pointer = point
        if hovered and dpg.is_mouse_button_clicked(_LEFT):
            self._press(point)
        elif hovered and dpg.is_mouse_button_clicked(_RIGHT):
            letter = self._drawing.letter_at(self._page, point)
            if letter is not None and (self._editor.number_at(letter) or self._editor.unknown_at(letter)):
                self._editor.make_slider(letter)
        elif self._drag:  # also in the frame of its release, which may have its last move
            self._drag(point, seconds)
            self._drag = self._drag if dpg.is_mouse_button_down(_LEFT) else None

    def _press(self, point: Point) -> None:
        drawing, page = self._drawing, self._page
        if (offer := drawing.offer_at(page, point)) is not None:
            self._editor.complete(offer)
        elif drawing.track(page).holds(point):
            thumb = drawing.thumb(page)
            self._drag = partial(
                self._slide, point[1] - thumb.top if thumb.holds(point) else thumb.height / 2
            )
        elif point[1] >= drawing.track(page).end[1]:
            self._editor.go_to_mistake()
            self._followed = None
        else:
            with self._editor.changing() as buffer:
                buffer.move(drawing.caret_at(page, point), select=dpg.is_key_down(dpg.mvKey_ModShift))
                if dpg.is_mouse_button_double_clicked(_LEFT):
                    letter = drawing.letter_at(page, point)
                    buffer.select(*buffer.word_at(buffer.caret if letter is None else letter))
                else:
                    self._drag = self._extend

    def _slide(self, grip: float, point: Point, seconds: float) -> None:
        drawing, page = self._drawing, self._page
        travel = max(1, drawing.track(page).height - drawing.thumb(page).height)
        self._top = (point[1] - grip) / travel * drawing.last_top(page)

    def _extend(self, point: Point, seconds: float) -> None:
        bottom = self._drawing.track(self._page).end[1]
        self._top += _DRAG_SCROLL * min(seconds, 0.1) * ((point[1] > bottom) - (point[1] < 0))
        self._editor.buffer.move(self._drawing.caret_at(self._page, point), select=True)
