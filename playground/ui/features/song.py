"""The song's timeline: its waveform, which can be sought, over a lane for each slider that has keys."""

import math
from dataclasses import dataclass
from itertools import pairwise

import dearpygui.dearpygui as dpg
import numpy as np

from playground.ui import icons, theme
from playground.ui.feature import Feature, WindowContext
from playground.ui.geometry import Point, Rect
from playground.ui.theme import Color
from playground.ui.widgets import TRACK_LABEL, TRACK_MARGIN, fill, redrawn
from playground.workspace.actions import Action
from playground.workspace.song import POINTS_A_SECOND, clock
from playground.workspace.song_keys import Track

_WAVE, _LANE, _MOST_LANES = 50, 24, 6  # heights, and the lanes that show without scrolling
_RULER, _PITCH, _DIAMOND, _REACH = 15, 3, 4.5, 7
_CLOSEST = 2.0  # seconds across the track, at the most zoom
_MARKS = (1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 1800, 3600)  # seconds between the ruler's times
_LEFT, _RIGHT = dpg.mvMouseButton_Left, dpg.mvMouseButton_Right


@dataclass
class _KeyDrag:
    name: str
    index: int
    track: Track  # as it was when the key was picked up
    start: float  # where the pointer was then
    seconds: float | None = None  # where the key is now, once it has moved


