"""One picture of a video, a camera or a screen, as the bytes that its decoder gave."""

import math
from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np

from playground.core.ir.types import Shape, blocks_for
from playground.errors import InputError

MAX_SIDE = 16384


class Component(NamedTuple):
    """The position of one component, such as Y or red, among a picture's bytes."""

    plane: int
    first: int = 0  # its first byte in a row
    stride: int = 1  # bytes from one sample to the next
    across: int = 1  # pixels to a sample
    down: int = 1
    bits: int = 8  # a sample of more has two bytes, the low one first


def _planar(across: int, down: int, bits: int = 8) -> tuple[Component, ...]:
    stride = blocks_for(bits, 8)
    chroma = (Component(plane, 0, stride, across, down, bits) for plane in (1, 2))
    return Component(0, 0, stride, bits=bits), *chroma


def _packed(stride: int, *firsts: int) -> tuple[Component, ...]:
    return tuple(Component(0, first, stride) for first in firsts)


# By FFmpeg's names: Y, Cb and Cr, or red, green and blue. A fourth component is alpha, which has a plane of
# its own, and by which the other three have been multiplied.
FORMATS = {
    "yuv420p": _planar(2, 2),
    "yuv422p": _planar(2, 1),
    "yuv444p": _planar(1, 1),
    "yuv420p10le": _planar(2, 2, 10),
    "yuv422p10le": _planar(2, 1, 10),
    "yuv444p10le": _planar(1, 1, 10),
    "yuva444p": (*_planar(1, 1), Component(3)),
    "nv12": (Component(0), Component(1, 0, 2, 2, 2), Component(1, 1, 2, 2, 2)),
    "yuyv422": (Component(0, 0, 2), Component(0, 1, 4, 2), Component(0, 3, 4, 2)),
    "uyvy422": (Component(0, 1, 2), Component(0, 0, 4, 2), Component(0, 2, 4, 2)),
    "rgb24": _packed(3, 0, 1, 2),
    "rgb0": _packed(4, 0, 1, 2),
    "bgr0": _packed(4, 2, 1, 0),
    "gbrap": (Component(2), Component(0), Component(1), Component(3)),
}


class Layout(NamedTuple):
    """How a frame's bytes make a picture: their format, size, orientation and colours. Each compiles once."""

    format: str
    shape: Shape  # as it is stored
    matrix: Literal["bt601", "bt709", "bt2020", "rgb"] = "rgb"
    full_range: bool = True
    turns: int = 0  # quarter turns clockwise that set it upright
    mirrored: bool = False  # left for right, after those
    aspect: float = 1  # a stored pixel's width over its height
    primaries: Literal["bt709", "bt2020", "p3"] = "bt709"
    transfer: Literal["sdr", "hlg", "pq"] = "sdr"
    backdrop: Literal[0, 1] = 0  # black or white: what shows through it in a picture input

    @property
    def has_alpha(self) -> bool:
        return len(FORMATS[self.format]) == 4

    @property
    def is_srgb(self) -> bool:
        """Whether its red, green and blue can be shown as they are."""
        return (self.primaries, self.transfer) == ("bt709", "sdr")

    @property
    def upright_shape(self) -> Shape:
        """Its size as it is seen: turned, and with square pixels."""
        rows, cols = self.shape[0], max(1, round(self.shape[1] * self.aspect))
        return (cols, rows) if self.turns % 2 else (rows, cols)

    def shown_on(self, grid: Shape) -> tuple[Shape, Shape]:
        """The size of the central part that covers a grid, before and after shrinking it to the grid."""
        cells = grid[::-1] if self.turns % 2 else grid
        rows, cols = self.shape
        scale = max(cells[0] / rows, cells[1] / (cols * self.aspect))

        def even(wanted: float, most: int) -> int:
            return min(most, 2 * math.ceil(wanted / 2 - 1e-6))

        part = even(cells[0] / scale, rows), even(cells[1] / scale / self.aspect, cols)
        return part, (even(cells[0], part[0]), even(cells[1], part[1]))

    def fitted(self, grid: Shape) -> "Layout":
        """The layout of what `movies.fitted` gives."""
        part, size = self.shown_on(grid)
        return self._replace(shape=size, aspect=self.aspect * (part[1] / size[1]) / (part[0] / size[0]))

    def plane_shapes(self) -> list[Shape]:
        """The size of each plane in bytes, with each row a whole number of four-byte words."""
        if self.format not in FORMATS or not all(0 < side <= MAX_SIDE for side in self.shape):
            raise InputError(f"a moving picture cannot be {self.shape[1]}x{self.shape[0]} in {self.format}")
        if not 1 / 16 <= self.aspect <= 16:
            raise InputError(f"a moving picture's pixels cannot have the aspect {self.aspect:g}")
        (rows, cols), parts = self.shape, {part.plane: part for part in FORMATS[self.format]}
        return [
            (blocks_for(rows, part.down), 4 * blocks_for(blocks_for(cols, part.across) * part.stride, 4))
            for _, part in sorted(parts.items())
        ]


class Frame:
    """A picture as planes of bytes.

    A subclass that can decode its planes again need not hold them, and then costs rewind no memory.
    """

    def __init__(self, layout: Layout, planes: Sequence[np.ndarray] = (), seconds: float = 0) -> None:
        """Each plane is rows of bytes, at any pitch, that never change. `seconds` is its time in a video."""
        self.layout, self.seconds = layout, seconds
        self._planes = tuple(map(_at_pitch, planes, layout.plane_shapes()))

    @property
    def planes(self) -> tuple[np.ndarray, ...]:
        return self._planes

    @property
    def nbytes(self) -> int:
        return sum(plane.nbytes for plane in self._planes)

    def restarted(self) -> "Frame":
        """The frame that takes its place at a reset."""
        return self


def _at_pitch(plane: np.ndarray, shape: Shape) -> np.ndarray:
    rows = plane.reshape(len(plane), -1)[: shape[0], : shape[1]]
    short = shape[1] - rows.shape[1]
    return np.pad(rows, ((0, 0), (0, short))) if short else np.ascontiguousarray(rows)
