"""The parts of a labelled chart, each a picture of its own: text, axes, a colour bar, a curve and a page."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from playground import resources
from playground.analysis import figures, marks
from playground.analysis.marks import Tick
from playground.core.ir import palettes

Picture = Image.Image
Colour = tuple[int, int, int]
DANGER = (255, 116, 108)
HEAT = "viridis"
_LONGEST_LABEL = 28  # characters
_SMOOTHING = 3  # lines and letters are drawn so many times larger


class Inks(NamedTuple):
    page: Colour
    blank: Colour  # where there is no value
    line: Colour
    text: Colour
    dim: Colour
    accent: Colour


DARK = Inks((13, 14, 18), (38, 40, 49), (74, 78, 92), (230, 231, 236), (154, 158, 172), (255, 184, 92))
PAPER = Inks(figures.PAPER, (218, 220, 226), figures.INK, figures.INK, figures.FAINT_INK, (31, 104, 184))


class ChartAxis(NamedTuple):
    """An axis's name, and its labels from the left or from the bottom."""

    name: str
    ticks: Sequence[Tick]


@dataclass(frozen=True)
class Chart:
    """Draws the parts of a chart. `zoom` enlarges text and margins, so that a large one can be read."""

    zoom: float = 1
    inks: Inks = DARK

    def px(self, length: float) -> int:
        return max(1, round(length * self.zoom))

    def text(self, words: str, size: int = 15, colour: Colour | None = None, face: str = "text") -> Picture:
        with (resources.FONTS / f"{face}.ttf").open("rb") as file:
            font = ImageFont.truetype(file, _SMOOTHING * self.px(size))
        words = " ".join(words.split())
        picture = self.blank(math.ceil(font.getlength(words)) + 1, sum(font.getmetrics()))
        ImageDraw.Draw(picture).text((0, 0), words, colour or self.inks.dim, font)
        return picture.reduce(_SMOOTHING)

    def name(self, words: str, *, upright: bool = False) -> Picture:
        """An axis's name. If `upright`, it is turned along the axis, unless it is a letter or two."""
        picture = self.text(shortened(words, 40), 18, self.inks.text, "strong")
        return picture.transpose(Image.Transpose.ROTATE_90) if upright and len(words) > 2 else picture

    def label(self, words: str) -> Picture:
        return self.text(shortened(words, _LONGEST_LABEL))

    def _tick(self, label: marks.Label) -> Picture:
        return self.label(label.text)

    def with_axes(self, body: Picture, across: ChartAxis, up: ChartAxis) -> Picture:
        """Put ticks, labels and names below a picture and to its left."""
        gap, dash = self.px(10), (self.px(5), self.px(1))
        xs = self._thinned(across.ticks, body.width, lambda label: label.width + 2 * gap)
        ys = self._thinned(up.ticks, body.height, lambda label: label.height + gap)
        x_name, y_name = self.name(across.name), self.name(up.name, upright=True)
        line, overhang = self.label("").height, self._widest(xs) // 2
        left = max(y_name.width + self._widest(ys) + 3 * gap, overhang)
        top, bottom = line // 2, line // 2 + body.height
        right = max(body.width, round(xs[-1][0] * body.width) + overhang + 1)
        picture = self.blank(left + right, bottom + line + x_name.height + 2 * gap)
        picture.paste(body, (left, top))
        for ticks, end, side in (xs, (left + body.width, bottom), marks.DOWN), (ys, (left, top), marks.LEFT):
            marks.draw(
                picture, marks.ruler(ticks, (left, bottom), end, side, gap, dash, self.inks.line), self._tick
            )
        picture.paste(x_name, (left + (body.width - x_name.width) // 2, picture.height - x_name.height))
        picture.paste(y_name, (0, max(0, top + (body.height - y_name.height) // 2)))
        return picture

    def colour_bar(self, axis: ChartAxis, height: int, colors: palettes.Colors = HEAT) -> Picture:
        ticks = self._thinned(axis.ticks, height, lambda label: label.height)
        name, gap, width = self.name(axis.name, upright=True), self.px(10), self.px(16)
        top = self.label("").height // 2
        picture = self.blank(width + self._widest(ticks) + name.width + 3 * gap, height + 2 * top)
        strip = marks.colour_strip(colors, (0, top), (width, top + height), height)
        labels = marks.ruler(ticks, (width, top + height), (width, top), marks.RIGHT, gap)
        marks.draw(picture, [*strip, *labels], self._tick)
        picture.paste(name, (picture.width - name.width, top + (height - name.height) // 2))
        return picture

    def _thinned(self, ticks: Sequence[Tick], length: int, room: Callable[[Picture], int]) -> Sequence[Tick]:
        """Every so many of the ticks, so that their labels stand clear of each other."""
        if len(ticks) < 2:
            return ticks
        needed = room(self.label(max((words for _, words in ticks), key=len)))
        return ticks[:: math.ceil(needed / (length * (ticks[1][0] - ticks[0][0])))]

    def _widest(self, ticks: Sequence[Tick]) -> int:
        return max((self.label(words).width for _, words in ticks), default=0)

    def curve(self, shares: np.ndarray, up: ChartAxis, size: tuple[int, int], *, joined: bool) -> Picture:
        """Plot evenly spaced points at these shares of the height. One that is NaN is a gap."""
        (width, height), unit = (_SMOOTHING * side for side in size), self.px(_SMOOTHING)
        picture = self.blank(width, height)
        draw = ImageDraw.Draw(picture)
        for share, _ in up.ticks:
            draw.line((0, height * (1 - share), width, height * (1 - share)), self.inks.blank, unit)
        points = np.column_stack(
            [(np.arange(len(shares)) + 0.5) / len(shares) * width, (1 - shares) * height]
        )
        radius = unit * (4 if len(points) <= 64 else 1.5)
        for point, before in zip(points, [points[0], *points[:-1]], strict=True):
            if np.isfinite(point[1]):
                draw.circle(tuple(point), radius, self.inks.accent)
                if joined and np.isfinite(before[1]):
                    draw.line((*before, *point), self.inks.accent, 2 * unit)
        return picture.reduce(_SMOOTHING)

    def page(self, title: str, notes: Sequence[str], body: Picture) -> Picture:
        margin = self.px(36)
        lines = [self.text(shortened(title, 60), 28, self.inks.text, "strong")]
        lines += [self.text(shortened(note, 140), 16) for note in notes]
        whole = self.stacked([self.stacked(lines, self.px(3)), body], self.px(22))
        picture = self.blank(whole.width + 2 * margin, whole.height + 2 * margin)
        picture.paste(whole, (margin, margin))
        return picture

    def blank(self, width: int, height: int, colour: Colour | None = None) -> Picture:
        return Image.new("RGB", (width, height), colour or self.inks.page)

    def crossed_out(self, width: int, height: int) -> Picture:
        picture = self.blank(_SMOOTHING * width, _SMOOTHING * height, self.inks.blank)
        x, y, reach = picture.width / 2, picture.height / 2, min(picture.size) / 9
        for slant in (-reach, reach):
            ImageDraw.Draw(picture).line(
                (x - reach, y - slant, x + reach, y + slant), DANGER, round(reach / 4)
            )
        return picture.reduce(_SMOOTHING)

    def tiled(self, pictures: Sequence[Picture], across: int, gap: int) -> Picture:
        """Tile pictures in reading order, each at the top left of a cell that would hold any of them."""
        width, height = (max(each.size[axis] for each in pictures) + gap for axis in (0, 1))
        whole = self.blank(across * width - gap, math.ceil(len(pictures) / across) * height - gap)
        for place, picture in enumerate(pictures):
            whole.paste(picture, (place % across * width, place // across * height))
        return whole

    def stacked(self, pictures: Sequence[Picture], gap: int, align: float = 0) -> Picture:
        """Put pictures one under another: to the left at an `align` of 0, and to the right at 1."""
        width, top = max(each.width for each in pictures), 0
        whole = self.blank(width, sum(each.height + gap for each in pictures) - gap)
        for picture in pictures:
            whole.paste(picture, (round(align * (width - picture.width)), top))
            top += picture.height + gap
        return whole

    def beside(self, left: Picture, right: Picture, gap: int) -> Picture:
        whole = self.blank(left.width + gap + right.width, max(left.height, right.height))
        whole.paste(left)
        whole.paste(right, (left.width + gap, 0))
        return whole


def heat(shares: np.ndarray, inks: Inks = DARK) -> np.ndarray:
    """RGB bytes for values in 0..1, and grey for NaN."""
    colours = np.rint(255 * palettes.palette(HEAT)).astype(np.uint8)
    levels = np.rint(np.nan_to_num(shares) * (len(colours) - 1)).astype(int)
    return np.where(np.isnan(shares)[..., None], np.array(inks.blank, np.uint8), colours[levels])


def shortened(words: str, most: int) -> str:
    return words if len(words) <= most else f"{words[: most - 1]}…"
