"""Draws measures: a lane for each against time, and two of them against each other."""

from collections.abc import Iterator, Mapping
from itertools import cycle

import dearpygui.dearpygui as dpg
import numpy as np

from playground.core.language.legends import Scale
from playground.timeline.traces import SAMPLE
from playground.ui import theme
from playground.ui.geometry import Point, Rect
from playground.ui.marks import ticks
from playground.ui.theme import Color
from playground.ui.widgets import Widgets

COLORS = (theme.ACCENT, (110, 200, 255), (140, 222, 160), (244, 143, 190), (186, 166, 255), (240, 226, 130))
_NAMES, _RANGES, _AXIS, _PORTRAIT, _GAP = 150, 70, 22, 306, 8
_BETWEEN_TICKS = 64
_GAP_IN_SAMPLES = 8  # times the usual distance between two samples
_FADES = 8  # parts of a path, from the faintest to the present
_PATH_SAMPLES = 1200
_SMALL = 14
_ROOMY, _SNUG = 40, 32  # the heights of lanes that hold a large value, and the ends of their range


def figure(value: float, digits: int = 4) -> str:
    return f"{value:z.{digits}g}".replace("-", "−") if np.isfinite(value) else "not finite"


def runs(samples: np.ndarray) -> list[np.ndarray]:
    """The stretches with no reset, no pause in the sampling, and no value that is not finite."""
    finite, apart = np.isfinite(samples["value"]), np.diff(samples["place"])
    usual = np.maximum(np.append(apart[1:], 0), np.insert(apart[:-1], 0, 0)) if len(apart) > 1 else apart
    broken = (
        (apart != np.diff(samples["step"])) | (apart > _GAP_IN_SAMPLES * usual) | ~(finite[1:] & finite[:-1])
    )
    parts = np.split(samples, np.flatnonzero(broken) + 1)
    return [part for part in parts if len(part) and np.isfinite(part["value"][0])]


def extent(values: np.ndarray) -> tuple[float, float]:
    """Never so narrow that the rounding of a conserved quantity would fill its lane."""
    finite = values[np.isfinite(values)]
    low, high = (float(finite.min()), float(finite.max())) if len(finite) else (0.0, 0.0)
    spare = max(0.0, (1e-4 * max(abs(low), abs(high)) or 1) - (high - low)) / 2
    return low - spare, high + spare


def thinned(across: np.ndarray, down: np.ndarray) -> np.ndarray:
    """Where samples share a column of pixels, the two extremes stand for them, so that no spike is lost."""
    columns, firsts = np.unique(np.rint(across), return_index=True)
    if 2 * len(columns) >= len(across):
        return np.column_stack([across, down])
    ends = np.column_stack([each.reduceat(down, firsts) for each in (np.minimum, np.maximum)])
    rising = down[np.append(firsts[1:], len(down)) - 1] < down[firsts]
    ends[rising] = ends[rising, ::-1]
    return np.column_stack([np.repeat(columns, 2), ends.ravel()])


