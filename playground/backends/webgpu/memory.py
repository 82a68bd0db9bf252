"""Arrays on the adapter, and the small passes that set their words and convert or shrink their pixels."""

import math
import weakref
from functools import lru_cache
from typing import Any

import numpy as np

from playground.backends.runtime import PixelFormat, fetched_shape
from playground.backends.webgpu.device import CopyCommand, PooledBuffer, WebGpuDevice, run_once
from playground.core.codegen.wgsl.shader import Shader
from playground.core.codegen.wgsl.target import Binding, ComputePass, Limits
from playground.core.ir.types import Dtype, Shape, blocks_for
from playground.core.schedule.plan import Buffer


class WebGpuArray:
    memory: PooledBuffer
    offset = 0

    def __init__(self, device: WebGpuDevice, buffer: Buffer) -> None:
        self.device, self.nbytes = device, buffer.nbytes
        self.shape: tuple[int, ...] = buffer.storage.shape
        self.dtype = np.dtype(buffer.storage.dtype.value)
        self.memory = device.take(self.nbytes)
        # Not `__del__`: in a cycle, the collector would release the buffer as well, on its way to the pool.
        weakref.finalize(self, device.give, self.memory)

    @classmethod
    def holding(cls, device: WebGpuDevice, content: bytes) -> "WebGpuArray":
        array = cls(device, Buffer((1, len(content) // 4)))
        device.upload(array.memory.buffer, 0, np.frombuffer(content, np.uint8))
        return array

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray[Any, Any]:
        return np.asarray(self.read(np.empty(self.shape, self.dtype)), dtype)

    def read(self, out: np.ndarray) -> np.ndarray:
        return self.device.download(self.memory.buffer, self.offset, out)

    def set_word(self, index: int, word: int) -> None:
        """Set one word in every row."""
        (rows, cols), words = self.shape, np.array([word], np.uint32)
        if rows == 1:
            self.device.upload(self.memory.buffer, self.offset + 4 * index, words)
        else:
            given = WebGpuArray.holding(self.device, words.tobytes())
            code = _column_pass(rows, cols, index, self.device.limits)
            run_once(self.device, code, given.memory, self.memory)

    def fetch(self, format: PixelFormat) -> np.ndarray:
        """Convert a picture's pixels, and bring them to the host."""
        out, (rows, cols) = np.empty(fetched_shape(self, format), np.uint8), self.shape
        words = blocks_for(out.nbytes, 4)
        converted = WebGpuArray(self.device, Buffer((1, words)))
        code = _conversion_pass(format, (rows, cols), words, self.device.limits)
        run_once(self.device, code, self.memory, converted.memory)
        return converted.read(out)

    def excerpt(self, cells: tuple[int, int, int, int], shape: Shape) -> np.ndarray:
        """Average a picture's cells (left, top, right, bottom) down to `shape`, on the host."""
        (rows, cols), result = self.shape, WebGpuArray(self.device, Buffer(shape, Dtype.UINT32))
        wanted = WebGpuArray.holding(self.device, np.array([*cells, *shape[::-1], 0, 0], np.uint32).tobytes())
        code = _excerpt_pass((rows, cols), self.device.limits)
        with self.device.active():  # one submission
            run_once(self.device, code, self.memory, result.memory, wanted.memory)
            return np.asarray(result)

    def copy_to(self, target: "WebGpuArray") -> CopyCommand:
        return CopyCommand(
            self.memory.buffer, self.offset, target.memory.buffer, target.offset, target.nbytes
        )


class WebGpuView(WebGpuArray):
    """A part of another array, which it keeps alive."""

    def __init__(self, whole: WebGpuArray, offset: int, buffer: Buffer) -> None:
        self._whole, self.device = whole, whole.device
        self.memory, self.offset = whole.memory, whole.offset + offset
        self.shape, self.dtype = buffer.shape, np.dtype(buffer.dtype.value)
        self.nbytes = math.prod(self.shape) * self.dtype.itemsize


def _shader(shape: Shape, limits: Limits) -> Shader:
    """Start a shader that reads buffer 0 and writes buffer 1."""
    shader = Shader(limits)
    shader.bind("given", Binding("buffer", 0), "array<u32>")
    shader.bind("result", Binding("buffer", 1, writes=True), "array<u32>")
    for name, size in zip(("ROWS", "COLS"), shape, strict=True):
        shader.declare(name, f"const {name} = {size}u;")
    return shader


@lru_cache(maxsize=16)
def _conversion_pass(format: PixelFormat, shape: Shape, words: int, limits: Limits) -> ComputePass:
    parts = (f"({format}_byte(4u * item + {byte}u) << {8 * byte}u)" for byte in range(4))
    return _shader(shape, limits).for_each(format, words, [f"result[item] = {' | '.join(parts)};"])


@lru_cache(maxsize=16)
def _column_pass(rows: int, cols: int, index: int, limits: Limits) -> ComputePass:
    body = [f"result[item * COLS + {index}u] = given[0];"]
    return _shader((rows, cols), limits).for_each("column", rows, body)


@lru_cache(maxsize=16)
def _excerpt_pass(shape: Shape, limits: Limits) -> ComputePass:
    """A pass that is told its region and size in buffer 2, so panning and zooming compile nothing."""
    shader = _shader(shape, limits)
    shader.bind("wanted", Binding("buffer", 2), "Excerpt")
    body = ["if item < wanted.size.x * wanted.size.y { result[item] = excerpt_pixel(item); }"]
    return shader.for_each("excerpt", shape[0] * shape[1], body)
