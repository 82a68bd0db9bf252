"""The runtime's own small passes. Each reads buffer 0 and writes buffer 1."""

from functools import lru_cache

from playground.backends.runtime import PixelFormat
from playground.core.codegen.wgsl.shader import Shader
from playground.core.codegen.wgsl.target import Binding, ComputePass, Limits
from playground.core.ir.types import Shape


def _shader(shape: Shape, limits: Limits) -> Shader:
    shader = Shader(limits)
    shader.bind("given", Binding("buffer", 0), "array<u32>")
    shader.bind("result", Binding("buffer", 1, writes=True), "array<u32>")
    for name, size in zip(("ROWS", "COLS"), shape, strict=True):
        shader.declare(name, f"const {name} = {size}u;")
    return shader


@lru_cache(maxsize=16)
def converted(format: PixelFormat, shape: Shape, words: int, limits: Limits) -> ComputePass:
    parts = (f"({format}_byte(4u * item + {byte}u) << {8 * byte}u)" for byte in range(4))
    return _shader(shape, limits).for_each(format, words, [f"result[item] = {' | '.join(parts)};"])


@lru_cache(maxsize=16)
def column(rows: int, cols: int, index: int, limits: Limits) -> ComputePass:
    """Sets one word of every row."""
    return _shader((rows, cols), limits).for_each(
        "column", rows, [f"result[item * COLS + {index}u] = given[0];"]
    )


@lru_cache(maxsize=16)
def excerpt(shape: Shape, limits: Limits) -> ComputePass:
    """Buffer 2 says which part is wanted, and at what size, so panning and zooming compile nothing."""
    shader = _shader(shape, limits)
    shader.bind("wanted", Binding("buffer", 2), "Excerpt")
    body = ["if item < wanted.size.x * wanted.size.y { result[item] = excerpt_pixel(item); }"]
    return shader.for_each("excerpt", shape[0] * shape[1], body)
