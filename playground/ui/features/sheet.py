"""The contact sheet: many looks running at once, to adopt one, breed from several, or map two parameters."""

from collections.abc import Callable
from functools import partial

import dearpygui.dearpygui as dpg

from playground.analysis.mutation import FAMILY_SPREAD
from playground.analysis.sheet import visible_params
from playground.analysis.sheet_runner import SheetRunner
from playground.core.ir.params import Param, Setting
from playground.ui import geometry, theme
from playground.ui.feature import Feature, WindowContext
from playground.ui.features import sheet_marks
from playground.ui.features.sheet_marks import Tiles, value_text, write
from playground.ui.geometry import Rect
from playground.ui.panes import Drag, Pane, Tool
from playground.ui.widgets import INSET, PANEL_WIDTH, ROW, stacked
from playground.workspace.actions import Action
from playground.workspace.modes import Mode
from playground.workspace.sheet import Browsing, SheetSource

SHEET = "contact sheet"
_RECORDERS = ("record_video", "record_take")
_ARROWS = {"Left": (-1, 0), "Right": (1, 0), "Up": (0, -1), "Down": (0, 1)}
_TITLE = "Contact sheet"
_HALF = (PANEL_WIDTH - 4) / 2
_KEY_COLUMN = 112


class ContactSheet(Feature):
    mode = Mode.SHEET

    def __init__(self, context: WindowContext) -> None:
        super().__init__(context)
        self.source = SheetSource(self.client, self._give_up, on_host=context.display.route != "interop")
        self.browsing: Browsing | None = None
        self._subject: object = None
        self._pointer: object = None  # where it last was
        self._pressed: int | None = None
        self._adopting = False
        self._was_paused = False

    def actions(self) -> list[Action]:
        def key(name: str, key: str, run: Callable[[Browsing], object], *, on_a_map: bool = False) -> Action:
            """The sheet borrows these while it is in front."""

            def enabled() -> bool:
                browsing = self.modes.in_front(Mode.SHEET) and self.browsing
                return bool(browsing and (browsing.axes or not on_a_map))

            return Action(
                f"sheet.{name}", name, lambda: self.browsing and run(self.browsing), key,
                enabled=enabled, repeats=key in _ARROWS,
            )  # fmt: skip

        return [
            Action("sheet", "Contact sheet", self._toggle, "8", "Lab", on=self.is_open, divides=True),
            *(key(name, name, partial(Browsing.move, across=x, down=y)) for name, (x, y) in _ARROWS.items()),
            key("adopt", "Enter", lambda browsing: self._adopt(browsing.cursor)),
            key("choose", "S", lambda browsing: browsing.choose(browsing.cursor)),
            key("breed", "B", Browsing.breed),
            key("back", "Backspace", Browsing.go_back),
            key("restart", "R", lambda _: self._begin()),
            key("map", "M", lambda browsing: browsing.show_map(not browsing.axes)),
            key("across", "X", partial(Browsing.next_axis, index=0), on_a_map=True),
            key("up", "Y", partial(Browsing.next_axis, index=1), on_a_map=True),
        ]

    def _toggle(self) -> None:
        self.toggle()
        self._follow_subject()  # at once, so that the next key is the sheet's

    def is_loading(self) -> bool:
        return self._adopting

    def status(self) -> str:
        if not (status := self.source.status):
            return ""
        return f"sheet of {len(status.looks)} at {status.shape[1]}×{status.shape[0]}, step {status.step:,}"

    def close(self) -> None:
        self.source.close()

    def tick(self, seconds: float) -> None:
        self.source.poll()
        self._follow_subject()
        if self.browsing:
            self._follow_pointer(self.browsing)
            self.source.keep_running(self.browsing.axes)
            self.source.set_watched(self._is_watched(), self.browsing.in_mind)

    def _follow_subject(self) -> None:
        settings = self.settings
        subject = self.is_open() and (
            self.preset,
            settings.choices,
            settings.plain_view(),
            self.snapshot.backend,
        )
        if subject != self._subject:
            self._subject = subject
            self._begin()

    def _begin(self) -> None:
        if self._was_paused and not self._is_watched():
            self.client.pause()
        self.source.stop()
        self.stage.pan_zooms.pop(SHEET, None)
        if self.is_open() and not visible_params(self.settings):
            self.modes.close(self.mode)
            why = " with these choices" if self.settings.choices else ""
            self.notices.toast(f"{self.preset.title} has no parameter to vary{why}", 4)
            self._subject = None
        self.browsing = Browsing(self.source, self.settings, self.notices) if self.is_open() else None
        # A sheet is there to be seen moving. The loop that was paused behind it stays where it is.
        self._was_paused = self.is_open() and self.client.paused and not self._is_watched()
        if self._was_paused:
            self.source.set_watched(False, set())
            self.client.pause(False)

    def _is_watched(self) -> bool:
        """Whether the main loop must run on."""
        recorders = (self.context.actions[name] for name in _RECORDERS)
        recording = any(action.on and action.on() for action in recorders)
        return recording or any(feature.has_audience() for feature in self.context.features)

    def _give_up(self) -> None:
        if self.browsing and self.browsing.axes:
            self.browsing.show_map(False)
        else:
            self.modes.close(self.mode)

    def _adopt(self, member: int | None) -> None:
        if member is not None and self.is_open() and self.source.status:
            self._adopting, self._was_paused = True, False
            self.source.tell(SheetRunner.adopt, member)
            self.client.call(bool, lambda _: setattr(self, "_adopting", False))
            self._toggle()
            self.notices.toast(f"Adopted. {self.key('undo_cut')} takes it back")

    def _tiles(self) -> Tiles | None:
        placed = next((each for each in self.stage.placed if each.pane.name == SHEET), None)
        return Tiles(placed, status.side) if placed and (status := self.source.status) else None

    def _follow_pointer(self, browsing: Browsing) -> None:
        """A pointer at rest leaves the cursor to the arrows."""
        pointer, tiles = self.stage.pointer, self._tiles()
        if pointer.point != self._pointer:
            self._pointer = pointer.point
            browsing.cursor = tiles.member_at(pointer.point) if tiles and pointer.over else None

    def tools(self) -> list[Tool]:
        return [Tool(lambda pane: pane.name == SHEET, self._click)]

    def _click(self, drag: Drag) -> None:
        tiles = self._tiles()
        member = tiles.member_at(self.stage.pointer.point) if tiles else None
        if drag.began and self.browsing and (drag.erasing or dpg.is_key_down(dpg.mvKey_ModCtrl)):
            self._pressed = None
            self.browsing.choose(member)
        elif drag.began:
            self._pressed = member
        if drag.ended and member == self._pressed:
            self._adopt(member)

    def panes(self, panes: list[Pane]) -> list[Pane]:
        if not self.is_open():
            return panes
        view, status = self.settings.view(), self.source.status
        self.stage.arrangement = self._with_room_for_axes if status and status.is_map else geometry.grid
        return [Pane(SHEET, "", view, space=SHEET, pixels=status.pixels if status else None)]

    def _with_room_for_axes(self, room: Rect, count: int, aspect: float, gap: float) -> list[Rect]:
        left, below = map(self.ui.px, sheet_marks.AXES_ROOM)
        rest = Rect(room.left + left, room.top, max(1, room.width - left), max(1, room.height - below))
        return geometry.grid(rest, count, aspect, gap)

    def draw(self) -> None:
        if not (self.is_open() and (browsing := self.browsing)):
            return
        if (status := self.source.status) and (tiles := self._tiles()):
            sheet_marks.draw_marks(self.stage, self.ui, tiles, status, browsing.chosen, browsing.cursor)
            if browsing.cursor is not None and not self.modes.panels:
                sheet_marks.draw_chip(self.stage, tiles, status, browsing.cursor)
        if self.source.building:
            middle = self.stage.room.centred(0, 0).start
            self.stage.label("Preparing the sheet…", middle, anchor=(0.5, 0.5), padding=(16, 10))

    def panel(self) -> None:
        self.ui.rebuilt(
            lambda: self.browsing, lambda: self.browsing and SheetPanel(self.context, self.browsing)
        )


