"""Hands a field to another array library, on the device where it lies."""

from typing import Any

from playground.engine.engine import Engine
from playground.errors import warn_once


def lend(engine: Engine, name: str) -> Any:
    """A lasting copy of a field that DLPack can share: on the GPU under CUDA, and else a NumPy array."""
    field = engine.settings.field(name)
    if engine.backend == "cuda":
        from playground.backends.cuda import lending

        channels = [engine.session.env.arrays[channel] for channel in field.channels]
        return lending.lend(channels, field.shape(engine.shape))
    if engine.backend == "webgpu":
        warn_once("WebGPU cannot share its memory, so a field that is lent is copied to the host")
    return engine.field(name)
