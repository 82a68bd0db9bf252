"""Measures over time: values that are worked out beside the steps, and read back in blocks."""

import math
import operator
from collections.abc import Mapping
from concurrent.futures import Future
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil

from playground.backends.sampler import Sampler
from playground.core.ir import builders, vectors
from playground.core.ir.graph import Node
from playground.core.ir.vectors import Operand, Vector
from playground.core.language.preset import Preset, as_measure, check_measure_name
from playground.engine import commands
from playground.engine.engine import Engine
from playground.engine.observer import Observer
from playground.engine.settings import Settings
from playground.errors import DeviceLostError, InputError, OutOfMemoryError
from playground.files import Replacements, WriteError, make_room, reported
from playground.media import tables

_BLOCK_ROWS = 4096  # that are written at once
_MEMORY_SHARE = 0.8  # of what is free, that a record may take: the rest is for reading and saving it
_SMALLER = "sample less often, take fewer steps or measure less"

Table = dict[str, np.ndarray]  # columns of one length, whose rows may be arrays


def checked_texts(given: object) -> Mapping[str, str]:
    if not isinstance(given, Mapping):
        raise InputError(f"measures are named expressions, such as {{'spread': 'std(a)'}}, not {given!r}")
    for name, text in given.items():
        if not (isinstance(name, str) and name and isinstance(text, str)):
            raise InputError(f"a measure is a name and an expression, both as text, not {name!r}: {text!r}")
    return given


def select_measures(preset: Preset, extra: Mapping[str, str] | None = None) -> dict[str, Node]:
    """The preset's own measures and the `extra` ones, each one real number. There must be at least one."""
    values = select_values(preset, extra)
    try:
        return {name: as_measure(name, value) for name, value in values.items()}
    except InputError as error:
        raise InputError(f"{error}. To record it whole, use render --every K -o run.npz") from None


def select_values(preset: Preset, extra: Mapping[str, str] | None = None) -> dict[str, Operand]:
    """The preset's own measures and the `extra` ones, which may be arrays. There must be at least one."""
    measures: dict[str, Operand] = dict(preset.measures)
    for name, text in checked_texts(extra or {}).items():
        check_measure_name(name)
        measures[name] = vectors.each(builders.as_scalar, preset.expression(text, f"measure {name}"))
    if not measures:
        example = f'spread="std({next(iter(preset.fields))})"'
        raise InputError(
            f"{preset.name} has no measures; add a [measures] table, or name one, such as {example}"
        )
    return measures


def _checked_every(every: int) -> int:
    if (every := operator.index(every)) < 1:
        raise InputError(f"measures are taken after every 1 or more steps, not {every}")
    return every


def _empty_table(settings: Settings, measures: Mapping[str, Operand]) -> Table:
    """A table with no rows, whose columns have the shapes and types that the measures have now."""
    table: Table = {"step": np.empty(0, np.int64)}
    for name, value in measures.items():
        grid = value.type.shape(settings.shape) if value.type.rows or value.type.cols else ()
        channels = (len(value),) if isinstance(value, Vector) else ()
        dtype = np.result_type(
            *(node.dtype_at(settings.dtype) for node in settings.lowered(vectors.channels(value)))
        )
        table[name] = np.empty((0, *grid, *channels), dtype)
    return table


