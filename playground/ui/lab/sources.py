"""What the analyser looks at: a field, the user's picture, a moving generator or an expression."""

import dearpygui.dearpygui as dpg

from playground.analysis import inspection
from playground.analysis.analyser import GENERATORS, as_signal
from playground.engine.session import picture_node
from playground.ir.graph import Node, lift
from playground.language import vectors, views
from playground.language.preset import Field, View
from playground.language.source import PresetError
from playground.ui import theme
from playground.ui.feature import Context
from playground.ui.widgets import PANEL_WIDTH

PICTURE, EXPRESSION = "Your picture", "An expression"
_EXAMPLE = "sin(90 * r + 5 * theta - t)"


class Sources:
    def __init__(self, context: Context) -> None:
        self._client, self._ui, self._actions = context.client, context.ui, context.actions
        self._chosen = ""
        self._typed = self._good = _EXAMPLE
        self._problem = ""
        self._made: tuple[object, Node] | None = None  # the value, with all that it was made from

    def _fields(self) -> dict[str, Field]:
        """Those that the step changes come first: a lesson's result, not the picture that it is made from."""
        preset = self._client.settings.preset
        return {f"Field {name}": preset.fields[name] for name in (*preset.changing, *preset.fields)}

    def options(self) -> list[str]:
        return [*self._fields(), PICTURE, *GENERATORS, EXPRESSION]

    def choose(self, name: str) -> None:
        self._chosen = name
        if self.name != name:  # there is no picture yet
            self._actions["open"].run()

    @property
    def name(self) -> str:
        options = self.options()
        missing = self._chosen not in options or (
            self._chosen == PICTURE and not self._client.settings.pictures
        )
        return options[0] if missing else self._chosen

    @property
    def field(self) -> Field | None:
        return self._fields().get(self.name)

    @property
    def value(self) -> Node:
        settings = self._client.settings
        key = (settings.preset, tuple(settings.pictures), self.name, self._typed)
        if not self._made or self._made[0] != key:
            self._made = key, self._make()
        return self._made[1]

    @property
    def view(self) -> View:
        if self.field and (name := inspection.plain_view_of(self._client.settings.preset, self.field.name)):
            return self._client.settings.view(name)
        if self.name in GENERATORS:
            return views.default_view(self.name, self.value, None, inspection.COLORS)
        return inspection.any_view(as_signal(self.value))

    def _make(self) -> Node:
        if self.field:
            return self.field.signal
        if self.name == PICTURE:
            return picture_node(next(iter(self._client.settings.pictures)))
        if self.name in GENERATORS:
            return GENERATORS[self.name]()
        self._problem = ""
        # The last good expression stays up, unless it named something of a preset that has gone.
        for text in (self._typed, self._good):
            try:
                value = vectors.signal(self._client.settings.preset.expression(text))
            except PresetError as error:
                self._problem = self._problem or error.reason
            else:
                self._good = text
                return value
        return lift(0)

    def _type(self, text: str) -> None:
        self._typed = text

    def panel(self) -> None:
        ui = self._ui
        ui.choice("source", self.options, lambda: self.name, self.choose)
        with dpg.group() as typing:
            box = dpg.add_input_text(
                default_value=self._typed, width=ui.px(PANEL_WIDTH), on_enter=True,
                callback=lambda _, text: self._type(text), user_data="expression",
            )  # fmt: skip
            dpg.bind_item_font(box, ui.theme.code)
            ui.shown_when(ui.paragraph(lambda: self._problem, theme.DANGER), lambda: bool(self._problem))
            ui.shown_when(
                ui.paragraph("In x, y, t and the fields. Enter shows it."), lambda: not self._problem
            )
        ui.shown_when(typing, lambda: self.name == EXPRESSION)
