"""Launches a rendered kernel, by laying it out as the words that the threads of `phases.py` read."""

from collections.abc import Callable, Sequence
from itertools import accumulate

import numpy as np

from playground import worker
from playground.backends.cpu import jit, phases
from playground.backends.cpu.pieces import Share, WorkItem
from playground.backends.cpu.renderer import FIRST_PLACE, CpuKernel, KernelCall
from playground.backends.cpu.thread_pool import PoolJob, ThreadCountTuner
from playground.core.ir.ops import Op
from playground.core.ir.types import blocks_for
from playground.core.schedule.plan import Buffer, Dispatch, KernelKind, Plan

_CACHE_LINE = 64
# A loop's arrays would compete for one set of the cache if they began at the same place in their pages.
PAGE, STAGGER = 4096, 5 * 64
_SETS = 6  # of arrays that can be bound: for even and odd rounds, in each of a temporal block's three routes


class Scratch:
    """Each thread's memory for locals and its work area, which all the kernels of a plan share."""

    def __init__(self, codes: Sequence[CpuKernel], members: int) -> None:
        shares = max([1, *(len(phase) for code in codes for phase in code.phases)])
        self.threads = min(worker.CORES, members * shares)
        in_pieces = _work_bytes([call for code in codes for call in code.calls])
        in_all = _work_bytes([call for code in codes for call in (*code.preamble, *code.calls)])
        # A preamble is one piece for each member, so only as many threads can need room for it.
        self.work = [_aligned(in_all if thread < members else in_pieces) for thread in range(self.threads)]
        size = max((code.locals * _local_bytes(code) for code in codes), default=0)
        self._blocks = [_aligned(size) for _ in range(self.threads)]

    def locals(self, thread: int, code: CpuKernel) -> np.ndarray:
        """The addresses of a thread's locals."""
        return self._blocks[thread].ctypes.data + _local_bytes(code) * np.arange(code.locals)


def _work_bytes(calls: Sequence[KernelCall]) -> int:
    return max((native.work_bytes for call in calls for native in call.natives), default=0)


def _aligned(size: int) -> np.ndarray:
    block = np.empty(size + _CACHE_LINE, np.uint8)
    return block[-block.ctypes.data % _CACHE_LINE :][:size]


def _local_bytes(code: CpuKernel) -> int:
    return blocks_for(code.local_bytes * code.local_shape[0] * code.local_shape[1], PAGE) * PAGE + STAGGER


class _Places:
    """The addresses of a kernel's shared values: its buffers, its numbers and its preamble's results."""

    def __init__(self, plan: Plan, dispatch: Dispatch, code: CpuKernel) -> None:
        self.members, uniform_bytes = plan.members_of(dispatch) or 1, 4 * plan.uniform_words
        self.count = 1 + code.shared_places  # the uniforms first
        self.bases, self.pitches = np.zeros((_SETS, self.count), np.int64), np.zeros(self.count, np.int64)
        self._bound: dict[int, Sequence[np.ndarray]] = {}
        self._own: list[np.ndarray] = []
        self.given = 1 + len(dispatch.buffers)  # those that come with each launch
        self.pitches[: self.given] = [uniform_bytes, *(plan.buffers[each].pitch for each in dispatch.buffers)]

        offsets = {
            1 + code.places[node].slot: 4 * plan.uniforms[node]
            for node in code.numbers
            if node.op is not Op.CONST
        }
        self._numbers = np.array([list(offsets), list(offsets.values())], np.int64)
        self.pitches[self._numbers[0]] = uniform_bytes
        for node, place in code.places.items():
            if place.local or (slot := 1 + place.slot) < self.given or slot in offsets:
                continue
            if node.op is Op.CONST:
                with np.errstate(over="ignore"):
                    self._own.append(np.array(node.attr).astype(node.dtype))
            else:  # members share no cache line, as different threads write them
                self.pitches[slot] = blocks_for(Buffer.of(node, plan.grid).nbytes, _CACHE_LINE) * _CACHE_LINE
                self._own.append(_aligned(self.members * int(self.pitches[slot])))
            self.bases[:, slot] = self._own[-1].ctypes.data

    def bind(self, given: Sequence[np.ndarray], array_set: int = 0) -> None:
        self._bound[array_set], bases = given, self.bases[array_set]
        bases[: self.given] = [array.ctypes.data for array in given]
        if self._numbers.size:
            bases[self._numbers[0]] = bases[0] + self._numbers[1]

    def release(self) -> None:
        self._bound.clear()