class SongTimeline(Feature):
    """Shows only while a sound file plays."""

    def __init__(self, context: WindowContext) -> None:
        super().__init__(context)
        self._song, self._keys = self.workspace.song, self.workspace.song_keys
        self._start, self._zoom = 0.0, 1.0  # the second at the left end, and the song's length over the span
        self._source: object = None
        self._wheel, self._seeking_at = 0, math.nan  # the pointer's place, during a drag of the playhead
        self._drag: _KeyDrag | None = None
        self._pointed: tuple[str, int] | None = None  # a slider, and one of its keys
        self._drawn: object = None  # what the still part was drawn from

    def actions(self) -> list[Action]:
        keys = self._keys
        return [
            Action(
                "undo_keys", "Undo in the song's keys", keys.undo, "Z", "Live", enabled=keys.can_undo,
            ),
            Action(
                "stop_recording_keys", "Record no movement", lambda: keys.arm(None), "Esc",
                enabled=lambda: keys.armed is not None and not keys.grip,
            ),
        ]  # fmt: skip

    def build(self) -> None:
        style = self.ui.theme.style({"WindowPadding": (0, 0), "ItemSpacing": (0, 0)}, ChildBg=theme.STAGE)
        self._dock = self.layout.dock("song", "bottom", _WAVE, self._is_shown, style=style, scrollbar=True)
        self._canvas = dpg.add_drawlist(1, 1, parent=self._dock.tag)
        self._still, self._moving = (dpg.add_draw_layer(parent=self._canvas) for _ in range(2))
        with dpg.handler_registry():
            dpg.add_mouse_wheel_handler(
                callback=lambda _, turns: setattr(self, "_wheel", self._wheel + turns)
            )

    def _is_shown(self) -> bool:
        return self._song.is_on() and not self.modes.overlay  # a list or the help needs the room

    @property
    def _span(self) -> float:
        return max(self._song.length, 0.01) / self._zoom

    def _ends(self) -> tuple[float, float]:
        """The track's left and right ends, in the dock."""
        width, left = self._dock.box.width if self._dock.box else 0, self.ui.px(TRACK_MARGIN)
        return left, max(left + 1, width - self.ui.px(TRACK_LABEL + 2 * TRACK_MARGIN))

    def _across(self, seconds: float) -> float:
        left, right = self._ends()
        return left + (seconds - self._start) / self._span * (right - left)

    def _seconds_at(self, across: float) -> float:
        left, right = self._ends()
        return min(max(self._start + (across - left) / (right - left) * self._span, 0), self._song.length)

    def _lane(self, row: int) -> Rect:
        (left, right), px = self._ends(), self.ui.px
        return Rect(left, px(_WAVE + row * _LANE), right - left, px(_LANE - 2))

    def tick(self, seconds: float) -> None:
        turns, self._wheel = self._wheel, 0
        if self._keys.grip and not dpg.is_mouse_button_down(_LEFT):
            self._keys.release()
        if self._source is not self._song.source:
            self._source, self._start, self._zoom = self._song.source, 0, 1
        if not (self._song.is_on() and self._dock.box):
            self._drag, self._seeking_at = None, math.nan
            return
        tracks, hovered = self._keys.tracks(), dpg.is_item_hovered(self._canvas)
        self._dock.size = _WAVE + _LANE * min(len(tracks), _MOST_LANES)
        x, y = np.subtract(dpg.get_mouse_pos(local=False), dpg.get_item_rect_min(self._canvas)).tolist()
        hovered = hovered and x <= self._ends()[1] + self.ui.px(_REACH)
        self._pointed = self._key_at((x, y), tracks) if hovered and not self._drag else None
        if hovered and turns:
            self._zoom_about(x, turns)
        if hovered and dpg.is_mouse_button_clicked(_LEFT):
            if self._pointed:
                self._drag = _KeyDrag(*self._pointed, tracks[self._pointed[0]], x)
            else:
                self._seeking_at = math.inf
        elif self._pointed and dpg.is_mouse_button_clicked(_RIGHT):
            self._keys.delete(*self._pointed)
        if self._drag:
            self._drag_key(self._drag, x, tracks)
        elif not math.isnan(self._seeking_at):
            if x != self._seeking_at:  # so the song plays on under a pointer that rests
                self._song.seek(self._seconds_at(x))
            self._seeking_at = x if dpg.is_mouse_button_down(_LEFT) else math.nan
        elif not (hovered or self._start <= self._song.seconds <= self._start + self._span):
            self._show_from(self._song.seconds - 0.05 * self._span)

    def _key_at(self, point: Point, tracks: dict[str, Track]) -> tuple[str, int] | None:
        for row, (name, track) in enumerate(tracks.items()):
            if (lane := self._lane(row)).top <= point[1] <= lane.end[1]:
                gaps = [abs(self._across(key.seconds) - point[0]) for key in track.keys]
                return (name, gaps.index(min(gaps))) if min(gaps) <= self.ui.px(_REACH) else None
        return None

    def _drag_key(self, drag: _KeyDrag, x: float, tracks: dict[str, Track]) -> None:
        """Follow a key that is held. The loop is compiled anew only when it is let go."""
        if drag.seconds is not None or abs(x - drag.start) > self.ui.px(2):
            drag.seconds = round(self._seconds_at(x), 2)
        if tracks.get(drag.name) != drag.track:
            self._drag = None
        elif not dpg.is_mouse_button_down(_LEFT):
            self._drag = None
            if drag.seconds is None:
                self._song.seek(drag.track.keys[drag.index].seconds)
            else:
                self._keys.move(drag.name, drag.index, drag.seconds)

    def _zoom_about(self, x: float, turns: float) -> None:
        pivot, before = self._seconds_at(x), self._span
        self._zoom = max(1, min(self._zoom * 1.4**turns, self._song.length / _CLOSEST))
        self._show_from(pivot - (pivot - self._start) * self._span / before)

    def _show_from(self, seconds: float) -> None:
        self._start = max(0, min(seconds, self._song.length - self._span))

    def draw(self) -> None:
        if name := self._keys.armed:
            words = f"Drag {name} to record it. {self.key('back')} cancels"
            words = f"{icons.CIRCLE_DOT}  Recording {name}, until you let go" if self._keys.grip else words
            self.stage.sign(words)
        if not (box := self._dock.box):
            return
        tracks, drag = self._keys.tracks(), self._drag
        if drag and drag.seconds is not None:
            tracks[drag.name] = drag.track.moved(drag.index, drag.seconds)
        height = self.ui.px(_WAVE + _LANE * len(tracks))
        scene = (box.width, self._source, len(self._song.waveform), self._start, self._span, tracks)
        if scene != self._drawn:
            self._drawn = scene
            dpg.configure_item(self._canvas, width=int(box.width), height=height)
            with redrawn(self._still):
                self._draw_ruler()
                self._draw_waveform()
                for row, (name, track) in enumerate(tracks.items()):
                    self._draw_lane(self._lane(row), name, track)
        with redrawn(self._moving):
            self._draw_playhead(height)
            self._draw_hand(tracks)

    def _draw_ruler(self) -> None:
        (left, right), px = self._ends(), self.ui.px
        every = next((each for each in _MARKS if each / self._span * (right - left) > px(70)), None)
        last = int(self._start + self._span) + 1
        for second in range(math.ceil(self._start / every) * every, last, every) if every else ():
            if (x := round(self._across(second))) < right - px(36):
                fill(Rect(x, px(4), 1, px(_RULER - 6)), theme.FILLED)
                self.ui.write(clock(second)[:-2], (x + px(4), px(1)), theme.FAINT, font=self.ui.theme.small)

    def _draw_waveform(self) -> None:
        (left, right), px, loudness = self._ends(), self.ui.px, self._song.waveform
        middle, reach = px((_WAVE + _RULER) / 2), px((_WAVE - _RULER) / 2 - 2)
        columns = range(int(left), int(right), pitch := max(2, px(_PITCH)))
        heights = []
        for x in columns:
            first, last = (int(self._seconds_at(each) * POINTS_A_SECOND) for each in (x, x + pitch))
            heights.append(float(loudness[first : max(last, first + 1)].max(initial=0)))
        loudest = float(loudness.max(initial=1e-4))
        for x, height in zip(columns, heights, strict=True):
            half = max(0.5, round(reach * height / loudest))
            fill(Rect(x, middle - half, pitch - 1, 2 * half), theme.FAINT)

    def _draw_lane(self, lane: Rect, name: str, track: Track) -> None:
        px, small = self.ui.px, self.ui.theme.small
        fill(lane, theme.PANEL, px(3))
        label = self.ui.fitted(name.replace("_", " "), px(TRACK_LABEL), small, keep_end=True)
        self.ui.write(label, self._label_place(lane.top + lane.height / 2), theme.DIM, (1, 0.5), small)
        points = self._points(lane, track)
        corners = points
        if track.ease == "hold":
            steps = zip(points, [*points[1:], points[-1]], strict=True)
            corners = [corner for here, then in steps for corner in (here, (then[0], here[1]))]
        xs, ys = np.transpose(corners)
        first, last = ((x, float(np.interp(x, xs, ys))) for x in (lane.left, lane.end[0]))
        line = [first, *(each for each in corners if lane.left <= each[0] <= lane.end[0]), last]
        for start, end in pairwise(line):
            dpg.draw_line(start, end, color=(*theme.ACCENT, 110), thickness=px(1))
        for point in points:
            if lane.left - 1 <= point[0] <= lane.end[0] + 1:
                _diamond(point, px(_DIAMOND), theme.ACCENT)

    def _points(self, lane: Rect, track: Track) -> list[Point]:
        """The keys' points on the screen. The lane runs from their least value up to their greatest."""
        values, margin = [key.value for key in track.keys], self.ui.px(_DIAMOND + 1)
        low, high = min(values), max(values)
        shares = [(value - low) / (high - low) if high > low else 0.5 for value in values]
        return [
            (self._across(key.seconds), lane.end[1] - margin - share * (lane.height - 2 * margin))
            for key, share in zip(track.keys, shares, strict=True)
        ]

    def _label_place(self, middle: float) -> Point:
        return self._ends()[1] + self.ui.px(TRACK_LABEL + TRACK_MARGIN), middle

    def _draw_playhead(self, height: int) -> None:
        (left, right), px, song = self._ends(), self.ui.px, self._song
        now = min(song.seconds, song.length)
        x, middle = self._across(now), px((_WAVE + _RULER) / 2)
        ahead = min(max(x, left), right)
        fill(
            Rect(ahead, px(_RULER + 1), right + px(_PITCH) - ahead, px(_WAVE - _RULER - 1)),
            (*theme.STAGE, 130),
        )
        if (grip := self._keys.grip) and grip.movement and self._keys.armed == grip.name:
            began = max(left, self._across(grip.movement[0].seconds))
            fill(Rect(began, px(2), max(0, ahead - began), height - px(4)), (*theme.DANGER, 50))
        if left - 1 <= x <= right + 1:
            fill(Rect(round(x) - 1, px(2), px(2), height - px(4)), theme.TEXT)
        words = f"{clock(now)} / {clock(song.length)[:-2]}"
        self.ui.write(words, self._label_place(middle), theme.DIM, (1, 0.5), self.ui.theme.small)

    def _draw_hand(self, tracks: dict[str, Track]) -> None:
        """Light the key that is pointed at or held, and say what it is."""
        drag, px = self._drag, self.ui.px
        name, index = (drag.name, drag.index) if drag else self._pointed or ("", 0)
        if name not in tracks or index >= len(tracks[name].keys):
            return
        key = (drag.track if drag else tracks[name]).keys[index]
        if drag and drag.seconds is not None:
            key = key._replace(seconds=drag.seconds)
        lane = self._lane(list(tracks).index(name))
        point = self._points(lane, tracks[name])[tracks[name].keys.index(key)]
        _diamond(point, px(_DIAMOND + 1.5), theme.TEXT)
        words = f"{key.value:.4g} at {clock(key.seconds)}" + ("" if drag else "   ·   right click deletes")
        width, (left, right) = self.ui.width_of(words, self.ui.theme.small) + px(16), self._ends()
        card = Rect(max(left, min(point[0] - width / 2, right - width)), lane.top - px(24), width, px(22))
        fill(card, theme.HOVERED, px(4))
        self.ui.write(words, (card.left + px(8), card.top + px(4)), theme.TEXT, font=self.ui.theme.small)


def _diamond(centre: Point, radius: float, color: Color) -> None:
    x, y = centre
    dpg.draw_quad((x - radius, y), (x, y - radius), (x + radius, y), (x, y + radius), color=color, fill=color)
