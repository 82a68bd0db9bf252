"""The adapter's device: its memory, its compiled pipelines, and the one queue that all work goes through."""

import math
import os
import threading
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from itertools import count, groupby
from typing import Any, NamedTuple

import numpy as np
import wgpu
from cachetools import LRUCache
from wgpu.backends.wgpu_native import lib
from wgpu.backends.wgpu_native.extras import set_instance_extras

from playground.core.codegen.wgsl.shader import check_fits
from playground.core.codegen.wgsl.target import GUARANTEED, Binding, ComputePass, Limits
from playground.errors import BackendError, DeviceLostError, OutOfMemoryError

POOLED_BYTES = 384 << 20  # enough for the pictures that are on their way to a 4K window
_POOLED_BUFFERS = 256
KEPT_PIPELINES = 512
KEPT_BIND_GROUPS = 16  # for each pass
MOST_AHEAD = 1024  # steps that one replay may take
_ALIGNMENT = 256  # of a binding's offset
_USAGE = wgpu.BufferUsage
_ARRAY = _USAGE.STORAGE | _USAGE.COPY_SRC | _USAGE.COPY_DST
_READBACK = _USAGE.MAP_READ | _USAGE.COPY_DST
_KINDS = ("DiscreteGPU", "IntegratedGPU", "VirtualGPU", "Unknown", "CPU")  # from the best down
_GUARANTEES = {
    "max-compute-workgroup-storage-size": GUARANTEED.shared_bytes,
    "max-compute-invocations-per-workgroup": GUARANTEED.threads,
    "max-storage-buffers-per-shader-stage": GUARANTEED.storage_buffers,
    "max-compute-workgroups-per-dimension": GUARANTEED.workgroups,
    "max-storage-buffer-binding-size": GUARANTEED.binding_bytes,
}


class PooledBuffer(NamedTuple):
    buffer: Any
    serial: int  # which, unlike an id, is never another buffer's


class DispatchCommand(NamedTuple):
    pipeline: Any
    group: Any
    offsets: tuple[int, ...]
    workgroups: tuple[int, int, int]


class CopyCommand(NamedTuple):
    source: Any
    source_offset: int
    target: Any
    target_offset: int
    nbytes: int


class Pipeline(NamedTuple):
    compiled: Any
    layout: Any


@cache
def best_adapter() -> Any:
    """The most capable adapter, or None. OpenGL's are left out, as they would disturb the window."""
    if "XDG_RUNTIME_DIR" not in os.environ:  # Mesa's way of ordering the adapters would then print errors
        os.environ.setdefault("NODEVICE_SELECT", "1")
    with suppress(RuntimeError):  # the program that we are part of has set wgpu up already
        set_instance_extras(backends=["Primary"])
    adapters = [each for each in wgpu.gpu.enumerate_adapters_sync() if each.info["backend_type"] != "OpenGL"]
    return min(adapters, key=lambda each: _KINDS.index(each.info["adapter_type"]), default=None)


_opening = threading.Lock()


def current() -> "WebGpuDevice":
    with _opening:
        return _opened()


@cache
def _opened() -> "WebGpuDevice":
    if (adapter := best_adapter()) is None:
        raise BackendError("WebGPU finds no adapter: it needs a Vulkan, Metal or Direct3D 12 driver")
    return WebGpuDevice(adapter)


def _limits(offered: dict[str, int], backend: str) -> Limits:
    buffers = offered["max-storage-buffers-per-shader-stage"]
    threads = min(offered["max-compute-invocations-per-workgroup"], offered["max-compute-workgroup-size-x"])
    return Limits(
        shared_bytes=offered["max-compute-workgroup-storage-size"],
        # Metal offers 1024, but allows a pipeline with many registers as few as 384. It drops a larger
        # dispatch with no error, and wgpu does not tell a pipeline's own limit.
        threads=GUARANTEED.threads if backend == "Metal" else threads,
        # Metal's count includes the slots that wgpu takes for itself.
        storage_buffers=min(buffers, max(GUARANTEED.storage_buffers, buffers - 3), 200),
        workgroups=offered["max-compute-workgroups-per-dimension"],
        binding_bytes=min(offered["max-storage-buffer-binding-size"], offered["max-buffer-size"], 2**31 - 4),
    )


