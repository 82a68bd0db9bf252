"""A plan with its kernels loaded and its buffers allocated, ready to launch."""

from collections import ChainMap
from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Any

import numpy as np

from playground.backends import passes
from playground.backends.base import Backend, dtype_of
from playground.backends.cuda import cufft, source
from playground.backends.cuda.device import Device, Graph, Memory
from playground.backends.cuda.layout import Call, Layout, Scratch, Spare, assign_buffers
from playground.backends.cuda.lines import Tuning
from playground.backends.cuda.plan import Plan
from playground.backends.cuda.radices import RadixPlan
from playground.backends.cuda.schedule import Kind
from playground.backends.recent import Recent
from playground.ir.graph import Node, ticks, walk
from playground.ir.primitives import PRIMITIVES
from playground.language import palettes

LIVE_WORDS = 4  # kernels/cell.cuh's Live: failed, step, and the seed's two halves
GRAPH_KERNELS = 256  # enough that the gaps between graphs vanish, few enough to capture in a blink

Buffers = Mapping[Hashable, Memory]


def twiddles(device: Device, plan: RadixPlan) -> Memory:
    return device.tables.get(plan.radices, lambda: device.holding(plan.twiddles()))


class Stage:
    """Some kernels, and the key of the buffer behind each of their arguments."""

    def __init__(
        self,
        device: Device,
        layout: Layout,
        calls: Sequence[Call],
        kept: Sequence[Node],
        loops: Mapping[Node, Node],
    ) -> None:
        self._device = device
        self.keys = assign_buffers(calls, layout, set(kept), loops)
        self.sizes = {key: layout.size(node) for node, key in self.keys.items() if key not in loops}
        functions = iter(device.load([call.launch for call in calls if call.launch]))
        self._steps: list[tuple[Callable[..., None], Memory | None, list[Hashable]]] = []
        for call in calls:
            keys = [self.keys.get(node, node) for node in (*call.reads, *call.kernel.writes)]
            function = next(functions) if call.launch else self._cufft(call, layout)
            self._steps.append((function, self._workspace(call), keys))

    def _cufft(self, call: Call, layout: Layout) -> Callable[..., None]:
        (node,) = call.kernel.outgoing
        (axis, inverse), real = node.attr, node.type.complex != node.args[0].type.complex
        shape = layout.plan.grid if real else call.kernel.shape
        plan = cufft.Plan(
            self._device,
            axis,
            shape[axis],
            shape[1 - axis],
            np.dtype(np.complex64),
            real=real,
            inverse=inverse,
        )
        return lambda live, ahead, workspace, source, target: plan(source, target)

    def _workspace(self, call: Call) -> Memory | None:
        if call.kernel.transform:
            return twiddles(self._device, call.kernel.transform.plan)
        if call.kernel.kind is Kind.TOTAL:
            return self._device.holding(
                np.zeros((len(call.kernel.outgoing), source.REDUCTION_BLOCKS + 1), np.float32)
            )
        return None

    def allocate(self, *, scratch: bool) -> dict[Hashable, Memory]:
        return {
            key: Memory(self._device, size)
            for key, size in self.sizes.items()
            if isinstance(key, Scratch) == scratch
        }

    def enqueue(self, live: Memory, buffers: Buffers, ahead: int = 0) -> None:
        for function, workspace, keys in self._steps:
            function(
                live.pointer,
                ahead,
                workspace.pointer if workspace else 0,
                *[buffers[key].pointer for key in keys],
            )

    def run_once(self, live: Memory, buffers: Buffers) -> None:
        """For a stage that runs too seldom to be worth keeping scratch memory for."""
        scratch = self.allocate(scratch=True)
        self.enqueue(live, {**buffers, **scratch})
        if scratch:
            self._device.synchronize()


