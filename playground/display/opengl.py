"""The `opengl` route: RGBA8 uploaded into a texture taken over from Dear PyGui."""

import math
from typing import Any, cast

import numpy as np
from OpenGL import GL

from playground.backends.runtime import Array
from playground.display.blending import BlendBuffer
from playground.display.probe import DisplayError
from playground.display.texture import WHOLE, Easing, Region, Texture, on_host

Names = tuple[int | str, int]  # one texture's, in Dear PyGui and in OpenGL

_MARKER = (19, 211, 97)  # with the texture's number as alpha
_NAMES_SEARCHED = 256
_ALIASING = 1.5  # cells a pixel, past which a picture is averaged down and not merely sampled


def take_over(count: int, registry: int | str) -> list[Names]:
    """New textures that OpenGL calls may fill.

    Dear PyGui gives out no names. But it uploads a static texture once and then leaves it alone,
    so a single pixel of a marker colour can be found by reading textures back.
    """
    import dearpygui.dearpygui as dpg  # not in the projector's child, where macOS would see two GLFWs clash

    colors = [(*_MARKER, number) for number in range(count)]
    tags = [dpg.add_static_texture(1, 1, [part / 255 for part in color], parent=registry) for color in colors]
    dpg.render_dearpygui_frame()
    GL.glGetError()  # so that an error of Dear PyGui's is not taken for ours
    found = {}
    for name in filter(GL.glIsTexture, range(1, _NAMES_SEARCHED)):
        GL.glBindTexture(GL.GL_TEXTURE_2D, name)
        if _bound_shape() == (1, 1):
            found[tuple(read(name)[0, 0].tolist())] = name
    if not found.keys() >= set(colors):
        raise DisplayError("Dear PyGui's textures cannot be found in OpenGL")
    return [(tag, found[color]) for tag, color in zip(tags, colors, strict=True)]


def read(name: int) -> np.ndarray:
    """What a texture holds: (rows, cols, 4) uint8."""
    GL.glBindTexture(GL.GL_TEXTURE_2D, name)
    pixels = np.empty((*_bound_shape(), 4), np.uint8)
    GL.glGetTexImage(GL.GL_TEXTURE_2D, 0, GL.GL_RGBA, GL.GL_UNSIGNED_BYTE, cast(Any, pixels))
    return pixels


def _bound_shape() -> tuple[int, int]:
    rows, cols = (
        int(GL.glGetTexLevelParameteriv(GL.GL_TEXTURE_2D, 0, side))
        for side in (GL.GL_TEXTURE_HEIGHT, GL.GL_TEXTURE_WIDTH)
    )
    return rows, cols


class OpenGLTexture(Texture):
    def __init__(self, own: Names, spare: Names) -> None:
        self._own_tag, self.name = own
        self._blend_tag, self._blend_name, self._blend = *spare, BlendBuffer(spare[1])
        self._eased = False
        self.shape = (0, 0)

    @property
    def shown(self) -> int:
        """OpenGL's name for what to draw."""
        return self._blend_name if self._eased else self.name

    def load(self, pixels: Array, region: Region, size: tuple[int, int], *, crisp: bool = False) -> None:
        if not self._eased:
            self._blend.forget()
        self._eased, self._region, self._size = False, region, size
        self.tag, self.corners = self._own_tag, region
        rows, cols = pixels.shape[:2]
        GL.glBindTexture(GL.GL_TEXTURE_2D, self.name)
        if (rows, cols) != self.shape:
            self._allocate(rows, cols)
        self._fill(pixels)
        shrunk = (region[2] - region[0]) * cols > _ALIASING * size[0]
        if shrunk:
            GL.glGenerateMipmap(GL.GL_TEXTURE_2D)
        _set(GL.GL_TEXTURE_MIN_FILTER, GL.GL_LINEAR_MIPMAP_NEAREST if shrunk else GL.GL_LINEAR)
        _set(GL.GL_TEXTURE_MAG_FILTER, GL.GL_NEAREST if crisp else GL.GL_LINEAR)

    def _allocate(self, rows: int, cols: int) -> None:
        """Every level at once, so that the storage never moves while CUDA knows of it."""
        self.shape = (0, 0)
        levels = math.floor(math.log2(max(rows, cols))) + 1
        _set(GL.GL_TEXTURE_MAX_LEVEL, levels - 1)
        _set(GL.GL_TEXTURE_WRAP_S, GL.GL_CLAMP_TO_EDGE)
        _set(GL.GL_TEXTURE_WRAP_T, GL.GL_CLAMP_TO_EDGE)
        try:
            for level in range(levels):
                width, height = max(1, cols >> level), max(1, rows >> level)
                GL.glTexImage2D(
                    GL.GL_TEXTURE_2D,
                    level,
                    GL.GL_RGBA8,
                    width,
                    height,
                    0,
                    GL.GL_RGBA,
                    GL.GL_UNSIGNED_BYTE,
                    None,
                )
        except GL.GLError:
            raise DisplayError(f"the graphics card cannot hold a picture of {cols}x{rows}") from None
        self.shape = (rows, cols)

    def _fill(self, pixels: Array) -> None:
        rows, cols = self.shape
        GL.glTexSubImage2D(
            GL.GL_TEXTURE_2D, 0, 0, 0, cols, rows, GL.GL_RGBA, GL.GL_UNSIGNED_BYTE, cast(Any, on_host(pixels))
        )

    def ease(self, easing: Easing) -> float:
        self.tag, self.corners, self._eased = self._blend_tag, WHOLE, True
        return self._blend.follow(self.name, self._region, self._size, easing)

    def hide(self) -> None:
        """It costs nothing while it is not drawn."""

    def close(self) -> None:
        """Dear PyGui owns the texture, and frees it with the window."""


def _set(parameter: int, value: int) -> None:
    GL.glTexParameteri(GL.GL_TEXTURE_2D, parameter, value)
