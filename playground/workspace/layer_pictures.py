"""Draws a thumbnail of each layer of a stack, on the engine's thread, without ever waiting for a compiler."""

import time
from collections.abc import Mapping
from concurrent.futures import Future
from dataclasses import dataclass, field
from functools import lru_cache

import numpy as np

from playground.core.ir.graph import Node, make
from playground.core.ir.meanings import Environment
from playground.core.ir.ops import Op
from playground.core.ir.system import View
from playground.core.ir.types import Shape
from playground.core.reading import Stack
from playground.engine.engine import Engine, NotCompiledError
from playground.engine.observer import Observer
from playground.media import textures
from playground.media.frames import Layout

SHAPE = (64, 104)  # twice the size at which they are shown
_INTERVAL = 0.1  # seconds, at least
_REST = 15  # times what a drawing took, so that the steps keep nearly all of the engine's time


@dataclass(frozen=True, eq=False)
class LayerPicturesStatus:
    pixels: Mapping[str, np.ndarray] = field(default_factory=dict)  # RGBA8, by the layer's name


class LayerPictures(Observer):
    def __init__(self, engine: Engine) -> None:
        self._engine, self._status = engine, LayerPicturesStatus()
        self._version, self._due = -1, 0.0
        self._compiling: Future[None] | None = None
        self._broken: object = None  # a variant whose pictures would not compile, and are not tried again

    def status(self) -> LayerPicturesStatus:
        return self._status

    def tick(self, seconds: float) -> None:
        engine, started = self._engine, time.perf_counter()
        if self._compiling and self._compiling.done():
            compiled, self._compiling = self._compiling, None
            self._broken = engine.settings.variant if compiled.exception() else None
            compiled.result()
        is_due = started >= self._due and engine.version != self._version and not self._compiling
        if not (is_due and isinstance(engine.preset, Stack) and engine.driver):
            return
        if engine.settings.variant is self._broken:
            return
        try:
            with engine.without_compiling():
                self._status, self._version = self._drawn(engine.preset), engine.version
        except NotCompiledError as missing:
            self._compiling = engine.driver.in_background(missing.build)
        else:
            self._due = started + max(_INTERVAL, _REST * (time.perf_counter() - started))

    def _drawn(self, stack: Stack) -> LayerPicturesStatus:
        engine = self._engine
        shrink = engine.program(engine.canvas(SHAPE), (_shrunk(engine.shape),))
        whole = textures.pixels("layer", engine.shape)
        small = (
            np.array(shrink.run(Environment({whole: each}))[0]) for each in engine.compute(_pixels(stack))
        )
        return LayerPicturesStatus(dict(zip(stack.layers, small, strict=True)))


@lru_cache(maxsize=2)
def _pixels(stack: Stack) -> tuple[Node, ...]:
    """Each layer's picture. They are one program, as a fed layer's picture is made from those below."""
    return tuple(View(name, each.picture.channels).pixels for name, each in stack.layers.items())


@lru_cache(maxsize=2)
def _shrunk(grid: Shape) -> Node:
    return make(Op.PACK_RGB, *textures.colours(Layout("rgb0", grid), SHAPE, "layer"))
