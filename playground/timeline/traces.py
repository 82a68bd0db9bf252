"""Measures over the recent past, kept in step with rewind."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from cachetools import LRUCache

from playground.analysis.measures import Series
from playground.core.ir.graph import Node
from playground.core.ir.vectors import Operand
from playground.core.language.preset import Preset
from playground.engine.commands import Command
from playground.engine.engine import Engine
from playground.engine.observer import Observer
from playground.timeline.history import History

KEPT_SAMPLES = 4096  # of each measure: over a minute, at one a frame
_KEPT_MEASURES = 64
_FRAMES_A_SECOND = 60
_BETWEEN_READS = 0.12  # seconds

# A sample's place is the number of steps before it on the timeline, which does not go back at a reset.
SAMPLE = np.dtype([("place", np.int64), ("step", np.int64), ("value", np.float32)])
_NONE = np.empty(0, SAMPLE)


@dataclass(frozen=True, eq=False)
class TracesStatus:
    traces: Mapping[str, np.ndarray]  # of `SAMPLE`s; each is the same object until it changes
    now: int  # the place that the loop is at
    rewound: bool


class Traces(Observer):
    """Samples measures as the loop runs. Attach it after `History`, with which it drops a rewound future."""

    def __init__(self, engine: Engine) -> None:
        history = engine.observer(History)
        assert history
        self._engine, self._history = engine, history
        self._kept: LRUCache[tuple[str, Operand], np.ndarray] = LRUCache(_KEPT_MEASURES)
        self._preset: Preset | None = None
        self._measures: Mapping[str, Node] = {}
        self._series: Series | None = None
        self._place, self._step, self._rewound = history.now.steps, engine.step, False
        self._since_read = 0.0
        engine.attach(self)

    def follow(self, preset: Preset, measures: Mapping[str, Node]) -> None:
        """Sample these measures, in place of the last, whenever that preset runs. Their past is kept."""
        self._preset, self._measures = preset, measures
        self._stop()
        self._start()

    def before_steps(self) -> None:
        self._follow_branch()

    def after_steps(self, count: int) -> None:
        self._place, self._step = self._place + count, self._engine.step

    def after_command(self, command: Command) -> None:
        engine, here = self._engine, (self._history.now.steps, self._engine.step)
        if self._series and (not self._is_wanted() or self._series.every != _every(engine)):
            self._stop()
        if here != (self._place, self._step):
            self.read()  # while its steps still tell their places
            self._place, self._step = here
        self._follow_branch()
        self._start()

    def tick(self, seconds: float) -> None:
        self._since_read += seconds
        if self._since_read >= _BETWEEN_READS:
            self.read()

    def status(self) -> TracesStatus:
        traces = {name: self._kept.get((name, node), _NONE) for name, node in self._measures.items()}
        return TracesStatus(traces, self._place, self._rewound)

    def read(self) -> None:
        self._since_read = 0
        if not self._series or not len(steps := (table := self._series.read())["step"]):
            return
        for key in self._series.measures.items():
            samples = np.empty(len(steps), SAMPLE)
            samples["place"], samples["step"] = steps + self._place - self._step, steps
            samples["value"] = table[key[0]]
            self._kept[key] = np.concatenate([self._kept.get(key, _NONE), samples])[-KEPT_SAMPLES:]

    def _is_wanted(self) -> bool:
        return bool(self._measures) and self._engine.preset is self._preset

    def _start(self) -> None:
        if not self._series and self._is_wanted():
            self._series = Series(self._engine, self._measures, _every(self._engine))

    def _stop(self) -> None:
        if self._series:
            self.read()
            self._series.stop()
            self._series = None

    def _follow_branch(self) -> None:
        was_rewound, self._rewound = self._rewound, self._history.now != self._history.end
        if was_rewound and not self._rewound:
            for key, samples in list(self._kept.items()):
                self._kept[key] = samples[samples["place"] <= self._place]


def _every(engine: Engine) -> int:
    """The steps between samples, about a frame's. A power of two, so a drag of the pace seldom changes it."""
    return 1 << max(0, round(math.log2(engine.settings.speed / _FRAMES_A_SECOND)))
