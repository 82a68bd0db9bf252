"""The live editor: the preset's text in a dock, any temporary on the stage, and the watch on its file."""

import math
import time
from functools import partial
from pathlib import Path

import dearpygui.dearpygui as dpg

from playground.analysis import inspection
from playground.core.ir.types import Domain
from playground.core.language.source import PresetError
from playground.core.language.vectors import Operand
from playground.ui import geometry, icons, theme
from playground.ui.actions import Action
from playground.ui.controls.parameters import add_parameter_controls
from playground.ui.feature import Context, Feature
from playground.ui.lab.code_box import CodeBox
from playground.ui.lab.editing import Editing
from playground.ui.lab.reference import add_reference
from playground.ui.modes import Mode
from playground.ui.panes import Pane
from playground.ui.readout import Readout
from playground.ui.widgets import PANEL_WIDTH, ROW, inside, number

WIDTH = 860  # a line of a built-in preset all but fits
_BESIDE = 700  # the least that holds both the side panel and the stage
_PAUSE = 0.5  # seconds after the last key, so that a half-typed word is not reported
_BETWEEN_POLLS = 0.15
_RECENT = 24 * 3600  # seconds for which a draft is offered whatever preset the window opens on
_NOTHING = "no temporary"
_FOOTER, _REFERENCE = 84, 240
_SLIDER_ROWS = 4  # any more are scrolled to


