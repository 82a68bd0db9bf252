"""The live editor: the preset's text in a dock, the list of functions, and any temporary on the stage."""

import math
from functools import partial

import dearpygui.dearpygui as dpg

from playground.analysis import inspection
from playground.core.ir.types import Domain
from playground.core.ir.vectors import Operand
from playground.ui import geometry, icons, theme
from playground.ui.code.box import SLIDER_KEY, WHOLE_KEY, CodeBox
from playground.ui.feature import Feature, WindowContext
from playground.ui.features.parameters import add_parameter_controls
from playground.ui.panes import Pane
from playground.ui.widgets import PANEL_WIDTH, ROW, Widgets, inside, number
from playground.workspace.actions import Action
from playground.workspace.code import tokens
from playground.workspace.code.names import entries
from playground.workspace.modes import Mode

_USAGE_WIDTH = 270
_WIDTHS = 600, 860  # the dock takes half of the window, within these
_BESIDE = 900  # the least that holds both the side panel and a stage of some size
_NOTHING = "only the picture"
_WHOLE = "the whole stack"
_REFERENCE = 200
_SLIDER_ROWS = 3  # any more are scrolled to


def add_reference(ui: Widgets, height: int) -> None:
    search = dpg.add_input_text(hint="Search the functions and values", width=-1, user_data="function search")

    def fill() -> None:
        found = entries(dpg.get_value(search))
        for group, rows in found.items():
            ui.heading(group)
            for usage, help in rows:
                with dpg.group(horizontal=True, xoffset=ui.px(_USAGE_WIDTH)):
                    ui.text(usage, theme.ACCENT, ui.theme.code, wrap=ui.px(_USAGE_WIDTH - 16))
                    ui.text(help.replace("`", ""), theme.DIM, wrap=0)
        if not found:
            ui.text("Nothing matches.", theme.DIM)

    with dpg.child_window(height=height - ui.px(ROW + 6), border=False):
        ui.rebuilt(lambda: dpg.get_value(search), fill)


