"""The dock that plots measures against time and against each other, and takes new ones as they are typed."""

import re
from collections.abc import Mapping
from contextlib import suppress
from functools import partial

import dearpygui.dearpygui as dpg

from playground.core.ir.graph import Node
from playground.core.language.library import maths, reductions
from playground.core.language.preset import Preset
from playground.engine.engine import Engine
from playground.errors import InputError, PlaygroundError
from playground.timeline.traces import Traces, TracesStatus
from playground.ui import icons, theme
from playground.ui.feature import Feature, WindowContext
from playground.ui.features.measure_plots import Plots
from playground.ui.geometry import Rect
from playground.ui.widgets import ROW, inside
from playground.workspace.actions import Action
from playground.workspace.modes import Mode

MOST = 8  # that are plotted at once
_HEIGHT, _LANE, _AROUND_LANES = 216, 34, 70
_MARGIN = (14, 8)
_CHOICE, _TYPING = 132, 290
_NAMED = re.compile(r"\s*(\w+)\s*=(?!=)(.*)", re.DOTALL)


def named(typed: str) -> tuple[str, str]:
    """NAME = EXPRESSION, or an expression that is its own name."""
    match = _NAMED.fullmatch(typed)
    return (match[1], match[2].strip()) if match else (typed.strip(), typed.strip())


def plotted(preset: Preset, extra: Mapping[str, str]) -> dict[str, Node]:
    """The preset's own, and those of the others that it can work out. Its first field makes up a pair."""
    measures = dict(preset.measures)
    for name, text in extra.items():
        with suppress(PlaygroundError):  # its button says so
            measures[name] = preset.measure(name, text)
    if len(preset.measures) < 2:
        field = preset.fields[next(iter(preset.changing or preset.fields))]
        values = maths.abs_(field.signal) if field.signal.type.complex else field.signal
        usual = {
            f"mean of {field.name}": reductions.mean(values),
            f"std of {field.name}": reductions.std(values),
        }
        measures = dict(list(usual.items())[len(preset.measures) :]) | measures
    return dict(list(measures.items())[-MOST:])


def _follow(preset: Preset, measures: Mapping[str, Node], engine: Engine) -> None:
    (engine.observer(Traces) or Traces(engine)).follow(preset, measures)


class Measures(Feature):
    mode = Mode.MEASURES

    def __init__(self, context: WindowContext) -> None:
        super().__init__(context)
        self._extra = dict(context.show.rig.measures)
        self._measures: dict[str, Node] = {}
        self._following: object = None
        self._pair: list[str] = []  # that were chosen to go against each other
        self._drawn: tuple[object, ...] = ()
        if self._extra:
            self.modes.open(self.mode)

    def actions(self) -> list[Action]:
        return [Action("measures", "Plot the measures", self.toggle, "Shift+M", "Lab", on=self.is_open)]

    def build(self) -> None:
        self._dock = self.layout.dock(
            "measures", "bottom", _HEIGHT, lambda: self.is_open() and Mode.SHEET not in self.modes,
            no_scrollbar=True, no_scroll_with_mouse=True,
        )  # fmt: skip
        dpg.bind_item_theme(
            self._dock.tag, self.ui.theme.style({"WindowPadding": _MARGIN}, ChildBg=theme.STAGE)
        )
        with inside(self._dock.tag):
            self.ui.rebuilt(
                lambda: self.is_open() and (list(self._extra), list(self._measures)), self._header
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
            for name, text in self._extra.items():
                works = name in self._measures
                ui.button(
                    f"{ui.fitted(name, ui.px(90))} {icons.X if works else icons.TRIANGLE_ALERT}",
                    partial(self._extra.pop, name, None), name=f"measure.{name}", flat=True,
                    hint=f"Take away {text}" + ", which this preset cannot work out" * (not works),
                )  # fmt: skip
            self._pair_controls()

    def _pair_controls(self) -> None:
        """At the right, over the plot that they are for."""
        ui, width = self.ui, self.ui.px(2 * _CHOICE + 42)
        with (
            dpg.child_window(width=width, height=ui.px(ROW), border=False) as strip,
            dpg.group(horizontal=True),
        ):
            for index, label in enumerate("xy"):
                with dpg.group():
                    ui.choice(
                        label, lambda: list(self._measures), partial(self._against, index),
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
        if not typed.strip():
            return
        name, text = named(typed)
        self.preset.measure(name, text)
        if name not in self._extra and len(self._extra) >= MOST:
            raise InputError(f"the plot holds at most {MOST} measures; take one away first")
        self._extra[name], self._pair = text, []
        dpg.set_value(box, "")

    def _against(self, index: int) -> str:
        names = list(self._measures)
        pair = self._pair if self._pair and set(self._pair) <= set(names) else names[-2:]
        return pair[index] if len(pair) == 2 else ""

    def _set_against(self, index: int, name: str) -> None:
        other = self._against(index if name == self._against(1 - index) else 1 - index)
        self._pair = [other, name] if index else [name, other]

    def tick(self, seconds: float) -> None:
        """Nothing is sampled while the dock is closed."""
        preset = self.snapshot.settings.preset
        wanted = (preset, dict(self._extra)) if self.is_open() else None
        if wanted != self._following:
            self._following, self._measures = wanted, plotted(*wanted) if wanted else {}
            self._dock.size = max(_HEIGHT, _AROUND_LANES + _LANE * len(self._measures))
            self.client.call(partial(_follow, preset, self._measures))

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
        dpg.configure_item(self._canvas, width=int(room.width), height=int(room.height))
        dpg.delete_item(self._canvas, children_only=True)
        with inside(self._canvas):
            Plots(self.ui, room, status.traces, pair, cursor).draw(pointer[0] if pointer else None)
