"""The projector's own window, by GLFW and OpenGL."""

import os
import string
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import glfw
from OpenGL import GL

from playground.backends.runtime import Array
from playground.display.flash_limiter import LONGEST_FRAME, FlashLimiter
from playground.display.interfaces import WHOLE, WINDOWED, DisplayTexture, ProjectorEvent
from playground.display.opengl import OpenGLTexture, draw_texture
from playground.display.probe import DisplayError

glfw.ERROR_REPORTING = "ignore"  # results are checked here, and Dear PyGui's own faults are not ours

TITLE = "Projector"
_WINDOW_SIZE = (1280, 720)
_REDRAWN_AFTER = 0.25  # seconds: something may have uncovered a still picture
_HINTS = (glfw.AUTO_ICONIFY, glfw.FOCUSED, glfw.FOCUS_ON_SHOW, glfw.CENTER_CURSOR)  # all off
_MODIFIERS = {"Ctrl+": glfw.MOD_CONTROL | glfw.MOD_SUPER, "Alt+": glfw.MOD_ALT, "Shift+": glfw.MOD_SHIFT}
_KEYS = {
    glfw.KEY_ESCAPE: "Esc", glfw.KEY_SPACE: "Space", glfw.KEY_UP: "Up", glfw.KEY_DOWN: "Down",
    glfw.KEY_PAGE_UP: "PageUp", glfw.KEY_PAGE_DOWN: "PageDown",
    **dict(enumerate(string.digits, glfw.KEY_0)),
    **{glfw.KEY_F1 + index: f"F{index + 1}" for index in range(12)},
}  # fmt: skip


def screen_number(screen: str, names: Sequence[str]) -> int:
    """The index of a screen that is given by its number from 1 or its name. Blank means the last."""
    wanted = screen.strip().casefold()
    if not names:
        raise DisplayError("there is no screen for the projector")
    if not wanted:
        return len(names) - 1
    for index, name in enumerate(names):
        if wanted == str(index + 1) or (not wanted.isdigit() and wanted in name.casefold()):
            return index
    known = ", ".join(f"{number} ({name})" for number, name in enumerate(names, 1))
    raise DisplayError(f"there is no screen {screen!r} for the projector; there are: {known}, {WINDOWED}")


def letterbox(room: tuple[int, int], shape: Sequence[int]) -> tuple[int, int, int, int]:
    """Left, bottom, width and height of the largest picture of this shape that fits."""
    scale = min(room[0] / shape[1], room[1] / shape[0])
    width, height = max(1, round(shape[1] * scale)), max(1, round(shape[0] * scale))
    return (room[0] - width) // 2, (room[1] - height) // 2, width, height


def _name(monitor: Any) -> str:
    return os.fsdecode(glfw.get_monitor_name(monitor))


