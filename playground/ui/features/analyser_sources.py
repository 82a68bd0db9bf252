"""What the analyser looks at: a field, the user's picture or camera, a generator or an expression."""

import dearpygui.dearpygui as dpg

from playground.analysis import inspection
from playground.analysis.analyser import GENERATORS, as_signal
from playground.core.ir import vectors
from playground.core.ir.graph import Node, lift
from playground.core.ir.system import Field, View
from playground.core.ir.vectors import Operand
from playground.core.language import views
from playground.core.language.source import PresetError
from playground.engine.session import picture_node
from playground.live.cameras import CAMERA, SCREEN, LiveFrame
from playground.live.pictures import is_running_user_video
from playground.media.movies import MovieFrame
from playground.ui import theme
from playground.ui.feature import WindowContext
from playground.ui.widgets import PANEL_WIDTH

PICTURE, VIDEO, EXPRESSION = "Your picture", "A video", "An expression"
_DEVICES = {CAMERA: "The camera", SCREEN: "The screen"}
# What can be in a picture input, and the action that puts it there.
_GIVEN = {PICTURE: "open", VIDEO: "open", **{title: kind for kind, title in _DEVICES.items()}}
_EXAMPLE = "sin(90 * r + 5 * theta - t)"


class Sources:
    def __init__(self, context: WindowContext) -> None:
        self._client, self._ui, self._actions = context.client, context.ui, context.actions
        self._chosen = self._channel = ""
        self._typed = self._good = _EXAMPLE
        self._problem = ""
        self._made: tuple[object, Operand, Node] | None = (
            None  # the source and its signal, with all that it was made from
        )

    def _fields(self) -> dict[str, Field]:
        """Those that the step changes come first: a lesson's result, not the picture that it is made from."""
        preset = self._client.settings.preset
        return {f"Field {name}": preset.fields[name] for name in (*preset.changing, *preset.fields)}

    def options(self) -> list[str]:
        return [*self._fields(), *_GIVEN, *GENERATORS, EXPRESSION]

    def choose(self, name: str) -> None:
        self._chosen = name
        if (
            name in _GIVEN
            and self.name != name
            and not ((action := self._actions[_GIVEN[name]]).on or bool)()
        ):
            action.run()

    @property
    def name(self) -> str:
        """Until another is chosen, a video or a camera is shown as soon as it is on."""
        options = self.options()
        if self._chosen in options and self._chosen not in _GIVEN:
            return self._chosen
        given = self._client.settings.inputs.get(self._input())
        if not (self._chosen in _GIVEN or is_running_user_video(given)) or not self._picture():
            return options[0]
        if isinstance(given, LiveFrame) and given.is_live:
            return _DEVICES[given.kind]
        return VIDEO if isinstance(given, MovieFrame) else PICTURE

    @property
    def field(self) -> Field | None:
        return self._fields().get(self.name)

    def _input(self) -> str:
        """The first picture input that has been given anything."""
        settings = self._client.settings
        pictures = (name for name, each in settings.preset.inputs.items() if each.kind == "picture")
        return next((name for name in pictures if name in settings.inputs), "")

    def _picture(self) -> Operand | None:
        settings = self._client.settings
        if name := self._input():
            return settings.preset.scope[name]
        return next(map(picture_node, settings.pictures), None)

    def _current(self) -> tuple[Operand, Node]:
        settings = self._client.settings
        key = (settings.preset, tuple(settings.pictures), self.name, self._typed)
        if not self._made or self._made[0] != key:
            self._made = key, (whole := self._make()), vectors.signal(whole)
        return self._made[1:]

    def _channels(self) -> dict[str, Node]:
        """What can be analysed of the source: first all of it, and then each channel of a vector."""
        whole, signal = self._current()
        if isinstance(whole, Node):
            return {"all": signal}
        if len(whole) == 3:
            return dict(zip(("brightness", "red", "green", "blue"), (signal, *whole.channels), strict=True))
        return {"their mean": signal} | {str(index): each for index, each in enumerate(whole.channels)}

    @property
    def channel(self) -> str:
        channels = self._channels()
        return self._channel if self._channel in channels else next(iter(channels))

    @property
    def title(self) -> str:
        return self.name if self.value is self._current()[1] else f"{self.name}, channel {self.channel}"

    @property
    def value(self) -> Node:
        return self._channels().get(self._channel) or self._current()[1]

    @property
    def view(self) -> View:
        whole, signal = self._current()
        if self.value is not signal:
            return inspection.any_view(as_signal(self.value))
        if self.field and (name := inspection.plain_view_of(self._client.settings.preset, self.field.name)):
            return self._client.settings.view(name)
        if self.name in GENERATORS:
            return views.default_view(self.name, self.value, None, inspection.COLORS)
        return inspection.any_view(as_signal(whole) if isinstance(whole, Node) else whole)

    def _make(self) -> Operand:
        if self.field:
            return self.field.value
        if self.name in _GIVEN and (picture := self._picture()):
            return picture
        if self.name in GENERATORS:
            return GENERATORS[self.name]()
        self._problem = ""
        # The last good expression stays up, unless it named something of a preset that has gone.
        for text in (self._typed, self._good):
            try:
                value = self._client.settings.preset.expression(text)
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
        with dpg.group() as channels:
            ui.choice(
                "channel", lambda: list(self._channels()), lambda: self.channel,
                lambda name: setattr(self, "_channel", name), hint="A painted mask acts on all of them",
            )  # fmt: skip
        ui.shown_when(channels, lambda: len(self._channels()) > 1)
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
