"""The analyser's model: the source that it looks at, and the loop's predicted gain."""

from collections.abc import Callable
from concurrent.futures import CancelledError
from contextlib import suppress
from dataclasses import replace

from playground.analysis import inspection
from playground.analysis.analyser import GENERATORS, as_signal
from playground.analysis.gain import Gain, small_signal_gain
from playground.analysis.probe import Probe
from playground.core.ir import vectors
from playground.core.ir.graph import Node, as_node
from playground.core.ir.system import Field, View
from playground.core.ir.vectors import Operand
from playground.core.language import views
from playground.core.language.source import PresetError
from playground.engine.arrays import picture_node
from playground.errors import PlaygroundError
from playground.live.cameras import CAMERA, SCREEN, LiveFrame
from playground.live.pictures import is_running_user_video
from playground.media.movies import MovieFrame
from playground.workspace.jobs import JobQueue
from playground.workspace.part import ModelPart, Services

PICTURE, VIDEO, EXPRESSION = "Your picture", "A video", "An expression"
_DEVICES = {CAMERA: "The camera", SCREEN: "The screen"}
# What can be in a picture input, and the action that puts it there.
_GIVEN = {PICTURE: "open", VIDEO: "open", **{title: kind for kind, title in _DEVICES.items()}}
_EXAMPLE = "sin(90 * r + 5 * theta - t)"
_SETTLE = 0.2  # seconds without a change, so that dragging a slider starts one probe and not fifty
_REFRESH = (
    5.0  # seconds between looks at whether the fields' means, or a step that reads the time, have moved
)


class AnalyserSource(ModelPart):
    """What the analyser looks at: a field, the user's picture or camera, a generator or an expression."""

    def __init__(self, services: Services) -> None:
        super().__init__(services)
        self._chosen = self.chosen_channel = ""
        self.expression = self._good = _EXAMPLE
        self.problem = ""  # with the expression
        # The source and its signal, after all that they were made from.
        self._made: tuple[object, Operand, Node] | None = None

    def _fields(self) -> dict[str, Field]:
        """The layer's fields, with those that the step changes first: a lesson's result, not its picture."""
        fields = sorted(self.layer.fields.items(), key=lambda each: each[1].name not in self.preset.changing)
        return {f"Field {name}": field for name, field in fields}

    def options(self) -> list[str]:
        return [*self._fields(), *_GIVEN, *GENERATORS, EXPRESSION]

    def choose(self, name: str) -> None:
        self._chosen = name
        if name in _GIVEN and self.name != name:
            action = self.services.actions[_GIVEN[name]]
            if not action.is_on():
                action.run()

    @property
    def name(self) -> str:
        """The option that is shown. Until one is chosen, that is any video or camera that is on."""
        options = self.options()
        if self._chosen in options and self._chosen not in _GIVEN:
            return self._chosen
        given = self.settings.inputs.get(self._input())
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
        settings = self.settings
        pictures = (name for name, each in settings.preset.inputs.items() if each.kind == "picture")
        return next((name for name in pictures if name in settings.inputs), "")

    def _picture(self) -> Operand | None:
        settings = self.settings
        if name := self._input():
            return settings.preset.scope[name]
        return next(map(picture_node, settings.pictures), None)

    def _current(self) -> tuple[Operand, Node]:
        settings = self.settings
        key = (settings.preset, self.layer.name, tuple(settings.pictures), self.name, self.expression)
        if not self._made or self._made[0] != key:
            self._made = key, (whole := self._make()), vectors.signal(whole)
        return self._made[1:]

    def channels(self) -> dict[str, Node]:
        """What can be analysed of the source: first all of it, and then each channel of a vector."""
        whole, signal = self._current()
        if isinstance(whole, Node):
            return {"all": signal}
        if len(whole) == 3:
            return dict(zip(("brightness", "red", "green", "blue"), (signal, *whole.channels), strict=True))
        return {"their mean": signal} | {str(index): each for index, each in enumerate(whole.channels)}

    @property
    def channel(self) -> str:
        channels = self.channels()
        return self.chosen_channel if self.chosen_channel in channels else next(iter(channels))

    @property
    def title(self) -> str:
        return self.name if self.value is self._current()[1] else f"{self.name}, channel {self.channel}"

    @property
    def value(self) -> Node:
        return self.channels().get(self.chosen_channel) or self._current()[1]

    @property
    def view(self) -> View:
        whole, signal = self._current()
        if self.value is not signal:
            return inspection.any_view(as_signal(self.value))
        if self.field and (name := inspection.plain_view_of(self.preset, self.field.name)):
            return self.settings.view(name)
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
        self.problem = ""
        # The last good expression stays up, unless it named something of a preset that has gone.
        for text in (self.expression, self._good):
            try:
                value = self.preset.expression(text)
            except PresetError as error:
                self.problem = self.problem or error.reason
            else:
                self._good = text
                return value
        return as_node(0)


class GainEstimator(ModelPart):
    """Keeps the predicted gain up to date while it is `wanted`, on a thread of its own."""

    def __init__(self, services: Services, wanted: Callable[[], object]) -> None:
        super().__init__(services)
        self.gain: Gain | None = None
        self.reason = ""  # why there is no gain; empty while the first is being worked out
        self._wanted, self._queue = wanted, JobQueue("probe")
        self._probe: Probe | None = None  # the one that is being run
        self._last: Probe | None = None  # a copy, with no back end, of the one that was run last
        self._reading = False  # whether the engine has been asked for a probe
        self._loop: object = None
        self._settings: object = None
        self._step: int | None = None  # the one last probed with these settings
        self._wait = 0.0

    def tick(self, seconds: float) -> None:
        if not self._wanted():
            return
        now, step = self.snapshot.settings, self.snapshot.step
        loop, settings = (now.preset, now.shape), (dict(now.params), now.strokes)
        if (loop, settings) != (self._loop, self._settings):
            if loop != self._loop:
                self._last, self.gain, self.reason = None, None, ""
            self._cancel()
            self._loop, self._settings, self._wait = loop, settings, _SETTLE
        self._queue.deliver()
        if not (self._probe or self._reading):
            self._wait -= seconds
            if self._wait <= 0 and self._step != step:
                self._step, self._wait, self._reading = step, _REFRESH, True
                self.client.read(Probe.of, self._run, self._unreadable)

    def _run(self, probe: Probe) -> None:
        def estimate() -> Gain | None:
            with suppress(CancelledError):
                return small_signal_gain(probe)
            return None

        def done(gain: Gain | None, reason: str = "") -> None:
            if probe is self._probe:
                self._probe, self._last, self.gain, self.reason = None, replace(probe), gain, reason

        self._reading = False
        if self._last and probe.is_like(self._last, has_gain=self.gain is not None):
            return
        if self._step is not None:  # or the settings have changed since it was asked for
            self._probe = probe
            self._queue.run(estimate, done, lambda error: done(None, str(error)))

    def _unreadable(self, error: PlaygroundError) -> None:
        self._reading, self._last, self.gain, self.reason = False, None, None, str(error)

    def _cancel(self) -> None:
        if self._probe:
            self._probe.cancelled.set()
        self._probe = self._step = None

    def close(self) -> None:
        self._cancel()
        self._queue.close()
