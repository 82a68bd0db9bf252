"""What is drawn over a sheet: the gaps, the marks on its members, and a map's axes."""

from collections.abc import Sequence
from typing import NamedTuple

import dearpygui.dearpygui as dpg

from playground.analysis.sheet_runner import SheetStatus
from playground.core.ir.params import Param, Setting
from playground.ui import icons, theme
from playground.ui.geometry import Point, Rect
from playground.ui.panes import PlacedPane
from playground.ui.stage import PictureStage
from playground.ui.widgets import Widgets, number

AXES_ROOM = (72, 46)  # at the left, and below
_GAP = 4
_ROOM_FOR_WORDS = 64  # the least width of a member that is labelled


class Tiles(NamedTuple):
    """Where the members are on the stage, at the present zoom."""

    placed: PlacedPane
    side: int

    def member_at(self, point: Point) -> int | None:
        if not self.placed.box.holds(point):
            return None
        (col, row), (rows, cols) = self.placed.cell_at(point), self.placed.shape
        down, across = (
            min(int(share * self.side), self.side - 1) for share in ((row + 0.5) / rows, (col + 0.5) / cols)
        )
        return down * self.side + across

    def corner(self, across: float, down: float) -> Point:
        rows, cols = self.placed.shape
        return self.placed.point_of((across * cols / self.side - 0.5, down * rows / self.side - 0.5))

    def box(self, member: int) -> Rect | None:
        """The part of it that shows."""
        (down, across), pane = divmod(member, self.side), self.placed.box
        left, top = map(max, self.corner(across, down), pane.start)
        right, bottom = map(min, self.corner(across + 1, down + 1), pane.end)
        return (
            Rect(left, top, right - left, bottom - top).rounded()
            if min(right - left, bottom - top) > 2
            else None
        )


def draw_marks(
    stage: PictureStage,
    ui: Widgets,
    tiles: Tiles,
    status: SheetStatus,
    chosen: Sequence[int],
    cursor: int | None,
) -> None:
    _draw_gaps(ui, tiles)
    if status.is_map:
        _draw_axes(ui, tiles, status, cursor)
    for member in {*range(status.parents), *chosen, *(at for at, gone in enumerate(status.diverged) if gone)}:
        if not (box := tiles.box(member)):
            continue
        inner = box.inset(ui.px(6))
        if status.diverged[member]:
            dpg.draw_rectangle(box.inset(1).start, box.inset(1).end, color=theme.CLEAR, fill=theme.PANEL)
            if box.width >= ui.px(_ROOM_FOR_WORDS):
                write(ui, "diverged", box.centred(0, 0).start, theme.FAINT, (0.5, 0.5))
        elif member < status.parents and box.width >= ui.px(_ROOM_FOR_WORDS):
            words = "now" if status.generation == 1 else "parent"
            stage.label(words, (inner.left, inner.end[1]), anchor=(0, 1), padding=(6, 1))
        if member in chosen:
            _frame(box, theme.ACCENT, ui.px(3))
            stage.label(icons.CHECK, (inner.end[0], inner.top), theme.STAGE, (1, 0), (3, 2), theme.ACCENT)
    if cursor is not None and (box := tiles.box(cursor)):
        _frame(box, theme.TEXT, ui.px(2))


def _frame(box: Rect, color: theme.Color, thickness: int) -> None:
    dpg.draw_rectangle(box.start, box.end, color=color, thickness=thickness, rounding=thickness)


def _draw_gaps(ui: Widgets, tiles: Tiles) -> None:
    box, gap = tiles.placed.box, ui.px(_GAP)
    for index in range(1, tiles.side):
        across, down = (round(each - gap / 2) for each in tiles.corner(index, index))
        strips = Rect(across, box.top, gap, box.height), Rect(box.left, down, box.width, gap)
        for strip in strips:
            if box.holds(strip.start):
                dpg.draw_rectangle(strip.start, strip.end, color=theme.CLEAR, fill=theme.STAGE)


def _draw_axes(ui: Widgets, tiles: Tiles, status: SheetStatus, cursor: int | None) -> None:
    box, px, side = tiles.placed.box, ui.px, status.side
    (across, up), middle = status.looks[0], box.top + box.height / 2
    row, col = (None, None) if cursor is None else divmod(cursor, side)
    columns = figures([look[across] for look in status.looks[:side]])
    rows = figures([look[up] for look in status.looks[::side]])
    pitch = tiles.corner(1, 0)[0] - tiles.corner(0, 0)[0]
    every = 1 + int((max(map(ui.width_of, columns)) + px(4)) / pitch)
    for index in range(side):
        x, y = tiles.corner(index + 0.5, index + 0.5)
        if box.left < x < box.end[0] and index % every == (col or 0) % every:
            write(
                ui,
                columns[index],
                (x, box.end[1] + px(5)),
                theme.TEXT if index == col else theme.DIM,
                (0.5, 0),
            )
        if box.top < y < box.end[1] and abs(y - middle) >= px(theme.TEXT_SIZE):
            write(ui, rows[index], (box.left - px(8), y), theme.TEXT if index == row else theme.DIM, (1, 0.5))
    write(
        ui, across.replace("_", " "), (box.left + box.width / 2, box.end[1] + px(25)), theme.ACCENT, (0.5, 0)
    )
    name = ui.fitted(up.replace("_", " "), box.left - px(10))  # between the two middle rows' figures
    write(ui, name, (box.left - px(8), middle), theme.ACCENT, (1, 0.5))


def figures(values: Sequence[float]) -> list[str]:
    """With as many digits as it takes to tell them apart."""
    for digits in range(3, 9):
        words = [
            f"{value:z.{digits}g}" if abs(value) < 1000 or digits > 3 else number(value) for value in values
        ]
        if len(set(words)) == len(set(values)):
            break
    return [each.replace("-", "−") for each in words]


def write(ui: Widgets, words: str, at: Point, color: theme.Color, anchor: Point) -> None:
    size = ui.px(theme.TEXT_SIZE)
    start = round(at[0] - anchor[0] * ui.width_of(words)), round(at[1] - anchor[1] * size)
    dpg.draw_text(start, words, color=color, size=size)


def value_text(param: Param, value: Setting) -> str:
    if param.kind == "colour":
        return "#" + bytes(round(255 * min(max(part, 0), 1)) for part in value).hex()
    return ("on" if value else "off") if param.kind == "switch" else number(value)


def draw_chip(stage: PictureStage, tiles: Tiles, status: SheetStatus, member: int) -> None:
    """A member's values, beside it, for when the side panel is hidden."""
    if box := tiles.box(member):
        lines = [
            f"{name}  {value_text(status.params[name], each)}" for name, each in status.looks[member].items()
        ]
        left, above = box.left > stage.room.width / 2, box.top > stage.room.height / 2
        beside = box.inset(-_GAP)
        at = (beside.left if left else beside.end[0], box.end[1] if above else box.top)
        stage.label("\n".join(lines), at, anchor=(left, above))
