"""The work of a sweep, as plain data that any process can run a batch of."""

import math
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from PIL import Image

from playground import backends
from playground.analysis import view_labels
from playground.analysis.curves import Curves
from playground.core.ir.graph import Node
from playground.core.ir.types import Shape
from playground.engine import commands
from playground.engine.batch import Batch
from playground.engine.pacing import in_pieces
from playground.engine.settings import Settings
from playground.errors import BackendError, DeviceLostError, OutOfMemoryError
from playground.formats.checkpoints import MemberResults
from playground.formats.state import State
from playground.version import __version__

MAX_BATCH = 512  # members: more gain nothing, and each takes some of the host's memory
_LEAST_CELLS = 1 << 13  # a smaller grid takes hardly less time

_gpu_turn = threading.Lock()  # a batch is sized for having the card to itself


class SweepMember(NamedTuple):
    row: int  # of the table
    params: Mapping[str, Any]
    seed: int | None
    shown: bool  # on the contact sheet


class Sizing(NamedTuple):
    backend: str
    members: int  # in a batch
    fallback: str = ""  # why "auto" is the CPU


@dataclass(frozen=True, eq=False)
class Job:
    """What all the members of a sweep share."""

    state: State  # with its shape and seed, and any fields on the host
    steps: int
    measures: Mapping[str, str]  # beside the preset's own
    views: tuple[str, ...]  # of which a member that is shown gives a tile
    tile: Shape
    backend: str
    average_from: int | None = None  # the first of the steps that the measures are averaged over
    legend: bool = False  # whether the tiles are to be read against a colour bar, on paper
    release: str = __version__

    def size(self, member: SweepMember) -> Sizing:
        """Choose the back end here, and the size of a batch. This builds a member, but takes no step."""
        try:
            name = backends.best_for(self.state.precision) if self.backend == "auto" else self.backend
            return replace(self, backend=name)._size(member)
        except BackendError as error:
            if self.backend != "auto" or isinstance(error, DeviceLostError):
                raise
            return replace(self, backend="cpu")._size(member)._replace(fallback=str(error))

    def run(
        self, members: Sequence[SweepMember], report: Callable[[int], None] | None = None
    ) -> MemberResults:
        """Run a batch. `report` is told of the steps taken, summed over members, and may raise to stop."""
        try:
            with _gpu_turn if self.backend != "cpu" else nullcontext():
                return self._run(members, report)
        except OutOfMemoryError:  # another program has taken it since, or a measure needs much
            if len(members) == 1:
                raise
        half = len(members) // 2
        halves = self.run(members[:half], report), self.run(members[half:], report)
        return MemberResults(*map(np.concatenate, zip(*halves, strict=True)))

    def _size(self, member: SweepMember) -> Sizing:
        batch = self._batch([member])
        cells = max(math.prod(batch.settings.shape), _LEAST_CELLS)
        runtime = batch.backend.runtime
        fit = runtime.free_memory() // (2 * batch.nbytes)  # half is left for starts, measures and pictures
        suit = runtime.batch_members(batch.nbytes, max(1, self.steps) * cells)
        return Sizing(self.backend, max(1, min(fit, suit, MAX_BATCH)))

    def _batch(self, members: Sequence[SweepMember]) -> Batch:
        if self.release != __version__:
            raise BackendError(f"a worker has release {__version__}, and the sweep is from {self.release}")
        state = replace(self.state, params={**self.state.params, **members[0].params})  # for its choices
        base = Settings.of(state)
        settings = [
            base.after(commands.SetParams(each.params)).after(commands.Reset(each.seed)) for each in members
        ]
        return Batch(state, settings, self.backend, list(members[0].params))

    def _run(self, members: Sequence[SweepMember], report: Callable[[int], None] | None) -> MemberResults:
        batch = self._batch(members)
        preset = batch.settings.preset
        own = {name: preset.measure(name, text) for name, text in self.measures.items()}
        measures = list({**preset.measures, **own}.values())
        first = self.steps if self.average_from is None or not measures else self.average_from
        for count in _reported_pieces(first, batch, report):
            batch.advance(count)
        values = np.empty((len(members), len(measures)), batch.settings.dtype)
        for column, found in enumerate(batch.evaluate(measures) if measures else ()):
            values[:, column] = found
        if first < self.steps:
            values[...] = _averages(batch, measures, values, self.steps - first, report)
        values[batch.diverged] = np.nan
        shown = [index for index, each in enumerate(members) if each.shown]
        rows = np.array([each.row for each in members], np.int64)
        return MemberResults(rows, batch.diverged, values, self._tiles(batch, shown).ravel())

    def _tiles(self, batch: Batch, shown: Sequence[int]) -> np.ndarray:
        tiles = np.zeros((len(shown), len(self.views), *self.tile, 3), np.uint8)
        for place, view in enumerate(self.views if shown else ()):
            settings = batch.settings
            if settings.is_line:
                plot = settings.plot(settings.view(view))
                tiles[:, place] = Curves(
                    batch, replace(plot, on_paper=self.legend), self.tile, 1, "cpu"
                ).frames(shown)
                tiles[batch.diverged[list(shown)], place] = 0
                continue
            frames = batch.frames(
                view_labels.of_view(settings, view).view if self.legend else settings.view(view)
            )
            for tile, index in zip(tiles[:, place], shown, strict=True):
                if not batch.diverged[index]:
                    tile[...] = Image.fromarray(frames[index]).resize(
                        self.tile[::-1], Image.Resampling.LANCZOS
                    )
        return tiles


def _reported_pieces(steps: int, batch: Batch, report: Callable[[int], None] | None) -> Iterator[int]:
    """Yield numbers of steps to take, and report each. None are taken once every member has diverged."""
    for count in in_pieces(steps):
        if not batch.diverged.all():
            yield count
        if report:
            report(count * len(batch.members))


def _averages(
    batch: Batch, measures: Sequence[Node], now: np.ndarray, steps: int, report: Callable[[int], None] | None
) -> np.ndarray:
    """Take steps, and average the measures over their values `now` and after each: (members, measures)."""
    sampler, total = batch.sampler(measures), now.astype(np.float64)
    for count in _reported_pieces(steps, batch, report):
        end = batch.step + count
        while batch.step < end:
            batch.advance(min(end - batch.step, sampler.room()), sampler)
            samples = np.stack(sampler.read()[1], axis=-1).reshape(-1, *now.shape)
            with np.errstate(invalid="ignore"):
                for sample in samples:  # in order, so that the bits do not depend on the pieces
                    total += sample
    return total / (steps + 1)
