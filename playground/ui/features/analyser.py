"""The analyser: a source beside its spectrum, with the painter, the readout and the radial plot."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import dearpygui.dearpygui as dpg

from playground.analysis import grid_axes, inspection, readouts
from playground.analysis.analyser import SHOWN, TONES, WINDOWS, Analyser
from playground.ui import geometry, theme
from playground.ui.feature import Feature, WindowContext
from playground.ui.features.layers import add_layer_choice
from playground.ui.features.painter import Painter
from playground.ui.features.parameters import add_parameter_controls
from playground.ui.features.radial_plot import RadialPlot
from playground.ui.features.views import SpectrumFit
from playground.ui.geometry import Point, Rect
from playground.ui.panes import Drag, Pane, PlacedPane, Tool
from playground.ui.widgets import PANEL_WIDTH
from playground.workspace.actions import Action
from playground.workspace.analyser import EXPRESSION
from playground.workspace.modes import Mode

SOURCE, SPECTRUM, KERNEL = "lab source", "lab spectrum", "lab kernel"
_RUNAWAY = 1e12  # a power far beyond that of any field that can be seen
_PLOT_SHARE = 0.3  # of the stage's height, at least


def arranged(room: Rect, count: int, aspect: float, gap: float) -> list[Rect]:
    """The places of the source and the spectrum above, of any kernel below, and last of the plot."""
    height = max(1, min(room.height * (1 - _PLOT_SHARE), (room.width - gap) / 2 / aspect))
    below = max(1, min(room.height - height - gap, max(height * 0.75, room.height * _PLOT_SHARE)))
    across = max(2 * height * aspect + gap, min(room.width, room.height))  # a tall field keeps a wide plot
    block = room.centred(across, height + gap + below)
    boxes = geometry.grid(Rect(*block[:3], height), 2, aspect, gap)
    plot = Rect(block.left, block.top + height + gap, block.width, below)
    if count > 2:
        width = min(below * aspect, block.width / 3)
        boxes.append(Rect(block.end[0] - width, plot.top, width, width / aspect).rounded())
        plot = plot._replace(width=plot.width - width - gap)
    return [*boxes, plot.rounded()]


class AnalyserView(Feature):
    mode = Mode.ANALYSER

    def __init__(self, context: WindowContext) -> None:
        super().__init__(context)
        self.analyser = Analyser()
        self.sources, self.estimator = self.workspace.analyser_source, self.workspace.estimator
        self.painter = Painter(context, lambda: self.analyser)
        self._readings = self.workspace.readings.spectrum
        self._fit = SpectrumFit(context, SPECTRUM, picks_window=False)
        self._plot_box = Rect(0, 0, 1, 1)

    @property
    def _profile(self) -> readouts.Profile | None:
        return self._readings.value and self._readings.value[0]

    @property
    def wave(self) -> readouts.Wave | None:
        """The wave under the pointer."""
        return self._readings.value and self._readings.value[1]

    def actions(self) -> list[Action]:
        return [Action("analyser", "Analyser", self.toggle, "7", "Lab", on=self.is_open)]

    def status(self) -> str:
        painted = ", ".join(sorted(self.snapshot.masked))
        return f"painted mask on {painted}" if painted else ""

    def tick(self, seconds: float) -> None:
        self._fit.tick(seconds)
        if not self.is_open():
            return
        pointer, frequency = self.stage.pointer, None
        if pointer.over and pointer.over.pane.name == SPECTRUM and pointer.over.box.holds(pointer.point):
            frequency = self.analyser.frequency_at(pointer.over.cell_at(pointer.point), pointer.over.shape)
        self._readings.update(self.analyser.plain, self.sources.value, frequency)

    def panes(self, panes: list[Pane]) -> list[Pane]:
        if not self.is_open():
            return panes
        self.stage.arrangement = self._arrange
        field, kernel = self.sources.field, []
        spectrum = self._fit.pane(f"Spectrum: {self.analyser.shown}", self.analyser, self.sources.value)
        if field and field.name in self.snapshot.masked:
            if not self.settings.is_line:  # the tint would change the height of its curve
                tinted = inspection.tinted_spectrum(spectrum.view, field, centred=self.analyser.centred)
                spectrum = replace(spectrum, view=tinted, bar_colors=spectrum.view.colors)
            kernel = [Pane(KERNEL, "Mask as a kernel", inspection.kernel_view(field), space=KERNEL)]
        return [Pane(SOURCE, self.sources.title, self.sources.view), spectrum, *kernel]

    def _arrange(self, room: Rect, count: int, aspect: float, gap: float) -> list[Rect]:
        *boxes, self._plot_box = arranged(room, count, aspect, gap)
        return boxes

    def draw(self) -> None:
        if not self.is_open():
            return
        if self.snapshot.masked and self._profile and not self._profile.power.max() < _RUNAWAY:
            box = self.stage.placed[0].box
            words = f"The boost is running away: undo it, then press {self.key('reset')}"
            self.stage.label(words, box.centred(0, 0).start, theme.DANGER, anchor=(0.5, 0.5))
        if min(self._plot_box[2:]) > self.ui.px(90):
            estimator = self.estimator if self.sources.field else None
            cursor = self.wave.frequency if self.wave else None
            RadialPlot(self.ui, self._plot_box, max(self.snapshot.settings.shape)).draw(
                self._profile, estimator, cursor
            )

    def tools(self) -> list[Tool]:
        return [Tool(lambda pane: pane.name == SPECTRUM, self._drag, self._hover)]

    def _drag(self, drag: Drag) -> None:
        if self.sources.field:
            self.painter.paint(self.sources.field.name, drag)
        elif drag.began:
            self.notices.toast("To paint on a spectrum, make one of the fields the source")

    def _hover(self, placed: PlacedPane, cell: Point) -> None:
        if self.sources.field:
            self.painter.draw_cursor(placed, cell)
        if self.readout:
            self.stage.sign(self.readout, theme.TEXT)

    @property
    def readout(self) -> str:
        if (wave := self.wave) is None:
            return ""
        return wave.words(grid_axes.cell_size(self.settings), on_line=self.settings.is_line)

    def panel(self) -> None:
        ui = self.ui
        self.context.panel_title("Analyser", self.mode)
        add_layer_choice(self.context)
        self._source_controls()
        ui.heading("Spectrum")
        self._choice("show", "shown", SHOWN)
        self._choice("window", "window", list(WINDOWS), "Fades the edges, which would leak into a cross")
        with dpg.group(horizontal=True):
            self._choice("tone", "tone", TONES, width=130)
            ui.rebuilt(lambda: self.analyser.tone, self._tone_slider)
        with dpg.group(horizontal=True):
            self._switch("remove mean", "remove_mean", "Or it outshines everything else")
            self._switch("centre", "centred", "Put frequency 0 in the middle, as fftshift does")
        with dpg.group() as painting:
            ui.heading("Paint on the spectrum")
            self.painter.panel(lambda: self.sources.field.name if self.sources.field else "")
            add_parameter_controls(self.context)
        ui.shown_when(painting, lambda: self.sources.field is not None)

    def _source_controls(self) -> None:
        ui, source = self.ui, self.sources
        ui.choice("source", source.options, lambda: source.name, source.choose)
        with dpg.group() as channels:
            ui.choice(
                "channel", lambda: list(source.channels()), lambda: source.channel,
                partial(setattr, source, "chosen_channel"), hint="A painted mask acts on all of them",
            )  # fmt: skip
        ui.shown_when(channels, lambda: len(source.channels()) > 1)
        with dpg.group() as typing:
            box = dpg.add_input_text(
                default_value=source.expression, width=ui.px(PANEL_WIDTH), on_enter=True,
                callback=lambda _, text: setattr(source, "expression", text), user_data="expression",
            )  # fmt: skip
            dpg.bind_item_font(box, ui.theme.code)
            ui.remark(lambda: source.problem, theme.DANGER)
            ui.remark(lambda: "" if source.problem else "In x, y, t and the fields. Enter shows it.")
        ui.shown_when(typing, lambda: source.name == EXPRESSION)

    def _set(self, setting: str, value: Any) -> None:
        self.analyser = replace(self.analyser, **{setting: value})

    def _get(self, setting: str) -> Any:
        return getattr(self.analyser, setting)

    def _choice(
        self, label: str, setting: str, options: Sequence[str], hint: str = "", width: float = PANEL_WIDTH
    ) -> None:
        read, write = partial(self._get, setting), partial(self._set, setting)
        self.ui.choice(label, lambda: options, read, write, hint=hint, width=width)

    def _switch(self, label: str, setting: str, hint: str) -> None:
        self.ui.button(
            label, lambda: self._set(setting, not self._get(setting)), on=partial(self._get, setting),
            hint=hint, width=self.ui.px(130),
        )  # fmt: skip

    def _tone_slider(self) -> None:
        setting, low, high = ("kappa", 1, 1e5) if self.analyser.tone == "log" else ("gamma", 1, 8)

        def write(value: float) -> None:
            self._set(setting, min(max(value, low), high))  # a typed value may lie past the ends

        self.ui.slider(
            setting, partial(self._get, setting), write, low, high,
            log=True, default=getattr(Analyser, setting), width=130, hint="Higher shows fainter waves",
        )  # fmt: skip
