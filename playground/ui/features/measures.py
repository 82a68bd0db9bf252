"""The dock that plots measures against time and against each other, and takes new ones as they are typed."""

from collections.abc import Iterator, Mapping
from functools import partial
from itertools import cycle

import dearpygui.dearpygui as dpg
import numpy as np

from playground.analysis.marks import number_text, ticks
from playground.core.language.legends import Scale
from playground.timeline.traces import SAMPLE, TracesStatus
from playground.ui import icons, theme
from playground.ui.feature import Feature, WindowContext
from playground.ui.geometry import Point, Rect
from playground.ui.theme import Color
from playground.ui.widgets import ROW, Widgets, fill, inside, redrawn
from playground.workspace.actions import Action
from playground.workspace.modes import Mode

_HEIGHT, _LANE, _AROUND_LANES = 216, 34, 70
_MARGIN = (14, 8)
_CHOICE, _TYPING = 132, 290
COLORS = (theme.ACCENT, (110, 200, 255), (140, 222, 160), (244, 143, 190), (186, 166, 255), (240, 226, 130))
_NAMES, _RANGES, _AXIS, _PAIR_WIDTH, _BETWEEN_CARDS = 150, 70, 22, 306, 8
_BETWEEN_TICKS = 64
_GAP_IN_SAMPLES = 8  # times the usual distance between two samples
_FADES = 8  # parts of a path, from the faintest to the present
_PATH_SAMPLES = 1200
_ROOMY, _SNUG = 40, 32  # the heights of lanes that hold a large value, and the ends of their range


class Measures(Feature):
    mode = Mode.MEASURES

    def __init__(self, context: WindowContext) -> None:
        super().__init__(context)
        self._list = self.workspace.measures
        self._pair: list[str] = []  # that were chosen to go against each other
        self._drawn: tuple[object, ...] = ()

    def actions(self) -> list[Action]:
        return [Action("measures", "Plot the measures", self.toggle, "Shift+M", "Lab", on=self.is_open)]

    def build(self) -> None:
        self._dock = self.layout.dock(
            "measures", "bottom", _HEIGHT, lambda: self.is_open() and Mode.SHEET not in self.modes,
            style=self.ui.theme.style({"WindowPadding": _MARGIN}, ChildBg=theme.STAGE),
        )  # fmt: skip
        with inside(self._dock.tag):
            self.ui.rebuilt(
                lambda: self.is_open() and (list(self._list.extra), list(self._list.plotted)), self._header
            )
            self._canvas = dpg.add_drawlist(1, 1, user_data="measure plots")

    def _header(self) -> None:
        ui = self.ui
        if not self.is_open():
            return
        with dpg.group(horizontal=True):
            dpg.add_input_text(
                hint="Another measure:  peak = max(…)", width=ui.px(_TYPING), on_enter=True,
                callback=self._add, user_data="typed measure",
            )  # fmt: skip
            for name, text in self._list.extra.items():
                works = name in self._list.plotted
                ui.button(
                    f"{ui.fitted(name, ui.px(90))} {icons.X if works else icons.TRIANGLE_ALERT}",
                    partial(self._list.extra.pop, name, None), name=f"measure.{name}", flat=True,
                    hint=f"Take away {text}" + ", which this preset cannot work out" * (not works),
                )  # fmt: skip
            self._pair_controls()

    def _pair_controls(self) -> None:
        """Add the choice of the pair, at the right, over its plot."""
        ui, width = self.ui, self.ui.px(2 * _CHOICE + 42)
        with (
            dpg.child_window(width=width, height=ui.px(ROW), border=False) as strip,
            dpg.group(horizontal=True),
        ):
            for index, label in enumerate("xy"):
                with dpg.group():
                    ui.choice(
                        label, lambda: list(self._list.plotted), partial(self._against, index),
                        partial(self._set_against, index), name=f"measure {label}", width=_CHOICE,
                        hint="Plots one measure against another",
                    )  # fmt: skip
            self.context.close_button(Mode.MEASURES)
        right, top = map(ui.px, _MARGIN)
        ui.watch(
            strip,
            lambda: self._dock.box.width if self._dock.box else 0,
            lambda room: dpg.set_item_pos(strip, [room - right - width, top]),
        )

    def _add(self, box: theme.Item, typed: str) -> None:
        if typed.strip():
            self._list.add(typed)
            self._pair = []
            dpg.set_value(box, "")

    def _against(self, index: int) -> str:
        names = list(self._list.plotted)
        pair = self._pair if self._pair and set(self._pair) <= set(names) else names[-2:]
        return pair[index] if len(pair) == 2 else ""

    def _set_against(self, index: int, name: str) -> None:
        other = self._against(index if name == self._against(1 - index) else 1 - index)
        self._pair = [other, name] if index else [name, other]

    def tick(self, seconds: float) -> None:
        self._dock.size = max(_HEIGHT, _AROUND_LANES + _LANE * len(self._list.plotted))

    def draw(self) -> None:
        status, box, px = self.snapshot.status(TracesStatus), self._dock.box, self.ui.px
        if not (status and box):
            return
        room = Rect(
            0, 0, max(1, box.width - 2 * px(_MARGIN[0])), max(1, box.height - px(ROW + 6 + _MARGIN[1]))
        )
        pointer = tuple(dpg.get_drawing_mouse_pos()) if dpg.is_item_hovered(self._canvas) else None
        pair, cursor = (self._against(0), self._against(1)), status.now if status.rewound else None
        # The traces change only a few times a second. Holding them keeps their ids their own.
        drawn = room, pointer, pair, cursor, [(name, id(each)) for name, each in status.traces.items()]
        if drawn == self._drawn[:-1]:
            return
        self._drawn = *drawn, status
        with redrawn(self._canvas, room):
            MeasurePlots(self.ui, room, status.traces, pair, cursor).draw(pointer[0] if pointer else None)


