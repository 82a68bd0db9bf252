"""Opens a route in the window that is showing, and lends out its textures."""

import ctypes
import logging
import os
import sys
from collections.abc import Sequence
from contextlib import ExitStack
from functools import cache
from pathlib import Path

import dearpygui.dearpygui as dpg

from playground.display import probe
from playground.display.interfaces import DisplayTexture, Projector
from playground.display.portable import PortableTexture
from playground.display.probe import DisplayError
from playground.errors import BackendError

TEXTURES = 10  # the last is the projector's. Made once: Dear PyGui can crash or leak when one is deleted
_LIBRARY = str(sys.modules["dearpygui._dearpygui"].__file__)
_DropCallback = ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.c_int, ctypes.POINTER(ctypes.c_char_p))


class Display:
    """The window's textures. `auto` tries each route from the best down, and says why it moved on."""

    def __init__(self, backend: str, asked: str = "auto") -> None:
        self._registry = dpg.add_texture_registry()
        self._opened: list[tuple[int | str, int]] = []
        choice = probe.choose(backend, asked)
        may_fall_back = probe.checked_route(asked) == "auto"
        if may_fall_back and backend == "cuda" and choice.route == "opengl":
            _say(choice.reason)
        for self.route in probe.ROUTES[probe.ROUTES.index(choice.route) :]:
            try:
                *self.textures, self.spare = self._open()
                return
            except (DisplayError, BackendError) as error:
                if not may_fall_back:
                    raise DisplayError(f"the {self.route} display route cannot be used: {error}") from None
                _say(f"the {self.route} route failed: {error}")

    def _open(self) -> list[DisplayTexture]:
        if self.route == "portable":
            return [PortableTexture(self._registry) for _ in range(TEXTURES)]
        os.environ["PYOPENGL_PLATFORM"] = "glx"  # as Dear PyGui draws, whatever the desktop or the shell says
        from playground.display import opengl

        self._opened = self._opened or opengl.take_over(2 * TEXTURES, self._registry)
        pairs = list(zip(self._opened[::2], self._opened[1::2], strict=True))
        if self.route == "opengl":
            return [opengl.OpenGLTexture(*pair) for pair in pairs]
        from playground.display.interop import InteropTexture

        textures = [InteropTexture(*pair) for pair in pairs]
        try:
            textures[0].verify()
        finally:
            textures[0].close()
        return list(textures)

    def open_projector(self, screen: str, *, vsync: bool) -> Projector:
        """Open the projector on a screen: a number from 1, a part of a name, `WINDOWED`, or blank."""
        if self.route == "portable":
            from playground.display.projector_process import ProjectorProcess

            return ProjectorProcess(screen)
        # Contexts share textures only within one copy of GLFW, so its binding is pointed at Dear PyGui's.
        os.environ["PYGLFW_LIBRARY"] = _LIBRARY
        from playground.display.projector_window import ProjectorWindow

        return ProjectorWindow(screen, self.spare, vsync=vsync)

    def close(self) -> None:
        """Close the textures. The window's OpenGL context must still exist."""
        with ExitStack() as closing:
            for texture in (*self.textures, self.spare):
                closing.callback(texture.close)


def stay_awake() -> None:
    """Post an event. Minimised, Dear PyGui on Linux waits for one, and would freeze the projector."""
    if sys.platform == "linux":
        _glfw().glfwPostEmptyEvent()


class DropTarget:
    """Collects the files that are dropped on the window. Dear PyGui allows that only on Linux."""

    works = sys.platform == "linux"

    def __init__(self) -> None:
        self._dropped: list[Path] = []
        self._callback = _DropCallback(self._hear)  # GLFW holds only its address
        if self.works:
            _glfw().glfwGetCurrentContext.restype = ctypes.c_void_p
            self._window = ctypes.c_void_p(_glfw().glfwGetCurrentContext())
            _glfw().glfwSetDropCallback(self._window, self._callback)

    def _hear(self, _: int, count: int, paths: Sequence[bytes]) -> None:
        self._dropped += (Path(os.fsdecode(paths[index])) for index in range(count))

    def take(self) -> list[Path]:
        """The files that have been dropped since the last call."""
        dropped, self._dropped = self._dropped, []
        return dropped

    def close(self) -> None:
        if self.works:
            _glfw().glfwSetDropCallback(self._window, None)


@cache
def _glfw() -> ctypes.CDLL:
    return ctypes.CDLL(_LIBRARY)


def _say(reason: str) -> None:
    logging.getLogger("playground").warning("Using a slower display route: %s", reason)
