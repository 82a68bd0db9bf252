"""Draws the code editor: the coloured text, the caret, the mistake, the offers and the help under them."""

import math
import textwrap
from collections.abc import Iterator
from typing import NamedTuple

import dearpygui.dearpygui as dpg

from playground.ui import theme
from playground.ui.geometry import Point, Rect
from playground.ui.theme import Color
from playground.ui.widgets import Widgets, fill
from playground.workspace.code import names, tokens
from playground.workspace.code.editor import CodeEditor, Mistake
from playground.workspace.code.names import CallHint, Name
from playground.workspace.code.tokens import Token
from playground.workspace.code.wrapping import Rows

ROW_HEIGHT, MARGIN = 20, 6
GUTTER = 5  # cells, for the lines' numbers
_HELP_HEIGHT, _TRACK_WIDTH, _CARD_PADDING = 64, 12, 8
_OFFERS, _OFFER_COLUMNS = 6, 46

_BLUE, _VIOLET, _GREEN, _TEAL = (126, 182, 255), (200, 156, 255), (160, 212, 140), (110, 214, 208)
# By the kind of a token, or of the name that it is
_COLORS: dict[str, Color] = {
    "comment": (134, 139, 156), "mark": theme.DIM, "string": _GREEN,
    "number": (255, 150, 170), "keyword": _VIOLET, "table": _VIOLET, "function": _BLUE, "key": _BLUE,
    "field": _TEAL, "input": _TEAL, "slider": theme.ACCENT, "value": _GREEN,
}  # fmt: skip
_TIPS = "Point at a name for its help or its picture. Right-click a number to make it a slider."


class VisibleRows(NamedTuple):
    """What shows of the rows, in a box of some size."""

    rows: Rows
    top: int
    size: Rect
    has_keys: bool


