"""The projector as a child process, fed through shared memory, where no texture can be shared."""

import multiprocessing
import os
import signal
import sys
from contextlib import suppress
from multiprocessing.connection import Connection
from multiprocessing.shared_memory import SharedMemory
from typing import NamedTuple

import numpy as np

from playground.backends.runtime import Array
from playground.display.interfaces import ProjectorEvent, on_host
from playground.display.probe import DisplayError

_TAKEN, _NEXT_SCREEN = "taken", "next screen"
_IDLE = 1 / 60  # seconds that the child waits for a picture before it sees to its keys
_PATIENCE = 2  # seconds for it to end


class _Picture(NamedTuple):
    memory: str
    shape: tuple[int, ...]
    limited: bool


class ProjectorProcess:
    """Sends the child one picture at a time, so a slow projector skips pictures and holds nothing up."""

    paces = False

    def __init__(self, screen: str) -> None:
        context = multiprocessing.get_context("spawn")
        self._pipe, theirs = context.Pipe()
        self._child = context.Process(target=_serve, args=(theirs, screen), daemon=True)
        self._child.start()
        theirs.close()
        self._memory: SharedMemory | None = None
        self._sent: tuple[Array | None, bool] = (None, False)
        self._taken = True

    def show(self, pixels: Array | None, *, limited: bool) -> None:
        if pixels is None or not self._taken or (pixels is self._sent[0] and limited == self._sent[1]):
            return
        values = on_host(pixels)
        if not self._memory or self._memory.size < values.nbytes:
            self._free()
            self._memory = SharedMemory(create=True, size=values.nbytes)
        np.ndarray(values.shape, np.uint8, self._memory.buf)[...] = values
        self._sent, self._taken = (pixels, limited), False
        self._send(_Picture(self._memory.name, values.shape, limited))

    def next_screen(self) -> None:
        self._send(_NEXT_SCREEN)

    def _send(self, message: object) -> None:
        with suppress(OSError):  # `events` reports that the child has gone
            self._pipe.send(message)

    def events(self) -> list[ProjectorEvent]:
        events = []
        try:
            while self._pipe.poll():
                if (message := self._pipe.recv()) == _TAKEN:
                    self._taken = True
                else:
                    events.append(message)
        except (EOFError, OSError):
            events.append(ProjectorEvent("failed", "the projector's window has stopped"))
        return events

    def close(self) -> None:
        self._pipe.close()
        self._child.terminate()
        self._child.join(_PATIENCE)
        self._free()

    def _free(self) -> None:
        if self._memory:
            self._memory.close()
            self._memory.unlink()
        self._memory = None


def _serve(pipe: Connection, screen: str) -> None:
    """Run the child, which ends when its parent does, however that happens.

    The child must not import Dear PyGui: that has a GLFW of its own, and on macOS two of them clash.
    """
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the first window's to handle
    if sys.platform == "linux":  # on the first window's desktop
        os.environ.update(PYOPENGL_PLATFORM="glx", PYGLFW_LIBRARY_VARIANT="x11")
    with suppress(EOFError, OSError):
        try:
            _project(pipe, screen)
        except DisplayError as error:
            pipe.send(ProjectorEvent("failed", str(error)))


def _project(pipe: Connection, screen: str) -> None:
    import glfw

    from playground.display.projector_window import ProjectorWindow

    if not glfw.init():
        raise DisplayError("the projector's window cannot be opened: GLFW does not start")
    window, pixels, limited = ProjectorWindow(screen), None, False
    memory: SharedMemory | None = None
    while True:
        message = pipe.recv() if pipe.poll(_IDLE) else None
        if message == _NEXT_SCREEN:
            window.next_screen()
        elif isinstance(message, _Picture):
            if not memory or memory.name != message.memory:
                memory = SharedMemory(message.memory)
            pixels, limited = np.ndarray(message.shape, np.uint8, memory.buf).copy(), message.limited
            pipe.send(_TAKEN)
        window.show(pixels, limited=limited)
        glfw.poll_events()
        for event in window.events():
            pipe.send(event)