class ProjectorWindow:
    """The projector's window. It shares a `texture` of the current context, or is alone in its process."""

    def __init__(self, screen: str, texture: DisplayTexture | None = None, *, vsync: bool = True) -> None:
        self.paces = vsync
        self._events: list[ProjectorEvent] = []
        self._home = glfw.get_current_context() if texture else None
        self._window = self._created(screen)
        with self._current():
            glfw.swap_interval(int(vsync))
        texture = texture or OpenGLTexture(*((0, int(name)) for name in GL.glGenTextures(2)))
        assert isinstance(texture, OpenGLTexture)
        self._texture, self._limiter = texture, FlashLimiter()
        self._pixels: Array | None = None
        self._framing: object = None
        self._room = (0, 0)
        self._settled = True
        self._eased_at = self._drawn_at = self._now = 0.0

    def _created(self, screen: str) -> Any:
        monitors = glfw.get_monitors()
        windowed = screen.strip().casefold() == WINDOWED
        self._place = len(monitors) if windowed else screen_number(screen, list(map(_name, monitors)))
        glfw.default_window_hints()
        for hint in _HINTS:
            glfw.window_hint(hint, False)
        monitor, size, rate = self._placing(monitors)
        glfw.window_hint(glfw.REFRESH_RATE, rate)
        if not (window := glfw.create_window(*size, TITLE, monitor, self._home)):
            reason = os.fsdecode(glfw.get_error()[1] or "no reason was given")
            raise DisplayError(f"the projector's window cannot be opened: {reason}")
        glfw.set_input_mode(window, glfw.CURSOR, glfw.CURSOR_HIDDEN)
        glfw.set_key_callback(window, self._pressed)
        return window

    def _placing(self, monitors: Sequence[Any]) -> tuple[Any, tuple[int, int], int]:
        """The monitor, with its present size and rate, so that its mode never changes."""
        if self._place == len(monitors):
            self._events.append(ProjectorEvent("placed", "in a window"))
            return None, _WINDOW_SIZE, glfw.DONT_CARE
        monitor = monitors[self._place]
        self._events.append(ProjectorEvent("placed", f"on screen {self._place + 1} ({_name(monitor)})"))
        mode = glfw.get_video_mode(monitor)
        return monitor, mode.size, mode.refresh_rate

    def next_screen(self) -> None:
        """Move to the next screen. After the last comes a plain window."""
        monitors = glfw.get_monitors()
        self._place = (self._place + 1) % (len(monitors) + 1)
        monitor, size, rate = self._placing(monitors)
        glfw.set_window_monitor(self._window, monitor, 64, 64, *size, rate)

    def _pressed(self, _: object, key: int, scan_code: int, action: int, modifiers: int) -> None:
        if action == glfw.PRESS:
            name = _KEYS.get(key) or (glfw.get_key_name(key, scan_code) or "").upper()
            held = "".join(word for word, bits in _MODIFIERS.items() if modifiers & bits)
            self._events += [ProjectorEvent("key", held + name)] if name else []

    def events(self) -> list[ProjectorEvent]:
        events, self._events = self._events, []
        return [*events, ProjectorEvent("closed")] if glfw.window_should_close(self._window) else events

    def show(self, pixels: Array | None, *, limited: bool) -> None:
        pixels = self._pixels if pixels is None else pixels
        room, stale = glfw.get_framebuffer_size(self._window), False
        if room != self._room and all(room):  # a window that is minimised may have no size
            self._room = room
            self._events.append(ProjectorEvent("sized", shape=room[::-1]))
        box = None if pixels is None else letterbox(room, pixels.shape)
        if pixels is not None and box and (pixels is not self._pixels or (box, limited) != self._framing):
            self._texture.load(pixels, WHOLE, box[2:])
            self._pixels, self._framing, self._settled, stale = pixels, (box, limited), not limited, True
        if not self._settled:
            self._settled, stale = self._eased() == 1, True
        if stale or time.monotonic() - self._drawn_at > _REDRAWN_AFTER:
            self._draw(box)
            self._drawn_at = time.monotonic()

    def _eased(self) -> float:
        before, self._eased_at = self._eased_at, time.monotonic()
        seconds = min(self._eased_at - before, LONGEST_FRAME)
        self._now += seconds
        return self._texture.ease(lambda samples: self._limiter.share(*samples(), self._now, seconds))

    def _draw(self, box: tuple[int, int, int, int] | None) -> None:
        # One context sees another's changes only once they are known to be complete.
        loaded = GL.glFenceSync(GL.GL_SYNC_GPU_COMMANDS_COMPLETE, 0) if self._home else None
        with self._current():
            if loaded:
                GL.glWaitSync(loaded, 0, GL.GL_TIMEOUT_IGNORED)
                GL.glDeleteSync(loaded)
            GL.glClear(GL.GL_COLOR_BUFFER_BIT)
            if box:
                GL.glViewport(*box)
                draw_texture(self._texture.shown, (0, 1, 1, 0))
            glfw.swap_buffers(self._window)

    @contextmanager
    def _current(self) -> Iterator[None]:
        glfw.make_context_current(self._window)
        try:
            yield
        finally:
            if self._home:
                glfw.make_context_current(self._home)

    def close(self) -> None:
        glfw.destroy_window(self._window)