class _Phase:
    """Some calls over some pieces, as the words that describe them to the threads' machine code."""

    def __init__(
        self,
        calls: Sequence[KernelCall],
        shares: Sequence[Share],
        code: CpuKernel,
        places: _Places,
        scratch: Scratch,
    ) -> None:
        items = np.array([item.words() for share in shares for item in share], np.int64)
        firsts = np.array(list(accumulate(map(len, shares), initial=0)), np.int64)
        self._natives = natives = [native for call in calls for native in call.natives]
        records = np.array([*(word for native in natives for word in native.words()), 0], np.int64)

        used = phases.FIRST_SHARED + places.count + code.locals
        arguments = max(jit.MOST_ARGUMENTS, *(len(native.arguments) for native in natives))
        tables = np.zeros(
            (scratch.threads, 16 * blocks_for(used + arguments + 8, 16)), np.int64
        )  # whole lines
        for thread, table in enumerate(tables):
            table[phases.WORK] = scratch.work[thread].ctypes.data
            table[phases.PLACES] = table[FIRST_PLACE:].ctypes.data
            table[phases.ARGUMENTS] = table[used:].ctypes.data
            table[FIRST_PLACE + code.shared_places : used] = scratch.locals(thread, code)

        claims = np.zeros(places.members * len(shares), np.int64)
        self._scratch, self._arrays = scratch, {
            phases.FIRSTS: firsts, phases.ITEMS: items, phases.CALLS: records, phases.TABLES: tables,
            phases.CLAIMS: claims, phases.BASES: places.bases, phases.PITCHES: places.pitches,
        }  # fmt: skip
        self.words = words = np.zeros(phases.PHASE_WORDS, np.int64)
        words[list(self._arrays)] = [array.ctypes.data for array in self._arrays.values()]
        words[[phases.ALL_SHARES, phases.SHARES, phases.SHARED]] = len(claims), len(shares), places.count
        words[phases.TABLE_BYTES] = tables.strides[0]
        cells = int(items[:, 1] @ items[:, 3]) // len(shares)
        words[phases.COST] = cells * sum(native.cost for native in natives)


class KernelLauncher:
    """A kernel's launcher. Its `phases` are its preamble and then its pieces, for every member."""

    def __init__(
        self,
        plan: Plan,
        dispatch: Dispatch,
        code: CpuKernel,
        scratch: Scratch,
        tuner: ThreadCountTuner,
        queue: "LaunchQueue",
    ) -> None:
        self.tuner = tuner
        self.ends_round = (
            dispatch in plan.main.dispatches[-1:] or dispatch.kernel.kind is KernelKind.TEMPORAL_BLOCK
        )
        self._queue, self._places = queue, _Places(plan, dispatch, code)
        whole = [[WorkItem((slice(0, code.kernel.shape[0]), slice(0, code.kernel.shape[1])))]]
        parts = [(code.preamble, whole), *((code.calls, shares) for shares in code.phases)]
        self._phases = [
            _Phase(calls, shares, code, self._places, scratch) for calls, shares in parts if calls
        ]
        self.phases = [each.words.ctypes.data for each in self._phases]
        self.release = self._places.release

    def __call__(self, uniforms: np.ndarray, array_set: int, *buffers: np.ndarray) -> None:
        """Bind a set of arrays. Set 0 also launches; the others serve odd rounds and later routes."""
        self._places.bind([uniforms, *buffers], array_set)
        if not array_set:
            self._queue.submit(self)


class LaunchQueue:
    """Runs each launch at once, or, inside `together`, all of them as one job."""

    def __init__(self) -> None:
        self._held: list[KernelLauncher] | None = None

    def submit(self, launcher: KernelLauncher) -> None:
        if self._held is None:
            _run([launcher], PoolJob())
        else:
            self._held.append(launcher)

    def together(self, launches: Callable[[], None], job: PoolJob | None = None) -> None:
        held: list[KernelLauncher] = []
        self._held = held
        try:
            launches()
        finally:
            self._held = None
        if held:
            _run(held, job or PoolJob())


def _run(launchers: Sequence[KernelLauncher], job: PoolJob) -> None:
    try:
        job.set_phases([phase for each in launchers for phase in each.phases])
        launchers[0].tuner.run(job)
        if any(each.ends_round for each in launchers):
            launchers[0].tuner.end_round()
    finally:
        for each in launchers:
            each.release()
