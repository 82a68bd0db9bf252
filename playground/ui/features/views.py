"""What the stage shows: the preset's views and the live spectrum, their arrangement, colours and zoom."""

from dataclasses import replace
from functools import partial

import dearpygui.dearpygui as dpg

from playground.analysis import lines
from playground.analysis.analyser import Analyser
from playground.analysis.inspection import panes_of
from playground.analysis.readouts import SpectrumExtent
from playground.core.ir import palettes, vectors
from playground.core.ir.graph import Node
from playground.core.ir.vectors import Vector
from playground.core.reading import Stack
from playground.engine import commands
from playground.ui import geometry, icons
from playground.ui.feature import Feature, WindowContext
from playground.ui.panes import Pane
from playground.ui.widgets import PANEL_WIDTH
from playground.workspace.actions import Action

SPECTRUM = "live spectrum"  # the pane's name, and the space that it shares with the analyser's
HISTORY, _LINE_SPECTRUM = "history of the line", "spectrum of the line"
_PATIENCE = 1.2  # seconds for which a change must be called for, so that a passing flash moves nothing
_GLIDE = 0.15  # seconds in which most of a change of zoom is made
LAYOUTS = {"Overview": icons.LAYOUT_PANEL_LEFT, "Side by side": icons.COLUMNS_3, "One view": icons.SQUARE}
_PICTURES_FIRST = ("showpieces", "effects", "sketches")  # the categories that open on one view
_OWN_COLORS = "preset's own"
_COLORS = {_OWN_COLORS: None} | {name.rpartition(":")[2]: name for name in palettes.OFFERED}


class SpectrumFit:
    """Fits a spectrum pane's zoom and window to what it shows, until the user takes the zoom over."""

    def __init__(self, context: WindowContext, name: str, *, picks_window: bool) -> None:
        self._client, self._stage = context.workspace.client, context.stage
        self._name, self._picks_window = name, picks_window
        self._readings = context.workspace.readings.extents[name]
        self._subject: object = None
        self._zoom: float | None = None
        self._window = "none"
        self._called_for = 0.0

    def pane(self, title: str, analyser: Analyser, value: Node) -> Pane:
        if self._picks_window:
            analyser = replace(analyser, window=self._window)
        if self._showing():
            self._readings.update(analyser, value, self._subject)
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

    def _follow(self, found: SpectrumExtent, seconds: float) -> None:
        wanted = (found.zoom_after(self._zoom), found.window_after(self._window))
        self._called_for = 0 if wanted == (self._zoom, self._window) else self._called_for + seconds
        if self._zoom is None or self._called_for > _PATIENCE:
            (self._zoom, self._window), self._called_for = wanted, 0


