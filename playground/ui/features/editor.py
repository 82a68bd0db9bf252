"""The live editor: the preset's text in a dock, the list of functions, and any temporary on the stage."""

import math
import re
from collections.abc import Callable
from functools import partial

import dearpygui.dearpygui as dpg

from playground.analysis import inspection
from playground.core.ir.types import Domain
from playground.core.ir.vectors import Operand
from playground.core.language.library import FUNCTIONS, VALUES
from playground.core.language.source import PresetError
from playground.ui import geometry, icons, theme
from playground.ui.feature import Feature, WindowContext
from playground.ui.features.parameters import add_parameter_controls
from playground.ui.panes import Pane
from playground.ui.theme import Item
from playground.ui.widgets import PANEL_WIDTH, ROW, Widgets, inside, number
from playground.workspace.actions import Action
from playground.workspace.modes import Mode

_PADDING = 6
_SPARE_LINES, _LEAST_LINES = 3, 29  # so that a click below a short text still lands in the box
_USAGE_WIDTH, _HELP_WIDTH = 300, 500
_SYNTAX = {
    "def name(a, width=4): return ...": "A function of your own, for the step, the starts and the views.",
    "for k in [1, 2, 4]: ...": "A loop over a range, a list or a vector's channels. It is unrolled.",
    "[f(k) for k in range(3)]": "A list comprehension, which makes a vector.",
    "range(start, stop, step)": "Whole numbers for a loop. They are constants, not parameters.",
    "len(c)": "How many channels a vector has.",
    "enumerate(c)": "Each channel with its index, for a loop.",
    "zip(c, d)": "The channels of several vectors side by side, for a loop.",
    "if ...: ... else: ...": "Branches on a constant. For a test that differs from cell to cell, use where.",
    "has(photo)": "Whether an input has been given a picture or an array.",
    "[r, g, b]": "A vector of channels, such as a colour. Every function acts on each.",
    "c[0], c[1:3]": "One channel of a vector, or a slice of them. p, q = c unpacks it.",
    "W @ c": "A matrix (a nested list, or an array input) times a vector.",
}
WIDTH = 860  # a line of a built-in preset all but fits
_BESIDE = 700  # the least that holds both the side panel and the stage
_NOTHING = "no temporary"
_WHOLE = "the whole stack"
_FOOTER, _REFERENCE = 52, 240
_SLIDER_ROWS = 4  # any more are scrolled to


class CodeBox:
    """A text box for code, with line numbers and a mark on the line that is wrong.

    Dear PyGui does not say how far a box has scrolled, so a window scrolls it and the numbers together.
    """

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
        """Show another text, in a new box: one that has the keys would put its own copy back."""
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


def entries(query: str) -> dict[str, list[tuple[str, str]]]:
    """The functions, values and syntax that match a query, by group: each one's usage and help."""
    rows = [(each.group, each.usage, each.help) for each in FUNCTIONS.values()]
    rows += [("Values", name, each.help) for name, each in VALUES.items()]
    rows += [("Syntax", usage, help) for usage, help in _SYNTAX.items()]
    groups: dict[str, list[tuple[str, str]]] = {}
    for group, usage, help in rows:
        if all(word in f"{group} {usage} {help}".casefold() for word in query.casefold().split()):
            groups.setdefault(group, []).append((usage, help))

    # A word such as "for" is in half the descriptions, so what is named by it comes first.
    def named(row: tuple[str, str]) -> bool:
        return re.split(r"\W", row[0])[0].casefold() == query.strip().casefold() != ""

    ranked = {group: sorted(rows, key=named, reverse=True) for group, rows in groups.items()}
    return dict(sorted(ranked.items(), key=lambda group: named(group[1][0]), reverse=True))


def add_reference(ui: Widgets, height: int) -> None:
    search = dpg.add_input_text(hint="Search the functions and values", width=-1, user_data="function search")

    def fill() -> None:
        found = entries(dpg.get_value(search))
        for group, rows in found.items():
            ui.heading(group)
            for usage, help in rows:
                with dpg.group(horizontal=True, xoffset=ui.px(_USAGE_WIDTH)):
                    ui.text(usage, theme.ACCENT, ui.theme.code, wrap=ui.px(_USAGE_WIDTH - 16))
                    ui.text(help.replace("`", ""), theme.DIM, wrap=ui.px(_HELP_WIDTH))
        if not found:
            ui.text("Nothing matches.", theme.DIM)

    with dpg.child_window(height=height - ui.px(ROW + 6), border=False):
        ui.rebuilt(lambda: dpg.get_value(search), fill)


