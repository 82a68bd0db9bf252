"""Measures over time: numbers that are worked out beside the steps, and read back in blocks."""

import operator
from collections.abc import Mapping
from concurrent.futures import Future
from contextlib import suppress
from pathlib import Path

import numpy as np

from playground.backends.executor import Sampler
from playground.core.ir.graph import Node
from playground.core.language.preset import Preset
from playground.engine import commands
from playground.engine.engine import Engine
from playground.engine.observer import Observer
from playground.errors import DeviceLostError, InputError
from playground.files import Replacements, WriteError, make_room, reported
from playground.media import tables

_BLOCK_ROWS = 4096  # that are written at once

Table = dict[str, np.ndarray]  # columns of one length


def checked_texts(given: object) -> Mapping[str, str]:
    if not isinstance(given, Mapping):
        raise InputError(f"measures are named expressions, such as {{'spread': 'std(a)'}}, not {given!r}")
    for name, text in given.items():
        if not (isinstance(name, str) and name and isinstance(text, str)):
            raise InputError(f"a measure is a name and an expression, both as text, not {name!r}: {text!r}")
    return given


def select_measures(preset: Preset, extra: Mapping[str, str] | None = None) -> dict[str, Node]:
    """The preset's own measures and the `extra` ones, as graphs. There must be at least one."""
    measures = {
        **preset.measures,
        **{name: preset.measure(name, text) for name, text in checked_texts(extra or {}).items()},
    }
    if not measures:
        example = f'spread="std({next(iter(preset.fields))})"'
        raise InputError(
            f"{preset.name} has no measures; add a [measures] table, or name one, such as {example}"
        )
    return measures


class Series(Observer):
    """Samples measures of the running preset after every so many steps, from now until `stop`.

    There are no samples while another preset runs, nor, under a window, while the kernels are being built.
    """

    def __init__(self, engine: Engine, measures: Mapping[str, Node], every: int = 1) -> None:
        if (every := operator.index(every)) < 1:
            raise InputError(f"measures are taken after every 1 or more steps, not {every}")
        self._engine, self.measures, self.every = engine, dict(measures), every
        self._preset, self._origin, self._step = engine.preset, engine.step, engine.step
        self._steps: list[int] = []
        self._blocks = [np.empty((0, len(measures)), np.float32)]
        self._sampler: Sampler | None = None
        self._building: Future[Sampler] | None = None
        self._built_for: object = None
        self._build()
        engine.attach(self)

    def before_steps(self) -> int | None:
        if self._building and self._building.done():
            building, self._building = self._building, None
            self._use(building.result())
        if self._sampler and not self._sampler.room():
            self._fetch()
        return self._sampler.room() if self._sampler else None

    def sampler(self) -> Sampler | None:
        return self._sampler

    def after_steps(self, count: int) -> None:
        self._step = self._engine.step

    def after_command(self, command: commands.Command) -> None:
        self._build()
        if self._step != self._engine.step:  # a block's steps must rise
            self._fetch()

    def read(self) -> Table:
        """The samples since the last call: their "step", and each measure."""
        self._fetch()
        steps, values = np.array(self._steps, np.int64), np.vstack(self._blocks)
        self._steps, self._blocks = [], [values[:0]]
        return {"step": steps, **dict(zip(self.measures, values.T.copy(), strict=True))}

    def stop(self) -> Table:
        self._engine.detach(self)
        return self.read()

    def _fetch(self) -> None:
        if self._sampler:
            steps, values = self._sampler.read()
            self._steps += steps
            self._blocks.append(values)

    def _build(self) -> None:
        engine, roots = self._engine, tuple(self.measures.values())
        loop = engine.preset, engine.shape, engine.settings.choices, engine.backend
        if loop == self._built_for:
            return
        with suppress(DeviceLostError):  # the engine has said so
            self._fetch()
        self._built_for, self._sampler, self._building = loop, None, None
        if engine.preset is self._preset:
            build = engine.sampler(roots, self.every)
            if engine.driver:
                self._building = engine.driver.in_background(build)
            else:
                self._use(build())

    def _use(self, sampler: Sampler) -> None:
        self._sampler = sampler
        sampler.start_at(self._origin)


class SeriesRecorder(Series):
    """Writes its samples to a CSV as they come, until `finish`, so that a long run takes no more memory."""

    def __init__(self, engine: Engine, path: Path, measures: Mapping[str, Node], every: int = 1) -> None:
        make_room(path)
        super().__init__(engine, measures, every)
        self.path, self.rows, self._unwritten = path, 0, 0
        self._replacements = Replacements()
        self._place: Path | None = None
        self._error: Exception | None = None
        self.remark = ""  # why it has gaps, if so

    def after_steps(self, count: int) -> None:
        super().after_steps(count)
        if count and self._engine.preset is not self._preset:
            self.remark = f"The table has only the steps of {self._preset.name}, whose measures these are"
        self._unwritten += count
        if self._unwritten >= _BLOCK_ROWS * self.every:
            self._write(self.read())

    def finish(self, *, complete: bool = True) -> Path:
        """Close the file and return its path. It replaces an earlier one only if it is complete."""
        place = self._write(self.stop())
        if not complete:
            return place
        self._replacements.publish()
        return self.path

    def _write(self, table: Table) -> Path:
        if self._error:
            raise self._error
        first, self._place = not self._place, self._place or self._replacements.place_for(self.path)
        try:
            with reported(self._place), self._place.open("ab") as file:
                if first:
                    tables.write_header(file, table)
                tables.write_rows(file, table)
        except WriteError as error:
            self._error = self._replacements.abandon(error)
            raise self._error from None
        self.rows, self._unwritten = self.rows + len(table["step"]), 0
        return self._place
