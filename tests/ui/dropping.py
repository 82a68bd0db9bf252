"""Drops files on the window as a file manager does: by the XDND protocol, from a window of our own."""

import ctypes
import os
import struct
import subprocess
from contextlib import ExitStack

from playground.ui.window import TITLE

_SELECTION_REQUEST, _SELECTION_NOTIFY, _CLIENT_MESSAGE = 30, 31, 33
_EVENT_BYTES, _VERSION = 192, 5
_HEAD = "iLiP"  # of every event: its type, serial, whether it was sent, and the display


def drop(window, *paths):
    """Returns once the window has said that it took the drop."""
    x11, long = ctypes.CDLL("libX11.so.6"), ctypes.c_ulong
    x11.XOpenDisplay.restype = ctypes.c_void_p
    x11.XInternAtom.restype = x11.XDefaultRootWindow.restype = x11.XCreateSimpleWindow.restype = long
    search = ["xdotool", "search", "--name", TITLE]
    target = int(subprocess.check_output(search, env=os.environ | {"DISPLAY": window.display}))
    display = ctypes.c_void_p(x11.XOpenDisplay(window.display.encode()))

    def atom(name):
        return x11.XInternAtom(display, name.encode(), False)

    def send(kind, layout, *values):
        event = struct.pack(_HEAD + layout, kind, 0, 0, 0, *values).ljust(_EVENT_BYTES, b"\0")
        x11.XSendEvent(display, long(target), False, long(0), event)
        x11.XFlush(display)

    def tell(message, *data):
        send(_CLIENT_MESSAGE, "LLi5l", target, atom(message), 32, source, *data)

    def receive(kind, layout):
        event = ctypes.create_string_buffer(_EVENT_BYTES)
        window.wait(lambda: x11.XCheckTypedEvent(display, kind, event), f"X event {kind}")
        return struct.unpack_from(_HEAD + layout, event)[len(_HEAD) :]

    def accepted(message):
        _, kind, _, _, flags = receive(_CLIENT_MESSAGE, "LLi2l")
        return kind == atom(message) and flags

    with ExitStack() as closing:
        closing.callback(x11.XCloseDisplay, display)
        root = long(x11.XDefaultRootWindow(display))
        source = x11.XCreateSimpleWindow(display, root, 0, 0, 1, 1, 0, long(0), long(0))
        x11.XSetSelectionOwner(display, long(atom("XdndSelection")), long(source), long(0))
        tell("XdndEnter", _VERSION << 24, atom("text/uri-list"), 0, 0)
        tell("XdndPosition", 0, 300 << 16 | 200, 0, atom("XdndActionCopy"))
        assert accepted("XdndStatus")
        tell("XdndDrop", 0, 0, 0, 0)
        _, requestor, selection, form, place, time = receive(_SELECTION_REQUEST, "6L")
        data = "".join(f"{path.as_uri()}\r\n" for path in paths).encode()
        x11.XChangeProperty(display, long(requestor), long(place), long(form), 8, 0, data, len(data))
        send(_SELECTION_NOTIFY, "5L", requestor, selection, form, place, time)
        assert accepted("XdndFinished")