class CodeDrawing:
    """Draws into the open draw list, and says what lies at a point of it."""

    def __init__(self, ui: Widgets, editor: CodeEditor) -> None:
        self._ui, self._px, self._editor = ui, ui.px, editor
        self._font_size, self._row_height = ui.theme.sizes[ui.theme.code], ui.px(ROW_HEIGHT)
        self._cell = ui.width_of("0" * 1000, ui.theme.code) / 1000

    # Places

    def columns(self, size: Rect) -> int:
        return max(16, int((size.width - self._px(_TRACK_WIDTH)) / self._cell) - GUTTER)

    def row_count(self, size: Rect) -> int:
        return max(1, int(size.height - self._px(_HELP_HEIGHT + MARGIN)) // self._row_height)

    def track(self, page: VisibleRows) -> Rect:
        """The scroll bar's, which is as high as the text."""
        width = self._px(_TRACK_WIDTH)
        return Rect(page.size.width - width, 0, width, max(1, page.size.height - self._px(_HELP_HEIGHT)))

    def thumb(self, page: VisibleRows) -> Rect:
        track = self.track(page)
        height = max(self._px(28), track.height * self.row_count(page.size) / (len(page.rows.rows) + 2))
        return track._replace(
            top=(track.height - height) * page.top / max(1, self.last_top(page)), height=height
        )

    def last_top(self, page: VisibleRows) -> int:
        """How far it can scroll: until two empty rows show."""
        return max(0, len(page.rows.rows) + 2 - self.row_count(page.size))

    def caret_at(self, page: VisibleRows, point: Point) -> int:
        row, column = self._cell_at(page, point)
        row = min(max(row, page.top), page.top + self.row_count(page.size) - 1)
        return page.rows.offset(row, round(column))

    def letter_at(self, page: VisibleRows, point: Point) -> int | None:
        row, column = self._cell_at(page, point)
        offset = page.rows.offset(row, math.floor(column))
        is_there = row in self._shown(page) and page.rows.cell(offset) == (row, math.floor(column))
        return offset if is_there else None

    def offer_at(self, page: VisibleRows, point: Point) -> int | None:
        return next((index for index, box in self._offer_boxes(page).items() if box.holds(point)), None)

    def _cell_at(self, page: VisibleRows, point: Point) -> tuple[int, float]:
        row = page.top + math.floor((point[1] - self._px(MARGIN)) / self._row_height)
        return row, point[0] / self._cell - GUTTER

    def _box(self, page: VisibleRows, row: int, column: float, cells: float = 1) -> Rect:
        top = self._px(MARGIN) + (row - page.top) * self._row_height
        return Rect((GUTTER + column) * self._cell, top, cells * self._cell, self._row_height)

    def _shown(self, page: VisibleRows) -> range:
        return range(page.top, min(len(page.rows.rows), page.top + self.row_count(page.size)))

    def _boxes(self, page: VisibleRows, start: int, end: int) -> Iterator[Rect]:
        """The boxes of a stretch of the text, row by row. A line's end takes one cell."""
        for index in self._shown(page):
            row = page.rows.rows[index]
            ends_line = self._editor.buffer.text[row.end : row.end + 1] in "\n" or row == page.rows.rows[-1]
            first, last = max(start, row.start), min(end, row.end + ends_line)
            if first < last:
                yield self._box(page, index, row.indent + first - row.start, last - first)

    def _card(self, page: VisibleRows, row: int, column: int, columns: int, lines: int) -> Rect:
        """A box for some lines of text: under a cell if it fits there, or else over it."""
        cell, padding = self._box(page, row, column), self._px(_CARD_PADDING)
        width, height = columns * self._cell + 2 * padding, lines * self._row_height
        left = max(0, min(cell.left - padding, self.track(page).left - width))
        fits = cell.end[1] + height <= self.track(page).height or cell.top < height
        return Rect(left, cell.end[1] + self._px(2) if fits else cell.top - height, width, height)

    def _offer_boxes(self, page: VisibleRows) -> dict[int, Rect]:
        editor, buffer = self._editor, self._editor.buffer
        row, column = page.rows.cell(names.word_before(buffer.text, buffer.caret) or buffer.caret)
        if not (editor.offers and row in self._shown(page)):
            return {}
        first = max(0, (editor.chosen or 0) - _OFFERS + 1)
        shown = range(first, min(len(editor.offers), first + _OFFERS))
        card = self._card(page, row, column, min(_OFFER_COLUMNS, self.columns(page.size)), len(shown))
        height = self._row_height
        return {
            index: card._replace(top=card.top + (index - first) * height, height=height) for index in shown
        }

    # Drawing

    def draw(self, page: VisibleRows, pointed: Token | None) -> None:
        editor, buffer, px = self._editor, self._editor.buffer, self._px
        row, column = page.rows.cell(buffer.caret)
        has_caret = page.has_keys and row in self._shown(page)
        if has_caret and not buffer.selected:
            fill(self._box(page, row, 0)._replace(left=0, width=page.size.width), (255, 255, 255, 9))
        for box in self._boxes(page, *buffer.selection):
            fill(box, (*_BLUE, 52 if page.has_keys else 28))
        mistake, explained = editor.mistake, self._explained(pointed)
        for box in self._boxes(page, pointed.start, pointed.end) if pointed and explained else ():
            fill(box, theme.HOVERED, px(3))
        wrong_line = mistake and buffer.text.count("\n", 0, mistake.start) + 1
        for index in self._shown(page):
            self._row(page, index, wrong_line)
        if has_caret:
            fill(self._box(page, row, column)._replace(width=px(2)).rounded(), theme.ACCENT)
        if self.last_top(page):
            fill(self.thumb(page).inset(px(3)), theme.FILLED, px(3))
        is_hidden = editor.is_broken and not (mistake and any(self._boxes(page, mistake.start, mistake.end)))
        at_caret = editor.signature() if page.has_keys and not (is_hidden and editor.is_judged) else None
        self._strip(page, CallHint(explained) if explained else at_caret)
        if mistake and buffer.start <= mistake.start <= buffer.end:
            self._mistake(page, mistake)
        self._offers(page)

    def _write(self, words: str, box: Rect, color: Color) -> None:
        """Write in cells, from the left of a row's box. A letter that takes no room is made to show."""
        if not words.isprintable():
            words = "".join(each if each.isprintable() else "·" for each in words)
        top = box.top + (self._row_height - self._font_size) // 2
        dpg.draw_text((round(box.left), top), words, color=color, size=self._font_size)

    def _row(self, page: VisibleRows, index: int, wrong_line: int | None) -> None:
        """Draw a row as one text for each colour, which is far quicker than one for each token."""
        row, text, known = page.rows.rows[index], self._editor.buffer.text, self._editor.names
        if row.line:
            color = theme.DANGER if row.line == wrong_line else theme.mixed(theme.FAINT, theme.STAGE, 0.3)
            self._write(f"{row.line:{GUTTER - 2}}", self._box(page, index, 0.5 - GUTTER), color)
        parts: dict[Color, str] = {}
        for token in tokens.between(text, row.start, row.end):
            name = names.named(token, text, known)
            color = _COLORS.get(name.kind if name else token.kind, theme.TEXT)
            start, end = max(token.start, row.start), min(token.end, row.end)
            parts[color] = parts.get(color, "").ljust(start - row.start) + text[start:end]
        for color, words in parts.items():
            self._write(words, self._box(page, index, row.indent), color)

    def _mistake(self, page: VisibleRows, mistake: Mistake) -> None:
        """Underline it, and give the reason beside its line, or on a card if the caret is on that line."""
        buffer, wave = self._editor.buffer, max(2, self._px(2))
        boxes = list(self._boxes(page, mistake.start, mistake.end))
        for box in boxes:
            fill(box, (*theme.DANGER, 36), self._px(3))
            turns = range(int(box.width / wave) + 1)
            points = [[box.left + turn * wave, box.end[1] + wave / 2 - wave * (turn % 2)] for turn in turns]
            dpg.draw_polyline(points, color=theme.DANGER, thickness=self._px(1.2))
        if not boxes or self._editor.offers:
            return
        start, end = buffer.line_at(mistake.start)
        row, column = page.rows.cell(end)
        room, wash = self.columns(page.size) - column - 2, theme.mixed(theme.STAGE, theme.DANGER, 0.2)
        if len(mistake.reason) > room and start <= buffer.caret <= end:
            lines = textwrap.wrap(mistake.reason, self.columns(page.size) - 2, max_lines=4, placeholder="…")
            row = min(row, self._shown(page)[-1])
            card = self._card(page, row, page.rows.cell(mistake.start)[1], max(map(len, lines)), len(lines))
            fill(card, wash, self._px(4))
            for index, line in enumerate(lines):
                left, top = card.left + self._px(_CARD_PADDING), card.top + index * self._row_height
                self._write(line, card._replace(left=left, top=top), theme.DANGER)
        elif room > 8 and row in self._shown(page):
            self._write(_cut(mistake.reason, room), self._box(page, row, column + 2), theme.DANGER)

    def _offers(self, page: VisibleRows) -> None:
        if not (boxes := self._offer_boxes(page)):
            return
        card = boxes[min(boxes)]._replace(height=len(boxes) * self._row_height)
        fill(card.inset(-1), theme.FILLED, self._px(4))
        fill(card, theme.RAISED, self._px(4))
        columns = min(_OFFER_COLUMNS, self.columns(page.size))
        for index, box in boxes.items():
            offer, is_chosen = self._editor.offers[index], index == (self._editor.chosen or 0)
            if is_chosen:
                fill(box, theme.FILLED, self._px(4))
            note = "Tab" if is_chosen else offer.kind * (offer.kind != "function")
            usage = _cut(offer.usage, columns - len(note) - 1)
            box = box._replace(left=box.left + self._px(_CARD_PADDING))
            self._write(usage[: len(offer.name)], box, _COLORS.get(offer.kind, theme.TEXT))
            rest = " " * len(offer.name) + usage[len(offer.name) :]
            self._write(rest.ljust(columns - len(note)) + note, box, theme.DIM)

    def _explained(self, pointed: Token | None) -> Name | None:
        """The chosen offer, or else what is pointed at."""
        editor = self._editor
        if editor.offers:
            return editor.offers[editor.chosen or 0]
        if pointed and editor.number_at(pointed.start) == pointed:
            number = pointed.of(editor.buffer.text)
            return Name(number, "slider", number, "Right-click to make it a slider.")
        return pointed and editor.name_at(pointed.start)

    def _strip(self, page: VisibleRows, signature: CallHint | None) -> None:
        """Draw what is under the text: a name's help, or else the editor's message."""
        ui, px, editor = self._ui, self._px, self._editor
        top = self.track(page).height
        fill(Rect(0, top, page.size.width, px(1)), theme.LINE)
        box = Rect(px(10), top + px(5), page.size.width - px(20), 0)
        words, color, top = editor.message(), theme.ACCENT, top + px(27 if signature else 8)
        if signature:
            self._signature(signature, box)
            words, color = signature.name.help, theme.DIM
        elif editor.is_broken:
            words, color = words + " Click here to go to the mistake." * bool(editor.mistake), theme.DANGER
        elif not editor.settings.warnings:
            words, color = f"{_TIPS}\n{words}", theme.FAINT
        letters = max(
            10, int(0.96 * box.width / ui.width_of("an average of some words", ui.theme.small) * 24)
        )
        lines = [line for each in words.split("\n") for line in textwrap.wrap(each, letters)]
        count = 2 if signature else 3
        for index, line in enumerate(lines[:count]):
            line += "…" * (index + 1 == count < len(lines))
            ui.write(
                ui.fitted(line, box.width, ui.theme.small),
                (box.left, top + px(16 * index)),
                color,
                font=ui.theme.small,
            )

    def _signature(self, signature: CallHint, box: Rect) -> None:
        """Draw a usage with one argument lit. A long one loses its first arguments, if that one needs it."""
        (name, kind, usage, _), (_, start, end) = signature
        columns = int(box.width / self._cell)
        if (over := min(end + 2 - columns, start - len(name) - 2)) > 0:
            usage, start, end = f"{name}(…{usage[len(name) + 2 + over :]}", start - over, end - over
        usage, start, end = _cut(usage, columns), start or len(name), end or len(name)
        self._write(name, box, _COLORS.get(kind, theme.TEXT))
        self._write((" " * len(name) + usage[len(name) : start]).ljust(end) + usage[end:], box, theme.DIM)
        self._write(" " * start + usage[start:end], box, theme.ACCENT)


def _cut(words: str, columns: int) -> str:
    return words if len(words) <= columns else f"{words[: columns - 1]}…"