class Series(Observer):
    """Samples measures of the running preset after every so many steps, from now until `stop`.

    There are no samples while another preset runs, or a size that gives the measures other shapes; nor, under
    a window, while the kernels are being built.
    """

    def __init__(self, engine: Engine, measures: Mapping[str, Operand], every: int = 1) -> None:
        self._engine, self.measures, self.every = engine, dict(measures), _checked_every(every)
        self._preset, self._origin, self._step = engine.preset, engine.step, engine.step
        self._empty = _empty_table(engine.settings, measures)
        self._blocks: list[Table] = []
        self.remark = ""  # why it has gaps, if so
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
        if count and self._engine.preset is not self._preset:
            self.remark = f"The table has only the steps of {self._preset.name}, whose measures these are"
        elif count and not (self._sampler or self._building):
            self.remark = "The table has only the steps at its first size, as its arrays have that shape"

    def after_command(self, command: commands.Command) -> None:
        self._build()
        if self._step != self._engine.step:  # a block's steps must rise
            self._fetch()

    def read(self) -> Table:
        """The samples since the last call: their "step", and each measure."""
        self._fetch()
        blocks, self._blocks = [self._empty, *self._blocks], []
        return {name: np.concatenate([block[name] for block in blocks]) for name in self._empty}

    def stop(self) -> Table:
        self._engine.detach(self)
        return self.read()

    def _fetch(self) -> None:
        if not self._sampler:
            return
        steps, values = self._sampler.read()
        block, remaining = {"step": np.array(steps, np.int64)}, iter(values)
        for name, value in self.measures.items():
            channels = [next(remaining) for _ in vectors.channels(value)]
            joined = np.stack(np.broadcast_arrays(*channels), -1) if len(channels) > 1 else channels[0]
            block[name] = joined.reshape(len(steps), *self._empty[name].shape[1:])
        self._keep(block)

    def _keep(self, block: Table) -> None:
        self._blocks.append(block)

    def _suits_the_loop(self) -> bool:
        if self._engine.preset is not self._preset:
            return False
        now = _empty_table(self._engine.settings, self.measures)
        return all(now[name].shape == column.shape for name, column in self._empty.items())

    def _build(self) -> None:
        engine = self._engine
        loop = engine.preset, engine.shape, engine.settings.choices, engine.backend
        if loop == self._built_for:
            return
        with suppress(DeviceLostError):  # the engine has said so
            self._fetch()
        self._built_for, self._sampler, self._building = loop, None, None
        if self._suits_the_loop():
            roots = [channel for value in self.measures.values() for channel in vectors.channels(value)]
            build = engine.sampler(roots, self.every)
            if engine.driver:
                self._building = engine.driver.in_background(build)
            else:
                self._use(build())

    def _use(self, sampler: Sampler) -> None:
        self._sampler = sampler
        sampler.start_at(self._origin)


class Record(Series):
    """Keeps the samples of a run in arrays that are made before it starts, if there is memory for them."""

    def __init__(self, engine: Engine, measures: Mapping[str, Operand], every: int, steps: int) -> None:
        check_record_fits(engine.settings, measures, every, steps)
        self._table, self.rows = _empty_table(engine.settings, measures), 0
        self._grow(max(0, steps // every))
        super().__init__(engine, measures, every)

    def read(self) -> Table:
        """All the samples so far."""
        self._fetch()
        return {name: column[: self.rows] for name, column in self._table.items()}

    def _keep(self, block: Table) -> None:
        if (end := self.rows + len(block["step"])) > len(self._table["step"]):
            self._grow(end + end // 2)  # a set list or a take has quickened the pace
        for name, column in self._table.items():
            column[self.rows : end] = block[name]
        self.rows = end

    def _grow(self, rows: int) -> None:
        for name, old in self._table.items():
            try:
                new = np.empty((rows, *old.shape[1:]), old.dtype)
            except MemoryError:
                raise OutOfMemoryError(f"not enough memory for {rows:,} samples; {_SMALLER}") from None
            new[: self.rows] = old[: self.rows]
            self._table[name] = new


def check_record_fits(settings: Settings, measures: Mapping[str, Operand], every: int, steps: int) -> None:
    """Refuse a record that the system would grant memory for, and then kill the process for filling."""
    rows, columns = operator.index(steps) // _checked_every(every), _empty_table(settings, measures).values()
    needed = rows * sum(math.prod(column.shape[1:]) * column.itemsize for column in columns)
    if needed > (spare := _MEMORY_SHARE * psutil.virtual_memory().available):
        raise OutOfMemoryError(
            f"not enough memory: a record of {rows:,} samples needs {needed / 2**30:,.1f} GB, and "
            f"{spare / 2**30:,.1f} GB can be spared; {_SMALLER}"
        )


class SeriesRecorder(Series):
    """Writes its samples to a CSV as they come, until `finish`, so that a long run takes no more memory."""

    def __init__(self, engine: Engine, path: Path, measures: Mapping[str, Operand], every: int = 1) -> None:
        make_room(path)
        super().__init__(engine, measures, every)
        self.path, self.rows, self._unwritten = path, 0, 0
        self._replacements = Replacements()
        self._place: Path | None = None
        self._error: Exception | None = None

    def after_steps(self, count: int) -> None:
        super().after_steps(count)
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