class SheetPanel:
    """Adds itself to the open container."""

    def __init__(self, context: WindowContext, browsing: Browsing) -> None:
        self._ui, self._actions, self._browsing = context.ui, context.actions, browsing
        ui, half = context.ui, context.ui.px(_HALF)
        with dpg.group(horizontal=True):
            ui.text(_TITLE, font=ui.theme.title)
            dpg.add_spacer(width=ui.px(PANEL_WIDTH - 38) - int(ui.width_of(_TITLE, ui.theme.title)))
            context.close_button(Mode.SHEET)
        hint = self._actions.hint("Mutations of the present look, or a map of two parameters", "sheet.map")
        with dpg.group(horizontal=True):
            ui.button(
                "Mutations",
                partial(browsing.show_map, False),
                on=lambda: not self._is_map(),
                hint=hint,
                width=half,
            )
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
        """Like its slider, with the way that it has come from the first parent's value lit."""
        ui, px = self._ui, self._ui.px
        bar = Rect(0, 0, px(PANEL_WIDTH), px(ROW))
        _fill(bar, theme.RAISED, px(5))
        if param.kind == "colour":
            swatch = Rect(bar.width / 2, px(5), px(32), px(ROW - 10))
            _fill(swatch, tuple(round(255 * min(part, 1)) for part in value), px(3))
        elif param.kind == "number":
            was, now = (bar.width * _share(param, each) for each in (inherited, value))
            _fill(bar._replace(width=now), theme.FILLED, px(5))
            _fill(Rect(min(was, now), bar.height - px(3), abs(now - was), px(3)), theme.ACCENT, 0)
        name = ui.fitted(param.name.replace("_", " "), 0.45 * bar.width)
        write(ui, name, (px(INSET), bar.height / 2), theme.TEXT, (0, 0.5))
        write(ui, value_text(param, value), (bar.width - px(INSET), bar.height / 2), theme.DIM, (1, 0.5))


def _fill(box: Rect, color: theme.Color, rounding: int) -> None:
    if box.width >= 1:
        dpg.draw_rectangle(box.start, box.end, color=theme.CLEAR, fill=color, rounding=rounding)


def _share(param: Param, value: float) -> float:
    return min(max((value - param.min) / (param.max - param.min), 0), 1)