class Plots:
    """One drawing. `cursor` is the place that the loop has been rewound to; what lies after it is faint."""

    def __init__(
        self,
        ui: Widgets,
        room: Rect,
        traces: Mapping[str, np.ndarray],
        pair: tuple[str, str],
        cursor: int | None,
    ) -> None:
        px = ui.px
        self._ui, self._cursor = ui, cursor
        self._colors = dict(zip(traces, cycle(COLORS)))
        taken = [each["place"] for each in traces.values() if len(each)] or [np.zeros(1, int)]
        self._last = max(int(each[-1]) for each in taken)
        self._first = min(int(each[0]) for each in taken if each[-1] == self._last)
        self._traces = {name: each[each["place"] >= self._first] for name, each in traces.items()}
        self._pair = pair if set(pair) <= traces.keys() and room.width > 2 * px(_PORTRAIT) else None
        width = room.width - px(_PORTRAIT + _GAP) * bool(self._pair)
        self._card = Rect(0, 0, width, room.height)
        self._portrait = Rect(width + px(_GAP), 0, px(_PORTRAIT), room.height)
        self._area = Rect(
            px(_NAMES), px(6), max(1, width - px(_NAMES + _RANGES)), max(1, room.height - px(_AXIS + 6))
        )

    def draw(self, pointer: float | None) -> None:
        """Values are read off under the pointer, or else at the loop's own place."""
        area, px = self._area, self._ui.px
        read = self._last if self._cursor is None else self._cursor
        share = -1 if pointer is None else (pointer - area.left) / area.width
        if pointed := 0 <= share <= 1:
            read = round(self._first + share * (self._last - self._first))
        dpg.draw_rectangle(
            self._card.start, self._card.end, color=theme.CLEAR, fill=theme.PANEL, rounding=px(6)
        )
        self._time_axis()
        height = area.height / max(1, len(self._traces))
        for index, name in enumerate(self._traces):
            self._lane(name, Rect(area.left, area.top + index * height, area.width, height), read)
        if self._cursor is not None and self._first <= self._cursor <= self._last:
            self._upright(self._cursor, theme.TEXT)
        if pointed:
            self._upright(read, (*theme.TEXT, 90))
        if self._pair:
            self._against(*self._pair, read)

    def _across(self, places: np.ndarray | float) -> np.ndarray:
        return self._area.left + self._area.width * np.divide(
            np.subtract(places, self._first), max(1, self._last - self._first)
        )

    def _upright(self, place: float, color: Color) -> float:
        across = round(float(self._across(place)))
        dpg.draw_line((across, self._area.top), (across, self._area.end[1]), color=color)
        return across

    def _time_axis(self) -> None:
        """It counts steps, and so starts again at a reset."""
        area, px = self._area, self._ui.px
        samples = max(self._traces.values(), key=len, default=np.empty(0, SAMPLE))
        below, free = area.end[1] + px(3), area.left
        if len(samples) < 2:
            self._write("Measures appear as the loop runs", area.centred(0, 0).start, theme.FAINT, (0.5, 0.5))
            return
        self._write("step", (area.end[0] + px(30), below), theme.FAINT)
        for run in np.split(samples, np.flatnonzero(np.diff(samples["place"] - samples["step"])) + 1):
            first, last, shift = (
                int(run["step"][0]),
                int(run["step"][-1]),
                int(run["place"][0] - run["step"][0]),
            )
            span = Scale(first, first + self._last - self._first)
            for step in ticks(span, 0, 1, area.width / px(_BETWEEN_TICKS)):
                if step <= last and step == round(step):
                    across = self._upright(step + shift, theme.LINE)
                    if across >= free:
                        free = self._write(f"{step:,.0f}", (across, below), theme.FAINT, (0.5, 0)) + px(30)

    def _lane(self, name: str, lane: Rect, read: int) -> None:
        samples, color, px = self._traces[name], self._colors[name], self._ui.px
        at, middle = _index_at(samples, read), lane.top + lane.height / 2
        value = "" if at is None else figure(samples["value"][at])
        if lane.height >= px(_ROOMY):
            self._write(
                self._ui.fitted(name, px(_NAMES - 16), self._ui.theme.small), (px(12), middle), color, (0, 1)
            )
            self._write(value, (px(12), middle), theme.TEXT, large=True)
        else:
            self._write(value, (lane.left - px(12), middle), theme.TEXT, (1, 0.5))
            left = lane.left - px(12) - self._ui.width_of(value, self._ui.theme.small)
            self._write(
                self._ui.fitted(name, left - px(18), self._ui.theme.small), (px(12), middle), color, (0, 0.5)
            )
        dpg.draw_line((lane.left, round(lane.end[1])), (lane.end[0], round(lane.end[1])), color=theme.LINE)
        if not len(samples):
            return
        low, high = extent(samples["value"])
        inner = lane.inset(min(px(7), lane.height / 5))

        def down(values: np.ndarray) -> np.ndarray:
            return inner.end[1] - inner.height * (values.astype(float) - low) / (high - low)

        if lane.height >= px(_SNUG):
            digits = next((each for each in range(3, 7) if figure(low, each) != figure(high, each)), 7)
            for level, edge, anchor in ((high, inner.top, 0.35), (low, inner.end[1], 0.65)):
                self._write(figure(level, digits), (lane.end[0] + px(8), edge), theme.FAINT, (0, anchor))
        for run, shade in self._shaded(samples, color):
            points = thinned(self._across(run["place"]), down(run["value"]))
            dpg.draw_polyline(points.tolist(), color=shade, thickness=1.5 * self._ui.theme.scale)
        if at is not None and np.isfinite(samples["value"][at]):
            self._dot((float(self._across(samples["place"][at])), float(down(samples["value"][at]))), color)

    def _shaded(self, samples: np.ndarray, color: Color) -> Iterator[tuple[np.ndarray, Color]]:
        for run in runs(samples):
            past = (
                len(run)
                if self._cursor is None
                else int(np.searchsorted(run["place"], self._cursor, "right"))
            )
            parts = (run[:past], color), (run[max(0, past - 1) :], (*color, 70))
            yield from ((part, shade) for part, shade in parts if len(part) > 1)

    def _against(self, first: str, second: str, read: int) -> None:
        """The path up to the place that is read, fading into the past."""
        card, px = self._portrait, self._ui.px
        area = Rect(
            card.left + px(_RANGES),
            card.top + px(12),
            card.width - px(_RANGES + 16),
            card.height - px(_AXIS + 18),
        )
        dpg.draw_rectangle(card.start, card.end, color=theme.CLEAR, fill=theme.PANEL, rounding=px(6))
        frame = area.inset(-px(5)).rounded()
        dpg.draw_polyline([frame.start, (frame.left, frame.end[1]), frame.end], color=theme.LINE)
        xs, ys = self._traces[first], self._traces[second]
        _, in_x, in_y = np.intersect1d(xs["place"], ys["place"], assume_unique=True, return_indices=True)
        xs, ys = xs[in_x], ys[in_y]
        if (at := _index_at(xs, read)) is None:
            return
        xs, ys = (each[max(0, at + 1 - _PATH_SAMPLES) : at + 1] for each in (xs, ys))
        (left, right), (low, high) = extent(xs["value"]), extent(ys["value"])
        for value, across, anchor in ((left, frame.left, 0), (right, frame.end[0], 1)):
            self._write(figure(value, 3), (across, frame.end[1] + px(4)), self._colors[first], (anchor, 0))
        for value, down, anchor in ((high, frame.top, 0), (low, frame.end[1], 1)):
            self._write(figure(value, 3), (frame.left - px(6), down), self._colors[second], (1, anchor))
        across = area.left + area.width * (xs["value"].astype(float) - left) / (right - left)
        points = np.column_stack(
            [across, area.end[1] - area.height * (ys["value"].astype(float) - low) / (high - low)]
        )
        both = xs.copy()
        both["value"][~np.isfinite(ys["value"])] = np.nan
        part = -(-len(both) // _FADES)
        for run in runs(both):
            start = int(np.searchsorted(both["place"], run["place"][0]))
            for index in range(start, start + len(run) - 1, part):
                strength = round(40 + 215 * min(1, (index + part) / len(both)) ** 2)
                piece = points[index : min(index + part + 1, start + len(run))]
                dpg.draw_polyline(
                    piece.tolist(), color=(*theme.TEXT, strength), thickness=1.25 * self._ui.theme.scale
                )
        if np.isfinite(points[-1]).all():
            self._dot(tuple(points[-1].tolist()), theme.ACCENT)

    def _dot(self, at: Point, color: Color) -> None:
        dpg.draw_circle(at, self._ui.px(4), color=theme.PANEL, fill=color)

    def _write(
        self, words: str, at: Point, color: Color, anchor: Point = (0, 0), *, large: bool = False
    ) -> float:
        """Gives where they end."""
        look = self._ui.theme
        font, size = (look.large, look.px(21)) if large else (look.small, look.px(_SMALL))
        width = self._ui.width_of(words, font)
        left, top = round(at[0] - anchor[0] * width), round(at[1] - anchor[1] * size)
        dpg.bind_item_font(dpg.draw_text((left, top), words, color=color, size=size), font)
        return left + width


def _index_at(samples: np.ndarray, place: int) -> int | None:
    """Of the last sample at or before a place."""
    index = int(np.searchsorted(samples["place"], place, "right")) - 1
    return index if index >= 0 else None
