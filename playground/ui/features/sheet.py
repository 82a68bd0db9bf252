"""The contact sheet: many looks running at once, to adopt one, breed from several, or map two parameters."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import dearpygui.dearpygui as dpg

from playground.analysis.mutation import FAMILY_SPREAD
from playground.analysis.sheet_runner import SheetStatus
from playground.core.ir.params import Param, Setting
from playground.media.images import SUFFIXES
from playground.ui import geometry, icons, theme
from playground.ui.feature import Feature, WindowContext
from playground.ui.features.layers import add_layer_choice
from playground.ui.geometry import Point, Rect
from playground.ui.panes import Drag, Pane, PlacedPane, Tool
from playground.ui.stage import PictureStage
from playground.ui.widgets import INSET, PANEL_WIDTH, ROW, Widgets, fill, number, stacked
from playground.workspace.actions import Action
from playground.workspace.modes import Mode
from playground.workspace.opening import FileQuestion
from playground.workspace.sheet import Browsing

SHEET = "contact sheet"
_ARROWS = {"Left": (-1, 0), "Right": (1, 0), "Up": (0, -1), "Down": (0, 1)}
_HALF = (PANEL_WIDTH - 4) / 2
_KEY_COLUMN = 112
AXES_ROOM = (72, 46)  # at the left, and below
_GAP = 4
_ROOM_FOR_WORDS = 64  # the least width of a member that is labelled


class Tiles(NamedTuple):
    """The members' places on the stage, at the present zoom."""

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
        """The part of a member that shows."""
        (down, across), pane = divmod(member, self.side), self.placed.box
        left, top = map(max, self.corner(across, down), pane.start)
        right, bottom = map(min, self.corner(across + 1, down + 1), pane.end)
        shown = Rect(left, top, right - left, bottom - top)
        return shown.rounded() if min(shown[2:]) > 2 else None


class SheetView(Feature):
    mode = Mode.SHEET

    def __init__(self, context: WindowContext) -> None:
        super().__init__(context)
        self._sheet = self.workspace.sheet
        self._pointer: object = None  # where it last was
        self._pressed: int | None = None
        self._zoomed: Browsing | None = None  # what the pane's zoom is for

    def actions(self) -> list[Action]:
        def key(name: str, key: str, run: Callable[[Browsing], object], *, on_a_map: bool = False) -> Action:
            """An action for a key that the sheet borrows while it is in front."""

            def enabled() -> bool:
                browsing = self.modes.in_front(Mode.SHEET) and self._sheet.browsing
                return bool(browsing and (browsing.axes or not on_a_map))

            return Action(
                f"sheet.{name}", name, lambda: self._sheet.browsing and run(self._sheet.browsing), key,
                enabled=enabled, repeats=key in _ARROWS,
            )  # fmt: skip

        return [
            Action("sheet", "Contact sheet", self._sheet.toggle, "8", "Lab", on=self.is_open, divides=True),
            *(key(name, name, partial(Browsing.move, across=x, down=y)) for name, (x, y) in _ARROWS.items()),
            key("adopt", "Enter", lambda browsing: self._sheet.adopt(browsing.cursor)),
            key("choose", "S", lambda browsing: browsing.choose(browsing.cursor)),
            key("breed", "B", Browsing.breed),
            key("like", "L", self._ask_for_goal),
            key("back", "Backspace", Browsing.go_back),
            key("restart", "R", lambda _: self._sheet.restart()),
            key("map", "M", lambda browsing: browsing.show_map(not browsing.axes)),
            key("across", "X", partial(Browsing.next_axis, index=0), on_a_map=True),
            key("up", "Y", partial(Browsing.next_axis, index=1), on_a_map=True),
        ]

    def _ask_for_goal(self, browsing: Browsing) -> None:
        if browsing.status and browsing.status.has_goal:
            self._sheet.breed_towards(None)
        else:
            browsing.show_map(False)
            self.workspace.opener.ask(
                FileQuestion("Breed towards a picture", SUFFIXES, self._sheet.breed_towards)
            )

    def status(self) -> str:
        if not (status := self._sheet.source.status):
            return ""
        return f"sheet of {len(status.looks)} at {status.shape[1]}×{status.shape[0]}, step {status.step:,}"

    def tick(self, seconds: float) -> None:
        if self._sheet.browsing is not self._zoomed:
            self._zoomed = self._sheet.browsing
            self.stage.pan_zooms.pop(SHEET, None)
        if self._sheet.browsing:
            self._follow_pointer(self._sheet.browsing)

    def _tiles(self) -> Tiles | None:
        placed = next((each for each in self.stage.placed if each.pane.name == SHEET), None)
        return Tiles(placed, status.side) if placed and (status := self._sheet.source.status) else None

    def _follow_pointer(self, browsing: Browsing) -> None:
        """Put the cursor under a moving pointer. One at rest leaves it to the arrows."""
        pointer, tiles = self.stage.pointer, self._tiles()
        if pointer.point != self._pointer:
            self._pointer = pointer.point
            browsing.cursor = tiles.member_at(pointer.point) if tiles and pointer.over else None

    def tools(self) -> list[Tool]:
        return [Tool(lambda pane: pane.name == SHEET, self._click)]

    def _click(self, drag: Drag) -> None:
        tiles = self._tiles()
        member = tiles.member_at(self.stage.pointer.point) if tiles else None
        if drag.began and self._sheet.browsing and (drag.erasing or dpg.is_key_down(dpg.mvKey_ModCtrl)):
            self._pressed = None
            self._sheet.browsing.choose(member)
        elif drag.began:
            self._pressed = member
        if drag.ended and member == self._pressed:
            self._sheet.adopt(member)

    def panes(self, panes: list[Pane]) -> list[Pane]:
        if not self.is_open():
            return panes
        view, status = self.settings.view(), self._sheet.source.status
        self.stage.arrangement = self._with_room_for_axes if status and status.is_map else geometry.grid
        return [Pane(SHEET, "", view, space=SHEET, pixels=status.pixels if status else None)]

    def _with_room_for_axes(self, room: Rect, count: int, aspect: float, gap: float) -> list[Rect]:
        left, below = map(self.ui.px, AXES_ROOM)
        rest = Rect(room.left + left, room.top, max(1, room.width - left), max(1, room.height - below))
        return geometry.grid(rest, count, aspect, gap)

    def draw(self) -> None:
        if not (self.is_open() and (browsing := self._sheet.browsing)):
            return
        if (status := self._sheet.source.status) and (tiles := self._tiles()):
            draw_marks(self.stage, self.ui, tiles, status, browsing.chosen, browsing.cursor)
            if browsing.cursor is not None and not self.modes.panels:
                draw_chip(self.stage, tiles, status, browsing.cursor)
        if self._sheet.source.building:
            middle = self.stage.room.centred(0, 0).start
            self.stage.label("Preparing the sheet…", middle, anchor=(0.5, 0.5), padding=(16, 10))

    def panel(self) -> None:
        self.ui.rebuilt(
            lambda: self._sheet.browsing,
            lambda: self._sheet.browsing and SheetPanel(self.context, self._sheet.browsing),
        )


