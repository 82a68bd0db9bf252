"""Says whether a window can open, and which route its pictures would take, without opening one."""

import ctypes
import os
import sys
from ctypes import wintypes
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec
from typing import Any

from playground.errors import PlaygroundError, UnknownNameError

ROUTES = ("auto", "interop", "opengl", "portable")

Area = tuple[int, int, int, int]  # left, top, width and height, in pixels

_GLX_VENDOR = 1
_SPI_GETWORKAREA, _XA_CARDINAL = 0x30, 6
_PLAIN_DPI = 96


class DisplayError(PlaygroundError, RuntimeError):
    """There is no screen, or a route cannot work on it."""


@dataclass(frozen=True)
class Screen:
    opengl: str | None  # who made the driver, where the window is drawn with OpenGL
    scale: float  # how much larger than usual the desktop draws its text
    work_area: Area | None = None  # the desktop less its task bars, where that is known


@dataclass(frozen=True)
class RouteChoice:
    route: str
    reason: str


def checked_route(asked: str) -> str:
    route = asked.strip().lower()
    if route not in ROUTES:
        raise UnknownNameError("display route", asked, ROUTES)
    return route


def choose(backend: str, asked: str = "auto") -> RouteChoice:
    """The route for a back end. `DisplayError` says why there is none."""
    route, opengl = checked_route(asked), screen().opengl
    if opengl is None:
        best = RouteChoice("portable", "the window is not drawn with OpenGL on this system")
    elif backend != "cuda":
        best = RouteChoice(
            "opengl", "the fields are on the CPU" if backend == "cpu" else "WebGPU shares no texture"
        )
    elif "NVIDIA" not in opengl:
        best = RouteChoice("opengl", f"the screen is drawn by {opengl}, not by the NVIDIA card")
    else:
        best = RouteChoice("interop", "CUDA and the screen share the NVIDIA driver")
    if route == "auto":
        return best
    if ROUTES.index(route) < ROUTES.index(best.route):
        raise DisplayError(f"the {route} display route cannot be used: {best.reason}")
    return RouteChoice(route, "it was asked for")


@cache
def screen() -> Screen:
    """Describe the screen. Ask this first, as Dear PyGui aborts when it cannot make a window."""
    if find_spec("dearpygui") is None:
        raise _no_window(
            "there is no window, as Dear PyGui is not installed (Intel Macs and Windows on ARM lack it)"
        )
    if sys.platform == "win32":
        return windows_screen(ctypes.windll.user32)
    if sys.platform == "darwin":
        return Screen(None, 1)
    return _x11_screen()


def windows_screen(user32: Any) -> Screen:
    user32.SetProcessDPIAware()  # or Windows stretches the window, and blurs it
    area = wintypes.RECT()
    known = user32.SystemParametersInfoW(_SPI_GETWORKAREA, 0, ctypes.pointer(area), 0)
    work_area = area.left, area.top, area.right - area.left, area.bottom - area.top
    return Screen(None, user32.GetDpiForSystem() / _PLAIN_DPI, work_area if known else None)


def _x11_screen() -> Screen:
    if not (name := os.environ.get("DISPLAY")):
        raise _no_window("there is no display (DISPLAY is not set)")
    try:
        x11, glx = ctypes.CDLL("libX11.so.6"), ctypes.CDLL("libGL.so.1")
    except OSError as error:
        raise _no_window(f"the display's libraries are missing ({error})") from None
    x11.XOpenDisplay.restype = glx.glXGetFBConfigs.restype = ctypes.c_void_p
    x11.XGetDefault.restype = glx.glXGetClientString.restype = ctypes.c_char_p
    # Left open: closing it would unload the OpenGL driver that the window is about to need.
    display = ctypes.c_void_p(x11.XOpenDisplay(None))
    if not display:
        raise _no_window(f"the display {name} does not answer")
    count = ctypes.c_int()
    if glx.glXQueryExtension(display, None, None):
        x11.XFree(
            ctypes.c_void_p(glx.glXGetFBConfigs(display, x11.XDefaultScreen(display), ctypes.byref(count)))
        )
    if not count.value:
        raise _no_window(f"the display {name} has no OpenGL")
    dpi = (x11.XGetDefault(display, b"Xft", b"dpi") or b"").partition(b".")[0]
    vendor = glx.glXGetClientString(display, _GLX_VENDOR) or b"an unknown driver"
    return Screen(
        vendor.decode(), int(dpi) / _PLAIN_DPI if dpi.isdigit() else 1, _x11_work_area(x11, display)
    )


def _x11_work_area(x11: ctypes.CDLL, display: ctypes.c_void_p) -> Area:
    """The work area as the window manager states it, or the whole screen if there is none."""
    x11.XDefaultRootWindow.restype = x11.XInternAtom.restype = ctypes.c_ulong
    root, name = x11.XDefaultRootWindow(display), x11.XInternAtom(display, b"_NET_WORKAREA", False)
    kind, bits, count, unread = (ctypes.c_ulong() for _ in range(4))
    values = ctypes.POINTER(ctypes.c_long)()
    asked = map(ctypes.c_long, (root, name, 0, 4, False, _XA_CARDINAL))  # its first four numbers
    x11.XGetWindowProperty(display, *asked, *map(ctypes.byref, (kind, bits, count, unread, values)))
    if (bits.value, count.value) == (32, 4):
        area = values[0], values[1], values[2], values[3]
    else:
        number = x11.XDefaultScreen(display)
        area = 0, 0, x11.XDisplayWidth(display, number), x11.XDisplayHeight(display, number)
    x11.XFree(values)
    return area


def _no_window(reason: str) -> DisplayError:
    return DisplayError(f"{reason}; without one, use: playground render SOURCE -o FILE --steps N")
