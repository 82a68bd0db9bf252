"""The members of a sweep, and the table and tiles that their results fill."""

import hashlib
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import msgspec
import numpy as np

from playground.analysis import lines, view_labels
from playground.analysis.measures import Table
from playground.core.ir.types import blocks_for
from playground.engine.settings import Settings
from playground.errors import InputError
from playground.formats import archive
from playground.formats.checkpoints import MemberResults
from playground.formats.state import State
from playground.media.frames import Frame
from playground.sweeps import layout
from playground.sweeps.axes import Axis
from playground.sweeps.job import Job, SweepMember

_FIRST_RELEASE = "1.0.0"  # in every digest, so that a checkpoint serves later releases too


def _labelled(settings: Settings, name: str) -> view_labels.LabelledView:
    """A view with the legend of its tiles. A line's are curves, which have axes and no colour bar."""
    found = view_labels.of_view(settings, name)
    if not settings.is_line:
        return found
    curve = replace(settings.plot(found.view), part="curve")
    return found._replace(legend=lines.legend(settings, curve, found.legend))


class Study:
    """A sweep's results: a row for each combination of the axes' values, the last changing fastest."""

    def __init__(
        self,
        settings: Settings,
        state: State,
        axes: Sequence[Axis],
        steps: int,
        measures: Mapping[str, str],
        views: Sequence[str],
        backend: str,
        average_from: int | None = None,
        legend: bool = False,
    ) -> None:
        self.preset, self.axes, self.lengths = settings.preset, axes, tuple(map(len, axes))
        self.measures = list({**self.preset.measures, **measures})
        for axis in axes:
            if axis.name in self.measures:
                raise InputError(f"two columns would be called {axis.name!r}: give the measure another name")
        self.count = math.prod(self.lengths)
        self.sheet = layout.lay_out(self.lengths, layout.MAX_TILES)
        tile = layout.tile_shape(self.sheet, settings.shape, len(axes))
        state = replace(state, shape=settings.shape, seed=settings.seed, params=settings.params)
        self.job = Job(state, steps, dict(measures), tuple(views), tile, backend, average_from, legend)
        self.legends = {name: _labelled(settings, name) for name in views if legend}

        self.done, self.diverged = np.zeros(self.count, bool), np.zeros(self.count, bool)
        self.values = np.full((self.count, len(self.measures)), np.nan, settings.dtype)
        self._places = {int(row): place for place, row in enumerate(self.sheet.rows.flat)} if views else {}
        self.tiles = np.zeros((len(self._places), len(views), *tile, 3), np.uint8)

    def identity(self, backend: str) -> bytes:
        """A digest of all that the results depend on. How they are batched, and where, is no part of it."""
        job, state = self.job, self.job.state
        digest = hashlib.sha256(archive.described(state))
        varied = [(axis.name, axis.values) for axis in self.axes]
        digest.update(msgspec.json.encode([_FIRST_RELEASE, backend, job.steps, job.tile, job.views, varied]))
        digest.update(ascii(job.measures).encode())
        if job.average_from is not None:
            digest.update(f"average from {job.average_from}".encode())
        if job.legend and job.views:
            digest.update(b"legend")
        for given in (*state.fields.values(), *state.pictures.values(), *state.inputs.values()):
            for array in given.planes if isinstance(given, Frame) else [np.ascontiguousarray(given)]:
                digest.update(f"{array.dtype}{array.shape}".encode())
                digest.update(array.data)
        return digest.digest()

    def member(self, row: int) -> SweepMember:
        params, seed, rest = {}, None, row
        for axis in self.axes[::-1]:
            rest, index = divmod(rest, len(axis))
            if axis.param:
                params[axis.name] = axis.values[index]
            else:
                seed = axis.values[index]
        return SweepMember(row, params, seed, row in self._places)

    def batches(self, size: int) -> Iterator[list[SweepMember]]:
        """Split the members still to do into batches. A choice is compiled in, so each has one option."""
        choices = [place for place, axis in enumerate(self.axes) if axis.kind == "choice"]
        rows = np.moveaxis(np.arange(self.count).reshape(self.lengths), choices, range(len(choices)))
        for group in rows.reshape(math.prod(rows.shape[: len(choices)]), -1):
            if (left := group[~self.done[group]]).size:
                for part in np.array_split(left, blocks_for(left.size, size)):
                    yield list(map(self.member, part.tolist()))

    def add(self, rows: MemberResults) -> None:
        if not 0 <= rows.members.min() <= rows.members.max() < self.count:
            raise ValueError("it has members that the sweep lacks")
        places = [self._places[row] for row in rows.members.tolist() if row in self._places]
        self.tiles[places] = rows.tiles.reshape(len(places), *self.tiles.shape[1:])
        self.values[rows.members], self.diverged[rows.members] = rows.values, rows.diverged
        self.done[rows.members] = True

    def table(self) -> Table:
        columns = np.meshgrid(*(axis.column() for axis in self.axes), indexing="ij", copy=False)
        return {
            **{axis.name: column.flatten() for axis, column in zip(self.axes, columns, strict=True)},
            **dict(zip(self.measures, self.values.T.copy(), strict=True)),
        }