class SheetPanel:
    """The side panel beside a contact sheet: its controls, its keys, and the values of one member."""

    def __init__(self, context: WindowContext, browsing: Browsing) -> None:
        self._ui, self._actions, self._browsing = context.ui, context.workspace.actions, browsing
        ui, half = context.ui, context.ui.px(_HALF)
        context.panel_title("Contact sheet", Mode.SHEET)
        add_layer_choice(context)
        hint = self._actions.hint("Mutations of the present look, or a map of two parameters", "sheet.map")
        with dpg.group(horizontal=True):
            mutations = partial(browsing.show_map, False)
            ui.button("Mutations", mutations, on=lambda: not self._is_map(), hint=hint, width=half)
            ui.button("Map", partial(browsing.show_map, True), on=self._is_map, hint=hint, width=half)
        ui.rebuilt(self._is_map, lambda: self._axes() if self._is_map() else self._variation())
        with dpg.group(horizontal=True):
            ui.button(
                self._breeding, browsing.breed, name="breed", on=lambda: bool(browsing.chosen), width=half
            )
            back = ui.button("Back", browsing.go_back, name="sheet back", width=half)
        ui.watch(back, browsing.can_go_back, lambda enabled: dpg.configure_item(back, enabled=enabled))
        ui.rebuilt(self._is_map, self._keys)
        ui.rebuilt(self._pointed, self._values)

    def _is_map(self) -> bool:
        return self._browsing.axes is not None

    def _has_goal(self) -> bool:
        return bool(self._browsing.status and self._browsing.status.has_goal)

    def _breeding(self) -> str:
        if self._is_map():
            return "Close in"
        return f"Breed from {len(chosen)}" if (chosen := self._browsing.chosen) else "Mutate again"

    def _variation(self) -> None:
        source = self._browsing.source
        self._ui.slider(
            "variation", lambda: source.spread, lambda spread: setattr(source, "spread", min(abs(spread), 1)),
            0.01, 0.5, log=True, default=FAMILY_SPREAD,
            hint="How far the next generation strays, as a share of each slider",
        )  # fmt: skip
        self._ui.button(
            lambda: "Stop breeding towards it" if self._has_goal() else "Breed towards a picture…",
            self._actions["sheet.like"].run, name="like", on=self._has_goal, width=-1,
            hint=self._actions.hint("The first member becomes the nearest to its pattern", "sheet.like"),
        )  # fmt: skip
        self._ui.text(self._generation, theme.DIM, indent=self._ui.px(INSET))

    def _generation(self) -> str:
        if not (status := self._browsing.status) or status.is_map:
            return ""
        return f"Generation {status.generation}" + f"  ·  {status.replaced} replaced" * bool(status.replaced)

    def _axes(self) -> None:
        browsing = self._browsing
        for index, label in enumerate(("across", "up")):
            self._ui.choice(
                label, lambda: list(browsing.sliders), partial(browsing.axis, index),
                partial(browsing.set_axis, index),
                hint=self._actions.hint("The parameter on this axis", f"sheet.{label}"),
            )  # fmt: skip

    def _keys(self) -> None:
        ui, key = self._ui, self._actions.key
        rows = {
            f"Click, {key('sheet.adopt')}": "Adopt a look",
            f"Right click, {key('sheet.choose')}": "Choose several",
            key("sheet.breed"): "Close in on them" if self._is_map() else "Breed from them",
            key("sheet.back"): "Go back",
        }
        dpg.add_spacer(height=ui.px(4))
        with dpg.group(indent=ui.px(INSET)) as group:
            for keys, meaning in rows.items():
                with stacked():
                    ui.text(keys, theme.FAINT, ui.theme.small)
                    ui.text(meaning, theme.DIM, ui.theme.small, indent=ui.px(_KEY_COLUMN))
        dpg.bind_item_theme(group, ui.theme.style({"FramePadding": (0, 0), "ItemSpacing": (0, 3)}))

    def _pointed(self) -> object:
        status, member = self._browsing.status, self._browsing.cursor
        return status and member is not None and (member, status.looks[member], status.looks[0])

    def _values(self) -> None:
        status, member = self._browsing.status, self._browsing.cursor
        if status and member is not None:
            self._ui.heading(f"Look {member + 1}")
            parent = status.looks[member if status.is_map else 0]
            for name, value in status.looks[member].items():
                with dpg.drawlist(self._ui.px(PANEL_WIDTH), self._ui.px(ROW), user_data=f"member.{name}"):
                    self._bar(status.params[name], value, parent[name])

    def _bar(self, param: Param, value: Setting, inherited: Setting) -> None:
        """Draw a value as its slider would, with its distance from the first parent's lit."""
        ui, px = self._ui, self._ui.px
        bar = Rect(0, 0, px(PANEL_WIDTH), px(ROW))
        fill(bar, theme.RAISED, px(5))
        if param.kind == "colour":
            swatch = Rect(bar.width / 2, px(5), px(32), px(ROW - 10))
            fill(swatch, tuple(round(255 * min(part, 1)) for part in value), px(3))
        elif param.kind == "number":
            was, now = (bar.width * _share(param, each) for each in (inherited, value))
            if now >= 1:
                fill(bar._replace(width=now), theme.FILLED, px(5))
            if abs(now - was) >= 1:
                fill(Rect(min(was, now), bar.height - px(3), abs(now - was), px(3)), theme.ACCENT)
        name = ui.fitted(param.name.rpartition(".")[2].replace("_", " "), 0.45 * bar.width)
        ui.write(name, (px(INSET), bar.height / 2), theme.TEXT, (0, 0.5))
        ui.write(value_text(param, value), (bar.width - px(INSET), bar.height / 2), theme.DIM, (1, 0.5))


