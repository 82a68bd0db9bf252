"""The radial plot: the power at each wavelength, with the loop's predicted gain over it."""

import math
from functools import lru_cache
from typing import NamedTuple

import dearpygui.dearpygui as dpg
import numpy as np

from playground.analysis import inspection
from playground.analysis.gain import NEUTRAL, Gain
from playground.analysis.readouts import Profile
from playground.ui import theme
from playground.ui.geometry import Rect
from playground.ui.theme import Color
from playground.ui.widgets import Widgets, fill, number
from playground.workspace.analyser import GainEstimator

Curve = list[list[list[float]]]  # stretches of points

GAIN = inspection.BOOST
_DECADES = 8  # of power, from the top of the plot to the bottom
_ROOM_FOR_STATE = 560
_HIGHEST = math.sqrt(0.5)  # the corners of the spectrum


def verdict(estimator: GainEstimator) -> str:
    if estimator.gain is None:
        return f"No gain to predict: {estimator.reason}" if estimator.reason else "Probing the step…"
    gain = estimator.gain
    if gain.wavelength:
        return f"Waves {gain.wavelength:.3g} cells long should win"
    if gain.peak < 1 + NEUTRAL:
        return "No faint wave grows"
    return "All waves grow alike" if np.ptp(gain.gains) < NEUTRAL else "The longest waves grow fastest"


def _state(gain: Gain) -> str:
    if not gain.steady or len(gain.about) > 2:
        return "the steady state" if gain.steady else "the means"
    return ", ".join(
        f"{name} = {round(abs(level) if level.imag else level.real, 2) + 0:g}"
        for name, level in gain.about.items()
    )


class _Axes(NamedTuple):
    area: Rect
    lowest: float  # frequency

    def across(self, frequency: np.ndarray | float) -> np.ndarray:
        share = np.log(np.divide(frequency, self.lowest)) / math.log(_HIGHEST / self.lowest)
        return self.area.left + self.area.width * np.clip(share, 0, 1)

    def curve(self, frequencies: np.ndarray, heights: np.ndarray) -> Curve:
        bottom = self.area.end[1]
        across, down = self.across(frequencies), bottom - self.area.height * np.clip(heights, 0, 1)
        # Where many points share a pixel, the highest stands for them.
        columns, firsts = np.unique(np.rint(across), return_index=True)
        points = np.column_stack([columns, np.minimum.reduceat(down, firsts)])
        above = np.pad(points[:, 1] < bottom, 1)
        drawn = above[:-2] | above[1:-1] | above[2:]  # down to the axis, but not along it
        runs = np.split(np.arange(len(points)), np.flatnonzero(np.diff(drawn)) + 1)
        return [points[run].tolist() for run in runs if drawn[run[0]]]


@lru_cache(maxsize=1)  # a reading is drawn in many frames
def _power_curve(profile: Profile, axes: _Axes) -> Curve:
    decades = np.log10(np.nan_to_num(profile.power).astype(float) + 1e-30)
    return axes.curve(profile.frequencies, 1 + (decades - max(decades.max(), -12)) / _DECADES)


@lru_cache(maxsize=1)
def _gain_curve(gain: Gain, low: float, high: float, axes: _Axes) -> Curve:
    return axes.curve(gain.frequencies, (gain.gains - low) / (high - low))


class RadialPlot:
    """Draws the plot once. Frequency runs to the right on a log scale, labelled by wavelength."""

    def __init__(self, ui: Widgets, box: Rect, longest: int) -> None:
        px = ui.px
        self._ui, self._box = ui, box
        self._area = Rect(box.left + px(14), box.top + px(38), box.width - px(78), box.height - px(64))
        self._axes = _Axes(self._area, 1 / longest)

    def draw(self, profile: Profile | None, estimator: GainEstimator | None, cursor: float | None) -> None:
        box, area, px = self._box, self._area, self._ui.px
        fill(box, theme.PANEL, px(6))
        self._axis()
        left = self._ui.write("Power", (area.left, box.top + px(10)), theme.ACCENT) + px(18)
        if profile:
            self._curve(_power_curve(profile, self._axes), theme.ACCENT)
        if estimator:
            if estimator.gain:
                self._gain(estimator.gain)
                legend = f"Gain at {_state(estimator.gain)}" if box.width > px(_ROOM_FOR_STATE) else "Gain"
                left = self._ui.write(legend, (left, box.top + px(10)), GAIN) + px(18)
            words = self._ui.fitted(verdict(estimator), box.end[0] - left - px(10))
            self._ui.write(words, (left, box.top + px(10)), theme.TEXT if estimator.gain else theme.DIM)
        if cursor and cursor >= self._axes.lowest:
            self._upright(cursor, (*theme.TEXT, 120))

    def _axis(self) -> None:
        area, px = self._area, self._ui.px
        octaves = int(math.log2(1 / self._axes.lowest))
        for octave in range(1, octaves + 1, 1 + int(octaves * px(40) / area.width)):
            across = self._upright(2.0**-octave, theme.LINE)
            self._ui.write(str(2**octave), (across, area.end[1] + px(4)), theme.DIM, (0.5, 0))
        self._ui.write("cells", (area.end[0] + px(8), area.end[1] + px(4)), theme.DIM)

    def _gain(self, gain: Gain) -> None:
        # A loop with a small time step has all its gains near 1, so the scale follows the distance from 1.
        reach = gain.peak - 1 if gain.peak > 1 + NEUTRAL else max((1 - gain.gains.min()) / 2, 10 * NEUTRAL)
        low, high = max(0, 1 - 3 * reach), 1 + 1.15 * reach
        area, px = self._area, self._ui.px
        marks = {1.0: "1"} | ({gain.peak: number(round(gain.peak, 4))} if gain.peak > 1 + NEUTRAL else {})
        for level, words in marks.items():
            down = area.end[1] - area.height * (level - low) / (high - low)
            self._ui.write(words, (area.end[0] + px(8), down - px(9)), GAIN)
            if level == 1:
                dpg.draw_line((area.left, down), (area.end[0], down), color=(*GAIN, 110))
        if gain.wavelength:
            self._upright(1 / gain.wavelength, (*GAIN, 160))
        self._curve(_gain_curve(gain, low, high, self._axes), GAIN)

    def _curve(self, curve: Curve, color: Color) -> None:
        for points in curve:
            dpg.draw_polyline(points, color=color, thickness=self._ui.px(2))

    def _upright(self, frequency: float, color: Color) -> float:
        across = float(self._axes.across(frequency))
        dpg.draw_line((across, self._area.top), (across, self._area.end[1]), color=color)
        return across