class Editor(Feature):
    mode = Mode.EDITOR

    def __init__(self, context: WindowContext) -> None:
        super().__init__(context)
        self.editing, self.shown = self.workspace.editing, self.workspace.layer_text
        self.editing.reloaded = self._scroll_to_fault
        self.temporary = _NOTHING
        self._reference = False
        self._extremes = self.workspace.readings.extremes

    def actions(self) -> list[Action]:
        return [
            Action(
                "editor", "Edit the preset", self.toggle, "E", "Lab", icons.CODE,
                on=self.is_open, divides=True,
            ),
            Action(
                "restore_draft", "Restore a draft", self.editing.restore_draft, "Shift+E", "Lab",
                enabled=lambda: self.editing.best_draft() is not None,
            ),
        ]  # fmt: skip

    def showing(self) -> bool:
        return self.modes.in_front(self.mode)

    def hides_panel(self) -> bool:
        return self.showing() and dpg.get_viewport_client_width() < self.ui.px(WIDTH + _BESIDE)

    def build(self) -> None:
        ui, px, editing = self.ui, self.ui.px, self.editing
        self._dock = self.layout.dock("editor panel", "right", WIDTH, self.showing, wheel=True)
        with inside(self._dock.tag):
            ui.shown_when(ui.rebuilt(self._slider_grid, self._sliders), lambda: all(self._slider_grid()))
            ui.made_when(lambda: self.layer.entry is not None, self._text_choice)
            with dpg.group(horizontal=True):
                ui.choice(
                    "show", lambda: [_NOTHING, *self.layer.temporaries], self._shown,
                    partial(setattr, self, "temporary"), name="temporary", width=210,
                    hint="Any value that the step names",
                )  # fmt: skip
                ui.button(f"{icons.BOOK_OPEN} functions", self._toggle_reference, on=lambda: self._reference)
                revert = ui.button(
                    f"{icons.UNDO_2} revert", self.shown.revert, hint="Back to the text as it was opened"
                )
                discard = ui.button(
                    icons.TRASH_2, editing.discard, name="discard", hint="Revert, and delete this draft"
                )
                again = ui.button(
                    f"{icons.HISTORY} earlier draft",
                    editing.restore_draft,
                    hint="Each click goes one further back",
                )
            ui.shown_when(discard, lambda: editing.edited)
            ui.shown_when(revert, lambda: self.shown.edited)
            ui.shown_when(again, lambda: editing.earlier_draft is not None)
            ui.made_when(lambda: self._reference, partial(add_reference, ui, px(_REFERENCE)))
            self.code = CodeBox(ui, self.shown.type)
            dpg.configure_item(self.code.window, height=-px(_FOOTER))
            self._footer()
        ui.watch(self.code.window, lambda: self.shown.text, self.code.show)
        ui.watch(self.code.window, lambda: self.shown.wrong_line, self.code.mark)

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

    def _sliders(self) -> None:
        rows, columns = self._slider_grid()
        if rows:
            with dpg.child_window(border=False, height=self.ui.px(min(rows, _SLIDER_ROWS) * (ROW + 6))):
                add_parameter_controls(self.context, columns)

    def _footer(self) -> None:
        ui, px = self.ui, self.ui.px
        with dpg.child_window(border=False, height=px(_FOOTER - 6)):
            message = ui.text(self.message, wrap=0, user_data="editor message")
        ui.watch(
            message,
            lambda: (
                theme.DANGER if self.editing.problem else theme.ACCENT if self.preset.warnings else theme.DIM
            ),
            lambda color: dpg.configure_item(message, color=color),
        )

    def _toggle_reference(self) -> None:
        self._reference = not self._reference

    def message(self) -> str:
        problem, path = self.editing.problem, self.editing.path
        if isinstance(problem, PresetError):
            line = "Line" if problem.file == self.shown.file else f"In {problem.file}, line"
            return f"{line} {problem.line}: {problem.reason}\nThe last good version is still running."
        if problem:
            return str(problem)
        if self.preset.warnings:
            return "\n".join(self.preset.warnings)
        watching = (
            f"\nWatching {self.ui.fitted(str(path), self.ui.px(WIDTH - 120), keep_end=True)}" if path else ""
        )
        return f"Edits take over as you type, and the fields carry on.{watching}"

    def tick(self, seconds: float) -> None:
        if value := self._value():
            self._extremes.update(value)

    def _range(self, value: Operand) -> str:
        if not self._extremes.value:
            return "…"
        low, high = map(number, self._extremes.value)
        return low if value.type.domain is Domain.SCALAR and low == high else f"{low} to {high}"

    def _scroll_to_fault(self) -> None:
        if line := self.shown.wrong_line:
            self.code.scroll_to(line)

    def _shown(self) -> str:
        return self.temporary if self.temporary in self.layer.temporaries else _NOTHING

    def _value(self) -> Operand | None:
        return self.layer.temporaries.get(self.temporary) if self.is_open() else None

    def panes(self, panes: list[Pane]) -> list[Pane]:
        if (value := self._value()) is None:
            return panes
        self.stage.arrangement = geometry.grid
        name = f"|{self.temporary}|" if value.type.complex else self.temporary
        title = f"{name} = {self._range(value)}"
        space = "field" if value.type.domain is Domain.FIELD else "temporary spectrum"
        return [*panes[:1], Pane("temporary value", title, inspection.any_view(value), space=space)]