class WebGpuDevice:
    """An open adapter. Commands gather until the outermost `active` ends or the host must look."""

    def __init__(self, adapter: Any, *, guaranteed: bool = False) -> None:
        info, offered = adapter.info, dict(adapter.limits)
        self.description = f"{info['device']} ({info['backend_type']})"
        self.driver, self.is_software = info["description"], info["adapter_type"] == "CPU"
        # A software adapter gains nothing from higher limits, and so tests what every adapter can do.
        guaranteed |= self.is_software
        self.limits = GUARANTEED if guaranteed else _limits(offered, info["backend_type"])
        self._lock, self._depth, self._lost = threading.RLock(), 0, ""
        self.pending: list[DispatchCommand | CopyCommand] = []
        self._pipelines: LRUCache[str, Pipeline] = LRUCache(KEPT_PIPELINES)
        self._recording = False
        self._compiling = threading.Lock()
        self._returned: deque[PooledBuffer] = deque()  # by any thread, at any moment, so with no lock
        self._free: list[PooledBuffer] = []  # the oldest first
        self._serials = count()
        try:
            self._device = adapter.request_device_sync(required_limits=_GUARANTEES if guaranteed else {})
        except (wgpu.GPUError, RuntimeError) as error:
            raise BackendError(f"WebGPU cannot open {self.description}: {error}") from None
        counts = np.arange(MOST_AHEAD, dtype=np.uint32).repeat(_ALIGNMENT // 4)
        self._aheads = self._device.create_buffer_with_data(data=counts, usage=_USAGE.UNIFORM)

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        """Turn wgpu's exceptions into ours, and remember a lost device."""
        if self._lost:
            raise DeviceLostError(self._lost)
        try:
            yield
        except BackendError:
            raise
        except (wgpu.GPUError, RuntimeError) as error:
            reason = " ".join(str(error).split())
            if "lost" in reason.lower() or "could not map" in reason.lower():
                self._lost = f"the GPU has been lost ({reason})"
                raise DeviceLostError(self._lost) from None
            if isinstance(error, wgpu.GPUOutOfMemoryError) or "not enough memory" in reason.lower():
                raise OutOfMemoryError("not enough GPU memory; choose a smaller size") from None
            raise BackendError(f"WebGPU reports: {error}") from None

    @contextmanager
    def active(self) -> Iterator[None]:
        with self._lock, self._reporting():
            self._depth += 1
            try:
                yield
            finally:
                self._depth -= 1
                if not self._depth:
                    self.submit()

    def submit(self) -> None:
        """Send the pending commands to the queue. Call it inside `active`."""
        if self._recording or not self.pending:
            return
        commands, self.pending = self.pending, []
        encoder = self._device.create_command_encoder()
        for kind, run in groupby(commands, type):
            if kind is CopyCommand:
                for copy in run:
                    encoder.copy_buffer_to_buffer(*copy)
            else:
                _encode(encoder.begin_compute_pass(), run)
        self._device.queue.submit([encoder.finish()])

    def recorded(self, enqueue: Callable[[], None]) -> list[DispatchCommand | CopyCommand]:
        """The commands that a function gives, which are not run. Call it inside `active`."""
        self.submit()
        self._recording = True
        try:
            enqueue()
            return self.pending
        finally:
            self.pending, self._recording = [], False

    def take(self, nbytes: int, usage: int = _ARRAY) -> PooledBuffer:
        """Take a buffer from the pool. The queue keeps the order, so one can be reused at once."""
        check_fits(nbytes, self.limits)
        with self.active():
            while self._returned:
                self._free.append(self._returned.popleft())
            for index in reversed(range(len(self._free))):
                if (self._free[index].buffer.size, self._free[index].buffer.usage) == (nbytes, usage):
                    return self._free.pop(index)
            pooled = sum(memory.buffer.size for memory in self._free)
            while pooled > POOLED_BYTES or len(self._free) > _POOLED_BUFFERS:
                self.submit()
                pooled -= (oldest := self._free.pop(0).buffer).size
                oldest.destroy()  # though a cached bind group may still name it
            return PooledBuffer(self._device.create_buffer(size=nbytes, usage=usage), next(self._serials))

    def give(self, memory: PooledBuffer) -> None:
        self._returned.append(memory)

    def upload(self, buffer: Any, offset: int, values: np.ndarray) -> None:
        with self.active():
            self.submit()
            self._device.queue.write_buffer(buffer, offset, np.ascontiguousarray(values).view(np.uint8))

    def download(self, buffer: Any, offset: int, out: np.ndarray) -> np.ndarray:
        if not out.size:
            return out
        size = math.ceil(out.nbytes / 4) * 4
        with self.active():
            staging = self.take(size, _READBACK)
            self.pending.append(CopyCommand(buffer, offset, staging.buffer, 0, size))
            self.submit()
        with self._reporting():
            staging.buffer.map_sync(wgpu.MapMode.READ)
            mapped = staging.buffer.read_mapped(copy=False)
            out.reshape(-1).view(np.uint8)[:] = np.frombuffer(mapped, np.uint8, out.nbytes)
            staging.buffer.unmap()
        self.give(staging)
        return out

    def wait(self) -> None:
        with self.active():
            self.submit()
        with self._reporting():
            self._device.queue.on_submitted_work_done_sync()

    def pipeline(self, code: ComputePass) -> Pipeline:
        """Compile a pass, or find it compiled. It holds no lock meanwhile, so that a loop runs on."""
        with self._compiling:
            if found := self._pipelines.get(code.source):
                return found
        entries = [
            {"binding": number, "visibility": wgpu.ShaderStage.COMPUTE, "buffer": _layout(each)}
            for number, each in enumerate(code.bindings)
        ]
        with self._reporting():
            layout = self._device.create_bind_group_layout(entries=entries)
            module = self._device.create_shader_module(code=code.source)
            compiled = self._device.create_compute_pipeline(
                layout=self._device.create_pipeline_layout(bind_group_layouts=[layout]),
                compute={"module": module, "entry_point": code.entry},
            )
        with self._compiling:
            return self._pipelines.setdefault(code.source, Pipeline(compiled, layout))

    def bind_group(self, pipeline: Pipeline, memories: Sequence[PooledBuffer | None]) -> Any:
        """Bind buffers. None is the table of how many steps a launch is ahead of the uniforms' count."""
        resources = [
            {"buffer": each.buffer} if each else {"buffer": self._aheads, "size": 16} for each in memories
        ]
        entries = [{"binding": number, "resource": each} for number, each in enumerate(resources)]
        return self._device.create_bind_group(layout=pipeline.layout, entries=entries)


def _layout(binding: Binding) -> dict[str, object]:
    if binding.kind == "ahead":
        return {"type": "uniform", "has_dynamic_offset": True}
    return {"type": "storage" if binding.writes else "read-only-storage"}


def _encode(compute: Any, launches: Any) -> None:
    """Encode launches through wgpu's C library, as its Python would take a third of a small step."""
    handle = compute._internal
    for pipeline, group, offsets, workgroups in launches:
        lib.wgpuComputePassEncoderSetPipeline(handle, pipeline._internal)
        lib.wgpuComputePassEncoderSetBindGroup(handle, 0, group._internal, len(offsets), offsets)
        lib.wgpuComputePassEncoderDispatchWorkgroups(handle, *workgroups)
    compute.end()


class LoadedPass:
    """A compiled pass, with the bind groups that it has been launched with."""

    def __init__(self, device: WebGpuDevice, code: ComputePass) -> None:
        self._device, self._code, self._pipeline = device, code, device.pipeline(code)
        self._names = [each[:2] for each in code.bindings]
        self._reads_step = any(each.kind == "ahead" for each in code.bindings)
        self._groups: LRUCache[object, Any] = LRUCache(KEPT_BIND_GROUPS)

    def launch(self, bound: Mapping[tuple[str, int], PooledBuffer], ahead: int = 0) -> None:
        """Add a launch, on buffers named by a binding's kind and place. Call it inside `active`."""
        memories = [None if name[0] == "ahead" else bound[name] for name in self._names]
        if (key := tuple(each and each.serial for each in memories)) not in self._groups:
            self._groups[key] = self._device.bind_group(self._pipeline, memories)
        offsets = (ahead * _ALIGNMENT,) if self._reads_step else ()
        self._device.pending.append(
            DispatchCommand(self._pipeline.compiled, self._groups[key], offsets, self._code.workgroups)
        )


def run_once(device: WebGpuDevice, code: ComputePass, *buffers: PooledBuffer) -> None:
    loaded = LoadedPass(device, code)
    with device.active():
        loaded.launch({("buffer", place): memory for place, memory in enumerate(buffers)})
