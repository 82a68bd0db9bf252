"""Live contact sheets: variations of a loop that run side by side, tiled into one picture."""

import math
import time
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from playground import backends
from playground.analysis.curves import Curves
from playground.backends.runtime import Array
from playground.core.ir.builders import col, gather, row
from playground.core.ir.graph import Node, leaves, stored
from playground.core.ir.meanings import Environment
from playground.core.ir.ops import Op
from playground.core.ir.params import Param, Setting
from playground.core.ir.types import Dtype, Shape, table_type
from playground.core.language.library import maths
from playground.core.transforms import plots
from playground.engine import commands
from playground.engine.batch import Batch
from playground.engine.engine import Engine
from playground.engine.settings import Settings
from playground.formats.state import State
from playground.worker import CORES

Look = Mapping[str, Setting]  # the parameters in which members differ

_MANY_CORES = 8
_GPU_SIDE, _CPU_SIDES = 256, (128, 96, 64)  # of a square with as many cells as a member
_LENGTHS = sorted(odd << power for odd in (1, 3, 5, 7, 9) for power in range(3, 10))
_LIVELY = 1 / 40  # seconds for a picture and its steps
_LINE_TILE = (144, 256)  # pixels
_BLANK = 2  # levels of 255, as a standard deviation


class Sheet:
    """A batch of `side` by `side` members, in reading order. Any thread may build it."""

    def __init__(self, state: State, looks: Sequence[Look], backend: str) -> None:
        self.base, self.looks, self.side = Settings.of(state), list(looks), math.isqrt(len(looks))
        self.batch = Batch(state, [self.settings_for(look) for look in looks], backend, looks[0].keys())
        self._pixels = self.base.view().pixels
        (stack,) = self.batch.compute([self._pixels])
        self.table = stored("members", table_type((len(looks), stack.shape[1]), Dtype.UINT32))
        self.stack = stack  # each member's latest pixels, as a row of `table`
        if self.base.is_line:
            self._curves = Curves(self.batch, self.base.view(), _LINE_TILE, self.side, backend)
        else:
            rows, cols = self.base.shape
            canvas = backends.create(backend, (self.side * rows, self.side * cols))
            self._tiler = canvas.program((tiled(self.table, self.base.shape, self.side),))
        self.batch.advance(1)  # these leave nothing for the engine's thread to compile
        self.draw()

    def settings_for(self, look: Look) -> Settings:
        return self.base.after(commands.SetParams(look))

    def draw(self) -> Array:
        """Draw the whole sheet as RGBA8, and leave it on the back end."""
        (self.stack,) = self.batch.compute([self._pixels])
        if self.base.is_line:
            return self._curves.draw()
        return self._tiler.run(Environment({self.table: self.stack}))[0]

    def replace(self, members: Mapping[int, tuple[Look, State]]) -> None:
        """Give some members new parameters, and the fields of a state to carry on from."""
        self.batch.replace({at: (self.settings_for(look), state) for at, (look, state) in members.items()})
        self.looks = [members[at][0] if at in members else look for at, look in enumerate(self.looks)]

    def adopt(self, index: int, engine: Engine) -> None:
        """Give the engine a member's parameters, by a cut that rewind can undo. Its size stays.

        At the same size it takes the member's fields too. Otherwise its own carry on, unless they are dead.
        """
        if engine.preset.text != self.base.preset.text:
            return
        state = replace(engine.state(), params={**self.base.params, **self.looks[index]})
        if engine.shape == self.base.shape and not self.batch.diverged[index]:
            state = replace(state, step=self.batch.step, fields=self.batch.state(index).fields)
        elif is_blank(engine):
            state = replace(state, step=0, fields={})
        engine.offer(commands.Restore(state))


def tiled(table: Node, shape: Shape, side: int) -> Node:
    rows, cols = shape
    down, across = maths.floor((row + 0.5) / rows), maths.floor((col + 0.5) / cols)
    return gather(table, (row - down * rows) * cols + (col - across * cols), down * side + across, "clamp")


