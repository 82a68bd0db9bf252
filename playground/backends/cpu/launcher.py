"""Lays a rendered kernel out as sweeps: its preamble, and then its pieces, for every member of a batch."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import accumulate
from typing import Any

import numpy as np

from playground.backends.cpu import fft, library, memory, natives, sweeps, team, workers
from playground.backends.cpu.natives import Operand, Word
from playground.backends.cpu.renderer import Call, Code
from playground.backends.cpu.workers import Move, Piece, Share
from playground.core.ir.graph import Node
from playground.core.ir.ops import Op
from playground.core.ir.specs import SPECS
from playground.core.ir.types import Shape, blocks_for
from playground.core.schedule.plan import Buffer, Dispatch, KernelKind, Plan

_CACHE_LINE = 64
_FIRST_PLACE = sweeps.FIRST_SHARED + 1  # after the uniforms
_SETS = 6  # of arrays that can be bound: for even and odd rounds, in each of a temporal block's three turns
_WHOLE = slice(0, 0), slice(0, 0)  # the preamble's one piece


class Scratch:
    """Each thread's memory for locals and for whole lines, which all the kernels of a plan share."""

    def __init__(self, grid: Shape, codes: Sequence[Code], members: int) -> None:
        shares = max([1, *(len(sweep) for code in codes for sweep in code.sweeps)])
        self.threads = min(workers.CORES, members * shares)
        size = max((code.locals * _local_bytes(code) for code in codes), default=0)
        self.lines = [
            _aligned(fft.work_bytes(max(grid))).view(float).reshape(2, -1) for _ in range(self.threads)
        ]
        self._blocks = [_aligned(size) for _ in range(self.threads)]

    def local(self, thread: int, code: Code, node: Node) -> np.ndarray:
        start = (code.places[node].slot - code.shared_places) * _local_bytes(code)
        return np.ndarray(code.local_shape, node.dtype, self._blocks[thread], start)

    def locals(self, thread: int, code: Code) -> np.ndarray:
        """Their addresses."""
        return self._blocks[thread].ctypes.data + _local_bytes(code) * np.arange(code.locals)


def _aligned(size: int) -> np.ndarray:
    block = np.empty(size + _CACHE_LINE, np.uint8)
    return block[-block.ctypes.data % _CACHE_LINE :][:size]


def _local_bytes(code: Code) -> int:
    return (
        blocks_for(8 * code.local_shape[0] * code.local_shape[1], memory.PAGE) * memory.PAGE + memory.STAGGER
    )


