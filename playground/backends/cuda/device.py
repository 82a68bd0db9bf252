"""The GPU: its context, stream, memory, kernels and graphs."""

import threading
import weakref
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from functools import cache
from typing import Any

import numpy as np
import pycuda.driver as cuda
from cachetools import LRUCache
from cuda.bindings import driver

from playground.backends.cuda import checked, compiler, graphs
from playground.core.codegen.cuda.target import DeviceProperties, Launch
from playground.core.ir.types import Precision
from playground.core.schedule.fft import RadixPlan
from playground.errors import BackendError, DeviceLostError, OutOfMemoryError

KEPT_KERNELS = 256
KEPT_TRANSFORMS = 8
_PIECE_BYTES = 16 << 20  # a larger download goes beside the loop's work, so much at a time

_ALREADY = nullcontext()
Release = Callable[[Any], object] | None


class Resource:
    """Owns something of the driver's, and lets go of it with the context current, on whichever thread."""

    def __init__(
        self, device: "Device", item: Any, release: Release = None, *, waits: bool = True, urgent: bool = True
    ) -> None:
        """Own `item`. If it `waits`, it is released after the queued work; unless `urgent`, lazily."""
        self.device = device
        self._box = [item]
        weakref.finalize(self, device.retire, self._box, release, waits, urgent)

    @property
    def item(self) -> Any:
        return self._box[0]


class Memory(Resource):
    """A block of GPU memory that is not pooled."""

    def __init__(self, device: "Device", size: int) -> None:
        with device.active():
            try:
                super().__init__(device, cuda.mem_alloc(max(size, 1)))
            except cuda.MemoryError:
                raise device.out_of_memory(size) from None
        self.pointer, self.size = int(self.item), size


class Graph(Resource):
    """A CUDA graph: recorded launches, which can be repeated with one call."""

    def launch(self) -> None:
        with self.device.active():
            checked(driver.cuGraphLaunch(self.item, self.device.stream.handle))


