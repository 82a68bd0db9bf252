"""The spectrum pane's zoom and window, which follow what it shows until the user takes the zoom over."""

from dataclasses import replace

from playground.analysis.analyser import Analyser
from playground.analysis.framing import Framing, framing
from playground.core.ir.graph import Node
from playground.engine.engine import Engine
from playground.ui.feature import Context
from playground.ui.panes import Pane
from playground.ui.readout import Readout

SPECTRUM = "live spectrum"  # the pane's name, and the space that it shares with the analyser's
_BETWEEN_READINGS = 0.4  # seconds
_PATIENCE = 1.2  # seconds for which a change must be called for, so that a passing flash moves nothing
_GLIDE = 0.15  # seconds in which most of a change of zoom is made


def _read(engine: Engine, analyser: Analyser, value: Node, subject: object) -> tuple[object, Framing | None]:
    return subject, framing(engine, analyser, value)


class SpectrumFit:
    """Ask for `pane` in each frame that has one, and `tick` in every frame."""

    def __init__(self, context: Context, name: str, *, picks_window: bool) -> None:
        self._client, self._stage = context.client, context.stage
        self._name, self._picks_window = name, picks_window
        self._readings = Readout[tuple[object, Framing | None]](self._client, _BETWEEN_READINGS)
        self._subject: object = None
        self._zoom: float | None = None
        self._window = "none"
        self._called_for = 0.0

    def pane(self, title: str, analyser: Analyser, value: Node) -> Pane:
        if self._picks_window:
            analyser = replace(analyser, window=self._window)
        if self._showing():
            self._readings.update(_read, analyser, value, self._subject)
        space = SPECTRUM if analyser.centred else self._name
        return Pane(self._name, title, analyser.view(value), analyser.controls, space, analyser.legend)

    def _showing(self) -> bool:
        return any((each.pane.name, each.pane.space) == (self._name, SPECTRUM) for each in self._stage.placed)

    def tick(self, seconds: float) -> None:
        settings, pan_zoom = self._client.settings, self._stage.pan_zooms[SPECTRUM]
        subject = (settings.preset.name, settings.shape)
        if subject != self._subject:
            pan_zoom.by_hand &= self._subject is None
            self._subject, self._zoom = subject, None
        if not self._showing():
            self._zoom = None
            return
        read_of, found = self._readings.value or (None, None)
        over = self._stage.pointer.over
        aimed_at = over is not None and over.pane.name == self._name
        if found and read_of == subject and not (aimed_at and self._zoom):
            self._follow(found, seconds)
        if self._zoom and not pan_zoom.by_hand:
            rows, cols = settings.shape
            left = self._zoom / pan_zoom.zoom
            zoom = self._zoom if abs(left - 1) < 0.01 else pan_zoom.zoom * left ** min(1, seconds / _GLIDE)
            pan_zoom.look_at(((cols // 2 + 0.5) / cols, (rows // 2 + 0.5) / rows), zoom)

    def _follow(self, found: Framing, seconds: float) -> None:
        wanted = (found.zoom_after(self._zoom), found.window_after(self._window))
        self._called_for = 0 if wanted == (self._zoom, self._window) else self._called_for + seconds
        if self._zoom is None or self._called_for > _PATIENCE:
            (self._zoom, self._window), self._called_for = wanted, 0
