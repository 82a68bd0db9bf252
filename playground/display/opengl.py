"""The `opengl` route: RGBA8 uploaded into a texture taken over from Dear PyGui, and eased on the card."""

import math
from typing import Any, cast

import numpy as np
from OpenGL import GL

from playground.backends.runtime import Array
from playground.display.interfaces import SAMPLE_SIDE, WHOLE, DisplayTexture, Easing, Region, on_host
from playground.display.probe import DisplayError

Names = tuple[int | str, int]  # one texture's, in Dear PyGui and in OpenGL

_MARKER = (19, 211, 97)  # with the texture's number as alpha
_RGBA8 = GL.GL_RGBA, GL.GL_UNSIGNED_BYTE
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
    GL.glGetTexImage(GL.GL_TEXTURE_2D, 0, *_RGBA8, cast(Any, pixels))
    return pixels


def draw_texture(name: int, region: Region) -> None:
    """Cover the viewport with a region of a texture, whose top goes at OpenGL's bottom."""
    left, top, right, bottom = region
    GL.glBindTexture(GL.GL_TEXTURE_2D, name)
    GL.glEnable(GL.GL_TEXTURE_2D)
    GL.glBegin(GL.GL_TRIANGLE_STRIP)
    for y, v in ((-1, top), (1, bottom)):
        for x, u in ((-1, left), (1, right)):
            GL.glTexCoord2f(u, v)
            GL.glVertex2f(x, y)
    GL.glEnd()


def _bound_shape() -> tuple[int, int]:
    rows, cols = (
        int(GL.glGetTexLevelParameteriv(GL.GL_TEXTURE_2D, 0, side))
        for side in (GL.GL_TEXTURE_HEIGHT, GL.GL_TEXTURE_WIDTH)
    )
    return rows, cols


class OpenGLTexture(DisplayTexture):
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
        """Allocate every level at once, so that the storage never moves while CUDA knows of it."""
        self.shape = (0, 0)
        levels = math.floor(math.log2(max(rows, cols))) + 1
        _set(GL.GL_TEXTURE_MAX_LEVEL, levels - 1)
        _set(GL.GL_TEXTURE_WRAP_S, GL.GL_CLAMP_TO_EDGE)
        _set(GL.GL_TEXTURE_WRAP_T, GL.GL_CLAMP_TO_EDGE)
        try:
            for level in range(levels):
                size = max(1, cols >> level), max(1, rows >> level)
                GL.glTexImage2D(GL.GL_TEXTURE_2D, level, GL.GL_RGBA8, *size, 0, *_RGBA8, None)
        except GL.GLError:
            raise DisplayError(f"the graphics card cannot hold a picture of {cols}x{rows}") from None
        self.shape = (rows, cols)

    def _fill(self, pixels: Array) -> None:
        rows, cols = self.shape
        GL.glTexSubImage2D(GL.GL_TEXTURE_2D, 0, 0, 0, cols, rows, *_RGBA8, cast(Any, on_host(pixels)))

    def ease(self, easing: Easing) -> float:
        self.tag, self.corners, self._eased = self._blend_tag, WHOLE, True
        return self._blend.follow(self.name, self._region, self._size, easing)


def _set(parameter: int, value: int) -> None:
    GL.glTexParameteri(GL.GL_TEXTURE_2D, parameter, value)


class _RenderTarget:
    """A texture to draw into. It holds floats, as a slow fade would stall between 8-bit levels."""

    def __init__(self, name: int) -> None:
        self.name = name
        self.size = (0, 0)
        self._framebuffer = 0

    def resize(self, size: tuple[int, int]) -> None:
        self.size, self._framebuffer = size, self._framebuffer or GL.glGenFramebuffers(1)
        GL.glBindTexture(GL.GL_TEXTURE_2D, self.name)
        GL.glTexImage2D(GL.GL_TEXTURE_2D, 0, GL.GL_RGBA32F, *size, 0, GL.GL_RGBA, GL.GL_FLOAT, None)
        _set(GL.GL_TEXTURE_MIN_FILTER, GL.GL_LINEAR)
        for axis in (GL.GL_TEXTURE_WRAP_S, GL.GL_TEXTURE_WRAP_T):
            _set(axis, GL.GL_CLAMP_TO_EDGE)
        GL.glBindFramebuffer(GL.GL_FRAMEBUFFER, self._framebuffer)
        GL.glFramebufferTexture2D(GL.GL_FRAMEBUFFER, GL.GL_COLOR_ATTACHMENT0, GL.GL_TEXTURE_2D, self.name, 0)
        GL.glClear(GL.GL_COLOR_BUFFER_BIT)
        GL.glBindFramebuffer(GL.GL_FRAMEBUFFER, 0)

    def mix_in(self, source: int, region: Region, share: float) -> None:
        GL.glPushAttrib(GL.GL_ENABLE_BIT | GL.GL_COLOR_BUFFER_BIT | GL.GL_VIEWPORT_BIT)
        GL.glBindFramebuffer(GL.GL_DRAW_FRAMEBUFFER, self._framebuffer)
        GL.glViewport(0, 0, *self.size)
        GL.glEnable(GL.GL_BLEND)
        GL.glBlendColor(0, 0, 0, share)
        GL.glBlendFunc(GL.GL_CONSTANT_ALPHA, GL.GL_ONE_MINUS_CONSTANT_ALPHA)
        draw_texture(source, region)
        GL.glBindFramebuffer(GL.GL_DRAW_FRAMEBUFFER, 0)
        GL.glPopAttrib()

    def read(self) -> np.ndarray:
        values = np.empty((*self.size[::-1], 4), np.float32)
        GL.glBindTexture(GL.GL_TEXTURE_2D, self.name)
        GL.glGetTexImage(GL.GL_TEXTURE_2D, 0, GL.GL_RGBA, GL.GL_FLOAT, cast(Any, values))
        return values[..., :3]


class BlendBuffer:
    """A texture that follows another at a chosen pace, for the flash limiter."""

    def __init__(self, name: int) -> None:
        self._shown = _RenderTarget(name)
        self._small = _RenderTarget(int(GL.glGenTextures(1)))

    def forget(self) -> None:
        self._shown.size = (0, 0)

    def follow(self, source: int, region: Region, size: tuple[int, int], easing: Easing) -> float:
        shown = self._shown
        if shown.size == (0, 0):
            shown.resize(size)
            shown.mix_in(source, region, 1)
        elif shown.size != size:
            kept = self._shrunk(shown.name, WHOLE)
            shown.resize(size)
            shown.mix_in(kept.name, WHOLE, 1)
        share = easing(lambda: (self._shrunk(shown.name, WHOLE).read(), self._shrunk(source, region).read()))
        shown.mix_in(source, region, share)
        return share

    def _shrunk(self, source: int, region: Region) -> _RenderTarget:
        if self._small.size == (0, 0):
            self._small.resize((SAMPLE_SIDE, SAMPLE_SIDE))
        self._small.mix_in(source, region, 1)
        return self._small