def figure(value: float, digits: int = 4) -> str:
    return number_text(value, digits) if np.isfinite(value) else "not finite"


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
    """The range to plot, never so narrow that the rounding of a conserved quantity would fill it."""
    finite = values[np.isfinite(values)]
    low, high = (float(finite.min()), float(finite.max())) if len(finite) else (0.0, 0.0)
    spare = max(0.0, (1e-4 * max(abs(low), abs(high)) or 1) - (high - low)) / 2
    return low - spare, high + spare


def thinned(across: np.ndarray, down: np.ndarray) -> np.ndarray:
    """The points to draw. Two extremes stand for the samples in a column of pixels, to keep spikes."""
    columns, firsts = np.unique(np.rint(across), return_index=True)
    if 2 * len(columns) >= len(across):
        return np.column_stack([across, down])
    ends = np.column_stack([each.reduceat(down, firsts) for each in (np.minimum, np.maximum)])
    rising = down[np.append(firsts[1:], len(down)) - 1] < down[firsts]
    ends[rising] = ends[rising, ::-1]
    return np.column_stack([np.repeat(columns, 2), ends.ravel()])


class MeasurePlots:
    """Draws the plots once. What lies after `cursor`, the place that was rewound to, is faint."""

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
        self._write = partial(ui.write, font=ui.theme.small)
        self._colors = dict(zip(traces, cycle(COLORS)))
        taken = [each["place"] for each in traces.values() if len(each)] or [np.zeros(1, int)]
        self._last = max(int(each[-1]) for each in taken)
        self._first = min(int(each[0]) for each in taken if each[-1] == self._last)
        self._traces = {name: each[each["place"] >= self._first] for name, each in traces.items()}
        self._pair = pair if set(pair) <= traces.keys() and room.width > 2 * px(_PAIR_WIDTH) else None
        width = room.width - px(_PAIR_WIDTH + _BETWEEN_CARDS) * bool(self._pair)
        self._card = Rect(0, 0, width, room.height)
        self._pair_card = Rect(width + px(_BETWEEN_CARDS), 0, px(_PAIR_WIDTH), room.height)
        self._area = Rect(
            px(_NAMES), px(6), max(1, width - px(_NAMES + _RANGES)), max(1, room.height - px(_AXIS + 6))
        )

    def draw(self, pointer: float | None) -> None:
        """Draw, with the values read off under the pointer, or else at the loop's own place."""
        area, px = self._area, self._ui.px
        read = self._last if self._cursor is None else self._cursor
        share = -1 if pointer is None else (pointer - area.left) / area.width
        if pointed := 0 <= share <= 1:
            read = round(self._first + share * (self._last - self._first))
        fill(self._card, theme.PANEL, px(6))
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
        """Draw the axis of steps, which starts again at a reset."""
        area, px = self._area, self._ui.px
        samples = max(self._traces.values(), key=len, default=np.empty(0, SAMPLE))
        below, free = area.end[1] + px(3), area.left
        if len(samples) < 2:
            self._write("Measures appear as the loop runs", area.centred(0, 0).start, theme.FAINT, (0.5, 0.5))
            return
        self._write("step", (area.end[0] + px(30), below), theme.FAINT)
        for run in np.split(samples, np.flatnonzero(np.diff(samples["place"] - samples["step"])) + 1):
            first, last = int(run["step"][0]), int(run["step"][-1])
            shift = int(run["place"][0]) - first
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
            room, anchor = lane.left - px(16), 1.0
            self._write(value, (px(12), middle), theme.TEXT, font=self._ui.theme.large)
        else:
            room, anchor = lane.left - px(12) - self._ui.width_of(value, self._ui.theme.small) - px(18), 0.5
            self._write(value, (lane.left - px(12), middle), theme.TEXT, (1, 0.5))
        self._write(self._ui.fitted(name, room, self._ui.theme.small), (px(12), middle), color, (0, anchor))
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
        cursor = self._last if self._cursor is None else self._cursor
        for run in runs(samples):
            past = int(np.searchsorted(run["place"], cursor, "right"))
            parts = (run[:past], color), (run[max(0, past - 1) :], (*color, 70))
            yield from ((part, shade) for part, shade in parts if len(part) > 1)

    def _against(self, first: str, second: str, read: int) -> None:
        """Draw one measure against another, up to the place that is read, fading into the past."""
        card, px = self._pair_card, self._ui.px
        width, height = card.width - px(_RANGES + 16), card.height - px(_AXIS + 18)
        area = Rect(card.left + px(_RANGES), card.top + px(12), width, height)
        fill(card, theme.PANEL, px(6))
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


def _index_at(samples: np.ndarray, place: int) -> int | None:
    """The index of the last sample at or before a place."""
    index = int(np.searchsorted(samples["place"], place, "right")) - 1
    return index if index >= 0 else None