def is_blank(engine: Engine) -> bool:
    if engine.is_faded_or_black(engine.view()):
        return False
    stride = max(1, min(engine.shape) // 256)
    return bool(np.std(engine.frame()[::stride, ::stride], axis=(0, 1)).max() < _BLANK)


def visible_params(
    settings: Settings, among: Collection[str] | None = None, *, starts: bool = False
) -> list[Param]:
    """The parameters that show in the main picture with the present choices; if asked, by way of a start.

    A choice is left out, as each of its options is another program. So is any that is not `among` some names.
    """
    roots = [*settings.updates().values(), *settings.lowered(settings.view().channels)]
    for field in settings.preset.fields.values() if starts else ():
        roots += settings.lowered(field.starts)
    read = {leaf.attr for leaf in leaves(roots) if leaf.op is Op.PARAM}
    params = (each for name, each in settings.preset.params.items() if among is None or name in among)
    return [each for each in params if not each.options and not read.isdisjoint(each.numbers(each.value))]


def members_across(backend: str) -> int:
    return 4 if backend == "cpu" and CORES < _MANY_CORES else 8


def largest_sheet(state: State, looks: Sequence[Look], backend: str) -> Sheet:
    """Build a sheet of the largest members that this machine keeps moving.

    Where those have the state's size, they carry on from its fields. Otherwise they start afresh.
    """
    assert state.shape
    grid = state.shape

    def built(side: int) -> Sheet:
        shape = member_shape(grid, side)
        return Sheet(
            state if shape == grid else replace(state, shape=shape, step=0, fields={}), looks, backend
        )

    if backend != "cpu":
        return built(_GPU_SIDE)
    sheet = built(_CPU_SIDES[0])
    cells = math.prod(sheet.base.shape)
    steps = max(1, sheet.base.speed / 120)  # for a picture: a quick preset may run at a third of its pace
    affordable = cells * _LIVELY / (steps * _seconds(sheet.batch.advance) + _seconds(sheet.draw))
    side = next((each for each in _CPU_SIDES if each * each <= affordable), _CPU_SIDES[-1])
    return sheet if member_shape(grid, side) == sheet.base.shape else built(side)


def member_shape(grid: Shape, side: int) -> Shape:
    """A shape of about `side` squared cells and the grid's proportions, which transforms quickly."""
    scale = side / math.sqrt(math.prod(grid))
    if scale >= 1 or plots.is_line(grid):
        return grid
    rows, cols = (min(length, min(_LENGTHS, key=lambda each: abs(each - scale * length))) for length in grid)
    return rows, cols


def _seconds(work: Callable[[], object]) -> float:
    """Time some work: the best of a few, as other programs come and go."""
    taken = []
    for _ in range(3):
        started = time.perf_counter()
        work()
        taken.append(time.perf_counter() - started)
    return min(taken)


class MapAxis(NamedTuple):
    """A parameter and its range, along one side of a sheet that maps two."""

    name: str
    low: float
    high: float

    def values(self, param: Param, count: int) -> list[float]:
        values = np.linspace(self.low, self.high, count)
        if param.step:
            values = param.min + np.round((values - param.min) / param.step) * param.step
        return list(values.tolist())

    def narrowed(self, places: Collection[int], count: int) -> "MapAxis":
        """Narrow the range to these of its `count` values, and halfway to their neighbours."""
        ends = min(places) - 0.5, max(places) + 0.5
        low, high = np.interp(ends, (0, count - 1), (self.low, self.high)).tolist()
        return MapAxis(self.name, low, high)


def map_looks(params: Mapping[str, Param], axes: Iterable[MapAxis], side: int) -> list[Look]:
    """The members of a map. The first axis rises to the right, and the second upwards."""
    across, up = axes
    columns, rows = (axis.values(params[axis.name], side) for axis in (across, up))
    return [{across.name: x, up.name: y} for y in reversed(rows) for x in columns]
