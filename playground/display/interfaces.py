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
Samples = Callable[
    [], tuple[np.ndarray, np.ndarray]
]  # what is showing, and the new picture: small, RGB in 0..1
Easing = Callable[[Samples], float]  # how far to go from the one to the other in this frame, from 0 to 1


class DisplayTexture(ABC):
    tag: int | str  # Dear PyGui's name for what to draw
    corners: Region  # and the part of that

    @abstractmethod
    def load(self, pixels: Array, region: Region, size: tuple[int, int], *, crisp: bool = False) -> None:
        """Takes RGBA8 pixels, whose `region` will be drawn at `size`: with square cells if `crisp`."""

    @abstractmethod
    def ease(self, easing: Easing) -> float:
        """Shows a blend of what it last showed and what was loaded. Returns the new picture's share."""

    @abstractmethod
    def hide(self) -> None:
        """It will not be drawn until the next `load`."""

    @abstractmethod
    def close(self) -> None:
        """Lets go of what must not outlive the window."""


class Event(NamedTuple):
    kind: Literal["placed", "key", "closed", "failed"]
    text: str = ""  # where it is, the key as an action names it, or why


class Projector(Protocol):
    paces: bool  # whether `show` waits for the projector's refresh

    def show(self, pixels: Array | None, *, limited: bool) -> None:
        """Called in every frame. With `limited`, the flash limiter is on."""

    def events(self) -> list[Event]: ...

    def next_screen(self) -> None: ...

    def close(self) -> None: ...


def on_host(pixels: Array) -> np.ndarray:
    """(rows, cols, 4) uint8."""
    return np.ascontiguousarray(pixels).view(np.uint8).reshape(*pixels.shape[:2], 4)
