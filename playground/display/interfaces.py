"""What every display route offers: textures that take pictures of any size, and a projector."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Literal, NamedTuple, Protocol

import numpy as np

from playground.backends.runtime import Array

Region = tuple[float, float, float, float]  # left, top, right, bottom, as shares of a picture
WHOLE: Region = (0, 0, 1, 1)
WINDOWED = "window"  # in place of a screen: a plain window, for another program to capture

SAMPLE_SIDE = 192
# Gives what is showing, and the new picture: small, and RGB in 0..1.
Samples = Callable[[], tuple[np.ndarray, np.ndarray]]
Easing = Callable[[Samples], float]  # how far to go from the one to the other in this frame, from 0 to 1


class DisplayTexture(ABC):
    tag: int | str  # Dear PyGui's name for what to draw
    corners: Region  # and the part of that

    @abstractmethod
    def load(self, pixels: Array, region: Region, size: tuple[int, int], *, crisp: bool = False) -> None:
        """Take RGBA8 pixels, whose `region` will be drawn at `size`: with square cells if `crisp`."""

    @abstractmethod
    def ease(self, easing: Easing) -> float:
        """Show a blend of what it last showed and what was loaded. Return the new picture's share."""

    def hide(self) -> None:  # noqa: B027
        """Stop any work for it, as it will not be drawn until the next `load`."""

    def close(self) -> None:  # noqa: B027
        """Let go of what must not outlive the window. Dear PyGui frees its own textures."""


class ProjectorEvent(NamedTuple):
    kind: Literal["placed", "sized", "key", "closed", "failed"]
    text: str = ""  # where it is, the key as an action names it, or why
    shape: tuple[int, int] = (0, 0)  # the rows and columns of pixels that it now has


class Projector(Protocol):
    paces: bool  # whether `show` waits for the projector's refresh

    def show(self, pixels: Array | None, *, limited: bool) -> None:
        """Show a picture, in every frame. With `limited`, the flash limiter is on."""

    def events(self) -> list[ProjectorEvent]: ...

    def next_screen(self) -> None: ...

    def close(self) -> None: ...


def on_host(pixels: Array) -> np.ndarray:
    """Pixels in host memory, as (rows, cols, 4) uint8."""
    return np.ascontiguousarray(pixels).view(np.uint8).reshape(*pixels.shape[:2], 4)