class Program:
    """`arrays` are the back end's fields and masks. Call the methods inside `device.active()`."""

    def __init__(self, device: Device, plan: Plan, tuning: Tuning, arrays: dict[Any, Memory]) -> None:
        self.plan, self._device, self._arrays = plan, device, arrays
        layout = Layout(plan, tuning.strip)
        setup, prologue, main = source.calls(plan, tuning)
        device.load(
            [call.launch for call in (*setup, *prologue, *main) if call.launch]
        )  # all compile at once
        self._setup = Stage(device, layout, setup, plan.hoisted, {})
        self._prologue = Stage(device, layout, prologue, list(plan.carried), {})
        self._main = Stage(
            device, layout, main, [] if plan.fields else plan.roots, plan.fields | plan.carried
        )
        self._own = self._main.allocate(scratch=True)
        for stage in (self._setup, self._prologue, self._main):
            self._own |= stage.allocate(scratch=False)
        for node in plan.given:
            if node.op != "input":
                values = palettes.pixels(node.attr) if node.op == "palette" else node.attr.placed(plan.grid)
                self._own[node] = device.holding(values)
        self._buffers = ChainMap(self._own, arrays)
        self._spares = [key for key in self._own if isinstance(key, Spare)]
        self._live = Memory(device, 4 * LIVE_WORDS + 8 * len(plan.numbers))
        self._ticks = any(map(ticks, walk(plan.roots)))
        self._reads = [passes.settings(roots) for roots in (plan.numbers, plan.hoisted, list(plan.carried))]
        self._stamps: list[Hashable] = [None, None, None]
        self._graphs: Recent[Hashable, Graph] = Recent(24)

    @property
    def buffer_bytes(self) -> int:
        return sum(memory.size for memory in self._own.values())

    def forget(self) -> None:
        """For when a run is abandoned: clears the failure flag, and drops the carried transforms."""
        self._stamps[0] = self._stamps[2] = None

    def refresh(self, backend: Backend) -> None:
        """Brings up to date whatever is made from parameters, or from arrays written from outside."""
        stamps = [backend.stamp(leaves) for leaves in self._reads]
        if stamps[0] != self._stamps[0]:
            head = np.array([0, 0, backend.seed % 2**32, backend.seed >> 32], np.uint32)
            self._device.upload(
                self._live.pointer,
                np.concatenate([head.view(np.float32), *_numbers(self.plan.numbers, backend.params)]),
            )
        for stage, stamp, old in zip(
            (self._setup, self._prologue), stamps[1:], self._stamps[1:], strict=True
        ):
            if stamp != old:
                stage.run_once(self._live, self._buffers)
        self._stamps = stamps

    def run(self, step: int) -> list[Memory]:
        self._set_step(step)
        self._main.enqueue(self._live, self._buffers)
        return [self._own[root] for root in self.plan.roots]

    def loop(self, step: int, count: int) -> None:
        """Enqueues steps as replays of graphs, each a power of two steps long."""
        longest = max(2, GRAPH_KERNELS // max(1, len(self.plan.main)))
        while count and self.plan.main:
            steps = 1 << min(count, longest).bit_length() - 1
            pointers = tuple(
                self._buffers[key].pointer for spare in self._spares for key in (spare, spare.of)
            )
            graph = self._graphs.get((steps, pointers), lambda steps=steps: self._capture(steps))  # type: ignore[misc]
            self._set_step(step)
            graph.launch()
            if steps % 2:
                self._trade(self._own, self._arrays)
            step, count = step + steps, count - steps

    def failed(self) -> Node | None:
        """Waits for the work, and names a field that was not finite at some step of it."""
        bits = int(self._device.download(self._live.pointer, np.empty(1, np.uint32))[0])
        return next((field for index, field in enumerate(self.plan.fields) if bits >> index & 1), None)

    def _set_step(self, step: int) -> None:
        if self._ticks:
            self._device.fill(self._live.pointer + 4, step % 2**32)

    def _trade(self, own: dict[Hashable, Memory], arrays: dict[Any, Memory]) -> None:
        for spare in self._spares:
            home = own if spare.of in own else arrays
            home[spare.of], own[spare] = own[spare], home[spare.of]

    def _capture(self, steps: int) -> Graph:
        buffers = dict(self._buffers)

        def enqueue() -> None:
            for ahead in range(steps):
                self._main.enqueue(self._live, buffers, ahead)
                self._trade(buffers, buffers)

        return self._device.capture(enqueue)


def _numbers(roots: Sequence[Node], params: Mapping[str, float]) -> list[np.ndarray]:
    """Each root's value as one or two float32, worked out on the host by NumPy."""
    values: dict[Node, np.ndarray] = {}
    with np.errstate(all="ignore"):
        for node in walk(roots):
            out = values[node] = np.empty((), dtype_of(node))
            if node.op in PRIMITIVES:
                PRIMITIVES[node.op].cpu(*(values[arg] for arg in node.args), out=out)
            else:
                out[...] = node.attr if node.op == "const" else params[node.attr]
    return [values[root].reshape(1).view(np.float32) for root in roots]
