"""Keeps the window's pictures up to date on the engine's thread, without ever waiting for a compiler."""

import math
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass, replace
from typing import Protocol, runtime_checkable

import numpy as np

from playground.analysis import prints
from playground.analysis.prints import Detail, Zoom
from playground.backends.runtime import Array
from playground.core.ir.system import View
from playground.core.ir.types import Shape
from playground.engine import plotting
from playground.engine.engine import Engine, NotCompiledError
from playground.engine.fading import Surface
from playground.workspace.messages import Picture, ShowPictures

_MARGIN = 0.1  # of the part that shows, on every side, so that a pan does not outrun it
_BACKDROP = 512  # pixels along the whole picture, which is seen only when a pan does


@dataclass
class _Pane:
    picture: Picture | None = None  # the last that could be drawn
    preset_text: str = ""
    version: int = -1
    whole: Array | None = None  # on the back end
    pixels: Array | None = None  # as the window takes them
    crop: prints.Detail | None = None  # the part that shows, if those are too coarse for it
    detail: prints.Detail | None = None
    compiling: tuple[View, Future[None]] | None = None
    broken: View | None = None  # one that would not compile, and is not tried again


class Pictures:
    """Draws the panes' pictures. While a new view is being compiled, the old one goes on moving."""

    def __init__(self, engine: Engine, in_background: Callable[[Callable[[], None]], Future[None]]) -> None:
        self._engine, self._in_background = engine, in_background
        self.showing = ShowPictures((), "", on_host=True)
        self._panes: list[_Pane] = []
        self.main = _Pane()

    def show(self, show: ShowPictures) -> None:
        self.showing = show
        self._panes = [*self._panes, *(_Pane() for _ in show.pictures)][: len(show.pictures)]
        self.main = self.main if show.projector else _Pane()

    def forget(self) -> None:
        self._panes, self.main = [_Pane() for _ in self._panes], _Pane()

    @property
    def compiling(self) -> bool:
        return any(pane.compiling for pane in self._panes)

    @property
    def details(self) -> tuple[prints.Detail | None, ...]:
        return tuple(pane.detail or pane.crop for pane in self._panes)

    def draw(self, report: Callable[[Exception], None]) -> tuple[Array | None, ...]:
        for pane, picture in zip(self._panes, self.showing.pictures, strict=True):
            self._update(pane, picture, self.showing.preset_text, report)
        if self.showing.projector:
            self._draw_main(self.showing.projector, report)
        try:
            if not self.showing.on_host:
                self._engine.wait()
        except Exception as error:
            report(error)
        return tuple(pane.pixels for pane in self._panes)

    def _draw_main(self, screen: Surface, report: Callable[[Exception], None]) -> None:
        """Draw the audience's picture, unless a pane has it already."""
        panes = () if self._engine.settings.cueing else self._panes
        with self._engine.as_audience_sees():
            main = Picture(self._engine.view(), screen=screen if screen.canvas(self._engine.shapes) else None)
            twin = next((pane for pane in panes if self._is_fresh(pane, main)), None)
            if twin and not isinstance(twin.whole, Excerptable):
                self.main = replace(twin, compiling=None)
            else:
                self._update(self.main, main, self._engine.preset.text, report)

    def _update(
        self, pane: _Pane, picture: Picture, preset_text: str, report: Callable[[Exception], None]
    ) -> None:
        try:
            self._collect(pane)
            if picture.view == pane.broken or not self._draw(pane, picture, preset_text):
                self._draw(pane, pane.picture, pane.preset_text)
        except Exception as error:
            report(error)

    def _is_fresh(self, pane: _Pane, picture: Picture) -> bool:
        """Whether a pane's whole picture is up to date, whatever the zoom."""
        drawn = pane.picture
        if drawn and not self._engine.settings.is_line:
            drawn = replace(drawn, zoom=picture.zoom, shown=picture.shown)
        return (picture, self._engine.version) == (drawn, pane.version)

    def _collect(self, pane: _Pane) -> None:
        if pane.compiling and pane.compiling[1].done():
            (view, compiled), pane.compiling = pane.compiling, None
            pane.broken = view if compiled.exception() else None
            compiled.result()

    def _draw(self, pane: _Pane, picture: Picture | None, preset_text: str) -> bool:
        engine = self._engine
        if (
            picture is None
            or preset_text != engine.preset.text
            or not engine.can_compute(picture.view.channels)
        ):
            return False
        if is_stale := not self._is_fresh(pane, picture):
            try:
                with engine.without_compiling():
                    pane.whole = self._pixels(picture)
            except NotCompiledError as missing:
                pane.compiling = pane.compiling or (picture.view, self._in_background(missing.build))
                return False
            pane.detail = None
        if is_stale or self._has_moved(pane, picture):
            self._hand_over(pane, picture)
        if picture != pane.picture or not pane.detail:
            pane.detail = self._detail(pane, picture)
        pane.picture, pane.preset_text, pane.version = picture, preset_text, engine.version
        return True

    def _pixels(self, picture: Picture) -> Array:
        """A line is plotted to fit its pane, and only the part of it that shows."""
        engine, shown = self._engine, picture.shown
        if not (engine.settings.is_line and shown) or engine.is_faded_or_black(picture.view):
            return engine.pixels(picture.view, picture.controls, picture.screen)
        shape, between = prints.plot_shape(shown.shape, engine.backend), (shown.region[0], shown.region[2])
        return plotting.draw(engine, engine.session, picture.view, shape, picture.controls, between=between)[
            0
        ]

    def _has_moved(self, pane: _Pane, picture: Picture) -> bool:
        """Whether a pane that was given only what it showed now shows something else."""
        shown = pane.picture and pane.picture.shown
        return isinstance(pane.whole, Excerptable) and picture.shown != shown

    def _hand_over(self, pane: _Pane, picture: Picture) -> None:
        pane.pixels, pane.crop = pane.whole, None
        if self.showing.on_host and pane.whole is not None:
            pane.pixels, pane.crop = on_host(
                pane.whole, None if self._engine.settings.is_line else picture.shown
            )

    def _detail(self, pane: _Pane, picture: Picture) -> prints.Detail | None:
        """A zoomed pane's part, drawn anew. Without one, the window magnifies the whole picture."""
        engine = self._engine
        if (
            not picture.zoom
            or engine.settings.is_line
            or picture.view == pane.broken
            or engine.is_faded_or_black(picture.view)
        ):
            return None
        try:
            with engine.without_compiling():
                detail = prints.detail(engine, picture.view, picture.controls, picture.zoom)
        except NotCompiledError as missing:
            pane.compiling = pane.compiling or (picture.view, self._in_background(missing.build))
            return None
        return detail._replace(pixels=np.asarray(detail.pixels)) if self.showing.on_host else detail


