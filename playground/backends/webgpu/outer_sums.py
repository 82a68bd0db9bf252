"""Sums a matrix's gradient on the adapter."""

from collections.abc import Sequence

import numpy as np

from playground.backends.webgpu.device import LoadedPass
from playground.backends.webgpu.memory import WebGpuArray
from playground.core.codegen.cells import block
from playground.core.codegen.wgsl.shader import Shader
from playground.core.codegen.wgsl.target import Binding, ComputePass, Limits
from playground.core.schedule.plan import Buffer

_THREADS = 1 << 18  # each takes one product over one part of the lines


class WebGpuOuterSum:
    def __init__(self, lines: WebGpuArray, rows: Sequence[int], cols: Sequence[int]) -> None:
        self._device, self._shape = lines.device, (len(rows), len(cols))
        count, fours = len(rows) * len(cols), lines.shape[1] // 4
        parts = max(1, min(fours // 16, _THREADS // count))
        self._parts = WebGpuArray(self._device, Buffer((count, parts)))
        self._arrays = (
            lines,
            WebGpuArray.holding(self._device, np.array([*rows, *cols], np.uint32).tobytes()),
            self._parts,
        )
        self._pass = LoadedPass(self._device, _adding(*self._shape, fours, parts, self._device.limits))
        self._clear()

    def add(self) -> None:
        self._pass.launch({("buffer", place): each.memory for place, each in enumerate(self._arrays)})

    def take(self) -> np.ndarray:
        found = np.asarray(self._parts).sum(1, dtype=float).reshape(self._shape)
        self._clear()
        return found

    def _clear(self) -> None:
        self._device.upload(self._parts.memory.buffer, 0, np.zeros(self._parts.shape, np.float32))


def _adding(rows: int, cols: int, fours: int, parts: int, limits: Limits) -> ComputePass:
    shader = Shader(limits)
    shader.bind("lines", Binding("buffer", 0), "array<vec4f>")
    shader.bind("picks", Binding("buffer", 1), "array<u32>")
    shader.bind("sums", Binding("buffer", 2, writes=True), "array<f32>")
    body = [
        f"let first = picks[item / {parts * cols}u] * {fours}u;",
        f"let second = picks[{rows}u + item / {parts}u % {cols}u] * {fours}u;",
        "var total = 0.0;",
        *block(
            f"for (var at = item % {parts}u; at < {fours}u; at += {parts}u)",
            ["total += dot(lines[first + at], lines[second + at]);"],
        ),
        "sums[item] += total;",
    ]
    return shader.for_each("outer_sum", rows * cols * parts, body)
