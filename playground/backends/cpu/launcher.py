"""Launches a rendered kernel, by laying it out as the words that the threads of `phases.py` read."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import accumulate
from typing import Any

import numpy as np

from playground import worker
from playground.backends.cpu import fft, operations, phases, thread_pool
from playground.backends.cpu.operations import Argument, Operand
from playground.backends.cpu.pieces import Piece, Share, WorkItem
from playground.backends.cpu.renderer import CpuKernel, KernelCall
from playground.core.ir.graph import Node
from playground.core.ir.ops import Op
from playground.core.ir.specs import SPECS
from playground.core.ir.types import Shape, blocks_for
from playground.core.schedule.plan import Buffer, Dispatch, KernelKind, Plan

_CACHE_LINE = 64
# A loop's arrays would compete for one set of the cache if they began at the same place in their pages.
PAGE, STAGGER = 4096, 5 * 64
_FIRST_PLACE = phases.FIRST_SHARED + 1  # after the uniforms
_SETS = 6  # of arrays that can be bound: for even and odd rounds, in each of a temporal block's three routes
_WHOLE = slice(0, 0), slice(0, 0)  # the preamble's one piece


class Scratch:
    """Each thread's memory for locals and for whole lines, which all the kernels of a plan share."""

    def __init__(self, grid: Shape, codes: Sequence[CpuKernel], members: int) -> None:
        shares = max([1, *(len(phase) for code in codes for phase in code.phases)])
        self.threads = min(worker.CORES, members * shares)
        size = max((code.locals * _local_bytes(code) for code in codes), default=0)
        self.lines = [
            _aligned(fft.work_bytes(max(grid))).view(float).reshape(2, -1) for _ in range(self.threads)
        ]
        self._blocks = [_aligned(size) for _ in range(self.threads)]

    def local(self, thread: int, code: CpuKernel, node: Node) -> np.ndarray:
        start = (code.places[node].slot - code.shared_places) * _local_bytes(code)
        return np.ndarray(code.local_shape, node.dtype, self._blocks[thread], start)

    def locals(self, thread: int, code: CpuKernel) -> np.ndarray:
        """The addresses of a thread's locals."""
        return self._blocks[thread].ctypes.data + _local_bytes(code) * np.arange(code.locals)


def _aligned(size: int) -> np.ndarray:
    block = np.empty(size + _CACHE_LINE, np.uint8)
    return block[-block.ctypes.data % _CACHE_LINE :][:size]


def _local_bytes(code: CpuKernel) -> int:
    return blocks_for(8 * code.local_shape[0] * code.local_shape[1], PAGE) * PAGE + STAGGER


class _Places:
    """The addresses of a kernel's shared values: its buffers, its numbers and its preamble's results."""

    def __init__(self, plan: Plan, dispatch: Dispatch, code: CpuKernel) -> None:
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

    def bind(self, given: Sequence[np.ndarray], array_set: int = 0) -> None:
        self._bound[array_set], bases = given, self.bases[array_set]
        bases[: self.given] = [array.ctypes.data for array in given]
        if self._offsets:
            bases[self._numbers[0]] = bases[0] + self._numbers[1]

    def release(self) -> None:
        self._bound.clear()

    def array(self, slot: int, array_set: int, member: int, shape: Shape, dtype: Any) -> np.ndarray:
        """A member's value in one slot, as a NumPy array. The uniforms are slot 0."""
        whole = (
            self._own[slot]
            if slot in self._own
            else self._bound[array_set][0 if slot in self._offsets else slot]
        )
        return np.ndarray(shape, dtype, whole, member * int(self.pitches[slot]) + self._offsets.get(slot, 0))