class Editor(Feature):
    mode = Mode.EDITOR

    def __init__(self, context: WindowContext) -> None:
        super().__init__(context)
        self.editing, self.shown = self.workspace.editing, self.workspace.layer_text
        self.code = self.workspace.code
        self.editing.reloaded = self.code.go_to_mistake
        self.temporary = _NOTHING
        self._reference = False
        self._extremes = self.workspace.readings.extremes

    def actions(self) -> list[Action]:
        return [
            Action(
                "editor", "Edit the preset", self.toggle, "E", "Lab",
                on=self.is_open, divides=True,
            ),
            Action(
                "restore_draft", "Restore a draft", self.editing.restore_draft, "Shift+E", "Lab",
                enabled=lambda: self.editing.best_draft() is not None,
            ),
            Action(
                "editor.whole", "Edit the whole preset, or only its step", self._toggle_whole, WHOLE_KEY,
                enabled=self.is_open,
            ),
            Action(
                "editor.slider", "Make a slider of the number or new name at the caret",
                self.code.make_slider, SLIDER_KEY, enabled=self.is_open,
            ),
        ]  # fmt: skip

    def showing(self) -> bool:
        return self.modes.in_front(self.mode)

    def _width(self) -> tuple[int, float]:
        """The dock's width, and what that leaves of the window's."""
        window = dpg.get_viewport_client_width() / self.ui.theme.scale
        width = round(min(max(window / 2, _WIDTHS[0]), _WIDTHS[1]))
        return width, window - width

    def hides_panel(self) -> bool:
        return self.showing() and self._width()[1] < _BESIDE

    def build(self) -> None:
        ui, px = self.ui, self.ui.px
        self._dock = self.layout.dock("editor panel", "right", self._width()[0], self.showing)
        with inside(self._dock.tag):
            ui.made_when(lambda: self.layer.entry is not None, self._text_choice)
            self._toolbar()
            ui.made_when(lambda: self._reference, partial(add_reference, ui, px(_REFERENCE)))
            self.box = CodeBox(ui, self.code)
            ui.shown_when(ui.rebuilt(self._slider_grid, self._sliders), lambda: all(self._slider_grid()))
        ui.watch(
            self.box.window,
            lambda: self._sliders_height() and self._sliders_height() + px(6),
            lambda below: dpg.configure_item(self.box.window, height=-below),
        )

    def _toolbar(self) -> None:
        ui, editing, code = self.ui, self.editing, self.code
        with dpg.group(horizontal=True):
            step = ui.button(
                "step", partial(self._show_step, True), name="only the step",
                on=lambda: code.buffer.only_step, hint="Only the maths of each step",
            )  # fmt: skip
            ui.button(
                "whole preset", partial(self._show_step, False), on=lambda: not code.buffer.only_step,
                hint=self.workspace.actions.hint("With its fields, sliders and views", "editor.whole"),
            )  # fmt: skip
            ui.choice(
                "show", lambda: [_NOTHING, *self.layer.temporaries], self._shown,
                partial(setattr, self, "temporary"), name="temporary", width=180,
                hint="Shows any value that the step names beside the picture",
            )  # fmt: skip
            ui.button(
                f"{icons.BOOK_OPEN} functions", self._toggle_reference, on=lambda: self._reference, flat=True
            )
            icon = partial(ui.button, flat=True, width=ui.px(28))
            revert = icon(
                icons.UNDO_2, self.shown.revert, name="revert", hint="Revert to the text as it was opened"
            )
            discard = icon(
                icons.TRASH_2, editing.discard, name="discard", hint="Revert, and delete this draft"
            )
            again = icon(
                icons.HISTORY, editing.restore_draft, name="earlier draft",
                hint="An earlier draft. Each click goes one further back",
            )  # fmt: skip
        ui.shown_when(step, lambda: code.buffer.only_step or tokens.scan(code.buffer.text).step is not None)
        ui.shown_when(discard, lambda: editing.edited)
        ui.shown_when(revert, lambda: self.shown.edited)
        ui.shown_when(again, lambda: editing.earlier_draft is not None)

    def _show_step(self, only: bool) -> None:
        self.code.show_step(only)
        self.box.focus()

    def _toggle_whole(self) -> None:
        self.code.show_step(not self.code.buffer.only_step)

    def _text_choice(self) -> None:
        """Add the list of what can be edited in a stack: each layer's preset, or the stack's own text."""
        layers = self.workspace.layers

        def options() -> list[str]:
            return [
                *(name for name, each in reversed(list(layers.all.items())) if each.kind == "preset"),
                _WHOLE,
            ]

        def choose(name: str) -> None:
            self.shown.whole = name == _WHOLE
            layers.select(self.layer.name if self.shown.whole else name)

        def chosen() -> str:
            return self.layer.name if self.shown.is_a_layer else _WHOLE

        self.ui.choice("layer", options, chosen, choose, name="edited layer", width=210)

    def _slider_grid(self) -> tuple[int, int]:
        """Rows and columns for the sliders, which move in here while the side panel has no room."""
        if not (self._dock.box and self.hides_panel()):
            return 0, 0
        columns = max(1, int((self._dock.box.width / self.ui.theme.scale - 28) // (PANEL_WIDTH + 6)))
        return math.ceil(len(self.layer.params) / columns), columns

    def _sliders_height(self) -> int:
        """Part of a row shows of those that are scrolled to."""
        rows = self._slider_grid()[0]
        return self.ui.px((rows if rows <= _SLIDER_ROWS else _SLIDER_ROWS - 0.4) * (ROW + 6))

    def _sliders(self) -> None:
        rows, columns = self._slider_grid()
        if rows:
            with dpg.child_window(border=False, height=self._sliders_height()) as window:
                add_parameter_controls(self.context, columns)
            self.ui.watch(  # one that was just made is the last, so scroll to the end
                window,
                lambda: self.code.new_slider in self.layer.params and self.code.new_slider,
                lambda name: name and dpg.set_y_scroll(window, -1),
            )

    def _toggle_reference(self) -> None:
        self._reference = not self._reference

    def tick(self, seconds: float) -> None:
        self._dock.size = self._width()[0]
        if self._dock.box:
            self.box.tick(seconds)
        if value := self._value():
            self._extremes.update(value)

    def _range(self, value: Operand) -> str:
        if not self._extremes.value:
            return "…"
        low, high = map(number, self._extremes.value)
        return low if value.type.domain is Domain.SCALAR and low == high else f"{low} to {high}"

    def _shown(self) -> str:
        return self.temporary if self.temporary in self.layer.temporaries else _NOTHING

    def _on_stage(self) -> str:
        """The temporary that is pointed at, or else the one that was chosen."""
        pointed = self.box.pointed_at if self.showing() else None
        return pointed.name if pointed and pointed.name in self.layer.temporaries else self.temporary

    def _value(self) -> Operand | None:
        return self.layer.temporaries.get(self._on_stage()) if self.is_open() else None

    def panes(self, panes: list[Pane]) -> list[Pane]:
        if (value := self._value()) is None:
            return panes
        self.stage.arrangement = geometry.grid
        name = f"|{self._on_stage()}|" if value.type.complex else self._on_stage()
        title = f"{name} = {self._range(value)}"
        space = "field" if value.type.domain is Domain.FIELD else "temporary spectrum"
        return [*panes[:1], Pane("temporary value", title, inspection.any_view(value), space=space)]