def _share(param: Param, value: float) -> float:
    return min(max((value - param.min) / (param.max - param.min), 0), 1)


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
            fill(box.inset(1), theme.PANEL)
            if box.width >= ui.px(_ROOM_FOR_WORDS):
                ui.write("diverged", box.centred(0, 0).start, theme.FAINT, (0.5, 0.5))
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
                fill(strip, theme.STAGE)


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
            color = theme.TEXT if index == col else theme.DIM
            ui.write(columns[index], (x, box.end[1] + px(5)), color, (0.5, 0))
        if box.top < y < box.end[1] and abs(y - middle) >= px(theme.TEXT_SIZE):
            ui.write(rows[index], (box.left - px(8), y), theme.TEXT if index == row else theme.DIM, (1, 0.5))
    ui.write(
        across.replace("_", " "), (box.left + box.width / 2, box.end[1] + px(25)), theme.ACCENT, (0.5, 0)
    )
    name = ui.fitted(up.replace("_", " "), box.left - px(10))  # between the two middle rows' figures
    ui.write(name, (box.left - px(8), middle), theme.ACCENT, (1, 0.5))


def figures(values: Sequence[float]) -> list[str]:
    """The values as text, with as many digits as it takes to tell them apart."""
    for digits in range(3, 9):
        words = [
            f"{value:z.{digits}g}" if abs(value) < 1000 or digits > 3 else number(value) for value in values
        ]
        if len(set(words)) == len(set(values)):
            break
    return [each.replace("-", "−") for each in words]


def value_text(param: Param, value: Setting) -> str:
    if param.kind == "colour":
        return "#" + bytes(round(255 * min(max(part, 0), 1)) for part in value).hex()
    return ("on" if value else "off") if param.kind == "switch" else number(value)


def draw_chip(stage: PictureStage, tiles: Tiles, status: SheetStatus, member: int) -> None:
    """Draw a member's values beside it, for when the side panel is hidden."""
    if box := tiles.box(member):
        lines = [
            f"{name}  {value_text(status.params[name], each)}" for name, each in status.looks[member].items()
        ]
        left, above = box.left > stage.room.width / 2, box.top > stage.room.height / 2
        beside = box.inset(-_GAP)
        at = (beside.left if left else beside.end[0], box.end[1] if above else box.top)
        stage.label("\n".join(lines), at, anchor=(left, above))