class _Phase:
    """Some calls over some pieces, and the words that describe them to the threads' machine code."""

    def __init__(
        self,
        calls: Sequence[KernelCall],
        shares: Sequence[Share],
        code: CpuKernel,
        places: _Places,
        scratch: Scratch,
        grid: Shape,
    ) -> None:
        self._calls, self._items, self._code = calls, [item for share in shares for item in share], code
        self._places, self._scratch, self._grid = places, scratch, grid
        items = np.array([item.words() for item in self._items], np.int64)
        firsts = np.array(list(accumulate(map(len, shares), initial=0)), np.int64)
        smallest = int(items[:, 1].min()), int(items[:, 3].min())
        self._natives = [self._native(call, smallest) for call in calls]
        self.is_native = all(native.function for native in self._natives)
        records = np.array([native.words() for native in self._natives], np.int64)

        width = 16 * blocks_for(phases.FIRST_SHARED + places.count + code.locals + 8, 16)  # whole cache lines
        tables = np.zeros((scratch.threads, width), np.int64)
        for thread, table in enumerate(tables):
            table[phases.LINES] = scratch.lines[thread].ctypes.data
            table[phases.PLACES] = table[_FIRST_PLACE:].ctypes.data
            table[_FIRST_PLACE + code.shared_places :][: code.locals] = scratch.locals(thread, code)

        claims = np.zeros(places.members * len(shares), np.int64)
        self._arrays = {
            phases.FIRSTS: firsts, phases.ITEMS: items, phases.CALLS: records, phases.TABLES: tables,
            phases.CLAIMS: claims, phases.BASES: places.bases, phases.PITCHES: places.pitches,
        }  # fmt: skip
        self.words = words = np.zeros(phases.PHASE_WORDS, np.int64)
        words[list(self._arrays)] = [array.ctypes.data for array in self._arrays.values()]
        words[[phases.UNITS, phases.SHARES, phases.SHARED]] = len(claims), len(shares), places.count
        words[phases.CALLS_END], words[phases.TABLE_BYTES] = words[phases.CALLS] + records.nbytes, 8 * width

    def _native(self, call: KernelCall, smallest: Shape) -> operations.NativeCall:
        if call.loop:
            return operations.vector_call(call.loop)
        node = call.nodes[0]
        operands = list(map(self._operand, (*node.args, node)))
        return operations.native_call(node, operands, self._grid, smallest)

    def _operand(self, node: Node) -> Operand:
        (slot, pitch, local), item = self._code.places[node], node.dtype.itemsize
        down, across = pitch * item * node.type.rows, item * node.type.cols
        by, factor = (phases.LEFT, across) if self._code.kernel.axis == 0 else (phases.TOP, down)
        return Operand(Argument(_FIRST_PLACE + slot, 0, by, 0 if local else factor), down, across)

    def in_python(self, thread: int, member: int, index: int, record: int) -> None:
        """Make a call that has no machine code, given the address of its record."""
        nodes = self._calls[(record - int(self.words[phases.CALLS])) // phases.CALL_BYTES].nodes
        (piece, route), node = self._items[index], nodes[0]
        array_set = 2 * route + int(self.words[phases.PARITY])
        part = partial(self._part, thread, array_set, member, piece)
        whole_args = 1 if node.op is Op.STENCIL else SPECS[node.op].stored_args
        args = [part(arg, place < whole_args) for place, arg in enumerate(node.args)]
        outs = list(map(part, nodes))
        if node.op is Op.MATMUL:
            return operations.product(nodes, args[0], args[1:], outs)
        site = operations.CallSite(node, piece[0].start, self._scratch.lines[thread])
        operations.python_call(site)(*args, out=outs[0])

    def _part(
        self, thread: int, array_set: int, member: int, piece: Piece, value: Node, whole: bool = False
    ) -> np.ndarray:
        """The part of a value that a piece covers, or all of it if `whole`."""
        place, (rows, cols) = self._code.places[value], piece
        if place.local:
            local = self._scratch.local(thread, self._code, value)
            return local[: rows.stop - rows.start, : cols.stop - cols.start]
        array = self._places.array(1 + place.slot, array_set, member, value.shape(self._grid), value.dtype)
        if whole or piece is _WHOLE:
            return array
        if self._code.kernel.axis == 0:
            return array[:, cols] if value.type.cols else array
        return array[rows] if value.type.rows else array  # a spectrum's rows have their own length


class KernelLauncher:
    """A kernel's launcher. Its `job` is its preamble and then its pieces, for every member."""

    def __init__(
        self,
        plan: Plan,
        dispatch: Dispatch,
        code: CpuKernel,
        scratch: Scratch,
        tuner: thread_pool.ThreadCountTuner,
        queue: "LaunchQueue",
    ) -> None:
        self.tuner = tuner
        self.ends_round = (
            dispatch in plan.main.dispatches[-1:] or dispatch.kernel.kind is KernelKind.TEMPORAL_BLOCK
        )
        self._queue, self._places = queue, _Places(plan, dispatch, code)
        buffers = (plan.buffers[each].member for each in dispatch.buffers)
        self._sizes = [4 * plan.uniform_words, *(buffer.nbytes for buffer in buffers)]
        preamble = [KernelCall([node], [node]) for node in code.preamble], [[WorkItem(_WHOLE)]]
        parts = [preamble, *((code.calls, shares) for shares in code.phases)]
        self._phases = [
            _Phase(calls, shares, code, self._places, scratch, plan.grid) for calls, shares in parts if calls
        ]
        self.job = [thread_pool.Phase(each.words.ctypes.data, each.in_python) for each in self._phases]
        self.release = self._places.release

    def __call__(self, uniforms: np.ndarray, array_set: int, *buffers: np.ndarray) -> None:
        """Bind a set of arrays. Set 0 also launches; the others serve odd rounds and later routes."""
        self._places.bind([uniforms, *buffers], array_set)
        if not array_set:
            self._queue.submit(self)

    def warm_up(self) -> None:
        """Work out one piece, of zeros, since Numba compiles a function when it is first called."""
        if all(each.is_native for each in self._phases):
            return thread_pool.run([], thread_pool.Rounds(0), 1)
        units = [int(each.words[phases.UNITS]) for each in self._phases]
        zeros = [np.zeros(size, np.uint8) for size in self._sizes]
        for array_set in range(_SETS):
            self._places.bind(zeros, array_set)
        try:
            for each in self._phases:
                each.words[phases.UNITS] = 1
            thread_pool.run(self.job, thread_pool.Rounds(), 1)
        finally:
            self.release()
            for each, count in zip(self._phases, units, strict=True):
                each.words[phases.UNITS] = count


class LaunchQueue:
    """Runs each launch at once, or, inside `together`, all of them as one job."""

    def __init__(self) -> None:
        self._held: list[KernelLauncher] | None = None

    def submit(self, launcher: KernelLauncher) -> None:
        if self._held is None:
            _run([launcher], thread_pool.Rounds())
        else:
            self._held.append(launcher)

    def together(self, launches: Callable[[], None], rounds: thread_pool.Rounds | None = None) -> None:
        held: list[KernelLauncher] = []
        self._held = held
        try:
            launches()
        finally:
            self._held = None
        if held:
            _run(held, rounds or thread_pool.Rounds())


def _run(launchers: Sequence[KernelLauncher], rounds: thread_pool.Rounds) -> None:
    try:
        launchers[0].tuner.run([phase for each in launchers for phase in each.job], rounds)
        if any(each.ends_round for each in launchers):
            launchers[0].tuner.end_round()
    finally:
        for each in launchers:
            each.release()