class Editor(Feature):
    mode = Mode.EDITOR

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.editing = Editing(self.client, self.workers, context.switcher)
        self.temporary = _NOTHING
        self._reference = False
        self._due: float | None = None  # seconds until what was typed is tried
        self._since_poll = 0.0
        self._file = self.settings.file  # whose drafts have been offered
        self._extremes = Readout[tuple[float, float]](self.client, _BETWEEN_POLLS)

    def actions(self) -> list[Action]:
        return [
            Action(
                "editor", "Edit the preset", self.toggle, "E", "Lab", icons.CODE,
                on=self.is_open, divides=True,
            ),
            Action(
                "restore_draft", "Restore a draft", self._restore_draft, "Shift+E", "Lab",
                enabled=lambda: self._best_draft() is not None,
            ),
        ]  # fmt: skip

    def _best_draft(self) -> Path | None:
        """This preset's, or else, unless it is being edited, the newest of another."""
        editing = self.editing
        if editing.earlier_draft or editing.edited:
            return editing.earlier_draft
        own = editing.drafts.newest_first(self.settings.file)
        return next((path for path in editing.drafts.newest_first() if path not in own), None)

    def _restore_draft(self) -> None:
        if not (path := self._best_draft()):
            return
        self.modes.open(self.mode)
        if path == self.editing.earlier_draft:
            self.editing.take_up(path)
        else:
            draft = self.editing.drafts[path]
            switcher, source = self.context.switcher, Path(draft.path) if draft.path else None
            switcher.source = source or switcher.source
            switcher.load(lambda: draft.base, draft.file, source, then=partial(self.editing.take_up, path))

    def _offer_draft(self, *, of_any: bool) -> None:
        if (path := self._best_draft()) and not (Mode.DEMO in self.modes or Mode.TOUR in self.modes):
            draft = self.editing.drafts[path]
            if path == self.editing.earlier_draft or (of_any and time.time() - draft.written < _RECENT):
                offer = f"{self.key('restore_draft')} restores your unsaved draft of {draft.file}"
                self.notices.log(offer)
                self.notices.offer(offer)

    def showing(self) -> bool:
        return self.modes.in_front(self.mode)

    def hides_panel(self) -> bool:
        return self.showing() and dpg.get_viewport_client_width() < self.ui.px(WIDTH + _BESIDE)

    def build(self) -> None:
        ui, px, editing = self.ui, self.ui.px, self.editing
        self._dock = self.layout.dock("editor panel", "right", WIDTH, self.showing, no_scrollbar=True)
        with inside(self._dock.tag):
            ui.shown_when(ui.rebuilt(self._slider_grid, self._sliders), lambda: all(self._slider_grid()))
            with dpg.group(horizontal=True):
                ui.choice(
                    "show", lambda: [_NOTHING, *self.preset.temporaries], self._shown,
                    partial(setattr, self, "temporary"), name="temporary", width=210,
                    hint="Any value that the step names",
                )  # fmt: skip
                ui.button(f"{icons.BOOK_OPEN} functions", self._toggle_reference, on=lambda: self._reference)
                revert = ui.button(
                    f"{icons.UNDO_2} revert", editing.revert, hint="Back to the text as it was opened"
                )
                discard = ui.button(
                    icons.TRASH_2, editing.discard, name="discard", hint="Revert, and delete this draft"
                )
                again = ui.button(
                    f"{icons.HISTORY} earlier draft",
                    self._restore_draft,
                    hint="Each click goes one further back",
                )
            ui.shown_when(discard, lambda: editing.edited)
            ui.shown_when(revert, lambda: editing.edited)
            ui.shown_when(again, lambda: editing.earlier_draft is not None)
            ui.made_when(lambda: self._reference, partial(add_reference, ui, px(_REFERENCE)))
            self.code = CodeBox(ui, self._typed)
            dpg.configure_item(self.code.window, height=-px(_FOOTER))
            self._footer()
        ui.watch(self.code.window, lambda: editing.text, self.code.show)
        ui.watch(self.code.window, self._wrong_line, self.code.mark)
        self.workers.loader.after(partial(self._offer_draft, of_any=True))

    def _slider_grid(self) -> tuple[int, int]:
        """Rows and columns for the sliders, which move in here while the side panel has no room."""
        if not (self._dock.box and self.hides_panel()):
            return 0, 0
        columns = max(1, int((self._dock.box.width / self.ui.theme.scale - 28) // (PANEL_WIDTH + 6)))
        return math.ceil(len(self.preset.params) / columns), columns

    def _sliders(self) -> None:
        rows, columns = self._slider_grid()
        if rows:
            with dpg.child_window(border=False, height=self.ui.px(min(rows, _SLIDER_ROWS) * (ROW + 6))):
                add_parameter_controls(self.context, columns)

    def _footer(self) -> None:
        ui, px = self.ui, self.ui.px
        with dpg.child_window(border=False, height=px(_FOOTER - 38)):
            message = ui.text(self.message, wrap=0, user_data="editor message")
        ui.watch(
            message,
            lambda: (
                theme.DANGER if self.editing.problem else theme.ACCENT if self.preset.warnings else theme.DIM
            ),
            lambda color: dpg.configure_item(message, color=color),
        )
        with dpg.group(horizontal=True):
            self.title_box = dpg.add_input_text(
                hint="A name for your version",
                width=-px(190),
                on_enter=True,
                callback=lambda: self._save(),
                user_data="preset title",
            )
            ui.button(f"{icons.SAVE} save as my preset", self._save, width=-1)

    def _toggle_reference(self) -> None:
        self._reference = not self._reference

    def message(self) -> str:
        problem, path = self.editing.problem, self.editing.path
        if isinstance(problem, PresetError):
            return f"Line {problem.line}: {problem.reason}\nThe last good version is still running."
        if problem:
            return str(problem)
        if self.preset.warnings:
            return "\n".join(self.preset.warnings)
        watching = (
            f"\nWatching {self.ui.fitted(str(path), self.ui.px(WIDTH - 120), keep_end=True)}" if path else ""
        )
        return f"Edits take over as you type, and the fields carry on.{watching}"

    def _wrong_line(self) -> int | None:
        return self.editing.problem.line if isinstance(self.editing.problem, PresetError) else None

    def _typed(self, text: str) -> None:
        self.editing.type(text)
        self._due = _PAUSE

    def _save(self) -> None:
        title = dpg.get_value(self.title_box).strip() or f"My {self.preset.title}"
        self._due = None
        self.editing.save_as(title, self._saved)

    def _saved(self, path: Path) -> None:
        self.notices.saved(path)
        dpg.set_value(self.title_box, "")

    def tick(self, seconds: float) -> None:
        self.editing.follow()
        if self._file != self.snapshot.settings.file:
            self._file = self.snapshot.settings.file
            self._offer_draft(of_any=False)
        if self._due is not None:
            self._due -= seconds
            if self._due <= 0:
                self._due = None
                self.editing.edit(self.editing.text)
        self._since_poll += seconds
        if self._since_poll >= _BETWEEN_POLLS:
            self._since_poll = 0
            self.editing.poll(self._report_reload)
        if value := self._value():
            self._extremes.update(inspection.extremes, value)

    def _range(self, value: Operand) -> str:
        if not self._extremes.value:
            return "…"
        low, high = map(number, self._extremes.value)
        return low if value.type.domain is Domain.SCALAR and low == high else f"{low} to {high}"

    def _report_reload(self) -> None:
        if line := self._wrong_line():
            self.code.scroll_to(line)
        if self.editing.problem:
            self.notices.error(self.editing.problem)
        else:
            self.notices.toast(f"Reloaded {self.snapshot.settings.file}")

    def _shown(self) -> str:
        return self.temporary if self.temporary in self.preset.temporaries else _NOTHING

    def _value(self) -> Operand | None:
        return self.preset.temporaries.get(self.temporary) if self.is_open() else None

    def panes(self, panes: list[Pane]) -> list[Pane]:
        if (value := self._value()) is None:
            return panes
        self.stage.arrangement = geometry.grid
        name = f"|{self.temporary}|" if value.type.complex else self.temporary
        space = "field" if value.type.domain is Domain.FIELD else "temporary spectrum"
        return [
            *panes[:1],
            Pane(
                "temporary value", f"{name} = {self._range(value)}", inspection.any_view(value), space=space
            ),
        ]