class Views(Feature):
    def __init__(self, context: WindowContext) -> None:
        super().__init__(context)
        self._chosen_layout: str | None = None
        self._spectrum_first = False
        self._spectrum_colors: str | None = None
        self._spectrum = SpectrumFit(context, SPECTRUM, picks_window=True)

    @property
    def _layout_name(self) -> str:
        """The layout that the user chose, or else the one that suits the preset."""
        alone = isinstance(self.preset, Stack) or self.preset.category.casefold() in _PICTURES_FIRST
        return self._chosen_layout or ("One view" if alone else "Overview")

    def actions(self) -> list[Action]:
        stage, closer = self.stage, partial(self._zoom, 1.5)
        return [
            Action(
                "next_layout", "Next layout", self._next_layout, "L", "View", value=lambda: self._layout_name
            ),
            *(
                Action(
                    f"layout.{name.lower().replace(' ', '_')}",
                    f"Layout: {name.lower()}",
                    partial(self._set_layout, name),
                    menu="View",
                    on=partial(self._layout_is, name),
                )
                for name in LAYOUTS
            ),
            Action("next_view", "Next view", self._next_view, "Q", "View", value=self._first),
            Action("next_colors", "Next colour map", self._next_colors, "C", "View", value=self._colors),
            Action("zoom_in", "Zoom in", closer, "=", "View", other_keys=("+",), repeats=True, divides=True),
            Action("zoom_out", "Zoom out", partial(self._zoom, 1 / 1.5), "-", "View", repeats=True),
            Action("zoom_reset", "Whole picture", partial(self._zoom, 1 / geometry.MAX_ZOOM), "0", "View"),
            Action("square_cells", "Square cells", self._toggle_crisp, menu="View", on=lambda: stage.crisp),
        ]

    def status(self) -> str:
        zoom = self.stage.placed[0].pan_zoom.zoom if len(self.stage.placed) == 1 else 1
        return f"zoom {zoom:.3g}×" if zoom > 1 else ""

    def _toggle_crisp(self) -> None:
        self.stage.crisp = not self.stage.crisp

    def tick(self, seconds: float) -> None:
        self._spectrum.tick(seconds)

    def panes(self, panes: list[Pane]) -> list[Pane]:
        if self.settings.is_line:
            return self._line_panes()
        shown = self._layer_panes() if self.layer.name in self.preset.views else self._preset_panes()
        self.stage.arrangement = geometry.featured if self._layout_name == "Overview" else geometry.grid
        return shown[:1] if self._layout_name == "One view" else shown

    def _line_panes(self) -> list[Pane]:
        """The main view's curve over its history, beside the other views' curves and the spectrum."""
        settings, found = self.settings, panes_of(self.settings)
        (main, *history), *others = (lines.parts(settings, view) for view in found.views)
        first = [Pane(main.name, main.name, main)]
        first += (Pane(HISTORY, f"history of {main.name}", each) for each in history)
        rest = [Pane(curve.name, curve.name, curve) for curve, *_ in others]
        signal, title = found.field.signal, f"spectrum of {found.field.name}"
        plot = lines.spectrum(signal, self._spectrum_colors or lines.SPECTRUM_COLORS)
        spectrum = Pane(SPECTRUM, title, plot, space=_LINE_SPECTRUM, legend=lines.spectrum_legend(signal))
        if self._spectrum_first:
            first, rest = [spectrum], [first[0], *rest]
        elif found.adds_spectrum:
            rest.append(spectrum)
        is_featured = len(first) == 2 and self._layout_name != "Side by side"
        self.stage.arrangement = geometry.over_history if is_featured else geometry.stacked
        return first if self._layout_name == "One view" else first + rest

    def _preset_panes(self) -> list[Pane]:
        found = panes_of(self.settings)
        shown, field = [Pane(view.name, view.name, view) for view in found.views], found.field
        spectrum = self._spectrum_pane(field.name, field.signal)
        if self._spectrum_first:
            shown.insert(0, spectrum)
        elif found.adds_spectrum:
            shown.append(spectrum)
            if found.bare:
                shown.append(Pane(field.name, f"field {field.name}", found.bare))
        return shown

    def _layer_panes(self) -> list[Pane]:
        """A stack's main picture, beside the selected layer and the spectrum of that layer's picture."""
        settings, layer = self.settings, self.layer.name
        shown = [Pane(name, name, settings.view(name)) for name in dict.fromkeys((settings.main_view, layer))]
        spectrum = self._spectrum_pane(layer, vectors.signal(Vector(self.preset.views[layer].channels)))
        return [spectrum, *shown] if self._spectrum_first else [*shown, spectrum]

    def _spectrum_pane(self, name: str, signal: Node) -> Pane:
        analyser = Analyser(colors=self._spectrum_colors or Analyser.colors)
        return self._spectrum.pane(f"spectrum of {name}", analyser, signal)

    def _set_layout(self, name: str) -> None:
        self._chosen_layout = name

    def _next_layout(self) -> None:
        self._chosen_layout = _after(self._layout_name, list(LAYOUTS))

    def _views(self) -> list[str]:
        return [*self.preset.views, SPECTRUM]

    def _first(self) -> str:
        return SPECTRUM if self._spectrum_first else self.settings.view().name

    def _show_first(self, name: str) -> None:
        self._spectrum_first = name == SPECTRUM
        if not self._spectrum_first:
            self.client.send(commands.SetView(name))

    def _next_view(self) -> None:
        self._show_first(_after(self._first(), self._views()))

    def _colors(self) -> str:
        chosen = self._spectrum_colors if self._spectrum_first else self.settings.colors.get(self._first())
        return str(chosen or _OWN_COLORS).rpartition(":")[2]

    def _set_colors(self, name: str) -> None:
        if self._spectrum_first:
            self._spectrum_colors = _COLORS[name]
        else:
            self.client.send(commands.SetColors(self._first(), _COLORS[name]))

    def _next_colors(self) -> None:
        self._set_colors(_after(self._colors(), list(_COLORS)))

    def _zoom(self, factor: float) -> None:
        """Zoom the pane under the pointer, or else the first."""
        stage = self.stage
        for placed in [stage.pointer.over] if stage.pointer.over else stage.placed[:1]:
            placed.pan_zoom.magnify(factor)

    def panel(self) -> None:
        ui, hint = self.ui, self.workspace.actions.hint
        ui.heading("Picture")
        with dpg.group(horizontal=True):
            width = PANEL_WIDTH - len(LAYOUTS) * 34
            with dpg.group():
                ui.choice(
                    "view",
                    self._views,
                    self._first,
                    self._show_first,
                    width=width,
                    hint=hint("Which one comes first", "next_view"),
                )
            for name, icon in LAYOUTS.items():
                ui.button(
                    icon, partial(self._set_layout, name), on=partial(self._layout_is, name),
                    name=name, hint=hint(name, "next_layout"), width=ui.px(30),
                )  # fmt: skip
        with dpg.group(horizontal=True):
            with dpg.group():
                ui.choice(
                    "colours", lambda: list(_COLORS), self._colors, self._set_colors,
                    width=PANEL_WIDTH - 68, hint=hint("The first view's colour map", "next_colors"),
                )  # fmt: skip
            ui.button(
                "Finish", self.workspace.actions["finish"].run, name="finish",
                hint=hint("Relief, bloom, tone and colour", "finish"), width=ui.px(64),
            )  # fmt: skip

    def _layout_is(self, name: str) -> bool:
        return self._layout_name == name


def _after(current: str, options: list[str]) -> str:
    return options[(options.index(current) + 1) % len(options) if current in options else 0]
