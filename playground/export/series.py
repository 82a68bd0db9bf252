"""Measures over time, written to a CSV as they come, so that a long run takes no more memory than a short."""

from collections.abc import Mapping
from pathlib import Path

from playground.analysis.measures import Series, Table
from playground.core.ir.graph import Node
from playground.engine.engine import Engine
from playground.files import Replacements, WriteError, make_room, reported
from playground.media import tables

_BLOCK_ROWS = 4096


class SeriesRecorder(Series):
    """Records from now until `finish`."""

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
        """Says where it is. A complete series replaces an earlier file, and any other is left beside it."""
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