class _Places:
    """Where a kernel's shared values lie: its buffers, its numbers and its preamble's results."""

    def __init__(self, plan: Plan, dispatch: Dispatch, code: Code) -> None:
        self.members, uniform_bytes = plan.members_of(dispatch) or 1, 4 * plan.uniform_words
        self.count = 1 + code.shared_places  # the uniforms first
        self.bases, self.pitches = np.zeros((_SETS, self.count), np.int64), np.zeros(self.count, np.int64)
        self._bound: dict[int, Sequence[np.ndarray]] = {}
        self._own: dict[int, np.ndarray] = {}
        self.given = 1 + len(dispatch.buffers)  # those that come with each launch
        self.pitches[: self.given] = [uniform_bytes, *(plan.buffers[each].pitch for each in dispatch.buffers)]

        self._offsets = {
            1 + code.places[node].slot: 4 * plan.uniforms[node]
            for node in code.numbers
            if node.op is not Op.CONST
        }
        self._numbers = np.array([list(self._offsets), list(self._offsets.values())], np.int64)
        self.pitches[self._numbers[0]] = uniform_bytes
        for node in {*code.numbers, *code.preamble}.difference(code.kernel.writes):
            if (slot := 1 + code.places[node].slot) not in self._offsets:
                buffer = Buffer.of(node, plan.grid, members=0 if node.op is Op.CONST else self.members)
                with np.errstate(over="ignore"):
                    value = np.asarray(node.attr if node.op is Op.CONST else 0).astype(node.dtype)
                self._own[slot] = np.full(buffer.nbytes // node.dtype.itemsize, value)
                self.bases[:, slot], self.pitches[slot] = self._own[slot].ctypes.data, buffer.pitch

    def bind(self, given: Sequence[np.ndarray], which: int = 0) -> None:
        self._bound[which], bases = given, self.bases[which]
        bases[: self.given] = [array.ctypes.data for array in given]
        if self._offsets:
            bases[self._numbers[0]] = bases[0] + self._numbers[1]

    def release(self) -> None:
        self._bound.clear()

    def array(self, slot: int, which: int, member: int, shape: Shape, dtype: Any) -> np.ndarray:
        """The uniforms are slot 0."""
        whole = (
            self._own[slot] if slot in self._own else self._bound[which][0 if slot in self._offsets else slot]
        )
        return np.ndarray(shape, dtype, whole, member * int(self.pitches[slot]) + self._offsets.get(slot, 0))


class _Sweep:
    """Some calls, and the words that tell the threads' machine code of them."""

    def __init__(
        self,
        calls: Sequence[Call],
        shares: Sequence[Share],
        code: Code,
        places: _Places,
        scratch: Scratch,
        grid: Shape,
    ) -> None:
        self._calls, self._moves, self._code = calls, [move for share in shares for move in share], code
        self._places, self._scratch, self._grid = places, scratch, grid
        moves = np.array(
            [
                (rows.start, rows.stop - rows.start, cols.start, cols.stop - cols.start, turn)
                for (rows, cols), turn in self._moves
            ],
            np.int64,
        )
        firsts = np.array(list(accumulate(map(len, shares), initial=0)), np.int64)
        self._natives = [
            self._native(call, (int(moves[:, 1].min()), int(moves[:, 3].min()))) for call in calls
        ]
        self.is_native = all(native.function for native in self._natives)
        records = np.array([native.words() for native in self._natives], np.int64)

        width = 16 * blocks_for(sweeps.FIRST_SHARED + places.count + code.locals + 8, 16)  # no line is shared
        tables = np.zeros((scratch.threads, width), np.int64)
        for thread, table in enumerate(tables):
            table[sweeps.LINES], table[sweeps.PLACES] = (
                scratch.lines[thread].ctypes.data,
                table[_FIRST_PLACE:].ctypes.data,
            )
            table[_FIRST_PLACE + code.shared_places :][: code.locals] = scratch.locals(thread, code)

        claims = np.zeros(places.members * len(shares), np.int64)
        self._arrays = {
            sweeps.FIRSTS: firsts, sweeps.MOVES: moves, sweeps.CALLS: records, sweeps.TABLES: tables,
            sweeps.CLAIMS: claims, sweeps.BASES: places.bases, sweeps.PITCHES: places.pitches,
        }  # fmt: skip
        self.words = words = np.zeros(sweeps.SWEEP_WORDS, np.int64)
        words[list(self._arrays)] = [array.ctypes.data for array in self._arrays.values()]
        words[sweeps.UNITS], words[sweeps.SHARES], words[sweeps.SHARED] = (
            len(claims),
            len(shares),
            places.count,
        )
        words[sweeps.CALLS_END], words[sweeps.TABLE_BYTES] = words[sweeps.CALLS] + records.nbytes, 8 * width

    def _native(self, call: Call, smallest: Shape) -> natives.Native:
        if call.loop:
            return natives.vector_loop(call.loop)
        node = call.nodes[0]
        operands = list(map(self._operand, (*node.args, node)))
        return natives.operation(node, operands, self._grid, smallest)

    def _operand(self, node: Node) -> Operand:
        (slot, pitch, local), item = self._code.places[node], node.dtype.itemsize
        down, across = pitch * item * node.type.rows, item * node.type.cols
        by, factor = (sweeps.LEFT, across) if self._code.kernel.axis == 0 else (sweeps.TOP, down)
        return Operand(Word(_FIRST_PLACE + slot, 0, by, 0 if local else factor), down, across)

    def in_python(self, thread: int, member: int, index: int, record: int) -> None:
        nodes = self._calls[(record - int(self.words[sweeps.CALLS])) // sweeps.CALL_BYTES].nodes
        (piece, turn), node = self._moves[index], nodes[0]
        which = 2 * turn + int(self.words[sweeps.PARITY])
        part = partial(self._part, thread, which, member, piece)
        whole_args = 1 if node.op is Op.STENCIL else SPECS[node.op].stored_args
        *args, out = [
            *(part(arg, place < whole_args) for place, arg in enumerate(node.args)),
            *map(part, nodes),
        ]
        if node.op is Op.MATMUL:
            return library.product(nodes, *args, out=out)
        site = library.Site(node, piece[0].start, self._scratch.lines[thread])
        library.function(site)(*args, out=out)

    def _part(
        self, thread: int, which: int, member: int, piece: Piece, value: Node, whole: bool = False
    ) -> np.ndarray:
        place, (rows, cols) = self._code.places[value], piece
        if place.local:
            return self._scratch.local(thread, self._code, value)[
                : rows.stop - rows.start, : cols.stop - cols.start
            ]
        array = self._places.array(1 + place.slot, which, member, value.shape(self._grid), value.dtype)
        if whole or piece is _WHOLE:
            return array
        if self._code.kernel.axis == 0:
            return array[:, cols] if value.type.cols else array
        return array[rows] if value.type.rows else array  # a spectrum's rows have their own length


class KernelLauncher:
    """A launch binds its arrays and passes it to `submit`, which runs its `job` and then releases it."""

    def __init__(
        self,
        plan: Plan,
        dispatch: Dispatch,
        code: Code,
        scratch: Scratch,
        threading: team.Threading,
        submit: Callable[["KernelLauncher"], None],
    ) -> None:
        self.threading = threading
        self.ends_round = (
            dispatch in plan.main.dispatches[-1:] or dispatch.kernel.kind is KernelKind.TEMPORAL_BLOCK
        )
        self._submit, self._places = submit, _Places(plan, dispatch, code)
        self._sizes = [
            4 * plan.uniform_words,
            *(plan.buffers[each].member.nbytes for each in dispatch.buffers),
        ]
        preamble = [Call([node], [node]) for node in code.preamble], [[Move(_WHOLE)]]
        parts = [preamble, *((code.calls, shares) for shares in code.sweeps)]
        self._sweeps = [
            _Sweep(calls, shares, code, self._places, scratch, plan.grid) for calls, shares in parts if calls
        ]
        self.job = [team.Sweep(each.words.ctypes.data, each.in_python) for each in self._sweeps]
        self.release = self._places.release

    def __call__(self, uniforms: np.ndarray, which: int, *buffers: np.ndarray) -> None:
        """Any set of arrays but the first is only bound, for odd rounds or later turns of the same job."""
        self._places.bind([uniforms, *buffers], which)
        if not which:
            self._submit(self)

    def warm_up(self) -> None:
        """Numba compiles a function when it is first called, so one piece is worked out, of zeros."""
        if all(each.is_native for each in self._sweeps):
            return team.run([], team.Rounds(0), 1)
        units = [int(each.words[sweeps.UNITS]) for each in self._sweeps]
        zeros = [np.zeros(size, np.uint8) for size in self._sizes]
        for which in range(_SETS):
            self._places.bind(zeros, which)
        try:
            for each in self._sweeps:
                each.words[sweeps.UNITS] = 1
            team.run(self.job, team.Rounds(), 1)
        finally:
            self.release()
            for each, count in zip(self._sweeps, units, strict=True):
                each.words[sweeps.UNITS] = count


class Queue:
    """Runs each launch at once, or, inside `together`, all of them as one job."""

    def __init__(self) -> None:
        self._held: list[KernelLauncher] | None = None

    def submit(self, launcher: KernelLauncher) -> None:
        if self._held is None:
            _run([launcher], team.Rounds())
        else:
            self._held.append(launcher)

    def together(self, launches: Callable[[], None], rounds: team.Rounds | None = None) -> None:
        held: list[KernelLauncher] = []
        self._held = held
        try:
            launches()
        finally:
            self._held = None
        if held:
            _run(held, rounds or team.Rounds())


def _run(launchers: Sequence[KernelLauncher], rounds: team.Rounds) -> None:
    try:
        launchers[0].threading.run([sweep for each in launchers for sweep in each.job], rounds)
        if any(each.ends_round for each in launchers):
            launchers[0].threading.end_round()
    finally:
        for each in launchers:
            each.release()
