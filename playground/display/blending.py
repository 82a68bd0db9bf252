"""An OpenGL texture that follows another at a chosen pace, for cross-fades and the flash limiter."""

from typing import Any, cast

import numpy as np
from OpenGL import GL

from playground.display.texture import SAMPLE_SIDE, WHOLE, Easing, Region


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
        GL.glTexParameteri(GL.GL_TEXTURE_2D, GL.GL_TEXTURE_MIN_FILTER, GL.GL_LINEAR)
        for axis in (GL.GL_TEXTURE_WRAP_S, GL.GL_TEXTURE_WRAP_T):
            GL.glTexParameteri(GL.GL_TEXTURE_2D, axis, GL.GL_CLAMP_TO_EDGE)
        GL.glBindFramebuffer(GL.GL_FRAMEBUFFER, self._framebuffer)
        GL.glFramebufferTexture2D(GL.GL_FRAMEBUFFER, GL.GL_COLOR_ATTACHMENT0, GL.GL_TEXTURE_2D, self.name, 0)
        GL.glClear(GL.GL_COLOR_BUFFER_BIT)
        GL.glBindFramebuffer(GL.GL_FRAMEBUFFER, 0)

    def mix_in(self, source: int, region: Region, share: float) -> None:
        left, top, right, bottom = region
        GL.glPushAttrib(GL.GL_ENABLE_BIT | GL.GL_COLOR_BUFFER_BIT | GL.GL_VIEWPORT_BIT)
        GL.glBindFramebuffer(GL.GL_DRAW_FRAMEBUFFER, self._framebuffer)
        GL.glViewport(0, 0, *self.size)
        GL.glBindTexture(GL.GL_TEXTURE_2D, source)
        GL.glEnable(GL.GL_TEXTURE_2D)
        GL.glEnable(GL.GL_BLEND)
        GL.glBlendColor(0, 0, 0, share)
        GL.glBlendFunc(GL.GL_CONSTANT_ALPHA, GL.GL_ONE_MINUS_CONSTANT_ALPHA)
        GL.glBegin(GL.GL_TRIANGLE_STRIP)
        for y, v in ((-1, top), (1, bottom)):
            for x, u in ((-1, left), (1, right)):
                GL.glTexCoord2f(u, v)
                GL.glVertex2f(x, y)
        GL.glEnd()
        GL.glBindFramebuffer(GL.GL_DRAW_FRAMEBUFFER, 0)
        GL.glPopAttrib()

    def read(self) -> np.ndarray:
        values = np.empty((*self.size[::-1], 4), np.float32)
        GL.glBindTexture(GL.GL_TEXTURE_2D, self.name)
        GL.glGetTexImage(GL.GL_TEXTURE_2D, 0, GL.GL_RGBA, GL.GL_FLOAT, cast(Any, values))
        return values[..., :3]


class BlendBuffer:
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