class Device:
    """A GPU, with one stream for all work. Its context is pushed only in calls, so PyCUDA exits cleanly."""

    def __init__(self, context: cuda.Context) -> None:
        self._context = context
        self._lock = threading.RLock()
        self._active_thread: int | None = None  # the thread that is inside `active`
        self.library_calls = 0  # kernels that are not ours cannot be launched early
        self.accesses: list[graphs.Access] | None = None  # of the graph that is being recorded, if wanted
        self._retired: deque[tuple[list[Any], Release, bool]] = deque()
        self._lost = ""  # the error that made the context unusable
        self._kernels: LRUCache[str, Resource] = LRUCache(KEPT_KERNELS)
        self._twiddles: LRUCache[object, Memory] = LRUCache(64)
        self.transforms: LRUCache[object, Any] = LRUCache(KEPT_TRANSFORMS)  # those of `playground.ops`
        with self.active():
            gpu = cuda.Context.get_device()
            major, minor = gpu.compute_capability()
            shared = driver.CUdevice_attribute.CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN
            limit = checked(driver.cuDeviceGetAttribute(shared, checked(driver.cuCtxGetDevice())))
            self.properties = DeviceProperties(
                gpu.name(), 10 * major + minor, gpu.multiprocessor_count, limit
            )
            compiler.check_architecture(gpu.name(), self.properties.architecture)
            self._stream, self._downloads = self.new_stream(), self.new_stream()
            self.description = (
                f"{gpu.name()}, {gpu.total_memory() / 2**30:.0f} GB, compute capability {major}.{minor}, "
                "NVRTC {}.{}".format(*compiler.version())
            )

    @property
    def stream(self) -> cuda.Stream:
        return self._stream.item

    def new_stream(self) -> Resource:
        with self.active():
            return Resource(self, cuda.Stream(int(driver.CUstream_flags.CU_STREAM_NON_BLOCKING)))

    @contextmanager
    def pushed(self) -> Iterator[None]:
        """Make the context current, without taking the main stream: for work on another."""
        self.check()
        self._context.push()
        try:
            yield
        except cuda.Error as error:
            self._diagnose()
            raise BackendError(f"CUDA failed: {error}") from error
        except BackendError:
            self._diagnose()
            raise
        finally:
            cuda.Context.pop()

    def active(self) -> AbstractContextManager[None]:
        """Make the context current, and give the stream to this thread alone. It may be nested."""
        return _ALREADY if self._active_thread == threading.get_ident() else self._exclusive()

    @contextmanager
    def _exclusive(self) -> Iterator[None]:
        with self._lock, self.pushed():
            try:
                self._active_thread = threading.get_ident()
                yield
                self._release_retired()
            finally:
                self._active_thread = None

    def check(self) -> None:
        """Raise `DeviceLostError` if the context has become unusable."""
        if self._lost:
            raise DeviceLostError(f"the GPU stopped working ({self._lost})")

    def _diagnose(self) -> None:
        """Find out whether an error lasts. After a watchdog's reset or a suspend, every call fails."""
        (status,) = driver.cuCtxSynchronize()
        if status != driver.CUresult.CUDA_SUCCESS:
            self._lost = status.name
        self.check()

    def retire(self, box: list[Any], release: Release, waits: bool, urgent: bool) -> None:
        """Queue a resource's release for a safe moment. The collector may call this even in a capture."""
        self._retired.append((box, release, waits))
        if urgent and not self._lost and self._lock.acquire(blocking=False):
            try:
                with suppress(BackendError), self.active():  # the next real call will report it
                    pass
            finally:
                self._lock.release()

    def _release_retired(self) -> None:
        while self._retired:
            if self._retired[0][2]:
                self.stream.synchronize()
            box, release, _ = self._retired.popleft()
            if release:
                release(box[0])
            box.clear()

    def out_of_memory(self, size: int) -> OutOfMemoryError:
        return OutOfMemoryError(
            f"not enough GPU memory: {size / 2**20:,.0f} MB more is needed and "
            f"{self.free_memory() / 2**20:,.0f} MB is free; choose a smaller size"
        )

    def synchronize(self) -> None:
        with self.active():
            self.stream.synchronize()

    def free_memory(self) -> int:
        with self.active():
            return cuda.mem_get_info()[0]

    def upload(self, pointer: int, values: np.ndarray) -> None:
        with self.active():
            if values.size:
                cuda.memcpy_htod_async(pointer, np.ascontiguousarray(values), self.stream)
                self.stream.synchronize()  # the caller is then free to change its array

    def download(self, pointer: int, out: np.ndarray) -> np.ndarray:
        if out.nbytes > _PIECE_BYTES:
            return self._download_aside(pointer, out)
        with self.active():
            if out.size:
                cuda.memcpy_dtoh_async(out.reshape(-1), pointer, self.stream)
            self.stream.synchronize()
        return out

    def _download_aside(self, pointer: int, out: np.ndarray) -> np.ndarray:
        """Download on another stream, outside `active`, so that another thread's loop steps on."""
        self.synchronize()
        flat, stream = out.reshape(-1).view(np.uint8), self._downloads.item
        with self.pushed():
            for start in range(0, flat.size, _PIECE_BYTES):
                cuda.memcpy_dtoh_async(flat[start : start + _PIECE_BYTES], pointer + start, stream)
                stream.synchronize()
        return out

    def holding(self, values: np.ndarray) -> Memory:
        """Allocate memory, and upload these values to it."""
        memory = Memory(self, values.nbytes)
        self.upload(memory.pointer, values)
        return memory

    def twiddles(self, plan: RadixPlan, precision: Precision = "float32") -> Memory:
        with self.active():
            if (key := (plan.radices, plan.chirped, precision)) not in self._twiddles:
                self._twiddles[key] = self.holding(plan.twiddles(precision))
            return self._twiddles[key]

    def copy(self, target: int, source: int, size: int) -> None:
        with self.active():
            cuda.memcpy_dtod_async(target, source, size, self.stream)

    def fill(self, pointer: int, word: int, count: int = 1) -> None:
        with self.active():
            cuda.memset_d32_async(pointer, word, count, self.stream)

    def fill_column(self, pointer: int, word: int, rows: int, pitch: int) -> None:
        with self.active():
            cuda.memset_d2d32_async(pointer, pitch, word, 1, rows, self.stream)

    def load(self, launches: Sequence[Launch]) -> list[Callable[..., None]]:
        """Compile kernels. Returns a function for each, to be called on its arguments inside `active`."""
        missing = list({launch.source: None for launch in launches if launch.source not in self._kernels})
        compiled = compiler.cubins(missing, self.properties.architecture) if missing else []
        codes = dict(zip(missing, compiled, strict=True))
        with self.active():
            return [self._bound(launch, codes.get(launch.source)) for launch in launches]

    def _bound(self, launch: Launch, code: bytes | None) -> Callable[..., None]:
        def load() -> Resource:
            module = cuda.module_from_buffer(
                code or compiler.cubin(launch.source, self.properties.architecture)
            )
            function = module.get_function(launch.name)
            function.set_attribute(cuda.function_attribute.MAX_DYNAMIC_SHARED_SIZE_BYTES, launch.shared_bytes)
            return Resource(self, function.prepare(launch.signature))

        kernel = self._kernels[launch.source] = self._kernels.get(launch.source) or load()
        grid, block = (launch.blocks, launch.members, 1), (launch.threads, 1, 1)
        return lambda *arguments: kernel.item.prepared_async_call(
            grid, block, self.stream, *arguments, shared_size=launch.shared_bytes
        )

    def capture(self, enqueue: Callable[[], object], *, side_by_side: bool = False) -> Graph:
        """Record the launches that a function makes as a graph, without running them.

        For launches to run `side_by_side`, the function must add each one to `accesses`.
        """
        with self.active():
            mode = driver.CUstreamCaptureMode.CU_STREAM_CAPTURE_MODE_RELAXED
            library_calls = self.library_calls
            checked(driver.cuStreamBeginCapture(self.stream.handle, mode))
            accesses: list[graphs.Access] = []
            self.accesses = accesses if side_by_side else None
            try:
                enqueue()
            finally:
                self.accesses = None
                ended = driver.cuStreamEndCapture(self.stream.handle)
            graph = checked(ended)
            try:
                if library_calls == self.library_calls:
                    graphs.loosen(graph, accesses, launch_early=self.properties.architecture >= 90)
                return Graph(self, checked(driver.cuGraphInstantiate(graph, 0)), driver.cuGraphExecDestroy)
            finally:
                driver.cuGraphDestroy(graph)

    def timed(self, enqueue: Callable[[], object]) -> float:
        """How long the card takes over some work, in seconds."""
        with self.active():
            start, end = cuda.Event(), cuda.Event()
            start.record(self.stream)
            enqueue()
            end.record(self.stream)
            end.synchronize()
            return end.time_since(start) / 1000


_devices: dict[int, Device] = {}


@cache
def _primary_context(number: int) -> cuda.Context:
    """A card's primary context. Past the last card, the numbers go round."""
    cuda.init()
    if not cuda.Device.count():
        raise BackendError("no NVIDIA GPU was found")
    return cuda.Device(number % cuda.Device.count()).retain_primary_context()


@contextmanager
def on_card(number: int) -> Iterator[None]:
    """Have `current` give this one of the machine's cards, on this thread."""
    try:
        context = _primary_context(number)
    except cuda.Error as error:
        raise BackendError(f"the NVIDIA driver cannot start: {error}") from None
    context.push()
    try:
        yield
    finally:
        cuda.Context.pop()


def current() -> Device:
    """The device of PyCUDA's current context, or else of the first GPU's, which PyTorch and CuPy share."""
    try:
        context = cuda.Context.get_current() or _primary_context(0)
    except cuda.Error as error:
        raise BackendError(f"the NVIDIA driver cannot start: {error}") from None
    if context.handle not in _devices:
        _devices[context.handle] = Device(context)
    _devices[context.handle].check()
    return _devices[context.handle]