@runtime_checkable
class Excerptable(Protocol):
    def excerpt(self, cells: tuple[int, int, int, int], shape: Shape) -> np.ndarray:
        """The picture's cells (left, top, right, bottom), averaged down to `shape`, on the host."""


def on_host(pixels: Array, shown: Zoom | None) -> tuple[np.ndarray, Detail | None]:
    """Fetch no more of a picture than its pane shows: the whole, shrunk, and perhaps a sharper part."""
    if not shown or not isinstance(pixels, Excerptable):
        return np.asarray(pixels), None
    (rows, cols), (left, top, right, bottom) = pixels.shape, shown.region
    scale = min(1, max(shown.shape[1] / ((right - left) * cols), shown.shape[0] / ((bottom - top) * rows)))

    def excerpt(cells: tuple[int, int, int, int], scale: float) -> np.ndarray:
        height, width = (max(1, round(scale * side)) for side in (cells[3] - cells[1], cells[2] - cells[0]))
        return pixels.excerpt(cells, (height, width))

    (x0, x1), (y0, y1), whole = _span(left, right, cols), _span(top, bottom, rows), (0, 0, cols, rows)
    backdrop = _BACKDROP / max(rows, cols)
    if (x1 - x0) * (y1 - y0) * scale**2 + rows * cols * backdrop**2 >= rows * cols * scale**2:
        return np.asarray(pixels) if scale == 1 else excerpt(whole, scale), None
    region = x0 / cols, y0 / rows, x1 / cols, y1 / rows
    return excerpt(whole, backdrop), Detail(excerpt((x0, y0, x1, y1), scale), region)


def _span(start: float, end: float, count: int) -> tuple[int, int]:
    margin = _MARGIN * (end - start)
    return max(0, math.floor((start - margin) * count) - 1), min(count, math.ceil((end + margin) * count) + 1)
