"""Numbers that the window shows of the running loop: readouts that are kept up to date, and measures."""

import re
import time
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache, reduce
from typing import Concatenate, Generic, ParamSpec, TypeVar

from playground.analysis import inspection, readouts
from playground.analysis.analyser import Analyser, Frequency
from playground.analysis.readouts import SpectrumExtent, spectrum_extent
from playground.core.ir.graph import Node
from playground.core.language.library import maths, reductions
from playground.core.language.preset import Preset
from playground.engine.engine import Engine
from playground.errors import InputError, PlaygroundError
from playground.timeline.traces import Traces
from playground.workspace.client import EngineClient
from playground.workspace.modes import Mode
from playground.workspace.part import ModelPart, Services

Value = TypeVar("Value")
Arguments = ParamSpec("Arguments")

_REST = 6  # times what a reading took, so that the steps keep most of the engine's time
_LONGEST_REST = 1.0  # seconds
STATISTICS = ("mean", "std", "min", "max", "energy")
_MOST_ROWS = 24
_FEW_CHANNELS = 4
MOST_MEASURES = 8  # that are plotted at once
_NAMED = re.compile(r"\s*(\w+)\s*=(?!=)(.*)", re.DOTALL)


class Readout(Generic[Arguments, Value]):
    """A value measured on the engine's thread: one reading at a time, and none while nothing changes."""

    def __init__(
        self,
        client: EngineClient,
        interval: float,
        measure: Callable[Concatenate[Engine, Arguments], Value | None],
    ) -> None:
        self.value: Value | None = None
        self._client, self._interval, self._measure = client, interval, measure
        self._waiting, self._due = False, 0.0
        self._asked: object = None

    def update(self, *arguments: Arguments.args, **named: Arguments.kwargs) -> None:
        """Ask for a reading if one is due. The arguments may name any node of the foreseen preset."""

        def timed(engine: Engine) -> tuple[Value | None, float]:
            started = time.perf_counter()
            value = self._measure(engine, *arguments, **named) if engine.preset.text == preset.text else None
            return value, time.perf_counter() - started

        preset = self._client.settings.preset
        asked = (preset, self._client.snapshot.version, arguments, named)
        if not self._waiting and asked != self._asked and time.perf_counter() >= self._due:
            self._waiting, self._asked = True, asked
            self._client.read(timed, self._show, self._fail)

    def _show(self, reading: tuple[Value | None, float]) -> None:
        self.value, seconds = reading
        self._waiting = False
        self._due = time.perf_counter() + self._interval + min(_REST * seconds, _LONGEST_REST)

    def _fail(self, error: PlaygroundError) -> None:
        self._show((None, _LONGEST_REST))
        raise error


class Readings:
    """Every readout, with the seconds between its readings. Call `update` in each frame that shows one."""

    def __init__(self, client: EngineClient) -> None:
        self.statistics = Readout(client, 0.2, statistics_table)
        self.legend_numbers = Readout(client, 0.1, readouts.numbers)
        self.extremes = Readout(client, 0.15, inspection.extremes)
        self.spectrum = Readout(client, 0.06, _spectrum)
        self.extents = defaultdict[str, Readout](lambda: Readout(client, 0.4, _extent))  # by the pane's name


def _spectrum(
    engine: Engine, analyser: Analyser, value: Node, frequency: Frequency | None
) -> tuple[readouts.Profile, readouts.Wave | None] | None:
    if not engine.can_compute([value]):
        return None
    wave = readouts.wave_at(engine, analyser, value, frequency) if frequency else None
    return readouts.radial_power(engine, analyser, value), wave


def _extent(
    engine: Engine, analyser: Analyser, value: Node, subject: object
) -> tuple[object, SpectrumExtent | None]:
    return subject, spectrum_extent(engine, analyser, value)


def _statistics(channels: Sequence[Node]) -> list[Node]:
    """The `STATISTICS` of all these channels' cells together, with complex ones by their magnitude."""
    values = [maths.abs_(each) if each.type.complex else each for each in channels]

    def mean(parts: Sequence[Node]) -> Node:
        return reductions.mean(reduce(Node.__add__, parts)) / len(parts)

    centre = mean(values)
    return [
        centre,
        maths.sqrt(mean([(each - centre) * (each - centre) for each in values])),
        reductions.min_(reduce(maths.minimum, values)),
        reductions.max_(reduce(maths.maximum, values)),
        mean([each * each for each in values]),
    ]


@lru_cache(maxsize=2)
def _statistics_rows(preset: Preset) -> dict[str, list[Node]]:
    """A row for each channel. If those are too many, a long vector has one row for all of its own."""
    crowded = sum(len(field.channels) for field in preset.fields.values()) > _MOST_ROWS
    rows = {}
    for name, field in preset.fields.items():
        count = len(field.channels)
        if count == 1 or (crowded and count > _FEW_CHANNELS):
            rows[name if count == 1 else f"{name}[0:{count}]"] = _statistics(field.channels)
        else:
            rows |= {f"{name}[{index}]": _statistics([each]) for index, each in enumerate(field.channels)}
    return rows


def statistics_table(engine: Engine) -> list[tuple[str, ...]]:
    rows = _statistics_rows(engine.preset)
    found = iter(engine.evaluate([node for row in rows.values() for node in row]))
    return [(name, *(_figure(next(found).item()) for _ in STATISTICS)) for name in rows]


def _figure(value: float) -> str:
    return (f"{value:z.4f}" if abs(value) < 100 else f"{value:.3g}").replace("-", "−")


class MeasureList(ModelPart):
    """The measures to plot. They are sampled only while their mode is open."""

    def __init__(self, services: Services, extra: Mapping[str, str]) -> None:
        super().__init__(services)
        self.extra = dict(extra)  # the user's own expressions, by name
        self.plotted: dict[str, Node] = {}
        self._following: object = None
        if extra:
            self.modes.open(Mode.MEASURES)

    def add(self, typed: str) -> None:
        name, text = parse_measure(typed)
        self.preset.measure(name, text)
        if name not in self.extra and len(self.extra) >= MOST_MEASURES:
            raise InputError(f"the plot holds at most {MOST_MEASURES} measures; take one away first")
        self.extra[name] = text

    def tick(self, seconds: float) -> None:
        preset = self.snapshot.settings.preset
        wanted = (preset, dict(self.extra)) if Mode.MEASURES in self.modes else None
        if wanted != self._following:
            self._following = wanted
            self.plotted = plotted = plotted_measures(*wanted) if wanted else {}
            self.client.call(
                lambda engine: (engine.observer(Traces) or Traces(engine)).follow(preset, plotted)
            )


def parse_measure(typed: str) -> tuple[str, str]:
    """Split NAME = EXPRESSION in two. A bare expression is its own name."""
    match = _NAMED.fullmatch(typed)
    return (match[1], match[2].strip()) if match else (typed.strip(), typed.strip())


def plotted_measures(preset: Preset, extra: Mapping[str, str]) -> dict[str, Node]:
    """The preset's measures, and the `extra` ones that it can work out. Its first field makes up a pair."""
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
    return dict(list(measures.items())[-MOST_MEASURES:])
